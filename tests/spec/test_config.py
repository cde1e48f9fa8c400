"""A mistake in pipeline.yaml is named, with what was probably meant, before anything runs."""

import pytest

from stages.spec.config import load_config
from stages.spec.errors import UsageError
from tests.support import fairask

SOURCE = "sources: [{file: a.csv}]\n"


def load(tmp_path, text):
    (tmp_path / "pipeline.yaml").write_text(text, encoding="utf-8")
    return load_config(tmp_path / "pipeline.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'sources' is missing"),
        ("source: []", "'source' is not a setting here. Did you mean 'sources'?"),
        ("sources: []", "list at least one"),
        ("sources: [a.csv]", "sources[1]: start each source with"),
        ("sources: [{fiel: a.csv}]", "Did you mean 'file'?"),
        ("sources: [{file: a.csv, url: 'http://a.example'}]", "start each source with one of"),
        ("sources: [{file: a.csv}, {file: a.csv}]", "sources[2]: a.csv is listed twice"),
        ("sources: [{url: broker.example}]", "sources[1].url: write a whole address"),
        ("sources: [{url: 'https://me:secret@a.example'}]", "Use `headers:`"),
        ("sources: [{url: 'http://a.example', dealy: 2}]", "Did you mean 'delay'?"),
        ("sources: [{url: 'http://a.example', delay: soon}]", "delay: expected a number, got text"),
        ("sources: [{url: 'http://a.example', selectors: {prize: b}}]", "Did you mean 'price'?"),
        ("sources: [{url: 'http://a.example', parser: 'mine:f'}]", "needs mine.py beside"),
        ("sources: [{file: a.csv, columns: {sq: area}}]", "'sq' is not a standard column"),
        ("sources: [{demo: ams}]", "Did you mean 'ames'?"),
        (SOURCE + "market: {country: Brazil}", "market.country: write a two-letter code"),
        (SOURCE + "market: {area_unit: sqm}", "market.area_unit: 'sqm' is not a choice"),
        (SOURCE + "watch: {price: {mx: 3}}", "watch.price: 'mx' is not a setting here. Did you mean 'max'?"),
        (SOURCE + "watch: {price: {min: 3, max: 2}}", "watch.price: min is above max"),
        (SOURCE + "stages: [scarpe]", "Did you mean 'scrape'?"),
        (SOURCE + "stages: [scrape, scrape]", "listed twice"),
        (SOURCE + "stages: [{scrape: {max_age: soon}}]", "write it like 30m, 12h or 7d"),
        (SOURCE + "stages: [scrape, clean, scale]", "list `- remove_outliers` before it"),
        (SOURCE + "stages: [{scale: {method: minmx}}]", "stages.scale.method: 'minmx' is not a choice. Did you mean 'minmax'?"),
        (SOURCE + "stages: [{train: {learning_rte: 1}}]", "Did you mean 'learning_rate'?"),
        (SOURCE + "stages: [{train: {learning_rate: -1}}]", "stages.train.learning_rate"),
        (SOURCE + "stages: [{report: {x: 1}}]", "'x' is not a setting here"),
        (SOURCE + "stages: [{own: {function: 'a:b', outputs: [../x]}}]", "must be a plain name"),
        (SOURCE + "stages: [scrape, {clean: {inputs: {listings: scrape/listing.parquet}}}]", "Did you mean 'scrape/listings.parquet'?"),
        ("sources:\n  - file: *.csv", "'single quotes'"),
        ('sources:\n  - file: "C:\\Users\\a.csv"', "'single quotes'"),
        (SOURCE + "stages: [{scrape: {max_age: 12}}]", "write it like 30m, 12h or 7d"),
        (SOURCE + SOURCE, "line 2: 'sources' is given twice"),
        ("sources:\n  - url: http://a.example\n   delay: 2", "indented like its neighbours"),
        ("sources:\n  - url: http://a.example\n    selectors:\n      price: #price", "starts with # in 'quotes'"),
        ("sources:\n\t- file: a.csv", "line 2"),
        ("[" * 5000, "cannot be read as YAML"),
    ],
    ids=lambda text: text[-40:],
)  # fmt: skip
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UsageError) as error:
        load(tmp_path, text)
    assert message in str(error.value)
    assert "pipeline.yaml" in str(error.value)


def test_scalars_mean_what_people_mean(tmp_path):
    stages = "[scrape, clean, remove_outliers, scale, {train: {learning_rate: 1e-3}}]"
    text = f"{SOURCE}market: {{country: NO}}\nwatch: {{neighborhood: 01234}}\nstages: {stages}"
    config = load(tmp_path, text)
    assert config.market.country == "NO"
    assert config.watch.neighborhood == "01234"
    assert config.stage("train").settings["settings"].learning_rate == 0.001


def test_two_spellings_of_one_name_cannot_share_a_history(tmp_path):
    (tmp_path / "pipeline.yml").write_text(SOURCE)
    with pytest.raises(UsageError, match="would share its history"):
        load(tmp_path, SOURCE)


def test_a_wrong_configuration_exits_with_2_and_writes_nothing(tmp_path):
    (tmp_path / "pipeline.yaml").write_text("sources: 3")
    fairask("run", tmp_path / "pipeline.yaml", status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["pipeline.yaml"]
    assert "fairask init" in fairask("run", tmp_path / "none.yaml", status=2).stderr
