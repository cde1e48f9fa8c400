"""All that is needed to value a home and explain the answer, as one saved object."""

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.estimators.fit import Fit
from stages.models.estimators.ranges import Ranges
from stages.models.features.scaler import Scaler
from stages.models.features.table import Estimates
from stages.models.valuation.comparables import Familiarity, Likeness, Matches
from stages.spec.market_profile import MarketProfile

# What a comparable is shown with.
SHOWN = (
    "id", "url", "title", "address", "neighborhood", "date", "area", "bedrooms", "price",
    "price_kind",
)  # fmt: skip


class Valuer(Struct):
    market: MarketProfile
    scaler: Scaler
    fit: Fit
    ranges: Ranges
    likeness: Likeness
    familiarity: Familiarity
    known: pd.DataFrame  # the features of each home that was learned from
    # The same homes in real units. Each has its `hedonic` log price, and the `log_price` and
    # `spread` that it was given without its own price.
    shown: pd.DataFrame
    aliases: (
        pd.DataFrame
    )  # the `id` and `url` of their other listings, and which is the `known` one

    def prices(self, log_price: np.ndarray, half_width: np.ndarray) -> pd.DataFrame:
        ends = {"estimate": 0, "low": -half_width, "high": half_width}
        return pd.DataFrame(
            {
                k: self.scaler.money(log_price + to).round(self.scaler.decimals)
                for k, to in ends.items()
            }
        )

    def held_out(self, features: pd.DataFrame, own: np.ndarray) -> Estimates:
        """For known homes: each one's estimate as a listing, moved by what is now said of it."""
        now, listed = (self.fit.explained(x, self.scaler) for x in (features, self.known.iloc[own]))
        log_price, spread = self.shown[list(Estimates._fields)].to_numpy()[own].T
        return Estimates(log_price + now - listed, spread)

    def adjusted_prices(self, hedonic: np.ndarray, matches: Matches) -> np.ndarray:
        """What each match would have cost with this home's size, place, features and date."""
        price, theirs = (
            self.shown[name].to_numpy()[matches.homes] for name in ("price", "hedonic")
        )
        adjusted = price * np.exp(hedonic[:, None] - theirs)
        return np.where(matches.homes >= 0, adjusted.round(self.scaler.decimals), np.nan)
