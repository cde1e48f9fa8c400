"""Whether a value is of the kind that its key or caption promises, and its raw text if so."""

import html
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from stages.extract.claims import is_bare
from stages.extract.names import COUNTS, GUESS, PLACES, PRICES, with_unit
from stages.extract.texts import read_text
from stages.extract.words import is_phrase, listed
from stages.parse import meanings
from stages.parse.cells import is_missing, is_on_request
from stages.parse.dates import read_date
from stages.parse.labels import Label, split_words
from stages.parse.numbers import typed
from stages.parse.vocabulary import look_up

Claim = tuple[str, float, str]  # field, doubt, text

UNNAMED = GUESS + 2  # the doubt of a value that only its own wording explains

_MARKUP = re.compile(r"<[^<>]*+>")
_DECIMAL = re.compile(r"\d+\.\d+")
_POINT = re.compile(r"(-?\d\d?\.\d+)\s?[,;| ]\s?(-?\d{1,3}\.\d+)")
_LINK = re.compile(r"(?:https?:)?/\S*|\S+\.(?:html?|php|aspx?)\S*")
_DATED = re.compile(r"(?:19|20)\d\d\b|\d[./]\d\d?[./]\d\d|^\d{8}")  # unlike "3 days ago"
_FIGURES = {*PRICES, "monthly_fee", "area", "lot_area", *COUNTS, "year_built"}
# What a figure's own words call it -> the fields for which that is no contradiction.
_KIN = {"area": ("area", "lot_area"), **dict.fromkeys(PRICES, (*PRICES, "monthly_fee"))}
_NAMES = {*PLACES, "title", "house_number", "slug"}
_LONGEST = 300  # characters of any value but a description or a link


def text_of(value: Any) -> str:
    if isinstance(value, str):
        if "<" in value or "&" in value:
            value = html.unescape(_MARKUP.sub(" ", html.unescape(value)))
        return " ".join(valid(value).split())
    is_number = type(value) in (int, float) and abs(value) < 1e20 and math.isfinite(value)
    return typed(value) if is_number else ""


def valid(text: str) -> str:
    """Without the half of an emoji that JavaScript leaves where it cuts a text short."""
    return text if text.isascii() else text.encode(errors="ignore").decode()


def claims_of(label: Label, value: Any, country: str | None) -> Iterator[Claim]:
    field, doubt = label.field, label.doubt
    text = valid(value).strip() if field == "url" and isinstance(value, str) else text_of(value)
    if field == "description":
        if len(text) > 20:
            yield field, doubt + 3 * (len(text) < 80), text
    elif field == "url" and text:
        yield "url" if _LINK.fullmatch(text[:_LONGEST]) else "slug", doubt, text
    elif not text or len(text) > _LONGEST:
        return
    elif field in _FIGURES:
        yield from _figure(label, text, country)
    elif field in ("coordinates", *PLACES) and (point := _POINT.search(text)):
        yield from (("latitude", 2, point[1]), ("longitude", 2, point[2]))
    elif field == "period" and meanings.deal(text, country) == "sale":  # in place of "month"
        yield "deal", doubt, "sale"
    elif word := _word(field, text, country):
        is_location = field == "neighborhood" and doubt > 1
        yield ("address", doubt + 1, word) if is_location else (field, doubt, word)


def unnamed_claims(text: str, country: str | None) -> Iterator[Claim]:
    """For `2.300 €`, `3 beds` or `52.4041,13.0712` under a key that says nothing."""
    if (point := _POINT.fullmatch(text)) and len(text) > 14:
        yield from (("latitude", GUESS - 1, point[1]), ("longitude", GUESS - 1, point[2]))
    elif not (text.isascii() and text.isalnum()) and (reading := read_text(text, country)).is_terse:
        for figure in reading.figures:
            if figure.field in _FIGURES:
                yield figure.field, UNNAMED, text[figure.start : figure.end]


def _figure(label: Label, text: str, country: str | None) -> Iterator[Claim]:
    field, doubt = label.field, label.doubt
    worded = doubt - 0.5  # its currency or unit makes it worth more than the same number bare
    if is_bare(text):
        if number := _number(field, text):
            yield field, doubt, with_unit(number, label)
    elif figures := read_text(text, country).figures:
        stated = figures[0].field
        if text.startswith("-") and field != "floor":  # -1 for "unknown"
            return
        if stated is None or field in _KIN.get(stated, (stated,)):
            yield field, worded, text if stated else with_unit(text, label)
        else:
            yield from unnamed_claims(text, country)
    elif field in PRICES and is_on_request(text, country):
        yield field, worded, text
    elif field in COUNTS:
        spelled = listed("ordinals" if field == "floor" else "numerals")
        if text.lower() in spelled:
            yield field, doubt, str(spelled.index(text.lower()))


def _number(field: str, text: str) -> str | None:
    """`87.50` and `87.125` m² are decimals, but `350.000` may be a price as people write it."""
    could_be_grouped = text[-4:-3] == "." and (field != "area" or len(text) == 5)
    if _DECIMAL.fullmatch(text) and not could_be_grouped:
        text = typed(float(text))
    is_code = field in COUNTS and len(text.partition(".")[0]) > 2
    is_filler = not text.strip("0.,") and field not in ("bedrooms", "parking", "floor")
    return None if is_code or is_filler else text


@lru_cache(maxsize=4096)
def _word(field: str, text: str, country: str | None) -> str | None:
    if field in ("id", "latitude", "longitude"):
        return text.lstrip("#") if len(text) <= 64 and text != "0" else None
    if field in _NAMES:
        return text if _is_name(field, text, country) else None
    if field in ("date", "sold_date"):
        is_date = len(text) <= 40 and _DATED.search(text) and read_date(text, country=country)
        return text if is_date else None
    if field == "currency":
        return text if len(text) < 6 and meanings.currency(text, country) else None
    name = text.rpartition("/")[2] if "://" in text else text
    return _term(field, split_words(name).lower(), country)


def _is_name(field: str, text: str, country: str | None) -> bool:
    if text.isdecimal():
        return field in ("postal_code", "house_number") and text != "0"
    if field in ("city", "neighborhood"):
        figures = read_text(text, country).figures
        if any(figure.field in (*PRICES, "area", "rooms", "bedrooms") for figure in figures):
            return False
    return not (is_missing(text) or is_phrase(text, "needs_script"))  # "Loading…"


def _term(field: str, words: str, country: str | None) -> str | None:
    """For a field with a fixed set of meanings, given the words of `FOR_SALE` or `InStock`."""
    if field == "property_type":  # schema.org's "Residence" is a home of any kind
        return words if words != "residence" and meanings.property_type(words, country) else None
    if field == "status":
        return words if meanings.status(words, country) else None
    if field == "period":
        return (word := look_up(words, "period", country)) and word.meaning
    if field in ("area_unit", "lot_unit"):
        return meanings.area_unit(words, country)
    return meanings.deal(words, country) if field == "deal" else None
