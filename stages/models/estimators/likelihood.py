"""The gradient and curvature of the marginal likelihood in the kernel's log parameters.

With P the precision matrix, w = P·prices, and D the derivative of the covariance by one parameter,
the gradient is (wᵀDw − trace(PD)) / 2. The curvature is taken as (Dw)ᵀP(D′w) / 2: the "average
information" of Gilmour, Thompson and Cullis (1995), which costs little more than the gradient.
"""

from typing import NamedTuple

import numpy as np

from stages.models.estimators.kernel import LEAST_NOISE, LINEAR, SMOOTH, Kernel, Term, invert
from stages.models.estimators.kernel_inputs import KernelInputs

OUTLIER_Z = 2  # a price counts for less once its leave-one-out error exceeds this many deviations


class Derivatives(NamedTuple):
    """Parameters are in the order: the scales of each term in use, then the noise weights."""

    gradient: np.ndarray
    curvature: np.ndarray
    outlier_variance: np.ndarray  # the extra noise to give each price at the next step


def derivatives(
    kernel: Kernel, homes: KernelInputs, target: np.ndarray, outlier_variance: np.ndarray
) -> Derivatives:
    distances, noise = homes.pairwise_distances(homes), kernel.noise(homes)
    for matrix in distances:
        np.fill_diagonal(matrix, 0)
    terms = list(kernel.distance_terms(homes, homes, distances))
    covariance = kernel.linear_term(homes, homes, distances)
    for term in terms:
        covariance += term.covariance
    precision = invert(covariance, noise + outlier_variance)
    target, outlier_variance = _shrink_outliers(precision, target, outlier_variance)

    by = _CovarianceDerivatives(kernel, homes.dense, distances, precision, precision @ target)
    table = np.hstack([by.linear_term(), *map(by.distance_term, terms), by.noise(noise)])
    products, traces = table[:-1], table[-1]
    gradient = (by.weights @ products - traces) / 2
    return Derivatives(gradient, products.T @ (precision @ products) / 2, outlier_variance)


def _shrink_outliers(
    precision: np.ndarray, target: np.ndarray, outlier_variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Move newly found outliers toward their estimates, so that they do not steer this step."""
    error = precision @ target / precision.diagonal()  # leave-one-out
    variance = np.maximum(1 / precision.diagonal() - outlier_variance, LEAST_NOISE)
    updated = np.maximum(error**2 - OUTLIER_Z**2 * variance, 0) / 2
    before, after = variance + outlier_variance, variance + np.maximum(outlier_variance, updated)
    return target - error * (1 - np.sqrt(before / after)), updated


class _CovarianceDerivatives(NamedTuple):
    """Each method gives one column for each of its parameters: Dw, and below it trace(PD)."""

    kernel: Kernel
    x: np.ndarray
    distances: np.ndarray
    precision: np.ndarray
    weights: np.ndarray

    def linear_term(self) -> np.ndarray:
        x, w, precision = self.x, self.weights, self.precision
        constant = np.append(np.full(len(w), w.sum()), precision.sum())
        dense = np.vstack([x * (w @ x), ((precision @ x) * x).sum(axis=0)])
        pairwise = constant[:, None] - self._pairwise(np.ones_like(precision), precision)
        return 2 * self._by_log_scales(LINEAR, constant, dense, pairwise)

    def distance_term(self, term: Term) -> np.ndarray:
        x, w, precision = self.x, self.weights, self.precision
        whole = np.append(term.covariance @ w, np.vdot(precision, term.covariance))
        amplitude = 2 * whole / self.kernel.scales[term.row, 0] ** 2
        # Twice the rate at which the covariance falls with the squared distance.
        rate = term.decay if term.row == SMOOTH else term.decay / term.distance
        np.fill_diagonal(rate, 0)
        # For one column, D is rate · (xᵢ − xⱼ)². Expanding the square serves all columns at once.
        rate_by_precision, xw = precision * rate, x * w[:, None]
        products = x * (x * (rate @ w)[:, None] - 2 * (rate @ xw)) + rate @ (x * xw)
        traces = rate_by_precision.sum(axis=0) @ (x * x) - ((rate_by_precision @ x) * x).sum(axis=0)
        dense = np.vstack([products, 2 * traces])
        pairwise = self._pairwise(rate, rate_by_precision)
        return self._by_log_scales(term.row, amplitude, -dense, -pairwise)

    def noise(self, noise: np.ndarray) -> np.ndarray:
        numbers = self.x[:, : len(self.kernel.encoding.numbers)]
        diagonals = 2 * (noise - LEAST_NOISE)[:, None] * np.insert(numbers, 0, 1, axis=1)
        return np.vstack([diagonals * self.weights[:, None], self.precision.diagonal() @ diagonals])

    def _pairwise(self, rate: np.ndarray, rate_by_precision: np.ndarray) -> np.ndarray:
        products = np.einsum("kij,ij->ik", self.distances, rate * self.weights)
        return np.vstack([products, np.tensordot(self.distances, rate_by_precision)])

    def _by_log_scales(
        self, row: int, amplitude: np.ndarray, dense: np.ndarray, pairwise: np.ndarray
    ) -> np.ndarray:
        """Sum the columns of each one-hot category, and apply the chain rule for logs."""
        encoding = self.kernel.encoding
        belongs = np.eye(len(encoding.dense_features), dtype=np.float32)[encoding.feature_of_column]
        return (
            np.column_stack([amplitude, dense @ belongs, pairwise]) * self.kernel.scales[row] ** 2
        )
