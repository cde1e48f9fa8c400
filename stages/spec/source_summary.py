"""remove_outliers/sources.json: each source's figures, and what the checks made of them."""

from msgspec import Struct


class SourceSummary(Struct, frozen=True, kw_only=True):
    source: str
    listings: int
    filled: dict[str, float]  # column -> the share of the listings that state it, from 0 to 1
    median_price: float | None
    median_area: float | None
    median_price_per_area: float | None
    suspect: int  # how many listings a check keeps out of the ranking


class SourceChecks(Struct, frozen=True, kw_only=True):
    sources: list[SourceSummary] = []
    warnings: list[str] = []  # each names what is off, the likely cause and the fix
