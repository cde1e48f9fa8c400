"""What a feed marks as private or not for display reaches no file that FairAsk writes."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.cleaning import cleaned, values

SECRETS = ["Hidden", "hidden", "41.5123", "Unlisted", "777000", "divorce", "gas meter", "Pat Doe"]


def home(number, street, **changes):
    return {
        "ListingKey": f"K{number}",
        "ListPrice": 300_000 + number,
        "LivingArea": 1400 + number,
        "UnparsedAddress": f"{number} {street} St, Ames",
        "StreetName": street,
        "City": "Ames",
        "Latitude": 41.6,
        "Longitude": -93.6,
        "PublicRemarks": f"A bright and quiet home on {street} Street, close to the park.",
        "PrivateRemarks": "Sellers are in a divorce",
        "LockBoxLocation": "On the gas meter",
        "ListAgentFullName": "Pat Doe",
        "InternetEntireListingDisplayYN": True,
        "InternetAddressDisplayYN": True,
        "InternetAutomatedValuationDisplayYN": True,
    } | changes


FEED = [
    home(1, "Elm"),
    home(2, "Hidden", InternetAddressDisplayYN=False, Latitude=41.5123),
    home(3, "Unlisted", InternetEntireListingDisplayYN=False, ListPrice=777000),
    home(4, "Oak", InternetAutomatedValuationDisplayYN=False),
]


def assert_kept_promises(folder, homes, written):
    assert list(homes["id"]) == ["K1", "K2", "K4"]
    assert [address is None for address in values(homes["address"])] == [False, True, False]
    assert list(homes["city"]) == ["Ames"] * 3
    assert list(homes["hide_estimate"]) == [False, False, True]
    for path in filter(Path.is_file, set(folder.rglob("*")) - {folder / written}):
        is_table = path.suffix == ".parquet"
        text = pd.read_parquet(path).to_csv() if is_table else path.read_text("latin-1")
        assert not [secret for secret in SECRETS if secret in text], path


@pytest.mark.parametrize("name", ["feed.json", "feed.csv"])
@pytest.mark.parametrize("history", [False, True])
def test_a_reso_file(tmp_path, name, history):
    is_json = name.endswith("json")
    content = json.dumps({"value": FEED}) if is_json else pd.DataFrame(FEED).to_csv(index=False)
    result = cleaned(tmp_path, {name: content}, source={"history": history})
    assert_kept_promises(tmp_path, result.homes, name)
    assert "not for display were left out: 1" in result.market.warnings[0]


def test_a_description_stays_if_it_does_not_name_the_street(tmp_path):
    text = "kaufpreis;auf_anfrage;strasse;objektadresse_freigeben;beschreibung\n"
    text += "250000;false;Lindenweg 3;0;Hell und ruhig\n260000;true;Am Hang 5;1;Mit Garten"
    homes = cleaned(tmp_path, text).homes
    assert values(homes["price"]) == [250_000, None]
    assert values(homes["address"]) == [None, "Am Hang 5"]
    assert list(homes["description"]) == ["Hell und ruhig", "Mit Garten"]
