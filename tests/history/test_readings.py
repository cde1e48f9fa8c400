"""A change to nearly every listing is a change of reading, and makes no events."""

import re

import pytest

from tests.broker import card, make_home, records
from tests.market import SCRAPE
from tests.support import artifact


def test_a_day_in_another_currency_changes_nothing(running, broker):
    broker.card = lambda home: card(home | {"price": int(home["price"] * 0.86)}).replace("€", "£")
    broker.homes[0]["price"] -= 5000
    running.follow(status=3)
    assert "in GBP, not EUR" in running.notes()
    assert artifact(running.folder, "clean/market.json")["currency"] == "EUR"
    broker.card = card
    running.follow()
    assert running.changes() == [(2, "price_cut", 1)]


def test_a_mended_selector_puts_the_true_prices_in_place(market, broker):
    def with_instalment(home):
        instalment = f"<p class='rate'>{home['price'] // 200} €</p></article>"
        return card(home).replace("</article>", instalment)

    def configure(price):
        selectors = {"card": ".home", "url": "a@href", "area": ".size", "price": price}
        source = {"url": broker.url, "delay": 0, "details": False, "selectors": selectors}
        return market.configure(source)

    broker.stock(15).card = with_instalment
    first, asked = broker.homes[0], broker.homes[0]["price"]
    configure(".rate").run(*SCRAPE)
    first["price"] -= 10_000
    market.next_day(*SCRAPE)
    away = broker.homes.pop()
    market.next_day(*SCRAPE)
    configure(".price").next_day(*SCRAPE)
    broker.homes.append(away)
    market.follow()

    assert market.changes() == [(1, "price_cut", 1), (2, "gone", 15), (4, "back", 15)]
    cut = artifact(market.folder, "clean/changes.parquet").iloc[0]
    assert (cut["old_price"], cut["new_price"]) == (asked, first["price"])
    first_prices = artifact(market.folder, "clean/spells.parquet")["first_price"]
    assert sorted(first_prices) == sorted(make_home(n)["price"] for n in range(1, 16))


def test_prices_in_a_new_spelling_keep_their_cuts_and_their_dates(running, broker):
    broker.card = lambda home: card(home).replace(" €", ",00 EUR")
    broker.homes[0]["price"] -= 5000
    running.follow()
    assert running.changes() == [(1, "price_cut", 1)]
    assert running.listings()["priced_on"].dt.day.tolist() == [2] + [1] * 24


def test_a_badge_on_every_listing_is_no_event(running, broker):
    for home in broker.homes:
        home["badge"] = "Reserviert"
    running.follow()
    assert running.changes() == []


def test_a_vanished_field_is_kept_while_the_stock_turns_over(running, broker):
    broker.card = lambda home: card(home | {"rooms": None})
    for first in (100, 110):
        broker.homes = [*broker.homes[8:], *map(make_home, range(first, first + 8))]
        running.follow()
    assert running.listings().loc[1:25, "rooms"].notna().all()


def test_a_field_that_vanishes_is_a_warning_but_a_price_is_a_failure(running, broker):
    broker.card = lambda home: card(home | {"rooms": None})
    running.follow()
    assert "rooms was on 100% of its listings and is now on none" in running.notes()
    assert running.listings()["rooms"].notna().all()
    broker.card = lambda home: card(home | {"price": None})
    running.follow(status=3)
    assert running.listings()["price"].notna().all()


def test_prices_that_all_turn_to_on_request_are_a_failure(market, broker):
    market.configure(broker.stock(12).url).run(*SCRAPE)
    broker.card = lambda home: re.sub(r"[\d.]+ €", "Preis auf Anfrage", card(home))
    market.next_day(*SCRAPE, status=3)
    assert "no longer show a price" in market.notes() and market.events() == []


def test_a_feed_that_dates_every_home_anew_changes_nothing(market, broker):
    broker.routes["/api"] = lambda _: records(broker.homes, date=f"2027-03-0{market.day + 1}")
    market.configure(broker.stock(12).origin + "/api").run("--until", "clean")
    assert artifact(market.folder, "scrape/listings.parquet")["date"].notna().all()
    assert "clean   up to date" in market.next_day("--until", "clean")


def test_a_refresh_never_flips_the_market(running, broker):
    broker.homes += [make_home(number, price=900 + number) for number in range(100, 160)]
    broker.card = lambda home: card(home).replace(
        " €", " € / Monat" if home["price"] < 2000 else " €"
    )
    running.follow()
    assert (len(running.listings()), running.changes()) == (25, [])


@pytest.mark.parametrize("renamed", [["link"], ["link", "ref"]])
def test_renamed_listings_are_neither_gone_nor_new(running, broker, renamed):
    for home in broker.homes:
        home |= {
            name: {"link": "/neu" + home["link"], "ref": "N" + home["ref"]}[name]
            for name in renamed
        }
    running.follow()
    assert (running.changes(), len(running.listings())) == ([], 25)


REDESIGNS = {
    "references and titles": lambda text: text.replace('id="R', 'id="N').replace(
        "Wohnung in", "Top:"
    ),
    "links and areas": lambda text: text.replace("/expose/", "/objekt/").replace(" m²", ",00 m²"),
    "everything": lambda text: REDESIGNS["references and titles"](
        REDESIGNS["links and areas"](text)
    ),
}


@pytest.mark.parametrize("redesign", REDESIGNS)
def test_a_redesign_renames_no_listing(market, broker, redesign):
    broker.stock(20).card = lambda home: card(home | {"address": ""})
    market.configure(broker.url).run(*SCRAPE)
    broker.card = lambda home: REDESIGNS[redesign](card(home | {"address": ""}))
    market.next_day(*SCRAPE)
    assert market.events() == []


def test_cuts_on_the_day_of_a_redesign_are_cuts(market, broker):
    broker.stock(16).card = lambda home: card(home | {"address": ""})
    market.configure(broker.url).run(*SCRAPE)
    broker.card = lambda home: REDESIGNS["everything"](card(home | {"address": ""}))
    for home in broker.homes[:4]:
        home["price"] -= 7000
    market.next_day(*SCRAPE)
    market.follow()
    assert market.changes() == [(1, "price_cut", number) for number in range(1, 5)]


@pytest.mark.parametrize(
    "link", ["/expose/{number}?s={visit}", "/expose.php?id={number}&s={visit}"]
)
def test_a_cut_is_a_cut_under_a_link_that_changes_with_each_visit(market, broker, link):
    def anonymous(home):
        url = link.format(number=home["ref"][1:], visit=market.day)
        return card(home | {"link": url, "ref": "", "address": ""})

    broker.stock(20).card = anonymous
    market.configure(broker.url).run(*SCRAPE)
    broker.homes[3]["price"] -= 15_000
    market.next_day(*SCRAPE)
    assert market.events() == ["changed"]


def test_new_homes_that_share_their_figures_with_old_ones_are_new(market, broker):
    market.configure(broker.stock(8).url).run(*SCRAPE)
    alike = {name: broker.homes[5][name] for name in ("price", "area", "rooms")}
    broker.homes[3:] = [make_home(50, **alike), *map(make_home, range(51, 55))]
    market.next_day(*SCRAPE)
    assert market.events() == ["gone"] * 5 + ["new"] * 5


def test_a_link_that_passes_to_another_home_is_no_cut(market, broker):
    market.configure(broker.stock(12).url).run(*SCRAPE)
    broker.homes[3] |= {"ref": "R90", "address": "Seestraße 5", "price": 150_000}
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert market.events() == ["gone", "new"]


def test_units_under_one_link_are_told_apart(market, broker):
    units = [
        make_home(n, ref="", link="/projekt/77", area=area)
        for n, area in ((71, 95), (72, 120), (73, 50))
    ]
    broker.stock(8).homes += units[:2]
    market.configure(broker.url).run(*SCRAPE)
    broker.homes[8] = units[2]
    market.follow()
    market.follow()
    assert market.changes() == [(1, "new", 77), (2, "gone", 77)]


@pytest.mark.parametrize("details", [False, True])
def test_links_that_tell_of_the_visit_are_no_change(market, broker, details):
    broker.card = lambda home: card(home | {"link": f"{home['link']}?visit={market.day}"})
    market.configure({"url": broker.stock(8).url, "delay": 0, "details": details})
    market.run("--until", "scrape")
    events = market.dump()[1]
    broker.visits.clear()
    market.next_day("--until", "scrape")
    assert (market.dump()[1], broker.paths()) == (events, ["/kaufen"])
