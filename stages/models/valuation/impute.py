"""Fills in what was not said about a home, from its own listing or from similar homes.

The similar homes are called donors. The area, and facts on which they agree, are assumed and told
to the user. The rest is borrowed from each donor in turn, and the estimate is the mean over those
completions.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from stages.models.features.table import PLACES, POSITION, matrix, names, origin, sample
from stages.models.valuation.labels import real_values
from stages.models.valuation.valuer import Valuer

DONORS = 40  # with fewer, chance shows in what is assumed
COMPLETIONS = 20  # from the most similar of them; each costs an estimate
RARE = 0.005  # the model has not learned what a blank means if fewer of the known homes have one
NEARBY, MOST_CANDIDATES = 300, 3000  # homes among which donors are sought
FEWEST_IN_PLACE = 4  # to seek donors within a named place
# What a difference counts for against a donor, where 1 is lying a neighbourhood away.
OTHER_LABEL, OTHER_LABELS = 0.3, {"city": 3.0, "property_type": 1.0}
AREA_WEIGHT = 2.5
# Each known home gets a fixed random handicap of up to this, about a tenth more area. Otherwise the
# donors would all be the flats of one building that happen to have exactly the given area.
JITTER = 0.2
PINPOINTED_KM = 0.3  # no donor's position is a better guess than one that is known this closely
TEXT, LOCATED = ":text", ":position"  # facts that are no single column of the listings


class Completions(NamedTuple):
    features: pd.DataFrame  # one or several rows for each home, indexed by the home's number
    assumed: pd.DataFrame  # for each home and column, whether its value was assumed
    variance: np.ndarray  # what the assumed facts add to the variance of each home's log price


def unstated(
    homes: pd.DataFrame, features: pd.DataFrame, valuer: Valuer, offered: set[str], own: np.ndarray
) -> pd.DataFrame:
    """For each home, which facts need filling in.

    A blank in a column that the user `offered` stays blank if the known homes have such blanks too,
    since it may mean "none". A listed home, by its row `own`, takes all that its listing adds.
    """
    known, is_listed, lacking = valuer.known, own >= 0, {}
    for name in [*names(features, "plain"), *names(features, "category")]:
        column = origin(name)
        blanks = known[name].isna() if name.startswith("plain:") else known[name] < 0
        # Another home's address would be no help.
        stays = column in ("address", "street") or (column in offered and blanks.mean() > RARE)
        is_blank = homes[column].isna() if column in homes else features[name] < 0
        lacking[column] = is_blank.to_numpy() & (is_listed | (not stays))
    if "text" in features:
        is_blank, blanks = (table["text"].str.strip() == "" for table in (features, known))
        stays = not offered.isdisjoint(valuer.scaler.texts) and blanks.mean() > RARE
        lacking[TEXT] = is_blank.to_numpy() & (is_listed | (not stays))
    if "east" in features:
        stays = "latitude" in offered and (known["location_error_km"] > 0).mean() > RARE
        allowed_km = np.where(is_listed, 0, np.inf if stays else _pinpointed_km(valuer))
        lacking[LOCATED] = features["location_error_km"].to_numpy() > allowed_km
    return pd.DataFrame(lacking, features.index)


def _pinpointed_km(valuer: Valuer) -> float:
    return max(PINPOINTED_KM, valuer.similarity.radius_km / 4)


def complete(
    features: pd.DataFrame, lacking: pd.DataFrame, valuer: Valuer, own: np.ndarray
) -> Completions:
    """`own` is each home's row among the listings, or -1 for a new home."""
    features = _borrowed(features, valuer.features, _lenders(lacking, own))
    lacking = lacking.mul(own < 0, axis=0)
    assumed = pd.DataFrame(False, lacking.index, lacking.columns)
    donors = np.zeros((len(features), DONORS), int)
    variance = np.zeros(len(features))

    # Each assumption changes which homes are similar, so donors are sought until they add nothing.
    # A user who then states the assumed facts gets the same donors, and the same estimate.
    changed = lacking.any(axis=1).to_numpy()
    search = DonorSearch(valuer) if changed.any() else None
    while search and changed.any():
        donors[changed] = search.donors_of(features[changed])
        agreed = _agreeing_donors(donors, lacking.mul(changed, axis=0), valuer)
        features = _borrowed(features, valuer.known, agreed)
        assumed |= agreed >= 0
        variance += _variance_of_assumptions(features, agreed >= 0, donors, valuer)
        lacking &= ~assumed
        changed = ((agreed >= 0).any(axis=1) & lacking.any(axis=1)).to_numpy()

    borrows = lacking.any(axis=1).to_numpy()
    home, turn = np.nonzero(borrows[:, None] | (np.arange(COMPLETIONS) == 0))
    lenders = _lenders(lacking.iloc[home], donors[home, turn])
    return Completions(_borrowed(features.iloc[home], valuer.known, lenders), assumed, variance)


def assumed_values(completions: Completions, valuer: Valuer) -> pd.DataFrame:
    """For each home, the facts that were assumed, in real units; the others are missing."""
    features, is_assumed, _ = completions
    first = features[~features.index.duplicated()]
    values = {
        column: real_values(first, column, valuer.scaler).where(is_assumed[column])
        for column in is_assumed.columns[is_assumed.any()]
    }
    return pd.DataFrame(values, is_assumed.index)


def _lenders(lacking: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Each home's row for every fact that it lacks, and -1 for the others."""
    return pd.DataFrame(np.where(lacking, rows[:, None], -1), columns=lacking.columns)


def _borrowed(features: pd.DataFrame, source: pd.DataFrame, lenders: pd.DataFrame) -> pd.DataFrame:
    """The features, with each home's facts taken from the rows of `source` that `lenders` names."""
    columns = {}
    for name, values in features.items():
        fact = origin(name) if ":" in name else f":{name}"
        fact = LOCATED if name in (*POSITION, "cell") else fact
        if fact in lenders and (rows := lenders[fact].to_numpy()).max() >= 0:
            values = np.where(rows >= 0, source[name].array.take(rows), values)
        columns[name] = np.asarray(values)
    return pd.DataFrame(columns, features.index)


def _agreeing_donors(donors: np.ndarray, lacking: pd.DataFrame, valuer: Valuer) -> pd.DataFrame:
    """For each home and fact that it lacks, a donor that has the usual value, or else -1.

    The area gets the value nearest to the donors' mean. Any other fact must be the same in
    all of them: the commonest value of each of many facts makes a plainer home than the average.
    A place is never assumed, since an estimate for "somewhere" should average over places.
    """
    agreed = {column: np.full(len(donors), -1) for column in lacking}
    for column in lacking.columns[lacking.any()].difference([*PLACES, TEXT, LOCATED]):
        rows = np.flatnonzero(lacking[column])
        is_number = column in valuer.scaler.numbers
        values = valuer.known[f"{'plain' if is_number else 'category'}:{column}"].to_numpy()
        values = values[donors[rows]]
        is_stated = ~np.isnan(values) if is_number else values >= 0
        if is_number and column == "area":
            values = valuer.known[f"number:{column}"].to_numpy()[donors[rows]]
            distance = np.abs(values - _expected(np.ma.array(values, mask=~is_stated))[:, None])
            usual = np.where(is_stated, distance, np.inf).argmin(axis=1)
            agree = is_stated.mean(axis=1) >= 0.5
        else:
            usual = np.zeros(len(rows), int)
            agree = (is_stated & (values == values[:, :1])).all(axis=1)
        agreed[column][rows] = np.where(agree, donors[rows, usual], -1)
    return pd.DataFrame(agreed, lacking.index)


def _expected(values: np.ma.MaskedArray) -> np.ndarray:
    """Each row's mean, shrunk toward the market's (zero) as far as chance could explain it."""
    mean, chance = values.mean(axis=1), values.var(axis=1) / values.count(axis=1)
    return np.ma.filled(mean * (1 - chance / mean**2).clip(0, 1), 0)


def _variance_of_assumptions(
    features: pd.DataFrame, assumed: pd.DataFrame, donors: np.ndarray, valuer: Valuer
) -> np.ndarray:
    """How far each home's price would move if it had its donors' facts, not the assumed ones."""
    distinct, positions = np.unique(donors, return_inverse=True)
    homes, moves = valuer.known.iloc[distinct], np.zeros(donors.shape)
    for curve in valuer.explainer.curves:
        if curve.column in assumed and assumed[curve.column].any():
            move = curve.at(homes)[positions] - curve.at(features)[:, None]
            moves += move * assumed[[curve.column]].to_numpy()
    # The assumptions were fitted to these donors, so another home would differ a little more.
    return np.square(moves).mean(axis=1) * (DONORS + 1) / (DONORS - 1)


class DonorSearch:
    """Finds the known homes that agree best with what is known of a home."""

    def __init__(self, valuer: Valuer) -> None:
        known = valuer.known
        self.radius_km, self.pinpointed_km = valuer.similarity.radius_km, _pinpointed_km(valuer)
        self.numbers, self.categories = names(known, "number"), names(known, "category")
        self.values, self.codes = matrix(known, self.numbers), known[self.categories].to_numpy()
        self.everywhere = sample(np.arange(len(known)), MOST_CANDIDATES)
        self.jitter = np.random.default_rng(0).uniform(0, JITTER, len(known))
        self.map = (
            KDTree(known[["east", "north"]], balanced_tree=False) if "east" in known else None
        )

        # The numbers are standardised, so each weight is the number's correlation with the price.
        price = known["log_price"].to_numpy()[self.everywhere]
        self.weights = np.abs((price - price.mean()) @ self.values[self.everywhere])
        self.weights /= len(price) * (price.std() or 1)
        self.weights *= np.where(np.array(self.numbers) == "number:area", AREA_WEIGHT, 1)

        columns = [origin(name) for name in self.categories]
        self.label_weights = np.array([OTHER_LABELS.get(name, OTHER_LABEL) for name in columns])
        self.places = [columns.index(name) for name in PLACES if name in columns]
        self.city = [columns.index("city")] if "city" in columns else []

    def donors_of(self, homes: pd.DataFrame) -> np.ndarray:
        """A row of positions among the known homes for each home, the most similar first."""
        plain = homes[[f"plain:{origin(name)}" for name in self.numbers]].to_numpy()
        values = np.where(np.isnan(plain), np.nan, homes[self.numbers].to_numpy())
        positions = homes.reindex(columns=[*POSITION, "cell"]).to_numpy()
        facts = zip(values, homes[self.categories].to_numpy(), positions, strict=True)
        return np.array([self._best(*home) for home in facts])

    def _best(self, values: np.ndarray, codes: np.ndarray, position: np.ndarray) -> np.ndarray:
        rows, km = self._candidates(codes, position)
        stated, named = ~np.isnan(values), codes >= 0
        differences = self.values[rows][:, stated] - values[stated]
        by_numbers = np.square(differences) @ np.square(self.weights[stated])
        by_labels = (self.codes[rows][:, named] != codes[named]) @ self.label_weights[named]
        distance = by_numbers + by_labels + (km / self.radius_km) ** 2 + self.jitter[rows]
        # In a thin market, only the more similar half are donors, and they repeat.
        count = np.clip(len(self.codes) // 2, COMPLETIONS, DONORS)
        return np.resize(rows[np.argsort(distance, kind="stable")[:count]], DONORS)

    def _candidates(self, codes: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Homes in the narrowest named place that has a few, or nearby; and the km to each."""
        *point, error_km, cell = position
        for place in [] if error_km <= self.pinpointed_km else self.places:
            if codes[place] >= 0:
                within = [k for k in (place, *self.city) if codes[k] >= 0]
                rows = np.flatnonzero((self.codes[:, within] == codes[within]).all(axis=1))
                if len(rows) >= FEWEST_IN_PLACE:
                    return sample(rows, MOST_CANDIDATES), np.zeros(1)
        if self.map and cell >= 0:  # a home with no cell has no position at all
            km, rows = self.map.query(point, min(NEARBY, len(self.codes)))
            return rows, km
        return self.everywhere, np.zeros(1)
