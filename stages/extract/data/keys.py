"""What a key in JSON or XML stands for, and the small objects that are one value together."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from stages.extract.documents import TEXT
from stages.extract.names import AREAS, COUNTS, GUESS, NOT_PRICES, PLACES, PRICES, field_of_name
from stages.extract.values import Claim, claims_of, text_of, unnamed_claims
from stages.extract.words import is_phrase, phrases, says, words_of
from stages.parse import meanings
from stages.parse.labels import Label
from stages.parse.vocabulary import look_up

IDENTITY = frozenset(("id", "url", "slug", "title"))
_NAMED_BY_A_WORD = (*PLACES, "property_type", "deal", "status", "currency")  # city: {name: ...}
_LONGEST_KEY = 100
_SMALL = 10  # keys of an object that may be one value
_FIGURE = re.compile(r"(?<![^\W\d])\d")  # unlike the 2 of "m2"


class Key(NamedTuple):
    label: Label | None = None
    is_unread: bool = False  # pictures, styles, translations
    is_foreign: bool = False  # the agent, the nearest school, the search filters
    is_aside: bool = False  # similar homes
    is_technical: bool = False  # a link, a code or a limit, whatever its value looks like
    is_amount: bool = False  # a price only if a currency stands beside it
    is_specific: bool = False  # "listingId" is the home's wherever it stands; "id" may be anyone's
    caveat: str | None = None  # "isAuction"


@lru_cache(maxsize=16384)
def read_key(name: str, outer: Label | None, country: str | None) -> Key:
    """`outer` is the label of the object that has this key: `amount` in `price` is a price."""
    name = name[:_LONGEST_KEY]
    own = _own_label(name, country)
    if own is None or own.doubt >= GUESS:
        if says(name, "media"):
            return Key(is_unread=True)
        if says(name, "similar_part") or says(name, "foreign"):
            return Key(is_foreign=True, is_aside=says(name, "similar_part"))
    parts = words_of(name)
    if outer is None and parts in (["value"], ["amount"]):
        return Key(is_amount=True)
    return Key(
        _within(outer, own, name) if outer else own,
        is_technical=says(name, "not_value") and not says(name, "naming"),
        is_specific=len(parts) > 1,
        caveat=meanings.caveat(" ".join(parts), country),
    )


def _own_label(name: str, country: str | None) -> Label | None:
    if is_phrase(name, "period"):
        return Label("period")
    label = field_of_name(name, country) if len(name) > 2 or name.lower() in ("id", "m2") else None
    return None if label and label.field == "floor" and says(name, "not_floor") else label


def _within(outer: Label, own: Label | None, name: str) -> Label | None:
    is_vague = own is None or own.doubt > 1
    is_language = len(name.replace("_", "-").partition("-")[0]) == 2
    if name == TEXT or (is_vague and (is_language or phrases("value").issuperset(words_of(name)))):
        return outer
    if outer.field in _NAMED_BY_A_WORD and name.lower() in ("name", "label", "title", "symbol"):
        return outer
    if own is None:
        is_deal = outer.field in PRICES and look_up(name, "deal")  # prices: {buy: ...}
        is_indoors = outer.field == "area" and is_phrase(name, "indoors")  # sizes: {building: ...}
        return outer._replace(doubt=outer.doubt + 1) if is_deal or is_indoors else None
    if outer.field in NOT_PRICES and own.field in (*PRICES, "currency", "period"):
        return outer if own.field in PRICES else None
    if own.field == "area" and outer.field in ("lot_area", "other_area", *COUNTS):
        return outer if outer.field == "lot_area" else None
    return own


def as_one_value(
    node: dict[str, Any], outer: Label | None, country: str | None
) -> list[Claim] | None:
    """The claims of `{label: "Area", value: 85, unit: "m2"}` or `{min: 85, max: 85}`.

    None for any other object, whose keys are then read one by one.
    """
    parts = _parts_of(node) if len(node) <= _SMALL else {}
    values = parts.get("value") or _span(parts.get("bound", []))
    if not values or (outer is None and _holds_more(node, country)):
        return None
    label = _label_of(parts, outer, country)
    if label is None:
        is_pair = outer is None and len(node) <= sum(map(len, parts.values())) + 1
        texts = (value for value in values if isinstance(value, str))
        return (
            [claim for text in texts for claim in unnamed_claims(text, country)]
            if is_pair
            else None
        )
    found = [claim for value in values for claim in claims_of(label, value, country)]
    if label.field in PRICES:
        for currency in parts.get("currency", []):
            found += claims_of(Label("currency"), currency, country)
    return found


def _holds_more(node: dict[str, Any], country: str | None) -> bool:
    """A reply has a `total` and a `type` too, and a home may have, but beside weightier things."""
    for name, value in node.items():
        inner = value.values() if isinstance(value, dict) else value
        if isinstance(value, dict | list) and any(isinstance(one, dict | list) for one in inner):
            return True
        label = read_key(name, None, country).label
        if label and label.field in PRICES and not _part(name[:_LONGEST_KEY]):
            return True
    return False


def _parts_of(node: dict[str, Any]) -> dict[str, list[Any]]:
    parts: dict[str, list[Any]] = {}
    inner = node.get("value")  # {name: "Area", value: {label: "85 m²"}}
    is_wrapped = isinstance(inner, dict) and "name" in node and len(inner) <= _SMALL
    for name, value in (*node.items(), *(node["value"].items() if is_wrapped else ())):
        if part := _part(name[:_LONGEST_KEY]):
            value = value[0] if isinstance(value, list) and len(value) == 1 else value
            if part == "unit" and isinstance(value, dict):  # unit: {label: "m²"}
                value = next(iter(value.values()), None)
            if name == "label" and isinstance(value, str) and _FIGURE.search(value):
                part = "value"
            if value not in (None, "") and not isinstance(value, dict | list):
                parts.setdefault(part, []).append(value)
    return parts


@lru_cache(maxsize=4096)
def _part(name: str) -> str | None:
    if name in (TEXT, "currency"):
        return "value" if name == TEXT else name
    return next(
        (part for part in ("bound", "value", "unit", "naming") if is_phrase(name, part)), None
    )


def _span(bounds: list[Any]) -> list[Any]:
    numbers = [bound for bound in bounds if isinstance(bound, int | float) and bound]
    if len(numbers) == 2 and numbers[0] == numbers[1]:
        return numbers[:1]
    return [f"from {text_of(min(numbers))}"] if numbers else []


def _label_of(
    parts: dict[str, list[Any]], outer: Label | None, country: str | None
) -> Label | None:
    label = min(_named(parts.get("naming", []), country), key=lambda one: one.doubt, default=None)
    is_measure = outer and outer.field in (*AREAS, *PRICES, *COUNTS)
    if is_measure and (label.field == "area" if label else "unit" in parts or "bound" in parts):
        label = outer
    units = (meanings.area_unit(text_of(unit)) for unit in parts.get("unit", []))
    if label and (unit := next(filter(None, units), None)):
        return Label("price_per_area") if label.field in PRICES else label._replace(unit=unit)
    return label


def _named(names: list[Any], country: str | None) -> Iterator[Label]:
    for name in names:
        label = field_of_name(name, country) if isinstance(name, str) else None
        if label and label.field not in IDENTITY:
            yield label
