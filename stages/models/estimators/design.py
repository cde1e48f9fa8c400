"""A regression's columns, with categories kept as codes so that many levels cost little."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from stages.models.estimators.descent import Moments


class Design(NamedTuple):
    """Weights are ordered as: the dense columns, each category's levels, the intercept."""

    dense: np.ndarray
    codes: np.ndarray  # a column a category; codes that have no weight are ignored
    levels: list[int]  # how many of each category's first levels have a weight

    def moments(self, target: np.ndarray, weights: np.ndarray | None = None) -> Moments:
        root = np.ones(len(target)) if weights is None else np.sqrt(weights)
        dense, target = self.dense * root[:, None], target * root
        dummies = self._dummies(root)
        across = dummies.T @ dense
        xx = np.block([[dense.T @ dense, across.T], [across, (dummies.T @ dummies).toarray()]])
        return Moments(xx, np.append(target @ dense, target @ dummies), float(target @ target))

    def _dummies(self, values: np.ndarray) -> sparse.csr_array:
        codes = np.column_stack([self.codes, np.zeros(len(values), np.int32)])
        levels = np.array([*self.levels, 1])
        weighted = (codes >= 0) & (codes < levels)
        counts = weighted.sum(axis=1)
        columns = (codes + np.cumsum(levels) - levels)[weighted]
        layout = (np.repeat(values, counts), columns, np.append(0, np.cumsum(counts)))
        return sparse.csr_array(layout, shape=(len(values), levels.sum()))

    def level_weights(self, weights: np.ndarray) -> list[np.ndarray]:
        return np.split(weights[self.dense.shape[1] :], np.cumsum(self.levels, dtype=int))[:-1]

    def apply(self, weights: np.ndarray) -> np.ndarray:
        one_group = np.zeros(self.dense.shape[1] + len(self.levels), int)
        return self.sums(weights, one_group, 1)[:, 0] + weights[-1]

    def sums(self, weights: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """What each group of columns adds to each row, given each column's group."""
        width = self.dense.shape[1]
        grouped = np.zeros((width, count))
        grouped[np.arange(width), groups[:width]] = weights[:width]
        sums = np.asfortranarray(self.dense @ grouped)
        for codes, levels, group in zip(
            self.codes.T, self.level_weights(weights), groups[width:], strict=True
        ):
            sums[:, group] += np.append(levels, 0)[np.minimum(codes, len(levels))]
        return sums


def common_levels(codes: pd.Series, fewest_homes: int, most: int) -> int:
    """How many of a category's first levels to give a weight. Commoner levels come first."""
    counts = np.bincount(codes[codes >= 0])
    return int(np.count_nonzero(counts[:most] >= fewest_homes))
