"""A regression's design matrix, with categories kept as codes so that many levels cost little."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from stages.models.estimators.descent import Moments


class Design(NamedTuple):
    """Weights are ordered as: the dense columns, each category's levels, the intercept."""

    dense: np.ndarray
    codes: np.ndarray  # a column for each category; codes that have no weight are ignored
    levels: list[int]  # how many of each category's first levels have a weight

    def moments(self, target: np.ndarray, row_weights: np.ndarray | None = None) -> Moments:
        root = np.ones(len(target)) if row_weights is None else np.sqrt(row_weights)
        dense, target = self.dense * root[:, None], target * root
        one_hot = self._one_hot(root)
        across = one_hot.T @ dense
        xx = np.block([[dense.T @ dense, across.T], [across, (one_hot.T @ one_hot).toarray()]])
        return Moments(xx, np.append(target @ dense, target @ one_hot), float(target @ target))

    def apply(self, weights: np.ndarray) -> np.ndarray:
        """Each row's weighted sum."""
        of_dense, of_levels = np.split(weights, [self.dense.shape[1]])
        return self.dense @ of_dense + self._one_hot(np.ones(len(self.dense))) @ of_levels

    def _one_hot(self, values: np.ndarray) -> sparse.csr_array:
        """The columns of the levels and of the intercept, with each row's value in place of 1."""
        codes = np.column_stack([self.codes, np.zeros(len(values), np.int32)])
        levels = np.array([*self.levels, 1])
        has_weight = (codes >= 0) & (codes < levels)
        counts = has_weight.sum(axis=1)
        columns = (codes + np.cumsum(levels) - levels)[has_weight]
        row_starts = np.append(0, np.cumsum(counts))
        shape = len(values), levels.sum()
        return sparse.csr_array((np.repeat(values, counts), columns, row_starts), shape=shape)


def common_levels(codes: pd.Series, fewest_homes: int, most: int) -> int:
    """How many of a category's first levels to give a weight. Commoner levels come first."""
    counts = np.bincount(codes[codes >= 0])
    return int(np.count_nonzero(counts[:most] >= fewest_homes))
