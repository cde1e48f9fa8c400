"""Types the floor area and the lot, each with the unit that its row states or implies."""

import pandas as pd

from stages.normalize.raw_columns import Fields, RawColumns
from stages.parse import meanings
from stages.parse.countries import M2_PER_UNIT, country_defaults
from stages.parse.vectorized import first_stated
from stages.spec.layout import SourceLayout

# A tall house or a flat can stand on less land than its floor area, but not on a hundredth of it.
_SMALLEST_LOT = 0.01
_LOTS_IN_ACRES = (None, "US", "CA", "GB")  # elsewhere a small number may be ares, cents or marlas


def area_fields(raw: RawColumns, layout: SourceLayout) -> Fields:
    floor_unit = _default_unit(raw, layout, "area", "area_unit")
    lot_unit = _default_unit(raw, layout, "lot_area", "lot_unit")
    floor = _sizes(raw, "area", layout)
    lot = _sizes(raw, "lot_area", layout, is_in_acres=lot_unit.isin(["acre", "hectare"]).any())
    floor_unit = first_stated(floor["unit"], floor_unit)
    lot_unit = first_stated(lot["unit"], lot_unit)
    area = _without_unknown_units(raw, "area", floor["value"], "area_unit", floor_unit)
    lot_area = _without_unknown_units(raw, "lot_area", lot["value"], "lot_unit", lot_unit)
    if "lot_area" in raw:
        lot_area, lot_unit = _checked_against_the_house(raw, lot_area, lot_unit, area, floor_unit)
    return {
        "area": area,
        "_area_unit": floor_unit,
        "lot_area": first_stated(lot_area, floor["second"]),  # "Living 96 m², plot 410 m²"
        # A file that gives floors in square feet gives its lots in them too.
        "_lot_area_unit": first_stated(
            floor["second_unit"].where(lot_area.isna()), lot_unit, floor_unit
        ),
    }


def _default_unit(raw: RawColumns, layout: SourceLayout, name: str, unit_column: str) -> pd.Series:
    """For cells without a unit: the header's, else that in a column of units."""
    if in_header := layout.units_of(name).unit:
        return raw.no_text.fillna(in_header)
    return raw.meaning(unit_column, meanings.area_unit)


def _sizes(
    raw: RawColumns, name: str, layout: SourceLayout, is_in_acres: bool = False
) -> pd.DataFrame:
    scale = layout.units_of(name).scale
    sizes = raw.amounts(name, name, M2_PER_UNIT["acre"] if is_in_acres else scale)
    # A cell with a unit of its own is not in the header's hundreds or thousands.
    values = sizes["value"].where(sizes["unit"].notna(), sizes["value"] * scale)
    return sizes.assign(value=raw.positive(name, values))


def _without_unknown_units(
    raw: RawColumns, name: str, values: pd.Series, unit_column: str, unit: pd.Series
) -> pd.Series:
    if unit_column not in raw or unit.isna().all():
        return values
    is_unknown = raw.text(unit_column).notna() & unit.isna() & values.notna()
    raw.blank(name, is_unknown, "in an unknown unit")
    return values.mask(is_unknown)


def _checked_against_the_house(
    raw: RawColumns, lot: pd.Series, lot_unit: pd.Series, area: pd.Series, area_unit: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """The lots and their units. Bare numbers too small for their houses are acres, or blanked."""
    ratio = (lot / area).where(lot_unit.isna())
    is_too_small = ratio < _SMALLEST_LOT
    usual_unit = country_defaults(raw.country).area_unit
    is_in_feet = (area_unit.fillna(usual_unit or "") == "sqft").any()
    if is_in_feet and raw.country in _LOTS_IN_ACRES and is_too_small.sum() > ratio.count() / 2:
        # Some exports give small lots in square feet and only the large ones in acres.
        is_in_acres = lot_unit.isna() & (lot < area.median())
        return lot, lot_unit.mask(is_in_acres, "acre")
    raw.blank("lot_area", is_too_small, "too small for the house: state its unit")
    return lot.mask(is_too_small), lot_unit
