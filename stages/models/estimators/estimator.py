"""The protocol that every model follows, so that callers need not know which one answers."""

from typing import Protocol

import numpy as np
import pandas as pd

from stages.models.features.table import Estimates


class Estimator(Protocol):
    """`features` are rows of the feature table. `known` is `training_rows` of the model's data."""

    def predict(self, features: pd.DataFrame, known: pd.DataFrame) -> Estimates:
        """Each row is valued without the prices of its `home` and `group`: -1 for a new home."""

    def comparable_estimates(
        self, features: pd.DataFrame, known: pd.DataFrame, rows: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        """Log prices of the known homes `others`, each to set against one of the `rows`' estimates.

        The difference is what the model makes between the two homes if it sees neither's price.
        """

    def refit_on(self, features: pd.DataFrame) -> tuple["Estimator", Estimates]:
        """A quick fit of the same kind on other rows, and its out-of-sample estimates of them."""

    def updated(self, features: pd.DataFrame) -> "Estimator":
        """This model with the prices of other rows, keeping whatever is slow to learn."""


def positions_in(known: pd.DataFrame, features: pd.DataFrame) -> np.ndarray:
    """The position of each row's home among the known ones, or -1."""
    if "home" not in features:
        return np.full(len(features), -1)
    return pd.Index(known["home"]).get_indexer(features["home"])


def folds_in(known: pd.DataFrame, features: pd.DataFrame) -> np.ndarray:
    """The fold whose model never saw each row's group, or -1 if no model saw it."""
    groups = known[["group", "fold"]].drop_duplicates("group")
    positions = pd.Index(groups["group"]).get_indexer(features["group"])
    return np.where(positions >= 0, groups["fold"].to_numpy()[positions], -1)
