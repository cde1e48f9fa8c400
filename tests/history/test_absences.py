"""A listing is gone only on evidence, and new only if earlier reads would have seen it."""

import random
import re

import pandas as pd
import pytest

from tests.broker import card, html, make_home, own_page, page_number, records
from tests.market import SCRAPE
from tests.support import artifact


def answer_alike(broker):
    """From now on the listings' own pages tell nothing."""
    for number in range(200):
        broker.routes[f"/expose/{number}"] = html("<h1>Willkommen</h1>")


def with_only_a_next_link(broker, request):
    return re.sub(r"<a href='\?page=\d+'>\d+</a>", "", broker.page(page_number(request)))


@pytest.mark.parametrize(
    "reply",
    [
        (404, {}, ""),
        (410, {}, ""),
        (302, {"Location": "/kaufen"}, ""),
        own_page(make_home(1, badge="Verkauft")),
    ],
    ids=["404", "410", "redirected", "marked sold"],
)
def test_a_listing_whose_own_page_says_so_is_gone_the_same_day(running, broker, reply):
    broker.routes[broker.homes.pop(0)["link"]] = reply
    running.next_day(*SCRAPE)
    assert running.events() == ["gone"]


@pytest.mark.parametrize(
    "reply",
    [(404, {}, ""), (302, {"Location": "/"}, ""), html("<p>Hallo</p>"), (403, {}, "")],
    ids=["404", "redirected", "one page", "refused"],
)
def test_where_all_pages_answer_alike_gone_takes_two_days(running, broker, reply):
    broker.routes = {home["link"]: reply for home in broker.homes} | {"/": html("<p>Hallo</p>")}
    del broker.homes[0]
    running.next_day(*SCRAPE)
    running.run("--refresh", *SCRAPE)
    assert running.events() == []
    running.next_day(*SCRAPE)
    assert running.events() == ["gone"]


def test_a_site_that_shows_only_the_newest_is_followed_by_its_own_pages(running, broker):
    broker.unlisted, broker.homes = broker.homes[:5], [*broker.homes[5:], make_home(40)]
    running.next_day(*SCRAPE)
    broker.unlisted[0]["price"] -= 5000
    del broker.unlisted[1]
    running.follow(days=20)
    assert running.changes() == [(1, "new", 40), (21, "gone", 2), (21, "price_cut", 1)]
    assert not artifact(running.folder, "scrape/seen.parquet")["unconfirmed"].any()


def test_a_redirect_to_the_same_home_is_not_gone(running, broker):
    home = broker.homes.pop(0)
    broker.routes = {home["link"]: (301, {"Location": "/neu"}, ""), "/neu": own_page(home)}
    running.next_day(*SCRAPE)
    running.next_day(*SCRAPE)
    assert running.events() == []


def test_checks_for_gone_stay_within_the_budget(market, broker):
    market.configure({"url": broker.stock(40).url, "delay": 0, "details": 6}).run(*SCRAPE)
    del broker.homes[:12]
    broker.visits.clear()
    market.next_day(*SCRAPE)
    assert sum(path.startswith("/expose") for path in broker.paths()) <= 6
    market.next_day(*SCRAPE)
    assert market.events() == ["gone"] * 12


def test_a_page_of_sold_homes_does_not_end_the_crawl(market, broker):
    market.configure(broker.stock(50).url).run(*SCRAPE)
    for home in broker.homes[20:30]:
        home |= {"price": None, "badge": "Verkauft"}
    broker.homes[-1]["price"] -= 1000
    market.follow()
    # If their cards cannot be read, their own pages say that they are gone.
    told = {(change.replace("gone", "sold"), number) for _, change, number in market.changes()}
    assert told == {("price_cut", 50), *(("sold", number) for number in range(21, 31))}


@pytest.mark.parametrize("has_own_pages", [True, False])
def test_cards_that_turn_to_price_on_request_are_not_gone(running, broker, has_own_pages):
    def odd_card(home):
        text = card(home).replace('"home"', '"enquiry"')
        return re.sub(r"[\d.]+ €", "Preis auf Anfrage", text)

    broker.card = lambda home: odd_card(home) if home["ref"] in ("R13", "R16") else card(home)
    if not has_own_pages:
        answer_alike(broker)
    running.next_day(*SCRAPE)
    running.follow()
    assert running.changes() == []


def test_ties_in_the_order_make_nothing_gone_or_new(market, broker):
    """On some days two homes change places between the requests for pages 1 and 2."""

    def second_page(_):
        homes = list(broker.homes)
        if market.day % 3 != 2:
            homes[9], homes[10] = homes[10], homes[9]
        return broker.page(2, homes)

    answer_alike(broker.stock(30))
    broker.routes["/kaufen?page=2"] = second_page
    market.configure(broker.url).run(*SCRAPE)
    for _ in range(5):
        market.next_day(*SCRAPE)
    assert market.events() == []


@pytest.mark.parametrize("url", ["/kaufen", "/kaufen?page={page}"])
def test_a_page_that_is_missing_on_the_first_read_brings_nothing_new(market, broker, url):
    broker.stock(60).routes["*"] = lambda request: with_only_a_next_link(broker, request)
    broker.routes["/kaufen?page=3"] = 404, {}, ""
    market.configure(broker.origin + url).run(*SCRAPE, status=3 if "{" in url else 0)
    del broker.routes["/kaufen?page=3"]
    market.next_day(*SCRAPE)
    assert market.events() == []
    broker.homes.append(make_home(70))
    market.next_day(*SCRAPE)
    assert market.events() == ["new"]


def test_under_max_pages_a_listing_that_moves_up_is_not_new(market, broker):
    source = {"url": broker.stock(40).url, "delay": 0, "details": False, "max_pages": 2}
    market.configure(source).run(*SCRAPE)
    broker.homes[:2] = [make_home(50)]
    market.follow()
    assert market.changes() == [(1, "gone", 1), (1, "gone", 2), (1, "new", 50)]


@pytest.mark.parametrize("reply", [(404, {}, ""), html("<p>Ein Fehler ist aufgetreten.</p>")])
def test_a_broken_page_in_the_middle_is_a_failure(market, broker, reply):
    broker.stock(60).routes["*"] = lambda request: with_only_a_next_link(broker, request)
    market.configure(broker.url).run(*SCRAPE)
    broker.routes["/kaufen?page=5"] = reply
    market.next_day(*SCRAPE, status=3)
    market.run("--refresh", *SCRAPE, status=3)
    assert "page 5" in market.notes()
    assert market.events() == []


def test_a_page_that_breaks_off_is_a_failure(market, broker):
    broker.stock(30).per_page = 50
    market.configure(broker.url).run(*SCRAPE)
    broker.routes["/kaufen"] = broker.page(1).partition(card(broker.homes[22]))[0] + "Fatal error"
    market.next_day(*SCRAPE, status=3)
    assert "broke off" in market.notes() and market.events() == []


def test_a_search_that_leads_to_the_front_page_makes_nothing_gone(market, broker):
    market.configure(broker.stock(7).url).run(*SCRAPE)
    broker.routes["/kaufen"] = 302, {"Location": "/"}, ""
    broker.routes["/"] = html("".join(map(card, broker.homes[:3])))
    market.next_day(*SCRAPE)
    assert "lack listings that are still offered (4)" in market.notes() and market.events() == []


def test_a_sale_during_the_walk_takes_no_other_home_along(market, broker):
    broker.stock(50).claimed = 50
    market.configure(broker.url).run(*SCRAPE)

    def after_a_sale(_):
        broker.homes, broker.claimed = broker.homes[-49:], 49
        return broker.page(2)

    broker.routes["/kaufen?page=2"] = after_a_sale
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert market.events() == ["gone"]


def test_an_order_that_changes_with_each_page_makes_nothing_gone(market, broker):
    chance = random.Random(0)

    def shuffled(request):
        chance.shuffle(broker.homes)
        return broker.page(page_number(request))

    broker.stock(50).routes["*"] = shuffled
    market.configure(broker.url).run(*SCRAPE)
    market.next_day(*SCRAPE)
    assert "order changes" in market.notes() and "gone" not in market.events()


def test_a_first_read_short_of_the_sites_count_causes_no_flood_later(market, broker):
    broker.stock(20).claimed = 50
    market.configure(broker.url).run(*SCRAPE)
    broker.stock(50)
    market.next_day(*SCRAPE)
    assert market.events() == []


def test_a_first_read_that_is_cut_short_causes_no_flood_later(market, broker):
    broker.stock(25).routes["/kaufen?page=2"] = 503, {}, ""
    market.configure(broker.url).run(*SCRAPE, status=3)
    broker.routes = {}
    market.follow()
    assert (len(market.listings()), market.changes()) == (25, [])


@pytest.mark.parametrize("url", ["/api", "/api?page={page}"])
def test_an_api_is_read_to_its_end(market, broker, url):
    def reply(request):
        if not request.path.startswith("/api"):
            return 403, {}, ""
        number = page_number(request)
        homes = broker.homes[20 * number - 20 : 20 * number]
        onward = {"Link": f'</api?page={number + 1}>; rel="next"'} if number < 3 else {}
        return (200, onward, records(homes)) if homes else (400, {}, "{}")

    broker.stock(50).routes["*"] = reply
    market.configure(broker.origin + url).run(*SCRAPE)
    del broker.homes[0]
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert len(artifact(market.folder, "scrape/listings.parquet")) == 50
    assert market.events() == ["gone"]


def test_pages_that_grow_are_not_shuffled(market, broker):
    def reply(request):
        number = page_number(request)
        onward = f"<a rel='next' href='?page={number + 1}'>Weiter</a>" if number < 4 else ""
        return html("".join(map(card, broker.homes[: 10 * number])) + onward)

    broker.stock(35).routes["*"] = reply
    market.configure(broker.url).run(*SCRAPE)
    del broker.homes[12]
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert (market.notes(), market.events()) == ("", ["gone"])


def test_a_small_site_whose_count_is_one_too_high_still_loses_homes(market, broker):
    broker.stock(15).claimed = 16
    market.configure(broker.url).run(*SCRAPE)
    broker.homes, broker.claimed = broker.homes[1:], 15
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert (market.notes(), market.events()) == ("", ["gone"])


def test_a_search_that_has_moved_is_no_failure(market, broker):
    market.configure(broker.stock(25).url).run(*SCRAPE)
    broker.routes["/kaufen"] = 301, {"Location": "/kaufen-neu"}, ""
    del broker.homes[:2]
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert market.events() == ["gone"] * 2


def test_a_shrunken_source_is_believed_on_the_third_day(running, broker):
    del broker.homes[8:]
    answer_alike(broker)
    running.follow(status=3)
    assert "fell from 25 listings to 8" in running.notes()
    running.run("--refresh", *SCRAPE, status=3)
    running.follow(status=3)
    assert running.changes() == []
    running.follow()
    running.follow()
    assert running.changes() == [(4, "gone", number) for number in range(9, 26)]


def test_a_site_that_holds_back_results_makes_listings_unconfirmed(market, broker):
    market.sections.clear()
    broker.stock(30).claimed = 900
    broker.homes[-1]["price"] *= 0.7
    broker.homes[-1]["price"] = int(broker.homes[-1]["price"])
    market.configure(broker.url).run()
    assert "says 900 results and gave 30" in market.warnings()
    assert market.valuations().loc[30, "bargain_rank"] >= 1
    broker.homes.pop()
    answer_alike(broker)
    market.next_day(days=15)
    assert market.changes() == []
    assert market.valuations().loc[30, "presence"] == "unconfirmed"
    assert pd.isna(market.valuations().loc[30, "bargain_rank"])


def test_a_listing_that_slips_between_pages_is_not_gone(market, broker):
    broker.stock(30).claimed = 30
    market.configure(broker.url).run(*SCRAPE)
    slipped = broker.homes.pop(10)
    answer_alike(broker)
    market.follow()
    broker.homes.append(slipped)
    market.follow()
    assert market.changes() == []


def test_a_page_that_repeats_the_first_hides_nothing(market, broker):
    market.configure(broker.stock(60).url).run(*SCRAPE)
    broker.routes["/kaufen?page=5"] = 302, {"Location": "/kaufen"}, ""
    market.follow(status=3)
    assert "repeats earlier listings" in market.notes()
    broker.routes = {}
    broker.homes.append(make_home(70))
    market.follow()
    assert market.changes() == [(2, "new", 70)]


@pytest.mark.parametrize(("fault", "status"), [("no link to it", 0), ("a notice on it", 3)])
def test_a_lost_last_page_is_doubted_but_sales_are_not(market, broker, fault, status):
    market.configure(broker.stock(34).url).run(*SCRAPE)
    if fault == "no link to it":
        broker.routes["/kaufen?page=3"] = broker.page(3).partition("<nav>")[0] + "</body></html>"
    else:
        broker.routes["/kaufen?page=4"] = html("<p>Wartungsarbeiten</p>")
    market.follow(status=status)
    broker.routes = {}
    market.follow()
    del broker.homes[:4]
    market.follow()
    assert market.changes() == [(3, "gone", number) for number in range(1, 5)]


def test_a_page_of_featured_homes_in_place_of_the_results_is_not_recorded(running, broker):
    broker.routes["/kaufen"] = html("".join(card(make_home(number)) for number in range(90, 96)))
    running.follow(status=3)
    broker.routes = {}
    running.follow()
    assert running.changes() == []


def test_changing_max_pages_makes_no_events(market, broker):
    broker.stock(60)
    for options in ({"max_pages": 2}, {}, {"max_pages": 2}):
        market.configure({"url": broker.url, "delay": 0, "details": False, **options}).follow()
    assert (len(market.listings()), market.changes()) == (60, [])
