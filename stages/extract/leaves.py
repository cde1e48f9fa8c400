"""What one key and its value in JSON or XML say about a home."""

import html
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from stages.extract.claims import coordinates_in, is_bare
from stages.extract.documents import TEXT
from stages.extract.names import (
    AREAS,
    COUNTS,
    GUESS,
    NOT_PRICES,
    PLACES,
    PRICES,
    field_of_name,
    with_unit,
)
from stages.extract.texts import read_text
from stages.extract.words import is_phrase, listed, phrases, says, words_of
from stages.parse import meanings
from stages.parse.cells import is_missing, is_on_request, read_yes_no
from stages.parse.dates import read_date
from stages.parse.labels import Label
from stages.parse.numbers import typed
from stages.parse.vocabulary import look_up

UNNAMED = GUESS + 2  # the doubt of a value that only its own wording explains

_MACHINE_DECIMAL = re.compile(r"\d+\.\d+")
_MARKUP = re.compile(r"<[^<>]*+>")
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2})?")
_LINK = re.compile(r"(?:https?:)?/\S*|\S+\.(?:html?|php|aspx?)\S*")
_FILE = re.compile(r"\.(?:jpe?g|png|webp|gif|svg|avif|pdf|mp4)\b", re.IGNORECASE)
_DATED = re.compile(r"(?:19|20)\d\d\b|\d[./]\d\d?[./]\d\d|^\d{8}")
_POINT = re.compile(r"(-?\d\d?\.\d{4,}), ?(-?\d{1,3}\.\d{4,})")
_FIGURES = {*PRICES, "monthly_fee", "area", "lot_area", *COUNTS, "year_built"}
# What a value's own words call it -> the keys under which that is no contradiction.
_KIN = {"area": ("area", "lot_area"), **dict.fromkeys(PRICES, (*PRICES, "monthly_fee"))}
_NAMES = {*PLACES, "title", "house_number", "slug"}


class Key(NamedTuple):
    label: Label | None = None
    is_unread: bool = False  # pictures, styles, translations
    is_foreign: bool = False  # the agent, the nearest school, the search filters
    is_aside: bool = False  # similar homes
    is_specific: bool = False  # "listingId" is the home's wherever it stands; "id" may be anyone's
    caveat: str | None = None  # "isAuction"


@lru_cache(maxsize=16384)
def read_key(name: str, outer: Label | None, country: str | None) -> Key:
    """`outer` is the label of the object that has this key: `amount` in `price` is a price."""
    name = name[:100]
    own = field_of_name(name, country) if len(name) > 2 or name.lower() in ("id", "m2") else None
    if own and own.field == "floor" and says(name, "count"):  # how many the building has
        own = None
    if own is None or own.doubt >= GUESS:
        if says(name, "media"):
            return Key(is_unread=True)
        if says(name, "similar_part") or says(name, "foreign"):
            return Key(is_foreign=True, is_aside=says(name, "similar_part"))
    if is_phrase(name, "period"):
        own = Label("period")
    parts = words_of(name)
    label = _within(outer, own, name) if outer else own
    if not outer and own and own.field == "price" and name.lower() in ("value", "amount"):
        label = Label("amount")
    return Key(label, is_specific=len(parts) > 1, caveat=meanings.caveat(" ".join(parts), country))


def _within(outer: Label, own: Label | None, name: str) -> Label | None:
    parts = words_of(name)
    is_vague = own is None or own.doubt > 1
    is_value = bool(parts) and phrases("value").issuperset(parts)
    if name in (TEXT, "_") or (is_vague and (is_value or _LOCALE.fullmatch(name))):
        return outer
    if outer.field in (*PLACES, "property_type", "deal", "status", "currency"):
        if name.lower() in ("name", "label", "title", "symbol", "code", "type"):
            return None if outer.field in PLACES and name.lower() in ("code", "type") else outer
    if own is None:
        if outer.field in PRICES and look_up(name, "deal") is not None:
            return outer._replace(doubt=outer.doubt + 1)
        return Label("house_number") if outer.field == "street" and name == "number" else None
    if outer.field in NOT_PRICES and own.field in (*PRICES, "currency", "period"):
        return outer if own.field in PRICES else None
    if own.field == "area" and outer.field in (*AREAS[1:], *COUNTS):
        return outer if outer.field == "lot_area" else None
    return own


def text_of(value: Any) -> str:
    if isinstance(value, str):
        if "<" in value or "&" in value:
            value = html.unescape(_MARKUP.sub(" ", html.unescape(value)))
        return " ".join(value.split())
    if isinstance(value, bool) or not isinstance(value, int | float):
        return ""
    return typed(value) if abs(value) < 1e20 and math.isfinite(value) else ""


def claims_of(label: Label, value: Any, country: str | None) -> Iterator[tuple[str, float, str]]:
    """(field, doubt, text), if the value is of the kind that its label promises."""
    field = label.field
    text = value.strip() if field == "url" and isinstance(value, str) else text_of(value)
    if not text:
        return
    if field == "amount":  # a price only beside a currency
        yield from (
            (name.replace("price", field) if is_bare(text) else name, GUESS, figure)
            for name, _, figure in _figure(Label("price"), text, country)
        )
    elif field in _FIGURES:
        yield from _figure(label, text, country)
    elif field == "coordinates" or (field in PLACES and is_bare(text) and "." in text):
        yield from zip(("latitude", "longitude"), (2, 2), coordinates_in(text) or (), strict=False)
    elif field == "neighborhood" and label.doubt > 1:  # "location"
        yield "address", label.doubt + 1, text
    elif field == "period" and meanings.deal(text, country) == "sale":  # in place of "month"
        yield "deal", label.doubt, "sale"
    elif field == "url" and not _LINK.fullmatch(text):
        yield "slug", label.doubt, text
    elif field in ("description", "id", "latitude", "longitude"):
        if len(text) > 20 if field == "description" else len(text) <= 64 and text != "0":
            yield field, label.doubt + 3 * (field == "description" and len(text) < 80), text
    elif len(text) <= 2000 and (word := _word(field, text, country)):
        yield field, label.doubt, word


def _figure(label: Label, text: str, country: str | None) -> Iterator[tuple[str, float, str]]:
    if len(text) > 80:
        return
    field, doubt = label.field, label.doubt
    if is_bare(text):
        if _is_machine_decimal(text, field):
            text = typed(float(text))
        if field in COUNTS and len(text.partition(".")[0]) > 2:
            return
        if text.strip("0.,") or field in ("bedrooms", "parking", "floor"):
            yield field, doubt, with_unit(text, label)
    elif figures := read_text(text, country).figures:
        stated = figures[0].field
        is_kin = field in _KIN.get(stated or "", (stated or field,))
        if is_kin:
            yield field, doubt - 0.5, text if stated else with_unit(text, label)
        else:
            yield from unnamed_claims(text, country)
    elif field in COUNTS and text.lower() in (
        spelled := listed("ordinals" if field == "floor" else "numerals")
    ):
        yield field, doubt, str(spelled.index(text.lower()))
    elif field in PRICES and is_on_request(text, country):
        yield field, doubt - 0.5, text


def _is_machine_decimal(text: str, field: str) -> bool:
    """`87.50` in data is a decimal everywhere, but `350.000` may be a price as people write it."""
    return bool(_MACHINE_DECIMAL.fullmatch(text)) and (
        text[-4:-3] != "." or field in COUNTS or (field == "area" and len(text) > 5)
    )


@lru_cache(maxsize=4096)
def _word(field: str, text: str, country: str | None) -> str | None:
    if field == "url":
        return None if _FILE.search(text) else text
    if field in _NAMES:
        if field in PLACES and (
            read_text(text, country).figures
            and read_text(text, country).figures[0].field in (*PRICES, "area", "rooms", "bedrooms")
            and field != "address"
            or is_phrase(text, "needs_script")
        ):
            return None
        is_code = text == "0" or (text.isdecimal() and field not in ("postal_code", "house_number"))
        return None if is_code or is_missing(text) or len(text) > 300 else text
    if field in ("date", "sold_date"):
        is_date = len(text) <= 40 and _DATED.search(text) and read_date(text, country=country)
        return text if is_date else None
    spaced = " ".join(words_of(text.rpartition("/")[2] if "://" in text else text))
    if field == "property_type":
        if spaced == "residence":  # schema.org's word for a home of any kind
            return None
        return (
            (text if " " in text else spaced) if meanings.property_type(spaced, country) else None
        )
    if field == "status":
        return spaced if meanings.status(spaced, country) else None
    if field == "deal":
        return meanings.deal(spaced, country)
    if field == "period":
        return (word := look_up(text, "period", country)) and word.meaning
    if field in ("area_unit", "lot_unit"):
        return meanings.area_unit(spaced, country)
    is_currency = field == "currency" and len(text) < 6 and meanings.currency(text, country)
    return text if is_currency else None


def unnamed_claims(text: str, country: str | None) -> Iterator[tuple[str, float, str]]:
    """For `2.300 €`, `3 beds` or `52.404,13.071` under a key that says nothing."""
    if point := _POINT.fullmatch(text):
        yield from (("latitude", GUESS - 1, point[1]), ("longitude", GUESS - 1, point[2]))
        return
    reading = read_text(text, country)
    if reading.is_terse:
        for figure in reading.figures:
            if figure.field in _FIGURES:
                yield figure.field, UNNAMED, text[figure.start : figure.end]


def is_true(value: Any) -> bool:
    return (
        value is True or value in ("1", 1) or (isinstance(value, str) and bool(read_yes_no(value)))
    )
