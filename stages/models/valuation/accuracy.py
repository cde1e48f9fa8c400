"""How close estimates are to prices, in the statistician's measures and the assessor's (IAAO)."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Column: TypeAlias = pd.Series | np.ndarray

MEASURES = ("mdape", "mape", "within10", "within20", "r2", "median_ratio", "cod", "prd", "prb")


def accuracy(
    price: Column, estimate: Column, low: Column | None = None, high: Column | None = None
) -> dict[str, Any]:
    """The measures over every row that has both. One that is undefined there is None."""
    price, estimate = np.asarray(price, float), np.asarray(estimate, float)
    scored = (price > 0) & (estimate > 0)
    price, estimate = price[scored], estimate[scored]
    measures = dict.fromkeys(MEASURES if low is None else (*MEASURES, "coverage", "width"), np.nan)
    if scored.any():
        measures |= _errors(price, estimate) | _ratio_study(price, estimate)
        if low is not None:
            low, high = np.asarray(low, float)[scored], np.asarray(high, float)[scored]
            measures["coverage"] = 100 * np.mean((low <= price) & (price <= high))
            measures["width"] = 100 * np.median((high - low) / estimate)
    defined = {name: float(x) if np.isfinite(x) else None for name, x in measures.items()}
    return {"rows": len(price), **defined}


def accuracy_by(
    groups: pd.Series,
    price: Column,
    estimate: Column,
    low: Column | None = None,
    high: Column | None = None,
    most: int = 30,
) -> pd.DataFrame:
    """The measures for each of the largest groups, in the groups' own order."""
    columns = [np.asarray(x, float) for x in (price, estimate, low, high) if x is not None]
    codes, labels = pd.factorize(groups, sort=True)
    codes = np.where((columns[0] > 0) & (columns[1] > 0), codes, -1)
    sizes = np.bincount(codes[codes >= 0])
    largest = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))]
    rows = [
        {"group": labels[code], **accuracy(*(column[codes == code] for column in columns))}
        for code in np.sort(largest)
    ]
    return pd.DataFrame(rows, columns=["group", *accuracy(*(column[:0] for column in columns))])


def _errors(price: np.ndarray, estimate: np.ndarray) -> dict[str, float]:
    percent = 100 * np.abs(estimate / price - 1)
    return {
        "mdape": np.median(percent),
        "mape": percent.mean(),
        "within10": 100 * np.mean(percent <= 10),
        "within20": 100 * np.mean(percent <= 20),
        "r2": 1 - np.square(estimate - price).mean() / (price.var() or np.nan),
    }


def _ratio_study(price: np.ndarray, estimate: np.ndarray) -> dict[str, float]:
    ratio = estimate / price
    median = np.median(ratio)
    value = np.log2((estimate / median + price) / 2)
    return {
        "median_ratio": median,
        "cod": 100 * np.abs(ratio - median).mean() / median,
        "prd": ratio.mean() / (estimate.sum() / price.sum()),
        "prb": np.mean((value - value.mean()) * (ratio / median - 1)) / (value.var() or np.nan),
    }
