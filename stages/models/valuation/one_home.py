"""All there is to say about one home. `predict --json` prints it, and `--html` presents it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct
from threadpoolctl import threadpool_limits

from stages.models.features.table import PLACES
from stages.models.valuation.adjustment_grid import (
    Comparable,
    Listing,
    Selection,
    adjustment_grid,
    listing_fields,
)
from stages.models.valuation.appraisal import Appraisal, appraise
from stages.models.valuation.breakdown import FACTS_OF, breakdown, part_labels
from stages.models.valuation.impute import assumed_values
from stages.models.valuation.labels import Fact, plain_values
from stages.models.valuation.negotiation import bargaining
from stages.models.valuation.valuer import Valuer
from stages.models.valuation.verdicts import judge
from stages.models.valuation.warnings import listing_warnings, other_terms


class MarketHistory(NamedTuple):
    """What changes with the date, and so is no part of the saved model."""

    status: pd.DataFrame  # `listing_status` of the valuer's listings
    changes: pd.DataFrame


class Part(Struct):
    part: str
    amount: float
    facts: str | None  # those that count most toward it


class Event(Struct):
    date: str
    change: str
    old_price: float | None
    new_price: float | None


class Offer(Struct):
    """What bears on an offer for a listed home. `bargaining` explains the last three."""

    days_on_market: float
    days_at_least: bool  # it was already listed when its source was first read
    price_cuts: float
    first_price: float | None
    usual_days: float | None
    peers_cut_share: float | None
    peers_cut: float | None


class Valuation(Struct, kw_only=True):
    estimate: float
    low: float
    high: float
    line_estimate: float | None
    price_kind: str
    date: str | None
    currency: str | None
    area_unit: str | None
    model: str
    home: dict[str, float | str]  # the facts that were given, or read from the home's page
    facts: list[Fact]  # those that the model used, given or from the home's listing
    listing: Listing | None  # the listing that the home was taken for
    assumed: dict[str, float | str]  # as they could be given
    assumed_facts: list[Fact]  # the same, to be shown
    placed_by: str | None  # the named place that stands in for coordinates
    flags: list[str]
    price: float | None  # the one that `verdict` judges: given, or asked by a listing on offer
    verdict: str | None
    offer: Offer | None
    history: list[Event]
    typical_home: list[Fact]
    breakdown: list[Part]
    compared: list[Fact]  # the home's own side of each comparable's adjustments
    comparables: list[Comparable]
    indicated_value: float  # the median of their adjusted prices
    other_comparables: list[Comparable]
    # These are None unless the sources hold rents too. The rent is monthly, a yield a share a year.
    rent_estimate: float | None = None
    rent_low: float | None = None
    rent_high: float | None = None
    yield_flag: str | None = None
    gross_yield: float | None = None
    net_yield: float | None = None
    warnings: list[str] = []  # about the model and about what was given


@threadpool_limits.wrap(limits=1)
def value_home(
    valuer: Valuer, home: pd.DataFrame, history: MarketHistory, selection: Selection
) -> Valuation:
    """`home` is one row, typed like a clean listing."""
    scaler, home = valuer.scaler, home.reset_index(drop=True)
    appraisal = appraise(valuer, home, set(home.columns[home.notna().any()]))
    completed, row = appraisal.completions.features, int(appraisal.listing[0])
    given = plain_values(home.iloc[0].drop(["price_kind", "currency", "deal"]).dropna())

    availability = history.status["availability"]
    listing = Listing(**listing_fields(valuer, row, availability)) if row >= 0 else None
    on_offer = listing is not None and listing.availability == "on offer"
    price = home["price"].mask(other_terms(home, valuer.market).notna())
    if on_offer and "price" not in given:
        price = valuer.listings["price"].iloc[[row]].reset_index(drop=True)

    position = (completed if listing else appraisal.features).iloc[0]
    located = position.get("location_error_km") == 0
    log_price = appraisal.log_price[0]
    grid = adjustment_grid(valuer, completed, log_price, selection, availability, located)
    assumed = _assumed(valuer, appraisal)
    modelled = [c for c in scaler.columns if c in scaler.numbers or c in scaler.categories]
    stated = [column for column in modelled if column in given or listing]
    facts = [valuer.facts(completed, column)[0] for column in valuer.most_important_first(stated)]
    return Valuation(
        **plain_values(appraisal.values.iloc[0].drop("flag")),
        price_kind=scaler.price_kind,
        date=given.get("date", scaler.date) if scaler.date else None,
        currency=valuer.market.currency,
        area_unit=valuer.market.area_unit,
        model=valuer.fit.chosen,
        home=given,
        facts=[fact for fact in facts if fact.value is not None],
        listing=listing,
        assumed=assumed,
        assumed_facts=[valuer.facts(completed, column)[0] for column in assumed],
        placed_by=None if located or listing else _narrowest_place(position),
        flags=[*appraisal.values["flag"].dropna(), *listing_warnings(valuer, row)],
        price=plain_values(price)["0"],
        verdict=plain_values(judge(price, appraisal.values).iloc[0])["verdict"],
        offer=_offer(valuer, history, row) if on_offer else None,
        history=_events(valuer, history, row) if listing else [],
        typical_home=valuer.typical_home(),
        breakdown=_parts(valuer, appraisal),
        compared=grid.facts,
        comparables=grid.chosen,
        indicated_value=float(np.median([one.adjusted_price for one in grid.chosen])),
        other_comparables=grid.others,
    )


def _narrowest_place(features: pd.Series) -> str | None:
    return next((name for name in PLACES if features.get(f"category:{name}", -1) >= 0), None)


def _assumed(valuer: Valuer, appraisal: Appraisal) -> dict[str, float | str]:
    values = plain_values(assumed_values(appraisal.completions, valuer).iloc[0])
    return {c: values[c] for c in valuer.most_important_first(list(values)) if valuer.fit.uses(c)}


def _parts(valuer: Valuer, appraisal: Appraisal) -> list[Part]:
    completed = appraisal.completions.features
    contributions = valuer.explainer.contributions(completed).mean().to_frame().T
    estimate = appraisal.values["estimate"].to_numpy()
    # A fact that differs between the completions is named as not stated.
    varying = completed.columns[completed.nunique(dropna=False) > 1]
    blanks = {name: -1 if name.startswith("category:") else np.nan for name in varying}
    home = completed.head(1).assign(**blanks)
    row = plain_values(breakdown(valuer, home, contributions, estimate).iloc[0])
    return [
        Part(label, row[part], row[FACTS_OF[part]] if part in FACTS_OF else None)
        for part, label in part_labels(valuer.scaler.price_kind, valuer.market).items()
        if row[part]
    ]


def _offer(valuer: Valuer, history: MarketHistory, row: int) -> Offer | None:
    listings = history.status.join(valuer.listings[["home_id", "price"]])
    if pd.isna(listings["days_on_market"].iloc[row]):
        return None
    figures = listings.join(bargaining(listings)).iloc[row]
    return Offer(**plain_values(figures[list(Offer.__struct_fields__)]))


def _events(valuer: Valuer, history: MarketHistory, row: int) -> list[Event]:
    listing, status = (plain_values(table.iloc[row]) for table in (valuer.listings, history.status))
    changes = history.changes[history.changes["home_id"] == listing["home_id"]]
    events = [
        Event(**plain_values(e)) for _, e in changes[list(Event.__struct_fields__)].iterrows()
    ]
    if status["days_at_least"]:  # a home that was there on the first read has no `new` event
        events.insert(0, Event(listing["first_seen"], "first_seen", None, status["first_price"]))
    return events
