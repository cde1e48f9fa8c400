"""A hedonic regression: log price as a sum of the effects of size, features, place and date.

It is the Gaussian process's prior mean. Each weight has a normal prior, and rows with large errors
are weighted down.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.linalg import solve

from stages.models.estimators.design import Design, common_levels
from stages.models.estimators.parallel import chunks
from stages.models.features.table import matrix, names, robust_std, sample

MOST_HOMES, MOST_LEVELS, ROWS_AT_ONCE = 60_000, 1600, 20_000  # limits on time and memory
HOMES_PER_LEVEL = 40  # a rarer level is left to the Gaussian process
TIME_KNOTS = 25

# The priors' means say what holds in nearly every market. They are general knowledge, not fitted.
AREA_ELASTICITY = 0.8  # at equal features, price rises a little less than in proportion to area
USUAL_EFFECTS = {  # on log price, of one standard deviation more
    "number:bathrooms": 0.04,
    "number:monthly_fee": 0.035,
    "number:parking": 0.03,
    "number:year_built": 0.03,
    "number:lot_area": 0.02,
}
USUAL_TREND = 0.04  # the yearly rise in log price: inflation and a little more

# The priors' standard deviations, in log price.
ELASTICITY_STD = 0.15
USUAL_EFFECT_STD = 0.02
NUMBER_STD, HINGE_STD, LEVEL_STD, INTERCEPT_STD = 0.08, 0.03, 0.07, 100
WIDER_STDS = {"asking": 0.15, "category:city": 0.3}
TREND_STD = 0.12  # of the yearly trend
DRIFT_STD = 0.04  # how far a market wanders from its trend in a year
# With fewer homes than this, the priors are tightened in proportion. The few columns of a small
# market's regression leave much noise, and the Gaussian process judges their effects better.
FULL_PRIORS_FROM = 500

REWEIGHTINGS = 3
FIRST_NOISE, LEAST_NOISE = 0.25, 0.02
FULL_WEIGHT_WITHIN = 1.3  # deviations; about the usual constant of the Huber loss


class Hedonic(Struct):
    numbers: list[str]
    hinges: list[tuple[str, float]]  # where a number's effect may change its slope
    knots: np.ndarray  # the same for time, from the first date to the last
    levels: dict[str, int]  # category -> how many of its levels have a weight
    weights: np.ndarray

    @classmethod
    def fit(cls, known: pd.DataFrame, log_area_std: float) -> "Hedonic":
        homes = known.iloc[sample(np.arange(len(known)), MOST_HOMES)]
        numbers = [*names(homes, "number"), *names(homes, "missing"), "asking"]
        knots = homes["years"].clip(upper=0).quantile(np.linspace(0, 1, TIME_KNOTS), "nearest")
        model = cls(numbers, _hinges(homes), np.unique(knots), _levels(homes), np.zeros(0))

        design, target = model._design(homes), homes["log_price"].to_numpy()
        prior_means, prior_stds = model._priors(log_area_std, len(homes))
        noise, row_weights = FIRST_NOISE, np.ones(len(homes))
        for _ in range(REWEIGHTINGS):
            moments = design.moments(target, row_weights)
            penalty = np.square(noise / prior_stds)
            left, right = moments.xx + np.diag(penalty), moments.xy + penalty * prior_means
            model.weights = solve(left, right, assume_a="pos")
            errors = target - design.apply(model.weights)
            noise = max(robust_std(errors), LEAST_NOISE)
            # Steeper than the Huber loss, so that a gross error counts for almost nothing.
            row_weights = np.maximum(np.abs(errors) / (FULL_WEIGHT_WITHIN * noise), 1) ** -1.5
        return model

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        parts = chunks(np.arange(len(features)), ROWS_AT_ONCE)
        return np.concatenate([self._design(features.iloc[p]).apply(self.weights) for p in parts])

    def _design(self, features: pd.DataFrame) -> Design:
        numbers, years = matrix(features, self.numbers), features["years"].to_numpy()
        hinges = [np.maximum(numbers[:, self.numbers.index(n)] - at, 0) for n, at in self.hinges]
        trend = np.maximum(years, self.knots[0])
        # Each is constant outside its own interval, so only the trend continues past the data.
        drifts = [years.clip(start, end) for start, end in pairwise(self.knots)]
        dense = np.vstack([numbers.T, *hinges, trend, *drifts], dtype=float).T
        codes = features[list(self.levels)].to_numpy(np.int32)
        return Design(dense, codes, list(self.levels.values()))

    def _priors(self, log_area_std: float, homes: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each weight, in the order of the design."""
        special = {name: (0.0, std) for name, std in WIDER_STDS.items()}
        special |= {name: (mean, USUAL_EFFECT_STD) for name, mean in USUAL_EFFECTS.items()}
        special["number:area"] = AREA_ELASTICITY * log_area_std, ELASTICITY_STD * log_area_std

        priors = [special.get(name, (0, NUMBER_STD)) for name in self.numbers]
        priors += [(0, HINGE_STD)] * len(self.hinges)
        priors += [(USUAL_TREND, TREND_STD)]
        priors += [(0, DRIFT_STD / np.sqrt(years)) for years in np.diff(self.knots)]
        for name, count in self.levels.items():
            priors += [special.get(name, (0, LEVEL_STD))] * count
        means, stds = np.array(priors).T
        stds *= min(1, homes / FULL_PRIORS_FROM)
        return np.append(means, 0), np.append(stds, INTERCEPT_STD)


def _hinges(homes: pd.DataFrame) -> list[tuple[str, float]]:
    hinges = []
    for name in names(homes, "number"):
        if homes[name].nunique() > 3:
            shares = [0.2, 0.5, 0.8] if name in ("number:area", "number:year_built") else [0.5]
            hinges += [(name, float(at)) for at in homes[name].quantile(shares).unique()]
    return hinges


def _levels(homes: pd.DataFrame) -> dict[str, int]:
    categories = names(homes, "category")
    levels = {name: common_levels(homes[name], HOMES_PER_LEVEL, MOST_LEVELS) for name in categories}
    while sum(levels.values()) > MOST_LEVELS:
        levels[max(levels, key=levels.__getitem__)] //= 2
    return {name: count for name, count in levels.items() if count}
