"""Turns a file of listings into raw rows under the standard column names."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.files.file_types import read_grid
from stages.files.grid import Grid
from stages.files.headers import OVERLONG, name_columns, with_subheaders
from stages.parse.vectorized import arrow, respaced
from stages.spec.errors import SourceError, UsageError
from stages.spec.layout import SourceLayout

MAX_CELL = 100_000  # characters
_TYPED = r"^(-?\d+\.\d+)e0$"
_SAMPLE = 300  # cells of a column that show what it holds


class Table(NamedTuple):
    rows: pd.DataFrame  # raw text under standard and extra names, and `source_row`
    layout: SourceLayout  # what the headers said
    original: pd.DataFrame  # of homes to be valued, the same rows as the file has them


def read_table(
    path: Path, columns: dict[str, str], priced: bool = True, country: str | None = None
) -> Table:
    """`columns` maps standard names to headers that would not be recognised."""
    try:
        grid = read_grid(path, list(columns.values()), country)
        cells = _cells(grid)
        samples = _samples(cells)
        headers = with_subheaders(grid.headers, [sample[0] for sample in samples], country)
        places, layout = name_columns(headers, samples, columns, priced, country)
    except OSError as error:
        raise SourceError(f"{path} cannot be read: {error.strerror or error}.") from error
    except SourceError as error:
        raise SourceError(f"{path} cannot be read: {error}") from error
    except UsageError as error:
        error.args = (f"{path}: {error}",)  # keeps its class, by which `init` knows it
        raise
    count = len(cells[0])
    rows = pd.DataFrame({name: _series(cells[at]) for name, at in places.items()}, range(count))
    if len(grid.overlong_rows):
        rows[OVERLONG] = pd.Series("yes", list(grid.overlong_rows), "str")
    rows["source_row"] = np.arange(1, count + 1)
    layout.notes = [*grid.notes, *layout.notes]
    return Table(rows, layout, pd.DataFrame() if priced else _original(grid, count))


def _original(grid: Grid, count: int) -> pd.DataFrame:
    untyped = (pc.replace_substring_regex(cells[:count], _TYPED, r"\1") for cells in grid.columns)
    return pd.concat(map(_series, untyped), axis=1).set_axis(grid.headers, axis=1)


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
            count = max(count, len(lengths) - int((lengths[::-1] > 0).argmax()))
        cells.append(trimmed if lengths.all() else pc.if_else(lengths > 0, trimmed, None))
    if not count:
        raise SourceError("it holds no rows of listings.")
    return [column[:count] for column in cells]


def _samples(columns: list[pa.Array]) -> list[list[str | None]]:
    """Rows spread evenly over the file, with the first filled cell of every column among them."""
    count = len(columns[0])
    firsts = [max(0, pc.index(column.is_valid(), True).as_py()) for column in columns]
    rows = np.union1d(np.linspace(0, count - 1, min(count, _SAMPLE), dtype=int), firsts)
    return [arrow(respaced(_series(column.take(rows)))).to_pylist() for column in columns]


def _series(column: pa.Array) -> pd.Series:
    return pd.Series(column, dtype="str")
