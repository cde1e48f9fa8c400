"""The declarations of the four stages between `clean` and `report`."""

from typing import Annotated, Literal

from msgspec import Meta

from stages.spec.settings import Positive
from stages.spec.stage import Settings, Stage


class OutlierSettings(Settings, frozen=True):
    method: Literal["robust", "zscore", "none"] = "robust"
    threshold: Positive | None = None  # in deviations; each method has its own default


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


REMOVE_OUTLIERS = Stage(
    name="remove_outliers",
    function="stages.remove_outliers:remove_outliers",
    inputs={"listings": "clean/listings.parquet"},
    outputs=("listings.parquet", "outliers.csv"),
    settings={"settings": OutlierSettings()},
)
SCALE = Stage(
    name="scale",
    function="stages.scale:scale",
    inputs={"listings": "remove_outliers/listings.parquet"},
    outputs=("features.parquet", "scaler.json"),
    settings={"settings": ScaleSettings()},
)
TRAIN = Stage(
    name="train",
    function="stages.train:train",
    inputs={"features": "scale/features.parquet", "scaler": "scale/scaler.json"},
    outputs=("estimates.parquet", "cost_history.csv", "fit.msgpack"),
    settings={"settings": TrainSettings()},
)
UNSCALE = Stage(
    name="unscale",
    function="stages.unscale:unscale",
    inputs={
        "listings": "remove_outliers/listings.parquet",
        "market": "clean/market.json",
        "features": "scale/features.parquet",
        "scaler": "scale/scaler.json",
        "estimates": "train/estimates.parquet",
        "fit": "train/fit.msgpack",
    },
    outputs=("estimates.parquet", "model.json", "valuer.msgpack"),
)
