"""Notices that a home given to `predict` is among the listings, so that its price is left out."""

import numpy as np
import pandas as pd

from stages.models.features.table import names
from stages.models.valuation.valuer import Valuer

# A home and a listing get these points for each set of values that they share.
POINTS = {
    # A link holds even against other facts, so that one can ask what an extension would add.
    ("url",): 100,
    ("reference",): 2,
    ("address",): 2,
    ("row_number",): 1,
    ("position", "area"): 1,
    ("text", "area"): 1,
    ("price", "area"): 1,
}
POINTS_NEEDED = 2
MOST_SHARING = 20  # a value that more listings have identifies none of them
AREA_TOLERANCE = 0.02  # for rounding
ROW_NUMBER = r"\d{1,5}"  # an id like this may be no more than a row's place in its own file

# These never change while a home is on the market, as its price or its wording may.
LASTING = (
    "area", "plain:rooms", "plain:bedrooms", "plain:bathrooms", "plain:floor", "plain:year_built",
    "category:address", "category:postal_code", "category:neighborhood", "category:city",
    "position",
)  # fmt: skip


def recognise(homes: pd.DataFrame, features: pd.DataFrame, valuer: Valuer) -> np.ndarray:
    """Each home's row among the listings, or -1. When in doubt, it is a new home."""
    given, listed = _facts(homes, features), _facts(valuer.listings, valuer.features)
    given_keys, listed_keys = given.join(_ids(homes)), listed.join(_ids(valuer.listings))
    shared = [
        _sharing(given_keys[list(key)], listed_keys[list(key)]).assign(points=points)
        for key, points in POINTS.items()
        if key[0] in given_keys
    ]
    pairs = pd.concat(shared).groupby(["home", "listing"], as_index=False).sum()

    ours = given.iloc[pairs["home"]].reset_index(drop=True)
    theirs = listed.iloc[pairs["listing"]].reset_index(drop=True)
    differs = ours.notna() & theirs.notna() & (ours != theirs)
    differs["area"] = (ours["area"] / theirs["area"] - 1).abs() > AREA_TOLERANCE
    unsaid = (ours.isna() & theirs.notna()).drop(columns=["price", "date"])
    is_copy = ~(differs.any(axis=1) | unsaid.any(axis=1))
    is_id_alone = ours.isna().all(axis=1)  # which can only mean that listing
    pairs["points"] += is_copy | is_id_alone
    needed = np.where(differs.filter(LASTING).any(axis=1), POINTS[("url",)], POINTS_NEEDED)
    return _best_listings(pairs[pairs["points"] >= needed], len(homes), valuer)


def _ids(listings: pd.DataFrame) -> pd.DataFrame:
    is_small = listings["id"].str.fullmatch(ROW_NUMBER, na=False)
    reference, row_number = listings["id"].mask(is_small), listings["id"].where(is_small)
    return listings[["url"]].assign(reference=reference, row_number=row_number)


def _facts(listings: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """All that is stated of each home, in a form in which equal facts are equal."""
    codes = features[names(features, "category")]
    numbers = features[names(features, "plain")].drop(columns="plain:area", errors="ignore")
    stated = listings[["area", "price", "date"]]
    facts = pd.concat([numbers.round(3), codes.where(codes >= 0), stated], axis=1)
    if "category:address" in facts:
        is_numbered = listings["address"].str.contains(r"\d", na=False)
        facts["address"] = facts["category:address"].where(is_numbered)
    if "east" in features:
        # To the metre, and packed into one number.
        east, north = (features[name].astype(float).round(3) for name in ("east", "north"))
        facts["position"] = (1e8 * east + north).where(features["location_error_km"] == 0)
    if "text" in features:
        facts["text"] = features["text"].where(features["text"].str.strip() != "")
    return facts


def _sharing(given: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """The pairs of a `home` and a `listing` that have the same values in every column."""
    key = list(given)
    given, listed = (table.fillna({"area": 0}) for table in (given, listed))  # both may lack one
    given = given.dropna().reset_index(names="home")
    for name in key:
        listed = listed[listed[name].isin(given[name])]
    listed = listed.reset_index(names="listing")
    listed = listed[listed.groupby(key)["listing"].transform("size") <= MOST_SHARING]
    return given.merge(listed, on=key)[["home", "listing"]]


def _best_listings(pairs: pd.DataFrame, count: int, valuer: Valuer) -> np.ndarray:
    """The listing with most points. A tie is settled only among listings of one home: the last."""
    best = pairs[pairs["points"] == pairs.groupby("home")["points"].transform("max")]
    best = best.assign(listed_home=valuer.features["group"].to_numpy()[best["listing"]])
    best = best.drop_duplicates(["home", "listed_home"], keep="last")
    best = best.drop_duplicates("home", keep=False)
    own = np.full(count, -1)
    own[best["home"]] = best["listing"]
    return own
