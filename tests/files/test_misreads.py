"""Files whose headers mislead, and whose values put the reading right. The samples are invented."""

import random
from pathlib import Path

import pytest

from stages.commands.cli import main
from stages.files.listing_table import read_table
from stages.files.price_column import UnclearPriceError
from tests.cleaning import cleaned, reasons, values
from tests.support import write_config

SAMPLES = Path(__file__).with_name("samples")
SEVERAL = "one price for several homes"


def sample(name):
    return (SAMPLES / f"{name}.csv").read_text(encoding="utf-8")


def table(tmp_path, text, **options):
    (tmp_path / "homes.csv").write_text(text, encoding="utf-8")
    return read_table(tmp_path / "homes.csv", {}, **options)


def market(header, row, count=40):
    """A file of homes whose prices follow their areas. `row` is given price, area and a Random."""
    chance = random.Random(1)
    areas = [chance.randrange(40, 200) for _ in range(count)]
    rows = [row(area * chance.randrange(2500, 3500), area, chance) for area in areas]
    return "\n".join([header, *(",".join(map(str, cells)) for cells in rows)])


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("key_money_as_price", "price", [62e3, 74e3, 58e3, 81e3, 90e3, 66e3]),
        ("deposit_cell_as_price", "price", [82e3, 94e3, 78e3, 101e3, 120e3, 86e3]),
        ("unstated_wan", "price", [540e4, 407e4, 698e4, 491e4, 666e4, 352e4]),
        ("arab_price", "price", [35e6, 85e5, 11e8, 72e6, 2e7]),
        ("lot_in_acres", "lot_area", [10890, 13503.6, 7840.8, 217800, 9583.2, 8712]),
        ("bedrooms_unread", "bedrooms", [3, 2, 5, 1, 4, 2]),
        ("rooms_in_chinese_layout", "bedrooms", [3, 2, 1, 4, 2]),
        ("rooms_in_russian_title", "rooms", [1, 2, 3, 1, 2]),
        ("deposit_as_feature", "rooms", [2, 3, 1, 2, 4, 3, 2, 2, 3, 3]),
        ("bulk_deed", "caveat", [*[SEVERAL] * 3, None, None, "one price for several parcels", *[None] * 4]),
        ("false_bundle_caveat", "caveat", [None] * 6),
        ("swap_flats", "caveat", ["TAUSCHWOHNUNG", None, None, "Wohnungstausch", *[None] * 6]),
    ],
)  # fmt: skip
def test_a_column_of_a_sample(tmp_path, name, column, expected):
    assert values(cleaned(tmp_path, sample(name)).homes[column]) == expected


def test_a_year_and_a_month_make_the_date_and_a_road_surface_is_no_address(tmp_path):
    homes = cleaned(tmp_path, sample("month_sold_ignored")).homes
    months = ["2009-03", "2009-07", "2008-11", "2010-06", "2007-09", "2006-12"]
    assert list(homes["date"].dt.strftime("%Y-%m")) == months
    assert homes["address"].isna().all()
    homes = cleaned(tmp_path, "year,month,price\n2020,March,1e5\n2021,July,2e5").homes
    assert list(homes["date"].astype(str)) == ["2020-03-01", "2021-07-01"]


def test_the_date_of_the_last_update_stands_in_for_a_listing_date(tmp_path):
    assert list(cleaned(tmp_path, sample("deposit_as_feature")).homes["date"].dt.day)[:2] == [
        13,
        14,
    ]


def test_a_taiwanese_register(tmp_path):
    result = cleaned(tmp_path, sample("taiwan_register"))
    assert result.market.currency == "TWD"
    assert list(result.homes["date"].astype(str))[:2] == ["2020-03-12", "2020-03-18"]
    assert reasons(result) == {
        1: "not a listing: the header again",
        4: "not a home: land",
        5: "not a home: garage",
    }


def test_types_are_known_by_their_cells_under_any_header(tmp_path):
    result = cleaned(tmp_path, sample("vietnam_land_kept").replace("loai_bds", "x7"))
    assert reasons(result) == dict.fromkeys([2, 4], "not a home: land")


def test_a_register_s_other_type_and_its_address_in_parts(tmp_path):
    result = cleaned(tmp_path, sample("register_type_codes"), country="GB")
    assert reasons(result) == {2: "not a home: other"}
    assert list(result.homes["address"][:2]) == ["4 SAMPLE ROAD", "10 SAMPLE ROAD #3"]
    assert cleaned(tmp_path, "type,beds,price\nOther,3,1e5\nFlat,1,9e4").rejected.empty


def test_one_house_on_two_parcels_is_no_bulk_sale_but_two_houses_are(tmp_path):
    homes = cleaned(tmp_path, sample("dvf_house_per_parcel")).homes
    assert list(homes["source_row"][homes["caveat"] == SEVERAL]) == [3, 4]


def test_a_flag_gives_a_caveat(tmp_path):
    text = "price,isAuction,Not Full Market Price\n1e5,1,No\n2e5,0,Yes\n3e5,0,No"
    caveats = values(cleaned(tmp_path, text).homes["caveat"])
    assert caveats == ["auction", "not full market price", None]


def test_wrong_pins_are_mended_or_blanked(tmp_path):
    result = cleaned(tmp_path, sample("wrong_pins"))
    assert values(result.homes["latitude"])[4:7] == [None, 34.07, 34.072]
    assert values(result.homes["longitude"])[4:7] == [None, -118.333, -118.334]
    assert set(result.blanked["reason"]) == {"far from all other homes"}


def test_the_pins_of_another_town_stay(tmp_path):
    far = "".join(f"\n{n} Mock St,5{n}0000,900,37.7{n},-122.41" for n in range(3))
    homes = cleaned(tmp_path, sample("wrong_pins").strip() + far).homes
    assert list(homes["latitude"][-3:]) == [37.7, 37.71, 37.72]


def test_a_nearly_empty_price_column_stops_the_run_and_names_are_never_kept(tmp_path):
    with pytest.raises(UnclearPriceError, match="'value' is empty in most rows"):
        table(tmp_path, sample("price_column_nearly_empty"))
    rows = table(tmp_path, sample("price_column_nearly_empty"), priced=False).rows
    assert "rooms" in rows and "name" not in rows.to_csv().lower()


def test_the_suggested_fix_works(tmp_path):
    text = sample("suggested_fix_is_unit_price")
    with pytest.raises(UnclearPriceError, match='price: "total_list"'):
        table(tmp_path, text)
    homes = cleaned(tmp_path, text, source={"columns": {"price": "total_list"}}).homes
    assert homes["price"][0] == 5_400_000


def test_a_price_that_is_another_column_per_area_stops_the_run(tmp_path):
    text = market("price,area,x1", lambda price, area, _: (price // area, area, price))
    with pytest.raises(UnclearPriceError, match=r"(?s)'x1' per area.*price: \"x1\""):
        table(tmp_path, text)


def test_a_vague_price_must_rise_with_the_area(tmp_path):
    text = market("value,area,x1", lambda price, area, _: (9000 - area, area, price))
    with pytest.raises(UnclearPriceError, match='price: "x1"'):
        table(tmp_path, text)
    assert "does not rise" in table(tmp_path, text.replace("value", "price")).layout.notes[0]


def test_of_two_areas_the_one_that_prices_follow_is_the_home_s(tmp_path):
    text = market("price,area,size", lambda price, area, r: (price, r.randrange(300, 999), area))
    assert table(tmp_path, text).layout.columns["area"] == "size"


def test_prices_too_low_for_any_home_stop_the_run_with_a_fix_that_works(tmp_path, capsys):
    text = market("sold price,area", lambda price, area, _: (price // 1000, area), count=8)
    (tmp_path / "homes.csv").write_text(text, encoding="utf-8")
    settings = {"market": {"country": "DE"}, "stages": ["scrape", "clean"]}
    assert main(["run", str(write_config(tmp_path, sources=[{"file": "homes.csv"}], **settings))])
    assert "price_multiplier: 1000" in capsys.readouterr().err
    homes = cleaned(tmp_path, text, source={"price_multiplier": 1000}, country="DE").homes
    assert homes["price"].min() > 100_000


@pytest.mark.parametrize(
    ("above", "below", "price"),
    [
        ("All prices in thousands of euros", "", 312_000),
        ("Sales 2024 (£000)", "", 312_000),
        ("Preise in Tsd. EUR, Flächen in m²", "", 312_000),
        ("単位：万円", "", 3_120_000),
        ("", "Note: prices in thousands", 312_000),
        ("Homes in the 2 million range", "", 312),
        ("Top 1000 homes in Thousand Oaks", "", 312),
    ],
)
def test_a_note_can_give_the_scale(tmp_path, above, below, price):
    text = f"{above}\ncity,price,area\nBonn,312,87\nKiel,99,64\n{below}"
    assert cleaned(tmp_path, text).homes["price"][0] == price


def test_a_title_does_not_scale_prices_that_are_written_out(tmp_path):
    text = "Prices in thousands\ncity,price,area\nBonn,312000,87"
    assert cleaned(tmp_path, text).homes["price"][0] == 312_000


def test_headings_between_rows(tmp_path):
    text = """\
address,price,area
1 Elm St,300000,90
2 Elm St,320000,95
Plots,,
3 Elm St,90000,600
SOLD
4 Elm St,280000,85
TO LET,,
5 Elm St,1200,60
Downtown,,
6 Elm St,1400,65
"""
    result = cleaned(tmp_path, text, deal="sale")
    assert list(result.homes["price_kind"]) == ["asking", "asking", "sold"]
    set_aside = {row: why for row, why in reasons(result).items() if "a note" not in why}
    assert set_aside == {4: "not a home: land", 8: "other deal: rent", 10: "other deal: rent"}


def test_a_row_that_lacks_a_middle_cell_is_rejected_not_misread(tmp_path):
    text = "city,price,area,rooms\nBonn,312000,87,3\nKiel,64,2\nUlm,99000,70,2\nJena,150000,75"
    result = cleaned(tmp_path, text)
    assert list(result.homes["price"]) == [312_000, 99_000, 150_000]
    assert reasons(result)[2].startswith("fewer cells than headers")


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("price,unit,area\n450,K,90\n1.2,M,200", "price", [450_000, 1_200_000]),
        ("price,u,area\n85,L,900\n1.2,Cr,1200", "price", [8_500_000, 12_000_000]),
        ("price,unit,area\n450000,K,90\n520000,M,95", "price", [450_000, 520_000]),
        ("price,size,unit\n1e5,90,M\n2e5,1000,F", "area", [90, 92.903]),
        ("price,size,size unit\n1e5,90,m2\n2e5,95,m2\n3e5,40,Q", "area", [90, 95, None]),
    ],
)
def test_a_column_of_one_letter_units(tmp_path, text, column, expected):
    assert values(cleaned(tmp_path, text, area_unit="m2").homes[column]) == expected


def test_a_lot_too_small_for_its_house_is_blanked_where_no_unit_is_usual(tmp_path):
    result = cleaned(tmp_path, "price,area,lot\n3e5,140,0.12\n4e5,160,800", country="DE")
    assert values(result.homes["lot_area"]) == [None, 800]


def test_a_title_gives_no_count_where_it_gives_several(tmp_path):
    text = "title,price\n2-3 bedroom homes,1e5\nPlot 12 Elm villa,2e5\nApto 2 e 3 quartos,3e5\n4 bed,4e5"
    assert values(cleaned(tmp_path, text).homes["bedrooms"]) == [None, None, None, 4]


def test_a_source_s_deal_is_that_of_rows_that_do_not_say(tmp_path):
    text = "title,price\nFlat,900\nNear the sale rooms,950\nHouse for sale,250000"
    result = cleaned(tmp_path, text, source={"deal": "rent"}, deal="rent")
    assert reasons(result) == {3: "other deal: sale"}


def test_an_amount_keeps_its_own_currency_beside_a_column_of_currencies(tmp_path):
    text = "price,currency\n$300000,CAD\n$310000,CAD\n£200000,CAD"
    result = cleaned(tmp_path, text)
    assert (result.market.currency, reasons(result)) == ("CAD", {3: "other currency: GBP"})


def test_a_district_that_was_taken_for_a_city(tmp_path):
    text = "address,neighborhood,city,price\n1 Elm St,North Ames,Ames,1e5\n"
    text += "3416 Ross Ave,,North Ames,2e5\n2 Oak St,,Gilbert,3e5"
    homes = cleaned(tmp_path, text).homes
    assert values(homes["neighborhood"]) == ["North Ames", "North Ames", None]
    assert values(homes["city"]) == ["Ames", None, "Gilbert"]
