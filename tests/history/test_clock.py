"""A wrong clock loses and breaks nothing."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from itertools import accumulate
from random import Random

import pytest

from stages.history.clock import Calendar, corrected_days
from tests.broker import make_home
from tests.market import SCRAPE


@pytest.mark.parametrize(
    ("shown", "true"),
    [
        ([0, 1, 402, 3], [0, 1, 2, 3]),
        ([0, 1, -398, 3], [0, 1, 2, 3]),
        ([0, -399, 2], [0, 1, 2]),
        ([0, -399, -398, 3], [0, 1, 2, 3]),
        ([0, 1, -398], [0, 1, 1]),
        ([0, 401, -398, 3, 4], [0, 1, 2, 3, 4]),
        ([400, 1, 2], [1, 1, 2]),
        ([0, 400, 401], [0, 400, 401]),  # a long pause, as far as anyone can tell
    ],
)
def test_days_are_corrected_by_their_order(shown, true):
    def days(numbers):
        return [str(date(2027, 3, 1) + timedelta(number)) for number in numbers]

    assert corrected_days(days(shown)) == days(true)


def test_days_that_never_go_back_are_never_moved():
    chance = Random(0)
    for _ in range(300):
        pauses = chance.choices([0, 1, 1, 7, 63, 400, 4000], k=chance.randint(1, 30))
        days = [str(date(2027, 3, 1) + timedelta(number)) for number in accumulate(pauses)]
        assert corrected_days(days) == days


def test_a_change_of_time_zone_moves_no_earlier_run():
    times = ["2027-03-01T07:00:00+01:00", "2027-03-02T01:00:00+01:00", "2027-03-01T22:00:00-08:00"]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE runs (id INTEGER PRIMARY KEY, at TEXT UNIQUE)")
        for now in times:
            calendar = Calendar(db, now)
    assert list(map(calendar.day, times)) == ["2027-03-01", "2027-03-02", "2027-03-02"]


@pytest.mark.parametrize("error", [400, -400])
def test_one_run_under_a_wrong_clock(running, broker, error):
    running.next_day(*SCRAPE)
    broker.homes[0]["price"] -= 5000
    del broker.homes[1]
    told = running.next_day(days=1 + error)
    assert "/expose/1" in told
    broker.homes.append(make_home(40))
    running.next_day(days=1 - error)
    assert running.changes() == [(2, "gone", 2), (2, "price_cut", 1), (3, "new", 40)]
    homes = running.valuations()
    assert list(homes.loc[[1, 2, 40], "days_on_market"]) == [3, 2, 0]
    assert homes["presence"].value_counts().to_dict() == {"listed": 25, "gone": 1}
