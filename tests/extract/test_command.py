import json

import pytest

from stages.commands.extract import typed_rows
from stages.spec.columns import STANDARD
from tests.broker import serve
from tests.extract.sites import STYLES, URL, home, page
from tests.support import fairask


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "saved.html"
    html = page(STYLES["icons by sprite and by title"], range(2), "<a href='?page=2'>Next</a>")
    path.write_text(html.replace("Carlton", "Carl\x1bton"), encoding="utf-8")
    return path


def test_json_has_every_column_parsed_in_the_markets_unit(saved):
    shown = json.loads(fairask("extract", saved, "--url", URL, "--country", "us", "--json").stdout)
    first = shown["listings"][0]
    assert (shown["area_unit"], shown["next_page"]) == ("sqft", f"{URL}?page=2")
    assert tuple(first) == STANDARD
    assert (first["price"], first["lot_area"], first["area"]) == (home(0).price, 3229.17, None)


def test_the_table_says_where_things_were_found_and_is_safe_to_print(saved):
    shown = fairask("extract", saved, "--url", URL).stdout
    assert all(
        part in shown for part in ("2 listings", "187,000", "card", f"Next page: {URL}?page=2")
    )
    assert "\x1b" not in shown


def test_an_address_is_fetched():
    with serve() as broker:
        broker.stock(3)
        assert len(json.loads(fairask("extract", broker.url, "--json").stdout)["listings"]) == 3


@pytest.mark.parametrize(
    ("body", "advice"),
    [("<script src='a.js'></script>", "render: true"), ("Are you a robot?", "block page")],
)
def test_an_obstacle_is_named(saved, body, advice):
    saved.write_text(body)
    assert advice in fairask("extract", saved).stdout


def test_mistakes_are_named(saved):
    assert "Cannot read" in fairask("extract", saved.with_name("none.html"), status=2).stderr
    assert "--country" in fairask("extract", saved, "--country", "Germany", status=2).stderr
    saved.write_text('{"cut": ')
    assert "saved.html" in fairask("extract", saved, status=1).stderr


def test_values_are_typed_as_clean_types_them():
    listings = [{"price": "90.000 €", "area": area} for area in ("85,5 m²", "1.250 m²", "9 Cents")]
    found, unit = typed_rows(listings, None)
    assert ([row["area"] for row in found], unit) == ([85.5, 1250, None], "m2")
