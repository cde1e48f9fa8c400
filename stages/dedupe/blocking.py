"""Finds the pairs of listings that nothing sets apart.

Rows are compared only with their nearest neighbours in a few sorted orders, so the work grows
with the rows and not with their square.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from stages.normalize.codes import Pairs, address_keys, codes, combined, name_codes
from stages.spec.columns import RESERVED

COUNTS = ("rooms", "bedrooms", "bathrooms", "parking", "floor", "year_built")
NEARBY = 150  # metres; brokers blur a home's place on their maps
_WINDOW = 6  # neighbours in each order
_AREA_TOLERANCE = 0.005
_TOLERANCES = {"lot_area": 0.03, "monthly_fee": 0.15}


class Facts:
    """A table's columns as arrays. A missing value is NaN, which equals nothing."""

    def __init__(self, table: pd.DataFrame, asked: np.ndarray) -> None:
        self.asked = asked
        self.source = codes(table["source"])
        self.address = address_keys(table["address"])
        self.has_history = table["first_seen"].notna().any()
        self.may_have_twins = self.has_history or self.source.max(initial=0) > 0
        numbers = ("area", "latitude", "longitude", *COUNTS, *_TOLERANCES)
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
        names = [*own.columns[~own.columns.str.startswith("_")], "date", *_TOLERANCES]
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
        for name in (*COUNTS, "kind", "number", "city"):
            differs = np.abs(self.values[name][a] - self.values[name][b]) > 0.5
            a, b = a[~differs], b[~differs]
        for name, tolerance in _TOLERANCES.items():
            some, others = self.values[name][a], self.values[name][b]
            differs = np.abs(some - others) > tolerance * np.maximum(some, others)
            a, b = a[~differs], b[~differs]
        quarrels = sum(np.abs(trait[a] - trait[b]) > 0 for trait in self.traits)
        is_apart = (self.metres(a, b) > NEARBY) | (quarrels > 1)  # one may be a slip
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
