"""scrape/sources.json: what `scrape` found out about the columns of each source."""

from typing import Literal

from msgspec import Struct


class HeaderUnits(Struct, frozen=True, omit_defaults=True):
    """What a header such as "Price (EUR 1,000)" says about the cells below it."""

    unit: str | None = None  # a currency code or an area unit
    period: str | None = None  # of a rent or a fee
    scale: float = 1


class SourceLayout(Struct, kw_only=True):
    kind: Literal["site", "file"] = "file"
    price_multiplier: float = 1
    deal: Literal["sale", "rent"] | None = None  # from the settings, for rows that do not say
    columns: dict[str, str] = {}  # standard column -> the file's header
    extras: dict[str, str] = {}  # the user's own column -> the file's header
    units: dict[str, HeaderUnits] = {}  # by standard column
    price_is: str = "price"  # what the price column was headed as: price, sold_price or rent
    notes: list[str] = []  # warnings for the user
    partial: bool = False  # whether a feed says that it holds only part of the stock

    def units_of(self, column: str) -> HeaderUnits:
        return self.units.get(column, HeaderUnits())
