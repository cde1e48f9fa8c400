"""The panel of one home, and the shortlist that is kept from it."""

import re
import shutil

from playwright.sync_api import expect

from tests.render import town as t
from tests.render.reader import amount

PIXEL = b"<svg xmlns='http://www.w3.org/2000/svg' width='1' height='1'/>"
EVERY_PANEL = """Promise.all([import("fairask/data.js"), import("fairask/valuation.js")]).then(
  ([{ listings }, { worth, breakdown }]) => listings.filter((one) => one.estimate).map((one) => ({
    price: one.price,
    verdict: one.verdict,
    range: worth(one).querySelector(".range").textContent,
    parts: [...breakdown(one).querySelectorAll(".n")].map((cell) => cell.textContent),
  })))"""


def test_every_breakdown_adds_up_from_one_typical_home_and_every_range_fits_its_verdict(reader):
    typical = amount(reader.texts("#summary .big")[1])
    for panel in reader.page.evaluate(EVERY_PANEL):
        *parts, total = map(amount, panel["parts"])
        assert parts[0] == typical and sum(parts) == total
        low, high = map(amount, panel["range"].split(" and "))
        side = "below" if panel["price"] < low else "above" if panel["price"] > high else "within"
        assert panel["verdict"] in (side, "suspect")


def test_a_range_gets_more_digits_where_three_would_contradict_the_verdict(reader):
    ends = reader.evaluate(
        "listing.js", "m.rangeEnds({ price: 349700, low: 300100, high: 349600 })"
    )
    assert list(map(amount, ends)) == [300_100, 349_600]


def test_a_home_shows_its_cuts_its_comparables_and_its_earlier_listing(reader):
    reader.open_home(f"AP{t.CUT[0]}")
    assert "Price cut" in reader.text(".history") and "Cut once" in reader.text(".bargaining")
    assert len(reader.texts(".comparables tbody tr")) == 5
    reader.page.keyboard.press("Escape")
    reader.open_home("AP9220")
    assert f"ref. AP{t.RELISTED}\n" in reader.text("dialog .listings")


def test_an_estimate_that_a_feed_withholds_is_nowhere(reader, valuations):
    reader.open_home(f"AP{t.WITHHELD}")
    assert "does not allow an estimate" in reader.text(".worth")
    row = valuations.loc[f"AP{t.WITHHELD}"]
    derived = "(?<!hide_)estimate$|^(low|high|gap|verdict|unusualness|part_|adjusted_|comparable_)|_(rank|yield)$|^rent_"
    assert row.filter(regex=derived).isna().all()
    packed = reader.evaluate("data.js", "m.listings.map(({ home, ...listing }) => listing)")
    [own] = [listing for listing in packed if listing["row"] == row["row"]]
    assert [name for name, value in own.items() if value and re.search(derived, name)] == []
    adjusted = [
        listing[f"adjusted_{n}"]
        for listing in packed
        for n in range(1, 6)
        if listing[f"comparable_{n}"] == row["row"]
    ]
    assert adjusted and not any(adjusted)


def test_the_keyboard_keeps_its_place_and_the_page_behind_stays_still(reader):
    page = reader.page
    opener = page.locator("#table a[data-home]").nth(2)
    opener.press("Enter")
    scrolled = page.evaluate("scrollY")
    page.locator(".comparables a").first.press("Enter")
    expect(page.locator("#panel-title")).to_be_focused()
    page.keyboard.press("End")
    page.wait_for_function("() => document.querySelector('dialog > div').scrollTop > 0")
    page.mouse.move(5, 400)
    page.mouse.wheel(0, 500)
    page.locator("[data-focus=star]").press("Enter")
    expect(page.locator("[data-focus=star]")).to_be_focused()
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()
    assert page.evaluate("scrollY") == scrolled and "home=" not in page.url


def test_a_double_click_on_a_name_leaves_that_home_open(reader):
    reference = reader.references()[0]
    reader.page.locator("#table a[data-home]").first.dblclick(position={"x": 3, "y": 5})
    assert f"Reference {reference}" in reader.text("dialog[open]")
    reader.page.mouse.click(5, 400)
    expect(reader.page.locator("dialog")).to_be_hidden()


def test_a_home_that_runs_past_one_page_prints_from_its_top(reader):
    page = reader.page
    reader.open_home("AP9220")
    page.locator(".comparables").scroll_into_view_if_needed()
    page.set_viewport_size({"width": 720, "height": 400})
    page.emulate_media(media="print")
    page.evaluate("scrollTo(0, 0)")
    assert 0 <= page.locator("#panel-title").bounding_box()["y"] < 30
    last = page.locator(".comparables").bounding_box()
    assert (
        400
        < int(last["y"] + last["height"])
        <= page.evaluate("document.documentElement.scrollHeight")
    )
    expect(page.locator("#table")).to_be_hidden()


def test_this_is_wrong_gives_a_line_for_corrections_csv(reader):
    page = reader.page
    reader.open_home("AP300")
    page.click(".correction summary")
    page.fill(".correction input", "1.087,5")
    assert reader.text(".code") == "https://sol.example/imovel/300,area,1087.5"
    page.select_option(".correction select", "neighborhood")
    page.fill(".correction input", '=A1,"x"')
    assert reader.text(".code") == 'https://sol.example/imovel/300,neighborhood,"\'=A1,""x"""'
    page.select_option(".correction select", "ignore")
    assert reader.text(".code") == "https://sol.example/imovel/300,ignore,"


def test_photos_load_only_when_the_reader_asks(reader):
    page = reader.page
    page.route(
        "https://photos.example/*",
        lambda route: route.fulfill(body=PIXEL, content_type="image/svg+xml"),
    )
    reader.open_home("AP300")
    assert reader.requests == [] and page.locator("img").count() == 0
    with page.expect_request("https://photos.example/300.png") as request:
        page.click("text=Load photos >> nth=-1")
    assert not request.value.headers.get("referer")
    page.click("text=Hide photos")
    assert page.locator("img").count() == 0
    reader.requests.clear()


def test_listings_text_stays_text_in_every_view(reader):
    page = reader.page
    reader.search("onerror")
    for star in page.locator("#table .star").all():
        star.click()
    page.click("#table a[data-home] >> nth=0")
    page.fill("#note", t.HOSTILE[1])
    page.keyboard.press("Escape")
    assert set(page.locator("#comparison th a").all_text_contents()) == set(t.HOSTILE)
    assert t.HOSTILE[1] in reader.text(".note") and page.locator("img").count() == 0


def test_a_dismissed_home_leaves_the_table_and_the_best_buys_but_is_counted(reader):
    page = reader.page
    count, [best, *others] = reader.count(), reader.texts("#buys ol >> nth=0 >> li:visible")
    page.click("#buys a[data-home] >> nth=0")
    page.click("[data-focus=dismiss]")
    page.keyboard.press("Escape")
    shown = reader.texts("#buys ol >> nth=0 >> li:visible")
    assert shown[:-1] == others and best not in shown
    assert reader.count() == count - 1 and "1 dismissed" in reader.text("#count")
    page.click("text=1 dismissed")
    assert reader.count() == 1


def test_links_stars_and_notes_outlive_a_refresh_and_a_relisting(new_reader, town, tmp_path):
    file = shutil.copy(town / "yesterday.html", tmp_path / "report.html")
    reader = new_reader().visit(file, "#status=any")
    page = reader.page
    for number in (t.RELISTED, t.CUT[0]):
        reader.open_home(f"AP{number}")
        page.click("[data-focus=star]")
        page.fill("#note", f"=ask about {number}")
        link = page.evaluate("location.hash")
        page.keyboard.press("Escape")

    shutil.copy(town / "artifacts/report/report.html", file)
    reader.visit(file, link)
    assert f"Reference AP{t.CUT[0]} " in reader.text(".reference")
    assert page.input_value("#note") == f"=ask about {t.CUT[0]}"
    page.keyboard.press("Escape")
    page.click("#clear-filters")
    page.check("[name=starred]")
    assert sorted(reader.references()) == [f"AP{t.CUT[0]}", "AP9220"]
    assert len(reader.texts("#comparison thead th")) == 2
    assert "★ starred" in reader.text("[data-kind=price_cut] li >> nth=0")
    assert {
        row["id"]: (row["shortlist"], row["note"]) for row in reader.download("#download-shortlist")
    } == {
        "AP9220": ("starred", f"'=ask about {t.RELISTED}"),
        f"AP{t.CUT[0]}": ("starred", f"'=ask about {t.CUT[0]}"),
    }

    # A starred home that a later report lacks is named, not dropped.
    reader.open_home("AP9220")
    page.evaluate("location.hash = 'search=AP400'")
    page.click("#table .star")
    shutil.copy(town / "yesterday.html", file)
    assert "is no longer in this report" in reader.visit(file).text("#orphans")
