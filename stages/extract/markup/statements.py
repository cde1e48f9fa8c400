"""Everything that an outline states about a home, and which statement to believe."""

from collections.abc import Iterator
from typing import NamedTuple

from stages.extract.claims import Claims, claim
from stages.extract.leaves import claims_of
from stages.extract.markup.captions import MONEY, NUMERIC, connect
from stages.extract.markup.outline import Box, Outline, Piece
from stages.extract.names import AREAS, COUNTS, GUESS, PLACES, PRICES, with_unit
from stages.extract.places import is_mostly_names, looks_like_place, split_place
from stages.extract.texts import PROSE, Figure, read_text
from stages.parse import meanings
from stages.parse.cells import read_cell
from stages.parse.labels import Label

# Doubts.
NAMED, HINTED, PLAIN, WORDY, DISOWNED = 0, 1, 2, 4, 6

_DWARFS = 15  # times: what a price is to a fee, a deposit or a price per area
# Where a bare monthly amount beside a price is, by custom, the association's fee. Elsewhere it
# is more often a mortgage payment, which would give the price away to the model.
_FEE_COUNTRIES = ("SE", "NO", "DK", "FI")


class Statement(NamedTuple):
    at: int  # its piece
    field: str
    doubt: float
    text: str


def statements_in(outline: Outline) -> list[Statement]:
    country = outline.country
    found: list[Statement] = []
    for piece in connect(outline):
        reading, label = piece.reading, piece.label
        if label and label.field not in NUMERIC:
            found += _checked(
                piece.index, label._replace(doubt=label.doubt / 2), piece.text, country
            )
            if label.doubt < 2:
                continue
        if reading.inline:
            found += _checked(piece.index, *reading.inline, country)
        for figure in reading.figures:
            if statement := _about_figure(piece, figure):
                found.append(statement)
        for name, text in reading.badge:
            if name == "on_request":
                name = "price" if label and label.field in PRICES else name
            found.append(
                Statement(
                    piece.index,
                    name,
                    PLAIN + (name == "status" and meanings.status(text, country) == "active"),
                    text,
                )
            )
        if len(piece.text) > PROSE // 2 and not reading.is_terse:
            found.append(
                Statement(piece.index, "description", WORDY + 1 + 1 / len(piece.text), piece.text)
            )
        elif (
            piece.text
            and not (reading.is_terse or reading.inline)
            and looks_like_place(piece.text, country)
        ):
            found.append(Statement(piece.index, "address", WORDY + 1, piece.text))
    for box in outline.labelled:
        if box.label and box.label.field not in NUMERIC:
            found += _about_box(box, box.label, outline)
    for box, label, value in outline.data:
        doubt = WORDY - 1 if label.field in NUMERIC else label.doubt + PLAIN
        found += _checked(box.start, label._replace(doubt=doubt), value, country)
    return found


def _checked(at: int, label: Label, text: str, country: str | None) -> Iterator[Statement]:
    return (Statement(at, *found) for found in claims_of(label, text, country))


def _about_figure(piece: Piece, figure: Figure) -> Statement | None:
    label, reading = piece.label, piece.reading
    text, field = piece.text[figure.start : figure.end], figure.field
    if label and (label.field not in NUMERIC or (field and figure is not reading.figures[0])):
        label = None
    if field is None:
        if (
            label is None
            or (label.doubt >= GUESS and not reading.is_number)
            or not _is_plausible(label.field, text, is_guess=label.doubt >= GUESS)
        ):
            return None
        doubt = PLAIN + 0.5 if label.doubt >= GUESS else HINTED + label.doubt / 4
        return Statement(piece.index, label.field, doubt, with_unit(text, label))
    doubt = PLAIN if reading.is_terse else WORDY
    if figure.is_named or field in COUNTS:
        doubt = NAMED + 0.1 if reading.is_terse else WORDY - 1
    if (
        piece.box.label
        and piece.box.label.field == "description"
        and piece.box.end - piece.box.start > 3
    ):
        doubt = max(doubt, WORDY - 1)
    if label is None or (figure.is_named and label.field != "old_price"):
        return Statement(piece.index, field, doubt, text)
    if label.doubt < GUESS:
        is_kin = label.field in (MONEY if field in MONEY else AREAS if field in AREAS else (field,))
        return Statement(piece.index, label.field, label.doubt / 4, text) if is_kin else None
    if label.field == field or label.field in PRICES:
        return Statement(
            piece.index, field, min(doubt, HINTED + WORDY / 2 * (not reading.is_terse)), text
        )
    if label.field in ("lot_area", "monthly_fee") and len(reading.figures) == 1:
        return Statement(piece.index, label.field, PLAIN, text)
    return Statement(piece.index, field, DISOWNED, text)


def _is_plausible(field: str, number: str, *, is_guess: bool) -> bool:
    digits = sum(map(str.isdecimal, number))
    if field in COUNTS:
        return (
            digits <= 2 - is_guess
            or number[:1] == "1"
            and digits == 2
            or not number[1:2].isdecimal()
            or field == "floor"
        )
    if field == "year_built":
        return digits == 4
    return digits >= (3 if field in MONEY else 2) or not is_guess


def _about_box(box: Box, label: Label, outline: Outline) -> Iterator[Statement]:
    """An element whose class or attribute names a field that is made of words."""
    field, is_guess = label.field, label.doubt >= GUESS
    if box.end - box.start > (40 if field == "description" else 6):
        return
    pieces = [piece for piece in outline.pieces[box.start : box.end] if _is_part_of(field, piece)]
    texts = [piece.text for piece in pieces]
    text = (", " if field in PLACES else " ").join(filter(None, (t.strip(",—–-| ") for t in texts)))
    doubt = label.doubt / 2
    if field == "description":
        doubt += 1 / (1 + len(text))
    if is_guess:
        if not _is_like(field, text, len(pieces), outline.country):
            return
        # Of an address in several lines, the element that holds them all is the best.
        doubt += 1 - (len(pieces) / 10 if field in PLACES else 0)
        field = "address" if field in PLACES and "," in text else field
    for name, _, value in claims_of(Label(field), text, outline.country):
        yield Statement(box.start, name, doubt, value)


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


def believe(statements: list[Statement], country: str | None) -> Claims:
    claims: Claims = {}
    prices = []
    for statement in statements:
        if statement.field in PRICES:
            prices.append(statement)
        else:
            claim(claims, statement.field, statement.doubt, statement.text)
    _complete_place(claims, statements, country)
    if prices:
        price = _the_price(prices, claims, country) if len(prices) > 1 else prices[0]
        if price.doubt < WORDY or "on_request" not in claims:
            claims[price.field] = (price.doubt, price.text)
    elif "on_request" in claims:
        claims["price"] = claims["on_request"]
    return claims


def _the_price(prices: list[Statement], claims: Claims, country: str | None) -> Statement:
    best = min(prices, key=lambda price: price.doubt)
    amount = read_cell("price", best.text, country).quantity
    if amount is None:
        return best
    for rival in prices[:20]:
        other = read_cell("price", rival.text, country).quantity
        if other is None or other.value == amount.value or rival.doubt > max(PLAIN, best.doubt):
            continue
        is_same_currency = other.unit == amount.unit
        is_cut = (
            amount.value / 2 < other.value < amount.value
            and other.period == amount.period
            and abs(rival.at - best.at) <= 2
            and rival.doubt == best.doubt
        )
        dwarfs = (
            other.value > _DWARFS * amount.value
            and not other.period
            and (best.field, best.doubt < HINTED) != ("price", True)
        )
        if is_same_currency and (is_cut or dwarfs):
            best, amount = rival, other
    if country in _FEE_COUNTRIES and not amount.period:
        for rival in prices[:20]:
            other = read_cell("price", rival.text, country).quantity
            if other and other.period == "month" and other.value * _DWARFS < amount.value:
                claim(claims, "monthly_fee", PLAIN, rival.text)
    return best


def _complete_place(claims: Claims, statements: list[Statement], country: str | None) -> None:
    """The street and the town are often on two lines."""
    lines = sorted((s for s in statements if s.field == "address"), key=lambda line: line.doubt)
    for other in lines[1:8]:
        best = lines[0]
        if (
            abs(other.at - best.at) <= 2
            and other.text not in best.text
            and best.text not in other.text
        ):
            for street, town in ((best.text, other.text), (other.text, best.text)):
                is_town = split_place(town, country).keys() & {"address", "postal_code"} != {
                    "address"
                }
                if is_town and split_place(street, country).keys() == {"address"}:
                    claims["address"] = (best.doubt, f"{street}, {town}")
                    return
