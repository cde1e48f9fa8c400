"""How close estimates are to prices, in the statistician's measures and the assessor's (IAAO)."""

from typing import NotRequired, TypeAlias, TypedDict, cast

import numpy as np
import pandas as pd

Column: TypeAlias = pd.Series | np.ndarray

# A price this many times above or below its estimate is a typing error or a placeholder. One such
# row would decide every measure that is a mean.
GROSS_ERROR_FACTOR = 5
MEASURES = ("mdape", "mape", "within10", "within20", "r2", "median_ratio", "cod", "prd", "prb")


class Accuracy(TypedDict):
    """Errors and shares are in percent. A measure that is undefined for the rows is None."""

    rows: int
    gross_errors: int  # rows that mape, r2, cod, prd and prb leave out; the others count them
    mdape: float | None  # median absolute error
    mape: float | None  # mean absolute error
    within10: float | None
    within20: float | None
    r2: float | None
    median_ratio: float | None  # of estimate to price
    cod: float | None  # coefficient of dispersion
    prd: float | None  # price-related differential
    prb: float | None  # price-related bias
    coverage: NotRequired[float | None]  # prices inside their range
    width: NotRequired[float | None]  # the median range, against its estimate


def accuracy(
    price: Column, estimate: Column, low: Column | None = None, high: Column | None = None
) -> Accuracy:
    """The measures over every row that has both a price and an estimate."""
    price, estimate = np.asarray(price, float), np.asarray(estimate, float)
    scored = (price > 0) & (estimate > 0)
    price, estimate = price[scored], estimate[scored]
    is_gross = np.abs(np.log(estimate / price)) > np.log(GROSS_ERROR_FACTOR)

    measures = dict.fromkeys(MEASURES if low is None else (*MEASURES, "coverage", "width"), np.nan)
    if scored.any():
        measures |= _medians_and_shares(price, estimate)
        if low is not None:
            low, high = np.asarray(low, float)[scored], np.asarray(high, float)[scored]
            measures["coverage"] = 100 * np.mean((low <= price) & (price <= high))
            measures["width"] = 100 * np.median((high - low) / estimate)
    if not is_gross.all():
        measures |= _means(price[~is_gross], estimate[~is_gross])
    defined = {name: float(x) if np.isfinite(x) else None for name, x in measures.items()}
    return cast(Accuracy, {"rows": len(price), "gross_errors": int(is_gross.sum()), **defined})


def accuracy_by(
    groups: pd.Series,
    price: Column,
    estimate: Column,
    low: Column | None = None,
    high: Column | None = None,
    most: int = 30,
) -> pd.DataFrame:
    """The measures for each of the `most` largest groups, in the groups' own order."""
    columns = [np.asarray(x, float) for x in (price, estimate, low, high) if x is not None]
    codes, labels = pd.factorize(groups, sort=True)
    is_scored = (columns[0] > 0) & (columns[1] > 0)
    codes = np.where(is_scored, codes, -1)
    sizes = np.bincount(codes[codes >= 0])
    largest = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))]
    rows = [
        {"group": labels[code], **accuracy(*(column[codes == code] for column in columns))}
        for code in np.sort(largest)
    ]
    measures = accuracy(*(column[:0] for column in columns))  # names the columns of an empty table
    return pd.DataFrame(rows, columns=["group", *measures])


def _medians_and_shares(price: np.ndarray, estimate: np.ndarray) -> dict[str, float]:
    percent = 100 * np.abs(estimate / price - 1)
    return {
        "mdape": np.median(percent),
        "within10": 100 * np.mean(percent <= 10),
        "within20": 100 * np.mean(percent <= 20),
        "median_ratio": np.median(estimate / price),
    }


def _means(price: np.ndarray, estimate: np.ndarray) -> dict[str, float]:
    ratio = estimate / price
    median = np.median(ratio)
    # The price-related bias is the slope of the ratio on the log of this proxy for value.
    value = np.log2((estimate / median + price) / 2)
    return {
        "mape": 100 * np.abs(ratio - 1).mean(),
        "r2": 1 - np.square(estimate - price).mean() / (price.var() or np.nan),
        "cod": 100 * np.abs(ratio - median).mean() / median,
        "prd": ratio.mean() / (estimate.sum() / price.sum()),
        "prb": np.mean((value - value.mean()) * (ratio / median - 1)) / (value.var() or np.nan),
    }
