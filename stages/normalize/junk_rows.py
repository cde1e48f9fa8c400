"""Finds the rows of a file that are no listings: blanks, notes, headers and totals."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from stages.files.grid import is_known_header
from stages.files.headers import is_header_row
from stages.files.listing_table import TOO_FEW_CELLS, TOO_MANY_CELLS
from stages.parse.field_names import PRICES, field_of_name
from stages.parse.vectorized import map_distinct
from stages.parse.vocabulary import look_up
from stages.spec.columns import PROVENANCE

_FOOTER_ROWS = 8  # at a file's end, room for a total, a mean, a median and the like


def not_listings(raw: pd.DataFrame, table: pd.DataFrame) -> Iterator[tuple[pd.Series, str]]:
    """Which rows go, and why."""
    cells = raw.drop(columns=[*PROVENANCE, TOO_FEW_CELLS], errors="ignore")
    filled = cells.notna().sum(axis=1)
    from_file = table["first_seen"].isna()
    has_no_figure = from_file & table["price"].isna() & table["area"].isna()
    yield filled == 0, "empty row"
    yield has_no_figure & (filled == 1) & (filled.median() > 2), "not a listing: a note"
    if TOO_MANY_CELLS in raw:
        yield (
            raw[TOO_MANY_CELLS].notna(),
            "more cells than headers: quote any cell with a separator",
        )
    # Only a row without figures can be a second row of headers.
    stated = raw.reindex(columns=["price", "area"])[has_no_figure].astype("str").fillna("")
    is_header = map_distinct(stated["price"] + "\t" + stated["area"], _is_header, "bool")
    yield is_header.reindex(raw.index, fill_value=False), "not a listing: the header again"
    is_under_other = _under_other_headers(cells.loc[stated.index[is_header]], raw["source"])
    yield is_under_other, "under other headers: save that table as a file of its own"
    usually_filled = filled.mask(has_no_figure).groupby(raw["source"]).transform("median")
    is_sparse = filled < usually_filled
    yield _totals(cells, table, is_sparse) & from_file, "not a listing: a total"
    if TOO_FEW_CELLS in raw:
        yield raw[TOO_FEW_CELLS].notna(), "fewer cells than headers: add the missing separator"


def _is_header(cells: str) -> bool:
    return is_header_row(cells.split("\t"))


def _under_other_headers(headers: pd.DataFrame, source: pd.Series) -> pd.Series:
    """The rows of a second table in a file, which has its price or area in another column."""
    is_under_other = pd.Series(False, source.index)
    if len(headers):
        moved = pd.Series(map(_has_moved, headers.to_dict("records")), headers.index, float)
        is_under_other = moved.reindex(source.index).groupby(source).ffill() == 1
    return is_under_other


def _has_moved(row: dict[Any, Any]) -> bool:
    """Whether a row of headers has its price or its area elsewhere than the file's first."""
    texts = {name: cell for name, cell in row.items() if isinstance(cell, str)}
    labels = {name: field_of_name(text) for name, text in texts.items() if is_known_header(text)}
    named = {name: label.field for name, label in labels.items() if label}
    is_in_place = named.get("price", "price") in PRICES and named.get("area", "area") == "area"
    return not is_in_place and len(named) > max(1, len(texts) / 2)


def _totals(cells: pd.DataFrame, table: pd.DataFrame, is_sparse: pd.Series) -> pd.Series:
    """Rows whose only word is "Total" or the like, but not homes in "Average" condition."""
    last_row = table.groupby("source")["source_row"].transform("max")
    suspects = cells[is_sparse | (table["source_row"] > last_row - _FOOTER_ROWS)]
    is_word = suspects.apply(lambda column: column.str[:1].str.isalpha())
    is_label = is_word[is_word.sum(axis=1) == 1]  # True at the one cell of a row that has words
    is_total = pd.Series(False, table.index)
    for name in is_label.columns[is_label.any()]:
        labels = cells.loc[is_label.index[is_label[name]], name]
        labels = labels[map_distinct(labels, _begins_a_total, "bool")]
        for text, rows in labels.groupby(labels).groups.items():
            has_it = cells[name] == text
            # A total's label stands once in a file, or only in rows that lack other facts.
            is_rare = has_it.sum() <= table["source"].nunique() and look_up(str(text), "total")
            is_total[rows] = bool(is_rare or is_sparse[has_it].all())
    return is_total


def _begins_a_total(text: str) -> bool:
    """As in "Total: 12 homes" and "Average price", but not "Max Planck Str. 5"."""
    label = text[:100].partition(":")[0]
    first, _, rest = label.partition(" ")
    return bool(look_up(label, "total") or (look_up(first, "total") and is_known_header(rest)))
