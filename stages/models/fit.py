"""Everything that `train` learned, and how the chosen model answers."""

from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.breakdown import breakdown, in_money
from stages.models.hedonic import Hedonic
from stages.models.linear import Linear
from stages.models.scaler import Scaler

Name = Literal["ensemble", "hedonic", "linear", "line"]

LABELS = {
    "ensemble": "Gaussian process with boosted trees",
    "hedonic": "regression on log price",
    "linear": "linear model",
    "line": "straight line",
}


class Fit(Struct):
    line: Linear
    linear: Linear
    hedonic: Hedonic
    chosen: Name
    asked: str
    errors: dict[str, float]  # each candidate's median error in percent, out of sample

    def predict(
        self, features: pd.DataFrame, known: pd.DataFrame, scaler: Scaler
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log prices, and how uncertain each is beside the others."""
        if self.chosen == "hedonic":
            return self.hedonic.predict(features), simple_spread(features)
        scaled = getattr(self, self.chosen).predict(features)
        return scaler.log_price(scaler.plain_money(scaled)), simple_spread(features)

    def parts(self, features: pd.DataFrame) -> np.ndarray:
        """The parts of the breakdown, in the units of the model that explains the estimates."""
        return self._explainer.parts(features)

    def breakdown(self, parts: np.ndarray, estimate: np.ndarray, scaler: Scaler) -> pd.DataFrame:
        if isinstance(self._explainer, Linear):
            typical = scaler.price.offset + scaler.price.scale * self._explainer.typical
            return breakdown(parts * scaler.price.scale, typical, estimate)
        typical = scaler.typical_price * np.exp(self.hedonic.typical)
        return breakdown(in_money(parts, typical, estimate), typical, estimate)

    @property
    def _explainer(self) -> Linear | Hedonic:
        return {"line": self.line, "linear": self.linear}.get(self.chosen, self.hedonic)


def simple_spread(features: pd.DataFrame) -> np.ndarray:
    """The simple models err alike on all homes, but about twice as much without the area."""
    return 1 + features["gap:area"].to_numpy() if "gap:area" in features else np.ones(len(features))
