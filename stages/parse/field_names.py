"""Which field a name stands for: a file's header, a JSON key, a caption or a class name."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from stages.parse.figures import END
from stages.parse.phrases import is_phrase, phrases, runs_of, says, words_of
from stages.parse.vocabulary import Term, fold, lexicon, look_up, mentions, words

PRICES = ("price", "sold_price", "rent")
NOT_PRICES = ("old_price", "price_per_area", "cost", "monthly_fee")
AREAS = ("area", "lot_area", "other_area")
COUNTS = ("rooms", "bedrooms", "bathrooms", "full_baths", "half_baths", "parking", "floor")
SIZES = frozenset(("area", "lot_area", "rooms", "bedrooms", "bathrooms"))
PLACES = ("address", "street", "neighborhood", "city", "postal_code")
# Raw fields that complete a standard column, as `half_baths` does. normalize/ folds them in.
PARTS = (
    "sold_price", "rent", "sold_date", "date_month", "updated", "sale_type", "category",
    "area_unit", "lot_unit", "fee_period", "full_baths", "half_baths", "street", "house_number",
    "unit", "coordinates", "days_on_market", "price_unit", "show_estimate", "deed_number",
    "parcel_number", "parcel_count",
)  # fmt: skip

# A label's penalty is 0 for a plain name, and 1 for one with filler words or in a programmer's
# spelling. These are the higher ones.
VAGUE = 2  # a word with other meanings, such as "value" or "type"
GUESS = 4  # the field is only one of the name's words, as in "Covered parking spaces"

MAX_NAME = 200  # characters; Redfin's header for the link has a note of about 100
_MOST_WORDS_IN_A_GUESS = 6  # a longer name is a sentence
_LONGEST_RUN_TOGETHER = 24  # letters
_SECTIONS = ("area_unit", "area_rate", "currency", "magnitude", "period", "cue", "filler")
_MONEY = (*PRICES, "old_price", "price_per_area")
_GUESSABLE = {*PRICES, *NOT_PRICES, *AREAS, *COUNTS, "latitude", "longitude", "year_built"}
_IN_CLASSES = {
    *_GUESSABLE,
    *PLACES,
    "id",
    "title",
    "description",
    "property_type",
    "status",
    "date",
}
# Where a name mentions two fields the narrower one is meant: "gardenArea", "price-per-area".
_NARROWER = ("price_per_area", "old_price", "cost", "monthly_fee", "other_area", "lot_area")
_NAMED_BY_A_WORD = (*PLACES, "property_type", "deal", "status", "currency")  # city: {name: ...}

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_")
_BRACKETED_NOTE = re.compile(r"[(\[].*")
_ABBREVIATED_WORD = re.compile(r"(\w+)(\.?)")
_KEY_PATH = re.compile(r"[^.\s]+(?:\.[^.]+)+")
_POWER_OF_TEN = re.compile(r"1(?:[,. ']?0)+|000(?:[,.]000)?")
# Generated parts of class names, which spell words by accident: "css-1bd3x", "Card__aBxQz".
_GENERATED = re.compile(r"(?<![A-Za-z0-9])(?:[A-Za-z]*+\d\w*+|(?:css|sc|jsx)-\w++)")
_TWO_THINGS = re.compile(r"[a-z]++[-_]and[-_][a-z]++")  # "prices-and-fees" names no one field


class Label(NamedTuple):
    """What a name says about the values under it."""

    field: str  # a standard column, or another key of [field] in words/en.toml
    penalty: int = 0  # how unsure the name is; of two names for one field, the lower wins
    unit: str | None = None  # an area unit or a currency
    scale: float = 1  # "Price (lakhs)"
    period: str | None = None


@lru_cache(maxsize=16384)
def field_of_name(name: str, country: str | None = None) -> Label | None:
    """The field of a header, a caption, a key such as `livingArea`, or a path of keys."""
    if len(name) > MAX_NAME:
        return None
    if says(name, "private"):
        return Label("private")
    name = name.replace("\xad", "")
    name_words = words_of(name)
    label = _listed_name(name, country)
    key = look_up(name, "key") if label is None or label.penalty >= VAGUE else None
    if key:
        label = Label(key.meaning, VAGUE if key.is_vague else 1, label.unit if label else None)
    if label is None and _KEY_PATH.fullmatch(name):
        label = _field_of_path(name, country)
    elif label is None:
        label = _run_together(name, country) or _guess(name_words, country)
    if label and label.field == "lot_area" and not label.unit and _names_no_size(name, country):
        return None
    if label and not phrases("secondary").isdisjoint(name_words):  # "gross area"
        return label._replace(penalty=label.penalty + 1)
    return label


@lru_cache(maxsize=16384)
def field_of_child(parent: Label | None, name: str, country: str | None) -> Label | None:
    """The field of a key in an object whose own key gave `parent`: `amount` in `price`."""
    own = _field_of_key(name, country)
    if parent is None:
        return own
    is_vague = own is None or own.penalty >= VAGUE
    is_language_code = len(name.replace("_", "-").partition("-")[0]) == 2
    if is_vague and (is_language_code or phrases("value").issuperset(words_of(name))):
        return parent
    if parent.field in _NAMED_BY_A_WORD and name.lower() in ("name", "label", "title", "symbol"):
        return parent
    if own is None:
        is_deal = parent.field in PRICES and look_up(name, "deal")  # prices: {buy: ...}
        is_indoors = parent.field == "area" and is_phrase(name, "indoors")  # sizes: {building: ...}
        return parent._replace(penalty=parent.penalty + 1) if is_deal or is_indoors else None
    if parent.field in NOT_PRICES and own.field in (*PRICES, "currency", "price_unit"):
        return parent if own.field in PRICES else None
    if own.field == "area" and parent.field in ("lot_area", "other_area", *COUNTS):
        return parent._replace(unit=own.unit) if parent.field == "lot_area" else None
    return own


@lru_cache(maxsize=8192)
def field_of_class(class_names: str, country: str | None) -> Label | None:
    """The field that class names or an icon hint at: `card__price--old`, `fa fa-bed`."""
    written = _TWO_THINGS.sub(" ", _GENERATED.sub(" ", class_names[:MAX_NAME]))
    telling = [w for w in words_of(written) if len(w) > 2 and w not in phrases("false_friend")]
    field = _mentioned_field(telling, country, _class_hints())
    return Label(field, GUESS, _area_unit(telling, field)) if field in _IN_CLASSES else None


def label_as(field: str, name: str, country: str | None) -> Label:
    """The units that a name states, where its field is already known."""
    return _with_units(Label(field), _terms(name[:MAX_NAME], country))


def fields_in(name: str, country: str | None) -> set[str]:
    """Every field that one of the name's words or phrases stands for."""
    found = lexicon(("field",), country).terms(split_words(name[:MAX_NAME]))
    return {term.means["field"] for term in found if term.means}


def names_a_price(name: str) -> bool:
    """Whether a column's name says that it holds a price, a valuation or a deposit."""
    label = field_of_name(name)
    if label and label.penalty < VAGUE and label.field in _MONEY and label.field != "rent":
        return True
    is_rate = re.search(r"[$€£]\s*(/|per)", name, re.IGNORECASE) is not None
    return is_rate or (says(name, "price_word") and not says(name, "not_money"))


def split_words(name: str) -> str:
    """`livingArea` and `living_area` with a space between their words."""
    return _WORD_BREAK.sub(" ", name)


def plain_name(header: str, position: int = 0) -> str:
    """`Lot Frontage (ft)` becomes `lot_frontage_ft`, which can be typed on a command line."""
    spelled = split_words(header).replace("$/", "price per ").replace("/", " per ")
    letters = (fold(letter) if fold(letter).isascii() else letter for letter in spelled)
    name = "_".join(re.findall(r"[^\W_]+", "".join(letters).replace("²", "2").lower()))
    return name[:80] or f"column_{position + 1}"


def with_unit(number: str, label: Label) -> str:
    """A bare number with what its label adds, so that "Price (lakhs)": 85 is `85 lakh`."""
    parts = [number]
    if label.scale > 1:
        names = [word.text for word in words("magnitude") if float(word.meaning) == label.scale]
        parts += [name for name in names if len(name) > 1][:1]  # a lone "m" may be metres
    if label.unit:
        parts.append(label.unit)
    if label.period:
        parts.append(f"/ {label.period}")
    return " ".join(parts)


# Names that the word lists hold, with units and filler words around them.


def _terms(name: str, country: str | None) -> list[Term]:
    return lexicon(_SECTIONS, country).terms(split_words(name))


def _listed_name(name: str, country: str | None) -> Label | None:
    terms = _terms(name, country)
    label = _look_up_name(name, terms, country) or _named_by_unit(terms)
    if label is None and (bare := _BRACKETED_NOTE.sub("", name)) != name:
        label = _look_up_name(bare, _terms(bare, country), country)
    return label and _with_units(label, terms)


def _look_up_name(name: str, terms: list[Term], country: str | None) -> Label | None:
    """Try the whole name, then without its units, then without words such as "number of"."""
    without_units = [term for term in terms if not _is_unit(term)]
    without_filler = [term for term in without_units if "filler" not in term.means]
    attempts = (
        (0, name),
        (0, _unabbreviated(name, country) or " ".join(term.text for term in without_units)),
        (1, " ".join(term.text for term in without_filler)),
    )
    for penalty, attempt in attempts:
        if word := look_up(attempt, "field", country):
            return Label(word.meaning, penalty + (VAGUE if word.is_vague else 0))
    return None


def _names_no_size(name: str, country: str | None) -> bool:
    """True for "Lot No" and "Land value", but not for "lotSizeValue"."""
    if "#" not in name and not says(name, "not_size"):
        return False
    known = filter(None, (look_up(word, "field", country) for word in words_of(name)))
    return not any(word.meaning == "area" for word in known)


def _unabbreviated(name: str, country: str | None) -> str | None:
    """The name that "Sup. utilă" or "An constr." is short for, if all that fit mean the same."""
    parts = _ABBREVIATED_WORD.findall(fold(name)) if "." in name else []
    if len(parts) < 2 or min(len(stem) for stem, _ in parts) < 2:
        return None
    pattern = " ".join(stem + r"\w*" if full_stop else stem for stem, full_stop in parts)
    fields = _names_by_start(country).get(pattern[:2], {})
    found = [full_name for full_name in fields if re.fullmatch(pattern, full_name)]
    return found[0] if len({fields[full_name] for full_name in found}) == 1 else None


@cache
def _names_by_start(country: str | None) -> dict[str, dict[str, str]]:
    """First two letters -> name -> field."""
    names: dict[str, dict[str, str]] = {}
    for word in words("field", country):
        names.setdefault(fold(word.text[:2]), {}).setdefault(fold(word.text), word.meaning)
    return names


def _is_unit(term: Term) -> bool:
    is_sign = not term.text[0].isalpha() and not term.text.isdecimal()
    is_multiplier = _POWER_OF_TEN.fullmatch(term.text) is not None
    is_unit = not term.means.keys() <= {"cue", "filler"} or term.means.get("cue") == "per"
    is_link = term.text in ("in", "en", "em", "s")  # "in EUR", "en m²", "$000s"
    return is_sign or is_multiplier or is_unit or is_link


def _named_by_unit(terms: list[Term]) -> Label | None:
    """`sqft` names an area, and `$/SQUARE FEET` a price per area."""
    if not all(_is_unit(term) or "filler" in term.means for term in terms):
        return None
    if any("currency" in term.means for term in terms):
        return Label("price", VAGUE + 1)
    units = [term.means["area_unit"] for term in terms if "area_unit" in term.means]
    if units:
        return Label("lot_area" if units[0] in ("acre", "hectare") else "area", 1)
    return None


def _with_units(label: Label, terms: list[Term]) -> Label:
    others = [term for term in terms if not _is_the_name(term, label.field)]
    stated = {section: key for term in others for section, key in term.means.items()}
    area_unit = stated.get("area_unit") or stated.get("area_rate")
    if any(a.means.get("cue") == "per" and b.text == "m" for a, b in pairwise(terms)):
        area_unit = "m2"  # "price_per_m" is not in millions
    if label.field in _MONEY and area_unit:
        return label._replace(field="price_per_area", unit=area_unit)
    if label.field in (*_MONEY, "monthly_fee", "cost"):
        scale = _multiplier(terms) * float(stated.get("magnitude", 1))
        return label._replace(unit=stated.get("currency"), scale=scale, period=stated.get("period"))
    if label.field in ("area", "lot_area"):
        return label._replace(unit=area_unit, scale=_multiplier(terms))
    # "garage_sqft" is no count of parking places.
    return Label("other_area", label.penalty, area_unit) if area_unit else label


def _is_the_name(term: Term, field: str) -> bool:
    """Hungarian "Ár" names the price, so it is not also the Swedish period "år"."""
    word = look_up(term.text, "field") if "period" in term.means else None
    return word is not None and word.meaning == field


def _multiplier(terms: list[Term]) -> float:
    """As in "$000", "10,000 yen" and "100 sq ft". A 10 or a 100 counts only before a unit."""
    for term, following in pairwise([*terms, END]):
        zeros = term.text.count("0") if _POWER_OF_TEN.fullmatch(term.text) else 0
        if zeros >= 3 or (zeros and following.means):
            return 10.0**zeros
    return 1


# Names as programmers write them.


@cache
def _class_hints() -> dict[str, str]:
    """Phrase -> field, from [hint] in words/markup.toml."""
    return {" ".join(words_of(word.text)): word.meaning for word in words("hint")}


def _field_of_key(name: str, country: str | None) -> Label | None:
    if is_phrase(name, "period"):
        return Label("price_unit")
    if len(name) <= 2 and name.lower() not in ("id", "m2"):  # minified keys mean nothing
        return None
    label = field_of_name(name, country)
    return None if label and label.field == "floor" and says(name, "not_floor") else label


def _field_of_path(path: str, country: str | None) -> Label | None:
    """The field of `address.city` or `property.land.surface`. `agent.address` is not the home's."""
    label = None
    *parents, key = path.split(".")
    for parent in parents:
        label = field_of_child(label, parent, country)
        if (label is None or label.penalty >= GUESS) and says(parent, "foreign"):
            return None
    own = field_of_child(label, key, country)
    if own is None:
        return None
    # A vague word deep in a record, as in `media.type`, is about its own object.
    is_stray = own.penalty >= VAGUE and own != label
    return own._replace(penalty=GUESS if is_stray else own.penalty + 1)


def _run_together(name: str, country: str | None) -> Label | None:
    """The field of `ROOMNUMBER` or `numberofrooms`."""
    if name.isalnum() and split_words(name) == name and len(name) <= _LONGEST_RUN_TOGETHER:
        for spaced in _splits(name, country):
            label = _listed_name(spaced, country)
            if label and label.penalty < VAGUE:
                return label._replace(penalty=label.penalty + 1)
    return None


def _splits(name: str, country: str | None) -> Iterator[str]:
    """Each way to split filler words off the start, or a filler word or a unit off the end."""
    for at in range(2, len(name) - 2):
        head, tail = name[:at], name[at:]
        if (len(head) > 2 or head.lower() == "of") and look_up(head, "filler", country):
            yield from (f"{head} {rest}" for rest in (tail, *_splits(tail, country)))
        elif len(head) > 2 and any(look_up(tail, section, country) for section in _SECTIONS):
            yield f"{head} {tail}"


# Names of which only a word or two is known.


def _guess(name_words: list[str], country: str | None) -> Label | None:
    if not 1 < len(name_words) <= _MOST_WORDS_IN_A_GUESS:
        return None
    if not phrases("not_value").isdisjoint(name_words):  # "price_change", "max_area"
        return None
    text = " ".join(name_words)
    field = _mentioned_field(name_words, country, {})
    if field is None and any(mentions(text, "area_unit", country)):  # "brut_m2"
        field = "area"
    if field in (*PRICES, "area") and any(mentions(text, "qualifier", country)):  # "pool_area"
        return None
    return Label(field, GUESS, _area_unit(name_words, field)) if field in _GUESSABLE else None


def _mentioned_field(
    name_words: list[str], country: str | None, more_names: dict[str, str]
) -> str | None:
    fields: list[str] = []  # that of the last word first
    matched = ""
    for run in runs_of(name_words, 3):
        if f" {run} " in matched:
            continue
        word = look_up(run, "field", country)
        field = word.meaning if word and not word.is_vague else more_names.get(run)
        if field is None and run in ("surface", "size"):
            field = "area"
        if field and field not in ("url", "unit"):
            fields.append(field)
            matched += f" {run} "
    return _most_specific(fields, name_words) if fields else None


def _most_specific(fields: list[str], name_words: list[str]) -> str:
    """The one field that a name means when it mentions these."""
    if any(field in PRICES for field in fields):
        if not phrases("old").isdisjoint(name_words):
            return "old_price"
        if "area" in fields or _area_unit(name_words, "area"):
            return "price_per_area"
        if "parking" in fields or "other_area" in fields:
            return "cost"
    elif "area" in fields and any(field in COUNTS and field != "floor" for field in fields):
        return "other_area" if fields[0] == "area" else fields[0]  # "garage area"
    return next((field for field in _NARROWER if field in fields), fields[0])


def _area_unit(name_words: list[str], field: str | None) -> str | None:
    if field not in AREAS:
        return None
    units = (look_up(run, "area_unit") for run in runs_of(name_words, 2) if len(run) > 1)
    return next((unit.meaning for unit in units if unit), None)
