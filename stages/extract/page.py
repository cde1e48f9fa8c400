"""What reading one document gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from stages.parse.cells import read_cell

Kind = Literal["results", "detail", "none"]
Listing = dict[str, str]  # raw text under the standard column names


@dataclass
class Page:
    listings: list[Listing] = field(default_factory=list)
    kind: Kind = "none"
    next_page: str | None = None
    page_links: list[str] = field(default_factory=list)  # later numbered pages, in their order
    has_more: bool = False  # it shows that more results follow, but has no link to them
    total: int | None = None  # how many results the site claims
    partial: bool = False  # a feed which says that it is not the whole stock
    obstacle: Literal["blocked", "script_shell"] | None = None
    origins: dict[str, list[str]] = field(default_factory=dict)  # field -> where it was found
    selectors: dict[str, str] = field(default_factory=dict)  # the template that read the page
    doubts: list[str] = field(default_factory=list)  # failed checks, each with its remedy

    @classmethod
    def of(cls, finds: Sequence["Find"], kind: Kind = "results") -> "Page":
        origins: dict[str, list[str]] = {}
        ways = {(find.origin, *find.values, *find.borrowed.values()): find for find in finds}
        pairs = ((name, f.borrowed.get(name, f.origin)) for f in ways.values() for name in f.values)
        for name, origin in dict.fromkeys(pairs):
            origins.setdefault(name, []).append(origin)
        return cls([find.values for find in finds], kind if finds else "none", origins=origins)


@dataclass(eq=False)
class Find:
    """A listing as one part of a document gives it."""

    values: Listing
    origin: str
    borrowed: dict[str, str] = field(default_factory=dict)  # field -> its origin, if another
    slug: str = ""  # the part of its link that a record has in place of the whole
    is_link_sure: bool = True  # not just the best of the links to an agent or a district

    def number(self, name: str, country: str | None) -> float | None:
        return value_of(name, self.values.get(name), country)

    def take(self, name: str, value: str, origin: str) -> None:
        self.values[name] = value
        self.borrowed[name] = origin

    def fill_from(self, other: "Find") -> None:
        for name, value in other.values.items():
            if name not in self.values:
                self.take(name, value, other.borrowed.get(name, other.origin))


@lru_cache(maxsize=8192)
def value_of(name: str, text: str | None, country: str | None) -> float | None:
    return read_cell(name, text, country).value if text else None
