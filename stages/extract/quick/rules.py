"""Traces the values of a card that was read in full back to the parts of its HTML."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from stages.extract.links import Site
from stages.extract.markup.card import NUMBER_AT_END
from stages.extract.names import PLACES
from stages.extract.page import Listing
from stages.extract.places import place_in_title, split_place
from stages.extract.quick.gists import masked, plain
from stages.extract.texts import read_text
from stages.extract.values import claims_of
from stages.parse.labels import Label

Rule = Callable[[list[str], Site], str]  # a value from a card's parts, or ""

_CHECKED = ("date", "property_type", "status", "currency")  # not any text will do for these
_IN_THE_GIST = ("deal", "property_type")  # so the same for all the cards of a stencil
_UNIT = re.compile(r" (?:m2|\D{1,12})")  # which a caption adds to a bare number


def trace(
    values: Listing,
    parts: list[str],
    texts: list[int],
    attributes: list[int],
    site: Site,
    country: str | None,
) -> dict[str, list[Rule]]:
    """For each field, the rules of the simplest kind that give its value. There may be none."""
    written = [at for at in texts if parts[at].strip()]
    single = [_part(at) for at in (*written, *attributes)]
    joined = [
        _joined(written[first : first + count], separator)
        for count in (2, 3)
        for first in range(len(written) - count + 1)
        for separator in (" ", ", ")
    ]
    sources = [
        (rank, rule, rule(parts, site))
        for rank, kind in ((0, single), (3, joined))
        for rule in kind
    ]
    traced: dict[str, list[Rule]] = {}
    for name, value in values.items():
        word = value.split()[0].lower()
        ranked = [
            (rank + extra, rule)
            for rank, source, text in sources
            if text and (word in text.lower() or (name == "url" and text[-9:] in value))
            for extra, rule in _rules(name, value, source, text, country)
            if rule(parts, site) == value
        ]
        simplest = min((rank for rank, _ in ranked), default=0)
        traced[name] = [rule for rank, rule in ranked if rank == simplest]
        if name in _IN_THE_GIST and not traced[name]:
            traced[name] = [_constant(value)]
    return traced


def _rules(
    name: str, value: str, source: Rule, text: str, country: str | None
) -> Iterator[tuple[int, Rule]]:
    """The ways in which a source, whose text is given, might yield a value, each with its rank."""

    def then(change: Callable[[str], str | None]) -> Rule:
        return lambda parts, site: change(source(parts, site)) or ""

    if name == "url":
        yield 0, lambda parts, site: site.listing_link(source(parts, site)) or ""
    elif name in _CHECKED:
        yield 0, then(lambda text: _checked(name, text, country))
        yield 1, then(lambda text: _checked(name, _inline(text, country), country))
    elif text == value:
        yield 0, source
    elif name in PLACES:
        yield 1, then(lambda text: split_place(text, country).get(name))
        yield 2, then(lambda text: split_place(place_in_title(text, country), country).get(name))
    elif name == "id":
        yield 1, then(lambda text: _inline(text, country))
        yield 2, then(lambda text: "".join(NUMBER_AT_END.findall(text)))
    elif value.startswith(text) and _UNIT.fullmatch(unit := value[len(text) :]):
        yield 1, then(lambda text: text + unit)
    else:
        reading = read_text(text, country)
        for at, figure in enumerate(reading.figures):
            if figure.field in (name, None) or name == "price":
                yield 0 if reading.is_terse else 2, then(_figure(at, country))


def _part(at: int) -> Rule:
    return lambda parts, _: plain(parts[at])


def _joined(places: list[int], separator: str) -> Rule:
    return lambda parts, _: separator.join([plain(parts[at]) for at in places])


def _constant(value: str) -> Rule:
    return lambda _parts, _site: value


def _figure(at: int, country: str | None) -> Callable[[str], str]:
    spans: dict[bytes, slice] = {}  # a figure's place does not depend on its digits

    def cut(text: str) -> str:
        if (key := masked(text)) not in spans:
            figures = read_text(text, country).figures[at : at + 1]
            spans[key] = slice(figures[0].start, figures[0].end) if figures else slice(0)
        return text[spans[key]]

    return cut


@lru_cache(maxsize=4096)
def _checked(name: str, text: str, country: str | None) -> str | None:
    return next((value for _, _, value in claims_of(Label(name), text, country)), None)


def _inline(text: str, country: str | None) -> str:
    inline = read_text(text, country).inline
    return inline[1] if inline else ""
