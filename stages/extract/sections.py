"""Which of a page's cards are its results, and which are "similar homes" or a sidebar's."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from stages.extract.card import prominence
from stages.extract.cards import Card, Survey, lineage, opens_section
from stages.extract.outline import HEADINGS, Box, Piece
from stages.extract.words import says

_CONTROLS = ("a", "button", "label", "nav")
_SIDES = ("aside", "footer", "nav", "header")
_REACH = 8  # pieces between a heading and the first card under it


def split_cards(survey: Survey, cards: list[Card]) -> tuple[list[Card], list[Card]]:
    """The results, and the cards of other homes. What is no card after all is in neither."""
    similar = set(_under_heading(survey, cards, "similar"))
    titled = {box for h in survey.outline.headings if h.tag == "h1" for box in lineage(h)}
    for card in cards:
        around = [box for box in lineage(card.box.parent) if box not in titled and box.parent]
        if any(says(names_of(box), "similar_part") for box in around):
            similar.add(card)
    real = [card for card in cards if not card.is_alone or _leads_to_a_home(survey, card.box)]
    results = _without_sidebars(survey, [card for card in real if card not in similar])
    kept = set(results)
    return results, [card for card in dict.fromkeys([*real, *similar]) if card not in kept]


def names_of(box: Box) -> str:
    attributes = box.node.attributes
    names = (attributes.get(name) for name in ("class", "id", "data-testid", "aria-label"))
    return " ".join(filter(None, names))[:300]


def _leads_to_a_home(survey: Survey, box: Box) -> bool:
    """A price box on a home's own page has links too, but only for calling or borrowing."""
    url = survey.link_of(box)
    links = [
        link
        for link, href in survey.links.get(box, [])[:40]
        if survey.site.listing_link(href) == url
    ]
    weight = sum(prominence(link, survey.outline) for link in links)
    return weight >= 2 or (
        weight >= 1.5 and survey.has_size(box) and box.tag in ("article", "li", "tr")
    )


def _under_heading(survey: Survey, cards: list[Card], kind: str) -> Iterator[Card]:
    starts = [card.box.start for card in cards]
    heading_places = sorted(
        heading.start
        for heading in survey.outline.headings
        if not _is_in_card(heading.start, cards, starts)
    )
    for piece in survey.outline.pieces:
        first = bisect_left(starts, piece.index + 1)
        if first == len(cards) or starts[first] - piece.index > _REACH:
            continue
        if not _is_heading(piece, kind) or _is_in_card(piece.index, cards, starts):
            continue
        scope = next(box for box in lineage(piece.box) if box.end > starts[first])
        later = heading_places[bisect_left(heading_places, starts[first]) :]
        yield from cards[first : bisect_left(starts, min([scope.end, *later[:1]]))]


def _is_in_card(at: int, cards: list[Card], starts: list[int]) -> bool:
    before = bisect_left(starts, at + 1) - 1
    return before >= 0 and at < cards[before].box.end


def _is_heading(piece: Piece, kind: str) -> bool:
    tags = [box.tag for box in lineage(piece.box)[:3]]
    is_heading = not HEADINGS.isdisjoint(tags)
    if kind == "featured":
        return is_heading and "h1" not in tags and len(piece.text) < 60 and says(piece.text, kind)
    return opens_section(piece.text) and (is_heading or not any(tag in _CONTROLS for tag in tags))


def _without_sidebars(survey: Survey, cards: list[Card]) -> list[Card]:
    holds = Counter(box for card in cards for box in lineage(card.box.parent))
    side_boxes = {
        box
        for box, count in holds.items()
        if (count < len(cards) and says(names_of(box), "side_part"))
        or (box.tag in _SIDES and (count < len(cards) or box.tag != "header"))
    }
    featured = set(_under_heading(survey, cards, "featured"))
    marks = {
        card: (card in featured)
        + any(box in side_boxes for box in lineage(card.box.parent))
        + 2 * any(box.tag in ("footer", "nav") for box in lineage(card.box))
        for card in cards
    }
    fewest = min(marks.values(), default=0)
    kept = [card for card in cards if marks[card] == fewest]
    is_stray = all(card.is_alone for card in kept) and len(cards) > 8 * len(kept)
    return cards if is_stray else kept
