"""Which field a JSON key, a class name or a caption stands for."""

import re
from functools import lru_cache

from stages.extract.words import field_names, phrases, runs_of, words_of
from stages.parse.labels import Label, read_label
from stages.parse.vocabulary import look_up, words

PRICES = ("price", "sold_price", "rent")
NOT_PRICES = ("old_price", "price_per_area", "cost", "monthly_fee")
AREAS = ("area", "lot_area", "other_area")
COUNTS = ("rooms", "bedrooms", "bathrooms", "full_baths", "half_baths", "parking", "floor")
SIZES = frozenset(("area", "lot_area", "rooms", "bedrooms", "bathrooms"))
PLACES = ("address", "street", "neighborhood", "city", "postal_code")
GUESS = 4  # the doubt of a name that is only a part of its key or caption

_MAX_NAME = 80
_FOUND_IN_PART = {*PRICES, *NOT_PRICES, *AREAS, *COUNTS, "latitude", "longitude", "year_built"}
_IN_WORDS = ("id", "title", "description", "property_type", "status", "date")
_HINTED = _FOUND_IN_PART.union(PLACES, _IN_WORDS)
# Where a name mentions two fields the narrower one is meant: "gardenArea", "price-per-area".
_NARROWER = ("price_per_area", "old_price", "cost", "monthly_fee", "other_area", "lot_area")
# Generated parts of class names, which spell words by accident: "css-1bd3x", "Card__aBxQz".
_GENERATED = re.compile(r"(?<![A-Za-z0-9])(?:[A-Za-z]*+\d\w*+|(?:css|sc|jsx)-\w++)")
_SEVERAL = re.compile(r"[a-z]++[-_]and[-_][a-z]++")  # "prices-and-fees" names no one field


@lru_cache(maxsize=8192)
def field_of_name(name: str, country: str | None) -> Label | None:
    """For a key or a caption, such as `livingArea` or "Covered parking spaces"."""
    if len(name) > _MAX_NAME:
        return None
    parts = words_of(name)
    label = read_label(name.replace("\xad", ""), country)
    if (label is None or label.doubt > 1) and (field := field_names("key").get(" ".join(parts))):
        label = Label(field, 1, label.unit if label else None)
    if label is None and 1 < len(parts) < 7 and phrases("not_value").isdisjoint(parts):
        field = _mentioned(parts, country, {})
        label = Label(field, GUESS, _area_unit(parts, field)) if field in _FOUND_IN_PART else None
    if label and not phrases("secondary").isdisjoint(parts):
        return label._replace(doubt=label.doubt + 1)
    return label


@lru_cache(maxsize=8192)
def field_of_hint(hint: str, country: str | None) -> Label | None:
    """For class names and icons, such as `card__price--old` or `fa fa-bed`."""
    parts = [
        part
        for part in words_of(_SEVERAL.sub(" ", _GENERATED.sub(" ", hint[:200])))
        if len(part) > 2 and part not in phrases("false_friend")
    ]
    field = _mentioned(parts, country, field_names("hint"))
    return Label(field, GUESS, _area_unit(parts, field)) if field in _HINTED else None


def _mentioned(parts: list[str], country: str | None, extra: dict[str, str]) -> str | None:
    named: list[str] = []
    used = ""
    for run in runs_of(parts, 3):
        if f" {run} " in used:
            continue
        word = look_up(run, "field", country)
        field = word.meaning if word and not word.weak else extra.get(run)
        if field is None and run in ("surface", "size"):
            field = "area"
        if field and field not in ("url", "unit"):
            named.append(field)
            used += f" {run} "
    return _settle(named, parts) if named else None


def _settle(named: list[str], parts: list[str]) -> str:
    if any(field in PRICES for field in named):
        if not phrases("old").isdisjoint(parts):
            return "old_price"
        if "area" in named or _area_unit(parts, "area"):
            return "price_per_area"
        if any(field in ("parking", "other_area") for field in named):
            return "cost"
    elif "area" in named and any(field in COUNTS and field != "floor" for field in named):
        return "other_area" if named[0] == "area" else named[0]
    return next((field for field in _NARROWER if field in named), named[0])


def _area_unit(parts: list[str], field: str | None) -> str | None:
    units = (look_up(run, "area_unit") for run in runs_of(parts, 2) if field in AREAS)
    return next((unit.meaning for unit in units if unit), None)


def with_unit(number: str, label: Label) -> str:
    """A bare number with what its label adds, so that "Price (lakhs)": 85 is `85 lakh`."""
    scales = (word for word in words("magnitude") if float(word.meaning) == label.scale)
    scale = label.scale > 1 and next((word.text for word in scales if len(word.text) > 1), "")
    period = label.period and f"/ {label.period}"
    return " ".join(filter(None, (number, scale or "", label.unit, period)))
