"""Finds the homes in any tree of dicts and lists: JSON-LD, page state, API replies, XML feeds.

No dialect is known here. Keys make claims, claims rise to the objects around them, and an object
whose claims add up to a home is a record.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from stages.extract.claims import Claims, claim
from stages.extract.documents import MAX_DEPTH, TEXT, too_deep
from stages.extract.leaves import (
    UNNAMED,
    Key,
    claims_of,
    is_true,
    read_key,
    text_of,
    unnamed_claims,
)
from stages.extract.names import AREAS, COUNTS, PRICES, SIZES, field_of_name
from stages.extract.words import is_phrase, says
from stages.parse import meanings
from stages.parse.labels import Label

IDENTITY = frozenset(("id", "url", "slug", "title"))
_SUBSTANCE = SIZES | {"latitude", "address", "street", "city", "neighborhood", "property_type"}
_PRICES = frozenset(PRICES)
_STEP = 0.3  # of doubt for each level that a claim rises
_SMALL = 10  # keys of an object that may be one caption and its value
_NO_KEY = Key()


@dataclass
class Group:
    """Records that stand side by side."""

    records: list[Claims]
    path: tuple[str, ...]
    is_aside: bool


@dataclass
class RecordFinder:
    country: str | None
    groups: list[Group] = field(default_factory=list)
    _seen: dict[tuple[int, Label | None], Claims] = field(default_factory=dict)
    _path: list[str] = field(default_factory=list)
    _parsed: list[Any] = field(default_factory=list)  # kept alive, since _seen goes by id

    def search(self, data: Any) -> list[Group]:
        top = self._visit(data, None, 0, is_item=False)
        self._emit([top] if _is_thing(top) else [])
        return self.groups

    def _emit(self, records: list[Claims]) -> None:
        if records:
            is_aside = any(read_key(name, None, self.country).is_aside for name in self._path)
            self.groups.append(Group(records, tuple(self._path), is_aside))

    def _visit(self, node: Any, label: Label | None, depth: int, *, is_item: bool) -> Claims:
        """Frameworks share objects and link them in circles, so each is read once."""
        identity = (id(node), label)
        if identity not in self._seen:
            if depth > MAX_DEPTH // 2:
                raise too_deep()
            self._seen[identity] = {}
            if isinstance(node, list):
                self._seen[identity] = self._list(node, label, depth + 1)
            elif isinstance(node, dict):
                self._seen[identity] = self._object(node, label, depth + 1, is_item)
        return self._seen[identity]

    def _list(self, items: list[Any], label: Label | None, depth: int) -> Claims:
        claims: Claims = {}
        if label and len(items) == 2 and all(isinstance(item, float) for item in items):
            if label.field in ("coordinates", "neighborhood"):
                return self._point(items)
        children = []
        for item in items:
            if isinstance(item, dict | list):
                children.append(self._visit(item, label, depth, is_item=True))
            else:
                self._scalar(claims, label, item, is_plain=True)
        things = [child for child in children if _is_thing(child)]
        if len(things) > 1 and not _are_parts_of_one(things):
            is_listed = any(map(is_home, things))
            self._emit([c for c in children if _is_thing(c) or (is_listed and _is_notice(c))])
            return {}
        for child in things or children:
            _lift(claims, child, 0, with_identity=len(children) == 1 or bool(things))
        return claims

    def _point(self, pair: list[float]) -> Claims:
        is_latitude_first = self._path[-1].lower().startswith(("lat", "position"))
        latitude, longitude = pair if is_latitude_first else reversed(pair)  # as in GeoJSON
        return {"latitude": (2, text_of(latitude)), "longitude": (2, text_of(longitude))}

    def _object(
        self, node: dict[str, Any], outer: Label | None, depth: int, is_item: bool
    ) -> Claims:
        claims: Claims = {}
        if len(node) <= _SMALL and (pair := self._captioned(node, outer)) is not None:
            return pair
        homes = []
        for name, value in node.items():
            if value is None or value is False or value == "":
                continue
            key = read_key(name, outer, self.country)
            if key.is_unread:
                continue
            if isinstance(value, str) and value[:2] in ('{"', "[{"):
                value = self._parse(value)
            if not isinstance(value, dict | list):
                self._leaf(claims, name, key, value, outer)
                continue
            self._path.append(name)
            child = self._visit(value, key.label, depth, is_item=False)
            if key.is_foreign:
                self._emit([child] if is_home(child) else [])
            elif is_home(child) and not IDENTITY.isdisjoint(child):
                homes.append(child)
            elif child:
                _lift(claims, child, _STEP, with_identity=_lends_identity(key, child))
            self._path.pop()
            if outer and outer.field == "property_type":  # <objektart><wohnung .../>
                self._scalar(claims, outer, name)
        if (amount := claims.pop("amount", None)) and "currency" in claims:
            claim(claims, "price", *amount)
        self._schema_type(node, claims)
        return self._with_inner_homes(claims, homes, is_item or "@type" in node)

    def _with_inner_homes(self, claims: Claims, homes: list[Claims], is_wrapper: bool) -> Claims:
        """The object either wraps one home and adds to it, or merely holds some."""
        if not homes:
            return claims
        if not _are_parts_of_one([*homes, claims] if is_home(claims) else homes):
            self._emit(homes)
            return claims
        whole = claims if is_wrapper or not _PRICES.isdisjoint(claims) else {}
        for home in homes:
            _lift(whole, home, _STEP if whole else 0, with_identity=True)
        return whole

    def _schema_type(self, node: dict[str, Any], claims: Claims) -> None:
        kinds = node.get("@type")
        for kind in kinds if isinstance(kinds, list) else [kinds]:
            if not isinstance(kind, str):
                continue
            if says(kind[:80], "foreign"):
                claims.clear()
            else:
                self._scalar(claims, Label("property_type", 2), kind)

    def _leaf(self, claims: Claims, name: str, key: Key, value: Any, outer: Label | None) -> None:
        if key.is_foreign:
            return
        if key.label:
            label = key.label
            if label.field == "id" and not key.is_specific:
                label = label._replace(doubt=label.doubt + 0.1)
            self._scalar(claims, label, value)
            if label.field == "id" and key.is_specific and "id" in claims:
                claims["own_id"] = claims["id"]
        elif outer and outer.field in ("deal", "property_type") and is_true(value):
            self._scalar(claims, outer, name)  # <vermarktungsart KAUF="true"/>
        elif key.caveat:
            if is_true(value):
                claims["caveat"] = (0, key.caveat)
        elif isinstance(value, str) and len(value) < 40 and not says(name[:100], "not_value"):
            self._scalar(claims, None, value, is_plain=True)

    def _scalar(
        self, claims: Claims, label: Label | None, value: Any, is_plain: bool = False
    ) -> None:
        if label:
            found = claims_of(label, value, self.country)
        elif is_plain and isinstance(value, str) and len(value) < 40 and _has_figure(value):
            found = unnamed_claims(value, self.country)
        else:
            return
        for name, doubt, text in found:
            claim(claims, name, doubt, text)

    def _captioned(self, node: dict[str, Any], outer: Label | None) -> Claims | None:
        """Read `{label: "Area", value: 85, unit: "m2"}` and `{min: 85, max: 85}` as one value."""
        parts: dict[str, list[Any]] = {}
        for name, value in node.items():
            if value not in (None, "") and (part := _part(name)):
                if isinstance(value, list) and len(value) == 1:
                    value = value[0]
                if not isinstance(value, dict | list):
                    parts.setdefault(part, []).append(value)
        values = parts.get("value") or _span(parts.get("bound", []))
        if not values:
            return None
        names = (
            field_of_name(n, self.country) for n in parts.get("naming", ()) if isinstance(n, str)
        )
        label = min(filter(None, names), key=lambda named: named.doubt, default=None)
        if label is None or label.field in IDENTITY:
            if (
                outer is None
                or outer.field not in (*AREAS, *PRICES, *COUNTS)
                or not {"unit", "bound"} & parts.keys()
            ):
                return self._unknown_pair(parts, values, node, outer)
            label = outer
        elif outer and label.field == "area" and outer.field in AREAS:
            label = outer
        units = (meanings.area_unit(text_of(unit)) for unit in parts.get("unit", ()))
        if unit := next(filter(None, units), None):
            label = label._replace(
                unit=unit, field="price_per_area" if label.field in PRICES else label.field
            )
        claims: Claims = {}
        for value in values:
            self._scalar(claims, label._replace(doubt=label.doubt + _STEP), value)
        if label.field in PRICES:
            self._scalar(claims, Label("currency"), node.get("currency"))
        return claims

    def _unknown_pair(
        self,
        parts: dict[str, list[Any]],
        values: list[Any],
        node: dict[str, Any],
        outer: Label | None,
    ) -> Claims | None:
        if outer or len(node) > sum(map(len, parts.values())) + 1:
            return None
        claims: Claims = {}
        for value in values:
            self._scalar(claims, None, value, is_plain=True)
        return {name: (UNNAMED + ("naming" in parts), text) for name, (_, text) in claims.items()}

    def _parse(self, text: str) -> Any:
        try:
            self._parsed.append(json.loads(text))
        except (ValueError, RecursionError):
            return text
        return self._parsed[-1]


def _part(name: str) -> str | None:
    if name == TEXT:
        return "value"
    if name in ("min", "max", "minValue", "maxValue", "from", "to"):
        return "bound"
    return next((part for part in ("value", "unit", "naming") if is_phrase(name[:40], part)), None)


def _span(bounds: list[Any]) -> list[Any]:
    distinct = sorted({bound for bound in bounds if isinstance(bound, int | float) and bound})
    if len(distinct) == 1:
        return distinct if len(bounds) == 2 and bounds[0] == bounds[1] else [f"from {distinct[0]}"]
    return [f"from {text_of(distinct[0])}"] if distinct else []


def _has_figure(text: str) -> bool:
    return any(map(str.isdecimal, text)) and not text.isalnum() or text.endswith("²")


def is_home(claims: Claims) -> bool:
    return not _PRICES.isdisjoint(claims) and not _SUBSTANCE.isdisjoint(claims)


def _is_thing(claims: Claims) -> bool:
    """A home, or a part of one that can be joined to the rest: an offer, a pin on the map."""
    if IDENTITY.isdisjoint(claims):
        return is_home(claims) and len(claims) > 2
    return not (_PRICES.isdisjoint(claims) and SIZES.isdisjoint(claims)) or "latitude" in claims


def _is_notice(claims: Claims) -> bool:
    """Among homes, what a feed says of one that has no price, or no longer has."""
    return not IDENTITY.isdisjoint(claims) and (
        "status" in claims or len(claims.keys() & _SUBSTANCE) > 1
    )


def _are_parts_of_one(things: list[Claims]) -> bool:
    for name in ("id", "url", *PRICES, "area", "latitude"):
        stated = [thing[name][1] for thing in things if name in thing]
        if len(stated) > 1:
            return len(set(stated)) == 1 and (name in ("id", "url") or len(things) == 2)
    return len(things) <= 3


def _lends_identity(key: Key, child: Claims) -> bool:
    """`offers.url` and `title.rendered` are the home's; `category.id` and `city.url` are not."""
    if key.label:
        return key.label.field in IDENTITY or key.label.field in PRICES
    return (
        len(child.keys() & _SUBSTANCE) > 1
        or not SIZES.isdisjoint(child)
        or not _PRICES.isdisjoint(child)
    )


def _lift(claims: Claims, child: Claims, step: float, *, with_identity: bool) -> None:
    for name, (doubt, text) in child.items():
        if with_identity or name not in IDENTITY or (name == "title" and doubt < 1):
            claim(claims, name, doubt + step, text)
        elif name == "id" and "own_id" in child and doubt < 1:
            claim(claims, name, doubt + step + 2, text)
