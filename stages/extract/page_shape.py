"""Tells whether a later page still fits the template that an earlier one gave."""

from dataclasses import dataclass
from functools import lru_cache

from selectolax.lexbor import LexborNode

from stages.extract.markup.page_index import announces_similar_homes
from stages.extract.page import Listing
from stages.extract.parsed_page import ParsedPage
from stages.extract.selectors import Query, lines_of, matches
from stages.extract.template import Template, records_at
from stages.extract.text_runs import FEW_WORDS, read_run
from stages.parse.field_names import GUESS, PRICES, field_of_name
from stages.parse.phrases import says
from stages.parse.vocabulary import words
from stages.parse.withheld import FLAGS
from stages.spec.columns import STANDARD

_KEY_DEPTH = 3  # levels of a record whose keys are compared
_LOWER_CASE = bytes(range(256)).lower()
_FLAG_KEYS = {
    word.text.replace(" ", "").encode(): word.meaning
    for word in words("field")
    if word.meaning in FLAGS
}


@dataclass(frozen=True)
class PageShape:
    """What a template found on a page, in the respects by which another page may not fit it."""

    most_prices_in_a_card: int  # more may be the units of a building
    unread_prices: int  # such as those of filters; more may be cards of a new kind
    headings: frozenset[str]  # such as "Similar homes"
    unread_fields: frozenset[str]  # which some card has, but its row lacks
    record_keys: frozenset[str]  # those that name a field and have a value
    share_with_area: float

    @classmethod
    def of(
        cls,
        template: Template,
        page: ParsedPage,
        cards: list[LexborNode],
        rows: list[Listing],
        lines_outside: list[str],
    ) -> "PageShape":
        query = next((one for one in template.queries.get("price", ()) if one.css), None)
        kinds = [_kind_of(line, page.country) for line in lines_outside]
        headings = (
            one for one, kind in zip(lines_outside, kinds, strict=True) if kind == "heading"
        )
        unread = [_unread(card, row, page.country) for card, row in zip(cards, rows, strict=False)]
        return cls(
            most_prices_in_a_card=max(
                (_price_count(query, card, page.country) for card in cards if query), default=0
            ),
            unread_prices=kinds.count("price") + sum("price" in fields for fields in unread),
            headings=frozenset(headings),
            unread_fields=frozenset().union(*unread) - template.given,
            record_keys=_record_keys(template, page),
            share_with_area=sum("area" in row for row in rows) / max(1, len(rows)),
        )

    def fits(self, learned: "PageShape") -> bool:
        return (
            self.most_prices_in_a_card <= learned.most_prices_in_a_card
            and self.unread_prices <= learned.unread_prices
            and self.headings <= learned.headings
            and self.unread_fields <= learned.unread_fields
            and self.record_keys <= learned.record_keys
            and self.share_with_area >= learned.share_with_area / 2
        )


def _price_count(query: Query, card: LexborNode, country: str | None) -> int:
    """One element may hold two prices, such as a rent and a sale price."""
    texts = (node.text(separator=" ", strip=True)[:FEW_WORDS] for node in matches(query, card))
    return sum(max(1, len(read_run(text, country).figures)) for text in texts)


def flags_named_in(html: str) -> set[str]:
    """The not-for-display flags that a page names, even in data that no template reads."""
    letters = html.encode(errors="ignore").translate(_LOWER_CASE, delete=b"_")
    return {flag for key, flag in _FLAG_KEYS.items() if key in letters}


def _unread(card: LexborNode, row: Listing, country: str | None) -> set[str]:
    """The fields that a card shows and its row lacks."""
    lines = lines_of(card)
    shown = {"url", "title"} if row else set()
    if "price" not in row and any(_kind_of(line, country) == "price" for line in lines):
        shown.add("price")
    taken = "\n".join(row.values())
    for line in lines:
        if len(line) <= FEW_WORDS and line not in taken:
            shown.update(_fields_in(line, country))
    return shown.difference(row)


@lru_cache(maxsize=16384)
def _fields_in(line: str, country: str | None) -> list[str]:
    """What a line states or is the caption of, apart from the price."""
    run = read_run(line, country)
    labels = (run.caption, run.inline[0] if run.inline else None)
    fields = [figure.field for figure in run.figures] + [name for name, _ in run.badges]
    fields += [label.field for label in labels if label and label.penalty < GUESS]
    return [name for name in fields if name and name in STANDARD and name not in PRICES]


def _record_keys(template: Template, page: ParsedPage) -> frozenset[str]:
    paths = (*template.record_paths("card"), *template.record_paths("card_data"))
    objects = [record for path in paths for record in records_at(path, page)]
    keys: set[str] = set()
    for _ in range(_KEY_DEPTH):
        keys.update(key for one in objects for key, value in one.items() if value or value is False)
        objects = [value for one in objects for value in one.values() if isinstance(value, dict)]
    return frozenset(key for key in keys if field_of_name(key, page.country))


@lru_cache(maxsize=16384)
def _kind_of(line: str, country: str | None) -> str:
    run = read_run(line, country)
    is_amount = run.attaches_to == "either" or any(one.field in PRICES for one in run.figures)
    if is_amount or any(name == "on_request" for name, _ in run.badges):
        return "price"
    is_heading = len(line) < 80 and (says(line, "no_results") or says(line, "featured"))
    return "heading" if is_heading or announces_similar_homes(line) else ""
