"""The same bytes give the same homes as a file, by URL, and in `fairask extract`."""

import json

import pytest

from stages.commands.cli import main
from tests.cleaning import cleaned, cleaned_site, reasons, values
from tests.files.test_withheld import FEED, assert_kept_promises

NESTED = [
    {
        "id": f"A{number}",
        "price": 300_000 + 9000 * number,
        "latlng": [52.371 + number / 1000, 4.891],
        "features": [
            {"label": "Living area", "value": 71 + number, "unit": "m2"},
            {"label": "Bedrooms", "value": 2},
        ],
        "energy": {"label": "AB"[number % 2]},
    }
    for number in range(3)
]


@pytest.mark.parametrize(
    "document",
    [NESTED, {"agents": [{"name": name} for name in "ABCDE"], "result": {"homes": NESTED}}],
    ids=["a list", "a reply"],
)
def test_nested_json_is_read_by_run_as_by_extract(tmp_path, capsys, document):
    homes = cleaned(tmp_path, {"homes.json": json.dumps(document)}).homes
    capsys.readouterr()
    assert main(["extract", str(tmp_path / "homes.json"), "--json"]) == 0
    extracted = json.loads(capsys.readouterr().out)["listings"]
    expected = {"price": 300_000, "area": 71, "bedrooms": 2, "latitude": 52.371, "longitude": 4.891}
    assert homes.loc[0, list(expected)].to_dict() == expected
    for name in expected:
        assert list(homes[name]) == [listing[name] for listing in extracted]
    assert list(homes["energy_label"]) == ["A", "B", "A"]


def reso(number, **changes):
    return {
        "ListingKey": f"K{number}",
        "ListPrice": 510_000 + 1000 * number,
        "StandardStatus": "Active",
        "PropertyType": "Residential",
        "PropertySubType": "Single Family Residence",
        "LivingArea": 1500 + 10 * number,
        "LivingAreaUnits": "Square Feet",
        "BathroomsTotalInteger": 3,
        "BathroomsFull": 2,
        "BathroomsHalf": 1,
        "AssociationFee": 1200,
        "AssociationFeeFrequency": "Annually",
        "Appliances": ["Dishwasher", "Range"],
    } | changes


RESO = [
    reso(1),
    reso(2, StandardStatus="Closed", ClosePrice=500_000, CloseDate="2024-06-20"),
    reso(3, PropertyType="Residential Lease", ListPrice=2400),
    reso(4, PropertySubType=None),
]


@pytest.mark.parametrize("by", ["file", "url"])
def test_reso_means_the_same_by_file_and_by_url(tmp_path, broker, by):
    feed = json.dumps({"value": RESO})
    if by == "file":
        result = cleaned(tmp_path, {"feed.json": feed}, country="US")
    else:
        result = cleaned_site(tmp_path, broker, feed, country="US")
    homes = result.homes
    assert list(homes["price"]) == [511_000, 500_000, 514_000]
    assert list(homes["price_kind"]) == ["asking", "sold", "asking"]
    assert str(homes["date"][1].date()) == "2024-06-20"
    assert list(homes.loc[0, ["area", "bathrooms", "monthly_fee"]]) == [1510, 2.5, 100]
    assert homes["property_type"][0].lower() == "single family residence"
    assert reasons(result) == {3: "other deal: rent"}


def test_a_reso_feed_s_promises_are_kept_by_url(tmp_path, broker):
    result = cleaned_site(tmp_path, broker, json.dumps({"value": FEED}), country="US")
    assert_kept_promises(tmp_path, result.homes, "")


def openimmo(number, street, price, shown="true", on_request="false"):
    return f"""<immobilie>
      <objektkategorie><vermarktungsart KAUF="1"/><objektart><wohnung/></objektart></objektkategorie>
      <geo><plz>50667</plz><ort>Köln</ort><strasse>{street}</strasse><hausnummer>7</hausnummer></geo>
      <preise><kaufpreis auf_anfrage="{on_request}">{price}</kaufpreis></preise>
      <flaechen><wohnflaeche>8{number}</wohnflaeche></flaechen>
      <verwaltung_objekt><objektadresse_freigeben>{shown}</objektadresse_freigeben></verwaltung_objekt>
      <verwaltung_techn><objektnr_extern>K{number}</objektnr_extern></verwaltung_techn>
    </immobilie>"""


@pytest.mark.parametrize("by", ["file", "url"])
def test_an_openimmo_feed_s_promises(tmp_path, broker, by):
    homes = [
        openimmo(1, "Lindenweg", 250_000),
        openimmo(2, "Geheimweg", 260_000, shown="false"),
        openimmo(3, "Uferweg", 777_000, on_request="true"),
    ]
    feed = f'<?xml version="1.0"?><openimmo><anbieter>{"".join(homes)}</anbieter></openimmo>'
    if by == "file":
        result = cleaned(tmp_path, {"feed.xml": feed}, country="DE")
    else:
        result = cleaned_site(tmp_path, broker, feed, country="DE")
    assert values(result.homes["price"]) == [250_000, 260_000, None]
    assert values(result.homes["address"]) == ["Lindenweg 7", None, "Uferweg 7"]
    for path in tmp_path.rglob("history.sqlite*"):
        assert b"Geheim" not in path.read_bytes() and b"777000" not in path.read_bytes()
