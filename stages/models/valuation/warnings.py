"""What was said about a new home that its estimate cannot take into account."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stages.models.features.geography import with_derived_places
from stages.models.features.leakage import NEVER
from stages.models.features.scaler import Scaler
from stages.models.features.table import PLACES
from stages.models.valuation.labels import in_words
from stages.models.valuation.valuer import Valuer
from stages.parse.meanings import share_a_sign
from stages.spec.errors import likeliest
from stages.spec.market_profile import MarketProfile

MISSPELLING = 0.75  # how alike two labels must be, from 0 to 1, for one to be offered for the other


def input_warnings(
    homes: pd.DataFrame, features: pd.DataFrame, valuer: Valuer, listed: np.ndarray
) -> Iterator[pd.Series]:
    """For each kind of warning, a sentence or nothing for each home."""
    facts = homes.reindex(columns=valuer.scaler.columns).drop(columns="date", errors="ignore")
    is_blank = facts.isna().all(axis=1) & ~listed
    yield _where(is_blank, "Nothing is known of this home: this is a typical one.")
    yield _unknown_places(with_derived_places(homes), features)
    if "location_error_km" in features:
        halved = homes["latitude"].isna() != homes["longitude"].isna()
        yield _where(halved, "A position takes both latitude and longitude: valued without it.")
    yield other_terms(homes, valuer.market)
    yield "Its price may not buy the whole home (" + homes["caveat"].astype("str") + ")."


def listing_warnings(valuer: Valuer, row: int) -> Iterator[str]:
    """What the pipeline found wrong with the listing in this row; nothing for -1."""
    if row < 0:
        return
    listing = valuer.listings.iloc[row].dropna()
    if "suspect" in listing:
        yield f"Its listing's figures are in doubt ({listing['suspect']})."
    if "caveat" in listing:
        yield f"Its price may not buy the whole home ({listing['caveat']})."
    if listing.get("hide_estimate"):
        yield "Its feed forbids showing an automated valuation of it: do not pass this on."


def joined(first: pd.Series, *others: pd.Series) -> pd.Series:
    """Each home's sentences as one text, which is missing if it has none."""
    for other in others:
        first = (first + " " + other).fillna(first).fillna(other)
    return first


def other_terms(homes: pd.DataFrame, market: MarketProfile) -> pd.Series:
    """Why a home's price cannot be set against this market's."""
    deal, currency = market.deal or "sale", market.currency
    stated = homes["currency"].dropna().unique()
    foreign = [
        code
        for code in stated
        if currency and code != currency and not share_a_sign(code, currency)
    ]
    return joined(
        _where(homes["deal"].fillna(deal) != deal, f"The estimate is for a home for {deal}."),
        _where(
            homes["currency"].isin(foreign), f"Its price is not in {currency}, as the estimate is."
        ),
    )


def unused_facts(home: pd.DataFrame, scaler: Scaler) -> Iterator[str]:
    """For one home, a sentence on each column and each label that the model does not know."""
    for column in sorted(set(home.dropna(axis=1)) - NEVER - {"address", *scaler.columns}):
        reason = scaler.left_out.get(column, "the listings lack it")
        yield f"{column} makes no difference: {reason}."
    for name, label in with_derived_places(home).iloc[0].dropna().items():
        category = scaler.categories.get(str(name))
        if not category or category.codes(pd.Series([label]))[0] >= 0:
            continue
        spellings = {level.lower(): level for level in category.levels}
        meant = likeliest(str(label), spellings, MISSPELLING)
        # A new house number is no surprise, and an unknown place has its flag.
        if name not in PLACES or (meant and name in ("street", "neighborhood", "city")):
            hint = (
                f"Did you mean '{spellings[meant]}'?" if meant else "It counts as none of theirs."
            )
            yield f"No listing has the {in_words(str(name))} '{label}'. {hint}"


def _unknown_places(homes: pd.DataFrame, features: pd.DataFrame) -> pd.Series:
    """For a home that names a place, when nothing about it can be placed."""
    flags = pd.Series(index=homes.index, dtype="str")
    placed = (features.filter([f"category:{name}" for name in PLACES[:-1]]) >= 0).any(axis=1)
    if "location_error_km" in features:
        placed |= features["location_error_km"] == 0
    for name in ("street", "postal_code", "neighborhood", "city"):
        if name in homes and f"category:{name}" in features:
            unknown = homes[name].notna() & (features[f"category:{name}"] < 0)
            flags[unknown & (~placed | (name == "city"))] = (
                f"The data has no home in that {in_words(name)}: "
                "it may be misspelt, or outside the area covered."
            )
    return flags


def _where(applies: pd.Series, sentence: str) -> pd.Series:
    return pd.Series(sentence, applies.index, "str").where(applies)
