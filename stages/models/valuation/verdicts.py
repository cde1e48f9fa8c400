"""Each price against its range, and the order in which the gaps deserve a look."""

import numpy as np
import pandas as pd

from stages.models.estimators.ranges import RANGE_IN_DEVIATIONS
from stages.spec.columns import MISTAKE

# A price this many times off, and this far outside its range, is a slip more often than a find.
SUSPECT_FACTOR, SUSPECT_DEVIATIONS = 2.2, 3.5


def verdicts(
    listings: pd.DataFrame, estimates: pd.DataFrame, off_market: pd.Series | None = None
) -> pd.DataFrame:
    """`verdict`, `gap`, `unusualness`, `bargain_rank` and `overpriced_rank` for each listing."""
    table = judge(listings["price"], estimates)
    # A z-score marks mansions as well as mistakes, so there the model's own estimate decides.
    mistaken = listings["outlier"].astype("str").str.contains(MISTAKE, regex=False)
    table.loc[mistaken, "verdict"] = "suspect"

    on_offer = listings["status"].fillna("active").eq("active") & listings["price_kind"].ne("sold")
    if off_market is not None:
        on_offer &= ~np.asarray(off_market, bool)
    may_rank = on_offer & listings["caveat"].isna()
    for name, verdict, sign in (("bargain_rank", "below", 1), ("overpriced_rank", "above", -1)):
        gaps = sign * table.loc[may_rank & table["verdict"].eq(verdict), "unusualness"]
        ranked = listings["home_id"].loc[gaps.sort_values(kind="stable").index].drop_duplicates()
        table[name] = pd.Series(range(1, len(ranked) + 1), ranked.index, "Int64")
    return table


def judge(price: pd.Series, estimates: pd.DataFrame) -> pd.DataFrame:
    """Where each price lies: `verdict`, `gap`, and `unusualness` in standard deviations."""
    estimate, low, high = (estimates[name].to_numpy() for name in ("estimate", "low", "high"))
    log_gap = np.log(price / estimate)
    unusualness = log_gap / (np.log(high / low) / (2 * RANGE_IN_DEVIATIONS))
    suspect = (log_gap.abs() > np.log(SUSPECT_FACTOR)) & (unusualness.abs() > SUSPECT_DEVIATIONS)
    choice = np.select([suspect, price < low, price > high], [0, 1, 2], 3)
    verdict = pd.array(["suspect", "below", "above", "within"], "str").take(choice)
    table = pd.DataFrame({"verdict": verdict, "gap": np.expm1(log_gap), "unusualness": unusualness})
    return table.where(price.notna(), axis=0)
