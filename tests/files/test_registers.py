"""Columns and labels of public registers and brokers' exports that are easily misread."""

import re
from datetime import date

import pytest

from stages.commands.cli import main
from stages.files.listing_table import read_table
from stages.parse import meanings
from stages.parse.dates import read_date
from stages.parse.field_names import field_of_name
from stages.spec.errors import UsageError
from tests.cleaning import cleaned, reasons
from tests.support import write_config

AREAS = range(50, 130, 10)


def csv(header, row):
    return "\n".join([header, *map(row, AREAS)]) + "\n"


def table(folder, text):
    (folder / "homes.csv").write_text(text, encoding="utf-8")
    return read_table(folder / "homes.csv", {})


@pytest.mark.parametrize("header", ["Lot No", "Lot #", "LandValue", "Plot Number", "Numero lote"])
def test_a_lots_number_or_value_is_not_its_size(header):
    assert field_of_name(header) is None
    assert field_of_name("lotSizeValue").field == "lot_area"


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        ("Office Condo", "commercial"),
        ("Villa Plot", "land"),
        ("Single Family Residential Lot", "land"),
        ("Terreno para casa", "land"),
        ("Lote con casa", "house"),
        ("House/Land", "house"),
        ("Nhà đất", "house"),
        ("Single Family Acreage", "house"),
        ("Acreage / Semi-Rural", "house"),
        ("Garage Apartment", "apartment"),
    ],
)
def test_a_type_that_names_a_home_and_something_else(label, kind):
    assert meanings.property_type(label) == kind


def test_a_month_and_year_as_excel_writes_them():
    assert read_date("Jan-24") == date(2024, 1, 1)
    assert read_date("Jan 24") is None


def test_facts_whose_headers_resemble_a_contacts_are_kept(tmp_path):
    header = "price,area,Stato immobile,ownership,Mobile Home,Occupant Type,Mobile,Negotiator"
    text = csv(header, lambda area: f"{area}000,{area},buono,freehold,No,Vacant,07700{area},Ann")
    kept = table(tmp_path, text).layout
    assert {*kept.columns.values(), *kept.extras.values()} == {*header.split(",")[:-2]}


def test_land_among_houses_is_found_under_an_unknown_header(tmp_path):
    text = csv("price,area,use", lambda a: f"{a}000,{a},{'SINGLE FAMILY' if a > 50 else 'LAND'}")
    assert reasons(cleaned(tmp_path, text)) == {1: "not a home: land"}


def test_the_type_other_is_a_home_if_it_has_a_room(tmp_path):
    text = "Preis,Wohnfläche,Objektart,Zimmer\n90000,30,Sonstige,1\n80000,40,Sonstige,\n"
    assert reasons(cleaned(tmp_path, text, country="DE")) == {2: "not a home: other"}


@pytest.mark.parametrize(("factor", "unit"), [(1, "m2"), (10, "sqft")])
def test_bare_areas_too_small_for_square_feet_are_square_metres(tmp_path, factor, unit):
    text = csv("price,floor area", lambda area: f"{area * 4000},{area * factor}")
    assert cleaned(tmp_path, text, country="GB").market.area_unit == unit


def test_a_date_is_never_suggested_as_the_price(tmp_path):
    text = csv("Ngày,Diện tích,Giá/m2", lambda area: f"2020-08-05,{area} m²,86 triệu/m²")
    with pytest.raises(UsageError, match="'Giá/m2' is per area") as error:
        table(tmp_path, text)
    assert '{price: "Ngày"}' not in str(error.value)


@pytest.mark.parametrize(
    ("country", "per_m2", "multiplier"),
    [("PT", 1500, 10**3), ("JP", 700_000, 10**4), ("IN", 90_000, 10**7), ("VN", 6e7, 10**9)],
)
def test_the_suggested_multiplier_is_the_right_one(tmp_path, capsys, country, per_m2, multiplier):
    text = csv("price,m2", lambda area: f"{area * per_m2 / multiplier:.2f},{area}")
    (tmp_path / "homes.csv").write_text(text, encoding="utf-8")
    settings = {"market": {"country": country}, "stages": ["scrape", "clean"]}
    assert main(["run", str(write_config(tmp_path, sources=[{"file": "homes.csv"}], **settings))])
    assert re.search(r"price_multiplier: (\d+)", capsys.readouterr().err)[1] == str(multiplier)


def test_low_prices_pass_once_they_are_said_to_be_rents(tmp_path):
    text = csv("price,m2", lambda area: f"{area * 2},{area}")
    assert len(cleaned(tmp_path, text, source={"deal": "rent"}, country="PT").homes) == len(AREAS)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("lotSize,lotAreaValue,lotAreaUnits", "10890,0.25,Acres"),
        ("LandValue,Acreage", "50000,0.25"),
    ],
)
def test_a_lot_is_read_in_its_own_unit(tmp_path, header, cells):
    text = csv(f"price,{header}", lambda area: f"{area}000,{cells}")
    assert set(cleaned(tmp_path, text, country="US").homes["lot_area"]) == {10_890}
