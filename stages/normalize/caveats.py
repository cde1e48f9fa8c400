"""Finds the listings whose price does not simply buy the whole home, and only that."""

from functools import partial

import numpy as np
import pandas as pd

from stages.normalize.codes import codes, combined
from stages.normalize.raw_columns import Fields, RawColumns
from stages.parse import meanings
from stages.parse.cells import read_flag
from stages.parse.vectorized import first_mention, first_stated, map_distinct


def caveats(raw: RawColumns, known: Fields) -> pd.Series:
    found = _wording(raw, known)
    for name in raw.table:  # a column of yes and no, such as `is_auction`
        if wording := meanings.caveat(name.replace("_", " "), raw.country):
            is_set = map_distinct(raw.text(name), read_flag, "boolean").fillna(False).astype(bool)
            found = found.mask(is_set & found.isna(), wording)
    if "parcel_count" in raw:
        parcels = raw.amounts("parcel_count", "number")["value"]
        found = found.mask(parcels > 1, "one price for several parcels")
    return found.mask(_is_bulk_sale(raw, known), "one price for several homes")


def _wording(raw: RawColumns, known: Fields) -> pd.Series:
    found = raw.no_text
    others = (raw.table.get(name, raw.no_text) for name in ("price", "sale_type", "deal", "status"))
    for texts in (known["title"], *others, known["description"]):
        suspects = texts[first_mention(texts, "caveat", raw.country).notna()]
        confirmed = map_distinct(suspects, partial(meanings.caveat, country=raw.country))
        found = first_stated(found, confirmed)
    return found


def _is_bulk_sale(raw: RawColumns, known: Fields) -> pd.Series:
    """Registers repeat the price of a whole deed on the row of each home that it covers."""
    is_home = known["_kind"].isna() | known["_kind"].isin(meanings.HOMES)
    is_sale = (known["price_kind"] == "sold") & is_home
    is_sale &= known["area"].notna() | ("deed_number" in raw)
    day, price, area, address, north, east = (
        codes(known[name][is_sale])
        for name in ("date", "price", "area", "address", "latitude", "longitude")
    )
    # Rows of one size at one address are one home on several parcels. Adding 1 keeps the blanks.
    deed = combined(price, codes(raw.text("deed_number")[is_sale]))
    is_bulk = _differs_within(deed, combined(area + 1, address + 1))
    # Without its number, a deed shows as one price at one place on one day. A month is too long.
    if (known["date"][is_sale].dt.day > 1).any():
        numbered = np.where(known["address"][is_sale].str.contains(r"\d"), address, -1)
        is_bulk |= _differs_within(combined(day, price, numbered), area)
        is_bulk |= _differs_within(combined(day, price, north, east), area)
    return pd.Series(is_bulk, is_sale.index[is_sale]).reindex(is_sale.index, fill_value=False)


def _differs_within(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, whether its group has more than one value. The group -1 is none."""
    return (group >= 0) & (pd.Series(values).groupby(group).transform("nunique").to_numpy() > 1)
