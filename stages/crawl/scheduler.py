"""Reads the sites that are due, hosts in parallel, and records each as soon as it is read."""

import hashlib
import threading
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import msgspec
from msgspec import Struct

from stages.crawl.crawler import crawl
from stages.crawl.fetcher import CachedPage
from stages.crawl.rate_limit import LongWaits
from stages.extract.reader import PageReader
from stages.history.comparison import compare
from stages.history.crawl_result import CrawlResult
from stages.history.recording import record
from stages.history.store import HistoryStore
from stages.parse.hosts import site_of
from stages.spec.settings import SiteSource
from stages.spec.stage import RunContext

MAX_PARALLEL_SOURCES = 32  # threads, which mostly wait for the network


class LastCrawl(Struct):
    """A file in the cache. It is ignored once the code or the settings have changed."""

    fingerprint: str = ""
    at: float = -float("inf")
    pages: dict[str, CachedPage] = {}


class Site:
    def __init__(
        self, source: SiteSource, reader: PageReader, store: HistoryStore, context: RunContext
    ) -> None:
        self.source, self.reader, self.store = source, reader, store
        digest = hashlib.sha256(source.url.encode()).hexdigest()[:16]
        self.cache_file = context.cache / f"{digest}.json"
        self.last = _last_crawl(self.cache_file, context)

    def due_at(self, max_age: float) -> float:
        state = self.store.state
        return self.last.at + max_age if state.last_good and not state.failure else 0


def refresh_sites(sites: list[Site], context: RunContext, max_age: float) -> None:
    host_locks = {site_of(site.source.url): threading.Lock() for site in sites}
    waits = LongWaits(context.cache)

    def read(site: Site) -> tuple[Site, CrawlResult, dict[str, CachedPage]]:
        site.cache_file.unlink(missing_ok=True)  # so that the site stays due until it is recorded
        host = site_of(site.source.url)
        with host_locks[host]:
            if failure := waits.failure(host):
                return site, CrawlResult(failure=failure), site.last.pages
            result, pages = crawl(
                site.source, site.reader, site.last.pages, partial(compare, site.store)
            )
            if result.wait_seconds:
                waits.add(host, result.wait_seconds)
            return site, result, pages

    due = [site for site in sites if context.refresh or site.due_at(max_age) <= context.now]
    if not due:
        return
    # The pool's threads are daemons, so Ctrl-C does not wait for a slow site.
    with ThreadPool(min(len(due), MAX_PARALLEL_SOURCES)) as pool:
        for site, result, pages in pool.imap_unordered(read, due):
            record(site.store, result, site.store.calendar.now)
            is_believed = not site.store.state.failure
            site.last = LastCrawl(context.fingerprint, context.now, pages if is_believed else {})
            context.cache.mkdir(exist_ok=True)
            site.cache_file.write_bytes(msgspec.json.encode(site.last))


def _last_crawl(file: Path, context: RunContext) -> LastCrawl:
    try:
        last = msgspec.json.decode(file.read_bytes(), type=LastCrawl)
    except (OSError, ValueError):
        return LastCrawl()
    is_valid = last.fingerprint == context.fingerprint and last.at <= context.now
    return last if is_valid else LastCrawl()
