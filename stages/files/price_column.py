"""Chooses a file's price among the columns that could be it, or stops to ask."""

import json

from stages.files.column_types import Column, states_amounts
from stages.files.price_evidence import (
    could_be_price,
    median_ratio,
    proven_scale,
    rank_correlation,
    rate_among,
)
from stages.parse.countries import country_defaults
from stages.parse.field_names import GUESS, PRICES, field_of_name, fields_in, label_as
from stages.parse.field_values import column_fits
from stages.spec.errors import UsageError

# Two amounts that differ by more than this are different things, such as a price and a fee.
_ANOTHER_ORDER = 20
_SAME_AMOUNT = 0.001  # a relative difference that rounding explains
_CLEAR_RISE = 0.3  # a rank correlation with the area that row numbers and codes seldom reach
_MOST_HEADERS_SHOWN = 40


class UnclearPriceError(UsageError):
    """No column could be the price, or several could."""

    def __init__(self, problem: str, likeliest: Column | None) -> None:
        header = json.dumps(likeliest.header if likeliest else "its header", ensure_ascii=False)
        super().__init__(
            f"{problem}. Name it under this source, like this:\n    columns: {{price: {header}}}"
        )


def choose_prices(
    named: dict[str, list[Column]],
    others: list[Column],
    area: Column | None,
    country: str | None,
) -> dict[str, Column]:
    """The column for each of price, sold_price and rent that the file has.

    `named` holds the columns whose headers name one of these, the best first. `others` are the
    columns with no known header, and last the title.
    """
    rivals = {
        field: [one for one in columns if not one.is_vague or could_be_price(one, area, country)]
        for field, columns in named.items()
    }
    # Registers keep an empty column for the other kind of deal.
    filled = {field: columns for field, columns in rivals.items() if columns and columns[0].cells}
    if not filled and (found := _unnamed_prices(others, area, country)):
        filled = {found[0].field or "price": found}
    if not filled:  # a list of homes that have no prices yet
        return {"price": rivals["price"][0]} if rivals.get("price") else {}
    # Beside a plain price, a vague one ("value", "last sold price") is something else.
    has_plain = any(not columns[0].is_vague for columns in filled.values())
    chosen = {
        field: _best_price(columns, area, country)
        for field, columns in filled.items()
        if not (has_plain and columns[0].is_vague)
    }
    if area:
        for price in chosen.values():
            _refuse_a_rate(price, others, area)
    return chosen


def _unnamed_prices(
    columns: list[Column], area: Column | None, country: str | None
) -> list[Column]:
    """Those with a price among the header's words (`obj_purchasePrice`), else in their cells."""
    by_name: list[Column] = []
    by_both: list[Column] = []  # "rent_fee" names two fields, and its cells are amounts
    by_cells: list[Column] = []
    in_title: list[Column] = []
    for column in columns:
        guess = field_of_name(column.header, country)
        named = fields_in(column.header, country)
        field = next((name for name in reversed(PRICES) if name in named), "price")
        priced = column._replace(
            label=label_as(field, column.header, country)._replace(penalty=GUESS)
        )
        if column.label:
            if states_amounts("price", column, country):
                in_title.append(column._replace(label=None))
        elif guess and guess.field in PRICES:
            if column_fits("price", column.cells, country, strict=True):
                by_name.append(priced)
        elif (field in named or not named) and states_amounts("price", column, country):
            (by_both if named else by_cells).append(priced)
    for candidates in (by_name, by_both, by_cells, in_title[:1]):
        if fitting := [one for one in candidates if could_be_price(one, area, country)]:
            return fitting
    return []


def _best_price(rivals: list[Column], area: Column | None, country: str | None) -> Column:
    """The first of the rivals, unless another that differs has as good a claim."""
    currencies = (None, country_defaults(country).currency)
    local = [one for one in rivals if (one.label and one.label.unit) in currencies]
    if local and local[0].is_vague == rivals[0].is_vague:  # "Price" beside "Price (USD)"
        rivals = local
    rate = rate_among(rivals, area) if area else None
    rivals = [one for one in rivals if one is not rate]
    best, *others = rivals
    for rival in others:
        ratio = median_ratio(rival, best)
        if ratio is None or abs(ratio - 1) < _SAME_AMOUNT or ratio < 1 / _ANOTHER_ORDER:
            continue
        if ratio > _ANOTHER_ORDER or rival.is_vague == best.is_vague:
            larger = rival if ratio > _ANOTHER_ORDER else best
            raise UnclearPriceError(
                f"the price could be '{best.header}' or '{rival.header}'", larger
            )
    return best


def _refuse_a_rate(price: Column, others: list[Column], area: Column) -> None:
    for total in others:
        if total.position != price.position and proven_scale(price, total, area):
            raise UnclearPriceError(
                f"'{price.header}' is named as the price, but it is '{total.header}' per area",
                total,
            )


def scale_of(price: Column, columns: list[Column], area: Column) -> tuple[float, Column] | None:
    """The scale that a column of prices per area proves the price to be in, and that column."""
    for rate in columns:
        is_other = rate.position not in (price.position, area.position)
        is_candidate = is_other and rate.field in (None, "price_per_area", *PRICES)
        if is_candidate and (scale := proven_scale(rate, price, area)):
            return scale, rate
    return None


def _is_date(column: Column, country: str | None) -> bool:
    """Whether its cells are dates with their parts set apart. `20200300` may be an amount."""
    is_set_apart = column.share(str.isdecimal) == 0
    return is_set_apart and column_fits("date", column.cells, country, strict=True)


def no_price(columns: list[Column], area: Column | None, country: str | None) -> UnclearPriceError:
    """The error for a file in which no column was recognised as the price."""
    candidates = [
        column
        for column in columns
        if column.field in (None, *PRICES)
        and column_fits("price", column.cells, country, strict=True)
        and could_be_price(column, area, country)
        and not _is_date(column, country)
    ]

    def evidence(column: Column) -> tuple[bool, bool, float]:
        has_rate = area is not None and scale_of(column, columns, area) is not None
        rise = rank_correlation(column, area) if area else None
        return has_rate, (rise or 0) > _CLEAR_RISE, column.median("price", country)

    listed = ", ".join(f"'{column.header[:40]}'" for column in columns[:_MOST_HEADERS_SHOWN])
    problem = f"no column was recognised as the price among {listed}"
    for column in columns:
        label = field_of_name(column.header, country)
        if label and label.field in PRICES and column.filled <= 0.5:
            problem += f". '{column.header}' is empty in most rows"
            candidates = []  # the export has lost its prices, and a fee would be suggested
        elif column.field == "price_per_area" and not candidates:
            problem += f". '{column.header}' is per area, so add a column with the whole price"
    return UnclearPriceError(problem, max(candidates, key=evidence, default=None))
