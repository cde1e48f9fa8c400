"""report/news.json: the recent changes, already worded, so that the digest need not load pandas."""

from msgspec import Struct

# The columns for which a `watch` can give a range.
FIGURES = ("price", "area", "rooms", "bedrooms", "gross_yield", "net_yield")


class Item(Struct):
    """One change to a home that matches the `watch`, or may match it."""

    event: int  # its number in the history
    change: str  # as in changes.csv
    text: str
    url: str | None = None
    bargain: bool = False
    discount: float = 0  # the share cut from the price or, for other changes, below the estimate
    unstated: list[str] = []  # the watched fields that it lacks, which make it a possible match


class News(Struct):
    last_event: int
    items: list[Item]
    alarms: dict[str, str]  # a message for each long outage of a source, by a key for that outage
    watch_warnings: list[str] = []
