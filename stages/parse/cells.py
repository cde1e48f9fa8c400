"""Reads a text that is known to be a price, an area, a count, a floor or a year."""

import re
from typing import NamedTuple

from stages.parse.figures import Quantity
from stages.parse.scanner import scan
from stages.parse.vocabulary import fold, look_up, mentions

MAX_CELL = 2000  # characters; a longer text is no single value

PER_AREA = "a price per area"
# Why a quantity in one of these roles is not the value of a price or an area.
_WHY_NOT = {
    "from": "a 'from' figure",
    "range": "a range",
    "per_area": PER_AREA,
    "fee": "a fee",
    "cost": "a fee",
    "old": "an old price",
    "plot": "the plot's area",
    "other": "not floor area",
}
# The kind of each field, and the roles that it accepts, the best first.
_WANTED: dict[str, tuple[str, tuple[str | None, ...]]] = {
    "price": ("money", ("sold", "price", None, "rent")),
    "monthly_fee": ("money", ("fee", None, "rent", "price")),
    "area": ("area", ("floor", None)),
    "lot_area": ("area", ("plot", None, "floor", "other")),
    "year_built": ("year", (None,)),
    **{name: (name, (None,)) for name in ("rooms", "bedrooms", "bathrooms", "parking", "floor")},
}
NUMERIC_FIELDS = tuple(_WANTED)
_SMALLEST_BARE_AMOUNT = 100  # beside other numbers, a smaller one is a count
_LARGEST_BEFORE_MAGNITUDE = 1000  # "850 Juta" may lack a magnitude; "850000 neg" does not
_LENGTH_UNIT = re.compile(r"(?<=[\d ])(m|ft)\.?$", re.IGNORECASE)  # its ² was lost
# What follows a number that is only the start of one: "250, 000", "1M250", "4xx,xxx".
_BROKEN_OFF = re.compile(
    r"(?<=\d)(?:[.,] \d{3}(?![\d.,]* ?[^\W\d])|[\W_]+000\b|[mM]\d{3}\b|[.,]?[xX]{2}|[oO][.,]\d)"
)
_PER_UNKNOWN = re.compile(r"/[a-z]{3}")  # a local measure of land, or a misspelt period
_WORD = re.compile(r" ?(%|['’]?[^\W\d_]+)")
# What may follow any number as its unit: "%", "km", "min.", but not the "th" of "4th".
_UNIT = re.compile(r"[%+]?|(?!(?:st|nd|rd|th)$)[^\W\d_A-Z]{1,8}\.?")


class ParsedCell(NamedTuple):
    quantity: Quantity | None = None
    problem: str | None = None  # why there is no quantity; None too if the text says "N/A"
    others: tuple[Quantity, ...] = ()  # what else the text states, such as a fee after the price

    @property
    def value(self) -> float | None:
        return self.quantity.value if self.quantity else None


def read_cell(
    field: str, text: str, country: str | None = None, decimal: str | None = None
) -> ParsedCell:
    """Read one of NUMERIC_FIELDS, or any "number". The caller judges whether it is possible."""
    if len(text) > MAX_CELL:
        return ParsedCell(problem=f"longer than {MAX_CELL} characters")
    if field == "number":
        return _read_any_number(text, country, decimal)
    kind, roles = _WANTED[field]
    if kind == "area":
        text = _LENGTH_UNIT.sub(r"\1²", text)
    found = scan(text, country, decimal)
    candidates = [quantity for quantity in found if quantity.kind == kind]
    if not any(quantity.role in (*roles, "from", "range") for quantity in candidates):
        candidates = _bare(found, kind) + candidates
    for role in roles:
        if matching := [quantity for quantity in candidates if quantity.role == role]:
            return _choose(text, matching, candidates, found)
    if candidates:
        return ParsedCell(None, _WHY_NOT.get(candidates[0].role or "", "unreadable"), tuple(found))
    return ParsedCell(None, _why_nothing(text, country), tuple(found))


def _read_any_number(text: str, country: str | None, decimal: str | None) -> ParsedCell:
    """A number with at most a unit, such as `350 m`, but not `Block 4` or `2024-03-01`."""
    if (answer := read_yes_no(text)) is not None:
        return ParsedCell(Quantity("number", float(answer), 0, len(text)))
    found = scan(text, country, decimal)
    if len(found) == 1 and found[0].digits and found[0].role not in ("range", "from"):
        number = found[0]
        unit = text[number.end :].strip()
        if not text[: number.start].strip("+ ") and _UNIT.fullmatch(unit):
            is_in_metres = number.kind == "number" and number.scale == 1e6 and text.endswith("m")
            if is_in_metres:
                return _read_any_number(text.removesuffix("m"), country, decimal)
            return ParsedCell(number)
    return ParsedCell(None, None if is_missing(text) or text == "None" else "unreadable")


def _bare(found: list[Quantity], kind: str) -> list[Quantity]:
    """The numbers without a label that could be of this kind."""
    bare = [quantity for quantity in found if quantity.kind == "number"]
    if kind == "money" and len(found) > 1:
        return [quantity for quantity in bare if quantity.value >= _SMALLEST_BARE_AMOUNT]
    if kind == "area":  # "85/50/10" is the whole, then its parts
        return bare[:1] if all(part.value < bare[0].value for part in bare[1:]) else []
    if kind == "year":  # the 1998 of "03/1998"
        four_digits = [quantity for quantity in bare if quantity.value >= 1000]
        return (four_digits or bare)[:1]
    return bare if kind == "money" else bare[:1]


def _choose(
    text: str, matching: list[Quantity], candidates: list[Quantity], found: list[Quantity]
) -> ParsedCell:
    """Choose among the `matching` quantities, which have the best role that any candidate has."""
    best = matching[0]
    first = candidates[0]
    if first.role in ("from", "range") and first.start < best.start:
        return ParsedCell(None, _WHY_NOT[first.role], tuple(found))
    rivals = [other for other in matching if (other.unit, other.period) == (best.unit, best.period)]
    if best.kind in ("money", "number") and len({rival.value for rival in rivals}) > 1:
        # Two unlabelled amounts of like size are a price before and after a cut, in either order.
        alike = [rival for rival in rivals if best.value / 2 < rival.value < best.value * 2]
        if len(alike) > 2 or (best.kind == "number" and len(alike) > 1):
            return ParsedCell(None, "several amounts", tuple(found))
        best = min(alike or [best], key=lambda rival: rival.value)
    others = tuple(other for other in found if other is not best)
    is_its_end = best.digits.startswith("00") and len(found) > 1  # the 000 of "250 , 000"
    if best.kind in ("money", "number") and (is_its_end or _BROKEN_OFF.match(text, best.end)):
        return ParsedCell(None, "unreadable", tuple(found))
    if best.kind == "money" and _PER_UNKNOWN.match(text, best.end):
        return ParsedCell(None, "a price per an unknown unit", tuple(found))
    return ParsedCell(best, None, others)


def _why_nothing(text: str, country: str | None) -> str | None:
    if is_missing(text):
        return None
    return "on request" if is_on_request(text, country) else "unreadable"


def stray_word(field: str, text: str, quantity: Quantity) -> str | None:
    """An unknown word that may be the number's magnitude or unit, as in `850 Juta` or `3 Cents`."""
    if field == "price":
        may_lack_one = (
            quantity.value < _LARGEST_BEFORE_MAGNITUDE and text[quantity.end - 1].isdecimal()
        )
    else:
        may_lack_one = field in ("area", "lot_area") and quantity.unit is None
    word = _WORD.match(text, quantity.end) if may_lack_one else None
    if not word or look_up(word[1], "field") or look_up(word[1], "area_unit"):
        return None
    cue = look_up(word[1], "cue")
    return None if cue and cue.meaning == "link" else word[1].lower()  # "55 approx"


def is_missing(text: str) -> bool:
    """Whether the text is a way to leave a cell empty: `N/A`, `null`, `-`."""
    if len(text) == 2 and text.isalpha() and text.isupper():  # a state's code is not "n.c."
        return text == "NA"
    word = look_up(text, "answer")
    if word:
        return word.meaning == "missing"
    return not any(map(str.isalnum, text)) and not look_up(text, "currency")


def is_on_request(text: str, country: str | None = None) -> bool:
    return bool(look_up(text, "on_request", country) or any(mentions(text, "on_request", country)))


def read_yes_no(text: str) -> bool | None:
    word = look_up(text, "answer")
    return {"yes": True, "no": False}.get(word.meaning) if word else None


def read_flag(text: str) -> bool | None:
    """Yes or no, in a column that is known to be a flag, and so may also hold 1 or 0."""
    return text == "1" if text in ("0", "1") else read_yes_no(text[:MAX_CELL])


def read_coordinate(text: str) -> float | None:
    """Degrees from `52.404`, `52,404`, `33.9 S` or `52°24'14"N`. A mark is always decimal."""
    # Accounting formats write -33.9 as (33.9) or 33.9-.
    signed = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", fold(text[:MAX_CELL]).strip())
    match = _DEGREES.fullmatch(signed.replace(",", "."))
    if not match:
        return None
    degrees, minutes, seconds = (float(part or 0) for part in match.group(2, 3, 4))
    sign = -1 if match[1] == "-" or match[5] in ("s", "w") else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)


_DEGREES = re.compile(
    r"([+-]?)(\d{1,3}(?:\.\d+)?(?:e[+-]?\d\d?)?)"
    r"(?:° ?(?:(\d\d?(?:\.\d+)?)['′] ?(?:(\d\d?(?:\.\d+)?)(?:\"|″|''))?)?)? ?([nsew]?)"
)
