import importlib

import pytest

from stages.commands.cli import main
from tests.cleaning import cleaned, reasons, values
from tests.support import SHARED, needs_shared


def column(tmp_path, name, cells, **market):
    rows = [f"{n}000000;{cell}" for n, cell in enumerate(cells, 1)]
    header = "price;" + name if name != "price" else "id;price"
    result = cleaned(tmp_path, "\n".join([header, *rows]), **market)
    return values(result.homes[name]), result.market.warnings[name != "area" :]  # but "no area"


@pytest.mark.parametrize(
    ("country", "name", "cells", "expected", "is_said"),
    [
        ("BR", "price", ["640.000", "82.575"], [640_000, 82_575], False),
        ("BR", "area", ["74.05", "24.38"], [74.05, 24.38], False),
        ("BR", "area", ["74.05", "24.385"], [74.05, 24.385], False),
        ("DE", "area", ["1.250", "87"], [1250, 87], False),
        ("US", "area", ["1,140", "950"], [1140, 950], False),
        ("US", "price", ["1.250.000", "640.000"], [1_250_000, 640_000], False),
        (None, "price", ["640,000", "82,575"], [640_000, 82_575], False),
        (None, "price", ["640.000", "82.575"], [640_000, 82_575], False),
        ("DE", "price", ["640,000", "82,575"], [640_000, 82_575], False),
        (None, "area", ["87.125", "64.500"], [87.125, 64.5], False),
        ("BR", "area", ["74.05", "90.5", "1.250"], [74.05, 90.5, 1250], False),
        (None, "area", ["1.250", "2.400"], [1250, 2400], False),
        (
            "BR",
            "area",
            ["74.05", "24.385", "61.125", "3.500"],
            [74.05, 24.385, 61.125, 3500],
            False,
        ),
        ("ES", "price", ["640.000", "640,000"], [640_000, 640_000], False),
        ("US", "area", ["12,500"], [12_500], False),
        (None, "lot_area", ["1.250", "3", "12"], [None, 3, 12], True),
        (None, "lot_area", ["1.250", "600", "850"], [1250, 600, 850], False),
        (None, "toll", ["1.250", "600"], [None, 600], True),
        ("CO", "price", ["$1.200 millones", "$950 millones"], [1.2e9, 9.5e8], False),
        ("DE", "price", ["1.250 Mio. €", "640.000 €", "480.000 €"], [1.25e6, 6.4e5, 4.8e5], False),
        ("AU", "price", ["Call 0412 345 678", "$600,000", "$1.2m"], [None, 6e5, 1.2e6], True),
        ("IN", "area", ["1056", "1200", "3Cents"], [1056, 1200, None], True),
        ("IT", "area", ["55 ca.", "85"], [55, 85], False),
        ("FR", "price", ["250?500 ?", r"1\xa0250\xa0500\xa0€"], [250_500, 1_250_500], False),
        ("ES", "area", ["85 xyz", "90 xyz"], [85, 90], True),
        (None, "price", ["850 grand", "1200000", "950000"], [None, 1_200_000, 950_000], True),
    ],
)
def test_the_column_settles_what_a_cell_leaves_open(
    tmp_path, country, name, cells, expected, is_said
):
    found, warnings = column(tmp_path, name, cells, country=country)
    assert found == expected
    assert (
        any("two ways" in text or "word" in text or "not be read" in text for text in warnings)
        == is_said
    )


@pytest.mark.parametrize(
    ("country", "other", "month", "is_said"),
    [
        ("GB", "04/13/2024", 3, False),
        ("US", "13/04/2024", 4, False),
        ("US", "", 3, False),
        ("BR", "", 4, False),
        (None, "", None, True),
    ],
)
def test_day_and_month(tmp_path, country, other, month, is_said):
    (first, _), warnings = column(tmp_path, "date", ["03/04/2024", other], country=country)
    assert (first and first.month, bool(warnings)) == (month, is_said)


def test_one_slip_does_not_turn_thousands_into_decimals(tmp_path):
    cells = [f"{n}.000" for n in range(600, 640)]
    prices, _ = column(tmp_path, "price", [*cells, "850.00"], country="BR")
    assert prices == [*range(600_000, 640_000, 1000), 850]


def test_dates_in_both_orders_leave_the_open_ones_blank(tmp_path):
    dates, _ = column(tmp_path, "date", ["03/04/2024", "13/04/2024", "04/14/2024"], country="GB")
    assert [date and date.day for date in dates] == [None, 13, 14]


def test_many_files_of_one_layout_share_their_evidence_but_not_their_deal(tmp_path):
    files = {f"{n}.csv": f"price,area,date\n{n}50000,80,03/04/2024" for n in range(1, 11)}
    files["last.csv"] = "price,area,date\n$900/mo,50,04/13/2024"
    result = cleaned(tmp_path, files)
    assert list(result.homes["date"].dt.month) == [3] * 10
    assert list(result.rejected["reason"]) == ["other deal: rent"]


def test_each_source_has_its_own_spelling(tmp_path):
    files = {
        "a.csv": "price;area\n1.250.000;87,5\n640.000;1.250",
        "b.csv": "price;area\n640,000;87.125\n1,250,000;64.5",
    }
    assert list(cleaned(tmp_path, files).homes["area"]) == [87.5, 1250, 87.125, 64.5]


def test_a_listing_without_a_price_or_an_area_stays_and_is_traced(tmp_path):
    cells = ["POA", "Sob consulta", "0", "ab 299.000 €", "€300,000 - €450,000", "4.000 €/m²"]
    text = "price;area\n" + "".join(f"{cell};{80 + n}\n" for n, cell in enumerate(cells))
    result = cleaned(tmp_path, text + "250.000;52 - 79 m²", country="DE")
    assert values(result.homes["price"]) == [None] * 6 + [250_000]
    assert list(result.blanked["text"]) == [*cells, "52 - 79 m²"]
    assert list(result.blanked["source_row"]) == list(range(1, 8))


def test_an_impossible_value_blanks_its_field_only(tmp_path):
    text = "price,area,bathrooms,latitude,longitude,year built\n250000,80,-2,0,0,19\n9,9999,1,52.4,0,1990"
    result = cleaned(tmp_path, text)
    names = ["bathrooms", "latitude", "longitude", "year_built"]
    assert values(result.homes.loc[0, names]) == [None] * 4
    assert list(result.homes.loc[1, ["price", "area", *names]]) == [9, 9999, 1, 52.4, 0, 1990]
    assert sorted(result.blanked["column"]) == names
    assert set(result.blanked["reason"]) == {"impossible"}


def test_what_else_a_cell_states_gets_its_own_column(tmp_path):
    text = "price;area;rooms\nR$ 469.000Cond. R$ 250;Living 96 m², plot 410 m²;5 rooms (4 beds)"
    home = cleaned(tmp_path, text).homes.iloc[0]
    assert list(home[["price", "monthly_fee", "area", "lot_area"]]) == [469_000, 250, 96, 410]
    assert list(home[["rooms", "bedrooms"]]) == [5, 4]


def test_extra_columns_are_typed(tmp_path):
    text = (
        "price,Lift,Metro,Walk,Parcel,Drive,Grade\n"
        "1000,Yes,0.408,350 m,007,Y,7\n2000,no,1.267,1.2 km,120,N,N/A\n3000,,2,5 km,121,P,9\n"
    )
    homes = cleaned(tmp_path, text).homes
    assert {name: values(homes[name]) for name in homes.columns[-6:]} == {
        "lift": [1, 0, None],
        "metro": [0.408, 1.267, 2],
        "walk": ["350 m", "1.2 km", "5 km"],
        "parcel": ["007", "120", "121"],
        "drive": ["Y", "N", "P"],
        "grade": [7, None, 9],
    }


@pytest.mark.parametrize(
    ("market", "prices", "rejected"),
    [
        ({}, ["$310,000", "$290,000", "$1,900/mo"], {3: "other deal: rent"}),
        (
            {"deal": "rent"},
            ["$310,000", "$290,000", "$1,900/mo"],
            dict.fromkeys([1, 2], "other deal: sale"),
        ),
        ({}, ["$1,900/mo", "$2,100", "$1,700"], {}),
        (
            {"country": "MX"},
            ["$2,500,000", "$3,100,000", "USD 150,000"],
            {3: "other currency: USD"},
        ),
        ({"country": "PL"}, ["500 000", "610 000", "120 000 €"], {3: "other currency: EUR"}),
        ({}, ["500 000", "610 000", "120 000 €"], {3: "other currency: EUR"}),
        ({}, ["500 000", "610 000", "520 000 €"], {}),
        ({"currency": "CAD"}, ["$500,000", "$610,000", "€400,000"], {3: "other currency: EUR"}),
        (
            {"country": "AR"},
            ["USD 95.000", "USD 120.000", "110.000", "$ 90.000.000"],
            {4: "other currency: ARS"},
        ),
    ],
)
def test_one_market(tmp_path, market, prices, rejected):
    text = "price;area\n" + "".join(f"{price};{80 + n}\n" for n, price in enumerate(prices))
    assert reasons(cleaned(tmp_path, text, **market)) == rejected


def test_rents_are_brought_to_one_period(tmp_path):
    result = cleaned(tmp_path, "price;area\n£1,200 pcm;50\n£1,500 pcm;60\n£300 pw;55")
    assert list(result.homes["price"]) == [1200, 1500, 1300]
    assert result.market.deal == "rent"


def test_titles_set_aside_what_is_no_home_or_no_sale(tmp_path):
    titles = [
        "Casa com terreno",
        "Apartamento",
        "Terreno 360 m²",
        "Loja no centro",
        "Vaga de garagem",
    ]
    text = "titulo;preco;area\n" + "".join(f"{title};300.000;90\n" for title in titles)
    text += "Ideal para alugar;250.000;50\nCasa para alugar;1.500;70\n"
    assert reasons(cleaned(tmp_path, text, country="BR")) == {
        3: "not a home: land",
        4: "not a home: commercial",
        5: "not a home: garage",
        7: "other deal: rent",
    }


def test_filters(tmp_path):
    text = "type,city,price,area\nWohnung,KÖLN,300000,80\nHaus,Köln,300000,81\nWohnung,Bonn,300000,82\n"
    text += "Wohnung,Köln,900000,83\nWohnung,Köln,300000,20\nWohnung,Köln,,85\n"
    filters = {
        "property_type": "apartment",
        "city": ["Koeln"],
        "price": {"max": 500000},
        "area": {"min": 30},
    }
    names = enumerate(["property_type", "city", "price", "area"], 2)
    assert reasons(cleaned(tmp_path, text, clean=filters)) == {
        n: f"filtered out: {name}" for n, name in names
    }


def test_a_caveat_keeps_its_wording(tmp_path):
    text = "title,description,price\nFlat,Sold by Auction,100000\n50% share of a flat,,110000\n"
    text += "Casa,Só assumir parcelas,120000\nFlat,This is not an auction,130000\n"
    found = values(cleaned(tmp_path, text).homes["caveat"])
    assert found == ["Auction", "% share", "assumir parcelas", None]


def test_a_register_s_job_lots_are_marked_and_what_is_no_home_set_aside(tmp_path):
    text = """\
sale date,price,address,property type,category,area,lot
2023-01-24,600000,2 Elm St,Unit,Flat,45,
2023-01-24,600000,2 Elm St,Unit,Flat,70,
2023-01-24,600000,4 Elm St,Unit,Flat,150,
2023-01-25,300000,6 Elm St,Unit,Office,98,
2023-01-26,9000,Low Field,,,,12400
"""
    result = cleaned(tmp_path, text)
    assert values(result.homes["caveat"]) == ["one price for several homes"] * 2 + [None]
    assert reasons(result) == {4: "not a home: commercial", 5: "not a home: land"}


def test_a_last_home_in_average_condition_is_no_total(tmp_path):
    assert cleaned(
        tmp_path, "condition,price\nAverage,1000\nGood,2000\nAverage,3000"
    ).rejected.empty


def test_an_address_that_begins_like_a_total_is_none(tmp_path):
    text = "address,price,area\nElm St 1,1000,50\nMax Planck 5,2000,\nElm St 2,3000,70"
    assert cleaned(tmp_path, text).rejected.empty


@needs_shared
def test_real_messy_files(monkeypatch):
    monkeypatch.syspath_prepend(SHARED / "tools")
    scorer = importlib.import_module("score_files")

    def run_in_this_process(_module, config, *options):
        if main(["run", str(config), *options]):
            raise scorer.ProductFailed("stopped")

    monkeypatch.setattr(scorer, "python_m", run_in_this_process)
    scores = scorer.score(sorted(path.parent for path in SHARED.glob("*messy/*/expected.json")))
    assert scores.pop("right") > 6000
    assert +scores == {"stopped": 1}  # one file has lost its prices
