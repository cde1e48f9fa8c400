"""A site's template: selectors for its cards, its records and each field, and how they are run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from selectolax.lexbor import LexborNode

from stages.extract.data.json_paths import Path, follow, objects_in
from stages.extract.data.matching import Pair, pairs_of, unshown_records
from stages.extract.documents import JsonObject
from stages.extract.markup.runs import wrap_runs
from stages.extract.page import Listing
from stages.extract.parsed_page import ParsedPage
from stages.extract.selectors import (
    CARD_MARK,
    LINK_FIELDS,
    RUN_SUFFIX,
    Query,
    parse_selector,
    raw_texts,
    select_in_card,
    select_in_record,
)
from stages.extract.values import FIGURE_FIELDS

# Selectors that are no columns. `card` finds the listings, as elements, records or both.
# `card_data` finds more records about the same listings, such as the pins of a map.
STRUCTURE = ("card", "card_data", "next_page")


@dataclass
class Template:
    selectors: Mapping[str, str]
    given: frozenset[str] = frozenset()  # the names of the selectors that the user wrote

    def __post_init__(self) -> None:
        self.queries = {name: parse_selector(name, text) for name, text in self.selectors.items()}
        self.fields = {name: one for name, one in self.queries.items() if name not in STRUCTURE}

    @classmethod
    def of_user(cls, selectors: Mapping[str, str]) -> "Template":
        return cls(dict(selectors), frozenset(selectors))

    def read(self, page: ParsedPage, cards: list[LexborNode]) -> list[Listing]:
        """One raw listing for each card, in their order, and then the records that lack a card."""
        listings = [self.read_card(card, page) for card in cards]
        for path in self.record_paths("card"):
            records = self.read_records(records_at(path, page), page, path=path)
            pairs = pairs_of(listings, records, page.country)
            listings += unshown_records(listings, records, pairs, page.country)
            self._join(pairs, 0)
        for number, path in enumerate(self.record_paths("card_data"), 1):
            records = self.read_records(records_at(path, page), page, number)
            self._join(pairs_of(listings, records, page.country), number)
        return listings

    def _join(self, pairs: list[Pair], record_set: int) -> None:
        """Where a card and its record both have a field, the order of its queries decides."""
        for listing, record in pairs:
            for field, value in record.items():
                first = self.fields[field][0]
                is_first = first.path is not None and first.record_set == record_set
                if is_first or field not in listing:
                    listing[field] = value

    def cards(self, page: ParsedPage) -> list[LexborNode]:
        css = ", ".join(query.css for query in self.queries.get("card", ()) if query.css)
        cards = list({node.mem_id: node for node in page.tree.css(css)}.values()) if css else []
        if RUN_SUFFIX in self.selectors.get("card", ""):
            cards = wrap_runs(page.tree, cards)
        for card in cards:
            card.attrs[CARD_MARK] = ""
        return cards

    def read_card(self, card: LexborNode, page: ParsedPage) -> Listing:
        listing = {}
        for field, queries in self.fields.items():
            for query in queries:
                if query.path is None and (value := self._value(field, query, card, page)):
                    listing[field] = value
                    break
        return listing

    def read_records(
        self, records: list[JsonObject], page: ParsedPage, record_set: int = 0, path: Path = ()
    ) -> list[Listing]:
        """A field's query may repeat the `path` to the records, or start at a record."""
        queries = []
        for field, query in ((field, query) for field, own in self.fields.items() for query in own):
            if query.path is not None and query.record_set == record_set:
                repeats_path = len(query.path) > len(path) and query.path[: len(path)] == path
                queries.append(
                    (field, replace(query, path=query.path[len(path) :]) if repeats_path else query)
                )
        listings: list[Listing] = [{} for _ in records]
        for listing, record in zip(listings, records, strict=True):
            for field, query in queries:
                if field not in listing:
                    value = select_in_record(field, query, record, page.site, page.country)
                    if value:
                        listing[field] = value
        return listings

    def for_data(self) -> "Template":
        """Only the selectors that can address a JSON or XML document."""
        usable = [
            name for name, own in self.queries.items() if any(q.path is not None for q in own)
        ]
        return Template.of_user({name: self.selectors[name] for name in usable})

    def next_page(self, page: ParsedPage) -> str | None:
        for query in self.queries["next_page"]:
            if query.path is None:
                links = [self._value("next_page", query, page.tree.root, page)]
            else:
                roots = objects_in(page.json_roots(query.path))
                links = [select_in_record("url", query, root, page.site, None) for root in roots]
            if link := next(filter(None, links), None):
                return link
        return None

    def record_paths(self, name: str) -> list[Path]:
        return [query.path for query in self.queries.get(name, ()) if query.path is not None]

    def _value(self, field: str, query: Query, card: Any, page: ParsedPage) -> str | None:
        value = select_in_card(field, query, card, page.site, page.country)
        if value is None and field in self.given and field not in (*FIGURE_FIELDS, *LINK_FIELDS):
            # The user knows a site's words for a type or a status better than the word lists.
            return next(filter(None, raw_texts(field, query, card, page.country)), None)
        return value


def records_at(path: Path, page: ParsedPage) -> list[JsonObject]:
    records = {id(one): one for one in objects_in(follow(path, page.json_roots(path)))}
    return list(records.values())
