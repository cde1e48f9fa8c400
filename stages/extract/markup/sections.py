"""Which of a page's cards are its results, and which are similar homes, sidebars or adverts."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from statistics import median

from stages.extract.links import pattern_of, section_of
from stages.extract.markup.card import SURE, CardFind
from stages.extract.markup.cards import ITEMS, Card
from stages.extract.markup.outline import Box, Piece
from stages.extract.markup.survey import Survey, around, is_similar_heading, lineage, names_of
from stages.extract.names import SIZES
from stages.extract.words import says

_DIGITS = re.compile(r"\d+")
_MOST_PIECES = 60  # of a card that stands alone
_REACH = 8  # pieces between a heading and the first card under it
_AS_TELLING = 0.7  # of what the main kind of card tells, for another kind to be results too
_OUTNUMBERED = 6  # times, for a card outside the sidebars to be the stray one


def split_cards(survey: Survey, cards: list[Card]) -> tuple[list[Card], list[Card]]:
    """The results, and the cards of other homes. What is no card after all is in neither."""
    sections = around(card.box.parent for card in cards) - survey.titled - {survey.root}
    named = {box for box in sections if says(names_of(box), "similar_part")}
    similar = {card for card in cards if not named.isdisjoint(lineage(card.box))}
    similar.update(_under_heading(survey, cards, is_similar_heading))
    peers = Counter(
        key for card in cards if not card.is_alone for key in (card.box.parent, _kind(card))
    )

    def is_real(card: Card) -> bool:
        has_peers = peers[_kind(card)] > 1 or (not card.is_alone and peers[card.box.parent] > 1)
        return has_peers or _leads_to_a_home(survey, card.box)

    real = set(filter(is_real, cards))
    results = _of_the_main_kind(
        survey, [card for card in cards if card in real and card not in similar]
    )
    results = _without_sidebars(survey, results)
    others = real.difference(results)
    return results, [card for card in cards if card in others]


def _kind(card: Card) -> tuple[str, ...]:
    return tuple(box.tag for box in lineage(card.box))


def _leads_to_a_home(survey: Survey, box: Box) -> bool:
    """A price box on a home's own page has links too, but only for calling or borrowing."""
    url, weight = survey.link_of(box)
    if not url or box.end - box.start > _MOST_PIECES:
        return False
    first, href = survey.links[box][0]
    # On a page that describes a home at length, a linked picture is more likely an agent's logo.
    is_logo = first.start == first.end and first in survey.illustrated and survey.has_prose
    is_headed = box.start == first.start and not is_logo and survey.site.listing_link(href) == url
    is_item = (box.tag in ITEMS and weight >= 1) or (is_headed and bool(_DIGITS.search(href)))
    if not survey.has_size(box):
        return weight >= SURE and box in survey.illustrated
    return weight >= SURE or is_item or _is_hit(survey, url)


def _is_hit(survey: Survey, url: str) -> bool:
    """Whether a link has a listing's number, on a page that has none and describes no home."""
    site = survey.site
    is_search = site.url and not pattern_of(site.url) and not survey.has_prose
    return bool(is_search and pattern_of(url)) and site.owns(url)


def _of_the_main_kind(survey: Survey, cards: list[Card]) -> list[Card]:
    """Teasers are laid out otherwise than the results, and tell far less."""
    kinds: dict[tuple[str, ...], list[Box]] = {}
    for card in cards:
        kinds.setdefault(_kind(card), []).append(card.box)
    if len(kinds) < 2:
        return cards

    def telling(box: Box) -> float:
        fields = {statement.field for statement in survey.statements_in(box)}
        return len(fields) + 2 * survey.has_size(box) + min(box.end - box.start, 20) / 4

    tells = {kind: median(map(telling, boxes[:9])) for kind, boxes in kinds.items()}
    sized = [kind for kind, boxes in kinds.items() if any(map(survey.has_size, boxes))]
    main = max(
        kinds,
        key=lambda kind: (
            tells[kind] ** (2.5 if kind in sized else 2) * (len(kinds[kind]) - 0.75) ** 0.5
        ),
    )
    lists = {box.parent for box in kinds[main]}
    return [
        card
        for card in cards
        if (
            tells[_kind(card)] >= _AS_TELLING * tells[main]
            and (_kind(card) in sized or main not in sized)
        )
        or (survey.has_size(card.box) and not lists.isdisjoint(lineage(card.box)))
    ]


def _under_heading(
    survey: Survey, cards: list[Card], is_heading: Callable[[Piece], bool]
) -> Iterator[Card]:
    """The cards from such a heading up to the next heading, or to the end of its section."""
    starts = [card.box.start for card in cards]
    in_cards = {at for card in cards for at in range(card.box.start, card.box.end)}
    headings = sorted(box.start for box in survey.outline.headings if box.start not in in_cards)
    for first, start in enumerate(starts):
        for piece in survey.outline.pieces[
            max(start - _REACH, starts[first - 1] if first else 0) : start
        ]:
            if piece.index not in in_cards and is_heading(piece):
                section = next(box for box in lineage(piece.box) if box.end > start)
                later = bisect_left(headings, start)
                end = min([section.end, *headings[later : later + 1]])
                yield from cards[first : bisect_left(starts, end)]


def _is_featured_heading(piece: Piece) -> bool:
    is_subheading = piece.is_heading and piece.box.tag != "h1"
    return is_subheading and len(piece.text) < 60 and says(piece.text, "featured")


def _without_sidebars(survey: Survey, cards: list[Card]) -> list[Card]:
    """The cards that have the fewest marks of standing aside. If all have some, they stay."""
    holds = Counter(box for card in cards for box in lineage(card.box.parent))
    parts = [box for box, count in holds.items() if count < len(cards)]
    sides = {box for box in parts if box.tag == "aside" or says(names_of(box), "side_part")}
    margins = {box for box in parts if box.tag in ("header", "footer", "nav")}
    featured = set(_under_heading(survey, cards, _is_featured_heading))

    def marks(card: Card) -> int:
        boxes = lineage(card.box)
        return (
            (card in featured) + (not sides.isdisjoint(boxes)) + 2 * (not margins.isdisjoint(boxes))
        )

    fewest = min(map(marks, cards), default=0)
    kept = [card for card in cards if marks(card) == fewest]
    is_stray = all(card.is_alone for card in kept) and len(cards) > _OUTNUMBERED * len(kept)
    return cards if is_stray else kept


def without_adverts(cards: list[CardFind]) -> list[CardFind]:
    """An advert among the results has a price, but no size, and links to another kind of page."""
    bare = {card for card in cards if SIZES.isdisjoint(card.values)}
    if not bare or 2 * len(bare) > len(cards):
        return cards
    sections = Counter(section_of(card.values.get("url", "")) for card in cards if card not in bare)
    if 2 * len(sections) > sections.total():  # the homes' own links have nothing in common
        return cards
    told = {"property_type", "address", "id"}
    return [
        card
        for card in cards
        if card not in bare
        or section_of(card.values.get("url", "")) in sections
        or not told.isdisjoint(card.values)
    ]
