"""Gives each of a file's columns its name, and leaves out those that are not kept."""

import re
from collections.abc import Iterable

from stages.files.column_mapping import Chosen, choose_columns
from stages.files.column_types import Column, is_row_number, labelled
from stages.files.grid import is_known_header
from stages.files.personal import without_personal
from stages.files.price_column import no_price
from stages.files.price_evidence import rank_correlation
from stages.parse.cells import is_missing, read_cell
from stages.parse.field_names import (
    GUESS,
    PARTS,
    PRICES,
    field_of_name,
    label_as,
    plain_name,
)
from stages.parse.vocabulary import match_key
from stages.spec.columns import RESERVED
from stages.spec.errors import UsageError, suggestion

_FIGURE = re.compile(r"\b(?!1[.,]?000\b)[1-9]")  # but not "m2" or "in 1,000"
_LARGEST_IN_A_HEADER = 3000  # a larger number is a price, not a year or a unit
_NO_AREA = 'no column was recognised as the area. If one is, add `columns: {area: "its header"}`.'


def sampled_columns(headers: list[str], samples: list[list[str | None]]) -> list[Column]:
    """The columns, whose `cells` leave out any row of units below the headers."""
    first = int(is_header_row(sample[0] for sample in samples))
    filled = [
        [cell for cell in sample[first:] if cell and not is_missing(cell[:100])]
        for sample in samples
    ]
    most = max(map(len, filled), default=0) or 1
    return [
        Column(position, " ".join(header.split()), sample, cells, len(cells) / most)
        for position, (header, sample, cells) in enumerate(
            zip(headers, samples, filled, strict=True)
        )
    ]


def name_columns(
    columns: list[Column], mapping: dict[str, str], priced: bool, country: str | None
) -> tuple[Chosen, Chosen]:
    """The columns for standard fields and their parts, and the user's own, each by its name."""
    mapped = {name: _mapped(name, header, columns, country) for name, header in mapping.items()}
    taken = {column.position for column in mapped.values()}
    free = [labelled(column, country) for column in columns if column.position not in taken]
    free = [column for column in without_personal(free) if not is_row_number(column)]
    chosen = choose_columns(mapped, free, priced, country)
    if priced and _lacks_headers(chosen, columns):
        raise UsageError("its first row holds a listing. Add a row of headers: price, area, ...")
    if priced and not chosen.keys() & PRICES:
        raise no_price(free or columns, chosen.get("area"), country)

    taken = {column.position for column in chosen.values()}
    extras: Chosen = {}
    for column in free:
        if column.position not in taken and column.cells:
            extras[_unused(plain_name(column.header, column.position), set(extras))] = column
    return dict(sorted(chosen.items(), key=lambda item: item[1].position)), extras


def is_header_row(row: Iterable[str | None]) -> bool:
    """Whether the row has no figures, and names a price or an area or their units."""
    cells = [cell[:100] for cell in row if cell]
    if any(map(_FIGURE.search, cells)):
        return False
    labels = filter(None, map(field_of_name, cells))
    return any(label.field in (*PRICES, "area") and label.penalty < GUESS for label in labels)


def with_subheaders(headers: list[str], below: list[str | None], country: str | None) -> list[str]:
    """Join two rows of headers, in which a merged "Area" spans "Plot" and "Built"."""
    has_spans = any(sub and not own.strip() for own, sub in zip(headers, below, strict=True))
    if not has_spans or not is_header_row(below):
        return headers
    joined, above = [], ""
    for own, sub in zip(headers, below, strict=True):
        above = own.strip() or above
        names = (f"{above} {sub}", sub) if sub else (own,)
        known = (name for name in names if is_known_header(name, country))
        joined.append(next(known, names[0]))
    return joined


def area_warnings(chosen: Chosen) -> list[str]:
    """Say if there is no area, or if the prices of one market do not rise with it."""
    if "area" not in chosen:
        return [_NO_AREA]
    price, area = chosen.get("price"), chosen["area"]
    is_one_market = not chosen.keys() & {"deal", "status", "price_unit", "area_unit"}
    rise = rank_correlation(price, area) if price and is_one_market else None
    if price is None or rise is None or rise > 0 or price.position == area.position:
        return []
    return [
        f"'{price.header}' does not rise with '{area.header}'. If it is a price per area, or that "
        "is not the floor area, name the right one under `columns:`."
    ]


def _lacks_headers(chosen: Chosen, columns: list[Column]) -> bool:
    prices = [chosen[name] for name in PRICES if name in chosen]
    suspects = [column for column in prices or columns if not field_of_name(column.header)]
    amounts = (read_cell("price", column.header).value or 0 for column in suspects)
    return max(amounts, default=0) > _LARGEST_IN_A_HEADER


def _unused(name: str, used: set[str]) -> str:
    """The name, with `_other` or a number added if it is taken."""
    taken = {*used, *RESERVED, *PARTS, "list_price"}
    candidates = (name, f"{name}_other", *(f"{name}_{n}" for n in range(3, len(used) + 4)))
    return next(new for new in candidates if new not in taken)


def _mapped(name: str, header: str, columns: list[Column], country: str | None) -> Column:
    exact = [column for column in columns if column.header == header]
    alike = [column for column in columns if match_key(column.header) == match_key(header)]
    if not (exact or alike):
        advice = suggestion(header, [column.header for column in columns])
        raise UsageError(f"`columns:` takes {name} from '{header}', which is no header. {advice}")
    column = (exact or alike)[0]
    return column._replace(label=label_as(name, column.header, country))
