"""Fits the models and their ranges, and gives every row an estimate made without its own price."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stages.models.estimators.baseline import baseline_log_prices
from stages.models.estimators.fit import Fit, Name
from stages.models.estimators.linear import Linear, Terms
from stages.models.estimators.ranges import Ranges, held_out_half_widths
from stages.models.estimators.replay import replay
from stages.models.estimators.stack import Ensemble
from stages.models.features.scaler import SIZE_HINTS, Axis, Scaler
from stages.models.features.table import Estimates, training_rows
from stages.models.serialize import pack
from stages.spec.errors import FairAskError, UsageError, suggestion
from stages.spec.settings import TrainSettings
from stages.spec.stage import Outputs

FEWEST_FOR_ENSEMBLE = 5  # homes: one for each fold
# In a small market a simpler model often errs less by chance. So it answers only if it errs less
# than this share of the ensemble's error, as it does where prices follow a formula.
DECISIVE_SHARE = 0.5


# Separate jobs use the cores. Within one, a single thread gives the same bytes on any machine, and
# does not stall when another process holds a core.
@threadpool_limits.wrap(limits=1)
def train(features: pd.DataFrame, scaler: Scaler, settings: TrainSettings) -> Outputs:
    known, truth = training_rows(features), features["log_price"].to_numpy()
    line, linear = _fit_line_and_linear(features, scaler, settings)
    candidates: dict[Name, Estimates] = {"line": line.predict(features, known)} if line else {}
    candidates["linear"] = linear.predict(features, known)
    ensemble = None
    if settings.model == "auto" and known["group"].nunique() >= FEWEST_FOR_ENSEMBLE:
        ensemble, candidates["ensemble"] = Ensemble.fit(features, scaler.log_area_std)

    trains = features["trains"].to_numpy()
    errors = {name: (found.log_price - truth)[trains] for name, found in candidates.items()}
    chosen = _choose(errors) if settings.model == "auto" else settings.model
    estimates = candidates[chosen]
    fit = Fit(
        line=line,
        linear=linear,
        ensemble=ensemble if chosen == "ensemble" else None,
        chosen=chosen,
        asked=settings.model,
        errors={name: float(100 * np.median(np.abs(np.expm1(e)))) for name, e in errors.items()},
        ranges=Ranges.fit(estimates, truth, first_year=min(float(known["years"].min()), 0)),
        group_of_home=features.groupby("home")["group"].first().to_numpy(),
    )
    replayed = replay(fit.estimator, features)
    fit.ranges = fit.ranges.widened(replayed["standardized_error"].to_numpy())

    table = pd.DataFrame(estimates._asdict()).assign(
        half_width=held_out_half_widths(estimates, truth, features["fold"].to_numpy()),
        line_log_price=np.nan,
        linear_log_price=candidates["linear"].log_price,
        baseline_log_price=baseline_log_prices(features, scaler),
    )
    if line:
        has_column = features[line.terms.columns[0]].notna()
        table["line_log_price"] = np.where(has_column, candidates["line"].log_price, np.nan)
    return {
        "estimates.parquet": table,
        "replay.parquet": _in_real_units(replayed, scaler),
        "cost_history.csv": _cost_history(line, linear if settings.model == "linear" else None),
        "fit.msgpack": pack(fit),
    }


def _fit_line_and_linear(
    features: pd.DataFrame, scaler: Scaler, settings: TrainSettings
) -> tuple[Linear | None, Linear]:
    # This axis turns a scaled price into a multiple of the typical price.
    typical = scaler.typical_price
    price = Axis(offset=scaler.price.offset / typical, scale=scaler.price.scale / typical)
    schedule = settings.learning_rate, settings.steps
    line = None
    if column := _line_column(scaler, settings):
        homes = features[features["trains"] & features[column].notna()]
        line = Linear.fit(homes, Terms.of(homes, [column], levels={}), price, *schedule)
    # A rate that suits the line may diverge for the linear model, so it applies only on request.
    if settings.model != "linear":
        schedule = None, None
    return line, Linear.fit(features, Terms.select(features, column), price, *schedule)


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


def _choose(errors: dict[Name, np.ndarray]) -> Name:
    """The candidates come simplest first. A richer one must be better by more than rounding."""
    sizes = {name: np.abs(error).clip(max=1).mean() for name, error in errors.items()}
    if "ensemble" in sizes:
        sizes["ensemble"] *= DECISIVE_SHARE
    return next(name for name, size in sizes.items() if size <= min(sizes.values()) + 1e-4)


def _in_real_units(replayed: pd.DataFrame, scaler: Scaler) -> pd.DataFrame:
    estimate, half_width = replayed["estimate"], replayed["half_width"]
    log_prices = {
        "price": replayed["log_price"],
        "estimate": estimate,
        "low": estimate - half_width,
        "high": estimate + half_width,
    }
    table = pd.DataFrame(scaler.money(pd.DataFrame(log_prices))).round(scaler.decimals)
    table = table.assign(
        date=scaler.dates(replayed["years"]),
        known_until=scaler.dates(replayed["known_until"]),
        trained_on=replayed["trained_on"].astype(int),
    )
    return table.reset_index(names="row")


def _cost_history(line: Linear | None, linear: Linear | None) -> pd.DataFrame:
    """A row for each recorded step of each descent. Only the line has a `w` and a `b`."""
    tables = [pd.DataFrame(columns=["step", "cost", "w", "b"], dtype=float).astype({"step": int})]
    for name, model in (("line", line), ("linear", linear)):
        if model:
            steps, path = model.descent.path_steps, model.descent.path
            weights = {"w": path[:, 0], "b": path[:, 1]} if name == "line" else {}
            costs = {"step": steps, "cost": model.moments.cost(path)}
            tables.append(pd.DataFrame({**costs, **weights, "model": name}))
    return pd.concat(tables).reindex(columns=["step", "cost", "w", "b", "model"])
