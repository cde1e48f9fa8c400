"""Finds the list of records in JSON or JSON Lines, and lays it out as a table."""

import json
import re
from collections.abc import Iterator
from typing import Any

from stages.files.grid import MAX_COLUMNS, Grid, text_column
from stages.spec.errors import SourceError

MAX_DEPTH = 50
_SPACE = re.compile(r"[\s,]*")


def read_json(text: str) -> Grid:
    try:
        documents = list(_documents(text))
        records = _records(documents[0]) if len(documents) == 1 else _records(documents)
        rows = [dict(_flattened(record, "", 0)) for record in records]
    except json.JSONDecodeError as error:
        raise SourceError(f"line {error.lineno} is not valid JSON: {error.msg}.") from error
    except RecursionError as error:
        raise SourceError(f"it is nested more than {MAX_DEPTH} levels deep.") from error
    except ValueError as error:
        raise SourceError(f"it is not usable JSON ({error}).") from error
    headers = list(dict.fromkeys(key for row in rows for key in row))
    if len(headers) > MAX_COLUMNS:
        raise SourceError(f"its records have more than {MAX_COLUMNS} different keys.")
    return Grid(headers, [text_column(row.get(key) for row in rows) for key in headers])


def _documents(text: str) -> Iterator[Any]:
    """One for JSON, one a line for JSON Lines."""
    decoder, at = json.JSONDecoder(strict=False), 0
    while (gap := _SPACE.match(text, at)) and gap.end() < len(text):
        document, at = decoder.raw_decode(text, gap.end())
        yield document


def _records(document: Any) -> list[dict[str, Any]]:
    if isinstance(document, list):
        if all(isinstance(item, list) for item in document):  # a page of results a line
            return [record for item in document for record in _records(item)]
        return [item for item in document if isinstance(item, dict)]
    if not isinstance(document, dict) or not document:
        return []
    values = list(document.values())
    if {"columns", "data"} <= document.keys() and isinstance(document["data"], list):
        rows = [row for row in document["data"] if isinstance(row, list)]
        if rows:  # pandas' orient="split"
            return [dict(zip(map(str, document["columns"]), row, strict=True)) for row in rows]
    if len(values) > 1 and all(isinstance(value, dict) and value for value in values):
        if all(key.isdecimal() for key in values[0]):  # pandas' default, column by column
            return [{key: cells.get(n) for key, cells in document.items()} for n in values[0]]
        if all(value.keys() & values[0].keys() for value in values):  # records by their ids
            return values
    inner = [_records(value) for value in values if _holds_records(value)]
    return max(inner, key=lambda found: sum(map(len, found)), default=[document])


def _holds_records(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], dict)
    return isinstance(value, dict) and any(map(_holds_records, value.values()))


def _flattened(record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        elif not isinstance(value, list):
            yield prefix + key, value
        elif not any(isinstance(item, dict | list) for item in value):  # not photos or agents
            yield prefix + key, value[0] if len(value) == 1 else value
