"""Everything that `train` learned: what fit.msgpack holds."""

from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.estimators.estimator import Estimator
from stages.models.estimators.linear import Linear
from stages.models.estimators.ranges import Ranges
from stages.models.estimators.stack import Ensemble
from stages.models.features.scaler import Scaler
from stages.models.features.table import Estimates, origin

Name = Literal["ensemble", "linear", "line"]

LABELS = {
    "ensemble": "Gaussian process with boosted trees",
    "linear": "linear model",
    "line": "straight line",
}

TREND_YEARS = 1.0  # how far past the newest date the trend is continued


class Fit(Struct):
    line: Linear | None  # none where no column holds numbers
    linear: Linear
    ensemble: Ensemble | None  # only if it was chosen
    chosen: Name
    asked: str  # the setting `model`
    errors: dict[str, float]  # each candidate's median error in percent, out of sample
    ranges: Ranges
    group_of_home: np.ndarray

    @property
    def estimator(self) -> Estimator:
        """The model that answers."""
        line = self.line if self.chosen == "line" else None
        return self.ensemble or line or self.linear

    def predict(self, features: pd.DataFrame, known: pd.DataFrame) -> Estimates:
        """A row with a `home` sees no price of that home's group. -1, or no such column, is new."""
        home = features["home"].to_numpy() if "home" in features else np.full(len(features), -1)
        group = np.where(home >= 0, self.group_of_home[home], -1)
        years = features["years"].clip(self.ranges.first_year, TREND_YEARS)
        return self.estimator.predict(features.assign(home=home, group=group, years=years), known)

    def comparable_estimates(
        self, features: pd.DataFrame, known: pd.DataFrame, rows: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        """See `Estimator.comparable_estimates`."""
        return self.estimator.comparable_estimates(features, known, rows, others)

    def line_prices(self, features: pd.DataFrame, scaler: Scaler) -> np.ndarray:
        """What the line says, in money, of the homes that state its column."""
        if self.line is None:
            return np.full(len(features), np.nan)
        log_price = self.line.log_prices(features, np.full(len(features), -1))
        money = scaler.money(log_price).round(scaler.decimals)
        return np.where(features[self.line.terms.columns[0]].isna(), np.nan, money)

    def uses(self, column: str) -> bool:
        """Whether the model that answers takes this column of the listings into account."""
        if not isinstance(model := self.estimator, Linear):
            return True
        return column in map(origin, [*model.terms.columns, *model.terms.levels])
