"""A line such as `12 Elm St, Northside, Ames, IA 50010`, taken apart where that is safe."""

import re
from functools import lru_cache

from stages.extract.words import is_phrase, says
from stages.parse.vocabulary import look_up

MAX_PLACE = 140
_SEPARATOR = re.compile(r"\s*[,;|·•()]\s*|\s+[-–—/]\s+|/(?=[A-Z]{2}$)")
_POSTAL_CODE = (
    r"\d{5}-\d{3,4}|\d{4}-\d{3}|\d\d-\d{3}|\d{4} ?[A-Z]{2}(?![\w.])|\d{3} \d\d|\d{4,6}"
    r"|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]{1,2}\d[A-Z\d]?(?: \d[A-Z]{2})?"
)
_NAME = r"[^\W\d_][^\d]*?"
_WITH_CODE = re.compile(
    rf"(?:(?P<before>{_NAME}) )??(?:[A-Z]{{2,3}} |[A-Z]{{1,2}}-)?(?P<code>{_POSTAL_CODE})"
    rf"(?: (?P<after>{_NAME}))?"
)
_REGION_CODE = re.compile(r"[A-Z]{2,3}")
# Where a house number comes first, so that "1200 Broadway" is no postal code and town.
_NUMBER_FIRST = {"US", "CA", "GB", "IE", "AU", "NZ", "ZA", "IN", "SG", "MY", "PH", "AE"}


@lru_cache(maxsize=4096)
def split_place(text: str, country: str | None) -> tuple[tuple[str, str], ...]:
    """(field, text) pairs. There is an address only if the line names more than a district."""
    if len(text) > MAX_PLACE:
        return ()
    found: dict[str, str] = {}
    names: list[str] = []
    ends_with_region = False
    for part in filter(None, _SEPARATOR.split(text)):
        if says(part, "street"):
            found["address"] = text
            names.clear()  # what stands before a street is a building
        elif _take_postal_code(part, found, names, country) or _REGION_CODE.fullmatch(part):
            ends_with_region = bool(names)
        elif any(map(str.isdecimal, part)):
            found["address"] = text
        elif _is_name(part, country):
            names.append(part)
    if "city" not in found and names:
        is_alone = len(names) == 1 and "address" not in found
        if ends_with_region or (len(names) <= 2 and not is_alone):
            found["city"] = names.pop()
    if names and names[0] != found.get("city"):
        found["neighborhood"] = names[0]
    if len(names) > 1:
        found["address"] = text
    return tuple(found.items())


def _take_postal_code(
    part: str, found: dict[str, str], names: list[str], country: str | None
) -> bool:
    match = _WITH_CODE.fullmatch(part)
    if match is None or (match["after"] and (match["before"] or country in _NUMBER_FIRST)):
        return False
    if match["before"] and match["code"].isdecimal() and len(match["code"]) < 5:
        if country not in _NUMBER_FIRST:  # "Corrientes 1450" is a street and a house
            return False
    found["postal_code"] = match["code"]
    if match["after"]:
        found["city"] = match["after"]
    elif match["before"] and not _REGION_CODE.fullmatch(match["before"]):
        names.append(match["before"])
    return True


def _is_name(part: str, country: str | None) -> bool:
    is_word = part[0].isalpha() and not part[0].islower() and len(part.split()) <= 5
    return is_word and not is_phrase(part, "country") and not look_up(part, "type", country)


@lru_cache(maxsize=4096)
def looks_like_place(text: str, country: str | None) -> bool:
    """For a line that nothing marks as one. Most of an address is names and numbers."""
    words = text.split()
    if len(words) > 14 or 2 * sum(word[0].islower() for word in words) > len(words):
        return False
    fields = dict(split_place(text, country))
    has_street = says(text, "street") and ("," in text or any(map(str.isdecimal, text)))
    return has_street or ("city" in fields and len(fields) > 1) or bool(_TOWN.fullmatch(text))


_TOWN = re.compile(r"[^\d,]+(?:, | - |/)[A-Z]{2}")
