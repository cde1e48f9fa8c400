"""Asks the model that answers what known homes would be worth if a fact were different.

Every explanation is made of these differences, so none can contradict the estimates.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.estimators.fit import Fit
from stages.models.features.scaler import Scaler

LEAST_SHARE = 0.01  # of the median price: a sum of money can fall below zero, a price cannot


class Link(Struct):
    """The scale on which a model's effects add up: money for the linear ones, else log price.

    On both scales a difference of 0.01 is about 1% of the market's median price.
    """

    is_money: bool

    def of(self, log_price: np.ndarray) -> np.ndarray:
        return np.exp(log_price) if self.is_money else log_price

    def log_price(self, level: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(level, LEAST_SHARE)) if self.is_money else level


class Change(NamedTuple):
    homes: np.ndarray  # positions among the known homes
    values: dict[str, object]  # column -> its new value in real units, for all or for each home


class Response(NamedTuple):
    before: pd.DataFrame  # the homes' features
    after: pd.DataFrame
    difference: np.ndarray  # between their estimates, on the link's scale


class WhatIf:
    """The known homes as `listings` and as `features`, and their held-out `log_price`."""

    def __init__(
        self,
        fit: Fit,
        scaler: Scaler,
        listings: pd.DataFrame,
        features: pd.DataFrame,
        log_price: np.ndarray,
    ) -> None:
        self.fit, self.scaler, self.listings, self.features = fit, scaler, listings, features
        self.link = Link(is_money=fit.chosen in ("line", "linear"))
        self.levels = self.link.of(log_price)

    def responses(self, changes: list[Change]) -> list[Response]:
        """All changes go to the model at once, since each call has a large fixed cost."""
        if not changes:
            return []
        homes = np.concatenate([change.homes for change in changes])
        ends = np.cumsum([len(change.homes) for change in changes])
        spans = [slice(end - len(c.homes), end) for c, end in zip(changes, ends, strict=True)]
        altered = self.listings.iloc[homes].reset_index(drop=True)
        for change, span in zip(changes, spans, strict=True):
            for column, values in change.values.items():
                altered.loc[altered.index[span], column] = values

        before = self.features.iloc[homes].reset_index(drop=True)
        # With its `home`, a row is valued without its own price, as its listing was.
        after = self.scaler.transform(altered).join(before["home"])
        log_price = self.fit.predict(after, self.features).log_price
        difference = self.link.of(log_price) - self.levels[homes]
        return [Response(before.iloc[span], after.iloc[span], difference[span]) for span in spans]
