"""Where homes are: names of places, kilometres on a flat map, and patches of that map."""

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.spatial import KDTree

from stages.models.features.table import PLACES, main_place, matrix, names, sample

KM_PER_DEGREE = 111.2
FEWEST_LOCATED = 5
REGIONS = 6
CITY_RADIUS = 50  # km
HOMES_PER_CELL, MOST_CELLS = 40, 800


def with_derived_places(listings: pd.DataFrame) -> pd.DataFrame:
    """Add the street from the address, and the district from the start of the postal code."""
    derived = {}
    if "address" in listings and listings["address"].notna().any():
        unnumbered = listings["address"].str.replace(
            r"(#|\b(?i:apt|unit)\b).*|\b\d+\w?\b", "", regex=True
        )
        street = unnumbered.str.replace(r"^[\s,./-]+|\s*(,| - ).*", "", regex=True)
        stated = listings.get("street")
        derived["street"] = street if stated is None else stated.astype("str").fillna(street)
    if "postal_code" in listings and listings["postal_code"].notna().any():
        codes = listings["postal_code"].dropna().unique()
        districts = {code: _district(code) for code in codes}
        derived["postal_district"] = listings["postal_code"].map(districts).astype("str")
    return listings.assign(**derived)


def _district(postal_code: str) -> str:
    compact = "".join(filter(str.isalnum, postal_code))
    if compact[:1].isalpha():  # as in Britain and Canada, where the last three name the street
        return compact[:-3] if len(compact) > 4 else compact
    return compact[:4] if len(compact) == 4 else compact[: round(0.6 * len(compact))]


class Map(Struct):
    latitude: float
    longitude: float
    reach: float  # km from the centre beyond which a position is taken for a mistake
    radius: float  # km from the centre to the typical home
    centres: dict[str, list[list[float]]]  # place column -> east, north and radius of each level
    cells: list[list[float]]
    outposts: list[list[float]] = []  # the centres of cities that lie beyond the reach

    @classmethod
    def fit(cls, homes: pd.DataFrame, codes: dict[str, np.ndarray]) -> "Map | None":
        if not {"latitude", "longitude"} <= set(homes.columns):
            return None
        located = homes[["latitude", "longitude"]].dropna()
        if len(located.drop_duplicates()) < FEWEST_LOCATED:
            return None
        latitude, longitude = map(float, located.median())
        chart = cls(latitude, longitude, reach=0, radius=0, centres={}, cells=[])
        points = chart.project(homes)
        away = np.hypot(*points.T)
        chart.reach = float(max(100, 5 * np.nanquantile(away, 0.95)))
        chart.radius = float(max(np.nanmedian(away), 0.1))
        if "city" in codes:
            chart.outposts = _cities_beyond(chart.reach, points, codes["city"])
        trusted = chart._credible(points)
        points = points[trusted]
        chart.centres = {
            name: _centres(points, codes[name][trusted], codes[name].max() + 1, chart.radius)
            for name in PLACES
            if name in codes
        }
        some = points[sample(np.arange(len(points)), HOMES_PER_CELL * MOST_CELLS)]
        chart.cells = [
            some[rows].mean(axis=0).round(3).tolist() for rows in split(some, HOMES_PER_CELL)
        ]
        return chart

    def project(self, homes: pd.DataFrame) -> np.ndarray:
        """Kilometres east and north of the market's centre."""
        degrees_east = (homes["longitude"].to_numpy(float) - self.longitude + 180) % 360 - 180
        east = degrees_east * np.cos(np.radians(self.latitude))
        north = homes["latitude"].to_numpy(float) - self.latitude
        return KM_PER_DEGREE * np.column_stack([east, north])

    def _credible(self, points: np.ndarray) -> np.ndarray:
        credible = np.hypot(*points.T) <= self.reach
        for centre in self.outposts:
            credible |= np.hypot(*(points - centre).T) <= CITY_RADIUS
        return credible

    def locate(self, homes: pd.DataFrame, codes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Each home's position. Without a credible one, the middle of its narrowest known place."""
        guess = np.tile([0, 0, 2 * self.radius], (len(homes), 1))
        for name, centres in reversed(self.centres.items()):
            place = np.array([*centres, [0, 0, np.inf]])[codes[name]]
            # Every town has a Main Street: a narrower place must lie within the wider one.
            unplaced = guess[:, 2] >= 2 * self.radius
            within = np.hypot(*(place - guess)[:, :2].T) < 4 * guess[:, 2] + 1
            narrower = (place[:, 2] < guess[:, 2]) & (unplaced | within)
            guess[narrower] = place[narrower]
        points = self.project(homes)
        credible = self._credible(points)
        guess[credible] = np.column_stack([points, np.zeros(len(points))])[credible]
        east, north, vagueness = guess.T.astype(np.float32)
        cell = KDTree(self.cells).query(guess[:, :2])[1].astype(np.int32)
        cell[guess[:, 2] >= 2 * self.radius] = -1
        astray = ~credible & ~np.isnan(points).any(axis=1)
        return {
            "east": east,
            "north": north,
            "vagueness": vagueness,
            "location_error_km": vagueness,
            "bad_coordinates": astray,
            "cell": cell,
            "astray": astray,
        }


def _cities_beyond(reach: float, points: np.ndarray, city: np.ndarray) -> list[list[float]]:
    """A far position is no mistake when the other homes of its city bear it out."""
    homes = pd.DataFrame(points, index=city).drop(-1, errors="ignore").dropna().groupby(level=0)
    centres = homes.median()[homes.size() >= 2].to_numpy()
    return centres[np.hypot(*centres.T) > reach].round(3).tolist()


def _centres(
    points: np.ndarray, codes: np.ndarray, levels: int, radius: float
) -> list[list[float]]:
    homes = pd.DataFrame(points).groupby(codes)
    away = pd.Series(np.hypot(*(points - homes.transform("median").to_numpy()).T)).groupby(codes)
    # A place seen once or twice looks smaller than it is.
    extent = away.mean() + min(radius / 4, 0.5) / away.size()
    table = homes.median().assign(extent=extent).reindex(range(levels))
    return table.fillna({0: 0, 1: 0, "extent": 2 * radius}).round(3).to_numpy().tolist()


def neighborhood_radius(known: pd.DataFrame) -> float:
    """The km within which a typical home has 60 others: the size of a neighbourhood here."""
    if "east" not in known:
        return 1.0
    some = known[["east", "north"]].to_numpy()[sample(np.arange(len(known)), 100_000)]
    neighbours = min(max(60 * len(some) // len(known), 2), len(some) // 2 + 1)
    reach = KDTree(some, balanced_tree=False).query(some[:: len(some) // 500 + 1], [neighbours])[0]
    return float(max(np.median(reach), 0.2))


def block_coordinates(features: pd.DataFrame) -> np.ndarray:
    """Points by which a market is cut into parts: positions, or else places; within them, sizes."""
    sizes = ["number:area"] if "number:area" in features else names(features, "number")[:1]
    size = matrix(features, sizes or ["years"]).astype(float)
    if "east" in features:
        return np.column_stack([features["east"], features["north"], 0.02 * size])
    place = main_place(features)
    return np.column_stack([5.0 * features[place], size]) if place else size


def some_regions(features: pd.DataFrame, wanted: np.ndarray, most: int) -> pd.DataFrame:
    """About `most` of the wanted rows, in whole regions so as to be as dense as the market."""
    rows = np.flatnonzero(wanted)
    if len(rows) > most:
        regions = split(block_coordinates(features)[rows], most // REGIONS)
        chosen = np.linspace(0, len(regions), 2 * REGIONS + 1)[1::2].astype(int)
        rows = rows[np.sort(np.concatenate([regions[number] for number in chosen]))]
    return features.iloc[rows]


def split(points: np.ndarray, most: int) -> list[np.ndarray]:
    """Row numbers of compact groups of about equal size, by cutting across the widest extent."""
    groups, waiting = [], [np.arange(len(points))]
    while waiting:
        rows = waiting.pop()
        parts = -(-len(rows) // most)
        if parts <= 1:
            groups.append(np.sort(rows))
            continue
        along = points[rows, points[rows[:: len(rows) // 5000 + 1]].std(axis=0).argmax()]
        cut = len(rows) * (parts // 2) // parts
        waiting += np.split(rows[np.argpartition(along, cut)], [cut])
    return groups


walk = neighborhood_radius  # until its callers have switched
