"""Types the standard columns of one source, in the source's own units and currencies."""

from functools import partial

import pandas as pd

from stages.normalize.caveats import caveats
from stages.normalize.locations import place_fields
from stages.normalize.prices import price_fields
from stages.normalize.raw_columns import Cells, Fields
from stages.parse import meanings
from stages.parse.countries import M2_PER_UNIT
from stages.parse.vectorized import first_mention, first_stated, map_distinct
from stages.spec.layout import SourceLayout

# Only what no home can have. What is merely unlikely is judged against the market, later.
_POSSIBLE = {
    "rooms": (0, 500),
    "bedrooms": (0, 200),
    "bathrooms": (0, 200),
    "parking": (0, 500),
    "floor": (-10, 200),
    "year_built": (1000, 2200),
}
_TEXTS = ("id", "url", "title", "description", "neighborhood", "city")


def read_fields(cells: Cells, layout: SourceLayout) -> pd.DataFrame:
    """The standard columns, and the working ones that `clean` needs to settle the market."""
    fields = {name: cells.text(name) for name in _TEXTS}
    fields |= _counts(cells)
    fields |= _kind_of_listing(cells, fields)
    fields |= _dates(cells, fields["status"])
    fields |= price_fields(cells, layout, fields)
    fields |= _areas(cells, layout)
    fields |= place_fields(cells)
    fields["_kind"] = fields["_kind"].mask(_is_bare_land(cells, fields), "land")
    fields["caveat"] = caveats(cells, fields)
    return pd.DataFrame(fields, copy=False)


def _kind_of_listing(cells: Cells, known: Fields) -> Fields:
    country, title = cells.country, known["title"]
    kinds = [cells.meaning(n, meanings.property_type) for n in ("property_type", "category")]
    # Either column may rule out a home: a "Unit" can be an "Office".
    kind = first_stated(*(kind.mask(kind.isin(meanings.HOMES)) for kind in kinds), *kinds)
    unknown = title.where(kind.isna())
    in_title = map_distinct(
        first_mention(unknown, "type", country), partial(meanings.property_type, country=country)
    )
    doubtful = unknown[in_title.notna() & ~in_title.isin(meanings.HOMES)]
    in_title[doubtful.index] = map_distinct(
        doubtful, partial(meanings.type_in_title, country=country)
    )
    is_lived_in = (known["bedrooms"] >= 1) | (known["rooms"] >= 2)  # "Corner lot beauty"
    is_lived_in |= (in_title == "land") & ((known["bathrooms"] >= 1) | known["year_built"].notna())
    in_title = in_title.mask(is_lived_in & ~in_title.isin(meanings.HOMES))

    status = cells.meaning("status", meanings.status)
    cells.blank("status", status.isna() & cells.text("status").notna(), "unreadable")
    deals = [cells.meaning(n, meanings.deal) for n in ("deal", "property_type", "category")]
    offered = cells.meaning("status", meanings.deal)
    mentioned = first_mention(title, "deal", country)
    return {
        "property_type": first_stated(cells.text("property_type"), in_title),
        "_kind": first_stated(kind, in_title),
        "status": first_stated(status, cells.meaning("sale_type", meanings.status)),
        "deal": first_stated(*deals, offered.where(offered == "rent")),
        "_deal_in_title": map_distinct(mentioned, partial(meanings.deal, country=country)),
    }


def _dates(cells: Cells, status: pd.Series) -> Fields:
    listed, sold, updated = map(cells.dates, ("date", "sold_date", "updated"))
    # On a home that is on the market, the date of a sale is that of an earlier one.
    sold = sold.where(status.isna() | (status == "sold"))
    fields = {
        "date": first_stated(sold, listed),
        "status": status.mask(sold.notna(), "sold"),
        "_updated": updated,
    }
    if "days_on_market" in cells or (sold.notna() & listed.notna()).any():
        stated = cells.amounts("days_on_market", "number")["value"]
        days = (sold - listed).dt.days
        cells.blank("date", days < 0, "listed after it was sold")
        stated = cells.within("days_on_market", stated)
        fields["days_on_market"] = first_stated(stated, days.where(days >= 0))
    return fields


def _areas(cells: Cells, layout: SourceLayout) -> Fields:
    def default_unit(name: str, unit_column: str) -> pd.Series:
        header = layout.units_of(name).unit
        in_column = cells.meaning(unit_column, meanings.area_unit)
        return cells.no_text.fillna(header) if header else in_column

    floor_unit = default_unit("area", "area_unit")
    lot_unit = default_unit("lot_area", "lot_unit")
    is_in_acres = lot_unit.isin(["acre", "hectare"]).any()
    floor = _sizes(cells, "area", layout)
    lot = _sizes(cells, "lot_area", layout, is_in_acres)
    plot_unit = floor["aside_unit"].where(lot["value"].isna())
    return {
        "area": floor["value"],
        "_area_unit": first_stated(floor["unit"], floor_unit),
        "lot_area": first_stated(lot["value"], floor["aside"]),
        # A file that gives floors in square feet gives its lots in them too.
        "_lot_area_unit": first_stated(lot["unit"], plot_unit, lot_unit, floor_unit),
    }


def _sizes(
    cells: Cells, name: str, layout: SourceLayout, is_in_acres: bool = False
) -> pd.DataFrame:
    scale = layout.units_of(name).scale
    sizes = cells.amounts(name, name, M2_PER_UNIT["acre"] if is_in_acres else scale)
    # A cell with a unit of its own is not in the header's hundreds or thousands.
    values = sizes["value"].where(sizes["unit"].notna(), sizes["value"] * scale)
    return sizes.assign(value=cells.positive(name, values))


def _counts(cells: Cells) -> Fields:
    def count(name: str, field: str) -> pd.Series:
        if name not in cells:
            return cells.no_number
        return cells.within(name, cells.amounts(name, field)["value"], *_POSSIBLE[field])

    fields = {name: count(name, name) for name in _POSSIBLE if name != "rooms"}
    rooms = cells.amounts("rooms", "rooms")  # "5 rooms (4 bedrooms)"
    fields["rooms"] = cells.within("rooms", rooms["value"], *_POSSIBLE["rooms"])
    fields["bedrooms"] = first_stated(fields["bedrooms"], rooms["aside"])
    full, half = count("full_baths", "bathrooms"), count("half_baths", "bathrooms")
    # The parts come first: RESO's total counts a half bath as a whole one.
    summed = full + half.fillna(0) / 2
    fields["bathrooms"] = first_stated(summed.where(half.notna()), fields["bathrooms"], summed)
    if "half_baths" in cells and "full_baths" not in cells:
        fields["half_baths"] = half
    return fields


def _is_bare_land(cells: Cells, known: Fields) -> pd.Series:
    """Registers leave the type blank where nothing is built, and state only the plot."""
    is_bare = known["lot_area"].notna() & ("property_type" in cells)
    for name in ("property_type", "title", "area", "rooms", "bedrooms", "bathrooms", "year_built"):
        is_bare &= known[name].isna()
    return is_bare
