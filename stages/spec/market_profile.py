"""clean/market.json: the terms of the market, and how to read more homes in the same way."""

from msgspec import Struct

from stages.spec.layout import HeaderUnits


class KnownHeader(Struct, frozen=True):
    """The column that a header in the market's files stood for."""

    name: str
    units: HeaderUnits


class MarketProfile(Struct, frozen=True, kw_only=True):
    country: str | None = None
    currency: str | None = None
    area_unit: str | None = None
    deal: str | None = None  # "sale" or "rent"
    rent_period: str | None = None
    warnings: list[str] = []
    extras: dict[str, str] = {}  # the user's own column -> "number" or "text"
    headers: dict[str, KnownHeader] = {}  # by the header's plain name
    conventions: dict[str, str | bool] = {}  # column -> its decimal mark, or day-first dates
