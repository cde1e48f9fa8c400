"""What reading one document gives."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from stages.parse.cells import read_cell
from stages.parse.figures import Quantity

Listing = dict[str, str]  # column name -> raw text


@dataclass
class Page:
    listings: list[Listing] = field(default_factory=list)
    kind: Literal["results", "detail", "none"] = "none"  # "detail" is a listing's own page
    next_page: str | None = None
    page_links: list[str] = field(default_factory=list)  # later numbered pages, in their order
    has_more: bool = False  # it shows that more results follow, but has no link to them
    total: int | None = None  # how many results the site says that the search has
    partial: bool = False  # a feed which says that it is not the whole stock
    obstacle: Literal["blocked", "script_shell"] | None = None
    selectors: dict[str, str] = field(default_factory=dict)  # the template that read the page
    doubts: list[str] = field(default_factory=list)  # failed checks, each with its remedy


@lru_cache(maxsize=8192)
def read_quantity(name: str, text: str, country: str | None) -> Quantity | None:
    """The figure in a numeric field's raw text."""
    return read_cell(name, text, country).quantity if text else None


def value_of(name: str, text: str | None, country: str | None) -> float | None:
    quantity = read_quantity(name, text or "", country)
    return quantity.value if quantity else None
