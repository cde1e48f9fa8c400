"""What an element's attributes say: that it holds a price, is struck out, or has coordinates."""

import re
from functools import lru_cache
from typing import NamedTuple

from stages.extract.names import COUNTS, field_of_hint, field_of_name
from stages.extract.texts import read_text
from stages.extract.words import says
from stages.parse.labels import Label

_CAPTIONS = (
    "title", "aria-label", "alt", "data-label", "data-title", "data-th", "data-tooltip", "data-tip",
    "data-original-title", "data-bs-original-title",
)  # fmt: skip
_SAY_NOTHING = ("data-src", "data-srcset", "data-lazy", "data-nimg", "data-index", "data-size")
_DATA_FIELDS = {*COUNTS, "price", "area", "latitude", "longitude", "coordinates", "id", "url"}
_DATA_FIELDS |= {"address", "city", "neighborhood", "postal_code", "property_type", "status"}
_ICON_FILE = re.compile(r"([\w-]+)(?:\.\w+)?\.(?:svg|png|gif)(?!.*#)|#([\w-]+)$")
_QUOTED_LINK = re.compile(r"""(?:location(?:\.href)?\s*=|open\(|assign\()\s*['"]([^'"]+)""")
_MAX_HINT, _MAX_CAPTION = 60, 40  # characters

OLD_PRICE = Label("old_price")


class Role(NamedTuple):
    """How an attribute is read, going by its name."""

    kind: str  # hint, caption, property, style, icon, script, data, or "" if it is not read
    label: Label | None = None


_ROLES = {
    "href": Role("data", Label("url")),
    "onclick": Role("script", Label("url")),
    "datetime": Role("data", Label("date", 3)),
    "itemprop": Role("property"),
    **dict.fromkeys(("lat", "latitude"), Role("data", Label("latitude"))),
    **dict.fromkeys(("lng", "longitude"), Role("data", Label("longitude"))),
    "style": Role("style"),
    **dict.fromkeys(("class", "id", "name"), Role("hint")),
    **dict.fromkeys(("src", "xlink:href"), Role("icon")),
}


@lru_cache(maxsize=4096)
def role_of(name: str, country: str | None) -> Role:
    if name in _CAPTIONS:
        return Role("caption")
    if not name.startswith("data-") or name in _SAY_NOTHING:
        return _ROLES.get(name, Role(""))
    label = field_of_name(name[5:], country)
    if label and label.field in _DATA_FIELDS and (label.doubt < 2 or "itude" in label.field):
        return Role("data", label)
    return Role("hint")


def label_of(name: str, value: str, country: str | None) -> Label | None:
    """The field that an attribute gives its element. Class names come with more doubt."""
    kind = role_of(name, country).kind
    # Most values are unique to a card, such as a photo's address, and are not worth a closer look.
    if kind == "icon":
        return _icon(value[-_MAX_HINT:], country) if is_icon(value) else None
    if kind == "style":
        return OLD_PRICE if "line-through" in value else None
    if kind == "hint":
        is_unique = name != "class" and (len(value) > _MAX_HINT or value[-1:].isdecimal())
        return None if is_unique else _hint(value[:200], country)
    if len(value) > _MAX_CAPTION:
        return None
    if kind == "property":
        label = field_of_name(value, country)
        return label._replace(doubt=0) if label else None
    return _caption(value, country) if kind == "caption" else None


def is_icon(source: str) -> bool:
    """Photos are nearly always JPEG or WebP."""
    return source.startswith("#") or any(sign in source for sign in ("svg", ".png", ".gif"))


def _icon(source: str, country: str | None) -> Label | None:
    name = _ICON_FILE.search(source)
    return field_of_hint(name[name.lastindex or 0], country) if name else None


@lru_cache(maxsize=16384)
def _hint(value: str, country: str | None) -> Label | None:
    return OLD_PRICE if says(value, "struck") else field_of_hint(value, country)


def _caption(value: str, country: str | None) -> Label | None:
    reading = read_text(value, country)
    if len(reading.figures) == 1 and reading.figures[0].field and reading.is_terse:
        return Label(reading.figures[0].field, 1)  # aria-label="3 bedrooms"
    if reading.caption and (reading.caption.doubt < 2 or reading.caption.field == "area"):
        return reading.caption
    return field_of_hint(value, country) if len(value.split()) < 4 and not reading.figures else None


def link_in_script(script: str) -> str | None:
    link = _QUOTED_LINK.search(script)
    return link[1] if link else None
