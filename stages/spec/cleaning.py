"""The declaration of `clean`."""

from stages.spec.settings import Market, Range
from stages.spec.stage import Settings, Stage


class CleanSettings(Settings, frozen=True):
    property_type: str | list[str] = []
    city: str | list[str] = []
    price: Range = Range()
    area: Range = Range()


CLEAN = Stage(
    name="clean",
    function="stages.clean:clean",
    inputs={
        "listings": "scrape/listings.parquet",
        "sources": "scrape/sources.json",
        "first_read": "scrape/first_read.parquet",
    },
    outputs=("listings.parquet", "rejected.csv", "blanked.csv", "market.json"),
    settings={"settings": CleanSettings(), "market": Market()},
)
