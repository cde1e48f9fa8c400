"""A whole page's outline, indexed so that any element can be asked what it holds."""

from bisect import bisect_left
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser

from stages.extract.links import Site
from stages.extract.markup.card import main_link
from stages.extract.markup.outline import Box, Outline, Piece
from stages.extract.markup.statements import NAMED, Statement, statements_in
from stages.extract.names import PRICES, SIZES
from stages.extract.overrides import PRICE_MARK
from stages.extract.page import value_of
from stages.extract.texts import PROSE
from stages.extract.words import says

_ENOUGH = 40  # links, prices or pieces by which to judge an element of any size
_CONTROLS = ("a", "button", "label", "nav")


class Survey:
    def __init__(
        self, tree: LexborHTMLParser, site: Site, country: str | None, *, reads_prose: bool = False
    ) -> None:
        self.tree, self.site, self.country = tree, site, country
        self.outline = Outline(country, reads_prose)
        self.root = self.outline.add(tree.body or tree.create_node("body"))
        self.statements = sorted(statements_in(self.outline), key=_place)
        self.prices = self._selected_prices() or [
            s for s in self.statements if s.field in (*PRICES, "on_request")
        ]
        self.sizes = [statement for statement in self.statements if statement.field in SIZES]
        self.has_prose = any(len(piece.text) > PROSE for piece in self.outline.pieces)
        self.links: dict[Box, list[tuple[Box, str]]] = {}
        for link in self.outline.links:
            for box in lineage(link[0]) if site.listing_link(link[1]) else ():
                if len(held := self.links.setdefault(box, [])) == _ENOUGH:
                    break
                held.append(link)
        self._pictures_at = [picture.start for picture in self.outline.pictures]
        self.illustrated = around([*self.outline.pictures, *self.outline.headings])
        self.titles = [
            box for box in self.outline.headings if box.tag == "h1" and box.end > box.start
        ]
        # Some sites make every card's heading an h1.
        self.titled = around(self.titles if len(self.titles) < 3 else [])

    def _selected_prices(self) -> list[Statement]:
        texts = {
            node.mem_id for mark in self.tree.css(f"[{PRICE_MARK}]") for node in mark.traverse()
        }
        pieces = (piece for piece in self.outline.pieces if piece.box.node.mem_id in texts)
        return [Statement(piece.index, "price", NAMED, piece.text) for piece in pieces]

    def statements_in(self, box: Box) -> list[Statement]:
        return _within(self.statements, box, 10 * _ENOUGH)

    def prices_in(self, box: Box) -> list[Statement]:
        return _within(self.prices, box, _ENOUGH)

    def has_size(self, box: Box) -> bool:
        return bool(_within(self.sizes, box, 1))

    def length_of(self, box: Box) -> int:
        """Its pieces, less a caption and a number for each picture."""
        first, last = (bisect_left(self._pictures_at, at) for at in (box.start, box.end))
        return box.end - box.start - 2 * (last - first)

    def link_of(self, box: Box) -> tuple[str | None, float]:
        return main_link(self.outline, self.links.get(box, []), self.site)

    def price_of(self, box: Box) -> float | None:
        best = min(self.prices_in(box), key=lambda price: price.doubt, default=None)
        return value_of("price", best.text, self.country) if best else None

    def pieces_in(self, box: Box) -> list[Piece]:
        return self.outline.pieces[box.start : min(box.end, box.start + _ENOUGH)]


def _place(statement: Statement) -> int:
    return statement.at


def _within(statements: list[Statement], box: Box, most: int) -> list[Statement]:
    first = bisect_left(statements, box.start, key=_place)
    return [found for found in statements[first : first + most] if found.at < box.end]


def lineage(box: Box | None, most: int = -1) -> list[Box]:
    """The element and those around it, innermost first."""
    boxes: list[Box] = []
    while box and len(boxes) != most:
        boxes.append(box)
        box = box.parent
    return boxes


def around(boxes: Iterable[Box | None]) -> set[Box]:
    """These elements and all that hold one of them."""
    found: set[Box] = set()
    for box in boxes:
        while box and box not in found:
            found.add(box)
            box = box.parent
    return found


def names_of(box: Box) -> str:
    attributes = box.node.attributes
    names = (attributes.get(name) for name in ("class", "id", "data-testid", "aria-label"))
    return " ".join(filter(None, names))[:300]


def opens_section(text: str) -> bool:
    """Whether the text is worded like "Similar homes" or "You may also like"."""
    return (
        3 < len(text) < 80
        and text.count(" ") < 10
        and says(text, "similar")
        and not says(text, "not_homes")
    )


def is_similar_heading(piece: Piece) -> bool:
    if not opens_section(piece.text):
        return False
    return piece.is_heading or not any(box.tag in _CONTROLS for box in lineage(piece.box, 3))
