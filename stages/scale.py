"""Makes the feature table: chooses the columns, then logs, encodes and scales them."""

import logging

import pandas as pd

from stages.models.features.folds import assign_folds
from stages.models.features.leakage import choose_columns
from stages.models.features.price_history import price_history
from stages.models.features.scaler import Scaler
from stages.spec.errors import FairAskError
from stages.spec.settings import ScaleSettings
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)


def scale(
    listings: pd.DataFrame, settings: ScaleSettings, changes: pd.DataFrame | None = None
) -> Outputs:
    trains = listings["price"].notna() & listings["outlier"].isna() & listings["caveat"].isna()
    homes = listings[trains]
    if homes["home_group"].nunique() < 2:
        raise FairAskError(
            f"No line can be fitted: it takes two homes with a usable price, and there "
            f"{'is only one' if len(homes) else 'are none'}. Add listings to `sources`."
        )

    columns, left_out = choose_columns(homes, settings)
    for name, reason in left_out.items():
        log.info(f"left out '{name}': {reason}")
    scaler = Scaler.fit(homes, settings.method, columns, left_out)

    price, history = listings["price"].to_numpy(), price_history(listings, changes)
    group = pd.factorize(listings["home_group"])[0]
    features = scaler.transform(listings).assign(
        price=scaler.price.scaled(price),
        log_price=scaler.log_price(price),
        first_price=scaler.price.scaled(history["first_price"].to_numpy()),
        first_log_price=scaler.log_price(history["first_price"].to_numpy()),
        first_years=scaler.years(history["first_date"]) if "date" in columns else 0.0,
        priced_years=scaler.years(history["priced_on"]) if "date" in columns else 0.0,
        home=pd.factorize(listings["home_id"])[0].astype("int32"),
        group=group.astype("int32"),
        fold=assign_folds(listings, group, trains.to_numpy()),
        trains=trains.to_numpy(),
    )
    return {"features.parquet": features, "scaler.json": scaler}
