"""Marks the rows that must not shape the fit. They stay, and are still valued and scored."""

import logging

import numpy as np
import pandas as pd

from stages.checks.outliers import expected_prices
from stages.models.features.table import spread
from stages.spec.columns import MISTAKE
from stages.spec.errors import FairAskError
from stages.spec.settings import OutlierSettings
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)

LISTED = ["source", "source_row", "id", "url", "price", "area", "outlier"]

# However uniform the market, a ruin or a mansion can be this many times off and still be real.
CHEAPEST, DEAREST = 3, 4
FEWEST_TO_JUDGE = 5


def remove_outliers(listings: pd.DataFrame, settings: OutlierSettings) -> Outputs:
    priced = listings[listings["price"].notna()]
    if priced.empty:
        raise FairAskError(
            "No listing has a price, so there is nothing to learn from. "
            "See clean/blanked.csv and clean/rejected.csv for what could not be read."
        )

    reasons = pd.Series(dtype="str")
    if settings.method == "zscore":
        reasons = far_from_the_mean(priced, settings.threshold or 3)
    elif settings.method == "robust" and len(priced) >= FEWEST_TO_JUDGE:
        reasons = probable_bad_data(priced, settings.threshold or 4)
    if len(reasons) == len(priced):
        raise FairAskError(
            f"remove_outliers.threshold: all {len(priced):,} priced listings count as outliers. "
            "Raise the threshold, or remove it."
        )

    listings = listings.assign(outlier=reasons.reindex(listings.index).astype("str"))
    outliers = listings.loc[listings["outlier"].notna(), LISTED]
    if len(outliers):
        log.info(f"{len(outliers):,} marked as outliers; the reasons are in outliers.csv")
    return {
        "listings.parquet": listings,
        "outliers.csv": outliers.rename(columns={"outlier": "reason"}),
    }


def far_from_the_mean(homes: pd.DataFrame, threshold: float) -> pd.Series:
    reasons = {}
    for name in ("area", "price"):
        deviations = (homes[name] - homes[name].mean()) / homes[name].std(ddof=0)
        for row, z in deviations[deviations.abs() > threshold].items():
            side = "above" if z > 0 else "below"
            reasons[row] = f"{name} is {abs(z):.1f} standard deviations {side} the mean"
    return pd.Series(reasons, dtype="str")


def probable_bad_data(homes: pd.DataFrame, threshold: float) -> pd.Series:
    """Prices that no home of that size, place and type has in this market."""
    ratio = homes["price"] / expected_prices(homes)
    log_ratio = np.log(ratio)
    # Without its area, a home's price is much harder to foresee.
    slack = np.where(homes["area"].isna(), np.log(2), 0)
    scatter = threshold * spread(log_ratio.to_numpy())
    too_low = log_ratio < -max(scatter, np.log(CHEAPEST)) - slack
    too_high = log_ratio > max(scatter, np.log(DEAREST)) + slack

    clues = pd.concat([homes["price"], homes["area"] / homes["area"].median(), ratio], axis=1)
    odd = clues[too_low | too_high]
    return pd.Series([_reason(*row) for row in odd.to_numpy()], odd.index, "str")


def _reason(price: float, relative_area: float, ratio: float) -> str:
    size = f"{ratio:,.0f} times" if ratio > 1 else f"1/{1 / ratio:,.0f} of"
    digits = f"{price:.0f}"
    if (ratio < 1 and relative_area > 5) or (ratio > 1 and relative_area < 0.2):
        cause = "a wrong area, such as that of the plot"
    elif ratio < 1e-4 or (len(digits) > 3 and (len(set(digits)) == 1 or digits in "1234567890")):
        cause = "a placeholder"
    elif 1 / 500 < ratio < 1 / 80:
        cause = "a monthly rent"
    else:
        cause = "a slip in the price or the area"
    return f"price is {size} what such a home costs here: {MISTAKE} {cause}"
