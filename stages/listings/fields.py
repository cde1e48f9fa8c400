"""Types the standard columns of one source, in the source's own units and currencies."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from stages.listings.cells import Cells
from stages.listings.texts import first_mention, map_distinct
from stages.parse import meanings
from stages.parse.countries import M2_PER_UNIT
from stages.parse.vocabulary import look_up

PER_YEAR = {"day": 365, "week": 52, "month": 12, "quarter": 4, "year": 1}
# Only what no home can have. What is merely unlikely is judged against the market, later.
_POSSIBLE = {
    "rooms": (0, 500),
    "bedrooms": (0, 200),
    "bathrooms": (0, 200),
    "parking": (0, 500),
    "floor": (-10, 200),
    "year_built": (1000, 2200),
}
_LARGEST = 1e15
_TEXTS = ("id", "url", "title", "description", "neighborhood", "city")

Fields = dict[str, pd.Series]


def read_fields(cells: Cells, layout: dict[str, Any]) -> pd.DataFrame:
    """The standard columns, and the working ones that `clean` needs to settle the market."""
    fields = {name: cells.text(name) for name in _TEXTS}
    fields |= _counts(cells)
    fields |= _kind_of_listing(cells, fields)
    fields |= _dates(cells, fields["status"])
    fields |= _prices(cells, layout, fields)
    fields |= _areas(cells, layout.get("units", {}))
    fields |= _place(cells)
    fields["caveat"] = _caveat(cells, fields)
    return pd.DataFrame(fields, copy=False)


def _meaning(cells: Cells, name: str, read: Any) -> pd.Series:
    if name not in cells:
        return cells.no_text
    return map_distinct(cells.text(name), partial(read, country=cells.country))


def _first(*choices: pd.Series) -> pd.Series:
    """For each row, the first of the choices that has a value."""
    result = choices[0]
    for choice in choices[1:]:
        if choice.notna().any():
            result = result.fillna(choice)
    return result


def _kind_of_listing(cells: Cells, known: Fields) -> Fields:
    country, title = cells.country, known["title"]
    kind = _first(
        *(_meaning(cells, n, meanings.property_type) for n in ("property_type", "category"))
    )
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

    status = _meaning(cells, "status", meanings.status)
    cells.blank("status", status.isna() & cells.text("status").notna(), "unreadable")
    deals = [_meaning(cells, n, meanings.deal) for n in ("deal", "property_type", "category")]
    offered = _meaning(cells, "status", meanings.deal)
    mentioned = first_mention(title, "deal", country)
    return {
        "property_type": _first(cells.text("property_type"), in_title),
        "_kind": _first(kind, in_title),
        "status": _first(status, _meaning(cells, "sale_type", meanings.status)),
        "deal": _first(*deals, offered.where(offered == "rent")),
        "_deal_in_title": map_distinct(mentioned, partial(meanings.deal, country=country)),
    }


def _dates(cells: Cells, status: pd.Series) -> Fields:
    listed, sold, updated = map(cells.dates, ("date", "sold_date", "updated"))
    # On a home that is on the market, the date of a sale is that of an earlier one.
    sold = sold.where(status.isna() | (status == "sold"))
    fields = {
        "date": _first(sold, listed),
        "status": status.mask(sold.notna(), "sold"),
        "_updated": updated,
    }
    if "days_on_market" in cells or (sold.notna() & listed.notna()).any():
        stated = cells.amounts("days_on_market", "number")["value"]
        days = (sold - listed).dt.days
        cells.blank("date", days < 0, "listed after it was sold")
        stated = cells.within("days_on_market", stated, 0, _LARGEST)
        fields["days_on_market"] = _first(stated, days.where(days >= 0))
    return fields


def read_money(cells: Cells, name: str, layout: dict[str, Any]) -> pd.DataFrame:
    """A column of prices, with what its header and the source's settings say about it."""
    header = layout.get("units", {}).get(name, {})
    multiplier = layout.get("price_multiplier", 1)
    scale = multiplier if multiplier != 1 else header.get("scale", 1)
    scales = map_distinct(cells.text("price_unit"), partial(_magnitude, cells.country), "float64")
    money = cells.amounts(name, "price", scales.max() if scales.notna().any() else scale)
    # "85 Lac" under "Price (lakhs)" is not multiplied twice.
    scales = scales.fillna(scale).mask(money["is_scaled"], 1)
    money["value"] = money["value"].where(scales == 1, (money["value"] * scales).round(6))
    cells.blank(name, money["value"] == 0, "zero")
    money["value"] = cells.within(name, money["value"].replace(0, np.nan), 0, _LARGEST)
    for fact in ("unit", "period"):
        if fact in header:
            money[fact] = money[fact].fillna(header[fact])
    return money


def _magnitude(country: str | None, text: str) -> float | None:
    word = look_up(text[:40], "magnitude", country)
    return float(word.meaning) if word else None


def _prices(cells: Cells, layout: dict[str, Any], known: Fields) -> Fields:
    asked = read_money(cells, "price", layout)
    money = asked[["value", "unit", "period"]]
    price_is, status = layout.get("price_is"), known["status"]
    is_rent = (asked["role"] == "rent") | asked["period"].notna() | (price_is == "rent")
    is_sold = (asked["role"] == "sold") | (price_is == "sold_price")
    is_sold &= ~status.isin(["active", "pending"])
    fields = {}
    if "sold_price" in cells:
        paid = read_money(cells, "sold_price", layout)
        is_sold = paid["value"].notna() & (status.isna() | (status == "sold"))
        money = money.mask(is_sold, paid[money.columns], axis=0)
        fields = {"list_price": asked["value"], "status": status.mask(is_sold, "sold")}
    elif layout.get("kind") != "site":  # a site that says "sold" still shows the asking price
        is_sold |= status == "sold"
    if "rent" in cells:
        rent = read_money(cells, "rent", layout)
        is_let = rent["value"].notna() & money["value"].isna()
        money, is_rent = money.mask(is_let, rent[money.columns], axis=0), is_rent | is_let
        fields["rent"] = rent["value"].mask(is_let)
    return fields | {
        "price": money["value"],
        "currency": _first(_meaning(cells, "currency", meanings.currency), money["unit"]),
        "deal": known["deal"].mask(is_rent, "rent"),
        "price_kind": cells.no_text.fillna("asking").mask(is_sold, "sold"),
        "monthly_fee": _first(_fee(cells, layout), _monthly(asked["aside"], asked["aside_period"])),
        "_period": money["period"],
    }


def _fee(cells: Cells, layout: dict[str, Any]) -> pd.Series:
    fee = cells.amounts("monthly_fee", "monthly_fee")
    header = layout.get("units", {}).get("monthly_fee", {})
    period = _first(fee["period"], _meaning(cells, "fee_period", meanings.period))
    values = cells.within("monthly_fee", fee["value"], 0, _LARGEST) * header.get("scale", 1)
    return _monthly(values, period.fillna(header.get("period", "month")))


def _monthly(values: pd.Series, period: pd.Series) -> pd.Series:
    times = map_distinct(period, PER_YEAR.get, "float64")
    return values * (times.fillna(12) / 12)


def _areas(cells: Cells, units: dict[str, Any]) -> Fields:
    def default_unit(name: str, unit_column: str) -> pd.Series:
        header = units.get(name, {}).get("unit")
        in_column = _meaning(cells, unit_column, meanings.area_unit)
        return cells.no_text.fillna(header) if header else in_column

    floor_unit = default_unit("area", "area_unit")
    lot_unit = default_unit("lot_area", "lot_unit")
    is_in_acres = lot_unit.isin(["acre", "hectare"]).any()
    floor = cells.amounts("area", "area")
    lot = cells.amounts("lot_area", "lot_area", M2_PER_UNIT["acre"] if is_in_acres else 1)
    for name, area in (("area", floor), ("lot_area", lot)):
        cells.blank(name, area["value"] == 0, "zero")
        area["value"] = cells.within(name, area["value"].replace(0, np.nan), 0, _LARGEST)
    plot_unit = floor["aside_unit"].where(lot["value"].isna())
    return {
        "area": floor["value"],
        "_area_unit": _first(floor["unit"], floor_unit),
        "lot_area": _first(lot["value"], floor["aside"]),
        # A file that gives floors in square feet gives its lots in them too.
        "_lot_area_unit": _first(lot["unit"], plot_unit, lot_unit, floor_unit),
    }


def _counts(cells: Cells) -> Fields:
    def count(name: str, field: str) -> pd.Series:
        if name not in cells:
            return cells.no_number
        return cells.within(name, cells.amounts(name, field)["value"], *_POSSIBLE[field])

    fields = {name: count(name, name) for name in _POSSIBLE if name != "rooms"}
    rooms = cells.amounts("rooms", "rooms")  # "5 rooms (4 bedrooms)"
    fields["rooms"] = cells.within("rooms", rooms["value"], *_POSSIBLE["rooms"])
    fields["bedrooms"] = _first(fields["bedrooms"], rooms["aside"])
    full, half = count("full_baths", "bathrooms"), count("half_baths", "bathrooms")
    # The parts come first: RESO's total counts a half bath as a whole one.
    summed = full + half.fillna(0) / 2
    fields["bathrooms"] = _first(summed.where(half.notna()), fields["bathrooms"], summed)
    if "half_baths" in cells and "full_baths" not in cells:
        fields["half_baths"] = half
    return fields


def _place(cells: Cells) -> Fields:
    texts = {name: cells.raw.get(name, cells.no_text) for name in ("latitude", "longitude")}
    if "coordinates" in cells and "latitude" not in cells:
        pair = cells.text("coordinates").str.extract(r"(-?\d+\.\d+)[^\d-]+(?:0, )?(-?\d+\.\d+)")
        is_reversed = cells.text("coordinates").str.contains(r"(?i)point|e0")  # WKT and GeoJSON
        texts["latitude"] = pair[0].mask(is_reversed, pair[1])
        texts["longitude"] = pair[1].mask(is_reversed, pair[0])
    latitude, longitude = (cells.degrees(name, text) for name, text in texts.items())
    impossible = (latitude.abs() > 90) | (longitude.abs() > 180)
    impossible |= (latitude.fillna(0) == 0) & (longitude.fillna(0) == 0)
    cells.blank("latitude", impossible & latitude.notna(), "impossible")
    cells.blank("longitude", impossible & longitude.notna(), "impossible")

    address = cells.text("address")
    if "street" in cells:
        street = cells.text("street")
        address = _first(address, street + " " + cells.text("house_number"), street)
    if "unit" in cells:
        unit = cells.text("unit").str.replace(r"(?i)^(#|apt\.?|unit) *", "", regex=True)
        address = _first(address + " #" + unit, address)
    return {
        "latitude": latitude.mask(impossible),
        "longitude": longitude.mask(impossible),
        "address": address,
        "postal_code": cells.text("postal_code").str.removesuffix(".0"),
    }


def _caveat(cells: Cells, known: Fields) -> pd.Series:
    found = cells.no_text
    others = (cells.raw.get(name, cells.no_text) for name in ("price", "sale_type", "status"))
    for texts in (known["title"], *others, known["description"]):
        suspects = texts[first_mention(texts, "caveat", cells.country).notna()]
        found = _first(
            found, map_distinct(suspects, partial(meanings.caveat, country=cells.country))
        )
    return found
