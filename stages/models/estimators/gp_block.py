"""The Gaussian process solved on one block of neighbouring homes, and what it can tell of a home.

Besides its estimate, that is what the referees learn from: the prices of the home's near twins,
that of its double (the one with the fewest facts that differ at all), and the level of prices
around it. A `price` is as it stands; a `gap` is what that price, adjusted for size and date, would
add to the estimate. All leave the home's own price out.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from stages.models.estimators.kernel import Kernel, invert
from stages.models.estimators.kernel_inputs import Traits
from stages.models.estimators.likelihood import ODD
from stages.models.features.table import without_own

TWINS, CANDIDATES = 8, 32
NEIGHBOURS = (3, 10, 40)


class Block:
    """`own` is always a position among the block's homes, or -1 for a home that is not one."""

    def __init__(
        self,
        kernel: Kernel,
        traits: Traits,
        residuals: np.ndarray,
        log_prices: np.ndarray,
        distrust: np.ndarray,
    ) -> None:
        self.kernel, self.traits = kernel, traits
        self.residuals, self.log_prices = residuals, log_prices
        self.covariance = kernel.among(traits)
        self.precision = invert(self.covariance, kernel.noise(traits) + distrust)

    def of_members(self, own: np.ndarray) -> pd.DataFrame:
        traits = self.traits.some(own)
        return self._evidence(traits, self.covariance[own], self._weights_of(own), own)

    def of_others(self, traits: Traits, own: np.ndarray) -> pd.DataFrame:
        covariance = self.kernel.between(traits, self.traits)
        weights = covariance @ self.precision
        # The weight of its own price passes to the homes that stand in for that price.
        rows, same = np.flatnonzero(own >= 0), own[own >= 0]
        weights[rows] += weights[rows, same, None] * self._weights_of(same)
        weights[rows, same] = 0
        return self._evidence(traits, covariance, weights, own)

    def _weights_of(self, members: np.ndarray) -> np.ndarray:
        """A row of the inverse holds the weights that the other homes give this one."""
        weights = self.precision[members] / -self.precision[members, members, None]
        weights[np.arange(len(members)), members] = 0
        return weights

    def _oddities(self, own: np.ndarray) -> np.ndarray:
        """For each home, the part of each member's price that its neighbours do not bear out.

        So a bargain does not drag down the street. The home's own price is no such neighbour.
        """
        pull, firmness = self.precision @ self.residuals, self.precision.diagonal()
        if (own >= 0).any():
            weights = self._weights_of(own) * (own >= 0)[:, None]
            pull = pull + weights * pull[own, None]
            firmness = np.maximum(firmness - np.square(weights) * firmness[own, None], 1e-6)
        errors = pull / firmness
        return errors * (1 - 1 / np.sqrt(1 + np.square(errors * pull / ODD**2)))

    def _evidence(
        self, homes: Traits, covariance: np.ndarray, weights: np.ndarray, own: np.ndarray
    ) -> pd.DataFrame:
        disbelieved = (weights * self._oddities(own)).sum(axis=1)
        lift = weights @ self.residuals - disbelieved
        variance = self.kernel.variance(homes)
        unexplained = (variance - np.einsum("ij,ij->i", weights, covariance)).clip(0)
        candidates, apart = self._likest(variance, covariance, own)
        twins = candidates[:, :TWINS]
        mismatches = self.kernel.encoding.mismatches(homes, self.traits, candidates)
        double = candidates[np.arange(len(own)), mismatches.argmin(axis=1)]
        heaviest = weights.argmax(axis=1)
        gaps = self.residuals[twins] - lift[:, None]
        evidence = {
            "lift": lift,
            "disbelieved": disbelieved,
            "deviation": np.sqrt(unexplained + self.kernel.noise(homes)),
            "twin_price": self.log_prices[twins[:, 0]],
            "twin_distance": apart[:, 0],
            "twin_gap": gaps[:, 0],
            "second_price": self.log_prices[twins[:, 1]],
            "second_distance": apart[:, 1],
            "second_gap": gaps[:, 1],
            "three_price": np.median(self.log_prices[twins[:, :3]], axis=1),
            "three_gap": np.median(gaps[:, :3], axis=1),
            "twins_distance": apart[:, TWINS - 1],
            "twins_gap": np.median(gaps, axis=1),
            "twins_scatter": gaps.std(axis=1),
            "heaviest_weight": weights.max(axis=1),
            "heaviest_price": self.log_prices[heaviest],
            "heaviest_gap": self.residuals[heaviest] - lift,
            "double_price": self.log_prices[double],
            "double_distance": mismatches.min(axis=1),
        }
        nearby = {} if homes.position is None else self._nearby(homes.position, own)
        return pd.DataFrame(evidence | nearby, dtype=np.float32)

    def _likest(
        self, variance: np.ndarray, covariance: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The members whose prices should differ least from each home's, and by how much."""
        squares = variance[:, None] + self.covariance.diagonal() - 2 * covariance
        squares[own >= 0, own[own >= 0]] = np.inf
        count = min(CANDIDATES, len(self.residuals) - 1)
        members = np.argpartition(squares, count, axis=1)[:, :count]
        apart = np.sqrt(np.take_along_axis(squares, members, 1).clip(0))
        return np.take_along_axis(members, apart.argsort(axis=1), 1), np.sort(apart, axis=1)

    def _nearby(self, position: np.ndarray, own: np.ndarray) -> dict[str, np.ndarray]:
        count = min(max(NEIGHBOURS) + 1, len(self.residuals))
        km, homes = KDTree(self.traits.position).query(position, count)
        km, homes = without_own(km, homes, own)
        residuals = self.residuals[homes]
        levels = {f"nearby_{k}": residuals[:, :k].mean(axis=1) for k in NEIGHBOURS}
        return levels | {"nearby_km": km[:, 9], "nearby_scatter": residuals[:, :10].std(axis=1)}
