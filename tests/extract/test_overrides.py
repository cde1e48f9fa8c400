"""The user's own selectors and functions."""

import json

import pytest

from stages.extract.reader import PageReader
from stages.spec.errors import SourceError, UsageError
from tests.broker import serve
from tests.extract.sites import URL
from tests.support import SHARED, artifact, fairask, needs_shared, write_config

CARD = """<div class="home" data-ref="r{n}"><a href="/h/{n}"><h2>Flat</h2></a><span class="total">{n}50.000 €</span>
<span class="net">{n}40.000 €</span><span>{n}0 m<sup>2</sup></span><i class="energy" title="B{n}"></i></div>"""
PAGE = "".join(CARD.format(n=n) for n in (4, 5, 6)) + '<a class="on" href="?p=2">Go on</a>'


def read(html=PAGE, **options):
    return PageReader("DE", **options).read(html, URL)


@pytest.mark.parametrize("card", [{}, {"card": ".home"}])
def test_one_field_is_overridden_and_the_rest_still_found(card):
    page = read(selectors={"price": ".total", "energy": ".energy@title", **card})
    assert page.listings[1] == {
        "price": "550.000 €", "energy": "B5", "area": "50 m²", "title": "Flat", "url": "https://broker.example/h/5",
        "property_type": "flat",
    }  # fmt: skip
    assert page.selectors["price"] == ".total"


def test_attributes_links_and_the_next_page():
    page = read(
        selectors={"card": ".home", "id": "@data-ref", "url": "a", "next_page": "a.on@href"}
    )
    assert (page.listings[0]["id"], page.listings[0]["url"]) == ("r4", "https://broker.example/h/4")
    assert page.next_page == f"{URL}?p=2"


def test_a_selector_that_matches_nothing_leaves_its_field_empty():
    page = read(
        PAGE.replace('class="total"', "", 1), selectors={"card": ".home", "price": ".total"}
    )
    assert [listing.get("price") for listing in page.listings] == [None, "550.000 €", "650.000 €"]


def test_a_price_selector_finds_cards_that_show_no_currency():
    html = "".join(f"<p><a href='/{n}'>Ein Haus</a><em>{n}50000</em><b>Neu</b></p>" for n in (1, 2))
    assert [listing["price"] for listing in read(html, selectors={"price": "em"}).listings] == [
        "150000",
        "250000",
    ]


def test_selectors_add_to_a_detail_page_and_take_nothing_away():
    html = "<h1>Haus</h1><p>300.000 €</p><p>90 m²</p><b class='energy'>C</b>"
    reader = PageReader("DE", {"card": ".home", "price": ".total", "energy": ".energy"})
    found = reader.read_detail(html, URL)
    assert (found["price"], found["energy"]) == ("300.000 €", "C")


@pytest.mark.parametrize("selector", ["div[", "", "//div", "a::text"])
def test_a_bad_selector_is_named(selector):
    with pytest.raises(UsageError, match=r"selectors\.price"):
        PageReader(None, {"price": selector})


def test_a_function_gets_a_soup_and_may_give_numbers_and_elements():
    def homes(soup):
        for card in soup.select(".home"):
            yield {
                "url": card.a["href"],
                "title": card.h2,
                "area": 87.125,
                "rooms": 3,
                "floor": None,
            }

    page = read(PAGE + "<a rel='next' href='?p=2'></a>", parser=homes)
    assert page.listings[0] == {
        "url": "https://broker.example/h/4",
        "title": "Flat",
        "area": "87.125e0",
        "rooms": "3",
    }
    assert page.next_page == f"{URL}?p=2"


@pytest.mark.parametrize(
    "parser", [lambda soup: soup.nothing.here, lambda soup: ["text"], lambda soup: None]
)
def test_a_failing_function_fails_only_its_source(parser):
    with pytest.raises(SourceError, match="The function"):
        read(parser=parser)


@needs_shared
def test_selectors_on_a_real_page_served_on_loopback(tmp_path):
    case = SHARED / "pages/de-sparkasse-results"
    selectors = {
        "card": ".estate-list-item",
        "url": "a@href",
        "price": "span:-soup-contains('€')",
        "area": "[data-testid=estateListItemFacts] span:-soup-contains('m²')",
    }
    with serve() as broker:
        broker.routes["/kaufen"] = (case / "page.html").read_bytes()
        source = {"url": broker.url, "delay": 0, "selectors": selectors}
        fairask(
            "run",
            write_config(tmp_path, market={"country": "DE"}, sources=[source]),
            "--until",
            "clean",
        )
    found = artifact(tmp_path, "clean/listings.parquet")
    labels = json.loads((case / "expected.json").read_bytes())["listings"]
    assert sorted(zip(found["price"], found["area"], strict=True)) == sorted(
        (one["price"], one["area_m2"]) for one in labels
    )


def test_cards_that_only_selectors_can_read_are_all_kept():
    html = "".join(f"<p data-fairask-values='['><em>{n}</em></p>" for n in (7, 8))
    page = read(html, selectors={"card": "p", "price": "em"})
    assert page.listings == [{"price": "7"}, {"price": "8"}]


def test_css_selectors_for_json_are_said_to_be_unused(caplog):
    reader = PageReader("DE", {"price": ".price"})
    for _ in range(2):
        assert reader.read('[{"id": 1, "price": 90000, "area": 40}]', f"{URL}?key=1").listings
    assert caplog.messages == [f"{URL} is JSON, so CSS selectors and `parser` are not used"]


@pytest.mark.parametrize(
    "selectors",
    [
        {"card": "table.homes > tr", "price": ":scope > td:nth-of-type(2)"},
        {"card": "tr:has(a)", "price": "td:-soup-contains('EUR', 'CHF')"},
        {"card": "tr", "price": "b:-soup-contains-own(EUR), .missing"},
        {"card": "tr", "price": ".missing or td:nth-child(2)@line1"},
    ],
)
def test_the_forms_of_a_selector(selectors):
    row = "<tr><td><a href='/{0}'>Haus</a></td><td><b>{0}0.000 EUR</b><i>neu</i></td><td>9{0}.000 €</td></tr>"
    html = f"<table class='homes'>{row.format(4)}{row.format(5)}</table>"
    found = read(html, selectors=selectors).listings
    assert [one["price"] for one in found] == ["40.000 EUR", "50.000 EUR"]


@pytest.mark.parametrize("price", ["$.net", "$.data.ads[*].net"])
def test_selectors_address_json_in_a_reply_or_in_a_page(price):
    facts = [{"name": "A", "value": 12}, {"name": "B", "value": 64}]
    ads = [{"id": n, "price": 1, "net": 90000 + n, "facts": facts} for n in (1, 2)]
    reply = json.dumps({"data": {"ads": ads}, "more": "/search?p=2"})
    selectors = {"card": "$.data.ads[*]", "price": price, "area": '$.facts[name="B"].value as m2'}
    for body in (reply, f"<script>state = {reply}</script>"):
        page = read(body, selectors=selectors | {"next_page": "$.more"})
        assert [(one["price"], one["area"]) for one in page.listings] == [
            ("90001", "64 m2"),
            ("90002", "64 m2"),
        ]
        assert page.next_page == f"{URL}?p=2"
