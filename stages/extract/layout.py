"""A site's card layout, learned from one page so that the next need no survey."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stages.extract.cards import opens_section
from stages.extract.names import PRICES
from stages.extract.texts import read_text
from stages.extract.words import says

MIN_CARDS = 3  # fewer show no layout
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_LEVELS = 4  # of a card's ancestors in its selector


@dataclass(frozen=True)
class Layout:
    selector: str
    prices_outside: int  # lines with a price that belong to the page itself, such as its filters
    sections: frozenset[str]  # headings such as "Similar homes"

    def fits(self, lines: list[str], country: str | None) -> bool:
        """Whether the page outside the selected cards holds nothing that needs a fresh look."""
        prices, sections = landmarks(lines, country)
        return prices <= self.prices_outside and sections <= self.sections


def landmarks(lines: list[str], country: str | None) -> tuple[int, frozenset[str]]:
    readings = (read_text(line, country) for line in lines)
    prices = sum(
        reading.joins == "either" or any(figure.field in PRICES for figure in reading.figures)
        for reading in readings
    )
    headings = (
        line
        for line in lines
        if opens_section(line) or (len(line) < 80 and says(line, "no_results"))
    )
    return prices, frozenset(headings)


def selector_for(cards: list[LexborNode], tree: LexborHTMLParser) -> str | None:
    """A selector that matches exactly these cards, by the tags and classes that they all share."""
    steps: list[str] = []
    level = cards
    while len(steps) <= _LEVELS and len({node.tag for node in level}) == 1:
        tag = level[0].tag or ""
        if not _PLAIN_NAME.fullmatch(tag):
            break
        shared = set.intersection(*(set(node.attrs.sget("class").split()) for node in level))
        steps.insert(0, ".".join([tag, *sorted(filter(_PLAIN_NAME.fullmatch, shared))[:3]]))
        level = [node.parent for node in level if node.parent]
    selector = " > ".join(steps)
    is_exact = steps and [n.mem_id for n in tree.css(selector)] == [n.mem_id for n in cards]
    return selector if is_exact else None


def lines_outside(cards: list[LexborNode], tree: LexborHTMLParser) -> list[str]:
    """Take the cards out of the page, and give the text that a visitor still sees."""
    for card in cards:
        card.decompose(recursive=False)
    tree.strip_tags(["script", "style", "select", "svg", "template"])
    texts = tree.root.text(separator="\0", strip=True, skip_empty=True) if tree.root else ""
    return [" ".join(text.split()) for text in texts.split("\0") if text]
