"""How alike two homes' prices are expected to be.

The covariance is a sum of four terms. Each is a row of `scales`: first its amplitude, then a
scale for each column and each pairwise layer of the encoding.

    LINEAR   each feature adds its own effect, as does each shared street, district or word
    SMOOTH   homes with similar features are priced alike (Matérn 3/2)
    PLACE    so are homes that stand close together (exponential)
    TWIN     and most of all those that are both close and similar (exponential, short range)

Single precision is enough, as the noise keeps the matrices well conditioned, and twice as fast.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy.linalg import lapack

from stages.models.estimators.kernel_inputs import Encoding, Traits

LINEAR, SMOOTH, PLACE, TWIN = range(4)
ROWS_IN_CACHE = 176  # a strip of this many rows stays in the processor's cache through all terms
LEAST_NOISE = 0.005
BLUR = 1e-4  # the least squared distance: it hides rounding, and the root's infinite slope at 0


class Term(NamedTuple):
    row: int
    covariance: np.ndarray
    decay: np.ndarray
    distance: np.ndarray


class Kernel(Struct):
    encoding: Encoding
    scales: np.ndarray
    noise_weights: np.ndarray  # of the log deviation: a constant, then one for each number

    def noise(self, homes: Traits) -> np.ndarray:
        numbers = homes.dense[:, : len(self.encoding.numbers)]
        log_deviation = self.noise_weights[0] + (numbers @ self.noise_weights[1:]).clip(-1.5, 1.5)
        return (np.exp(2 * log_deviation) + LEAST_NOISE).astype(np.float32)

    def variance(self, homes: Traits) -> np.ndarray:
        """Each home's covariance with itself."""
        dense, shared = self._split(LINEAR)
        amplitudes = np.square(self.scales[:, 0]) * [1, 1, *[np.exp(-(BLUR**0.5))] * 2]
        return _squares(homes.dense * dense) + float(shared.sum() + amplitudes.sum())

    def between(self, homes: Traits, others: Traits) -> np.ndarray:
        """The covariance of each pair."""
        return np.vstack([self._strip(homes.some(rows), others) for rows in _strips(homes)])

    def among(self, homes: Traits) -> np.ndarray:
        """The same between the homes themselves, where one half mirrors the other."""
        covariance = np.empty((len(homes.dense), len(homes.dense)), np.float32)
        for rows in _strips(homes):
            strip = self._strip(homes.some(rows), homes.some(slice(rows.stop)))
            covariance[rows, : rows.stop], covariance[: rows.stop, rows] = strip, strip.T
        np.fill_diagonal(covariance, self.variance(homes))
        return covariance

    def _strip(self, homes: Traits, others: Traits) -> np.ndarray:
        differences = homes.differences(others)
        covariance = self.linear(homes, others, differences)
        for term in self.terms(homes, others, differences):
            covariance += term.covariance
        return covariance

    def _split(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """A term's scale for each dense coordinate, and its squared scale for each layer."""
        scales, width = self.scales[row, 1:], len(self.encoding.columns)
        return scales[self.encoding.column_of], np.square(scales[width:])

    def linear(self, homes: Traits, others: Traits, differences: np.ndarray) -> np.ndarray:
        dense, shared = self._split(LINEAR)
        total = (homes.dense * dense**2) @ others.dense.T
        total += self.scales[LINEAR, 0] ** 2 + shared.sum()
        if shared.any():
            total -= np.tensordot(shared, differences, 1)
        return total

    def terms(self, homes: Traits, others: Traits, differences: np.ndarray) -> Iterator[Term]:
        """Those in use, after LINEAR."""
        for row in np.flatnonzero(self.scales[:, 0])[1:]:
            dense, layers = self._split(row)
            distance = np.tensordot(layers, differences, 1)
            if dense.any():
                a, b = homes.dense * dense, others.dense * dense
                distance -= (2 * a) @ b.T
                distance += _squares(a)[:, None]
                distance += _squares(b)
            np.sqrt(np.maximum(distance, BLUR, out=distance), out=distance)
            decay = np.subtract(2 * np.log(self.scales[row, 0]), distance)
            np.exp(decay, out=decay)
            yield Term(row, decay + decay * distance if row == SMOOTH else decay, decay, distance)


def invert(covariance: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The inverse of the covariance with the noise on its diagonal."""
    for jitter in (0, *np.logspace(-2, 4, 7)):  # rounding can tip near copies over the edge
        noisy = covariance.copy()
        np.einsum("ii->i", noisy)[:] += noise + jitter
        factor, failed_at = lapack.spotrf(noisy.T, lower=True, overwrite_a=True)
        if not failed_at:
            lower = lapack.spotri(factor, lower=True, overwrite_c=True)[0]
            inverse = lower + lower.T
            np.fill_diagonal(inverse, lower.diagonal())
            return inverse.T
    raise np.linalg.LinAlgError("the covariance is not positive definite")


def _strips(homes: Traits) -> list[slice]:
    return [slice(at, at + ROWS_IN_CACHE) for at in range(0, len(homes.dense), ROWS_IN_CACHE)]


def _squares(x: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", x, x)
