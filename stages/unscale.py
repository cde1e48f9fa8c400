"""Leaves model space: estimates, ranges and coefficients in real units, and all `predict` needs."""

import logging
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from stages.models.accuracy import accuracy
from stages.models.breakdown import GROUPS
from stages.models.comparables import COUNT, Familiarity, Likeness, Matches
from stages.models.features import FOLDS, main_place, representatives
from stages.models.fit import Fit
from stages.models.packing import pack, unpack
from stages.models.places import walk
from stages.models.ranges import Ranges
from stages.models.scaler import Scaler
from stages.models.summary import summary
from stages.models.valuer import SHOWN, Valuer
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)


def unscale(
    listings: pd.DataFrame,
    market: dict[str, Any],
    features: pd.DataFrame,
    scaler: dict[str, Any],
    estimates: pd.DataFrame,
    fit: bytes,
) -> Outputs:
    space, model = msgspec.convert(scaler, Scaler), unpack(fit, Fit)
    rows = representatives(features)
    known = features.iloc[rows].reset_index(drop=True)
    effects = model.hedonic.parts(features)
    hedonic = effects.sum(axis=1)

    likeness = Likeness(walk(known))
    own = pd.Index(known["home"]).get_indexer(features["home"])
    matches = likeness.match(likeness.points(features), known, own)
    familiarity = Familiarity.fit(matches)

    log_price = estimates["log_price"].to_numpy()
    spreads = estimates["spread"].to_numpy() * familiarity.widening(matches)
    priced = listings["price"].notna().to_numpy()
    ranges = Ranges.fit((log_price - features["log_price"].to_numpy())[priced], spreads[priced])
    if len(tests := estimates.dropna(subset="forecast")):
        errors = tests["forecast"] - features["log_price"][tests.index]
        ranges = ranges.tested(
            *(x.to_numpy() for x in (errors, tests["forecast_spread"], tests["years_ahead"]))
        )

    shown = listings[list(SHOWN)].iloc[rows].assign(hedonic=hedonic[rows])
    valuer = Valuer(market, space, model, ranges, likeness, familiarity, known, shown)

    half_width = ranges.half_width(spreads)
    prices = valuer.prices(log_price, half_width)
    today = valuer.prices(log_price + _until_today(effects, valuer), half_width)
    table = pd.concat(
        [
            prices,
            today.add_suffix("_today"),
            _simpler_estimates(listings, features, estimates, space),
            familiarity.flags(features, matches, space).rename("flag"),
            model.breakdown(model.parts(features), prices["estimate"].to_numpy(), space),
            _comparables(rows, matches, valuer.adjusted_prices(hedonic, matches)),
        ],
        axis=1,
    )

    description = summary(valuer)
    description["newest"] = _newest(listings, estimates, valuer)
    if model.asked == "auto" and model.chosen != "ensemble":
        log.info("Using the {label}. {why}".format_map(description["model"]))
    for warning in description["warnings"]:
        log.warning(warning)
    return {"estimates.parquet": table, "model.json": description, "valuer.msgpack": pack(valuer)}


def _until_today(effects: np.ndarray, valuer: Valuer) -> np.ndarray:
    """The change in log price from a listing's own date and kind to those of the valuation."""
    moved = -effects[:, GROUPS.index("part_date")]
    if valuer.scaler.price_kind == "sold":
        moved -= effects[:, GROUPS.index("part_asking")]
    return moved


def _simpler_estimates(
    listings: pd.DataFrame, features: pd.DataFrame, estimates: pd.DataFrame, scaler: Scaler
) -> pd.DataFrame:
    simpler = {
        "line_estimate": scaler.plain_money(estimates["line"].to_numpy()),
        "linear_estimate": scaler.plain_money(estimates["linear"].to_numpy()),
        "baseline_estimate": _local_price_per_area(listings, features)
        * listings["area"].to_numpy(),
    }
    return pd.DataFrame(simpler).round(2)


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
    listings: pd.DataFrame, estimates: pd.DataFrame, valuer: Valuer
) -> dict[str, Any] | None:
    """How the model did on the newest rows, when it had learned only from older ones."""
    tests = estimates.dropna(subset="forecast")
    if tests.empty:
        return None
    forecast, spreads, ahead = tests[["forecast", "forecast_spread", "years_ahead"]].to_numpy().T
    prices = valuer.prices(forecast, valuer.ranges.half_width(spreads, ahead))
    since = listings["date"][tests.index].min()
    return {
        "since": f"{since:%Y-%m-%d}",
        "trained_on": int(estimates["older"].sum()),
        **accuracy(listings["price"][tests.index], *prices.to_numpy().T),
    }
