"""Price as a weighted sum of columns, by gradient descent: the line, and the linear model."""

from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.estimators.descent import Descent, Moments, descend
from stages.models.estimators.design import Design, common_levels
from stages.models.estimators.estimator import folds_in
from stages.models.features.scaler import Axis
from stages.models.features.table import FOLDS, Estimates, main_place, names, sample, training_rows

# The linear model has no penalty on its weights, so these limits keep it from overfitting.
HOMES_PER_WEIGHT = 3
HOMES_PER_LEVEL = 8
MOST_WEIGHTS = 200
MOST_LEVELS = 8  # of each category but the main place
UNSCALED = ("years", "east", "north")
LINE_STEPS_RECORDED = 20_000  # one by one, for the report to play
LEAST_PRICE = 0.01  # of the typical price: a line runs below zero for a small enough home


class Terms(Struct):
    """The columns and category levels that have a weight."""

    columns: list[str]
    fills: np.ndarray  # for missing values
    units: np.ndarray  # divisors that bring years and km to the size of the scaled columns
    levels: dict[str, int]

    @classmethod
    def of(cls, homes: pd.DataFrame, columns: list[str], levels: dict[str, int]) -> "Terms":
        units = [homes[name].abs().max() if name in UNSCALED else 1 for name in columns]
        return cls(columns, homes[columns].mean().to_numpy(float), np.array(units, float), levels)

    @classmethod
    def select(cls, features: pd.DataFrame, first: str | None) -> "Terms":
        """As many as the homes support: `first`, then the columns that best follow the price."""
        homes = features.iloc[sample(np.flatnonzero(features["trains"]), 50_000)]
        budget = int(np.clip(len(homes) // HOMES_PER_WEIGHT, 1, MOST_WEIGHTS))
        offered = [
            *names(homes, "plain"),
            *names(homes, "missing"),
            "years",
            "asking",
            "east",
            "north",
        ]
        offered = [name for name in offered if name in homes and homes[name].nunique() > 1]
        strength = homes[offered].fillna(homes[offered].mean()).corrwith(homes["price"]).abs()
        ranked = strength.sort_values(ascending=False, kind="stable").index
        columns = list(dict.fromkeys([first, *ranked] if first else ranked))[:budget]

        levels, spare = {}, budget - len(columns)
        for name in sorted(names(homes, "category"), key=lambda name: name != main_place(homes)):
            most = spare // 2 if name == main_place(homes) else min(spare, MOST_LEVELS)
            # The intercept stands for the last level, or the columns would be collinear.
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
    """An `Estimator`."""

    terms: Terms
    price: Axis  # from a scaled price to a multiple of the typical price
    moments: Moments
    descent: Descent
    fold_weights: np.ndarray  # a row for each fold, as fitted without it

    @classmethod
    def fit(
        cls,
        features: pd.DataFrame,
        terms: Terms,
        price: Axis,
        learning_rate: float | None = None,
        steps: int | None = None,
    ) -> "Linear":
        homes = features.loc[features["trains"], [*terms.columns, *terms.levels, "price", "fold"]]
        folds = (homes[homes["fold"] == number] for number in range(FOLDS))
        sums = [terms.design(fold).moments(fold["price"].to_numpy()) for fold in folds]
        moments = reduce(add, sums)
        is_line = len(moments.xy) == 2
        descent = descend(moments, learning_rate, steps, LINE_STEPS_RECORDED if is_line else 0)

        fold_weights = []
        for number in range(FOLDS):
            others = reduce(add, sums[:number] + sums[number + 1 :])
            found = descend(others, *_schedule_of(descent)) if others.rows else descent
            fold_weights.append(found.weights)
        return cls(terms, price, moments, descent, np.array(fold_weights))

    def log_prices(self, features: pd.DataFrame, fold: np.ndarray) -> np.ndarray:
        """By the weights that never saw each row's fold, or by the full fit for fold -1."""
        design = self.terms.design(features)
        scaled = design.apply(self.descent.weights)
        for number in np.unique(fold[fold >= 0]):
            scaled = np.where(fold == number, design.apply(self.fold_weights[number]), scaled)
        return np.log(np.maximum(self.price.real(scaled), LEAST_PRICE))

    def predict(self, features: pd.DataFrame, known: pd.DataFrame) -> Estimates:
        log_price = self.log_prices(features, folds_in(known, features))
        # The error is taken as the same for all homes, but twice as large without the area.
        lacks_area = features.get("missing:area", pd.Series(0.0, features.index))
        return Estimates(log_price, 1 + lacks_area.to_numpy(float))

    def comparable_estimates(
        self, features: pd.DataFrame, known: pd.DataFrame, rows: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        """By the fold that never saw the row. One comparable's price moves a regression little."""
        return self.log_prices(known.iloc[others], folds_in(known, features)[rows])

    def refit_on(self, features: pd.DataFrame) -> tuple["Linear", Estimates]:
        model = self.updated(features)
        return model, model.predict(features, training_rows(features))

    def updated(self, features: pd.DataFrame) -> "Linear":
        return Linear.fit(features, self.terms, self.price, *_schedule_of(self.descent))


def _schedule_of(descent: Descent) -> tuple[float | None, int | None]:
    """The rate and steps that repeat a descent on other rows. One that stopped short does again."""
    return (None, None) if descent.converged else (descent.learning_rate, descent.steps)
