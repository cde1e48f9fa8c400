"""Fetches and reads the pages of one site, asking only for what has changed."""

import dataclasses
import pickle
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.pool import AsyncResult, ThreadPool
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple
from urllib.parse import urljoin

from msgspec import Struct
from requests.utils import parse_header_links

from stages.crawl.browser import Browser, open_browser
from stages.crawl.client import MAX_BYTES, Blocked, Client
from stages.crawl.transport import Document
from stages.extract.page import Listing, Page
from stages.extract.reader import PageReader
from stages.parse.links import without_tracking
from stages.spec.errors import SourceError
from stages.spec.settings import SiteSource

BLOCKED = "the site blocked the visit. Ask its owner, or save its pages and use them as a `file:`"
SCRIPT_SHELL = "the page is built by scripts. Add `render: true` to this source"
COUNT_HEADERS = ("X-Total-Count", "X-Total", "X-WP-Total")
CACHED_HEADERS = ("ETag", "Last-Modified", "Date", "Link", *COUNT_HEADERS)
HTML_START, HTML_END = re.compile(rb"<html", re.I), re.compile(rb"</(html|body)", re.I)


class NotFound(SourceError):
    """The site says that there is no such page."""


class BadRequest(SourceError):
    """The site rejects the request, as some APIs do for a page past their last."""


class CachedPage(Struct):
    page: Page  # as read from the body alone
    headers: dict[str, str]


class ResultPage(NamedTuple):
    page: Page
    defect: str | None = None  # why it may lack listings
    is_json: bool = False


class Fetcher:
    def __init__(
        self, client: Client, reader: PageReader, cache: dict[str, CachedPage], spool: IO[bytes]
    ) -> None:
        self.client, self.reader = client, reader
        self.cache = cache
        self.next_cache: dict[str, CachedPage] = {}
        self.spool = spool  # the result pages of this crawl, in case they must be read again
        self.browser: Browser | None = None
        self.pool: ThreadPool | None = None
        self.ahead: dict[str, AsyncResult[Document]] = {}

    def results(self, url: str) -> Iterator[ResultPage]:
        """The page at this address: once, or in a browser each time that it shows more."""
        document = self._document(url)
        if document.status == 304 and (cached := self.cache.get(url)):
            # The headers of a 304 replace the stored ones (RFC 9111, 4.3.4).
            headers = cached.headers | _cached_headers(document)
            self.next_cache[url] = CachedPage(cached.page, headers)
            yield ResultPage(_with_paging_headers(cached.page, document.url, headers))
            return
        shown = self._read(url, self._view(document))
        yield shown
        while self.browser and (more := self._more(url, shown.page, self.browser)):
            yield (shown := more)

    def _more(self, url: str, shown: Page, browser: Browser) -> ResultPage | None:
        known = {tuple(listing.items()) for listing in shown.listings}
        for view in browser.ask_for_more():
            more = self._read(url, view)
            if any(tuple(listing.items()) not in known for listing in more.page.listings):
                more.page.has_more = False  # Some buttons stay to the end, and this one works.
                return more
        return None

    def _read(self, url: str, view: Document) -> ResultPage:
        page = self._extract(view.body, view.url, view.content_type)
        defect = view.incomplete
        if HTML_START.search(view.body, 0, 2000) and not HTML_END.search(view.body[-20_000:]):
            defect = "a page broke off before its end"
            page.listings = page.listings[:-1]  # The last card may lack digits of its price.
        else:
            pickle.dump((view.body, view.url, view.content_type), self.spool)
        headers = _cached_headers(view)
        if page.listings and not defect and _conditions(headers):
            self.next_cache[url] = CachedPage(page, headers)
        is_json = view.body[:100].lstrip().startswith((b"{", b"["))
        return ResultPage(_with_paging_headers(page, view.url, headers), defect, is_json)

    def _extract(self, body: bytes, url: str, content_type: str | None) -> Page:
        page = self.reader.read(body, url, content_type)
        if page.obstacle == "blocked":
            raise Blocked(BLOCKED)
        page.listings = [_without_tracking(listing) for listing in page.listings]
        return page

    def read_afresh(self) -> Iterator[Listing]:
        """The listings on this crawl's pages, each page read without the site's template."""
        end = self.spool.tell()
        self.spool.seek(0)
        while self.spool.tell() < end:
            self.reader.forget_template()
            yield from self._extract(*pickle.load(self.spool)).listings

    def own_page(self, url: str) -> tuple[Listing, str]:
        """What a listing's own page says, and its address after redirects."""
        document = self._document(url)
        view = self._view(document)
        if view.incomplete:
            raise SourceError(view.incomplete)
        if not (found := self.reader.read_detail(view.body, view.url, view.content_type)):
            self._refuse_block_page(view)
        return found, document.url

    def fetch_ahead(self, urls: Iterable[str]) -> None:
        """Start on pages that will be wanted soon, as far as `concurrency` allows."""
        for url in urls:
            if not self.pool or len(self.ahead) >= 2 * self.client.source.concurrency:
                break
            if url not in self.ahead:
                self.ahead[url] = self.pool.apply_async(self._fetch, (url,))

    def _document(self, url: str) -> Document:
        self.fetch_ahead([url])  # so that it counts against `concurrency` too
        return self.ahead.pop(url).get() if url in self.ahead else self._fetch(url)

    def _fetch(self, url: str) -> Document:
        cached = self.cache.get(url)
        return self.client.get(url, _conditions(cached.headers) if cached else None)

    def _view(self, document: Document) -> Document:
        """The document as a visitor sees it. Raises if its status is an error."""
        if document.status in (404, 410):
            raise NotFound(f"{document.url} does not exist ({document.status})")
        if document.status == 401:
            raise SourceError("the site asks for a login or a key (401). See `headers:`")
        if document.status in (403, 451):
            raise Blocked(f"{document.status}: {BLOCKED}")
        if document.status == 429:
            raise Blocked("the site says that requests come too fast (429). Raise `delay:`")
        if document.status >= 300:
            self._refuse_block_page(document)
            error = BadRequest if document.status in (400, 416, 422) else SourceError
            raise error(f"{document.url} answers {document.status}")
        return self.browser.open(document) if self.browser else document

    def _refuse_block_page(self, document: Document) -> None:
        obstacle = None
        with suppress(SourceError):
            obstacle = self.reader.read(document.body, document.url, document.content_type).obstacle
        if obstacle == "blocked":
            raise Blocked(BLOCKED)


@contextmanager
def open_fetcher(
    source: SiteSource, reader: PageReader, cache: dict[str, CachedPage]
) -> Iterator[Fetcher]:
    with ExitStack() as stack:
        spool = stack.enter_context(SpooledTemporaryFile(MAX_BYTES))
        fetcher = Fetcher(Client(source), reader, cache, spool)
        if source.render:
            fetcher.browser = stack.enter_context(open_browser(fetcher.client))
        elif source.concurrency > 1:
            fetcher.pool = stack.enter_context(ThreadPool(source.concurrency))
        stack.callback(fetcher.client.close)
        yield fetcher


def read_page(url: str, reader: PageReader, render: bool = False) -> Page:
    """One page by itself, fetched as politely as a crawl would."""
    with open_fetcher(SiteSource(url=url, render=render), reader, {}) as fetcher:
        return next(fetcher.results(url)).page


def _cached_headers(document: Document) -> dict[str, str]:
    return {name: document.headers[name] for name in CACHED_HEADERS if name in document.headers}


def _conditions(headers: Mapping[str, str]) -> dict[str, str]:
    """The request headers that ask whether a page with these reply headers has changed."""
    if etag := headers.get("ETag"):
        return {"If-None-Match": etag}
    # A page modified in the second of its reply could change again under the same date.
    modified = headers.get("Last-Modified")
    return {"If-Modified-Since": modified} if modified and modified != headers.get("Date") else {}


def _with_paging_headers(page: Page, url: str, headers: Mapping[str, str]) -> Page:
    """Many APIs answer with a bare list, and give the next page and the count in headers."""
    page = dataclasses.replace(page)
    for link in parse_header_links(headers.get("Link", "")):
        if "next" in link.get("rel", "").lower().split():
            with suppress(ValueError):
                page.next_page = page.next_page or urljoin(url, link["url"])
    for name in COUNT_HEADERS:
        if re.fullmatch(r"[0-9]{1,9}", total := headers.get(name, "")):
            page.total = page.total or int(total)
    return page


def _without_tracking(listing: Listing) -> Listing:
    if "=" not in listing.get("url", ""):
        return listing
    return listing | {"url": without_tracking(listing["url"])}
