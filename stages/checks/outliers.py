"""What a home of this size, place and type roughly costs, by medians that typos cannot move."""

import numpy as np
import pandas as pd

from stages.models.features.table import sample, spread

FEWEST_IN_GROUP = 5
FEWEST_IN_CITY = 3  # enough to outvote one typo; another city can be many times dearer


def expected_prices(homes: pd.DataFrame) -> pd.Series:
    """A median polish of log price, for homes that all have a price."""
    log_price, log_area = np.log(homes["price"]), np.log(_likely_area(homes))
    residual = log_price - _elasticity(log_price, log_area) * log_area
    residual -= residual.median()
    for groups in _groupings(homes):
        members = residual.groupby(groups, sort=False)
        fewest = FEWEST_IN_CITY if groups.name == "city" else FEWEST_IN_GROUP
        residual -= members.transform("median").where(members.transform("size") >= fewest, 0)
    return np.exp(log_price - residual)


def _likely_area(homes: pd.DataFrame) -> pd.Series:
    area = homes["area"]
    if area.isna().any():
        for count in ("bedrooms", "rooms"):
            area = area.fillna(homes["area"].groupby(homes[count]).transform("median"))
    return area.fillna(area.median()).fillna(1)


def _elasticity(log_price: pd.Series, log_area: pd.Series) -> float:
    """The power of the area that leaves the least scatter. With few homes, simply 1."""
    if len(log_price) < 20:
        return 1.0
    rows = sample(np.arange(len(log_price)), 10_000)
    price, area = log_price.to_numpy()[rows], log_area.to_numpy()[rows]
    return min(np.linspace(0.5, 1.2, 8), key=lambda power: spread(price - power * area))


def _groupings(homes: pd.DataFrame) -> list[pd.Series]:
    """From the widest to the narrowest, so that each refines the last."""
    patches = [
        (homes["latitude"] / degrees).round() * 1e6 + (homes["longitude"] / degrees).round()
        for degrees in (0.5, 0.1, 0.02, 0.005)
    ]
    wide = [homes["date"].dt.year, homes["city"], homes["property_type"], *patches[:2]]
    narrow = [homes["neighborhood"], homes["postal_code"], *patches[2:]]
    unsized = homes["bedrooms"].where(homes["area"].isna())
    return [groups for groups in (*wide, *narrow, unsized) if groups.notna().any()]
