"""The rule of thumb that the models must beat: the neighbourhood's median price per area."""

import numpy as np
import pandas as pd

from stages.models.features.scaler import Scaler
from stages.models.features.table import FOLDS, main_place

FEWEST_IN_PLACE = 3  # homes; with fewer, the whole market's median is used


def baseline_log_prices(features: pd.DataFrame, scaler: Scaler) -> np.ndarray:
    """Each row's estimate by the other folds' prices. It is missing for a row with no area."""
    if "area" not in scaler.numbers:
        return np.full(len(features), np.nan)
    area = scaler.numbers["area"].plain.real(features["plain:area"].to_numpy())
    per_area = (np.exp(features["log_price"]) / area).where(features["trains"])
    place = features.get(main_place(features) or "cell", pd.Series(-1, features.index))
    local = np.full(len(features), np.nan)
    for fold in range(FOLDS):
        held_out = (features["fold"] == fold).to_numpy()
        others = per_area[~held_out].dropna()
        by_place = others.groupby(place)
        medians = by_place.median()[by_place.size() >= FEWEST_IN_PLACE].drop(-1, errors="ignore")
        local[held_out] = place[held_out].map(medians).fillna(others.median())
    return np.log(local * area)
