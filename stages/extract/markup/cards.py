"""Finds a page's cards.

A card's core is the smallest element that has a price and says more. Each core grows to the
largest element that holds no other home.
"""

from bisect import bisect_left
from dataclasses import dataclass

from stages.extract.markup.candidates import IN_PROSE, Candidate
from stages.extract.markup.outline import Element
from stages.extract.markup.page_index import (
    SURE_LINK,
    PageIndex,
    is_similar_heading,
    with_ancestors,
)
from stages.parse.field_names import SIZES

ITEM_TAGS = ("article", "li", "tr")
_MOST_NODES, _MOST_PRICES = 80, 10  # an element with more is a search form, or the page itself
MOST_NODES_ALONE = 60  # in a card that has no other of its kind beside it
_MOST_LINKS = 4  # to different pages; an element with more holds a menu
_NEIGHBOURS = 12  # that a card is compared with, to see whether it is one of a kind


@dataclass(eq=False)
class Card:
    element: Element
    is_alone: bool = False  # no other of its kind stands beside it


def find_cards(index: PageIndex) -> list[Card]:
    branches: dict[Element | None, list[Element]] = {}  # an element -> its children with a core
    for element in sorted(with_ancestors(_cores(index)), key=lambda element: element.start):
        branches.setdefault(element.parent, []).append(element)
    too_large = index.around_title | {index.root}
    headings = [node.index for node in index.nodes if is_similar_heading(node)]
    cards: list[Card] = []

    def grow(element: Element) -> Element | None:
        """The core of the one home that this element holds, or None once its cards are noted."""
        if element not in branches:
            return element
        children = branches[element]
        cores = {child: core for child in children if (core := grow(child))}
        first, *rest = children
        is_one = len(cores) == len(children) and all(_is_same_home(index, first, c) for c in rest)
        if is_one and element not in too_large:
            # "Similar homes" above a single card must stay outside it, to be seen as its heading.
            before, inside = (bisect_left(headings, one.start) for one in (element, cores[first]))
            if before == inside:
                return cores[first]
        for child, core in cores.items():
            others = (other for other in children[:_NEIGHBOURS] if other is not child)
            is_alone = is_one or not any(_are_alike(index, child, other) for other in others)
            cards.append(Card(_trimmed(index, core, child) if is_alone else child, is_alone))
        return None

    grow(index.root)
    return sorted(cards, key=lambda card: card.element.start)


def _cores(index: PageIndex) -> set[Element]:
    cores = set()
    for price in index.prices:
        for element in price.element.lineage():
            is_long = index.length_without_gallery(element) > _MOST_NODES
            if is_long or len(index.prices_in(element)) > _MOST_PRICES or _is_menu(index, element):
                break
            if _says_enough(index, element, price):
                cores.add(element)
                break
    return cores - with_ancestors(core.parent for core in cores)


def _is_menu(index: PageIndex, element: Element) -> bool:
    """Whether it is mostly links to different pages, such as "3 rooms from $900"."""
    links = {link.text for link in index.links.get(element, []) if link.element.length}
    return len(links) > 2 * _MOST_LINKS and len(links) >= element.length / 3


def _says_enough(index: PageIndex, element: Element, price: Candidate) -> bool:
    is_linked, is_clear = element in index.links, price.penalty < IN_PROSE
    if index.has_size(element):
        return is_linked or element.tag in ITEM_TAGS or element.length > (1 if is_clear else 2)
    if not (is_linked and is_clear) or price.field == "on_request":
        return False
    if element in index.illustrated:
        return element.length > 1
    # A filter's link has a price and a count, but no words.
    others = "".join(node.text for node in index.first_nodes(element) if node.index != price.at)
    return element.length > (1 if element.tag in ITEM_TAGS else 2) and any(map(str.isalpha, others))


def _are_alike(index: PageIndex, one: Element, other: Element) -> bool:
    """Whether at least half of the tags around their texts are the same."""
    tags = [{node.element.tag for node in index.first_nodes(card)} for card in (one, other)]
    return 2 * len(tags[0] & tags[1]) >= len(tags[0] | tags[1])


def _is_same_home(index: PageIndex, one: Element, other: Element) -> bool:
    """A card may show its home twice, say for phones and for desks, or add a garage's price."""
    (link, _), (other_link, _) = index.link_of(one), index.link_of(other)
    is_same_price = index.price_of(one) == index.price_of(other)
    is_same_markup = one.tag == other.tag and _are_alike(index, one, other)
    if not (link or other_link) and _sizes(index, one).isdisjoint(_sizes(index, other)):
        return True  # two lines of one card: the area and the price, the rooms and the total
    if link and other_link and link != other_link:
        return is_same_price and not is_same_markup
    if not is_same_markup:
        return True
    if is_same_price:
        return bool(link or other_link)
    shorter, longer = sorted((one.length, other.length))
    return bool(link) != bool(other_link) and longer > 2 * shorter


def _sizes(index: PageIndex, element: Element) -> set[str]:
    return {candidate.field for candidate in index.candidates_in(element)} & SIZES


def _trimmed(index: PageIndex, core: Element, outermost: Element) -> Element:
    """With no neighbour to stop it, a card ends where the page's other links begin."""
    card = core
    for element in core.lineage():
        targets = {index.site.listing_link(link.text) for link in index.links.get(element, [])}
        adds_nothing = card in index.links or index.link_of(element)[1] < SURE_LINK
        is_page = element.tag in ("body", "main")
        is_page |= card in index.links and index.length_without_gallery(element) > MOST_NODES_ALONE
        if is_page or (len(targets) > _MOST_LINKS and adds_nothing):
            break
        card = element
        if element is outermost or (element.tag in ITEM_TAGS and targets):
            break
    return card
