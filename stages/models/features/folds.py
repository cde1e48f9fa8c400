"""Assigns the listings to folds for cross-validation."""

import numpy as np
import pandas as pd

from stages.models.features.table import FOLDS

# A fold follows from a hash of these, so a home keeps its fold when its price, its file's name or
# the rest of the market changes. Otherwise every refresh would move every estimate a little.
HASHED_FACTS = ["area", "lot_area", "rooms", "bedrooms", "year_built", "latitude", "longitude"]
FEWEST_FOR_HASHING = 200  # groups; fewer are dealt out in turn, so that no fold is nearly empty


def assign_folds(listings: pd.DataFrame, group: np.ndarray, trains: np.ndarray) -> np.ndarray:
    """All listings of a group share a fold, so that no model that values one has seen another."""
    first_rows = np.unique(group, return_index=True)[1]
    facts = pd.util.hash_pandas_object(
        listings[HASHED_FACTS].iloc[first_rows].round(2), index=False
    )
    repeat_number = facts.groupby(facts).cumcount().astype("uint64")  # among equal facts
    hashes = pd.util.hash_array((facts + repeat_number).to_numpy())
    learned = np.unique(group[trains])
    if len(learned) < FEWEST_FOR_HASHING:
        hashes[learned] = hashes[learned].argsort().argsort()  # their ranks
    return (hashes % FOLDS).astype(np.int8)[group]
