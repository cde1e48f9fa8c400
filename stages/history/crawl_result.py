"""What one read of a source brought back: a crawl of a site, or one export."""

from msgspec import Struct

from stages.extract.page import Listing

PARTIAL_FEED = "the feed says that it is not the whole stock"


class CrawlResult(Struct):
    rows: list[Listing] = []  # in the order of the results
    failure: str | None = None  # why the read broke off
    wait_seconds: float = 0  # the pause that the host asked for, if too long to wait for
    partial: str | None = None  # why, though nothing failed, a part of the stock was not seen
    rows_before_gap: int | None = None  # if a page in the middle could not be read
    is_order_unstable: bool = False  # listings moved between pages, so some may have been skipped
    is_export: bool = False  # an export states the whole stock, so one is enough for "gone"
    warnings: list[str] = []

    # What listings' own pages said. The first is by link, and None where the request failed.
    details: dict[str, Listing | None] = {}
    # The others are about listings that the results lack, by their number in the history.
    # Each value holds the price or status that the page showed, if that has changed.
    gone: dict[int, Listing] = {}
    still_offered: dict[int, Listing] = {}

    def is_complete(self) -> bool:
        return not (self.failure or self.partial or self.is_order_unstable or self.still_offered)
