"""The sections of pipeline.yaml."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta

from stages.spec.news import FIGURES
from stages.spec.secrets import source_name
from stages.spec.stage import Settings

Positive = Annotated[float, Meta(gt=0, le=1e300)]
Share = Annotated[float, Meta(ge=0)]

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
DEMO_ORIGIN = "https://demo.fairask.example"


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

    def admits(self, value: float) -> bool:
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)


class PageSource(Settings, frozen=True):
    """Overrides for sources that may hold pages. Without them, listings are found unaided."""

    selectors: dict[str, str] = {}  # card, next_page or a column -> "css" or "css@attribute"
    parser: str | None = None  # "module:function", given a BeautifulSoup, returning dicts
    price_multiplier: Positive = 1
    deal: Literal["sale", "rent"] | None = None  # for the listings that do not say


class FileSource(PageSource, frozen=True, kw_only=True):
    file: str  # a path or a glob, relative to pipeline.yaml
    columns: dict[str, str] = {}  # standard column -> the file's header
    history: bool = False

    @property
    def name(self) -> str:
        return self.file


class SiteSource(PageSource, frozen=True, kw_only=True):
    url: str  # may name environment variables, as ${NAME}
    delay: Annotated[float, Meta(ge=0, le=600)] = 1
    concurrency: Annotated[int, Meta(ge=1, le=32)] = 1
    max_pages: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    first_page: Annotated[int, Meta(ge=0)] = 1  # the first number put in place of {page}
    timeout: Annotated[float, Meta(gt=0, le=600)] = 30
    # Whether to read the listings' own pages. A number is the most that one run may ask for.
    details: bool | Annotated[int, Meta(ge=1, le=1_000_000)] = True
    render: bool = False
    headers: dict[str, str] = {}  # values may name environment variables, as ${NAME}

    @property
    def name(self) -> str:
        return source_name(self.url)


Source = FileSource | SiteSource


class ScrapeSettings(Settings, frozen=True):
    max_age: str | int = "12h"

    def __post_init__(self) -> None:
        self.max_age_seconds()

    def max_age_seconds(self) -> float:
        if self.max_age == 0:
            return 0
        if match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", str(self.max_age)):
            return float(match[1]) * SECONDS[match[2]]
        raise ValueError(f"max_age is '{self.max_age}'; write it like 30m, 12h or 7d")


class CleanSettings(Settings, frozen=True):
    property_type: str | list[str] = []
    city: str | list[str] = []
    price: Range = Range()
    area: Range = Range()


class OutlierSettings(Settings, frozen=True):
    method: Literal["robust", "zscore", "none"] = "robust"
    threshold: Positive | None = None  # in deviations; each method has its own default
    trust: list[str] = []  # sources and property types that are sound, though priced unlike others


class ScaleSettings(Settings, frozen=True):
    method: Literal["zscore", "minmax"] = "zscore"
    include: list[str] = []  # columns to use although they would be left out
    exclude: list[str] = []
    only: list[str] = []  # use these columns and no others


class TrainSettings(Settings, frozen=True):
    model: Literal["auto", "linear", "line"] = "auto"
    column: str | None = None  # what the line is drawn against; area by default
    learning_rate: Positive | None = None
    steps: Annotated[int, Meta(ge=1, le=1_000_000_000)] | None = None


class Watch(Settings, frozen=True):
    """The homes that the digest is about."""

    price: Range = Range()
    area: Range = Range()
    rooms: Range | int = Range()
    bedrooms: Range | int = Range()
    gross_yield: Range = Range()  # shares a year: 0.05 is 5%
    net_yield: Range = Range()
    neighborhood: str | int | list[str | int] = []

    def __post_init__(self) -> None:
        for bounds in (self.gross_yield, self.net_yield):
            if max(bounds.min or 0, bounds.max or 0) >= 1:
                raise ValueError("write a yield as a share, like 0.05 for 5%")

    def bounds(self) -> dict[str, Range]:
        given = {name: getattr(self, name) for name in FIGURES}
        return {
            name: Range(min=bound, max=bound) if isinstance(bound, int) else bound
            for name, bound in given.items()
            if bound != Range()
        }

    def places(self) -> list[str]:
        given = self.neighborhood
        return list(map(str, given if isinstance(given, list) else [given]))


class Yields(Settings, frozen=True):
    """What a net yield deducts. The defaults are round figures, for the user to replace."""

    vacancy: Share = 0.05  # of the rent
    running_costs: Share = 0.2  # of the rent: upkeep, insurance, property tax and management
    purchase_costs: Share = 0  # of the price: transfer tax and fees
    owner_pays_fee: bool = True  # whether a listing's `monthly_fee` is deducted too

    def __post_init__(self) -> None:
        if self.vacancy + self.running_costs >= 1 or self.purchase_costs >= 1:
            raise ValueError("write costs as shares that leave some rent, like 0.2 for 20%")


class OwnStage(Settings, frozen=True, kw_only=True):
    function: str
    inputs: dict[str, str] = {}
    outputs: Annotated[tuple[str, ...], Meta(min_length=1)]
    settings: dict[str, Any] = {}
