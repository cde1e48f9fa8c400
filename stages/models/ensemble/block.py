"""The Gaussian process solved on one block of neighbouring homes, and what it can tell of a home.

Besides its estimate, that is what the trees learn from: the prices of the home's near twins, and
the level of prices around it. All are in log price, and all leave the home's own price out.
"""

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve
from scipy.spatial import KDTree

from stages.models.ensemble.kernel import Kernel, cholesky, invert
from stages.models.features import without_own

TWINS = 8
NEIGHBOURS = (3, 10, 40)


class Block:
    """`own` is always a position among the block's homes, or -1 for a home that is not one."""

    def __init__(self, kernel: Kernel, homes: pd.DataFrame, leaves_out: bool) -> None:
        self.kernel, self.traits = kernel, kernel.encoding.traits(homes)
        self.residuals, self.log_prices = homes[["residual", "log_price"]].to_numpy(np.float32).T
        self.covariance, self.distances = kernel.covariance(self.traits, self.traits)
        noise = kernel.noise(self.traits) + homes["distrust"].to_numpy()
        # Only leaving homes out needs the inverse, which costs three times what the factor does.
        self.solution = (invert if leaves_out else cholesky)(self.covariance, noise)
        self.leaves_out = leaves_out

    def of_members(self, own: np.ndarray) -> pd.DataFrame:
        """A row of the inverse holds the weights that the other homes give this one."""
        weights = self.solution[own] / -self.solution[own, own][:, None]
        weights[np.arange(len(own)), own] = 0
        explained = np.einsum("ij,ij->i", weights, self.covariance[own])
        variance = (self.covariance[own, own] - explained).clip(0) + self.kernel.noise(self.traits)[
            own
        ]
        position = None if self.traits.position is None else self.traits.position[own]
        return self._evidence(weights, variance, self.distances[own], position, own)

    def of_others(self, features: pd.DataFrame, own: np.ndarray) -> pd.DataFrame:
        traits = self.kernel.encoding.traits(features)
        covariance, distances = self.kernel.covariance(traits, self.traits)
        if self.leaves_out:
            weights = covariance @ self.solution
            rows, same = np.flatnonzero(own >= 0), own[own >= 0]
            share = weights[rows, same] / self.solution[same, same]
            weights[rows] -= share[:, None] * self.solution[same]
        else:
            weights = cho_solve((self.solution, True), covariance.T, check_finite=False).T
        explained = np.einsum("ij,ij->i", weights, covariance)
        variance = (self.kernel.variance(traits) - explained).clip(0) + self.kernel.noise(traits)
        return self._evidence(weights, variance, distances, traits.position, own)

    def _evidence(
        self,
        weights: np.ndarray,
        variance: np.ndarray,
        distances: np.ndarray,
        position: np.ndarray | None,
        own: np.ndarray,
    ) -> pd.DataFrame:
        lift = weights @ self.residuals
        distances[own >= 0, own[own >= 0]] = np.inf
        twins = np.argpartition(distances, TWINS, axis=1)[:, :TWINS]
        apart = np.take_along_axis(distances, twins, 1)
        twins, apart = np.take_along_axis(twins, apart.argsort(axis=1), 1), np.sort(apart, axis=1)
        gaps = self.residuals[twins] - lift[:, None]
        evidence = {
            "lift": lift,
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
