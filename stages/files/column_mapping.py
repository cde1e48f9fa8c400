"""Chooses among the columns that could be the price, the area or another standard one."""

import json
import math
from itertools import permutations
from statistics import median
from typing import Any

from stages.files.column_types import PRICES, Column, hints_at, named_in, states
from stages.parse import meanings
from stages.parse.cells import read_cell
from stages.parse.countries import customs
from stages.parse.labels import Label, read_label, split_words
from stages.parse.scanner import scan
from stages.parse.vocabulary import mentions
from stages.spec.errors import UsageError

Chosen = dict[str, Column]


class UnclearPriceError(UsageError):
    """No column could be the price, or several could."""

    def __init__(self, problem: str, likeliest: Column) -> None:
        line = f"columns: {{price: {json.dumps(likeliest.header, ensure_ascii=False)}}}"
        super().__init__(f"{problem}. Name it under this source, like this:\n    {line}")


def choose(chosen: Chosen, free: list[Column], priced: bool, country: str | None) -> Chosen:
    """Give each name that the user has not mapped to the column with the best claim."""
    claims: dict[str, list[Column]] = {}
    for column in sorted(free, key=_weakness):
        if column.label:
            claims.setdefault(column.label.field, []).append(column)
    prices = {name: claims.pop(name) for name in PRICES if name in claims}
    # Beside RESO's PropertySubType, only PropertyType tells a lease or land from a home for sale.
    if broader := [rival for rival in claims.get("property_type", [])[1:] if _sets_apart(rival)]:
        claims["category"] = broader
    chosen = {name: rivals[0] for name, rivals in claims.items()} | chosen
    unnamed = [column for column in free if not column.label]
    headings = [
        column
        for name, column in chosen.items()
        if name == "title" or (name == "description" and _vagueness(column)[1])  # "details"
    ]
    if "area" not in chosen and len(found := _last_resort("area", unnamed, headings, country)) == 1:
        chosen["area"] = found[0]
    if "price" in chosen:
        return chosen
    if priced:  # registers keep an empty column for the other kind of deal
        prices = {name: one for name, one in prices.items() if one[0].cells or name == "price"}
    is_found = chosen.keys() & PRICES or any(rivals[0].cells for rivals in prices.values())
    if priced and not is_found and (found := _last_resort("price", unnamed, headings, country)):
        prices = {"price": found}
    # Beside a plain price, a vague one ("value", "last sold price") is something else.
    best = min((_vagueness(rivals[0]) for rivals in prices.values()), default=None)
    return {
        name: _the_price(rivals, chosen.get("area"), country) if priced else rivals[0]
        for name, rivals in prices.items()
        if _vagueness(rivals[0]) == best
    } | chosen


def _vagueness(column: Column) -> tuple[bool, bool]:
    return not column.cells, column.label is not None and column.label.doubt >= 2


def _weakness(column: Column) -> tuple[Any, ...]:
    label = column.label or Label("")
    filled = round(len(column.cells) / (len(column.sample) or 1), 1)
    # A mostly empty "usable area" yields to a full "built area".
    is_sparse = filled < 0.5 and label.field == "area"
    # The longer name is the more exact one: "living area", "PropertySubType".
    exactness = len(column.header) if label.field in ("area", "property_type") else 0
    doubts = not column.cells, is_sparse, label.doubt
    return *doubts, filled < 0.3, not label.unit, -filled, -exactness


def _sets_apart(column: Column) -> bool:
    return any(
        meanings.deal(cell) or meanings.property_type(cell) not in (None, *meanings.HOMES)
        for cell in set(column.cells)
    ) or (column.label is not None and column.label.doubt == 0)


def _last_resort(
    field: str, unnamed: list[Column], headings: list[Column], country: str | None
) -> list[Column]:
    """Those with the field among other words (`obj_purchasePrice`), else with it in their cells."""
    if hinted := [column for column in unnamed if hints_at(field, column, country)]:
        # "obj_livingSpace" says more than "roof_area".
        exact = [one for one in hinted if field == "area" and _has_full_name(one, country)]
        found = exact[:1] or hinted
        return [one._replace(label=read_label(one.header, country, field)) for one in found]
    stating = [column for column in unnamed if states(field, column, country)]
    return stating or [one for one in headings if states(field, one, country)][:1]


def _has_full_name(column: Column, country: str | None) -> bool:
    return any(
        " " in term.text for _, term in mentions(split_words(column.header), "field", country)
    )


def _the_price(rivals: list[Column], area: Column | None, country: str | None) -> Column:
    """A rival that differs could be the price if its name is as plain or it is far larger."""
    local = [one for one in rivals if _currency(one) in (None, customs(country).currency)]
    if local and _vagueness(local[0]) == _vagueness(rivals[0]):  # "Price" beside "Price (USD)"
        rivals = local
    best, *others = _without_rates(rivals, area) if area else rivals
    for rival in others:
        rows = zip(_values("price", best), _values("price", rival), strict=True)
        ratio = median([other / own for own, other in rows if own and other] or [0])
        if ratio > 20 or (_vagueness(rival) == _vagueness(best) and abs(ratio - 1) > 0.001):
            raise UnclearPriceError(f"the price could be '{best.header}' or '{rival.header}'", best)
    return best


def _currency(column: Column) -> str | None:
    return column.label.unit if column.label else None


def _without_rates(rivals: list[Column], area: Column) -> list[Column]:
    """Leave out a "price" that is another's price per area, though that may be in thousands."""
    misfits = []
    for rate, whole in permutations(rivals[:4], 2):
        rows = zip(
            _values("price", rate), _values("area", area), _values("price", whole), strict=True
        )
        powers = [math.log10(a * b / price) for a, b, price in rows if min(a, b, price) > 0]
        power = round(median(powers or [0]))
        misfit = median(abs(one - power) for one in powers) if len(powers) > 1 else math.inf
        # A rate may go by another area of the home, but then only an exact fit shows a scale.
        if (power == 0 and misfit < 0.3) or (power >= 3 and misfit < 0.005):
            misfits.append((misfit, rate.at))
    return [one for one in rivals if not misfits or one.at != min(misfits)[1]]


def _values(field: str, column: Column) -> list[float]:
    return [read_cell(field, cell or "").value or 0 for cell in column.sample]


def no_price(columns: list[Column], country: str | None) -> UnclearPriceError:
    def promise(column: Column) -> tuple[bool, bool, float]:
        values = [found.value for cell in column.cells[:20] for found in scan(cell[:100])]
        is_hinted = bool(values) and "price" in named_in(column.header, country)
        return read_label(column.header, country) is None, is_hinted, median(values or [0])

    listed = ", ".join(f"'{column.header[:40]}'" for column in columns[:40])
    problem = f"no column was recognised as the price among {listed}"
    return UnclearPriceError(problem, max(columns, key=promise))
