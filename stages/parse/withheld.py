"""What must never be stored: people's names and contacts, and what a feed says not to show."""

from collections.abc import Mapping
from functools import lru_cache

from stages.parse.cells import read_flag
from stages.parse.field_names import (
    PARTS,
    PRICES,
    VAGUE,
    field_of_name,
    names_a_price,
    split_words,
)
from stages.parse.phrases import phrases, says, words_of
from stages.parse.vocabulary import fold, look_up, mentions, words
from stages.spec.columns import STANDARD

# RESO's Internet...DisplayYN fields, and OpenImmo's objektadresse_freigeben and auf_anfrage.
FLAGS = ("show_listing", "show_address", "show_estimate", "price_withheld")

_STREET = ("address", "street")
_POSITION = (
    *_STREET,
    "house_number",
    "unit",
    "parcel_number",
    "latitude",
    "longitude",
    "coordinates",
)
_TEXTS = ("title", "description", "url")  # these may name the street
_SHORTEST_IN_A_COMPOUND = 5  # letters; "tel" and "mail" occur in other words by chance


def redact(listing: Mapping[str, str]) -> dict[str, str] | None:
    """The listing without private fields and what its flags withhold. None if that is all of it.

    Its keys are fields, or any other names. Of the flags only `show_estimate` stays.
    """
    active = {flag_of(name) for name, text in listing.items() if restricts(flag_of(name), text)}
    if "show_listing" in active:
        return None
    removed = {name for name in listing if flag_of(name) or personal_kinds(name)}
    if "show_address" in active:
        removed |= _giving_address(listing)
    if "price_withheld" in active:
        removed |= set(filter(_gives_price, listing))
    kept = {name: text for name, text in listing.items() if name not in removed}
    for name, text in listing.items():
        if flag_of(name) == "show_estimate":
            kept["show_estimate"] = text
    return kept


@lru_cache(maxsize=4096)
def flag_of(name: str) -> str | None:
    """Which of FLAGS a field or a header is, if any."""
    field = _field(name)
    return field if field in FLAGS else None


def restricts(flag: str | None, text: str) -> bool:
    """Whether a flag with this value forbids something."""
    if flag is None:
        return False
    return read_flag(text) is (flag == "price_withheld")


@lru_cache(maxsize=4096)
def personal_kinds(name: str) -> frozenset[str]:
    """Why a header is personal: "private", or keys of [contact]. Empty if it is not."""
    if _field(name) == "private":
        return frozenset(["private"])
    label = field_of_name(name)
    if name in (*STANDARD, *PARTS) or (label and label.penalty < VAGUE):
        return frozenset()
    spelled = fold(split_words(name))
    kinds = {kind for kind, _ in mentions(spelled, "contact")}
    if whole := look_up(name, "contact"):
        kinds.add(whole.meaning)
    # Compounds count, such as "Maklertelefon", but the Italian "immobile" is no mobile phone.
    unknown_words = " ".join(word for word in spelled.split() if not look_up(word, "filler"))
    for word in words("contact"):
        is_telling = len(word.text) >= _SHORTEST_IN_A_COMPOUND and not word.is_vague
        if is_telling and fold(word.text) in unknown_words:
            kinds.add(word.meaning)
    if "trait" in kinds:  # "seller_type" names nobody
        kinds -= {"trait", "person"}
    return frozenset(kinds)


def _field(name: str) -> str:
    label = None if name in (*STANDARD, *PARTS, *FLAGS, "private") else field_of_name(name)
    return label.field if label else name


def _giving_address(listing: Mapping[str, str]) -> set[str]:
    """The names of the fields that locate the home, and of the texts that name its street."""
    found = set(filter(_locates, listing))
    street_words = {
        word
        for name in found
        if _field(name) in _STREET
        for word in words_of(listing[name].partition(",")[0])
        if len(word) > 2 and word.isalpha() and word not in phrases("street")
    }
    texts = [name for name in listing if name in _TEXTS or name not in (*STANDARD, *PARTS)]
    return found | {name for name in texts if not street_words.isdisjoint(words_of(listing[name]))}


@lru_cache(maxsize=4096)
def _locates(name: str) -> bool:
    return _field(name) in _POSITION or says(name, "locates")


@lru_cache(maxsize=4096)
def _gives_price(name: str) -> bool:
    is_amount = _field(name) in (*PRICES, "old_price", "price_per_area", "cost")
    return is_amount or (name not in (*STANDARD, *PARTS) and names_a_price(name))
