"""Sentences that the report, the terminal and the digest have in common."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import pandas as pd
import pyarrow as pa

from stages.render.formats import Formats
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import DEMO_ORIGIN

NAME_LENGTH = 90
VERDICTS = {
    "below": "below its range",
    "within": "within its range",
    "above": "above its range",
    "suspect": "probably a mistake in the listing",
}


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows in which every gap is None, and so false."""
    return pa.Table.from_pandas(table, preserve_index=False).to_pylist()


def source_label(source: str) -> str:
    """A source as a client may see it: no folders, and no query that may hold a key."""
    if source.startswith(DEMO_ORIGIN):
        return "Demonstration site: real sales in Ames, Iowa (De Cock, 2011), shown as listings"
    _, is_site, address = source.partition("://")
    return address.partition("?")[0].rstrip("/") if is_site else PurePath(source).name


def home_names(homes: pd.DataFrame) -> pd.Series:
    """What to call each home, from the best that its listing offers."""
    kind = homes["property_type"].fillna("home").str.capitalize()
    place = homes["neighborhood"].fillna(homes["city"]).fillna(homes["postal_code"])
    number = homes["id"].fillna(homes["source_row"].astype("str"))
    names = homes["title"].fillna(homes["address"]).fillna(kind + " in " + place)
    names = names.fillna(kind + " " + number)
    return names.mask(names.str.len() > NAME_LENGTH, names.str[: NAME_LENGTH - 1] + "…")


def market_title(listings: pd.DataFrame, market: MarketProfile) -> str:
    sold = (listings["price_kind"] == "sold").all()
    what = "Homes to rent" if market.deal == "rent" else "Homes sold" if sold else "Homes for sale"
    cities = listings["city"].value_counts()
    is_one_city = len(cities) and cities.iloc[0] > 0.7 * len(listings)
    return f"{what} in {cities.index[0][:NAME_LENGTH]}" if is_one_city else what


def trust(accuracy: Mapping[str, Any], f: Formats) -> str:
    if accuracy["rows"] < 30:
        return (
            f"With only {accuracy['rows']} prices to learn from, "
            "take every estimate as a rough guess."
        )
    return (
        f"Half of the estimates are within {f.percent(accuracy['mdape'], 1)} of the real price, "
        f"and {f.percent(accuracy['coverage'])} of prices fall inside their range, "
        "judged with each home's own price hidden."
    )


def headline(figures: Mapping[str, Any], accuracy: Mapping[str, Any], f: Formats) -> list[str]:
    summary = f"{f.number(figures['listings'])} listings, median {f.money(figures['median_price'])}"
    if figures["bargains"] or figures["overpriced"]:
        summary += (
            f"; {f.number(figures['bargains'])} on offer below their range, "
            f"{f.number(figures['overpriced'])} above"
        )
    return [f"{summary}.", trust(accuracy, f)]
