"""The user's own selectors and parser function, which see the page as a BeautifulSoup.

Selectors leave marks on the elements that they match, and automatic extraction then reads the
marked page. That is how one field can be overridden while the rest are still found.
"""

import json
import math
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from selectolax.lexbor import LexborNode

from stages.extract.links import absolute
from stages.extract.page import Find
from stages.extract.values import valid
from stages.parse.numbers import typed
from stages.spec.errors import SourceError, UsageError

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

Parser = Callable[["BeautifulSoup"], Iterable[Mapping[str, Any]]]

_MARKS = "data-fairask-"
CARD_MARK, VALUES_MARK, PRICE_MARK = (_MARKS + name for name in ("card", "values", "price"))
_LINKS = ("url", "next_page")
_ATTRIBUTE = re.compile(r"(.*?)\s*@([\w:.-]+)", re.DOTALL)


def soup_of(text: str) -> "BeautifulSoup":
    from bs4 import BeautifulSoup, UnusualUsageWarning

    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(text.replace(_MARKS, "data-"), "lxml")  # no page may forge a mark


class Selector:
    """`css` takes an element's text, `css@name` its attribute, and `@name` the card's."""

    def __init__(self, name: str, written: str) -> None:
        import soupsieve

        parts = _ATTRIBUTE.fullmatch(written.strip())
        css, self.attribute = (parts[1], parts[2]) if parts else (written, "")
        self.is_link = name in _LINKS
        try:
            self.css = soupsieve.compile(css or (":scope" if parts else ""))
        except (soupsieve.SelectorSyntaxError, NotImplementedError) as error:
            raise UsageError(
                f"selectors.{name}: '{written}' is not a CSS selector "
                f"({str(error).splitlines()[0]}). Write it like '.price' or 'a.more@href'."
            ) from None

    def first_in(self, scope: "Tag") -> "Tag | None":
        return self.css.select_one(scope) or (scope if self.css.match(scope) else None)

    def value(self, element: "Tag") -> str:
        if self.attribute:
            return " ".join(filter(None, element.get_attribute_list(self.attribute))).strip()
        if self.is_link:
            link = element if element.has_attr("href") else element.select_one("[href]")
            return str(link["href"]) if link else ""
        return re.sub(r"(?<=\dm|\sm) 2\b", "²", " ".join(element.get_text(" ").split()))


class Selectors:
    def __init__(self, written: Mapping[str, str]) -> None:
        self.fields = {name: Selector(name, css) for name, css in written.items()}
        self.card = self.fields.pop("card", None)
        self.next_page = self.fields.pop("next_page", None)

    def marked(self, soup: "BeautifulSoup", *, in_cards: bool) -> str:
        if self.card and in_cards:
            for card in self.card.css.select(soup):
                card[CARD_MARK] = ""
                for name, selector in self.fields.items():
                    if element := selector.first_in(card):
                        _note(card, name, selector.value(element))
            return str(soup)
        for name, selector in self.fields.items():
            for element in selector.css.select(soup):
                _note(element, name, selector.value(element))
                if name == "price":
                    element[PRICE_MARK] = ""
        return str(soup)

    def apply(self, find: Find, scope: LexborNode, base: str, *, keep_unmatched: bool) -> None:
        """Replace what was found automatically by what the selectors marked in this scope."""
        if not self.fields:
            return
        marked: dict[str, str] = {}
        for node in reversed(scope.css(f"[{VALUES_MARK}]")):
            marked |= json.loads(node.attrs.sget(VALUES_MARK))
        for name in self.fields:
            value = absolute(marked.get(name), base) if name == "url" else marked.get(name)
            if value:
                find.take(name, value, "selector")
            elif not keep_unmatched:
                find.values.pop(name, None)

    def find_next_page(self, soup: "BeautifulSoup", base: str) -> str | None:
        if self.next_page and (element := self.next_page.css.select_one(soup)):
            return absolute(self.next_page.value(element), base)
        return None


def _note(element: "Tag", name: str, value: str) -> None:
    noted = json.loads(str(element.get(VALUES_MARK, "{}")))
    element[VALUES_MARK] = json.dumps(noted | {name: value})


def run_parser(parser: Parser, soup: "BeautifulSoup", base: str) -> list[Find]:
    name = getattr(parser, "__name__", "parser")
    try:
        rows = list(parser(soup))
    except Exception as error:
        raise SourceError(f"The function {name} failed: {type(error).__name__}: {error}") from error
    if not all(isinstance(row, Mapping) for row in rows):
        raise SourceError(f"The function {name} must give one dict for each listing.")
    return [Find(values, f"function {name}") for row in rows if (values := _as_text(row, base))]


def _as_text(row: Mapping[str, Any], base: str) -> dict[str, str]:
    texts = {str(name): _text(value) for name, value in row.items() if value is not None}
    if "url" in texts:
        texts["url"] = absolute(texts["url"], base) or ""
    return {name: text for name, text in texts.items() if text}


def _text(value: Any) -> str:
    if isinstance(value, float):
        return typed(value) if math.isfinite(value) else ""
    text = value.get_text(" ") if hasattr(value, "get_text") else str(value)
    return " ".join(valid(text).split())
