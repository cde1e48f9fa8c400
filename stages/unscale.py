"""Turns estimates into money, explains them, and saves all that `predict` needs."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stages.models.estimators.fit import Fit
from stages.models.features.scaler import Scaler
from stages.models.features.table import representatives
from stages.models.serialize import pack, unpack
from stages.models.valuation.breakdown import breakdown
from stages.models.valuation.comparables import COUNT, Familiarity, Matches, Similarity
from stages.models.valuation.explainer import Explainer
from stages.models.valuation.summary import summarise
from stages.models.valuation.valuer import KEPT, SHOWN, Valuer
from stages.models.valuation.what_if import WhatIf
from stages.models.valuation.yields import rent_estimates
from stages.spec.columns import KEY
from stages.spec.market_profile import MarketProfile
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)

SIMPLER_METHODS = ("line", "linear", "baseline")


@threadpool_limits.wrap(limits=1)  # the same bytes, however many cores there are
def unscale(
    listings: pd.DataFrame,
    market: MarketProfile,
    features: pd.DataFrame,
    scaler: Scaler,
    estimates: pd.DataFrame,
    fit: bytes,
    replay: pd.DataFrame,
) -> Outputs:
    model, rows = unpack(fit, Fit), representatives(features)
    known = features.iloc[rows].reset_index(drop=True)
    log_price = estimates["log_price"].to_numpy()
    what_if = WhatIf(model, scaler, listings.iloc[rows], known, log_price[rows])
    explainer = Explainer.fit(what_if)

    similarity = Similarity.fit(known, explainer, estimates["half_width"].to_numpy()[rows])
    matches = similarity.match(features, known)
    valuer = Valuer(
        market=market,
        scaler=scaler,
        fit=model,
        explainer=explainer,
        similarity=similarity,
        familiarity=Familiarity.fit(matches),
        listings=listings.reindex(columns=[*SHOWN, *KEPT]).join(estimates["half_width"]),
        features=features,
        known_rows=rows,
    )

    summary = summarise(valuer, what_if, listings, replay)
    if model.asked == "auto" and model.chosen != "ensemble":
        log.info(f"Using the {summary.model.label}. {summary.model.why}")
    for warning in summary.warnings:
        log.warning(warning)
    comparables = _comparables(valuer, log_price, matches)
    return {
        "estimates.parquet": _in_money(valuer, estimates, matches).join(comparables),
        "model.json": summary,
        "valuer.msgpack": pack(valuer),
    }


def unscale_rents(
    for_sale: pd.DataFrame, market: MarketProfile, scaler: Scaler, **others: Any
) -> Outputs:
    """The rent pass. It also finds the rents of the homes for sale, so the report need not."""
    outputs = unscale(market=market, scaler=scaler, **others)
    valuer = unpack(outputs["valuer.msgpack"], Valuer)
    rents = rent_estimates(valuer, for_sale, offered=set(for_sale.dropna(axis=1, how="all")))
    return outputs | {"for_sale.parquet": for_sale[KEY].join(rents)}


def _in_money(valuer: Valuer, estimates: pd.DataFrame, matches: Matches) -> pd.DataFrame:
    """Each listing's estimates, their ranges and their breakdown."""
    features, explainer = valuer.features, valuer.explainer
    log_price = estimates["log_price"].to_numpy()
    half_width = estimates["half_width"].to_numpy() * valuer.familiarity.widening(matches)
    table = valuer.prices(log_price, half_width)
    today = valuer.prices(explainer.as_of_today(features, log_price), half_width)
    table = table.join(today.add_suffix("_today"))
    for method in SIMPLER_METHODS:
        table[f"{method}_estimate"] = valuer.money(estimates[f"{method}_log_price"].to_numpy())
    table["flag"] = valuer.familiarity.flags(features, matches, valuer.scaler)
    contributions = explainer.contributions(features)
    return table.join(breakdown(valuer, features, contributions, table["estimate"].to_numpy()))


def _comparables(valuer: Valuer, log_price: np.ndarray, matches: Matches) -> pd.DataFrame:
    """Each listing's comparables, by their rows or -1, and their adjusted prices."""
    rows = np.where(matches.homes >= 0, valuer.known_rows[matches.homes], -1).astype(np.int32)
    adjusted = valuer.adjusted_prices(valuer.features, log_price, matches.homes)
    columns = {f"comparable_{k + 1}": rows[:, k] for k in range(COUNT)}
    return pd.DataFrame(columns | {f"adjusted_{k + 1}": adjusted[:, k] for k in range(COUNT)})
