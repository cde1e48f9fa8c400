"""Judges each price against its range, and ranks the best buys and the most overpriced."""

import numpy as np
import pandas as pd

from stages.models.estimators.ranges import RANGE_IN_DEVIATIONS
from stages.models.features.table import MAD_TO_STD
from stages.models.valuation.negotiation import is_outdated

# A price this many times off, and this far outside its range, is more often a mistake than a find.
SUSPECT_FACTOR, SUSPECT_DEVIATIONS = 2.2, 3.5
LEAST_CREDIBLE_SHARE = 1 / 3  # of the estimate; a lower price is suspect however wide the range is

RANKING_RULE = (
    "Only homes on offer now whose price is outside its range, and off the estimate by more than "
    "this market's usual error. The largest gap comes first, but a gap counts for less where the "
    "estimate is less sure than usual."
)


def verdicts(
    listings: pd.DataFrame, estimates: pd.DataFrame, off_market: pd.Series | None = None
) -> pd.DataFrame:
    """`verdict`, `gap`, `unusualness`, `bargain_rank` and `overpriced_rank` for each listing."""
    table = judge(listings["price"], estimates)
    table.loc[listings["suspect"].notna(), "verdict"] = "suspect"

    # A near copy among the listings makes a range very narrow, but a small gap is still no find.
    # So no estimate counts as surer than the market's usual error.
    gap_size = np.log1p(table["gap"]).abs()
    usual_error = gap_size.median()
    score = gap_size / np.maximum(_deviation(estimates), MAD_TO_STD * usual_error)

    on_offer = listings["status"].fillna("active").eq("active") & listings["price_kind"].ne("sold")
    on_offer &= ~is_outdated(listings)
    if off_market is not None:
        on_offer &= ~np.asarray(off_market, bool)
    may_rank = on_offer & listings["caveat"].isna() & (gap_size > usual_error)
    for name, verdict in (("bargain_rank", "below"), ("overpriced_rank", "above")):
        scores = score[may_rank & table["verdict"].eq(verdict)]
        best_first = scores.sort_values(ascending=False, kind="stable").index
        ranked = listings["home_group"].loc[best_first].drop_duplicates()
        table[name] = pd.Series(range(1, len(ranked) + 1), ranked.index, "Int64")
    return table


def judge(price: pd.Series, estimates: pd.DataFrame) -> pd.DataFrame:
    """Where each price lies: `verdict`, `gap`, and `unusualness` in standard deviations."""
    estimate, low, high = (estimates[name].to_numpy() for name in ("estimate", "low", "high"))
    log_gap = np.log(price / estimate)
    unusualness = log_gap / _deviation(estimates)
    suspect = (log_gap.abs() > np.log(SUSPECT_FACTOR)) & (unusualness.abs() > SUSPECT_DEVIATIONS)
    suspect |= price < LEAST_CREDIBLE_SHARE * estimate
    cases = [(suspect, "suspect"), (price < low, "below"), (price > high, "above")]
    verdict = pd.Series("within", price.index, "str").case_when(cases)
    table = pd.DataFrame({"verdict": verdict, "gap": np.expm1(log_gap), "unusualness": unusualness})
    return table.where(price.notna(), axis=0)


def _deviation(estimates: pd.DataFrame) -> np.ndarray:
    """The standard deviation in log price that each range implies."""
    return np.log(estimates["high"] / estimates["low"]).to_numpy() / (2 * RANGE_IN_DEVIATIONS)
