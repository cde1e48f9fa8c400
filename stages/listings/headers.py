"""Decides which of a file's columns is which, by its header and by what it holds."""

import json
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from stages.parse import meanings
from stages.parse.cells import NUMERIC_FIELDS, is_missing, read_cell, read_coordinate
from stages.parse.dates import read_date
from stages.parse.labels import Label, read_label, split_words
from stages.parse.scanner import scan
from stages.parse.vocabulary import fold, look_up, mentions, squeeze, tokens, words
from stages.spec.columns import RESERVED, STANDARD
from stages.spec.errors import UsageError, suggestion

# Columns that complete a standard one, such as `half_baths`. `clean` folds them in.
PARTS = (
    "sold_price", "rent", "sold_date", "updated", "sale_type", "category", "area_unit", "lot_unit",
    "fee_period", "full_baths", "half_baths", "street", "house_number", "unit", "coordinates",
    "days_on_market",
)  # fmt: skip
OVERLONG = "_overlong"  # marks a row whose cells may have slipped into the wrong columns

_PRICES = ("price", "sold_price", "rent")
_EMAIL_OR_PHONE = re.compile(r"[\w.+-]+@[\w-]+\.[\w.]+|(\+\d{1,3} ?\(?|\()\d{2,4}[) -][\d ()-]{6,}")


class Column(NamedTuple):
    at: int
    header: str
    cells: list[str]  # a sample of those that are filled
    filled: float
    label: Label | None = None


def name_columns(
    headers: list[str],
    samples: list[list[str | None]],
    mapping: dict[str, str],
    priced: bool,
    country: str | None,
) -> tuple[dict[int, str], dict[str, Any]]:
    """The name of each column that is kept, by its place, and the file's layout."""
    columns = []
    for at, (header, sample) in enumerate(zip(headers, samples, strict=True)):
        cells = [cell for cell in sample if cell and not is_missing(cell[:100])]
        columns.append(Column(at, " ".join(header.split()), cells, len(cells) / (len(sample) or 1)))
    chosen = {name: _mapped(name, header, columns, country) for name, header in mapping.items()}
    taken = {column.at for column in chosen.values()}
    free = [_labelled(column, country) for column in columns if column.at not in taken]
    free = [column for column in free if not _is_contact(column) and not _is_row_number(column)]
    _choose(chosen, free, priced)
    if priced and not chosen.keys() & _PRICES:
        raise UsageError(_no_price(columns, country))

    # With one price to a row there is nothing to fold in.
    kind = next((name for name in _PRICES if name in chosen), "price")
    if kind != "price":
        chosen["price"] = chosen.pop(kind)
    names = {column.at: name for name, column in chosen.items()}
    for column in free:
        if column.at not in names and column.cells:
            names[column.at] = _unused(plain_name(column.header, column.at), set(names.values()))
    layout = {
        "columns": {name: column.header for name, column in chosen.items()},
        "extras": {
            names[c.at]: c.header
            for c in free
            if names.get(c.at, "price") not in chosen and c.at in names
        },
        "units": {name: units for name, column in chosen.items() if (units := _units(column))},
        "price_is": kind,
    }
    return dict(sorted(names.items())), layout


def plain_name(header: str, at: int = 0) -> str:
    """`Lot Frontage (ft)` becomes `lot_frontage_ft`, which can be typed on a command line."""
    spelled = split_words(header).replace("$/", "price per ").replace("/", " per ")
    latin = "".join(fold(letter) if fold(letter).isascii() else letter for letter in spelled)
    return "_".join(re.findall(r"[^\W_]+", latin.lower()))[:80] or f"column_{at + 1}"


def _unused(name: str, used: set[str]) -> str:
    candidates = (name, f"{name}_other", *(f"{name}_{n}" for n in range(3, len(used) + 4)))
    return next(new for new in candidates if new not in used and new not in (*RESERVED, *PARTS))


def _units(column: Column) -> dict[str, Any]:
    label = column.label or Label("")
    stated = {"unit": label.unit, "period": label.period, "scale": label.scale != 1 and label.scale}
    return {key: value for key, value in stated.items() if value}


def _mapped(name: str, header: str, columns: list[Column], country: str | None) -> Column:
    exact = [column for column in columns if column.header == header]
    alike = [column for column in columns if squeeze(column.header) == squeeze(header)]
    if not (exact or alike):
        advice = suggestion(header, [column.header for column in columns])
        raise UsageError(f"`columns:` takes {name} from '{header}', which is no header. {advice}")
    column = (exact or alike)[0]
    return column._replace(label=read_label(column.header, country, name))


def _labelled(column: Column, country: str | None) -> Column:
    """Give the column the label that both its header and its cells bear out."""
    label = read_label(column.header, country)
    parent, _, key = column.header.rpartition(".")
    if label is None and parent and (label := read_label(key, country)):  # "address.city"
        label = label._replace(doubt=label.doubt + 1) if label.doubt < 2 else None
    if label is None:
        return column
    for field in (label.field, *_MISTAKEN_FOR.get(label.field, ())):
        if _holds(field, column.cells, label.doubt >= 2 or field != label.field, country):
            doubt = label.doubt if field == label.field else 4
            return column._replace(label=label._replace(field=field, doubt=doubt))
    return column


# "size" may hold "2 BHK", "area" the names of districts, and "type" may say sale or rent.
_MISTAKEN_FOR = {
    "area": ("bedrooms", "rooms", "neighborhood"),
    "rooms": ("bedrooms",),
    "bedrooms": ("rooms", "property_type"),
    "property_type": ("deal",),
    "deal": ("status",),
    "neighborhood": ("coordinates", "address"),
}


def _holds(field: str, cells: list[str], is_vague: bool, country: str | None) -> bool:
    def share(test: Callable[[str], object]) -> float:
        return sum(bool(test(cell)) for cell in cells[::3]) / len(cells[::3])

    if not cells:
        return not is_vague
    if field in (*NUMERIC_FIELDS, *_PRICES):
        kind = "price" if field in _PRICES else field
        enough = 0.5 if is_vague or kind != "price" else 0
        if field == "year_built" and is_vague:  # a bare "year" is as often the year of the sale
            years = [read_cell(kind, cell).value or 0 for cell in cells]
            return max(years) > 1900 and any(1000 < year < max(years) - 25 for year in years)
        return share(lambda cell: _is_a(kind, cell, country)) > enough
    if field in ("date", "sold_date", "updated"):
        return share(lambda cell: read_date(cell, country=country)) > 0.5
    if field == "neighborhood" and is_vague:
        is_repeated = len(cells) < 30 or len(set(cells)) < 0.9 * len(cells)
        return share(_has_letters) > 0.5 and (is_repeated or share(_has_digits) < 0.5)
    tests: dict[str, Callable[[str], object]] = {
        "latitude": lambda cell: read_coordinate(cell) is not None,
        "longitude": lambda cell: read_coordinate(cell) is not None,
        "coordinates": lambda cell: re.search(r"\d\.\d.*[ ,;].*\d\.\d", cell[:100]),
        "status": lambda cell: meanings.status(cell, country),
        "deal": lambda cell: meanings.deal(cell, country),
        "currency": lambda cell: meanings.currency(cell, country),
        "property_type": lambda cell: not (is_vague and look_up(cell[:100], "deal", country)),
        "url": lambda cell: "/" in cell,
        "unit": lambda cell: not meanings.area_unit(cell, country),
    }
    return field not in tests or share(tests[field]) > 0.5


def _is_a(field: str, cell: str, country: str | None) -> bool:
    reading = read_cell(field, cell, country)
    if reading.quantity and reading.quantity.kind == "number" and field == "area":
        return sum(map(str.isalpha, cell)) < 6  # "Sector 12" is a district
    return reading.problem != "unreadable"


def _has_letters(cell: str) -> bool:
    return sum(map(str.isalpha, cell[:100])) > 1


def _has_digits(cell: str) -> bool:
    return any(map(str.isdecimal, cell[:100]))


def _is_contact(column: Column) -> bool:
    if column.label and column.label.doubt < 2 and "." not in column.header:
        return False
    header = fold(split_words(column.header))
    found = {kind for kind, _ in mentions(header, "contact")}
    # Compounds: "Maklertelefon", "agentname".
    found |= {w.meaning for w in words("contact") if len(w.text) > 4 and fold(w.text) in header}
    if "detail" in found or ("person" in found and "trait" not in found):
        return True
    matches = sum(bool(_EMAIL_OR_PHONE.fullmatch(cell[:100])) for cell in column.cells)
    return matches > len(column.cells) / 2


def _is_row_number(column: Column) -> bool:
    """The index that pandas or R writes, which would make every repeat look different."""
    is_unnamed = re.fullmatch(
        r"(unnamed.*|index|x|#|no\.?|__index_level_0__)?", column.header.lower()
    )
    if not is_unnamed or not all(cell.isdecimal() and len(cell) < 10 for cell in column.cells):
        return False
    return len(column.header) != 1 or all(int(a) < int(b) for a, b in pairwise(column.cells))


def _choose(chosen: dict[str, Column], free: list[Column], priced: bool) -> None:
    """Give each name that the user has not mapped to the column with the best claim."""
    claims: dict[str, list[Column]] = {}
    for column in sorted(free, key=_weakness):
        if column.label and column.label.field in (*STANDARD, *PARTS):
            claims.setdefault(column.label.field, []).append(column)
    prices = {name: claims.pop(name) for name in _PRICES if name in claims}
    if prices and "price" not in chosen:
        # Beside a plain price, a vague one ("value", "last sold price") is something else.
        best = min(_weakness(rivals[0])[:2] for rivals in prices.values())
        for name, rivals in prices.items():
            if _weakness(rivals[0])[:2] == best:
                _refuse_a_tie(rivals, priced)
                chosen.setdefault(name, rivals[0])
    # Beside RESO's PropertySubType, only PropertyType tells a lease or land from a home for sale.
    if broader := [rival for rival in claims.get("property_type", [])[1:] if _sets_apart(rival)]:
        claims["category"] = broader
    for name, rivals in claims.items():
        chosen.setdefault(name, rivals[0])


def _sets_apart(column: Column) -> bool:
    return any(
        meanings.deal(cell) or meanings.property_type(cell) not in (None, *meanings.HOMES)
        for cell in set(column.cells)
    ) or (column.label is not None and column.label.doubt == 0)


def _weakness(column: Column) -> tuple[Any, ...]:
    label = column.label or Label("")
    variety = len(set(column.cells)) if label.field == "property_type" else 0
    filled = round(column.filled, 1)
    return not column.cells, label.doubt >= 2, label.doubt, -variety, -filled, not label.unit


def _refuse_a_tie(rivals: list[Column], priced: bool) -> None:
    def amounts(column: Column) -> list[float | None]:
        return [read_cell("price", cell).value for cell in column.cells]

    tied = [rival for rival in rivals if _weakness(rival)[:3] == _weakness(rivals[0])[:3]]
    if priced and any(amounts(rival) != amounts(tied[0]) for rival in tied[1:]):
        listed = " or ".join(f"'{rival.header}'" for rival in tied)
        raise UsageError(f"the price could be {listed}. {_line_to_write(tied[0].header)}")


def _no_price(columns: list[Column], country: str | None) -> str:
    def promise(column: Column) -> tuple[bool, float]:
        is_named = any(
            (word := look_up(part, "field", country)) and word.meaning in _PRICES
            for part in tokens(split_words(column.header))
        )
        values = sorted(found.value for cell in column.cells[:20] for found in scan(cell[:100]))
        return is_named, values[len(values) // 2] if values else 0

    listed = ", ".join(f"'{column.header[:40]}'" for column in columns[:40])
    likeliest = max(columns, key=promise).header
    return f"no column was recognised as the price among {listed}. {_line_to_write(likeliest)}"


def _line_to_write(header: str) -> str:
    quoted = json.dumps(header, ensure_ascii=False)
    return f"Name it under this source, like this:\n    columns: {{price: {quoted}}}"
