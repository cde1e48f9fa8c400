"""The Gaussian process solved on one block of neighbouring homes.

Besides an estimate, it describes the homes that the estimate rests on, as features for the stack.
A `_price` is such a home's log price less the estimate. A `_gap` is the same after adjusting that
price by the prior mean, for size and date.
"""

import math

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from stages.models.estimators.kernel import Kernel, invert
from stages.models.estimators.kernel_inputs import KernelInputs

SIMILAR_HOMES = 8
RELISTING_CANDIDATES = 32  # the most similar homes, among which a relisting is looked for
NEIGHBOR_COUNTS = (3, 10, 40)
# From the prior mean, which may not know the place. A whole town can be five times as dear.
GROSS_ERROR = math.log(10)
DISCOUNT_Z = 3  # deviations of leave-one-out error from which a price is markedly discounted


class Block:
    """In each method, `left_out` marks for each row the members whose prices it may not see."""

    def __init__(
        self,
        kernel: Kernel,
        unit: float,
        inputs: KernelInputs,
        log_prices: np.ndarray,
        residuals: np.ndarray,
    ) -> None:
        """The kernel's variances are in multiples of `unit`². The residuals are in log price."""
        self.kernel, self.unit, self.inputs = kernel, unit, inputs
        self.log_prices, self.residuals = log_prices, residuals.astype(np.float32)
        self.covariance = kernel.among(inputs)
        # A gross error gets extra noise, or it would make all its neighbours look like outliers.
        outlier_variance = np.maximum(np.square(self.residuals) - GROSS_ERROR**2, 0) / unit**2
        self.noise = kernel.noise(inputs) + outlier_variance
        self.precision = invert(self.covariance, self.noise)

    def predict_members(
        self, members: np.ndarray, left_out: np.ndarray, prior_mean: np.ndarray
    ) -> pd.DataFrame:
        """The members themselves, whose covariances are already computed. Each must be left out."""
        weights = np.zeros(left_out.shape, np.float32)
        weights[np.arange(len(members)), members] = 1
        homes, covariance = self.inputs.take(members), self.covariance[members]
        return self._outputs(homes, prior_mean, covariance, weights, left_out)

    def predict(
        self, homes: KernelInputs, left_out: np.ndarray, prior_mean: np.ndarray
    ) -> pd.DataFrame:
        covariance = self.kernel.between(homes, self.inputs)
        return self._outputs(homes, prior_mean, covariance, covariance @ self.precision, left_out)

    def errors_and_weights(
        self, members: np.ndarray, others: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For pairs of members: the first's price less its estimate with both left out, and the
        weight of that price in the second's leave-one-out estimate. -1 stands for no second."""
        alpha, diagonal = self.precision @ self.residuals, self.precision.diagonal()
        weights = np.where(others >= 0, -self.precision[members, others] / diagonal[others], 0)
        remaining = diagonal[members] - np.square(weights) * diagonal[others]
        return (alpha[members] + weights * alpha[others]) / remaining, weights

    def weights_for(self, homes: KernelInputs, members: np.ndarray) -> np.ndarray:
        """The weight of each member's price in the estimate of the new home beside it."""
        covariance = self.kernel.between(homes, self.inputs)
        return np.einsum("ij,ij->i", covariance, self.precision[members])

    def _leave_out(self, weights: np.ndarray, left_out: np.ndarray) -> np.ndarray:
        """Change `weights` to what solving without the left-out members would give.

        This is Gaussian elimination on the precision matrix, of one member a row in each round.
        Returns for each row the part of each remaining member's price to discount as an outlier.
        """
        alpha = np.tile(self.precision @ self.residuals, (len(weights), 1))
        diagonal = np.tile(self.precision.diagonal(), (len(weights), 1))
        waiting = left_out.copy()
        rounds: list[tuple[np.ndarray, np.ndarray]] = []
        while len(rows := np.flatnonzero(waiting.any(axis=1))):
            members = waiting[rows].argmax(axis=1)
            waiting[rows, members] = False
            column = self.precision[members]
            for earlier_rows, earlier in rounds:
                at = np.searchsorted(earlier_rows, rows)
                column -= earlier[at] * earlier[at, members, None]
            root = np.sqrt(column[np.arange(len(rows)), members, None])
            column /= root
            weights[rows] -= column * (weights[rows, members, None] / root)
            alpha[rows] -= column * (alpha[rows, members, None] / root)
            diagonal[rows] -= np.square(column)
            rounds.append((rows, column))
        weights[left_out] = 0
        return self._outlying_parts(alpha, np.maximum(diagonal, 1e-6, out=diagonal))

    def _outlying_parts(self, alpha: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
        """Discounting these keeps one bargain from dragging down its street."""
        errors = alpha / diagonal
        excess = errors * alpha / (self.unit * DISCOUNT_Z) ** 2  # (z-score / DISCOUNT_Z)²
        return errors * (1 - 1 / np.sqrt(1 + np.square(excess)))

    def _outputs(
        self,
        homes: KernelInputs,
        prior_mean: np.ndarray,
        covariance: np.ndarray,
        weights: np.ndarray,
        left_out: np.ndarray,
    ) -> pd.DataFrame:
        outlying = self._leave_out(weights, left_out)
        discounted = np.einsum("ij,ij->i", weights, outlying)
        residual = weights @ self.residuals - discounted
        estimate = prior_mean + residual
        variance = self.kernel.variance(homes)
        unexplained = (variance - np.einsum("ij,ij->i", weights, covariance)).clip(0)

        candidates, distances = self._most_similar(variance, covariance, left_out)
        prices = self.log_prices[candidates] - estimate[:, None]
        gaps = self.residuals[candidates[:, :SIMILAR_HOMES]] - residual[:, None]
        mismatches = self.kernel.encoding.mismatches(homes, self.inputs, candidates)
        relisting = candidates[np.arange(len(candidates)), mismatches.argmin(axis=1)]
        heaviest = weights.argmax(axis=1)
        outputs = {
            "prior_mean": prior_mean,
            "gp": estimate,
            "gp_residual": residual,
            "gp_std": self.unit * np.sqrt(unexplained + self.kernel.noise(homes)),
            "discounted": discounted,
            "first_price": prices[:, 0],
            "first_distance": distances[:, 0],
            "first_gap": gaps[:, 0],
            "second_price": prices[:, 1],
            "second_distance": distances[:, 1],
            "second_gap": gaps[:, 1],
            "top_three_price": np.median(prices[:, :3], axis=1),
            "top_three_gap": np.median(gaps[:, :3], axis=1),
            "similar_distance": distances[:, gaps.shape[1] - 1],
            "similar_gap": np.median(gaps, axis=1),
            "similar_std": gaps.std(axis=1),
            "heaviest_weight": weights.max(axis=1),
            "heaviest_price": self.log_prices[heaviest] - estimate,
            "heaviest_gap": self.residuals[heaviest] - residual,
            "relisting_price": self.log_prices[relisting] - estimate,
            "relisting_mismatches": mismatches.min(axis=1),
        }
        if homes.position is not None:
            outputs |= self._neighbors(homes.position, left_out)
        return pd.DataFrame(outputs, dtype=np.float32)

    def _most_similar(
        self, variance: np.ndarray, covariance: np.ndarray, left_out: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The members nearest to each home by the kernel, in order, and their distances."""
        squares = variance[:, None] + self.covariance.diagonal() - 2 * covariance
        squares[left_out] = np.inf
        count = min(RELISTING_CANDIDATES, len(self.residuals) - 1)
        members = np.argpartition(squares, count, axis=1)[:, :count]
        distances = np.sqrt(np.take_along_axis(squares, members, 1).clip(0))
        return np.take_along_axis(members, distances.argsort(axis=1), 1), np.sort(distances, axis=1)

    def _neighbors(self, position: np.ndarray, left_out: np.ndarray) -> dict[str, np.ndarray]:
        """The level of prices among the nearest members on the map."""
        count = min(max(NEIGHBOR_COUNTS) + left_out.sum(axis=1).max(), len(self.residuals))
        km, members = KDTree(self.inputs.position).query(position, count)
        left_out_last = np.take_along_axis(left_out, members, 1).argsort(axis=1, kind="stable")
        km = np.take_along_axis(km, left_out_last, 1)
        residuals = self.residuals[np.take_along_axis(members, left_out_last, 1)]
        means = {f"nearest_{k}_mean": residuals[:, :k].mean(axis=1) for k in NEIGHBOR_COUNTS}
        spread = {
            "nearest_10_km": km[:, :10].max(axis=1),
            "nearest_10_std": residuals[:, :10].std(axis=1),
        }
        return means | spread
