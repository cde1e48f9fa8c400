"""Addresses: splitting one line into fields, and keys by which whole columns are compared."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.parse.meanings import deal, type_in_title
from stages.parse.phrases import is_phrase, phrases, says
from stages.parse.scanner import scan
from stages.parse.vectorized import distinct, first_stated, map_distinct
from stages.parse.vocabulary import fold, look_up, words

MAX_ADDRESS = 140  # characters; a longer line is prose
_SEPARATOR = re.compile(r"[,;|·•()]| [-–—/] |/(?=[A-Z]{2}$)")
# Brazil and ZIP+4, Portugal, Poland, the Netherlands, Sweden; plain digits; Canada, Britain.
_POSTAL_CODE = (
    r"\d{5}-\d{3,4}|\d{4}-\d{3}|\d\d-\d{3}|\d{4} ?[A-Z]{2}|\d{3} \d\d|\d{4,6}"
    r"|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]{1,2}\d[A-Z\d]?(?: \d[A-Z]{2})?"
)
_NAME = r"[^\W\d_][^\d]*?"
_WITH_POSTAL_CODE = re.compile(
    rf"(?:(?P<before>{_NAME}) )??(?:[A-Z]{{2,3}} |[A-Z]{{1,2}}-)?(?P<code>{_POSTAL_CODE})"
    rf"(?: (?P<after>{_NAME}))?"
)
_BRACKETED_REGION = re.compile(r"\(\D*\)$")  # "Monza (MB)", "Sitges (Barcelona)"
_REGION_CODE = re.compile(r"[A-Z]{2,3}")
_TOWN_AND_REGION = re.compile(r".*[^\d,](?:, | - |/)[A-Z]{2}")
_JAPANESE = re.compile(r"\w{2,3}[都道府県](\w+?市\w+?区|\w+?[市区町村])([^\W\d]+)[\d丁目番号-]*")
_SHORT_WORD = re.compile(r" ([a-zà]{1,2}) (?=\S)")
_SEPARATOR_OR_DIGIT = re.compile(r"[,|\d/]| - ")
_YEAR = re.compile(r"(?:19|20)\d\d")
_TOWN_FIRST = {"DE", "AT", "CH"}  # "Berlin / Mitte"
# Where a house number comes first, so that "1200 Broadway" is no postal code and town.
_NUMBER_FIRST = {"US", "CA", "GB", "IE", "AU", "NZ", "ZA", "IN", "SG", "MY", "PH", "AE"}
_FOUR_DIGIT_CODE_LAST = {"AU", "NZ", "ZA"}  # "Carlton 3053" is no street and house number
_DIRECTIONS = ("n", "s", "e", "w", "ne", "nw", "se", "sw")
_STREET_SUFFIXES = ("st", "ave", "rd", "dr", "ln", "ct", "blvd", "pl", "wy")


# One line of a page.


@lru_cache(maxsize=4096)
def split_address(text: str, country: str | None) -> Mapping[str, str]:
    """The fields in `12 Elm St, Northside, Ames, IA 50010`. A district alone is no `address`."""
    if len(text) > MAX_ADDRESS:
        return {}
    if not text.isascii() and (japanese := _JAPANESE.fullmatch(text)):
        return {"address": text, "city": japanese[1], "neighborhood": japanese[2]}
    found: dict[str, str] = {}
    names: list[str] = []  # of places, from small to large
    ends_with_region = False
    # A region in brackets is read like a region's code: the name before it is a town.
    for part in _SEPARATOR.split(_BRACKETED_REGION.sub(", XX", text)):
        kind, name, stated = _read_part(part.strip(), country)
        found.update(stated)
        if kind in ("street", "number"):
            found["address"] = text
        if kind == "street":
            names.clear()  # what stands before a street is a building
        if name:
            names.append(name)
        ends_with_region |= kind == "code" and bool(names)
    if country in _TOWN_FIRST and "," not in text:
        names.reverse()
    return _with_place_names(found, names, text, ends_with_region)


def _with_place_names(
    found: dict[str, str], names: list[str], text: str, ends_with_region: bool
) -> dict[str, str]:
    # A name alone may be a district, and the last of three may be a province.
    ends_with_town = len(names) == 2 or (len(names) == 1 and "address" in found)
    if "city" not in found and names and (ends_with_region or ends_with_town):
        found["city"] = names.pop()
    if names and names[0] != found.get("city"):
        found["neighborhood"] = names[0]
    if len(names) > 1:
        found["address"] = text
    return found


@lru_cache(maxsize=16384)
def _read_part(part: str, country: str | None) -> tuple[str, str, dict[str, str]]:
    """What lies between two commas: its kind, the name of a place in it, and any sure fields."""
    if says(part.strip("0123456789 "), "street"):
        return "street", "", {}
    if _REGION_CODE.fullmatch(part):
        return "code", "", {}
    if not any(map(str.isdecimal, part)):
        return "name", part if part and _is_place_name(part, country) else "", {}
    match = _WITH_POSTAL_CODE.fullmatch(part)
    if match is None or _is_house_number(match, country):
        return "number", "", {}
    if match["after"]:
        return "code", "", {"postal_code": match["code"], "city": match["after"]}
    name = match["before"] or ""
    is_region = _REGION_CODE.fullmatch(name) or is_phrase(name, "region")
    return "code", "" if is_region else name, {"postal_code": match["code"]}


def _is_house_number(match: re.Match[str], country: str | None) -> bool:
    """As in "1200 Broadway" and "Corrientes 1450"."""
    if match["after"]:
        return bool(match["before"]) or country in _NUMBER_FIRST
    is_short = match["code"].isdecimal() and len(match["code"]) < 5
    return bool(match["before"]) and is_short and country not in _FOUR_DIGIT_CODE_LAST


def _is_place_name(part: str, country: str | None) -> bool:
    if not part[0].isalpha() or part[0].islower() or not is_mostly_names(part):
        return False
    if any(look_up(part, section, country) for section in ("type", "field", "status", "deal")):
        return False
    return not (is_phrase(part, "country") or says(part, "not_place"))


def is_mostly_names(text: str) -> bool:
    """Whether half the words are capitalised, as places are. Short ones, like "de", never are."""
    long_words = [word for word in text.split() if len(word) > 3]
    if len(long_words) < 8 and says(text, "street"):  # "rue de la paix"
        return True
    in_lower_case = sum(word[0].islower() for word in long_words)
    allowed = (len(long_words) - text[:1].islower()) / 2
    return in_lower_case <= allowed and len(long_words) < 14 and not is_phrase(text, "details")


@lru_cache(maxsize=4096)
def looks_like_address(text: str, country: str | None) -> bool:
    """Whether a line is a place, where no caption or class name says so."""
    if _JAPANESE.fullmatch(text):
        return True
    if not _SEPARATOR_OR_DIGIT.search(text) or not is_mostly_names(text):
        return False
    fields = split_address(text, country)
    code = fields.get("postal_code")
    has_code = code and not _YEAR.fullmatch(code) and ("city" in fields or f"({code})" in text)
    has_names = {"city", "neighborhood"} <= fields.keys() and ("," in text or " - " not in text)
    is_place = has_code or has_names or says(text, "street") or _TOWN_AND_REGION.fullmatch(text)
    return bool(is_place) and not _is_title(text, country)


def _is_title(text: str, country: str | None) -> bool:
    """Such as "3 bedroom house in Elm Street, Leeds"."""
    kinds = {quantity.kind for quantity in scan(text, country)}
    if not kinds.isdisjoint(("area", "rooms", "bedrooms", "bathrooms")) or deal(text, country):
        return True
    lead = text.partition(",")[0].split()[:4]
    return len(lead) > 2 and lead[0][0].isalpha() and bool(type_in_title(" ".join(lead), country))


def place_in_title(title: str, country: str | None) -> str:
    """The end of "Flat for sale in Baner, Pune", or nothing."""
    for word in _SHORT_WORD.finditer(title[:MAX_ADDRESS]):
        if not is_phrase(word[1], "in"):
            continue
        place = title[word.end() :]
        starts_as_name = place[0].isupper() or says(place.partition(" ")[0], "street")
        is_short = "," in place or len(place.split()) <= 3
        if starts_as_name and is_short and is_mostly_names(place):
            has_figures = any(quantity.kind != "number" for quantity in scan(place, country))
            if not has_figures and type_in_title(title[: word.start()], country):
                return place
    return ""


# Whole columns.


def joined_addresses(street: pd.Series, number: pd.Series, country: str | None) -> pd.Series:
    """Each street with its house number, in the order in which the country writes them."""
    joined = number + " " + street if country in (*_NUMBER_FIRST, "FR") else street + " " + number
    return first_stated(joined, street)


def with_units(addresses: pd.Series, unit: pd.Series) -> pd.Series:
    """Each address with its flat's number, written as `#3`."""
    number = unit.str.replace(r"(?i)^(#|apt\.?|apartment|flat|unit) *", "", regex=True)
    return first_stated(addresses + " #" + number, addresses)


def street_names(addresses: pd.Series) -> pd.Series:
    """`Elm St` of `12 Elm St #3, Ames`."""
    unnumbered = addresses.str.replace(r"(#|\b(?i:apt|unit)\b).*|\b\d+\w?\b", "", regex=True)
    return unnumbered.str.replace(r"^[\s,./-]+|(,| - ).*", "", regex=True).str.strip()


def postal_districts(postal_codes: pd.Series) -> pd.Series:
    """The start of each postal code, which names a larger area."""
    return map_distinct(postal_codes, _postal_district)


def _postal_district(postal_code: str) -> str:
    compact = "".join(filter(str.isalnum, postal_code))
    if compact[:1].isalpha():  # as in Britain and Canada, where the last three name the street
        return compact[:-3] if len(compact) > 4 else compact
    return compact if len(compact) == 4 else compact[: round(0.6 * len(compact))]


class AddressKeys(NamedTuple):
    """Whole numbers that are equal where addresses are, and -1 where they do not apply."""

    any: np.ndarray  # the address without its compass direction, town and postal code
    numbered: np.ndarray  # the same, if it has a house number
    number: np.ndarray  # its first number alone
    has_unit: np.ndarray  # True if it names a flat within the building
    direction: np.ndarray  # the N of "410 N Elm St"


def name_codes(texts: pd.Series) -> np.ndarray:
    """Equal for names that differ only in letter case, accents, spaces and punctuation."""
    values, places = distinct(texts)
    return _codes(pc.replace_substring(_simplified(values), " ", ""), places)


def address_keys(texts: pd.Series) -> AddressKeys:
    values, places = distinct(texts)
    lines = _without_towns(pc.replace_substring(values, "#", " unit "))
    lines = pc.replace_substring(_abbreviated(_simplified(lines)), "unit unit", "unit")
    # A direction follows the house number, or the street's suffix as in "1st Ave NE".
    before = rf"^\d+\w?| (?:{'|'.join(_STREET_SUFFIXES)})"
    with_direction = rf"(?P<before>{before}) (?P<direction>{'|'.join(_DIRECTIONS)})\b"
    direction = pa.nulls(len(lines), pa.string())
    if pc.any(pc.match_substring_regex(lines, with_direction)).as_py():
        direction = pc.struct_field(pc.extract_regex(lines, with_direction), "direction")
        lines = pc.replace_substring_regex(lines, with_direction, r"\1")
    key = _codes(lines, places)
    number = _codes(pc.struct_field(pc.extract_regex(lines, r"(?P<number>\d+)"), 0), places)
    has_unit = _matches(lines, r"\d.*\bunit \w|\bunit \w+ .*\d")
    return AddressKeys(
        any=key,
        numbered=np.where(number >= 0, key, -1),
        number=number,
        has_unit=np.append(has_unit, False)[places],
        direction=_codes(direction, places),
    )


def _without_towns(lines: pa.Array) -> pa.Array:
    """Drop the names and postal codes that follow a street's name and a house number."""
    parts = pc.split_pattern(lines, ",")
    if len(parts.flatten()) == len(lines):
        return lines
    encoded = pc.utf8_trim_whitespace(parts.flatten()).dictionary_encode()

    def part_has(pattern: str) -> np.ndarray:
        return _matches(encoded.dictionary, pattern)[encoded.indices.to_numpy()]

    line = pc.list_parent_indices(parts).to_numpy()
    first_part = parts.offsets.to_numpy()[line]

    def follows(flags: np.ndarray) -> np.ndarray:
        earlier = np.cumsum(flags) - flags
        return earlier > earlier[first_part]

    unit_words = ["unit", *(word for word, short in _abbreviations().items() if short == "unit")]
    is_unit = part_has(rf"(?i)^({'|'.join(unit_words)})\b")
    is_street = part_has(rf"(?i)\pL ({'|'.join(phrases('street'))})\.?$")
    has_digit = part_has(r"\d")
    # Four digits alone are a house number, as in "Rua 7 de Setembro, 1450".
    is_postal = part_has(rf"^(\pL\D* )?({_POSTAL_CODE})( \pL\D*)?$") & ~part_has(r"^\d{4}$")
    is_town = (~has_digit | is_postal) & ~is_unit & ~is_street
    is_kept = ~(is_town & follows(has_digit & ~is_unit) & follows(part_has(r"\pL") & ~is_unit))
    offsets = np.append(0, np.cumsum(np.bincount(line[is_kept], minlength=len(lines))))
    kept = pa.ListArray.from_arrays(offsets, parts.flatten().filter(is_kept))
    return pc.binary_join(kept, pa.scalar(" ", lines.type))


@cache
def _abbreviations() -> dict[str, str]:
    return {fold(word.text): word.meaning for word in words("address")}


def _abbreviated(lines: pa.Array) -> pa.Array:
    """The lines with "street" as "st", "north" as "n" and so on."""
    parts = pc.split_pattern(lines, " ")
    encoded = parts.flatten().dictionary_encode()
    short = _abbreviations()
    spelled = pa.array([short.get(w, w) for w in encoded.dictionary.to_pylist()], pa.string())
    return pc.binary_join(
        pa.ListArray.from_arrays(parts.offsets, spelled.take(encoded.indices)), " "
    )


def _simplified(values: pa.Array) -> pa.Array:
    """Lower case, without accents, and with one space in place of any punctuation."""
    lower = pc.utf8_lower(values)
    if not pc.all(pc.string_is_ascii(lower), min_count=0).as_py():
        lower = pc.replace_substring_regex(pc.utf8_normalize(lower, "NFKD"), r"\pM", "")
    spaced = pc.replace_substring_regex(lower, r"[^\pL\pN ][^\pL\pN]*| [^\pL\pN]+", " ")
    return pc.utf8_trim_whitespace(spaced)


def _matches(values: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


def _codes(values: pa.Array, places: np.ndarray) -> np.ndarray:
    """For each row, a number for the value at its place. The place -1 gives -1."""
    return np.append(values.dictionary_encode().indices.fill_null(-1).to_numpy(), -1)[places]
