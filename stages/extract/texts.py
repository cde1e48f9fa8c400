"""What one run of text is, taken alone: figures, a caption, a unit, a badge or just words."""

import re
from functools import lru_cache
from typing import NamedTuple

from stages.extract.names import GUESS, PLACES, PRICES, field_of_hint, field_of_name
from stages.extract.words import says
from stages.parse import meanings
from stages.parse.cells import is_on_request
from stages.parse.figures import Quantity
from stages.parse.labels import Label
from stages.parse.scanner import scan
from stages.parse.vocabulary import lexicon, look_up

PROSE = 220  # characters; figures in a longer text are about the kitchen as often as the home

_MONEY = {
    "sold": "sold_price", "rent": "rent", "fee": "monthly_fee", "cost": "cost",
    "old": "old_price", "per_area": "price_per_area",
}  # fmt: skip
_AREA = {"plot": "lot_area", "other": "other_area"}
_PARTS_OF_FIGURES = ("area_unit", "area_rate", "currency", "magnitude", "period", "cue")
_LETTERS = re.compile(r"[^\W\d_]+")
_CAPTION_AND_VALUE = re.compile(r"([^\d:：]{2,30})[:：]\s*(\S.*)")
_CAPTION_AND_CODE = re.compile(r"(\D{2,24}?)[\s#.]+((?:[A-Z][a-z]{2,8} |[A-Z-]*)\d.*)")
_WRITTEN_INLINE = (*PLACES, "id", "date", "sold_date", "property_type", "status", "deal")
_LEAD = re.compile(r"[^\d:!|,(–-]{3,30}")
_NO_PRICE_SIGNS = ("+", "<", "≤")
_DIMENSIONS = re.compile(r"""\d ?(?:m|ft|['"])[^x×]{0,9}[x×] ?\d""")  # "Bedroom 1 3.9m x 3.1m"
_ROOMS = ("rooms", "bedrooms", "bathrooms")
_MYRIAD = 10_000
_LAND_UNITS = ("acre", "hectare")
_LIGATURE = re.compile(r"[a-z_]{3,}")  # the name of an icon, which a font draws
_FEW_WORDS = 40  # characters


class Figure(NamedTuple):
    field: str | None  # None for a bare number
    start: int  # the span that keeps its meaning: "from" and a count's noun are within it
    end: int
    is_named: bool = False  # a word in the text says which price or area it is
    is_periodic: bool = False


class Text(NamedTuple):
    figures: tuple[Figure, ...] = ()
    is_terse: bool = False  # little but figures and their names
    is_number: bool = False  # one bare number and nothing else
    caption: Label | None = None  # the whole text names a field
    joins: str = ""  # "back" for a unit, "on" for "from", "both" for a dash, "either" for a "€"
    badge: tuple[tuple[str, str], ...] = ()  # (field, value) for "Sold", "For rent", "Villa"
    inline: tuple[Label, str] | None = None  # "Ref: AB12", "Listed on 4 March 2025"


WORDS = Text()


@lru_cache(maxsize=32768)
def read_text(text: str, country: str | None) -> Text:
    if len(text) > PROSE:
        return WORDS
    inline = _inline(text, country) if len(text) <= 2 * _FEW_WORDS else None
    if inline and inline[0].field == "id" and text.endswith(inline[1]):  # "CH12" is no count
        return Text(inline=inline)
    quantities = scan(text, country)
    if any(quantity.digits for quantity in quantities):
        reading = _with_figures(text, quantities, country)
    else:
        reading = _without_digits(text, quantities, country)
    if reading.is_terse or len(text) > 2 * _FEW_WORDS:
        return reading
    return reading._replace(inline=inline, badge=_badge(text, country))


def _without_digits(text: str, quantities: list[Quantity], country: str | None) -> Text:
    figures = tuple(Figure(quantity.kind, quantity.start, quantity.end) for quantity in quantities)
    if len(text) > _FEW_WORDS:
        return Text(figures)
    if figures and len(text.split()) <= 2:  # "Studio", "Ground floor"
        return Text(figures, is_terse=True, badge=_badge(text, country))
    caption = field_of_name(text.rstrip(": "), country)
    if text.endswith(":") and says(text, "not_price") and not (caption and caption.doubt < GUESS):
        caption = Label("cost", 1)  # "Monthly repayment:"
    if caption is None and _LIGATURE.fullmatch(text):
        caption = field_of_hint(text, country)
    return Text(figures, caption=caption, joins=_joins(text, country))


def _inline(text: str, country: str | None) -> tuple[Label, str] | None:
    if match := _CAPTION_AND_VALUE.match(text) or _CAPTION_AND_CODE.match(text):
        label = field_of_name(match[1].strip(), country)
        if label and label.doubt < GUESS and label.field in _WRITTEN_INLINE:
            return label, match[2].split()[0].rstrip(",)") if label.field == "id" else match[2]
    return None


def _with_figures(text: str, quantities: list[Quantity], country: str | None) -> Text:
    first = quantities[0]
    if len(quantities) == 1 and first.kind == "number":
        is_alone = not text[: first.start].strip("~≈: ") and not text[first.end :].strip("+*,|·• ")
        if is_alone and first.scale >= _MYRIAD:  # "85 Lac" and "350万" need no currency
            return Text((Figure("price", 0, len(text)),), is_terse=True)
        if is_alone or first.role:
            return Text(
                (Figure(None, 0, len(text.rstrip(",|·• "))),), is_terse=True, is_number=True
            )
    if _DIMENSIONS.search(text) and len(text) < _FEW_WORDS:
        quantities = [quantity for quantity in quantities if quantity.kind not in _ROOMS]
    ends = [0, *(quantity.end for quantity in quantities)]
    figures = tuple(
        _figure(text, quantity, end)
        for end, quantity in zip(ends, quantities, strict=False)
        if quantity.kind != "number"
    )
    if not figures and first.start == 0 and len(text) < 20:  # "2 out of 4", "1 covered"
        return Text((Figure(None, 0, len(text)),))
    starts = [*(quantity.start for quantity in quantities), len(text)]
    words = sum(len(_LETTERS.findall(text, *gap)) for gap in zip(ends, starts, strict=True))
    written = sum(bool(quantity.digits) and quantity.kind != "number" for quantity in quantities)
    is_sequel = text.startswith("+ " if first.kind == "area" else ("- ", "– "))  # "143" "+ 4 m²"
    return Text(
        figures, written > 0 and words <= 2 + 2 * written, joins="back" if is_sequel else ""
    )


def _figure(text: str, quantity: Quantity, previous_end: int) -> Figure:
    start, end, role = quantity.start, quantity.end, quantity.role
    field = "year_built" if quantity.kind == "year" else quantity.kind
    lead = text[max(previous_end, start - 30) : start]
    if quantity.kind == "money":
        field = _MONEY.get(role or "", "price")
        # Of the words before "price", only the nearest qualify it: "Median sale price".
        cue = " ".join(lead.split()[-3:]) if role in ("price", "sold", "rent") else lead
        is_extra = lead.strip() in _NO_PRICE_SIGNS or says(cue, "not_price")
        if quantity.value <= 0 or (field in PRICES and is_extra):
            field = "cost"
    elif quantity.kind == "area":
        field = _AREA.get(role or "", "lot_area" if quantity.unit in _LAND_UNITS else "area")
    if role == "from":
        start, end = start - len(lead.lstrip(" ,;|·•-")), len(text)
    elif field == "area" and text[end:].lstrip().startswith("+"):  # "143+4 m²" ends with its unit
        end = len(text)
    is_second = field == "area" and role == "floor" and says(lead, "secondary")  # "Gross area"
    is_named = role not in (None, "from", "range") and not is_second
    return Figure(field, start, end, is_named, quantity.period is not None)


def _joins(text: str, country: str | None) -> str:
    if text in ("²", ",-", ".-", ".–", "+"):
        return "both" if text == "+" else "back"
    terms = [term.means for term in lexicon(_PARTS_OF_FIGURES, country).terms(text.rstrip(":"))]
    cues = [means.get("cue") for means in terms]
    if not terms or cues == ["to"]:
        return "both" if terms else ""
    if "from" in cues[-2:] and len(terms) <= 3 and (cues[-1] == "from" or "currency" in terms[-1]):
        return "on"
    if len(terms) == 1 and "currency" in terms[0]:
        return "either"
    is_caption = "period" in terms[0] and len(terms) > 1  # "Year built"
    return "back" if terms[0] and cues[0] in (None, "per", "onwards") and not is_caption else ""


def _badge(text: str, country: str | None) -> tuple[tuple[str, str], ...]:
    found = []
    lead = _LEAD.match(text)  # "Sold", "SOLD: 12 Elm St", "Sold 4 March 2025"
    if lead and (word := look_up(lead[0], "status", country)) and not word.weak:
        found.append(("status", lead[0].strip()))
    if len(text) > _FEW_WORDS:
        return tuple(found)
    if deal := meanings.deal(text, country):
        found.append(("deal", deal))
    word = look_up(text, "type", country)
    # "Garage" or "Office" alone is as often an amenity as the thing for sale.
    if word and word.meaning in (*meanings.HOMES, "land") and not word.weak:
        found.append(("property_type", text))
    elif deal and (kind := meanings.type_in_title(text, country)):  # "Condo for sale"
        found.append(("property_type", kind))
    if is_on_request(text, country):
        found.append(("on_request", text))
    return tuple(found)
