"""Finds the prices that no such home has in this market, by medians that typos cannot move."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stages.models.features.table import robust_std

_FEWEST_TO_JUDGE = 5  # priced homes, in the market or in one group of it
_FEWEST_IN_CITY = 3  # enough to outvote one typo; another city can be many times dearer
# Price grows with this power of the area. Fitting it to each market found no more planted errors.
_ELASTICITY = 0.9
_OTHER_MARKET = 50  # times off; such prices, as rents among sales, do not set a group's level
# However uniform the market, a ruin or a mansion can be this many times off and still be real.
_CHEAPEST, _DEAREST = 3, 4
_ODD_AREA = 5  # times the market's median area, or a fifth of it
_PLACEHOLDER_SHARE = 1e-4  # of the expected price; less than any rent


class PriceGaps(NamedTuple):
    """How far each price is from what a home of that size, place, type and year roughly costs."""

    gap: pd.Series  # the log of the price over the expected price
    noise: float  # the robust standard deviation of the gaps

    @staticmethod
    def after_change(gap: float, name: str, factor: float) -> float:
        """What a gap would be if the "price" or the "area" were multiplied by the factor."""
        return gap + np.log(factor) * (1 if name == "price" else -_ELASTICITY)


def price_gaps(homes: pd.DataFrame, trust: list[str]) -> PriceGaps:
    """A median polish of log price: each grouping's medians are subtracted in turn."""
    gap = np.log(homes["price"]) - _ELASTICITY * np.log(_likely_area(homes))
    if trust:  # a source that the user trusts may have a price level of its own
        levels = homes["source"].where(homes["source"].isin(trust), "")
        gap -= gap.groupby(levels).transform("median")
    gap -= gap.median()
    is_in_market = gap.abs() < np.log(_OTHER_MARKET)
    for groups in _groupings(homes):
        members = gap.where(is_in_market).groupby(groups, sort=False)
        fewest = _FEWEST_IN_CITY if groups.name == "city" else _FEWEST_TO_JUDGE
        gap -= members.transform("median").where(members.transform("count") >= fewest, 0)
    return PriceGaps(gap, robust_std(gap.to_numpy()))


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
    # A very large area would explain a price that seems low, and a very small one a high price.
    if (relative_area if ratio < 1 else 1 / relative_area) > _ODD_AREA:
        cause = "a wrong area, such as that of the plot"
    elif ratio < _PLACEHOLDER_SHARE or is_pattern:
        cause = "a placeholder"
    elif is_rent_share(ratio):
        cause = "a monthly rent"
    else:
        cause = "a slip in the price or the area"
    side = "above" if ratio > 1 else "below"
    return f"price is far {side} that of other homes of this size in this area: probably {cause}"


def is_rent_share(share: float) -> bool:
    """Whether this share of a home's price may be its monthly rent: a yield of 2% to 20% a year."""
    return 0.02 < 12 * share < 0.2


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
    """The area or, where it is missing, the median of the homes with as many rooms."""
    area = homes["area"]
    if area.isna().any():
        for count in ("bedrooms", "rooms"):
            area = area.fillna(homes["area"].groupby(homes[count]).transform("median"))
    return area.fillna(area.median()).fillna(1)


def _groupings(homes: pd.DataFrame) -> list[pd.Series]:
    """From the widest to the narrowest, so that each refines the last."""
    region, town, district, block = (map_cells(homes, side) for side in (0.5, 0.1, 0.02, 0.005))
    wide = [homes["date"].dt.year, homes["city"], homes["property_type"], region, town]
    narrow = [homes["neighborhood"], homes["postal_code"], district, block]
    size_without_area = homes["bedrooms"].where(homes["area"].isna())
    return [groups for groups in (*wide, *narrow, size_without_area) if groups.notna().any()]
