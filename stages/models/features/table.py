"""The feature table, which `scale` writes and every model reads. It has a row for each listing.

A feature made from one of the listing's columns is named `kind:column`:

    plain:      scaled by z-score or min-max and nothing else, for the line and the linear model
    number:     logged if skewed, clipped and standardised; missing values stay missing
    missing:    1 where a number that is often missing is missing
    category:   a level's rank by frequency, from 0; -1 if missing or never seen

The other features:

    years               the listing's date, in years since the newest date in the data
    asking              1 for an asking price in a market that also has sales
    text                title, description and other prose, if there is any
    east, north         km from the market's centre; these and the next three need coordinates
    location_error_km   0 for stated coordinates, else the radius of the place that stands in
    bad_coordinates     the stated coordinates were too far off to use
    cell                the number of a small patch of the map; -1 if the home cannot be placed

And, for the market's own listings:

    price, log_price    scaled like a plain column; the log of its ratio to the typical price
    first_price, first_log_price, first_years   the same before any change of the price
    priced_years        since when the present price is known
    home, group         numbers for `home_id` and `home_group`
    fold                for cross-validation; the same throughout a group
    trains              whether the models may learn from this row
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

FOLDS = 5
MAD_TO_STD = 1.4826  # for a normal distribution
Z_95 = 1.96  # standard errors on each side of a 95% interval

# From the narrowest to the widest.
PLACES = ("address", "street", "postal_code", "neighborhood", "postal_district", "city")
POSITION = ["east", "north", "location_error_km"]


class Estimates(NamedTuple):
    """What every model answers, for each of some homes."""

    log_price: np.ndarray
    spread: np.ndarray  # its uncertainty relative to other homes'; `Ranges` gives that a size

    def of(self, rows: np.ndarray) -> "Estimates":
        return Estimates(self.log_price[rows], self.spread[rows])


def names(features: pd.DataFrame, kind: str) -> list[str]:
    """The columns of one kind."""
    return [name for name in features.columns if name.startswith(f"{kind}:")]


def origin(name: str) -> str:
    """The listings' column that a feature comes from."""
    return name.split(":", 1)[-1]


def matrix(features: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Some standardised columns, with their mean, 0, in place of missing values."""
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
    is_first_of_home = np.diff(home[order], prepend=-1) != 0
    return np.sort(rows[order[is_first_of_home]])


def training_rows(features: pd.DataFrame) -> pd.DataFrame:
    """The rows at `representatives`. Throughout the models, this table is called `known`."""
    return features.iloc[representatives(features)]


def sample(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the rows, the same ones every time."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def robust_std(values: np.ndarray) -> float:
    """The standard deviation that the median absolute deviation implies."""
    return float(MAD_TO_STD * np.median(np.abs(values - np.median(values))))
