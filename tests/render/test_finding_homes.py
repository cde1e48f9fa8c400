"""The filters, the table, the address that holds them, and what changed."""

import pytest
from playwright.sync_api import expect

from stages.render.formats import Formats
from tests.render import town as t
from tests.render.reader import amount


@pytest.fixture
def on_offer(valuations):
    return valuations[valuations["availability"] == "on offer"].drop_duplicates("home_id")


def test_back_and_forward_walk_through_opened_homes_and_keep_the_filters(reader):
    page = reader.page
    page.fill("[name=price_to]", "500.000")
    count = reader.count()
    page.click("#table a[data-home] >> nth=0")
    first = reader.text(".reference")
    page.click(".comparables a >> nth=0")
    second = reader.text(".reference")
    assert first != second and first.startswith("Reference ")

    page.go_back()
    assert reader.text(".reference") == first
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    assert reader.count() == count
    page.go_back()
    assert reader.count() > count and page.input_value("[name=price_to]") == ""
    page.go_forward()
    assert page.input_value("[name=price_to]") == "500.000"


def test_a_typed_word_is_one_step_back(reader):
    reader.page.type("[name=search]", "flores")
    reader.page.go_back()
    assert reader.page.input_value("[name=search]") == ""


def test_a_copied_link_and_a_reload_restore_filters_order_page_and_home(reader, new_reader, town):
    page = reader.page
    page.fill("[name=area_from]", "60")
    page.select_option("[name=verdict]", "within")
    page.click("#table th.price button")
    page.click("#next")
    page.click("#table a[data-home] >> nth=3")
    seen = reader.references(), reader.text(".reference")

    friend = new_reader().visit(
        town / "artifacts/report/report.html", page.evaluate("location.hash")
    )
    assert (friend.references(), friend.text(".reference")) == seen
    friend.page.reload()
    friend.page.wait_for_selector("body[data-ready]")
    assert (friend.references(), friend.text(".reference")) == seen
    assert friend.page.input_value("[name=area_from]") == "60"


def test_a_broken_link_is_explained_and_breaks_nothing(reader):
    reader.page.evaluate("location.hash = 'home=x&sort=y&page=-3&view=a_b&period=z&place=Atlantis'")
    assert "not in this report" in reader.text("dialog")
    reader.page.keyboard.press("Escape")
    assert reader.count() == 0 and reader.page.input_value("[name=place]") == "Atlantis"


@pytest.mark.parametrize("typed", ["400.000", "R$ 400.000", "400000", "400 000", "400k", "0,4m"])
def test_a_price_is_read_as_the_page_writes_it(reader, on_offer, typed):
    reader.page.fill("[name=price_to]", typed)
    assert reader.count() == (on_offer["price"] <= 400_000).sum()
    reader.page.keyboard.press("Tab")
    assert reader.page.input_value("[name=price_to]") == "400.000"


def test_every_number_that_the_page_writes_reads_back(reader):
    wrong = reader.evaluate(
        "formats.js",
        """Array.from({ length: 500 }, (_, n) => Number((1.037 ** n / 7).toFixed(n % 4)))
            .filter((x) => m.parseNumber(m.exactNumber(x)) !== x || m.parseNumber(m.exactMoney(x)) !== x)""",
    )
    assert wrong == []


def test_text_that_is_no_number_is_marked_and_cleared_with_the_rest(reader, on_offer):
    page = reader.page
    page.check("[name=cut]")
    page.fill("[name=area_from]", "big")
    assert page.locator("[name=area_from]:invalid").count() == 1
    page.click("#clear-filters")
    assert reader.count() == len(on_offer) and page.input_value("[name=area_from]") == ""


def test_exactly_two_bedrooms(reader, on_offer):
    reader.page.fill("[name=bedrooms_from]", "2")
    reader.page.fill("[name=bedrooms_to]", "2")
    assert reader.count() == (on_offer["bedrooms"] == 2).sum()


def test_a_search_matches_a_number_or_a_reference_only_as_a_whole(reader):
    for query, found in [("3", []), ("ap301", ["AP301"]), ("FLÔRES 302", ["AP302"])]:
        reader.search(query)
        assert reader.references() == found


def test_the_table_sorts_and_turns_pages(reader, on_offer):
    def prices():
        return list(map(amount, reader.texts("#table td.price")))

    assert reader.references()[0] == on_offer["bargain_rank"].idxmin()
    reader.page.click("#table th.price button")
    assert prices() == sorted(on_offer["price"])[:15]
    reader.page.keyboard.press("Enter")
    reader.page.click("#next")
    assert prices() == sorted(on_offer["price"], reverse=True)[15:30]


def test_the_ready_made_filters(reader, on_offer):
    watched = (on_offer["price"] <= 400_000) & (on_offer["bedrooms"] == 2)
    for name, count in {
        "new": len(t.NEW),
        "cut": len(t.CUT) + len(t.CUT_EARLIER),
        "watch": watched.sum(),
        "best": on_offer["bargain_rank"].count(),
    }.items():
        reader.page.check(f"[name={name}]")
        assert reader.count() == count, name
        reader.page.uncheck(f"[name={name}]")
    reader.page.select_option("[name=source]", "lua-*.csv")
    assert reader.count() == 21


def test_homes_can_be_found_by_their_yield(reader, on_offer):
    reader.page.click("text=All homes by yield")
    assert reader.references()[0] == on_offer["yield_rank"].idxmin()
    reader.page.fill("[name=yield_from]", "6,5%")
    assert 0 < reader.count() == (on_offer["gross_yield"].round(5) >= 0.065).sum()
    assert min(map(amount, reader.texts("#table td.gross_yield"))) >= 6.5
    shown = reader.text("#table td.gross_yield >> nth=0")
    reader.page.click("#table a[data-home] >> nth=0")
    assert f"a yield of {shown} gross" in reader.text("dialog .yield")


def test_gone_homes_are_counted_but_are_no_bargains(reader, valuations, on_offer):
    page = reader.page
    page.select_option("[name=verdict]", "below")
    assert reader.count() == (on_offer["verdict"] == "below").sum()
    assert "more not on offer" in reader.text("#count")
    page.select_option("[name=status]", "gone")
    assert reader.count() > 0 and page.locator("#table .tag.below").count() == 0
    assert all(f"gone {Formats.day(t.DAYS[2])}" in row for row in reader.texts("#table tbody tr"))


def test_a_home_at_two_brokers_is_one_row_with_both_links(reader):
    reader.search(f"Flores {t.AT_TWO_BROKERS}")
    assert reader.count() == 1
    assert sorted(reader.texts("#table .links a")) == ["lua.example ↗", "sol.example ↗"]


def test_the_download_holds_every_filtered_row_and_no_formula(reader, on_offer):
    reader.page.fill("[name=area_from]", "100")
    rows = reader.download("#download")
    assert sorted(float(row["price"]) for row in rows) == sorted(
        on_offer.query("area >= 100")["price"]
    )

    reader.page.click("#clear-filters")
    rows = reader.download("#download")
    assert "'" + t.HOSTILE[3] in [row["name"] for row in rows]
    cells = [cell for row in rows for name, cell in row.items() if name != "gap"]
    assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []


def test_changes_lead_with_the_last_refresh_and_count_what_is_not_shown_yet(reader):
    page = reader.page
    assert Formats.day(t.DAYS[2]) in reader.text("#changes-note")
    assert {
        "New: 180",
        "Price cut: 90",
        "Gone: 120",
        "Price rise: 5",
        "Listed again: 1",
        "Sold: 4",
    } <= set(reader.texts("#changes h3"))
    assert all(
        "down " in cut and "vs est." in cut for cut in reader.texts("[data-kind=price_cut] li")
    )
    assert reader.text("[data-kind=new] button") == "Show 100 of the other 176"
    page.click("[data-kind=new] button")
    page.click("[data-kind=new] button")
    page.click("#table .star >> nth=0")
    assert page.locator("[data-kind=new] li").count() == 180
    expect(page.locator("[data-kind=new] button")).to_be_hidden()

    page.select_option("#changes-period", "7")
    assert {"Price cut: 95", "Gone: 121"} <= set(reader.texts("#changes h3"))
