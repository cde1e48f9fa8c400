import pandas as pd
import pytest

from stages.parse.addresses import address_keys, postal_districts, split_address, street_names


def column(*texts):
    return pd.Series(texts, dtype="str")


@pytest.mark.parametrize(
    ("one", "other", "are_equal"),
    [
        ("649 Grand Dr, Gilbert", "649 Grand Drive, Ames, IA 50010", True),
        ("1905 SW Mock Ln", "1905 Mock Lane", True),
        ("12 Elm St #3", "12 Elm Street, Apt 3, Ames", True),
        ("Hauptstraße 5, 10115 Berlin", "Hauptstraße 5", True),
        ("12 Elm St, Apt B", "12 Elm St, Apt C", False),
        ("12, Piccadilly, London", "12, Strand, London", False),
        ("Flat 3, The Maltings", "Flat 3, The Granary", False),
        ("Block 5, Elm Street", "Block 5, Oak Street", False),
        ("Rua 7 de Setembro, 1450, Centro", "Rua 7 de Setembro, 1460, Centro", False),
        ("Centro, Araguari", "Centro, Uberaba", False),
    ],
)
def test_addresses_are_compared_without_town_and_direction(one, other, are_equal):
    keys = address_keys(column(one, None, other))
    assert (keys.any[0] == keys.any[2]) == are_equal
    assert keys.any[1] == -1


def test_the_direction_and_the_unit_are_given_beside_the_key():
    keys = address_keys(
        column("410 N Elm St", "410 South Elm St", "410 Elm St N", "FLAT 3, 10 ELM ROAD")
    )
    north, south, north_again, none = keys.direction
    assert north == north_again != south and none == -1
    assert keys.has_unit.tolist() == [False, False, False, True]


def test_a_column_without_addresses_has_no_keys():
    assert address_keys(column(None, None)).any.tolist() == [-1, -1]


def test_a_line_is_split_into_its_fields():
    line = "12 Elm St, Northside, Ames, IA 50010"
    expected = {"address": line, "neighborhood": "Northside", "city": "Ames"}
    assert split_address(line, "US") == expected | {"postal_code": "50010"}


def test_streets_and_postal_districts():
    assert street_names(column("12 Elm St #3, Ames", "Rua Azul, 40")).tolist() == [
        "Elm St",
        "Rua Azul",
    ]
    assert postal_districts(column("SW1A 1AA", "50010", "1012")).tolist() == ["SW1A", "500", "1012"]
