"""report/news.json: the recent changes, worded so that the digest needs no table library."""

from msgspec import Struct

FIGURES = ("price", "area", "rooms", "bedrooms")  # that a watch can bound


class Item(Struct):
    event: int  # its number in the history
    change: str
    text: str
    bargain: bool
    url: str | None
    price: float | None
    area: float | None
    rooms: float | None
    bedrooms: float | None
    neighborhood: str | None


class News(Struct):
    last_event: int
    items: list[Item]
    alarms: dict[str, str]  # a source that has been failing for days, under a key for that outage
    stated: list[str]  # the figures that some listing has, and
    neighborhoods: list[str]  # their places: a watch on anything else can never match
