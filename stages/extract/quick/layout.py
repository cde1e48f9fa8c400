"""A site's card layout, learned from one page so that the next need no survey.

A layout only says where the cards are. They are read as ever, so no value depends on it.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stages.extract.markup.card import CardFind
from stages.extract.markup.survey import opens_section
from stages.extract.names import PRICES
from stages.extract.texts import read_text
from stages.extract.words import says

_MIN_CARDS = 3  # fewer show no layout
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_LEVELS = 5  # the card and its nearest ancestors


@dataclass(frozen=True)
class Layout:
    selector: str
    prices_inside: int  # the most that one card has had; more may be the units of a building
    prices_outside: int  # those of the page itself, such as its filters; more may be new cards
    headings: frozenset[str]  # such as "Similar homes"

    @classmethod
    def of(
        cls,
        selector: str,
        cards: list[CardFind],
        lines: list[str],
        country: str | None,
        last: "Layout | None",
    ) -> "Layout":
        most = max(card.prices for card in cards)
        if last and last.selector == selector:
            most = max(most, last.prices_inside)
        return cls(selector, most, *_landmarks(lines, country))

    def fits(self, cards: list[CardFind], lines: list[str], country: str | None) -> bool:
        """Whether nothing in the cards, or in the `lines` around them, needs a fresh look."""
        prices, headings = _landmarks(lines, country)
        are_homes = all(
            card.prices <= self.prices_inside and "price" in card.values for card in cards
        )
        return are_homes and prices <= self.prices_outside and headings <= self.headings


def _landmarks(lines: list[str], country: str | None) -> tuple[int, frozenset[str]]:
    kinds = [_kind_of(line, country) for line in lines]
    headings = (line for line, kind in zip(lines, kinds, strict=True) if kind == "heading")
    return kinds.count("price"), frozenset(headings)


@lru_cache(maxsize=8192)
def _kind_of(line: str, country: str | None) -> str:
    reading = read_text(line, country)
    if reading.joins == "either" or any(figure.field in PRICES for figure in reading.figures):
        return "price"
    is_heading = len(line) < 80 and (says(line, "no_results") or says(line, "featured"))
    return "heading" if is_heading or opens_section(line) else ""


def selector_for(cards: list[LexborNode], tree: LexborHTMLParser) -> str | None:
    """A selector that matches exactly these cards, by the tags and classes that they all share."""
    if len(cards) < _MIN_CARDS:
        return None
    steps: list[str] = []
    level = cards
    while len(steps) < _LEVELS and len({node.tag for node in level}) == 1:
        tag = level[0].tag or ""
        if not _PLAIN_NAME.fullmatch(tag):
            break
        shared = set.intersection(*(set(node.attrs.sget("class").split()) for node in level))
        steps.insert(0, ".".join([tag, *sorted(filter(_PLAIN_NAME.fullmatch, shared))[:3]]))
        level = [node.parent for node in level if node.parent]
    wanted = [card.mem_id for card in cards]
    # Adverts and spacers often have the very tag of the cards, but are empty or have no link.
    for condition in ("", ":has(a[href])") if steps else ():
        selector = " > ".join(steps) + condition
        if [node.mem_id for node in tree.css(selector)] == wanted:
            return selector
    return None
