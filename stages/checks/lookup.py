"""Finds the listings that a user means by a link, a reference or SOURCE:ROW."""

from urllib.parse import unquote

import pandas as pd

from stages.parse.links import TRACKING
from stages.parse.vectorized import map_distinct


def find_listings(table: pd.DataFrame, names: list[str]) -> dict[str, list[int]]:
    """The labels of the rows that each name stands for. The closest spelling wins."""
    wanted = pd.Series(names, names, "str").drop_duplicates().str.strip()
    known = pd.concat([table["url"], table["id"], _row_names(table, wanted)]).dropna()
    plain_wanted, plain_known = _plain(wanted), _plain(known)
    # A query may be all that tells two listings apart, so it is never dropped on both sides.
    spellings = [
        (wanted, known),
        (plain_wanted, plain_known),
        (_without_query(plain_wanted), plain_known),
        (plain_wanted, _without_query(plain_known)),
    ]
    found: dict[str, list[int]] = {}
    for asked, stored in spellings:
        matches = stored[stored.isin(asked) & (stored != "")]
        rows = matches.groupby(matches).groups
        for name, spelling in asked[asked.isin(matches)].items():
            found.setdefault(str(name), sorted(set(rows[spelling])))
    return found


def _row_names(table: pd.DataFrame, wanted: pd.Series) -> pd.Series:
    """SOURCE:ROW, with and without the source's folders, for the row numbers asked for."""
    numbers = wanted.str.extract(r":([0-9]{1,12})$", expand=False).dropna().astype(int)
    rows = table.loc[table["source_row"].isin(numbers), ["source", "source_row"]].astype("str")
    names = rows["source"] + ":" + rows["source_row"]
    return pd.concat([names, names.str.replace(r"^.*[/\\]", "", regex=True)])


def _plain(names: pd.Series) -> pd.Series:
    """Without what browsers add to a link or drop from it, and the zeros that spreadsheets drop."""
    is_escaped = names.str.contains("%", regex=False)
    names = names.copy()
    names[is_escaped] = map_distinct(names[is_escaped], unquote).to_numpy()
    names = names.str.lower().str.strip()
    names = names.str.replace(rf"([?&])(?:{TRACKING.pattern}[^&#]*&?)+", r"\1", regex=True)
    names = names.str.replace(r"(/.*)#[a-z-]+$", r"\1", regex=True)  # as in /17#photos
    return names.str.replace(r"^(https?://)?(www\.)?0*|[/?&#]+$", "", regex=True)


def _without_query(names: pd.Series) -> pd.Series:
    """Only a link has a query, so a reference such as `A#1` stays whole."""
    return names.str.replace(r"^([^?#]+/[^?#]*)[?#].*", r"\1", regex=True).str.rstrip("/")
