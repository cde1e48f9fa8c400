"""Decides which columns may be features, and finds those that give the price away."""

import numpy as np
import pandas as pd

from stages.models.features.table import robust_std, sample
from stages.models.features.text import is_prose
from stages.parse.field_names import names_a_price
from stages.spec.columns import RESERVED, STANDARD
from stages.spec.errors import UsageError, suggestion
from stages.spec.settings import ScaleSettings

# What names a listing or states its price, and every column that the pipeline adds.
NEVER = frozenset(
    ("id", "url", "price", "currency", "deal", "status", *set(RESERVED).difference(STANDARD))
)
# The one standard column that is money, and so may have been worked out from the price.
CHECKED_STANDARD = ("monthly_fee",)

LINK = r"(?i)(https?:)?//|www\.|\S+\.(jpe?g|png|webp|pdf)$"
LONG_NUMBER = r"(\d[\d.,'’]{2,})"
# What a rate may be per, and what it may differ by, as a tax does from town to town.
DIVISORS = ("lot_area", "rooms", "bedrooms")
DISTRICTS = ("city", "postal_code", "neighborhood", "property_type")

MOST_ROWS = 10_000
FEWEST_ROWS = 12  # below this, a close match with the price may be chance
# A "scatter" is the robust standard deviation of a log ratio.
ROUNDING_SCATTER = 0.02  # of a figure that was worked out from another and rounded
VALUATION_SCATTER = 0.13  # a column this close to the price is taken for someone's valuation
RANK_TOLERANCE = 0.02  # how far below 1 the rank correlation of a function of the price may lie
MOST_MULTIPLES = 3  # a deposit is typically one, two or three rents


def choose_columns(
    homes: pd.DataFrame, settings: ScaleSettings
) -> tuple[list[str], dict[str, str]]:
    """The columns to use, and the reason for each that has values and is left out."""
    offered = [name for name in homes.columns if name not in NEVER]
    for key in ("include", "exclude", "only"):
        for name in getattr(settings, key):
            if name not in offered:
                raise UsageError(
                    f"scale.{key}: '{name}' is not a column that can be a feature. "
                    + suggestion(name, offered)
                )

    trusted = {*set(STANDARD).difference(CHECKED_STANDARD), *settings.include, *settings.only}
    some = homes.iloc[sample(np.arange(len(homes)), MOST_ROWS)]
    used, left_out = [], {}
    for name in offered:
        if homes[name].count() < 2:
            continue
        if name in settings.exclude or (settings.only and name not in settings.only):
            left_out[name] = "excluded in the settings"
        elif name not in trusted and (reason := _reason_to_leave_out(name, some)):
            left_out[name] = reason
        else:
            used.append(name)
    return used, left_out


def _reason_to_leave_out(name: str, homes: pd.DataFrame) -> str | None:
    if name not in STANDARD and names_a_price(name):
        return "its name says that it is a price or a valuation"
    values = homes[name].dropna()
    is_text = pd.api.types.is_string_dtype(values)
    if is_text and values.str.match(LINK).mean() > 0.5:
        return "it holds links"
    if len(values) < FEWEST_ROWS or values.nunique() < 2 or (is_text and is_prose(values)):
        return None  # the models never read the digits in prose
    homes = homes.loc[values.index, ["price", "area", *DIVISORS, *DISTRICTS]]
    if is_text and values.nunique() > 0.95 * len(values) and name != "street":
        return "nearly every listing has its own value"
    numbers = _number_in(values) if is_text else values.astype(float)
    if _is_multiple_of_price(numbers, homes):
        return "it is a simple multiple of the price"
    if _follows_price(numbers, homes) or _is_rate_of_price(numbers, homes):
        return "it follows the price so closely that it must come from it"
    if _is_band(values, homes["price"]) or _is_band(values, homes["price"] / homes["area"]):
        return "it sorts the listings into price bands"
    return None


def _number_in(labels: pd.Series) -> pd.Series:
    """The digits of each label's first long number, without its separators."""
    digits = labels.str.extract(LONG_NUMBER, expand=False).str.replace("[^0-9]", "", regex=True)
    return pd.to_numeric(digits, errors="coerce").astype(float)


def _is_multiple_of_price(values: pd.Series, homes: pd.DataFrame) -> bool:
    """Whether most values are the price times one of a few factors, as deposits are."""
    # Equal ratios prove nothing among rows that have the same value and the same round price.
    rows = homes.assign(value=values)[values > 0].drop_duplicates(["value", "price"])
    if len(rows) < FEWEST_ROWS:
        return False

    def share_in_commonest_ratios(name: str) -> float:
        counts = np.log(rows[name] / rows["price"]).round(3).value_counts()
        return counts.head(MOST_MULTIPLES).sum() / len(rows)

    # Where a developer prices by size alone, any measure of size is such a multiple.
    return share_in_commonest_ratios("value") > 0.6 > share_in_commonest_ratios("area")


def _follows_price(values: pd.Series, homes: pd.DataFrame) -> bool:
    """Whether the values are the price or the price per area in disguise."""
    logs = np.log(homes[["price", "area"]].assign(value=values.where(values > 0)))
    logs["per_area"] = logs["price"] - logs["area"]
    targets = ["price", "per_area"]
    # A count with few distinct values, such as of rooms, can match by chance.
    is_continuous = logs["value"].nunique() > 0.1 * min(logs["value"].count(), 500)
    # A measure of size follows the price too, so a leak must do clearly better than the area.
    limit = min(VALUATION_SCATTER, 0.6 * _scatter(logs["per_area"]))
    if min(_scatter(logs[target] - logs["value"]) for target in targets) < limit:
        return is_continuous
    # A duty that starts at a threshold rises with the price only where it is not zero. So the
    # ranks are compared both for all values (`signed`) and for the positive ones (`value`).
    ranks = logs.assign(signed=values).corr("spearman", min_periods=FEWEST_ROWS).abs()
    tolerance = min(RANK_TOLERANCE, (1 - np.nan_to_num(ranks.loc["area", "price"])) / 4)
    correlations = ranks.loc[["signed", "value"] if is_continuous else ["signed"], targets]
    return bool((correlations > 1 - tolerance).any(axis=None))


def _is_rate_of_price(values: pd.Series, homes: pd.DataFrame) -> bool:
    """Whether the values are the price per room or plot, or a share of it that is set locally."""
    value, price = np.log(values.where(values > 0)), np.log(homes["price"])

    def scatters(ratio: pd.Series) -> np.ndarray:
        per_unit = [ratio - np.log(homes[name].where(homes[name] > 0)) for name in DIVISORS]
        # Each home is compared with another of its district. The district's median would not
        # do: in a small district it is this very home's ratio.
        local = [ratio.groupby(homes[name]).diff() for name in DISTRICTS]
        return np.array([_scatter(logs) for logs in (*per_unit, *local)])

    # A leak must again do clearly better than the price does alone, or with the area.
    without = np.minimum(scatters(price), scatters(price - np.log(homes["area"])))
    return bool((scatters(price - value) < np.minimum(ROUNDING_SCATTER, without / 4)).any())


def _scatter(logs: pd.Series) -> float:
    known = logs.dropna().to_numpy()
    # The floor keeps rounding errors from deciding between two exact matches.
    return max(robust_std(known), 1e-9) if len(known) >= FEWEST_ROWS else np.inf


def _is_band(values: pd.Series, price: pd.Series) -> bool:
    """A runs test: whether, in order of price, the value changes far less often than by chance."""
    has_price = price.notna().to_numpy()
    codes = pd.factorize(values[has_price])[0]
    if len(codes) < FEWEST_ROWS:
        return False
    in_order = codes[np.argsort(price[has_price].to_numpy(), kind="stable")]
    changes = np.count_nonzero(np.diff(in_order))
    by_chance = len(codes) * (1 - np.square(np.bincount(codes) / len(codes)).sum())
    return bool(by_chance > 20 and changes < 0.1 * by_chance)
