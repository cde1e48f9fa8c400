"""Finds the rows that tell of a listing which another row tells of as well, or more recently."""

import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from stages.listings.keys import address_keys, codes, combined, groups, same_key_pairs
from stages.listings.texts import map_distinct
from stages.parse.dates import read_date

_PROGRESS = {"active": 1, "pending": 2, "withdrawn": 3, "sold": 4}
_ORIGIN = ("source", "source_row")


def find_repeats(table: pd.DataFrame, among: pd.Series) -> pd.Series:
    """Why each row that should go does. Which ones stay never depends on the order of files."""
    from_file = among & table["first_seen"].isna()
    rows = np.flatnonzero(from_file)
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
    for name in [*first, *table.columns.drop([*first, *_ORIGIN])]:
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
    keys = [
        combined(reference, link),
        combined(reference, codes(table["address"])),
        combined(reference, scope, area),
        # The units of a development can share a link, but then differ in size or floor.
        combined(np.where((reference < 0) | small, link, -1), area, codes(table["floor"]) + 1),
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
    wanted = ["id", "url", "address", "city", "area", "floor", "price", "status", "date", "source"]
    wanted += [
        "_updated",
        "_sold_on",
        "price_kind",
        *table.columns.intersection(["days_on_market"]),
    ]
    table = table[wanted].take(rows).set_axis(rows)
    listing = listing_groups(table)
    is_unnamed = (table["id"].isna() & table["url"].isna()).to_numpy()
    if is_unnamed.any() and table["source"].nunique() > 1:
        address = np.where(is_unnamed, address_keys(table["address"]).numbered, -1)
        place = combined(
            address, codes(table["area"]), *(codes(table[n]) + 1 for n in ("floor", "city"))
        )
        # Twice in one file, the address is that of a block.
        in_file = combined(place, codes(table["source"]))
        blocks = place[(in_file >= 0) & pd.Series(in_file).duplicated().to_numpy()]
        place[np.isin(place, blocks)] = -1
        listing = groups(len(table), [same_key_pairs(listing), same_key_pairs(place)])
    is_shared = np.bincount(listing)[listing] > 1
    return _all_but_the_newest(table[is_shared].assign(listing=listing[is_shared]))


def _all_but_the_newest(rows: pd.DataFrame) -> np.ndarray:
    rows = rows.assign(
        known_on=rows[["date", "_updated"]].max(axis=1),
        exported=map_distinct(rows["source"], _date_in_name, "datetime64[us]"),
        progress=map_distinct(rows["status"], _PROGRESS.get, "float64"),
        cheapness=-rows["price"],  # with nothing else to go by: prices are cut, seldom raised
    )
    by_listing = rows.groupby("listing")
    # Dates can rank a listing's rows only if each has one.
    for name in ("known_on", "exported"):
        rows[name] = rows[name].where(
            by_listing[name].transform("count") == by_listing[name].transform("size")
        )
    evidence = ["known_on", "exported", "progress", "days_on_market", "cheapness", "source"]
    rows = rows.sort_values([name for name in evidence if name in rows], na_position="first")
    newest = rows.drop_duplicates("listing", keep="last").set_index("listing").loc[rows["listing"]]
    is_older = rows.duplicated("listing", keep="last").to_numpy()

    def like_newest(name: str) -> np.ndarray:
        own, other = rows[name].reset_index(drop=True), newest[name].reset_index(drop=True)
        return ((own == other) | (own.isna() & other.isna())).to_numpy()

    # Each sale is a fact of its own. So is each price that one file gives, unless it is updated.
    is_sale = (rows["price_kind"] == "sold").to_numpy() & ~like_newest("date")
    is_sale &= (
        rows["date"].notna().to_numpy()
        & ~rows.duplicated(["listing", "date"], keep="last").to_numpy()
    )
    is_beside = like_newest("source") & like_newest("status") & like_newest("_updated")
    is_beside &= ~(like_newest("price") & like_newest("area") & like_newest("date"))
    return rows.index[is_older & ~is_sale & ~is_beside].to_numpy()


def _date_in_name(source: str) -> object:
    stamp = re.search(r"20\d\d[-_]?[01]\d([-_]?[0-3]\d)?", PurePath(source).name)
    return read_date(re.sub(r"\D", "", stamp[0])) if stamp else None
