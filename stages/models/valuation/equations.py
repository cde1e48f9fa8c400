"""The line and the linear model in real units."""

from typing import Any

import numpy as np

from stages.models.estimators.linear import Linear
from stages.models.features.scaler import Axis, Scaler
from stages.models.features.table import origin

_NAMES = {
    "years": "years since the valuation date",
    "east": "km east of the centre",
    "north": "km north of the centre",
    "asking": "asking price",
}


def describe_line(line: Linear, scaler: Scaler, area_unit: str | None) -> dict[str, Any]:
    column = origin(line.terms.columns[0])
    moments, rows = line.moments, line.moments.rows

    def at(weights: np.ndarray) -> dict[str, float]:
        intercept, slopes = _real_units(line, weights, scaler)
        scaled = {"w": weights[0], "b": weights[1], "cost": float(moments.cost(weights))}
        return {"intercept": intercept, "slope": slopes[column], **scaled}

    return {
        "column": column,
        "unit": area_unit if column in ("area", "lot_area") else None,
        **at(line.descent.weights),
        **_schedule(line),
        "best": at(line.descent.best),
        "rows": round(rows),
        "scaling": scaler.method,
        "x": scaler.numbers[column].plain,
        "y": scaler.price,
        "moments": {
            "xx": moments.xx[0, 0] / rows,
            "x": moments.xx[0, 1] / rows,
            "xy": moments.xy[0] / rows,
            "y": moments.xy[1] / rows,
            "yy": moments.yy / rows,
        },
    }


def describe_linear(linear: Linear, scaler: Scaler) -> dict[str, Any]:
    intercept, slopes = _real_units(linear, linear.descent.weights, scaler)
    return {"intercept": intercept, "slopes": slopes, **_schedule(linear)}


def _schedule(model: Linear) -> dict[str, Any]:
    return {key: getattr(model.descent, key) for key in ("learning_rate", "steps", "converged")}


def _real_units(
    model: Linear, weights: np.ndarray, scaler: Scaler
) -> tuple[float, dict[str, float]]:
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
