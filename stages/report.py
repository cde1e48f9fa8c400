"""Stage 7: judge each price against its estimate, and write it all down for people."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from stages.models.valuation.accuracy import accuracy, accuracy_by
from stages.models.valuation.verdicts import verdicts
from stages.render.digest_items import news, recent_changes
from stages.render.formats import Formats
from stages.render.payload import COMPARABLES
from stages.render.report_page import report_page
from stages.render.wording import headline, source_label
from stages.spec.columns import KEY, out_of_the_way
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import Watch
from stages.spec.stage import Outputs

LEADING = [
    "row", "url", "title", "price", "area", "estimate", "low", "high", "line_estimate", "verdict",
    "gap", "bargain_rank",
]  # fmt: skip
PRICE_TIERS = 5


def report(
    listings: pd.DataFrame,
    estimates: pd.DataFrame,
    model: dict[str, Any],
    cost_history: pd.DataFrame,
    market: MarketProfile,
    rejected: pd.DataFrame,
    sources: dict[str, SourceLayout],
    changes: pd.DataFrame,
    spells: pd.DataFrame,
    seen: pd.DataFrame,
    health: dict[str, Any],
    blanked: pd.DataFrame | None = None,
    watch: Watch | None = None,
) -> Outputs:
    formats = Formats(market)
    today = health["checked_on"]
    valuations = _valuations(listings, estimates, _standing(listings, spells, seen, today))
    recent = recent_changes(changes, valuations, today)

    figures, scores = _market_figures(valuations), _scores(valuations)
    by_source = _by_source(valuations, rejected, sources, health)
    metrics = {
        "headline": headline(figures, scores["model"], formats),
        "checked_on": today,
        "warnings": _source_warnings(by_source) + market.warnings + model["warnings"],
        "market": figures,
        "accuracy": scores | {"newest": model["newest"]},
        "by_tier": _scores_by(_tiers(valuations["estimate"], formats), valuations),
        "by_neighborhood": _scores_by(valuations["neighborhood"], valuations),
        "sources": by_source,
        "rejected": rejected["reason"].value_counts().to_dict(),
    }
    return {
        "valuations.csv": _for_spreadsheets(valuations),
        "report.html": report_page(
            valuations, changes, recent, cost_history, metrics, model, market
        ),
        "metrics.json": metrics,
        "changes.csv": changes.drop(columns="event"),
        "news.json": news(changes, valuations, today, by_source, watch, formats),
    }


def _standing(
    listings: pd.DataFrame, spells: pd.DataFrame, seen: pd.DataFrame, today: str | None
) -> pd.DataFrame:
    """Whether each listing is still on the market today, and for how long its home has been."""
    rows = listings.loc[listings["first_seen"].notna(), [*KEY, "home_id", "status", "gone_on"]]
    rows = rows.join(seen.set_index(KEY), on=KEY).join(spells.set_index("home_id"), on="home_id")
    presence = pd.Series("listed", rows.index, "str")
    presence = presence.mask(rows["unconfirmed"].eq(True), "unconfirmed")
    last_seen = pd.to_datetime(rows["last_seen"])
    until = rows["gone_on"].fillna(last_seen.mask(presence == "listed", pd.Timestamp(today)))
    days = (until.groupby(rows["home_id"]).transform("max") - rows["since"]).dt.days
    standing = {
        "presence": presence.mask(rows["gone_on"].notna(), "gone"),
        "last_seen": last_seen,
        "days_on_market": days.astype("float64").mask(rows["status"].eq("sold")),
        **rows[["days_at_least", "price_cuts", "first_price"]],
    }
    return pd.DataFrame(standing).reindex(listings.index)


def _valuations(
    listings: pd.DataFrame, estimates: pd.DataFrame, standing: pd.DataFrame
) -> pd.DataFrame:
    """All that is known about each listing. Comparables are named by `row`, which counts from 1."""
    off_market = standing["presence"].isin(["gone", "unconfirmed"])
    off_market |= _taken_elsewhere(listings, standing)
    comparables = (estimates[COMPARABLES] + 1).astype("Int64").where(estimates[COMPARABLES] >= 0)
    found = pd.concat(
        [estimates.assign(**comparables), verdicts(listings, estimates, off_market), standing],
        axis=1,
    ).assign(row=np.arange(1, len(listings) + 1))
    given = listings.drop(columns="description")
    if "days_on_market" in given and pd.api.types.is_numeric_dtype(given["days_on_market"]):
        found["days_on_market"] = given.pop("days_on_market").fillna(found["days_on_market"])
    return pd.concat([given.rename(columns=out_of_the_way(given, found)), found], axis=1)


def _taken_elsewhere(listings: pd.DataFrame, standing: pd.DataFrame) -> pd.Series:
    """Listings of a home that another broker, during their time, has shown as sold or reserved."""
    status = listings["status"]
    is_taken = status.eq("sold") | (status.eq("pending") & standing["presence"].eq("listed"))
    taken_on = standing["last_seen"].where(is_taken).dropna().groupby(listings["home_id"]).max()
    return listings["first_seen"] <= taken_on.reindex(listings["home_id"]).to_numpy()


def _for_spreadsheets(valuations: pd.DataFrame) -> pd.DataFrame:
    amounts = valuations.filter(
        regex=r"^(part_|adjusted_\d$|(\w+_)?estimate$|(estimate|low|high)(_today)?$)"
    )
    decimals = dict.fromkeys(amounts, 2) | {"gap": 4, "unusualness": 2}
    return valuations[list(dict.fromkeys([*LEADING, *valuations]))].round(decimals)


def _market_figures(valuations: pd.DataFrame) -> dict[str, Any]:
    gone = valuations["presence"].eq("gone")
    current = (
        ~gone & valuations["verdict"].ne("suspect") & ~valuations["home_id"].mask(gone).duplicated()
    )
    price, area = valuations["price"][current], valuations["area"][current]
    medians = {"price": price, "area": area, "price_per_area": price / area}
    return {
        "listings": len(valuations),
        "homes": valuations["home_id"].nunique(),
        "gone": int(gone.sum()),
        "outliers": valuations["outlier"].count(),
        "bargains": valuations["bargain_rank"].count(),
        "overpriced": valuations["overpriced_rank"].count(),
        **{f"median_{name}": x.median() if x.count() else None for name, x in medians.items()},
    }


def _scores(valuations: pd.DataFrame) -> dict[str, Any]:
    """Outliers are scored too: dropping them first would flatter the figures."""
    price, *estimate_and_range = (valuations[name] for name in ("price", "estimate", "low", "high"))
    others = ("linear", "line", "baseline")
    return {
        "model": accuracy(price, *estimate_and_range),
        **{name: accuracy(price, valuations[f"{name}_estimate"]) for name in others},
    }


def _scores_by(groups: pd.Series, valuations: pd.DataFrame) -> list[dict[str, Any]]:
    columns = (valuations[name] for name in ("price", "estimate", "low", "high"))
    return accuracy_by(groups, *columns).to_dict("records")


def _tiers(estimates: pd.Series, formats: Formats) -> pd.Series:
    """By estimate, since tiers by price show a bias that is only regression to the mean."""
    count = min(PRICE_TIERS, max(1, len(estimates) // 10))
    edges = sorted({float(f"{x:.3g}") for x in estimates.quantile(np.arange(1, count) / count)})
    words = [formats.money(edge) for edge in edges]
    spans = [f"{low} to {high}" for low, high in pairwise(words)]
    labels = [f"Up to {words[0]}", *spans, f"Over {words[-1]}"] if words else ["All"]
    return pd.cut(estimates, [-np.inf, *edges, np.inf], labels=labels)


def _by_source(
    valuations: pd.DataFrame,
    rejected: pd.DataFrame,
    sources: dict[str, SourceLayout],
    health: dict[str, Any],
) -> list[dict[str, Any]]:
    source = valuations["source"]
    counts = {
        "kept": source.value_counts(),
        "rejected": rejected["source"].value_counts(),
        "unpriced": source[valuations["price"].isna()].value_counts(),
        "outliers": source[valuations["outlier"].notna()].value_counts(),
    }
    untracked: dict[str, Any] = {
        "last_good": None,
        "age_days": None,
        "failure": None,
        "warnings": [],
    }
    return [
        {
            "source": name,
            "label": source_label(name),
            **{what: int(count.get(name, 0)) for what, count in counts.items()},
            **health["sources"].get(name, untracked),
        }
        for name in sources
    ]


def _source_warnings(by_source: list[dict[str, Any]]) -> list[str]:
    warnings = []
    for source in by_source:
        if source["failure"]:
            warnings.append(f"{source['label']} is stale: {source['failure']}.")
        warnings += [f"{source['label']}: {warning}." for warning in source["warnings"]]
    # The report gets forwarded, and an address's query may hold a key.
    return [re.sub(r"(https?://[^\s?]+)\?[^\s,`]*", r"\1", warning) for warning in warnings]
