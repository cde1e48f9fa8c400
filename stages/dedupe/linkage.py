"""Record linkage: decides which listings are one home, and which only may be."""

import hashlib

import numpy as np
import pandas as pd

from stages.dedupe.blocking import MatchFields, candidate_pairs
from stages.dedupe.duplicates import advertisement_groups, own_links
from stages.dedupe.match_rules import Comparison
from stages.dedupe.pairs import Pairs, connected_groups, same_key_pairs
from stages.normalize.codes import codes, combined
from stages.parse.vectorized import map_distinct
from stages.spec.columns import KEY

_MOST_EARLIER_PRICES = 8  # of one listing; the work grows with the square of this
_LARGEST_GROUP = 4  # homes; a longer chain of possible matches is a building of similar flats


def link_homes(
    table: pd.DataFrame, events: pd.DataFrame, same: Pairs, not_same: Pairs
) -> pd.DataFrame:
    """Each listing's `home_id` and `home_group`. The user's own pairs overrule every rule."""
    count = len(table)
    fields = MatchFields(table, _prices_asked(table, events))
    found = Comparison(fields, candidate_pairs(fields))

    links = [same, *_certain_links(table, fields), found.pairs[:, found.is_same_dwelling()]]
    for is_match in (found.is_relisting(), found.is_cross_listing()):
        home = connected_groups(count, links, not_same)
        links.append(_best_matches(found.pairs[:, is_match], found.score[is_match], home, fields))
    home = connected_groups(count, links, not_same)

    # A group adds the probable matches, and the possible ones unless they form a long chain.
    links.append(found.pairs[:, found.is_probable_match()])
    possible = found.pairs[:, found.is_possible_match()]
    chain = connected_groups(count, [*links, possible], not_same)
    is_first_of_home = ~pd.Series(home).duplicated().to_numpy()
    homes_in_chain = np.bincount(chain[is_first_of_home], minlength=count)
    links.append(possible[:, homes_in_chain[chain[possible[0]]] <= _LARGEST_GROUP])
    return _stable_ids(table, home, connected_groups(count, links, not_same))


def _certain_links(table: pd.DataFrame, fields: MatchFields) -> list[Pairs]:
    """The rows that are one advertisement, share a link across sources, or record one sale."""
    link = combined(own_links(table), codes(table["area"]), codes(table["floor"]) + 1)
    # A link that one source has under two references is that of a whole development.
    is_first = ~pd.Series(combined(link, fields.source)).duplicated().to_numpy()
    # A register may repeat the sale of a house for each of its parcels.
    sold_house = np.where(fields.is_sale & fields.is_house, fields.keys["address"], -1)
    figures = (codes(table[name]) for name in ("date", "price", "area"))
    sale = combined(sold_house, fields.keys["direction"] + 1, *figures)
    keys = advertisement_groups(table), np.where(is_first, link, -1), sale
    return [same_key_pairs(key) for key in keys]


def _prices_asked(table: pd.DataFrame, events: pd.DataFrame) -> np.ndarray:
    """Each listing's price, then its earlier ones: a cut at one broker must not split a home."""
    has_history = table["first_seen"].notna().to_numpy()
    tracked = table[[*KEY, "price"]].reset_index(drop=True)[has_history]
    earlier = events.merge(tracked.reset_index(names="row"), on=KEY, suffixes=("", "_now"))
    earlier = earlier[earlier["price"].notna() & (earlier["price"] != earlier["price_now"])]
    earlier = earlier.drop_duplicates(["row", "price"]).groupby("row").head(_MOST_EARLIER_PRICES)
    columns = earlier.groupby("row").cumcount().to_numpy() + 1
    prices = np.full((len(table), columns.max(initial=0) + 1), np.nan)
    prices[:, 0] = table["price"]
    prices[earlier["row"], columns] = earlier["price"]
    return prices


def _best_matches(pairs: Pairs, score: np.ndarray, home: np.ndarray, fields: MatchFields) -> Pairs:
    """The pairs in which each row is the other's single best match within its source."""
    own, other = np.hstack([pairs, pairs[::-1]])  # each pair, seen from both of its rows
    is_later = fields.first_seen[other] > fields.first_seen[own]
    # A listing may have both a predecessor and a successor in its own source.
    side = np.where(fields.source[own] == fields.source[other], is_later, 0)
    rivals = combined(own, fields.source[other], side)
    scores = pd.Series(np.tile(score, 2))
    is_best = scores == scores.groupby(rivals).transform("max")
    best_homes = pd.Series(home[other]).where(is_best).groupby(rivals).transform("nunique")
    is_single_best = (is_best & (best_homes == 1)).to_numpy()
    return pairs[:, is_single_best.reshape(2, -1).all(axis=0)]


def _stable_ids(table: pd.DataFrame, home: np.ndarray, group: np.ndarray) -> pd.DataFrame:
    """Name each home and group after its earliest listing, so that no later one renames it."""
    digest = map_distinct(table["source"], lambda s: hashlib.sha256(s.encode()).hexdigest()[:8])
    number = table["source_row"].astype("int64[pyarrow]").astype("string[pyarrow]").astype("str")
    names = "h" + digest + "-" + number
    first_seen = table["first_seen"].to_numpy().view("int64")
    source = codes(table["source"], sort=True)
    latest_first = np.lexsort((table["source_row"], source, first_seen))[::-1]

    def named(groups: np.ndarray) -> pd.Series:
        earliest = np.zeros(len(table), np.int64)
        earliest[groups[latest_first]] = latest_first  # the last assignment to a group stays
        return names.take(earliest[groups]).set_axis(table.index)

    return pd.DataFrame({"home_id": named(home), "home_group": named(group)})
