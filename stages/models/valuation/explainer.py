"""An additive summary of the model that answers: a typical home, a curve a fact, and location."""

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.spatial import KDTree

from stages.models.features.scaler import Scaler
from stages.models.features.table import PLACES, main_place, sample
from stages.models.valuation.curves import Curve
from stages.models.valuation.labels import Value, real_values
from stages.models.valuation.what_if import Change, Link, WhatIf

# How many altered homes the model is asked about. The total keeps this to about a second.
HOMES_IN_ALL, FEWEST_PER_FACT, MOST_PER_FACT, HOMES_FOR_DATE = 1800, 20, 150, 250
MOST_HOMES = 50_000  # enough for medians, and for a map of price levels
NEIGHBOURS = 15  # whose mean is the price level at a spot: one odd home moves it little
PLACE_PRIOR_HOMES = 1  # a place's level is shrunk as if it also held this many average homes

LOCATION = ":location"  # the colon keeps it apart from any column of the listings
# The columns that say on what terms a price was set, and their features.
TERMS = {"date": "years", "price_kind": "asking"}


class Location(Struct):
    """What a place adds: by how much the estimates there exceed what the homes' facts explain."""

    positions: np.ndarray | None  # of a sample of homes, where the market has coordinates
    place: str | None  # otherwise, the category that names places
    levels: np.ndarray  # for each position; or for each place, and last for an unknown one

    @classmethod
    def fit(cls, homes: pd.DataFrame, excess: np.ndarray) -> "Location":
        if "east" in homes:
            return cls(homes[["east", "north"]].to_numpy(), None, excess)
        if (place := main_place(homes)) is None:
            return cls(None, None, np.zeros(1))
        codes = homes[place].to_numpy()
        named = codes >= 0
        sizes, sums = np.bincount(codes[named]), np.bincount(codes[named], excess[named])
        return cls(None, place, np.append(sums / (sizes + PLACE_PRIOR_HOMES), 0))

    def at(self, features: pd.DataFrame) -> np.ndarray:
        if self.positions is not None:
            count = int(np.clip(len(self.levels) // 5, 1, NEIGHBOURS))  # fewer in a thin market
            tree = KDTree(self.positions, balanced_tree=False)
            nearest = tree.query(features[["east", "north"]], list(range(1, count + 1)))[1]
            return self.levels[nearest].mean(axis=1)
        if self.place is None:
            return np.zeros(len(features))
        return self.levels[np.minimum(features[self.place].to_numpy(), len(self.levels) - 1)]


class Explainer(Struct):
    link: Link
    typical_facts: dict[str, Value]  # the median or commonest value of each
    typical_level: float  # that home's estimate in an average location, on the link's scale
    curves: list[Curve]  # the most important first
    importance: dict[str, float]  # the standard deviation of what each fact adds
    location: Location

    @classmethod
    def fit(cls, what_if: WhatIf) -> "Explainer":
        scaler, link = what_if.scaler, what_if.link
        rows = sample(np.arange(len(what_if.features)), MOST_HOMES)
        homes = what_if.features.iloc[rows]
        columns = [*scaler.numbers, *(name for name in scaler.categories if name not in PLACES)]
        values = {column: real_values(homes, column, scaler) for column in columns}
        typical_facts = {column: _typical(values[column]) for column in columns}

        used = {column: values[column] for column in columns if what_if.fit.uses(column)}
        changes = _changes_to_typical(used, typical_facts, rows)
        changes |= _changes_to_today(homes, rows, scaler)
        typical_home = pd.DataFrame([typical_facts]).assign(price_kind=scaler.price_kind)
        typical_features = scaler.transform(typical_home)
        curves = [
            Curve.fit(column, _feature_of(column, scaler, link), response, typical_features)
            for column, response in zip(
                changes, what_if.responses([*changes.values()]), strict=True
            )
        ]

        added = {curve.column: curve.at(homes) for curve in curves}
        importance = {column: float(amounts.std()) for column, amounts in added.items()}
        curves.sort(key=lambda curve: -importance[curve.column])
        unexplained = what_if.levels[rows] - sum(added.values())
        typical_level = float(unexplained.mean())
        location = Location(None, None, np.zeros(1))
        if any(map(what_if.fit.uses, ("east", *PLACES))):
            location = Location.fit(homes, unexplained - typical_level)
        return cls(link, typical_facts, typical_level, curves, importance, location)

    def curve(self, column: str) -> Curve | None:
        return next((curve for curve in self.curves if curve.column == column), None)

    def contributions(self, features: pd.DataFrame) -> pd.DataFrame:
        """What each fact, and `:location`, adds to the typical home, on the link's scale."""
        added = {curve.column: curve.at(features) for curve in self.curves}
        return pd.DataFrame(added | {LOCATION: self.location.at(features)})

    def as_of_today(self, features: pd.DataFrame, log_price: np.ndarray) -> np.ndarray:
        """Move estimates from their own date and kind of price to those of the valuation."""
        moves = [curve.at(features) for curve in self.curves if curve.column in TERMS]
        return self.link.log_price(self.link.of(log_price) - sum(moves))

    def typical_price(self, scaler: Scaler) -> float:
        price = scaler.money(self.link.log_price(np.array(self.typical_level)))
        return round(float(price), scaler.decimals)

    def in_money(
        self, differences: pd.DataFrame, start: np.ndarray, end: np.ndarray, scaler: Scaler
    ) -> pd.DataFrame:
        """Differences on the link's scale as amounts on the way from one price to another.

        In logs, each is valued at the logarithmic mean of the two prices. Then the amounts add up
        as the logs do, and do not depend on their order.
        """
        if self.link.is_money:
            return differences * scaler.typical_price
        log_ratio = np.log(end / start)
        log_ratio[log_ratio == 0] = 1e-12  # the mean's limit there is the price itself
        return differences.mul(start * np.expm1(log_ratio) / log_ratio, axis=0)


def _typical(values: pd.Series) -> Value:
    """None if most listings do not state it."""
    if values.isna().mean() > 0.5:
        return None
    if pd.api.types.is_numeric_dtype(values):
        return float(values.quantile(0.5, "nearest"))
    return str(values.mode()[0])


def _changes_to_typical(
    values: dict[str, pd.Series], typical: dict[str, Value], rows: np.ndarray
) -> dict[str, Change]:
    """For each fact, some homes that differ in it are given the typical value."""
    count = int(np.clip(HOMES_IN_ALL // max(len(values), 1), FEWEST_PER_FACT, MOST_PER_FACT))
    changes = {}
    for column, stated in values.items():
        others = stated.dropna() if typical[column] is None else stated[stated != typical[column]]
        if len(others):
            changes[column] = Change(rows[_varied_sample(others, count)], {column: typical[column]})
    return changes


def _changes_to_today(homes: pd.DataFrame, rows: np.ndarray, scaler: Scaler) -> dict[str, Change]:
    """Homes are moved to the valuation's date, and to its kind of price."""
    changes = {}
    years, asking = (homes[name].reset_index(drop=True) for name in ("years", "asking"))
    if years.any():
        some = rows[_varied_sample(years[years != 0], HOMES_FOR_DATE)]
        changes["date"] = Change(some, {"date": pd.Timestamp(scaler.date)})
    others = asking[asking != (scaler.price_kind == "asking")]
    if scaler.both_kinds and len(others):
        some = rows[_varied_sample(others, MOST_PER_FACT)]
        changes["price_kind"] = Change(some, {"price_kind": scaler.price_kind})
    return changes


def _varied_sample(values: pd.Series, count: int) -> np.ndarray:
    """Index labels of up to `count` values. Rare ones are favoured, so that a curve covers them."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    chances = np.bincount(codes)[codes] ** -0.5
    random = np.random.default_rng(0)
    size = min(count, len(values))
    return random.choice(values.index, size, replace=False, p=chances / chances.sum())


def _feature_of(column: str, scaler: Scaler, link: Link) -> str:
    """The feature along which the model's answer to a fact is nearest to a straight line."""
    if column in scaler.numbers:
        return f"plain:{column}" if link.is_money else f"number:{column}"
    return TERMS.get(column, f"category:{column}")
