"""The fitted model in words and figures, for people: what model.json holds."""

from datetime import date
from typing import Any

from stages.models.estimators.fit import LABELS, Fit
from stages.models.valuation.breakdown import LABELS as PARTS
from stages.models.valuation.equations import describe_line, describe_linear
from stages.models.valuation.premiums import asking_premium, premiums
from stages.models.valuation.valuer import Valuer
from stages.spec.market_profile import MarketProfile

FEW_HOMES = 30


def summary(valuer: Valuer) -> dict[str, Any]:
    fit, scaler = valuer.fit, valuer.scaler
    line = describe_line(fit.line, scaler, valuer.market.area_unit) if fit.line else None
    return {
        "model": {
            "name": fit.chosen,
            "label": LABELS[fit.chosen],
            "asked": fit.asked,
            "why": _why(fit, len(valuer.known)),
            "homes": len(valuer.known),
            "candidates": fit.errors,
        },
        "meaning": _meaning(valuer),
        "line": line,
        "linear": describe_linear(fit.linear, scaler),
        "features": {"used": scaler.columns, "left_out": scaler.left_out},
        "parts": PARTS,
        "pays": _pays(valuer, line),
        "warnings": _warnings(fit, line, len(valuer.known)),
    }


def in_words(column: str) -> str:
    return column.replace("_", " ").replace("neighborhood", "neighbourhood")


def prices_in_words(price_kind: str, market: MarketProfile) -> str:
    if market.deal == "rent":
        return "agreed rent" if price_kind == "sold" else "asking rent"
    return "sale price" if price_kind == "sold" else "asking price"


def _pays(valuer: Valuer, line: dict[str, Any] | None) -> dict[str, Any]:
    pays = premiums(valuer.fit.hedonic, valuer.scaler, valuer.known, valuer.shown)
    if line and valuer.fit.chosen == "line" and len(valuer.known) < FEW_HOMES:
        # So few homes show one effect only, and the line's is the one that the estimates use.
        slope = line["best"]["slope"]
        share = slope / pays["typical_price"]
        pays["per_unit"] = [{"column": line["column"], "amount": slope, "share": share}]
    return pays


def _why(fit: Fit, homes: int) -> str:
    if fit.asked != "auto":
        return "The settings ask for it."
    if fit.chosen == "ensemble":
        return f"Of {len(fit.errors)} fitted models, it had the least mean error on unseen homes."
    return f"With {homes:,} homes to learn from, no richer model did better on unseen homes."


def _meaning(valuer: Valuer) -> dict[str, Any]:
    scaler = valuer.scaler
    sentence = f"Estimates are {prices_in_words(scaler.price_kind, valuer.market)}s"
    if scaler.date:
        day = date.fromisoformat(scaler.date)
        sentence += f" as of {day.day} {day:%B %Y}."
    else:
        sentence += "; the listings carry no dates."
    premium = None
    if scaler.both_kinds and scaler.price_kind == "sold":
        premium = asking_premium(valuer.fit.hedonic, valuer.known)
        side = "above" if premium >= 0 else "below"
        sentence += f" Asking prices run {abs(premium):.1%} {side} them."
    return {
        "price_kind": scaler.price_kind,
        "date": scaler.date,
        "sentence": sentence,
        "asking_premium": premium,
    }


def _warnings(fit: Fit, line: dict[str, Any] | None, homes: int) -> list[str]:
    warnings = []
    remedy = "Raise train.steps or train.learning_rate, or remove both."
    if line is None:
        warnings.append("The homes state no area or other number: estimates ignore their size.")
    elif not line["converged"]:
        slope, best = _figure(line["slope"]), _figure(line["best"]["slope"])
        warnings.append(
            f"The line has not converged after {line['steps']:,} steps: "
            f"its slope is {slope} and was heading for {best}. {remedy}"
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
