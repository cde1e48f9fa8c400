"""Reads CSV and its relatives, whatever their separator."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import accumulate, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from stages.files.grid import HEADER_WITHIN, MAX_COLUMNS, Grid, Header, find_header, titles_of
from stages.spec.errors import SourceError

SEPARATORS = ",;\t|"
_TOP = 130_000  # bytes in which the header is sought: within the csv module's field limit
_SHAPE_SAMPLE = 1000  # whole rows that show what each column's cells look like
# Some programs leave out the empty cells at the end of every row. Then short rows are common.
_RARELY = 0.1
_LETTERS_IN_A_NAME = 5  # beside a number, fewer are its unit
_WHOLE_PART = re.compile(r"\d(?:\d|[.,' ]\d{3}\b)*")
_BLOCK = 16 << 20  # bytes; Arrow refuses a row that straddles more than two blocks


def read_delimited(content: bytes, wanted: Iterable[str]) -> Grid:
    """`content` is UTF-8, which Arrow reads without a copy."""
    lines = list(io.StringIO(content[:_TOP].decode(errors="ignore"), newline=""))
    headers = {separator: _header(lines, separator, wanted) for separator in SEPARATORS}
    separator = max(headers, key=lambda separator: headers[separator][:2])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    titles = titles_of(islice(reader, headers[separator].row))
    names = next(reader, [])
    if len(names) > MAX_COLUMNS:
        raise SourceError(f"it has more than {MAX_COLUMNS} columns.")
    head = "".join(lines[: reader.line_num])
    body = content[len(head.encode()) :]
    if not body or body.isspace():
        return Grid(names, [pa.array([], pa.large_string())] * len(names))
    header = lines[reader.line_num - 1]
    if header.count(f"{separator} ") == header.count(separator) > 0:
        # Arrow sees no opening quote after a space.
        body = body.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    return _read_body(body, separator, names)._replace(titles=titles)


def _header(lines: list[str], separator: str, wanted: Iterable[str]) -> Header:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return find_header(list(islice(rows, HEADER_WITHIN)), wanted)


def _read_body(body: bytes, separator: str, headers: list[str]) -> Grid:
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(number) for number in range(len(headers))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # With threads, Arrow does not know the number of a ragged row.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        raise SourceError("a row runs on for megabytes. Look for an unclosed quote.") from error
    last = len(table) + len(ragged) - 1
    ending = ragged.get(last) or table[names[-1]][-1].as_py()
    if "\n" in ending.strip() and body.count(b'"') % 2:
        raise SourceError(f'data row {last + 1} opens a quote (") that is never closed.')
    return _with_ragged_rows(table, ragged, separator, headers)


def _with_ragged_rows(
    table: pa.Table, ragged: dict[int, str], separator: str, headers: list[str]
) -> Grid:
    """Put back, each in its place, the rows that have too few or too many cells."""
    if not ragged:
        return Grid(headers, table.columns)
    width = len(headers)
    rows = [_split(text[:_TOP], separator, width) for text in ragged.values()]
    numbered = dict(zip(ragged, rows, strict=True))
    overlong_rows = [number for number, row in numbered.items() if "".join(row[width:]).strip()]
    short = {number: row for number, row in numbered.items() if 1 < len(row) < width}
    padded = zip(*((row + [""] * width)[:width] for row in rows), strict=True)
    mended = pa.table([list(cells) for cells in padded], schema=table.schema)
    regular = np.delete(np.arange(len(table) + len(ragged)), list(ragged))
    order = np.argsort(np.concatenate([regular, list(ragged)]))
    columns = pa.concat_tables([table, mended]).take(order).columns
    return Grid(headers, columns, overlong_rows, _lacking_a_middle_cell(short, table))


def _lacking_a_middle_cell(short: dict[int, list[str]], whole: pa.Table) -> list[int]:
    """The short rows whose last cells fit the columns further right better than their own."""
    are_rare = len(short) <= max(1, _RARELY * len(whole))
    are_usual = not are_rare and len(short) > _SHAPE_SAMPLE
    if not short or not len(whole) or are_usual:
        return []
    sample = whole.take(np.arange(0, len(whole), 1 + len(whole) // _SHAPE_SAMPLE))
    shapes = [set(map(_shape, column.to_pylist())) for column in sample.columns]
    found = []
    for number, row in short.items():
        gap = len(shapes) - len(row)
        # For each cell from the last: how many more fit, if it and those after it move right.
        cells = list(enumerate(map(_shape, row)))[::-1]
        gains = accumulate(
            (shape in shapes[at + gap]) - (shape in shapes[at]) for at, shape in cells
        )
        moves_a_number = accumulate((shape > 0 for _, shape in cells), max)
        # Where both places fit a number, nobody can tell which of them it was meant for.
        if any(
            gain > 0 or (gain == 0 and is_number and are_rare)
            for gain, is_number in zip(gains, moves_a_number, strict=True)
        ):
            found.append(number)
    return found


def _shape(cell: str) -> int:
    """The digits before the decimals of a number. 0 for words, and -1 for an empty cell."""
    number = _WHOLE_PART.search(cell)
    if number and sum(map(str.isalpha, cell[:100])) < _LETTERS_IN_A_NAME:
        return sum(map(str.isdecimal, number[0]))
    return 0 if cell.strip() else -1


def _split(text: str, separator: str, width: int) -> list[str]:
    """A spreadsheet that expects another separator saves a whole row as one quoted cell."""
    row = next(csv.reader([text], delimiter=separator))
    if len(row) == 1 and text.startswith('"'):
        inner = next(csv.reader([" ".join(row[0].splitlines())], delimiter=separator))
        return inner if len(inner) == width else row
    return row
