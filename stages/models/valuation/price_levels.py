"""How prices differ for the same home: between places, and asked against paid."""

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.features.table import main_place, origin, sample
from stages.models.valuation.explainer import MOST_HOMES
from stages.models.valuation.valuer import Valuer

FEWEST_HOMES = 20  # for a table of places
FEWEST_IN_PLACE, MOST_PLACES = 5, 200
FEWEST_PAIRS = 10  # of an asking price and a sale price, to quote their median ratio


class Place(Struct):
    name: str
    premium: float  # what the place alone adds to a home's price, as a share
    median_price: float
    median_price_per_area: float | None
    homes: int


class Places(Struct):
    column: str
    rows: list[Place]  # the dearest first


def places(valuer: Valuer) -> Places | None:
    if (place := main_place(valuer.known)) is None or len(valuer.known) < FEWEST_HOMES:
        return None
    rows = sample(valuer.known_rows, MOST_HOMES)
    features, listings = valuer.features.iloc[rows], valuer.listings.iloc[rows]
    homes = pd.DataFrame(
        {
            "premium": _ratio_to_typical(valuer, valuer.explainer.location.at(features)) - 1,
            "median_price": listings["price"],
            "median_price_per_area": listings["price"] / listings["area"],
        }
    ).groupby(features[place])
    table = homes.median().assign(homes=homes.size()).drop(-1, errors="ignore")
    table = table[table["homes"] >= FEWEST_IN_PLACE].nlargest(MOST_PLACES, "homes")
    if len(table) < 2:
        return None
    names = valuer.scaler.categories[origin(place)].levels
    table = table.sort_values("premium", ascending=False, kind="stable")
    return Places(origin(place), [Place(names[code], *row) for code, *row in table.itertuples()])


def asking_premium(valuer: Valuer, listings: pd.DataFrame) -> float | None:
    """By what share asking prices lie above sale prices.

    Homes that show both answer this directly. The model's answer runs higher, because it compares
    sales with homes still on offer, and overpriced homes stay on offer longer.
    """
    sales = listings[listings["price_kind"] == "sold"]
    offers = listings[listings["price_kind"] == "asking"].sort_values("date", kind="stable")
    asked = (
        offers.groupby("home_id")["price"].last().reindex(sales["home_id"]).set_axis(sales.index)
    )
    if "list_price" in sales:
        asked = pd.to_numeric(sales["list_price"], errors="coerce").fillna(asked)
    ratios = (asked / sales["price"]).dropna()
    if len(ratios) >= FEWEST_PAIRS:
        return float(ratios.median() - 1)
    if (curve := valuer.explainer.curve("price_kind")) is None:
        return None
    sold, asking = _ratio_to_typical(valuer, curve.at(pd.DataFrame({"asking": [0, 1]})))
    return float(asking / sold - 1)


def _ratio_to_typical(valuer: Valuer, added: np.ndarray) -> np.ndarray:
    """The typical home's price with something added, over its price without."""
    link, typical = valuer.explainer.link, np.array(valuer.explainer.typical_level)
    return np.exp(link.log_price(typical + added) - link.log_price(typical))
