"""Finds the rows of files that repeat another row, or that a newer export has replaced."""

import numpy as np
import pandas as pd

from stages.dedupe.pairs import connected_groups, same_key_pairs
from stages.normalize.codes import codes, combined
from stages.parse.addresses import address_keys, name_codes
from stages.parse.dates import date_in_name
from stages.parse.vectorized import map_distinct
from stages.spec.columns import KEY

_STATUS_ORDER = {"active": 1, "pending": 2, "withdrawn": 3, "sold": 4}
_RECENT_SALE = pd.Timedelta(days=365)
_LARGEST_ROW_NUMBER = 10_000  # a whole-number reference up to this may be only a row's number
_COMPARED = [
    "id", "url", "address", "city", "area", "floor", "price", "price_kind", "status", "date",
    "_link", "_reference", "_updated", "days_on_market", "source",
]  # fmt: skip


def with_link_codes(table: pd.DataFrame) -> pd.DataFrame:
    """Add the codes of links and references. They are slow to make, and every step needs them."""
    added = {"_link": codes(table["url"]), "_reference": codes(table["id"])}
    return pd.concat([table, pd.DataFrame(added, table.index)], axis=1)


def find_repeats(table: pd.DataFrame, among: pd.Series) -> pd.Series:
    """The reason to drop each such row. Which rows stay never depends on the order of files."""
    from_file = among & table["first_seen"].isna()
    by_origin = np.lexsort((table["source_row"].to_numpy(), codes(table["source"], sort=True)))
    rows = by_origin[from_file.to_numpy()[by_origin]]
    copies = _exact_copies(table, rows)
    reasons = pd.Series(None, table.index, "str")
    reasons.iloc[copies] = "repeat"
    from_file = from_file & reasons.isna()
    reasons.iloc[_superseded(table, np.flatnonzero(from_file))] = "superseded by a newer row"
    return reasons


def _exact_copies(table: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """The rows equal to an earlier one in every column.

    It compares column by column, so that long texts are compared only for the few rows left.
    """
    first = ["_link", "_reference", "price", "area"]  # these set most rows apart
    key = np.zeros(len(rows), np.int64)
    for name in [*first, *table.columns.drop([*first, *KEY])]:
        key = combined(key, codes(table[name].take(rows)) + 1)
        is_shared = np.bincount(key)[key] > 1
        rows, key = rows[is_shared], key[is_shared]
    return rows[pd.Series(key).duplicated().to_numpy()]


def advertisement_groups(table: pd.DataFrame) -> np.ndarray:
    """A number for each row, shared by the rows that are certainly one advertisement."""
    reference, link = table["_reference"].to_numpy(), own_links(table)
    if not _has_repeats(reference) and not _has_repeats(link):
        return np.arange(len(table))
    area = codes(table["area"]) + 1  # adding 1 makes two missing values equal

    # An id that is only a row number holds within its file, and only without a link or address.
    number = table["id"].where(table["id"].str.fullmatch(r"\d{1,9}")).astype("float64")
    is_row_number = (number <= max(_LARGEST_ROW_NUMBER, 2 * len(table))).to_numpy()
    scope = np.where(is_row_number, codes(table["source"]) + 1, 0)
    has_better_key = is_row_number & (table["url"].notna() | table["address"].notna()).to_numpy()

    # The units of a development can share a link, so it joins no rows with different references.
    unit = combined(link, area, codes(table["floor"]) + 1)
    references = pd.Series(reference).where((reference >= 0) & ~is_row_number)
    unit[references.groupby(unit).transform("nunique") > 1] = -1

    # A reference that one source has at several addresses is that of a deed or a parcel.
    addresses = table["address"].groupby(combined(reference, codes(table["source"])))
    has_better_key |= addresses.transform("nunique").to_numpy() > 1
    # Rows that share any one of these keys are one advertisement.
    keys = [
        unit,
        combined(reference, link),
        combined(reference, codes(table["address"])),
        combined(np.where(has_better_key, -1, reference), scope, area),
    ]
    return connected_groups(len(table), [same_key_pairs(key) for key in keys])


def own_links(table: pd.DataFrame) -> np.ndarray:
    """A code for each link, or -1 for one that leads to a search page or a whole development."""
    link = table["_link"].to_numpy()
    if not _has_repeats(link):
        return link
    # A home's area may be amended once, but it does not have two areas in one export.
    export = combined(link, codes(table["source"]), codes(table["date"]) + 1)
    has_two_sizes = table["area"].groupby(export).transform("nunique") > 1
    is_shared_page = has_two_sizes.groupby(link).transform("any")
    is_shared_page |= table["area"].groupby(link).transform("nunique") > 2
    return np.where(is_shared_page, -1, link)


def _has_repeats(key: np.ndarray) -> bool:
    return bool(np.bincount(key[key >= 0]).max(initial=0) > 1)


def _superseded(table: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """Those of the rows whose listing is in a newer row too."""
    table = table[table.columns.intersection(_COMPARED)].take(rows).set_axis(rows)
    listing = advertisement_groups(table)
    if table["source"].nunique() > 1:
        links = [same_key_pairs(listing), same_key_pairs(_address_key(table))]
        listing = connected_groups(len(table), links)
    is_shared = np.bincount(listing)[listing] > 1
    shared = table[is_shared].assign(listing=listing[is_shared])
    return _all_but_the_newest(_oldest_first(shared, table["date"].max()))


def _address_key(table: pd.DataFrame) -> np.ndarray:
    """A key for the rows that have neither a reference nor a link."""
    texts = table["address"].where(table["id"].isna() & table["url"].isna())
    address = address_keys(texts)
    town = name_codes(texts.str.replace(r"^[^,]*", "", regex=True))
    optional = address.direction, town, codes(table["floor"]), codes(table["city"])
    key = combined(address.numbered, codes(table["area"]), *(part + 1 for part in optional))
    # An address that one file has twice is that of a building with several flats.
    is_repeated = pd.Series(combined(key, codes(table["source"]))).duplicated().to_numpy()
    return np.where(np.isin(key, key[is_repeated]), -1, key)


def _oldest_first(rows: pd.DataFrame, latest: pd.Timestamp) -> pd.DataFrame:
    """A kind of date counts only if every row of the listing has it."""

    def if_all_have_one(dates: pd.Series) -> pd.Series:
        return dates.mask(dates.isna().groupby(rows["listing"]).transform("any"))

    # An undated offer is older than a recent sale, but newer than a sale of years ago.
    is_old_sale = (rows["status"] == "sold") & (rows["date"] < latest - _RECENT_SALE)
    status = map_distinct(rows["status"], _STATUS_ORDER.get, "float64").fillna(1)
    sort_keys = {
        "stated": if_all_have_one(rows[["date", "_updated"]].max(axis=1)),
        "exported": if_all_have_one(map_distinct(rows["source"], date_in_name, "datetime64[us]")),
        "status": status.mask(is_old_sale, 0),
        "days": rows.get("days_on_market", 0),
        "cheapness": -rows["price"],  # prices are often cut, and seldom raised
        "source": rows["source"],
    }
    return rows.loc[pd.DataFrame(sort_keys).sort_values(list(sort_keys), na_position="first").index]


def _all_but_the_newest(rows: pd.DataFrame) -> np.ndarray:
    newest = rows.drop_duplicates("listing", keep="last").set_index("listing")
    newest = newest.loc[rows["listing"]].set_axis(rows.index)

    def like_newest(*names: str) -> pd.Series:
        own, other = rows[list(names)], newest[list(names)]
        return ((own == other) | (own.isna() & other.isna())).all(axis=1)

    # Each sale is kept. So is each price in one file, unless the file marks another as its update.
    is_sale = (rows["price_kind"] == "sold") & rows["date"].notna()
    is_sale &= ~rows.duplicated(["listing", "date"], keep="last")
    is_as_new = like_newest("source", "status", "_updated")
    is_other_price = is_as_new & ~like_newest("price", "area", "date")
    is_older = rows.duplicated("listing", keep="last")
    return rows.index[is_older & ~is_sale & ~is_other_price].to_numpy()
