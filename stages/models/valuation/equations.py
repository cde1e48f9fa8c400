"""The line and the linear model in real units."""

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from stages.models.estimators.linear import Linear
from stages.models.features.scaler import Axis, Scaler
from stages.models.features.table import origin

_NAMES = {
    "years": "years since the valuation date",
    "east": "km east of the centre",
    "north": "km north of the centre",
    "asking": "asking price",
}


class LineWeights(Struct):
    intercept: float
    slope: float
    w: float  # the slope and the intercept between the scaled axes, and their cost there
    b: float
    cost: float


class LineEquation(LineWeights):
    """The line where its descent stopped, with what the report needs to draw any other."""

    column: str
    unit: str | None
    learning_rate: float
    steps: int
    converged: bool
    best: LineWeights  # where the descent was heading
    rows: int
    scaling: str
    x: Axis
    y: Axis
    moments: dict[str, float]  # the means of x, y and their products, on the scaled axes


class LinearEquation(Struct):
    intercept: float
    slopes: dict[str, float]
    learning_rate: float
    steps: int
    converged: bool


def describe_line(line: Linear, scaler: Scaler, area_unit: str | None) -> LineEquation:
    column, moments, descent = origin(line.terms.columns[0]), line.moments, line.descent

    def at(weights: np.ndarray) -> LineWeights:
        intercept, slopes = _real_units(line, weights, scaler)
        w, b = weights.tolist()
        return LineWeights(intercept, slopes[column], w, b, float(moments.cost(weights)))

    (xx, x), (xy, y) = moments.xx[0], moments.xy
    sums = {"xx": xx, "x": x, "xy": xy, "y": y, "yy": moments.yy}
    return LineEquation(
        **asdict(at(descent.weights)),
        column=column,
        unit=area_unit if column in ("area", "lot_area") else None,
        learning_rate=descent.learning_rate,
        steps=descent.steps,
        converged=descent.converged,
        best=at(descent.best),
        rows=round(moments.rows),
        scaling=scaler.method,
        x=scaler.numbers[column].plain,
        y=scaler.price,
        moments={name: total / moments.rows for name, total in sums.items()},
    )


def describe_linear(linear: Linear, scaler: Scaler) -> LinearEquation:
    descent = linear.descent
    intercept, slopes = _real_units(linear, descent.weights, scaler)
    return LinearEquation(
        intercept, slopes, descent.learning_rate, descent.steps, descent.converged
    )


def _real_units(
    model: Linear, weights: np.ndarray, scaler: Scaler
) -> tuple[float, dict[str, float]]:
    """The intercept, and the slope of each term by its name."""
    axes = {}
    for name, unit in zip(model.terms.columns, model.terms.units, strict=True):
        if name.startswith("plain:"):
            axes[origin(name)] = scaler.numbers[origin(name)].plain
        else:
            axes[_NAMES.get(name, f"{origin(name)} is missing")] = Axis(0, unit)
    for name, count in model.terms.levels.items():
        levels = scaler.categories[origin(name)].levels[:count]
        axes |= {f"{origin(name)} = {level}": Axis(0, 1) for level in levels}

    slopes = scaler.price.scale * weights[:-1] / [axis.scale for axis in axes.values()]
    intercept = scaler.price.real(weights[-1]) - slopes @ [axis.offset for axis in axes.values()]
    return float(intercept), dict(zip(axes, slopes.tolist(), strict=True))
