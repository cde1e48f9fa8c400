"""Lays JSON or JSON Lines out as a table. extract/ finds and reads records that are nested."""

import json
import re
from collections.abc import Iterator
from typing import Any

from stages.extract.learning import find_records, read_records
from stages.files.grid import MAX_COLUMNS, Grid, cell_text, text_column
from stages.parse.cells import NUMERIC_FIELDS
from stages.parse.field_names import PARTS, PRICES, field_of_name, label_as, with_unit
from stages.parse.withheld import FLAGS
from stages.spec.columns import STANDARD
from stages.spec.errors import SourceError

Record = dict[str, Any]

MAX_DEPTH = 50
_SAMPLE = 200  # records that show whether they are nested, and where each field is
_FIGURES = (*NUMERIC_FIELDS, *PRICES, "latitude", "longitude")
_BETWEEN_DOCUMENTS = re.compile(r"[\s,]*")


def read_json(text: str, country: str | None) -> Grid:
    try:
        documents = list(_documents(text))
        records = _records(documents[0] if len(documents) == 1 else documents, country)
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
    grid = Grid(headers, [text_column(row.get(key) for row in rows) for key in headers])
    return grid if _are_flat(records) else _with_nested_fields(grid, records, rows, country)


def _documents(text: str) -> Iterator[Any]:
    """One for JSON, one a line for JSON Lines."""
    decoder, at = json.JSONDecoder(strict=False), 0
    while (gap := _BETWEEN_DOCUMENTS.match(text, at)) and gap.end() < len(text):
        document, at = decoder.raw_decode(text, gap.end())
        yield document


def _records(document: Any, country: str | None) -> list[Record]:
    """The records of a plain table, else the homes that extract/ finds, else the longest list."""
    lists = list(_lists_of_objects(document))
    longest = max(lists, key=len, default=[])
    if len(lists) == 1:
        sample = _spread(longest)
        # A large file is spared the search where a sample shows that this is the list.
        if _are_flat(longest) or len(find_records(sample, country)) == len(sample) > 1:
            return longest
    # Homes without prices, or under keys that only `columns:` explains, are not found there.
    found = find_records(document, country) or longest
    return found or ([document] if isinstance(document, dict) and document else [])


def _lists_of_objects(node: Any) -> Iterator[list[Record]]:
    """The outermost lists of objects, and the forms in which pandas writes a table."""
    if isinstance(node, list):
        pages = [item if isinstance(item, list) else [item] for item in node]
        if objects := [item for page in pages for item in page if isinstance(item, dict)]:
            yield objects
    elif isinstance(node, dict):
        if table := _pandas_table(node):
            yield table
        else:
            for value in node.values():
                yield from _lists_of_objects(value)


def _pandas_table(node: Record) -> list[Record]:
    if isinstance(node.get("columns"), list) and isinstance(node.get("data"), list):  # "split"
        rows = (row for row in node["data"] if isinstance(row, list))
        return [dict(zip(map(str, node["columns"]), row, strict=True)) for row in rows]
    values = list(node.values())
    if len(values) < 2 or not all(isinstance(value, dict) and value for value in values):
        return []
    if all(key.isdecimal() for key in values[0]):  # "columns", the default
        return [{key: cells.get(row) for key, cells in node.items()} for row in values[0]]
    return values if all(value.keys() & values[0].keys() for value in values) else []  # "index"


def _spread(items: list[Record]) -> list[Record]:
    return items[:: 1 + len(items) // _SAMPLE]


def _are_flat(records: list[Record]) -> bool:
    values = (value for record in _spread(records) for value in record.values())
    return not any(isinstance(value, dict | list) for value in values)


def _flattened(record: Record, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        elif not isinstance(value, list):
            yield prefix + key, value
        elif not any(isinstance(item, dict | list) for item in value):  # not photos or agents
            yield prefix + key, value[0] if len(value) == 1 else value


def _with_nested_fields(
    grid: Grid, records: list[Record], rows: list[Record], country: str | None
) -> Grid:
    """Say which column holds each field that extract/ reads, and add those that none holds.

    Flattening loses `{label: "Area", value: 71}` in a list, and the order of a pair of coordinates.
    """
    listings, sampled_rows = read_records(_spread(records), country), _spread(rows)
    named: dict[str, list[str]] = {}  # field -> the headers that name it
    for header in grid.headers:
        if label := field_of_name(header, country):
            named.setdefault(label.field, []).append(header)
    fields: dict[str, str] = {}
    missing = []
    for field in (*STANDARD, *PARTS, *FLAGS):
        pairs = [
            (one[field], row)
            for one, row in zip(listings, sampled_rows, strict=True)
            if field in one
        ]
        if not pairs or (field in named and field not in _FIGURES):
            continue
        same = [header for header in grid.headers if _holds(header, field, pairs, country)]
        if not same:
            missing.append(field)
        elif same != named.get(field):  # else its header alone leads to it
            fields[field] = same[0]
    listings = read_records(records, country, only=missing) if missing else []
    added = {field: f"{field} (nested)" if field in grid.headers else field for field in missing}
    columns = [text_column(listing.get(field) for listing in listings) for field in added]
    fields = {field: header for field, header in (fields | added).items() if field not in FLAGS}
    return Grid([*grid.headers, *added.values()], [*grid.columns, *columns], fields=fields)


def _holds(header: str, field: str, pairs: list[tuple[str, Record]], country: str | None) -> bool:
    """Whether a column gives the text that extract/ read from each of these flattened rows."""
    label = label_as(field, header, country)
    cells = ((text, cell_text(row.get(header)) or "") for text, row in pairs)
    return all(text in (cell, with_unit(cell, label)) for text, cell in cells)
