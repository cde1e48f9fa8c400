"""Chooses one of a file's columns for each field, where several could be it or none is named."""

from stages.files.column_types import Column, states_amounts, terms_in
from stages.files.price_column import choose_prices
from stages.files.price_evidence import rank_correlation
from stages.parse import meanings
from stages.parse.field_names import (
    GUESS,
    PARTS,
    PRICES,
    Label,
    field_of_name,
    fields_in,
    label_as,
    split_words,
)
from stages.parse.field_values import column_fits
from stages.parse.phrases import words_of
from stages.parse.vocabulary import mentions
from stages.spec.columns import STANDARD

Chosen = dict[str, Column]  # by field

_HOME_SIZED = (15, 10_000)  # a column's median, in square metres or square feet
_SPARSE, _NEARLY_EMPTY = 0.5, 0.3  # shares of rows in which a column is filled
# Two areas of one home follow its price about equally well. A plot's area does far worse.
_CLEARLY_BETTER = 0.2  # in rank correlation
_LARGEST_BEFORE_A_MAGNITUDE = 10_000  # nobody writes "450000" with "K" in the next cell


def choose_columns(mapped: Chosen, free: list[Column], priced: bool, country: str | None) -> Chosen:
    """Add to the user's mapping the best of the `free` columns for every other field."""
    rivals: dict[str, list[Column]] = {}
    for column in sorted(free, key=_preference):
        if column.field and column.field in (*STANDARD, *PARTS):
            rivals.setdefault(column.field, []).append(column)
    prices = {field: rivals.pop(field) for field in PRICES if field in rivals}
    # Beside RESO's PropertySubType, only PropertyType tells a lease or land from a home for sale.
    further_types = rivals.get("property_type", [])[1:]
    if broader := list(filter(_is_category, further_types)):
        rivals["category"] = broader
    chosen = {field: columns[0] for field, columns in rivals.items()} | mapped

    unnamed = [column for column in free if not column.label]
    titles = [
        column
        for field, column in chosen.items()
        if field == "title" or (field == "description" and column.is_vague)  # "details"
    ]
    if "area" not in chosen and (area := _unnamed_area(unnamed, titles, country)):
        chosen["area"] = area
        unnamed = [column for column in unnamed if column.position != area.position]
    if "price" not in mapped:
        if priced:
            others = [] if mapped.keys() & PRICES else [*unnamed, *titles]
            chosen = choose_prices(prices, others, chosen.get("area"), country) | chosen
        else:  # homes to be valued need no price, so none is sought or questioned
            chosen = {field: columns[0] for field, columns in prices.items()} | chosen

    price = next((chosen[field] for field in PRICES if field in chosen), None)
    if price and "area" in rivals and "area" not in mapped:
        chosen["area"] = _area_that_prices_follow(rivals["area"], price)
    for field, unit_field in (("area", "area_unit"), ("lot_area", "lot_unit")):
        if field in rivals and field not in mapped and unit_field in chosen:
            chosen[field] = _named_like_its_units(chosen[field], rivals[field], chosen[unit_field])
    _add_unit_columns(chosen, free, price, country)
    _drop_lone_parts(chosen, mapped, unnamed)
    return chosen


def _preference(column: Column) -> tuple[bool | float, ...]:
    """The sort key among columns for one field: the lowest is taken."""
    label = column.label or Label("")
    filled = round(column.filled, 1)
    # A mostly empty "usable area" yields to a full "built area".
    is_sparse_area = filled < _SPARSE and label.field == "area"
    # The longer name is the more exact one: "living area", "PropertySubType".
    exactness = len(column.header) if label.field in ("area", "property_type") else 0
    is_nearly_empty = filled < _NEARLY_EMPTY
    return (
        not column.cells,
        is_sparse_area,
        label.penalty,
        is_nearly_empty,
        not label.unit,
        -filled,
        -exactness,
    )


def _is_category(column: Column) -> bool:
    """Whether a second column of types is plainly one, or marks some rows as rents or no homes."""
    if column.label and column.label.penalty == 0:
        return True
    return any(
        meanings.deal(cell) or meanings.property_type(cell) not in (None, *meanings.HOMES)
        for cell in set(column.cells)
    )


def _unnamed_area(
    unnamed: list[Column], titles: list[Column], country: str | None
) -> Column | None:
    """The one column with an area among its header's words, else in its cells, else the title."""

    def is_home_sized(column: Column) -> bool:
        return _HOME_SIZED[0] <= column.median("area", country) <= _HOME_SIZED[1]

    def is_guessed(column: Column) -> bool:
        guess = field_of_name(column.header, country)
        if guess is None or guess.field != "area" or guess.penalty < GUESS:
            return False
        fits = column_fits("area", column.cells, country, strict=True)
        return fits and (guess.unit is not None or is_home_sized(column))

    def states_areas(column: Column) -> bool:
        is_free = fields_in(column.header, country) <= {"area", "title"}
        return is_free and states_amounts("area", column, country) and is_home_sized(column)

    if guessed := list(filter(is_guessed, unnamed)):
        # "obj_livingSpace" says more than "roof_area".
        found = [one for one in guessed if _has_full_name(one, country)][:1] or guessed
        found = [one._replace(label=label_as("area", one.header, country)) for one in found]
    else:
        found = list(filter(states_areas, unnamed)) or list(filter(states_areas, titles))[:1]
    return found[0] if len(found) == 1 else None


def _has_full_name(column: Column, country: str | None) -> bool:
    names = mentions(split_words(column.header), "field", country)
    return any(" " in term.text for _, term in names)


def _area_that_prices_follow(areas: list[Column], price: Column) -> Column:
    """The best-named area, unless the prices follow another far more closely."""
    best, *others = areas
    rise = rank_correlation(price, best) if others else None
    for other in others:
        others_rise = rank_correlation(price, other) if other.filled > _SPARSE else None
        if rise is not None and others_rise is not None and others_rise > rise + _CLEARLY_BETTER:
            best, rise = other, others_rise
    return best


def _named_like_its_units(best: Column, rivals: list[Column], units: Column) -> Column:
    """The column that a column of units is about: "lotAreaUnits" is not about "lotSize"."""
    if best.label and best.label.unit:
        return best

    def shared_words(column: Column) -> int:
        return len(set(words_of(column.header)) & set(words_of(units.header)))

    return max([best, *(rival for rival in rivals if rival.filled > _SPARSE)], key=shared_words)


def _add_unit_columns(
    chosen: Chosen, free: list[Column], price: Column | None, country: str | None
) -> None:
    """Take a column of "K" and "M", or "m" and "ft", as the unit of the column to its left."""
    is_short = price and price.median("price", country) < _LARGEST_BEFORE_A_MAGNITUDE
    for amounts, unit_field, section in (
        (price if is_short else None, "price_unit", "magnitude"),
        (chosen.get("area"), "area_unit", "area_unit"),
        (chosen.get("lot_area"), "lot_unit", "area_unit"),
    ):
        for column in free:
            is_next = amounts is not None and column.position == amounts.position + 1
            is_open = column.is_vague or column.field == "unit"
            if is_next and is_open and terms_in(column, section, country):
                if column.field and chosen.get(column.field) == column:
                    del chosen[column.field]
                chosen.setdefault(unit_field, column)


def _drop_lone_parts(chosen: Chosen, mapped: Chosen, unnamed: list[Column]) -> None:
    """A month needs a year, and a "block" a street. Without them they stay the user's own."""
    if "date_month" in chosen:
        dates = [chosen[field] for field in ("sold_date", "date") if field in chosen]
        years = [
            one
            for one in unnamed
            if (label := field_of_name(one.header)) and label.field == "year_built"
        ]
        if not dates and years and _holds_years(years[0]):  # a bare "year" that is no year built
            chosen["date"] = years[0]
        elif not any(map(_holds_years, dates)) and "date_month" not in mapped:
            del chosen["date_month"]
    number = chosen.get("house_number")
    if number and number.is_vague and "street" not in chosen:
        del chosen["house_number"]


def _holds_years(column: Column) -> bool:
    return column.share(lambda cell: len(cell) == 4 and cell.isdecimal()) > 0.5
