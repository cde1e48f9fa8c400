import sys

import numpy as np
import pytest
from msgspec import convert

from stages.models.estimators import gaussian_process as process
from stages.models.features.scaler import Scaler
from stages.models.valuation.accuracy import accuracy
from tests.models.town import Run, town

PLACE = ["neighborhood", "latitude", "longitude"]


def gappy(homes):
    blank = np.random.default_rng(0).random(homes.shape) < 0.25
    return homes.astype(object).mask(blank).assign(id=homes["id"])


THIN = {
    "two homes": lambda: town(2),
    "five homes": lambda: town(5),
    "thirty homes": lambda: town(30),
    "no area": lambda: town(40).drop(columns="area"),
    "no place": lambda: town(40).drop(columns=PLACE),
    "no coordinates": lambda: town(40).drop(columns=PLACE[1:]),
    "one spot": lambda: town(40).assign(neighborhood="Harbour", latitude=52.3, longitude=4.9),
    "one price": lambda: town(40).assign(price=250_000),
    "gaps everywhere": lambda: gappy(town(80)),
    "one title": lambda: town(40).assign(title=["Flat"] * 39 + ["Ø"], postal_code="1011 AB"),
}


@pytest.mark.parametrize("case", THIN)
def test_thin_data_gives_every_home_an_estimate_inside_its_range(tmp_path, case):
    run = Run(tmp_path, THIN[case]())
    for values in (run.valued, run.load().value_all(town(20, seed=1))):
        assert ((values["low"] < values["estimate"]) & (values["estimate"] < values["high"])).all()
    assert run.load().value(area=90, bedrooms=3)["comparables"]


@pytest.mark.parametrize("homes", [5, 160])
@pytest.mark.parametrize("facts", [["neighborhood"], ["latitude", "longitude", "date"], ["title"]])
def test_a_market_without_any_number_is_valued_by_what_it_has(tmp_path, facts, homes):
    table = town(homes).assign(title=lambda table: "Flat in " + table["neighborhood"])
    run = Run(tmp_path, table[["id", "price", *facts]])
    assert run.model["line"] is None
    assert "no area" in run.model["warnings"][0]
    values = run.load().value_all(table[facts])
    assert (values["estimate"] > values["low"]).all()
    assert values["line_estimate"].isna().all()
    assert run.load().value(**table[facts].iloc[0])["comparables"]
    if homes > 100:
        by_quarter = values["estimate"].groupby(table["neighborhood"]).median()
        assert by_quarter["Harbour"] > 1.4 * by_quarter["Sidings"]


def test_homes_of_nearly_one_size_do_not_make_a_larger_one_priceless(tmp_path):
    homes = town(40).assign(area=[80, 81] + [None] * 38)
    estimate = Run(tmp_path, homes).load().value(area=90, bedrooms=3)["estimate"]
    assert estimate < homes["price"].max()


def test_a_handful_of_homes_falls_back_and_says_so(tmp_path, capsys):
    model = Run(tmp_path, town(4)).model
    assert model["model"]["name"] != "ensemble"
    assert model["model"]["why"] in capsys.readouterr().out
    assert "Only 4 homes" in model["warnings"][0]


def test_words_carry_what_the_columns_do_not(tmp_path):
    homes = town(200)
    states = np.array(["needs work", "dated", "tidy", "renovated", "luxury finish"])
    homes["title"] = "Flat, " + states[homes.pop("condition") - 1]
    model = Run(tmp_path, homes).load()
    best, worst = (model.value(area=90, title=f"Flat, {states[k]}")["estimate"] for k in (-1, 0))
    assert best / worst == pytest.approx(np.exp(0.32), rel=0.1)


def test_the_same_input_gives_the_same_bytes(tmp_path, monkeypatch):
    Run(tmp_path / "a", town(200))
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    Run(tmp_path / "b", town(200))
    for path in (tmp_path / "a" / "artifacts" / "unscale").iterdir():
        assert path.read_bytes() == (tmp_path / "b/artifacts/unscale" / path.name).read_bytes()


def test_a_market_cut_into_blocks_is_valued_as_well(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "LARGE_MARKET", 1000)
    monkeypatch.setattr(process, "LARGEST_BLOCK", 100)
    values = Run(tmp_path, town(1100)).load().value_all(town(500, seed=1))
    assert accuracy(values["price"], values["estimate"])["mdape"] < 5.5


def test_scaling_can_be_undone_from_the_saved_parameters(trained):
    scaler, features = (
        convert(trained["scale/scaler.json"], Scaler),
        trained["scale/features.parquet"],
    )
    assert features["plain:area"].std(ddof=1) == pytest.approx(1)
    area = scaler.numbers["area"].plain.real(features["plain:area"])
    assert area.tolist() == pytest.approx(trained.valued["area"].tolist())


def test_a_missing_openmp_library_is_explained(tmp_path, monkeypatch, capsys):
    (tmp_path / "lightgbm.py").write_text("import ctypes; ctypes.CDLL('no-such-libomp.dylib')")
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    Run(tmp_path / "run", town(160), status=1)
    assert "brew install libomp" in capsys.readouterr().err
    Run(tmp_path / "run", town(160), train={"model": "linear"})
