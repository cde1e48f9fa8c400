"""Types the columns that say where a home is."""

import pandas as pd

from stages.normalize.raw_columns import Cells, Fields
from stages.parse.vectorized import first_stated


def place_fields(cells: Cells) -> Fields:
    postal_code = cells.text("postal_code").str.removesuffix(".0")
    return _coordinates(cells) | {"address": _address(cells), "postal_code": postal_code}


def _coordinates(cells: Cells) -> Fields:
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
    return {"latitude": latitude.mask(impossible), "longitude": longitude.mask(impossible)}


def _address(cells: Cells) -> pd.Series:
    address = cells.text("address")
    if "street" in cells:
        street = cells.text("street")
        address = first_stated(address, street + " " + cells.text("house_number"), street)
    if "unit" in cells:
        unit = cells.text("unit").str.replace(r"(?i)^(#|apt\.?|unit) *", "", regex=True)
        address = first_stated(address + " #" + unit, address)
    return address
