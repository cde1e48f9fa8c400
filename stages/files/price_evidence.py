"""What the numbers in a file say about its price: how it moves with the area, and its scale."""

import math
from functools import lru_cache
from itertools import permutations
from statistics import StatisticsError, correlation, median

import pandas as pd

from stages.files.column_types import Column, is_per_area
from stages.parse.numbers import is_ambiguous
from stages.parse.scanner import scan

# With fewer rows, the rank correlation of unrelated columns is often above 0.2 by chance.
_FEWEST_FOR_CORRELATION = 25
# A price per area is a formula, so a few rows show whether a column is one.
_ROWS_FOR_A_FORMULA = 12
_ROUNDING = 0.005  # in log10: about 1%, which covers a rounded area or a rounded rate
# A rate may go by another of the home's areas, such as the gross one: within a factor of two.
_OTHER_AREA = 0.3
_SMALLEST_SCALE = 3  # as a power of ten: nobody states prices in tens or hundreds
_RISING = 0.1  # the least rank correlation with the area that a price has
_MOST_RIVALS = 4  # columns named as prices that are compared in pairs
_LONGEST_AMOUNT = 60  # characters of a cell that are searched for its first number
_SMALLEST_PRICE = 20  # a column's median; below it are counts and ratios


def could_be_price(column: Column, area: Column | None, country: str | None) -> bool:
    """Whether it is filled in most rows with amounts that rise with the area."""
    with_amount = column.filled * column.share(lambda cell: _amount(cell, unambiguous=False) > 0)
    if with_amount <= 0.5 or is_per_area(column, country):
        return False
    rise = rank_correlation(column, area) if area else None
    is_sizable = column.median("price", country) * _scale(column) >= _SMALLEST_PRICE
    return is_sizable and (rise is None or rise >= _RISING)


def rank_correlation(one: Column, other: Column) -> float | None:
    """Spearman's, of the amounts in two columns. None if too few rows have both."""
    rows = _amounts_by_row(one, other)
    if len(rows) < _FEWEST_FOR_CORRELATION:
        return None
    ranks = pd.DataFrame(rows).rank()
    try:
        return correlation(ranks[0].tolist(), ranks[1].tolist())
    except StatisticsError:  # one of them never varies
        return None


def median_ratio(one: Column, other: Column) -> float | None:
    ratios = [a / b for a, b in _amounts_by_row(one, other)]
    return median(ratios) if ratios else None


def rate_among(prices: list[Column], area: Column) -> Column | None:
    """Of several columns that are named as prices, the one that is another of them per area."""
    misfits = []
    for rate, total in permutations(prices[:_MOST_RIVALS], 2):
        power, misfit = _product_fit(rate, area, total, fewest=2)
        is_scaled = power >= _SMALLEST_SCALE and misfit < _ROUNDING
        if is_scaled or (power == 0 and misfit < _OTHER_AREA):
            misfits.append((misfit, rate))
    return min(misfits)[1] if misfits else None


def proven_scale(rate: Column, total: Column, area: Column) -> float | None:
    """1, 1,000, 10,000 and so on, if the rate times the area is exactly so many times the total."""
    # A column that is not named as a rate must fit more rows, lest it fit by chance.
    power, misfit = _product_fit(rate, area, total, fewest=2 if rate.label else 4)
    is_usual_scale = power == 0 or power >= _SMALLEST_SCALE
    return 10.0**power if misfit < _ROUNDING and is_usual_scale else None


def _product_fit(rate: Column, area: Column, total: Column, fewest: int) -> tuple[int, float]:
    """The power of ten nearest to rate × area ÷ total, and the median misfit in log10.

    The misfit is infinite unless the rows have at least `fewest` different areas.
    """
    # `87.125` may be read a thousand times too large here, which would prove a false scale.
    rows = _amounts_by_row(rate, area, total, most=_ROWS_FOR_A_FORMULA, unambiguous=True)
    powers = [math.log10(a * b * _scale(area) / whole) for a, b, whole in rows]
    if len({size for _, size, _ in rows}) < fewest:
        return 0, math.inf
    power = round(median(powers))
    return power, median(abs(one - power) for one in powers)


def _scale(column: Column) -> float:
    return column.label.scale if column.label else 1


def _amounts_by_row(
    *columns: Column, most: int = 100, unambiguous: bool = False
) -> list[list[float]]:
    """The columns' amounts in up to `most` rows, spread over the sample, that have them all."""
    rows = [row for row in zip(*(one.sample for one in columns), strict=True) if all(row)]
    spread = rows[:: 1 + len(rows) // (most + 1)]
    amounts = ([_amount(cell or "", unambiguous) for cell in row] for row in spread)
    return [row for row in amounts if min(row) > 0]


@lru_cache(maxsize=8192)
def _amount(text: str, unambiguous: bool) -> float:
    """The first number in a short cell, whatever it measures. 0 if there is none."""
    found = scan(text[:_LONGEST_AMOUNT])
    if not found or (unambiguous and is_ambiguous(found[0].digits) and found[0].kind != "money"):
        return 0
    return found[0].value
