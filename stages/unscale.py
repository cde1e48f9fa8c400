"""Leaves model space: estimates, ranges and coefficients in real units, and all `predict` needs."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stages.models.estimators.fit import Fit
from stages.models.estimators.ranges import Ranges, held_out_half_widths
from stages.models.features.geography import walk
from stages.models.features.scaler import Scaler
from stages.models.features.table import FOLDS, Estimates, main_place, representatives
from stages.models.serialize import pack, unpack
from stages.models.valuation.accuracy import accuracy
from stages.models.valuation.breakdown import GROUPS
from stages.models.valuation.comparables import COUNT, Familiarity, Likeness, Matches
from stages.models.valuation.premiums import asking_premium
from stages.models.valuation.summary import summary
from stages.models.valuation.valuer import SHOWN, Valuer
from stages.spec.market_profile import MarketProfile
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)


@threadpool_limits.wrap(limits=1)  # the same bytes, however many cores there are
def unscale(
    listings: pd.DataFrame,
    market: MarketProfile,
    features: pd.DataFrame,
    scaler: Scaler,
    estimates: pd.DataFrame,
    fit: bytes,
) -> Outputs:
    model = unpack(fit, Fit)
    rows = representatives(features)
    known = features.iloc[rows].reset_index(drop=True)
    effects = model.hedonic.parts(features)
    hedonic = effects.sum(axis=1)

    likeness = Likeness(walk(known))
    own = pd.Index(known["home"]).get_indexer(features["home"])
    matches = likeness.match(likeness.points(features), known, own)
    familiarity = Familiarity.fit(matches)

    spread = estimates["spread"].to_numpy() * familiarity.widening(matches)
    found = Estimates(estimates["log_price"].to_numpy(), spread)
    truth = features["log_price"].to_numpy()
    ranges = _ranges(found, truth, estimates)

    shown = listings[list(SHOWN)].join(estimates[list(Estimates._fields)]).assign(hedonic=hedonic)
    shown = shown.iloc[rows].reset_index(drop=True)
    aliases = listings[["id", "url"]].assign(known=own).drop(rows).query("known >= 0")
    valuer = Valuer(market, scaler, model, ranges, likeness, familiarity, known, shown, aliases)

    half_width = held_out_half_widths(found, truth, features["fold"].to_numpy())
    prices = valuer.prices(found.log_price, half_width)
    today = valuer.prices(found.log_price + _until_today(effects, valuer), half_width)
    table = pd.concat(
        [
            prices,
            today.add_suffix("_today"),
            _simpler_estimates(listings, features, estimates, scaler),
            familiarity.flags(features, matches, scaler).rename("flag"),
            model.breakdown(model.parts(features), prices["estimate"].to_numpy(), scaler),
            _comparables(rows, matches, valuer.adjusted_prices(hedonic, matches)),
        ],
        axis=1,
    )

    description = summary(valuer)
    description["newest"] = _newest(listings, features, estimates, valuer)
    if model.asked == "auto" and model.chosen != "ensemble":
        log.info("Using the {label}. {why}".format_map(description["model"]))
    for warning in description["warnings"]:
        log.warning(warning)
    return {"estimates.parquet": table, "model.json": description, "valuer.msgpack": pack(valuer)}


def _ranges(found: Estimates, truth: np.ndarray, estimates: pd.DataFrame) -> Ranges:
    priced = ~np.isnan(truth)
    ranges = Ranges.fit(found.of(priced), truth[priced])
    rows, forecasts, years_ahead = _forecasts(estimates)
    return ranges.tested(forecasts, truth[rows], years_ahead) if len(rows) else ranges


def _forecasts(estimates: pd.DataFrame) -> tuple[np.ndarray, Estimates, np.ndarray]:
    """The rows of the test on the newest, their estimates, and how far ahead those looked."""
    rows = np.flatnonzero(estimates["forecast"].notna())
    tests = estimates[["forecast", "forecast_spread", "years_ahead"]].to_numpy()[rows].T
    return rows, Estimates(tests[0], tests[1]), tests[2]


def _until_today(effects: np.ndarray, valuer: Valuer) -> np.ndarray:
    """The change in log price from a listing's own date and kind to those of the valuation."""
    moved = -effects[:, GROUPS.index("part_date")] - effects[:, GROUPS.index("part_asking")]
    if valuer.scaler.both_kinds and valuer.scaler.price_kind == "asking":
        moved += np.log1p(asking_premium(valuer.fit.hedonic, valuer.known))
    return moved


def _simpler_estimates(
    listings: pd.DataFrame, features: pd.DataFrame, estimates: pd.DataFrame, scaler: Scaler
) -> pd.DataFrame:
    rate = _local_price_per_area(listings, features)
    simpler = {
        "line_estimate": scaler.plain_money(estimates["line"].to_numpy()),
        "linear_estimate": scaler.plain_money(estimates["linear"].to_numpy()),
        "baseline_estimate": rate * listings["area"].to_numpy(),
    }
    return pd.DataFrame(simpler).round(scaler.decimals)


def _local_price_per_area(listings: pd.DataFrame, features: pd.DataFrame) -> np.ndarray:
    """The rule of thumb to beat: the median in the neighbourhood, among the other folds."""
    rate = (listings["price"] / listings["area"]).where(features["trains"])
    place = features.get(main_place(features) or "cell", pd.Series(-1, features.index))
    local = np.full(len(features), np.nan)
    for fold in range(FOLDS):
        held_out = (features["fold"] == fold).to_numpy()
        others = rate[~held_out].dropna()
        places = others.groupby(place)
        medians = places.median()[places.size() >= 3].drop(-1, errors="ignore")
        local[held_out] = place[held_out].map(medians).fillna(others.median())
    return local


def _comparables(rows: np.ndarray, matches: Matches, adjusted: np.ndarray) -> pd.DataFrame:
    listed = np.append(rows, -1).astype(np.int32)[matches.homes]
    columns = {f"comparable_{k + 1}": listed[:, k] for k in range(COUNT)}
    return pd.DataFrame(columns | {f"adjusted_{k + 1}": adjusted[:, k] for k in range(COUNT)})


def _newest(
    listings: pd.DataFrame, features: pd.DataFrame, estimates: pd.DataFrame, valuer: Valuer
) -> dict[str, Any] | None:
    """How the model did on the newest rows, when it had learned only from older ones."""
    rows, forecasts, years_ahead = _forecasts(estimates)
    if not len(rows):
        return None
    prices = valuer.prices(forecasts.log_price, valuer.ranges.half_width(forecasts, years_ahead))
    return {
        "since": valuer.scaler.day(features["years"].iloc[rows].min()),
        "trained_on": int(estimates["older"].sum()),
        **accuracy(listings["price"].iloc[rows], *prices.to_numpy().T),
    }
