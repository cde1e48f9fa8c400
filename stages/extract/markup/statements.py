"""Everything that an outline states about a home, each with a measure of doubt."""

from collections.abc import Iterator
from typing import NamedTuple

from stages.extract.markup.captions import MONEY, NUMERIC, connect
from stages.extract.markup.outline import Box, Outline, Piece
from stages.extract.names import COUNTS, GUESS, PLACES, PRICES, with_unit
from stages.extract.places import is_mostly_names, looks_like_place
from stages.extract.texts import PROSE, Figure, read_text
from stages.extract.values import claims_of
from stages.parse import meanings
from stages.parse.labels import Label

# The steps of doubt.
NAMED = 0  # words say what it is: "Price: $1", "3 beds"
HINTED = 1  # a class name agrees, or a caption explains a bare number
PLAIN = 2  # only its unit says what it is
WORDY = 4  # it stands in a title or a sentence
DISOWNED = 6  # a class name calls it something else


class Statement(NamedTuple):
    at: int  # its piece
    field: str
    doubt: float
    text: str


def statements_in(outline: Outline) -> list[Statement]:
    country = outline.country
    found = [statement for piece in connect(outline) for statement in _in_piece(piece, country)]
    for box in outline.labelled:
        if box.label and box.label.field not in NUMERIC:
            found += _in_box(box, box.label, outline)
    for box, label, value in outline.data:
        doubt = PLAIN + (1 if label.field in NUMERIC else label.doubt)
        found += _checked(box.start, label, doubt, value, country)
    return found


def _checked(
    at: int, label: Label, doubt: float, text: str, country: str | None
) -> Iterator[Statement]:
    return (
        Statement(at, field, doubt, value) for field, _, value in claims_of(label, text, country)
    )


def _in_piece(piece: Piece, country: str | None) -> Iterator[Statement]:
    at, text, reading, label = piece.index, piece.text, piece.reading, piece.label
    if label and label.field not in NUMERIC:
        yield from _checked(at, label, label.doubt / 2, text, country)
        if label.doubt < 2:
            return
    yield from filter(None, (_about_figure(piece, figure) for figure in reading.figures))
    for field, value in reading.badge:
        is_price = field == "on_request" and label and label.field in PRICES
        is_default = field == "status" and meanings.status(value, country) == "active"
        yield Statement(at, "price" if is_price else field, PLAIN + is_default, value)
    if reading.inline:
        yield from _checked(
            at, reading.inline[0], reading.inline[0].doubt, reading.inline[1], country
        )
    elif reading.is_terse or not text:
        return
    elif len(text) > PROSE // 2:
        yield Statement(at, "description", WORDY + 1 + 1 / len(text), text)
    elif looks_like_place(text, country):
        yield Statement(at, "address", WORDY + 1, text)


def _about_figure(piece: Piece, figure: Figure) -> Statement | None:
    at, text, field = piece.index, piece.text[figure.start : figure.end], figure.field
    label = piece.label if piece.label and piece.label.field in NUMERIC else None
    if field is None:
        return _about_number(piece, label, text) if label else None
    doubt = _own_doubt(piece, figure)
    is_overruled = label and figure.is_named and label.field != "old_price"
    if label is None or is_overruled or figure is not piece.reading.figures[0]:
        return Statement(at, field, doubt, text)
    if label.doubt < GUESS:
        is_garage = label.field == "parking" != field
        return None if is_garage else Statement(at, label.field, NAMED + label.doubt / 4, text)
    if label.field in (field, *PRICES):
        return Statement(
            at, field, min(doubt, HINTED if piece.reading.is_terse else WORDY - 1), text
        )
    if label.field in ("lot_area", "monthly_fee") and len(piece.reading.figures) == 1:
        return Statement(at, label.field, PLAIN, text)
    return Statement(at, field, DISOWNED, text)


def _own_doubt(piece: Piece, figure: Figure) -> float:
    box = piece.box
    is_line_of_prose = box.label and box.label.field == "description" and box.end - box.start > 3
    is_named = figure.is_named or figure.field in COUNTS
    if piece.reading.is_terse and not is_line_of_prose:
        is_in_title = piece.is_heading and figure.field not in PRICES
        return (NAMED + 0.1 if is_named else PLAIN) + 0.2 * is_in_title
    return WORDY - is_named


def _about_number(piece: Piece, label: Label, number: str) -> Statement | None:
    """A number with no unit, which a label is needed to explain."""
    digits, is_guess = sum(map(str.isdecimal, number)), label.doubt >= GUESS
    if not piece.reading.is_number:
        is_plausible = not is_guess
    elif label.field in COUNTS:
        is_plausible = not number[: 2 if is_guess else 3].isdecimal() or digits <= 2 - is_guess
    elif label.field == "year_built":
        is_plausible = digits == 4
    else:
        is_plausible = not is_guess or digits >= (3 if label.field in MONEY else 2)
    doubt = PLAIN + 0.5 if is_guess else HINTED + label.doubt / 4
    return (
        Statement(piece.index, label.field, doubt, with_unit(number, label))
        if is_plausible
        else None
    )


def _in_box(box: Box, label: Label, outline: Outline) -> Iterator[Statement]:
    """An element whose class or attribute names a field that is made of words."""
    field, is_guess = label.field, label.doubt >= GUESS
    if box.end - box.start > (40 if field == "description" else 6):
        return
    pieces = [piece for piece in outline.pieces[box.start : box.end] if _is_part_of(field, piece)]
    texts = filter(None, (piece.text.strip(",—–-| ") for piece in pieces))
    text = (", " if field in PLACES else " ").join(texts)
    doubt = label.doubt / 2
    if field == "description":
        doubt += 1 / (1 + len(text))
    if is_guess:
        if not _is_like(field, text, len(pieces), outline.country):
            return
        # Of an address in several lines, the element that holds them all is the best.
        doubt += 1 - (len(pieces) / 10 if field in PLACES else 0)
        field = "address" if field in PLACES and "," in text else field
    yield from _checked(box.start, Label(field), doubt, text, outline.country)


def _is_part_of(field: str, piece: Piece) -> bool:
    reading = piece.reading
    if field == "description":
        return len(piece.text) > 30 and not reading.is_terse
    if reading.inline:
        return field == "title"
    if field in PLACES and (reading.badge or (reading.is_terse and not reading.is_number)):
        return False
    is_caption = reading.caption and reading.caption.field == field and not reading.badge
    return bool(piece.text) and not is_caption


def _is_like(field: str, text: str, pieces: int, country: str | None) -> bool:
    if field == "id":
        return " " not in text and any(map(str.isdecimal, text))
    if field in PLACES:
        return len(text) > 2 and is_mostly_names(text)
    if field == "title":
        return pieces <= 2 and len(text) > 5 and not read_text(text, country).is_terse
    return field == "description" or len(text) < 40
