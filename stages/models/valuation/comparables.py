"""Finds the known homes most like a home, and notices when none is like it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.spatial import KDTree

from stages.models.features.scaler import Scaler
from stages.models.features.table import main_place, without_own

COUNT = 5
NEAR = 1.0  # km

# What one standard deviation of difference counts for. 1 is a walk to another neighbourhood.
WEIGHTS = {"number:area": 1.6, "number:bedrooms": 0.4, "number:year_built": 0.4}
OTHER_TYPE, OTHER_PLACE = 1.0, 1.0
YEAR_APART = 0.2
ASKING = 1.0  # so that a sale is preferred to an asking price


class Matches(NamedTuple):
    homes: np.ndarray  # positions among the known homes, the best first; -1 if there are too few
    distance: np.ndarray  # how unlike the home its best matches are
    km: np.ndarray  # to each of them; 0 without coordinates
    alone: np.ndarray  # km to the nearest home of any kind, if that is not NEAR


class Likeness(Struct):
    """A space in which homes that an appraiser would compare lie close together."""

    walk: float  # km that count for 1

    def points(self, features: pd.DataFrame) -> np.ndarray:
        """The first two coordinates are the position, where the market has positions."""
        axes = []
        if "east" in features:
            axes += [features["east"] / self.walk, features["north"] / self.walk]
        elif place := main_place(features):
            axes += list(OTHER_PLACE * _directions(features[place], 4).T)
        if "category:property_type" in features:
            axes += list(OTHER_TYPE * _directions(features["category:property_type"], 2).T)
        axes += [weight * features[name] for name, weight in WEIGHTS.items() if name in features]
        if len(axes) < 3:
            axes += [0.4 * features[name] for name in features.filter(like="number:").columns[:4]]
        axes += [YEAR_APART * features["years"]]
        return np.nan_to_num(np.column_stack(axes))

    def match(self, points: np.ndarray, known: pd.DataFrame, own: np.ndarray) -> Matches:
        """The best matches of each point, but never the known home that it is itself."""
        targets = self.points(known)
        if known["asking"].any():
            targets = np.column_stack([targets, ASKING * known["asking"]])
            points = np.column_stack([points, np.zeros(len(points))])
        # Copies of one point make a tree scan them all; a faint tilt tells them apart.
        targets[:, -1] += np.linspace(0, 1e-4, len(targets))
        distances, homes = _nearest(points, targets, COUNT, own)
        homes[homes == len(known)] = -1
        km, alone = np.zeros(homes.shape), np.zeros(len(points))
        if "east" in known:
            km = self.walk * np.hypot(*(targets[homes, k] - points[:, [k]] for k in (0, 1)))
            alone = km.min(axis=1)
            if (far := alone > NEAR).any():  # a mansion's matches are far off, its neighbours not
                nearest = _nearest(points[far, :2], targets[:, :2], 1, own[far])[0]
                alone[far] = self.walk * nearest[:, 0]
        return Matches(homes, distances[:, 0], km, alone)


def _nearest(
    points: np.ndarray, targets: np.ndarray, count: int, own: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    order = KDTree(points, 200, balanced_tree=False).indices  # neighbours share the cache
    slack = 0.0 if len(points) < 50_000 else 0.7  # nearly the nearest, several times faster
    tree, back = KDTree(targets, 24, balanced_tree=False), np.argsort(order)
    distances, homes = tree.query(points[order], count + 1, slack, workers=-1)
    return without_own(distances[back], homes[back], own)


def _directions(codes: pd.Series, dimensions: int) -> np.ndarray:
    """A point on a sphere for each level, so that any two lie well apart. -1 is its centre."""
    count = max(int(codes.max()) + 1, 1)
    if dimensions == 2:
        turns = 2.4 * np.arange(count)  # the golden angle
        points = np.column_stack([np.cos(turns), np.sin(turns)])
    else:
        points = np.random.default_rng(0).normal(size=(count, dimensions))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return np.vstack([0.7 * points, np.zeros(dimensions)])[codes]


class Familiarity(Struct):
    """How far from their matches the known homes lie, at the most, as a rule."""

    distance: float
    km: float

    @classmethod
    def fit(cls, matches: Matches) -> "Familiarity":
        distance, km = (np.quantile(x, 0.97) for x in (matches.distance, matches.alone))
        return cls(float(max(distance, 1)), float(max(km, NEAR)))

    def widening(self, matches: Matches) -> np.ndarray:
        """A factor for the range that grows where the data is thin."""
        return np.sqrt(np.clip(matches.distance / self.distance, 1, 9))

    def flags(self, features: pd.DataFrame, matches: Matches, scaler: Scaler) -> pd.Series:
        flags = pd.Series(index=range(len(features)), dtype="str")
        flags[matches.distance > 2 * self.distance] = "Unlike any home in the data."
        for name, number in scaler.numbers.items():
            values = number.plain.real(features[f"plain:{name}"].to_numpy())
            margin = 0.25 * (number.most - number.least)
            least = 0.8 * number.least if name == "area" else number.least - margin
            beyond = (values < least) | (values > number.most + margin)
            if beyond.any():
                flags[beyond] = (
                    f"Unlike any home in the data, where {name} runs "
                    f"from {number.least:.10g} to {number.most:.10g}."
                )
        flags[matches.alone > 3 * self.km] = "Outside the area that the data covers."
        if "astray" in features:
            flags[features["astray"].to_numpy()] = (
                "Outside the area that the data covers, or its coordinates are wrong: "
                "valued without them."
            )
        return flags
