"""What one attempt to read a source brought back."""

from msgspec import Struct

from stages.extract.page import Listing

PARTIAL_FEED = "the feed says that it is not the whole stock"


class Row(Struct):
    fields: Listing
    card: str | None = None  # a digest of the result card, once its detail page has been read


class Reading(Struct):
    rows: list[Row] = []
    pages: int = 0
    claimed: int | None = None  # how many results the site says it has
    failure: str | None = None  # why the reading broke off
    partial: str | None = None  # why, though nothing failed, this is not the whole stock
    page_size: int = 0  # of the fullest page
    on_last_page: int = 0
    dead_end: bool = False  # the last link to a next page gave nothing
    warnings: list[str] = []
