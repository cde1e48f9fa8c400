"""Judges each price against its estimate, and writes the report, its tables and the news."""

import numpy as np
import pandas as pd

from stages.history.availability import ON_OFFER, listing_status
from stages.models.valuation.summary import ModelSummary
from stages.models.valuation.verdicts import verdicts
from stages.render.digest_items import news
from stages.render.formats import Formats
from stages.render.metrics import measure
from stages.render.payload import ADJUSTED, COMPARABLES
from stages.render.report_page import report_page
from stages.spec.columns import out_of_the_way
from stages.spec.health import Health
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import Watch, Yields
from stages.spec.source_summary import SourceChecks
from stages.spec.stage import Outputs
from stages.trends.overview import market_trends
from stages.trends.rental_yields import summarise_yields, with_yields

FIRST_COLUMNS = [
    "row", "url", "title", "price", "area", "estimate", "low", "high", "line_estimate", "verdict",
    "gap", "bargain_rank",
]  # fmt: skip


def report(
    listings: pd.DataFrame,
    estimates: pd.DataFrame,
    model: ModelSummary,
    cost_history: pd.DataFrame,
    market: MarketProfile,
    rejected: pd.DataFrame,
    blanked: pd.DataFrame,
    sources: dict[str, SourceLayout],
    source_checks: SourceChecks,
    changes: pd.DataFrame,
    spells: pd.DataFrame,
    seen: pd.DataFrame,
    health: Health,
    replay: pd.DataFrame,
    rents: pd.DataFrame | None,
    watch: Watch | None,
    yields: Yields,
) -> Outputs:
    formats = Formats(market)
    estimates = _publishable(estimates, listings)
    status = listing_status(listings, spells, seen, health.checked_on)
    valuations = _valuations(listings, estimates, status)
    yield_summary = None
    if rents is not None:
        valuations = with_yields(valuations, listings["home_group"], rents, yields)
        yield_summary = summarise_yields(valuations, yields)
    trends = market_trends(valuations, changes, spells, replay)
    warnings = source_checks.warnings + market.warnings + model.warnings
    metrics = measure(valuations, rejected, list(sources), health, model.newest, warnings, formats)
    page = report_page(
        valuations,
        changes,
        blanked,
        source_checks,
        cost_history,
        metrics,
        model,
        market,
        watch,
        trends,
        yield_summary,
    )
    return {
        "valuations.csv": _for_spreadsheets(valuations, estimates),
        "report.html": page,
        "metrics.json": metrics,
        "changes.csv": changes.drop(columns="event"),
        "market.csv": trends.periods.table,
        "news.json": news(changes, valuations, health.checked_on, metrics.sources, watch, formats),
    }


def _publishable(estimates: pd.DataFrame, listings: pd.DataFrame) -> pd.DataFrame:
    """Blank the estimates that a feed forbids showing, and the figures that would reveal them."""
    if "hide_estimate" not in listings:
        return estimates
    home = listings["home_id"]
    is_hidden = home.isin(home[listings["hide_estimate"].eq(True)])  # at every broker
    estimates = estimates.mask(is_hidden, axis=0)
    # An adjusted price is the comparable's price times the ratio of the two homes' estimates.
    for comparable, adjusted in zip(COMPARABLES, ADJUSTED, strict=True):
        cites_hidden = estimates[comparable].isin(np.flatnonzero(is_hidden))
        estimates[adjusted] = estimates[adjusted].mask(cites_hidden)
    return estimates


def _valuations(
    listings: pd.DataFrame, estimates: pd.DataFrame, status: pd.DataFrame
) -> pd.DataFrame:
    """All that is known about each listing. Comparables are named by `row`, which counts from 1."""
    positions = estimates[COMPARABLES]
    comparables = (positions + 1).astype("Int64").where(positions >= 0)
    has_estimate = estimates["estimate"].notna()
    may_not_rank = status["availability"].ne(ON_OFFER) | ~has_estimate
    judged = verdicts(listings, estimates, may_not_rank).where(has_estimate, axis=0)
    added = pd.concat([estimates.assign(**comparables), judged, status], axis=1)
    added["row"] = np.arange(1, len(listings) + 1)

    given = listings.drop(columns=["description", "home_group"], errors="ignore")
    if "days_on_market" in given and pd.api.types.is_numeric_dtype(given["days_on_market"]):
        added["days_on_market"] = given.pop("days_on_market").fillna(added["days_on_market"])
    return pd.concat([given.rename(columns=out_of_the_way(given, added)), added], axis=1)


def _for_spreadsheets(valuations: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    amounts = estimates.select_dtypes("float").columns
    decimals = dict.fromkeys(amounts, 2) | {"gap": 4, "unusualness": 2}
    other_columns = valuations.columns.difference(FIRST_COLUMNS, sort=False)
    return valuations[[*FIRST_COLUMNS, *other_columns]].round(decimals)
