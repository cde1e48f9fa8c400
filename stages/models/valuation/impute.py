"""Fills in what was not said about a home, from the known homes most like it.

A home is completed several times, once from each of those homes. The completions' mean estimate
is the answer, and their disagreement is what not knowing adds to the range.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from stages.models.features.scaler import Scaler
from stages.models.features.table import PLACES, matrix, names, origin, sample
from stages.models.valuation.valuer import Valuer

DONORS = 20
RARE = 0.005  # a gap in fewer of the known homes than this is one that the model has not learned
NEARBY, MOST_CANDIDATES = 300, 3000
FEWEST_IN_PLACE = 4
MISMATCH, MISMATCHES = 0.3, {"city": 3.0, "property_type": 1.0}
POSITION = ["east", "north", "vagueness", "cell"]


def unstated(
    homes: pd.DataFrame, features: pd.DataFrame, valuer: Valuer, offered: set[str], own: np.ndarray
) -> pd.DataFrame:
    """Which facts each home lacks: by column, and `:text` and `:position` for those of several.

    A blank in an `offered` column is no lack if the known homes have such blanks too. But a home
    that is a known one, by `own`, lacks all that its listing may add.
    """
    known, listed, lacking = valuer.known, own >= 0, {}
    for name in [*names(features, "plain"), *names(features, "category")]:
        column = origin(name)
        gaps = known[name].isna() if name.startswith("plain:") else known[name] < 0
        # Another home's address would be no help.
        stands = column in ("address", "street") or (column in offered and gaps.mean() > RARE)
        blank = homes[column].isna() if column in homes else features[name] < 0
        lacking[column] = blank.to_numpy() & (listed | (not stands))
    if "text" in features:
        blank, gaps = (table["text"].str.strip() == "" for table in (features, known))
        stands = not offered.isdisjoint(valuer.scaler.texts) and gaps.mean() > RARE
        lacking[":text"] = blank.to_numpy() & (listed | (not stands))
    if "vagueness" in features:
        stands = "latitude" in offered and (known["vagueness"] > 0).mean() > RARE
        allowed = np.inf if stands else _pinpointed(valuer.likeness.walk)
        lacking[":position"] = features["vagueness"].to_numpy() > np.where(listed, 0, allowed)
    return pd.DataFrame(lacking)


def _pinpointed(walk: float) -> float:
    """The km of vagueness within which no other home's position would be a better guess."""
    return max(0.3, walk / 4)


class Donors:
    """Finds the known homes that agree best with what was said about a home."""

    def __init__(self, known: pd.DataFrame, walk: float) -> None:
        self.known, self.walk = known, walk
        self.numbers, self.categories = names(known, "number"), names(known, "category")
        self.values, self.codes = matrix(known, self.numbers), known[self.categories].to_numpy()
        self.everywhere = sample(np.arange(len(known)), MOST_CANDIDATES)
        price = known["log_price"].to_numpy()[self.everywhere]
        # The numbers are standardised, so this is how strongly each goes with the price.
        self.weights = np.abs((price - price.mean()) @ self.values[self.everywhere])
        self.weights *= np.where(np.array(self.numbers) == "number:area", 2.5, 1)
        self.weights /= len(price) * (price.std() or 1)
        columns = [origin(name) for name in self.categories]
        self.mismatches = np.array([MISMATCHES.get(name, MISMATCH) for name in columns])
        self.places = [columns.index(name) for name in PLACES if name in columns]
        self.city = [columns.index("city")] if "city" in columns else []
        positions = known.filter(POSITION[:2])
        self.map = KDTree(positions, balanced_tree=False) if "east" in known else None

    def of(self, homes: pd.DataFrame) -> np.ndarray:
        """A row of donors for each home."""
        plain = homes[[f"plain:{origin(name)}" for name in self.numbers]].to_numpy()
        values = np.where(np.isnan(plain), np.nan, homes[self.numbers].to_numpy())
        positions = homes.reindex(columns=POSITION).to_numpy()
        facts = zip(values, homes[self.categories].to_numpy(), positions, strict=True)
        return np.array([self._best(*home) for home in facts])

    def _best(self, values: np.ndarray, codes: np.ndarray, position: np.ndarray) -> np.ndarray:
        rows, km = self._candidates(codes, position)
        said, named = ~np.isnan(values), codes >= 0
        apart = np.square(self.values[rows][:, said] - values[said]) @ self.weights[said] ** 2
        unlike = (self.codes[rows][:, named] != codes[named]) @ self.mismatches[named]
        distance = apart + unlike + (km / self.walk) ** 2
        return np.resize(rows[np.argsort(distance, kind="stable")[:DONORS]], DONORS)

    def _candidates(self, codes: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Homes in the narrowest named place that has a few, or nearby; and the km to each."""
        *point, vagueness, cell = position
        for place in [] if vagueness <= _pinpointed(self.walk) else self.places:
            if codes[place] >= 0:
                within = [k for k in (place, *self.city) if codes[k] >= 0]
                rows = np.flatnonzero((self.codes[:, within] == codes[within]).all(axis=1))
                if len(rows) >= FEWEST_IN_PLACE:
                    return sample(rows, MOST_CANDIDATES), np.zeros(1)
        if self.map and cell >= 0:
            km, rows = self.map.query(point, min(NEARBY, len(self.known)))
            return rows, km
        return self.everywhere, np.zeros(1)


def complete(
    features: pd.DataFrame, lacking: pd.DataFrame, valuer: Valuer, own: np.ndarray
) -> pd.DataFrame:
    """One row for a complete or known home and several for any other, indexed by the home's row."""
    known, borrows = valuer.known, lacking.any(axis=1).to_numpy() & (own < 0)
    owner = np.repeat(np.arange(len(features)), np.where(borrows, DONORS, 1))
    donor = own[owner]
    if borrows.any():
        donor[borrows[owner]] = Donors(known, valuer.likeness.walk).of(features[borrows]).ravel()

    columns = {}
    for name in features.columns:
        fact = origin(name) if ":" in name else ":position" if name in POSITION else f":{name}"
        columns[name] = features[name].array.take(owner)
        if fact in lacking:
            borrowed = known[name].iloc[donor]
            columns[name] = np.where(lacking[fact].to_numpy()[owner], borrowed, columns[name])
    return pd.DataFrame(columns, index=owner)


def assumed(completions: pd.DataFrame, lacking: pd.Series, scaler: Scaler) -> dict[str, Any]:
    """For one home, the middle or prevailing value of each fact that its completions borrowed."""
    facts: dict[str, Any] = {}
    for column in (name for name in scaler.columns if lacking.get(name, False)):
        if column in scaler.numbers:
            middle = completions[f"plain:{column}"].quantile(0.5, "nearest")
            if not np.isnan(middle):
                facts[column] = round(float(scaler.numbers[column].plain.real(middle)), 2) + 0.0
        else:
            shares = completions[f"category:{column}"].value_counts(normalize=True)
            if shares.iloc[0] < 0.5:
                facts[column] = "various"
            elif shares.index[0] >= 0:
                facts[column] = scaler.categories[column].levels[shares.index[0]]
    return facts
