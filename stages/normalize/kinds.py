"""Reads what kind of listing each row is: the type of property, the deal and the status."""

from functools import partial

import pandas as pd

from stages.normalize.raw_columns import Fields, RawColumns
from stages.parse import meanings
from stages.parse.meanings import HOMES
from stages.parse.phrases import is_phrase
from stages.parse.vectorized import first_mention, first_stated, map_distinct


def kind_fields(raw: RawColumns, known: Fields) -> Fields:
    """`_kind` is apartment, house, land, commercial, garage or other; empty if nothing says."""
    title = known["title"]
    is_lived_in = (known["bedrooms"] >= 1) | (known["rooms"] >= 2)
    kinds = [raw.meaning(name, meanings.property_type) for name in ("property_type", "category")]
    # Either column may rule out a home: a "Unit" can be an "Office".
    kind = first_stated(*(one.mask(one.isin(HOMES)) for one in kinds), *kinds)

    in_title = _kind_in_title(title.where(kind.isna()), raw.country)
    is_built_on = (known["bathrooms"] >= 1) | known["year_built"].notna()
    is_home_anyway = is_lived_in | ((in_title == "land") & is_built_on)  # "Corner lot beauty"
    in_title = in_title.mask(is_home_anyway & ~in_title.isin(HOMES))
    # Registers file whatever is no house or flat under "other".
    has_rooms = is_lived_in | (known["rooms"] >= 1) | (known["bathrooms"] >= 1)
    other = raw.meaning("property_type", meanings.other_type).mask(has_rooms)

    status = raw.meaning("status", meanings.status)
    raw.blank("status", status.isna() & raw.text("status").notna(), "unreadable")
    deals = [raw.meaning(name, meanings.deal) for name in ("deal", "property_type", "category")]
    in_status = raw.meaning("status", meanings.deal)
    read_deal = partial(meanings.deal, country=raw.country)
    return {
        "property_type": first_stated(_narrower_type(raw), in_title),
        "_kind": first_stated(kind, in_title, other),
        "status": first_stated(status, raw.meaning("sale_type", meanings.status)),
        "deal": first_stated(*deals, in_status.where(in_status == "rent")),
        "_deal_in_title": map_distinct(first_mention(title, "deal", raw.country), read_deal),
    }


def _narrower_type(raw: RawColumns) -> pd.Series:
    """The type as the source words it. "Residential" yields to "Condominium" beside it."""
    stated = raw.text("property_type")
    if "category" not in raw:
        return stated
    broad = [text for text in stated.dropna().unique() if is_phrase(text, "any_home")]
    return first_stated(stated.mask(stated.isin(broad), raw.text("category")), stated)


def _kind_in_title(titles: pd.Series, country: str | None) -> pd.Series:
    """The first type that each title names. Only one that is no home needs a closer reading."""
    phrases = first_mention(titles, "type", country)
    kind = map_distinct(phrases, partial(meanings.property_type, country=country))
    doubtful = titles[kind.notna() & ~kind.isin(HOMES)]
    kind[doubtful.index] = map_distinct(doubtful, partial(meanings.type_in_title, country=country))
    return kind


def is_bare_land(raw: RawColumns, known: Fields) -> pd.Series:
    """Registers leave the type blank where nothing is built, and state only the plot."""
    is_bare = known["lot_area"].notna() & ("property_type" in raw)
    for name in ("property_type", "title", "area", "rooms", "bedrooms", "bathrooms", "year_built"):
        is_bare &= known[name].isna()
    return is_bare
