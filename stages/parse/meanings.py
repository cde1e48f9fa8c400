"""What a listing's words say about it: its type, deal, status, currency and small print."""

from itertools import pairwise

from stages.parse.field_names import split_words
from stages.parse.scanner import scan
from stages.parse.vocabulary import lexicon, look_up, mentions, tokens, words

HOMES = ("apartment", "house")
_TITLE_REACH = 200  # characters that are read; a longer title goes on as a description
_NEGATION_REACH = 20  # characters before a phrase, enough for "this is not an"


def _meaning(text: str, section: str, country: str | None) -> str | None:
    if word := look_up(text[:_TITLE_REACH], section, country):
        return word.meaning
    return next(iter(_named(text, section, country)), None)


def _named(text: str, section: str, country: str | None) -> list[str]:
    return [meaning for meaning, _ in mentions(split_words(text[:_TITLE_REACH]), section, country)]


def property_type(text: str, country: str | None = None) -> str | None:
    """Of a type's cell: apartment, house, land, commercial or garage."""
    if word := look_up(text[:_TITLE_REACH], "type", country):
        return word.meaning
    terms = lexicon(("type", "cue"), country).terms(split_words(text[:_TITLE_REACH]))
    kinds = [term.means.get("type") for term in terms]
    neighbours = map(set, pairwise(kinds))
    if any("commercial" in pair and not pair.isdisjoint(HOMES) for pair in neighbours):
        return "commercial"  # "Office condo"
    if len(terms) > 1 and kinds[0] == "land" and terms[1].means.get("cue") == "for":
        return "land"  # "Plot for a house"
    named = [kind for kind in kinds if kind]
    homes = [kind for kind in named if kind in HOMES]  # "House and garage" is a house
    return next(iter(homes or named), None)


def other_type(text: str, country: str | None = None) -> str | None:
    """Gives "other" if a type's cell is a catch-all for what the source's types do not cover."""
    return _meaning(text, "other_type", country)


def type_in_title(title: str, country: str | None = None) -> str | None:
    """The type in a title. Land, a shop or a garage counts only at its start, without a home."""
    terms = lexicon(("type", "cue", "address"), country).terms(title[:_TITLE_REACH])
    named = [(at, term.means["type"]) for at, term in enumerate(terms) if "type" in term.means]
    if not named:
        return None
    at, kind = named[0]
    if home := next(((place, other) for place, other in named if other in HOMES), None):
        # "Garage and flat" is a flat, but "Plot for a house" is not a house.
        is_purpose = any(term.means.get("cue") == "for" for term in terms[at : home[0]])
        return kind if is_purpose and kind == "land" else home[1]
    words_before = [term for term in terms[:at] if term.text.isalpha()]
    is_amenity = len(words_before) > 2 or any(t.means.get("cue") == "with" for t in words_before)
    is_street = any("address" in term.means for term in terms[at + 1 : at + 3])  # "Land Park"
    for quantity in scan(title[:_TITLE_REACH], country):
        is_beside = quantity.end < terms[at].start or quantity.start == terms[at].end + 1
        is_address = is_beside and not quantity.unit  # "Plot 12", "9 Office Park"
        if is_address or (quantity.kind in ("rooms", "bedrooms") and kind != "commercial"):
            return None
    return None if is_amenity or is_street else kind


def deal(text: str, country: str | None = None) -> str | None:
    """sale or rent. None if the text offers both, or neither."""
    if word := look_up(text[:_TITLE_REACH], "deal", country):
        return word.meaning
    named = set(_named(text, "deal", country))
    return named.pop() if len(named) == 1 else None


def status(text: str, country: str | None = None) -> str | None:
    """active, pending, sold or withdrawn."""
    return _meaning(text, "status", country)


def currency(text: str, country: str | None = None) -> str | None:
    code = text.strip()
    known = next((found for found, _ in mentions(code[:_TITLE_REACH], "currency", country)), None)
    return known or (code if len(code) == 3 and code.isalpha() and code.isupper() else None)


def share_a_sign(code: str, other: str) -> bool:
    """Whether two currencies can be written alike, as with `$` or `kr`."""
    signs = {(word.text, word.meaning) for word in words("currency")}
    return any((sign, other) in signs for sign, meaning in signs if meaning == code)


def area_unit(text: str, country: str | None = None) -> str | None:
    return _meaning(text, "area_unit", country)


def period(text: str, country: str | None = None) -> str | None:
    return _meaning(text, "period", country)


def price_basis(text: str, country: str | None = None) -> str | None:
    """The period or area unit of "Weekly" or "$ per sqft", but not of "Reduced last week"."""
    terms = lexicon(("period", "area_unit", "currency", "cue"), country).terms(text[:_TITLE_REACH])
    rest = [term.means for term in terms if not term.means.keys() & {"currency", "cue"}]
    if len(rest) != 1:
        return None
    return rest[0].get("period") or rest[0].get("area_unit")


def caveat(text: str, country: str | None = None) -> str | None:
    """The wording, if any, which shows that the price does not simply buy the whole home."""
    for _, term in mentions(text, "caveat", country):
        before = tokens(text[max(0, term.start - _NEGATION_REACH) : term.start])[-3:]
        if not any(look_up(word, "negation", country) for word in before):
            return text[term.start : term.end]
    return None
