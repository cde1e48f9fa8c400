"""What a listing's own page adds to the standard fields: its labelled facts and its main photo."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from stages.extract.data.json_paths import objects_in, text_of
from stages.extract.documents import JsonObject
from stages.extract.markup.attributes import is_icon
from stages.extract.markup.outline import Element, TextNode
from stages.extract.markup.own_page import MainHome
from stages.extract.markup.page_index import names_of
from stages.extract.page import Listing
from stages.extract.text_runs import FEW_WORDS, read_figures
from stages.parse.cells import is_missing
from stages.parse.field_names import (
    GUESS,
    NOT_PRICES,
    PARTS,
    PRICES,
    field_of_name,
    names_a_price,
    plain_name,
)
from stages.parse.phrases import says
from stages.spec.columns import RESERVED

MAX_FACTS = 60  # of one listing, so that no page can flood the table with columns
_LONGEST_VALUE = 80  # characters; a longer text is a description
_MOST_WORDS_IN_A_LABEL = 5
_DEEPEST_FACTS = 3  # levels within a record
_INLINE_FACT = re.compile(r"([^\d:：]{2,40})[:：]\s*(\S.*)")
_NO_PHOTO = re.compile("logo|banner", re.IGNORECASE)
_CONTACT = re.compile(r"@|//|www\.|\d(?:[ ()./-]?\d){8}|\d:\d\d")  # also opening hours


def labelled_facts(home: MainHome) -> Listing:
    """Each fact under its label as a plain column name, such as `energy_class`."""
    facts: Listing = {}
    in_data = (one for found in home.record_sets for one in _facts_in_data(found.records[0]))
    for label, value in (*_facts_on_page(home), *in_data):
        label = label.strip(" :：*")
        if len(facts) < MAX_FACTS and _is_fact(label, value, home.country):
            facts.setdefault(plain_name(label), value)
    return {name: value for name, value in facts.items() if name not in (*RESERVED, *PARTS)}


def _is_fact(label: str, value: str, country: str | None) -> bool:
    """Amounts of money are left out, since a tax or a deposit would give the price away."""
    is_label = label[:1].isalpha() and len(label) <= FEW_WORDS and not re.search(r"\d|[?!]", label)
    if not is_label or len(label.split()) > _MOST_WORDS_IN_A_LABEL or len(value) > _LONGEST_VALUE:
        return False
    named = field_of_name(label, country)
    is_standard = named and named.penalty < GUESS and named.field not in ("other_area", "storeys")
    figures = read_figures(value, country).figures
    is_money = names_a_price(label) or any(one.field in (*PRICES, *NOT_PRICES) for one in figures)
    is_personal = says(label, "foreign") or _CONTACT.search(value)
    return not (is_standard or is_money or is_personal or is_missing(value) or value.endswith(":"))


def _facts_on_page(home: MainHome) -> Iterator[tuple[str, str]]:
    nodes = [node for node in home.index.nodes if node.text and not home.is_hidden[node.index]]
    nodes = [node for node in nodes if node.text != ":" and not _is_control(node)]
    texts_held = Counter(element for node in nodes for element in node.element.lineage(6))
    rows: list[tuple[Element, str, str]] = []
    for node in nodes:
        is_link = any(element.tag == "a" for element in node.element.lineage(3))
        if not is_link and (inline := _INLINE_FACT.fullmatch(node.text)):
            yield inline[1], inline[2]
    for label, value in pairwise(nodes):
        around_value = value.element.lineage(5)
        row = next((one for one in label.element.lineage(5) if one in around_value), None)
        is_term = any(one.tag in ("dt", "th") for one in label.element.lineage(2))
        is_defined = any(one.tag in ("dd", "td") for one in around_value)
        if row and (label.text.endswith((":", "：")) or (is_term and is_defined)):
            yield label.text, value.text
        elif row and texts_held[row] == 2 and label.element is not value.element:
            while row.parent and texts_held[row.parent] == 2:
                row = row.parent
            rows.append((row, label.text, value.text))
    # Two texts in an element are a label and its value if the page has a table of such rows, in
    # which at least one label is known.
    known = {row.parent for row, label, _ in rows if field_of_name(label.strip(": "), home.country)}
    kinds = {_kind(row) for row, _, _ in rows if row.parent in known}
    counts = Counter(_kind(row) for row, _, _ in rows)
    for row, label_text, value_text in rows:
        if _kind(row) in kinds and counts[_kind(row)] > 2:
            yield label_text, value_text


def _kind(row: Element) -> tuple[str, ...]:
    return (*(element.tag for element in row.lineage()), row.node.attrs.sget("class")[:10])


def _is_control(node: TextNode) -> bool:
    return any(element.tag in ("button", "h1", "option") for element in node.element.lineage(3))


def _facts_in_data(record: JsonObject, depth: int = 0) -> Iterator[tuple[str, str]]:
    """From schema.org's `additionalProperty`, and any list of `{name, value}` with a known name."""
    for key, inner in record.items() if depth < _DEEPEST_FACTS else ():
        if any(says(key[:100], kind) for kind in ("foreign", "media", "similar_part", "private")):
            continue
        items = objects_in([inner])[:MAX_FACTS]
        labels = [text_of(item.get("label") or item.get("name")) for item in items]
        is_schema = key in ("additionalProperty", "amenityFeature")
        are_facts = is_schema or (len(items) > 1 and any(map(field_of_name, filter(None, labels))))
        for label, item in zip(labels, items, strict=True):
            if are_facts and (value := text_of(item.get("value"))):
                yield label, value
            else:
                yield from _facts_in_data(item, depth + 1)


def main_photo(home: MainHome) -> str | None:
    """The picture that the page offers for sharing, or else its first large one."""
    page = home.index.page
    shared = page.tree.css("meta[property='og:image'], meta[name='twitter:image']")
    sources = [meta.attrs.sget("content") for meta in shared]
    for picture in home.index.outline.pictures:
        around = picture.lineage()
        is_in_margin = any(element.tag in ("header", "nav", "footer") for element in around)
        is_of_agent = any(says(names_of(element), "foreign") for element in around[:3])
        is_in_card = not home.cards.isdisjoint(around)
        width = picture.node.attrs.sget("width")
        is_small = width.isdecimal() and len(width) < len("100")
        if not (is_in_margin or is_of_agent or is_in_card or is_small):
            sources += [picture.node.attrs.sget(name) for name in ("data-src", "src")]
    photos = (one for one in sources if not is_icon(one) and not _NO_PHOTO.search(one))
    return next(filter(None, map(page.site.any_link, photos)), None)
