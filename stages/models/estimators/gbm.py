"""Boosted trees from LightGBM, one model a fold, so that every row has one that never saw it."""

from collections.abc import Mapping
from types import ModuleType

import numpy as np
from msgspec import Struct

from stages.models.estimators.parallel import in_parallel
from stages.spec.errors import FairAskError

MOST_ROUNDS = 300
PATIENCE = 15  # rounds without a better held-out error, after which boosting stops

COMMON_SETTINGS = {
    # With more threads, OpenMP spins while another process holds a core: ten times slower.
    "num_threads": 1,
    "force_col_wise": True,  # or LightGBM chooses by timing both ways, which can change the result
    "deterministic": True,
    "seed": 0,
    "verbosity": -1,
    "max_bin": 63,
    "bin_construct_sample_cnt": 10_000,
    "feature_pre_filter": False,
    "feature_fraction": 0.4,
    "min_data_in_leaf": 10,
    "min_data_per_group": 10,
    "lambda_l2": 20,  # shrinks small leaves, so that one price moves few estimates
}


class BoostedTrees(Struct):
    models: list[str]  # in LightGBM's text format

    @classmethod
    def fit(
        cls, x: np.ndarray, y: np.ndarray, fold: np.ndarray, settings: Mapping[str, object]
    ) -> "BoostedTrees":
        """All folds stop at the one round that suits them best together."""
        lightgbm = _lightgbm()
        by_size = {
            "num_leaves": int(np.clip(np.sqrt(len(y)) / 3, 6, 40)),
            # A small market can afford the time that small steps take.
            "learning_rate": np.clip(np.sqrt(len(y)) / 600, 0.08, 0.2),
        }
        splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
        boosters = lightgbm.cv(
            {**COMMON_SETTINGS, **by_size, **settings},
            lightgbm.Dataset(x, y),
            MOST_ROUNDS,
            folds=splits,
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
            return_cvbooster=True,
        )["cvbooster"]
        return cls([b.model_to_string(boosters.best_iteration) for b in boosters.boosters])

    def predict(self, x: np.ndarray, fold: np.ndarray) -> np.ndarray:
        """By the model that never saw a row's fold or, for fold -1, by the mean of all models."""
        count, is_new = len(self.models), fold < 0

        def share_of(number: int) -> np.ndarray:
            share, rows = np.zeros(len(x)), is_new | (fold % count == number)
            if rows.any():
                booster = _lightgbm().Booster(model_str=self.models[number])
                share[rows] = booster.predict(x[rows], num_threads=1)
            return np.where(is_new, share / count, share)

        return np.sum(in_parallel(share_of, range(count), "running the trees"), axis=0)


def _lightgbm() -> ModuleType:
    """Imported only when needed: it is slow to load, and the simple models work without it."""
    try:
        import lightgbm
    except OSError as error:  # its library is loaded with ctypes, and links to OpenMP's
        raise FairAskError(
            "LightGBM cannot load its OpenMP library. On macOS run `brew install libomp`; on "
            "Debian or Ubuntu, `apt install libgomp1`. Or do without: `train: {model: linear}`.\n"
            f"({error})"
        ) from error
    return lightgbm
