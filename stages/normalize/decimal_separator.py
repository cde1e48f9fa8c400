"""Decides whether `1.250` is a thousand and more, or one and a quarter."""

from typing import NamedTuple

from stages.parse.figures import Quantity
from stages.parse.numbers import other_mark

_SIZED = ("price", "monthly_fee", "area", "lot_area")
_SMALLEST_HOME, _LARGEST_HOME = 10, 25_000  # in square metres, and in square feet
_HALFWAY = 30  # between two readings that differ a thousandfold


class Evidence(NamedTuple):
    proven: str | None  # the decimal mark that the column's other values use
    local: str | None  # the country's
    typical: float | None  # the median of those values
    is_rare: bool  # whether few of the column's values can be read two ways
    is_scaled: bool  # whether they count thousands, lakhs or acres


def decimal_for(field: str, number: Quantity, column: Evidence) -> str | None:
    """The mark that gives a possible size; if both do, the column's, else the country's."""
    mark, small = number.digits[-4], int(number.digits[:-4])
    grouped = other_mark(mark)
    # With nothing to go by, "1,250" is a thousand and more to anybody who writes it so.
    custom = column.proven or column.local or ("." if mark == "," else None)
    is_too_small = (column.typical or 0) > _HALFWAY * small
    if field == "number":  # where all are spelled so, either reading keeps their proportions
        return custom or (None if column.typical else mark)
    if field not in _SIZED:
        return mark  # nobody has a thousand bathrooms
    if number.unit in ("acre", "hectare") or (field == "lot_area" and column.is_scaled):
        return custom or mark
    if field == "lot_area":  # with no unit, it may be in acres
        is_metric = is_too_small or number.unit or column.local
        return grouped if is_metric and column.proven != mark else custom
    if column.is_scaled:
        return custom or (grouped if is_too_small else mark if column.typical else None)
    in_large_units = column.typical is not None and column.typical < 2 * _SMALLEST_HOME  # marlas
    if is_too_small or (field == "area" and small < _SMALLEST_HOME and not in_large_units):
        return grouped
    if field != "area":
        return mark if column.proven == mark else grouped
    # Among ordinary sizes, a "40.000" may be a farm's.
    return mark if 1000 * small > _LARGEST_HOME and not column.is_rare else custom
