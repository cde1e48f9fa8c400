"""Finds the prices that no such home has in this market, by medians that typos cannot move."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stages.models.features.table import robust_std, sample
from stages.normalize.codes import codes

_FEWEST_TO_JUDGE = 5  # priced homes, in the market or in one group of it
_FEWEST_IN_CITY = 3  # enough to outvote one typo; another city can be many times dearer
_FEWEST_FOR_ELASTICITY = 20
# However uniform the market, a ruin or a mansion can be this many times off and still be real.
_CHEAPEST, _DEAREST = 3, 4


class PriceGaps(NamedTuple):
    """How far each price is from what a home of that size, place, type and year roughly costs."""

    gap: pd.Series  # the log of the price over the expected price
    noise: float  # the robust standard deviation of the gaps
    elasticity: float  # the price grows with this power of the area


def price_gaps(homes: pd.DataFrame, trust: list[str]) -> PriceGaps:
    """A median polish of log price: each grouping's medians are subtracted in turn."""
    log_price, log_area = np.log(homes["price"]), np.log(_likely_area(homes))
    has_names = homes["neighborhood"].notna().any()
    district = homes["neighborhood"] if has_names else map_cells(homes, 0.02)
    elasticity = _elasticity(log_price, log_area, district)
    gap = log_price - elasticity * log_area
    gap -= gap.median()
    # A source that the user trusts may have a price level of its own.
    trusted = [homes["source"].where(homes["source"].isin(trust))] if trust else []
    for groups in (*trusted, *_groupings(homes)):
        members = gap.groupby(groups, sort=False)
        fewest = _FEWEST_IN_CITY if groups.name == "city" else _FEWEST_TO_JUDGE
        gap -= members.transform("median").where(members.transform("size") >= fewest, 0)
    return PriceGaps(gap, robust_std(gap.to_numpy()), elasticity)


def implausible_prices(homes: pd.DataFrame, gaps: PriceGaps, threshold: float) -> pd.Series:
    """The reason for each price that is more than `threshold` robust deviations off."""
    if len(homes) < _FEWEST_TO_JUDGE:
        return pd.Series(dtype="str")
    # Without its area, a home's price is much harder to foresee.
    slack = np.where(homes["area"].isna(), np.log(2), 0)
    too_low = gaps.gap < -max(threshold * gaps.noise, np.log(_CHEAPEST)) - slack
    too_high = gaps.gap > max(threshold * gaps.noise, np.log(_DEAREST)) + slack
    relative_area = homes["area"] / homes["area"].median()
    odd = pd.concat([homes["price"], relative_area, np.exp(gaps.gap)], axis=1)[too_low | too_high]
    return pd.Series([_reason(*row) for row in odd.to_numpy()], odd.index, "str")


def _reason(price: float, relative_area: float, ratio: float) -> str:
    """It quotes no ratio: the expected price is rough, and the estimate beside it is better."""
    digits = f"{price:.0f}"
    is_pattern = len(digits) > 3 and (len(set(digits)) == 1 or digits in "1234567890")
    if (ratio < 1 and relative_area > 5) or (ratio > 1 and relative_area < 0.2):
        cause = "a wrong area, such as that of the plot"
    elif ratio < 1e-4 or is_pattern:
        cause = "a placeholder"
    elif 1 / 500 < ratio < 1 / 80:
        cause = "a monthly rent"
    else:
        cause = "a slip in the price or the area"
    side = "above" if ratio > 1 else "below"
    return f"price is far {side} that of other homes of this size in this area: probably {cause}"


def far_from_the_mean(homes: pd.DataFrame, threshold: float) -> pd.Series:
    """The textbook z-score rule. It marks mansions as well as mistakes."""
    reasons = {}
    for name in ("area", "price"):
        deviations = (homes[name] - homes[name].mean()) / homes[name].std(ddof=0)
        for row, z in deviations[deviations.abs() > threshold].items():
            side = "above" if z > 0 else "below"
            reasons[row] = f"{name} is {abs(z):.1f} standard deviations {side} the mean"
    return pd.Series(reasons, dtype="str")


def map_cells(homes: pd.DataFrame, degrees: float) -> pd.Series:
    """A number for the square of the map that each home is in."""
    return (homes["latitude"] / degrees).round() * 1e6 + (homes["longitude"] / degrees).round()


def _likely_area(homes: pd.DataFrame) -> pd.Series:
    area = homes["area"]
    if area.isna().any():
        for count in ("bedrooms", "rooms"):
            area = area.fillna(homes["area"].groupby(homes[count]).transform("median"))
    return area.fillna(area.median()).fillna(1)


def _elasticity(log_price: pd.Series, log_area: pd.Series, district: pd.Series) -> float:
    """The power of the area that leaves the least scatter. With few homes, simply 1.

    It is measured within districts, or the large homes of dear districts would inflate it.
    """
    if len(log_price) < _FEWEST_FOR_ELASTICITY:
        return 1.0
    logs = pd.concat([log_price, log_area], axis=1, keys=["price", "area"])
    rows = sample(np.arange(len(logs)), 10_000)
    logs, group = logs.iloc[rows], codes(district.iloc[rows]) + 1
    group[np.bincount(group)[group] < _FEWEST_TO_JUDGE] = 0  # small ones are pooled
    price, area = (logs - logs.groupby(group).transform("median")).to_numpy().T
    return min(np.linspace(0.5, 1.2, 8), key=lambda power: robust_std(price - power * area))


def _groupings(homes: pd.DataFrame) -> list[pd.Series]:
    """From the widest to the narrowest, so that each refines the last."""
    cells = [map_cells(homes, degrees) for degrees in (0.5, 0.1, 0.02, 0.005)]
    wide = [homes["date"].dt.year, homes["city"], homes["property_type"], *cells[:2]]
    narrow = [homes["neighborhood"], homes["postal_code"], *cells[2:]]
    size_without_area = homes["bedrooms"].where(homes["area"].isna())
    return [groups for groups in (*wide, *narrow, size_without_area) if groups.notna().any()]
