"""What a feed says must not be shown. It is removed as a listing is read, and so never stored."""

from collections.abc import Iterable, Mapping

from stages.parse.cells import read_yes_no
from stages.parse.field_names import PRICES, field_of_name, names_a_price
from stages.parse.phrases import says

# RESO's Internet...DisplayYN fields, and OpenImmo's objektadresse_freigeben and auf_anfrage.
FLAGS = ("show_listing", "show_address", "show_estimate", "price_withheld")

# Agents put the address into titles and descriptions, and sites put it into links.
_GIVES_ADDRESS = (
    "address", "street", "house_number", "unit", "latitude", "longitude", "coordinates",
    "title", "description", "url", "slug",
)  # fmt: skip
_GIVES_PRICE = (*PRICES, "old_price", "price_per_area")


def flag_value(text: str | None) -> bool | None:
    """True or False for a flag as feeds write it. None if it is not set."""
    if text in ("0", "1"):
        return text == "1"
    return read_yes_no(text) if text else None


def withheld_names(flag: str, value: str | None, names: Iterable[str]) -> list[str]:
    """Those of a listing's fields and other columns that this flag, with this value, withholds."""
    is_set = flag_value(value)
    if flag == "show_listing" and is_set is False:
        return list(names)
    if flag == "show_address" and is_set is False:
        return [name for name in names if _field(name) in _GIVES_ADDRESS or says(name, "locates")]
    if flag == "price_withheld" and is_set:
        return [name for name in names if name in _GIVES_PRICE or _is_other_price(name)]
    return []


def redact(listing: Mapping[str, str]) -> dict[str, str] | None:
    """The listing without what its flags withhold. None if all of it is withheld."""
    # `show_estimate` stays, for the report. The other flags have done their work here.
    removed = {"private", "show_listing", "show_address", "price_withheld"}
    for flag in FLAGS:
        if flag in listing:
            removed.update(withheld_names(flag, listing[flag], listing))
    return {name: text for name, text in listing.items() if name not in removed} or None


def _field(name: str) -> str:
    label = None if name in (*_GIVES_ADDRESS, *FLAGS) else field_of_name(name)
    return label.field if label else name


def _is_other_price(name: str) -> bool:
    return names_a_price(name) or _field(name) in _GIVES_PRICE
