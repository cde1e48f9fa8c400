"""The sections of pipeline.yaml."""

from typing import Annotated, Literal

from msgspec import Meta

from stages.spec.stage import Settings

Positive = Annotated[float, Meta(gt=0)]


class Market(Settings, frozen=True):
    country: str | None = None  # ISO 3166 code, in capitals
    area_unit: Literal["m2", "sqft"] | None = None
    currency: str | None = None  # ISO 4217 code, in capitals
    deal: Literal["sale", "rent"] | None = None


class Range(Settings, frozen=True):
    min: float | None = None
    max: float | None = None

    def __post_init__(self) -> None:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")


class PageSource(Settings, frozen=True):
    """Overrides for sources that may hold pages. Without them, listings are found unaided."""

    selectors: dict[str, str] = {}  # card, next_page or a column -> "css" or "css@attribute"
    parser: str | None = None  # "module:function", given a BeautifulSoup, returning dicts
    price_multiplier: Positive = 1


class FileSource(PageSource, frozen=True, kw_only=True):
    file: str  # a path or a glob, relative to pipeline.yaml
    columns: dict[str, str] = {}  # standard column -> the file's header
    history: bool = False


class SiteSource(PageSource, frozen=True, kw_only=True):
    url: str
    delay: Annotated[float, Meta(ge=0, le=600)] = 1
    concurrency: Annotated[int, Meta(ge=1, le=32)] = 1
    max_pages: Annotated[int, Meta(ge=1, le=100_000)] = 2000
    timeout: Annotated[float, Meta(gt=0, le=600)] = 30
    details: bool = False
    render: bool = False
    headers: dict[str, str] = {}  # values may name environment variables, as ${NAME}
