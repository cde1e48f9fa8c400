"""Listings' own pages are read by default, within a budget, and their facts make no events."""

import sqlite3
from contextlib import closing

import pytest

from stages.crawl.browser import find_chromium
from tests.broker import card, html, make_home, own_page
from tests.market import SCRAPE
from tests.support import artifact


def own_pages_asked(broker):
    """The numbers of the homes whose page was asked for since the last call."""
    paths = [path for path in broker.paths() if path.startswith("/expose/")]
    broker.visits.clear()
    return [int(path.removeprefix("/expose/")) for path in paths]


@pytest.fixture
def site(broker):
    for home in broker.stock(8).homes:
        home["facts"] = {"Baujahr": "1975"}
    return {"url": broker.url, "delay": 0}


def test_they_are_read_once_and_again_when_the_card_changes(market, broker, site):
    market.configure(site).run(*SCRAPE)
    assert own_pages_asked(broker) == list(range(1, 9))
    broker.homes[2]["price"] -= 1000
    broker.homes.append(make_home(9, facts={"Baujahr": "1975"}))
    market.follow()
    assert own_pages_asked(broker) == [3, 9]
    assert set(market.listings()["year_built"]) == {1975}
    assert market.changes() == [(1, "new", 9), (1, "price_cut", 3)]


def test_the_budget_goes_to_new_listings_first_until_all_are_read(market, broker, site):
    market.configure(site | {"details": 3}).run(*SCRAPE)
    assert own_pages_asked(broker) == [1, 2, 3]
    broker.homes.append(make_home(9))
    for expected in ([9, 4, 5], [6, 7, 8], []):
        market.next_day(*SCRAPE)
        assert own_pages_asked(broker) == expected
    assert len(market.dump()[1]) == 9


def test_details_false_turns_them_off(market, broker, site):
    market.configure(site | {"details": False}).run(*SCRAPE)
    assert own_pages_asked(broker) == []


@pytest.mark.parametrize("status", [403, 503])
def test_a_page_that_fails_holds_up_no_other_and_is_tried_again(market, broker, site, status):
    broker.routes["/expose/2"] = status, {}, ""
    market.configure(site).follow()
    assert "left for the next run" in market.notes()
    assert market.listings()["year_built"].count() == 7
    broker.routes = {}
    market.follow()
    assert (market.listings()["year_built"].count(), market.notes()) == (8, "")


def test_a_site_that_refuses_them_is_soon_left_alone(market, broker, site):
    broker.routes = {home["link"]: (403, {}, "") for home in broker.homes}
    market.configure(site).run(*SCRAPE)
    assert own_pages_asked(broker) == [1, 2, 3]


def test_figures_that_differ_from_the_cards_are_kept_and_doubted(market, broker, site):
    broker.own_page = lambda home: own_page(home | {"area": 2 * home["area"]})
    market.configure(site).run(*SCRAPE)
    listings = artifact(market.folder, "scrape/listings.parquet")
    assert list(listings["page_area"]) == [f"{2 * home['area']} m²" for home in broker.homes]
    assert "page_price" not in listings
    assert "the area in the results differs" in market.notes()


def test_a_page_that_is_the_same_for_all_adds_no_facts(market, broker, site):
    other_home = make_home(50, badge="Verkauft", facts={"Baujahr": "1900"})
    broker.own_page = lambda _: own_page(other_home)
    market.configure(site).run(*SCRAPE)
    listings = artifact(market.folder, "scrape/listings.parquet")
    assert listings[["year_built", "status"]].isna().all(axis=None)


def test_links_to_places_on_the_result_page_are_not_followed(market, broker, site):
    broker.card = lambda home: card(home | {"link": f"/kaufen#{home['ref']}"})
    market.configure(site).run(*SCRAPE)
    assert broker.paths() == ["/kaufen"]


def test_labelled_facts_and_the_photo_become_columns(market, broker, site):
    for home in broker.homes:
        home["facts"] = {"Zustand": "renoviert", "Heizungsart": "Gas"}
    photo = "<img src='/photo.jpg' width='800' height='600'>"
    broker.own_page = lambda home: own_page(home).replace("<dl>", f"{photo}<dl>")
    market.configure(site).follow()
    values = set(market.listings().iloc[0].dropna())
    assert {"renoviert", "Gas"} <= values
    assert set(market.listings()["photo"]) == {f"{broker.origin}/photo.jpg"}


@pytest.mark.skipif(not find_chromium(), reason="Chromium is not on the PATH")
def test_a_rendered_page_whose_data_request_fails_is_tried_again(market, broker):
    script = "fetch('/facts').then((reply) => reply.text()).then((text) => app.innerHTML = text)"
    broker.stock(3).own_page = lambda _: html(f"<div id='app'></div><script>{script}</script>")
    utf8 = {"Content-Type": "text/html; charset=utf-8"}
    broker.routes = {"/kaufen": (200, utf8, broker.page(1)), "/facts": (500, {}, "")}
    market.configure({"url": broker.url, "delay": 0, "render": True, "details": 1}).run(*SCRAPE)
    assert "left for the next run" in market.notes()
    with closing(sqlite3.connect(market.folder / "history.sqlite")) as db:
        assert [due for (due,) in db.execute("SELECT details_due FROM listings")] == [2, 1, 1]
