"""A line such as `12 Elm St, Northside, Ames, IA 50010`, taken apart where that is safe."""

import re
from collections.abc import Mapping
from functools import lru_cache

from stages.extract.names import SIZES
from stages.extract.texts import read_text
from stages.extract.words import is_phrase, says
from stages.parse.meanings import deal, type_in_title
from stages.parse.vocabulary import look_up

MAX_PLACE = 140
_SEPARATOR = re.compile(r"[,;|·•()]| [-–—/] |/(?=[A-Z]{2}$)")
_POSTAL_CODE = (
    r"\d{5}-\d{3,4}|\d{4}-\d{3}|\d\d-\d{3}|\d{4} ?[A-Z]{2}(?![\w.])|\d{3} \d\d|\d{4,6}"
    r"|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]{1,2}\d[A-Z\d]?(?: \d[A-Z]{2})?"
)
_NAME = r"[^\W\d_][^\d]*?"
_WITH_CODE = re.compile(
    rf"(?:(?P<before>{_NAME}) )??(?:[A-Z]{{2,3}} |[A-Z]{{1,2}}-)?(?P<code>{_POSTAL_CODE})"
    rf"(?: (?P<after>{_NAME}))?"
)
_ASIDE = re.compile(r"\(\D*\)$")  # a town's province, or its district: read as a region's code
_REGION_CODE = re.compile(r"[A-Z]{2,3}")
_TOWN = re.compile(r".*[^\d,](?:, | - |/)[A-Z]{2}")
_JAPANESE = re.compile(r"\w{2,3}[都道府県](\w+?市\w+?区|\w+?[市区町村])([^\W\d]+)[\d丁目番号-]*")
_SMALL_WORD = re.compile(r" ([a-zà]{1,2}) (?=\S)")
_MARK_OR_DIGIT = re.compile(r"[,|\d/]| - ")
_YEAR = re.compile(r"(?:19|20)\d\d")
_TOWN_FIRST = {"DE", "AT", "CH"}  # "Berlin / Mitte"
# Where a house number comes first, so that "1200 Broadway" is no postal code and town.
_NUMBER_FIRST = {"US", "CA", "GB", "IE", "AU", "NZ", "ZA", "IN", "SG", "MY", "PH", "AE"}


@lru_cache(maxsize=4096)
def split_place(text: str, country: str | None) -> Mapping[str, str]:
    """The fields in a line. There is an address only if it names more than a district."""
    if len(text) > MAX_PLACE:
        return {}
    if not text.isascii() and (japanese := _JAPANESE.fullmatch(text)):
        return {"address": text, "city": japanese[1], "neighborhood": japanese[2]}
    found: dict[str, str] = {}
    names: list[str] = []
    ends_with_region = False
    for part in _SEPARATOR.split(_ASIDE.sub(", XX", text) if "(" in text else text):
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
    _assign(names, found, ends_with_region=ends_with_region)
    if len(names) > 1:
        found["address"] = text
    return found


def _assign(names: list[str], found: dict[str, str], *, ends_with_region: bool) -> None:
    """Names run from small to large, but the last of three may be a town or its province."""
    is_alone = len(names) == 1 and "address" not in found
    if "city" not in found and names and (ends_with_region or (len(names) <= 2 and not is_alone)):
        found["city"] = names.pop()
    if names and names[0] != found.get("city"):
        found["neighborhood"] = names[0]


@lru_cache(maxsize=16384)
def _read_part(part: str, country: str | None) -> tuple[str, str, dict[str, str]]:
    """What lies between two commas: its kind, the name of a place in it, and any sure fields."""
    if says(part.strip("0123456789 "), "street"):
        return "street", "", {}
    if _REGION_CODE.fullmatch(part):
        return "code", "", {}
    if not any(map(str.isdecimal, part)):
        return "name", part if part and _is_name(part, country) else "", {}
    match = _WITH_CODE.fullmatch(part)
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
    return bool(match["before"]) and is_short and country not in ("AU", "NZ", "ZA")


def _is_name(part: str, country: str | None) -> bool:
    if not (part[0].isalpha() and is_mostly_names(part)) or part[0].islower():
        return False
    is_known = any(
        look_up(part, section, country) for section in ("type", "field", "status", "deal")
    )
    return not (is_known or is_phrase(part, "country") or says(part, "not_place"))


def is_mostly_names(text: str) -> bool:
    """Short words aside, as in "Penha de França", places are written with capitals."""
    words = [word for word in text.split() if len(word) > 3]
    is_capitalised = 2 * sum(word[0].islower() for word in words) <= len(words) - text[:1].islower()
    is_name = is_capitalised and len(words) < 14 and not is_phrase(text, "details")
    return is_name or (len(words) < 8 and says(text, "street"))


@lru_cache(maxsize=4096)
def looks_like_place(text: str, country: str | None) -> bool:
    """For a line that nothing marks as one."""
    if _JAPANESE.fullmatch(text):
        return True
    if not _MARK_OR_DIGIT.search(text) or not is_mostly_names(text):
        return False
    fields = split_place(text, country)
    code = fields.get("postal_code")
    is_coded = code and not _YEAR.fullmatch(code) and ("city" in fields or f"({code})" in text)
    is_named = {"city", "neighborhood"} <= fields.keys() and ("," in text or " - " not in text)
    is_placed = is_coded or is_named or says(text, "street") or _TOWN.fullmatch(text)
    return bool(is_placed) and not _is_title(text, country)


def _is_title(text: str, country: str | None) -> bool:
    """Such as "3 bedroom house in Elm Street, Leeds"."""
    if any(figure.field in SIZES for figure in read_text(text, country).figures) or deal(
        text, country
    ):
        return True
    lead = text.partition(",")[0].split()[:4]
    return len(lead) > 2 and lead[0][0].isalpha() and bool(type_in_title(" ".join(lead), country))


def place_in_title(title: str, country: str | None) -> str:
    """The end of "Flat for sale in Baner, Pune", or nothing."""
    for word in _SMALL_WORD.finditer(title[:MAX_PLACE]):
        if is_phrase(word[1], "in"):
            place = title[word.end() :]
            is_named = place[0].isupper() or says(place.partition(" ")[0], "street")
            if is_named and is_mostly_names(place) and not read_text(place, country).figures:
                is_plain = "," in place or len(place.split()) <= 3
                if is_plain and type_in_title(title[: word.start()], country):
                    return place
    return ""
