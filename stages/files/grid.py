"""What every kind of file is read into: headers over columns of text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa

from stages.parse.field_names import GUESS, field_of_name
from stages.parse.numbers import number_text

HEADER_WITHIN = 100  # rows from the top
MAX_COLUMNS = 2000
_ENOUGH_NAMES = 4  # a row with so many known names is the header, as is one that the user names
_FIGURES_IN_DATA = 1 / 3  # a header has a smaller share of cells that begin with a digit
_LARGE_NUMBER = re.compile(r"\d{5}|\d+[.,\s]\d{3}")


class Grid(NamedTuple):
    headers: list[str]
    columns: list[pa.Array | pa.ChunkedArray]
    # Rows count from 0. These have more cells than there are headers, or lack one in the middle.
    overlong_rows: Sequence[int] = ()
    short_rows: Sequence[int] = ()
    titles: Sequence[str] = ()  # the rows above the headers
    sheets: Mapping[int, str] = {}  # first row -> name, if the rows come from several sheets
    fields: Mapping[str, str] = {}  # field -> header, where the file's structure shows it
    notes: Sequence[str] = ()  # warnings for the user


class Header(NamedTuple):
    names: int  # how many of its cells name a column that we know; the user's count more
    width: int
    row: int


def find_header(rows: Sequence[Sequence[str]], wanted: Iterable[str]) -> Header:
    """The row that names the most columns, below any title; else the first of the widest."""
    mapped = {header.strip().casefold() for header in wanted}
    candidates = [Header(0, 0, 0)]
    for number, row in enumerate(rows[:HEADER_WITHIN]):
        cells = {cell.strip() for cell in row[:MAX_COLUMNS]} - {""}
        names = sum(
            _ENOUGH_NAMES if cell.casefold() in mapped else is_known_header(cell) for cell in cells
        )
        # Data can read like a header ("garage", "garden"), but it comes with figures.
        figures = [cell for cell in cells if cell[0].isdecimal()]
        has_many_figures = len(figures) >= _FIGURES_IN_DATA * len(cells)
        is_data = has_many_figures or any(map(_LARGE_NUMBER.match, figures))
        candidates.append(Header(0 if is_data else names, len(cells), number))
        if candidates[-1].names >= _ENOUGH_NAMES:
            break
    return max(candidates, key=lambda header: (header.names, header.width > 1, -header.row))


def is_known_header(text: str, country: str | None = None) -> bool:
    label = field_of_name(text, country)
    return label is not None and label.penalty < GUESS


def titles_of(rows: Iterable[Sequence[str]]) -> list[str]:
    """The rows above the header, each as one line."""
    return [", ".join(filter(None, row)) for row in rows if any(row)]


def cell_text(value: Any) -> str | None:
    """A typed cell as the text from which the parser gets the same value back."""
    match value:
        case str() | None:
            return value
        case bool():
            return str(value).lower()
        case int() | float() | Decimal():
            is_nan = value != value
            return (
                None if is_nan else number_text(value if isinstance(value, int) else float(value))
            )
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date():
            return value.isoformat()
        case list() | tuple():
            return ", ".join(filter(None, map(cell_text, value)))
        case dict():
            return cell_text(list(value.values()))
    return str(value)


def text_column(values: Iterable[Any]) -> pa.Array:
    return pa.array(map(cell_text, values), pa.large_string())
