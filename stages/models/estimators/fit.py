"""Everything that `train` learned, and how the chosen model answers."""

from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.estimators.estimator import Estimator
from stages.models.estimators.hedonic import TREND_LASTS, Hedonic
from stages.models.estimators.linear import Linear
from stages.models.estimators.ranges import Ranges
from stages.models.estimators.stack import Ensemble
from stages.models.features.scaler import Scaler
from stages.models.features.table import Estimates, origin
from stages.models.valuation.breakdown import breakdown, in_money

Name = Literal["ensemble", "linear", "line"]

LABELS = {
    "ensemble": "Gaussian process with boosted trees",
    "linear": "linear model",
    "line": "straight line",
}


class Fit(Struct):
    line: Linear | None  # none where no column holds numbers
    linear: Linear
    hedonic: Hedonic
    ensemble: Ensemble | None  # only if it was chosen
    chosen: Name
    asked: str
    errors: dict[str, float]  # each candidate's median error in percent, out of sample
    ranges: Ranges

    @property
    def estimator(self) -> Estimator:
        """The model that answers."""
        line = self.line if self.chosen == "line" else None
        return self.ensemble or line or self.linear

    def predict(self, features: pd.DataFrame, known: pd.DataFrame, _: object = None) -> Estimates:
        """See `Estimator.predict`. No trend is followed before the data, or far beyond it."""
        years = features["years"].clip(self.ranges.first_year, TREND_LASTS)
        return self.estimator.predict(features.assign(years=years), known)

    def fitted(self, known: pd.DataFrame, rows: np.ndarray, without: np.ndarray) -> np.ndarray:
        """See `Estimator.fitted`."""
        return self.estimator.fitted(known, rows, without)

    def explained(self, features: pd.DataFrame, scaler: Scaler) -> np.ndarray:
        """Log prices by the chosen model or, if that is the ensemble, by the hedonic one."""
        if isinstance(model := self._explainer, Linear):
            scaled = model.terms.design(features).apply(model.descent.weights)
            return scaler.log_price(scaler.plain_money(scaled))
        return model.predict(features)

    def line_prices(self, features: pd.DataFrame, scaler: Scaler) -> np.ndarray:
        """What the line says, in money, of the homes that state its column."""
        if self.line is None:
            return np.full(len(features), np.nan)
        scaled = self.line.terms.design(features).apply(self.line.descent.weights)
        money = scaler.plain_money(scaled).round(scaler.decimals)
        return np.where(features[self.line.terms.columns[0]].isna(), np.nan, money)

    def uses(self, column: str) -> bool:
        if not isinstance(self._explainer, Linear):
            return True
        return column in map(
            origin, [*self._explainer.terms.columns, *self._explainer.terms.levels]
        )

    def parts(self, features: pd.DataFrame) -> np.ndarray:
        """The parts of the breakdown, in the units of the model that explains the estimates."""
        return self._explainer.parts(features)

    def breakdown(self, parts: np.ndarray, estimate: np.ndarray, scaler: Scaler) -> pd.DataFrame:
        if isinstance(self._explainer, Linear):
            typical = scaler.price.offset + scaler.price.scale * self._explainer.typical
            return breakdown(parts * scaler.price.scale, typical, estimate, scaler.decimals)
        typical = scaler.typical_price * np.exp(self.hedonic.typical)
        return breakdown(in_money(parts, typical, estimate), typical, estimate, scaler.decimals)

    @property
    def _explainer(self) -> Linear | Hedonic:
        return {"line": self.line, "linear": self.linear}.get(self.chosen) or self.hedonic
