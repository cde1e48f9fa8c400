"""Reads CSV and its relatives, whatever their separator and encoding."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from stages.parse.vocabulary import code_pages
from stages.sources.grid import HEADER_WITHIN, MAX_COLUMNS, Grid, Header, find_header
from stages.spec.errors import SourceError

SEPARATORS = ",;\t|"
_UNICODE = ["utf_8", "utf_16", "utf_32"]
_BINARY = re.compile(r"[\x01-\x08\x0e-\x19]")
_TOP = 130_000  # characters in which the header is sought: within the csv module's field limit
_BLOCK = 16 << 20  # bytes; Arrow refuses a row that straddles more than two blocks


def decode(content: bytes, country: str | None) -> str:
    # Left to itself, the detector takes short UTF-8 for Japanese, and prefers rare code pages.
    likeliest = {"utf_8"} | set(code_pages(country) if country else ())
    matches = charset_normalizer.from_bytes(
        content, threshold=1, cp_isolation=_UNICODE + code_pages()
    )
    ranks = [
        (
            "utf_8" not in match.could_be_from_charset,
            likeliest.isdisjoint(match.could_be_from_charset),
        )
        for match in matches
    ]
    text = str(matches[ranks.index(min(ranks))]) if matches else ""
    if (content and not matches) or len(_BINARY.findall(text[:1000])) > 10:
        raise SourceError("it is neither text nor a workbook. Unpack it, or save it as CSV.")
    return text.lstrip("\ufeff").replace("\0", "").rstrip("\x1a")


def read_delimited(text: str, wanted: Iterable[str]) -> Grid:
    lines = list(io.StringIO(text[:_TOP], newline=""))
    headers = {separator: _header(lines, separator, wanted) for separator in SEPARATORS}
    separator = max(headers, key=lambda separator: headers[separator][:2])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    names = next(islice(reader, headers[separator].row, None), [])
    if len(names) > MAX_COLUMNS:
        raise SourceError(f"it has more than {MAX_COLUMNS} columns.")
    body = text[sum(map(len, lines[: reader.line_num])) :]
    if not body.strip():
        return Grid(names, [pa.array([], pa.large_string())] * len(names))
    if re.search(f'[^"]{re.escape(separator)} "|^"[^"]*"{re.escape(separator)} "', body[:_TOP]):
        body = _without_padding(body, separator, lines[reader.line_num - 1])
    return _read_body(body, separator, names)


def _header(lines: list[str], separator: str, wanted: Iterable[str]) -> Header:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return find_header(list(islice(rows, HEADER_WITHIN)), wanted)


def _without_padding(body: str, separator: str, header: str) -> str:
    """Arrow sees no quote after `, `. The header shows whether the file is written that way."""
    if header.count(f"{separator} ") < header.count(separator):
        return body
    return body.replace(f'{separator} "', f'{separator}"')


def _read_body(body: str, separator: str, headers: list[str]) -> Grid:
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(number) for number in range(len(headers))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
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
    if "\n" in ending.strip() and body.count('"') % 2:
        raise SourceError(f'data row {last + 1} opens a quote (") that is never closed.')
    return _with_ragged_rows(table, ragged, separator, headers)


def _with_ragged_rows(
    table: pa.Table, ragged: dict[int, str], separator: str, headers: list[str]
) -> Grid:
    """Put back, each in its place, the rows that have too few or too many cells."""
    if not ragged:
        return Grid(headers, table.columns)
    width = len(headers)
    rows = [next(csv.reader([text[:_TOP]], delimiter=separator)) for text in ragged.values()]
    overlong = [at for at, row in zip(ragged, rows, strict=True) if "".join(row[width:]).strip()]
    padded = zip(*((row + [""] * width)[:width] for row in rows), strict=True)
    mended = pa.table([list(cells) for cells in padded], schema=table.schema)
    regular = np.delete(np.arange(len(table) + len(ragged)), list(ragged))
    order = np.argsort(np.concatenate([regular, list(ragged)]))
    return Grid(headers, pa.concat_tables([table, mended]).take(order).columns, overlong)
