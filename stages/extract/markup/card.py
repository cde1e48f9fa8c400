"""Reads one card. Its neighbours have no say, so a listing reads the same on any page."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from stages.extract.claims import Claims, claim, settle
from stages.extract.links import Site
from stages.extract.markup.outline import Box, Outline
from stages.extract.markup.statements import PLAIN, WORDY, believe, statements_in
from stages.extract.names import PLACES, PRICES, SIZES
from stages.extract.page import Find, Listing
from stages.extract.places import place_in_title
from stages.extract.words import is_phrase
from stages.parse import meanings

SURE = 2  # votes for a link
_OF_THE_HOME = SIZES.union(PRICES)
_LETTERED = re.compile(r"[A-Z]{1,5}-?\d+")
NUMBER_AT_END = re.compile(r"(?<![A-Za-z\d])\d{4,}$")


@dataclass(eq=False, kw_only=True)
class CardFind(Find):
    node: LexborNode
    prices: int  # how many it states


def read_card(node: LexborNode, site: Site, country: str | None) -> CardFind:
    for reads_prose in (False, True):
        outline = Outline(country, reads_prose)
        outline.add(node)
        statements = statements_in(outline)
        if any(s.field in (*PRICES, "on_request", "status") for s in statements):
            break
    url, weight = main_link(outline, outline.links, site)
    claims = believe(
        [
            s
            for s in statements
            if s.field != "id" or is_reference(s.text) or (s.doubt < PLAIN and not s.text.isalpha())
        ],
        country,
    )
    if url:
        claims["url"] = (0, url)
        number = NUMBER_AT_END.search(node.id or "")
        if number and number[0] in url:
            claim(claims, "id", WORDY, number[0])
    _add_title(claims, outline, url, site)
    prices = sum(s.field in PRICES and s.doubt <= PLAIN for s in statements)
    return CardFind(
        complete(claims, country), "cards", is_link_sure=weight >= SURE, node=node, prices=prices
    )


def complete(claims: Claims, country: str | None) -> Listing:
    """Settle the claims, letting the title speak where nothing else does."""
    if "title" in claims:
        title = claims["title"][1]
        if "deal" not in claims and (deal := meanings.deal(title, country)):
            claims["deal"] = (WORDY, deal)
        if claims.keys().isdisjoint(PLACES) and (place := place_in_title(title, country)):
            claims["address"] = (WORDY, place)
    return settle(claims, country)


def is_reference(text: str) -> bool:
    """Whether an attribute's value is too long or too lettered to be a position on the page."""
    return sum(map(str.isdecimal, text)) > 3 or _LETTERED.fullmatch(text) is not None


def main_link(
    outline: Outline, links: list[tuple[Box, str]], site: Site
) -> tuple[str | None, float]:
    """The link that a card repeats, or puts on its heading, rather than the one to its agent."""
    votes: dict[str, float] = {}
    for box, href in links:
        if url := site.listing_link(href):
            votes[url] = votes.get(url, 0) + _prominence(box, outline)
    if len(votes) < 2:
        return next(iter(votes.items()), (None, 0))

    def appeal(url: str) -> float:
        return votes[url] * (1 if site.owns(url) else 0.2) + any(map(str.isdecimal, url[-40:])) / 4

    best = max(votes, key=appeal)
    return best, votes[best]


def _prominence(link: Box, outline: Outline) -> float:
    if any(h.start < link.end and link.start < h.end for h in outline.headings):
        return 3
    pieces = outline.pieces[link.start : link.end]
    if any(figure.field in _OF_THE_HOME for piece in pieces for figure in piece.reading.figures):
        return 3
    if len(pieces) == 1 and len(pieces[0].text) < 30:
        return 2 if is_phrase(pieces[0].text, "details") else 0.5
    return 1.5 if pieces else 1


def _add_title(claims: Claims, outline: Outline, url: str | None, site: Site) -> None:
    for heading in outline.headings:
        pieces = outline.pieces[heading.start : heading.end]
        words = [p.text for p in pieces if p.text and not _is_figure(p.reading, p.text)]
        if words:
            claim(claims, "title", 1 + int(heading.tag[1]) / 10, " ".join(words))
    if "title" not in claims:
        for box, href in outline.links:
            text = outline.text_in(box) if box.end - box.start == 1 else ""
            if len(text) > 12 and site.listing_link(href) == url and not is_phrase(text, "details"):
                if not _is_figure(outline.pieces[box.start].reading, text):
                    claim(claims, "title", WORDY, text)


def _is_figure(reading, text: str) -> bool:
    return reading.is_terse and (
        reading.is_number
        or reading.figures[0].field in ("price", "rent", "old_price")
        and len(reading.figures) == 1
    )
