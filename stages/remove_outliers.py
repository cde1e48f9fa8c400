"""Says in `outlier` why a row must not shape the fit, and in `suspect` why it must not rank.

No row is dropped: each is still valued and scored.
"""

import logging

import pandas as pd

from stages.checks.contradictions import contradictions
from stages.checks.far_off_groups import check_sets
from stages.checks.outliers import far_from_the_mean, implausible_prices, price_gaps
from stages.checks.source_figures import describe_source, summarize_sources
from stages.checks.unlikely_areas import unlikely_areas
from stages.spec.errors import FairAskError
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import OutlierSettings
from stages.spec.source_summary import SourceChecks
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)

LISTED = ["source", "source_row", "id", "url", "price", "area", "outlier"]
MOST_SOURCES_SHOWN = 10
DEFAULT_THRESHOLDS = {"robust": 4, "zscore": 3}  # in deviations


def remove_outliers(
    listings: pd.DataFrame, market: MarketProfile, settings: OutlierSettings
) -> Outputs:
    priced = listings[listings["price"].notna()]
    if priced.empty:
        raise FairAskError(
            "No listing has a price, so there is nothing to learn from. "
            "See clean/blanked.csv and clean/rejected.csv for what could not be read."
        )

    # Whole sources and types come first, so that single rows are compared with sound ones only.
    suspect = pd.Series(None, listings.index, "str")
    outlier = suspect.copy()
    findings = check_sets(priced, market, settings.trust)
    for finding in findings:
        suspect[finding.rows] = finding.reason
        if not finding.shapes_fit:
            outlier[finding.rows] = finding.reason
            priced = priced.drop(finding.rows)

    threshold = settings.threshold or DEFAULT_THRESHOLDS.get(settings.method, 0)
    gaps = price_gaps(priced, settings.trust)
    wrong = contradictions(priced, gaps, market)
    if settings.method == "robust":
        wrong = wrong.combine_first(implausible_prices(priced, gaps, threshold))
    # An area that is merely unlikely still shapes the fit: many such homes are old, large and real.
    suspect = suspect.fillna(wrong).fillna(unlikely_areas(priced, gaps))
    if len(wrong) < len(priced) / 2:  # otherwise too little would be left to learn from
        outlier = outlier.fillna(wrong)
    if settings.method == "zscore":
        outlier = outlier.fillna(far_from_the_mean(priced, threshold))
    elif settings.method == "none":
        outlier[:] = None
    if outlier[priced.index].notna().all():
        raise FairAskError(
            f"remove_outliers.threshold: all {len(priced):,} priced listings count as outliers. "
            "Raise the threshold, or remove it."
        )

    listings = listings.assign(outlier=outlier, suspect=suspect)
    outliers = listings.loc[outlier.notna(), LISTED].rename(columns={"outlier": "reason"})
    warnings = [finding.warning for finding in findings]
    checks = SourceChecks(sources=summarize_sources(listings), warnings=warnings)
    _log(checks, len(outliers))
    return {"listings.parquet": listings, "outliers.csv": outliers, "sources.json": checks}


def _log(checks: SourceChecks, outliers: int) -> None:
    for source in checks.sources[:MOST_SOURCES_SHOWN]:
        log.info(describe_source(source))
    if outliers:
        log.info(f"{outliers:,} marked as outliers; the reasons are in outliers.csv")
    for warning in checks.warnings:
        log.warning(warning)
