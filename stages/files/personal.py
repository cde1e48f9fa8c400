"""Keeps people's names and contacts, and what a feed withholds, out of a file's rows."""

import re
from functools import partial

import pandas as pd

from stages.files.column_types import Column
from stages.parse.cells import read_flag
from stages.parse.vectorized import map_distinct
from stages.parse.withheld import flag_of, personal_kinds, redact, restricts

_EMAIL_OR_PHONE = re.compile(
    r"[\w.+-]+@[\w-]+\.[\w.]+"
    r"|(\+\d{1,3} ?\(?|\()\d{2,4}[) -][\d ()-]{6,}"  # +49 30 1234567, (515) 555-0100
    r"|\+\d{10,14}"
)


def without_personal(columns: list[Column]) -> list[Column]:
    """The columns that hold no names, contacts or private remarks, by header or by cells."""
    kinds = {column.position: personal_kinds(column.header) for column in columns}
    names = [column for column in columns if "name" in kinds[column.position]]
    return [
        column
        for column in columns
        if (not kinds[column.position] or _is_yes_or_no(column))
        and column.share(lambda cell: _EMAIL_OR_PHONE.fullmatch(cell[:100])) <= 0.5
        and not (column.is_vague and any(_repeats(column, name) for name in names))
    ]


def _is_yes_or_no(column: Column) -> bool:
    """Whether it only answers a question, such as "Mobile home" or "No broker"."""
    return column.field != "private" and column.share(lambda cell: read_flag(cell) is not None) == 1


def _repeats(column: Column, names: Column) -> bool:
    """Whether most cells hold their row's name, as a full name holds the surname."""
    pairs = [(a, b) for a, b in zip(column.sample, names.sample, strict=True) if a and b]
    return sum(len(name) > 2 and name in cell for cell, name in pairs) > len(pairs) / 2


def redacted(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows without what their display flags withhold. Some may go altogether."""
    flags = {name: flag for name in rows if (flag := flag_of(name))}
    if not flags:
        return rows
    is_restricted = pd.Series(False, rows.index)
    for name, flag in flags.items():
        found = map_distinct(rows[name], partial(restricts, flag), "boolean")
        is_restricted |= found.fillna(False).astype(bool)
    allowed = {}
    for row, cells in rows[is_restricted].to_dict("index").items():
        if listing := redact({name: text for name, text in cells.items() if isinstance(text, str)}):
            allowed[row] = listing
    restricted = pd.DataFrame(list(allowed.values()), list(allowed), rows.columns, "str")
    spent = [name for name, flag in flags.items() if flag != "show_estimate"]
    return pd.concat([rows[~is_restricted], restricted]).sort_index().drop(columns=spent)
