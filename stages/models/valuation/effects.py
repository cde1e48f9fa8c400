"""What the market pays: how the model's estimates move when one fact of many homes is changed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.features.table import Z_95, matrix, names, sample
from stages.models.valuation.breakdown import NOTICEABLE
from stages.models.valuation.curves import Curve
from stages.models.valuation.explainer import MOST_HOMES, TERMS
from stages.models.valuation.labels import (
    COUNTS,
    Value,
    in_words,
    is_area,
    is_flag,
    real_values,
    unit_of,
)
from stages.models.valuation.valuer import Valuer
from stages.models.valuation.what_if import Change, Response, WhatIf

MOST_OTHERS = 8  # facts beside area, rooms and parking, the most important first
HOMES_PER_EFFECT = 300
PRIOR_EFFECT = 0.3  # of one standard deviation of a fact: bounds the margin where homes are few


class Effect(Struct):
    """How the estimates of homes in this market move, on average, when one fact changes."""

    column: str
    label: str
    steps: dict[str, float]  # what is added to each number
    replace: tuple[Value, Value] | None  # or the value that is replaced, and the new one
    share: float
    amount: float  # on the typical home
    margin: float  # of the amount, either way, with 95% confidence
    clear: bool  # whether the amount exceeds its margin, and is large enough to matter


class _Question(NamedTuple):
    column: str
    label: str
    steps: dict[str, float] = {}
    replace: tuple[Value, Value] | None = None


def effects(valuer: Valuer, what_if: WhatIf) -> list[Effect]:
    rows = sample(np.arange(len(valuer.known)), MOST_HOMES)
    homes = valuer.known.iloc[rows]
    asked = [(q, _change(q, valuer, homes, rows)) for q in _questions(valuer, homes)]
    asked = [(question, change) for question, change in asked if len(change.homes)]
    responses = what_if.responses([change for _, change in asked])

    explainer = valuer.explainer
    typical = explainer.typical_price(valuer.scaler)
    errors = explainer.link.of(homes["log_price"].to_numpy()) - what_if.levels[rows]
    found = []
    for (question, _), response in zip(asked, responses, strict=True):
        mean = response.difference.mean()
        margin = Z_95 * _standard_error(question.column, response, homes, errors)
        clear = abs(mean) > max(margin, NOTICEABLE)
        if explainer.link.is_money:
            amount, margin = valuer.scaler.typical_price * np.array([mean, margin])
        else:
            amount, margin = typical * np.expm1(mean), typical * np.exp(mean) * margin
        found.append(Effect(*question, amount / typical, amount, margin, bool(clear)))
    return found


def _questions(valuer: Valuer, homes: pd.DataFrame) -> Iterator[_Question]:
    """One for each fact that matters, and a second for a room that comes with its floor space."""
    scaler, importance = valuer.scaler, valuer.explainer.importance
    area_parts = _area_parts(valuer, homes)
    curves = {c.column: c for c in valuer.explainer.curves if c.column not in (*TERMS, *area_parts)}
    room = "bedrooms" if "bedrooms" in curves else "rooms"
    always = [
        c for c in ("area", room, "bathrooms", "parking") if c in curves
    ]  # readers expect these
    others = [c for c in curves if c not in always and importance[c] >= NOTICEABLE]

    def more_area(step: float) -> dict[str, float]:
        return {"area": step} | {part: step * share for part, share in area_parts.items()}

    for column in [*always, *others[:MOST_OTHERS]]:
        if column in scaler.categories:
            yield _about_label(curves[column], valuer, homes)
        elif column == room and (space := _space_per_room(room, valuer, homes)):
            label, unit = f"One more {COUNTS[room]}", unit_of("area", valuer.market) or "units"
            with_space = f"{label}, and the {space:g} {unit} that usually come with it"
            yield _Question(room, with_space, {room: 1, **more_area(space)})
            yield _Question(room, f"{label} in the same floor area", {room: 1})
        elif column in COUNTS:
            yield _Question(column, f"One more {COUNTS[column]}", {column: 1})
        else:
            question = _about_number(column, real_values(homes, column, scaler), valuer)
            if column == "area" and area_parts:
                label = f"{question.label}, shared among the areas that make it up"
                question = _Question(column, label, more_area(question.steps[column]))
            yield question


def _about_number(column: str, values: pd.Series, valuer: Valuer) -> _Question:
    name = in_words(column).capitalize()
    if is_flag(column, valuer.scaler):
        no = 0.0 if values.eq(0).any() else None  # some listings state only what applies
        return _Question(column, f"{name}: yes instead of no", replace=(no, 1.0))
    step = _step(values)
    if valuer.explainer.typical_facts[column] == 0 and step > 1:  # zero stands for "none"
        usual = float(values[values != 0].quantile(0.5, "nearest"))
        return _Question(column, f"{name}: {usual:.4g} instead of none", replace=(0.0, usual))
    size = np.format_float_positional(step, trim="-")
    if column == "year_built":
        label = f"Built {size} year{'' if step == 1 else 's'} later"
    elif unit := unit_of(column, valuer.market):
        label = f"{size} {unit} more {in_words(column)}"
    else:
        label = f"{name}: {size} more"
    return _Question(column, label, {column: step})


def _step(values: pd.Series) -> float:
    """A round number under the standard deviation, but 1 for a grade or a count."""
    low, high = values.quantile([0.02, 0.98])
    deviation = values.clip(low, high).std() or values.std() or 1
    power = 10.0 ** np.floor(np.log10(deviation))
    if values.dropna().mod(0.5).eq(0).all() and power <= 1:
        return 1
    return float(5 * power if deviation >= 5 * power and values.name != "area" else power)


def _about_label(curve: Curve, valuer: Valuer, homes: pd.DataFrame) -> _Question:
    """From a category's typical label to the one that moves the market's estimates most."""
    labels = real_values(homes, curve.column, valuer.scaler)
    typical = valuer.explainer.typical_facts[curve.column]
    weights = pd.Series(curve.at(homes) ** 2).groupby(labels).sum().drop([typical], errors="ignore")
    other = str(weights.idxmax() if len(weights) else typical)
    label = f"{in_words(curve.column).capitalize()}: {other} instead of {typical or 'not stated'}"
    return _Question(curve.column, label.replace("_", " "), replace=(typical, other))


def _area_parts(valuer: Valuer, homes: pd.DataFrame) -> dict[str, float]:
    """Columns such as a storey's area, which grow with the floor area, and by what share of it."""
    if "area" not in valuer.scaler.numbers:
        return {}
    area = real_values(homes, "area", valuer.scaler)
    parts = {}
    for column in valuer.scaler.numbers:
        if is_area(column) and column not in ("area", "lot_area"):
            values = real_values(homes, column, valuer.scaler)
            # It nearly always fits within the floor area, and is larger in larger homes.
            if (values <= 1.01 * area).mean() > 0.95 and values.corr(area) > 0.4:
                parts[column] = round(float(values.cov(area) / area.var()), 2)
    return parts


def _space_per_room(room: str, valuer: Valuer, homes: pd.DataFrame) -> float:
    """The usual difference in floor area between homes that are one room apart; 0 if unknown."""
    if "area" not in valuer.explainer.importance:
        return 0
    area, rooms = (real_values(homes, name, valuer.scaler) for name in ("area", room))
    by_count = area.groupby(rooms).agg(["median", "count"]).query("count > 0")
    if len(by_count) < 2:
        return 0
    slope = np.polyfit(by_count.index, by_count["median"], 1, w=np.sqrt(by_count["count"]))[0]
    return float(f"{max(slope, 0):.2g}")


def _change(question: _Question, valuer: Valuer, homes: pd.DataFrame, rows: np.ndarray) -> Change:
    """A sample of the homes to which the question applies, with their new values."""
    scaler, column = valuer.scaler, question.column
    values = real_values(homes, column, scaler)
    if question.replace:
        old, new = question.replace
        has_old = values.isna() if old is None else values.eq(old)
        return Change(rows[sample(np.flatnonzero(has_old), HOMES_PER_EFFECT)], {column: new})
    # One more than any home has would be a guess.
    fits = values + question.steps[column] <= scaler.numbers[column].most
    some = sample(np.flatnonzero(fits), HOMES_PER_EFFECT)
    stepped: dict[str, object] = {
        name: real_values(homes, name, scaler).to_numpy()[some] + step
        for name, step in question.steps.items()
    }
    return Change(rows[some], stepped)


def _standard_error(
    column: str, response: Response, homes: pd.DataFrame, errors: np.ndarray
) -> float:
    """From asking about a sample of homes, and from the market's prices being a sample too.

    The second is what a regression on the homes' numbers would have for the same change. It is
    large for a fact that few homes have, or that varies only along with other facts.
    """
    category = f"category:{column}"

    def design(features: pd.DataFrame) -> np.ndarray:
        """The numbers, and whether the column holds its new label or is blank."""
        if category in features:
            indicator = features[category] == response.after[category].iloc[0]
        else:
            indicator = features[f"plain:{column}"].isna()
        return np.column_stack([matrix(features, names(homes, "number")), indicator]).astype(float)

    x = design(homes)
    x -= x.mean(axis=0)
    noise = np.square(errors.clip(-1, 1)).mean()
    moved = (design(response.after) - design(response.before)).mean(axis=0)
    precision = x.T @ x + (noise / PRIOR_EFFECT**2 + 1e-9) * np.eye(len(moved))
    of_market = noise * moved @ np.linalg.solve(precision, moved)
    of_sample = response.difference.var() / len(response.difference)
    return float(np.sqrt(of_market + of_sample))
