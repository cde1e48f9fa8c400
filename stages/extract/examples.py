"""From one home's true figures to the selectors that read its page the right way."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from stages.extract.data.json_paths import Path, items_in, key_role, write_path
from stages.extract.data.record_sets import find_record_sets
from stages.extract.documents import JsonObject
from stages.extract.learning import learn_template
from stages.extract.markup.candidates import NAMED, Candidate, node_candidate
from stages.extract.markup.card_lists import cards_of
from stages.extract.markup.css_learning import queries_for, run
from stages.extract.markup.outline import Element
from stages.extract.markup.page_index import PageIndex, tag_path, with_ancestors
from stages.extract.page import Listing, Page, read_quantity
from stages.extract.parsed_page import ParsedPage
from stages.extract.selectors import CARD_MARK, split_queries, write_quantity
from stages.extract.survey import Survey
from stages.extract.template import Template, records_at
from stages.extract.text_runs import PROSE
from stages.parse.cells import NUMERIC_FIELDS
from stages.parse.countries import convert_area
from stages.parse.figures import Quantity
from stages.parse.scanner import scan
from stages.spec.errors import SourceError, UsageError

_TOLERANCE = 0.015  # people round the figures that they copy
_EXACT = 0.002  # so close a figure beats a rounded one
_CARD_SIZE = 60  # text nodes, within which two figures may be one home's
_MOST_SIGHTINGS = 50  # of one figure that are compared
_NEARLY_ALL = 0.75  # of the cards that the widest query fills, for a named one to be preferred
_FEWEST_TEXTS = 3  # in a card
_RECORD_DEPTH = 5  # levels within a record that are searched


@dataclass(frozen=True)
class Example:
    """One field of the home that the user gives."""

    field: str
    text: str
    quantity: Quantity | None  # None for a field made of words

    def error(self, found: Quantity) -> tuple[float, str]:
        """The share by which a figure differs, and the unit that a bare area must then have."""
        wanted = self.quantity
        if wanted is None or len({found.kind, wanted.kind} - {"number"}) > 1:
            return 1, ""
        readings = {"": found.value}
        if wanted.kind == "area" and wanted.unit:
            units = [found.unit] if found.unit else ["m2", "sqft"]
            readings = {unit: convert_area(found.value, unit, wanted.unit) for unit in units}
        unit = min(readings, key=lambda unit: abs(readings[unit] - wanted.value))
        return abs(readings[unit] - wanted.value) / (wanted.value or 1), "" if found.unit else unit

    def is_in(self, listing: Listing, country: str | None, tolerance: float = _TOLERANCE) -> bool:
        text = listing.get(self.field, "")
        if self.quantity is None:
            return text.casefold() == self.text.casefold()
        found = read_quantity(self.field, text, country)
        return found is not None and self.error(found)[0] <= tolerance


def parse_examples(written: Mapping[str, str], country: str | None) -> list[Example]:
    """The price comes first, since it is what tells one home from the next."""
    examples = []
    for field, text in written.items():
        quantity = read_quantity(field, text, country) if field in NUMERIC_FIELDS else None
        if field in NUMERIC_FIELDS and quantity is None:
            raise UsageError(f"--example {field}={text}: give a number, as the page shows it.")
        examples.append(Example(field, " ".join(text.split()), quantity))
    return sorted(examples, key=lambda example: example.field != "price")


def selectors_for_example(
    survey: Survey, given: Template, examples: list[Example], read: Page
) -> dict[str, str]:
    """The selectors for the cards and the example's fields. `read` is the page without them."""
    index = survey.index
    is_listed = any(
        all(example.is_in(listing, index.country, _EXACT) for example in examples)
        for listing in read.listings
    )
    is_read = is_listed and read.kind == "results"
    votes = _closest_together([list(_sightings(one, index)) for one in examples], survey)
    is_in_cards = bool(votes) and not set(survey.cards).isdisjoint(votes[0].element.lineage())
    if is_read and not is_in_cards:  # the page's data gave the home
        names = ("card", "card_data", *(example.field for example in examples))
        return {name: read.selectors[name] for name in names if name in read.selectors}
    if not votes:
        return _from_data(survey.page, examples)
    if "card" not in given.selectors:
        _choose_cards(survey, votes[0], is_read=is_read)
    if not survey.cards and read.kind == "none":  # a list of one home
        shared = (one for one in votes[0].element.lineage() if one in votes[-1].element.lineage())
        survey.take_as_results([one for one in shared if one.length >= _FEWEST_TEXTS][:1], [])
    card = next((one for one in votes[0].element.lineage() if one in survey.cards), None)
    is_whole = all(card in vote.element.lineage() for vote in votes)
    if card is None or (read.kind == "detail" and (is_listed or not is_whole)):  # its own page
        index.root.node.attrs[CARD_MARK] = ""
        queries_of = {vote.field: _best_query(vote, index.root, [], index) for vote in votes}
        return {field: query.replace(":scope", "body") for field, query in queries_of.items()}
    template = learn_template(survey, given).template
    selectors = {"card": template.selectors["card"]}
    for example, vote in zip(examples, votes, strict=True):
        queries = split_queries(template.selectors.get(vote.field, ""))
        listing = template.read_card(card.node, survey.page)
        if not ((is_read and queries) or example.is_in(listing, index.country)):
            # What was learned stays for the other cards, unless it misreads this one.
            kept = [
                one for one in queries if one[0] == "$" or not run(vote.field, one, card, index)
            ]
            queries = [_best_query(vote, card, survey.cards, index), *kept]
        selectors[vote.field] = " or ".join(queries)
    if "card_data" in template.selectors:  # which says what `$1` stands for
        selectors["card_data"] = template.selectors["card_data"]
    return selectors


def _sightings(example: Example, index: PageIndex) -> Iterator[Candidate]:
    """Each place where the example's value stands. Its penalty is how far the figure is off."""
    for node in index.nodes:
        if example.quantity is None and node.text.casefold() == example.text.casefold():
            yield node_candidate(node, example.field, NAMED, node.text)
        has_digits = len(node.text) <= PROSE and any(map(str.isdecimal, node.text))
        for found in scan(node.text, index.country) if has_digits else ():
            error, unit = example.error(found)
            if error <= _TOLERANCE:
                vote = node_candidate(node, example.field, error, write_quantity(found))
                yield replace(vote, unit=unit)


def _closest_together(sightings: list[list[Candidate]], survey: Survey) -> list[Candidate]:
    """One sighting of each example, such that they are likeliest to be about one home."""
    cards = set(survey.cards)

    def shared_element(one: Candidate, other: Candidate) -> Element:
        around = other.element.lineage()
        return next(element for element in one.element.lineage() if element in around)

    def is_far(one: Candidate, other: Candidate) -> bool:
        shared = shared_element(one, other)
        is_large = survey.index.length_without_gallery(shared) > _CARD_SIZE
        return is_large and cards.isdisjoint(shared.lineage())

    def faults(votes: list[Candidate]) -> tuple[int, ...]:
        """The gravest first."""
        return (
            sum(is_far(votes[0], vote) for vote in votes),
            sum(vote.penalty > _EXACT for vote in votes),
            cards.isdisjoint(votes[0].element.lineage()),
            sum(not (vote.node and vote.node.run.is_terse) for vote in votes),  # in a sentence
            shared_element(votes[0], votes[-1]).length,
        )

    choices = []
    for first in sightings[0][:_MOST_SIGHTINGS] if all(sightings) else ():
        others = (min(own, key=lambda other: faults([first, other])) for own in sightings[1:])
        choices.append([first, *others])
    best = min(choices, key=faults, default=[])
    # Among cards, figures that are far apart are two homes'. The example may then be in the data.
    return [] if best and faults(best)[0] and survey.record_sets and cards else best


def _choose_cards(survey: Survey, price: Candidate, *, is_read: bool) -> None:
    """Make the results those cards that are like the example's."""
    lists = [*survey.ranking.results, *survey.ranking.others]
    results, around = survey.cards, set(price.element.lineage())
    if is_read:  # so what is wrong must be other rows
        cards = _of_the_same_section(next(one for one in results if one in around), results)
    else:
        found = ([one.element for one in card_list.cards] for card_list in lists)
        own_list = next((one for one in found if not around.isdisjoint(one)), [])
        column = _cards_of_column(price, survey.index)
        cards = column if len(column) > max(1, len(own_list)) else own_list
        earlier = _apart_from(results, cards)
        # Earlier results with other markup were teasers, unless they outnumber these cards.
        are_alike = set(map(tag_path, earlier)) == set(map(tag_path, cards))
        if cards and (are_alike or len(results) > len(cards)):
            cards = [*cards, *earlier]
    survey.take_as_results(cards, _apart_from([one.element for one in cards_of(lists)], cards))


def _apart_from(elements: list[Element], cards: list[Element]) -> list[Element]:
    """The elements that are neither in nor around one of the cards."""
    around, inside = with_ancestors(cards), set(cards)
    return [one for one in elements if one not in around and inside.isdisjoint(one.lineage())]


def _of_the_same_section(card: Element, results: list[Element]) -> list[Element]:
    """The results in the card's own list, and in lists that have the same classes around them."""
    holds = Counter(element for one in results for element in one.lineage())
    own_list = next((element for element in card.lineage() if holds[element] > 1), card)
    kept = [one for one in results if own_list in one.lineage() or _section(one) == _section(card)]
    is_one_row_of_a_grid = 2 * len(kept) < len(results) and tag_path(card) == tag_path(results[0])
    return results if is_one_row_of_a_grid else kept


def _section(element: Element, levels: int = -1) -> list[tuple[str, list[str]]]:
    """The tag and first class of the elements around it."""
    around = element.lineage(levels)[1:]
    return [(one.tag, one.node.attrs.sget("class").split()[:1]) for one in around]


def _cards_of_column(price: Candidate, index: PageIndex) -> list[Element]:
    """The elements that each hold a figure with the same markup as the example's price."""

    def place(element: Element) -> tuple[Any, ...]:
        return tag_path(element), _section(element, 2), element.node.attrs.sget("class").split()[:1]

    wanted = place(price.element)
    cells = [node.element for node in index.nodes if node.run.figures]
    cells = [cell for cell in cells if cell.tag == price.element.tag and place(cell) == wanted]
    # Each level holds the cells' ancestors at one depth. The cards are the outermost of the levels
    # that have the most elements, each with more than its figure.
    levels = [list(dict.fromkeys(one)) for one in zip(*(c.lineage() for c in cells), strict=True)]
    levels = [one for one in levels if sum(card.length for card in one) >= _FEWEST_TEXTS * len(one)]
    return max(reversed(levels), key=len, default=[])


def _best_query(vote: Candidate, card: Element, cards: list[Element], index: PageIndex) -> str:
    """Of the queries that give the example, the first that fills nearly as many cards as any."""
    field = vote.field
    queries = list(queries_for(field, card, vote, index))
    if not queries:
        raise SourceError(f"The page shows the {field} {vote.text}, but no selector reaches it.")
    columns = [[value for one in cards if (value := run(field, q, one, index))] for q in queries]
    filled = [len(column) if len(set(column)) > 1 else 0 for column in columns]
    return next(q for q, n in zip(queries, filled, strict=True) if n >= _NEARLY_ALL * max(filled))


def _from_data(page: ParsedPage, examples: list[Example]) -> dict[str, str]:
    """For a home that is not rendered: the record that holds all of its values."""
    first = examples[0].quantity
    found = find_record_sets(page.json_roots(), page.country, first.value if first else None)
    for record_set in sorted(found, key=lambda one: -len(one.records)):
        for record in records_at(record_set.path, page):
            queries: dict[str, str] = {}
            for example in examples:
                if not (query := _query_in(record, example, page)):
                    break
                columns = (one for one in record_set.chosen_columns() if one.field == example.field)
                # The learned columns stay for the other records, unless they misread this one.
                kept = [
                    one.query() for one in columns if not _read(example, one.query(), record, page)
                ]
                queries[example.field] = " or ".join([query, *kept])
            else:
                return {"card": write_path(record_set.path), **queries}
    wanted = " and ".join(f"{one.field} {one.text}" for one in examples)
    raise SourceError(f"The page shows no home with {wanted}. Copy the figures of one on it.")


def _read(example: Example, query: str, record: JsonObject, page: ParsedPage) -> Listing:
    return Template({example.field: query}).read_records([record], page)[0]


def _query_in(record: JsonObject, example: Example, page: ParsedPage) -> str | None:
    units = {"price": ("", " as cents"), "area": (" as m2", " as sqft")}.get(example.field, ("",))
    if example.field == "area" and not (example.quantity and example.quantity.unit):
        units = ("",)
    queries = [
        write_path(path) + unit for path in dict.fromkeys(_paths(record, ())) for unit in units
    ]
    readings = {query: _read(example, query, record, page) for query in queries}
    for tolerance in (_EXACT, _TOLERANCE):
        for query, listing in readings.items():
            if example.is_in(listing, page.country, tolerance):
                return query
    return None


def _paths(node: Any, path: Path) -> Iterator[Path]:
    """The path to each number and text. In a list of labelled values, it names the label."""
    for item in items_in([node]):
        if not isinstance(item, dict):
            yield path
        elif len(path) < _RECORD_DEPTH:
            names = [
                (k, v) for k, v in item.items() if key_role(k) == "naming" and isinstance(v, str)
            ]
            here = (*path, names[0]) if isinstance(node, list) and names else path
            for key, value in item.items():
                yield from _paths(value, (*here, key))
