"""Types the prices and fees of one source, and says which price each row goes by."""

from functools import partial

import pandas as pd

from stages.normalize.raw_columns import Fields, RawColumns
from stages.parse import meanings
from stages.parse.cells import PER_AREA
from stages.parse.countries import M2_PER_UNIT
from stages.parse.vectorized import first_stated, map_distinct
from stages.parse.vocabulary import look_up
from stages.spec.layout import SourceLayout

PER_YEAR = {"day": 365, "week": 52, "month": 12, "quarter": 4, "year": 1}


def read_money(raw: RawColumns, name: str, layout: SourceLayout) -> pd.DataFrame:
    """A column of prices, with what its header and the source's settings say about it."""
    header = layout.units_of(name)
    multiplier = layout.price_multiplier
    scale = multiplier if multiplier != 1 else header.scale
    scales = map_distinct(raw.text("price_unit"), partial(_magnitude, raw.country), "float64")
    money = raw.amounts(name, "price", scales.max() if scales.notna().any() else scale)
    # "85 Lac" under "Price (lakhs)" is not multiplied twice.
    scales = scales.fillna(scale).mask(money["is_scaled"], 1)
    money["value"] = money["value"].where(scales == 1, (money["value"] * scales).round(6))
    is_per_area = raw.meaning("price_unit", meanings.price_basis).isin(list(M2_PER_UNIT))
    raw.blank(name, is_per_area & money["value"].notna(), PER_AREA)
    money["value"] = raw.positive(name, money["value"].mask(is_per_area))
    for fact, stated in (("unit", header.unit), ("period", header.period)):
        if stated:
            money[fact] = money[fact].fillna(stated)
    return money


def _magnitude(country: str | None, text: str) -> float | None:
    word = look_up(text[:40], "magnitude", country)
    return float(word.meaning) if word else None


def price_fields(raw: RawColumns, layout: SourceLayout, known: Fields) -> Fields:
    """A row's `price` is what was paid if it has sold, else the asking price, else the rent."""
    asked = read_money(raw, "price", layout)
    money = asked[["value", "unit", "period"]]
    price_is, status = layout.price_is, known["status"]
    is_rent = (asked["role"] == "rent") | asked["period"].notna() | (price_is == "rent")
    is_sold = (asked["role"] == "sold") | (price_is == "sold_price")
    is_sold &= ~status.isin(["active", "pending"])
    fields = {}
    if "sold_price" in raw:
        paid = read_money(raw, "sold_price", layout)
        is_sold = paid["value"].notna() & (status.isna() | (status == "sold"))
        money = money.mask(is_sold, paid[money.columns], axis=0)
        fields = {"list_price": asked["value"], "status": status.mask(is_sold, "sold")}
    elif layout.kind != "site":  # a site that says "sold" still shows the asking price
        is_sold |= status == "sold"
    if "rent" in raw:
        rent = read_money(raw, "rent", layout)
        # A page with only a rent gives it as the price too.
        is_only_price = money["value"].isna() | (money["value"] == rent["value"])
        is_let = rent["value"].notna() & is_only_price
        money, is_rent = money.mask(is_let, rent[money.columns], axis=0), is_rent | is_let
        fields["rent"] = rent["value"].mask(is_let)
    # Some exports fill a column of periods on sales too, so it yields to a stated deal.
    basis = raw.meaning("price_unit", meanings.price_basis)
    period = basis.where(basis.isin(list(PER_YEAR)))
    is_rent |= period.notna() & known["deal"].isna()
    fee_in_price = _monthly(asked["second"], asked["second_period"])
    return fields | {
        "price": money["value"],
        "currency": _currency(raw, money["unit"]),
        "deal": known["deal"].mask(is_rent, "rent"),
        "price_kind": raw.no_text.fillna("asking").mask(is_sold, "sold"),
        "monthly_fee": first_stated(_fee(raw, layout), fee_in_price),
        "_period": first_stated(money["period"], period),
    }


def _currency(raw: RawColumns, beside_amount: pd.Series) -> pd.Series:
    """A column of currencies says which dollar `$` is, but does not turn `£` into euros."""
    if "currency" not in raw:
        return beside_amount
    stated = raw.meaning("currency", meanings.currency)
    differs = stated.notna() & beside_amount.notna() & (stated != beside_amount)
    pairs = (stated + " " + beside_amount).where(differs)
    is_other = map_distinct(pairs, lambda pair: not meanings.share_a_sign(*pair.split()), "boolean")
    return first_stated(stated.mask(is_other.fillna(False).astype(bool)), beside_amount)


def _fee(raw: RawColumns, layout: SourceLayout) -> pd.Series:
    fee = raw.amounts("monthly_fee", "monthly_fee")
    header = layout.units_of("monthly_fee")
    period = first_stated(fee["period"], raw.meaning("fee_period", meanings.period))
    values = raw.within("monthly_fee", fee["value"]) * header.scale
    return _monthly(values, period.fillna(header.period or "month"))


def _monthly(values: pd.Series, period: pd.Series) -> pd.Series:
    times = map_distinct(period, PER_YEAR.get, "float64")
    return values * (times.fillna(12) / 12)
