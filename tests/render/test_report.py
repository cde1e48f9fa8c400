"""The report in a real browser, and the files beside it, on ordinary and on hostile text."""

import csv
import random
import re

import pandas as pd
import pytest

from stages.commands.cli import main
from stages.crawl.browser import find_chromium
from stages.render import payload
from stages.render.formats import Formats
from stages.spec.market_profile import MarketProfile
from tests.broker import make_home
from tests.support import artifact, fairask, write_config

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "{{ 7 * 7 }} ${hacked=1} <!--<script>",
    '=HYPERLINK("http://127.0.0.1/","x")',
    "@SUM(A1) \x1b[2J\u202e",
    "<a href='http://127.0.0.1/'>__proto__</a>",
]


def homes(count, hostile=False):
    chance = random.Random(3)
    for number in range(count):
        home = make_home(number)
        nasty = HOSTILE[number % len(HOSTILE)]
        yield {
            "id": home["ref"],
            "url": "javascript:window.hacked=1"
            if hostile and number % 2
            else f"https://a.example/{number}",
            "title": f"{nasty} {number}" if hostile else f"Wohnung {number}",
            "neighborhood": nasty if hostile else home["place"],
            "city": HOSTILE[0] if hostile else "Görlitz",
            "price": home["price"] if number else 1,
            "area": home["area"],
            "bedrooms": home["rooms"],
            "latitude": round(51.15 + chance.gauss(0, 0.01), 5),
            "longitude": round(14.98 + chance.gauss(0, 0.01), 5),
            HOSTILE[3] if hostile else "balcony": nasty if hostile else number % 2,
        }


def run_market(folder, rows):
    pd.DataFrame(rows).to_csv(folder / "homes.csv", index=False)
    config = write_config(folder, market={"country": "DE"}, sources=[{"file": "homes.csv"}])
    assert main(["run", str(config)]) == 0
    return folder


@pytest.fixture(scope="module", params=["ordinary", "hostile"])
def folder(request, tmp_path_factory):
    return run_market(tmp_path_factory.mktemp("report"), homes(150, request.param == "hostile"))


@pytest.fixture
def browse():
    """Opens a file. When the test ends, nothing may have failed, been fetched or been run."""
    if not find_chromium():
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=find_chromium(), args=offline).new_page()
        page.faults, page.fetched = [], []
        page.on(
            "console", lambda message: message.type == "error" and page.faults.append(message.text)
        )
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on(
            "request", lambda asked: asked.url.startswith("http") and page.fetched.append(asked.url)
        )

        def visit(path, ready="body[data-drawn]"):
            page.goto((path / "artifacts/report/report.html" if path.is_dir() else path).as_uri())
            page.wait_for_selector(ready, timeout=90_000)
            return page

        yield visit
        assert (page.faults, page.fetched, page.evaluate("window.hacked")) == ([], [], None)
        links = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
        assert all(
            re.match(r"#|https://(a\.example|www\.openstreetmap\.org)/", link) for link in links
        )


def amount(text):
    return int(re.sub(r"[^\d-]", "", text.replace("−", "-")))


def test_the_table_sorts_searches_and_filters(folder, browse):
    page, valuations = browse(folder), artifact(folder, "report/valuations.csv")

    def rows():
        numbers = page.eval_on_selector_all(
            "#table tbody tr", "rows => rows.map(r => +r.dataset.row)"
        )
        return valuations.set_index("row").loc[numbers]

    assert rows()["bargain_rank"].iloc[0] == 1
    page.click("#table th:has-text('Price')")
    assert list(rows()["price"]) == sorted(valuations["price"])[:15]
    page.click("#table th:has-text('Price')")
    page.click("#next")
    assert list(rows()["price"]) == sorted(valuations["price"], reverse=True)[15:30]
    page.fill("[name=search]", "137")
    assert list(rows()["id"]) == ["R137"]
    page.fill("[name=search]", "r141")
    assert list(rows()["id"]) == ["R141"]
    page.fill("[name=search]", "")
    page.select_option("[name=verdict]", "within")
    page.fill("[name=price]", "400000")
    wanted = (valuations["verdict"] == "within") & (valuations["price"] <= 400_000)
    assert page.inner_text("#count").endswith(f"of {wanted.sum()}")


def test_a_home_opens_with_a_breakdown_that_adds_up(folder, browse):
    page = browse(folder)
    best = artifact(folder, "report/valuations.csv").set_index("bargain_rank").loc[1]
    page.click("#buys button >> nth=0")
    assert amount(page.inner_text("[data-slot=estimate]")) == pytest.approx(
        best["estimate"], rel=0.005
    )
    *parts, total = map(amount, page.locator("[data-slot=breakdown] .n").all_inner_texts())
    assert sum(parts) == total and len(parts) > 1
    assert page.locator("[data-slot=comparables] tr").count() == 5
    name = page.inner_text("[data-slot=name]")
    page.click("[data-slot=comparables] button >> nth=0")
    assert page.inner_text("[data-slot=name]") != name
    page.click(".close")
    assert not page.is_visible("dialog")


def test_the_sliders_move_the_line_and_show_its_cost(folder, browse):
    page, line = browse(folder), artifact(folder, "unscale/model.json")["line"]

    def state():
        cost = float(page.inner_text("#cost").split()[0].replace(",", "."))
        return cost, page.evaluate("document.getElementById('line-chart').data[0].y")

    cost, ends = state()
    assert cost == pytest.approx(line["cost"], rel=1e-3)
    for slider in ("#slope", "#intercept"):
        page.fill(slider, "40")
        assert state()[0] > cost and state()[1][1] > ends[1]
        cost, ends = state()
    page.fill("#line-x", "80")
    assert amount(page.inner_text("#line-price")) == round(line["intercept"] + 80 * line["slope"])


def test_the_map_zooms_and_fetches_streets_only_on_request(folder, browse):
    page = browse(folder)
    page.locator("#map-chart").scroll_into_view_if_needed()
    page.locator("#map-chart .point >> nth=5").hover(force=True)
    assert "estimate" in page.locator("#map-chart .hovertext").text_content()
    box = page.locator("#map-chart").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 90, box["y"] + box["height"] / 2 + 90, steps=4)
    page.mouse.up()
    page.wait_for_function("() => document.querySelectorAll('#map-chart .point').length < 100")
    assert page.fetched == []

    page.route(
        re.compile("^https:"),
        lambda route: route.fulfill(body="", headers={"Access-Control-Allow-Origin": "*"}),
    )
    with page.expect_request(re.compile(r"tile\.openstreetmap\.org/\d+/\d+/\d+\.png")):
        page.check("#streets")
    page.wait_for_timeout(500)
    page.fetched.clear()


def test_the_page_fits_a_phone(folder, browse):
    page = browse(folder)
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("#table").bounding_box()["width"] <= 360


def test_one_homes_page(folder, browse):
    file = folder / "home.html"
    fairask("predict", folder / "pipeline.yaml", "area=80", f"title={HOSTILE[1]}", "--html", file)
    page = browse(file, ready=".home")
    assert page.inner_text("h2") == HOSTILE[1]
    assert page.locator("[data-slot=comparables] tr").count() == 5


def test_no_cell_is_a_formula_and_no_text_drives_the_terminal(folder):
    for path in (folder / "artifacts").rglob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert [cell for cell in cells if re.match(r"[=+@]|-\D", cell)] == []
    printed = fairask("inspect", folder / "pipeline.yaml", "--listing", "R4").stdout
    assert "estimate" in printed and not {"\x1b", "\u202e"} & set(printed)


def test_three_rows_make_a_report_without_empty_sections(tmp_path, browse):
    rows = [{"area": area, "price": 50_000 + 1000 * area} for area in (50, 75, 100)]
    page = browse(run_market(tmp_path, rows))
    assert (
        page.inner_text("#equation")
        == "Start from 50.000\xa0€ and add 1.000\xa0€ for each m² of area."
    )
    assert "rough guess" in page.inner_text("#summary")
    assert page.locator("#map, #places, #changes").count() == 0


def test_a_market_without_numbers_has_a_report_without_the_line(tmp_path, browse):
    rows = [{name: home[name] for name in ("id", "price", "neighborhood")} for home in homes(40)]
    page = browse(run_market(tmp_path, rows))
    assert (page.locator("#line").count(), page.locator("#table tbody tr").count()) == (0, 15)


def test_a_large_market_shows_a_selection_and_says_so(tmp_path, browse, monkeypatch):
    monkeypatch.setattr(payload, "ALL_SHOWN_UP_TO", 100)
    monkeypatch.setattr(payload, "SELECTION", 40)
    page = browse(run_market(tmp_path, homes(150)))
    assert "Of 150 listings, this table and the charts show 40" in page.inner_text("#listings")
    page.click("#table tbody tr >> nth=14")
    assert page.locator("[data-slot=comparables] tr").count() == 5


def test_a_home_shows_its_price_history(market, broker, browse):
    market.configure(broker.stock(20).url).run()
    broker.homes[0]["price"] -= 7000
    market.next_day()
    page = browse(market.folder)
    page.click("#changes button")
    assert "Price cut" in page.inner_text("[data-slot=history]")
    page.goto("about:blank")  # its links lead to the loopback broker


@pytest.mark.parametrize(
    ("country", "currency", "written"),
    [
        ("US", "USD", "$1,234,568"),
        ("BR", "BRL", "R$ 1.234.568"),
        ("DE", "EUR", "1.234.568 €"),
        ("IN", "INR", "₹12,34,568"),
        ("JP", "JPY", "¥1,234,568"),
        ("AE", "AED", "AED1,234,568"),
        (None, None, "1,234,568"),
    ],
)
def test_money_is_written_as_its_market_writes_it(country, currency, written):
    assert (
        Formats(MarketProfile(country=country, currency=currency))
        .money(1_234_567.8)
        .replace("\xa0", " ")
        == written
    )
