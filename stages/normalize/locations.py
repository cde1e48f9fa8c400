"""Types the columns that say where a home is, and finds the map pins that are wrong."""

import numpy as np
import pandas as pd

from stages.normalize.raw_columns import Fields, RawColumns
from stages.parse.addresses import joined_addresses, with_units
from stages.parse.countries import KM_PER_DEGREE
from stages.parse.numbers import MARKED_FRACTION
from stages.parse.vectorized import first_stated
from stages.spec.layout import SourceLayout

_FEWEST_PINS = 5  # to tell where a source's market lies
# A pin is far if it is beyond both: no city is wider, and a country's pins are spread anyway.
_FAR_KM, _FAR_TIMES_TYPICAL = 100, 20
_PINS_IN_A_TOWN = 3  # so many different far pins in one half-degree square are another town
# The order and the signs that undo a swap of latitude and longitude, or a lost minus.
_REPAIRS = (([1, 0], [1, 1]), ([0, 1], [-1, 1]), ([0, 1], [1, -1]), ([0, 1], [-1, -1]))
_PAIR = r"(-?\d+\.\d+)(?:[eE]\d)?[^\d-]+(-?\d+\.\d+)"


def place_fields(raw: RawColumns, layout: SourceLayout) -> Fields:
    postal_code = raw.text("postal_code").str.removesuffix(".0")  # from a column of floats
    return _coordinates(raw, layout) | {"address": _address(raw), "postal_code": postal_code}


def _address(raw: RawColumns) -> pd.Series:
    address, street = raw.text("address"), raw.text("street")
    if "house_number" in raw:
        number = raw.text("house_number").str.removesuffix(".0")
        lacks_number = address.notna() & ~address.str.contains(r"\d")
        street = joined_addresses(street.mask(lacks_number, address), number, raw.country)
        address = address.mask(lacks_number)
    address = first_stated(address, street)
    return with_units(address, raw.text("unit")) if "unit" in raw else address


def _coordinates(raw: RawColumns, layout: SourceLayout) -> Fields:
    texts = {name: raw.table.get(name, raw.no_text) for name in ("latitude", "longitude")}
    if "coordinates" in raw and "latitude" not in raw:
        pairs = raw.text("coordinates")
        pair = pairs.str.extract(_PAIR)
        # WKT points, and GeoJSON's lists of numbers, put the longitude first.
        is_reversed = pairs.str.contains("point", case=False) | pairs.str.match(MARKED_FRACTION)
        is_reversed &= not layout.columns.get("coordinates", "").lower().startswith("lat")
        texts["latitude"] = pair[0].mask(is_reversed, pair[1])
        texts["longitude"] = pair[1].mask(is_reversed, pair[0])
    latitude, longitude = (raw.degrees(name, text) for name, text in texts.items())
    is_swapped = (latitude.abs() > 90) & (latitude.abs() <= 180) & (longitude.abs() <= 90)
    latitude, longitude = latitude.mask(is_swapped, longitude), longitude.mask(is_swapped, latitude)

    impossible = (latitude.abs() > 90) | (longitude.abs() > 180)
    impossible |= (latitude.fillna(0) == 0) & (longitude.fillna(0) == 0)
    raw.blank("latitude", impossible & latitude.notna(), "impossible")
    raw.blank("longitude", impossible & longitude.notna(), "impossible")
    pins = pd.DataFrame({"latitude": latitude, "longitude": longitude}).mask(impossible)
    pins = _without_wrong_pins(raw, pins)
    return {"latitude": pins["latitude"], "longitude": pins["longitude"]}


def _without_wrong_pins(raw: RawColumns, pins: pd.DataFrame) -> pd.DataFrame:
    """Mend a far pin that a swap or a sign brings among the others. Blank one that stands alone."""
    located = pins.dropna()
    if len(located) < _FEWEST_PINS:
        return pins
    centre = located.median().to_numpy()
    away = _km_from(centre, located.to_numpy())
    reach = max(_FAR_KM, _FAR_TIMES_TYPICAL * float(np.median(away)))
    far = located[away > reach]
    if far.empty:
        return pins
    city = raw.text("city")
    is_in_another_city = city.notna() & ~city.isin(city[located.index[away <= reach]].unique())
    pins = pins.copy()
    for order, signs in _REPAIRS:
        mended = far.to_numpy()[:, order] * signs
        is_near = _km_from(centre, mended) <= _FAR_KM
        pins.loc[far.index[is_near]] = mended[is_near]
        far = far[~is_near]
    # A geocoder's default position repeats exactly, and so does not count as a town.
    squares = [(2 * far[name]).round() for name in far]
    is_in_a_town = far["latitude"].groupby(squares).transform("nunique") >= _PINS_IN_A_TOWN
    is_wrong = (~is_in_a_town).reindex(pins.index, fill_value=False) & ~is_in_another_city
    for name in ("latitude", "longitude", "coordinates"):
        raw.blank(name, is_wrong, "far from all other homes")
    return pins.mask(is_wrong)


def _km_from(centre: np.ndarray, points: np.ndarray) -> np.ndarray:
    north, east = (points - centre).T
    east = ((east + 180) % 360 - 180) * np.cos(np.radians(centre[0]))
    return KM_PER_DEGREE * np.hypot(north, east)


def with_districts_recognised(listings: pd.DataFrame) -> pd.DataFrame:
    """Move a name from `city` to `neighborhood` where the market knows it only as a district.

    A page's "3416 Ross Ave, North Ames" does not say which of the two it names.
    """
    city, district = listings["city"], listings["neighborhood"]
    is_open = city.notna() & district.isna() & listings["address"].notna()
    if not is_open.any():
        return listings
    districts = set(district.dropna().unique()) - set(city[district.notna()].unique())
    is_district = is_open & city.isin(districts)
    return listings.assign(
        city=city.mask(is_district), neighborhood=district.mask(is_district, city)
    )
