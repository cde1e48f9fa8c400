"""Stage 1: collect listings from sites and files, as raw text, so that a better parser repairs
the past. No other stage sees the network, the clock or the history."""

import logging
from contextlib import nullcontext
from datetime import date, datetime
from typing import Any

from babel import Locale

from stages.extract.reader import PageReader
from stages.sources.database import open_history
from stages.sources.health import State
from stages.sources.history import Ledger
from stages.sources.local import LocalFile, read_export, read_files
from stages.sources.raw import stack
from stages.sources.recall import recall
from stages.sources.sites import Site, refresh_sites
from stages.spec.errors import FairAskError, UsageError
from stages.spec.settings import FileSource, Market, ScrapeSettings, SiteSource, Source
from stages.spec.stage import EXPIRES, Outputs, Outside
from stages.spec.user_files import load_function

log = logging.getLogger(__name__)


def scrape(
    *, settings: ScrapeSettings, market: Market, sources: list[Source], outside: Outside
) -> Outputs:
    _check_codes(market)
    readers = {source.name: _reader(source, market, outside) for source in sources}
    remembered = [s for s in sources if isinstance(s, SiteSource) or s.history]
    at = datetime.fromtimestamp(outside.now).astimezone().isoformat(timespec="microseconds")

    # Sites come first: whatever fails later, today's listings are on record.
    with open_history(outside.history, verify=True) if remembered else nullcontext() as db:
        ledgers = {source.name: Ledger(db, source.name, readers) for source in remembered if db}
        sites = [
            Site(s, readers[s.name], ledgers[s.name])
            for s in remembered
            if isinstance(s, SiteSource)
        ]
        expires = refresh_sites(sites, outside, settings.max_age_seconds(), at)
        for source in remembered:
            if isinstance(source, FileSource):
                _record_export(source, readers[source.name], ledgers[source.name], outside, at)
        recalled = recall(list(ledgers.values()), at[:10])

    layouts = {s.name: _layout(s, ledgers[s.name].state.layout) for s in remembered}
    files: dict[str, LocalFile] = {}  # by name, so that overlapping globs read a file once
    for source in sources:
        if isinstance(source, FileSource) and not source.history:
            for file in read_files(source, readers[source.name], outside.folder):
                files[file.name] = file
                layouts[file.name] = _layout(source, file.layout)
    listings = stack(recalled.listings + [f.rows.assign(source=f.name) for f in files.values()])

    health = {name: _health(ledger.state, at) for name, ledger in ledgers.items()}
    _tell(layouts, health, anything=not listings.empty)
    return {
        "listings.parquet": listings,
        "first_read.parquet": stack(recalled.first_read),
        "events.parquet": recalled.events,
        "sources.json": layouts,
        "seen.parquet": recalled.seen,
        "health.json": {"checked_on": at[:10] if health else None, "sources": health},
        EXPIRES: 0 if any(source["failure"] for source in health.values()) else expires,
    }


def _check_codes(market: Market) -> None:
    if market.country and market.country not in Locale("en").territories:
        raise UsageError(f"market.country: '{market.country}' is no ISO code, such as BR or DE.")
    if market.currency and market.currency not in Locale("en").currencies:
        raise UsageError(f"market.currency: '{market.currency}' is no ISO code, such as EUR.")


def _reader(source: Source, market: Market, outside: Outside) -> PageReader:
    parser = load_function(source.parser, outside.folder) if source.parser else None
    return PageReader(market.country, source.selectors, parser)


def _record_export(
    source: FileSource, reader: PageReader, ledger: Ledger, outside: Outside, at: str
) -> None:
    reading, ledger.state.layout = read_export(source, reader, outside.folder, ledger.state.layout)
    ledger.record(reading, at)


def _layout(source: Source, found: dict[str, Any]) -> dict[str, Any]:
    kind = "site" if isinstance(source, SiteSource) else "file"
    return {"kind": kind, "price_multiplier": source.price_multiplier, **found}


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


def _tell(layouts: dict[str, Any], health: dict[str, Any], anything: bool) -> None:
    failures = [f"{name}: {one['failure']}." for name, one in health.items() if one["failure"]]
    if not anything:
        raise FairAskError("\n".join(failures) or "The sources hold no listings.")
    by_columns: dict[str, list[str]] = {}
    for name, layout in layouts.items():
        taken = ", ".join(f"{to} = '{header}'" for to, header in layout.get("columns", {}).items())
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
