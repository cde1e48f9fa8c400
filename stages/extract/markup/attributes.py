"""What an element's attributes say: that it holds a price, is struck out, or has coordinates."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from stages.extract.text_runs import FEW_WORDS, read_run
from stages.parse.field_names import COUNTS, VAGUE, Label, field_of_class, field_of_name
from stages.parse.phrases import says

OLD_PRICE = Label("old_price")

_CAPTIONS = (
    "title", "aria-label", "alt", "data-label", "data-title", "data-th", "data-tooltip", "data-tip",
    "data-original-title", "data-bs-original-title",
)  # fmt: skip
_IGNORED = ("data-src", "data-srcset", "data-lazy", "data-nimg", "data-index", "data-size")
_FIELDS_IN_DATA = {
    *COUNTS, "price", "area", "latitude", "longitude", "coordinates", "id", "url", "address",
    "city", "neighborhood", "postal_code", "property_type", "status",
}  # fmt: skip
_ICON_FILE = re.compile(r"([\w-]+)(?:\.\w+)?\.(?:svg|png|gif)(?!.*#)|#([\w-]+)$")
_LONGEST_HINT = 60  # characters of an id or a data attribute that may name a field


class Role(NamedTuple):
    """How an attribute is read, going by its name. With a `label`, its value is that field's."""

    kind: Literal["", "hint", "caption", "property", "style", "icon"] = ""
    label: Label | None = None


_ROLES = {
    **dict.fromkeys(("href", "onclick"), Role(label=Label("url"))),
    "datetime": Role(label=Label("date", 3)),
    **dict.fromkeys(("lat", "latitude"), Role(label=Label("latitude"))),
    **dict.fromkeys(("lng", "longitude"), Role(label=Label("longitude"))),
    "itemprop": Role("property"),
    "style": Role("style"),
    **dict.fromkeys(("class", "id", "name"), Role("hint")),
    **dict.fromkeys(("src", "xlink:href"), Role("icon")),
    **dict.fromkeys(_CAPTIONS, Role("caption")),
}


@lru_cache(maxsize=4096)
def role_of(name: str, country: str | None) -> Role:
    if name in _ROLES or name in _IGNORED or not name.startswith("data-"):
        return _ROLES.get(name, Role())
    label = field_of_name(name.removeprefix("data-"), country)
    is_sure = label and (label.penalty < VAGUE or label.field in ("latitude", "longitude"))
    return (
        Role(label=label) if label and is_sure and label.field in _FIELDS_IN_DATA else Role("hint")
    )


def label_from(name: str, value: str, country: str | None) -> Label | None:
    """The field that an attribute gives its element."""
    kind = role_of(name, country).kind
    if kind == "icon":
        icon = icon_name(value)
        return field_of_class(icon, country) if icon else None
    if kind == "style":
        return OLD_PRICE if "line-through" in value else None
    if kind == "hint":
        # A value that is unique to its card, such as `item-4711`, names no field.
        is_unique = name != "class" and (len(value) > _LONGEST_HINT or value[-1:].isdecimal())
        return None if is_unique else _hinted(value[:200], country)
    if len(value) > FEW_WORDS:
        return None
    if kind == "property":
        label = field_of_name(value, country)
        return label._replace(penalty=0) if label else None
    return _captioned(value, country)


def is_icon(source: str) -> bool:
    """Photos are nearly always JPEG or WebP."""
    return source.startswith("#") or any(sign in source for sign in ("svg", ".png", ".gif"))


def icon_name(source: str) -> str | None:
    """The `bed` of `/icons/bed.svg` or `sprite.svg#bed`."""
    name = _ICON_FILE.search(source[-_LONGEST_HINT:]) if is_icon(source) else None
    return name[name.lastindex or 0] if name else None


@lru_cache(maxsize=16384)
def _hinted(value: str, country: str | None) -> Label | None:
    return OLD_PRICE if says(value, "struck") else field_of_class(value, country)


def _captioned(value: str, country: str | None) -> Label | None:
    run = read_run(value, country)
    if len(run.figures) == 1 and run.figures[0].field and run.is_terse:
        return Label(run.figures[0].field, 1)  # aria-label="3 bedrooms"
    if run.caption and (run.caption.penalty < VAGUE or run.caption.field == "area"):
        return run.caption
    return field_of_class(value, country) if len(value.split()) < 4 and not run.figures else None
