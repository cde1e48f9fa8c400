"""The comparative market analysis that `predict --html` writes, in a real browser."""

from statistics import median

import pytest

from stages.commands.cli import main
from tests.models.town import town as plain_town
from tests.render.reader import amount
from tests.render.town import CUT_EARLIER, WITH_HOSTILE_TEXT, WRONG_PIN
from tests.support import write_config

PHONE = {"width": 390, "height": 800}


@pytest.fixture
def analysis(town, new_reader, tmp_path):
    def open_page(*args, folder=town):
        page = tmp_path / "cma.html"
        assert main(["predict", str(folder / "pipeline.yaml"), *args, "--html", str(page)]) == 0
        reader = new_reader()
        reader.page.goto(page.as_uri())
        return reader

    return open_page


def link(number):
    return f"url=https://sol.example/imovel/{number}"


def test_a_listed_home_has_its_facts_price_and_history(analysis, valuations):
    number = CUT_EARLIER[0]
    reader, listing = analysis(link(number)), valuations.loc[f"AP{number}"]
    assert reader.text("h1") == f"Rua das Flores {number}"
    assert f"{listing['area']:.0f} m²" in reader.text("#home")
    assert amount(reader.text("#estimate")) == float(f"{listing['estimate_today']:.3g}")
    assert amount(reader.text("#history tr:last-child .n").partition("→")[2]) == listing["price"]
    for words in ("its range", "Listed for at least 25 days", "1 cut so far", "were cut, by"):
        assert words in reader.text("#verdict")

    *parts, estimate = map(amount, reader.texts("#breakdown .n"))
    assert sum(parts) == estimate
    assert parts[0] == float(f"{listing['part_typical']:.3g}")
    assert "floor area" in reader.text("#breakdown tr")


def test_ticking_comparables_moves_the_value_the_grid_and_the_map(analysis):
    reader = analysis(link(300))
    page = reader.page

    def check(count):
        adjusted = [
            amount(text)
            for text in reader.texts(".grid tbody tr:last-child [data-comparable]:visible")
        ]
        assert len(adjusted) == count == page.locator(".dot:not(.unused)").count()
        assert amount(reader.text("#indicated")) == pytest.approx(median(adjusted), abs=550)

    check(5)
    page.get_by_label("Use comparable 1", exact=True).uncheck()
    page.get_by_label("Use comparable 7", exact=True).check()
    page.get_by_label("Use comparable 8", exact=True).check()
    check(6)
    price, *moves, adjusted = reader.texts('.total [data-comparable="7"], [data-comparable="7"] b')
    assert amount(price) + sum(amount(move) for move in moves if move) == amount(adjusted)

    while (ticked := page.locator("input:checked")).count():
        ticked.first.click()
    assert reader.text("#indicated-basis") == "Tick at least one comparable"
    assert page.locator(".grid:visible").count() == 0


def test_gone_comparables_are_marked_and_kept_apart(analysis):
    reader = analysis(link(300), "--comparable", "AP12", "--comparable", "AP318")
    competing, gone = reader.texts(".grid:visible")
    assert "Rua das Flores 318" in competing
    assert "no longer" in gone
    assert "Rua das Flores 12" in gone
    assert "left" in gone


def test_a_wrong_pin_gives_no_distance(analysis):
    reader = analysis(link(300), "--comparable", f"AP{WRONG_PIN[0]}", "--comparable", "AP318")
    wrong, right = reader.texts(".grid tbody tr:first-child [data-comparable]:visible")
    assert "away" not in wrong
    assert "km away" in right


def test_it_fits_a_phone_and_prints_every_ticked_home(analysis):
    page = analysis(link(300)).page
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    for box in page.locator("input").all():
        box.check()
    page.set_viewport_size({"width": 690, "height": 1000})  # A4 inside its margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 690
    assert page.locator("input:visible").count() == 0


def test_a_listings_text_stays_text(analysis):
    number = WITH_HOSTILE_TEXT[0]
    reader = analysis(f"id=={number}+1", "title=<img src=x onerror=window.hacked=1>")
    assert "<img src=x" in reader.text("body")


def test_an_american_rental_has_rents_and_miles(analysis, tmp_path):
    homes = plain_town(60).assign(deal="rent", status=["rented", "active"] * 30)
    homes.assign(price=homes["price"] // 200).to_csv(tmp_path / "homes.csv", index=False)
    stages = [
        "scrape",
        "clean",
        "remove_outliers",
        "scale",
        {"train": {"model": "linear"}},
        "unscale",
    ]
    market = {"country": "US", "area_unit": "m2"}
    config = write_config(tmp_path, market=market, sources=[{"file": "homes.csv"}], stages=stages)
    assert main(["run", str(config), "--quiet"]) == 0
    facts = ("area=90", "latitude=52.3", "longitude=4.9", "price=2000")
    text = analysis(*facts, folder=tmp_path).text("main").lower()
    assert "asking rent" in text
    assert " mi away" in text
    assert not [word for word in ("asking price", "sale", "sold", "km") if word in text]
