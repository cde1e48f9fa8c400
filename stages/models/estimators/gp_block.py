"""The Gaussian process solved on one block of neighbouring homes.

Besides an estimate, it describes the homes that the estimate rests on, as features for the stack.
A `_price` is such a home's log price less the estimate. A `_gap` is the same after adjusting that
price by the prior mean, for size and date. All outputs leave the home's own price out.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from stages.models.estimators.kernel import Kernel, invert
from stages.models.estimators.kernel_inputs import KernelInputs
from stages.models.estimators.likelihood import OUTLIER_Z
from stages.models.features.table import without_own

SIMILAR_HOMES = 8
RELISTING_CANDIDATES = 32  # the most similar homes, among which a relisting is looked for
NEIGHBOR_COUNTS = (3, 10, 40)


class Block:
    """`own` is each row's position among the block's members, or -1 for a home that is not one."""

    def __init__(
        self, kernel: Kernel, unit: float, inputs: KernelInputs, prices: pd.DataFrame
    ) -> None:
        """The kernel's variances are in multiples of `unit`², and `prices` is in log price."""
        self.kernel, self.unit, self.inputs = kernel, unit, inputs
        self.residuals = prices["residual"].to_numpy(np.float32)
        self.log_prices = prices["log_price"].to_numpy()
        self.covariance = kernel.among(inputs)
        outlier_variance = prices["outlier_variance"].to_numpy(np.float32) / unit**2
        self.noise = kernel.noise(inputs) + outlier_variance
        self.precision = invert(self.covariance, self.noise)

    def predict_members(self, own: np.ndarray, prior_mean: np.ndarray) -> pd.DataFrame:
        """The members themselves, whose covariances are already computed."""
        weights = self._leave_one_out_weights(own)
        return self._outputs(self.inputs.take(own), prior_mean, self.covariance[own], weights, own)

    def predict(self, homes: KernelInputs, own: np.ndarray, prior_mean: np.ndarray) -> pd.DataFrame:
        covariance = self.kernel.between(homes, self.inputs)
        weights = covariance @ self.precision
        # To leave a member out, its weight passes to the members that predict its price.
        rows, members = np.flatnonzero(own >= 0), own[own >= 0]
        weights[rows] += weights[rows, members, None] * self._leave_one_out_weights(members)
        weights[rows, members] = 0
        return self._outputs(homes, prior_mean, covariance, weights, own)

    def fitted(self, members: np.ndarray, without: np.ndarray) -> np.ndarray:
        """Members' log prices less their noise, when one other member is left out for each."""
        alpha = self.precision @ self.residuals
        share = self.precision[members, without] / self.precision[without, without]
        alpha = alpha[members] - np.where(without >= 0, share * alpha[without], 0)
        return self.log_prices[members] - self.noise[members] * alpha

    def _leave_one_out_weights(self, members: np.ndarray) -> np.ndarray:
        """A row of the precision matrix holds the weights by which the others predict a member."""
        weights = self.precision[members] / -self.precision[members, members, None]
        weights[np.arange(len(members)), members] = 0
        return weights

    def _outlying_parts(self, own: np.ndarray) -> np.ndarray:
        """For each row, the part of each member's price to discount as an outlier.

        This keeps one bargain from dragging down its street. A member is judged by its
        leave-one-out error, computed without the row's own home.
        """
        alpha, precision = self.precision @ self.residuals, self.precision.diagonal()
        if (own >= 0).any():
            weights = self._leave_one_out_weights(own) * (own >= 0)[:, None]
            alpha = alpha + weights * alpha[own, None]
            precision = np.maximum(precision - np.square(weights) * precision[own, None], 1e-6)
        errors = alpha / precision
        excess = errors * alpha / (self.unit * OUTLIER_Z) ** 2  # (z-score / OUTLIER_Z)²
        return errors * (1 - 1 / np.sqrt(1 + np.square(excess)))

    def _outputs(
        self,
        homes: KernelInputs,
        prior_mean: np.ndarray,
        covariance: np.ndarray,
        weights: np.ndarray,
        own: np.ndarray,
    ) -> pd.DataFrame:
        discounted = (weights * self._outlying_parts(own)).sum(axis=1)
        residual = weights @ self.residuals - discounted
        estimate = prior_mean + residual
        variance = self.kernel.variance(homes)
        unexplained = (variance - np.einsum("ij,ij->i", weights, covariance)).clip(0)

        candidates, distances = self._most_similar(variance, covariance, own)
        prices = self.log_prices[candidates] - estimate[:, None]
        gaps = self.residuals[candidates[:, :SIMILAR_HOMES]] - residual[:, None]
        mismatches = self.kernel.encoding.mismatches(homes, self.inputs, candidates)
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
            "relisting_price": prices[np.arange(len(own)), mismatches.argmin(axis=1)],
            "relisting_mismatches": mismatches.min(axis=1),
        }
        if homes.position is not None:
            outputs |= self._neighbors(homes.position, own)
        return pd.DataFrame(outputs, dtype=np.float32)

    def _most_similar(
        self, variance: np.ndarray, covariance: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The members nearest to each home by the kernel, in order, and their distances."""
        squares = variance[:, None] + self.covariance.diagonal() - 2 * covariance
        squares[own >= 0, own[own >= 0]] = np.inf
        count = min(RELISTING_CANDIDATES, len(self.residuals) - 1)
        members = np.argpartition(squares, count, axis=1)[:, :count]
        distances = np.sqrt(np.take_along_axis(squares, members, 1).clip(0))
        return np.take_along_axis(members, distances.argsort(axis=1), 1), np.sort(distances, axis=1)

    def _neighbors(self, position: np.ndarray, own: np.ndarray) -> dict[str, np.ndarray]:
        """The level of prices among the nearest members on the map."""
        count = min(max(NEIGHBOR_COUNTS) + 1, len(self.residuals))
        km, members = KDTree(self.inputs.position).query(position, count)
        km, members = without_own(km, members, own)
        residuals = self.residuals[members]
        means = {f"nearest_{k}_mean": residuals[:, :k].mean(axis=1) for k in NEIGHBOR_COUNTS}
        spread = {
            "nearest_10_km": km[:, :10].max(axis=1),
            "nearest_10_std": residuals[:, :10].std(axis=1),
        }
        return means | spread
