"""One home's comparables, and the adjustment grid that leads from their prices to its value."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.estimators.estimator import positions_in
from stages.models.valuation.breakdown import NOTICEABLE
from stages.models.valuation.comparables import COUNT
from stages.models.valuation.explainer import LOCATION
from stages.models.valuation.labels import Fact, is_area, plain_values
from stages.models.valuation.valuer import SHOWN, Valuer
from stages.spec.errors import UsageError

CANDIDATES = 9  # of the sold homes, and of the others, for the reader to choose among
MOST_FACTS = 10  # rows of the grid, so that it fits on a page
OTHER = ":other"


class Selection(NamedTuple):
    """The user's say in which homes are compared."""

    named: tuple[str, ...] = ()  # links or references
    max_age_months: float | None = None


class Adjustment(Struct):
    fact: Fact  # as it is in the comparable
    amount: float


class Listing(Struct):
    id: str | None
    url: str | None
    title: str | None
    address: str | None
    neighborhood: str | None
    date: str | None
    area: float | None
    bedrooms: float | None
    price: float | None
    price_kind: str
    availability: str  # "on offer", "sold", "gone" and so on
    gone_on: str | None


class Comparable(Listing):
    adjusted_price: float
    adjustments: list[Adjustment]  # from its price to the adjusted one; the same rows for all
    distance_km: float | None  # None unless both homes have coordinates that can be trusted
    offset_km: tuple[float, float] | None  # east and north of the home, for a map


class Grid(NamedTuple):
    facts: list[Fact]  # the home's own side of each adjustment
    chosen: list[Comparable]
    others: list[Comparable]


def adjustment_grid(
    valuer: Valuer,
    completed: pd.DataFrame,
    log_price: float,
    selection: Selection,
    availability: pd.Series,
    located: bool,
) -> Grid:
    """`completed` holds the home's completions. `availability` is that of every listing."""
    home = completed.head(1)
    chosen, others = _choose(valuer, home, selection)
    homes = np.append(chosen, others)
    features, rows = valuer.known.iloc[homes], valuer.known_rows[homes]
    prices = valuer.listings["price"].to_numpy()[rows]
    adjusted = valuer.adjusted_prices(home, np.array([log_price]), homes[None])[0]

    explainer = valuer.explainer
    differences = explainer.contributions(completed).mean() - explainer.contributions(features)
    differences = differences[_largest(differences)]
    amounts = explainer.in_money(differences, prices, adjusted, valuer.scaler)
    amounts = amounts.round(valuer.scaler.decimals)
    amounts[OTHER] = (adjusted - prices - amounts.sum(axis=1)).round(valuer.scaler.decimals)

    facts = [valuer.facts(features, column) for column in amounts]
    offsets = _offsets(home, features) if located else [None] * len(homes)
    comparables = []
    for number, (row, offset) in enumerate(zip(rows, offsets, strict=True)):
        adjustments = [
            Adjustment(of_all[number], amount + 0.0)  # adding zero turns -0 into 0
            for of_all, amount in zip(facts, amounts.iloc[number], strict=True)
        ]
        comparables.append(
            Comparable(
                **listing_fields(valuer, row, availability),
                adjusted_price=float(adjusted[number]),
                adjustments=adjustments,
                distance_km=round(float(np.hypot(*offset)), 2) if offset else None,
                offset_km=offset,
            )
        )
    own_facts = [_shared_fact(valuer.facts(completed, column)) for column in amounts]
    return Grid(own_facts, comparables[: len(chosen)], comparables[len(chosen) :])


def listing_fields(valuer: Valuer, row: int, availability: pd.Series) -> dict[str, Any]:
    listing = valuer.listings.iloc[row][[*SHOWN, "gone_on"]]
    return plain_values(listing) | {"availability": availability.iloc[row]}


def _choose(
    valuer: Valuer, home: pd.DataFrame, selection: Selection
) -> tuple[np.ndarray, np.ndarray]:
    """The known homes that are compared, and further ones that could be."""
    ranking = valuer.similarity.ranking(home, valuer.known)
    if (months := selection.max_age_months) is not None:
        if valuer.scaler.date is None:
            raise UsageError("The comparables' age cannot be limited: the listings have no dates.")
        age_months = 12 * (home["years"].iloc[0] - valuer.known["years"].to_numpy()[ranking])
        is_dated = valuer.listings["date"].notna().to_numpy()[valuer.known_rows[ranking]]
        ranking = ranking[is_dated & (age_months <= months)]
    named = list(dict.fromkeys(_named_home(valuer, name, home) for name in selection.named))
    chosen = np.array(named) if named else ranking[:COUNT]
    if not len(chosen):
        raise UsageError(f"No home in the data is under {months:g} months old. Allow older ones.")

    is_sold = valuer.listings["price_kind"].eq("sold").to_numpy()[valuer.known_rows[ranking]]
    is_candidate = np.where(is_sold, is_sold.cumsum(), (~is_sold).cumsum()) <= CANDIDATES
    return chosen, ranking[is_candidate & ~np.isin(ranking, chosen)]


def _named_home(valuer: Valuer, name: str, home: pd.DataFrame) -> int:
    listed = valuer.features[valuer.listings["url"].eq(name) | valuer.listings["id"].eq(name)]
    homes = np.unique(positions_in(valuer.known, listed))
    if not len(homes):
        raise UsageError(f"The comparable '{name}' is no listing's link or reference.")
    if len(homes) > 1:
        raise UsageError(f"Several homes have the reference '{name}'. Name one by its link.")
    if homes[0] < 0:
        raise UsageError(f"'{name}' cannot be a comparable: it has no price that can be trusted.")
    if listed["group"].iloc[0] == home["group"].iloc[0]:
        raise UsageError(f"'{name}' cannot be a comparable: it is the home being valued.")
    return int(homes[0])


def _largest(differences: pd.DataFrame) -> list[str]:
    """The facts that get a row: area, location, date, and those that differ most in value."""
    sizes = differences.abs().max()
    first = [name for name in ("area", LOCATION, "date") if sizes.get(name, 0) > 0]
    others = differences.loc[:, sizes >= NOTICEABLE].abs().mean().drop(first, errors="ignore")
    columns = [*first, *others.nlargest(MOST_FACTS - len(first)).index]
    return sorted(columns, key=lambda column: not is_area(column))


def _offsets(home: pd.DataFrame, others: pd.DataFrame) -> list[tuple[float, float] | None]:
    axes = ["east", "north"]
    offsets = (others[axes].to_numpy(float) - home[axes].to_numpy(float)).round(3).tolist()
    is_exact = others["location_error_km"] == 0
    return [(x, y) if exact else None for (x, y), exact in zip(offsets, is_exact, strict=True)]


def _shared_fact(of_completions: list[Fact]) -> Fact:
    """A fact that differs between a home's completions is not known."""
    first = of_completions[0]
    is_known = all(fact.value == first.value for fact in of_completions)
    return first if is_known else Fact(first.column, first.label, None)
