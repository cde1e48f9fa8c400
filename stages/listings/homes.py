"""Decides which listings are one home. When in doubt, they stay apart.

Rows are compared only with their nearest neighbours in a few sorted orders, so the work grows
with the rows and not with their square.
"""

import hashlib
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from stages.listings.keys import (
    Pairs,
    address_keys,
    codes,
    combined,
    groups,
    name_codes,
    same_key_pairs,
)
from stages.listings.repeats import listing_groups, own_links
from stages.listings.texts import map_distinct
from stages.spec.columns import KEY, RESERVED

_WINDOW = 6  # neighbours in each order
_AREA_TOLERANCE = 0.005
_SAME_SPOT, _NEARBY = 30, 150  # metres; brokers blur a home's place on their maps
_RELISTED_WITHIN = np.timedelta64(180, "D")
_TOLERANCES = {"lot_area": 0.03, "monthly_fee": 0.15}
_PRICE_TOLERANCE = 0.03
_MOST_PRICES = 8  # of a listing's earlier ones
_SLIPS = 0.1  # of twins may differ in a detail that belongs to the home
_COUNTS = ("rooms", "bedrooms", "bathrooms", "parking", "floor", "year_built")


def home_ids(table: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    """An id that stays the same from run to run: it is made from the home's earliest listing."""
    home = _homes(table, _asked(table, events))
    source = codes(table["source"], sort=True)
    order = np.lexsort((table["source_row"], source, table["first_seen"].to_numpy().view("int64")))
    earliest = np.zeros(len(table), np.int64)
    earliest[home[order[::-1]]] = order[::-1]
    digest = map_distinct(table["source"], lambda s: hashlib.sha256(s.encode()).hexdigest()[:8])
    number = table["source_row"].astype("int64[pyarrow]").astype("string[pyarrow]").astype("str")
    return ("h" + digest + "-" + number).take(earliest[home]).set_axis(table.index)


def _asked(table: pd.DataFrame, events: pd.DataFrame) -> np.ndarray:
    """Each listing's price, then its earlier ones: a cut at one broker must not split a home."""
    tracked = table[[*KEY, "price"]].reset_index(drop=True)[table["first_seen"].notna().to_numpy()]
    earlier = events.merge(tracked.reset_index(names="row"), on=KEY, suffixes=("", "_now"))
    earlier = earlier[earlier["price"].notna() & (earlier["price"] != earlier["price_now"])]
    earlier = earlier.drop_duplicates(["row", "price"]).groupby("row").head(_MOST_PRICES)
    columns = earlier.groupby("row").cumcount().to_numpy() + 1
    asked = np.full((len(table), columns.max(initial=0) + 1), np.nan)
    asked[:, 0] = table["price"]
    asked[earlier["row"], columns] = earlier["price"]
    return asked


def _homes(table: pd.DataFrame, asked: np.ndarray) -> np.ndarray:
    facts = Facts(table, asked)
    link = combined(own_links(table), codes(table["area"]), codes(table["floor"]) + 1)
    # Twice in one source under different references, a link is that of a whole development.
    is_first = ~pd.Series(combined(link, facts.source)).duplicated().to_numpy()
    links = [same_key_pairs(listing_groups(table)), same_key_pairs(np.where(is_first, link, -1))]
    found = Comparison(facts, facts.candidates())
    links.append(found.pairs[:, found.is_same_dwelling()])
    for is_match in (found.is_relisting(), found.is_twin()):
        home = groups(len(table), links)
        links.append(_unrivalled(found.pairs[:, is_match], found.strength[is_match], home, facts))
    return groups(len(table), links)


class Facts:
    """A table's columns as arrays. A missing value is NaN, which equals nothing."""

    def __init__(self, table: pd.DataFrame, asked: np.ndarray) -> None:
        self.asked = asked
        self.source = codes(table["source"])
        self.address = address_keys(table["address"])
        self.has_history = table["first_seen"].notna().any()
        self.may_have_twins = self.has_history or self.source.max(initial=0) > 0
        numbers = ("area", "latitude", "longitude", *_COUNTS, *_TOLERANCES)
        self.values = {name: table[name].to_numpy() for name in numbers}
        keys = {name: name_codes(table[name]) for name in ("neighborhood", "city", "postal_code")}
        keys |= {"kind": codes(table["_kind"]), "street": self.address.any}
        keys |= {"address": self.address.numbered, "number": self.address.number}
        for name in ("title", "description"):
            key = codes(table[name]) if self.may_have_twins else np.full(len(table), -1)
            # A text that many listings share is a template.
            keys[name] = np.where(np.bincount(key + 1)[key + 1] <= 3, key, -1)
        self.keys = keys
        self.values |= {name: np.where(key < 0, np.nan, key) for name, key in keys.items()}
        own = table.drop(columns=list(RESERVED), errors="ignore")
        names = [*own.columns[~own.columns.str.startswith("_")], "date", "monthly_fee"]
        self.details = [table[name] for name in names]
        # The user's flags and small counts: a lift, a pool, a grade.
        self.traits = [
            column.to_numpy()
            for _, column in own.select_dtypes("float").items()
            if _is_trait(column)
        ]
        self.is_house = (table["_kind"] == "house").to_numpy()
        self.sold_on = table["date"].where(table["price_kind"] == "sold").to_numpy()
        self.first_seen, self.gone_on = table["first_seen"].to_numpy(), table["gone_on"].to_numpy()

    def candidates(self) -> Pairs:
        count = len(self.source)
        found = [np.zeros(0, np.int64)]
        area = self.values["area"]
        for rows, block, position in self._orders():
            usable = np.flatnonzero((block >= 0) & ~np.isnan(position[rows]))
            usable = usable[np.bincount(block[usable])[block[usable]] > 1]
            usable = usable[np.lexsort((position[rows[usable]], block[usable]))]
            rows, blocks, areas = rows[usable], block[usable], area[rows[usable]]
            for step in range(1, _WINDOW + 1):
                is_near = (blocks[:-step] == blocks[step:]) & _alike(areas[:-step], areas[step:])
                a, b = rows[:-step][is_near], rows[step:][is_near]
                a, b = self._compatible(a, b)
                found.append(np.minimum(a, b) * count + np.maximum(a, b))
        return np.stack(np.divmod(np.unique(np.concatenate(found)), max(count, 1)))

    def _orders(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Rows, the block that each falls in, and the column that orders a block."""
        area, latitude = self.values["area"], self.values["latitude"]
        every = np.arange(len(area))
        yield every, self.keys["address"], area
        if self.may_have_twins:
            priced, nth = np.nonzero(self.asked > 0)
            price = codes(pd.Series(self.asked[priced, nth]))
            for name in ("neighborhood", "postal_code", "street"):
                yield priced, combined(price, self.keys[name][priced]), area
            yield priced, price, latitude
            yield every, codes(pd.Series(area.round())), latitude
            yield every, self.keys["title"], area
            yield every, self.keys["description"], area

    def _compatible(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for name in (*_COUNTS, "kind", "number", "city"):
            differs = np.abs(self.values[name][a] - self.values[name][b]) > 0.5
            a, b = a[~differs], b[~differs]
        for name, tolerance in _TOLERANCES.items():
            some, others = self.values[name][a], self.values[name][b]
            differs = np.abs(some - others) > tolerance * np.maximum(some, others)
            a, b = a[~differs], b[~differs]
        quarrels = sum(np.abs(trait[a] - trait[b]) > 0 for trait in self.traits)
        is_apart = (self.metres(a, b) > _NEARBY) | (quarrels > 1)  # one may be a slip
        return a[~is_apart], b[~is_apart]

    def price_ratio(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Of b's price to a's, where the two came closest."""
        closest = np.full(len(a), np.nan)
        for some, others in product(self.asked[a].T, self.asked[b].T):
            is_closer = np.isnan(closest) | (np.abs(others / some - 1) < np.abs(closest - 1))
            closest = np.where(is_closer, others / some, closest)
        return closest

    def metres(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        latitude, longitude = self.values["latitude"], self.values["longitude"]
        east = (longitude[a] - longitude[b]) * np.cos(np.radians(latitude[a]))
        return 111_200 * np.hypot(latitude[a] - latitude[b], east)


def _is_trait(column: pd.Series) -> bool:
    return bool(column.dropna().isin(range(15)).all())


def _alike(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """As two brokers might round one area."""
    return np.abs(some - others) < np.maximum(_AREA_TOLERANCE * some, 1)


class Comparison:
    """What the two rows of each pair have in common. Nothing that both state sets them apart."""

    def __init__(self, facts: Facts, pairs: Pairs) -> None:
        self.facts, self.pairs = facts, pairs
        a, b = pairs
        self.same = same = {name: values[a] == values[b] for name, values in facts.values.items()}
        metres = facts.metres(a, b)
        self.in_one_source = facts.source[a] == facts.source[b]
        self.same_words = same["title"] | same["description"]
        self.same_building = same["address"] | (metres < _SAME_SPOT)
        self.same_district = same["neighborhood"] | same["postal_code"] | same["street"]
        self.same_district |= metres < _NEARBY
        self.other_district = self._differs("postal_code") | self._differs("neighborhood")
        self.other_district &= ~(metres < _NEARBY)
        has_units = facts.address.has_unit[a] & facts.address.has_unit[b]
        self.same_unit, self.other_unit = has_units & same["address"], has_units & ~same["address"]
        self.sold_apart = np.abs(facts.sold_on[a] - facts.sold_on[b]) > np.timedelta64(60, "D")
        self.price_ratio = facts.price_ratio(a, b)
        same["price"] = self.price_ratio == 1
        self.shared_counts = sum(same[name].astype(int) for name in _COUNTS)
        self.strength = (
            self.shared_counts + 2 * same["price"] + self.same_building + self.same_words
        )

    def _differs(self, name: str) -> np.ndarray:
        a, b = self.facts.values[name][self.pairs]
        return np.abs(a - b) > 0

    def is_same_dwelling(self) -> np.ndarray:
        """One front door, whatever the prices and dates."""
        a, b = self.pairs
        is_house = self.facts.is_house[a] & self.facts.is_house[b]
        is_resold = self.sold_apart & self.same["address"] & (is_house | self.same["floor"])
        return (self.same_unit | is_resold) & ~self._differs("postal_code")

    def is_relisting(self) -> np.ndarray:
        """One advertisement ends and another like it begins, seldom dearer."""
        first_seen, gone_on = self.facts.first_seen, self.facts.gone_on
        a, b = self.pairs
        is_b_later = first_seen[b] > first_seen[a]
        old, new = np.where(is_b_later, a, b), np.where(is_b_later, b, a)
        gap = first_seen[new] - gone_on[old]
        follows = (first_seen[new] > first_seen[old]) & (gap >= -np.timedelta64(7, "D"))
        change = np.where(is_b_later, self.price_ratio, 1 / self.price_ratio)
        is_same = (self.same_building | self.same_words) & self.same["area"] & ~self.other_unit
        is_match = follows & (gap <= _RELISTED_WITHIN) & is_same & ~self.other_district
        is_match &= (change > 0.75) & (change < 1.1)
        # Of a home listed three times, the third follows the second and is no rival to it.
        next_ends = pd.Series(gone_on[new]).where(is_match).groupby(old).transform("min").to_numpy()
        return is_match & ~(first_seen[new] >= next_ends)

    def is_twin(self) -> np.ndarray:
        """The same home at another broker. At another price, more must agree."""
        a, b = self.pairs
        is_house = self.facts.is_house[a] & self.facts.is_house[b]
        is_same_lot = np.abs(np.subtract(*self.facts.values["lot_area"][self.pairs])) < 1
        is_sure = self.same_building & (self.same["floor"] | is_same_lot)
        is_sure |= self.same_words | (self.same["address"] & is_house)
        is_likely = is_sure | self.same_building | (self.same_district & (self.shared_counts > 0))
        is_priced_alike = np.abs(np.log(self.price_ratio)) < _PRICE_TOLERANCE
        is_apart = self.in_one_source | self.other_unit | self.other_district | self.sold_apart
        is_twin = ((is_likely & self.same["price"]) | (is_sure & is_priced_alike)) & ~is_apart
        quarrels = _quarrels(self.facts.details, self.pairs[:, is_twin])
        is_twin[is_twin] = (
            quarrels <= self.same["price"][is_twin]
        )  # at one price, one may be a slip
        return is_twin


def _quarrels(details: list[pd.Series], twins: Pairs) -> np.ndarray:
    """In how many details each pair differs, of those in which such pairs nearly always agree.

    So a building's height counts, and a listing's views do not.
    """
    quarrels = np.zeros(twins.shape[1], int)
    for column in details:
        a, b = codes(column.take(twins.ravel())).reshape(2, -1)
        is_stated = (a >= 0) & (b >= 0)
        differs = is_stated & (a != b)
        if differs.sum() + 2 < _SLIPS * is_stated.sum():  # a few pairs prove nothing
            quarrels += differs
    return quarrels


def _unrivalled(pairs: Pairs, strength: np.ndarray, home: np.ndarray, facts: Facts) -> Pairs:
    """The pairs in which each row is the other's one best match within its source."""
    own, other = np.hstack([pairs, pairs[::-1]])
    is_later = facts.first_seen[other] > facts.first_seen[own]
    # A listing may have both a predecessor and a successor in its own source.
    side = np.where(facts.source[own] == facts.source[other], is_later, 0)
    claims = pd.DataFrame({"strength": np.tile(strength, 2), "home": home[other]})
    contest = combined(own, facts.source[other], side)
    is_best = claims["strength"] == claims.groupby(contest)["strength"].transform("max")
    winners = claims["home"].where(is_best).groupby(contest).transform("nunique")
    return pairs[:, (is_best & (winners == 1)).to_numpy().reshape(2, -1).all(axis=0)]
