"""model.json: the fitted model in words and figures, for people."""

from datetime import date

import pandas as pd
from msgspec import Struct

from stages.models.estimators.fit import LABELS, Fit
from stages.models.valuation.accuracy import Accuracy, accuracy
from stages.models.valuation.breakdown import part_labels
from stages.models.valuation.effects import Effect, effects
from stages.models.valuation.equations import (
    LinearEquation,
    LineEquation,
    describe_line,
    describe_linear,
)
from stages.models.valuation.labels import Fact, prices_in_words
from stages.models.valuation.price_levels import Places, asking_premium, places
from stages.models.valuation.valuer import Valuer
from stages.models.valuation.what_if import WhatIf

FEW_HOMES = 30  # under this, the user is warned that estimates are rough


class ChosenModel(Struct):
    name: str
    label: str
    asked: str  # the setting `train.model`
    why: str
    homes: int
    candidates: dict[str, float]  # each one's median error in percent, out of sample


class Meaning(Struct):
    price_kind: str
    date: str | None
    sentence: str
    asking_premium: float | None  # over the sale price, as a share


class FeatureChoice(Struct):
    used: list[str]
    left_out: dict[str, str]  # column -> why


class Pays(Struct):
    typical_price: float
    typical_home: list[Fact]
    effects: list[Effect]
    places: Places | None


class NewestAccuracy(Accuracy):
    """How the model did on the newer listings, knowing only the prices before each."""

    since: str
    trained_on: int


class ModelSummary(Struct):
    model: ChosenModel
    meaning: Meaning
    line: LineEquation | None
    linear: LinearEquation
    features: FeatureChoice
    parts: dict[str, str]  # the breakdown's columns and their labels
    pays: Pays
    warnings: list[str]
    newest: NewestAccuracy | None


def summarise(
    valuer: Valuer, what_if: WhatIf, listings: pd.DataFrame, replay: pd.DataFrame
) -> ModelSummary:
    fit, scaler, homes = valuer.fit, valuer.scaler, len(valuer.known)
    line = describe_line(fit.line, scaler, valuer.market.area_unit) if fit.line else None
    return ModelSummary(
        model=ChosenModel(
            fit.chosen, LABELS[fit.chosen], fit.asked, _why(fit, homes), homes, fit.errors
        ),
        meaning=_meaning(valuer, listings),
        line=line,
        linear=describe_linear(fit.linear, scaler),
        features=FeatureChoice(scaler.columns, scaler.left_out),
        parts=part_labels(scaler.price_kind, valuer.market),
        pays=Pays(
            typical_price=valuer.explainer.typical_price(scaler),
            typical_home=valuer.typical_home(),
            effects=effects(valuer, what_if),
            places=places(valuer),
        ),
        warnings=_warnings(fit, line, homes),
        newest=_newest(replay),
    )


def _why(fit: Fit, homes: int) -> str:
    if fit.asked != "auto":
        return "The settings ask for it."
    if fit.chosen == "ensemble":
        return "It is the default, and no simpler model did far better on unseen homes."
    if "ensemble" in fit.errors:
        return "It did far better on unseen homes than the default model."
    return f"With {homes} homes to learn from, a richer model cannot be fitted."


def _meaning(valuer: Valuer, listings: pd.DataFrame) -> Meaning:
    scaler = valuer.scaler
    sentence = f"Estimates are {prices_in_words(scaler.price_kind, valuer.market)}s"
    if scaler.date:
        day = date.fromisoformat(scaler.date)
        sentence += f" as of {day.day} {day:%B %Y}."
    else:
        sentence += "; the listings carry no dates."
    premium = asking_premium(valuer, listings) if scaler.price_kind == "sold" else None
    if premium is not None:
        asking, side = prices_in_words("asking", valuer.market), "below" if premium < 0 else "above"
        sentence += f" {asking.capitalize()}s run {abs(premium):.1%} {side} them."
    return Meaning(scaler.price_kind, scaler.date, sentence, premium)


def _newest(replay: pd.DataFrame) -> NewestAccuracy | None:
    if replay.empty:
        return None
    scores = accuracy(replay["price"], replay["estimate"], replay["low"], replay["high"])
    since, trained_on = str(replay["date"].min())[:10], int(replay["trained_on"].max())
    return {**scores, "since": since, "trained_on": trained_on}


def _warnings(fit: Fit, line: LineEquation | None, homes: int) -> list[str]:
    warnings = []
    remedy = "Raise train.steps or train.learning_rate, or remove both."
    if line is None:
        warnings.append("The homes state no area or other number: estimates ignore their size.")
    elif not line.converged:
        warnings.append(
            f"The line has not converged after {line.steps:,} steps: its slope is "
            f"{_figure(line.slope)} and was heading for {_figure(line.best.slope)}. {remedy}"
        )
    if fit.chosen == "linear" and not (descent := fit.linear.descent).converged:
        cost, least = (fit.linear.moments.cost(w) for w in (descent.weights, descent.best))
        warnings.append(
            f"The linear model has not converged after {descent.steps:,} steps: its cost is "
            f"{cost:.4g} and was heading for {least:.4g}. {remedy}"
        )
    if homes < FEW_HOMES:
        warnings.append(f"Only {homes} homes to learn from: estimates and ranges are rough.")
    return warnings


def _figure(slope: float) -> str:
    if abs(slope) >= 10:
        return f"{slope:,.1f}"
    return f"{slope:.3f}" if abs(slope) >= 0.01 else f"{slope:.2g}"
