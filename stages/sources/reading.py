"""What one attempt to read a source brought back."""

from msgspec import Struct

from stages.extract.page import Listing


class Row(Struct):
    fields: Listing
    card: str | None = None  # a digest of the result card, once its detail page has been read


class Reading(Struct):
    rows: list[Row] = []
    pages: int = 0
    claimed: int | None = None  # how many results the site says it has
    failure: str | None = None  # why the reading broke off
    partial: str | None = None  # why, though nothing failed, this is not the whole stock
    ended_blank: bool = False  # the last page asked for was missing or empty
    warnings: list[str] = []
