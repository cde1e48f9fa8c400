"""Decides which of a file's columns is which, by its header and by what it holds."""

import json
import re
from statistics import median
from typing import Any

from stages.listings.contents import PRICES, Column, hints_at, is_contact, is_row_number, labelled
from stages.parse import meanings
from stages.parse.cells import is_missing, read_cell
from stages.parse.labels import Label, read_label, split_words
from stages.parse.scanner import scan
from stages.parse.vocabulary import fold, look_up, squeeze, tokens
from stages.spec.columns import RESERVED, STANDARD
from stages.spec.errors import UsageError, suggestion

# Columns that complete a standard one, such as `half_baths`. `clean` folds them in.
PARTS = (
    "sold_price", "rent", "sold_date", "updated", "sale_type", "category", "area_unit", "lot_unit",
    "fee_period", "full_baths", "half_baths", "street", "house_number", "unit", "coordinates",
    "days_on_market",
)  # fmt: skip
OVERLONG = "_overlong"  # marks a row whose cells may have slipped into the wrong columns
_NO_AREA = 'no column was recognised as the area. If one is, add `columns: {area: "its header"}`.'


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
        columns.append(Column(at, " ".join(header.split()), cells, sample))
    chosen = {name: _mapped(name, header, columns, country) for name, header in mapping.items()}
    taken = {column.at for column in chosen.values()}
    free = [labelled(column, country) for column in columns if column.at not in taken]
    free = [column for column in free if not is_contact(column) and not is_row_number(column)]
    _choose(chosen, free, priced)
    for field, names_for_it in (("price", PRICES), ("area", ("area",))):
        if chosen.keys().isdisjoint(names_for_it) and (priced or field == "area"):
            chosen |= _by_one_word(field, [c for c in free if not c.label], country)
    if priced and not chosen.keys() & PRICES:
        raise UsageError(_no_price(columns, country))

    # With one price to a row there is nothing to fold in.
    kind = next((name for name in PRICES if name in chosen), "price")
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
        "notes": [] if "area" in chosen else [_NO_AREA],
    }
    return dict(sorted(names.items())), layout


def plain_name(header: str, at: int = 0) -> str:
    """`Lot Frontage (ft)` becomes `lot_frontage_ft`, which can be typed on a command line."""
    spelled = (
        split_words(header).replace("$/", "price per ").replace("/", " per ").replace("²", "2")
    )
    latin = "".join(fold(letter) if fold(letter).isascii() else letter for letter in spelled)
    return "_".join(re.findall(r"[^\W_]+", latin.lower()))[:80] or f"column_{at + 1}"


def _unused(name: str, used: set[str]) -> str:
    candidates = (name, f"{name}_other", *(f"{name}_{n}" for n in range(3, len(used) + 4)))
    return next(
        new
        for new in candidates
        if new not in used and new not in (*RESERVED, *PARTS, "list_price")
    )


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


def _choose(chosen: dict[str, Column], free: list[Column], priced: bool) -> None:
    """Give each name that the user has not mapped to the column with the best claim."""
    claims: dict[str, list[Column]] = {}
    for column in sorted(free, key=_weakness):
        if column.label and column.label.field in (*STANDARD, *PARTS):
            claims.setdefault(column.label.field, []).append(column)
    prices = {name: claims.pop(name) for name in PRICES if name in claims}
    if prices and "price" not in chosen:
        # Beside a plain price, a vague one ("value", "last sold price") is something else.
        best = min(_weakness(rivals[0])[:2] for rivals in prices.values())
        for name, rivals in prices.items():
            if _weakness(rivals[0])[:2] == best:
                _refuse_a_tie(rivals[0], rivals[1:] if priced else [])
                chosen.setdefault(name, rivals[0])
    # Beside RESO's PropertySubType, only PropertyType tells a lease or land from a home for sale.
    if broader := [rival for rival in claims.get("property_type", [])[1:] if _sets_apart(rival)]:
        claims["category"] = broader
    for name, rivals in claims.items():
        chosen.setdefault(name, rivals[0])


def _by_one_word(field: str, columns: list[Column], country: str | None) -> dict[str, Column]:
    """As a last resort, the only column with the field among other words: `obj_purchasePrice`."""
    found = [
        column._replace(label=read_label(column.header, country, field))
        for column in columns
        if hints_at(field, column, country)
    ]
    if field == "price" and found:
        _refuse_a_tie(found[0], found[1:])
    return {field: found[0]} if len(found) == 1 or (found and field == "price") else {}


def _sets_apart(column: Column) -> bool:
    return any(
        meanings.deal(cell) or meanings.property_type(cell) not in (None, *meanings.HOMES)
        for cell in set(column.cells)
    ) or (column.label is not None and column.label.doubt == 0)


def _weakness(column: Column) -> tuple[Any, ...]:
    label = column.label or Label("")
    filled = round(len(column.cells) / (len(column.sample) or 1), 1)
    # The longer name is the more exact one: "living area", "PropertySubType".
    exactness = len(column.header) if label.field in ("area", "property_type") else 0
    doubts = not column.cells, label.doubt >= 2, label.doubt
    return *doubts, filled < 0.3, not label.unit, -filled, -exactness


def _refuse_a_tie(best: Column, rivals: list[Column]) -> None:
    """A rival that differs could be the price if its name is as plain or it is far larger."""
    for rival in rivals:
        amounts = [
            [read_cell("price", cell or "").value for cell in row]
            for row in zip(best.sample, rival.sample, strict=False)
        ]
        ratio = median([other / own for own, other in amounts if own and other] or [0])
        is_plain = _weakness(rival)[:2] == _weakness(best)[:2]
        if ratio > 20 or (is_plain and abs(ratio - 1) > 0.001 and rival is not best):
            raise UsageError(
                f"the price could be '{best.header}' or '{rival.header}'. "
                + _line_to_write(best.header)
            )


def _no_price(columns: list[Column], country: str | None) -> str:
    def promise(column: Column) -> tuple[bool, float]:
        is_named = any(
            (word := look_up(part, "field", country)) and word.meaning in PRICES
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
