import pandas as pd
import pytest

from stages.clean import clean
from stages.history.timeline import NO_EVENTS
from stages.remove_outliers import remove_outliers
from stages.spec.columns import PROVENANCE, STANDARD
from stages.spec.layout import SourceLayout
from stages.spec.settings import CleanSettings, Market, OutlierSettings
from tests.checks.checking import checked
from tests.models.town import town

# Each home is priced as one of 100 m² is. The listing's area, its words, and the other figure.
CASES = [
    (173, {"description": "Área Total de 173,27 m², Área Construída com 100,38 m²."}, "100"),
    (160, {"title": "Bright flat, 100 m², near the park"}, "title says 100"),
    (100, {"description": "Living area: 140 m²"}, "description says 140"),
    (180, {"description": "A house of 100 m² with a garden"}, "description says 100"),
    (100, {"title": "Flat for €450,000"}, "price is 270,000, but its title says 450,000"),
    (100, {"title": "Flat of 1,076 sq ft"}, None),
    (100, {"description": "Living area 95 m², plot 600 m², terrace 20 m²"}, None),
    (100, {"description": "The kitchen alone has 40 m². Garage for €25,000."}, None),
    (100, {"description": "Now €270,000, was €330,000. Fee €200 per month."}, None),
    (100, {"title": "House with 60 m² workshop"}, None),
    (100, {"title": "Wohnung mit 40 m² Dachterrasse"}, None),
    (100, {"title": "Flat, price cut by €100,000"}, None),
    (100, {"title": "€100,000 below valuation"}, None),
    (100, {"title": "Flat, €2,700/m², or €1,200 a month"}, None),
    (100, {"title": "Flat, 50 m², by bus 2100"}, "title says 50"),
    (170, {"title": "Apartamento com 100 m² à venda"}, "title says 100"),
    (75, {"description": "Living area 75 m², or 110 m² with the cellar"}, None),
]


@pytest.fixture(scope="module")
def suspect(tmp_path_factory):
    usual = {"price": 270_000, "neighborhood": "Gärten", "bedrooms": 3, "date": "2024-01-01"}
    rows = [usual | {"id": f"C{n}", "area": a} | words for n, (a, words, _) in enumerate(CASES)]
    homes = pd.concat([town(150).astype({"date": str}), pd.DataFrame(rows)])
    return checked(tmp_path_factory.mktemp("texts"), {"homes.csv": homes}).suspect


@pytest.mark.parametrize("case", range(len(CASES)))
def test_a_figure_that_the_text_contradicts_is_flagged_with_both(suspect, case):
    area, _, expected = CASES[case]
    if expected is None:
        assert f"C{case}" not in suspect
    else:
        reason = suspect[f"C{case}"]
        assert reason.endswith(expected) and reason.startswith((f"area is {area},", "price is"))


def test_in_a_large_market_the_texts_of_the_cheapest_homes_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr("stages.checks.contradictions._MOST_READ", 3)
    homes = town(9).assign(title=lambda homes: "Flat, " + homes["area"].astype(str) + " m²")
    homes.loc[8, "area"] *= 2
    assert "its title says" in checked(tmp_path, {"homes.csv": homes}).suspect["H0-8"]


def test_a_doubled_area_is_exposed_by_the_rooms_but_a_true_cut_is_not_accused(tmp_path):
    homes = town(300)
    doubled, cut = homes.index[homes["bedrooms"] == 3][:2]
    homes.loc[doubled, "area"] *= 2.2
    homes.loc[cut, "price"] = homes["price"][cut] * 3 // 4
    suspect = checked(tmp_path, {"homes.csv": homes}).suspect
    assert "its other facts suggest" in suspect[homes["id"][doubled]]
    assert homes["id"][cut] not in suspect


def test_a_plot_read_as_the_area_is_exposed_in_a_thin_market_too(tmp_path):
    homes = town(20)
    homes.loc[0, "area"] *= 2.8
    suspect = checked(tmp_path, {"homes.csv": homes}).suspect
    assert list(suspect.index) == ["H0-0"] and "its other facts suggest" in suspect["H0-0"]


def test_a_figure_that_the_listing_s_own_page_contradicts_is_flagged():
    cards = [
        {"price": "300.000 €", "area": "180 m²", "page_area": "80 m²"},
        {"price": "31.000 €", "area": "81 m²", "page_price": "310.000 €"},
        {"price": "320.000 €", "area": "82 m²", "page_area": "85,5 m²"},
    ]
    raw = pd.DataFrame(cards, columns=[*STANDARD, *PROVENANCE, "page_price", "page_area"])
    raw = raw.astype("str").assign(source="a", source_row=[1, 2, 3])
    layouts = {"a": SourceLayout(kind="site")}
    outputs = clean(raw, layouts, raw[:0], NO_EVENTS, CleanSettings(), Market(country="DE"))
    found = remove_outliers(outputs["listings.parquet"], outputs["market.json"], OutlierSettings())
    assert found["listings.parquet"]["suspect"].dropna().tolist() == [
        "area is 180, but its own page says 80",
        "price is 31,000, but its own page says 310,000",
    ]


def test_a_market_without_areas_is_checked_too(tmp_path):
    homes = town(30).drop(columns="area").assign(title="Flat")
    homes.loc[0, "price"] = 1
    assert list(checked(tmp_path, {"homes.csv": homes}).suspect.index) == [homes["id"][0]]
