"""Finds the homes in any tree of dicts and lists: JSON-LD, page state, API replies, XML feeds.

No dialect is known here. Keys make claims, claims rise to the objects around them, and an object
whose claims add up to a home is a record.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from stages.extract.claims import Claims, claim, is_bare
from stages.extract.data.keys import IDENTITY, Key, as_one_value, read_key
from stages.extract.documents import MAX_DEPTH, too_deep
from stages.extract.names import GUESS, PRICES, SIZES
from stages.extract.values import Claim, claims_of, text_of, unnamed_claims
from stages.extract.words import says
from stages.parse.cells import read_yes_no
from stages.parse.labels import Label

_SUBSTANCE = SIZES | {"latitude", "address", "street", "city", "neighborhood", "property_type"}
_PRICES = frozenset(PRICES)
_STEP = 0.3  # of doubt for each level that a claim rises
_SHORT = 40  # characters of a text that may explain itself


@dataclass
class Group:
    """Records that stand side by side."""

    records: list[Claims]
    path: tuple[str, ...]
    is_aside: bool


def groups_in(data: Any, country: str | None) -> list[Group]:
    finder = _Finder(country)
    top = finder.visit(data, None, 0)
    finder.emit([top] if _is_thing(top) else [])
    return finder.groups


class _Finder:
    def __init__(self, country: str | None) -> None:
        self.country = country
        self.groups: list[Group] = []
        self.path: list[str] = []
        # Holding each node keeps its id its own.
        self.seen: dict[tuple[int, Label | None], tuple[Claims, Any]] = {}

    def emit(self, records: list[Claims]) -> None:
        if records:
            is_aside = any(read_key(name, None, self.country).is_aside for name in self.path)
            self.groups.append(Group(records, tuple(self.path), is_aside))

    def visit(self, node: Any, label: Label | None, depth: int, *, is_item: bool = False) -> Claims:
        """Frameworks share objects and link them in circles, so each is read once."""
        identity = (id(node), label)
        if identity not in self.seen:
            if depth > MAX_DEPTH:
                raise too_deep()
            self.seen[identity] = ({}, node)
            if isinstance(node, list):
                self.seen[identity] = (self._list(node, label, depth + 1), node)
            elif isinstance(node, dict):
                self.seen[identity] = (self._object(node, label, depth + 1, is_item), node)
        return self.seen[identity][0]

    def _list(self, items: list[Any], label: Label | None, depth: int) -> Claims:
        is_place = label and label.field in ("coordinates", "neighborhood")
        if is_place and list(map(type, items)) == [float, float]:
            is_latitude_first = self.path[-1].lower().startswith(("lat", "position"))
            latitude, longitude = items if is_latitude_first else reversed(items)  # as in GeoJSON
            return {"latitude": (2, text_of(latitude)), "longitude": (2, text_of(longitude))}
        claims: Claims = {}
        children = []
        for item in items:
            if isinstance(item, dict | list):
                children.append(self.visit(item, label, depth, is_item=True))
            else:
                _add(claims, self._scalar(label, item))
        things = [child for child in children if _is_thing(child)]
        if len(things) > 1 and not _are_one(things):
            has_homes = any(map(is_home, things))
            self.emit(
                [one for one in children if _is_thing(one) or (has_homes and _is_notice(one))]
            )
            return {}
        for child in things or children:
            _lift(claims, child, 0, with_identity=len(children) == 1 or bool(things))
        return claims

    def _object(
        self, node: dict[str, Any], outer: Label | None, depth: int, is_item: bool
    ) -> Claims:
        claims: Claims = {}
        if (one_value := as_one_value(node, outer, self.country)) is not None:
            _add(claims, one_value)
            return claims
        homes: list[Claims] = []
        for name, value in _without_district(node).items():
            if (not value and value != 0) or (key := read_key(name, outer, self.country)).is_unread:
                continue
            if isinstance(value, str) and value.startswith(('{"', "[{")):
                value = _parsed(value)
            if isinstance(value, dict | list):
                self.path.append(name)
                self._take(self.visit(value, key.label, depth), key, claims, homes)
                self.path.pop()
            elif not key.is_foreign:
                self._leaf(claims, key, value)
            if outer and outer.field in ("deal", "property_type") and _is_set(value):
                _add(claims, self._scalar(outer, name))  # <objektart><wohnung .../></objektart>
        if (amount := claims.pop("amount", None)) and "currency" in claims:
            claim(claims, "price", *amount)
        if "@type" in node:
            self._schema_type(node["@type"], claims)
        return self._with_homes(claims, homes, is_wrapper=is_item or "@type" in node)

    def _take(self, child: Claims, key: Key, claims: Claims, homes: list[Claims]) -> None:
        if key.is_foreign:
            self.emit([child] if is_home(child) else [])
        elif is_home(child) and not IDENTITY.isdisjoint(child):
            homes.append(child)
        elif child:
            _lift(claims, child, _STEP, with_identity=_lends_identity(key, child))

    def _with_homes(self, claims: Claims, homes: list[Claims], *, is_wrapper: bool) -> Claims:
        """The object either wraps one home and adds to it, or merely holds some."""
        if not homes:
            return claims
        if not _are_one([*homes, claims] if is_home(claims) else homes):
            self.emit(homes)
            return claims
        whole = claims if is_wrapper or not _PRICES.isdisjoint(claims) else {}
        for home in homes:
            _lift(whole, home, _STEP if whole else 0, with_identity=True)
        return whole

    def _schema_type(self, kinds: Any, claims: Claims) -> None:
        for kind in map(text_of, kinds if isinstance(kinds, list) else [kinds]):
            if says(kind[:80], "foreign"):
                claims.clear()
            _add(claims, claims_of(Label("property_type", 2), kind, self.country))

    def _leaf(self, claims: Claims, key: Key, value: Any) -> None:
        if key.label and key.label.field == "id":
            for field, doubt, text in claims_of(key.label, value, self.country):
                claim(claims, field, doubt + 0.1 * (not key.is_specific), text)
                if key.is_specific and doubt == 0:
                    claim(claims, "own_id", doubt, text)
        elif key.is_amount and is_bare(text := text_of(value)):
            claims["amount"] = (GUESS, text)
        elif key.caveat and not key.label:
            if _is_set(value):
                claims["caveat"] = (0, key.caveat)
        elif key.label or not key.is_technical:
            _add(claims, self._scalar(key.label, value))

    def _scalar(self, label: Label | None, value: Any) -> Iterable[Claim]:
        if label:
            return claims_of(label, value, self.country)
        is_figure = isinstance(value, str) and len(value) < _SHORT and not value.isalpha()
        return (
            unnamed_claims(text_of(value), self.country)
            if is_figure and any(map(str.isdecimal, value))
            else ()
        )


def _without_district(node: dict[str, Any]) -> dict[str, Any]:
    """Beside a `size`, a whole number called `area` is a district's code."""
    is_code = type(node.get("area")) is int and type(node.get("size")) in (int, float)
    return node | {"area": None} if is_code and node["size"] else node


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _is_set(value: Any) -> bool:
    if isinstance(value, str):
        return value == "1" or bool(read_yes_no(value[:_SHORT]))
    return isinstance(value, dict) or value == 1


def _add(claims: Claims, found: Iterable[Claim]) -> None:
    for field, doubt, text in found:
        claim(claims, field, doubt, text)


def _lift(claims: Claims, child: Claims, step: float, *, with_identity: bool) -> None:
    for name, (doubt, text) in child.items():
        if with_identity or name not in IDENTITY or (name == "title" and doubt < 1):
            claim(claims, name, doubt + step, text)
    if "own_id" in child and not with_identity:
        claim(claims, "id", GUESS, child["own_id"][1])


def _lends_identity(key: Key, child: Claims) -> bool:
    """`offers.url` and `title.rendered` are the home's; `category.id` and `city.url` are not."""
    if key.label:
        return key.label.field in IDENTITY or key.label.field in PRICES
    return len(child.keys() & _SUBSTANCE) > 1 or not (SIZES | _PRICES).isdisjoint(child)


def is_home(claims: Claims) -> bool:
    return not _PRICES.isdisjoint(claims) and not _SUBSTANCE.isdisjoint(claims)


def _is_thing(claims: Claims) -> bool:
    """A home, or a part of one that can be joined to the rest: an offer, a pin on the map."""
    if IDENTITY.isdisjoint(claims):
        return is_home(claims) and len(claims) > 2
    return not (_PRICES.isdisjoint(claims) and SIZES.isdisjoint(claims)) or "latitude" in claims


def _is_notice(claims: Claims) -> bool:
    """Among homes, what a feed says of one that has no price, or no longer has."""
    is_told = "status" in claims or len(claims.keys() & _SUBSTANCE) > 1
    return is_told and not IDENTITY.isdisjoint(claims)


def _are_one(things: list[Claims]) -> bool:
    """Whether these are parts of one home, such as a House and its Offer."""
    for name in ("id", "url", *PRICES, "area", "latitude"):
        stated = [thing[name][1] for thing in things if name in thing]
        if len(stated) > 1:
            return len(set(stated)) == 1 and (name in ("id", "url") or len(things) == 2)
    return len(things) <= 3
