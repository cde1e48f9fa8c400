"""Groups a page's cards into lists, and ranks the lists to find the results.

The other lists are similar homes, sidebars, teasers, or the same results in another view.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import median

from stages.extract.hrefs import pattern_of, section_of
from stages.extract.markup.block_pages import says_no_results
from stages.extract.markup.cards import ITEM_TAGS, MOST_NODES_ALONE, Card, find_cards
from stages.extract.markup.outline import Element, TextNode
from stages.extract.markup.page_index import (
    SURE_LINK,
    PageIndex,
    announces_similar_homes,
    is_similar_heading,
    names_of,
    tag_path,
    with_ancestors,
)
from stages.extract.markup.paging import has_later_pages
from stages.extract.markup.totals import stated_total
from stages.parse.phrases import says

# The weights of a list's score, set by hand on the saved pages. By them, cards that tell a third
# more make up for a list that is a quarter as long, and a sidebar needs 20 times the cards.
_WEIGHT_OF_DETAIL = 2.5  # for the logarithm of how much a card tells
_WEIGHT_OF_LENGTH = 0.5  # for the logarithm of the number of cards
_WEIGHT_OF_SIZES = 1.0  # if the cards state areas or rooms
_WEIGHT_OF_SIDE_SIGNS = -1.5  # for each sign that the list stands aside
NARROW_MARGIN = 0.5  # between the scores of the results and of a list that was left out

_AS_DETAILED = 0.7  # of what the best list's cards tell, for another list to be results too
_MOST_SUGGESTIONS = 24  # a longer list of "similar homes" is the results, misnamed
_HEADING_REACH = 8  # text nodes between a heading and the first card under it


@dataclass(eq=False)
class CardList:
    cards: list[Card]
    is_similar: bool  # under "Similar homes" or the like
    side_signs: int  # of a sidebar, a footer or a "Featured" section
    detail: float  # how much a typical card tells
    has_sizes: bool
    prices: Counter[float | None]
    link_section: str  # the host and first folder of its first card's link

    @property
    def first(self) -> Element:
        return self.cards[0].element

    @property
    def score(self) -> float:
        return (
            _WEIGHT_OF_DETAIL * math.log(self.detail)
            + _WEIGHT_OF_LENGTH * math.log(len(self.cards) - 0.5)
            + _WEIGHT_OF_SIZES * self.has_sizes
            + _WEIGHT_OF_SIDE_SIGNS * self.side_signs
        )

    def stands_among(self, other: "CardList") -> bool:
        """Whether it stands beside the other's cards, or in an element like them, as units do."""
        containers = {card.element.parent for card in other.cards}
        inside = (one for one in self.first.lineage() if one.parent in containers)
        return any(one is self.first or _kind(one) == _kind(other.first) for one in inside)

    def repeats(self, other: "CardList") -> bool:
        """Whether it shows the other list's homes again, as a grid, a table or a map."""
        return len(self.cards) > 1 and self.prices <= other.prices and len(self.prices) > 1


@dataclass
class Ranking:
    results: list[CardList] = field(default_factory=list)  # the best first
    others: list[CardList] = field(default_factory=list)  # likewise


def cards_of(lists: list[CardList]) -> list[Card]:
    cards = (card for card_list in lists for card in card_list.cards)
    return sorted(cards, key=lambda card: card.element.start)


def rank_lists(index: PageIndex) -> Ranking:
    lists = sorted(_lists(index, find_cards(index)), key=lambda one: (one.is_similar, -one.score))
    if lists and lists[0].is_similar and _are_the_results(index, lists[0]):
        lists[0].is_similar = False
    ranking = Ranking()
    for card_list in lists:
        is_result = _belongs_with(ranking.results, card_list)
        (ranking.results if is_result else ranking.others).append(card_list)
    return ranking


def _are_the_results(index: PageIndex, similar: CardList) -> bool:
    """Whether "Recommended homes" are the results: many, paged, counted, or under no other home."""
    count = len(similar.cards)
    title, end = next(iter(index.titles), None), similar.first.start
    start, below_title = (title.start, title.end) if title else (0, 0)
    lines = [node.text for node in index.nodes[start:end] if node.text]
    if count < 3 or says_no_results(lines):
        return False
    if count > _MOST_SUGGESTIONS or has_later_pages(index.page.tree, index.site):
        return True
    if any(start <= price.at < end for price in index.prices):
        return False
    is_sized = any(below_title <= size.at < end for size in index.sizes)
    are_featured = [says(line, "featured") for line in lines if announces_similar_homes(line)]
    is_counted = (stated_total(lines) or 0) >= count
    return is_counted or (bool(are_featured) and all(are_featured) and not is_sized)


def _belongs_with(results: list[CardList], other: CardList) -> bool:
    """Results may come in several kinds of card, such as paid and plain ones."""
    if other.is_similar or not results:
        return not other.is_similar
    best = results[0]
    if other.side_signs > best.side_signs or any(map(other.repeats, results)):
        return False
    if other.has_sizes and (other.stands_among(best) or len(other.cards) > len(best.cards)):
        return True
    is_as_detailed = other.detail >= _AS_DETAILED * best.detail
    is_no_stray = len(other.cards) > 1 or other.link_section == best.link_section
    return is_as_detailed and is_no_stray and other.has_sizes >= best.has_sizes


def _kind(element: Element) -> tuple[str, list[str]]:
    return element.tag, element.node.attrs.sget("class").split()[:1]


def _lists(index: PageIndex, cards: list[Card]) -> Iterator[CardList]:
    """The cards that have the same tags around them and stand in the same kind of section."""
    sections = with_ancestors(card.element.parent for card in cards)
    sections -= index.around_title | {index.root}
    named_similar = {one for one in sections if says(names_of(one), "similar_part")}
    similar = set(_under_heading(index, cards, is_similar_heading))
    cards = _without_strays(index, cards)
    side_signs = _side_signs(index, cards)
    groups = defaultdict(list)
    for card in cards:
        is_similar = card in similar or not named_similar.isdisjoint(card.element.lineage())
        groups[is_similar, side_signs[card], tag_path(card.element)].append(card)
    for (is_similar, signs, _), group in groups.items():
        elements = [card.element for card in group]
        detail = median(_detail(index, element) for element in elements[:9])
        prices = Counter(map(index.price_of, elements))
        has_sizes = any(map(index.has_size, elements))
        section = section_of(index.link_of(elements[0])[0] or "")
        yield CardList(group, is_similar, signs, detail, has_sizes, prices, section)


def _detail(index: PageIndex, card: Element) -> float:
    fields = {candidate.field for candidate in index.candidates_in(card)}
    return max(1, len(fields) + 2 * index.has_size(card) + min(card.length, 20) / 4)


def _without_strays(index: PageIndex, cards: list[Card]) -> list[Card]:
    """A card with no other of its kind must look like a link to a home's page."""
    with_neighbours = [card.element for card in cards if not card.is_alone]
    kinds = Counter(map(tag_path, with_neighbours))
    parents = Counter(element.parent for element in with_neighbours)
    return [
        card
        for card in cards
        if kinds[tag_path(card.element)] > 1
        or (not card.is_alone and parents[card.element.parent] > 1)
        or _leads_to_a_home(index, card.element)
    ]


def _leads_to_a_home(index: PageIndex, card: Element) -> bool:
    """A price box on a home's own page has links too, but only for calling or borrowing."""
    url, prominence = index.link_of(card)
    if not url or index.length_without_gallery(card) > MOST_NODES_ALONE:
        return False
    if not index.has_size(card):
        return prominence >= SURE_LINK and card in index.illustrated
    site, first = index.site, index.links[card][0]
    # On a page that describes a home at length, a linked picture is more likely an agent's logo.
    is_logo = not first.element.length and first.element in index.illustrated and index.has_prose
    opens_card = card.start == first.element.start and site.listing_link(first.text) == url
    is_numbered = any(map(str.isdecimal, first.text))
    is_search = bool(site.url) and not pattern_of(site.url) and not index.has_prose
    return (
        prominence >= (1 if card.tag in ITEM_TAGS else SURE_LINK)
        or (opens_card and is_numbered and not is_logo)
        or (is_search and bool(pattern_of(url)) and site.owns(url))
    )


def _side_signs(index: PageIndex, cards: list[Card]) -> dict[Card, int]:
    holds = Counter(element for card in cards for element in card.element.lineage())
    parts = [element for element, count in holds.items() if count < len(cards)]
    sidebars = {one for one in parts if one.tag == "aside" or says(names_of(one), "side_part")}
    sidebars -= {card.element for card in cards}  # a "featured" card may be among the results
    margins = {one for one in parts if one.tag in ("header", "footer", "nav")}
    featured = set(_under_heading(index, cards, _is_featured_heading))
    signs = {}
    for card in cards:
        around = set(card.element.lineage())
        signs[card] = (card in featured) + bool(around & sidebars) + 2 * bool(around & margins)
    return signs


def _is_featured_heading(node: TextNode) -> bool:
    is_subheading = node.is_heading and all(one.tag != "h1" for one in node.element.lineage(3))
    return is_subheading and len(node.text) < 60 and says(node.text, "featured")


def _under_heading(
    index: PageIndex, cards: list[Card], is_heading: Callable[[TextNode], bool]
) -> Iterator[Card]:
    """The cards from such a heading up to the next heading, or to the end of its section."""
    starts = [card.element.start for card in cards]
    in_cards = {at for card in cards for at in range(card.element.start, card.element.end)}
    headings = sorted(one.start for one in index.outline.headings if one.start not in in_cards)
    for first, start in enumerate(starts):
        earliest = max(start - _HEADING_REACH, starts[first - 1] if first else 0)
        for node in index.nodes[earliest:start]:
            if node.index not in in_cards and is_heading(node):
                section = next((one for one in node.element.lineage() if one.end > start), None)
                later = bisect_left(headings, start)
                end = min([(section or index.root).end, *headings[later : later + 1]])
                yield from cards[first : bisect_left(starts, end)]
