"""Takes a field's raw value out of a text, if the text has one."""

import re
from functools import lru_cache

from stages.extract.page import value_of
from stages.extract.text_runs import (
    PROSE,
    SMALLEST_AREA,
    inline_caption,
    read_figures,
    read_run,
    sentences_of,
)
from stages.parse import meanings
from stages.parse.cells import is_missing, is_on_request
from stages.parse.field_names import COUNTS, PLACES, PRICES, split_words
from stages.parse.field_values import COORDINATE_PAIR, value_fits
from stages.parse.numbers import number_text
from stages.parse.phrases import is_phrase, listed

FIGURE_FIELDS = frozenset((*PRICES, "monthly_fee", "area", "lot_area", *COUNTS, "year_built"))
PLACE_FIELDS = (*PLACES, "locality")  # `locality` is the second line of an address
MAX_DESCRIPTION = 5000  # characters that are kept

# A field -> the fields whose wording does not contradict it. Under "Plot", "300 m²" is the plot.
_COMPATIBLE = {
    **dict.fromkeys((*PRICES, "monthly_fee"), PRICES),
    "lot_area": ("area",),
    "full_baths": ("bathrooms",),
}
_BARE_NUMBER = re.compile(r"[\d.,' ]+(?:e[+-]?\d+)?")
_SPLIT_SQUARE = re.compile(r"(?<=[\d\s])m 2\b")
_SPLIT_PLUS = re.compile(r"(?<=\d) \+(?= ?/|$)")
_DECIMAL = re.compile(r"\d+\.\d+")
_SHORTEST_DESCRIPTION = 20  # characters
_LONGEST_UNKNOWN_UNIT = 5  # letters
_LONGEST_AMOUNT = 30  # characters
_MOST_WORDS_IN_A_TYPE = 4  # a longer text is a title
_LONGEST_VALUE = 300  # characters of anything but a description


def is_bare(text: str) -> bool:
    return _BARE_NUMBER.fullmatch(text) is not None


def valid_unicode(text: str) -> str:
    """Without the half of an emoji that JavaScript leaves where it cuts a text short."""
    return text if text.isascii() else text.encode(errors="ignore").decode()


def text_of_lines(field: str, lines: list[str], country: str | None) -> str:
    """An element's text nodes as one text, without those that are no part of this field."""
    if len(lines) > 1 and field == "title":
        lines = [one for one in lines if len(one) > _LONGEST_AMOUNT or not _is_amount(one, country)]
    elif len(lines) > 1 and field in PLACE_FIELDS:
        parts = (line.strip(",—–-| ") for line in lines if _is_part_of_place(line, country))
        return ", ".join(filter(None, parts))
    text = " ".join(lines)
    if len(lines) > 1 and field in FIGURE_FIELDS:  # undo the splits in "m<sup>2" and "<b>$900</b>+"
        text = _SPLIT_SQUARE.sub("m²", text) if "m 2" in text else text
        text = _SPLIT_PLUS.sub("+", text) if " +" in text else text
    return text


def _is_amount(line: str, country: str | None) -> bool:
    run = read_run(line, country)
    is_money = all(figure.field in (None, *PRICES, "old_price") for figure in run.figures)
    return (run.is_terse and is_money) or run.attaches_to == "either"


def _is_part_of_place(line: str, country: str | None) -> bool:
    run = read_run(line, country)
    is_caption = run.caption is not None and run.caption.field in PLACES
    return not (run.badges or is_caption or (run.is_terse and not run.is_number))


@lru_cache(maxsize=16384)
def stated_figure(field: str, text: str, country: str | None) -> str | None:
    """The figure whose unit or wording shows that it can be this field: `85 m²` in a line."""
    if len(text) > PROSE:
        sentences = (one for one in sentences_of(text) if len(one) <= PROSE)
        return next(filter(None, (stated_figure(field, one, country) for one in sentences)), None)
    if is_bare(text):
        return None
    figures = read_figures(text, country).figures
    own = PRICES if field in PRICES else (field,)
    fitting = [figure for figure in figures if figure.field in own]
    if not fitting and len(figures) == 1 and figures[0].field in _COMPATIBLE.get(field, ()):
        fitting = list(figures)
    named = [figure for figure in fitting if figure.is_named]
    texts = [text[figure.start : figure.end] for figure in (named or fitting)]
    if field in PRICES and len(texts) > 1 and is_reduced(texts[0], texts[1], country):
        return texts[1]
    return next(iter(texts), None)


def is_reduced(old: str, new: str, country: str | None) -> bool:
    """Whether two amounts side by side are a price before and after a cut of less than half."""
    before, after = value_of("price", old, country), value_of("price", new, country)
    is_worded_alike = re.sub(r"[\d\W]", "", old) == re.sub(r"[\d\W]", "", new)
    return bool(before and after and is_worded_alike and before / 2 < after < before)


@lru_cache(maxsize=16384)
def value_in(field: str, text: str, country: str | None) -> str | None:
    """The value in a text that a caption, a key or a selector says is this field's."""
    if field == "description":
        return text[:MAX_DESCRIPTION] if len(text) > _SHORTEST_DESCRIPTION else None
    if field in FIGURE_FIELDS:
        return stated_figure(field, text, country) or _unstated_figure(field, text, country)
    if not text or len(text) > _LONGEST_VALUE:
        return None
    if field in ("id", "date") or (field in PLACE_FIELDS and ":" in text):
        inline = inline_caption(text, country)
        text = inline[1] if inline else text
    return _word_value(field, text, country)


def _unstated_figure(field: str, text: str, country: str | None) -> str | None:
    """A bare number, a number in words, or "on request"."""
    if is_bare(text):
        return _bare_number(field, text)
    if len(text) > PROSE or (text.startswith("-") and field != "floor"):  # -1 means "unknown"
        return None
    run = read_figures(text, country)
    if figures := run.figures:
        # A number with other words is as often a house number. But floors are "2 out of 4".
        is_lone = run.is_number or sum(map(str.isalpha, text)) <= _LONGEST_UNKNOWN_UNIT
        is_plausible = is_lone or field in ("floor", "parking")
        return text[: figures[0].end] if figures[0].field is None and is_plausible else None
    if field in PRICES:
        return text if is_on_request(text, country) else None
    spelled = listed("ordinals" if field == "floor" else "numerals")
    return str(spelled.index(text.lower())) if field in COUNTS and text.lower() in spelled else None


def _bare_number(field: str, text: str) -> str | None:
    # `87.50` and `87.125` m² are decimals, but `350.000` may be a price as people write it.
    could_be_grouped = text[-4:-3] == "." and (field != "area" or len(text) == len("1.250"))
    if _DECIMAL.fullmatch(text) and not could_be_grouped:
        text = number_text(float(text))
    is_code = field in COUNTS and len(text.partition(".")[0]) > 2  # no home has 100 rooms
    is_placeholder = not text.strip("0.,' ") and field not in ("bedrooms", "parking", "floor")
    is_placeholder |= field == "area" and 0 < (value_of("area", text, None) or 0) < SMALLEST_AREA
    return None if is_code or is_placeholder else text


def _word_value(field: str, text: str, country: str | None) -> str | None:
    if field == "coordinates":
        pair = COORDINATE_PAIR.search(text)
        return pair[0] if pair else None
    if field in ("property_type", "category", "status", "deal", "area_unit", "lot_unit"):
        return _term(field, text, country)
    if field == "currency" and any(map(str.isdecimal, text)):
        return None
    if field == "price_unit":
        return text if meanings.period(text, country) or meanings.deal(text, country) else None
    if field in (*PLACE_FIELDS, "title"):
        if text.isdecimal():
            return text if field == "postal_code" and text != "0" else None
        if is_missing(text) or (len(text) < 20 and is_phrase(text, "needs_script")):  # "Loading…"
            return None
    if field in ("id", "date", "sold_date", "latitude", "longitude", "currency", *PLACES[2:]):
        return text.lstrip("#") if value_fits(field, text, country, strict=True) else None
    return text


def _term(field: str, text: str, country: str | None) -> str | None:
    """For a field with a fixed set of meanings, written as `FOR_SALE` or `schema.org/InStock`."""
    words = split_words(text.rpartition("/")[2] if "://" in text else text).lower()
    if field == "deal":
        return meanings.deal(words, country)
    if field in ("area_unit", "lot_unit"):
        return meanings.area_unit(words, country)
    if words == "residence":  # schema.org's word for a home of any kind
        return None
    if field == "property_type" and len(words.split()) > _MOST_WORDS_IN_A_TYPE:
        return meanings.type_in_title(text, country)
    kind = "property_type" if field == "category" else field
    return words if value_fits(kind, words, country, strict=True) else None
