"""Blocking: finds the pairs of listings that are worth comparing, and that no fact sets apart.

Rows are compared only with their nearest neighbours in a few sorted orders (the sorted
neighbourhood method), so the work grows with the rows and not with their square.
The tolerances here and in `match_rules` were chosen on `benchmarks/matching.py`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stages.dedupe.pairs import Pairs
from stages.normalize.codes import codes, combined
from stages.parse.addresses import address_keys, name_codes
from stages.spec.columns import RESERVED

COUNTS = ("rooms", "bedrooms", "bathrooms", "parking", "floor", "year_built")
NEARBY_METRES = 150  # brokers blur a home's position on their maps by up to this much
_METRES_PER_DEGREE = 111_200
_WINDOW = 6  # neighbours compared in each order
_AREA_TOLERANCE = 0.005  # or one unit, as two brokers may round one area differently
_TOLERANCES = {"lot_area": 0.03, "monthly_fee": 0.15}
_MOST_SHARING_A_TEXT = 3  # a title or description that more listings share is a template
_AMENITY_VALUES = range(15)  # a column with only these is one such as lift, pool or grade


class MatchFields:
    """The columns that matching compares, as arrays. A missing value is NaN, which equals none."""

    def __init__(self, table: pd.DataFrame, prices: np.ndarray) -> None:
        self.prices = prices  # for each listing, its price and then its earlier ones
        self.source = codes(table["source"])
        self.address = address_keys(table["address"])
        self.is_one_file = table["first_seen"].isna().all() and not self.source.any()
        self.keys = self._keys(table)
        numbers = ("area", "latitude", "longitude", *COUNTS, *_TOLERANCES)
        self.values = {name: table[name].to_numpy() for name in numbers}
        self.values |= {name: np.where(key < 0, np.nan, key) for name, key in self.keys.items()}

        extras = table[[name for name in table if name not in RESERVED and name[0] != "_"]]
        # Further columns in which two listings of one home may be expected to agree.
        self.details = [table[name] for name in (*extras, "date", *_TOLERANCES)]
        self.amenities = [
            column.to_numpy()
            for _, column in extras.select_dtypes("float").items()
            if column.dropna().isin(_AMENITY_VALUES).all()
        ]
        self.is_house = (table["_kind"] == "house").to_numpy()
        self.is_sale = (table["price_kind"] == "sold").to_numpy()
        self.sold_on = table["date"].where(self.is_sale).to_numpy()
        self.first_seen, self.gone_on = table["first_seen"].to_numpy(), table["gone_on"].to_numpy()

    def _keys(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        keys = {name: name_codes(table[name]) for name in ("neighborhood", "city", "postal_code")}
        keys |= {"kind": codes(table["_kind"]), "street": self.address.any}
        keys |= {"address": self.address.numbered, "number": self.address.number}
        keys["direction"] = self.address.direction
        for name in ("title", "description"):
            key = codes(table[name])
            sharing = np.bincount(key + 1)[key + 1]  # how many rows have each row's text
            keys[name] = np.where(sharing <= _MOST_SHARING_A_TEXT, key, -1)
        return keys

    def metres(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        latitude, longitude = self.values["latitude"], self.values["longitude"]
        east = (longitude[a] - longitude[b]) * np.cos(np.radians(latitude[a]))
        return _METRES_PER_DEGREE * np.hypot(latitude[a] - latitude[b], east)


def candidate_pairs(fields: MatchFields) -> Pairs:
    """The pairs of one area and one place that are close in some order, and do not conflict."""
    count = len(fields.source)
    found = [np.zeros(0, np.int64)]  # each pair as one number, so that repeats are easily dropped
    for rows, block, sort_key in _orders(fields):
        usable = np.flatnonzero((block >= 0) & ~np.isnan(sort_key[rows]))
        block_size = np.bincount(block[usable])[block[usable]]
        usable = usable[block_size > 1]
        usable = usable[np.lexsort((sort_key[rows[usable]], block[usable]))]
        rows, block = rows[usable], block[usable]
        area = np.nan_to_num(fields.values["area"][rows])
        latitude = fields.values["latitude"][rows]
        for step in range(1, _WINDOW + 1):
            is_close = block[:-step] == block[step:]
            tolerance = np.maximum(_AREA_TOLERANCE * area[:-step], 1)
            is_close &= np.abs(area[:-step] - area[step:]) < tolerance
            north = _METRES_PER_DEGREE * np.abs(latitude[:-step] - latitude[step:])
            is_close &= ~(north > NEARBY_METRES)  # unlike <=, this keeps rows without a position
            a, b = _without_conflicts(fields, rows[:-step][is_close], rows[step:][is_close])
            found.append(np.minimum(a, b) * count + np.maximum(a, b))
    return np.stack(np.divmod(np.unique(np.concatenate(found)), max(count, 1)))


def _orders(fields: MatchFields) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each order: its rows, the block of each, and the column that sorts a block."""
    area, latitude = fields.values["area"], fields.values["latitude"]
    every = np.arange(len(area))
    # Some registers state no areas. Listings without one are compared only at one address.
    yield every, fields.keys["address"], np.nan_to_num(area)
    for name in ("title", "description"):
        yield every, fields.keys[name], area
    yield every, codes(pd.Series(area.round())), latitude
    # A listing takes part in the orders by price once for each price that it has asked.
    priced, nth = np.nonzero((fields.prices > 0) & (area > 0)[:, None])
    price = codes(pd.Series(fields.prices[priced, nth]))
    for name in ("neighborhood", "postal_code", "street"):
        yield priced, combined(price, fields.keys[name][priced]), area
    if not fields.is_one_file:  # only another broker or a relisting is matched on so little
        yield priced, price, latitude


def _without_conflicts(
    fields: MatchFields, a: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    is_far = fields.metres(a, b) > NEARBY_METRES
    a, b = a[~is_far], b[~is_far]
    for name in (*COUNTS, "kind", "number", "direction"):
        # Brokers disagree on whether half a bathroom counts.
        differs = np.abs(fields.values[name][a] - fields.values[name][b]) > 0.5
        a, b = a[~differs], b[~differs]
    for name, tolerance in _TOLERANCES.items():
        some, others = fields.values[name][a], fields.values[name][b]
        differs = np.abs(some - others) > tolerance * np.maximum(some, others)
        a, b = a[~differs], b[~differs]
    differences = np.zeros(len(a), int)
    for amenity in fields.amenities:
        differences += np.abs(amenity[a] - amenity[b]) > 0
    return a[differences <= 1], b[differences <= 1]  # one difference may be a typing error
