"""Decides whether `1.250` is a thousand and more, or one and a quarter."""

from typing import NamedTuple

from stages.parse.figures import Quantity
from stages.parse.numbers import other_mark

_SIZED = ("price", "monthly_fee", "area", "lot_area")
_SMALLEST_HOME, _LARGEST_HOME = 10, 25_000  # in square metres, and in square feet
_HALFWAY = 30  # about √1000: on a log scale, halfway between the two readings


class Evidence(NamedTuple):
    proven: str | None  # the decimal mark that the column's other values use
    local: str | None  # the country's
    typical: float | None  # the median of those values
    is_rare: bool  # whether few of the column's values can be read two ways
    is_scaled: bool  # whether they count thousands, lakhs or acres


def decimal_for(field: str, number: Quantity, column: Evidence) -> str | None:
    """The decimal mark by which to read the number. None if nothing decides.

    The mark that gives a possible size wins. If both do, the column's, else the country's.
    """
    as_decimal, whole_part = number.digits[-4], int(number.digits[:-4])
    as_thousands = other_mark(as_decimal)
    # With nothing to go by, "1,250" is a thousand and more to anybody who writes it so.
    usual = column.proven or column.local or ("." if as_decimal == "," else None)
    is_too_small = (column.typical or 0) > _HALFWAY * whole_part
    if field == "number":
        # Where all the values are spelled so, either reading keeps their proportions.
        return usual or (None if column.typical else as_decimal)
    if field not in _SIZED:
        return as_decimal  # nobody has a thousand bathrooms
    if number.unit in ("acre", "hectare") or (field == "lot_area" and column.is_scaled):
        return usual or as_decimal
    if field == "lot_area":  # with no unit, it may be in acres
        is_not_acres = is_too_small or number.unit or column.local
        return as_thousands if is_not_acres and column.proven != as_decimal else usual
    if column.is_scaled:
        by_size = as_thousands if is_too_small else as_decimal
        return usual or (by_size if column.typical else None)
    in_large_units = column.typical is not None and column.typical < 2 * _SMALLEST_HOME  # marlas
    if is_too_small or (field == "area" and whole_part < _SMALLEST_HOME and not in_large_units):
        return as_thousands
    if field != "area":
        return as_decimal if column.proven == as_decimal else as_thousands
    # A lone "40.000" among ordinary sizes may be a farm's, so only a column of them is decimal.
    is_too_large = 1000 * whole_part > _LARGEST_HOME
    return as_decimal if is_too_large and not column.is_rare else usual
