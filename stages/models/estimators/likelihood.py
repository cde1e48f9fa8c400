"""The slope and the curvature of the prices' likelihood in the kernel's parameters.

With P the inverse covariance, w = P·prices, and D the change of the covariance with one parameter,
the slope is (wᵀDw − trace(PD)) / 2. The curvature is taken as (Dw)ᵀP(D′w) / 2: the "average
information" of Gilmour, Thompson and Cullis (1995), which costs little more than the slope.
"""

from typing import NamedTuple

import numpy as np

from stages.models.estimators.kernel import LEAST_NOISE, LINEAR, SMOOTH, Kernel, Term, invert
from stages.models.estimators.kernel_inputs import Traits

ODD = 2  # deviations from its neighbours beyond which a price counts for less


class Slope(NamedTuple):
    """By the log scales of the terms in use, then by the noise weights."""

    gradient: np.ndarray
    curvature: np.ndarray
    distrust: np.ndarray  # the noise to add to odd prices next time


def slope(kernel: Kernel, homes: Traits, target: np.ndarray, distrust: np.ndarray) -> Slope:
    differences, noise = homes.differences(homes), kernel.noise(homes)
    np.einsum("kii->ki", differences)[:] = 0
    terms = list(kernel.terms(homes, homes, differences))
    total = sum((term.covariance for term in terms), kernel.linear(homes, homes, differences))
    precision = invert(total, noise + distrust)
    target, distrust = _tempered(precision, target, distrust)

    changes = _Changes(kernel, homes.dense, differences, precision, precision @ target)
    table = np.hstack([changes.by_linear(), *map(changes.by_term, terms), changes.by_noise(noise)])
    moves, traces = table[:-1], table[-1]
    gradient = (changes.weights @ moves - traces) / 2
    return Slope(gradient, moves.T @ (precision @ moves) / 2, distrust)


def _tempered(
    precision: np.ndarray, target: np.ndarray, distrust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Draw newly odd prices toward their neighbours', so that they do not steer this step."""
    error = precision @ target / precision.diagonal()
    variance = np.maximum(1 / precision.diagonal() - distrust, LEAST_NOISE)
    updated = np.maximum(error**2 - ODD**2 * variance, 0) / 2
    belief = np.sqrt((variance + distrust) / (variance + np.maximum(distrust, updated)))
    return target - error * (1 - belief), updated


class _Changes(NamedTuple):
    """Each method gives a column for each of some parameters: Dw, and below it trace(PD)."""

    kernel: Kernel
    x: np.ndarray
    differences: np.ndarray
    precision: np.ndarray
    weights: np.ndarray

    def by_linear(self) -> np.ndarray:
        x, w, precision = self.x, self.weights, self.precision
        constant = np.append(np.full(len(w), w.sum()), precision.sum())
        dense = np.vstack([x * (w @ x), ((precision @ x) * x).sum(axis=0)])
        layers = constant[:, None] - self._by_layers(np.ones_like(precision), precision)
        return 2 * self._by_scales(LINEAR, constant, dense, layers)

    def by_term(self, term: Term) -> np.ndarray:
        x, w, precision = self.x, self.weights, self.precision
        whole = np.append(term.covariance @ w, np.vdot(precision, term.covariance))
        # Twice the rate at which the covariance falls with the squared distance.
        fall = term.decay if term.row == SMOOTH else term.decay / term.distance
        np.fill_diagonal(fall, 0)
        held, xw = precision * fall, x * w[:, None]
        moves = x * (x * (fall @ w)[:, None] - 2 * (fall @ xw)) + fall @ (x * xw)
        traces = 2 * (held.sum(axis=0) @ (x * x) - ((held @ x) * x).sum(axis=0))
        dense, layers = np.vstack([moves, traces]), self._by_layers(fall, held)
        amplitude = 2 * whole / self.kernel.scales[term.row, 0] ** 2
        return self._by_scales(term.row, amplitude, -dense, -layers)

    def by_noise(self, noise: np.ndarray) -> np.ndarray:
        numbers = self.x[:, : len(self.kernel.encoding.numbers)]
        change = 2 * (noise - LEAST_NOISE)[:, None] * np.insert(numbers, 0, 1, axis=1)
        return np.vstack([change * self.weights[:, None], self.precision.diagonal() @ change])

    def _by_layers(self, factor: np.ndarray, times_precision: np.ndarray) -> np.ndarray:
        moves = np.einsum("kij,ij->ik", self.differences, factor * self.weights)
        return np.vstack([moves, np.tensordot(self.differences, times_precision)])

    def _by_scales(
        self, row: int, amplitude: np.ndarray, dense: np.ndarray, layers: np.ndarray
    ) -> np.ndarray:
        encoding = self.kernel.encoding
        columns = dense @ np.eye(len(encoding.columns), dtype=np.float32)[encoding.column_of]
        return np.column_stack([amplitude, columns, layers]) * self.kernel.scales[row] ** 2
