"""Values the homes given to `predict`, from as much or as little as is said of them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stages.models.features.table import Estimates
from stages.models.valuation.impute import Completions, complete, unstated
from stages.models.valuation.recognition import recognise
from stages.models.valuation.valuer import Valuer
from stages.models.valuation.warnings import input_warnings, joined


class Appraisal(NamedTuple):
    values: pd.DataFrame  # estimate, low, high, line_estimate, flag
    log_price: np.ndarray
    features: pd.DataFrame  # as given
    completions: Completions
    listing: np.ndarray  # each home's row among the listings, or -1


@threadpool_limits.wrap(limits=1)  # the same answer, however many cores there are
def appraise(valuer: Valuer, homes: pd.DataFrame, offered: set[str]) -> Appraisal:
    """`homes` are typed like clean listings. `offered` names the columns that the user gave."""
    scaler, known = valuer.scaler, valuer.known
    homes = homes.reset_index(drop=True).assign(price_kind=scaler.price_kind)
    features = scaler.transform(homes)
    listing = recognise(homes, features, valuer)
    for name in ("home", "group"):  # by these, a listed home's own price is left out
        features[name] = np.where(listing >= 0, valuer.features[name].to_numpy()[listing], -1)
    lacking = unstated(homes, features, valuer, offered, listing)
    completions = complete(features, lacking, valuer, listing)

    as_listed = np.where(homes["date"].isna(), listing, -1)
    by_home = _estimates(valuer, completions.features, as_listed).groupby(level=0)
    estimates = Estimates(*by_home.mean().to_numpy().T)
    variance = completions.variance + by_home["log_price"].var().fillna(0).to_numpy()
    half_width = valuer.fit.ranges.half_width(estimates, features["years"], variance)
    half_width = np.where(as_listed >= 0, valuer.listings["half_width"].iloc[listing], half_width)

    # Only the first completion is compared: the mean of several positions may be where no home is.
    first = completions.features[~completions.features.index.duplicated()]
    matches = valuer.similarity.match(first, known)
    half_width *= valuer.familiarity.widening(matches)
    unfamiliar = valuer.familiarity.flags(features, matches, scaler)
    values = valuer.prices(estimates.log_price, half_width).assign(
        line_estimate=valuer.fit.line_prices(features, scaler),
        flag=joined(unfamiliar, *input_warnings(homes, features, valuer, listing >= 0)),
    )
    return Appraisal(values, estimates.log_price, features, completions, listing)


def _estimates(valuer: Valuer, completed: pd.DataFrame, as_listed: np.ndarray) -> pd.DataFrame:
    """The model's answer for each completion.

    A home with a row in `as_listed` is valued on that listing's date and then brought up to date,
    as `unscale` does it, so that `predict` and the report agree.
    """
    rows = as_listed[completed.index]
    terms = {
        name: np.where(rows >= 0, valuer.features[name].iloc[rows], completed[name])
        for name in ("years", "asking")
    }
    asked = completed.assign(**terms).reset_index(drop=True)
    log_price, spread = valuer.fit.predict(asked, valuer.known)
    log_price = np.where(rows >= 0, valuer.explainer.as_of_today(asked, log_price), log_price)
    return pd.DataFrame({"log_price": log_price, "spread": spread}, completed.index)
