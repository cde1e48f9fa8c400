"""Where homes are: places derived from addresses, km on a flat map, and compact regions of it."""

import math

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.spatial import KDTree

from stages.models.features.table import PLACES, main_place, matrix, names, sample
from stages.parse.addresses import postal_districts, street_names
from stages.parse.countries import KM_PER_DEGREE

FEWEST_LOCATED = 5  # distinct positions, below which a market gets no map
# Coordinates are taken for a mistake beyond both of these distances from the market's centre,
# unless they lie in a city whose other homes are as far away.
CREDIBLE_KM = 100
CREDIBLE_MULTIPLE = 5  # of the distance within which 95% of the homes lie
CITY_RADIUS_KM = 50
HOMES_PER_CELL, MOST_CELLS = 40, 800
NEIGHBORHOOD_HOMES = 60
LEAST_NEIGHBORHOOD_KM = 0.2
SAMPLED_REGIONS = 6


def with_derived_places(listings: pd.DataFrame) -> pd.DataFrame:
    """Add the street from the address, and the district from the start of the postal code."""
    derived = {}
    if "address" in listings and listings["address"].notna().any():
        street, stated = street_names(listings["address"]), listings.get("street")
        derived["street"] = street if stated is None else stated.astype("str").fillna(street)
    if "postal_code" in listings and listings["postal_code"].notna().any():
        derived["postal_district"] = postal_districts(listings["postal_code"])
    return listings.assign(**derived)


class Map(Struct):
    """A flat projection around the market's centre. All distances are in km."""

    latitude: float
    longitude: float
    credible_km: float = 0
    unplaced_error: float = 0  # the location error of a home that states no known place
    far_cities: list[list[float]] = []  # the centres of those beyond `credible_km`
    places: dict[str, list[list[float]]] = {}  # column -> east, north and radius of each level
    cells: list[list[float]] = []  # their centres

    @classmethod
    def fit(cls, homes: pd.DataFrame, codes: dict[str, np.ndarray]) -> "Map | None":
        """`codes` holds the homes' levels in each column of `PLACES` that the market has."""
        located = homes.reindex(columns=["latitude", "longitude"]).dropna()
        if len(located.drop_duplicates()) < FEWEST_LOCATED:
            return None
        flat = cls(float(located["latitude"].median()), float(located["longitude"].median()))
        points = flat.project(homes)
        from_centre = np.hypot(*points.T)
        most_within = float(np.nanquantile(from_centre, 0.95))
        flat.credible_km = max(CREDIBLE_KM, CREDIBLE_MULTIPLE * most_within)
        flat.unplaced_error = max(2 * float(np.nanmedian(from_centre)), LEAST_NEIGHBORHOOD_KM)
        if "city" in codes:
            flat.far_cities = _cities_beyond(flat.credible_km, points, codes["city"])

        credible = flat._is_credible(points)
        points = points[credible]
        for name in filter(codes.__contains__, PLACES):
            flat.places[name] = flat._place_table(points, codes[name][credible], codes[name].max())
        some = points[sample(np.arange(len(points)), HOMES_PER_CELL * MOST_CELLS)]
        cells = split(some, HOMES_PER_CELL)
        flat.cells = [some[rows].mean(axis=0).round(3).tolist() for rows in cells]
        return flat

    def project(self, homes: pd.DataFrame) -> np.ndarray:
        """Kilometres east and north of the market's centre."""
        degrees_east = (homes["longitude"].to_numpy(float) - self.longitude + 180) % 360 - 180
        east = degrees_east * np.cos(np.radians(self.latitude))
        north = homes["latitude"].to_numpy(float) - self.latitude
        return KM_PER_DEGREE * np.column_stack([east, north])

    def locate(self, homes: pd.DataFrame, codes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Each home's position. Without a credible one, the centre of its narrowest known place."""
        centre, error = np.zeros((len(homes), 2)), np.full(len(homes), self.unplaced_error)
        for name, table in reversed(self.places.items()):
            place = np.array([*table, [0, 0, np.inf]])[codes[name]]  # the last row serves code -1
            # Every town has a Main Street, so a narrower place must lie near the wider one.
            is_near = np.hypot(*(place[:, :2] - centre).T) < 4 * error + 1
            better = (place[:, 2] < error) & (is_near | (error >= self.unplaced_error))
            centre[better], error[better] = place[better, :2], place[better, 2]
        points = self.project(homes)
        credible = self._is_credible(points)
        centre[credible], error[credible] = points[credible], 0
        cell = np.where(error < self.unplaced_error, KDTree(self.cells).query(centre)[1], -1)
        return {
            "east": centre[:, 0].astype(np.float32),
            "north": centre[:, 1].astype(np.float32),
            "location_error_km": error.astype(np.float32),
            "bad_coordinates": ~credible & ~np.isnan(points).any(axis=1),
            "cell": cell.astype(np.int32),
        }

    def _is_credible(self, points: np.ndarray) -> np.ndarray:
        credible = np.hypot(*points.T) <= self.credible_km
        for centre in self.far_cities:
            credible |= np.hypot(*(points - centre).T) <= CITY_RADIUS_KM
        return credible

    def _place_table(self, points: np.ndarray, codes: np.ndarray, last: int) -> list[list[float]]:
        by_place = pd.DataFrame(points).groupby(codes)
        offsets = points - by_place.transform("median").to_numpy()
        distances = pd.Series(np.hypot(*offsets.T)).groupby(codes)
        # A place seen once or twice looks smaller than it is, so up to 500 m is added.
        radius = distances.mean() + min(self.unplaced_error / 8, 0.5) / distances.size()
        table = by_place.median().assign(radius=radius).round(3).reindex(range(last + 1))
        return table.fillna({0: 0, 1: 0, "radius": self.unplaced_error}).to_numpy().tolist()


def _cities_beyond(km: float, points: np.ndarray, city: np.ndarray) -> list[list[float]]:
    by_city = pd.DataFrame(points, index=city).drop(-1, errors="ignore").dropna().groupby(level=0)
    centres = by_city.median()[by_city.size() >= 2].to_numpy()
    return centres[np.hypot(*centres.T) > km].round(3).tolist()


def neighborhood_radius(known: pd.DataFrame) -> float:
    """The km within which a typical home has `NEIGHBORHOOD_HOMES` others; 1 without a map."""
    if "east" not in known:
        return 1.0
    # Samples are enough for a median: at most 100,000 homes, measured from about 500 of them.
    points = known[["east", "north"]].to_numpy()[sample(np.arange(len(known)), 100_000)]
    rank = min(max(NEIGHBORHOOD_HOMES * len(points) // len(known), 2), len(points) // 2 + 1)
    km = KDTree(points, balanced_tree=False).query(points[:: len(points) // 500 + 1], [rank])[0]
    return float(max(np.median(km), LEAST_NEIGHBORHOOD_KM))


def block_coordinates(features: pd.DataFrame) -> np.ndarray:
    """Points by which to `split` a market. Their weights make it cut by place, and then by size."""
    sizes = ["number:area"] if "number:area" in features else names(features, "number")[:1]
    size = matrix(features, sizes or ["years"]).astype(float)
    if "east" in features:
        return np.column_stack([features["east"], features["north"], 0.02 * size])
    place = main_place(features)
    return np.column_stack([5.0 * features[place], size]) if place else size


def sample_regions(features: pd.DataFrame, most: int) -> pd.DataFrame:
    """About `most` of the rows, in whole regions so that homes keep their neighbours."""
    if len(features) <= most:
        return features
    regions = split(block_coordinates(features), most // SAMPLED_REGIONS)
    evenly_spaced = (np.arange(SAMPLED_REGIONS) + 0.5) * len(regions) / SAMPLED_REGIONS
    return features.iloc[np.sort(np.concatenate([regions[int(k)] for k in evenly_spaced]))]


def split(points: np.ndarray, most: int) -> list[np.ndarray]:
    """Row numbers of compact groups of about equal size: the leaves of a k-d tree."""
    groups, waiting = [], [np.arange(len(points))]
    while waiting:
        rows = waiting.pop()
        parts = math.ceil(len(rows) / most)
        if parts <= 1:
            groups.append(np.sort(rows))
            continue
        some = rows[:: len(rows) // 5000 + 1]
        widest_axis = points[some].std(axis=0).argmax()
        cut = len(rows) * (parts // 2) // parts
        waiting += np.split(rows[np.argpartition(points[rows, widest_axis], cut)], [cut])
    return groups
