"""From one home's true figures to the selectors that read its page the right way."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from stages.extract.data.json_paths import Path, items_in, text_of, write_path
from stages.extract.data.record_sets import find_record_sets
from stages.extract.learning import learn_template
from stages.extract.links import section_of
from stages.extract.markup.candidates import NAMED, Candidate, node_candidate
from stages.extract.markup.card_lists import CardList, cards_of
from stages.extract.markup.css_learning import queries_for, run
from stages.extract.markup.outline import Element
from stages.extract.markup.page_index import PageIndex, tag_path
from stages.extract.page import Listing, Page, read_quantity
from stages.extract.selectors import CARD_MARK, split_queries, write_quantity
from stages.extract.survey import Survey
from stages.extract.template import Template, records_at
from stages.extract.text_runs import PROSE
from stages.parse.cells import NUMERIC_FIELDS
from stages.parse.countries import convert_area
from stages.parse.figures import Quantity
from stages.parse.scanner import scan
from stages.spec.errors import SourceError, UsageError

TOLERANCE = 0.015  # people round the figures that they copy
_EXACT = 0.001
_NEARLY_ALL = 0.75  # of the cards that the widest query fills, for a named one to be preferred
_RECORD_DEPTH = 5  # levels within a record that are searched


@dataclass(frozen=True)
class Example:
    """One field of the home that the user gives."""

    field: str
    text: str
    quantity: Quantity | None  # None for a field made of words

    @classmethod
    def of(cls, field: str, text: str, country: str | None) -> "Example":
        quantity = read_quantity(field, text, country) if field in NUMERIC_FIELDS else None
        if field in NUMERIC_FIELDS and quantity is None:
            raise UsageError(f"--example {field}={text}: give a number, as the page shows it.")
        return cls(field, " ".join(text.split()), quantity)

    def error(self, found: Quantity) -> tuple[float, str]:
        """The share by which a figure differs, and the unit that a bare one must then have."""
        assert self.quantity
        wanted, unit = self.quantity.value, self.quantity.unit
        readings = {"": found.value}
        if self.quantity.kind == "area" and unit:
            units = [found.unit] if found.kind == "area" and found.unit else ["m2", "sqft"]
            readings = {one: convert_area(found.value, one, unit) for one in units}
        if found.kind not in ("number", self.quantity.kind) and self.quantity.kind != "number":
            return 1, ""
        error, unit = min((abs(v - wanted) / (wanted or 1), u) for u, v in readings.items())
        return error, "" if found.unit else unit

    def is_in(self, listing: Listing, country: str | None) -> bool:
        text = listing.get(self.field, "")
        if self.quantity is None:
            return text.casefold() == self.text.casefold()
        found = read_quantity(self.field, text, country)
        return found is not None and self.error(found)[0] <= TOLERANCE


@dataclass(frozen=True)
class Sighting:
    """A place on the page where an example's value stands."""

    vote: Candidate
    error: float
    position: int = 0  # among the figures of its text, from 1


def selectors_for_example(
    survey: Survey, given: Template, examples: list[Example], read: Page
) -> dict[str, str]:
    """The selectors for the example's fields and, on a page of results, for the cards.

    `read` is what the page gives without the example.
    """
    index = survey.index
    sightings = _closest_together([list(_sightings(one, index)) for one in examples], survey)
    if sightings is None:
        return _from_data(survey, given, examples)
    anchor = sightings[0].vote
    if "card" not in given.selectors:
        is_read = any(
            all(one.is_in(row, index.country) for one in examples) for row in read.listings
        )
        _choose_cards(survey, anchor, is_read=is_read and read.kind == "results")
    card = next((one for one in anchor.element.lineage() if one in survey.cards), None)
    if card is None:
        index.root.node.attrs[CARD_MARK] = ""
        found = (
            _best_query(e, s, index.root, [], index)
            for e, s in zip(examples, sightings, strict=True)
        )
        return {example.field: query for example, query in zip(examples, found, strict=True)}
    template = learn_template(survey, given).template
    selectors = {"card": template.selectors["card"]}
    for example, sighting in zip(examples, sightings, strict=True):
        queries = split_queries(template.selectors.get(example.field, ""))
        if not example.is_in(template.read_card(card.node, survey.page), index.country):
            # What was learned stays for the other cards, unless it misreads this one.
            kept = [q for q in queries if q[0] == "$" or not run(example.field, q, card, index)]
            queries = [_best_query(example, sighting, card, survey.cards, index), *kept]
        selectors[example.field] = " or ".join(queries)
    return selectors


def _sightings(example: Example, index: PageIndex) -> Iterator[Sighting]:
    for node in index.nodes:
        if example.quantity is None:
            if node.text.casefold() == example.text.casefold():
                yield Sighting(node_candidate(node, example.field, NAMED, node.text), 0)
            continue
        has_digits = len(node.text) <= PROSE and any(map(str.isdecimal, node.text))
        for position, found in enumerate(scan(node.text, index.country) if has_digits else (), 1):
            error, unit = example.error(found)
            if error <= TOLERANCE:
                vote = node_candidate(node, example.field, NAMED, write_quantity(found))
                yield Sighting(
                    replace(vote, unit=unit), error + 0.0001 * (not node.run.is_terse), position
                )


def _closest_together(sightings: list[list[Sighting]], survey: Survey) -> list[Sighting] | None:
    """One sighting of each example: exact ones, in the smallest part of the page."""

    def distance(one: Sighting, other: Sighting) -> tuple[int, bool, float]:
        around = set(other.vote.element.lineage())
        shared = next(element for element in one.vote.element.lineage() if element in around)
        is_same = one.vote.node is other.vote.node and one.position == other.position
        size = len(survey.index.nodes) if is_same else shared.length
        # Within a card's size, an exact and plainly written figure beats a nearer one.
        return size // 40, other.error > _EXACT, size + 1e6 * other.error

    if not all(sightings):
        return None
    choices = []
    for first in sightings[0][:50]:
        rest = [min(own, key=lambda other: distance(first, other)) for own in sightings[1:]]
        spread = max((distance(first, other)[:2] for other in rest), default=(0, False))
        is_in_card = any(element in survey.cards for element in first.vote.element.lineage())
        choices.append(
            ((first.error > _EXACT, spread, not is_in_card, first.error), [first, *rest])
        )
    return min(choices, key=lambda choice: choice[0])[1]


def _choose_cards(survey: Survey, anchor: Candidate, *, is_read: bool) -> None:
    """Make the results those cards that are like the example's."""
    index, lists = survey.index, [*survey.ranking.results, *survey.ranking.others]
    around = anchor.element.lineage()
    own = next((one for one in lists if any(card.element in around for card in one.cards)), None)
    by_column = _cards_of_column(anchor, index)
    if own is None or (len(by_column) > len(own.cards) and not is_read):
        cards = by_column if len(by_column) > 1 else []
    else:
        cards = [card.element for card in own.cards]
    if is_read and cards:
        # The home was read already, so what is wrong must be rows that are unlike it.
        cards = _of_the_same_section(cards, around)
    elif cards:
        kept = [one for one in survey.ranking.results if _adds_to(one, cards, index)]
        cards += [card.element for card in cards_of(kept) if card.element not in cards]
    others = [card.element for card in cards_of(lists) if not _overlaps(card.element, cards)]
    survey.take_as_results(cards, others)


def _overlaps(element: Element, cards: list[Element]) -> bool:
    return any(card.start < element.end and element.start < card.end for card in cards)


def _cards_of_column(anchor: Candidate, index: PageIndex) -> list[Element]:
    """Around each figure that stands like the example's, the largest element with no other."""

    def place(element: Element) -> tuple[Any, ...]:
        classes = [one.node.attrs.sget("class").split()[:1] for one in element.lineage(2)]
        return tag_path(element), classes, element.node.attrs.get("data-label")

    wanted = place(anchor.element)
    cells = [n for n in index.nodes if n.element.tag == anchor.element.tag and n.run.figures]
    kind = anchor.node.run.figures[0].field if anchor.node and anchor.node.run.figures else None
    cells = [n for n in cells if n.run.figures[0].field == kind and place(n.element) == wanted]
    held = Counter(element for cell in cells for element in cell.element.lineage())
    # The cards stand at the depth where the page parts into the most pieces that hold a cell and
    # a link or other text.
    lineages = [cell.element.lineage() for cell in cells]
    levels = [list(dict.fromkeys(level)) for level in zip(*lineages, strict=True)]
    sized = [
        level
        for level in levels
        if sum(one.length for one in level) >= 3 * sum(held[one] for one in level)
    ]
    most = max(map(len, sized), default=0)
    return next((level for level in reversed(sized) if len(level) == most), [])


def _of_the_same_section(cards: list[Element], around: list[Element]) -> list[Element]:
    """Those that have the same classes around them as the example's card."""

    def section(card: Element) -> list[list[str]]:
        return [one.node.attrs.sget("class").split()[:1] for one in card.lineage()]

    own = next(section(card) for card in cards if card in around)
    return [card for card in cards if section(card) == own]


def _adds_to(results: CardList, cards: list[Element], index: PageIndex) -> bool:
    """Whether a list that was taken for results stays so beside the example's list."""
    if any(_overlaps(card.element, cards) for card in results.cards if card.element not in cards):
        return False
    links = (index.link_of(cards[0])[0], index.link_of(results.cards[0].element)[0])
    is_alike = len({section_of(link or "") for link in links}) == 1
    return len(results.cards) > len(cards) or (
        is_alike and tag_path(cards[0]) == tag_path(results.cards[0].element)
    )


def _best_query(
    example: Example, sighting: Sighting, card: Element, cards: list[Element], index: PageIndex
) -> str:
    """Of the queries that give the example, the first that fills nearly as many cards as any."""
    field, vote = example.field, sighting.vote
    queries = list(dict.fromkeys(queries_for(field, card, vote, index)))
    queries = queries or list(queries_for(field, card, replace(vote, unit=""), index))
    if not queries:
        raise SourceError(f"The page shows {field} {example.text}, but no selector can reach it.")
    columns = [[value for one in cards if (value := run(field, q, one, index))] for q in queries]
    filled = [len(column) if len(set(column)) > 1 else 0 for column in columns]
    return next(q for q, n in zip(queries, filled, strict=True) if n >= _NEARLY_ALL * max(filled))


def _from_data(survey: Survey, given: Template, examples: list[Example]) -> dict[str, str]:
    """For a home that is not rendered: the record that holds all of its values."""
    page = survey.page
    price = next(
        (one.quantity.value for one in examples if one.field == "price" and one.quantity), None
    )
    found = find_record_sets(page.json_roots(), page.country, price)
    for record_set in sorted(found, key=lambda one: -len(one.records)):
        for record in records_at(record_set.path, page):
            leaves = list(_leaves(record, ()))
            queries = {one.field: _path_to(one, leaves, record, survey) for one in examples}
            if all(queries.values()):
                return {"card": write_path(record_set.path), **queries}
    wanted = " and ".join(f"{one.field} {one.text}" for one in examples)
    raise SourceError(
        f"The page shows no home with {wanted}. Copy the figures of one that it lists."
    )


def _leaves(node: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    for item in items_in([node]):
        if not isinstance(item, dict):
            yield path, item
        elif len(path) < _RECORD_DEPTH:
            # In a list of labelled values, only the label tells one item from the next.
            names = [
                key for key in ("label", "name", "key", "type") if isinstance(item.get(key), str)
            ]
            is_labelled = isinstance(node, list) and len(node) > 1 and names
            here = (*path, (names[0], item[names[0]])) if is_labelled else path
            for key, value in item.items():
                yield from _leaves(value, (*here, key))


def _path_to(
    example: Example, leaves: list[tuple[Path, Any]], record: dict[str, Any], survey: Survey
) -> str:
    page = survey.page
    found: list[tuple[bool, int, str]] = []
    for path, value in leaves:
        text = text_of(value)[:PROSE]
        quantity = next(iter(scan(text, page.country)), None) if example.quantity else None
        error, unit = example.error(quantity) if quantity else (0, "")
        for suffix in (f" as {unit}" if unit else "", " as cents"):
            query = write_path(path) + suffix
            is_near = error <= TOLERANCE or suffix == " as cents"
            row = (
                Template({example.field: query}).read_records([record], page)[0] if is_near else {}
            )
            if example.is_in(row, page.country):
                found.append((error > _EXACT, len(found), query))
    return min(found)[2] if found else ""


def parse_examples(written: Mapping[str, str], country: str | None) -> list[Example]:
    """The price comes first, since it is what tells one home from the next."""
    examples = [Example.of(field, text, country) for field, text in written.items()]
    return sorted(examples, key=lambda example: example.field != "price")
