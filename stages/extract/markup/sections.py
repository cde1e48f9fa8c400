"""Which of a page's cards are its results, and which are "similar homes" or a sidebar's."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from statistics import median

from stages.extract.markup.card import SURE, CardFind, complete, main_link
from stages.extract.markup.cards import ITEMS, Card
from stages.extract.markup.outline import HEADINGS, Box, Piece
from stages.extract.markup.statements import believe
from stages.extract.markup.survey import Survey, is_similar_heading, lineage, names_of
from stages.extract.names import PLACES, SIZES
from stages.extract.page import Find
from stages.extract.words import says

_DIGITS = re.compile(r"\d+")
_OF_A_BUILDING = (*PLACES, "latitude", "longitude", "year_built", "property_type")
_MOST_PIECES = 60  # of a card that stands alone
_SIDES = ("aside", "footer", "nav", "header")
_REACH = 8  # pieces between a heading and the first card under it


def split_cards(survey: Survey, cards: list[Card]) -> tuple[list[Card], list[Card]]:
    """The results, and the cards of other homes. What is no card after all is in neither."""
    similar = set(_under_heading(survey, cards, is_similar_heading))
    for card in cards:
        around = [
            box for box in lineage(card.box.parent) if box not in survey.titled and box.parent
        ]
        if any(says(names_of(box), "similar_part") for box in around):
            similar.add(card)
    peers = Counter(
        key for card in cards if not card.is_alone for key in (card.box.parent, _kind(card))
    )
    real = [
        card
        for card in cards
        if max(peers[card.box.parent] * (not card.is_alone), peers[_kind(card)]) > 1
        or _leads_to_a_home(survey, card.box)
    ]
    results = _of_the_main_kind(survey, [card for card in real if card not in similar])
    results = _without_sidebars(survey, results)
    kept = set(results)
    return results, [card for card in dict.fromkeys([*real, *similar]) if card not in kept]


def _kind(card: Card) -> tuple[str, ...]:
    return tuple(box.tag for box in lineage(card.box))


def _leads_to_a_home(survey: Survey, box: Box) -> bool:
    """A price box on a home's own page has links too, but only for calling or borrowing."""
    url, weight = survey.link_of(box)
    if not url or box.end - box.start > _MOST_PIECES:
        return False
    first, href = survey.links[box][0]
    is_headed = box.start == first.start < first.end and survey.site.listing_link(href) == url
    is_item = (box.tag in ITEMS and weight >= 1) or (is_headed and bool(_DIGITS.search(href)))
    return weight >= SURE or (is_item and survey.has_size(box))


def _of_the_main_kind(survey: Survey, cards: list[Card]) -> list[Card]:
    """Teasers and adverts are laid out otherwise than the results, and tell far less."""
    kinds: dict[tuple[str, ...], list[Card]] = {}
    for card in cards:
        kinds.setdefault(_kind(card), []).append(card)

    def telling(card: Card) -> float:
        fields = {statement.field for statement in survey.statements_in(card.box)}
        return (
            len(fields) + 2 * survey.has_size(card.box) + min(card.box.end - card.box.start, 20) / 4
        )

    if len(kinds) < 2:
        return cards
    tells = {kind: median(map(telling, members[:9])) for kind, members in kinds.items()}
    main = max(
        kinds,
        key=lambda kind: (
            tells[kind] ** 2 * len(kinds[kind]) ** 0.5 * (1 if len(kinds[kind]) > 1 else 0.5)
        ),
    )
    lists = {card.box.parent for card in kinds[main]}
    kept = {
        card
        for kind, members in kinds.items()
        for card in members
        if tells[kind] >= 0.7 * tells[main]
        or (not lists.isdisjoint(lineage(card.box)) and survey.has_size(card.box))
    }
    return [card for card in cards if card in kept]


def _under_heading(
    survey: Survey, cards: list[Card], is_heading: Callable[[Piece], bool]
) -> Iterator[Card]:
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
        if not is_heading(piece) or _is_in_card(piece.index, cards, starts):
            continue
        scope = next(box for box in lineage(piece.box) if box.end > starts[first])
        later = heading_places[bisect_left(heading_places, starts[first]) :]
        yield from cards[first : bisect_left(starts, min([scope.end, *later[:1]]))]


def _is_in_card(at: int, cards: list[Card], starts: list[int]) -> bool:
    before = bisect_left(starts, at + 1) - 1
    return before >= 0 and at < cards[before].box.end


def _is_featured_heading(piece: Piece) -> bool:
    if not (len(piece.text) < 60 and says(piece.text, "featured")):
        return False
    return any(box.tag in HEADINGS and box.tag != "h1" for box in lineage(piece.box, 3))


def _without_sidebars(survey: Survey, cards: list[Card]) -> list[Card]:
    holds = Counter(box for card in cards for box in lineage(card.box.parent))
    side_boxes = {
        box
        for box, count in holds.items()
        if (count < len(cards) and says(names_of(box), "side_part"))
        or (box.tag in _SIDES and (count < len(cards) or box.tag != "header"))
    }
    featured = set(_under_heading(survey, cards, _is_featured_heading))
    marks = {
        card: (card in featured)
        + any(box in side_boxes for box in lineage(card.box.parent))
        + 2 * any(box.tag in ("footer", "nav") for box in lineage(card.box))
        for card in cards
    }
    fewest = min(marks.values(), default=0)
    return [card for card in cards if marks[card] == fewest]


def without_adverts(cards: list[CardFind]) -> list[CardFind]:
    """An advert among the results has a price, but no size, and links to another kind of page."""

    def section(card: CardFind) -> str:
        return _DIGITS.sub(
            "", "/".join(card.values.get("url", "").split("/")[:4]).partition("?")[0]
        )

    unsized = [card for card in cards if card.values.keys().isdisjoint(SIZES)]
    if not unsized or 2 * len(unsized) > len(cards):
        return cards
    homes = Counter(section(card) for card in cards if not card.values.keys().isdisjoint(SIZES))
    if 2 * len(homes) > homes.total():  # each home has a section of its own
        return cards
    adverts = {
        id(card)
        for card in unsized
        if section(card) not in homes
        and card.values.keys().isdisjoint(("property_type", "address", "id"))
    }
    return [card for card in cards if id(card) not in adverts]


def add_from_buildings(survey: Survey, cards: list[Card], finds: list[CardFind]) -> bool:
    """Where one card lists several units, each unit gains the address that heads them all."""
    holds = Counter(box for card in cards for box in lineage(card.box.parent))
    buildings: dict[Box, list[int]] = {}
    for at, card in enumerate(cards):
        if inner := [box for box in lineage(card.box.parent) if holds[box] < len(cards)]:
            buildings.setdefault(inner[-1], []).append(at)
    is_any = False
    for building, units in buildings.items():
        first = cards[units[0]].box.start
        above = [s for s in survey.statements_in(building) if s.at < first]
        values = complete(believe(above, survey.country), survey.country)
        shared = {name: values[name] for name in _OF_A_BUILDING if name in values}
        links = [link for link in survey.links.get(building, []) if link[0].start < first]
        url, weight = main_link(survey.outline, links, survey.site)
        if url and weight >= SURE:
            shared["url"] = url
        for at in units:
            finds[at].fill_from(Find(shared, "cards"))
        is_any |= bool(shared)
    return is_any
