"""Log price as a sum of effects: of size, of each feature, of the place, of the date.

It is the appraiser's model. It says what the market pays, adjusts comparables, and gives the
ensemble its starting point. Each weight has a prior, and gross errors count for little (Huber).
"""

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.linalg import solve

from stages.models.estimators.design import Design, common_levels
from stages.models.features.table import matrix, names, robust_std, sample
from stages.models.valuation.breakdown import GROUPS, groups_of

MOST_HOMES = 60_000
MOST_LEVELS = 1600

# Prior means, from what holds in nearly every market.
AREA_ELASTICITY = 0.8  # price rises a little less than in proportion to area
USUAL_EFFECTS = {  # on log price, of one standard deviation more at the same area
    "number:bathrooms": 0.04,
    "number:monthly_fee": 0.035,
    "number:parking": 0.03,
    "number:year_built": 0.03,
    "number:lot_area": 0.02,
}
USUAL_TREND = 0.0

# Prior standard deviations, in log price.
ELASTICITY_STD = 0.15
USUAL_STD = 0.02
PRIORS = {"asking": 0.15, "category:city": 0.3}
NUMBER, BEND, LEVEL = 0.08, 0.03, 0.07
TREND = 0.07  # a year
DRIFT = 0.04  # how far the market wanders from its trend in a year
TREND_LASTS = 1.0  # years past the newest date


class Hedonic(Struct):
    numbers: list[str]
    bends: list[tuple[str, float]]  # where a number's effect may change slope
    knots: np.ndarray  # the same for time, from the first date to the last
    levels: dict[str, int]
    weights: np.ndarray
    average: np.ndarray  # what each part adds to the average home
    noise: float = 0.25

    @classmethod
    def fit(cls, known: pd.DataFrame, log_area_std: float, homes_per_level: int = 2, freedom: float = 1) -> "Hedonic":
        homes = known.iloc[sample(np.arange(len(known)), MOST_HOMES)]
        numbers = [*names(homes, "number"), *names(homes, "missing"), "asking"]
        knots = np.unique(homes["years"].clip(upper=0).quantile(np.linspace(0, 1, 25), "nearest"))
        levels = _levels(homes, homes_per_level)
        model = cls(numbers, _bends(homes), knots, levels, np.zeros(0), np.zeros(len(GROUPS)))
        model._solve(homes, log_area_std, freedom)
        return model

    def _solve(self, homes: pd.DataFrame, log_area_std: float, freedom: float) -> None:
        design, target = self._design(homes), homes["log_price"].to_numpy()
        (means, priors), trust = self._priors(log_area_std), np.ones(len(homes))
        priors[:-1] *= freedom
        for _ in range(3):
            moments = design.moments(target, trust)
            penalty = np.diag(np.square(self.noise / priors))
            self.weights = solve(moments.xx + penalty, moments.xy + penalty @ means, assume_a="pos")
            errors = target - design.apply(self.weights)
            # A few homes are fitted too well for their errors to show the noise.
            self.noise = (len(homes) * robust_std(errors) + 10 * 0.2) / (len(homes) + 10) + 0.01
            trust = 1 / np.maximum(np.abs(errors) / (1.3 * self.noise), 1) ** 1.5
        self.average = self._sums(design).mean(axis=0)
        # The typical home is sold, if any is, and on the valuation date.
        plain = self.parts(homes.head(1).assign(years=0.0, asking=0.0))[0]
        for group in groups_of(["years", "asking"]):
            self.average[group] += plain[group]

    def _priors(self, log_area_std: float) -> tuple[np.ndarray, np.ndarray]:
        stds = (
            PRIORS
            | dict.fromkeys(USUAL_EFFECTS, USUAL_STD)
            | {"number:area": ELASTICITY_STD * log_area_std}
        )
        means = USUAL_EFFECTS | {"number:area": AREA_ELASTICITY * log_area_std}
        priors = [(means.get(name, 0), stds.get(name, NUMBER)) for name in self.numbers]
        priors += [(0, BEND)] * len(self.bends)
        priors += [(USUAL_TREND, TREND)]
        priors += [(0, DRIFT / np.sqrt(years)) for years in np.diff(self.knots)]
        for name, count in self.levels.items():
            priors += [(0, stds.get(name, LEVEL))] * count
        priors += [(0, 100)]
        mean, std = np.array(priors).T
        return mean, std

    def _design(self, features: pd.DataFrame) -> Design:
        numbers = matrix(features, self.numbers)
        bends = [np.maximum(numbers[:, self.numbers.index(n)] - at, 0) for n, at in self.bends]
        years = features["years"].to_numpy()
        wander = (years.clip(*self.knots[k : k + 2]) for k in range(len(self.knots) - 1))
        dense = np.vstack([numbers.T, *bends, self.within_trend(years), *wander], dtype=float).T
        codes = features[list(self.levels)].to_numpy(np.int32)
        return Design(dense, codes, list(self.levels.values()))

    def within_trend(self, years: np.ndarray) -> np.ndarray:
        """The nearest dates of which the data says something."""
        return years.clip(self.knots[0], self.knots[-1] + TREND_LASTS)

    def parts(self, features: pd.DataFrame) -> np.ndarray:
        """What each part of the breakdown adds to the typical home's log price."""
        chunks = (features.iloc[at : at + 20_000] for at in range(0, len(features), 20_000))
        return np.vstack([self._sums(self._design(chunk)) for chunk in chunks]) - self.average

    def _sums(self, design: Design) -> np.ndarray:
        bent = [name for name, _ in self.bends]
        groups = groups_of([*self.numbers, *bent, *["years"] * len(self.knots), *self.levels])
        return design.sums(self.weights, groups, len(GROUPS))

    @property
    def typical(self) -> float:
        return float(self.average.sum() + self.weights[-1])

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return self.typical + self.parts(features).sum(axis=1)


def _bends(homes: pd.DataFrame) -> list[tuple[str, float]]:
    bends = []
    for name in names(homes, "number"):
        if len(homes) >= 100 and homes[name].nunique() > 3:
            shares = [0.2, 0.5, 0.8] if name in ("number:area", "number:year_built") else [0.5]
            bends += [(name, float(at)) for at in homes[name].quantile(shares).unique()]
    return bends


def _levels(homes: pd.DataFrame, homes_per_level: int) -> dict[str, int]:
    levels = {
        n: common_levels(homes[n], homes_per_level, MOST_LEVELS) for n in names(homes, "category")
    }
    while sum(levels.values()) > min(MOST_LEVELS, len(homes)):
        levels[max(levels, key=levels.__getitem__)] //= 2
    if "cell" in homes:
        levels["cell"] = int(homes["cell"].max()) + 1
    return {name: count for name, count in levels.items() if count}
