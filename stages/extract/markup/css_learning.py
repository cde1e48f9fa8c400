"""Writes CSS selectors for cards, and for the column that holds each field.

Selectors are proposed from where the cards' votes stand, and tested by running them on every
card. So a field is decided once for a whole column, and what is kept is known to work.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from stages.extract.markup.attributes import icon_name
from stages.extract.markup.candidates import IN_PROSE, Candidate
from stages.extract.markup.outline import Element, TextNode
from stages.extract.markup.page_index import PageIndex, tag_path, with_ancestors
from stages.extract.page import read_quantity
from stages.extract.selectors import lines_of, parse_selector, select_in_card
from stages.extract.values import FIGURE_FIELDS, is_bare, value_in

BY_POSITION = ":root"  # starts a selector that holds only for the page that it was written for
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_UNIQUE_NUMBER = re.compile(r"\d{4}")  # as in the class `post-48200`
_WORDS = re.compile(r"""[^\d"'\\]+""")
_NAMING_ATTRIBUTES = ("itemprop", "data-testid", "data-test", "data-cy", "data-qa", "data-label")
_MOST_CLASSES = 3  # of one element that are tried
_MOST_ANCESTORS = 10  # in a selector for cards
_MOST_QUERIES = 4  # in one field's selector
_MOST_FIGURES = 4  # in one text
_VOTES_TRIED = 3  # from which queries are proposed, in each round
_FEW_VOTES = 1 / 3  # of the cards
_MOST_CARDS = 60  # on which queries are tested
# A value in a card that did not vote may be one that the card alone could not explain, or another
# fact that has moved into that place.
_COST_OF_UNVOTED = 0.5


def selector_for_cards(cards: list[Element], others: list[Element], index: PageIndex) -> str:
    """CSS for these cards and any like them in their lists, but for none of the `others`."""
    by_path = defaultdict(list)
    for card in cards:
        by_path[tag_path(card)].append(card)
    groups = defaultdict(list)
    for path, alike in by_path.items():
        share_a_class = bool(set.intersection(*(set(_classes(card)) for card in alike)))
        for card in alike:
            groups[path, None if share_a_class else tuple(_classes(card)[:1])].append(card)
    wanted, known = set(cards), {*cards, *others}
    around_cards = with_ancestors(card.parent for card in known)
    lists = {card.parent for card in cards}

    def is_unwanted(element: Element | None, path: tuple[str, ...]) -> bool:
        if element in wanted or element is None:
            return False
        is_inside_card = not known.isdisjoint(element.lineage())
        is_elsewhere = element.parent not in lists or tag_path(element) != path
        return is_inside_card or element in around_cards or is_elsewhere

    selectors = []
    for (path, _), group in groups.items():
        for css in _card_selectors(group):
            found = {index.outline.elements.get(node.mem_id) for node in index.page.tree.css(css)}
            if found.issuperset(group) and not any(is_unwanted(one, path) for one in found):
                selectors.append(css)
                break
    return " or ".join(dict.fromkeys(selectors))


def _card_selectors(cards: list[Element]) -> Iterator[str]:
    """From the shortest to the most exact. The last names each card by its position."""
    levels = list(zip(*(card.lineage(_MOST_ANCESTORS) for card in cards), strict=True))
    for most_classes in (1, 2 * _MOST_CLASSES):
        steps = [_shared_step(level, most_classes) for level in levels]
        for condition in ("", ":has(a[href])"):
            for length in range(1 if "." in steps[0] else 2, len(steps) + 1):
                yield " > ".join(reversed(steps[:length])) + condition
    lineages = (reversed(card.lineage()) for card in cards)
    yield ", ".join(" > ".join([BY_POSITION, *map(_positional_step, one)]) for one in lineages)


def _shared_step(elements: tuple[Element, ...], most_classes: int) -> str:
    first = elements[0]
    identifier = first.node.id or ""
    if len(set(elements)) == 1 < len(elements) and _is_stable(identifier):
        return f"{_tag(first)}#{identifier}"
    shared = [name for name in _classes(first) if all(name in _classes(one) for one in elements)]
    return ".".join([_tag(first), *shared[:most_classes]])


def _tag(element: Element) -> str:
    return element.tag if _PLAIN_NAME.fullmatch(element.tag) else "*"


def _is_stable(name: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(name)) and not _UNIQUE_NUMBER.search(name)


def _classes(element: Element) -> list[str]:
    return list(filter(_is_stable, element.node.attrs.sget("class").split()))


def _positional_step(element: Element) -> str:
    position, node = 1, element.node.prev
    while node:
        position += node.is_element_node
        node = node.prev
    return f"{_tag(element)}:nth-child({position})"


@dataclass
class Column:
    """The queries for one field, and how many cards' votes they contradict."""

    queries: list[str]
    disputed: int = 0  # cards that voted for a value which the queries do not give


def learn_column(
    field: str, cards: list[Element], votes: list[Candidate | None], index: PageIndex
) -> Column:
    """Take the query that most votes agree with, then another for the cards that it leaves out."""
    pending = dict(zip(cards, votes, strict=True))
    is_rare = sum(vote is not None for vote in votes) < _FEW_VOTES * len(cards)
    column = Column([])
    while len(column.queries) < _MOST_QUERIES:
        sample = dict(list(pending.items())[:: 1 + len(pending) // _MOST_CARDS])
        voters = [(card, vote) for card, vote in sample.items() if vote]
        is_outside_column = bool(column.queries) and field in FIGURE_FIELDS
        if (is_rare or is_outside_column) and field not in ("price", "coordinates"):
            # A guess from a sentence that few cards share is too often about something else.
            voters = [(card, vote) for card, vote in voters if vote.penalty < IN_PROSE - 1]
        if not (query := _best_query(field, voters, sample, index)):
            break
        if field in ("price", "area") and _needs_wording(query, [vote for _, vote in voters]):
            query += " as stated"
        column.queries.append(query)
        for card in list(pending):
            if (value := run(field, query, card, index)) and (vote := pending.pop(card)):
                column.disputed += not agree(field, value, vote.value, index.country)
    column.disputed += sum(vote is not None for vote in pending.values())
    return column


def _needs_wording(query: str, votes: list[Candidate]) -> bool:
    """A query by tags alone may reach a postal code. Its column shows that figures have units."""
    is_loose = not re.search(r'[.\["]| as ', query)
    return is_loose and sum(is_bare(vote.text) for vote in votes) <= len(votes) / 10


def _best_query(
    field: str,
    voters: list[tuple[Element, Candidate]],
    cards: dict[Element, Candidate | None],
    index: PageIndex,
) -> str | None:
    """A query scores 1 for each card whose vote it gives, and loses for each other value."""
    scores: dict[str, float] = {}
    for source, source_vote in voters[:: 1 + len(voters) // _VOTES_TRIED]:
        for query in (
            one for one in queries_for(field, source, source_vote, index) if one not in scores
        ):
            scores[query] = 0
            for card, vote in cards.items():
                if (value := run(field, query, card, index)) and vote:
                    scores[query] += 1 if agree(field, value, vote.value, index.country) else -1
                elif value:
                    scores[query] -= _COST_OF_UNVOTED
            if scores[query] >= len(voters):
                return query
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] > 0 else None


def run(field: str, query: str, card: Element, index: PageIndex) -> str | None:
    return select_in_card(
        field, parse_selector(field, query)[0], card.node, index.site, index.country
    )


def agree(field: str, value: str, vote: str, country: str | None) -> bool:
    if value == vote:
        return True
    if field not in FIGURE_FIELDS:
        return value == value_in(field, vote, country)
    kind = {"full_baths": "bathrooms", "half_baths": "bathrooms"}.get(field, field)
    one, other = (read_quantity(kind, text, country) for text in (value, vote))
    if one is None or other is None:  # "on request", or a range
        return one is other
    return (one.value, one.unit, one.period) == (other.value, other.unit, other.period)


def queries_for(field: str, card: Element, vote: Candidate, index: PageIndex) -> Iterator[str]:
    """The queries that give the vote in its own card, those that rest on a name first."""
    around_vote = vote.element.lineage()
    levels_up, scope = next((n, one) for n, one in enumerate(card.lineage()) if one in around_vote)
    prefix = "../" * levels_up
    unit = "number" if vote.attribute == "id" else vote.unit
    # A figure may go on in the next element, as in <b>85</b> <i>m²</i>.
    holders = around_vote[: around_vote.index(scope) + 1][: 3 if vote.node else 1]
    ways = [(holder, f"@{vote.attribute}" if vote.attribute else "") for holder in holders]
    lines = lines_of(vote.element.node) if vote.node and vote.element.length > 1 else []
    if vote.node and vote.node.text in lines:
        ways.insert(1, (vote.element, f"@line{lines.index(vote.node.text) + 1}"))
    caption = vote.node.caption if vote.node else None
    targets = [
        prefix + (css if levels_up or css != ":scope" or not reading else "") + reading
        for paths_to in (_named_paths, _structural_paths)
        for holder, reading in ways
        for css in paths_to(holder, scope, caption)
    ]
    # Only where the wording does not lead to the figure is it taken by its place in the text.
    places = range(1, _MOST_FIGURES + 1) if field in FIGURE_FIELDS else ()
    for suffix in (
        f" as {unit}" if unit else "",
        *(f" as figure{place} {unit}".rstrip() for place in places),
    ):
        is_reached = False
        for query in dict.fromkeys(target + suffix for target in targets):
            value = run(field, query, card, index)
            if value and agree(field, value, vote.value, index.country):
                is_reached = True
                yield query
        if is_reached:
            return


def _named_paths(element: Element, card: Element, caption: TextNode | None) -> Iterator[str]:
    """By the caption or icon beside it, or by an attribute or class of its own or around it."""
    is_price = any(one.label and one.label.field == "price" for one in element.lineage(2))
    if caption and card in caption.element.lineage() and not is_price:  # "Rent" may be "Sale" next
        yield from _paths_from_caption(element, caption)
    below = ""
    for level in list(takewhile(lambda one: one is not card, element.lineage()))[:3]:
        yield from (step + below for step in _named_steps(level))
        below = f" > {_tag(level)}{below}"


def _structural_paths(element: Element, card: Element, _caption: TextNode | None) -> Iterator[str]:
    """By tags and positions, starting from the nearest named ancestors and from the card."""
    levels = list(takewhile(lambda one: one is not card, element.lineage()))
    for depth in sorted({1, 2, 3, len(levels)} & set(range(1, len(levels) + 1))):
        starts = _named_steps(levels[depth])[:1] if depth < len(levels) else [":scope"]
        tags = [_tag(level) for level in reversed(levels[:depth])]
        positions = [_positional_step(level) for level in reversed(levels[:depth])]
        for start in starts:
            yield " > ".join([start, *tags])
            for at in reversed(range(max(0, depth - 3), depth)):
                yield " > ".join([start, *tags[:at], positions[at], *tags[at + 1 :]])
            yield " > ".join([start, *positions])
    yield _tag(element) if levels else ":scope"


def _named_steps(element: Element) -> list[str]:
    """Selectors for one element. The attribute that labelled it comes first."""
    attributes, tag = element.node.attributes, _tag(element)
    steps = []
    for name in dict.fromkeys((element.labelled_by, *_NAMING_ATTRIBUTES)):
        value = attributes.get(name) or ""
        words = max(_WORDS.findall(icon_name(value) or value), key=len, default="").strip()
        if words and name != "class" and words.isprintable() and " or " not in words:
            attribute = name.replace(":", "\\:")
            operator = "=" if words == value else "*="
            steps += [f'{tag}[{attribute}{operator}"{words}"]'] if _is_stable(name[-4:]) else []
    # A longer class name is more likely to name the content than its style.
    classes = sorted(_classes(element), key=len, reverse=True)
    steps += [f"{tag}.{name}" for name in classes[:_MOST_CLASSES]]
    return steps + [".".join([tag, *classes])] * (len(classes) > 1)


def _paths_from_caption(value: Element, caption: TextNode) -> Iterator[str]:
    around_value, around_caption = value.lineage(), caption.element.lineage()
    shared = next(element for element in around_value if element in around_caption)
    value_side = around_value[: around_value.index(shared)]
    caption_side = around_caption[: around_caption.index(shared)]
    down = "".join(f" > {_tag(element)}" for element in reversed(value_side[:-1]))
    words = max(_WORDS.findall(caption.text), key=len, default="").strip()
    tests = [f':contains("{words}")'] if words and words.isprintable() else []
    steps = [_tag(caption.element) + test for test in tests] or _named_steps(caption.element)
    for step in steps:
        if not caption_side:  # the caption is written directly in the element around the value
            own = step.replace(":contains", ":contains-own")
            yield f"{own} > {_tag(value_side[-1])}{down}" if value_side else own
            continue
        for element in caption_side[1:]:
            step = f"{_tag(element)}:has(> {step})"
        if not value_side:
            yield f"{_tag(shared)}:has(> {step})"
        elif caption.index < value.start:
            yield f"{step} + {_tag(value_side[-1])}{down}"
        else:
            yield f"{_tag(value_side[-1])}:has(+ {step}){down}"
