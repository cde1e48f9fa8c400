"""Paths into JSON, in a small part of JSONPath's syntax, and the text of what they lead to.

`$.ads[*].price.amount` follows keys, and goes through every item of a list on its way, so `[*]`
may be left out. `["Ad:*"]` takes the keys that start so, `[0]` one item, and `[label="Area"]` the
items that have that value.
"""

import html
import json
import math
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from stages.extract.documents import XML_TEXT, JsonObject
from stages.extract.values import valid_unicode
from stages.parse import meanings
from stages.parse.cells import read_yes_no
from stages.parse.numbers import number_text
from stages.parse.phrases import is_phrase, says

Step = str | int | tuple[str, str]  # a key, an index, or a key and the value that it must have
Path = tuple[Step, ...]

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NAME = r"[\w@#$-]+"
_STEP = re.compile(
    rf"\.(?P<name>{_NAME}|\*)|\[(?:\*|(?P<index>\d+)|(?P<key>{_QUOTED})"
    rf"|(?P<filter>{_NAME})=(?P<value>{_QUOTED}))\]"
)
_MARKUP = re.compile(r"<[^<>]*+>")
_LARGEST_NUMBER = 1e20  # a larger one is no price, and may not fit a float


def parse_path(written: str) -> Path:
    """The steps that follow the `$`. Raises ValueError for what is no path."""
    steps: list[Step] = []
    position = 0
    while position < len(written):
        step = _STEP.match(written, position)
        if step is None:
            raise ValueError(f"cannot read '{written[position:]}'")
        if step["filter"]:
            steps.append((step["filter"], json.loads(step["value"])))
        elif step["index"]:
            steps.append(int(step["index"]))
        elif step["name"] or step["key"]:
            steps.append(step["name"] or json.loads(step["key"]))
        position = step.end()
    return tuple(steps)


def write_path(path: Path, start: str = "$") -> str:
    written = start
    for step in path:
        if isinstance(step, int):
            written += f"[{step}]"
        elif isinstance(step, tuple):
            written += f"[{step[0]}={_quoted(step[1])}]"
        else:
            written += f".{step}" if re.fullmatch(rf"{_NAME}|\*", step) else f"[{_quoted(step)}]"
    return written


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=valid_unicode(text) != text)


def follow(path: Path, values: list[Any]) -> list[Any]:
    """Everything that the path leads to from these values."""
    for step in path:
        if isinstance(step, int):
            values = [one[step] for one in values if isinstance(one, list) and step < len(one)]
            continue
        objects = objects_in(values)
        if isinstance(step, tuple):
            values = [one for one in objects if one.get(step[0]) == step[1]]
        elif step.endswith("*"):
            values = [one[key] for one in objects for key in one if key.startswith(step[:-1])]
        else:
            values = [one[step] for one in objects if step in one]
    return values


def items_in(values: list[Any]) -> list[Any]:
    """The values, with each list replaced by its items, however deeply lists are nested."""
    if not any(isinstance(value, list) for value in values):
        return values
    items, seen = [], set()
    pending = values[::-1]
    while pending:
        value = pending.pop()
        if not isinstance(value, list):
            items.append(value)
        elif id(value) not in seen:  # frameworks link their state in circles
            seen.add(id(value))
            pending += reversed(value)
    return items


def objects_in(values: list[Any]) -> list[JsonObject]:
    """The objects among the values, including those that are written as JSON in a string.

    Left out are those whose JSON-LD type is an agent, a breadcrumb or the like.
    """
    if len(values) == 1 and isinstance(values[0], dict) and "@type" not in values[0]:
        return values
    objects = []
    for item in items_in(values):
        if isinstance(item, dict):
            objects.append(item)
        elif isinstance(item, str) and item.startswith(('{"', "[{")):
            objects += [one for one in items_in([load_json(item)]) if isinstance(one, dict)]
    return [one for one in objects if "@type" not in one or not _is_foreign(one["@type"])]


def _is_foreign(types: Any) -> bool:
    return any(says(text_of(name)[:80], "foreign") for name in items_in([types]))


def load_json(text: str | bytes) -> Any:
    """None for what is no JSON."""
    try:
        with suppress(msgspec.DecodeError):  # twice as fast, but it refuses raw line breaks
            return msgspec.json.decode(text)
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def text_of(value: Any) -> str:
    """A string without its markup, or a number as `clean` reads it. Nothing for the rest."""
    if isinstance(value, str):
        if "<" in value or ("&" in value and " " in value):  # a link's "&copy=1" is no entity
            value = html.unescape(_MARKUP.sub(" ", html.unescape(value)))
        return " ".join(valid_unicode(value).split())
    if isinstance(value, bool):
        return str(value).lower()
    is_number = isinstance(value, int | float) and abs(value) < _LARGEST_NUMBER
    return number_text(value) if is_number and math.isfinite(value) else ""


def is_set(value: Any) -> bool:
    """Whether a flag is on. In XML, an element with attributes is."""
    if isinstance(value, str):
        return value == "1" or bool(read_yes_no(value[:20]))
    return isinstance(value, dict) or value == 1


@lru_cache(maxsize=4096)
def key_role(key: str) -> str | None:
    """What a key does in an object that stands for one value, such as `{value: 85, unit: "m2"}`."""
    if key == XML_TEXT:
        return "value"
    roles = ("bound", "value", "unit", "naming")
    return next((role for role in roles if is_phrase(key[:100], role)), None)


def texts_of_object(node: JsonObject) -> list[str]:
    """The ways to write `{value: 85, unit: "m2"}` or `{min: 85, max: 85}` as one text."""
    parts: dict[str | None, list[Any]] = {}
    inner = node.get("value")  # {name: "Area", value: {label: "85 m²"}}
    for key, value in (node | inner if isinstance(inner, dict) else node).items():
        role = "value" if key == "label" else key_role(key)
        if role == "unit" and isinstance(value, dict):  # unit: {label: "m²"}
            value = list(value.values())
        parts.setdefault(role, []).extend(items_in([value]))
    texts = [text for value in parts.get("value", []) if (text := text_of(value))]
    if isinstance(node.get("label"), str) and not any(map(str.isdecimal, node["label"])):
        texts = [text for text in texts if text != text_of(node["label"])] or texts
    bounds = [bound for bound in parts.get("bound", []) if type(bound) in (int, float) and bound]
    if bounds and not texts:
        is_one_figure = len(bounds) > 1 and min(bounds) == max(bounds)
        texts = [text_of(bounds[0]) if is_one_figure else f"from {text_of(min(bounds))}"]
    units = (meanings.area_unit(text_of(unit)) for unit in parts.get("unit", []))
    if unit := next(filter(None, units), None):
        return [f"{text} {unit}" if text[-1].isdecimal() else text for text in texts]
    return texts
