"""Fetches and reads the pages of one site, asking only for what has changed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.pool import AsyncResult, ThreadPool
from urllib.parse import urljoin, urlsplit

from msgspec import Struct
from requests.utils import parse_header_links

from stages.crawl.browser import Browser, open_browser
from stages.crawl.client import Blocked, Client
from stages.crawl.transport import Document
from stages.extract.page import Listing, Page
from stages.extract.reader import PageReader
from stages.history.crawl_result import BREAKS_OFF, REDIRECTED
from stages.spec.errors import SourceError
from stages.spec.settings import SiteSource

BLOCKED = "the site blocked the visit. Ask its owner, or save its pages and use them as a `file:`"
SCRIPT_SHELL = "the page is built by scripts. Add `render: true` to this source"
# These change from visit to visit, and would make an old listing look changed.
TRACKING = re.compile(
    r"(utm_\w+|gclid|fbclid|(php|j)?sess(ion)?_?id|search_?id|tracking_?id|position)=", re.I
)


class NotFound(SourceError):
    """The site says that there is no such page."""


class BadRequest(SourceError):
    """Which is also how some APIs answer for a page past their last."""


class CachedPage(Struct):
    """A page as last read, and the headers that ask whether it has changed since."""

    conditions: dict[str, str]
    page: Page


class Pages:
    def __init__(self, client: Client, reader: PageReader, kept: dict[str, CachedPage]) -> None:
        self.client, self.reader = client, reader
        self.kept = kept
        self.keep: dict[str, CachedPage] = {}
        self.quirks: set[str] = set()
        self.browser: Browser | None = None
        self.pool: ThreadPool | None = None
        self.ahead: dict[str, AsyncResult[Document]] = {}

    def results(self, url: str) -> Iterator[Page]:
        """The page at this address: once, or in a browser each time that it shows more."""
        document = self._document(url)
        if urlsplit(document.url).path.rstrip("/") != urlsplit(url).path.rstrip("/"):
            self.quirks.add(REDIRECTED)
        if document.status == 304 and url in self.kept:
            self.keep[url] = self.kept[url]
            yield self.kept[url].page
            return
        page = self._read(url, self._view(document))
        yield page
        while self.browser and (more := self._more(url, page, self.browser)):
            yield (page := more)

    def _more(self, url: str, shown: Page, browser: Browser) -> Page | None:
        known = {tuple(listing.items()) for listing in shown.listings}
        for view in browser.ask_for_more():
            page = self._read(url, view)
            if any(tuple(listing.items()) not in known for listing in page.listings):
                page.has_more = False  # some buttons stay to the end, and this one was seen to work
                return page
        return None

    def _read(self, url: str, view: Document) -> Page:
        page = self.reader.read(view.body, view.url, view.content_type)
        if page.obstacle == "blocked":
            raise Blocked(BLOCKED)
        page.listings = [_without_tracking(listing) for listing in page.listings]
        _add_paging_headers(page, view)
        if _breaks_off(view.body):
            self.quirks.add(BREAKS_OFF)
        if conditions := _conditions(view):
            self.keep[url] = CachedPage(conditions, page)
        return page

    def details(self, url: str) -> Listing:
        view = self._view(self._document(url))
        if view.incomplete:
            raise SourceError(view.incomplete)
        if not (found := self.reader.read_detail(view.body, view.url, view.content_type)):
            self._refuse_block_page(view)
        return found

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
        return self.client.get(url, self.kept[url].conditions if url in self.kept else None)

    def _view(self, document: Document) -> Document:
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
def open_pages(
    source: SiteSource, reader: PageReader, kept: dict[str, CachedPage]
) -> Iterator[Pages]:
    with ExitStack() as stack:
        pages = Pages(Client(source), reader, kept)
        if source.render:
            pages.browser = stack.enter_context(open_browser(pages.client))
        elif source.concurrency > 1:
            pages.pool = stack.enter_context(ThreadPool(source.concurrency))
        stack.callback(pages.client.close)
        yield pages


def read_page(url: str, reader: PageReader, render: bool = False) -> Page:
    """One page by itself, fetched as politely as a crawl would."""
    with open_pages(SiteSource(url=url, render=render), reader, {}) as pages:
        return next(pages.results(url))


def _add_paging_headers(page: Page, document: Document) -> None:
    """Many APIs answer with a bare list, and say the rest in their headers."""
    for link in parse_header_links(document.headers.get("Link", "")):
        if "next" in link.get("rel", "").lower().split():
            with suppress(ValueError):
                page.next_page = page.next_page or urljoin(document.url, link["url"])
    for name in ("X-Total-Count", "X-Total", "X-WP-Total"):
        if re.fullmatch(r"[0-9]{1,9}", total := document.headers.get(name, "")):
            page.total = page.total or int(total)


def _breaks_off(body: bytes) -> bool:
    """As when the server's program dies in mid-page."""
    return b"<html" in body[:2000].lower() and b"</html" not in body[-20_000:].lower()


def _conditions(document: Document) -> dict[str, str]:
    etag, modified = document.headers.get("ETag"), document.headers.get("Last-Modified")
    if etag:
        return {"If-None-Match": etag}
    # A page modified in the second of its reply could change again under the same date.
    if modified and modified != document.headers.get("Date"):
        return {"If-Modified-Since": modified}
    return {}


def _without_tracking(listing: Listing) -> Listing:
    if "=" not in listing.get("url", ""):
        return listing
    parts = urlsplit(listing["url"])
    query = "&".join(pair for pair in parts.query.split("&") if not TRACKING.match(pair))
    path = re.sub(r"(?i);jsessionid=[^/]*", "", parts.path)
    return listing | {"url": parts._replace(path=path, query=query).geturl()}
