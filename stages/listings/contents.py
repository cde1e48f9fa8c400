"""What one column of a file is, going by its header and by a sample of its cells."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from stages.parse import meanings
from stages.parse.cells import NUMERIC_FIELDS, read_cell, read_coordinate
from stages.parse.dates import read_date
from stages.parse.labels import Label, read_label, split_words
from stages.parse.vocabulary import fold, look_up, mentions, words

PRICES = ("price", "sold_price", "rent")
_EMAIL_OR_PHONE = re.compile(r"[\w.+-]+@[\w-]+\.[\w.]+|(\+\d{1,3} ?\(?|\()\d{2,4}[) -][\d ()-]{6,}")


class Column(NamedTuple):
    at: int
    header: str
    cells: list[str]  # those of the sample that are filled
    sample: list[str | None]
    label: Label | None = None


def labelled(column: Column, country: str | None) -> Column:
    """Give the column the label that both its header and its cells bear out."""
    label = read_label(column.header, country)
    parent, _, key = column.header.rpartition(".")
    if label is None and parent and (label := read_label(key, country)):  # "address.city"
        label = label._replace(doubt=label.doubt + 1) if label.doubt < 2 else None
    if label is None:
        return column._replace(label=_by_cells_alone(column.cells, country))
    for field in (label.field, *_MISTAKEN_FOR.get(label.field, ())):
        if _holds(field, column.cells, label.doubt >= 2 or field != label.field, country):
            doubt = label.doubt if field == label.field else 4
            return column._replace(label=label._replace(field=field, doubt=doubt))
    return column


def _by_cells_alone(cells: list[str], country: str | None) -> Label | None:
    """A column of "Sell" and "Rent", or of "Flat" and "House", needs no known header."""
    for field, section, telling in (
        ("deal", "deal", "rent"),
        ("property_type", "type", "apartment"),
    ):
        found = [word.meaning for cell in cells if (word := look_up(cell[:40], section, country))]
        if telling in found and len(set(found)) > 1 and len(found) > 0.8 * len(cells):
            return Label(field, 4)
    return None


def hints_at(field: str, column: Column, country: str | None) -> bool:
    """Whether one word of the header names the price or the area, and none speaks against it."""
    header = split_words(column.header)
    if any(mentions(header, "qualifier", country)):
        return False
    named = {meaning for meaning, _ in mentions(header, "field", country)}
    if any(mentions(header, "area_unit", country)):
        named.add("area")
    is_named = named == {field} or (field == "price" and named == {"sold_price"})
    return is_named and _holds(field, column.cells, True, country)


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
        return share(_has_letters) > 0.5 and (is_repeated or share(_has_digits) < 0.5)
    tests: dict[str, Callable[[str], object]] = {
        "latitude": lambda cell: read_coordinate(cell) is not None,
        "longitude": lambda cell: read_coordinate(cell) is not None,
        "coordinates": lambda cell: re.search(r"\d\.\d.*[ ,;].*\d\.\d", cell[:100]),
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
