"""A full look at one page: its outline, its lists of cards and the record sets in its data."""

from dataclasses import dataclass
from functools import cached_property

from stages.extract.data.record_sets import RecordSet, find_record_sets
from stages.extract.markup.candidates import NAMED, node_candidate
from stages.extract.markup.card_lists import Ranking, cards_of, rank_lists
from stages.extract.markup.css_learning import selector_for_cards
from stages.extract.markup.outline import Element
from stages.extract.markup.own_page import MainHome
from stages.extract.markup.page_index import PageIndex, tag_path
from stages.extract.markup.runs import run_openers
from stages.extract.parsed_page import ParsedPage
from stages.extract.selectors import RUN_SUFFIX
from stages.extract.template import Template
from stages.spec.errors import SourceError


@dataclass
class Survey:
    index: PageIndex
    ranking: Ranking
    cards: list[Element]  # the results, and whatever else `card_selector` matches
    card_selector: str

    @property
    def page(self) -> ParsedPage:
        return self.index.page

    @cached_property
    def record_sets(self) -> list[RecordSet]:
        try:
            return find_record_sets(self.page.json_roots(), self.page.country)
        except SourceError:
            if self.page.data is not None:
                raise
            return []  # a script that is nested too deeply does not spoil the page's cards

    @cached_property
    def home(self) -> MainHome:
        return MainHome(self.index, self.ranking, self.record_sets)

    def take_as_results(self, cards: list[Element], others: list[Element]) -> None:
        paths = set(map(tag_path, cards))
        cards = [self._innermost(card, paths) for card in cards] if len(paths) > 1 else cards
        self.card_selector = selector_for_cards(cards, others, self.index) if cards else ""
        self.cards = _matched(self.card_selector, self.index)

    def _innermost(self, card: Element, paths: set[tuple[str, ...]]) -> Element:
        """A building with one unit has grown into a card, but its unit is like the other cards."""
        price = min(self.index.prices_in(card), key=lambda one: one.penalty, default=None)
        around_price = price.element.lineage() if price else [card]
        return next(
            (one for one in around_price if tag_path(one) in paths and self.index.has_size(one)),
            card,
        )


def survey_page(page: ParsedPage, given: Template) -> Survey:
    """`given` holds the user's selectors, which say where the cards or their prices are."""
    if "card" in given.selectors:
        return _of_known_cards(page, given.selectors["card"], given)
    index = _index(page, given)
    if openers := run_openers(index):
        parents = {opener.parent for opener in openers}
        between = [one for one in index.outline.elements.values() if one.parent in parents]
        # Wrapping changes the tree, so it is tried on a copy.
        copy = ParsedPage(page.html, page.site.url, page.country)
        runs = _of_known_cards(
            copy, selector_for_cards(openers, between, index) + RUN_SUFFIX, given
        )
        runs.ranking = rank_lists(runs.index)
        results = [card.element for card in cards_of(runs.ranking.results)]
        if 2 * len(set(runs.cards).intersection(results)) > len(results):
            return runs
    ranking = rank_lists(index)
    if not (ranking.results or ranking.others) and index.has_prose:
        by_sentence = _index(page, given, splits_prose=True)
        if (closer := rank_lists(by_sentence)).results:
            index, ranking = by_sentence, closer
    survey = Survey(index, ranking, [], "")
    results = [card.element for card in cards_of(ranking.results)]
    others = [card.element for card in cards_of(ranking.others)]
    survey.take_as_results(results, others)
    return survey


def _of_known_cards(page: ParsedPage, card_selector: str, given: Template) -> Survey:
    nodes = Template({"card": card_selector}).cards(page)
    index = _index(page, given)
    cards = [card for node in nodes if (card := index.outline.elements.get(node.mem_id))]
    return Survey(index, Ranking(), cards, card_selector)


def _matched(card_selector: str, index: PageIndex) -> list[Element]:
    nodes = Template({"card": card_selector}).cards(index.page) if card_selector else []
    return [card for node in nodes if (card := index.outline.elements.get(node.mem_id))]


def _index(page: ParsedPage, given: Template, *, splits_prose: bool = False) -> PageIndex:
    index = PageIndex(page, splits_prose=splits_prose)
    queries = [query for query in given.queries.get("price", ()) if query.css]
    found = (node for query in queries for node in page.tree.css(query.css))
    elements = filter(None, (index.outline.elements.get(node.mem_id) for node in found))
    nodes = {node.index: node for one in elements for node in index.outline.nodes_in(one)[:1]}
    if nodes:
        index.use_prices(
            [node_candidate(nodes[at], "price", NAMED, nodes[at].text) for at in sorted(nodes)]
        )
    return index
