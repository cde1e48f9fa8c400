"""A wrong clock loses and breaks nothing."""

from datetime import date, timedelta

import pytest

from stages.history.clock import corrected_days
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
