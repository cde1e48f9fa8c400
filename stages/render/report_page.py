"""Chooses what report.html shows."""

from typing import Any

import pandas as pd

from stages.models.valuation.negotiation import bargaining
from stages.models.valuation.summary import ModelSummary
from stages.models.valuation.verdicts import RANKING_RULE
from stages.render.digest_items import watch_matches
from stages.render.formats import Formats
from stages.render.metrics import Metrics
from stages.render.payload import listing_keys, payload, select
from stages.render.templating import render
from stages.render.wording import facts_in_words, home_names, market_title, records, source_label
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import Watch
from stages.spec.source_summary import SourceChecks
from stages.trends.overview import Trends
from stages.trends.rental_yields import YieldSummary

MOST_RANKED = 40  # eight are shown, and the others replace those that a reader dismisses
MOST_OUTLIERS = 60
MOST_FACTS = 10  # of the typical home
YIELD_COLUMNS = [
    "rent_estimate", "rent_low", "rent_high", "gross_yield", "net_yield", "yield_rank",
    "yield_flag",
]  # fmt: skip


def report_page(
    valuations: pd.DataFrame,
    changes: pd.DataFrame,
    blanked: pd.DataFrame,
    source_checks: SourceChecks,
    cost_history: pd.DataFrame,
    metrics: Metrics,
    model: ModelSummary,
    market: MarketProfile,
    watch: Watch | None,
    trends: Trends,
    yields: YieldSummary | None,
) -> str:
    if not yields:  # any columns of these names are then the user's own, in unknown units
        valuations = valuations.drop(columns=YIELD_COLUMNS, errors="ignore")
    shown = select(valuations)
    shown = shown.assign(
        **bargaining(valuations),
        key=listing_keys(shown),
        watch=watch_matches(shown, watch) if watch else None,
    )
    last_refresh = max(filter(None, (source.last_good for source in metrics.sources)), default=None)
    formats = Formats(market)
    return render(
        "report.html",
        market,
        title=market_title(valuations, market),
        metrics=metrics,
        model=model,
        typical_home=facts_in_words(model.pays.typical_home[:MOST_FACTS], formats),
        shown_count=len(shown),
        bargains=_ranked(shown, "bargain_rank"),
        overpriced=_ranked(shown, "overpriced_rank"),
        ranking_rule=RANKING_RULE,
        trends=trends,
        periods=records(trends.periods.table),
        yields=yields,
        best_yields=_ranked(shown, "yield_rank") if yields else [],
        outliers=_named(shown.dropna(subset="outlier").head(MOST_OUTLIERS)),
        blanked=list(blanked.value_counts(["column", "reason"]).items()),
        source_summaries={source_label(one.source): one for one in source_checks.sources},
        availability=valuations["availability"].value_counts().to_dict(),
        last_refresh=last_refresh,
        has_changes=not changes.empty,
        has_map=shown["latitude"].count() >= 2,
        has_linear_descent=cost_history["model"].eq("linear").any(),
        payload=payload(valuations, shown, changes, cost_history, model, last_refresh, formats),
    )


def _ranked(listings: pd.DataFrame, rank: str) -> list[dict[str, Any]]:
    return _named(listings.loc[listings[rank].dropna().nsmallest(MOST_RANKED).index])


def _named(listings: pd.DataFrame) -> list[dict[str, Any]]:
    return records(listings.assign(name=home_names(listings)))
