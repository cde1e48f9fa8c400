"""A walk-forward test: values each later listing with only the prices known before it appeared.

The model is fitted afresh on the older listings. At the start of each later period it takes in the
prices known by then, and values that period's new listings at their first prices.
"""

import numpy as np
import pandas as pd

from stages.models.estimators.estimator import Estimator
from stages.models.estimators.ranges import Ranges
from stages.models.features.geography import sample_regions
from stages.models.features.table import training_rows

# These two limits bound the replay's cost, however long the history is.
MOST_LISTINGS = 4000
PERIODS = 5
OLDER_SHARE = 0.5  # of the listings, which are only learned from
FEWEST_LISTINGS = 20  # to learn from, and to value

COLUMNS = [
    "years", "log_price", "estimate", "half_width", "standardized_error", "known_until",
    "trained_on",
]  # fmt: skip


def replay(estimator: Estimator, features: pd.DataFrame) -> pd.DataFrame:
    """`COLUMNS` in model space for each replayed listing, indexed like `features`."""
    listings = sample_regions(features[features["log_price"].notna()], MOST_LISTINGS)
    first_years = listings["first_years"]
    starts = _period_starts(listings)
    table = pd.DataFrame(columns=COLUMNS, dtype=float)
    for start, end in zip(starts, [*starts[1:], np.inf], strict=False):
        earlier = _as_before(listings[first_years < start], start)
        new = _as_before(listings[(first_years >= start) & (first_years < end)], start)
        # The models take `years` as relative to the newest date that they know.
        today = earlier["years"].clip(upper=start).max()
        earlier, new = (rows.assign(years=rows["years"] - today) for rows in (earlier, new))
        if table.empty:
            estimator, estimates = estimator.refit_on(earlier)
            ranges = Ranges.fit(estimates, earlier["log_price"].to_numpy())
        else:
            estimator = estimator.updated(earlier)
        known = training_rows(earlier)
        found = estimator.predict(new, known)
        widened = ranges.widened(table["standardized_error"].to_numpy())
        errors = found.log_price - new["log_price"]
        period = new[["log_price"]].assign(
            years=new["first_years"],
            estimate=found.log_price,
            half_width=widened.half_width(found, new["years"]),
            standardized_error=errors / ranges.half_width(found, new["years"]),
            known_until=today,
            trained_on=len(known),
        )
        table = pd.concat([table, period])
    return table.sort_index()


def _period_starts(listings: pd.DataFrame) -> list[float]:
    """First dates that cut the newer listings into periods of about equal numbers."""
    dates = listings["first_years"]
    homes_since = dates[listings["trains"]].groupby(listings["group"]).min().sort_values()
    if len(homes_since) < FEWEST_LISTINGS:
        return []
    possible = dates[dates > homes_since.iloc[FEWEST_LISTINGS - 1]]
    later = possible[possible >= dates.quantile(OLDER_SHARE, "higher")]
    if len(later) < FEWEST_LISTINGS:
        return []
    return later.quantile(np.arange(PERIODS) / PERIODS, "lower").unique().tolist()


def _as_before(listings: pd.DataFrame, start: float) -> pd.DataFrame:
    """The listings with their first price and date, unless the present price was set by `start`."""
    is_later = listings["priced_years"] >= start
    firsts = {
        name: listings[name].mask(is_later, listings[f"first_{name}"])
        for name in ("years", "price", "log_price")
    }
    return listings.assign(**firsts)
