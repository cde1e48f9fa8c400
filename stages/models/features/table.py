"""The table of model space, which `scale` writes and every model reads.

Columns that come from a listing's own are named `kind:column`:

    plain:      scaled by z-score or min-max and nothing else, for the line and the linear model
    number:     logged if skewed, clipped and standardised; gaps stay empty
    gap:        1 where a number that is often missing is missing
    category:   a level's rank by frequency, from 0; -1 if missing or never seen

Where the market has coordinates there are `east`, `north` and `vagueness` (in km), `cell` (a patch
of the map) and `astray` (the stated position was too far off to use). The rest are `years` (since
the valuation date), `asking` (1 for an asking price in a market that also has sales) and `text`.
Listings also have `price` (scaled like a plain column), `log_price`, `home`, `fold` and `trains`.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

FOLDS = 5

# From the narrowest to the widest.
PLACES = ("address", "street", "postal_code", "neighborhood", "postal_district", "city")
POSITION = ["east", "north", "location_error_km"]


class Estimates(NamedTuple):
    """What every model answers, for each of some homes."""

    log_price: np.ndarray
    spread: np.ndarray  # how uncertain it is beside the others; `Ranges` gives that a size

    def of(self, rows: np.ndarray) -> "Estimates":
        return Estimates(self.log_price[rows], self.spread[rows])


def names(features: pd.DataFrame, kind: str) -> list[str]:
    """The columns of one kind."""
    return [name for name in features.columns if name.startswith(f"{kind}:")]


def origin(name: str) -> str:
    """The listings' column that a feature comes from."""
    return name.split(":", 1)[-1]


def matrix(features: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Some standardised columns, with the average in their gaps."""
    values = features[columns].to_numpy(np.float32, copy=True)
    values[np.isnan(values)] = 0
    return values


def main_place(features: pd.DataFrame) -> str | None:
    """The category that best says which part of the market a home is in."""
    wanted = ("neighborhood", "postal_code", "city")
    return next((f"category:{name}" for name in wanted if f"category:{name}" in features), None)


def representatives(features: pd.DataFrame) -> np.ndarray:
    """One row for each home that is learned from: a sale if it has one, and then the newest."""
    rows = np.flatnonzero(features["trains"])
    home, asking, years = (features[name].to_numpy()[rows] for name in ("home", "asking", "years"))
    order = np.lexsort((-years, asking, home))
    return np.sort(rows[order[np.diff(home[order], prepend=-1) != 0]])


def training_rows(features: pd.DataFrame) -> pd.DataFrame:
    """The known homes: the rows at `representatives`."""
    return features.iloc[representatives(features)]


def sample(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the rows, the same ones every time."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def robust_std(values: np.ndarray) -> float:
    """The standard deviation that the middle of the values implies, whatever their tails do."""
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


def without_own(
    distances: np.ndarray, neighbours: np.ndarray, own: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A search's results less one for each row: the row's own home if it is there, or the last."""
    kept = np.argsort(neighbours == own[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(distances, kept, 1), np.take_along_axis(neighbours, kept, 1)


spread = robust_std  # until its callers have switched
