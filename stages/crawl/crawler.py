"""Reads one site: its result pages, then the own pages of missing, new and changed listings."""

from collections.abc import Callable, Hashable

from stages.crawl.client import AskedToWait
from stages.crawl.fetcher import CachedPage, Fetcher, open_fetcher
from stages.crawl.own_pages import OwnPages
from stages.crawl.pager import Pager, listing_key
from stages.extract.page import Listing
from stages.extract.reader import PageReader
from stages.history.comparison import Comparison
from stages.history.crawl_result import CrawlResult
from stages.spec.errors import SourceError
from stages.spec.secrets import without_queries
from stages.spec.settings import SiteSource

Compare = Callable[[list[Listing]], Comparison]


def crawl(
    source: SiteSource, reader: PageReader, cache: dict[str, CachedPage], compare: Compare
) -> tuple[CrawlResult, dict[str, CachedPage]]:
    """Returns what was read, and the pages that the next crawl need not fetch again."""
    result = CrawlResult()
    try:
        with open_fetcher(source, reader, cache) as fetcher:
            pager = Pager(fetcher, result)
            pager.run()
            is_whole = not result.partial or pager.has_stopped_at_limit
            seems_complete = result.is_complete()

            comparison = compare(result.rows)
            own_pages = OwnPages(fetcher, result)
            own_pages.check_missing(comparison)
            not_gone = [listing for listing in comparison.missing if listing.id not in result.gone]
            if pager.broken_page and len(not_gone) > 1:  # One may just have been sold.
                result.failure = pager.broken_page
            unexplained = {listing.id for listing in not_gone if not listing.page_only}
            if unexplained and seems_complete:
                _look_afresh(fetcher, result, compare, unexplained)
                is_whole = False  # Drop the cache, which may be hiding the missing listings.
            own_pages.add_details(comparison)
            return result, fetcher.next_cache if is_whole else {}
    except SourceError as error:
        result.failure = str(error).rstrip(".")
        result.wait_seconds = error.seconds if isinstance(error, AskedToWait) else 0
    except Exception as error:  # One odd page must not stop the other sources.
        result.failure = without_queries(f"it could not be read ({type(error).__name__}: {error})")
    return result, {}


def _look_afresh(
    fetcher: Fetcher, result: CrawlResult, compare: Compare, missing: set[int]
) -> None:
    """Add the missing listings that are on the pages after all, in cards that look different."""
    seen = set(map(listing_key, result.rows))
    # The two readings of one card may differ in whether they find its reference.
    seen_by_link = {_key_by_link(row) for row in result.rows if "url" in row}
    afresh = (row for row in fetcher.read_afresh() if _key_by_link(row) not in seen_by_link)
    found = {listing_key(row): row for row in afresh}
    rows = result.rows + [row for key, row in found.items() if key not in seen]
    for position, listing in sorted(compare(rows).known.items()):
        if position >= len(seen) and listing.id in missing:
            result.rows = [*result.rows, rows[position]]
            result.still_offered.pop(listing.id, None)


def _key_by_link(row: Listing) -> Hashable:
    return listing_key(row | {"id": ""})
