"""Traces the values of a card that was read in full back to the parts of its HTML."""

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

Rule = Callable[[list[str], Site], str | None]  # a value from a card's parts
Source = Callable[[list[str]], str]

_CHECKED = ("date", "property_type", "status", "currency", "id")  # not any text will do for these
_IN_THE_GIST = ("deal", "property_type")  # so the same for all the cards of a stencil
_LONGEST_UNIT = 12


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
        (rank, source, source(parts))
        for rank, kind in ((0, single), (3, joined))
        for source in kind
    ]
    traced: dict[str, list[Rule]] = {}
    for name, value in values.items():
        word = value.split()[0].lower()
        ranked = [
            (rank + extra, rule)
            for rank, source, text in sources
            if word in text.lower() or (name == "url" and not rank and text and text[-9:] in value)
            for extra, rule in _rules(name, value, source, text, country)
            if rule(parts, site) == value
        ]
        simplest = min((rank for rank, _ in ranked), default=0)
        traced[name] = [rule for rank, rule in ranked if rank == simplest]
        if name in _IN_THE_GIST and not traced[name]:
            traced[name] = [_constant(value)]
    return traced


def _rules(
    name: str, value: str, source: Source, text: str, country: str | None
) -> Iterator[tuple[int, Rule]]:
    """The ways in which a source, whose text is given, might yield a value, each with its rank."""
    if name == "url":
        yield 0, lambda parts, site: site.listing_link(source(parts))
    elif name == "address" or (name in PLACES and text != value):
        yield 1, lambda parts, _: split_place(source(parts), country).get(name)
        yield (
            2,
            lambda parts, _: split_place(place_in_title(source(parts), country), country).get(name),
        )
    elif name in _CHECKED:
        yield 0, lambda parts, _: _checked(name, source(parts), country)
        yield 1, lambda parts, _: _checked(name, _inline(source(parts), country), country)
        yield 2, lambda parts, _: (number := NUMBER_AT_END.search(source(parts))) and number[0]
    elif value.startswith(text) and len(unit := value[len(text) :]) < _LONGEST_UNIT:
        if not any(map(str.isdecimal, unit.replace("m2", ""))):
            yield bool(unit), lambda parts, _: source(parts) + unit
    else:
        reading = read_text(text, country)
        for at, figure in enumerate(reading.figures):
            if figure.field in (name, None) or name == "price":
                yield 0 if reading.is_terse else 2, _figure(source, at, country)


def _part(at: int) -> Source:
    return lambda parts: plain(parts[at])


def _joined(places: list[int], separator: str) -> Source:
    return lambda parts: separator.join([plain(parts[at]) for at in places])


def _constant(value: str) -> Rule:
    return lambda _parts, _site: value


def _figure(source: Source, at: int, country: str | None) -> Rule:
    spans: dict[bytes, slice] = {}  # a figure's place does not depend on its digits

    def rule(parts: list[str], _site: Site) -> str:
        text = source(parts)
        if (key := masked(text)) not in spans:
            figures = read_text(text, country).figures[at : at + 1]
            spans[key] = slice(figures[0].start, figures[0].end) if figures else slice(0)
        return text[spans[key]]

    return rule


@lru_cache(maxsize=4096)
def _checked(name: str, text: str, country: str | None) -> str | None:
    return next((value for _, _, value in claims_of(Label(name), text, country)), None)


def _inline(text: str, country: str | None) -> str:
    inline = read_text(text, country).inline
    return inline[1] if inline else ""
