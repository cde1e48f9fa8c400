"""Reads a column of prices, areas or counts, letting the whole column settle `1.250`."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.normalize.decimal_separator import Evidence, decimal_for
from stages.parse.cells import ParsedCell, read_cell, stray_word
from stages.parse.countries import country_defaults
from stages.parse.figures import Quantity
from stages.parse.numbers import decimal_mark, is_ambiguous
from stages.parse.vectorized import by_shape, distinct

# What a cell may also state that is worth keeping, by its role or kind.
_SECOND = {"price": "fee", "area": "plot", "rooms": "bedrooms"}
AMBIGUOUS = "could be read two ways"
_RARE = 0.1  # ambiguous texts, as a share of the others
_NEARLY_ALL = 0.9  # of a column's numbers have the same unknown word, if that is their unit
_SLIPS = 0.05  # a decimal mark used by fewer texts than this share of the ambiguous ones is a slip
_PLAINLY_A_PRICE = 10_000  # no count, door number or size is so large
_LETTERS_IN_A_UNIT = 3  # more letters beside a bare number are words


class Amounts(NamedTuple):
    # value, unit, period, role, is_scaled, problem; and second, second_unit, second_period
    table: pd.DataFrame
    decimal: str | None  # the mark that the column was found or taken to use
    warnings: list[str]  # what had to be assumed


class _Group(NamedTuple):
    """Distinct texts that read alike, and what the first of them was read as."""

    places: np.ndarray
    text: str
    parsed: ParsedCell


def read_amounts(
    field: str,
    texts: pd.Series,
    country: str | None,
    usual_decimal: str | None = None,
    scale: float = 1,
) -> Amounts:
    """`usual_decimal` is what such a column used before; `scale` is what multiplies it later."""
    values, places = distinct(texts)
    groups = _read_groups(field, values, list(by_shape(values)), country, None)
    undecided = [group for group in groups if _is_ambiguous(group.parsed.quantity)]
    groups = [group for group in groups if not _is_ambiguous(group.parsed.quantity)]
    # Under "in thousands", a cell with a magnitude or an area unit of its own is on another scale.
    comparable = [group for group in groups if scale == 1 or not _has_own_scale(group)]
    evidence = Evidence(
        proven=_proven_decimal(groups, undecided if field == "price" else []),
        local=usual_decimal or country_defaults(country).decimal,
        typical=_typical(comparable) if undecided else None,
        is_rare=_count(undecided) < _RARE * _count(groups),
        is_scaled=scale != 1,
    )
    taken: Counter[str] = Counter()
    for group in undecided:
        number = group.parsed.quantity
        if number and (mark := decimal_for(field, number, evidence)):
            groups += _read_groups(field, values, [group.places], country, mark)
            taken[mark] += len(group.places)
        else:
            groups.append(group._replace(parsed=ParsedCell(None, AMBIGUOUS)))
    decimal = evidence.proven or max(taken, key=taken.__getitem__, default=None)
    groups = _with_likeliest_magnitudes(field, groups, country)
    groups, usual_word = _without_unknown_words(field, groups)
    warnings = [f"has the unknown word '{usual_word}' after most numbers. It was ignored."]
    table = _tabulate(field, values, groups, places)
    return Amounts(table.set_axis(texts.index), decimal, warnings if usual_word else [])


def _read_groups(
    field: str, texts: pa.Array, shapes: list[np.ndarray], country: str | None, decimal: str | None
) -> list[_Group]:
    """Parse one text of each shape, or each of its texts where the digits matter."""

    def read(places: np.ndarray) -> _Group:
        text = texts[int(places[0])].as_py()
        return _Group(places, text, read_cell(field, text, country, decimal))

    groups = []
    for places in shapes:
        group = read(places)
        if len(places) == 1 or _holds_for_its_shape(group):
            groups.append(group)
        else:
            groups.extend(map(read, places[:, None]))
    return groups


def _holds_for_its_shape(group: _Group) -> bool:
    """Whether other digits would be read the same way. Not so where two amounts are compared."""
    found = [quantity for quantity in (group.parsed.quantity, *group.parsed.others) if quantity]
    if len({(quantity.kind, quantity.role) for quantity in found}) < len(found):
        return False
    if group.parsed.quantity is None:
        # A range of bare numbers is one only if they are in order.
        is_kept = any({q.role, q.kind} & {*_SECOND.values()} for q in found)
        return not is_kept and all(q.kind != "number" or q.role != "range" for q in found)
    return all(quantity.is_plain and _written(group.text, quantity) for quantity in found)


def _written(text: str, quantity: Quantity) -> str:
    """The number as the text spells it. Empty if Arrow could not read its digits."""
    written = text[quantity.digits_at : quantity.digits_at + len(quantity.digits)]
    signs = zip(written, quantity.digits, strict=True)
    return written if all(sign == folded or folded in "' " for sign, folded in signs) else ""


def _is_ambiguous(quantity: Quantity | None) -> bool:
    if quantity is None or not is_ambiguous(quantity.digits):
        return False
    return quantity.scale == 1 and not (quantity.kind == "money" and quantity.unit)


def _has_own_scale(group: _Group) -> bool:
    found = group.parsed.quantity
    return found is not None and (found.scale != 1 or found.kind == "area")


def _without_unknown_words(field: str, groups: list[_Group]) -> tuple[list[_Group], str | None]:
    """An unknown word on nearly every value is its unit. On a few, it makes them unreadable."""
    strays = [
        stray_word(field, text, parsed.quantity) if parsed.quantity else None
        for _, text, parsed in groups
    ]
    counts: Counter[str | None] = Counter()
    for group, stray in zip(groups, strays, strict=True):
        counts[stray] += len(group.places) if group.parsed.quantity else 0
    usual = next(
        (word for word, count in counts.items() if count > _NEARLY_ALL * counts.total()), None
    )
    marked = (g for g in groups if g.parsed.quantity and g.parsed.quantity.kind != "number")
    expects_units = field in ("price", "area") and _count(marked) > counts.total() / 2
    return [
        group._replace(parsed=ParsedCell(None, "unreadable"))
        if stray not in (None, usual) or (expects_units and _is_in_prose(group))
        else group
        for group, stray in zip(groups, strays, strict=True)
    ], usual


def _is_in_prose(group: _Group) -> bool:
    """A bare number among words, as in "Call 0412 345 678" or "Flat 2+kk"."""
    found = group.parsed.quantity
    if not found or found.kind != "number" or found.scale != 1:
        return False
    # Words after a large number are harmless: "450000 negotiable".
    words = group.text[: found.start] if found.value >= _PLAINLY_A_PRICE else group.text
    return sum(map(str.isalpha, words)) > _LETTERS_IN_A_UNIT


def _count(groups: Iterable[_Group]) -> int:
    return sum(len(group.places) for group in groups)


def _proven_decimal(groups: list[_Group], undecided: list[_Group]) -> str | None:
    """The decimal mark that the column's unambiguous numbers use, if they agree."""
    votes: Counter[str | None] = Counter()
    for places, _, parsed in groups:
        if parsed.quantity and abs(parsed.quantity.scale) == 1:
            votes[decimal_mark(parsed.quantity.digits)] += len(places)
    if votes["."] == votes[","]:
        return None
    mark = max(".,", key=votes.__getitem__)
    # One price of "850.00" among hundreds like "640.000" is a slip.
    against = _count(group for group in undecided if mark in group.text)
    return mark if votes[mark] > _SLIPS * against else None


def _typical(groups: list[_Group]) -> float | None:
    """The median value of the groups' texts."""
    valued = [group for group in groups if group.parsed.value]
    values = [group.parsed.value or 0 for group in valued]
    weights = [len(group.places) for group in valued]
    return float(np.median(np.repeat(values, weights))) if valued else None


def _with_likeliest_magnitudes(
    field: str, groups: list[_Group], country: str | None
) -> list[_Group]:
    """Read "1.200 million" as a billion only where other prices are near that."""
    typical = _typical(groups) or 0

    def nearest(group: _Group) -> _Group:
        found = group.parsed.quantity
        if not found or found.scale <= 1 or not is_ambiguous(found.digits) or typical <= 0:
            return group
        alternatives = [read_cell(field, group.text, country, mark) for mark in ".,"]
        best = min(alternatives, key=lambda one: abs(math.log((one.value or 1e-9) / typical)))
        return group._replace(parsed=best)

    return list(map(nearest, groups))


def _tabulate(
    field: str, texts: pa.Array, groups: list[_Group], places: np.ndarray
) -> pd.DataFrame:
    """A row for each cell of the column, whose text is at its place among the distinct `texts`."""
    # One more of each than there are texts and groups: the last stands for a missing cell.
    value, second = np.full((2, len(texts) + 1), np.nan)
    group_of = np.full(len(texts) + 1, len(groups))
    facts = []
    for number, group in enumerate(groups):
        group_of[group.places] = number
        main = group.parsed.quantity
        seconds = (q for q in group.parsed.others if _SECOND.get(field, "") in (q.role, q.kind))
        other = next((q for q in seconds if q.is_plain or not q.digits), None)
        if main:
            value[group.places] = _values(texts, group, main)
        if other:
            second[group.places] = _values(texts, group, other)
        facts.append((*_facts(main), *_facts(other)[:2], group.parsed.problem))
    names = ["unit", "period", "role", "second_unit", "second_period", "problem"]
    rows = group_of[places]
    table = pd.DataFrame({"value": value[places], "second": second[places]})
    for name, column in zip(names, zip(*facts, [None] * len(names), strict=True), strict=True):
        table[name] = pd.array(pa.array(column, pa.large_string()).take(rows), "str")
    scales = [group.parsed.quantity.scale if group.parsed.quantity else 1 for group in groups]
    table["is_scaled"] = (np.abs([*scales, 1]) != 1)[rows]
    return table


def _facts(quantity: Quantity | None) -> tuple[str | None, ...]:
    return (quantity.unit, quantity.period, quantity.role) if quantity else (None, None, None)


def _values(texts: pa.Array, group: _Group, quantity: Quantity) -> np.ndarray | float:
    """Cut the number from the same place in each text of the group."""
    if len(group.places) == 1 or not quantity.digits:
        return quantity.value
    start, written = quantity.digits_at, _written(group.text, quantity)
    numbers = pc.utf8_slice_codeunits(texts.take(group.places), start, start + len(written))
    for sign, folded in set(zip(written, quantity.digits, strict=True)):
        if folded in ".,' " and folded != quantity.decimal:
            numbers = pc.replace_substring(numbers, sign, "")
    if quantity.decimal and "," in quantity.digits:
        numbers = pc.replace_substring(numbers, ",", ".")
    values = numbers.cast(pa.float64()).to_numpy()
    return values if quantity.scale == 1 else np.round(values * quantity.scale, 6)
