"""Starting from nothing with `init`, and looking inside with `inspect`."""

import shutil

import pandas as pd
import pytest
import yaml

from stages.commands.cli import COMMANDS
from tests.broker import make_home
from tests.support import REPO, artifact, fairask, write_config


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(command):
    assert f"fairask {command}" in fairask(command, "--help").stdout.partition("example")[2]


def test_the_checked_in_demo_works_offline_from_any_folder(tmp_path):
    shutil.copy(REPO / "pipeline.yaml", tmp_path)
    printed = fairask("run", tmp_path / "pipeline.yaml", cwd=REPO.anchor).stdout
    assert str(tmp_path / "artifacts/report/report.html") in printed
    sales, found = (
        pd.read_csv(REPO / "stages/crawl/demo/ames.csv"),
        artifact(tmp_path, "report/valuations.csv"),
    )
    for column in (
        "price",
        "area",
        "lot_area",
        "bedrooms",
        "bathrooms",
        "year_built",
        "latitude",
        "neighborhood",
    ):
        assert list(found[column]) == list(sales[column]), column
    assert artifact(tmp_path, "report/metrics.json")["accuracy"]["model"]["mdape"] < 8


def test_from_a_url_to_a_report_in_two_commands(tmp_path, broker):
    printed = fairask("init", broker.stock(20).url, cwd=tmp_path).stdout
    assert "10 listings on this page" in printed and "EUR" in printed
    fairask("run", cwd=tmp_path)
    assert list(artifact(tmp_path, "report/valuations.csv")["price"]) == [
        h["price"] for h in broker.homes
    ]


@pytest.fixture(scope="module")
def spreadsheet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spreadsheet")
    homes = map(make_home, range(20))
    rows = [(h["ref"], "Casa", f"R$ {h['price']:,}".replace(",", "."), h["area"], 2) for h in homes]
    rows += [("T1", "Terreno", "R$ 90.000", 360, None), ("X1", "Casa", "R$ 400.000", 90, -2)]
    table = pd.DataFrame(rows, columns=["Código", "Tipo", "Preço", "Área (m²)", "Banheiros"])
    table.to_excel(folder / "meus imóveis #1.xlsx", index=False)
    printed = fairask("init", "meus imóveis #1.xlsx", cwd=folder).stdout
    fairask("run", cwd=folder)
    return folder, printed


def test_from_a_spreadsheet_to_a_report_in_two_commands(spreadsheet):
    folder, printed = spreadsheet
    assert "'Preço'" in printed and "BRL" in printed
    assert yaml.safe_load((folder / "pipeline.yaml").read_bytes())["market"] == {
        "country": "BR",
        "area_unit": "m2",
    }
    assert len(artifact(folder, "report/valuations.csv")) == 21


def test_an_own_stage_feeds_a_built_in_one(spreadsheet, tmp_path):
    shutil.copytree(spreadsheet[0], tmp_path, dirs_exist_ok=True)
    (tmp_path / "mine.py").write_text(
        "def dear(listings, least):\n    return listings[listings.price >= least]\n"
    )
    with (tmp_path / "pipeline.yaml").open("a") as file:
        file.write("""stages:
  - scrape
  - clean
  - dear: {function: "mine:dear", inputs: {listings: clean/listings.parquet}, outputs: [listings.parquet], settings: {least: 3e5}}
  - remove_outliers: {inputs: {listings: dear/listings.parquet}}
  - scale
  - train
  - unscale
  - report
""")
    assert fairask("run", cwd=tmp_path).stdout.count("up to date") == 2
    assert artifact(tmp_path, "report/valuations.csv")["price"].min() >= 300_000
    (tmp_path / "mine.py").write_text(
        "def dear(listings, least):\n    return listings[['price']]\n"
    )
    assert "must keep the columns address, area" in fairask("run", cwd=tmp_path, status=1).stderr


def test_estimates_do_not_depend_on_a_files_name_or_separator(tmp_path):
    homes = pd.DataFrame(map(make_home, range(250)))[["price", "area", "rooms", "place"]]
    estimates = []
    for name, separator in (("homes.csv", ","), ("Export (2).txt", ";")):
        homes.to_csv(tmp_path / name, sep=separator, index=False)
        fairask("run", write_config(tmp_path, sources=[{"file": name}]))
        estimates.append(list(artifact(tmp_path, "report/valuations.csv")["estimate"]))
    assert estimates[0] == estimates[1]
