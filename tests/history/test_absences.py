"""A listing is gone only if the whole stock was read, and the site no longer has it by any name."""

import json
import random
import re

import pytest

from tests.broker import card, html, make_home
from tests.support import artifact

SCRAPE = "--until", "scrape"


def events(market):
    """What the history has recorded since the first read."""
    kinds = artifact(market.folder, "scrape/events.parquet")["kind"]
    return sorted(kinds[kinds != "found"])


def notes(market):
    [source] = artifact(market.folder, "scrape/health.json")["sources"].values()
    return " ".join(filter(None, [source["failure"], *source["warnings"]]))


def records(homes, **more):
    fields = [
        {"id": h["ref"], "url": h["link"], "price": h["price"], "living_area": h["area"]}
        for h in homes
    ]
    return json.dumps([record | more for record in fields])


def page_number(request):
    return int(request.path.partition("page=")[2] or 1)


def with_only_a_next_link(broker, request):
    return re.sub(r"<a href='\?page=\d+'>\d+</a>", "", broker.page(page_number(request)))


@pytest.mark.parametrize("reply", [(404, {}, ""), html("<p>Ein Fehler ist aufgetreten.</p>")])
def test_a_broken_page_in_the_middle_is_a_failure(market, broker, reply):
    broker.stock(60).routes["*"] = lambda request: with_only_a_next_link(broker, request)
    market.configure(broker.url).run(*SCRAPE)
    broker.routes["/kaufen?page=5"] = reply
    market.next_day(*SCRAPE, status=3)
    market.run("--refresh", *SCRAPE, status=3)
    assert "a next page turned out to have nothing" in notes(market)
    assert events(market) == []


def test_a_page_that_breaks_off_is_a_failure(market, broker):
    broker.stock(30).per_page = 50
    market.configure(broker.url).run(*SCRAPE)
    broker.routes["/kaufen"] = broker.page(1).partition(card(broker.homes[22]))[0] + "Fatal error"
    market.next_day(*SCRAPE, status=3)
    assert "broke off" in notes(market) and events(market) == []


def test_a_search_that_leads_to_the_front_page_is_a_failure(market, broker):
    market.configure(broker.stock(7).url).run(*SCRAPE)
    broker.routes["/kaufen"] = 302, {"Location": "/"}, ""
    broker.routes["/"] = html("".join(map(card, broker.homes[:3])))
    market.next_day(*SCRAPE, status=3)
    assert "led to another page" in notes(market) and events(market) == []


def test_prices_that_all_turn_to_on_request_are_a_failure(market, broker):
    market.configure(broker.stock(12).url).run(*SCRAPE)
    broker.card = lambda home: re.sub(r"[\d.]+ €", "Preis auf Anfrage", card(home))
    market.next_day(*SCRAPE, status=3)
    assert "no longer show a price" in notes(market) and events(market) == []


def test_a_sale_during_the_walk_takes_no_other_home_along(market, broker):
    broker.stock(50).claimed = 50
    market.configure(broker.url).run(*SCRAPE)

    def after_a_sale(_):
        broker.homes, broker.claimed = broker.homes[-49:], 49
        return broker.page(2)

    broker.routes["/kaufen?page=2"] = after_a_sale
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert events(market) == ["gone"]


def test_an_order_that_changes_with_each_page_makes_nothing_gone(market, broker):
    chance = random.Random(0)

    def shuffled(request):
        chance.shuffle(broker.homes)
        return broker.page(page_number(request))

    broker.stock(50).routes["*"] = shuffled
    market.configure(broker.url).run(*SCRAPE)
    market.next_day(*SCRAPE)
    assert "order changes" in notes(market) and "gone" not in events(market)


def test_a_first_read_short_of_the_sites_count_causes_no_flood_later(market, broker):
    broker.stock(20).claimed = 50
    market.configure(broker.url).run(*SCRAPE)
    broker.stock(50)
    market.next_day(*SCRAPE)
    assert events(market) == []


@pytest.mark.parametrize("url", ["/api", "/api?page={page}"])
def test_an_api_is_read_to_its_end(market, broker, url):
    def reply(request):
        number = page_number(request)
        homes = broker.homes[20 * number - 20 : 20 * number]
        onward = {"Link": f'</api?page={number + 1}>; rel="next"'} if number < 3 else {}
        return (200, onward, records(homes)) if homes else (400, {}, "{}")

    broker.stock(50).routes["*"] = reply
    market.configure(broker.origin + url).run(*SCRAPE)
    del broker.homes[0]
    market.next_day(*SCRAPE)
    assert len(artifact(market.folder, "scrape/listings.parquet")) == 50
    assert events(market) == ["gone"]


def test_a_feed_that_dates_every_home_anew_changes_nothing(market, broker):
    broker.routes["/api"] = lambda _: records(broker.homes, date=f"2027-03-0{market.day + 1}")
    market.configure(broker.stock(12).origin + "/api").run("--until", "clean")
    assert artifact(market.folder, "scrape/listings.parquet")["date"].notna().all()
    assert "clean   up to date" in market.next_day("--until", "clean")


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
    assert events(market) == []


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
    assert events(market) == ["changed"]


def test_a_relisting_that_overlaps_is_a_cut_when_the_old_one_goes(market, broker):
    market.configure(broker.stock(15).url).run("--until", "clean")
    broker.homes.append(make_home(3, ref="R77", link="/expose/77"))
    broker.homes[-1]["price"] -= 20_000
    market.next_day("--until", "clean")
    del broker.homes[2]
    market.next_day()
    assert market.changes() == [(2, "price_cut", 77)]


def test_new_homes_that_share_their_figures_with_old_ones_are_new(market, broker):
    market.configure(broker.stock(8).url).run(*SCRAPE)
    alike = {name: broker.homes[5][name] for name in ("price", "area", "rooms")}
    broker.homes[3:] = [make_home(50, **alike), *map(make_home, range(51, 55))]
    market.next_day(*SCRAPE)
    assert events(market) == ["gone"] * 5 + ["new"] * 5


def test_a_link_that_passes_to_another_home_is_no_cut(market, broker):
    market.configure(broker.stock(12).url).run(*SCRAPE)
    broker.homes[3] |= {"ref": "R90", "address": "Seestraße 5", "price": 150_000}
    market.next_day(*SCRAPE)
    assert events(market) == ["gone", "new"]


def test_pages_that_grow_are_not_shuffled(market, broker):
    def reply(request):
        number = page_number(request)
        onward = f"<a rel='next' href='?page={number + 1}'>Weiter</a>" if number < 4 else ""
        return html("".join(map(card, broker.homes[: 10 * number])) + onward)

    broker.stock(35).routes["*"] = reply
    market.configure(broker.url).run(*SCRAPE)
    del broker.homes[12]
    market.next_day(*SCRAPE)
    assert (notes(market), events(market)) == ("", ["gone"])


def test_a_small_site_whose_count_is_one_too_high_still_loses_homes(market, broker):
    broker.stock(15).claimed = 16
    market.configure(broker.url).run(*SCRAPE)
    broker.homes, broker.claimed = broker.homes[1:], 15
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert (notes(market), events(market)) == ("", ["gone"])


def test_a_search_that_has_moved_is_no_failure(market, broker):
    market.configure(broker.stock(25).url).run(*SCRAPE)
    broker.routes["/kaufen"] = 301, {"Location": "/kaufen-neu"}, ""
    del broker.homes[:2]
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE)
    assert events(market) == ["gone"] * 2


def test_a_branch_whose_export_is_late_keeps_its_homes(market):
    def export(name, first):
        rows = [f"R{n},{300_000 + 1000 * n},{60 + n}\n" for n in range(first, first + 12)]
        (market.folder / f"stock-{name}.csv").write_text("id,price,area\n" + "".join(rows))

    export("north-2027-03-01", 0)
    export("south-2027-03-01", 50)
    market.configure({"file": "stock-*.csv", "history": True}).run(*SCRAPE)
    export("north-2027-03-02", 1)
    market.next_day(*SCRAPE)
    assert events(market) == ["gone", "new"]


def test_a_long_wait_holds_for_every_source_on_the_host(market, broker):
    broker.routes = {"/robots.txt": "", "*": (429, {"Retry-After": "3600"}, "")}
    market.configure(broker.url, broker.url + "?zimmer=2").run(status=1)
    assert len(broker.paths()) == 1
