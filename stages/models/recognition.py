"""Notices that a home given to `predict` is one of those that the model learned from."""

import numpy as np
import pandas as pd

from stages.models.features import names
from stages.models.valuer import Valuer

# What it counts for when the two have this in common. One home takes SURE, and no contradiction.
SIGNS = {"id": 2, "address": 2, "position": 1, "text": 1, "price": 1}
EVERY_FACT, SURE = 1, 2
MOST_SHARING = 20  # a value that more homes have tells none of them apart

# These never change while a home is on the market, as its price, words or views may.
LASTING = (
    "plain:area", "plain:rooms", "plain:bedrooms", "plain:bathrooms", "plain:floor",
    "plain:year_built", "category:address", "category:postal_code", "category:neighborhood",
    "category:city", "position",
)  # fmt: skip


def recognise(homes: pd.DataFrame, features: pd.DataFrame, valuer: Valuer) -> np.ndarray:
    """Each home's position among the known ones, or -1. When in doubt, it is a new home."""
    ours, theirs = _facts(homes, features), _facts(valuer.shown, valuer.known)
    references = pd.concat([valuer.shown[["id", "url"]], valuer.aliases.set_index("known")])
    by_link = _sharing(homes[["url"]], references[["url"]])
    by_reference = _sharing(homes[["id"]], references[["id"]])
    sized = [[sign, "plain:area"] for sign in SIGNS if sign in ours]
    by_facts = [_sharing(ours.filter(key), theirs.filter(key)) for key in sized]

    signs = [by_reference.assign(sign=SIGNS["id"])]
    signs += [pairs.assign(sign=SIGNS[key[0]]) for pairs, key in zip(by_facts, sized, strict=True)]
    pairs = pd.concat([*signs, by_link.assign(sign=0, linked=True)]).groupby(["home", "known"])
    pairs = pairs.agg({"sign": "sum", "linked": "any"}).reset_index()

    a, b = ours.iloc[pairs["home"]], theirs.iloc[pairs["known"]]
    a, b = a.reset_index(drop=True), b.reset_index(drop=True)
    differs = a.notna() & b.notna() & (a != b)
    unsaid = (a.isna() & b.notna()).drop(columns=["price", "date"])
    pairs["sign"] += EVERY_FACT * ~(differs.any(axis=1) | unsaid.any(axis=1))
    is_same = (pairs["sign"] >= SURE) & ~differs.filter(LASTING).any(axis=1)
    # A link holds against other facts, so that one can ask what an extension would add.
    pairs["sign"] += sum(SIGNS.values()) * pairs["linked"] + is_same
    return _unrivalled(pairs[is_same | pairs["linked"]], len(homes))


def _facts(listings: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """All that is stated of each home, in a form in which equal facts are equal."""
    codes = features[names(features, "category")]
    facts = features[names(features, "plain")].round(3).join(codes.where(codes >= 0))
    facts[["price", "date"]] = listings[["price", "date"]]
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
