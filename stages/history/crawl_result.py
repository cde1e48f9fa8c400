"""What one attempt to read a source brought back."""

from msgspec import Struct

from stages.extract.page import Listing

PARTIAL_FEED = "the feed says that it is not the whole stock"
# Quirks: usual on some sites, and on others the only sign of a fault.
DEAD_END = "a next page turned out to have nothing"
BREAKS_OFF = "a page broke off before its end"
REDIRECTED = "its address led to another page"


class Row(Struct):
    fields: Listing
    card: str | None = None  # a digest of the result card, once its detail page has been read


class CrawlResult(Struct):
    rows: list[Row] = []
    pages: int = 0
    claimed: int | None = None  # how many results the site says it has
    failure: str | None = None  # why the reading broke off
    wait_seconds: float = 0  # the pause that the host asked for, if too long to wait for
    partial: str | None = None  # why, though nothing failed, this is not the whole stock
    page_size: int = 0  # of the fullest page
    on_last_page: int = 0
    quirks: set[str] = set()
    warnings: list[str] = []
