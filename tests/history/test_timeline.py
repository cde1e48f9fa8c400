"""The changes of homes: across brokers, relistings and badges, and as the years pass."""

import json

import pytest

from tests.broker import (
    make_home,
    records,
)
from tests.market import SCRAPE
from tests.support import artifact


def test_a_listings_life(running, broker):
    first, second = broker.homes[:2]
    asked = first["price"]
    first["price"] -= 10_000
    broker.homes = [first, *broker.homes[2:], make_home(40)]
    running.follow()
    broker.homes.append(second | {"price": second["price"] + 5000})
    running.next_day(days=3)

    assert running.changes() == [
        (1, "gone", 2), (1, "new", 40), (1, "price_cut", 1), (4, "back", 2), (4, "price_rise", 2),
    ]  # fmt: skip
    facts = ["days_on_market", "days_at_least", "price_cuts", "first_price"]
    assert list(running.valuations().loc[1, facts]) == [4, True, 1, asked]
    assert list(running.valuations().loc[40, facts[:3]]) == [3, False, 0]
    cut = artifact(running.folder, "report/changes.csv").set_index("change").loc["price_cut"]
    assert (cut["old_price"], cut["new_price"]) == (asked, asked - 10_000)


def test_a_home_is_gone_only_when_no_broker_has_it(market, broker, other_broker):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1"))
    market.configure(broker.stock(12).url, other_broker.url).run(*SCRAPE)
    del broker.homes[0]
    market.follow()
    assert market.changes() == []
    other_broker.homes.pop()
    market.follow()
    assert market.changes() == [(2, "gone", 1)]


@pytest.mark.parametrize("address", ["Lindenweg 1", ""])
def test_a_cut_at_one_broker_does_not_split_a_home(market, broker, other_broker, address):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1", address=address))
    market.configure(broker.stock(12).url, other_broker.url).run(*SCRAPE)
    other_broker.homes[-1]["price"] -= 30_000
    market.follow()
    del broker.homes[0]
    market.follow()
    assert market.changes() == [(1, "price_cut", 1)]
    assert market.listings().loc[1, "home_id"].nunique() == 1


def test_a_cut_counts_once_across_brokers_and_across_a_hidden_price(market, broker, other_broker):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1"))
    market.configure(broker.stock(12).url, other_broker.url).run(*SCRAPE)
    asked = broker.homes[1]["price"]
    broker.homes[0]["price"] -= 8000
    broker.homes[1]["price"] = None
    market.follow()
    other_broker.homes[-1]["price"] -= 8000
    broker.homes[1]["price"] = asked - 9000
    market.follow()
    assert market.changes() == [(1, "price_cut", 1), (2, "price_cut", 2)]


def test_a_home_sold_at_one_broker_is_no_bargain_at_another(market, broker, other_broker):
    market.sections.clear()
    cheap = make_home(1, price=int(make_home(1)["price"] * 0.7))
    broker.stock(30, first=2).homes.append(cheap)
    other_broker.stock(8, first=100).homes.append(cheap | {"ref": "B1"})
    market.configure(broker.url, other_broker.url).run()
    assert market.valuations().loc[1, "bargain_rank"].count() == 1
    cheap["badge"] = "Verkauft"
    market.next_day()
    assert market.valuations().loc[1, "bargain_rank"].count() == 0


def test_a_relisting_is_one_home_with_a_cut(market, broker):
    flat = make_home(5, address="Ulmenstraße 5", area=60, price=240_000)
    broker.stock(15, first=10).homes.append(flat)
    market.configure(broker.url).run(*SCRAPE)
    flat |= {"ref": "R77", "link": "/expose/77", "price": 228_000}
    market.next_day(days=9)
    assert market.changes() == [(9, "price_cut", 77)]
    assert list(market.valuations().loc[77, ["first_price", "days_on_market"]]) == [240_000, 9]


def test_a_relisting_that_overlaps_is_a_cut_when_the_old_one_goes(market, broker):
    market.configure(broker.stock(15).url).run("--until", "clean")
    broker.homes.append(make_home(3, ref="R77", link="/expose/77"))
    broker.homes[-1]["price"] -= 20_000
    market.next_day("--until", "clean")
    del broker.homes[2]
    market.follow()
    assert market.changes() == [(2, "price_cut", 77)]


def test_a_gone_listing_informs_the_model_for_a_year(running, broker):
    del broker.homes[0]
    running.next_day()
    assert running.valuations().loc[1, "presence"] == "gone"
    broker.homes.append(make_home(50))
    running.next_day(days=400)
    assert 1 not in running.valuations().index
    assert artifact(running.folder, "clean/rejected.csv")["reason"].tolist() == [
        "not seen for a year"
    ]
    assert running.changes() == [(1, "gone", 1), (401, "new", 50)]


def test_old_events_are_still_told_as_those_of_homes(market, broker, other_broker):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1"))
    market.configure(broker.stock(12).url, other_broker.url).run(*SCRAPE)
    del broker.homes[0]
    market.follow()
    other_broker.homes[-1]["price"] -= 5000
    market.next_day(days=400)
    assert market.changes() == [(401, "price_cut", 1)]
    assert market.valuations().loc[1, "days_on_market"] == 401


def test_a_home_that_is_back_after_a_year_starts_afresh(running, broker):
    broker.homes[0]["price"] -= 5000
    running.follow()
    home = broker.homes.pop(0)
    running.follow()
    broker.homes.append(home | {"price": 999_000})
    running.next_day(days=400)
    assert running.changes() == [(1, "price_cut", 1), (2, "gone", 1), (402, "back", 1)]
    facts = ["days_on_market", "days_at_least", "price_cuts", "first_price"]
    assert list(running.valuations().loc[1, facts]) == [0, False, 0, 999_000]


def test_a_weekly_rents_past_is_told_by_the_month_like_the_rest(market):
    def export(weekly):
        rents = [f"£{900 + 10 * n} pcm" for n in range(11)] + [f"£{weekly} pw"]
        rows = [f"https://a.example/{n},{rent},{40 + n}\n" for n, rent in enumerate(rents)]
        (market.folder / "today.csv").write_text("url,price,area\n" + "".join(rows), "utf-8")

    export(300)
    market.configure({"file": "today.csv", "history": True}).run(*SCRAPE)
    export(240)
    market.follow()
    [cut] = artifact(market.folder, "clean/changes.parquet").itertuples()
    assert (cut.old_price, cut.new_price) == pytest.approx((1300, 1040), rel=0.01)


def test_a_badge_that_comes_or_goes_is_an_event(running, broker):
    first, second = broker.homes[:2]
    for badges in (("Reserviert", "Verkauft"), ("Verkauft", "verkauft"), ("Verkauft", None)):
        first["badge"], second["badge"] = badges
        running.next_day(*SCRAPE)
    assert "Back on offer".lower() in running.run().lower()
    assert running.changes() == [
        (1, "reserved", 1), (1, "sold", 2), (2, "sold", 1), (3, "back_on_offer", 2),
    ]  # fmt: skip
    assert len(artifact(running.folder, "report/changes.csv")) == 4


def test_a_home_is_sold_once_however_many_brokers_say_so(market, broker, other_broker):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1"))
    market.configure(broker.stock(12).url, other_broker.url).run(*SCRAPE)
    broker.homes[0]["badge"] = "Verkauft"
    market.next_day(*SCRAPE)
    other_broker.homes[-1]["badge"] = "Verkauft"
    market.follow()
    assert market.changes() == [(1, "sold", 1)]


def test_a_listing_that_a_feed_marks_as_withdrawn_is_gone(market, broker):
    statuses = ["Active", "Expired", "Active"]

    def reply(_):
        first, *others = json.loads(records(broker.homes, status="Active"))
        return json.dumps([first | {"status": statuses[market.day]}, *others])

    broker.stock(8).routes["/api"] = reply
    market.configure(broker.origin + "/api").run(*SCRAPE)
    market.next_day(*SCRAPE)
    market.follow()
    assert market.changes() == [(1, "gone", 1), (2, "back", 1)]
