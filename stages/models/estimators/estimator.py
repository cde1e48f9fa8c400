"""The protocol that every model follows, so that callers need not know which one answers."""

from typing import Protocol

import numpy as np
import pandas as pd

from stages.models.features.table import Estimates


class Estimator(Protocol):
    """`features` are rows of the feature table. `known` is `training_rows` of the model's data."""

    def predict(self, features: pd.DataFrame, known: pd.DataFrame) -> Estimates:
        """Estimates for the rows. One with a `home` sees no price of that home's `group`."""

    def fitted(self, known: pd.DataFrame, rows: np.ndarray, without: np.ndarray) -> np.ndarray:
        """Log prices of known homes, with their own prices in view but not those of `without`.

        Both arrays hold positions in `known`, pair by pair; -1 leaves no home out.
        """

    def refit_on(self, features: pd.DataFrame) -> tuple["Estimator", Estimates]:
        """A quick fit of the same kind on other rows, and its out-of-sample estimates of them."""

    def updated(self, features: pd.DataFrame) -> "Estimator":
        """This model with the prices of other rows, keeping whatever is slow to learn."""


def identities(known: pd.DataFrame, features: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each row's `home`, and the `group` and `fold` that go with it. All are -1 for a new home."""
    given = features.reindex(columns=["home", "group"], fill_value=-1)
    home = given["home"].to_numpy()
    group = _look_up(known, "home", home, "group")
    # An outlier's home is not among the known ones, though another home of its group may be.
    group = np.where((group < 0) & (home >= 0), given["group"], group)
    fold = _look_up(known, "group", group, "fold")
    return {"home": home, "group": group, "fold": fold}


def _look_up(known: pd.DataFrame, key: str, values: np.ndarray, column: str) -> np.ndarray:
    table = known[[key, column]].drop_duplicates(key)
    positions = pd.Index(table[key]).get_indexer(values)
    return np.where(positions >= 0, table[column].to_numpy()[positions], -1)
