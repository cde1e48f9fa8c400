"""Weighs what two listings have in common: one front door, a relisting, or a twin."""

import numpy as np
import pandas as pd

from stages.dedupe.blocking import COUNTS, NEARBY, Facts
from stages.normalize.codes import Pairs, codes

_SAME_SPOT = 30  # metres
_RELISTED_WITHIN = np.timedelta64(180, "D")
_PRICE_TOLERANCE = 0.03
_SLIPS = 0.1  # of twins may differ in a detail that belongs to the home
_OUTWEIGH_A_SLIP = 3  # details that agree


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
        self.same_district |= metres < NEARBY
        self.other_district = self._differs("postal_code") | self._differs("neighborhood")
        self.other_district &= ~(metres < NEARBY)
        has_units = facts.address.has_unit[a] & facts.address.has_unit[b]
        self.same_unit, self.other_unit = has_units & same["address"], has_units & ~same["address"]
        is_house = facts.is_house[a] & facts.is_house[b]
        # The number tells a house from its neighbours, and with the floor nearly so a flat.
        self.same_place = same["address"] & (is_house | same["floor"])
        self.sold_apart = np.abs(facts.sold_on[a] - facts.sold_on[b]) > np.timedelta64(60, "D")
        self.price_ratio = facts.price_ratio(a, b)
        same["price"] = self.price_ratio == 1
        self.shared_counts = sum(same[name].astype(int) for name in COUNTS)
        self.strength = (
            self.shared_counts + 2 * same["price"] + self.same_building + self.same_words
        )

    def _differs(self, name: str) -> np.ndarray:
        a, b = self.facts.values[name][self.pairs]
        return np.abs(a - b) > 0

    def is_same_dwelling(self) -> np.ndarray:
        """One front door, whatever the prices and dates."""
        is_resold = self.sold_apart & self.same_place
        return (self.same_unit | is_resold) & ~self._differs("postal_code")

    def is_relisting(self) -> np.ndarray:
        """One advertisement ends and another like it begins, seldom dearer."""
        first_seen, gone_on = self.facts.first_seen, self.facts.gone_on
        a, b = self.pairs
        is_b_later = first_seen[b] > first_seen[a]
        old, new = np.where(is_b_later, a, b), np.where(is_b_later, b, a)
        gap = first_seen[new] - gone_on[old]
        follows = (first_seen[new] > first_seen[old]) & (gap >= -np.timedelta64(7, "D"))
        follows &= ~(gone_on[new] < gone_on[old])
        change = np.where(is_b_later, self.price_ratio, 1 / self.price_ratio)
        is_same = (self.same_building | self.same_words) & self.same["area"] & ~self.other_unit
        is_match = follows & (gap <= _RELISTED_WITHIN) & is_same & ~self.other_district
        is_match &= (change > 0.75) & (change < 1.1)
        # Of a home listed three times, the third follows the second and is no rival to it.
        next_ends = pd.Series(gone_on[new]).where(is_match).groupby(old).transform("min").to_numpy()
        return is_match & ~(first_seen[new] >= next_ends)

    def is_twin(self) -> np.ndarray:
        """The same home at another broker. At another price, more must agree."""
        is_same_lot = np.abs(np.subtract(*self.facts.values["lot_area"][self.pairs])) < 1
        # A map pin and a floor are not enough: flats of one plan lie side by side.
        is_sure = self.same_place | self.same_words | (self.same_building & is_same_lot)
        is_likely = is_sure | self.same_building | (self.same_district & (self.shared_counts > 0))
        is_priced_alike = np.abs(np.log(self.price_ratio)) < _PRICE_TOLERANCE
        is_apart = self.in_one_source | self.other_unit | self.other_district | self.sold_apart
        is_twin = ((is_likely & self.same["price"]) | (is_sure & is_priced_alike)) & ~is_apart
        agreed, differed = _tally(self.facts.details, self.pairs[:, is_twin])
        is_slip = (differed == 1) & (agreed >= _OUTWEIGH_A_SLIP) & self.same["price"][is_twin]
        is_twin[is_twin] = (differed == 0) | is_slip
        return is_twin


def _tally(details: list[pd.Series], twins: Pairs) -> np.ndarray:
    """In how many details each pair agrees and differs, of those that such pairs nearly all share.

    So a building's height counts, and a listing's views do not.
    """
    tally = np.zeros((2, twins.shape[1]), int)
    for column in details:
        a, b = codes(column.take(twins.ravel())).reshape(2, -1)
        is_stated = (a >= 0) & (b >= 0)
        differs = is_stated & (a != b)
        if differs.sum() + 2 < _SLIPS * is_stated.sum():  # a few pairs prove nothing
            tally += [is_stated & ~differs, differs]
    return tally
