"""Reads a table from any kind of file. Its content tells the kind, since suffixes often lie."""

import re
from collections.abc import Iterable
from pathlib import Path

import chardet
import pyarrow as pa

from stages.files.delimited import read_delimited
from stages.files.grid import Grid, text_column
from stages.files.json_table import read_json
from stages.parse.vocabulary import code_pages
from stages.spec.errors import SourceError

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_MARKUP_START = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def read_grid(path: Path, wanted: Iterable[str], country: str | None) -> Grid:
    """`wanted` are headers that the user has named, which help to find the header row."""
    with path.open("rb") as file:
        mark = file.read(4)
    if mark == b"PAR1":
        return _read_parquet(path)
    if mark in _WORKBOOK_MARKS:
        from stages.files.workbooks import read_workbook

        return read_workbook(path, wanted)
    text = _decode(path.read_bytes(), country).replace("\0", "").removesuffix("\x1a")
    if _JSON_START.match(text) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return read_json(text, country)
    if _MARKUP_START.match(text):  # as some programs' "Excel" exports are
        raise SourceError("it is HTML or XML. Open it in a spreadsheet, and save it as CSV.")
    return read_delimited(text.encode(), wanted)


def _decode(content: bytes, country: str | None) -> str:
    encodings = (*_UNICODE, *code_pages(country))
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=encodings)
    if not found["encoding"]:
        raise SourceError("it is neither text nor a workbook. Unpack it, or save it as CSV.")
    return content.decode(found["encoding"], errors="replace")


def _read_parquet(path: Path) -> Grid:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(path).read()
    except pa.ArrowException as error:
        raise SourceError(f"it is a damaged Parquet file ({error}).") from error
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return Grid(table.column_names, [_as_text(column) for column in table.columns])


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        return text_column(column.to_pylist())
    encoded = column.combine_chunks().dictionary_encode()
    return text_column(encoded.dictionary.to_pylist()).take(encoded.indices)
