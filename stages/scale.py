"""Enters model space: chooses the columns, then logs, encodes and scales them."""

import logging

import numpy as np
import pandas as pd

from stages.models.features.leakage import choose_columns
from stages.models.features.offers import first_offers
from stages.models.features.scaler import Scaler
from stages.models.features.table import FOLDS
from stages.spec.errors import FairAskError
from stages.spec.settings import ScaleSettings
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)

FOLD_FACTS = ["area", "lot_area", "rooms", "bedrooms", "year_built", "latitude", "longitude"]


def scale(
    listings: pd.DataFrame, settings: ScaleSettings, changes: pd.DataFrame | None = None
) -> Outputs:
    trains = listings["price"].notna() & listings["outlier"].isna() & listings["caveat"].isna()
    homes = listings[trains]
    if homes["home_id"].nunique() < 2:
        raise FairAskError(
            f"No line can be fitted: it takes two homes with a usable price, and there "
            f"{'is only one' if len(homes) else 'are none'}. Add listings to `sources`."
        )

    columns, left_out = choose_columns(homes, settings)
    for name, reason in left_out.items():
        log.info(f"left out '{name}': {reason}")
    scaler = Scaler.fit(homes, settings.method, columns, left_out)

    price = listings["price"].to_numpy()
    home, fold = _homes_and_folds(listings, trains.to_numpy())
    first = first_offers(listings, changes)
    features = scaler.transform(listings).assign(
        price=scaler.price.scaled(price),
        log_price=scaler.log_price(price),
        first_price=scaler.price.scaled(first["price"].to_numpy()),
        first_log_price=scaler.log_price(first["price"].to_numpy()),
        first_years=scaler.years(first["date"]) if "date" in columns else 0.0,
        home=home,
        fold=fold,
        trains=trains.to_numpy(),
    )
    return {"features.parquet": features, "scaler.json": scaler}


def _homes_and_folds(listings: pd.DataFrame, trains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All listings of a home share a fold, so that no model that values one has seen another."""
    home, _ = pd.factorize(listings["home_id"])
    # By a hash of its facts, a home stays in its fold when the market, its price or its file's
    # name changes. Few homes are dealt out evenly.
    facts = listings[FOLD_FACTS].iloc[np.unique(home, return_index=True)[1]].round(2)
    alike = pd.util.hash_pandas_object(facts, index=False)
    ticket = pd.util.hash_array(
        (alike + alike.groupby(alike).cumcount().astype("uint64")).to_numpy()
    )
    learned = np.unique(home[trains])
    if len(learned) < 200:
        ticket[learned] = ticket[learned].argsort().argsort()
    return home.astype(np.int32), (ticket % FOLDS).astype(np.int8)[home]
