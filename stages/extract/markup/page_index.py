"""A whole page's outline and candidates, indexed so that any element can be asked what it holds."""

from bisect import bisect_left
from collections.abc import Iterable

from stages.extract.markup.candidates import Candidate, candidates_in
from stages.extract.markup.outline import AttributeValue, Element, Outline, TextNode
from stages.extract.page import value_of
from stages.extract.parsed_page import ParsedPage
from stages.extract.text_runs import PROSE
from stages.parse.field_names import PRICES, SIZES
from stages.parse.phrases import is_phrase, says

SURE_LINK = 2  # the prominence from which a link is surely the listing's own
_MOST_SAMPLED = 40  # links, prices or text nodes by which to judge an element of any size


class PageIndex:
    def __init__(self, page: ParsedPage, *, splits_prose: bool = False) -> None:
        self.page, self.site, self.country = page, page.site, page.country
        self.outline = Outline(page.country, splits_prose)
        self.root = self.outline.add(page.tree.body or page.tree.create_node("body"))
        self.nodes = self.outline.nodes
        self.candidates = candidates_in(self.outline)
        self.prices = [one for one in self.candidates if one.field in (*PRICES, "on_request")]
        self.sizes = [one for one in self.candidates if one.field in SIZES]
        self.has_prose = any(len(node.text) > PROSE for node in self.nodes)
        self.links: dict[Element, list[AttributeValue]] = {}  # those that lead to another page
        for link in self.outline.links:
            for element in link.element.lineage() if self.site.listing_link(link.text) else ():
                if len(held := self.links.setdefault(element, [])) == _MOST_SAMPLED:
                    break
                held.append(link)
        self._pictures_at = [picture.start for picture in self.outline.pictures]
        self.illustrated = with_ancestors([*self.outline.pictures, *self.outline.headings])
        self.titles = [one for one in self.outline.headings if one.tag == "h1" and one.length]
        # Some sites make every card's heading an h1.
        self.around_title = with_ancestors(self.titles if len(self.titles) < 3 else [])

    def use_prices(self, prices: list[Candidate]) -> None:
        """Look for cards only around these prices, which the user has pointed out."""
        self.prices = prices
        self.candidates = sorted([*prices, *self.candidates], key=_position)

    def candidates_in(self, element: Element) -> list[Candidate]:
        # An element without text, such as a <meta>, has the position of the text after it.
        near = _within(self.candidates, element.start, element.end + 1, 10 * _MOST_SAMPLED)
        at_edge = (element.start, element.end)
        return [one for one in near if one.at not in at_edge or element in one.element.lineage()]

    def prices_in(self, element: Element) -> list[Candidate]:
        return _within(self.prices, element.start, element.end, _MOST_SAMPLED)

    def has_size(self, element: Element) -> bool:
        return bool(_within(self.sizes, element.start, element.end, 1))

    def length_without_gallery(self, element: Element) -> int:
        """Its text nodes, less a caption and a number for each picture."""
        first, last = (bisect_left(self._pictures_at, at) for at in (element.start, element.end))
        return element.length - 2 * (last - first)

    def price_of(self, element: Element) -> float | None:
        best = min(self.prices_in(element), key=lambda price: price.penalty, default=None)
        return value_of("price", best.text, self.country) if best else None

    def first_nodes(self, element: Element) -> list[TextNode]:
        return self.nodes[element.start : min(element.end, element.start + _MOST_SAMPLED)]

    def link_of(self, element: Element) -> tuple[str | None, float]:
        """The link that a card repeats or puts on its heading, and its prominence."""
        prominence: dict[str, float] = {}
        for link in self.links.get(element, []):
            if url := self.site.listing_link(link.text):
                prominence[url] = prominence.get(url, 0) + self._prominence(link.element)

        def rank(url: str) -> float:
            has_number = any(map(str.isdecimal, url[-40:]))
            return prominence[url] * (1 if self.site.owns(url) else 0.2) + has_number / 4

        best = max(prominence, key=rank, default=None)
        return best, prominence.get(best or "", 0)

    def _prominence(self, link: Element) -> float:
        nodes = self.first_nodes(link)
        fields = {figure.field for node in nodes for figure in node.run.figures}
        if any(node.is_heading for node in nodes) or not fields.isdisjoint((*SIZES, *PRICES)):
            return 3
        if len(nodes) == 1 and len(nodes[0].text) < 30:  # a button, or the agent's name
            return SURE_LINK if is_phrase(nodes[0].text, "details") else 0.5
        return 1.5 if nodes else 1


def _position(candidate: Candidate) -> int:
    return candidate.at


def _within(candidates: list[Candidate], start: int, end: int, most: int) -> list[Candidate]:
    first = bisect_left(candidates, start, key=_position)
    return [found for found in candidates[first : first + most] if found.at < end]


def with_ancestors(elements: Iterable[Element | None]) -> set[Element]:
    found: set[Element] = set()
    for element in elements:
        while element and element not in found:
            found.add(element)
            element = element.parent
    return found


def tag_path(element: Element) -> tuple[str, ...]:
    return tuple(one.tag for one in element.lineage())


def names_of(element: Element) -> str:
    attributes = element.node.attributes
    names = (attributes.get(name) for name in ("class", "id", "data-testid", "aria-label"))
    return " ".join(filter(None, names))[:300]


def announces_similar_homes(text: str) -> bool:
    """Whether the text is worded like "Similar homes" or "You may also like"."""
    is_short = 3 < len(text) < 80 and text.count(" ") < 10
    return is_short and says(text, "similar") and not says(text, "not_homes")


def is_similar_heading(node: TextNode) -> bool:
    if not announces_similar_homes(node.text):
        return False
    controls = ("a", "button", "label", "nav")
    return node.is_heading or not any(one.tag in controls for one in node.element.lineage(3))
