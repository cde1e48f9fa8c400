import pytest

from stages.parse.field_names import field_of_class, field_of_name, names_a_price
from stages.parse.field_values import column_fits
from stages.parse.withheld import redact


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("livingSurface", "area"),
        ("Living surface", "area"),
        ("numberofrooms", "rooms"),
        ("ROOMNUMBER", "rooms"),
        ("Covered parking spaces", "parking"),
        ("address.city", "city"),
        ("price.amount", "price"),
        ("property.land.surface", "lot_area"),
        ("agent.address", None),
        ("price_change", None),
        ("PrivateRemarks", "private"),
        ("LockBoxSerialNumber", "private"),
        ("InternetAddressDisplayYN", "show_address"),
        ("objektadresse_freigeben", "show_address"),
        ("preise.kaufpreis.auf_anfrage", "price_withheld"),
    ],
)
def test_headers_keys_and_paths_share_their_names(name, field):
    label = field_of_name(name)
    assert (label and label.field) == field


def test_class_names():
    assert field_of_class("card__price--old", None).field == "old_price"
    assert field_of_class("fa fa-bed", None).field == "bedrooms"
    assert field_of_class("css-1bd3x", None) is None


@pytest.mark.parametrize(
    "name",
    ["listprice", "kaufpreis_pro_qm", "assessed_value", "zestimate", "$/sqft", "depozito", "单价"],
)
def test_names_of_prices(name):
    assert names_a_price(name)


@pytest.mark.parametrize(
    "name", ["energy_value", "estimated_area", "available_now", "rent", "scenario"]
)
def test_names_of_other_things(name):
    assert not names_a_price(name)


def test_a_vague_name_needs_values_that_confirm_it():
    assert column_fits("area", ["85", "120 m²"], None, strict=True)
    assert not column_fits("area", ["Sector 12", "Sector 9"], None, strict=True)
    assert not column_fits("year_built", ["2019", "2021"], None, strict=True)


def test_a_listing_loses_what_its_flags_withhold():
    home = {"id": "7", "price": "90000", "address": "1 Elm St", "latitude": "1.5", "city": "Ames"}
    assert redact(home | {"show_address": "true", "private": "key under mat"}) == home
    assert redact(home | {"show_address": "N"}) == {"id": "7", "price": "90000", "city": "Ames"}
    assert "price" not in redact(home | {"price_withheld": "1"})
    assert redact(home | {"show_listing": "false"}) is None
    assert redact(home | {"show_estimate": "false"})["show_estimate"] == "false"
