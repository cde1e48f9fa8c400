"""Whether a value, or a column of values, is of the kind that its field holds."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from stages.parse import meanings
from stages.parse.cells import NUMERIC_FIELDS, is_missing, read_cell, read_coordinate
from stages.parse.dates import read_date, read_month
from stages.parse.field_names import PRICES
from stages.parse.phrases import is_phrase, says
from stages.parse.scanner import scan
from stages.parse.vocabulary import look_up

COORDINATE_PAIR = re.compile(r"(-?\d{1,3}\.\d+)[^\s,;|]*\s?[,;| ]\s?(-?\d{1,3}\.\d+)")

_SAMPLE = 100  # cells of a column that are tested
_LONGEST_NAME = 300  # characters of a title or a place
_LONGEST_ID = 64  # a SHA-256 in hex
_LONGEST_DATE = 40  # "Wednesday, 24 September 2025 at 14:30"
_LETTERS_IN_A_NAME = 6  # beside a bare number, so many make it a name: "Sector 12"
_HAS_A_YEAR = re.compile(r"(?:19|20)\d\d\b|\d[./]\d\d?[./]\d\d|^\d{8}")  # unlike "3 days ago"
_LINK = re.compile(r"(?:https?:)?/\S*|\S+\.(?:html?|php|aspx?)\S*")
# The share of a column's values that must be distinct. A zone's or an agency's code has fewer.
_LEAST_DISTINCT = {"id": 0.2, "deed_number": 0.2, "parcel_number": 0.5}
_MOST_TYPES = 30  # distinct labels in a sample; more are the names of buildings
_MOST_STREET_KINDS = 5  # distinct words such as "Paved"; more are the names of streets
_ENOUGH_TO_REPEAT = 30  # cells, among which a market's districts would recur
_NEARLY_ALL = 0.9
_GENERATION = 25  # years
_READ_AS = {
    **{field: field for field in NUMERIC_FIELDS},
    **dict.fromkeys(PRICES, "price"),
    **dict.fromkeys(("full_baths", "half_baths"), "bathrooms"),
}
# Fields with a fixed set of meanings.
_READERS: dict[str, Callable[[str, str | None], str | None]] = {
    "status": meanings.status,
    "deal": meanings.deal,
    "currency": meanings.currency,
    "area_unit": meanings.area_unit,
    "lot_unit": meanings.area_unit,
}


@lru_cache(maxsize=16384)
def value_fits(field: str, text: str, country: str | None, strict: bool = False) -> bool:
    """`strict` is for a name that only hints at the field, so that the value must confirm it."""
    if field in _READ_AS:
        return _is_quantity(_READ_AS[field], text, country, strict or field == "area")
    if field in _READERS:
        return _READERS[field](text, country) is not None
    match field:
        case "date" | "sold_date" | "updated":
            has_year = len(text) <= _LONGEST_DATE and _HAS_A_YEAR.search(text) is not None
            return (has_year or not strict) and read_date(text, country=country) is not None
        case "latitude" | "longitude":
            return read_coordinate(text) is not None
        case "coordinates":
            return COORDINATE_PAIR.search(text[:_LONGEST_NAME]) is not None
        case "url":
            return _LINK.fullmatch(text[:_LONGEST_NAME]) is not None if strict else "/" in text
        case "property_type":
            is_known = meanings.property_type(text, country) or is_phrase(text, "any_home")
            return not strict or bool(is_known)
        case "date_month":
            return read_month(text, country) is not None
        case "unit":  # of a building, not of measurement
            return meanings.area_unit(text, country) is None
    return _is_name(field, text, country, strict)


def column_fits(
    field: str, cells: Sequence[str], country: str | None, strict: bool = False
) -> bool:
    """Whether a column's filled cells bear its name out. An empty one cannot confirm a hint."""
    if not cells:
        return not strict
    sample = cells[:: 1 + len(cells) // _SAMPLE]
    if len(set(cells)) <= _LEAST_DISTINCT.get(field, 0) * len(cells):
        return False
    if field == "street" and not _are_streets(sample):
        return False
    if strict and field == "year_built":
        return _are_years_built(cells)
    if strict and field == "neighborhood" and _are_addresses(cells):
        return False
    if strict and field == "property_type":
        return _are_types(sample, country)
    fitting = sum(value_fits(field, cell, country, strict) for cell in sample)
    # Under a plain header, most prices may be "ask the agent" in words that no list has.
    return fitting > (0 if field in PRICES and not strict else len(sample) / 2)


def _is_quantity(field: str, text: str, country: str | None, strict: bool) -> bool:
    parsed = read_cell(field, text, country)
    if strict and parsed.quantity and parsed.quantity.kind == "number":
        return _letters(text) < _LETTERS_IN_A_NAME
    return parsed.problem != "unreadable"


def _is_name(field: str, text: str, country: str | None, strict: bool) -> bool:
    if field == "id" and strict and len(text) > _LONGEST_ID:
        return False
    needs_words = field in ("address", "street")
    needs_words |= strict and field in ("title", "neighborhood", "city")
    if needs_words and (_letters(text) < 2 or is_missing(text)):
        return False
    if strict and field in ("neighborhood", "city"):
        kinds = {quantity.kind for quantity in scan(text[:_LONGEST_NAME], country)}
        is_figure = not kinds.isdisjoint(("money", "area", "rooms", "bedrooms"))
        return not is_figure and not value_fits("coordinates", text, country)
    return not strict or text != "0"


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text[:_LONGEST_NAME]))


def _are_years_built(cells: Sequence[str]) -> bool:
    """A bare "year" is as often that of the sale. Years of building span a generation or more."""
    years = [read_cell("year_built", cell).value or 0 for cell in cells]
    newest = max(years)
    return newest > 1900 and any(1000 < year < newest - _GENERATION for year in years)


def _are_addresses(cells: Sequence[str]) -> bool:
    """Under "location", districts repeat. Addresses hardly do, and most have a number."""
    are_distinct = len(cells) >= _ENOUGH_TO_REPEAT and len(set(cells)) >= _NEARLY_ALL * len(cells)
    numbered = sum(any(map(str.isdecimal, cell[:_LONGEST_NAME])) for cell in cells)
    return are_distinct and numbered >= len(cells) / 2


def _are_types(cells: Sequence[str], country: str | None) -> bool:
    """Under "type", labels that no list has may still be types, unless they say sale or rent."""
    deals = sum(look_up(cell[:_LONGEST_NAME], "deal", country) is not None for cell in cells)
    return deals < len(cells) / 2 and len(set(cells)) <= _MOST_TYPES


def _are_streets(cells: Sequence[str]) -> bool:
    """A few short words that repeat, such as "Paved" and "Gravel", describe a street."""
    names = set(cells)
    is_varied = len(names) > min(_MOST_STREET_KINDS, len(cells) / 2)
    return is_varied or any(" " in name or says(name, "street") for name in names)
