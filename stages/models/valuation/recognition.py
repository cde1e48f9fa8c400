"""Notices that a home given to `predict` is one of those that the model learned from."""

import numpy as np
import pandas as pd

from stages.models.features.table import names
from stages.models.valuation.valuer import Valuer

# What it counts for when two homes share these. To be one home takes SURE, and no contradiction.
SIGNS = {
    ("reference",): 2,
    ("address",): 2,
    ("row_number",): 1,
    ("position", "area"): 1,
    ("text", "area"): 1,
    ("price", "area"): 1,
}
SURE = 2
LINK = 100  # holds even against other facts, so that one can ask what an extension would add
MOST_SHARING = 20  # a value that more homes have tells none of them apart
AREA_TOLERANCE = 0.02

# These never change while a home is on the market, as its price, words or views may.
LASTING = (
    "area", "plain:rooms", "plain:bedrooms", "plain:bathrooms", "plain:floor", "plain:year_built",
    "category:address", "category:postal_code", "category:neighborhood", "category:city",
    "position",
)  # fmt: skip


def recognise(homes: pd.DataFrame, features: pd.DataFrame, valuer: Valuer) -> np.ndarray:
    """Each home's position among the known ones, or -1. When in doubt, it is a new home."""
    ours, theirs = _facts(homes, features), _facts(valuer.shown, valuer.known)
    listed = pd.concat([valuer.shown[["id", "url"]], valuer.aliases.set_index("known")])
    our_names, their_names = _names(homes), _names(listed)
    signs = []
    for key, sign in (SIGNS | {("url",): LINK}).items():
        a, b = (our_names, their_names) if key[0] in our_names else (ours, theirs)
        if key[0] in a:
            signs.append(_sharing(a.filter(key), b.filter(key)).assign(sign=sign))
    pairs = pd.concat(signs).groupby(["home", "known"], as_index=False).sum()

    a = ours.iloc[pairs["home"]].reset_index(drop=True)
    b = theirs.iloc[pairs["known"]].reset_index(drop=True)
    differs = a.notna() & b.notna() & (a != b)
    differs["area"] = (a["area"] / b["area"] - 1).abs() > AREA_TOLERANCE
    unsaid = (a.isna() & b.notna()).drop(columns=["price", "date"])
    is_copy = ~(differs.any(axis=1) | unsaid.any(axis=1))
    pairs["sign"] += is_copy | a.isna().all(axis=1)  # a number alone can only mean that listing
    needed = np.where(differs.filter(LASTING).any(axis=1), LINK, SURE)
    return _unrivalled(pairs[pairs["sign"] >= needed], len(homes))


def _names(listings: pd.DataFrame) -> pd.DataFrame:
    """A small whole number may be no more than a row's place in its own file."""
    is_small = listings["id"].str.fullmatch(r"\d{1,5}", na=False)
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
        east, north = (features[name].astype(float).round(3) for name in ("east", "north"))
        facts["position"] = (1e8 * east + north).where(features["vagueness"] == 0)
    if "text" in features:
        facts["text"] = features["text"].where(features["text"].str.strip() != "")
    return facts


def _sharing(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """The pairs of a `home` and a `known` one that have the same values."""
    ours, theirs = (table.fillna({"area": 0}) for table in (ours, theirs))  # both may lack one
    key, ours = list(ours), ours.dropna().reset_index(names="home")
    for name in key:
        theirs = theirs[theirs[name].isin(ours[name])]
    theirs = theirs.reset_index(names="known").drop_duplicates()
    theirs = theirs[theirs.groupby(key)["known"].transform("size") <= MOST_SHARING]
    return ours.merge(theirs, on=key)[["home", "known"]]


def _unrivalled(pairs: pd.DataFrame, count: int) -> np.ndarray:
    best = pairs[pairs["sign"] == pairs.groupby("home")["sign"].transform("max")]
    best = best.drop_duplicates("home", keep=False)
    own = np.full(count, -1)
    own[best["home"]] = best["known"]
    return own
