"""The seven stages, in their default order: what each reads, writes and can be told."""

from collections.abc import Iterator

from msgspec.structs import replace

from stages.spec.settings import (
    CleanSettings,
    Market,
    OutlierSettings,
    ScaleSettings,
    ScrapeSettings,
    TrainSettings,
    Yields,
)
from stages.spec.stage import RENT_PREFIX, Stage

CORRECTIONS = "corrections"  # a further input of `clean`, if the configuration names the file

_STAGES = (
    Stage(
        name="scrape",
        function="stages.scrape:scrape",
        outputs=(
            "listings.parquet",
            "first_read.parquet",
            "events.parquet",
            "sources.json",
            # These two change daily. Only `report` reads them, so a new day retrains nothing.
            "seen.parquet",
            "health.json",
        ),
        settings={"settings": ScrapeSettings(), "market": Market(), "sources": []},
        collects=True,
    ),
    Stage(
        name="clean",
        function="stages.clean:clean",
        inputs={
            "listings": "scrape/listings.parquet",
            "sources": "scrape/sources.json",
            "first_read": "scrape/first_read.parquet",
            "events": "scrape/events.parquet",
        },
        outputs=(
            "listings.parquet",
            "rejected.csv",
            "blanked.csv",
            "market.json",
            "changes.parquet",
            "spells.parquet",
            "corrections.csv",
            "rent_listings.parquet",
            "rent_market.json",
            "rent_changes.parquet",
        ),
        settings={"settings": CleanSettings(), "market": Market()},
    ),
    Stage(
        name="remove_outliers",
        function="stages.remove_outliers:remove_outliers",
        inputs={"listings": "clean/listings.parquet", "market": "clean/market.json"},
        outputs=("listings.parquet", "outliers.csv", "sources.json"),
        settings={"settings": OutlierSettings()},
    ),
    Stage(
        name="scale",
        function="stages.scale:scale",
        inputs={"listings": "remove_outliers/listings.parquet", "changes": "clean/changes.parquet"},
        outputs=("features.parquet", "scaler.json"),
        settings={"settings": ScaleSettings()},
    ),
    Stage(
        name="train",
        function="stages.train:train",
        inputs={"features": "scale/features.parquet", "scaler": "scale/scaler.json"},
        outputs=("estimates.parquet", "replay.parquet", "cost_history.csv", "fit.msgpack"),
        settings={"settings": TrainSettings()},
    ),
    Stage(
        name="unscale",
        function="stages.unscale:unscale",
        inputs={
            "listings": "remove_outliers/listings.parquet",
            "market": "clean/market.json",
            "features": "scale/features.parquet",
            "scaler": "scale/scaler.json",
            "estimates": "train/estimates.parquet",
            "fit": "train/fit.msgpack",
            "replay": "train/replay.parquet",
        },
        outputs=("estimates.parquet", "model.json", "valuer.msgpack"),
        rent_pass=Stage(
            name="unscale",
            function="stages.unscale:unscale_rents",
            inputs={"for_sale": "remove_outliers/listings.parquet"},
            outputs=("estimates.parquet", "model.json", "valuer.msgpack", "for_sale.parquet"),
        ),
    ),
    Stage(
        name="report",
        function="stages.report:report",
        inputs={
            "listings": "remove_outliers/listings.parquet",
            "estimates": "unscale/estimates.parquet",
            "model": "unscale/model.json",
            "cost_history": "train/cost_history.csv",
            "market": "clean/market.json",
            "rejected": "clean/rejected.csv",
            "blanked": "clean/blanked.csv",
            "source_checks": "remove_outliers/sources.json",
            "sources": "scrape/sources.json",
            "changes": "clean/changes.parquet",
            "spells": "clean/spells.parquet",
            "seen": "scrape/seen.parquet",
            "health": "scrape/health.json",
            "replay": "train/replay.parquet",
            "rents": "unscale/rent_for_sale.parquet",
        },
        outputs=(
            "valuations.csv",
            "report.html",
            "metrics.json",
            "changes.csv",
            "market.csv",
            "news.json",
        ),
        settings={"watch": None, "yields": Yields()},
    ),
)

# These stages run a second time on the rents that `clean` finds in a market of sales.
_ALSO_FOR_RENTS = ("remove_outliers", "scale", "train", "unscale")


def _with_rent_passes(stages: tuple[Stage, ...]) -> Iterator[Stage]:
    """In a rent pass, each input is replaced by its counterpart for rents, where it has one.

    A stage that declares its own rent pass names only the further inputs, which stay as they are.
    """
    written: set[str] = set()

    def for_rents(artifact: str) -> str:
        counterpart = artifact.replace("/", f"/{RENT_PREFIX}")
        return counterpart if counterpart in written else artifact

    for stage in stages:
        if stage.name in _ALSO_FOR_RENTS:
            inputs = {name: for_rents(artifact) for name, artifact in stage.inputs.items()}
            inputs |= stage.rent_pass.inputs if stage.rent_pass else {}
            stage = replace(stage, rent_pass=replace(stage.rent_pass or stage, inputs=inputs))
        written.update(f"{stage.name}/{name}" for name in stage.all_outputs())
        yield stage


BUILT_IN = {stage.name: stage for stage in _with_rent_passes(_STAGES)}
