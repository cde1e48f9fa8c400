"""Reads Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from stages.files.grid import HEADER_WITHIN, Grid, cell_text, find_header, text_column
from stages.parse import meanings
from stages.parse.vocabulary import look_up
from stages.spec.errors import SourceError

MAX_UNPACKED = 1 << 30  # bytes
MAX_CELLS = 50_000_000  # in the rectangle that a sheet's cells span, all of which is allocated
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def read_workbook(path: Path, wanted: Iterable[str]) -> Grid:
    """The sheet that looks most like listings, followed by any others with the same headers."""
    try:
        if zipfile.is_zipfile(path):
            _refuse_if_huge(path)
        with path.open("rb") as file:  # read from a path, the format would go by the suffix
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise SourceError(
            f"it is no readable workbook ({error}). Unpack it if it is an archive, remove its "
            "password if it has one, or save it as CSV."
        ) from error
    tables = {name: _below_header(rows, wanted) for name, rows in sheets.items() if rows}
    if not tables:
        return Grid([], [])
    _, headers, _ = max(tables.values(), key=lambda table: (table[0], len(table[2])))
    bodies = {name: body for name, (_, own, body) in tables.items() if own == headers}
    rows = [row for body in bodies.values() for row in body]
    notes = [
        f"the sheet '{name}' has other headers and was not read."
        for name, (names, own, _) in tables.items()
        if own != headers and names >= 2
    ]
    columns = [text_column(row[at] for row in rows) for at in range(len(headers))]
    told = _told_by_names(bodies) if len(bodies) > 1 else {}
    return Grid([*headers, *told], [*columns, *told.values()], notes=notes)


def _told_by_names(sheets: dict[str, list[list[Any]]]) -> dict[str, pa.Array]:
    """Columns for what only the sheets' names say: "For sale", "To let", "Plots"."""
    # An empty row or a note must stay one.
    rows = [(name, sum(map(bool, row)) > 1) for name, body in sheets.items() for row in body]
    told = {
        "Deal (sheet)": {name: meanings.deal(name) for name in sheets},
        "Type (sheet)": {name: name if look_up(name, "type") else None for name in sheets},
    }
    return {
        header: text_column(said[name] if is_listing else None for name, is_listing in rows)
        for header, said in told.items()
        if any(said.values())
    }


def _below_header(
    rows: list[list[Any]], wanted: Iterable[str]
) -> tuple[int, list[str], list[list[Any]]]:
    top = [[cell_text(cell) or "" for cell in row] for row in rows[:HEADER_WITHIN]]
    header = find_header(top, wanted)
    return header.names, top[header.row], rows[header.row + 1 :]


def _refuse_if_huge(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise SourceError(f"it unpacks to more than {MAX_UNPACKED >> 30} GB. Save it as CSV.")
        for part in archive.infolist():
            # Reading each part to its end also proves that its stated size is true.
            rows = columns = 0
            with archive.open(part) as file:
                while cells := file.read(1 << 22):
                    places = _FILLED_CELL.findall(cells)
                    rows = max([rows, *map(int, {row for _, row in places})])
                    columns = max([columns, *map(_column_number, {name for name, _ in places})])
            if rows * columns > MAX_CELLS:
                raise SourceError(
                    f"a sheet spans {rows:,} rows by {columns:,} columns. Delete the stray cells "
                    "outside the table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
