"""What became of the homes that the replay called below, within and above."""

import numpy as np
import pandas as pd
import pytest

from stages.trends.track_record import track_record

START = pd.Timestamp("2024-01-01")


def record(days_by_price, arrival_days=(0,)):
    """20 homes of each price on each arrival day, valued at 100, and followed until day 60."""
    rows = [(p, days, day) for p, days in days_by_price.items() for day in arrival_days] * 20
    price, days, arrival = map(np.array, zip(*rows, strict=True))
    since = START + pd.to_timedelta(arrival, "D")
    homes = pd.DataFrame({"home_id": range(len(rows)), "since": since, "days_at_least": False})
    stays = homes.assign(
        until=START + pd.to_timedelta((arrival + days).clip(max=60), "D"), left=arrival + days <= 60
    )
    cuts = homes[price > 110].assign(change="price_cut", start=START + pd.Timedelta(days=20))
    valuations = homes.assign(price_kind="asking", first_seen=since, suspect=None, caveat=None)
    replay = pd.DataFrame({"row": homes.index, "date": since, "price": price, "known_until": START})
    replay = replay.assign(estimate=100.0, low=90.0, high=110.0)
    return track_record(replay, valuations, cuts[["home_id", "change", "start"]], stays)


def test_outcomes_are_counted_by_the_verdict_of_the_time():
    found = record({80: 10, 105: 45, 125: 200})
    shares = [(one.verdict, one.homes, one.gone, one.cut) for one in found.outcomes]
    assert shares == [("below", 20, 100, 0), ("within", 20, 0, 0), ("above", 20, 0, 100)]
    assert found.below_went_faster
    [comparison] = found.comparisons["asking"]
    assert (comparison.bias, comparison.coverage) == pytest.approx((-4.76, 33.33), abs=0.01)


def test_homes_that_have_not_had_a_month_do_not_count_even_if_they_have_left():
    found = record({80: 5, 81: 200, 125: 5, 126: 200}, arrival_days=(0, 50))
    assert [(one.homes, one.gone) for one in found.outcomes] == [(40, 50), (40, 50)]
    assert found.below_went_faster is None
