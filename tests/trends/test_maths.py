"""The estimators, against known truth and against SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stages.trends.price_index import price_index
from stages.trends.time_on_market import kaplan_meier, median_days, recent_median_days


@pytest.mark.parametrize("seed", range(5))
def test_the_survival_curve_is_scipys(seed):
    chance = np.random.default_rng(seed)
    days, left = chance.integers(1, 90, 300), chance.random(300) < 0.6
    curve = kaplan_meier(np.zeros(300), days, left)
    expected = stats.ecdf(stats.CensoredData.right_censored(days, ~left)).sf
    assert len(curve) > 60
    assert curve.to_numpy() == pytest.approx(expected.evaluate(curve.index))


def followed(chance, median, first_day, last_day, read_every=1):
    """Homes as reads would show them. Those that come and go between two reads are never seen."""
    arrives = chance.uniform(first_day, last_day, 6000)
    leaves = arrives + chance.exponential(median / np.log(2), 6000)
    since, until = (read_every * np.ceil(day / read_every) for day in (arrives, leaves))
    homes = pd.DataFrame({"since": since, "until": until.clip(max=720), "left": until <= 720})
    homes = homes[until > since]
    return homes.assign(**{name: day(homes[name]) for name in ("since", "until")})


def day(number):
    return pd.Timestamp("2024-01-01") + pd.to_timedelta(number, "D")


@pytest.mark.parametrize("read_every", [1, 7, 30])
@pytest.mark.parametrize("median", [20, 75])
def test_the_median_counts_unsold_homes_however_rare_the_reads(read_every, median):
    homes = followed(np.random.default_rng(median), median, 570, 720, read_every)
    assert recent_median_days(homes, day(720)) == pytest.approx(median, abs=5)


def test_a_period_has_its_own_pace():
    chance = np.random.default_rng(0)
    homes = pd.concat([followed(chance, 20, 0, 360), followed(chance, 60, 360, 720)])
    assert recent_median_days(homes, day(350)) == pytest.approx(20, abs=2)
    assert recent_median_days(homes, day(720)) == pytest.approx(60, abs=6)


def test_there_is_no_median_before_half_have_left_or_from_a_few_homes():
    slow = followed(np.random.default_rng(0), 200, 690, 720)
    assert np.isnan(recent_median_days(slow, day(720)))
    assert np.isnan(median_days(kaplan_meier(np.zeros(5), np.arange(1, 6), np.ones(5, bool))))


def two_periods(chance, shared):
    """60 homes in each. Prices rise by a tenth, while the homes get much dearer in kind."""
    home = np.r_[0:60, 60 - shared : 120 - shared]
    period = np.repeat([0, 1], 60)
    worth = 100_000.0 + 5000 * home
    price = worth * np.exp(chance.normal(0, 0.1, 120))[home] * 1.1**period
    return pd.DataFrame(
        {"period": period, "home_id": home, "price": price, "estimate_today": worth}
    )


@pytest.mark.parametrize("shared", [0, 45])
def test_the_interval_holds_the_true_index_19_times_in_20(shared):
    chance = np.random.default_rng(shared)
    found = pd.DataFrame(price_index(two_periods(chance, shared)).loc[1] for _ in range(100))
    assert found["index"].mean() == pytest.approx(110, abs=0.5)
    assert 90 <= (found["index_low"].lt(110) & found["index_high"].gt(110)).sum() <= 99


def test_a_mistyped_price_hardly_moves_the_index():
    prices = two_periods(np.random.default_rng(0), shared=0)
    before = price_index(prices)["index"][1]
    prices.loc[100, "price"] *= 1000
    assert price_index(prices)["index"][1] == pytest.approx(before, abs=1)
