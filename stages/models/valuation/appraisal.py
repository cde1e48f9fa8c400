"""Values the homes given to `predict`, from as much or as little as is said of them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stages.models.features.table import PLACES, Estimates
from stages.models.valuation.breakdown import LABELS
from stages.models.valuation.comparables import Matches
from stages.models.valuation.impute import assumed, complete, unstated
from stages.models.valuation.recognition import recognise
from stages.models.valuation.valuer import SHOWN, Valuer
from stages.models.valuation.verdicts import judge
from stages.models.valuation.warnings import cautions, joined, other_terms


class Appraisal(NamedTuple):
    values: pd.DataFrame  # estimate, low, high, line_estimate, flag
    features: pd.DataFrame
    lacking: pd.DataFrame
    completions: pd.DataFrame
    matches: Matches
    own: np.ndarray  # each home's position among the known ones, or -1


@threadpool_limits.wrap(limits=1)
def appraise(valuer: Valuer, homes: pd.DataFrame, offered: set[str]) -> Appraisal:
    """`homes` are typed like clean listings. `offered` names the columns that the user gave."""
    scaler, known = valuer.scaler, valuer.known
    homes = homes.reset_index(drop=True).assign(price_kind=scaler.price_kind)
    features = scaler.transform(homes)
    years = features["years"].to_numpy()
    features = features.assign(years=valuer.fit.hedonic.within_trend(years))
    own = recognise(homes, features, valuer)
    lacking = unstated(homes, features, valuer, offered, own)
    completions = complete(features, lacking, valuer, own)

    by_home = _answers(valuer, completions, own[completions.index]).groupby(level=0)
    # By the likest donor alone: the mean of several positions may be where no home is.
    points = valuer.likeness.points(completions[~completions.index.duplicated()])
    matches = valuer.likeness.match(points, known, own)

    log_price, spread = by_home.mean().to_numpy().T
    half_width = valuer.ranges.half_width(
        Estimates(log_price, spread * valuer.familiarity.widening(matches)),
        years_outside=np.abs(years - years.clip(valuer.fit.hedonic.knots[0], 0)),
        doubt=by_home["log_price"].var().fillna(0).to_numpy(),
    )
    half_width *= np.where(years >= 0, valuer.ranges.caution, 1)
    strange = valuer.familiarity.flags(features, matches, scaler)
    values = valuer.prices(log_price, half_width).assign(
        line_estimate=valuer.fit.line_prices(features, scaler),
        flag=joined(strange, *cautions(homes, features, valuer, own >= 0)),
    )
    return Appraisal(values, features, lacking, completions, matches, own)


def _answers(valuer: Valuer, completions: pd.DataFrame, own: np.ndarray) -> pd.DataFrame:
    """The model would repeat a known home's price, so it is asked only about new ones."""
    answers, new = np.empty((2, len(own))), own < 0
    if new.any():
        answers[:, new] = valuer.fit.predict(completions[new], valuer.known, valuer.scaler)
    if not new.all():
        answers[:, ~new] = valuer.held_out(completions[~new], own[~new])
    return pd.DataFrame(answers.T, completions.index, Estimates._fields)


def explain(valuer: Valuer, home: pd.DataFrame, offered: set[str]) -> dict[str, Any]:
    """All there is to say about one home, as plain data."""
    appraisal = appraise(valuer, home, offered)
    values, scaler = appraisal.values.iloc[0], valuer.scaler
    parts = valuer.fit.parts(appraisal.completions).mean(axis=0, keepdims=True)
    amounts = valuer.fit.breakdown(parts, np.array([values["estimate"]]), scaler).iloc[0]
    facts = _plain(home.iloc[0].drop(["price_kind", "currency", "deal"], errors="ignore").dropna())
    price = home["price"].mask(other_terms(home, valuer.market).notna())
    judged = judge(price.reset_index(drop=True), appraisal.values)
    listing = (
        _plain(valuer.shown.iloc[own][list(SHOWN)]) if (own := appraisal.own[0]) >= 0 else None
    )
    return {
        **_plain(values.drop("flag")),
        "price_kind": scaler.price_kind,
        "date": facts.get("date", scaler.date) if scaler.date else None,
        "currency": valuer.market.currency,
        "area_unit": valuer.market.area_unit,
        "model": valuer.fit.chosen,
        "home": facts,
        "listing": listing,
        "assumed": {} if listing else _most_telling_first(valuer, appraisal),
        "placed_by": None if listing else _placed_by(appraisal.features.iloc[0]),
        "flags": appraisal.values["flag"].dropna().tolist(),
        "verdict": _plain(judged.iloc[0])["verdict"],
        "breakdown": [{"part": LABELS[part], "amount": x} for part, x in amounts.items() if x],
        "comparables": _comparables(valuer, appraisal),
    }


def _placed_by(home: pd.Series) -> str | None:
    if home.get("vagueness") == 0:
        return None
    return next((name for name in PLACES if home.get(f"category:{name}", -1) >= 0), None)


def _most_telling_first(valuer: Valuer, appraisal: Appraisal) -> dict[str, Any]:
    """The assumptions that the model made use of: the area, the place, then the rest."""
    facts = assumed(appraisal.completions, appraisal.lacking.iloc[0], valuer.scaler)
    used = [fact for fact in facts.items() if valuer.fit.uses(fact[0])]
    return dict(sorted(used, key=lambda fact: fact[0] not in ("area", *PLACES)))


def _comparables(valuer: Valuer, appraisal: Appraisal) -> list[dict[str, Any]]:
    matches = appraisal.matches
    hedonic = valuer.fit.hedonic.parts(appraisal.completions).sum(axis=1).mean(keepdims=True)
    located = appraisal.features.iloc[0].get("vagueness") == 0
    table = valuer.shown.iloc[matches.homes[0]][list(SHOWN)].assign(
        adjusted_price=valuer.adjusted_prices(hedonic, matches)[0],
        distance_km=matches.km[0].round(2) if located else None,
    )
    return [_plain(row) for _, row in table[matches.homes[0] >= 0].iterrows()]


def _plain(row: pd.Series) -> dict[str, Any]:
    def value(cell: Any) -> Any:
        if isinstance(cell, pd.Timestamp):
            return f"{cell:%Y-%m-%d}"
        return None if pd.isna(cell) else cell.item() if isinstance(cell, np.generic) else cell

    return {str(name): value(cell) for name, cell in row.items()}
