"""Reads a column of prices, areas or counts, letting the whole column settle `1.250`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.listings.texts import by_shape, distinct
from stages.parse.cells import Reading, read_cell, stray_word
from stages.parse.countries import customs
from stages.parse.figures import Quantity
from stages.parse.numbers import decimal_mark, is_ambiguous, other_mark

# What a cell may also state that is worth keeping, by its role or kind.
_ASIDE = {"price": "fee", "area": "plot", "rooms": "bedrooms"}
_SIZED = ("price", "monthly_fee", "area", "lot_area")
_LARGEST_USUAL_AREA = 10_000


class Amounts(NamedTuple):
    # value, unit, period, role, problem; and aside, aside_unit, aside_period
    table: pd.DataFrame
    decimal: str | None  # the mark that the column was found or taken to use
    doubts: list[str]  # what had to be assumed


class _Group(NamedTuple):
    """Distinct texts that read alike, and the reading of the first."""

    places: np.ndarray
    text: str
    reading: Reading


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
    open_groups = [group for group in groups if _is_open(group.reading.quantity)]
    decimal, doubts = _proven_decimal(groups), []
    if open_groups:
        closed = [group for group in groups if not _is_open(group.reading.quantity)]
        local = usual_decimal or customs(country).decimal
        expected = decimal or local
        decimal = _settle(field, open_groups, closed, decimal, local, scale)
        # With nothing to go by, "1,250" is a thousand and more to anybody who writes it so.
        is_english = expected is None and decimal == "." and "," in open_groups[0].text
        reread = _read_groups(field, values, [one.places for one in open_groups], country, decimal)
        groups = closed + reread
        if decimal != expected and not is_english:
            doubts.append(
                f"'{reread[0].text}' could be read two ways, and was taken as "
                f"{reread[0].reading.value:g}. If that is wrong, set market.country or write such "
                "numbers without a thousands mark."
            )
    groups, usual_word = _without_odd_words(field, groups)
    if usual_word:
        doubts.append(f"has the unknown word '{usual_word}' after most numbers. It was ignored.")
    table = _tabulate(field, values, groups, places)
    return Amounts(table.set_axis(texts.index), decimal, doubts)


def _read_groups(
    field: str, texts: pa.Array, shapes: list[np.ndarray], country: str | None, decimal: str | None
) -> list[_Group]:
    def read(places: np.ndarray) -> _Group:
        text = texts[int(places[0])].as_py()
        return _Group(places, text, read_cell(field, text, country, decimal))

    groups = []
    for places in shapes:
        group = read(places)
        if len(places) == 1 or _speaks_for_its_shape(group):
            groups.append(group)
        else:
            groups.extend(map(read, places[:, None]))
    return groups


def _speaks_for_its_shape(group: _Group) -> bool:
    """False if other digits could change the reading, as when two amounts are compared."""
    found = [quantity for quantity in (group.reading.quantity, *group.reading.others) if quantity]
    if len({(quantity.kind, quantity.role) for quantity in found}) < len(found):
        return False
    if group.reading.quantity is None:
        # A range of bare numbers is one only if they are in order.
        is_kept = any({q.role, q.kind} & {*_ASIDE.values()} for q in found)
        return not is_kept and all(q.kind != "number" or q.role != "range" for q in found)
    return all(quantity.is_plain and _written(group.text, quantity) for quantity in found)


def _written(text: str, quantity: Quantity) -> str:
    """The number as the text spells it. Empty if Arrow could not read its digits."""
    written = text[quantity.digits_at : quantity.digits_at + len(quantity.digits)]
    signs = zip(written, quantity.digits, strict=True)
    return written if all(sign == folded or folded in "' " for sign, folded in signs) else ""


def _is_open(quantity: Quantity | None) -> bool:
    if quantity is None or not is_ambiguous(quantity.digits):
        return False
    return quantity.scale == 1 and not (quantity.kind == "money" and quantity.unit)


def _without_odd_words(field: str, groups: list[_Group]) -> tuple[list[_Group], str | None]:
    """An unknown word on nearly every value is its unit. On a few, it makes them unreadable."""
    strays = [
        stray_word(field, text, reading.quantity) if reading.quantity else None
        for _, text, reading in groups
    ]
    counts: Counter[str | None] = Counter()
    for group, stray in zip(groups, strays, strict=True):
        counts[stray] += len(group.places) if group.reading.quantity else 0
    usual = next((word for word, count in counts.items() if count > 0.9 * counts.total()), None)
    return [
        group if stray in (None, usual) else group._replace(reading=Reading(None, "unreadable"))
        for group, stray in zip(groups, strays, strict=True)
    ], usual


def _proven_decimal(groups: list[_Group]) -> str | None:
    votes: Counter[str | None] = Counter()
    for places, _, reading in groups:
        if reading.quantity and abs(reading.quantity.scale) == 1:
            votes[decimal_mark(reading.quantity.digits)] += len(places)
    return max(".,", key=votes.__getitem__) if votes["."] != votes[","] else None


def _settle(
    field: str,
    open_groups: list[_Group],
    closed: list[_Group],
    proven: str | None,
    local: str | None,
    scale: float,
) -> str:
    """The decimal mark by the column, else by the country, unless that makes the sizes absurd."""
    quantities = [group.reading.quantity for group in open_groups if group.reading.quantity]
    weights = [len(group.places) for group in open_groups]
    mark = str(_median([quantity.digits[-4] for quantity in quantities], weights))
    as_decimal = _median([int(quantity.digits[:-4]) for quantity in quantities], weights)
    if field == "number" or scale != 1 or quantities[0].unit in ("acre", "hectare"):
        return proven or local or "."
    if field not in _SIZED:
        return mark  # nobody has a thousand bathrooms
    if proven == mark:
        sizes = [
            (group.reading.value, len(group.places)) for group in closed if group.reading.value
        ]
        is_tiny = _median(*zip(*sizes, strict=True)) > 30 * as_decimal if sizes else False
        return other_mark(mark) if is_tiny and field != "lot_area" else mark
    if field == "area" and not proven and 1000 * as_decimal > _LARGEST_USUAL_AREA:
        is_a_few_large_ones = 10 * sum(weights) < sum(len(group.places) for group in closed)
        return mark if local == mark or not is_a_few_large_ones else other_mark(mark)
    return other_mark(mark)


def _median(values: Sequence[Any], weights: Sequence[int]) -> Any:
    return np.sort(np.repeat(values, weights))[sum(weights) // 2]


def _tabulate(
    field: str, texts: pa.Array, groups: list[_Group], places: np.ndarray
) -> pd.DataFrame:
    # One more of each than there are texts and groups: the last stands for a missing cell.
    value, aside = np.full((2, len(texts) + 1), np.nan)
    group_of = np.full(len(texts) + 1, len(groups))
    facts = []
    for number, group in enumerate(groups):
        group_of[group.places] = number
        main = group.reading.quantity
        other = next(
            (q for q in group.reading.others if _ASIDE.get(field, "") in (q.role, q.kind)), None
        )
        if main:
            value[group.places] = _values(texts, group, main)
        if other:
            aside[group.places] = _values(texts, group, other)
        facts.append((*_facts(main), *_facts(other)[:2], group.reading.problem))
    names = ["unit", "period", "role", "aside_unit", "aside_period", "problem"]
    rows = group_of[places]
    table = pd.DataFrame({"value": value[places], "aside": aside[places]})
    for name, column in zip(names, zip(*facts, [None] * len(names), strict=True), strict=True):
        table[name] = pd.array(pa.array(column, pa.large_string()).take(rows), "str")
    scales = [group.reading.quantity.scale if group.reading.quantity else 1 for group in groups]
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
