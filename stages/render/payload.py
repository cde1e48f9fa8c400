"""Packs the listings for the report's scripts, column by column."""

import base64
import gzip
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.render.templating import web_link
from stages.render.wording import home_names

ALL_SHOWN_UP_TO = 25_000
SELECTION = 4000  # of a larger market; their comparables come along
MOST_CHARACTERS = 200
COMPARABLES = [f"comparable_{n}" for n in range(1, 6)]
ADJUSTED = [f"adjusted_{n}" for n in range(1, 6)]
ESTIMATES = ["estimate", "low", "high", "estimate_today", "line_estimate"]
FACTS = [
    "row", "id", "price", "price_kind", "area", "lot_area", "rooms", "bedrooms", "bathrooms",
    "parking", "floor", "year_built", "monthly_fee", "property_type", "address", "neighborhood",
    "city", "postal_code", "latitude", "longitude", "date", "status", "verdict", "bargain_rank",
    "outlier", "caveat", "flag", "presence", "days_on_market", "days_at_least",
]  # fmt: skip


def select(valuations: pd.DataFrame) -> pd.DataFrame:
    """Every listing or, of very many, the best ranked and an even sample of the rest."""
    if len(valuations) <= ALL_SHOWN_UP_TO:
        return valuations
    ranks = valuations[["bargain_rank", "overpriced_rank"]].astype("float64")
    priority = np.random.default_rng(0).random(len(valuations))
    priority[ranks.le([SELECTION // 8, SELECTION // 40]).any(axis=1)] = -1
    return valuations.iloc[np.sort(np.argpartition(priority, SELECTION)[:SELECTION])]


def payload(
    valuations: pd.DataFrame,
    shown: pd.DataFrame,
    changes: pd.DataFrame,
    cost_history: pd.DataFrame,
    model: dict[str, Any],
) -> str:
    """Compressed JSON in base64, in which no listing's text can end a script."""
    cited = np.setdiff1d(shown[COMPARABLES].stack().dropna().unique(), shown["row"]).astype(int)
    homes = pd.concat([shown, valuations.iloc[cited - 1]], ignore_index=True)
    own = shown[[*ESTIMATES, *model["parts"], *ADJUSTED]]
    columns = {
        **{name: homes[name] for name in FACTS},
        **dict((own.round() if shown["estimate"].median() > 1000 else own).items()),
        **dict(shown[COMPARABLES].items()),
        "name": home_names(homes),
        "url": homes["url"].map(web_link).astype("str"),
        "home": pd.Series(pd.factorize(homes["home_id"])[0]),
    }
    if model["line"]:
        columns["x"] = shown[model["line"]["column"]]
    home_numbers = dict(zip(homes["home_id"].astype("str"), columns["home"], strict=True))
    told = changes.assign(home=changes["home_id"].map(home_numbers)).dropna(subset="home")
    data = {
        "shown": len(shown),
        "homes": {name: _plain(column) for name, column in columns.items() if column.notna().any()},
        "changes": {
            n: _plain(told[n]) for n in ("home", "date", "change", "old_price", "new_price")
        },
        "descent": {name: column.tolist() for name, column in _thinned(cost_history).items()},
        "model": {key: model[key] for key in ("line", "parts", "meaning", "pays")},
    }
    return base64.b64encode(gzip.compress(msgspec.json.encode(data), 4, mtime=0)).decode()


def _plain(column: pd.Series) -> list[Any]:
    values = pa.array(column, from_pandas=True)
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.date32()).cast(pa.string())
    elif pa.types.is_floating(values.type):
        values = pc.round(values, 5)
    elif pa.types.is_large_string(values.type) and column.name != "url":
        values = pc.utf8_slice_codeunits(values, 0, MOST_CHARACTERS)
    return values.to_pylist()


def _thinned(history: pd.DataFrame, points: int = 200) -> pd.DataFrame:
    """Enough steps to draw the descent's quick start and its slow end."""
    if history.empty:
        return history
    quick, slow = np.geomspace(1, len(history), points), np.linspace(1, len(history), points)
    return history.iloc[np.unique(np.r_[quick, slow].round().astype(int)) - 1]
