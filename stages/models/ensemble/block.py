"""The Gaussian process solved on one block of neighbouring homes, and what it can tell of a home.

Besides its estimate, that is what the trees learn from: the prices of the home's near twins, and
the level of prices around it. All are in log price, and all leave the home's own price out.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from stages.models.ensemble.kernel import Kernel, invert
from stages.models.ensemble.likelihood import ODD
from stages.models.features import without_own

TWINS = 8
NEIGHBOURS = (3, 10, 40)


class Block:
    """`own` is always a position among the block's homes, or -1 for a home that is not one."""

    def __init__(self, kernel: Kernel, homes: pd.DataFrame) -> None:
        self.kernel, self.traits = kernel, kernel.encoding.traits(homes)
        self.residuals, self.log_prices = homes[["residual", "log_price"]].to_numpy(np.float32).T
        self.covariance, self.distances = kernel.among(self.traits)
        self.noise = kernel.noise(self.traits)
        self.precision = invert(self.covariance, self.noise + homes["distrust"].to_numpy())

    def of_members(self, own: np.ndarray) -> pd.DataFrame:
        weights = self._weights_of(own)
        explained = np.einsum("ij,ij->i", weights, self.covariance[own])
        variance = (self.covariance[own, own] - explained).clip(0) + self.noise[own]
        position = None if self.traits.position is None else self.traits.position[own]
        return self._evidence(weights, variance, self.distances[own], position, own)

    def of_others(self, features: pd.DataFrame, own: np.ndarray) -> pd.DataFrame:
        traits = self.kernel.encoding.traits(features)
        covariance, distances = self.kernel.between(traits, self.traits)
        weights = covariance @ self.precision
        # The weight of its own price passes to the homes that stand in for that price.
        rows, same = np.flatnonzero(own >= 0), own[own >= 0]
        weights[rows] += weights[rows, same, None] * self._weights_of(same)
        weights[rows, same] = 0
        explained = np.einsum("ij,ij->i", weights, covariance)
        variance = (self.kernel.variance(traits) - explained).clip(0) + self.kernel.noise(traits)
        return self._evidence(weights, variance, distances, traits.position, own)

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
        self,
        weights: np.ndarray,
        variance: np.ndarray,
        distances: np.ndarray,
        position: np.ndarray | None,
        own: np.ndarray,
    ) -> pd.DataFrame:
        disbelieved = (weights * self._oddities(own)).sum(axis=1)
        lift = weights @ self.residuals - disbelieved
        distances[own >= 0, own[own >= 0]] = np.inf
        twins = np.argpartition(distances, TWINS, axis=1)[:, :TWINS]
        apart = np.take_along_axis(distances, twins, 1)
        twins, apart = np.take_along_axis(twins, apart.argsort(axis=1), 1), np.sort(apart, axis=1)
        gaps = self.residuals[twins] - lift[:, None]
        evidence = {
            "lift": lift,
            "disbelieved": disbelieved,
            "deviation": np.sqrt(variance),
            "twin_price": self.log_prices[twins[:, 0]],
            "twin_distance": apart[:, 0],
            "twin_gap": gaps[:, 0],
            "second_distance": apart[:, 1],
            "second_gap": gaps[:, 1],
            "three_gap": np.median(gaps[:, :3], axis=1),
            "twins_distance": apart[:, -1],
            "twins_gap": np.median(gaps, axis=1),
            "twins_scatter": gaps.std(axis=1),
            "heaviest_weight": weights.max(axis=1),
            "heaviest_gap": self.residuals[weights.argmax(axis=1)] - lift,
        }
        nearby = {} if position is None else self._nearby(position, own)
        return pd.DataFrame(evidence | nearby, dtype=np.float32)

    def _nearby(self, position: np.ndarray, own: np.ndarray) -> dict[str, np.ndarray]:
        count = min(max(NEIGHBOURS) + 1, len(self.residuals))
        km, homes = KDTree(self.traits.position).query(position, count)
        km, homes = without_own(km, homes, own)
        residuals = self.residuals[homes]
        levels = {f"nearby_{k}": residuals[:, :k].mean(axis=1) for k in NEIGHBOURS}
        return levels | {"nearby_km": km[:, 9], "nearby_scatter": residuals[:, :10].std(axis=1)}
