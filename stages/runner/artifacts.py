"""Loads and saves an artifact in the format that its suffix names."""

import codecs
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

if TYPE_CHECKING:
    from stages.files.grid import Grid

TEXT_SUFFIXES = (".html", ".md", ".txt")
TABLES = (".csv", ".ods", ".tsv", ".xls", ".xlsx")
PLAIN_NUMBER = r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?"  # no leading zero, as in 02130


def load(path: Path) -> Any:
    match path.suffix:
        case ".parquet":
            return pd.read_parquet(path)
        case ".csv":
            return pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
        case ".json":
            return json.loads(path.read_bytes())
    return path.read_text(encoding="utf-8") if path.suffix in TEXT_SUFFIXES else path.read_bytes()


def load_users_table(path: Path) -> pd.DataFrame:
    """A spreadsheet as people save it. A column becomes numbers only if that loses nothing."""
    from stages.files.file_types import read_grid

    grid = read_grid(path, [], None)
    cells = [pd.Series(column, dtype="str").replace("", None) for column in grid.columns]
    typed = [pd.to_numeric(c) if c.dropna().str.fullmatch(PLAIN_NUMBER).all() else c for c in cells]
    table = pd.concat(typed, axis=1).set_axis(grid.headers, axis=1)
    return table.dropna(how="all", ignore_index=True)


def load_corrections(path: Path, country: str | None) -> "Grid":
    """Every cell stays text, so that a reference or `1.250` is not taken for a plain number."""
    from stages.files.file_types import read_grid

    return read_grid(path, ["listing", "field", "value"], country)


def save(value: Any, path: Path) -> None:
    with path.open("wb") as file:
        match path.suffix:
            case ".parquet":
                value.to_parquet(file, index=False)
            case ".csv":
                file.write(codecs.BOM_UTF8)  # Without it, Excel assumes the local code page.
                write_csv(value, file)
            case ".json":
                encoded = msgspec.json.encode(value, enc_hook=_plain_data)
                file.write(msgspec.json.format(encoded) + b"\n")
            case _:
                file.write(value.encode() if path.suffix in TEXT_SUFFIXES else value)
        file.flush()
        os.fsync(file.fileno())


def write_csv(table: pd.DataFrame, file: BinaryIO) -> None:
    """Write a table in which no cell can become a spreadsheet formula."""
    headers = _escape_formulas(pa.array(map(str, table.columns), pa.string())).to_pylist()
    columns = [_csv_column(column) for _, column in table.items()]
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, headers), file)


def _csv_column(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column)
    if pd.api.types.is_datetime64_any_dtype(column):
        return pa.array(column).cast(pa.date32())
    return _escape_formulas(pa.array(column.astype("str")).cast(pa.string()))


def _escape_formulas(cells: pa.Array) -> pa.Array:
    formula = pc.match_substring_regex(cells, r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])")
    if not pc.any(formula).as_py():
        return cells
    number = pc.match_substring_regex(cells, r"^-?[\d.,]+(e-?\d+)?$")
    quoted = pc.binary_join_element_wise("'", cells, "")
    return pc.if_else(pc.and_not(formula, number), quoted, cells)


def _plain_data(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be saved as JSON")
