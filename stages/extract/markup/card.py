"""Reads one card. Its neighbours have no say, so a listing reads the same on any page."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from stages.extract.claims import Claims, claim
from stages.extract.links import Site
from stages.extract.markup.beliefs import believe, complete
from stages.extract.markup.maps import is_map_link, points_in
from stages.extract.markup.outline import Box, Outline
from stages.extract.markup.statements import DISOWNED, PLAIN, WORDY, Statement, statements_in
from stages.extract.names import NOT_PRICES, PRICES, SIZES
from stages.extract.page import Find
from stages.extract.texts import Text
from stages.extract.words import is_phrase

SURE = 2  # votes for a link
SHORT_ID = 4  # characters that a link may hold by chance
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
    claims = believe([s for s in statements if s.field != "id" or _is_id(s, url or "")], country)
    if url:
        claims["url"] = (0, url)
        number = NUMBER_AT_END.search(node.id or "")
        if number and number[0] in url:
            claim(claims, "id", WORDY, number[0])
    _add_title(claims, outline, url, site)
    _add_point(claims, outline, url, site)
    prices = sum(s.field in PRICES and s.doubt <= PLAIN for s in statements)
    return CardFind(
        complete(claims, country), "cards", is_link_sure=weight >= SURE, node=node, prices=prices
    )


def _is_id(statement: Statement, url: str) -> bool:
    text = statement.text
    is_shown = statement.doubt < PLAIN and not text.isalpha()
    return is_shown or is_reference(text) or (len(text) > SHORT_ID and text in url)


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
    pieces = outline.pieces[link.start : link.end]
    if any(piece.is_heading for piece in pieces):
        return 3
    if any(figure.field in _OF_THE_HOME for piece in pieces for figure in piece.reading.figures):
        return 3
    if len(pieces) == 1 and len(pieces[0].text) < 30:
        return 2 if is_phrase(pieces[0].text, "details") else 0.5
    return 1.5 if pieces else 1


def _add_title(claims: Claims, outline: Outline, url: str | None, site: Site) -> None:
    for heading in outline.headings:
        if words := words_in(heading, outline):
            claim(claims, "title", 1 + int(heading.tag[1]) / 10, words)
    for link, href in () if "title" in claims else outline.links:
        words = words_in(link, outline) if link.end - link.start <= 2 else ""
        if len(words) > 12 and site.listing_link(href) == url and not is_phrase(words, "details"):
            claim(claims, "title", WORDY, words)


def _add_point(claims: Claims, outline: Outline, url: str | None, site: Site) -> None:
    """From a link to a map. In the home's own link a point may be the centre of the search."""
    for _, href in outline.links:
        if is_map_link(href) and site.listing_link(href) != url:
            latitude, longitude = points_in(href).pop()
            claim(claims, "latitude", DISOWNED, latitude)
            claim(claims, "longitude", DISOWNED, longitude)


def words_in(box: Box, outline: Outline) -> str:
    """Its text without the price, which a heading often holds too."""
    pieces = (piece for piece in outline.pieces[box.start : box.end] if piece.text)
    return " ".join(piece.text for piece in pieces if not _is_amount(piece.reading))


def _is_amount(reading: Text) -> bool:
    return reading.is_terse and all(
        f.field in (None, *PRICES, *NOT_PRICES) for f in reading.figures
    )
