"""Chooses what report.html shows."""

from typing import Any

import pandas as pd

from stages.render.digest_items import NEWS_DAYS
from stages.render.payload import payload, select
from stages.render.templating import render
from stages.render.wording import home_names, market_title, records
from stages.spec.market_profile import MarketProfile

MOST_RANKED = 8
MOST_LISTED = 60
PLACE_WORDS = {"neighborhood": "neighbourhood", "postal_code": "postcode", "city": "town"}


def report_page(
    valuations: pd.DataFrame,
    changes: pd.DataFrame,
    recent: pd.DataFrame,
    cost_history: pd.DataFrame,
    metrics: dict[str, Any],
    model: dict[str, Any],
    market: MarketProfile,
) -> str:
    shown = select(valuations)
    places = model["pays"]["places"] or {"column": None, "rows": []}
    on_map = shown["latitude"].notna() & shown["presence"].ne("gone")
    return render(
        "report.html",
        market,
        title=market_title(valuations, market),
        metrics=metrics,
        model=model,
        bargains=_ranked(shown, "bargain_rank"),
        overpriced=_ranked(shown, "overpriced_rank"),
        outliers=_named(valuations.loc[valuations["outlier"].dropna().index[:MOST_LISTED]]),
        recent=_named(recent.head(MOST_LISTED)),
        change_counts=recent["change"].value_counts().to_dict(),
        news_days=NEWS_DAYS,
        has_map=on_map.sum() >= max(2, len(shown) / 10),
        places=places["rows"][:500],
        place_word=PLACE_WORDS.get(places["column"], "place"),
        shown_rows=set(shown["row"]),
        payload=payload(valuations, shown, changes, cost_history, model),
    )


def _ranked(homes: pd.DataFrame, rank: str) -> list[dict[str, Any]]:
    return _named(homes.loc[homes[rank].dropna().nsmallest(MOST_RANKED).index])


def _named(homes: pd.DataFrame) -> list[dict[str, Any]]:
    return records(homes.assign(name=home_names(homes)))
