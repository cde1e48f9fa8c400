"""Finds the cards of a page: the smallest parts that state a price and more, grown until each
would swallow another home."""

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import groupby

from selectolax.lexbor import LexborNode

from stages.extract.card import main_link
from stages.extract.claims import value_of
from stages.extract.links import Site
from stages.extract.names import PRICES
from stages.extract.outline import HEADINGS, Box, Outline, Piece
from stages.extract.overrides import PRICE_MARK
from stages.extract.statements import DISOWNED, WORDY, Statement, statements_in
from stages.extract.words import says

SIZES = ("area", "lot_area", "rooms", "bedrooms", "bathrooms")
_PAGE_PARTS = ("html", "body", "main")
_MOST_PIECES, _MOST_PRICES = 80, 10  # with more it is a search form, or the page itself
_ITEMS = ("article", "li", "tr")


class Survey:
    """A whole page's outline, indexed so that any element can be asked what it holds."""

    def __init__(self, body: LexborNode, site: Site, country: str | None) -> None:
        self.site, self.country = site, country
        self.outline = Outline(country)
        self.root = self.outline.add(body)
        self.statements = sorted(statements_in(self.outline), key=lambda statement: statement.at)
        marked = {node.mem_id for node in body.css(f"[{PRICE_MARK}]")}
        self.prices = [
            s for s in self.statements if s.field in (*PRICES, "on_request") and s.doubt < DISOWNED
        ]
        if marked:
            self.prices = [
                Statement(piece.index, "price", 0, piece.text)
                for piece in self.outline.pieces
                if any(box.node.mem_id in marked for box in lineage(piece.box)[:4])
            ]
        self._price_places = [price.at for price in self.prices]
        self._size_places = [s.at for s in self.statements if s.field in SIZES]
        self.links: dict[Box, list[tuple[Box, str]]] = {}
        self.illustrated: set[Box] = set()
        for link in self.outline.links:
            if site.listing_link(link[1]):
                for box in lineage(link[0]):
                    self.links.setdefault(box, []).append(link)
        for marker in (*self.outline.pictures, *self.outline.headings):
            self.illustrated.update(lineage(marker))

    def prices_in(self, box: Box) -> list[Statement]:
        places = self._price_places
        return self.prices[bisect_left(places, box.start) : bisect_left(places, box.end)]

    def fields_in(self, box: Box) -> set[str]:
        first, end = (
            bisect_left(self.statements, at, key=lambda s: s.at) for at in (box.start, box.end)
        )
        return {statement.field for statement in self.statements[first:end]}

    def has_size(self, box: Box) -> bool:
        return bisect_left(self._size_places, box.start) < bisect_left(self._size_places, box.end)

    def link_of(self, box: Box) -> tuple[str | None, float]:
        return main_link(self.outline, self.links.get(box, [])[:40], self.site)

    def price_of(self, box: Box) -> float | None:
        best = min(self.prices_in(box)[:20], key=lambda price: price.doubt, default=None)
        return value_of("price", best.text, self.country) if best else None

    def shape_of(self, box: Box) -> set[str]:
        return {piece.box.tag for piece in self.outline.pieces[box.start : box.end][:60]}


def lineage(box: Box | None) -> list[Box]:
    """The element and those around it, innermost first."""
    boxes = []
    while box:
        boxes.append(box)
        box = box.parent
    return boxes


@dataclass(eq=False)
class Card:
    box: Box
    is_alone: bool = False  # no other home stands beside it
    nodes: list[LexborNode] = field(default_factory=list)


def find_cards(survey: Survey) -> list[Card]:
    cores = _cores(survey)
    children: dict[Box, list[Box]] = {}
    for core in cores:
        for box in lineage(core):
            is_known = box.parent in children
            if box.parent:
                children.setdefault(box.parent, []).append(box)
            if is_known:
                break
    fences = _fences(survey)
    openings = [piece.index for piece in survey.outline.pieces if is_similar_heading(piece)]
    cards: list[Card] = []

    def grow(box: Box) -> Box | None:
        """The core of the one home that this element holds, or None once its cards are noted."""
        if box not in children:
            return box
        grown = [(child, grow(child)) for child in children[box]]
        open_ = [(child, core) for child, core in grown if core]
        is_one = len(open_) == len(grown) and all(
            _is_same_home(survey, open_[0][0], child) for child, _ in open_[1:]
        )
        is_section = is_one and bisect_left(openings, box.start) < bisect_left(
            openings, open_[0][1].start
        )
        if is_one and box not in fences and not is_section:
            return open_[0][1]
        for child, core in open_:
            is_alone = is_one or not any(
                _are_alike(survey, child, other) for other, _ in grown[:12] if other is not child
            )
            cards.append(Card(_trim(survey, core, child) if is_alone else child, is_alone))
        return None

    if cores and survey.root in children:
        grow(survey.root)
    return sorted(cards + _unpriced(survey, cards), key=lambda card: card.box.start)


def _cores(survey: Survey) -> list[Box]:
    """Around each price, the smallest element that says enough to be a listing."""
    cores: dict[Box, None] = {}
    for price in survey.prices:
        if price.at < len(survey.outline.pieces):
            around = lineage(survey.outline.pieces[price.at].box)
            core = next((box for box in around if _says_enough(survey, box, price)), None)
            if (
                core
                and core.end - core.start <= _MOST_PIECES
                and len(survey.prices_in(core)) <= _MOST_PRICES
            ):
                cores[core] = None
    outer = {box for core in cores for box in lineage(core.parent)}
    return [core for core in cores if core not in outer]


def _says_enough(survey: Survey, box: Box, price: Statement) -> bool:
    pieces, is_linked = box.end - box.start, box in survey.links
    if survey.has_size(box):
        return is_linked or pieces > 2 or (pieces > 1 and price.doubt < WORDY) or box.tag in _ITEMS
    return (
        is_linked
        and pieces > 1
        and price.doubt < WORDY
        and (box in survey.illustrated or box.tag in _ITEMS and pieces > 2)
    )


def _fences(survey: Survey) -> set[Box]:
    """Elements that are more than a card, since they hold the page's heading."""
    titles = [heading for heading in survey.outline.headings if heading.tag == "h1"]
    return {survey.root} | {box for title in titles if len(titles) < 3 for box in lineage(title)}


def opens_section(text: str) -> bool:
    return 5 < len(text) < 80 and text.count(" ") < 10 and says(text, "similar")


def is_similar_heading(piece: Piece) -> bool:
    if not opens_section(piece.text):
        return False
    tags = {box.tag for box in lineage(piece.box)[:3]}
    return not tags.isdisjoint(HEADINGS) or tags.isdisjoint(("a", "button", "label", "nav"))


def _are_alike(survey: Survey, one: Box, other: Box) -> bool:
    shapes = survey.shape_of(one), survey.shape_of(other)
    return 2 * len(shapes[0] & shapes[1]) >= len(shapes[0] | shapes[1])


def _is_same_home(survey: Survey, one: Box, other: Box) -> bool:
    """A card may show its home twice, say for phones and for desks, or add a garage's price."""
    links = survey.link_of(one)[0], survey.link_of(other)[0]
    is_same_price = survey.price_of(one) == survey.price_of(other)
    is_twin = one.tag == other.tag and _are_alike(survey, one, other)
    if all(links) and links[0] != links[1]:
        return is_same_price and not is_twin
    if is_same_price:
        return any(links) or not is_twin
    sizes = sorted((one.end - one.start, other.end - other.start))
    return not is_twin or (bool(links[0]) != bool(links[1]) and sizes[1] > 2 * sizes[0])


def _trim(survey: Survey, core: Box, outermost: Box) -> Box:
    """With no neighbour to stop it, a card ends where the page's other links begin."""
    card = core
    for box in lineage(core):
        targets = {survey.site.listing_link(href) for _, href in survey.links.get(box, [])[:40]}
        if box.tag in _PAGE_PARTS or (len(targets) > 4 and card in survey.links):
            break
        card = box
        if box is outermost or (box.tag in _ITEMS and targets):
            break
    return card


def _unpriced(survey: Survey, cards: list[Card]) -> list[Card]:
    """Beside the cards, those like them that show no price, such as sold homes."""
    taken = {box for card in cards for box in lineage(card.box)}
    models = {card.box.parent: card.box for card in cards if not card.is_alone}
    found = []
    for box in {**survey.links, **dict.fromkeys(survey.illustrated)}:
        model = models.get(box.parent)
        if model and box not in taken and box.tag == model.tag and box.end - box.start > 1:
            is_told = survey.has_size(box) or survey.prices_in(box)
            if is_told and box in survey.links and _are_alike(survey, box, model):
                found.append(Card(box))
    return sorted(found, key=lambda card: card.box.start)
