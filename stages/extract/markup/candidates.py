"""Every text on a page that could be a field of a home, and which of them are the likeliest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from stages.extract.markup.captions import MONEY, NUMERIC, label_nodes
from stages.extract.markup.outline import Element, Outline, TextNode
from stages.extract.page import read_quantity
from stages.extract.text_runs import FEW_WORDS, PROSE, Figure, read_run
from stages.extract.values import is_reduced, text_of_lines, value_in
from stages.parse import meanings
from stages.parse.addresses import is_mostly_names, looks_like_address, split_address
from stages.parse.field_names import COUNTS, GUESS, PLACES, PRICES, Label, with_unit

# A candidate's penalty, by the evidence for it. Fractions only break ties within a step.
NAMED = 0  # words say what it is: "Price: $1", "3 beds"
HINTED = 1  # a class name agrees, or a caption explains a bare number
PLAIN = 2  # only its unit says what it is
IN_PROSE = 4  # it stands in a title or a sentence
CONTRADICTED = 6  # a class name calls it something else

_PRICE_TO_FEE = 15  # a price is at least so many times a fee, a deposit or a cut
_MOST_RIVAL_PRICES = 20
_MOST_NODES = {"description": 40}  # in an element that holds one value; 6 for other fields
# Where a bare monthly amount beside a price is, by custom, the association's fee. Elsewhere it
# is more often a mortgage payment, which would give the price away to the model.
_FEE_COUNTRIES = ("SE", "NO", "DK", "FI")


@dataclass(frozen=True, slots=True)
class Candidate:
    at: int  # the index of its text node
    field: str
    penalty: float
    text: str
    element: Element
    node: TextNode | None = None  # if it is one text node, rather than the whole element
    attribute: str = ""  # if it is an attribute's value
    unit: str = ""  # what its label adds to a bare number

    @property
    def value(self) -> str:
        return f"{self.text} {self.unit}".strip()


def candidates_in(outline: Outline) -> list[Candidate]:
    """In the order of the page."""
    country = outline.country
    found = [candidate for node in label_nodes(outline) for candidate in _in_node(node, country)]
    for element in outline.labelled:
        if element.label and element.label.field not in (*NUMERIC, "url"):
            found += _in_element(element, element.label, outline)
    for data in outline.data:
        field, element = data.label.field, data.element
        penalty = PLAIN + (1 if field in NUMERIC else data.label.penalty)
        if text := value_in(field, " ".join(data.text.split()), country):
            found.append(
                Candidate(element.start, field, penalty, text, element, None, data.attribute)
            )
    return sorted(found, key=lambda candidate: candidate.at)


def node_candidate(node: TextNode, field: str, penalty: float, text: str) -> Candidate:
    return Candidate(node.index, field, penalty, text, node.element, node)


def _in_node(node: TextNode, country: str | None) -> Iterator[Candidate]:
    text, run, label = node.text, node.run, node.label
    if label and label.field not in NUMERIC:
        yield from _labelled_words(node, label, label.penalty / 2, text, country)
        if label.penalty < PLAIN:
            return
    yield from filter(None, (_of_figure(node, figure) for figure in run.figures))
    for field, value in run.badges:
        is_price = field == "on_request" and label and label.field in PRICES
        is_default = field == "status" and meanings.status(value, country) == "active"
        yield node_candidate(node, "price" if is_price else field, PLAIN + is_default, value)
    if run.inline:
        caption, value = run.inline
        yield from _labelled_words(node, caption, caption.penalty, value, country)
    elif len(text) > PROSE / 2 and not run.is_terse:  # the longest text is the description
        yield node_candidate(node, "description", IN_PROSE + 1 + 1 / len(text), text)
    elif text and not run.is_terse and looks_like_address(text, country):
        yield node_candidate(node, "address", IN_PROSE + 1, text)


def _labelled_words(
    node: TextNode, label: Label, penalty: float, text: str, country: str | None
) -> Iterator[Candidate]:
    is_location = label.field == "neighborhood" and label.penalty > 1  # may be a whole address
    field = "address" if is_location else label.field
    if field != "url" and (value := value_in(field, text, country)):
        yield node_candidate(node, field, penalty, value)


def _of_figure(node: TextNode, figure: Figure) -> Candidate | None:
    text, field = node.text[figure.start : figure.end], figure.field
    label = node.label if node.label and node.label.field in NUMERIC else None
    if field is None:
        return _of_bare_number(node, label, text) if label else None
    penalty = _penalty_by_wording(node, figure)
    is_overruled = label and figure.is_named and label.field != "old_price"
    if label is None or is_overruled or figure is not node.run.figures[0]:
        return node_candidate(node, field, penalty, text)
    if label.penalty < GUESS:  # a caption
        is_about_garage = label.field == "parking" != field
        named = node_candidate(node, label.field, NAMED + label.penalty / 4, text)
        return None if is_about_garage else named
    if label.field in (field, *PRICES):  # a class name that agrees
        hinted = HINTED if node.run.is_terse else IN_PROSE - 1
        return node_candidate(node, field, min(penalty, hinted), text)
    if label.field in ("lot_area", "monthly_fee") and len(node.run.figures) == 1:
        return node_candidate(node, label.field, PLAIN, text)
    return node_candidate(node, field, CONTRADICTED, text)


def _penalty_by_wording(node: TextNode, figure: Figure) -> float:
    element = node.element
    is_in_description = (
        element.label and element.label.field == "description" and element.length > 3
    )
    is_named = figure.is_named or figure.field in COUNTS
    if not node.run.is_terse or is_in_description:
        return IN_PROSE - is_named
    is_in_title = node.is_heading and figure.field not in PRICES
    return (NAMED + 0.1 if is_named else PLAIN) + 0.2 * is_in_title


def _of_bare_number(node: TextNode, label: Label, number: str) -> Candidate | None:
    """A class name or an icon may be about something else, so its number must look right too."""
    digits, is_guess = sum(map(str.isdecimal, number)), label.penalty >= GUESS
    if not node.run.is_number:  # "2 out of 4"
        is_plausible = not is_guess
    elif label.field in COUNTS:
        too_many_digits = 2 if is_guess else 3
        is_plausible = len(number) < too_many_digits or not number[:too_many_digits].isdecimal()
    else:
        is_plausible = not is_guess or digits >= (3 if label.field in MONEY else 2)
    penalty = PLAIN + 0.5 if is_guess else HINTED + label.penalty / 4
    candidate = node_candidate(node, label.field, penalty, number)
    return replace(candidate, unit=with_unit("", label).strip()) if is_plausible else None


def _in_element(element: Element, label: Label, outline: Outline) -> Iterator[Candidate]:
    """An element whose class or attribute names a field that is made of words."""
    field, country = label.field, outline.country
    if element.length > _MOST_NODES.get(field, 6):
        return
    lines = [node.text for node in outline.nodes_in(element) if node.text]
    text, penalty = text_of_lines(field, lines, country), label.penalty / 2
    if field == "description":
        penalty += 1 / (1 + len(text))  # the longest one wins
    if label.penalty >= GUESS:
        if not _fits_class_name(field, text, lines, country):
            return
        # Of an address in several lines, the element that holds them all is the best.
        penalty += 1 - (len(lines) / 10 if field in PLACES else 0)
        field = "address" if field in PLACES and "," in text else field
    if value := value_in(field, text, country):
        yield Candidate(element.start, field, penalty, value, element)


def _fits_class_name(field: str, text: str, lines: list[str], country: str | None) -> bool:
    run = read_run(text, country)
    if field == "id":
        return " " not in text and any(map(str.isdecimal, text))
    if field in PLACES:
        is_other = run.badges or run.caption or (run.is_terse and not run.is_number)
        return len(text) > 2 and is_mostly_names(text) and not is_other
    if field == "title":
        return len(lines) <= 2 and len(text) > 5 and not run.is_terse
    if field == "description":
        is_prose = [len(line) > 30 and not read_run(line, country).is_terse for line in lines]
        return 2 * sum(is_prose) >= len(lines)
    return len(text) < FEW_WORDS


def resolve(candidates: list[Candidate], country: str | None) -> dict[str, Candidate]:
    """For each field of one home, the candidate with the least penalty; of equals the first."""
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.penalty):
        if candidate.field not in PRICES:
            best.setdefault(candidate.field, candidate)
    best |= _two_address_lines([one for one in candidates if one.field == "address"], country)
    prices = [candidate for candidate in candidates if candidate.field in PRICES]
    on_request = best.pop("on_request", None)
    price = _the_price(prices, country) if prices else None
    if price and (price.penalty < IN_PROSE or not on_request):
        best["price"] = price
    elif on_request:
        best["price"] = on_request
    if price and country in _FEE_COUNTRIES and not _period(price, country):
        for fee in (one for one in prices if _period(one, country) == "month"):
            best.setdefault("monthly_fee", fee)
    return best


def _period(price: Candidate, country: str | None) -> str | None:
    amount = read_quantity("price", price.text, country)
    return amount.period if amount else None


def _the_price(prices: list[Candidate], country: str | None) -> Candidate:
    """The one with the least penalty, unless another is that price after a cut, or dwarfs it."""
    best = min(prices, key=lambda price: price.penalty)
    amount = read_quantity("price", best.text, country)
    for rival in prices[:_MOST_RIVAL_PRICES]:
        other = read_quantity("price", rival.text, country) if rival is not best else None
        if not (amount and other) or rival.penalty > max(PLAIN, best.penalty):
            continue
        is_beside = abs(rival.at - best.at) <= 2 and rival.penalty == best.penalty
        is_named = best.field == "price" and best.penalty < HINTED
        dwarfs = other.value > _PRICE_TO_FEE * amount.value and not (other.period or is_named)
        is_cut = is_beside and is_reduced(best.text, rival.text, country)
        if other.unit == amount.unit and (is_cut or dwarfs):
            best, amount = rival, other
    return best


def _two_address_lines(lines: list[Candidate], country: str | None) -> dict[str, Candidate]:
    """The street and the town are often in two elements."""
    lines = sorted(lines, key=lambda line: line.penalty)
    for best, other in product(lines[:1], lines[1:8]):
        if abs(other.at - best.at) > 2:
            continue
        if other.text in best.text or best.text in other.text:
            continue
        for street, town in ((best, other), (other, best)):
            town_fields = split_address(town.text, country).keys()
            is_town = "postal_code" in town_fields or "address" not in town_fields
            if is_town and split_address(street.text, country).keys() == {"address"}:
                return {"address": street, "locality": town}
    return {}
