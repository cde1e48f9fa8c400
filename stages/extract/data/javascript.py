"""The data that a script spells out, read without running it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from stages.extract.documents import MAX_DEPTH, JsonObject

_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
_TOKEN = re.compile(
    r"(?:\s++|//[^\n]*+|/\*.*?(?:\*/|\Z))*+"
    rf"(?:(?P<string>{_STRING})|(?P<number>-?\.?\d[\d.]*+(?:[eE][+-]?\d+)?)|(?P<name>[\w$]++)"
    r"|(?P<mark>.|\Z))",
    re.DOTALL,
)
# An object, an array of them, or JSON inside a string, wherever a value may start.
_DATA_START = re.compile(
    r"""(?:\A|[=(,:]|\breturn)\s*+(?=\{\s*+["']?[\w$@-]++["']?\s*+:|\{\s*+"|\[\s*+\{"""
    r"""|["'`](?:[\[{]|%7B))|(?P<call>\bfunction\s*+\((?P<names>[\w$,]*+)\)\s*+\{)(?=return\s*[\[{]|\w+[.\[])"""
)
_RETURN = re.compile(r"\breturn\s*+(?=[\[{])")
_ARGUMENTS = re.compile(r";?\}\)?\(")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_CLOSERS = {"{": "}", "[": "]", "(": ")"}
_JSON = json.JSONDecoder(strict=False)
_MAX_PREAMBLE = 500_000  # characters between a function's start and its `return`
_MAX_FALSE_STARTS = 50  # each costs a pass over the script


class Script:
    """A forgiving reader of literals. Whatever would need running is passed over as None."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self.names: JsonObject = {}
        self.false_starts = 0

    def literals(self) -> Iterator[Any]:
        while start := _DATA_START.search(self.source, self.position):
            self.position = start.end()
            if not start["call"]:
                yield self._value(0)
            elif self.false_starts < _MAX_FALSE_STARTS:
                yield self._call(start["names"].split(","))

    def _call(self, parameters: list[str]) -> Any:
        """`function(a,b){return {price:a}}(100,2)`, as state is packed by Nuxt and SvelteKit."""
        body = self.position
        if result := _RETURN.search(self.source, body, body + _MAX_PREAMBLE):
            self.position = result.end()
            self._value(0)
            if arguments := _ARGUMENTS.match(self.source, self.position):
                self.position = arguments.end()
                self.names = dict(zip(parameters, self._items(")", 0), strict=False))
                end, self.position = self.position, result.end()
                value = self._value(0)
                self.position, self.names = end, {}
                return value
        self.position = body
        self.false_starts += 1
        return None

    def _next(self) -> tuple[str, str]:
        token = _TOKEN.match(self.source, self.position)
        assert token and token.lastgroup
        self.position = token.end()
        return token.lastgroup, token[token.lastgroup]

    def _peek(self) -> str:
        position = self.position
        text = self._next()[1]
        self.position = position
        return text

    def _value(self, depth: int) -> Any:
        kind, text = self._next()
        if kind == "string":
            return _unquote(text)
        if kind == "number":
            return _number(text)
        if kind == "name":
            return self.names.get(text)
        if text not in _CLOSERS or depth > MAX_DEPTH // 4:
            return None
        if text != "(" and self.false_starts < _MAX_FALSE_STARTS:
            try:
                value, self.position = _JSON.raw_decode(self.source, self.position - 1)
                return value
            except (ValueError, RecursionError):
                self.false_starts += 1
        if text == "{":
            return self._object(depth + 1)
        return self._items(_CLOSERS[text], depth + 1)

    def _expression(self, depth: int) -> Any:
        """Up to the next comma. Of a call, such as `LatLng(1, 2)`, the arguments are kept."""
        value = None
        while self._peek() not in (",", "}", "]", ")", ""):
            part = self._value(depth)
            value = part if value is None else value
        return value

    def _items(self, closer: str, depth: int) -> list[Any]:
        items = []
        while True:
            if self._peek() != closer:
                items.append(self._expression(depth))
            if self._next()[1] != ",":
                return items

    def _object(self, depth: int) -> JsonObject:
        fields: JsonObject = {}
        while True:
            kind, key = self._next()
            if key in ("}", ""):
                return fields
            if self._peek() == ":":
                self._next()
            fields[_unquote(key) if kind == "string" else key] = self._expression(depth)
            if self._next()[1] != ",":
                return fields


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _unquote(literal: str) -> str:
    try:
        return str(_JSON.decode(literal))
    except ValueError:
        return _ESCAPE.sub(_unescape, literal[1:-1])


def _unescape(escape: re.Match[str]) -> str:
    if escape[4] is None:
        return chr(int(escape[1] or escape[2] or escape[3], 16))
    return {"n": "\n", "t": "\t", "r": "\r", "\n": ""}.get(escape[4], escape[4])
