"""Which pieces belong together: a number and its unit, a value and its caption or icon."""

from itertools import groupby, pairwise

from stages.extract.markup.outline import Outline, Piece
from stages.extract.names import AREAS, COUNTS, GUESS, NOT_PRICES, PRICES
from stages.extract.texts import WORDS, read_text
from stages.parse.labels import Label

MONEY = frozenset((*PRICES, *NOT_PRICES))
NUMERIC = frozenset((*MONEY, *AREAS, *COUNTS, "year_built", "latitude", "longitude"))
_LEADING = frozenset((*NOT_PRICES, "lot_area", "other_area"))  # captions that tend to come first
_FEW_PIECES = 3  # an element with more is a section, and its class says little about each
_LONGEST_FIGURE = 60  # characters


def connect(outline: Outline) -> list[Piece]:
    """The outline's pieces, with split figures made whole and each value given its label.

    A written caption is the best label, then an attribute of an element around it, then an icon.
    """
    pieces = _glue(_without_header_rows(outline.pieces), outline.country)
    for at, piece in enumerate(pieces):
        if piece.reading.caption and not piece.label:  # in "Type: Garage" the last is no caption
            _pair(pieces, at, piece.reading.caption)
    for box in outline.labelled:
        if box.label and box.label.field in NUMERIC and box.end - box.start <= _FEW_PIECES:
            for piece in outline.pieces[box.start : box.end]:
                is_open = piece.label is None or box.label.field == "old_price"
                if is_open and piece.reading.figures and _fits(box.label, piece):
                    piece.label = box.label
    for at, piece in enumerate(pieces):
        if piece.label and not piece.text:
            _pair(pieces, at, piece.label._replace(doubt=GUESS))
    return pieces


def _without_header_rows(pieces: list[Piece]) -> list[Piece]:
    """Site builders write "Bed" "Bath" "sqft" and then "3" "2" "1,200", with no table."""
    runs = [list(run) for _, run in groupby(pieces, lambda piece: piece.reading.is_number)]
    headers = set()
    for words, numbers in pairwise(runs):
        above = words[-len(numbers) :]
        named = sum(piece.reading.caption is not None for piece in above)
        if len(above) == len(numbers) and named > max(2, len(above) - 2):
            for header, number in zip(above, numbers, strict=True):
                number.label = header.reading.caption
                headers.add(header.index)
    return [piece for piece in pieces if piece.index not in headers]


def _glue(pieces: list[Piece], country: str | None) -> list[Piece]:
    whole = pieces[:1]
    for at, piece in enumerate(pieces[1:], 1):
        last = whole[-1]
        following = pieces[at + 1 : at + 2]
        is_open_end = piece.text == "+" and _is_open_end(last, piece, following)
        if is_open_end or (len(last.text) < _LONGEST_FIGURE and _continues(last, piece, following)):
            text = f"{last.text}+" if is_open_end else f"{last.text} {piece.text}"
            reading = read_text(text, country)
            if reading.figures or reading.joins:
                is_dash = piece.reading.joins == "both" and not is_open_end
                last.text, last.reading = text, reading._replace(joins="on") if is_dash else reading
                piece.text, piece.reading = "", WORDS
                continue
        whole.append(piece)
    return whole


def _is_open_end(last: Piece, plus: Piece, following: list[Piece]) -> bool:
    """As in "$3,515" "+", when nothing follows that could be added."""
    addends = (one for one in following if one.closeness >= plus.closeness)
    return _kind(last) == "price" and all(one.reading.joins == "back" for one in addends)


def _continues(last: Piece, piece: Piece, following: list[Piece]) -> bool:
    joins = piece.reading.joins
    if last.reading.joins in ("on", "either"):
        return joins == "either" or piece.text[:1].isdecimal() or _kind(piece) == "price"
    if joins in ("", "on") or not last.reading.is_terse:
        return False
    rival = next((one for one in following if one.reading.figures), None)
    if joins == "both":
        is_between = rival is not None and rival.closeness == piece.closeness
        return is_between and {_kind(one) for one in (last, *following)} - {None} in (
            {"price"},
            {"area"},
            set(),
        )
    if rival and rival.text[0].isdecimal():  # which may be the one that this unit belongs to
        is_longer = joins == "either" and len(rival.text) >= len(last.text)
        if rival.closeness > piece.closeness or (rival.closeness == piece.closeness and is_longer):
            return False
    return joins == "back" or last.reading.is_number


def _kind(piece: Piece) -> str | None:
    """The field of its first figure: None for a bare number, and "" if it has no figure."""
    return piece.reading.figures[0].field if piece.reading.figures else ""


def _fits(label: Label, piece: Piece) -> bool:
    """Whether the piece could be the value of this label."""
    reading, field, kind = piece.reading, label.field, _kind(piece)
    if field not in NUMERIC:
        is_caption = reading.caption and reading.caption.doubt < 2 and not reading.badge
        return bool(piece.text) and not is_caption
    if kind == "":
        return field in PRICES and any(name == "on_request" for name, _ in reading.badge)
    if kind is None:
        return reading.is_number or label.doubt < 2
    family = MONEY if kind in MONEY else AREAS if kind in AREAS else (kind,)
    return field in family or (
        field == "parking" and kind not in COUNTS
    )  # a garage's price or size


def _pair(pieces: list[Piece], at: int, label: Label) -> None:
    """Give a caption or an icon to the neighbour that the markup keeps closest to it."""
    caption = pieces[at]
    back, forth = _closeness(pieces, at), _closeness(pieces, at + 1)
    leads = caption.text.endswith(":") or (caption.box.tag in ("dt", "th") and forth >= back)
    if leads or back != forth:
        sides = [1 if leads or forth > back else -1]
    else:
        sides = [1, -1] if label.field in _LEADING or not caption.text else [-1, 1]
    for side in sides:
        value = pieces[at + side] if 0 <= at + side < len(pieces) else caption
        if value is caption or value.label or not _fits(label, value):
            continue
        bond, beyond = (
            (forth, _closeness(pieces, at + 2)) if side == 1 else (back, _closeness(pieces, at - 1))
        )
        if leads or (len(sides) == 1 and bond > beyond):  # each is the other's nearest
            is_credible = side == 1 or _may_follow(label, caption, value)
        else:
            is_credible = _may_be_in_a_row(label, caption, value) and (
                bond >= beyond or (side == 1 and bool(caption.text or _kind(value)))
            )
        if is_credible:
            value.label = label
            return


def _may_follow(label: Label, caption: Piece, value: Piece) -> bool:
    """In a list of two features, "85 m²" and "Balcony" are neighbours and nothing more."""
    if label.field not in NUMERIC:
        return label.field in ("property_type", "id") and label.doubt < 2
    is_doubtful = label.doubt >= GUESS or label.field in ("other_area", "parking")
    return not caption.text or _kind(value) is None or not is_doubtful


def _may_be_in_a_row(label: Label, caption: Piece, value: Piece) -> bool:
    """With no element around the two, only a plain figure and a plain name make a pair."""
    if not caption.text:
        return caption.index < value.index
    if label.field not in NUMERIC or label.doubt >= GUESS:
        return False
    if _kind(value) is None:
        return value.reading.is_number or label.field == "floor"  # "2/4"
    return label.field not in ("other_area", "parking")


def _closeness(pieces: list[Piece], at: int) -> int:
    return pieces[at].closeness if 0 < at < len(pieces) else -1
