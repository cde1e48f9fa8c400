"""What one run of text is when taken alone: figures, a caption, a unit, a badge or just words."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from stages.parse import meanings
from stages.parse.cells import is_on_request
from stages.parse.field_names import GUESS, PLACES, PRICES, Label, field_of_class, field_of_name
from stages.parse.figures import Quantity
from stages.parse.phrases import says
from stages.parse.scanner import scan
from stages.parse.vocabulary import lexicon, look_up

PROSE = 220  # characters; figures in a longer text are about the kitchen as often as the home
SMALLEST_AREA = 5  # in m² or square feet; "0 m²" or "1 m²" stands where a site has no figure
FEW_WORDS = 40  # characters of a caption or a badge

# The scanner's role for an amount or an area -> its field.
_MONEY_FIELDS = {
    "sold": "sold_price", "rent": "rent", "fee": "monthly_fee", "cost": "cost",
    "old": "old_price", "per_area": "price_per_area",
}  # fmt: skip
_AREA_FIELDS = {"plot": "lot_area", "other": "other_area"}
_PARTS_OF_FIGURES = ("area_unit", "area_rate", "currency", "magnitude", "period", "cue")
_WRITTEN_INLINE = (*PLACES, "id", "date", "sold_date", "property_type", "status", "deal")
_WORD = re.compile(r"[^\W\d_]+")
_CAPTION_AND_VALUE = re.compile(r"([^\d:：]{2,30})[:：]\s*(\S.*)")
_CAPTION_AND_CODE = re.compile(r"(\D{2,24}?)[\s#.]+((?:[A-Z][a-z]{2,8} |[A-Z-]*)\d.*)")
_LEADING_WORDS = re.compile(r"[^\d:!|,(–-]{3,30}")
_DIMENSIONS = re.compile(r"""\d ?(?:m|ft|['"])[^x×]{0,9}[x×] ?\d""")  # "Bedroom 1 3.9m x 3.1m"
_ICON_LIGATURE = re.compile(r"[a-z_]{3,}")  # the name of an icon, which a font draws
_ONE_NUMBER = re.compile(r"(\D*[1-9])([\d.,' ]*)(\D*(?:m2\D*)?)")
_ALL_FIVES = str.maketrans("0123456789", "5" * 10)
_SENTENCE_END = re.compile(r"(?<=\w{4}[.!,;]) (?=\D)")
_LONGEST_PROSE = 3000  # characters that are searched for figures

# Which neighbour a fragment belongs to: a unit to the "previous" text, "from" to the "next", a
# dash to "both", and a currency sign to "either".
Attachment = Literal["", "previous", "next", "both", "either"]


class Figure(NamedTuple):
    field: str | None  # None for a bare number
    start: int  # the span that keeps its meaning, so with a leading "from"
    end: int
    is_named: bool = False  # a word in the text says which price or area it is
    is_periodic: bool = False


class TextRun(NamedTuple):
    figures: tuple[Figure, ...] = ()
    is_terse: bool = False  # it has little but figures and their names
    is_number: bool = False  # it is one bare number and nothing else
    caption: Label | None = None  # the whole text names a field
    attaches_to: Attachment = ""
    badges: tuple[tuple[str, str], ...] = ()  # (field, value) for "Sold", "For rent", "Villa"
    inline: tuple[Label, str] | None = None  # the caption and the value in "Ref: AB12"


PLAIN_WORDS = TextRun()


@lru_cache(maxsize=32768)
def read_run(text: str, country: str | None) -> TextRun:
    if len(text) > PROSE:
        return PLAIN_WORDS
    inline = inline_caption(text, country)
    if inline and inline[0].field == "id" and text.endswith(inline[1]):  # "Ref CH12" is no count
        return TextRun(inline=inline)
    run = read_figures(text, country)
    if not any(map(str.isdecimal, text)) and len(text) <= FEW_WORDS:
        if run.figures and len(text.split()) <= 2:  # "Studio", "Ground floor"
            return TextRun(run.figures, is_terse=True, badges=_badges(text, country))
        run = TextRun(
            run.figures, caption=_caption(text, country), attaches_to=_attachment(text, country)
        )
    if run.is_terse or len(text) > 2 * FEW_WORDS:
        return run
    return run._replace(inline=inline, badges=_badges(text, country))


def sentences_of(prose: str) -> list[str]:
    return _SENTENCE_END.split(prose[:_LONGEST_PROSE])


def inline_caption(text: str, country: str | None) -> tuple[Label, str] | None:
    """The label and the value of "Town: Weimar" or "Listed on 4 March 2025"."""
    if len(text) > 2 * FEW_WORDS:
        return None
    match = _CAPTION_AND_VALUE.match(text) or _CAPTION_AND_CODE.match(text)
    label = field_of_name(match[1].strip(), country) if match else None
    if not (match and label and label.penalty < GUESS and label.field in _WRITTEN_INLINE):
        return None
    return label, match[2].split()[0].rstrip(",)") if label.field == "id" else match[2]


@lru_cache(maxsize=16384)
def status_badge(text: str, country: str | None) -> str | None:
    """The status that leads "Sold", "SOLD: 12 Elm St" or "Sold 4 March 2025"."""
    lead = _LEADING_WORDS.match(text) if len(text) <= 2 * FEW_WORDS else None
    word = look_up(lead[0], "status", country) if lead else None
    return lead[0].strip() if lead and word and not word.is_vague else None


def read_figures(text: str, country: str | None) -> TextRun:
    """Only what a text's figures say, without its captions and badges."""
    # What a text with one number says depends on its size, not on its last digits. So a column
    # of prices has only a few shapes, and each is scanned once.
    one_number = _ONE_NUMBER.fullmatch(text)
    shape = (
        one_number[1] + one_number[2].translate(_ALL_FIVES) + one_number[3] if one_number else text
    )
    return _figures_of_shape(shape, country)


@lru_cache(maxsize=16384)
def _figures_of_shape(text: str, country: str | None) -> TextRun:
    quantities = scan(text, country)
    if not quantities:
        return PLAIN_WORDS
    first = quantities[0]
    if len(quantities) == 1 and first.kind == "number":
        is_alone = not text[: first.start].strip("~≈: ") and not text[first.end :].strip("+*,|·• ")
        if is_alone and first.scale >= 10_000:  # "85 Lac" and "350万" need no currency
            return TextRun((Figure("price", 0, len(text)),), is_terse=True)
        if is_alone or first.role:
            number = Figure(None, 0, len(text.rstrip(",|·• ")))
            return TextRun((number,), is_terse=True, is_number=True)
    if len(text) < FEW_WORDS and _DIMENSIONS.search(text):
        quantities = [q for q in quantities if q.kind not in ("rooms", "bedrooms", "bathrooms")]
    ends = [0, *(quantity.end for quantity in quantities)]
    figures = tuple(
        _figure(text, quantity, previous_end)
        for previous_end, quantity in zip(ends, quantities, strict=False)
        if quantity.kind != "number"
    )
    if not figures and first.start == 0 and len(text) < FEW_WORDS / 2:  # "2 out of 4", "1 covered"
        return TextRun((Figure(None, 0, len(text)),))
    starts = [*(quantity.start for quantity in quantities), len(text)]
    other_words = sum(len(_WORD.findall(text, *gap)) for gap in zip(ends, starts, strict=True))
    in_digits = sum(bool(quantity.digits) and quantity.kind != "number" for quantity in quantities)
    is_terse = in_digits > 0 and other_words <= 2 + 2 * in_digits  # two words for each name
    is_sequel = text.startswith("+ " if first.kind == "area" else ("- ", "– "))  # "143" "+ 4 m²"
    return TextRun(figures, is_terse, attaches_to="previous" if is_sequel else "")


def _figure(text: str, quantity: Quantity, previous_end: int) -> Figure:
    start, end, role = quantity.start, quantity.end, quantity.role
    field = "year_built" if quantity.kind == "year" else quantity.kind
    lead = text[max(previous_end, start - 30) : start]
    if quantity.kind == "money":
        field = _MONEY_FIELDS.get(role or "", "price")
        # Of the words before "price", only the nearest qualify it: "Median sale price".
        qualifier = " ".join(lead.split()[-3:]) if role in ("price", "sold", "rent") else lead
        is_extra = lead.strip() in ("+", "<", "≤") or says(qualifier, "not_price")
        if quantity.value <= 0 or (field in PRICES and is_extra):
            field = "cost"
    elif quantity.kind == "area":
        is_land = quantity.unit in ("acre", "hectare")
        field = _AREA_FIELDS.get(role or "", "lot_area" if is_land else "area")
        if quantity.value < SMALLEST_AREA and quantity.unit in ("m2", "sqft"):
            field = "other_area"
    if role == "from":
        start, end = start - len(lead.lstrip(" ,;|·•-")), len(text)
    elif field == "area" and text[end:].lstrip().startswith("+"):  # "143+4 m²" ends with its unit
        end = len(text)
    is_secondary = field == "area" and role == "floor" and says(lead, "secondary")  # "Gross area"
    is_named = role not in (None, "from", "range") and not is_secondary
    return Figure(field, start, end, is_named, quantity.period is not None)


def _caption(text: str, country: str | None) -> Label | None:
    caption = field_of_name(text.rstrip(": "), country)
    is_sure = caption is not None and caption.penalty < GUESS
    if text.endswith(":") and says(text, "not_price") and not is_sure:
        return Label("cost", 1)  # "Monthly repayment:"
    if caption is None and _ICON_LIGATURE.fullmatch(text):
        return field_of_class(text, country)
    return caption


def _attachment(text: str, country: str | None) -> Attachment:
    if text in ("²", ",-", ".-", ".–", "+"):
        return "both" if text == "+" else "previous"
    terms = [term.means for term in lexicon(_PARTS_OF_FIGURES, country).terms(text.rstrip(":"))]
    cues = [means.get("cue") for means in terms]
    if not terms or cues == ["to"]:
        return "both" if terms else ""
    if "from" in cues[-2:] and len(terms) <= 3 and (cues[-1] == "from" or "currency" in terms[-1]):
        return "next"
    if len(terms) == 1 and "currency" in terms[0]:
        return "either"
    is_caption = "period" in terms[0] and len(terms) > 1  # "Year built"
    is_unit = terms[0] and cues[0] in (None, "per", "onwards") and not is_caption
    return "previous" if is_unit else ""


def _badges(text: str, country: str | None) -> tuple[tuple[str, str], ...]:
    found = []
    if status := status_badge(text, country):
        found.append(("status", status))
    if len(text) > FEW_WORDS:
        return tuple(found)
    if deal := meanings.deal(text, country):
        found.append(("deal", deal))
    word = look_up(text, "type", country)
    # "Garage" or "Office" alone is as often an amenity as the thing for sale.
    is_type = word and word.meaning in (*meanings.HOMES, "land") and not word.is_vague
    if is_type or (deal and meanings.type_in_title(text, country)):  # "Condo for sale"
        found.append(("property_type", text))
    if is_on_request(text, country):
        found.append(("on_request", text))
    return tuple(found)
