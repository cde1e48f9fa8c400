"""Reads the sites that are due, hosts side by side, and records each as soon as it is read."""

import hashlib
import threading
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from stages.crawl.crawler import crawl
from stages.crawl.fetcher import CachedPage
from stages.crawl.rate_limit import LongWaits
from stages.extract.page import Listing
from stages.extract.reader import PageReader
from stages.history.crawl_result import CrawlResult
from stages.history.store import HistoryStore
from stages.parse.hosts import site_of
from stages.spec.settings import SiteSource
from stages.spec.stage import RunContext

MAX_PARALLEL_SOURCES = 32


class Site(NamedTuple):
    source: SiteSource
    reader: PageReader
    store: HistoryStore


class LastCrawl(Struct):
    """Kept in the cache. It is worth nothing once the code or the settings have changed."""

    fingerprint: str = ""
    at: float = -float("inf")
    pages: dict[str, CachedPage] = {}


def refresh_sites(sites: list[Site], context: RunContext, max_age: float, at: str) -> float | None:
    """Returns the time at which the first of them is due again."""
    last = {site.source.url: _last_crawl(site, context) for site in sites}
    host_locks = {site_of(url): threading.Lock() for url in last}
    waits = LongWaits(context.cache)

    def due_at(site: Site) -> float:
        state = site.store.state
        return last[site.source.url].at + max_age if state.last_good and not state.failure else 0

    def read(
        job: tuple[Site, dict[str, Listing]],
    ) -> tuple[Site, CrawlResult, dict[str, CachedPage]]:
        site, detailed = job
        _cache_file(site, context).unlink(missing_ok=True)  # so that it stays due until recorded
        host, kept = site_of(site.source.url), last[site.source.url].pages
        with host_locks[host]:
            if failure := waits.failure(host):
                return site, CrawlResult(failure=failure), kept
            reading, kept = crawl(site.source, site.reader, kept, detailed)
            if reading.wait_seconds:
                waits.add(host, reading.wait_seconds)
            return site, reading, kept

    jobs = [
        (site, site.store.detailed() if site.source.details else {})
        for site in sites
        if context.refresh or due_at(site) <= context.now
    ]
    if jobs:
        # Its threads are daemons, so Ctrl-C does not wait for a slow site.
        with ThreadPool(min(len(jobs), MAX_PARALLEL_SOURCES)) as pool:
            for site, reading, pages in pool.imap_unordered(read, jobs):
                site.store.record(reading, at, site.source.details)
                last[site.source.url] = LastCrawl(context.fingerprint, context.now, pages)
                context.cache.mkdir(exist_ok=True)
                _cache_file(site, context).write_bytes(msgspec.json.encode(last[site.source.url]))
    return min(map(due_at, sites), default=None)


def _cache_file(site: Site, context: RunContext) -> Path:
    return context.cache / f"{hashlib.sha256(site.source.url.encode()).hexdigest()[:16]}.json"


def _last_crawl(site: Site, context: RunContext) -> LastCrawl:
    try:
        last = msgspec.json.decode(_cache_file(site, context).read_bytes(), type=LastCrawl)
    except (OSError, ValueError):
        return LastCrawl()
    return last if last.fingerprint == context.fingerprint else LastCrawl()
