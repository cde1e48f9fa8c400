"""Everything that `train` learned, and how the chosen model answers."""

from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from stages.models.estimators.hedonic import Hedonic
from stages.models.estimators.linear import Linear
from stages.models.estimators.stack import Ensemble
from stages.models.features.scaler import Scaler
from stages.models.features.table import Estimates, origin
from stages.models.valuation.breakdown import breakdown, in_money

Name = Literal["ensemble", "hedonic", "linear", "line"]

LABELS = {
    "ensemble": "Gaussian process with boosted trees",
    "hedonic": "regression on log price",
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

    def predict(self, features: pd.DataFrame, known: pd.DataFrame, scaler: Scaler) -> Estimates:
        """Log prices of homes that it has not seen."""
        if self.ensemble:
            return self.ensemble.predict(features, known)
        return Estimates(self.explained(features, scaler), simple_spread(features))

    def explained(self, features: pd.DataFrame, scaler: Scaler) -> np.ndarray:
        """Log prices by the chosen model or, if that is the ensemble, by the hedonic one."""
        estimate = self._explainer.predict(features)
        if isinstance(self._explainer, Linear):
            return scaler.log_price(scaler.plain_money(estimate))
        return estimate

    def line_prices(self, features: pd.DataFrame, scaler: Scaler) -> np.ndarray:
        """What the line says, in money, of the homes that state its column."""
        if self.line is None:
            return np.full(len(features), np.nan)
        money = scaler.plain_money(self.line.predict(features)).round(scaler.decimals)
        return np.where(features[self.line.terms.columns[0]].isna(), np.nan, money)

    def refitted(self, homes: pd.DataFrame) -> "Fit":
        """The chosen model, learned again from these rows. The kernel's scales are kept."""
        if self.ensemble:
            return replace(self, ensemble=self.ensemble.refitted(homes))
        if isinstance(self._explainer, Linear):
            return replace(self, **{self.chosen: self._explainer.refitted(homes)})
        return replace(self, hedonic=Hedonic.fit(homes))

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


def simple_spread(features: pd.DataFrame) -> np.ndarray:
    """The simple models err alike on all homes, but about twice as much without the area."""
    return 1 + features["gap:area"].to_numpy() if "gap:area" in features else np.ones(len(features))
