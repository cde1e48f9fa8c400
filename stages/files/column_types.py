"""What one column of a file is, going by its header and by a sample of its cells."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from stages.parse import meanings
from stages.parse.cells import PER_AREA, read_cell
from stages.parse.field_names import GUESS, PRICES, VAGUE, Label, field_of_name, fields_in
from stages.parse.field_values import column_fits
from stages.parse.vocabulary import look_up

_TESTED = 100  # cells of a column on which a test is made
_READ_FOR_A_MEDIAN = 30  # cells; enough to tell the order of magnitude
_NEARLY_ALL = 0.8  # of a column's cells must agree, where no header says what they are
_LONGEST_TERM = 30  # characters of a cell that is a type or a layout, and not a title
_DISTRICT_SIZED = 1e6  # an area so large, in any unit, is that of a district or a town
# "size" may hold "2 BHK", "area" the names of districts, and "type" may say sale or rent.
_MISTAKEN_FOR = {
    "area": ("bedrooms", "rooms", "neighborhood"),
    "rooms": ("bedrooms",),
    "bedrooms": ("rooms", "property_type"),
    "property_type": ("deal",),
    "deal": ("status",),
    "neighborhood": ("coordinates", "address"),
    "date": ("date_month",),
}


class Column(NamedTuple):
    position: int
    header: str
    sample: list[str | None]  # the same rows in every column
    cells: list[str]  # those of the sample that are filled
    filled: float  # their number, as a share of the fullest column's
    label: Label | None = None

    @property
    def field(self) -> str | None:
        return self.label.field if self.label else None

    @property
    def is_vague(self) -> bool:
        """Whether its header leaves open what it holds."""
        return self.label is None or self.label.penalty >= VAGUE

    def median(self, field: str, country: str | None) -> float:
        """Of the cells, read as that field. 0 if none can be."""
        values = (read_cell(field, cell, country).value for cell in self.cells[:_READ_FOR_A_MEDIAN])
        return median_low(list(filter(None, values)) or [0])

    def share(self, test: Callable[[str], object]) -> float:
        """The share of the filled cells that pass the test."""
        cells = self.cells[:: 1 + len(self.cells) // _TESTED]
        return sum(bool(test(cell)) for cell in cells) / (len(cells) or 1)


def labelled(column: Column, country: str | None) -> Column:
    """Give the column the label that both its header and its cells bear out."""
    label = field_of_name(column.header, country)
    may_be_layout = label is None or label.penalty >= GUESS or label.field == "property_type"
    if may_be_layout and (count := _count_in_cells(column, country)):
        return column._replace(label=Label(count, GUESS))
    if label and label.penalty < GUESS and (confirmed := _confirmed(label, column, country)):
        return column._replace(label=confirmed)
    field = _shown_by_cells(column, country)
    return column._replace(label=Label(field, GUESS) if field else None)


def _confirmed(label: Label, column: Column, country: str | None) -> Label | None:
    if label.field == "area" and column.median("area", country) > _DISTRICT_SIZED:
        return None
    if label.field in PRICES and is_per_area(column, country):
        return label._replace(field="price_per_area")
    if column_fits(label.field, column.cells, country, strict=label.penalty >= VAGUE):
        return label
    others = _MISTAKEN_FOR.get(label.field, ())
    other = next((one for one in others if column_fits(one, column.cells, country, True)), None)
    return label._replace(field=other, penalty=GUESS) if other else None


def is_per_area(column: Column, country: str | None) -> bool:
    """Whether most cells say that they are prices per area, as `4.000 €/m²` does."""
    return column.share(lambda cell: read_cell("price", cell, country).problem == PER_AREA) > 0.5


def _count_in_cells(column: Column, country: str | None) -> str | None:
    """bedrooms or rooms, for a column of layouts such as "2 BHK" or "3室2厅"."""

    def states(field: str, cell: str) -> bool:
        if len(cell) > _LONGEST_TERM or cell.isdecimal() or not any(map(str.isdecimal, cell)):
            return False
        found = read_cell(field, cell, country).quantity
        is_count = found is not None and found.kind == field
        return is_count and not meanings.property_type(cell, country)

    for field in ("bedrooms", "rooms"):
        test = partial(states, field)
        # The first cells rule out most columns quickly.
        if any(map(test, column.cells[:5])) and column.share(test) > _NEARLY_ALL:
            return field
    return None


def _shown_by_cells(column: Column, country: str | None) -> str | None:
    """A column of "Sell" and "Rent", or of "Lakh" and "Crore", needs no known header."""
    named = fields_in(column.header, country)
    if terms_in(column, "deal", country) == {"sale", "rent"}:
        return "deal"
    types = _types_in(column, country)
    if len(types) > 1 and not types.isdisjoint(meanings.HOMES):
        return "property_type"
    is_about_area = named & {"area", "lot_area", "unit", "area_unit"} and "price" not in named
    if is_about_area and terms_in(column, "area_unit", country):
        return "lot_unit" if "lot_area" in named else "area_unit"
    if "price" in named and terms_in(column, "magnitude", country):
        return "price_unit"
    bases = (meanings.price_basis(cell, country) for cell in set(column.cells))
    if named in ({"price"}, {"rent"}) and any(bases):  # "Price type": total, per sqft, weekly
        return "price_unit"
    is_currency = named & {"price", "unit"} and terms_in(column, "currency", country)
    return "currency" if is_currency else None


def terms_in(column: Column, section: str, country: str | None) -> set[str]:
    """The meanings of the cells, if nearly all are words of this section of the word lists."""
    found = [look_up(cell[:_LONGEST_TERM], section, country) for cell in column.cells[:_TESTED]]
    meant = [word.meaning for word in found if word]
    return set(meant) if len(meant) > _NEARLY_ALL * len(found) else set()


def _types_in(column: Column, country: str | None) -> set[str]:
    """The kinds of property that the cells name, if nearly all are short and name one."""
    cells = column.cells[:_TESTED]
    kinds = {
        cell: meanings.property_type(cell, country)
        for cell in set(cells)
        if len(cell) <= _LONGEST_TERM and not any(map(str.isdecimal, cell))
    }
    known = [kind for cell in cells if (kind := kinds.get(cell))]
    return set(known) if len(known) > _NEARLY_ALL * len(cells) else set()


def states_amounts(field: str, column: Column, country: str | None) -> bool:
    """Whether most cells give a price or a floor area, and say so by a unit or a word."""

    def is_marked(cell: str) -> bool:
        if cell.isdecimal():
            return False
        found = read_cell(field, cell, country).quantity
        return found is not None and (found.kind != "number" or found.scale > 1)

    return column.share(is_marked) > 0.5


def is_row_number(column: Column) -> bool:
    """The index that pandas or R writes, which would make every repeat look different."""
    header = column.header.lower()
    is_unnamed = re.fullmatch(r"(unnamed.*|index|x|#|no\.?|__index_level_0__)?", header)
    if not is_unnamed or not all(cell.isdecimal() and len(cell) < 10 for cell in column.cells):
        return False
    # "x" and "#" may also be a coordinate or a count, so their numbers must rise.
    return len(header) != 1 or all(int(a) < int(b) for a, b in pairwise(column.cells))
