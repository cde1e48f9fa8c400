"""The default model: a Gaussian process (GP) and boosted trees (GBM), stacked.

The GP is best at location and smooth effects, the GBM at thresholds and interactions. A meta-model
learns from their out-of-sample errors when to move toward either, or toward the price of a nearly
identical home. An error model learns how large the remaining error tends to be.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from stages.models.estimators.estimator import folds_in
from stages.models.estimators.gaussian_process import GaussianProcess
from stages.models.estimators.gbm import BoostedTrees
from stages.models.features.table import (
    FOLDS,
    POSITION,
    Estimates,
    names,
    representatives,
    robust_std,
    sample,
    training_rows,
)

FEWEST_FOR_TREES = 150  # with fewer homes the GP answers alone
MOST_FOR_TREES = 80_000  # a limit on time
# Up to this many homes even the kernel's parameters remember each price, so that honest
# out-of-sample estimates need a kernel for each fold.
MOST_FOR_FOLD_KERNELS = 1000
QUICK_FOLDS = 2

GBM_SHARE = 0.25  # of the blend that the meta-model corrects
LEAST_ERROR_STD = 0.01
ERROR_SIZE_LIMITS = (0.02, 4)  # in GP deviations: the gamma loss cannot take 0, nor outliers well

# The GP's outputs that the GBM takes as features. It gets none that holds the GP's estimate, so
# that the two err differently. Those of the nearest homes exist only in a market with coordinates.
GP_OUTPUTS_FOR_GBM = (
    "prior_mean", "nearest_3_mean", "nearest_10_mean", "nearest_40_mean", "nearest_10_km",
    "nearest_10_std",
)  # fmt: skip
# The further outputs that the meta-model and the error model take.
GP_OUTPUTS_FOR_META_MODEL = (
    "gp", "gp_residual", "gp_std", "discounted",
    "first_price", "first_distance", "first_gap", "second_price", "second_distance", "second_gap",
    "top_three_price", "top_three_gap", "similar_distance", "similar_gap", "similar_std",
    "heaviest_weight", "heaviest_price", "heaviest_gap", "relisting_price", "relisting_mismatches",
)  # fmt: skip

GBM = {"objective": "huber", "metric": "l1"}
META_MODEL = GBM | {"extra_trees": True, "feature_fraction": 0.5}
ERROR_MODEL = {"objective": "gamma", "extra_trees": True, "num_leaves": 8, "min_data_in_leaf": 40}


class Stack(Struct):
    """The three sets of trees on top of the GP."""

    gbm: BoostedTrees
    meta_model: BoostedTrees
    error_model: BoostedTrees

    @classmethod
    def fit(cls, features: pd.DataFrame, gp: pd.DataFrame, folds: int) -> tuple["Stack", Estimates]:
        fold = features["fold"].to_numpy()
        rows = sample(representatives(features), MOST_FOR_TREES)
        price, gp_std = features["log_price"].to_numpy(), gp["gp_std"].to_numpy()
        gp_error = max(robust_std((price - gp["gp"].to_numpy())[rows]), LEAST_ERROR_STD)

        def boost(x: np.ndarray, y: np.ndarray, settings: Mapping[str, object]) -> BoostedTrees:
            return BoostedTrees.fit(x[rows], y[rows], fold[rows] % folds, settings)

        # `alpha` is where the Huber loss turns from squared to absolute error.
        x = _gbm_features(features, gp)
        gbm = boost(x, price - gp["prior_mean"].to_numpy(), GBM | {"alpha": 1.5 * gp_error})
        blend, x = _blend_and_meta_features(x, gp, gbm.predict(x, fold))
        # So small an alpha seeks the median, which is often the very price of a relisted home.
        meta_model = boost(x, price - blend, META_MODEL | {"alpha": gp_error / 3})
        estimate = blend + meta_model.predict(x, fold)
        error_sizes = (np.abs(price - estimate) / gp_std).clip(*ERROR_SIZE_LIMITS)
        error_model = boost(x, error_sizes, ERROR_MODEL)
        estimates = Estimates(estimate, gp_std * error_model.predict(x, fold))
        return cls(gbm, meta_model, error_model), estimates

    def predict(self, features: pd.DataFrame, gp: pd.DataFrame) -> Estimates:
        x, fold = _gbm_features(features, gp), features["fold"].to_numpy()
        blend, x = _blend_and_meta_features(x, gp, self.gbm.predict(x, fold))
        spread = gp["gp_std"].to_numpy() * self.error_model.predict(x, fold)
        return Estimates(blend + self.meta_model.predict(x, fold), spread)


class Ensemble(Struct):
    """An `Estimator`."""

    gp: GaussianProcess
    fold_gps: dict[int, GaussianProcess]  # each tuned without its fold; empty in a large market
    stack: Stack | None

    @classmethod
    def fit(
        cls, features: pd.DataFrame, log_area_std: float, quick: bool = False
    ) -> tuple["Ensemble", Estimates]:
        """The model, and its out-of-sample estimate of each row."""
        known = training_rows(features)
        model = cls(GaussianProcess.fit(known, log_area_std, quick), {}, None)
        if len(known) <= MOST_FOR_FOLD_KERNELS and not quick:
            for number in known["fold"].unique().tolist():
                model.fold_gps[number] = model.gp.tuned_on(known[known["fold"] != number])
        features = features.assign(fold=folds_in(known, features))
        is_known_row = np.isin(np.arange(len(features)), representatives(features))
        if len(known) < FEWEST_FOR_TREES:
            return model, _gp_alone(model._gp_outputs(features, known, is_known_row))

        # A new home may have a near copy among the known ones, so the trees learn from rows that
        # leave out only their own home. The rows whose group has other known homes are valued a
        # second time, without those. One call serves both, as solving the blocks is the slow part.
        known_in_group = features["group"].map(known["group"].value_counts())
        again = np.flatnonzero(known_in_group > features["home"].isin(known["home"]))
        both = pd.concat([features.assign(group=-1), features.iloc[again]])
        gp = model._gp_outputs(both, known, np.append(is_known_row, is_known_row[again]))
        folds = QUICK_FOLDS if quick else FOLDS
        model.stack, estimates = Stack.fit(features, gp[: len(features)], folds)
        found = model.stack.predict(features.iloc[again], gp[len(features) :])
        estimates.log_price[again], estimates.spread[again] = found
        return model, estimates

    def predict(self, features: pd.DataFrame, known: pd.DataFrame) -> Estimates:
        features = features.assign(fold=folds_in(known, features))
        gp = self._gp_outputs(features, known, np.zeros(len(features), bool))
        return self.stack.predict(features, gp) if self.stack else _gp_alone(gp)

    def comparable_estimates(
        self, features: pd.DataFrame, known: pd.DataFrame, rows: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        return self.gp.comparable_estimates(features, known, rows, others)

    def refit_on(self, features: pd.DataFrame) -> tuple["Ensemble", Estimates]:
        return Ensemble.fit(features, self.gp.log_area_std, quick=True)

    def updated(self, features: pd.DataFrame) -> "Ensemble":
        return replace(self, gp=self.gp.updated(training_rows(features)), fold_gps={})

    def _gp_outputs(
        self, features: pd.DataFrame, known: pd.DataFrame, is_known_row: np.ndarray
    ) -> pd.DataFrame:
        if not self.fold_gps:
            return self.gp.outputs(features, known, is_known_row)
        tables = []
        for fold, rows in features.groupby("fold").indices.items():
            gp = self.fold_gps.get(fold, self.gp)
            tables.append(gp.outputs(features.iloc[rows], known, is_known_row[rows]).set_axis(rows))
        return pd.concat(tables).sort_index()


def _gp_alone(gp: pd.DataFrame) -> Estimates:
    return Estimates(gp["gp"].to_numpy(float), gp["gp_std"].to_numpy(float))


def _gbm_features(features: pd.DataFrame, gp: pd.DataFrame) -> np.ndarray:
    columns = [*names(features, "number"), *names(features, "category"), "years", "asking"]
    own = features.filter([*columns, "missing:area", *POSITION])
    return np.hstack([own.to_numpy(np.float32), gp.filter(GP_OUTPUTS_FOR_GBM).to_numpy()])


def _blend_and_meta_features(
    gbm_features: np.ndarray, gp: pd.DataFrame, gbm_residual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    gbm_minus_gp = gbm_residual - gp["gp_residual"].to_numpy()
    meta_features = [gbm_features, gp[list(GP_OUTPUTS_FOR_META_MODEL)], gbm_minus_gp]
    blend = gp["gp"].to_numpy() + GBM_SHARE * gbm_minus_gp
    return blend, np.column_stack(meta_features).astype(np.float32)
