"""Runs the user's own `parser:` function, which sees the page as a BeautifulSoup."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from stages.extract.hrefs import absolute
from stages.extract.page import Listing
from stages.extract.values import valid_unicode
from stages.parse.numbers import number_text
from stages.spec.errors import SourceError

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

Parser = Callable[["BeautifulSoup"], Iterable[Mapping[str, Any]]]


def run_parser(parser: Parser, html: str, base: str) -> list[Listing]:
    from bs4 import BeautifulSoup, UnusualUsageWarning

    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        soup = BeautifulSoup(html, "lxml")
    name = getattr(parser, "__name__", "parser")
    try:
        rows = list(parser(soup))
    except Exception as error:
        raise SourceError(f"The function {name} failed: {type(error).__name__}: {error}") from error
    if not all(isinstance(row, Mapping) for row in rows):
        raise SourceError(f"The function {name} must give one dict for each listing.")
    return [listing for row in rows if (listing := _as_listing(row, base))]


def _as_listing(row: Mapping[str, Any], base: str) -> Listing:
    texts = {str(name): _text(value) for name, value in row.items() if value is not None}
    if "url" in texts:
        texts["url"] = absolute(texts["url"], base) or ""
    return {name: text for name, text in texts.items() if text}


def _text(value: Any) -> str:
    if isinstance(value, float):
        return number_text(value) if math.isfinite(value) else ""
    text = value.get_text(" ") if hasattr(value, "get_text") else str(value)
    return " ".join(valid_unicode(text).split())
