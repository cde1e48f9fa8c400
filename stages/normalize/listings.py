"""Types raw listings: the market's own for `clean`, and further homes in just the same way."""

from typing import NamedTuple

import pandas as pd

from stages.normalize import extras
from stages.normalize.fields import read_fields
from stages.normalize.prices import read_money
from stages.normalize.raw_columns import BLANKED, Conventions, RawColumns
from stages.parse import meanings
from stages.parse.countries import M2_PER_UNIT, convert_area
from stages.parse.field_names import GUESS, PARTS, field_of_name, plain_name
from stages.parse.vectorized import map_distinct
from stages.spec.columns import RESERVED, STANDARD
from stages.spec.layout import HeaderUnits, SourceLayout
from stages.spec.market_profile import MarketProfile

# These say something of their own, besides completing a standard column.
_ALSO_EXTRAS = ("sale_type", "category", "street")


class TypedListings(NamedTuple):
    listings: pd.DataFrame  # areas still in each row's own unit
    blanked: pd.DataFrame  # row (the raw table's index), column, text, reason
    conventions: Conventions
    warnings: list[str]


def extra_kinds(raw: pd.DataFrame, country: str | None) -> dict[str, str]:
    """For each of the user's own columns, whether it holds a "number" or "text"."""
    taken = {*RESERVED, *PARTS} - {*_ALSO_EXTRAS}
    own = [name for name in raw if name not in taken and not name.startswith("_")]
    return {name: extras.kind_of(raw[name], country) for name in own if raw[name].notna().any()}


def type_source(raw: pd.DataFrame, layout: SourceLayout, market: MarketProfile) -> TypedListings:
    """Type one source's rows. Of the market, only its country and its extras need be known."""
    columns = RawColumns(raw, market.country, market.conventions)
    listings = read_fields(columns, layout)
    own = {}
    for name, kind in market.extras.items():
        if name in listings:
            continue
        if kind == "number":
            own[name] = (
                columns.amounts(name, "number")["value"] if name in columns else columns.no_number
            )
        else:
            own[name] = columns.text(name)
    listings = pd.concat([listings, pd.DataFrame(own, raw.index)], axis=1)
    blanked = pd.concat(columns.blanked) if columns.blanked else pd.DataFrame(columns=BLANKED)
    return TypedListings(
        listings, blanked.reset_index(drop=True), columns.conventions, columns.warnings
    )


def in_area_unit(listings: pd.DataFrame, unit: str | None) -> pd.DataFrame:
    factors = {stated: convert_area(1, stated, unit) for stated in M2_PER_UNIT}
    converted = {}
    for name in ("area", "lot_area"):
        factor = map_distinct(listings[f"_{name}_unit"], factors.get, "float64").fillna(1)
        converted[name] = listings[name].where(factor == 1, (listings[name] * factor).round(4))
    return listings.assign(**converted)


def without_working_columns(listings: pd.DataFrame) -> pd.DataFrame:
    rest = [name for name in listings if name not in RESERVED and not name.startswith("_")]
    return listings[[*(name for name in RESERVED if name in listings), *rest]]


def read_homes(
    raw: pd.DataFrame, market: MarketProfile, layout: SourceLayout | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Type more homes as `clean` typed the market, dropping none; and list what was blanked.

    `raw` is `Table.rows` with its `Table.layout`, or text under any names that the user chose.
    A column that the market does not have is left out, and listed with the reason "unknown".
    So is a second one for the same thing, as "repeated", with the first one's name for its text.
    """
    headers = {**layout.columns, **layout.extras} if layout else {}
    units = dict(layout.units) if layout else {}
    columns: dict[str, str] = {}  # by their names in the market
    left_out: list[tuple[int, str, str | None, str]] = []
    for column in raw.columns.drop("source_row", errors="ignore"):
        name, stated = _name_in_market(column, headers.get(column), market)
        if name in columns:
            left_out.append((0, column, columns[name], "repeated"))
        else:
            columns[name] = column
            units[name] = stated or units.get(column, HeaderUnits())
    texts = raw[[*columns.values()]].set_axis([*columns], axis=1)
    texts = texts.astype("str").reset_index(drop=True)
    typed = type_source(texts, SourceLayout(units=units), market)
    known = (*RESERVED, *PARTS, *market.extras, *typed.listings)
    left_out += [(0, name, None, "unknown") for name in texts if name not in known]
    problems = pd.concat([typed.blanked, pd.DataFrame(left_out, columns=BLANKED)])
    homes = without_working_columns(in_area_unit(typed.listings, market.area_unit))
    return homes.set_axis(raw.index), problems.reset_index(drop=True)


def _name_in_market(
    column: str, header: str | None, market: MarketProfile
) -> tuple[str, HeaderUnits | None]:
    """A column's name in the market's table, and the units that its header implies."""
    if header is None and column in (*STANDARD, *market.extras):
        return column, None
    if known := market.headers.get(plain_name(header or column)):
        return known.name, known.units if known.units != HeaderUnits() else None
    if header is not None:
        return column, None
    label = field_of_name(column, market.country)
    if label and label.penalty < GUESS and label.field in (*STANDARD, *PARTS):
        return label.field, HeaderUnits(unit=label.unit) if label.unit else None
    return plain_name(column), None


def read_prices(texts: pd.Series, layout: SourceLayout, country: str | None) -> pd.Series:
    """One source's raw prices as `clean` reads them. `layout` is its entry in sources.json."""
    raw = pd.DataFrame({"price": texts.astype("str").array})
    return read_money(RawColumns(raw, country), "price", layout)["value"].set_axis(texts.index)


def unknown_types(homes: pd.DataFrame, country: str | None) -> pd.Series:
    """Each row's `property_type` where no word list says what it is, such as a register's code."""
    labels = homes["property_type"]
    kinds = map_distinct(labels, lambda label: meanings.property_type(label, country))
    return labels.where(kinds.isna())
