"""The seven stages, in their default order."""

from stages.spec.cleaning import CLEAN
from stages.spec.reporting import REPORT
from stages.spec.settings import Market, ScrapeSettings
from stages.spec.stage import Stage
from stages.spec.valuing import REMOVE_OUTLIERS, SCALE, TRAIN, UNSCALE

SCRAPE = Stage(
    name="scrape",
    function="stages.scrape:scrape",
    outputs=(
        "listings.parquet",
        "first_read.parquet",
        "events.parquet",
        "sources.json",
        # These two move with the clock. Only `report` reads them, so time alone retrains nothing.
        "seen.parquet",
        "health.json",
    ),
    settings={"settings": ScrapeSettings(), "market": Market(), "sources": []},
    collects=True,
)

BUILT_IN = {
    stage.name: stage for stage in (SCRAPE, CLEAN, REMOVE_OUTLIERS, SCALE, TRAIN, UNSCALE, REPORT)
}
