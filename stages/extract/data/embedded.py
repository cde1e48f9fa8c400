"""The JSON inside a page, unpacked from the ways in which web frameworks ship their state."""

import base64
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from stages.extract.data.javascript import Script
from stages.extract.data.json_paths import load_json
from stages.extract.documents import JsonObject

_ATTRIBUTE = re.compile(r"""=(?:"(\[?\{[^"]{40,}+)"|'(\[?\{[^']{40,}+)')""")
_JSON_IN_ATTRIBUTE = re.compile(r"""\{(?:&(?:quot|#)|"(?:(?<='\{")|(?<='\[\{")))""")  # a quick look
_JSON_IN_BASE64 = re.compile(r"eyJ[A-Za-z0-9+/]{200,}+")  # `{"` is encoded as "eyJ"
_FLIGHT_CHUNK = re.compile(r'\.push\(\[\s*1\s*,\s*("(?:[^"\\]++|\\.)*+")')
_FLIGHT_ROW = re.compile(rb"([0-9a-f]{1,8}):(?:T([0-9a-f]{1,8}),|([^\n]*+))")
_WRAPPED = ("Reactive", "ShallowReactive", "Ref", "ShallowRef")
_SHORTEST = 40  # characters that could hold a listing


def data_sources(scripts: list[LexborNode], text: str) -> Iterator[tuple[bool, str]]:
    """(is React's server stream, text) for each script and attribute that may hold data."""
    flight = []
    for script in scripts:
        source = script.text().strip()
        if "__next_f" in source[:60]:
            flight += _FLIGHT_CHUNK.findall(source)
        elif len(source) >= _SHORTEST:
            yield False, source
            for encoded in _JSON_IN_BASE64.findall(source):
                with suppress(ValueError):
                    yield False, base64.b64decode(f"{encoded}==").decode()
    if flight:
        yield True, "".join(load_json(chunk) or "" for chunk in flight)
    if _JSON_IN_ATTRIBUTE.search(text):
        for double_quoted, single_quoted in _ATTRIBUTE.findall(text):
            yield False, html.unescape(double_quoted or single_quoted)


def data_in(source: str, is_stream: bool) -> Iterator[Any]:
    if is_stream:
        yield _flight_rows(source)
        return
    source = source.removeprefix("<!--").removesuffix("-->")
    if source.startswith("{&q;"):  # Angular's own escaping
        source = source.replace("&q;", '"').replace("&s;", "'").replace("&a;", "&")
    whole = load_json(source)
    has_references = "__ref" in source or "@id" in source
    for value in Script(source).literals() if whole is None else [whole]:
        if isinstance(value, str):
            value = load_json(unquote(value) if value.startswith("%") else value)
        if _is_table(value):
            yield _from_table(value)
        elif isinstance(value, dict | list):
            yield _relinked(value) if has_references else value


def _relinked(data: Any) -> Any:
    """Apollo's `{"__ref": key}` and JSON-LD's `{"@id": name}` stand for an object elsewhere."""
    slots = list(_slots_in([data]))
    targets = {
        key: node for _, key, node in slots if isinstance(node, dict) and "__typename" in node
    }
    targets |= {
        str(node["@id"]): node
        for _, _, node in slots
        if isinstance(node, dict) and "@id" in node and len(node) > 2
    }
    for holder, key, node in slots:
        if isinstance(node, dict) and len(node) == 1:
            holder[key] = targets.get(str(node.get("__ref") or node.get("@id")), node)
    return data


def _slots_in(roots: list[Any]) -> Iterator[tuple[Any, Any, Any]]:
    """(holder, key, value) for every value in these trees."""
    pending: list[Any] = [roots]
    while pending:
        holder = pending.pop()
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if isinstance(value, dict | list):
                pending.append(value)
            yield holder, key, value


def _is_table(value: Any) -> bool:
    """Nuxt and React Router list every value once, and objects hold indexes into that list."""
    if not isinstance(value, list) or not any(isinstance(item, str) for item in value):
        return False
    indexes = [index for item in value if isinstance(item, dict) for index in item.values()]
    return bool(indexes) and all(type(index) is int and index < len(value) for index in indexes)


def _from_table(table: list[Any]) -> Any:
    built: list[Any] = [type(item)() if isinstance(item, dict | list) else item for item in table]

    def at(index: Any) -> Any:
        return built[index] if type(index) is int and 0 <= index < len(built) else None

    for item, target in zip(table, built, strict=True):
        if isinstance(item, list):
            target.extend(at(index) for index in item if index not in _WRAPPED)
        elif isinstance(item, dict):
            for key, index in item.items():
                is_indexed = re.fullmatch(r"_\d{1,9}", key)
                name = at(int(key[1:])) if is_indexed else key
                target[name if isinstance(name, str) else key] = at(index)
    return built[0]


def _flight_rows(stream: str) -> list[Any]:
    """React's server stream: rows of `id:JSON`, in which "$id" stands for another row."""
    data, position = stream.encode(errors="replace"), 0
    rows: JsonObject = {}
    while row := _FLIGHT_ROW.search(data, position):
        name, position = "$" + row[1].decode(), row.end()
        if row[2]:
            position += int(row[2], 16)
            rows[name] = data[row.end() : position].decode(errors="replace")
        else:
            rows[name] = load_json(row[3])
    roots = [value for value in rows.values() if isinstance(value, dict | list)]
    for holder, key, value in _slots_in(roots):
        if isinstance(value, str) and value.startswith("$"):
            escaped = {"$": value[1:], "D": value[2:]}  # a dollar sign, a date
            holder[key] = escaped.get(value[1:2]) or rows.get(value)
    return roots
