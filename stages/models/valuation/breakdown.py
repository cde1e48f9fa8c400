"""An estimate as parts in money that add up to it."""

import numpy as np
import pandas as pd

from stages.models.features.table import PLACES, origin

LABELS = {
    "part_typical": "Typical home",
    "part_size": "Size",
    "part_rooms": "Rooms and parking",
    "part_location": "Location",
    "part_age": "Age",
    "part_features": "Type and features",
    "part_date": "Date",
    "part_asking": "Asking price, not sale price",
    "part_other": "Similar homes and other details",
}
GROUPS = list(LABELS)[1:-1]

_BY_COLUMN = {
    **dict.fromkeys(("rooms", "bedrooms", "bathrooms", "parking"), "part_rooms"),
    **dict.fromkeys(PLACES, "part_location"),
    "year_built": "part_age",
}
_BY_FEATURE = {
    **dict.fromkeys(("cell", "east", "north"), "part_location"),
    "years": "part_date",
    "asking": "part_asking",
}


def groups_of(features: list[str]) -> np.ndarray:
    """The position in GROUPS of the part that each feature counts toward."""
    return np.array(
        [GROUPS.index(_BY_FEATURE.get(name) or _part(origin(name))) for name in features], int
    )


def _part(column: str) -> str:
    return "part_size" if is_area(column) else _BY_COLUMN.get(column, "part_features")


def is_area(column: str) -> bool:
    return column == "area" or column.endswith("_area")


def in_money(log_parts: np.ndarray, typical: float, estimate: np.ndarray) -> np.ndarray:
    """Turn factors into amounts, in a way that does not depend on their order.

    Each gets its share of the logarithmic mean of the typical price and the estimate.
    """
    ratio = np.log(estimate / typical)
    ratio[ratio == 0] = 1e-12
    return log_parts * (typical * np.expm1(ratio) / ratio)[:, None]


def breakdown(
    amounts: np.ndarray, typical: float, estimate: np.ndarray, decimals: int
) -> pd.DataFrame:
    typical, amounts = round(typical, decimals), amounts.round(decimals)
    other = (estimate - typical - amounts.sum(axis=1)).round(decimals)
    # What rounding alone leaves over is no finding, and goes to the largest part.
    crumbs = np.where(np.abs(other) < len(LABELS) / 2 / 10**decimals, other, 0)
    amounts[np.arange(len(amounts)), np.abs(amounts).argmax(axis=1)] += crumbs
    parts = np.column_stack([np.full(len(estimate), typical), amounts, other - crumbs])
    return pd.DataFrame(parts.round(decimals) + 0.0, columns=list(LABELS))
