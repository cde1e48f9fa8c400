"""Decides which listings are one home. When in doubt, they stay apart."""

import hashlib

import numpy as np
import pandas as pd

from stages.dedupe.blocking import Facts
from stages.dedupe.duplicates import listing_groups, own_links
from stages.dedupe.match_rules import Comparison
from stages.normalize.codes import (
    Pairs,
    codes,
    combined,
    groups,
    same_key_pairs,
)
from stages.parse.vectorized import map_distinct
from stages.spec.columns import KEY

_MOST_PRICES = 8  # of a listing's earlier ones


def home_ids(table: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    """An id that stays the same from run to run: it is made from the home's earliest listing."""
    home = _homes(table, _asked(table, events))
    source = codes(table["source"], sort=True)
    order = np.lexsort((table["source_row"], source, table["first_seen"].to_numpy().view("int64")))
    earliest = np.zeros(len(table), np.int64)
    earliest[home[order[::-1]]] = order[::-1]
    digest = map_distinct(table["source"], lambda s: hashlib.sha256(s.encode()).hexdigest()[:8])
    number = table["source_row"].astype("int64[pyarrow]").astype("string[pyarrow]").astype("str")
    return ("h" + digest + "-" + number).take(earliest[home]).set_axis(table.index)


def _asked(table: pd.DataFrame, events: pd.DataFrame) -> np.ndarray:
    """Each listing's price, then its earlier ones: a cut at one broker must not split a home."""
    tracked = table[[*KEY, "price"]].reset_index(drop=True)[table["first_seen"].notna().to_numpy()]
    earlier = events.merge(tracked.reset_index(names="row"), on=KEY, suffixes=("", "_now"))
    earlier = earlier[earlier["price"].notna() & (earlier["price"] != earlier["price_now"])]
    earlier = earlier.drop_duplicates(["row", "price"]).groupby("row").head(_MOST_PRICES)
    columns = earlier.groupby("row").cumcount().to_numpy() + 1
    asked = np.full((len(table), columns.max(initial=0) + 1), np.nan)
    asked[:, 0] = table["price"]
    asked[earlier["row"], columns] = earlier["price"]
    return asked


def _homes(table: pd.DataFrame, asked: np.ndarray) -> np.ndarray:
    facts = Facts(table, asked)
    link = combined(own_links(table), codes(table["area"]), codes(table["floor"]) + 1)
    # Twice in one source under different references, a link is that of a whole development.
    is_first = ~pd.Series(combined(link, facts.source)).duplicated().to_numpy()
    links = [same_key_pairs(listing_groups(table)), same_key_pairs(np.where(is_first, link, -1))]
    found = Comparison(facts, facts.candidates())
    links.append(found.pairs[:, found.is_same_dwelling()])
    for is_match in (found.is_relisting(), found.is_twin()):
        home = groups(len(table), links)
        links.append(_unrivalled(found.pairs[:, is_match], found.strength[is_match], home, facts))
    return groups(len(table), links)


def _unrivalled(pairs: Pairs, strength: np.ndarray, home: np.ndarray, facts: Facts) -> Pairs:
    """The pairs in which each row is the other's one best match within its source."""
    own, other = np.hstack([pairs, pairs[::-1]])
    is_later = facts.first_seen[other] > facts.first_seen[own]
    # A listing may have both a predecessor and a successor in its own source.
    side = np.where(facts.source[own] == facts.source[other], is_later, 0)
    claims = pd.DataFrame({"strength": np.tile(strength, 2), "home": home[other]})
    contest = combined(own, facts.source[other], side)
    is_best = claims["strength"] == claims.groupby(contest)["strength"].transform("max")
    winners = claims["home"].where(is_best).groupby(contest).transform("nunique")
    return pairs[:, (is_best & (winners == 1)).to_numpy().reshape(2, -1).all(axis=0)]
