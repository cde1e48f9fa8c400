"""All that is needed to value a home and explain the answer, as one saved object."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.estimators.fit import Fit
from stages.models.features.scaler import Scaler
from stages.models.features.table import PLACES, main_place, origin
from stages.models.valuation.comparables import Familiarity, Similarity
from stages.models.valuation.explainer import LOCATION, Explainer
from stages.models.valuation.labels import COUNTS, Fact, Value, prices_in_words, real_values
from stages.spec.market_profile import MarketProfile

# The columns by which a listing is presented.
SHOWN = (
    "id", "url", "title", "address", "neighborhood", "date", "area", "bedrooms", "price",
    "price_kind",
)  # fmt: skip
# Those that are kept besides, to look up its history and to say what is wrong with it.
KEPT = (
    "source", "source_row", "home_id", "status", "first_seen", "gone_on", "caveat", "suspect",
    "hide_estimate",
)  # fmt: skip
TYPICAL_FACTS = 8  # that describe the typical home


class Valuer(Struct, dict=True):
    market: MarketProfile
    scaler: Scaler
    fit: Fit
    explainer: Explainer
    similarity: Similarity
    familiarity: Familiarity
    listings: pd.DataFrame  # every listing: SHOWN, KEPT and the `half_width` of its range
    features: pd.DataFrame  # of the same rows
    known_rows: np.ndarray  # the rows that the model learned from, one for each home

    @cached_property
    def known(self) -> pd.DataFrame:
        return self.features.iloc[self.known_rows].reset_index(drop=True)

    def money(self, log_price: np.ndarray) -> np.ndarray:
        return self.scaler.money(log_price).round(self.scaler.decimals)

    def prices(self, log_price: np.ndarray, half_width: np.ndarray) -> pd.DataFrame:
        ends = {"estimate": 0, "low": -half_width, "high": half_width}
        return pd.DataFrame({name: self.money(log_price + end) for name, end in ends.items()})

    def adjusted_prices(
        self, features: pd.DataFrame, log_price: np.ndarray, comparables: np.ndarray
    ) -> np.ndarray:
        """Each comparable's price, moved by the difference between the two homes' estimates.

        `comparables` has a row for each home, of positions among the known homes or -1 for none.
        The difference rests on neither home's price, so each comparable is evidence of its own.
        """
        link, adjusted = self.explainer.link, np.full(comparables.shape, np.nan)
        homes, places = np.nonzero(comparables >= 0)
        others = comparables[homes, places]
        their_estimates = link.of(
            self.fit.comparable_estimates(features, self.known, homes, others)
        )
        their_prices = link.of(self.known["log_price"].to_numpy()[others])
        levels = their_prices + link.of(log_price)[homes] - their_estimates
        adjusted[homes, places] = self.money(link.log_price(levels))
        return adjusted

    def facts(self, features: pd.DataFrame, column: str) -> list[Fact]:
        """One fact about each of some homes, in real units."""
        scaler = self.scaler
        values: Sequence[Value]
        if column == "date":
            values = [scaler.day(years) for years in features["years"]]
        elif column == "price_kind":
            kinds = np.where(features["asking"], "asking", "sold")
            values = [prices_in_words(kind, self.market) for kind in kinds]
        elif column == LOCATION and (place := main_place(features)):
            values = real_values(features, origin(place), scaler).tolist()
        elif column in scaler.numbers or column in scaler.categories:
            values = real_values(features, column, scaler).tolist()
        else:
            values = [None] * len(features)
        return [Fact.of(column, value, scaler, self.market) for value in values]

    def most_important_first(self, columns: list[str]) -> list[str]:
        """The facts that every reader looks for, then the others by how much they move prices."""
        usual = ["area", *COUNTS, "property_type", *PLACES]
        others = sorted(columns, key=lambda column: -self.explainer.importance.get(column, 0))
        return list(dict.fromkeys([*(column for column in usual if column in columns), *others]))

    def typical_home(self) -> list[Fact]:
        typical = self.explainer.typical_facts
        stated = [
            c for c, value in typical.items() if value is not None and self.explainer.curve(c)
        ]
        columns = self.most_important_first(stated)[:TYPICAL_FACTS]
        return [Fact.of(column, typical[column], self.scaler, self.market) for column in columns]
