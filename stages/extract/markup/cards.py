"""Finds the cards of a page: the smallest parts that state a price and more, each grown until
it would swallow another home."""

from bisect import bisect_left
from dataclasses import dataclass

from stages.extract.markup.card import SURE
from stages.extract.markup.outline import Box
from stages.extract.markup.statements import WORDY, Statement
from stages.extract.markup.survey import Survey, around, is_similar_heading, lineage
from stages.extract.names import SIZES

ITEMS = ("article", "li", "tr")
_PAGE_PARTS = ("html", "body", "main")
_MOST_PIECES, _MOST_PRICES = 80, 10  # with more it is a search form, or the page itself
_NEIGHBOURS = 12  # compared with a card, to see whether it is one of a kind


@dataclass(eq=False)
class Card:
    box: Box
    is_alone: bool = False  # no other of its kind stands beside it


def find_cards(survey: Survey) -> list[Card]:
    branches: dict[Box | None, list[Box]] = {}
    for box in sorted(around(_cores(survey)), key=lambda box: box.start):
        branches.setdefault(box.parent, []).append(box)
    fences = survey.titled | {survey.root}
    openings = [piece.index for piece in survey.outline.pieces if is_similar_heading(piece)]
    cards: list[Card] = []

    def grow(box: Box) -> Box | None:
        """The core of the one home that this element holds, or None once its cards are noted."""
        if box not in branches:
            return box
        children = branches[box]
        cores = {child: core for child in children if (core := grow(child))}
        first, *rest = children
        is_one = len(cores) == len(children) and all(_is_same_home(survey, first, c) for c in rest)
        if is_one and box not in fences:
            has_heading = bisect_left(openings, box.start) < bisect_left(
                openings, cores[first].start
            )
            if not has_heading:
                return cores[first]
        for child, core in cores.items():
            others = (other for other in children[:_NEIGHBOURS] if other is not child)
            is_alone = is_one or not any(are_alike(survey, child, other) for other in others)
            cards.append(Card(_trim(survey, core, child) if is_alone else child, is_alone))
        return None

    grow(survey.root)
    return sorted(cards + _unpriced(survey, cards), key=lambda card: card.box.start)


def _cores(survey: Survey) -> set[Box]:
    """Around each price, the smallest element that says enough to be a listing."""
    pieces, cores = survey.outline.pieces, set()
    for price in survey.prices:
        for box in lineage(pieces[price.at].box) if price.at < len(pieces) else ():
            if survey.length_of(box) > _MOST_PIECES or len(survey.prices_in(box)) > _MOST_PRICES:
                break
            if _says_enough(survey, box, price):
                cores.add(box)
                break
    return cores - around(core.parent for core in cores)


def _says_enough(survey: Survey, box: Box, price: Statement) -> bool:
    pieces, is_linked, is_clear = box.end - box.start, box in survey.links, price.doubt < WORDY
    if survey.has_size(box):
        return is_linked or box.tag in ITEMS or pieces > (1 if is_clear else 2)
    if not (is_linked and is_clear) or price.field == "on_request":
        return False
    if box in survey.illustrated:
        return pieces > 1
    # A filter's link has a price and a count, but no words.
    others = (piece.text for piece in survey.pieces_in(box) if piece.index != price.at)
    return pieces > (1 if box.tag in ITEMS else 2) and any(map(str.isalpha, "".join(others)))


def are_alike(survey: Survey, one: Box, other: Box) -> bool:
    tags = [{piece.box.tag for piece in survey.pieces_in(box)} for box in (one, other)]
    return 2 * len(tags[0] & tags[1]) >= len(tags[0] | tags[1])


def _is_same_home(survey: Survey, one: Box, other: Box) -> bool:
    """A card may show its home twice, say for phones and for desks, or add a garage's price."""
    (link, _), (other_link, _) = survey.link_of(one), survey.link_of(other)
    is_same_price = survey.price_of(one) == survey.price_of(other)
    is_twin = one.tag == other.tag and are_alike(survey, one, other)
    if not (link or other_link) and _sizes(survey, one).isdisjoint(_sizes(survey, other)):
        return True  # two lines of one card: the area and the price, the rooms and the total
    if link and other_link and link != other_link:
        return is_same_price and not is_twin
    if is_same_price:
        return not is_twin or (bool(link or other_link) and not _disagree(survey, one, other))
    lengths = sorted((one.end - one.start, other.end - other.start))
    return not is_twin or (bool(link) != bool(other_link) and lengths[1] > 2 * lengths[0])


def _sizes(survey: Survey, box: Box) -> set[str]:
    return {statement.field for statement in survey.statements_in(box)} & SIZES


def _disagree(survey: Survey, one: Box, other: Box) -> bool:
    """What tells two units of one building apart when they cost the same."""
    for field in ("area", "floor", "title"):
        stated = [
            {s.text for s in survey.statements_in(box) if s.field == field} for box in (one, other)
        ]
        if all(stated) and not (stated[0] <= stated[1] or stated[1] <= stated[0]):
            return True
    return False


def _trim(survey: Survey, core: Box, outermost: Box) -> Box:
    """With no neighbour to stop it, a card ends where the page's other links begin."""
    card = core
    for box in lineage(core):
        targets = {survey.site.listing_link(href) for _, href in survey.links.get(box, [])}
        is_menu = len(targets) > 4 and (card in survey.links or survey.link_of(box)[1] < SURE)
        if box.tag in _PAGE_PARTS or is_menu:
            break
        card = box
        if box is outermost or (box.tag in ITEMS and targets):
            break
    return card


def _unpriced(survey: Survey, cards: list[Card]) -> list[Card]:
    """Beside the cards, those like them that show no price, such as sold homes."""
    taken = around(card.box for card in cards)
    models = {card.box.parent: card.box for card in cards}
    return [
        Card(box)
        for box in survey.links
        if (model := models.get(box.parent)) and box not in taken and box.tag == model.tag
        if (survey.has_size(box) or survey.prices_in(box)) and are_alike(survey, box, model)
        if 1 < box.end - box.start <= 2 * (model.end - model.start)
    ]
