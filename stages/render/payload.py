"""Packs the listings for the report's scripts, column by column. assets/data.js unpacks them."""

import hashlib

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.models.valuation.summary import ModelSummary
from stages.parse.vectorized import map_distinct
from stages.render.formats import Formats
from stages.render.templating import compressed, web_link
from stages.render.wording import home_names, source_label
from stages.spec.columns import KEY

ALL_SHOWN_UP_TO = 25_000  # listings; more would make the page slow to open and too large to mail
SELECTION = 4000  # listings shown of a larger market; their comparables come along
TOP_RANKED_SHARE = 0.1  # of the selection, for each ranking
MOST_CHARACTERS = 300  # of any text but a link
KEY_BYTES = 6  # two of 25,000 listings share a key in about one report in a million
KEY_FACTS = ["title", "address", "neighborhood", "area", "rooms", "bedrooms", "floor", "latitude"]
DESCENT_POINTS = 200  # steps; a chart shows no more
COMPARABLES = [f"comparable_{n}" for n in range(1, 6)]
ADJUSTED = [f"adjusted_{n}" for n in range(1, 6)]
# What a listing needs to be named as a comparable.
BASIC_FACTS = [
    "row", "price", "price_kind", "area", "rooms", "bedrooms", "neighborhood", "city",
    "postal_code", "latitude", "longitude", "date", "gone_on", "availability",
]  # fmt: skip
# These are packed where the market has them.
FURTHER_FACTS = [
    "key", "watch", "id", "address", "property_type", "lot_area", "bathrooms", "parking", "floor",
    "year_built", "monthly_fee", "verdict", "bargain_rank", "overpriced_rank", "caveat",
    "corrected", "days_on_market", "days_at_least", "price_cuts", "first_price", "usual_days",
    "peers_cut_share", "peers_cut", "gross_yield", "net_yield", "yield_rank", "estimate", "low",
    "high", *COMPARABLES,
]  # fmt: skip
# The page shows three digits of these. Dropping the rest keeps a large report small.
ROUNDED_AMOUNTS = ["estimate_today", "rent_estimate", "rent_low", "rent_high", *ADJUSTED]
CHANGE_COLUMNS = ["row", "date", "change", "old_price", "new_price"]
SENTENCES = [
    "outlier", "suspect", "flag", "yield_flag", "facts_size", "facts_rooms", "facts_age",
    "facts_features",
]  # fmt: skip


def select(valuations: pd.DataFrame) -> pd.DataFrame:
    """Every listing or, of very many, the best ranked and a random sample of the rest."""
    if len(valuations) <= ALL_SHOWN_UP_TO:
        return valuations
    ranks = valuations.filter(["bargain_rank", "overpriced_rank", "yield_rank"]).astype("float64")
    is_top_ranked = ranks.le(SELECTION * TOP_RANKED_SHARE).any(axis=1)
    priority = np.random.default_rng(0).random(len(valuations))
    priority[is_top_ranked] = -1
    return valuations.iloc[np.sort(np.argpartition(priority, SELECTION)[:SELECTION])]


def listing_keys(listings: pd.DataFrame) -> list[str]:
    """What links and the shortlist call each listing. It must not change with a row's position.

    It is made from the site and the reference, else from the link, else from the home's facts.
    """
    site = listings["url"].str.extract(r"//([^/]+)", expand=False).fillna("")
    identity = (site + " " + listings["id"]).fillna(listings["url"])
    if identity.isna().any():
        first, *others = (listings[name].astype("str").fillna("") for name in KEY_FACTS)
        identity = identity.fillna(first.str.cat(others, sep="|"))
    # Two files may number their rows alike, and a broker may use a reference again.
    in_several_sources = listings["source"].groupby(identity).transform("nunique") > 1
    identity = identity.mask(in_several_sources, identity + listings["source"])
    identity += " " + identity.groupby(identity).cumcount().astype("str")
    return [hashlib.sha256(text.encode()).digest()[:KEY_BYTES].hex() for text in identity]


def payload(
    valuations: pd.DataFrame,
    shown: pd.DataFrame,
    changes: pd.DataFrame,
    cost_history: pd.DataFrame,
    model: ModelSummary,
    last_refresh: str | None,
    formats: Formats,
) -> str:
    cited = np.setdiff1d(shown[COMPARABLES].stack().dropna().unique(), shown["row"]).astype(int)
    named = pd.concat([shown, valuations.iloc[cited - 1]], ignore_index=True)
    basic = named[BASIC_FACTS].assign(name=home_names(named))

    tracked = shown.loc[shown["presence"].notna(), [*KEY, "row"]]
    changes = changes.merge(tracked, how="left", on=KEY)[CHANGE_COLUMNS]
    is_shown = changes["row"].notna()
    omitted = changes[~is_shown].groupby(["date", "change"]).size().reset_index(name="count")
    content = {
        "shown": len(shown),
        "last_refresh": last_refresh,
        "listings": _columns(basic) | _columns(_details(shown, model, formats)),
        "changes": _columns(changes[is_shown]),
        "omitted_changes": _columns(omitted),
        "descent": _thinned(cost_history).to_dict("list"),
        "model": model,
    }
    return compressed(msgspec.json.encode(content))


def _details(shown: pd.DataFrame, model: ModelSummary, formats: Formats) -> pd.DataFrame:
    """What the table and the panel need, beyond a listing's basic facts."""
    details = shown.filter(FURTHER_FACTS).assign(
        home_number=pd.factorize(shown["home_id"])[0],
        source=map_distinct(shown["source"], source_label),
    )
    for name, links in shown.filter(["url", "photo"]).items():
        details[name] = links.map(web_link).astype("str")
    for name, sentences in shown.filter(SENTENCES).items():
        details[name] = map_distinct(sentences.astype("str"), formats.localized)
    for name, amounts in shown.filter(ROUNDED_AMOUNTS).items():
        details[name] = _rounded(amounts, amounts)
    smaller = shown[["estimate", "part_typical"]].min(axis=1)
    for name in model.parts:
        details[name] = _rounded(shown[name], smaller)
    details["part_typical"] = shown["part_typical"]

    # This is how corrections.csv names a listing that has neither link nor reference.
    unnamed = details["url"].isna() & shown["id"].isna()
    row_names = details["source"] + ":" + shown["source_row"].astype("str")
    details["source_and_row"] = row_names.where(unnamed)
    if model.line:
        details["x"] = shown[model.line.column]
    return details


def _rounded(amounts: pd.Series, scale: pd.Series) -> pd.Series:
    """Round to the place of the third digit of `scale`."""
    step = 10 ** (np.floor(np.log10(scale.where(scale > 0))) - 2)
    return (amounts / step).round() * step


def _columns(table: pd.DataFrame) -> dict[str, list[object]]:
    """Each column that has any value, as a list that JSON can hold."""
    columns = {}
    for name, column in table.dropna(axis="columns", how="all").items():
        values = pa.array(column, from_pandas=True)
        if pa.types.is_timestamp(values.type):
            values = values.cast(pa.date32()).cast(pa.string())
        elif pa.types.is_floating(values.type):
            values = pc.round(values, 5)  # about a metre, in degrees
        elif pa.types.is_large_string(values.type) and name not in ("url", "photo"):
            values = pc.utf8_slice_codeunits(values, 0, MOST_CHARACTERS)
        columns[name] = values.to_pylist()
    return columns


def _thinned(history: pd.DataFrame) -> pd.DataFrame:
    """Of each fit, enough steps to draw the descent's quick start and its slow end."""
    kept = []
    for _, steps in history.groupby("model"):
        early = np.geomspace(1, len(steps), DESCENT_POINTS)
        even = np.linspace(1, len(steps), DESCENT_POINTS)
        kept.extend(steps.index[np.unique(np.r_[early, even].round().astype(int)) - 1])
    return history.loc[kept]
