"""The currency, scale, period and area unit that a file gives its columns as a whole."""

from msgspec.structs import replace

from stages.files.column_mapping import Chosen
from stages.files.column_types import Column
from stages.files.headers import is_header_row
from stages.files.price_column import scale_of
from stages.parse.field_names import PRICES, Label, label_as
from stages.spec.layout import HeaderUnits

_LONGEST_UNIT = 20  # characters of a cell in a row of units
_LARGEST_SCALED_PRICE = 100_000  # larger ones are written out, whatever a title says


def units_of_columns(
    chosen: Chosen,
    extras: Chosen,
    in_notes: dict[str, HeaderUnits],
    has_multiplier: bool,
    country: str | None,
) -> tuple[dict[str, HeaderUnits], list[str]]:
    """The units by column, and what to tell the user about them.

    A header comes first, with any row of units below it. Then a price's scale comes from a column
    of prices per area. Last come the file's notes.
    """
    has_units_row = is_header_row(column.sample[0] for column in (chosen | extras).values())
    units, warnings = {}, []
    for name, column in chosen.items():
        stated = _in_header(name, column, has_units_row, country)
        noted = in_notes.get("price" if name == "sold_price" else name, HeaderUnits())
        scale = stated.scale
        if name in PRICES and scale == 1 and not has_multiplier:
            if "area" in chosen and (proof := scale_of(column, [*extras.values()], chosen["area"])):
                scale, rate = proof
                if scale > 1:
                    warnings.append(
                        f"'{column.header}' was multiplied by {scale:,.0f}, "
                        f"since that makes it '{rate.header}' times the area."
                    )
            if scale == 1 and column.median("price", country) < _LARGEST_SCALED_PRICE:
                scale = noted.scale
        units[name] = replace(stated, unit=stated.unit or noted.unit, scale=scale)
    return {name: one for name, one in units.items() if one != HeaderUnits()}, warnings


def _in_header(name: str, column: Column, has_units_row: bool, country: str | None) -> HeaderUnits:
    label = column.label or Label("")
    if has_units_row and (below := column.sample[0]) and len(below) < _LONGEST_UNIT:
        label = label_as(name, f"{column.header} {below}", country)
    return HeaderUnits(unit=label.unit, period=label.period, scale=label.scale)
