"""report/news.json: the recent changes, worded so that the digest needs no table library."""

from msgspec import Struct


class Item(Struct):
    event: int  # its number in the history
    change: str
    text: str
    bargain: bool
    url: str | None
    price: float | None
    area: float | None
    bedrooms: float | None
    neighborhood: str | None


class News(Struct):
    last_event: int
    items: list[Item]
    alarms: dict[str, str]  # a source that has been failing for days, under a key for that outage
