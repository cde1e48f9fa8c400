"""Finds the known homes most like a home, and notices when none is like it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.spatial import KDTree

from stages.models.features.geography import neighborhood_radius
from stages.models.features.scaler import Scaler
from stages.models.features.table import main_place
from stages.models.valuation.curves import Curve
from stages.models.valuation.explainer import TERMS, Explainer
from stages.models.valuation.labels import in_words, is_area

COUNT = 5

# Differences are measured in neighbourhoods: 1 is as bad as lying one neighbourhood away, as being
# of another type, or as being an asking price where there are sales.
PER_DEVIATION = {"number:area": 2.4, "number:bedrooms": 0.4}
PER_YEAR = 3  # so four months count as 1: appraisers prefer sales of the last three to six
BUSY_MARKET = 500  # homes a year; with fewer to choose from, age counts for less
PER_PRICE_SHARE = 5  # any other fact counts by what it adds to the price: 20% is 1
OTHER_FACTS = 3  # the most important ones; each further axis slows the search
GOLDEN_ANGLE = 2.4  # in radians: it keeps points on a circle apart, however many there are
APPROXIMATE_FROM = 50_000  # homes; nearly the nearest are found several times faster

NEAR_KM = 1.0
USUAL_SHARE = 0.97  # of the known homes, whose distance from their comparables counts as usual
UNLIKE_FACTOR, REMOTE_FACTOR = 2, 3  # times the usual distance, at which a home is flagged
MOST_WIDENING = 3
BEYOND_SPAN = 0.25  # a number is flagged this share of the data's span outside it
SMALLEST_AREA_SHARE = 0.8  # an area under this share of the smallest known one is flagged


class Matches(NamedTuple):
    homes: np.ndarray  # positions among the known homes, the best first; -1 if there are too few
    distance: np.ndarray  # from the most similar of them, dates and penalties aside
    nearest_km: np.ndarray  # to the nearest home of any kind, if that is not near


class Similarity(Struct):
    """A space in which homes that an appraiser would compare lie close together."""

    radius_km: float  # of a neighbourhood in this market
    per_year: float
    curves: list[Curve]
    penalties: np.ndarray  # what counts against each known home, whatever it is compared with

    @classmethod
    def fit(cls, known: pd.DataFrame, explainer: Explainer, half_width: np.ndarray) -> "Similarity":
        """A home with a wide range is unusual, so its price says less about any other's."""
        counted = (*TERMS, "bedrooms", "property_type")
        others = [c for c in explainer.curves if c.column not in counted and not is_area(c.column)]
        homes_a_year = len(known) / max(-known["years"].quantile(0.02), 1)
        per_year = PER_YEAR * min(homes_a_year / BUSY_MARKET, 1) ** 0.5
        penalties = np.hypot(known["asking"].to_numpy(), half_width / np.median(half_width))
        return cls(neighborhood_radius(known), per_year, others[:OTHER_FACTS], penalties)

    def points(self, features: pd.DataFrame) -> np.ndarray:
        """The position comes first, where the market has positions, and the date last."""
        axes = []
        if "east" in features:
            axes += [features["east"] / self.radius_km, features["north"] / self.radius_km]
        elif place := main_place(features):
            axes += list(_directions(features[place], 4).T)
        if "category:property_type" in features:
            axes += list(_directions(features["category:property_type"], 2).T)
        axes += [weight * features[n] for n, weight in PER_DEVIATION.items() if n in features]
        axes += [PER_PRICE_SHARE * curve.at(features) for curve in self.curves]
        axes += [self.per_year * features["years"].clip(upper=0)]
        return np.nan_to_num(np.column_stack(axes))

    def match(self, features: pd.DataFrame, known: pd.DataFrame) -> Matches:
        """The best comparables of each home. Its `group` may be itself, and is skipped."""
        points, targets = self._points_and_targets(features, known)
        groups = features["group"].to_numpy()
        homes = _nearest(points, groups, targets, known, COUNT)
        distance = _least_distance(points[:, :-2], targets[:, :-2], homes)
        nearest_km = np.zeros(len(points))
        if "east" in known:
            points, targets = points[:, :2], targets[:, :2]
            nearest_km = self.radius_km * _least_distance(points, targets, homes)
            # A mansion's comparables may be far off although it has neighbours.
            if (far := nearest_km > NEAR_KM).any():
                neighbours = _nearest(points[far], groups[far], targets, known, 1)
                nearest_km[far] = self.radius_km * _least_distance(points[far], targets, neighbours)
        return Matches(homes, distance, nearest_km)

    def ranking(self, home: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
        """The positions of all the known homes outside one home's group, the best first."""
        point, targets = self._points_and_targets(home, known)
        ranking = np.argsort(np.linalg.norm(targets - point, axis=1), kind="stable")
        return ranking[known["group"].to_numpy()[ranking] != home["group"].iloc[0]]

    def _points_and_targets(
        self, features: pd.DataFrame, known: pd.DataFrame
    ) -> tuple[np.ndarray, np.ndarray]:
        """With a last axis for the penalties, on which the homes to be valued lie at zero."""
        points = np.column_stack([self.points(features), np.zeros(len(features))])
        targets = np.column_stack([self.points(known), self.penalties])
        # Copies of one point make a tree scan them all, so a tiny offset tells them apart.
        targets[:, -1] += np.linspace(0, 1e-4, len(targets))
        return points, targets


def _least_distance(points: np.ndarray, targets: np.ndarray, homes: np.ndarray) -> np.ndarray:
    """From each point to the nearest of the targets in its row of `homes`."""
    distances = np.column_stack([np.linalg.norm(points - targets[k], axis=1) for k in homes.T])
    return distances.min(axis=1, where=homes >= 0, initial=np.inf)


def _nearest(
    points: np.ndarray, groups: np.ndarray, targets: np.ndarray, known: pd.DataFrame, count: int
) -> np.ndarray:
    """For each point, the nearest targets outside its own group; -1 where there are too few."""
    tree = KDTree(targets, leafsize=24, balanced_tree=False)
    tolerance = 0.0 if len(points) < APPROXIMATE_FROM else 0.7
    # Querying neighbours one after another makes better use of the processor's cache.
    order = KDTree(points, leafsize=200, balanced_tree=False).indices
    target_groups = np.append(
        known["group"], -1
    )  # the tree's number for "none" is one past the end
    sizes = known["group"].value_counts().reindex(groups, fill_value=0).to_numpy()

    nearest = np.empty((len(points), count), int)
    in_group = sizes[order] > 1  # only these few need a longer search
    for rows in (order[~in_group], order[in_group]):
        if len(rows):
            longest = count + max(sizes[rows].max(), 1)
            found = tree.query(points[rows], longest, eps=tolerance, workers=-1)[1]
            is_usable = (found < len(targets)) & (target_groups[found] != groups[rows, None])
            usable_first = np.argsort(~is_usable, axis=1, kind="stable")[:, :count]
            nearest[rows] = np.take_along_axis(np.where(is_usable, found, -1), usable_first, axis=1)
    return nearest


def _directions(codes: pd.Series, dimensions: int) -> np.ndarray:
    """A point on a sphere for each level, so that any two lie about 1 apart. -1 is its centre."""
    count = max(int(codes.max()) + 1, 1)
    if dimensions == 2:
        angles = GOLDEN_ANGLE * np.arange(count)
        points = np.column_stack([np.cos(angles), np.sin(angles)])
    else:
        points = np.random.default_rng(0).normal(size=(count, dimensions))
    points /= np.sqrt(2) * np.linalg.norm(points, axis=1, keepdims=True)
    return np.vstack([points, np.zeros(dimensions)])[codes]


class Familiarity(Struct):
    """How far from their comparables and their neighbours the known homes usually lie, at most."""

    distance: float
    km: float

    @classmethod
    def fit(cls, matches: Matches) -> "Familiarity":
        distance, km = (np.quantile(x, USUAL_SHARE) for x in (matches.distance, matches.nearest_km))
        return cls(float(max(distance, 1)), float(max(km, NEAR_KM)))

    def widening(self, matches: Matches) -> np.ndarray:
        """A factor for the range, which grows where the data is thin."""
        return np.sqrt(matches.distance / self.distance).clip(1, MOST_WIDENING)

    def flags(self, features: pd.DataFrame, matches: Matches, scaler: Scaler) -> pd.Series:
        """For each home that is unlike the data, a sentence that says how. Later ones overrule."""
        flags = pd.Series(index=range(len(features)), dtype="str")
        flags[matches.distance > UNLIKE_FACTOR * self.distance] = "Unlike any home in the data."
        for name, number in scaler.numbers.items():
            values = number.plain.real(features[f"plain:{name}"].to_numpy())
            margin = BEYOND_SPAN * (number.most - number.least)
            least = SMALLEST_AREA_SHARE * number.least if name == "area" else number.least - margin
            beyond = (values < least) | (values > number.most + margin)
            if beyond.any():
                flags[beyond] = (
                    f"Unlike any home in the data, where {in_words(name)} runs "
                    f"from {number.least:.10g} to {number.most:.10g}."
                )
        is_remote = matches.nearest_km > REMOTE_FACTOR * self.km
        flags[is_remote] = "Outside the area that the data covers."
        if "bad_coordinates" in features:
            flags[features["bad_coordinates"].to_numpy()] = (
                "Outside the area that the data covers, or its coordinates are wrong: "
                "valued without them."
            )
        return flags
