"""Fits the models in model space, and gives every row an estimate made without its own price."""

from typing import Any

import msgspec
import numpy as np
import pandas as pd

from stages.models.features import representatives
from stages.models.fit import Fit, Name, simple_spread
from stages.models.hedonic import Hedonic, cross_validate
from stages.models.linear import Linear, Terms, fit_linear
from stages.models.packing import pack
from stages.models.scaler import SIZE_HINTS, Scaler
from stages.spec.errors import FairAskError, UsageError, suggestion
from stages.spec.stage import Outputs
from stages.spec.valuing import TrainSettings


def train(features: pd.DataFrame, scaler: dict[str, Any], settings: TrainSettings) -> Outputs:
    space = msgspec.convert(scaler, Scaler)
    trains = features["trains"].to_numpy()
    known = features.iloc[representatives(features)]

    column = f"plain:{_line_column(space, settings.column)}"
    drawn = trains & features[column].notna().to_numpy()
    schedule = (settings.learning_rate, settings.steps)
    line, by_line = fit_linear(
        features, drawn, Terms.of(features[[column]][drawn], [column], {}), *schedule
    )
    linear, by_linear = fit_linear(
        features,
        trains,
        Terms.affordable(features, column),
        *(schedule if settings.model == "linear" else ()),
    )
    candidates: dict[Name, np.ndarray] = {
        "line": space.log_price(space.plain_money(by_line)),
        "linear": space.log_price(space.plain_money(by_linear)),
    }
    if settings.model == "auto":
        candidates["hedonic"] = cross_validate(features, known)
    errors = {
        n: np.abs(x - features["log_price"].to_numpy())[trains] for n, x in candidates.items()
    }
    chosen = (
        min(errors, key=lambda n: errors[n].mean()) if settings.model == "auto" else settings.model
    )
    fit = Fit(
        line,
        linear,
        Hedonic.fit(known),
        chosen,
        settings.model,
        {n: float(100 * np.expm1(np.median(e))) for n, e in errors.items()},
    )
    estimates = pd.DataFrame(
        {
            "log_price": candidates[chosen],
            "spread": simple_spread(features),
            "line": np.where(features[column].isna(), np.nan, by_line),
            "linear": by_linear,
            "forecast": np.nan,
            "forecast_spread": np.nan,
        }
    )
    return {
        "estimates.parquet": estimates,
        "cost_history.csv": _cost_history(line),
        "fit.msgpack": pack(fit),
    }


def _line_column(scaler: Scaler, asked: str | None) -> str:
    if asked is not None and asked not in scaler.columns:
        raise UsageError(
            f"train.column: '{asked}' is not among the features. {suggestion(asked, scaler.numbers)}"
        )
    wanted = asked or ("area" if "area" in scaler.columns else None)
    for name in [wanted] if wanted else [*SIZE_HINTS, *scaler.numbers]:
        if name in scaler.numbers and scaler.numbers[name].least < scaler.numbers[name].most:
            return name
    cause = f"every priced home has the same {wanted}" if wanted else "no home has an area"
    fix = "Add other homes" if wanted else "Map the area under the source's `columns:`"
    raise FairAskError(
        f"No line can be fitted: {cause}, so nothing shows how the price changes with it. "
        f"{fix}, or name a column of numbers that varies in `train: {{column: ...}}`."
    )


def _cost_history(line: Linear) -> pd.DataFrame:
    path = line.descent.path
    cost = line.moments.cost(path)
    return pd.DataFrame(
        {"step": line.descent.path_steps, "cost": cost, "w": path[:, 0], "b": path[:, 1]}
    )
