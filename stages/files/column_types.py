"""What one column of a file is, going by its header and by a sample of its cells."""

import re
from collections.abc import Callable
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from stages.parse import meanings
from stages.parse.cells import NUMERIC_FIELDS, read_cell, read_coordinate
from stages.parse.dates import read_date
from stages.parse.labels import Label, read_label, split_words
from stages.parse.vocabulary import fold, look_up, mentions, tokens, words

PRICES = ("price", "sold_price", "rent")
_HOME_SIZED = {"price": (20, 1e15), "area": (15, 10_000)}  # a column's median, in any usual unit
_DISTRICT_SIZED = 1e6
_OWNERS = {"lot_area", "other_area", "parking", "cost", "monthly_fee"}
_COORDINATES = re.compile(r"\d\.\d.*[ ,;].*\d\.\d")
_EMAIL_OR_PHONE = re.compile(r"[\w.+-]+@[\w-]+\.[\w.]+|(\+\d{1,3} ?\(?|\()\d{2,4}[) -][\d ()-]{6,}")


class Column(NamedTuple):
    at: int
    header: str
    cells: list[str]  # those of the sample that are filled
    sample: list[str | None]
    label: Label | None = None


def labelled(column: Column, country: str | None) -> Column:
    """Give the column the label that both its header and its cells bear out."""
    if label := _header_label(column.header, country):
        if label.field == "area" and _median("area", column.cells, country) > _DISTRICT_SIZED:
            return column
        for field in (label.field, *_MISTAKEN_FOR.get(label.field, ())):
            if _holds(field, column.cells, label.doubt >= 2 or field != label.field, country):
                doubt = label.doubt if field == label.field else 4
                return column._replace(label=label._replace(field=field, doubt=doubt))
    shown = _by_cells_alone(column, country)
    return column._replace(label=Label(shown, 4) if shown else None)


def _header_label(header: str, country: str | None) -> Label | None:
    """Else that of the key in `address.city`, or of the words run together in `ROOMNUMBER`."""
    if label := read_label(header, country):
        return label
    *parents, key = header.split(".")
    # In `property.land.surface`, the parent says whose surface it is.
    is_owned = parents and named_in(parents[-1], country) & _OWNERS
    parts = [f"{parents[-1]} {key}" if is_owned else key]
    if header.isalnum() and split_words(header) == header and len(header) < 25:
        parts += [f"{header[:at]} {header[at:]}" for at in range(3, len(header) - 2)]
    labels = (read_label(text, country) for text in parts)
    return next(
        (one._replace(doubt=one.doubt + 1) for one in labels if one and one.doubt < 2), None
    )


def _by_cells_alone(column: Column, country: str | None) -> str | None:
    """A column of "Sell" and "Rent", or of "Lakh" and "Crore", needs no known header."""

    def found_in(section: str) -> set[str]:
        found = [look_up(cell[:40], section, country) for cell in column.cells[:100]]
        is_usual = sum(map(bool, found)) > 0.8 * len(found)
        return {word.meaning for word in found if word} if is_usual else set()

    if found_in("deal") > {"rent"}:
        return "deal"
    if found_in("type") > {"apartment"}:
        return "property_type"
    named = named_in(column.header, country)
    if found_in("area_unit") and named & {"area", "lot_area", "unit"} and "price" not in named:
        return "lot_unit" if "lot_area" in named else "area_unit"
    if found_in("magnitude") and named & {"price", "unit"}:
        return "price_unit"
    bases = (meanings.price_basis(cell, country) for cell in set(column.cells))
    if named in ({"price"}, {"rent"}) and any(bases):
        return "price_unit"  # "Price type": total, per sqft, weekly
    return "currency" if found_in("currency") and named & {"price", "unit"} else None


def named_in(header: str, country: str | None) -> set[str]:
    return {meaning for meaning, _ in mentions(split_words(header), "field", country)}


def hints_at(field: str, column: Column, country: str | None) -> bool:
    """Whether one word of the header names the price or the area, and nothing speaks against it."""
    header = split_words(column.header)
    if any(mentions(header, "qualifier", country)):
        return False
    named = named_in(header, country)
    has_unit = any(mentions(header, "area_unit", country))
    is_rate = field == "price" and any(look_up(word, "area_unit") for word in tokens(header))
    if has_unit or is_rate:  # "meter_sale_price"
        named.add("area")
    is_named = named == {field} or (field == "price" and named == {"sold_price"})
    if not is_named or not _holds(field, column.cells, True, country):
        return False
    has_unit |= field == "price" and any(mentions(header, "magnitude", country))
    return has_unit or _is_home_sized(field, column, country)


def states(field: str, column: Column, country: str | None) -> bool:
    """Whether most cells give a price or a floor area, and say so by a unit or a label."""
    if not named_in(column.header, country) <= {field, "title"}:
        return False
    found = [read_cell(field, cell, country).quantity for cell in column.cells[:100]]
    marked = sum(quantity is not None and quantity.kind != "number" for quantity in found)
    return marked > len(found) / 2 and _is_home_sized(field, column, country)


def _is_home_sized(field: str, column: Column, country: str | None) -> bool:
    low, high = _HOME_SIZED[field]
    return low <= _median(field, column.cells, country) <= high


def _median(field: str, cells: list[str], country: str | None) -> float:
    values = (read_cell(field, cell, country).value for cell in cells[:30])
    return median_low(list(filter(None, values)) or [0])


# "size" may hold "2 BHK", "area" the names of districts, and "type" may say sale or rent.
_MISTAKEN_FOR = {
    "area": ("bedrooms", "rooms", "neighborhood"),
    "rooms": ("bedrooms",),
    "bedrooms": ("rooms", "property_type"),
    "property_type": ("deal",),
    "deal": ("status",),
    "neighborhood": ("coordinates", "address"),
}


def _holds(field: str, cells: list[str], is_vague: bool, country: str | None) -> bool:
    def share(test: Callable[[str], object]) -> float:
        some = cells[:: 1 + len(cells) // 100]
        return sum(bool(test(cell)) for cell in some) / len(some)

    if not cells:
        return not is_vague
    if field in (*NUMERIC_FIELDS, *PRICES):
        kind = "price" if field in PRICES else field
        enough = 0.5 if is_vague or kind != "price" else 0
        if field == "year_built" and is_vague:  # a bare "year" is as often the year of the sale
            years = [read_cell(kind, cell).value or 0 for cell in cells]
            return max(years) > 1900 and any(1000 < year < max(years) - 25 for year in years)
        return share(lambda cell: _is_a(kind, cell, is_vague or kind == "area", country)) > enough
    if field in ("date", "sold_date", "updated"):
        return share(lambda cell: read_date(cell, country=country)) > 0.5
    if field == "id":  # a zone's or an agency's code is shared by many homes
        return len(set(cells)) > len(cells) / 5
    if field == "neighborhood" and is_vague:
        is_repeated = len(cells) < 30 or len(set(cells)) < 0.9 * len(cells)
        is_named = share(lambda cell: _has_letters(cell) and not _COORDINATES.search(cell[:100]))
        return is_named > 0.5 and (is_repeated or share(_has_digits) < 0.5)
    tests: dict[str, Callable[[str], object]] = {
        "latitude": lambda cell: read_coordinate(cell) is not None,
        "longitude": lambda cell: read_coordinate(cell) is not None,
        "coordinates": lambda cell: _COORDINATES.search(cell[:100]),
        "status": lambda cell: meanings.status(cell, country),
        "deal": lambda cell: meanings.deal(cell, country),
        "currency": lambda cell: meanings.currency(cell, country),
        "property_type": lambda cell: not (is_vague and look_up(cell[:100], "deal", country)),
        "address": _has_letters,
        "street": _has_letters,
        "url": lambda cell: "/" in cell,
        "unit": lambda cell: not meanings.area_unit(cell, country),
    }
    return field not in tests or share(tests[field]) > 0.5


def _is_a(field: str, cell: str, is_vague: bool, country: str | None) -> bool:
    reading = read_cell(field, cell, country)
    if reading.quantity and reading.quantity.kind == "number" and is_vague:
        return sum(map(str.isalpha, cell)) < 6  # "Sector 12" is a district
    return reading.problem != "unreadable"


def _has_letters(cell: str) -> bool:
    return sum(map(str.isalpha, cell[:100])) > 1


def _has_digits(cell: str) -> bool:
    return any(map(str.isdecimal, cell[:100]))


def is_contact(column: Column) -> bool:
    if (label := read_label(column.header)) and label.doubt < 2:
        return False
    header = fold(split_words(column.header))
    found = {kind for kind, _ in mentions(header, "contact")}
    # Compounds: "Maklertelefon", "agentname".
    found |= {w.meaning for w in words("contact") if len(w.text) > 4 and fold(w.text) in header}
    if "detail" in found or ("person" in found and "trait" not in found):
        return True
    matches = sum(bool(_EMAIL_OR_PHONE.fullmatch(cell[:100])) for cell in column.cells)
    return matches > len(column.cells) / 2


def is_row_number(column: Column) -> bool:
    """The index that pandas or R writes, which would make every repeat look different."""
    is_unnamed = re.fullmatch(
        r"(unnamed.*|index|x|#|no\.?|__index_level_0__)?", column.header.lower()
    )
    if not is_unnamed or not all(cell.isdecimal() and len(cell) < 10 for cell in column.cells):
        return False
    return len(column.header) != 1 or all(int(a) < int(b) for a, b in pairwise(column.cells))
