"""Price as a weighted sum of columns, by gradient descent: the line, and the linear model."""

from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from stages.models.estimators.descent import Descent, Moments, descend
from stages.models.estimators.design import Design, common_levels
from stages.models.features.table import FOLDS, main_place, names, sample
from stages.models.valuation.breakdown import GROUPS, groups_of

HOMES_PER_WEIGHT = 3
HOMES_PER_LEVEL = 8
MOST_WEIGHTS = 200
STEPS_KEPT = 20_000


class Terms(Struct):
    """The columns of a sum."""

    columns: list[str]
    fills: np.ndarray  # what stands in for a gap
    units: np.ndarray  # divisors that keep years and kilometres as gentle as the scaled columns
    levels: dict[str, int]

    @classmethod
    def of(cls, homes: pd.DataFrame, columns: list[str], levels: dict[str, int]) -> "Terms":
        units = [
            homes[name].abs().max() if name in ("years", "east", "north") else 1 for name in columns
        ]
        return cls(columns, homes[columns].mean().to_numpy(float), np.array(units, float), levels)

    @classmethod
    def affordable(cls, features: pd.DataFrame, first: str | None) -> "Terms":
        """As many columns and levels as the homes can pin down, the most telling first."""
        homes = features.iloc[sample(np.flatnonzero(features["trains"]), 50_000)]
        budget = int(np.clip(len(homes) // HOMES_PER_WEIGHT, 1, MOST_WEIGHTS))
        offered = [*names(homes, "plain"), *names(homes, "gap"), "years", "asking", "east", "north"]
        offered = [name for name in offered if name in homes and homes[name].nunique() > 1]
        strength = homes[offered].fillna(homes[offered].mean()).corrwith(homes["price"]).abs()
        ranked = strength.sort_values(ascending=False, kind="stable").index
        columns = list(dict.fromkeys([first, *ranked] if first else ranked))[:budget]

        levels, spare = {}, budget - len(columns)
        for name in sorted(names(homes, "category"), key=lambda name: name != main_place(homes)):
            most = spare // 2 if name == main_place(homes) else min(spare, 8)
            # The intercept stands for the last level, or the columns would repeat it.
            most = min(most, homes[name].nunique() - 1)
            if count := common_levels(homes[name], HOMES_PER_LEVEL, most):
                levels[name] = count
                spare -= count
        return cls.of(homes, columns, levels)

    def design(self, features: pd.DataFrame) -> Design:
        dense = features[self.columns].to_numpy(float)
        dense = np.where(np.isnan(dense), self.fills, dense) / self.units
        codes = features[list(self.levels)].to_numpy(np.int32)
        return Design(dense, codes, list(self.levels.values()))


class Linear(Struct):
    terms: Terms
    moments: Moments
    descent: Descent
    average: np.ndarray  # what each part adds to the average home

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return self.terms.design(features).apply(self.descent.weights)

    def parts(self, features: pd.DataFrame) -> np.ndarray:
        """What each part of the breakdown adds to the average scaled price."""
        groups = groups_of([*self.terms.columns, *self.terms.levels])
        sums = self.terms.design(features).sums(self.descent.weights, groups, len(GROUPS))
        return sums - self.average

    @property
    def typical(self) -> float:
        return float(self.average.sum() + self.descent.weights[-1])

    def redescend(self, moments: Moments) -> Descent:
        """The same descent on other rows. One that stopped short is judged as it is."""
        if self.descent.converged:
            return descend(moments)
        return descend(moments, self.descent.learning_rate, self.descent.steps)

    def refitted(self, homes: pd.DataFrame) -> "Linear":
        moments = self.terms.design(homes).moments(homes["price"].to_numpy())
        return replace(self, moments=moments, descent=self.redescend(moments))


def fit_linear(
    features: pd.DataFrame,
    trains: np.ndarray,
    terms: Terms,
    learning_rate: float | None = None,
    steps: int | None = None,
) -> tuple[Linear, np.ndarray]:
    """The model, and each row's scaled price as fitted without that row's fold."""
    needed = features[[*terms.columns, *terms.levels, "price"]]
    folds = [features["fold"].to_numpy() == fold for fold in range(FOLDS)]
    learned = (needed.loc[fold & trains] for fold in folds)
    sums = [terms.design(homes).moments(homes["price"].to_numpy()) for homes in learned]

    moments = reduce(add, sums)
    kept = STEPS_KEPT if len(moments.xy) == 2 else 0
    model = Linear(terms, moments, descend(moments, learning_rate, steps, kept), np.zeros(1))
    model.average = model.parts(needed.iloc[sample(np.flatnonzero(trains), 50_000)]).mean(axis=0)

    estimates = np.empty(len(features))
    for number, fold in enumerate(folds):
        others = reduce(add, sums[:number] + sums[number + 1 :])
        weights = (model.redescend(others) if others.rows else model.descent).weights
        estimates[fold] = terms.design(needed.loc[fold]).apply(weights)
    return model, estimates
