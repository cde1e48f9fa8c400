"""Stage 1: collect listings from sites and files, as raw text, so that a better parser repairs
the past. No other stage sees the network, the clock or the history."""

import logging
from contextlib import nullcontext
from datetime import date, datetime
from typing import Any

from babel import Locale
from msgspec.structs import replace

from stages.crawl.scheduler import Site, refresh_sites
from stages.extract.reader import PageReader
from stages.files.raw_table import stack
from stages.files.source_files import LocalFile, read_files
from stages.history.database import open_history
from stages.history.exports import record_exports
from stages.history.health import State
from stages.history.loading import load_history
from stages.history.store import HistoryStore
from stages.spec.errors import FairAskError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.settings import FileSource, Market, ScrapeSettings, SiteSource, Source
from stages.spec.stage import EXPIRES, Outputs, RunContext
from stages.spec.user_files import load_function

log = logging.getLogger(__name__)


def scrape(
    *, settings: ScrapeSettings, market: Market, sources: list[Source], context: RunContext
) -> Outputs:
    _check_codes(market)
    readers = {source.name: _reader(source, market, context) for source in sources}
    remembered = [s for s in sources if isinstance(s, SiteSource) or s.history]
    at = datetime.fromtimestamp(context.now).astimezone().isoformat(timespec="microseconds")

    # Sites come first: whatever fails later, today's listings are on record.
    with open_history(context.history, verify=True) if remembered else nullcontext() as db:
        stores = {
            source.name: HistoryStore(db, source.name, readers) for source in remembered if db
        }
        sites = [
            Site(s, readers[s.name], stores[s.name])
            for s in remembered
            if isinstance(s, SiteSource)
        ]
        expires = refresh_sites(sites, context, settings.max_age_seconds(), at)
        for source in remembered:
            if isinstance(source, FileSource):
                name = source.name
                record_exports(source, readers[name], stores[name], context.folder, at)
        loaded = load_history(list(stores.values()), at[:10])

    layouts = {s.name: _layout(s, stores[s.name].state.layout) for s in remembered}
    files: dict[str, LocalFile] = {}  # by name, so that overlapping globs read a file once
    for source in sources:
        if isinstance(source, FileSource) and not source.history:
            for file in read_files(source, readers[source.name], context.folder):
                files[file.name] = file
                layouts[file.name] = _layout(source, file.layout)
    listings = stack(loaded.listings + [f.rows.assign(source=f.name) for f in files.values()])

    health = {name: _health(store.state, at) for name, store in stores.items()}
    _tell(layouts, health, anything=not listings.empty)
    return {
        "listings.parquet": listings,
        "first_read.parquet": stack(loaded.first_read),
        "events.parquet": loaded.events,
        "sources.json": layouts,
        "seen.parquet": loaded.seen,
        "health.json": {"checked_on": at[:10] if health else None, "sources": health},
        EXPIRES: 0 if any(source["failure"] for source in health.values()) else expires,
    }


def _check_codes(market: Market) -> None:
    if market.country and market.country not in Locale("en").territories:
        raise UsageError(f"market.country: '{market.country}' is no ISO code, such as BR or DE.")
    if market.currency and market.currency not in Locale("en").currencies:
        raise UsageError(f"market.currency: '{market.currency}' is no ISO code, such as EUR.")


def _reader(source: Source, market: Market, context: RunContext) -> PageReader:
    parser = load_function(source.parser, context.folder) if source.parser else None
    return PageReader(market.country, source.selectors, parser)


def _layout(source: Source, found: SourceLayout) -> SourceLayout:
    kind = "site" if isinstance(source, SiteSource) else "file"
    return replace(found, kind=kind, price_multiplier=source.price_multiplier, deal=source.deal)


def _health(state: State, at: str) -> dict[str, Any]:
    """By the day, so that a second look on one day does not even rewrite the report."""
    last_good = state.last_good and state.last_good[:10]
    age = date.fromisoformat(at[:10]) - date.fromisoformat(last_good or at[:10])
    return {
        "last_good": last_good,
        "age_days": age.days if last_good else None,
        "failure": state.failure,
        "warnings": state.warnings,
    }


def _tell(layouts: dict[str, SourceLayout], health: dict[str, Any], anything: bool) -> None:
    failures = [f"{name}: {one['failure']}." for name, one in health.items() if one["failure"]]
    if not anything:
        raise FairAskError("\n".join(failures) or "The sources hold no listings.")
    by_columns: dict[str, list[str]] = {}
    for name, layout in layouts.items():
        taken = ", ".join(f"{to} = '{header}'" for to, header in layout.columns.items())
        by_columns.setdefault(taken, []).append(name)
    for taken, (name, *others) in by_columns.items():
        if taken:
            log.info("%s%s: %s", name, f" and {len(others)} more" if others else "", taken)
    for name, one in health.items():
        for warning in one["warnings"]:
            log.warning("%s: %s.", name, warning)
        if one["failure"]:
            since = one["last_good"] and f" Using its listings of {one['last_good']}."
            log.error("%s: %s.%s", name, one["failure"], since or "")
