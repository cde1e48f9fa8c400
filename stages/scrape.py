"""Collects listings from sites and files.

They stay raw text, so that a better parser also repairs the past. No other stage sees the
network, the clock or the history.
"""

import logging
from datetime import datetime

from babel import Locale
from msgspec.structs import replace

from stages.crawl.scheduler import Site, refresh_sites
from stages.extract.reader import PageReader
from stages.files.raw_table import stack
from stages.files.source_files import LocalFile, read_files
from stages.history.clock import Calendar
from stages.history.database import open_history
from stages.history.exports import record_exports
from stages.history.loading import load_history
from stages.history.store import HistoryStore
from stages.spec.errors import FairAskError, UsageError
from stages.spec.health import Health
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
    layouts: dict[str, SourceLayout] = {}
    history, due_times, max_age = load_history([]), [], settings.max_age_seconds()

    # These come first, so that today's listings are on record whatever fails later.
    if tracked := [s for s in sources if isinstance(s, SiteSource) or s.history]:
        now = datetime.fromtimestamp(context.now).astimezone().isoformat(timespec="microseconds")
        with open_history(context.history, verify=True) as db:
            calendar = Calendar(db, now)
            stores = {s.name: HistoryStore(db, calendar, s, market, readers) for s in tracked}
            sites = [
                Site(source, readers[source.name], stores[source.name], context)
                for source in tracked
                if isinstance(source, SiteSource)
            ]
            refresh_sites(sites, context, max_age)
            due_times = [site.due_at(max_age) for site in sites]
            for source in tracked:
                store = stores[source.name]
                if isinstance(source, FileSource):
                    record_exports(source, readers[source.name], store, context.folder)
                    # An export that stops changing must be looked at again, to be found stale.
                    due_times.append(0 if store.state.failure else context.now + max_age)
                layouts[source.name] = _layout(source, store.state.layout)
            history = load_history(list(stores.values()))

    files: dict[str, LocalFile] = {}  # by name, so that overlapping globs read a file once
    for source in sources:
        if isinstance(source, FileSource) and not source.history:
            for file in read_files(source, readers[source.name], context.folder):
                files[file.name] = file
                layouts[file.name] = _layout(source, file.layout)
    listings = stack(history.listings + [f.rows.assign(source=f.name) for f in files.values()])
    if listings.empty:
        failures = [
            f"{name}: {s.failure}." for name, s in history.health.sources.items() if s.failure
        ]
        raise FairAskError("\n".join(failures) or "The sources hold no listings.")
    _log(layouts, history.health)
    return {
        "listings.parquet": listings,
        "first_read.parquet": stack(history.first_read),
        "events.parquet": history.events,
        "sources.json": layouts,
        "seen.parquet": history.seen,
        "health.json": history.health,
        EXPIRES: min(due_times, default=None),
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


def _log(layouts: dict[str, SourceLayout], health: Health) -> None:
    """Say which columns were taken, once for all files that agree, and what went wrong."""
    by_columns: dict[str, list[str]] = {}
    for name, layout in layouts.items():
        taken = ", ".join(f"{to} = '{header}'" for to, header in layout.columns.items())
        by_columns.setdefault(taken, []).append(name)
    for taken, (name, *others) in by_columns.items():
        if taken:
            log.info("%s%s: %s", name, f" and {len(others)} more" if others else "", taken)
    for name, source in health.sources.items():
        for warning in source.warnings:
            log.warning("%s: %s.", name, warning)
        if source.failure:
            fallback = f" Using its listings of {source.last_good}." if source.last_good else ""
            log.error("%s: %s.%s", name, source.failure, fallback)
