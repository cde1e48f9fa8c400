"""Types the standard columns of one source, in the source's own units and currencies."""

import pandas as pd

from stages.normalize.areas import area_fields
from stages.normalize.caveats import caveats
from stages.normalize.counts import count_fields
from stages.normalize.kinds import is_bare_land, kind_fields
from stages.normalize.locations import place_fields
from stages.normalize.prices import price_fields
from stages.normalize.raw_columns import Fields, RawColumns
from stages.parse.dates import read_month
from stages.parse.vectorized import first_stated, map_distinct
from stages.parse.withheld import restricts
from stages.spec.layout import SourceLayout

_TEXTS = ("url", "title", "description", "neighborhood", "city")


def read_fields(raw: RawColumns, layout: SourceLayout) -> pd.DataFrame:
    """The standard columns, and working ones, named `_...`, by which `clean` selects a market."""
    fields = {name: raw.text(name) for name in _TEXTS}
    # A register has no references. Its parcel's or its deed's number serves as one.
    fields["id"] = first_stated(raw.text("id"), raw.text("parcel_number"), raw.text("deed_number"))
    fields |= count_fields(raw, fields["title"])
    fields |= kind_fields(raw, fields)
    fields |= _date_fields(raw, fields["status"])
    fields |= price_fields(raw, layout, fields)
    fields |= area_fields(raw, layout)
    fields |= place_fields(raw, layout)
    fields["_kind"] = fields["_kind"].mask(is_bare_land(raw, fields), "land")
    fields["caveat"] = caveats(raw, fields)
    if "show_estimate" in raw:
        flags = raw.text("show_estimate")
        is_hidden = map_distinct(flags, lambda text: restricts("show_estimate", text), "boolean")
        fields["hide_estimate"] = is_hidden.fillna(False).astype(bool)
    return pd.DataFrame(fields, copy=False)


def _date_fields(raw: RawColumns, status: pd.Series) -> Fields:
    listed, sold = _with_month(raw, "date"), _with_month(raw, "sold_date")
    # On a home that is on the market, the date of a sale is that of an earlier one.
    sold = sold.where(status.isna() | (status == "sold"))
    fields = {
        "date": first_stated(sold, listed),
        "status": status.mask(sold.notna(), "sold"),
        "_updated": raw.dates("updated"),
    }
    if "days_on_market" in raw or (sold.notna() & listed.notna()).any():
        stated = raw.amounts("days_on_market", "number")["value"]
        days = (sold - listed).dt.days
        raw.blank("date", days < 0, "listed after it was sold")
        stated = raw.within("days_on_market", stated)
        fields["days_on_market"] = first_stated(stated, days.where(days >= 0))
    return fields


def _with_month(raw: RawColumns, name: str) -> pd.Series:
    """A column of dates. Where it gives only the year, the month comes from a column of its own."""
    dates = raw.dates(name)
    if "date_month" not in raw or name not in raw:
        return dates
    month = map_distinct(
        raw.text("date_month"), lambda text: read_month(text, raw.country), "Int64"
    )
    is_year = raw.text(name).str.fullmatch(r"\d{4}") & month.notna() & dates.notna()
    january = dates[is_year].to_numpy("datetime64[M]")
    dates[is_year] = (january + (month[is_year].to_numpy(int) - 1)).astype("datetime64[us]")
    return dates
