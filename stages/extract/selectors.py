"""The selector language, for the user's selectors and for those that FairAsk learns.

A selector is one or more queries joined by ` or `. A query is CSS or a JSON path, and may end
with ` as UNIT`. docs/extraction.md lists every form.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from stages.extract.data import json_paths
from stages.extract.documents import JsonObject
from stages.extract.hrefs import Site, link_in_script
from stages.extract.markup.maps import points_in
from stages.extract.text_runs import PROSE, status_badge
from stages.extract.values import FIGURE_FIELDS, is_bare, stated_figure, text_of_lines, value_in
from stages.parse import meanings
from stages.parse.cells import is_on_request
from stages.parse.field_names import PRICES
from stages.parse.figures import Quantity
from stages.parse.numbers import number_text
from stages.parse.scanner import scan
from stages.spec.errors import UsageError

CARD_MARK = "data-fairask-card"  # set on each card, since the CSS engine lacks `:scope`
RUN_SUFFIX = " and following"  # each match starts a card, which ends before the next match
LINK_FIELDS = ("url", "next_page", "photo")

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_QUERY = re.compile(rf"(?:{_QUOTED}|(?! or ).)+|(?P<separator> or )", re.DOTALL)
_PARTS = re.compile(
    r"(?P<up>(?:\.\./)*)(?P<target>.*?)(?:\s*@(?P<attribute>[\w:.-]+))?(?: as (?P<unit>[\w /]+))?",
    re.DOTALL,
)
_CONTAINS = re.compile(rf":(?:-soup-)?contains(?P<own>-own)?\((?P<texts>(?:{_QUOTED}|[^()])*)\)")
_JSON_START = re.compile(r"\$(\d?)")
_LINE = re.compile(r"line([1-9]\d*)")
_FIGURE = re.compile(r"figure([1-9]\d*) ?(.*)")
_NUMBER_AT_END = re.compile(r"\d+$")


@dataclass(frozen=True)
class Query:
    css: str = ""  # empty for the card itself
    path: json_paths.Path | None = None  # for a query into JSON
    record_set: int = 0  # `$` starts at a record of `card`, `$1` at one of the first `card_data`
    attribute: str = ""
    line: int = 0  # `@line2` takes only the element's second run of text
    levels_up: int = 0  # where the search starts, if at an element around the card
    unit: str = ""


def split_queries(selector: str) -> list[str]:
    return [part[0].strip() for part in _QUERY.finditer(selector) if not part["separator"]]


@lru_cache(maxsize=4096)
def parse_selector(field: str, written: str) -> tuple[Query, ...]:
    try:
        return tuple(map(_parse_query, split_queries(written) or [""]))
    except (ValueError, SelectolaxError):
        raise UsageError(
            f"selectors.{field}: '{written}' is neither a CSS selector nor a JSON path. "
            "Write it like '.price', 'a.more@href' or '$.price.amount'."
        ) from None


def _parse_query(written: str) -> Query:
    parts = _PARTS.fullmatch(written)
    if parts is None or not written:
        raise ValueError
    unit = parts["unit"] or ""
    if start := _JSON_START.match(written):
        path = json_paths.parse_path(written[start.end() :].removesuffix(f" as {unit}"))
        return Query(path=path, record_set=int(start[1] or 0), unit=unit)
    target = parts["target"].removesuffix(RUN_SUFFIX)
    css = "" if target == ":scope" else target.replace(":scope", f"[{CARD_MARK}]")
    css = _CONTAINS.sub(_as_lexbor_contains, css)
    if css:
        LexborHTMLParser("").css(css)  # raises if it is malformed
    levels_up = parts["up"].count("../")
    if line := _LINE.fullmatch(parts["attribute"] or ""):
        return Query(css, line=int(line[1]), levels_up=levels_up, unit=unit)
    return Query(css, attribute=parts["attribute"] or "", levels_up=levels_up, unit=unit)


def _as_lexbor_contains(match: re.Match[str]) -> str:
    """Soup Sieve's `:-soup-contains` searches descendants too. Lexbor's only the element's text."""
    texts = re.findall(_QUOTED, match["texts"]) or [f'"{match["texts"].strip()}"']
    tests = [f":lexbor-contains({text})" for text in texts]
    if not match["own"]:
        tests += [f":has({test})" for test in tests]
    return f":is({', '.join(tests)})"


def lines_of(node: LexborNode) -> list[str]:
    """The element's runs of text, each with its white space collapsed."""
    text = " ".join(node.text(separator="\0", strip=True, skip_empty=True).split())
    if "\0" not in text:
        return [text] if text else []
    return [line for part in text.split("\0") if (line := part.strip())]


def matches(query: Query, card: LexborNode) -> list[LexborNode]:
    for _ in range(query.levels_up):
        card = card.parent or card
    return card.css(query.css) if query.css else [card]


def raw_texts(field: str, query: Query, card: LexborNode, country: str | None) -> list[str]:
    """The text or attribute of each element that a CSS query matches."""
    nodes = matches(query, card)
    if query.line:
        return [line for node in nodes for line in lines_of(node)[query.line - 1 : query.line]]
    if query.attribute:
        return [" ".join(node.attrs.sget(query.attribute).split()) for node in nodes]
    if field in LINK_FIELDS:
        name = "src" if field == "photo" else "href"
        return [link.attrs.sget(name) for node in nodes if (link := node.css_first(f"[{name}]"))]
    if field == "status" and not query.css:
        return [_status_among(lines_of(card), country)]
    return [text_of_lines(field, lines_of(node), country) for node in nodes]


def _status_among(lines: list[str], country: str | None) -> str:
    """A "Sold" badge outranks the "For sale" that every card of a site may carry."""
    badges = [badge for line in lines if (badge := status_badge(line, country))]
    return min(badges, key=lambda badge: meanings.status(badge, country) == "active", default="")


def select_in_card(
    field: str, query: Query, card: LexborNode, site: Site, country: str | None
) -> str | None:
    if not (texts := raw_texts(field, query, card, country)):
        return None
    if query.attribute == "onclick" and field == "url":
        texts = [link_in_script(text) or "" for text in texts]
    elif query.attribute == "href" and field == "coordinates":
        texts = [", ".join(point) for text in texts for point in points_in(text)]
    return _first_value(field, texts, query.unit, site, country)


def select_in_record(
    field: str, query: Query, record: JsonObject, site: Site, country: str | None
) -> str | None:
    values = json_paths.items_in(json_paths.follow(query.path or (), [record]))
    if field == "caveat":  # a flag such as `isAuction`, whose meaning stands in place of a unit
        return query.unit if any(map(json_paths.is_set, values)) else None
    texts = [text for value in values for text in texts_of_value(field, value)]
    return _first_value(field, texts, query.unit, site, country)


def texts_of_value(field: str, value: Any) -> list[str]:
    if not isinstance(value, dict):
        return [json_paths.text_of(value)]
    texts = json_paths.texts_of_object(value)
    if field in ("deal", "property_type"):  # OpenImmo's <vermarktungsart KAUF="true"/>
        texts += [key for key, flag in value.items() if json_paths.is_set(flag)]
    return texts


def _first_value(
    field: str, texts: list[str], unit: str, site: Site, country: str | None
) -> str | None:
    """The first value of this field among the texts. One that names the field comes first."""
    if field in LINK_FIELDS:
        resolve = site.any_link if field == "photo" else site.page_link
        return next(filter(None, map(resolve, texts)), None)
    if position := unit and _FIGURE.fullmatch(unit):
        figures = scan(texts[0][:PROSE], country)[int(position[1]) - 1 :] if texts else []
        return _with_unit(field, write_quantity(figures[0]), position[2]) if figures else None
    if field in FIGURE_FIELDS and (len(texts) > 1 or unit == "stated"):
        for text in texts:
            if figure := stated_figure(field, text, country):
                return figure
        texts = texts[:1]  # a later bare number is some other fact
        if unit == "stated":
            texts = [text for text in texts if field in PRICES and is_on_request(text, country)]
    for text in texts:
        if value := value_in(field, text, country):
            return _with_unit(field, value, unit)
    return None


def write_quantity(quantity: Quantity) -> str:
    """A figure without the words around it, which may call it something else."""
    period = f"/ {quantity.period}" if quantity.period else None
    return " ".join(filter(None, (number_text(quantity.value), quantity.unit, period)))


def _with_unit(field: str, value: str, unit: str) -> str:
    if unit == "number":  # the reference in `listing-48200`
        number = _NUMBER_AT_END.search(value)
        return number[0] if number else value
    if unit == "cents" and field in PRICES:
        return f"{value}e-2" if value.isdecimal() else value
    return f"{value} {unit}" if unit and is_bare(value) else value
