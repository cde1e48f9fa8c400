"""What a file's header, a JSON key or a label on a page names."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from stages.parse.figures import END
from stages.parse.vocabulary import Term, fold, lexicon, look_up, words

MAX_LABEL = 200
_SECTIONS = ("area_unit", "area_rate", "currency", "magnitude", "period", "cue", "filler")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_")
_NOTE = re.compile(r"[(\[].*")
_SHORTENED = re.compile(r"(\w+)(\.?)")
_POWER_OF_TEN = re.compile(r"1(?:[,. ']?0)+|000(?:[,.]000)?")
_MONEY = ("price", "sold_price", "rent", "old_price", "price_per_area")


class Label(NamedTuple):
    field: str  # a standard column, or another key of [field] in words/en.toml
    doubt: int = 0  # 0 for a plain name; more for a vague one, or one found among other words
    unit: str | None = None  # an area unit or a currency
    scale: float = 1  # "Price (lakhs)"
    period: str | None = None


@lru_cache(maxsize=4096)
def read_label(text: str, country: str | None = None, field: str | None = None) -> Label | None:
    """Given the `field` that the user says it names, only its units are read."""
    if len(text) > MAX_LABEL:
        return None
    terms = lexicon(_SECTIONS, country).terms(split_words(text))
    if field:
        return _with_units(Label(field), terms)
    label = _named(text, terms, country) or _named_by_unit(terms)
    if label is None and (bare := _NOTE.sub("", text)) != text:
        label = _named(bare, [term for term in terms if term.start < len(bare)], country)
    return label and _with_units(label, terms)


def split_words(text: str) -> str:
    return _WORD_BREAK.sub(" ", text)


def _named(text: str, terms: list[Term], country: str | None) -> Label | None:
    """Try the whole label, then without its units, then without words such as "number of"."""
    unitless = [term for term in terms if not _is_unit(term)]
    bare = [term for term in unitless if "filler" not in term.means]
    shorter = [" ".join(term.text for term in kept) for kept in (unitless, bare)]
    attempts = (text, _written_out(text, country) or shorter[0], shorter[1])
    for doubt, attempt in zip((0, 0, 1), attempts, strict=True):
        if word := look_up(attempt, "field", country):
            return Label(word.meaning, doubt + 2 * word.weak)
    return None


def _written_out(text: str, country: str | None) -> str | None:
    """The name that "Sup. utilă" or "An constr." is short for, if all that fit mean the same."""
    parts = _SHORTENED.findall(fold(text)) if "." in text else []
    if len(parts) < 2 or min(len(stem) for stem, _ in parts) < 2:
        return None
    pattern = " ".join(stem + r"\w*" * bool(stop) for stem, stop in parts)
    names = _names_by_start(country).get(pattern[:2], {})
    found = [name for name in names if re.fullmatch(pattern, name)]
    return found[0] if len({names[name] for name in found}) == 1 else None


@cache
def _names_by_start(country: str | None) -> dict[str, dict[str, str]]:
    names: dict[str, dict[str, str]] = {}
    for word in words("field", country):
        names.setdefault(fold(word.text[:2]), {}).setdefault(fold(word.text), word.meaning)
    return names


def _is_unit(term: Term) -> bool:
    is_sign = not term.text[0].isalpha() and not term.text.isdecimal()
    is_multiplier = _POWER_OF_TEN.fullmatch(term.text) is not None
    is_unit = not term.means.keys() <= {"cue", "filler"} or term.means.get("cue") == "per"
    return is_sign or is_multiplier or is_unit or term.text in ("in", "en", "em", "s")


def _named_by_unit(terms: list[Term]) -> Label | None:
    """`sqft` names an area, and `$/SQUARE FEET` a price per area."""
    if not all(_is_unit(term) or "filler" in term.means for term in terms):
        return None
    sections = {section for term in terms for section in term.means}
    if "currency" in sections:
        return Label("price", 3)
    units = [term.means["area_unit"] for term in terms if "area_unit" in term.means]
    if units:
        return Label("lot_area" if units[0] in ("acre", "hectare") else "area", 1)
    return None


def _with_units(label: Label, terms: list[Term]) -> Label:
    # The name itself is no unit: "Ár" is a price, though "år" is a year.
    others = [term for term in terms if not _names(term, label.field)]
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
    return Label("other_area", label.doubt, area_unit) if area_unit else label


def _names(term: Term, field: str) -> bool:
    word = look_up(term.text, "field") if "period" in term.means else None
    return word is not None and word.meaning == field


def _multiplier(terms: list[Term]) -> float:
    """As in "$000", "10,000 yen" and "100 sq ft". A 10 or a 100 counts only before a unit."""
    for term, following in pairwise([*terms, END]):
        zeros = term.text.count("0") if _POWER_OF_TEN.fullmatch(term.text) else 0
        if zeros >= 3 or (zeros and following.means):
            return 10.0**zeros
    return 1
