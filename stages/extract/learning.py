"""Learns a site's template from one page, and tells whether a later page still fits it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from selectolax.lexbor import LexborNode

from stages.extract.data.json_paths import write_path
from stages.extract.data.path_learning import learn_data_selectors, selectors_of
from stages.extract.data.record_sets import find_record_sets, record_set_at
from stages.extract.documents import JsonObject
from stages.extract.markup.css_learning import learn_column
from stages.extract.markup.page_index import SURE_LINK, announces_similar_homes
from stages.extract.markup.votes import Votes, votes_of
from stages.extract.page import Listing
from stages.extract.parsed_page import ParsedPage
from stages.extract.selectors import lines_of, matches
from stages.extract.survey import Survey
from stages.extract.template import Template
from stages.extract.text_runs import read_run
from stages.parse.field_names import COUNTS, PRICES, SIZES
from stages.parse.phrases import says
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
    data = learn_data_selectors(cards, survey.record_sets, page, given)
    if data.replaces_cards or not survey.cards:
        survey.cards, survey.card_selector, on_cards, votes = [], "", {}, []
    selectors = {
        "card": _either(survey.card_selector, write_path(data.main.path) if data.main else ""),
        "card_data": _either(*data.card_data),
    }
    for name in dict.fromkeys((*on_cards, *data.queries)):
        queries = (on_cards.get(name, ""), _either(*data.queries.get(name, ())))
        selectors[name] = _either(*(queries if name in _CARD_FIRST else reversed(queries)))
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


@dataclass(frozen=True)
class PageShape:
    """What a template found on a page, in the respects by which another page may not fit it."""

    most_prices_in_a_card: int  # more may be the units of a building
    unread_prices: int  # such as those of filters; more may be cards of a new kind
    headings: frozenset[str]  # such as "Similar homes"
    share_with_area: float

    @classmethod
    def of(
        cls,
        template: Template,
        cards: list[LexborNode],
        rows: list[Listing],
        lines_outside: list[str],
        country: str | None,
    ) -> "PageShape":
        query = next((one for one in template.queries.get("price", ()) if one.css), None)
        most = max((len(matches(query, card)) for card in cards if query), default=0)
        unpriced = (card for card, row in zip(cards, rows, strict=False) if "price" not in row)
        kinds = {line: _kind_of(line, country) for line in lines_outside}
        unread = [kinds[line] for line in lines_outside].count("price")
        for card in unpriced:
            unread += any(_kind_of(line, country) == "price" for line in lines_of(card))
        headings = frozenset(line for line, kind in kinds.items() if kind == "heading")
        return cls(most, unread, headings, sum("area" in row for row in rows) / max(1, len(rows)))

    def fits(self, learned: "PageShape") -> bool:
        return (
            self.most_prices_in_a_card <= learned.most_prices_in_a_card
            and self.unread_prices <= learned.unread_prices
            and self.headings <= learned.headings
            and self.share_with_area >= learned.share_with_area / 2
        )


@lru_cache(maxsize=16384)
def _kind_of(line: str, country: str | None) -> str:
    run = read_run(line, country)
    is_amount = run.attaches_to == "either" or any(one.field in PRICES for one in run.figures)
    if is_amount or any(name == "on_request" for name, _ in run.badges):
        return "price"
    is_heading = len(line) < 80 and (says(line, "no_results") or says(line, "featured"))
    return "heading" if is_heading or announces_similar_homes(line) else ""
