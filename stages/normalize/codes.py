"""Whole numbers that stand for values, so that a million rows are compared as arrays."""

import numpy as np
import pandas as pd


def codes(values: pd.Series, sort: bool = False) -> np.ndarray:
    """Equal for equal values; -1 for a missing one."""
    return pd.factorize(values, sort=sort)[0]


def combined(*keys: np.ndarray) -> np.ndarray:
    """Equal where all the keys are equal; -1 where any of them is -1."""
    result = keys[0].astype(np.int64)
    for key in keys[1:]:
        is_whole = (result >= 0) & (key >= 0)
        merged = result[is_whole] * (int(key.max(initial=0)) + 1) + key[is_whole]
        result = np.full(len(key), -1)
        result[is_whole] = pd.factorize(merged)[0]
    return result
