"""What every kind of file is read into: headers over columns of text."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa

from stages.parse.labels import read_label
from stages.parse.numbers import typed

HEADER_WITHIN = 100  # rows from the top
MAX_COLUMNS = 2000
_LARGE = re.compile(r"\d{5}|\d+[.,\s]\d{3}")


class Grid(NamedTuple):
    headers: list[str]
    columns: list[pa.Array | pa.ChunkedArray]
    overlong_rows: Sequence[int] = ()  # from 0: they have more cells than there are headers
    notes: Sequence[str] = ()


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
        names = sum(4 * (cell.casefold() in mapped) or bool(read_label(cell)) for cell in cells)
        # Data can read like a header ("garage", "garden"), but it comes with figures.
        figures = [cell for cell in cells if cell[0].isdecimal()]
        is_data = 3 * len(figures) >= len(cells) or any(map(_LARGE.match, figures))
        candidates.append(Header(0 if is_data else names, len(cells), number))
        if candidates[-1].names >= 4:
            break
    return max(candidates, key=lambda header: (header.names, header.width > 1, -header.row))


def cell_text(value: Any) -> str | None:
    """A typed cell as the text from which the parser gets the same value back."""
    match value:
        case str() | None:
            return value
        case bool():
            return str(value).lower()
        case int() | float() | Decimal():
            return (
                typed(value if isinstance(value, int) else float(value)) if value == value else None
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
