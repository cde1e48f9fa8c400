"""What reading one document gives."""

from dataclasses import dataclass, field
from typing import Literal

Listing = dict[str, str]  # raw text under the standard column names


@dataclass
class Page:
    listings: list[Listing] = field(default_factory=list)
    kind: Literal["results", "detail", "none"] = "none"
    next_page: str | None = None
    page_links: list[str] = field(default_factory=list)  # later numbered pages, in their order
    total: int | None = None  # how many results the site claims
    partial: bool = False  # a feed which says that it is not the whole stock
    obstacle: Literal["blocked", "script_shell"] | None = None
    origins: dict[str, list[str]] = field(default_factory=dict)  # field -> where it was found


@dataclass
class Find:
    """A listing as one part of a document gives it."""

    values: Listing
    origin: str
    borrowed: dict[str, str] = field(default_factory=dict)  # field -> its origin, if another
    slug: str = ""  # the part of its link that a record has in place of the whole
    is_link_sure: bool = True  # not just the best of the links to an agent or a district

    def take(self, name: str, value: str, origin: str) -> None:
        self.values[name] = value
        self.borrowed[name] = origin

    def fill_from(self, other: "Find") -> None:
        for name, value in other.values.items():
            if name not in self.values:
                self.take(name, value, other.borrowed.get(name, other.origin))


def origins_of(finds: list[Find]) -> dict[str, list[str]]:
    origins: dict[str, list[str]] = {}
    pairs = ((name, find.borrowed.get(name, find.origin)) for find in finds for name in find.values)
    for name, origin in dict.fromkeys(pairs):
        origins.setdefault(name, []).append(origin)
    return origins
