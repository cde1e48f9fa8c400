"""Walks one site's result pages, and the detail pages of what is new or changed."""

import hashlib
from collections.abc import Hashable, Iterator
from urllib.parse import urlsplit

from stages.crawl.client import AskedToWait, Blocked, OutOfBounds
from stages.crawl.fetcher import SCRIPT_SHELL, BadRequest, CachedPage, NotFound, Pages, open_pages
from stages.extract.page import Listing, Page
from stages.extract.reader import PageReader
from stages.history.crawl_result import DEAD_END, PARTIAL_FEED, CrawlResult, Row
from stages.history.identity import steady_links
from stages.spec.errors import SourceError
from stages.spec.progress import progress
from stages.spec.secrets import without_queries
from stages.spec.settings import SiteSource

MAX_PAGES = 2000  # unless the source sets `max_pages`
MAX_LISTINGS = 1_000_000
MAX_DETAIL_FAILURES = 10  # in a row
MAX_DETAIL_REFUSALS = 3  # in a row; a single one may be a home that is not for everyone
# Once this many listings, and this share of all, came up twice, as many others were missed.
SHUFFLED_ROWS, SHUFFLED_SHARE = 5, 0.25
NO_LINK = (
    "it shows more results than its links lead to (add `render: true`, or put `{page}` in its URL)"
)
NO_EFFECT = "it offers more results, but its button brought none"


def crawl(
    source: SiteSource,
    reader: PageReader,
    kept: dict[str, CachedPage],
    detailed: dict[str, Listing],
) -> tuple[CrawlResult, dict[str, CachedPage]]:
    """Read a site. `detailed` has the listings whose detail page is known, by their card."""
    reading = CrawlResult()
    try:
        with open_pages(source, reader, kept) as pages:
            kept = pages.keep
            _Walk(source, pages, reading).run()
            if source.details:
                _add_details(pages, reading, detailed)
    except SourceError as error:
        reading.failure = str(error).rstrip(".")
        reading.wait_seconds = error.seconds if isinstance(error, AskedToWait) else 0
    except Exception as error:  # one odd page must not cost every other source its day
        reading.failure = without_queries(f"it could not be read ({type(error).__name__}: {error})")
    if source.details:
        # Also after a failure, or a known listing would seem to have lost its details.
        for row, card in _with_card_digests(reading.rows):
            if not row.card and card in detailed:
                row.fields, row.card = detailed[card], card
    return reading, kept


class _Walk:
    def __init__(self, source: SiteSource, pages: Pages, reading: CrawlResult) -> None:
        self.source, self.pages, self.reading = source, pages, reading
        self.limit = source.max_pages or MAX_PAGES
        self.is_numbered = "{page}" in source.url
        self.seen: dict[Hashable, int] = {}  # each listing's place on its page
        self.repeated: set[Hashable] = set()
        self.visited: set[str] = set()
        self.later_pages: list[str] = []  # that the last page's pager named
        self.task = f"pages of {urlsplit(source.url).hostname}"

    def run(self) -> None:
        url: str | None = self._numbered(0)
        try:
            with progress(self.task) as self.advance:
                while url and url not in self.visited and (page := self._visit(url)):
                    url = self._next(page)
        except OutOfBounds as error:
            if not self.reading.rows:
                raise
            self.reading.partial = str(error)
        except (NotFound, BadRequest) as error:
            may_be_the_end = self.is_numbered or isinstance(error, NotFound)
            if not self.reading.rows or self.later_pages or not may_be_the_end:
                raise
            self.reading.quirks.add(DEAD_END)
        self.reading.quirks |= self.pages.quirks
        if self._is_shuffled():
            self.reading.partial = self.reading.partial or "its order changes from page to page"

    def _is_shuffled(self) -> bool:
        is_all_there = self.reading.claimed and len(self.seen) >= self.reading.claimed
        many = max(SHUFFLED_ROWS, SHUFFLED_SHARE * len(self.seen))
        # In a browser, a long list may drop its first homes as it grows.
        return len(self.repeated) >= many and not is_all_there and not self.source.render

    def _visit(self, url: str) -> Page | None:
        """Take a page's listings. Returns None if it had nothing new, which ends the walk."""
        self.visited.add(url)
        self.later_pages = [link for link in self.later_pages if link not in self.visited]
        fruitful = None
        for page in self.pages.results(url):
            if not self._take(page):
                break
            fruitful = page
            if self.reading.pages >= self.limit and self.source.render:
                self._stop_at_limit()
                return None
        if fruitful is None:
            self._end_at(page, url)
        return fruitful

    def _take(self, page: Page) -> bool:
        places = {_identity(row): place for place, row in enumerate(page.listings)}
        fresh = {key: place for key, place in places.items() if key not in self.seen}
        if not fresh:
            return False
        # Promoted homes, and those of a page that only grows, are repeated in the same place.
        self.repeated |= {
            key for key, place in places.items() if self.seen.get(key, place) != place
        }
        self.seen |= fresh
        self.reading.rows += [Row(page.listings[place]) for place in fresh.values()]
        self.reading.pages += 1
        self.reading.on_last_page = len(fresh)
        self.reading.page_size = max(self.reading.page_size, len(fresh))
        # The highest: when a home goes during the walk, another slips onto a page already read.
        self.reading.claimed = max(page.total or 0, self.reading.claimed or 0) or None
        if page.partial:
            self.reading.partial = PARTIAL_FEED
        if len(self.seen) > MAX_LISTINGS:
            raise SourceError(f"it has more than the limit of {MAX_LISTINGS:,} listings")
        self.advance()
        return True

    def _end_at(self, page: Page, url: str) -> None:
        if not self.reading.rows and page.obstacle and not self.source.render:
            raise SourceError(SCRIPT_SHELL)
        if not self.reading.rows:
            raise SourceError(f"no listings were found. Look with `fairask extract {url}`")
        if self.later_pages and not page.listings:
            raise SourceError(f"{url} has no listings, though more pages follow it")
        if self.later_pages:
            self.reading.partial = "a page repeats earlier listings, though more pages follow it"
        self.reading.quirks.add(DEAD_END)

    def _next(self, page: Page) -> str | None:
        if self.is_numbered:
            url = self._numbered(len(self.visited))
            upcoming = map(self._numbered, range(len(self.visited), self.limit))
        elif page.next_page and page.next_page not in self.visited:
            url = page.next_page
            self.later_pages = [link for link in page.page_links if link not in self.visited]
            upcoming = map(str, [url, *self.later_pages][: self.limit - self.reading.pages])
        else:
            if page.has_more:
                self.reading.partial = NO_EFFECT if self.source.render else NO_LINK
            return None
        if self.reading.pages >= self.limit:
            self._stop_at_limit()
            return None
        self.pages.fetch_ahead(upcoming)
        return url

    def _numbered(self, index: int) -> str:
        return self.pages.client.start_url.replace("{page}", str(self.source.first_page + index))

    def _stop_at_limit(self) -> None:
        if self.source.max_pages is None:
            raise SourceError(f"its pages go on past {MAX_PAGES:,}. Set `max_pages:`")
        self.reading.partial = f"`max_pages: {self.limit}` was reached"


def _identity(listing: Listing) -> Hashable:
    """A promoted card repeats a listing in other words; the units of a block share one link."""
    if name := listing.get("id") or listing.get("url"):
        return name, listing.get("price"), listing.get("area"), listing.get("floor")
    return tuple(sorted(listing.items()))


def _with_card_digests(rows: list[Row]) -> Iterator[tuple[Row, str]]:
    steady = steady_links([row.fields for row in rows])
    for row in rows:
        card = row.fields | {"url": steady.get(row.fields.get("url"), "")}
        yield row, hashlib.sha256(repr(sorted(card.items())).encode()).hexdigest()[:16]


def _add_details(pages: Pages, reading: CrawlResult, detailed: dict[str, Listing]) -> None:
    wanted = [
        (row, card)
        for row, card in _with_card_digests(reading.rows)
        if pages.client.on_site(row.fields.get("url", "")) and card not in detailed
    ]
    pages.ahead.clear()
    failures_in_a_row = 0
    task = f"details from {urlsplit(pages.client.source.url).hostname}"
    with progress(task, len(wanted)) as advance:
        for index, (row, card) in enumerate(wanted):
            pages.fetch_ahead(other.fields["url"] for other, _ in wanted[index : index + 64])
            try:
                row.fields, row.card = _with_details(pages, row.fields), card
                failures_in_a_row = 0
            except SourceError as error:
                reading.warnings = [f"some detail pages were left for the next run: {error}"]
                failures_in_a_row += 1
                most = MAX_DETAIL_REFUSALS if isinstance(error, Blocked) else MAX_DETAIL_FAILURES
                if isinstance(error, AskedToWait) or failures_in_a_row >= most:
                    return
            advance()


def _with_details(pages: Pages, card: Listing) -> Listing:
    try:
        found = pages.details(card["url"])
    except (NotFound, OutOfBounds):
        found = {}
    # The card has the last word, since only it is seen every day; but it cuts text short.
    text = max(found.get("description", ""), card.get("description", ""), key=len)
    return found | card | ({"description": text} if text else {})
