"""Learns a site's template from one page."""

from dataclasses import dataclass
from typing import Any

from stages.extract.data.json_paths import write_path
from stages.extract.data.path_learning import learn_data_selectors, selectors_of
from stages.extract.data.record_sets import find_record_sets, record_set_at
from stages.extract.documents import JsonObject
from stages.extract.markup.css_learning import learn_column
from stages.extract.markup.page_index import SURE_LINK
from stages.extract.markup.votes import Votes, votes_of
from stages.extract.page import Listing
from stages.extract.parsed_page import ParsedPage
from stages.extract.survey import Survey
from stages.extract.template import Template
from stages.parse.field_names import COUNTS, SIZES
from stages.spec.columns import STANDARD

_ON_CARDS = (*STANDARD, "full_baths", "half_baths", "street", "locality", "coordinates")
# A visitor sees these with their units and their meaning, so the card outranks the page's data.
# For the rest the data decides, so that a home reads the same whether or not it was rendered.
_CARD_FIRST = SIZES.union(COUNTS, ("price", "monthly_fee", "url", "status", "title"))


@dataclass
class FittedTemplate:
    """A template, and where it disagrees with the values read from each card by itself."""

    template: Template
    votes: list[Votes]  # for each card
    disputed: dict[str, int]  # field -> cards whose vote the template does not give


def learn_template(survey: Survey, given: Template) -> FittedTemplate:
    """Fit selectors to the cards, then to the page's data. The user's own, `given`, stay."""
    page, votes = survey.page, votes_of(survey.index, survey.cards)
    columns = {
        name: learn_column(name, survey.cards, [one.get(name) for one in votes], survey.index)
        for name in _ON_CARDS
        if name not in given.selectors and name != "status"
    }
    on_cards = {name: _either(*column.queries) for name, column in columns.items()}
    on_cards["status"] = ":scope"  # a "Sold" badge may first turn up on a later page
    price_kinds = [one["price"].field for one in votes if "price" in one]
    if 2 * price_kinds.count("rent") > len(price_kinds):
        on_cards["rent"] = on_cards.get("price", "")
    if _are_links_better_in_data(survey):
        on_cards.pop("url", None)
    on_cards = {name: selector for name, selector in on_cards.items() if selector}

    card_template = Template({**on_cards, **given.selectors}, given.given)
    cards = [row for card in survey.cards if (row := card_template.read_card(card.node, page))]
    for row in cards:  # "Studio" only implies a count, which the data may state
        if row.get("bedrooms", "").isalpha():
            del row["bedrooms"]
    has_bedrooms = any("bedrooms" in row for row in cards)
    data = learn_data_selectors(cards, survey.record_sets, page, given)
    if data.replaces_cards or not survey.cards:
        survey.cards, survey.card_selector, on_cards, votes = [], "", {}, []
    selectors = {
        "card": _either(survey.card_selector, write_path(data.main.path) if data.main else ""),
        "card_data": _either(*data.card_data),
    }
    for name in dict.fromkeys((*on_cards, *data.queries)):
        queries = (on_cards.get(name, ""), _either(*data.queries.get(name, ())))
        is_card_first = name in _CARD_FIRST and (name != "bedrooms" or has_bedrooms)
        selectors[name] = _either(*(queries if is_card_first else reversed(queries)))
    learned = {name: selector for name, selector in selectors.items() if selector}
    disputed = {name: column.disputed for name, column in columns.items()}
    return FittedTemplate(Template({**learned, **given.selectors}, given.given), votes, disputed)


def _are_links_better_in_data(survey: Survey) -> bool:
    """A link that cards neither repeat nor put on their heading may lead to the district."""
    sure = sum(survey.index.link_of(card)[1] >= SURE_LINK for card in survey.cards)
    columns = (column for record_set in survey.record_sets for column in record_set.columns)
    is_in_data = any(one.field == "url" and one.count >= len(survey.cards) for one in columns)
    return is_in_data and 2 * sure < len(survey.cards)


def _either(*queries: str) -> str:
    return " or ".join(filter(None, queries))


def find_records(data: Any, country: str | None) -> list[JsonObject]:
    """The objects that stand for homes in parsed JSON or XML."""
    page = ParsedPage("", "", country, data)
    main = learn_data_selectors([], find_record_sets([data], country), page, Template({})).main
    return main.records if main else []


def read_records(
    records: list[JsonObject], country: str | None, only: list[str] | None = None
) -> list[Listing]:
    """The raw fields of each record, or `only` these, before anything is withheld."""
    selectors = selectors_of(record_set_at((), records, country))
    template = Template({name: own for name, own in selectors.items() if not only or name in only})
    return template.read_records(records, ParsedPage("", "", country))
