"""Turns a file of listings into raw rows under the standard column names."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.files import headers
from stages.files.column_units import units_of_columns
from stages.files.file_types import read_grid
from stages.files.grid import Grid
from stages.files.notes import section_columns, single_cells, units_in_notes
from stages.files.personal import redacted
from stages.parse.field_names import PRICES
from stages.parse.numbers import MARKED_FRACTION
from stages.parse.vectorized import arrow, with_spaces_restored
from stages.spec.errors import SourceError, UsageError
from stages.spec.layout import SourceLayout

MAX_CELL = 100_000  # characters
# These columns mark the rows whose cells may have slipped under the wrong headers.
TOO_MANY_CELLS, TOO_FEW_CELLS = "_overlong", "_short"
_SAMPLE = 300  # rows that show what the columns hold


class Table(NamedTuple):
    rows: pd.DataFrame  # raw text under standard and extra names, and `source_row`
    layout: SourceLayout  # what the headers said
    original: pd.DataFrame  # of homes to be valued, the same rows as the file has them


def read_table(
    path: Path,
    columns: dict[str, str],
    priced: bool = True,
    country: str | None = None,
    has_multiplier: bool = False,
) -> Table:
    """Read a source's listings or, if not `priced`, homes to be valued.

    `columns` maps standard names to headers that would not be recognised. `has_multiplier` says
    that the user has set the scale of the prices, so that none is sought.
    """
    try:
        grid = read_grid(path, list(columns.values()), country)
        rows, layout = _named_rows(grid, columns, priced, country, has_multiplier)
    except OSError as error:
        raise SourceError(f"{path} cannot be read: {error.strerror or error}.") from error
    except SourceError as error:
        raise SourceError(f"{path} cannot be read: {error}") from error
    except UsageError as error:
        error.args = (f"{path}: {error}",)  # keeps its class, by which `init` knows it
        raise
    count = len(rows)
    for mark, marked in ((TOO_MANY_CELLS, grid.overlong_rows), (TOO_FEW_CELLS, grid.short_rows)):
        if len(marked):
            rows[mark] = pd.Series("yes", list(marked), "str")
    if priced:
        rows = redacted(rows)
        layout.extras = {name: header for name, header in layout.extras.items() if name in rows}
    if len(rows) < count:
        layout.notes.append(
            f"listings that are not for display were left out: {count - len(rows):,}."
        )
    rows = rows.assign(source_row=rows.index.to_numpy("int64") + 1).reset_index(drop=True)
    return Table(rows, layout, pd.DataFrame() if priced else _original(grid, count))


def _named_rows(
    grid: Grid, mapping: dict[str, str], priced: bool, country: str | None, has_multiplier: bool
) -> tuple[pd.DataFrame, SourceLayout]:
    cells = _cells(grid)
    notes = single_cells(cells) if priced else {}
    sections = section_columns(grid, cells, notes, country)
    cells += sections.values()
    samples = _samples(cells)
    names = headers.with_subheaders([*grid.headers, *sections], [s[0] for s in samples], country)
    columns = headers.sampled_columns(names, samples)
    overruled = PRICES if mapping.keys() & PRICES else ()
    shown = {
        field: header
        for field, header in grid.fields.items()
        if field not in overruled and header not in mapping.values()
    }
    chosen, extras = headers.name_columns(columns, shown | mapping, priced, country)

    # A file's only price is called `price`, whatever its kind.
    price_is = next((name for name in PRICES if name in chosen), "price")
    chosen = {"price" if name == price_is else name: column for name, column in chosen.items()}
    noted = units_in_notes([*grid.titles, *notes.values()], country)
    units, warnings = units_of_columns(chosen, extras, noted, has_multiplier, country)
    layout = SourceLayout(
        columns={name: column.header for name, column in chosen.items()},
        extras={name: column.header for name, column in extras.items()},
        units=units,
        price_is=price_is,
        notes=[*grid.notes, *headers.area_warnings(chosen), *warnings],
    )
    kept = sorted((chosen | extras).items(), key=lambda item: item[1].position)
    rows = {name: _series(cells[column.position]) for name, column in kept}
    return pd.DataFrame(rows, range(len(cells[0]))), layout


def _original(grid: Grid, count: int) -> pd.DataFrame:
    marked = f"^{MARKED_FRACTION}$"
    plain = (pc.replace_substring_regex(cells[:count], marked, r"\1") for cells in grid.columns)
    return pd.concat(map(_series, plain), axis=1).set_axis(grid.headers, axis=1)


def _cells(grid: Grid) -> list[pa.Array]:
    """The columns, trimmed, with null for an empty cell, and without the empty rows at the end."""
    cells, count = [], 0
    for header, column in zip(grid.headers, grid.columns, strict=True):
        trimmed = pc.utf8_trim_whitespace(column)
        lengths = pc.utf8_length(trimmed).fill_null(0).to_numpy()
        if lengths.max(initial=0) > MAX_CELL:
            raise SourceError(
                f"data row {lengths.argmax() + 1} has more than {MAX_CELL:,} characters under "
                f"'{header[:40]}'. Shorten that cell, or close its quote."
            )
        if lengths.any():
            empty_at_end = int((lengths[::-1] > 0).argmax())
            count = max(count, len(lengths) - empty_at_end)
        cells.append(trimmed if lengths.all() else pc.if_else(lengths > 0, trimmed, None))
    if not count:
        raise SourceError("it holds no rows of listings.")
    return [column[:count] for column in cells]


def _samples(columns: list[pa.Array]) -> list[list[str | None]]:
    """Rows spread evenly over the file, with the first filled cell of every column among them."""
    count = len(columns[0])
    firsts = [max(0, pc.index(column.is_valid(), True).as_py()) for column in columns]
    rows = np.union1d(np.linspace(0, count - 1, min(count, _SAMPLE), dtype=int), firsts)
    return [
        arrow(with_spaces_restored(_series(column.take(rows)))).to_pylist() for column in columns
    ]


def _series(column: pa.Array) -> pd.Series:
    return pd.Series(column, dtype="str")
