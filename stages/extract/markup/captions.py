"""Which pieces belong together: a number and its unit, a value and its caption or icon."""

from stages.extract.markup.outline import Outline, Piece
from stages.extract.names import AREAS, COUNTS, GUESS, NOT_PRICES, PRICES
from stages.extract.texts import read_text
from stages.parse.labels import Label

MONEY = frozenset((*PRICES, *NOT_PRICES))
NUMERIC = frozenset((*MONEY, *AREAS, *COUNTS, "year_built", "latitude", "longitude"))
_TAKE_AWAY = frozenset((*NOT_PRICES, "lot_area", "other_area", "parking"))
_FEW_PIECES = 3  # an element with more is a section, and its class says little about each


def connect(outline: Outline) -> list[Piece]:
    """The outline's pieces, with split figures made whole and each value given its label."""
    pieces = _glue(outline.pieces, outline.country)
    for at, piece in enumerate(pieces):
        if piece.reading.caption:
            _pair(pieces, at, piece.reading.caption)
    for box in outline.labelled:
        if box.label and box.label.field in NUMERIC and box.end - box.start <= _FEW_PIECES:
            for piece in outline.pieces[box.start : box.end]:
                is_open = piece.label is None or box.label.field == "old_price"
                if is_open and piece.reading.figures and _fits(box.label, piece):
                    piece.label = box.label
    for at, piece in enumerate(pieces):
        if not piece.text and piece.label:
            _pair(pieces, at, piece.label._replace(doubt=GUESS))
    return pieces


def _glue(pieces: list[Piece], country: str | None) -> list[Piece]:
    if not any(piece.reading.joins for piece in pieces):
        return pieces
    whole: list[Piece] = []
    for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
        last = whole[-1] if whole else None
        if last and _continues(last, piece, following) and len(last.text) < 60:
            text = f"{last.text} {piece.text}"
            reading = read_text(text, country)
            if reading.figures or reading.joins:
                is_dash = piece.reading.joins == "both"
                last.text, last.reading = text, reading._replace(joins="on") if is_dash else reading
                piece.text, piece.reading = "", read_text("", country)
                continue
        whole.append(piece)
    return whole


def _continues(last: Piece, piece: Piece, following: Piece | None) -> bool:
    joins = piece.reading.joins
    if last.reading.joins in ("on", "either"):
        return joins == "either" or piece.text[:1].isdecimal() or _first_field(piece) == "price"
    if not joins or joins == "on" or not last.reading.is_terse:
        return False
    if joins == "both":
        fields = {_first_field(last), _first_field(following) if following else ""}
        is_between = following is not None and following.closeness == piece.closeness
        return is_between and (fields - {None} <= {"price"} or fields - {None} <= {"area"})
    if following and following.text[:1].isdecimal() and joins in ("either", "back"):
        if following.closeness > piece.closeness:
            return False
        if joins == "either" and following.closeness == piece.closeness:
            return last.reading.is_number and len(last.text) > len(following.text)
    return joins == "back" or last.reading.is_number


def _first_field(piece: Piece) -> str | None:
    return piece.reading.figures[0].field if piece.reading.figures else ""


def _fits(label: Label, piece: Piece) -> bool:
    """Whether the piece could be the value of this label."""
    reading, field = piece.reading, label.field
    if field not in NUMERIC:
        return bool(piece.text) and not (
            reading.caption and not reading.badge and reading.caption.doubt < 2
        )
    if not reading.figures:
        return field in PRICES and any(name == "on_request" for name, _ in reading.badge)
    stated = reading.figures[0].field
    if stated is None:
        return reading.is_number or label.doubt < 2
    if stated in MONEY:
        return field in MONEY or field == "parking"
    return field in (*AREAS, "parking") if stated in AREAS else field == stated


def _pair(pieces: list[Piece], at: int, label: Label) -> None:
    """Give a caption to the neighbour that the markup keeps closest to it."""
    caption = pieces[at]
    if caption.text and caption.label:  # "Type: Garage"
        return
    back, forth = _closeness(pieces, at), _closeness(pieces, at + 1)
    leads = caption.text.endswith(":") or caption.box.tag in ("dt", "th")
    sides = [1] if leads or forth > back else [-1] if back > forth else [-1, 1]
    if len(sides) == 2 and (
        not caption.text or label.field in _TAKE_AWAY or label.field not in NUMERIC
    ):
        is_counted = caption.text and label.field == "parking" and pieces[at - 1].reading.is_number
        sides = sides if is_counted else [1, -1]
    for side in sides:
        if not 0 <= at + side < len(pieces):
            continue
        value = pieces[at + side]
        bond = forth if side == 1 else back
        beyond = _closeness(pieces, at + 2 if side == 1 else at - 1)
        is_couple = leads or (len(sides) == 1 and bond > beyond)
        if (
            value.label is None
            and _fits(label, value)
            and _is_credible(label, caption, value, is_couple, side, bond >= beyond)
        ):
            value.label = label
            return


def _is_credible(
    label: Label, caption: Piece, value: Piece, is_couple: bool, side: int, is_nearest: bool
) -> bool:
    if not caption.text:
        return (side == 1 and (is_nearest or not value.reading.is_number)) or is_couple
    if label.field not in NUMERIC:
        return is_couple and (
            side == 1
            or value.box.tag != "a"
            and label.doubt < 2
            and label.field not in ("title", "description", "url")
        )
    if (
        value.reading.figures
        and value.reading.figures[0].field is None
        and not value.reading.is_number
    ):
        return is_couple
    if value.reading.is_number:
        return is_couple if label.doubt >= GUESS else is_nearest or side == 1
    if label.doubt >= GUESS or label.field in ("other_area", "parking"):
        # In a list of features, "85 m²" and "Balcony" are neighbours and nothing more.
        return is_couple and side == 1
    return is_nearest or side == 1


def _closeness(pieces: list[Piece], at: int) -> int:
    return pieces[at].closeness if 0 < at < len(pieces) else -1
