"""Decides which of a file's columns is which, by its header and by what it holds."""

import re
from collections.abc import Iterable

from stages.files.column_mapping import choose, no_price
from stages.files.column_types import PRICES, Column, is_contact, is_row_number, labelled
from stages.parse.cells import is_missing, read_cell
from stages.parse.labels import Label, read_label, split_words
from stages.parse.vocabulary import fold, squeeze
from stages.spec.columns import RESERVED, STANDARD
from stages.spec.errors import UsageError, suggestion
from stages.spec.layout import HeaderUnits, SourceLayout

# Columns that complete a standard one, such as `half_baths`. `clean` folds them in.
PARTS = (
    "sold_price", "rent", "sold_date", "updated", "sale_type", "category", "area_unit", "lot_unit",
    "fee_period", "full_baths", "half_baths", "street", "house_number", "unit", "coordinates",
    "days_on_market", "price_unit",
)  # fmt: skip
OVERLONG = "_overlong"  # marks a row whose cells may have slipped into the wrong columns
_FIGURE = re.compile(r"\b(?!1[.,]?000\b)[1-9]")  # but not "m2" or "in 1,000"
_NO_AREA = 'no column was recognised as the area. If one is, add `columns: {area: "its header"}`.'


def name_columns(
    headers: list[str],
    samples: list[list[str | None]],
    mapping: dict[str, str],
    priced: bool,
    country: str | None,
) -> tuple[dict[str, int], SourceLayout]:
    """The place of each column that is kept, by its name, and the file's layout."""
    has_units_row = is_heading([sample[0] for sample in samples])
    columns = []
    for at, (header, sample) in enumerate(zip(headers, samples, strict=True)):
        cells = [cell for cell in sample[has_units_row:] if cell and not is_missing(cell[:100])]
        columns.append(Column(at, " ".join(header.split()), cells, sample))
    chosen = {name: _mapped(name, header, columns, country) for name, header in mapping.items()}
    taken = {column.at for column in chosen.values()}
    free = [labelled(column, country) for column in columns if column.at not in taken]
    free = [column for column in free if not is_contact(column) and not is_row_number(column)]
    claims = [c for c in free if not c.label or c.label.field in (*STANDARD, *PARTS)]
    chosen = choose(chosen, claims, priced, country)
    if priced and _lacks_headers(chosen, columns):
        raise UsageError("its first row holds a listing. Add a row of headers: price, area, ...")
    if priced and not chosen.keys() & PRICES:
        raise no_price(columns, country)

    # With one price to a row there is nothing to fold in.
    kind = next((name for name in PRICES if name in chosen), "price")
    if kind != "price":
        chosen["price"] = chosen.pop(kind)
    chosen = dict(sorted(chosen.items(), key=lambda item: item[1].at))
    taken = {column.at for column in chosen.values()}
    extras: dict[str, Column] = {}
    for column in free:
        if column.at not in taken and column.cells:
            extras[_unused(plain_name(column.header, column.at), set(extras))] = column
    units = {name: _units(name, column, has_units_row, country) for name, column in chosen.items()}
    layout = SourceLayout(
        columns={name: column.header for name, column in chosen.items()},
        extras={name: column.header for name, column in extras.items()},
        units={name: stated for name, stated in units.items() if stated != HeaderUnits()},
        price_is=kind,
        notes=[] if "area" in chosen else [_NO_AREA],
    )
    places = {name: column.at for name, column in (chosen | extras).items()}
    return dict(sorted(places.items(), key=lambda item: item[1])), layout


def is_heading(row: Iterable[str | None]) -> bool:
    """Whether the row has no figures, and names a price or an area or their units."""
    cells = [cell[:100] for cell in row if cell]
    if any(map(_FIGURE.search, cells)):
        return False
    return any(label and label.field in (*PRICES, "area") for label in map(read_label, cells))


def with_subheaders(headers: list[str], below: list[str | None], country: str | None) -> list[str]:
    """Join two rows of headers, in which a merged "Area" spans "Plot" and "Built"."""
    has_spans = any(sub and not own.strip() for own, sub in zip(headers, below, strict=True))
    if not has_spans or not is_heading(below):
        return headers
    joined, above = [], ""
    for own, sub in zip(headers, below, strict=True):
        above = own.strip() or above
        names = (f"{above} {sub}", sub) if sub else (own,)
        joined.append(next((name for name in names if read_label(name, country)), names[0]))
    return joined


def _lacks_headers(chosen: dict[str, Column], columns: list[Column]) -> bool:
    prices = [chosen[name] for name in PRICES if name in chosen]
    suspects = [column for column in prices or columns if not read_label(column.header)]
    return any((read_cell("price", column.header).value or 0) > 3000 for column in suspects)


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


def _units(name: str, column: Column, has_units_row: bool, country: str | None) -> HeaderUnits:
    label = column.label or Label("")
    if has_units_row and (below := column.sample[0]) and len(below) < 20:
        label = read_label(f"{column.header} {below}", country, name) or label
    return HeaderUnits(unit=label.unit, period=label.period, scale=label.scale)


def _mapped(name: str, header: str, columns: list[Column], country: str | None) -> Column:
    exact = [column for column in columns if column.header == header]
    alike = [column for column in columns if squeeze(column.header) == squeeze(header)]
    if not (exact or alike):
        advice = suggestion(header, [column.header for column in columns])
        raise UsageError(f"`columns:` takes {name} from '{header}', which is no header. {advice}")
    column = (exact or alike)[0]
    return column._replace(label=read_label(column.header, country, name))
