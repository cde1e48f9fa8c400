"""`fairask extract`."""

import json

import pytest
import yaml

from stages.commands.cli import main
from stages.commands.extract import typed_rows
from stages.spec.columns import STANDARD
from tests.extract.sites import STYLES, URL, home, page
from tests.extract.test_doubts import TWO_AREAS
from tests.extract.test_template import HOMES


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "saved.html"
    html = page(STYLES["icons by sprite and by title"], range(2), "<a href='?page=2'>Next</a>")
    path.write_text(html.replace("Carlton", "Carl\x1bton"), encoding="utf-8")
    return path


@pytest.fixture
def extract(capsys):
    def run(*args, status=0):
        assert main(["extract", *map(str, args)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_json_has_every_column_parsed_in_the_markets_unit(saved, extract):
    shown = json.loads(extract(saved, "--url", URL, "--country", "us", "--json"))
    first = shown["listings"][0]
    assert (shown["area_unit"], shown["next_page"]) == ("sqft", f"{URL}?page=2")
    assert tuple(first) == STANDARD
    assert (first["price"], first["lot_area"], first["area"]) == (home(0).price, 3229.17, None)
    assert shown["selectors"]["card"] == "ul > li"


def test_the_table_shows_the_selectors_and_is_safe_to_print(saved, extract):
    shown = extract(saved, "--url", URL)
    parts = ("2 listings", "187,000", "ul > li", f"Next page: {URL}?page=2")
    assert all(part in shown for part in parts)
    assert "\x1b" not in shown


def test_a_doubt_leads_to_an_example_and_that_to_selectors(saved, extract):
    saved.write_text(TWO_AREAS, encoding="utf-8")
    assert "Doubt: The area was read as" in extract(saved, "--url", URL)
    assert len(json.loads(extract(saved, "--json"))["doubts"]) == 1

    shown = extract(saved, "--example", f"price={HOMES[0].price}", "--example", "area=58 m2")
    selectors = yaml.safe_load(shown.partition("pipeline.yaml:")[2])["selectors"]
    options = [part for pair in selectors.items() for part in ("--selector", "=".join(pair))]
    previewed = json.loads(extract(saved, *options, "--json"))
    assert [row["area"] for row in previewed["listings"]] == [h.area for h in HOMES]
    assert previewed["doubts"] == []


def test_an_address_is_fetched(broker, extract):
    assert len(json.loads(extract(broker.stock(3).url, "--json"))["listings"]) == 3


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("<script src='a.js'></script>", "render: true"),
        ("Are you a robot?", "block page"),
        ("<p>Welcome</p>", "--example"),
    ],
)
def test_an_obstacle_is_named(saved, extract, body, advice):
    saved.write_text(body)
    assert advice in extract(saved)


def test_mistakes_are_named(saved, extract):
    assert "Cannot read" in extract(saved.with_name("none.html"), status=2)
    assert "--country" in extract(saved, "--country", "Germany", status=2)
    assert "selectors.area" in extract(saved, "--selector", "area=div[", status=2)
    assert "no home with price 5" in extract(saved, "--example", "price=555", status=1)
    saved.write_text('{"cut": ')
    assert "saved.html" in extract(saved, status=1)


def test_values_are_typed_as_clean_types_them():
    listings = [{"price": "90.000 €", "area": area} for area in ("85,5 m²", "1.250 m²", "9 Cents")]
    found, unit = typed_rows(listings, None)
    assert ([row["area"] for row in found], unit) == ([85.5, 1250, None], "m2")
