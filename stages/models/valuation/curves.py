"""What one fact adds to an estimate, as a curve fitted to the model's answers.

Asking the model about every fact of every listing would take far longer than training it. So it is
asked about a sample, and the curve carries its average answer over to all listings.
"""

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.features.table import origin
from stages.models.valuation.what_if import Response

KNOTS, DATE_KNOTS = 5, 13  # a market's prices turn more often over time than over any other fact
MOST_LEVELS = 30  # of a category; the rarer ones share the effect of a missing value
LEAST_PENALTY = 1e-9  # keeps the equations solvable where the answers have no noise


class Curve(Struct):
    """Piecewise linear in one feature, and zero for the typical home."""

    column: str  # of the listings
    feature: str
    knots: np.ndarray  # for a category, its codes
    heights: np.ndarray
    if_missing: float

    def at(self, features: pd.DataFrame) -> np.ndarray:
        values = _values(features, self.feature)
        heights = np.interp(values, self.knots, self.heights)
        return np.where(np.isnan(values), self.if_missing, heights)

    @classmethod
    def fit(cls, column: str, feature: str, response: Response, typical: pd.DataFrame) -> "Curve":
        """`typical` holds the typical home's features, in one row."""
        before, after = _values(response.before, feature), _values(response.after, feature)
        seen = np.unique(np.append(before, after))
        seen = seen[~np.isnan(seen)] if np.isfinite(seen).any() else np.zeros(1)
        if feature.startswith("category:"):
            knots = np.arange(MOST_LEVELS, dtype=float)
            shapes = np.eye(len(knots))  # a weight for each level
        else:
            shares = np.linspace(0, 1, DATE_KNOTS if feature == "years" else KNOTS)
            knots = np.unique(np.quantile(seen, shares, method="nearest"))
            shapes = np.tri(len(knots), k=-1).T  # a weight for the rise from each knot to the next
            shapes -= shapes.mean(axis=1, keepdims=True)

        def design(values: np.ndarray) -> np.ndarray:
            columns = [np.nan_to_num(np.interp(values, knots, shape)) for shape in shapes]
            return np.column_stack([*columns, np.isnan(values)])

        weights = _shrunken_least_squares(design(after) - design(before), response.difference)
        at_typical = float(design(_values(typical, feature))[0] @ weights)
        heights = weights[:-1] @ shapes - at_typical
        return cls(column, feature, knots, heights, float(weights[-1]) - at_typical)


def _values(features: pd.DataFrame, feature: str) -> np.ndarray:
    """A feature's values, with NaN wherever the listing does not state it."""
    values = features[feature].to_numpy(float)
    if feature.startswith("category:"):
        return np.where((values >= 0) & (values < MOST_LEVELS), values, np.nan)
    if feature.startswith("number:"):  # a missing area holds a guess
        return np.where(features[f"plain:{origin(feature)}"].isna(), np.nan, values)
    return values


def _shrunken_least_squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Ridge regression with the ratio of noise to signal as its penalty (empirical Bayes).

    So a fact that only jolts the estimates up and down gets a flat curve.
    """
    unpenalised, _, rank, _ = np.linalg.lstsq(x, y, rcond=None)
    noise = np.square(y - x @ unpenalised).sum() / max(len(y) - rank, 1)
    signal = (y @ y - len(y) * noise) / max(np.square(x).sum(), LEAST_PENALTY)
    if signal <= 0:
        return np.zeros(x.shape[1])
    penalty = max(noise / signal, LEAST_PENALTY) * np.eye(x.shape[1])
    return np.linalg.solve(x.T @ x + penalty, x.T @ y)
