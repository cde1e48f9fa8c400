"""report/metrics.json: the figures of the report, and how they are worked out."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
from msgspec import Struct, structs

from stages.history.availability import ON_OFFER
from stages.models.valuation.accuracy import Accuracy, accuracy, accuracy_by
from stages.models.valuation.summary import FEW_HOMES
from stages.render.formats import Formats
from stages.render.wording import source_label
from stages.spec.health import Health, SourceHealth

PRICE_TIERS = 5
FEWEST_IN_TIER = 10  # a median error of fewer homes is mostly noise


class MarketFigures(Struct):
    """The medians count each home once, and leave out those that are gone or suspect."""

    listings: int
    homes: int
    homes_on_offer: int
    gone: int
    outliers: int

    bargains: int
    overpriced: int
    median_price: float | None
    median_area: float | None
    median_price_per_area: float | None


class Scores(Struct):
    model: Accuracy
    linear: Accuracy
    line: Accuracy
    baseline: Accuracy
    without_suspects: Accuracy  # the model, on the prices that are not marked as mistakes
    newest: Accuracy | None  # the model on later listings, having learned only from earlier ones


class GroupAccuracy(Accuracy):
    group: str


class SourceFigures(SourceHealth, frozen=True, kw_only=True):
    source: str
    label: str
    kept: int
    rejected: int
    rents: int  # of the rejected rows: they are no sales, but yields are learned from them
    unpriced: int
    outliers: int


class Metrics(Struct):
    headline: list[str]
    checked_on: str | None
    warnings: list[str]
    market: MarketFigures
    accuracy: Scores
    by_tier: list[GroupAccuracy]
    by_neighborhood: list[GroupAccuracy]
    sources: list[SourceFigures]
    rejected: dict[str, int]  # reason -> rows


def measure(
    valuations: pd.DataFrame,
    rejected: pd.DataFrame,
    sources: list[str],
    health: Health,
    newest: Accuracy | None,
    warnings: list[str],
    formats: Formats,
) -> Metrics:
    market, scores = _market_figures(valuations), _scores(valuations, newest)
    by_source = _source_figures(valuations, rejected, sources, health)
    return Metrics(
        headline=[_market_sentence(market, formats), _trust_sentence(scores, formats)],
        checked_on=health.checked_on,
        warnings=[
            _without_folders(text, by_source) for text in _source_warnings(by_source) + warnings
        ],
        market=market,
        accuracy=scores,
        by_tier=_scores_by(_price_tiers(valuations["estimate"], formats), valuations),
        by_neighborhood=_scores_by(valuations["neighborhood"], valuations),
        sources=by_source,
        rejected=rejected["reason"].value_counts().to_dict(),
    )


def _market_figures(valuations: pd.DataFrame) -> MarketFigures:
    home = valuations["home_id"]
    is_gone = valuations["presence"].eq("gone")
    is_suspect = valuations["verdict"].eq("suspect")
    is_counted = ~is_gone & ~is_suspect & ~home.mask(is_gone).duplicated()
    price, area = valuations["price"][is_counted], valuations["area"][is_counted]
    return MarketFigures(
        listings=len(valuations),
        homes=home.nunique(),
        homes_on_offer=home[valuations["availability"].eq(ON_OFFER)].nunique(),
        gone=int(is_gone.sum()),
        outliers=valuations["outlier"].count(),
        bargains=valuations["bargain_rank"].count(),
        overpriced=valuations["overpriced_rank"].count(),
        median_price=_median(price),
        median_area=_median(area),
        median_price_per_area=_median(price / area),
    )


def _median(values: pd.Series) -> float | None:
    return values.median() if values.count() else None


def _scores(valuations: pd.DataFrame, newest: Accuracy | None) -> Scores:
    """Outliers are scored too: dropping them first would flatter the figures."""
    price = valuations["price"]
    estimates = valuations["estimate"], valuations["low"], valuations["high"]
    return Scores(
        model=accuracy(price, *estimates),
        linear=accuracy(price, valuations["linear_estimate"]),
        line=accuracy(price, valuations["line_estimate"]),
        baseline=accuracy(price, valuations["baseline_estimate"]),
        without_suspects=accuracy(price.mask(valuations["verdict"].eq("suspect")), *estimates),
        newest=newest,
    )


def _scores_by(groups: pd.Series, valuations: pd.DataFrame) -> list[GroupAccuracy]:
    columns = (valuations[name] for name in ("price", "estimate", "low", "high"))
    return accuracy_by(groups, *columns).to_dict("records")


def _price_tiers(estimates: pd.Series, formats: Formats) -> pd.Series:
    """By estimate, since tiers by price show a bias that is only regression to the mean."""
    count = min(PRICE_TIERS, max(1, estimates.count() // FEWEST_IN_TIER))
    quantiles = estimates.quantile(np.arange(1, count) / count)
    edges = sorted({float(f"{quantile:.3g}") for quantile in quantiles})
    words = [formats.money(edge) for edge in edges]
    spans = [f"{low} to {high}" for low, high in pairwise(words)]
    labels = [f"Up to {words[0]}", *spans, f"Over {words[-1]}"] if words else ["All"]
    return pd.cut(estimates, [-np.inf, *edges, np.inf], labels=labels)


def _source_figures(
    valuations: pd.DataFrame, rejected: pd.DataFrame, sources: list[str], health: Health
) -> list[SourceFigures]:
    source = valuations["source"]
    kept, set_aside = source.value_counts(), rejected["source"].value_counts()
    rents = rejected["source"][rejected["reason"].eq("other deal: rent")].value_counts()
    unpriced = source[valuations["price"].isna()].value_counts()
    outliers = source[valuations["outlier"].notna()].value_counts()
    return [
        SourceFigures(
            source=name,
            label=source_label(name),
            kept=kept.get(name, 0),
            rejected=set_aside.get(name, 0),
            rents=rents.get(name, 0),
            unpriced=unpriced.get(name, 0),
            outliers=outliers.get(name, 0),
            **structs.asdict(health.sources.get(name, SourceHealth())),
        )
        for name in sources
    ]


def _source_warnings(sources: list[SourceFigures]) -> list[str]:
    warnings = []
    for source in sources:
        if source.failure:
            warnings.append(f"{source.label} is stale: {source.failure}.")
        warnings += [f"{source.label}: {warning}." for warning in source.warnings]
    return warnings


def _without_folders(warning: str, sources: list[SourceFigures]) -> str:
    """Drop folders from file names, as the report may be shared. Quoted settings keep theirs."""
    for source in sources:
        unquoted_name = rf"(?<!\S){re.escape(source.source)}(?=[:,.]?(?:\s|$))"
        warning = source.label.join(re.split(unquoted_name, warning))
    return warning


def _market_sentence(market: MarketFigures, f: Formats) -> str:
    sentence = f"{f.number(market.listings)} listings, median {f.money(market.median_price)}"
    if market.bargains or market.overpriced:
        sentence += f"; {f.number(market.bargains)} on offer below their range"
        sentence += f", {f.number(market.overpriced)} above"
    return f"{sentence}."


def _trust_sentence(scores: Scores, f: Formats) -> str:
    """The test on later listings leads where it exists, since a user values homes not yet seen."""
    if scores.model["rows"] < FEW_HOMES:
        prices = scores.model["rows"]
        return f"With only {prices} prices to learn from, take every estimate as a rough guess."
    score, method = scores.model, "judged with each home's own price hidden"
    if scores.newest and scores.newest["rows"] >= FEW_HOMES:
        score, method = scores.newest, "judged on later listings with only what was known before"
    return (
        f"Half of the estimates are within {f.percent(score['mdape'], 1)} of the real price, "
        f"and {f.percent(score['coverage'])} of prices fall inside their range, {method}."
    )
