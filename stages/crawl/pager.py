"""Follows a site's result pages to their end, and notes any sign that listings were missed."""

from collections.abc import Hashable, Iterable
from itertools import islice
from urllib.parse import urlsplit

from stages.crawl.client import OutOfBounds
from stages.crawl.fetcher import SCRIPT_SHELL, BadRequest, Fetcher, NotFound, ResultPage
from stages.extract.page import Listing, Page
from stages.history.crawl_result import PARTIAL_FEED, CrawlResult
from stages.spec.errors import SourceError
from stages.spec.progress import progress

# Limits far above a local broker's stock, against sites that generate pages without end.
MAX_PAGES = 2000  # unless the source sets `max_pages`
MAX_LISTINGS = 1_000_000
MAX_PAGES_WITHOUT_NEWS = 10  # in a row; some pagers offer a next page for ever
COUNT_TOLERANCE = 0.05  # a site's count often includes a few adverts or hidden listings
SHUFFLED_SHARE = 0.25  # of the listings seen twice; featured ones are far fewer
NO_LINK = (
    "it shows more results than its links lead to (add `render: true`, or put `{page}` in its URL)"
)
NO_EFFECT = "it offers more results, but its button brought none"


class Pager:
    def __init__(self, fetcher: Fetcher, result: CrawlResult) -> None:
        self.fetcher, self.result, self.source = fetcher, result, fetcher.client.source
        self.limit = self.source.max_pages or MAX_PAGES
        self.is_numbered = "{page}" in self.source.url
        self.visited: set[str] = set()
        self.later_pages: list[str] = []  # that a pager has named, and that are still to be read
        self.places: dict[Hashable, tuple[int, int]] = {}  # each listing's page and place on it
        self.contents: set[frozenset[Hashable]] = set()  # the listings of each page
        self.sizes: list[int] = []  # how many new listings each page had
        self.counts: set[int] = set()  # the numbers of results that the site has stated
        self.moved = 0  # listings seen again in another place
        self.pages_without_news = 0
        self.gap: str | None = None  # a page that should have had listings, until another has some
        self.was_more_promised = False  # by a link on the last page that had listings
        self.has_stopped_at_limit = False
        self.broken_page: str | None = None  # one that may have hidden listings

    def run(self) -> None:
        url: str | None = self._numbered(0)
        try:
            with progress(f"pages of {urlsplit(self.source.url).hostname}") as self.advance:
                while url:
                    url = self._visit(url)
        except OutOfBounds as error:
            if not self.result.rows:
                raise
            self.result.partial = str(error)
        if not self.result.rows:
            look = f"Look with `fairask extract {self._numbered(0)}`"
            raise SourceError(f"no listings were found. {look}")
        self._check_completeness()

    def _visit(self, url: str) -> str | None:
        """Take a page's listings, and return the next address."""
        self.visited.add(url)
        self.later_pages = [link for link in self.later_pages if link not in self.visited]
        self.pages_without_news += 1
        shown, problem, is_repeat = ResultPage(Page()), "has no listings", False
        try:
            for shown in self.fetcher.results(url):
                is_repeat = not self._take(shown)
                if self.source.render and len(self.sizes) >= self.limit:
                    self._stop_at_limit()
                    return None
        except (NotFound, BadRequest) as error:
            if not self.result.rows or (isinstance(error, BadRequest) and not self.is_numbered):
                raise
            problem = "does not exist"
        page = shown.page
        if page.obstacle and not self.result.rows and not self.source.render:
            raise SourceError(SCRIPT_SHELL)
        if not self.pages_without_news:
            self.was_more_promised = bool(page.next_page)
            return self._onward(page)
        return self._past_page_without_news(shown, problem, is_repeat)

    def _past_page_without_news(
        self, shown: ResultPage, problem: str, is_repeat: bool
    ) -> str | None:
        page = shown.page
        if self._has_all_counted():
            return None
        if self.pages_without_news >= MAX_PAGES_WITHOUT_NEWS:
            self.gap = f"{MAX_PAGES_WITHOUT_NEWS} pages in a row have no further listings"
            return None
        if not is_repeat and (page.next_page or page.listings):  # such as a page of sold homes
            return self._onward(page)
        if shown.is_json and not self.later_pages and not self.is_numbered:
            return None  # Many APIs end with an empty reply.
        # The page had nothing, not even a pager. It is the end, unless a later page has more.
        is_first_gap = self.gap is None
        problem = "repeats earlier listings" if is_repeat else problem
        self.gap = self.gap or f"page {len(self.visited)} {problem}"
        if self.later_pages:
            return self._go_to(self.later_pages)
        # With `{page}`, nothing names the later pages, so one more is tried.
        may_go_on = self.is_numbered and self.result.rows and len(self.visited) < self.limit
        return self._onward(page) if may_go_on and is_first_gap and not is_repeat else None

    def _take(self, shown: ResultPage) -> bool:
        """Add a page's new listings. Returns False if it is a copy of an earlier page."""
        page, result = shown.page, self.result
        places = {listing_key(row): place for place, row in enumerate(page.listings)}
        if frozenset(places) in self.contents:
            if shown.defect:  # Its own listings may have failed to load.
                self._note_gap(shown.defect)
            return False
        self._note_moves(places)
        new = {key: place for key, place in places.items() if key not in self.places}
        if new:
            if self.gap:
                result.failure = f"{self.gap}, though more pages follow it"
                self._note_gap(result.failure)
            self.places |= {key: (len(self.sizes), place) for key, place in new.items()}
            self.contents.add(frozenset(places))
            self.sizes.append(len(new))
            self.pages_without_news, self.gap = 0, None
            result.rows += [page.listings[place] for place in new.values()]
            result.warnings = result.warnings or [doubt.rstrip(".") for doubt in page.doubts]
            self.counts |= {page.total} if page.total else set()
            self.advance()
        if shown.defect:
            self._note_gap(shown.defect)
        if page.partial:
            result.partial = PARTIAL_FEED
        if len(self.places) > MAX_LISTINGS:
            raise SourceError(f"it has more than the limit of {MAX_LISTINGS:,} listings")
        return True

    def _note_moves(self, places: dict[Hashable, int]) -> None:
        """A listing that slips onto the next page takes the place of one that is then missed."""
        if self.source.render:  # A long list may drop its first listings as it grows.
            return
        for key in places.keys() & self.places.keys():
            page, place = self.places[key]
            # Featured listings, and those of a page that only grows, repeat in the same place.
            if place != places[key]:
                self.moved += 1
            if page == len(self.sizes) - 1 and places[key] < place:
                self.result.is_order_unstable = True

    def _note_gap(self, reason: str) -> None:
        if not self.broken_page:
            self.broken_page = self.result.partial = reason
            self.result.rows_before_gap = len(self.result.rows)

    def _onward(self, page: Page) -> str | None:
        if self.is_numbered:
            return self._go_to(map(self._numbered, range(len(self.visited), self.limit + 1)))
        if page.next_page and page.next_page not in self.visited:
            self.later_pages = [link for link in page.page_links if link not in self.visited]
            return self._go_to([page.next_page, *self.later_pages])
        if page.has_more:
            self.result.partial = NO_EFFECT if self.source.render else NO_LINK
        return self._go_to(self.later_pages) if self.later_pages else None

    def _go_to(self, upcoming: Iterable[str]) -> str | None:
        allowed = self.limit - max(len(self.sizes), len(self.visited))
        if allowed <= 0:
            self._stop_at_limit()
            return None
        urls = list(islice(upcoming, min(allowed, 2 * self.source.concurrency)))
        self.fetcher.fetch_ahead(urls)
        return urls[0]

    def _numbered(self, index: int) -> str:
        return self.fetcher.client.start_url.replace("{page}", str(self.source.first_page + index))

    def _stop_at_limit(self) -> None:
        if self.source.max_pages is None:
            raise SourceError(f"its pages go on past {MAX_PAGES:,}. Set `max_pages:`")
        self.has_stopped_at_limit = not self.result.partial
        self.result.partial = self.result.partial or f"`max_pages: {self.limit}` was reached"

    def _has_all_counted(self) -> bool:
        return bool(self.counts) and len(self.places) == max(self.counts)

    def _check_completeness(self) -> None:
        result, found, claimed = self.result, len(self.places), max(self.counts, default=0)
        if self._has_all_counted():
            result.is_order_unstable = False
            return
        # A count that changes shows that a listing came or went while the pages were read.
        result.is_order_unstable |= len(self.counts) > 1 or self.moved >= SHUFFLED_SHARE * found
        if result.partial:
            return
        if claimed - found > max(1, COUNT_TOLERANCE * claimed):
            result.partial = f"the site says {claimed:,} results and gave {found:,}"
        elif self.gap and self.was_more_promised and self.sizes[-1] == max(self.sizes):
            # Some sites link to a next page even from their last, but that one is seldom full.
            self._note_gap(self.gap)


def listing_key(listing: Listing) -> Hashable:
    """The same for a listing and its featured copy, and different for units that share a link."""
    if name := listing.get("id") or listing.get("url"):
        return name, listing.get("price"), listing.get("area"), listing.get("floor")
    return tuple(sorted(listing.items()))
