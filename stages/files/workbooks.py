"""Reads Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from stages.files.grid import HEADER_WITHIN, Grid, cell_text, find_header, text_column, titles_of
from stages.spec.errors import SourceError

MAX_UNPACKED = 1 << 30  # bytes
MAX_CELLS = 50_000_000  # in the rectangle that a sheet's cells span, all of which is allocated
_FEWEST_KNOWN_NAMES = 2  # a sheet with fewer holds notes, and is skipped without a word
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


class _Sheet(NamedTuple):
    titles: list[str]
    headers: list[str]
    known_names: int  # how many of the headers name a field
    rows: list[list[Any]]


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
    best = max(tables.values(), key=lambda table: (table.known_names, len(table.rows)))
    alike = {name: table for name, table in tables.items() if table.headers == best.headers}
    rows: list[list[Any]] = []
    first_rows = {}
    for name, table in alike.items():
        first_rows[len(rows)] = name
        rows += table.rows
    notes = [
        f"the sheet '{name}' has other headers and was not read."
        for name, table in tables.items()
        if name not in alike and table.known_names >= _FEWEST_KNOWN_NAMES
    ]
    columns = [text_column(row[at] for row in rows) for at in range(len(best.headers))]
    sheet_names = first_rows if len(alike) > 1 else {}
    return Grid(best.headers, columns, titles=best.titles, sheets=sheet_names, notes=notes)


def _below_header(rows: list[list[Any]], wanted: Iterable[str]) -> _Sheet:
    top = [[cell_text(cell) or "" for cell in row] for row in rows[:HEADER_WITHIN]]
    header = find_header(top, wanted)
    return _Sheet(
        titles_of(top[: header.row]), top[header.row], header.names, rows[header.row + 1 :]
    )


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
    """A is 1, Z is 26 and AA is 27."""
    return sum(
        (letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))
    )
