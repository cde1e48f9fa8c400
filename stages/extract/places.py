"""A line such as `12 Elm St, Northside, Ames, IA 50010`, taken apart where that is safe."""

import re
from functools import lru_cache

from stages.extract.words import is_phrase, says
from stages.parse.meanings import deal, type_in_title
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
_TOWN = re.compile(r"[^\d,]+(?:, | - |/)[A-Z]{2}")
_JAPANESE = re.compile(r"\w{2,3}[都道府県](\w+?市\w+?区|\w+?[市区町村])([^\W\d]+)[\d丁目番号-]*")
_COMMA_OR_DIGIT = re.compile(r"[,\d/]| - ")
_YEAR = re.compile(r"(?:19|20)\d\d")
_TOWN_FIRST = {"DE", "AT", "CH"}  # "Berlin / Mitte"
# Where a house number comes first, so that "1200 Broadway" is no postal code and town.
_NUMBER_FIRST = {"US", "CA", "GB", "IE", "AU", "NZ", "ZA", "IN", "SG", "MY", "PH", "AE"}


@lru_cache(maxsize=4096)
def split_place(text: str, country: str | None) -> tuple[tuple[str, str], ...]:
    """(field, text) pairs. There is an address only if the line names more than a district."""
    if len(text) > MAX_PLACE:
        return ()
    if japanese := _JAPANESE.fullmatch(text):
        return (("address", text), ("city", japanese[1]), ("neighborhood", japanese[2]))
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
    if country in _TOWN_FIRST and "," not in text:
        names.reverse()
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
    is_short = match["code"].isdecimal() and len(match["code"]) < 5
    if match["before"] and is_short and country not in ("AU", "NZ", "ZA"):
        return False  # "Corrientes 1450" is a street and a house
    found["postal_code"] = match["code"]
    if match["after"]:
        found["city"] = match["after"]
    elif match["before"] and not _REGION_CODE.fullmatch(match["before"]):
        names.append(match["before"])
    return True


def _is_name(part: str, country: str | None) -> bool:
    if not (part[0].isalpha() and is_mostly_names(part)) or part[0].islower():
        return False
    is_known = look_up(part, "type", country) or look_up(part, "field", country)
    return not (is_known or is_phrase(part, "country") or says(part, "not_place"))


def is_mostly_names(text: str) -> bool:
    """Short words aside, as in "Penha de França", places are written with capitals."""
    words = [word for word in text.split() if len(word) > 3]
    return (
        len(words) < 14
        and 2 * sum(word[0].islower() for word in words) <= max(0, len(words) - 1)
        or (len(words) < 8 and says(text, "street"))
    )


@lru_cache(maxsize=4096)
def looks_like_place(text: str, country: str | None) -> bool:
    """For a line that nothing marks as one."""
    if not _COMMA_OR_DIGIT.search(text) or not is_mostly_names(text):
        return bool(_JAPANESE.fullmatch(text))
    fields = dict(split_place(text, country))
    is_coded = "city" in fields and not _YEAR.fullmatch(fields.get("postal_code", "2000"))
    is_named = {"city", "neighborhood"} <= fields.keys() and "," in text
    is_placed = is_coded or is_named or says(text, "street") or _TOWN.fullmatch(text)
    return bool(is_placed) and not _is_title(text, country)


def _is_title(text: str, country: str | None) -> bool:
    lead = text.partition(",")[0]
    return (
        " " in lead
        and type_in_title(" ".join(lead.split()[:4]), country) is not None
        and not lead[0].isdecimal()
        or says(text, "not_place")
        and " in " in text
        or bool(deal(text, country))
    )
