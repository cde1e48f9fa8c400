"""The Gaussian process's kernel: the covariance between two homes' prices.

It is a sum of four terms. Each has a row of `Kernel.scales`: its amplitude, then one scale for
each dense feature and each pairwise feature of the encoding. A larger scale matters more.

    LINEAR   each feature adds its own effect, as does each shared street, district or word
    SMOOTH   homes with similar features have similar prices (Matérn 3/2)
    SPATIAL  so do homes that stand close together (exponential)
    LOCAL    and most of all those that are both close and similar (exponential, short range)

The matrices are in single precision, which is twice as fast. The noise keeps them well conditioned.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy.linalg import lapack

from stages.models.estimators.kernel_inputs import KernelEncoding, KernelInputs

LINEAR, SMOOTH, SPATIAL, LOCAL = range(4)
ROWS_IN_CACHE = 176  # a strip of this many rows stays in the processor's cache through all terms
LEAST_NOISE = 0.005  # a variance, so that two identical listings may still differ in price
NOISE_RANGE = 1.5  # how far a home's features can move the log of its noise
# A floor that hides rounding errors, and the square root's infinite slope at 0.
LEAST_SQUARED_DISTANCE = 1e-4
# Added to the diagonal in turn when rounding makes a matrix of near copies singular.
JITTERS = (0, 0.01, 0.1, 1, 10, 100, 1000, 10_000)


class Term(NamedTuple):
    """One distance-based term, for every pair of homes."""

    row: int  # of `Kernel.scales`
    covariance: np.ndarray
    decay: np.ndarray  # amplitude² · exp(-distance)
    distance: np.ndarray


class Kernel(Struct):
    encoding: KernelEncoding
    scales: np.ndarray
    noise_weights: np.ndarray  # the noise's log deviation: a constant, then a slope for each number

    def noise(self, homes: KernelInputs) -> np.ndarray:
        """The variance of each home's price that no other home can explain."""
        numbers = homes.dense[:, : len(self.encoding.numbers)]
        by_features = (numbers @ self.noise_weights[1:]).clip(-NOISE_RANGE, NOISE_RANGE)
        variance = np.exp(2 * (self.noise_weights[0] + by_features))
        return (variance + LEAST_NOISE).astype(np.float32)

    def variance(self, homes: KernelInputs) -> np.ndarray:
        """Each home's covariance with itself."""
        dense, pairwise = self._scales_of(LINEAR)
        amplitudes = np.square(self.scales[:, 0])
        amplitudes[[SPATIAL, LOCAL]] *= np.exp(-np.sqrt(LEAST_SQUARED_DISTANCE))
        return _squared_norms(homes.dense * dense) + float(pairwise.sum() + amplitudes.sum())

    def between(self, homes: KernelInputs, others: KernelInputs) -> np.ndarray:
        return np.vstack([self._strip(homes.take(rows), others) for rows in _strips(homes)])

    def among(self, homes: KernelInputs) -> np.ndarray:
        """The covariance matrix of the homes. It is symmetric, so only half is computed."""
        covariance = np.empty((len(homes.dense), len(homes.dense)), np.float32)
        for rows in _strips(homes):
            strip = self._strip(homes.take(rows), homes.take(slice(rows.stop)))
            covariance[rows, : rows.stop] = strip
            covariance[: rows.stop, rows] = strip.T
        np.fill_diagonal(covariance, self.variance(homes))
        return covariance

    def linear_term(
        self, homes: KernelInputs, others: KernelInputs, distances: np.ndarray
    ) -> np.ndarray:
        dense, pairwise = self._scales_of(LINEAR)
        total = (homes.dense * dense**2) @ others.dense.T
        total += self.scales[LINEAR, 0] ** 2 + pairwise.sum()
        if pairwise.any():
            total -= np.tensordot(pairwise, distances, 1)
        return total

    def distance_terms(
        self, homes: KernelInputs, others: KernelInputs, distances: np.ndarray
    ) -> Iterator[Term]:
        """The terms after LINEAR, except those with an amplitude of 0."""
        for row in np.flatnonzero(self.scales[:, 0])[1:]:
            dense, pairwise = self._scales_of(row)
            squared = np.tensordot(pairwise, distances, 1)
            if dense.any():
                a, b = homes.dense * dense, others.dense * dense
                squared -= (2 * a) @ b.T
                squared += _squared_norms(a)[:, None]
                squared += _squared_norms(b)
            np.maximum(squared, LEAST_SQUARED_DISTANCE, out=squared)
            distance = np.sqrt(squared, out=squared)
            decay = np.subtract(2 * np.log(self.scales[row, 0]), distance)
            np.exp(decay, out=decay)
            yield Term(row, decay + decay * distance if row == SMOOTH else decay, decay, distance)

    def _strip(self, homes: KernelInputs, others: KernelInputs) -> np.ndarray:
        distances = homes.pairwise_distances(others)
        covariance = self.linear_term(homes, others, distances)
        for term in self.distance_terms(homes, others, distances):
            covariance += term.covariance
        return covariance

    def _scales_of(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """A term's scale for each dense column, and its squared scale for each pairwise feature."""
        scales, width = self.scales[row, 1:], len(self.encoding.dense_features)
        return scales[self.encoding.feature_of_column], np.square(scales[width:])


def invert(covariance: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The precision matrix: the inverse of the covariance with the noise on its diagonal."""
    for jitter in JITTERS:
        noisy = covariance.copy()
        np.fill_diagonal(noisy, covariance.diagonal() + noise + jitter)
        factor, failed_at = lapack.spotrf(noisy.T, lower=True, overwrite_a=True)
        if not failed_at:
            lower = lapack.spotri(factor, lower=True, overwrite_c=True)[0]
            inverse = lower + lower.T
            np.fill_diagonal(inverse, lower.diagonal())
            return inverse.T
    raise np.linalg.LinAlgError("the covariance is not positive definite")


def _strips(homes: KernelInputs) -> list[slice]:
    return [slice(at, at + ROWS_IN_CACHE) for at in range(0, len(homes.dense), ROWS_IN_CACHE)]


def _squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
