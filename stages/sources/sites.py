"""Reads the sites that are due, hosts side by side, and records each as soon as it is read."""

import hashlib
import threading
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from stages.extract.page import Listing
from stages.extract.reader import PageReader
from stages.sources.client import Host, site_of
from stages.sources.crawl import crawl
from stages.sources.history import Ledger
from stages.sources.pages import Kept
from stages.sources.reading import Reading
from stages.spec.settings import SiteSource
from stages.spec.stage import Outside

MAX_PARALLEL_SOURCES = 32


class Site(NamedTuple):
    source: SiteSource
    reader: PageReader
    ledger: Ledger


class LastCrawl(Struct):
    """Kept in the cache. It is worth nothing once the code or the settings have changed."""

    recipe: str = ""
    at: float = -float("inf")
    pages: dict[str, Kept] = {}


def refresh_sites(sites: list[Site], outside: Outside, max_age: float, at: str) -> float | None:
    """Returns the time at which the first of them is due again."""
    last = {site.source.url: _last_crawl(site, outside) for site in sites}
    host_locks = {site_of(url): threading.Lock() for url in last}
    closed: dict[Host, str | None] = {}  # the hosts that asked for a long pause, in their words

    def due_at(site: Site) -> float:
        state = site.ledger.state
        return last[site.source.url].at + max_age if state.last_good and not state.failure else 0

    def read(job: tuple[Site, dict[str, Listing]]) -> tuple[Site, Reading, dict[str, Kept]]:
        site, detailed = job
        _cache_file(site, outside).unlink(missing_ok=True)  # so that it stays due until recorded
        host, kept = site_of(site.source.url), last[site.source.url].pages
        with host_locks[host]:
            if host in closed:
                return site, Reading(failure=closed[host]), kept
            reading, kept = crawl(site.source, site.reader, kept, detailed)
            if reading.must_wait:
                closed[host] = reading.failure
            return site, reading, kept

    jobs = [
        (site, site.ledger.detailed() if site.source.details else {})
        for site in sites
        if outside.refresh or due_at(site) <= outside.now
    ]
    if jobs:
        # Its threads are daemons, so Ctrl-C does not wait for a slow site.
        with ThreadPool(min(len(jobs), MAX_PARALLEL_SOURCES)) as pool:
            for site, reading, pages in pool.imap_unordered(read, jobs):
                site.ledger.record(reading, at, site.source.details)
                last[site.source.url] = LastCrawl(outside.recipe, outside.now, pages)
                outside.cache.mkdir(exist_ok=True)
                _cache_file(site, outside).write_bytes(msgspec.json.encode(last[site.source.url]))
    return min(map(due_at, sites), default=None)


def _cache_file(site: Site, outside: Outside) -> Path:
    return outside.cache / f"{hashlib.sha256(site.source.url.encode()).hexdigest()[:16]}.json"


def _last_crawl(site: Site, outside: Outside) -> LastCrawl:
    try:
        last = msgspec.json.decode(_cache_file(site, outside).read_bytes(), type=LastCrawl)
    except (OSError, ValueError):
        return LastCrawl()
    return last if last.recipe == outside.recipe else LastCrawl()
