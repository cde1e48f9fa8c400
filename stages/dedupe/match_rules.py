"""The rules by which two listings are one home, or may be."""

from itertools import product

import numpy as np
import pandas as pd

from stages.dedupe.blocking import COUNTS, NEARBY_METRES, MatchFields
from stages.dedupe.pairs import Pairs
from stages.normalize.codes import codes

_SAME_BUILDING_METRES = 30
_PRICE_TOLERANCE = 0.03  # between two brokers of one home, whose commissions may differ
_POSSIBLE_PRICE_TOLERANCE = 0.05
_RESOLD_AFTER = np.timedelta64(60, "D")  # dates nearer than this may be those of one sale
_RELISTED_WITHIN = np.timedelta64(180, "D")
_RELISTING_OVERLAP = np.timedelta64(7, "D")  # the old advertisement may linger this long
_RELISTED_PRICE = (0.75, 1.1)  # times the old price
# A column describes the home, not the advertisement, if a smaller share of pairs differ in it.
_TYPO_RATE = 0.1
_ASSUMED_TYPOS = 2  # added to those found, so that a handful of pairs proves nothing
_DETAILS_TO_EXCUSE_A_TYPO = 3


class Comparison:
    """What the two rows of each candidate pair have in common. Every array has a value a pair."""

    def __init__(self, fields: MatchFields, pairs: Pairs) -> None:
        self.fields, self.pairs = fields, pairs
        a, b = pairs
        same = {name: values[a] == values[b] for name, values in fields.values.items()}
        self.same_area = same["area"]
        metres = fields.metres(a, b)
        is_nearby = metres < NEARBY_METRES
        self.same_text = same["title"] | same["description"]
        self.same_building = same["address"] | (metres < _SAME_BUILDING_METRES)
        self.same_district = same["neighborhood"] | same["postal_code"] | same["street"] | is_nearby
        self.price_ratio = _closest_price_ratio(fields.prices[a], fields.prices[b])
        self.same_price = self.price_ratio == 1
        names_differ = self._differs("postal_code") | self._differs("neighborhood")
        self.other_district = (names_differ & ~is_nearby) | self._differs("city")
        # Brokers may put one address in different places, such as a suburb and its city.
        self.other_district &= ~(same["address"] & self.same_price)
        has_units = fields.address.has_unit[a] & fields.address.has_unit[b]
        self.same_unit, self.other_unit = has_units & same["address"], has_units & ~same["address"]
        # An address identifies a house. With the floor and the area, it nearly identifies a flat.
        is_house = fields.is_house[a] & fields.is_house[b]
        self.same_door = same["address"] & (is_house | same["floor"])
        lot = fields.values["lot_area"]
        self.same_lot = self.same_building & (np.abs(lot[a] - lot[b]) < 1)
        self.is_resale = np.abs(fields.sold_on[a] - fields.sold_on[b]) > _RESOLD_AFTER
        self.shared_counts = sum(same[name].astype(int) for name in COUNTS)
        # Decides between rival matches of one listing.
        self.score = self.shared_counts + 2 * self.same_price + self.same_building + self.same_text

    def _differs(self, name: str) -> np.ndarray:
        """True only where both rows have a value."""
        a, b = self.fields.values[name][self.pairs]
        return np.abs(a - b) > 0

    def _priced_within(self, tolerance: float) -> np.ndarray:
        return np.abs(np.log(self.price_ratio)) < tolerance

    def is_same_dwelling(self) -> np.ndarray:
        """The address proves it, whatever the prices."""
        is_sold_twice = self.is_resale & self.same_door
        is_elsewhere = self._differs("postal_code") | self._differs("city")
        return (self.same_unit | is_sold_twice) & ~is_elsewhere

    def is_relisting(self) -> np.ndarray:
        """One advertisement ends and another like it begins, seldom at a higher price."""
        first_seen, gone_on = self.fields.first_seen, self.fields.gone_on
        a, b = self.pairs
        is_b_later = first_seen[b] > first_seen[a]
        old, new = np.where(is_b_later, a, b), np.where(is_b_later, b, a)
        gap = first_seen[new] - gone_on[old]
        follows = (first_seen[new] > first_seen[old]) & ~(gone_on[new] < gone_on[old])
        follows &= (gap >= -_RELISTING_OVERLAP) & (gap <= _RELISTED_WITHIN)
        change = np.where(is_b_later, self.price_ratio, 1 / self.price_ratio)
        is_match = follows & (self.same_building | self.same_text) & self.same_area
        is_match &= ~self.other_unit & ~self.other_district
        is_match &= (change > _RELISTED_PRICE[0]) & (change < _RELISTED_PRICE[1])
        # Of a home listed three times, the third listing is matched with the second only.
        next_ends = pd.Series(gone_on[new]).where(is_match).groupby(old).transform("min").to_numpy()
        return is_match & ~(first_seen[new] >= next_ends)

    def is_cross_listing(self) -> np.ndarray:
        """The same home at another broker. If the prices differ, more must agree."""
        a, b = self.pairs
        # A map pin and a floor are not sure evidence: flats of one plan lie side by side.
        is_sure = self.same_door | self.same_text | self.same_lot
        is_likely = is_sure | self.same_building | (self.same_district & (self.shared_counts > 0))
        is_match = (is_likely & self.same_price) | (is_sure & self._priced_within(_PRICE_TOLERANCE))
        is_match &= self.fields.source[a] != self.fields.source[b]
        is_match &= ~(self.other_unit | self.other_district | self.is_resale)
        agreed, differed = _count_details(self.fields.details, self.pairs[:, is_match])
        is_typo = (differed == 1) & (agreed >= _DETAILS_TO_EXCUSE_A_TYPO)
        is_match[is_match] = (differed == 0) | (is_typo & self.same_price[is_match])
        return is_match

    def is_probable_match(self) -> np.ndarray:
        """One size and one price in one building: one flat at many agents, or identical flats."""
        is_same_place = self.same_building | self.same_text
        return is_same_place & self.same_price & ~self.other_unit & ~self.other_district

    def is_possible_match(self) -> np.ndarray:
        """Too little to merge two listings, but enough that neither should price the other."""
        a, b = self.pairs
        is_close = self.same_building | self.same_text
        is_close &= self._priced_within(_POSSIBLE_PRICE_TOLERANCE)
        is_close |= self.same_district & self.same_price & (self.shared_counts > 0)
        # A register has each sale once, so two sales at about one price are those of neighbours.
        is_close &= ~(self.fields.is_sale[a] & self.fields.is_sale[b])
        is_same_plot = self.same_door | (self.same_lot & self.same_area)
        return (is_close | is_same_plot) & ~self.other_unit & ~self.other_district


def _closest_price_ratio(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The second listing's price over the first's, of all their prices the two that are nearest."""
    closest = np.full(len(some), np.nan)
    for price, other_price in product(some.T, others.T):
        ratio = other_price / price
        is_closer = np.isnan(closest) | (np.abs(ratio - 1) < np.abs(closest - 1))
        closest = np.where(is_closer, ratio, closest)
    return closest


def _count_details(details: list[pd.Series], matches: Pairs) -> np.ndarray:
    """In how many further columns each pair agrees, and in how many it differs.

    A column counts only if nearly all the pairs agree in it. So a building's height counts, and
    an advertisement's number of views does not.
    """
    counts = np.zeros((2, matches.shape[1]), int)
    for column in details:
        a, b = codes(column.take(matches.ravel())).reshape(2, -1)
        is_stated = (a >= 0) & (b >= 0)
        differs = is_stated & (a != b)
        if differs.sum() + _ASSUMED_TYPOS < _TYPO_RATE * is_stated.sum():
            counts += [is_stated & ~differs, differs]
    return counts
