"""What the report, the terminal and the digest call homes, sources and verdicts."""

from pathlib import PurePath
from typing import Any

import pandas as pd
import pyarrow as pa

from stages.models.valuation.labels import COUNTS, Fact
from stages.render.formats import Formats
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import DEMO_ORIGIN

NAME_LENGTH = 90  # characters: two lines on a phone
MAIN_CITY_SHARE = 0.7  # of the listings, for the market to be named after one city
VERDICTS = {
    "below": "below its range",
    "within": "within its range",
    "above": "above its range",
    "suspect": "probably a mistake in the listing",
}


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as dicts. A missing value is None, which unlike NaN counts as false."""
    return pa.Table.from_pandas(table, preserve_index=False).to_pylist()


def source_label(source: str) -> str:
    """A source's name without its scheme, or a file's without the user's folders."""
    if source.startswith(DEMO_ORIGIN):
        return "Demonstration site: real sales in Ames, Iowa (De Cock, 2011), shown as listings"
    _, is_site, address = source.partition("://")
    return address.rstrip("/") if is_site else PurePath(source).name


def home_names(homes: pd.DataFrame) -> pd.Series:
    """What to call each home, from the best that its listing offers."""
    kind = homes["property_type"].fillna("home")
    kind = kind.str.replace(
        r"([a-z])([A-Z])", r"\1 \2", regex=True
    ).str.capitalize()  # blockOfFlats
    place = homes["neighborhood"].fillna(homes["city"]).fillna(homes["postal_code"])
    place = place.mask(place.str.islower(), place.str.title())
    number = homes["id"].fillna(homes["source_row"].astype("str"))
    names = homes["title"].fillna(homes["address"]).fillna(kind + " in " + place)
    names = names.fillna(kind + " " + number)
    return names.mask(names.str.len() > NAME_LENGTH, names.str[: NAME_LENGTH - 1] + "…")


def facts_in_words(facts: list[Fact], f: Formats) -> str:
    """As in "Floor area 85 m², 2 bedrooms, year built 1973, no pool"."""
    phrases = []
    for fact in facts:
        if fact.value in ("yes", "no"):
            phrases.append(fact.label if fact.value == "yes" else f"no {fact.label}")
        elif isinstance(fact.value, str):
            phrases.append(f"{fact.label} {fact.value}")
        elif fact.value is not None:
            number = f"{fact.value:.0f}" if "year" in fact.column else f.number(fact.value, 1)
            if fact.column in COUNTS:
                phrases.append(f"{number} {COUNTS[fact.column]}{'' if fact.value == 1 else 's'}")
            else:
                phrases.append(f"{fact.label} {number} {fact.unit or ''}".rstrip())
    text = ", ".join(phrases)
    return text[:1].upper() + text[1:]


def market_title(listings: pd.DataFrame, market: MarketProfile) -> str:
    sold = (listings["price_kind"] == "sold").all()
    what = "Homes to rent" if market.deal == "rent" else "Homes sold" if sold else "Homes for sale"
    cities = listings["city"].value_counts()
    is_one_city = len(cities) and cities.iloc[0] > MAIN_CITY_SHARE * len(listings)
    if not is_one_city:
        return what
    city = cities.index[0][:NAME_LENGTH]
    return f"{what} in {city.title() if city.islower() else city}"
