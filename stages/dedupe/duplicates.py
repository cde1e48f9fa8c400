"""Finds the rows that tell of a listing which another row tells of as well, or more recently."""

import numpy as np
import pandas as pd

from stages.normalize.codes import address_keys, codes, combined, groups, same_key_pairs
from stages.parse.dates import date_in_name
from stages.parse.vectorized import map_distinct
from stages.spec.columns import KEY

_PROGRESS = {"active": 1, "pending": 2, "withdrawn": 3, "sold": 4}
_RECENT = pd.Timedelta(days=365)
_EVIDENCE = [
    "id", "url", "address", "city", "area", "floor", "price", "price_kind", "status", "date",
    "_updated", "days_on_market", "source",
]  # fmt: skip


def find_repeats(table: pd.DataFrame, among: pd.Series) -> pd.Series:
    """Why each row that should go does. Which ones stay never depends on the order of files."""
    from_file = among & table["first_seen"].isna()
    by_origin = np.lexsort((table["source_row"].to_numpy(), codes(table["source"], sort=True)))
    rows = by_origin[from_file.to_numpy()[by_origin]]
    copies = _copies(table, rows)
    reasons = pd.Series(None, table.index, "str")
    reasons.iloc[copies] = "repeat"
    reasons.iloc[_superseded(table, np.setdiff1d(rows, copies))] = "superseded by a newer row"
    return reasons


def _copies(table: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """Narrowed column by column, so that long texts are compared only for the few rows left."""
    first = ["price", "area", "id", "url"]
    key = np.zeros(len(rows), np.int64)
    for name in [*first, *table.columns.drop([*first, *KEY])]:
        key = combined(key, codes(table[name].take(rows)) + 1)
        is_shared = np.bincount(key)[key] > 1
        rows, key = rows[is_shared], key[is_shared]
    return rows[pd.Series(key).duplicated().to_numpy()]


def listing_groups(table: pd.DataFrame) -> np.ndarray:
    """A number for each row, shared by the rows that are certainly one advertisement."""
    reference, link, area = codes(table["id"]), own_links(table), codes(table["area"]) + 1
    if not _is_shared(reference) and not _is_shared(link):
        return np.arange(len(table))
    # A small whole number is a row's place in its own file, and means nothing in another.
    is_short = table["id"].str.fullmatch(r"\d{1,9}")
    small = table["id"].where(is_short).astype("float64") <= max(10_000, 2 * len(table))
    scope = np.where(small, codes(table["source"]) + 1, 0)
    # A link joins rows only under one reference: the units of a development can share it.
    unit = combined(link, area, codes(table["floor"]) + 1)
    references = pd.Series(reference).where((reference >= 0) & ~small.to_numpy())
    unit[references.groupby(unit).transform("nunique") > 1] = -1
    # Nor does it outweigh a link or an address, for which there are keys of their own.
    is_told_apart = small & (table["url"].notna() | table["address"].notna())
    keys = [
        unit,
        combined(reference, link),
        combined(reference, codes(table["address"])),
        combined(np.where(is_told_apart, -1, reference), scope, area),
    ]
    return groups(len(table), [same_key_pairs(key) for key in keys])


def own_links(table: pd.DataFrame) -> np.ndarray:
    """Codes of the links, but for those that lead to homes of many sizes, as a search page does."""
    link = codes(table["url"])
    if not _is_shared(link):
        return link
    sizes = table["area"].groupby(link).transform("nunique")
    return np.where(sizes > 2, -1, link)


def _is_shared(key: np.ndarray) -> bool:
    return bool(np.bincount(key[key >= 0]).max(initial=0) > 1)


def _superseded(table: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    table = table[table.columns.intersection(_EVIDENCE)].take(rows).set_axis(rows)
    listing = listing_groups(table)
    if table["source"].nunique() > 1:
        listing = groups(len(table), [same_key_pairs(listing), same_key_pairs(_by_address(table))])
    is_shared = np.bincount(listing)[listing] > 1
    shared = table[is_shared].assign(listing=listing[is_shared])
    return _all_but_the_newest(_oldest_first(shared, table["date"].max()))


def _by_address(table: pd.DataFrame) -> np.ndarray:
    """A key for rows that have neither a reference nor a link."""
    address = address_keys(table["address"].where(table["id"].isna() & table["url"].isna()))
    optional = (codes(table[name]) + 1 for name in ("floor", "city"))
    place = combined(address.numbered, codes(table["area"]), *optional)
    # Twice in one file, the address is that of a block.
    blocks = place[pd.Series(combined(place, codes(table["source"]))).duplicated().to_numpy()]
    return np.where(np.isin(place, blocks), -1, place)


def _oldest_first(rows: pd.DataFrame, latest: pd.Timestamp) -> pd.DataFrame:
    def if_all_have_one(dates: pd.Series) -> pd.Series:
        return dates.mask(dates.isna().groupby(rows["listing"]).transform("any"))

    # An undated offer is older than a recent sale, but not than one of years ago.
    is_history = (rows["status"] == "sold") & (rows["date"] < latest - _RECENT)
    evidence = {
        "stated": if_all_have_one(rows[["date", "_updated"]].max(axis=1)),
        "exported": if_all_have_one(map_distinct(rows["source"], date_in_name, "datetime64[us]")),
        "progress": map_distinct(rows["status"], _PROGRESS.get, "float64")
        .fillna(1)
        .mask(is_history, 0),
        "days": rows.get("days_on_market", 0),
        "cheapness": -rows["price"],  # prices are often cut, and seldom raised
        "source": rows["source"],
    }
    return rows.loc[pd.DataFrame(evidence).sort_values(list(evidence), na_position="first").index]


def _all_but_the_newest(rows: pd.DataFrame) -> np.ndarray:
    newest = rows.drop_duplicates("listing", keep="last").set_index("listing")
    newest = newest.loc[rows["listing"]].set_axis(rows.index)

    def like_newest(*names: str) -> pd.Series:
        own, other = rows[list(names)], newest[list(names)]
        return ((own == other) | (own.isna() & other.isna())).all(axis=1)

    # Each sale is a fact of its own. So is each price that one file gives, unless it is updated.
    is_sale = (rows["price_kind"] == "sold") & rows["date"].notna()
    is_sale &= ~rows.duplicated(["listing", "date"], keep="last")
    is_beside = like_newest("source", "status", "_updated") & ~like_newest("price", "area", "date")
    return rows.index[rows.duplicated("listing", keep="last") & ~is_sale & ~is_beside].to_numpy()
