"""Rival values for each field, and how the best of them become one raw listing."""

import re

from stages.extract.names import PRICES
from stages.extract.page import Listing, value_of
from stages.extract.places import split_place
from stages.parse import meanings
from stages.parse.cells import read_coordinate
from stages.parse.numbers import typed
from stages.spec.columns import STANDARD

Claims = dict[str, tuple[float, str]]  # field -> (doubt, text); the least doubted claim is kept

MAX_DESCRIPTION = 5000
_RELUCTANCE = {"price": 0, "sold_price": 1.5, "rent": 1.9}
_STANDARD = frozenset(STANDARD)
_BARE_NUMBER = re.compile(r"[\d.,' ]+(?:e[+-]?\d+)?")


def claim(claims: Claims, field: str, doubt: float, text: str) -> None:
    if field not in claims or doubt < claims[field][0]:
        claims[field] = (doubt, text)


def is_bare(text: str) -> bool:
    return _BARE_NUMBER.fullmatch(text) is not None


def settle(claims: Claims, country: str | None) -> Listing:
    found = {field: text for field, (_, text) in claims.items()}
    _settle_price(found, claims, country)
    for field, unit in (("area", "area_unit"), ("lot_area", "lot_unit")):
        if unit in found and is_bare(found.get(field, "")):
            found[field] += f" {found[unit]}"
    if "full_baths" in found or "half_baths" in found:
        _settle_baths(found, country)
    _settle_place(found, country)
    if "caveat" in found:  # a flag in the data; `clean` looks for such things in the wording
        found["description"] = f"{found['caveat']}. {found.get('description', '')}".strip()
    if "description" in found:
        found["description"] = found["description"][:MAX_DESCRIPTION]
    return {field: text for field, text in found.items() if field in _STANDARD}


def _settle_price(found: Listing, claims: Claims, country: str | None) -> None:
    offered = [field for field in PRICES if field in claims]
    if not offered:
        return
    # Beside a price, a "rent" is what a tenant pays the owner, or a fee.
    best = min(offered, key=lambda field: claims[field][0] + _RELUCTANCE[field])
    if "sold_price" in offered and meanings.status(found.get("status", ""), country) == "sold":
        best = "sold_price"
        if "sold_date" in found:
            found["date"] = found["sold_date"]
    found["price"] = found[best]
    if best == "rent":
        found.setdefault("deal", "rent")
    if "period" in found and found.get("deal") != "sale" and is_bare(found["price"]):
        found["price"] += f" / {found['period']}"


def _settle_baths(found: Listing, country: str | None) -> None:
    full = value_of("bathrooms", found.get("full_baths"), country)
    half = found.get("half_baths", "")[:1]
    if full is not None and "bathrooms" not in found:
        found["bathrooms"] = typed(full + (int(half) / 2 if half.isdecimal() else 0))


def _settle_place(found: Listing, country: str | None) -> None:
    for name in ("city", "neighborhood"):  # "8010 Graz", "Dahlem, Berlin"
        parts = split_place(found.get(name, ""), country)
        if "city" in parts and len(parts) > 1 and "address" not in parts:
            del found[name]
            found.update({**parts, **found})
    if "address" not in found and "street" in found:
        number, street = found.get("house_number", ""), found["street"]
        found["address"] = street if number in street else f"{street} {number}"
    elif "address" in found:
        for field, text in split_place(found.pop("address"), country).items():
            if field == "address" or text not in (found.get("city"), found.get("neighborhood")):
                found.setdefault(field, text)
    if "latitude" in found or "longitude" in found:
        latitude, longitude = (read_coordinate(found.get(f, "")) for f in ("latitude", "longitude"))
        if not (latitude and longitude and abs(latitude) <= 90 and abs(longitude) <= 180):
            found.pop("latitude", None)
            found.pop("longitude", None)
