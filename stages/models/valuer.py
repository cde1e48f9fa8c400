"""All that is needed to value a home and explain the answer, as one saved object."""

from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.comparables import Familiarity, Likeness, Matches
from stages.models.fit import Fit
from stages.models.ranges import Ranges
from stages.models.scaler import Scaler

# What a comparable is shown with.
SHOWN = (
    "id", "url", "title", "address", "neighborhood", "date", "area", "bedrooms", "price",
    "price_kind",
)  # fmt: skip


class Valuer(Struct):
    market: dict[str, Any]
    scaler: Scaler
    fit: Fit
    ranges: Ranges
    likeness: Likeness
    familiarity: Familiarity
    known: pd.DataFrame  # the features of each home that was learned from
    shown: pd.DataFrame  # the same homes in real units, with the `hedonic` log price of each

    def prices(self, log_price: np.ndarray, half_width: np.ndarray) -> pd.DataFrame:
        ends = {"estimate": 0, "low": -half_width, "high": half_width}
        return pd.DataFrame(
            {
                k: self.scaler.money(log_price + to).round(self.scaler.decimals)
                for k, to in ends.items()
            }
        )

    def adjusted_prices(self, hedonic: np.ndarray, matches: Matches) -> np.ndarray:
        """What each match would have cost with this home's size, place, features and date."""
        price, theirs = (
            self.shown[name].to_numpy()[matches.homes] for name in ("price", "hedonic")
        )
        adjusted = price * np.exp(hedonic[:, None] - theirs)
        return np.where(matches.homes >= 0, adjusted.round(self.scaler.decimals), np.nan)
