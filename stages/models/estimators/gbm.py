"""Boosted trees from LightGBM, one model a fold, so that every row has one that never saw it."""

from types import ModuleType

import numpy as np
from msgspec import Struct

from stages.models.estimators.parallel import each
from stages.spec.errors import FairAskError

MOST_ROUNDS, PATIENCE = 300, 15

COMMON = {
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
    "lambda_l2": 20,  # a leaf of few homes says little, so that one price moves few estimates
}


class Trees(Struct):
    models: list[str]  # in LightGBM's text format

    @classmethod
    def fit(
        cls, x: np.ndarray, y: np.ndarray, fold: np.ndarray, settings: dict[str, object]
    ) -> "Trees":
        """All folds stop at the one round that suits them best together."""
        lightgbm = _lightgbm()
        leaves = int(np.clip(np.sqrt(len(y)) / 3, 6, 40))
        rate = np.clip(np.sqrt(len(y)) / 600, 0.08, 0.2)  # few rows can afford small steps
        splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
        boosters = lightgbm.cv(
            COMMON | {"num_leaves": leaves, "learning_rate": rate} | settings,
            lightgbm.Dataset(x, y),
            MOST_ROUNDS,
            folds=splits,
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
            return_cvbooster=True,
        )["cvbooster"]
        return cls([b.model_to_string(boosters.best_iteration) for b in boosters.boosters])

    def predict(self, x: np.ndarray, fold: np.ndarray | None = None) -> np.ndarray:
        """The mean of all the models; or, for rows of a fold, the model that was kept from it."""

        def by_model(number: int) -> np.ndarray:
            booster = _lightgbm().Booster(model_str=self.models[number])
            rows = x if fold is None else x[fold == number]
            return booster.predict(rows, num_threads=1) if len(rows) else np.zeros(0)

        answers = each(by_model, range(len(self.models)), "consulting the trees")
        if fold is None:
            return np.mean(answers, axis=0)
        estimates = np.empty(len(x))
        estimates[np.argsort(fold, kind="stable")] = np.concatenate(answers)
        return estimates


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
