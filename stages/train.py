"""Fits the models in model space, and gives every row an estimate made without its own price."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stages.models.estimators.fit import Fit, Name, simple_spread
from stages.models.estimators.hedonic import Hedonic, cross_validate
from stages.models.estimators.linear import Linear, Terms, fit_linear
from stages.models.estimators.stack import FEWEST_HOMES, Ensemble
from stages.models.features.geography import some_regions
from stages.models.features.scaler import SIZE_HINTS, Scaler
from stages.models.features.table import Estimates, representatives
from stages.models.serialize import pack
from stages.spec.errors import FairAskError, UsageError, suggestion
from stages.spec.settings import TrainSettings
from stages.spec.stage import Outputs

HEDONIC_COMPETES_UP_TO = 200  # homes; with more, the ensemble is the better on real markets
NEWEST_SHARE, FEWEST_NEWEST, MOST_IN_TEST = 0.2, 20, 6000
FORECAST = ["forecast", "forecast_spread", "years_ahead"]


# The cores are put to work on separate jobs. Within one, a single thread gives the same bytes on
# any machine load, and does not stall when another process holds a core.
@threadpool_limits.wrap(limits=1)
def train(features: pd.DataFrame, scaler: Scaler, settings: TrainSettings) -> Outputs:
    column = _line_column(scaler, settings)
    line, by_line = _fit_line(features, column, settings) if column else (None, None)
    linear, by_linear = _fit_linear(features, column, settings)
    known = features.iloc[representatives(features)]

    alike = simple_spread(features)
    sums: dict[Name, np.ndarray | None] = {"line": by_line, "linear": by_linear}
    candidates = {
        name: Estimates(scaler.log_price(scaler.plain_money(price)), alike)
        for name, price in sums.items()
        if price is not None
    }
    rich = None
    if settings.model == "auto" and len(known) <= HEDONIC_COMPETES_UP_TO:
        candidates["hedonic"] = Estimates(cross_validate(features, known), alike)
    if settings.model == "auto" and len(known) >= FEWEST_HOMES:
        rich, candidates["ensemble"] = Ensemble.fit(features)

    errors = {name: _errors(features, found.log_price) for name, found in candidates.items()}
    chosen = _simplest_of_the_best(errors) if settings.model == "auto" else settings.model
    fit = Fit(
        line=line,
        linear=linear,
        hedonic=Hedonic.fit(known),
        ensemble=rich if chosen == "ensemble" else None,
        chosen=chosen,
        asked=settings.model,
        errors={name: float(100 * np.median(np.abs(np.expm1(e)))) for name, e in errors.items()},
    )
    estimates = pd.DataFrame(candidates[chosen]._asdict()).assign(
        line=pd.Series(by_line).where(features[column].notna()) if column else np.nan,
        linear=by_linear,
    )
    return {
        "estimates.parquet": estimates.join(_forecasts(features, fit, scaler)),
        "cost_history.csv": _cost_history(line),
        "fit.msgpack": pack(fit),
    }


def _line_column(scaler: Scaler, settings: TrainSettings) -> str | None:
    """None if the homes are told apart by no number, but by their places, labels or words."""
    asked = settings.column
    if asked is not None and asked not in scaler.columns:
        raise UsageError(
            f"train.column: '{asked}' is not a feature. {suggestion(asked, scaler.numbers)}"
        )
    wanted = asked or ("area" if "area" in scaler.columns else None)
    for name in [wanted] if wanted else [*SIZE_HINTS, *scaler.numbers]:
        if name in scaler.numbers and scaler.numbers[name].least < scaler.numbers[name].most:
            return f"plain:{name}"
    if wanted is None:
        if settings.model != "line" and (scaler.categories or scaler.texts or scaler.map):
            return None
        cause, fix = "the homes have no area", "Map it under the source's `columns:`"
    elif wanted in scaler.categories or wanted in scaler.texts:
        cause, fix = f"{wanted} does not hold numbers", "Remove the setting"
    else:
        cause, fix = f"every priced home has the same {wanted}", "Add homes that differ"
    raise FairAskError(
        f"No line can be fitted: {cause}, so nothing shows a slope. "
        f"{fix}, or name a column of numbers in `train: {{column: ...}}`."
    )


def _fit_line(
    features: pd.DataFrame, column: str, settings: TrainSettings
) -> tuple[Linear, np.ndarray]:
    drawn = (features["trains"] & features[column].notna()).to_numpy()
    terms = Terms.of(features.loc[drawn, [column]], [column], levels={})
    return fit_linear(features, drawn, terms, settings.learning_rate, settings.steps)


def _fit_linear(
    features: pd.DataFrame, column: str | None, settings: TrainSettings
) -> tuple[Linear, np.ndarray]:
    # A rate that suits the line may diverge here, so it applies only if this model was asked for.
    schedule = (settings.learning_rate, settings.steps) if settings.model == "linear" else ()
    terms = Terms.affordable(features, column)
    return fit_linear(features, features["trains"].to_numpy(), terms, *schedule)


def _errors(features: pd.DataFrame, log_price: np.ndarray) -> np.ndarray:
    return (log_price - features["log_price"].to_numpy())[features["trains"]]


def _simplest_of_the_best(errors: dict[Name, np.ndarray]) -> Name:
    """The candidates come simplest first. A richer one must be better by more than rounding."""
    sizes = {name: np.abs(error).clip(max=1).mean() for name, error in errors.items()}
    return next(name for name, size in sizes.items() if size <= min(sizes.values()) + 1e-4)


def _forecasts(features: pd.DataFrame, fit: Fit, scaler: Scaler) -> pd.DataFrame:
    """The newest rows as valued by the chosen model when it learns only from the `older` ones."""
    table = pd.DataFrame({"older": False}, features.index)
    table[FORECAST] = np.nan
    homes = some_regions(features, features["log_price"].notna().to_numpy(), MOST_IN_TEST)
    cutoff = homes["years"].quantile(1 - NEWEST_SHARE, "higher")
    newest = homes[homes["years"] >= cutoff]
    older = homes[(homes["years"] < cutoff) & homes["trains"] & ~homes["home"].isin(newest["home"])]
    if min(len(newest), older["home"].nunique()) >= max(FEWEST_NEWEST, len(homes) / 10):
        found = fit.refitted(older).predict(newest, older.iloc[representatives(older)], scaler)
        ahead = newest["years"] - older["years"].max()
        table.loc[newest.index, FORECAST] = np.column_stack([*found, ahead])
        table.loc[older.index, "older"] = True
    return table


def _cost_history(line: Linear | None) -> pd.DataFrame:
    if line is None:
        return pd.DataFrame(columns=["step", "cost", "w", "b"], dtype=float)
    steps, path = line.descent.path_steps, line.descent.path
    return pd.DataFrame(
        {"step": steps, "cost": line.moments.cost(path), "w": path[:, 0], "b": path[:, 1]}
    )
