"""A constant-quality price index, by the sale price appraisal ratio (SPAR) method.

Each price is divided by its home's estimate for one common date. That takes out what the home is
like, so that the mean ratio moves with the market and not with the mix of homes.
"""

import numpy as np
import pandas as pd

from stages.models.features.table import Z_95, robust_std

FEWEST_PRICES = 5  # in a period; the ratios of fewer say more about those homes than the market
CLIP_DEVIATIONS = 3  # a ratio counts as no further than this from its period's median


def price_index(prices: pd.DataFrame) -> pd.DataFrame:
    """`index`, `index_low` and `index_high` by period, with the first that has enough as 100.

    `prices` has `period`, `home_id`, `price` and `estimate_today`, once for a home in a period.
    """
    prices = prices[(prices["price"] > 0) & (prices["estimate_today"] > 0)]
    prices = prices[prices.groupby("period")["price"].transform("size") >= FEWEST_PRICES]
    period = prices["period"]
    if period.nunique() < 2:
        return pd.DataFrame(columns=["index", "index_low", "index_high"], dtype=float)

    ratio = np.log(prices["price"] / prices["estimate_today"])
    median = ratio.groupby(period).transform("median")
    limit = CLIP_DEVIATIONS * robust_std((ratio - median).to_numpy())
    ratio = ratio.clip(median - limit, median + limit)
    level = ratio.groupby(period).mean()
    change = level - level.iloc[0]
    margin = Z_95 * _standard_errors(ratio - period.map(level), period, prices["home_id"])
    logs = {"index": change, "index_low": change - margin, "index_high": change + margin}
    return 100 * np.exp(pd.DataFrame(logs))


def _standard_errors(residual: pd.Series, period: pd.Series, home: pd.Series) -> pd.Series:
    """Of each period's change from the first.

    A home that is in both periods has much the same residual in both, which cancels.
    """
    count = period.groupby(period).size()
    variance = np.square(residual).sum() / (len(residual) - len(count))
    shared = home.isin(home[period == count.index[0]]).groupby(period).sum()
    first = count.iloc[0]
    return np.sqrt(variance * (count + first - 2 * shared) / (count * first))
