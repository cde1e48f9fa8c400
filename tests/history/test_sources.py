"""Sources that are fresh, failing, edited or removed."""

import shutil
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from tests.broker import BLOCK_PAGE, html, make_home
from tests.market import SCRAPE
from tests.support import artifact


def test_nothing_new_retrains_nothing_and_records_nothing(running, broker):
    running.run()
    recorded, visits = running.dump(), len(broker.visits)
    assert running.run().count("up to date") == 7
    assert len(broker.visits) == visits
    running.run("--refresh")
    assert len(broker.visits) > visits
    assert running.dump() == recorded
    for days in (1, 500):
        lines = running.next_day(days=days).splitlines()
        assert "due to be read again" in lines[0]
        assert all("up to date" in line for line in lines[1:6])
    assert running.dump()[1] == recorded[1]


def test_editing_a_file_does_not_crawl_a_fresh_site_again(market, broker):
    file = market.folder / "mine.csv"
    file.write_text("price,area\n300000,70\n410000,95\n")
    market.configure(broker.stock(12).url, {"file": "mine.csv"}).run("--until", "clean")
    visits = len(broker.visits)
    file.write_text("price,area\n290000,70\n")
    market.run("--until", "clean")
    assert len(broker.visits) == visits
    assert len(artifact(market.folder, "clean/listings.parquet")) == 13
    assert set(artifact(market.folder, "scrape/events.parquet")["kind"]) == {"found"}


def test_hosts_are_read_side_by_side(market, broker, other_broker):
    both_asked = threading.Barrier(2, timeout=20)

    def when_both_are_asked(_):
        both_asked.wait()
        return ""

    broker.routes["/robots.txt"] = other_broker.routes["/robots.txt"] = when_both_are_asked
    market.configure(broker.stock(5).url, other_broker.stock(5, first=9).url).run(
        "--until", "scrape"
    )
    assert not both_asked.broken


FAILURES = {
    "down": ({"*": (503, {}, "")}, "503"),
    "blocked": ({"/kaufen": BLOCK_PAGE}, "blocked"),
    "empty": ({"/kaufen": html("<h1>Willkommen</h1>")}, "no listings were found"),
    "cut short": ({"/kaufen?page=2": (503, {}, "")}, "answers 503"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failing_source_keeps_its_listings_while_others_carry_on(
    market, broker, other_broker, failure
):
    market.configure(broker.stock(25).url, other_broker.stock(10, first=100).url).run(*SCRAPE)
    broker.routes, cause = FAILURES[failure]
    other_broker.homes.append(make_home(200))
    market.follow(days=2, status=3)
    assert cause in market.err and cause in market.notes()
    assert artifact(market.folder, "scrape/health.json")["sources"][broker.url]["age_days"] == 2
    assert market.changes() == [(2, "new", 200)]
    assert market.listings()["gone_on"].isna().all()
    broker.routes = {}
    market.run(*SCRAPE)  # tried again at once, without waiting for max_age
    assert cause not in market.notes()


def test_a_first_run_with_nothing_fails_with_the_cause(market, broker):
    broker.routes["*"] = lambda _: time.sleep(0.5)
    market.configure({"url": broker.url, "delay": 0, "timeout": 0.1}).run(status=1)
    assert "timed out" in market.err


def test_a_long_wait_holds_for_every_source_on_the_host(market, broker):
    broker.routes = {"/robots.txt": "", "*": (429, {"Retry-After": "3600"}, "")}
    market.configure(broker.url, broker.url + "?zimmer=2").run(status=1)
    assert len(broker.paths()) == 1


def test_narrowing_the_search_invents_nothing_and_keeps_the_past(running, broker):
    del broker.homes[9:]
    running.configure(broker.url + "?zimmer=3").next_day(days=5)
    assert (running.changes(), len(running.valuations())) == ([], 9)
    assert set(running.valuations()["days_on_market"]) == {5}


def test_a_removed_source_leaves_the_model_but_not_the_record(market, broker, other_broker):
    both = broker.stock(12).url, other_broker.stock(10, first=100).url
    market.configure(*both).run("--until", "clean")
    assert market.configure(*reversed(both)).run("--until", "clean").count("up to date") == 2
    market.configure(both[1]).follow()
    assert min(market.listings().index) == 100
    shutil.rmtree(market.folder / "artifacts")
    market.configure({"url": both[0], "delay": 0.01}, both[1]).next_day()
    assert market.changes() == []
    assert set(market.valuations()["days_on_market"]) == {2}


def test_the_same_search_under_another_url_keeps_what_had_gone(running, broker):
    del broker.homes[0]
    running.follow()
    running.configure(broker.url + "?sort=new").follow()
    assert running.changes() == [(1, "gone", 1)]


def test_a_sale_and_an_arrival_on_the_day_the_url_is_edited(running, broker):
    broker.homes = [*broker.homes[1:], make_home(40)]
    running.configure(broker.url + "?sort=new").follow()
    assert running.changes() == [(1, "gone", 1), (1, "new", 40)]


def test_homes_outside_a_slightly_narrowed_search_leave_without_an_event(running, broker):
    broker.unlisted, broker.homes = broker.homes[:3], broker.homes[3:]
    running.configure(broker.url + "?max=500000").next_day(*SCRAPE)
    running.follow()
    assert (running.changes(), len(running.listings()), running.notes()) == ([], 22, "")


def test_private_fields_that_an_earlier_release_stored_are_removed(running, broker):
    with closing(sqlite3.connect(running.folder / "history.sqlite")) as db, db:
        db.execute("UPDATE listings SET fields = json_set(fields, '$.private_remarks', 'key 42')")
        db.execute("UPDATE sources SET state = json_remove(state, '$.reader')")
    running.next_day(*SCRAPE)
    assert b"key 42" not in (running.folder / "history.sqlite").read_bytes()


def test_a_widened_search_brings_nothing_new(running, broker):
    running.configure(broker.stock(50).url + "?radius=20").next_day(*SCRAPE)
    assert running.events() == []
