"""Decides which columns may be features, and finds those that give the price away."""

import re

import numpy as np
import pandas as pd

from stages.models.features.table import robust_std, sample
from stages.spec.columns import JUDGEMENTS, PROVENANCE, STANDARD
from stages.spec.errors import UsageError, suggestion
from stages.spec.settings import ScaleSettings

NEVER = frozenset(("id", "url", "price", "currency", "deal", "status", *PROVENANCE, *JUDGEMENTS))

PRICE_WORDS = re.compile(
    r"pric(e|ing)|prix|pre[cç]i?o|preis|prezzo|prijs|(?<![a-z])(cena|avm|ppsf|psf)(?![a-z])"
    r"|(?<![a-z])(value|valor|valeur|valore|waarde|wert)(?![a-z])|estimat|valuation|apprais"
    r"|[$€£]\s*(/|per)"
)
# Values and estimates that are not of money.
OTHER_VALUES = re.compile(
    r"(energ[a-z]*|(?<![a-z])[kru])[ _]*(value|wert|waarde)"
    r"|estimated(?=[ _](area|size|year|age|completion))"
)
LONG_NUMBER = r"(\d[\d.,'’]{2,})"
# What a rate may be per, and what it may differ by, as a tax does from town to town.
DIVISORS = ("lot_area", "rooms", "bedrooms")
DISTRICTS = ("city", "postal_code", "neighborhood", "property_type")
ROUNDING = 0.02  # the scatter, in logs, of a figure that was worked out from another

FEWEST_ROWS = 12  # below this, a close match with the price may be chance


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

    evidence = homes.iloc[sample(np.arange(len(homes)), 10_000)]
    used, left_out = [], {}
    for name in offered:
        if homes[name].count() < 2:
            continue
        if name in settings.exclude or (settings.only and name not in settings.only):
            left_out[name] = "excluded in the settings"
        elif name in (*STANDARD, *settings.include, *settings.only):
            used.append(name)
        elif reason := _objection(name, evidence):
            left_out[name] = reason
        else:
            used.append(name)
    return used, left_out


def is_prose(values: pd.Series) -> bool:
    """Whether a column holds sentences or lists of words, and not a few repeated labels."""
    some = values.dropna().head(2000)
    return some.str.count(r"[\s,;|]+").mean() >= 3 and some.nunique() > 0.3 * len(some)


def _objection(name: str, homes: pd.DataFrame) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    if PRICE_WORDS.search(OTHER_VALUES.sub("", words)):
        return "its name says that it is a price or a valuation"
    values = homes[name].dropna()
    if len(values) < FEWEST_ROWS or values.nunique() < 2:
        return None
    homes = homes.loc[values.index, ["price", "area", *DIVISORS, *DISTRICTS]]
    if pd.api.types.is_numeric_dtype(values):
        if _follows_price(values, homes) or _is_rate_of_price(values, homes):
            return "it follows the price so closely that it must come from it"
    elif values.str.match("https?://").mean() > 0.5:
        return "it holds links"
    elif not is_prose(values):  # whose digits are never read
        if values.nunique() > 0.95 * len(values) and name != "street":
            return "nearly every listing has its own value"
        if _follows_price(_number_in(values), homes):
            return "its labels hold the price"
    if _is_band(values, homes["price"]) or _is_band(values, homes["price"] / homes["area"]):
        return "it sorts the listings into price bands"
    return None


def _number_in(labels: pd.Series) -> pd.Series:
    """The digits of each label's first long number, wherever its marks stand."""
    digits = labels.str.extract(LONG_NUMBER, expand=False).str.replace("[^0-9]", "", regex=True)
    return pd.to_numeric(digits, errors="coerce").astype(float)


def _follows_price(values: pd.Series, homes: pd.DataFrame) -> bool:
    """Whether the values are the price or the price per area in disguise."""
    logs = np.log(homes[["price", "area"]].assign(value=values.where(values > 0)))
    logs["rate"] = logs["price"] - logs["area"]
    varied = logs["value"].nunique() > 0.1 * min(logs["value"].count(), 500)
    # A measure of size follows the price too, so the bar is what the area alone achieves.
    bar = min(0.13, 0.6 * _scatter(logs["rate"]))
    if min(_scatter(logs[target] - logs["value"]) for target in ("price", "rate")) < bar:
        return varied
    # A duty that starts at a threshold is in step with the price only where it is not zero.
    ranks = logs.assign(signed=values).corr("spearman", min_periods=FEWEST_ROWS).abs()
    by_area = np.nan_to_num(ranks.loc["area", "price"])
    in_step = ranks.loc[["signed", "value"] if varied else ["signed"], ["price", "rate"]]
    return bool((1 - in_step < min(0.02, (1 - by_area) / 4)).any(axis=None))


def _is_rate_of_price(values: pd.Series, homes: pd.DataFrame) -> bool:
    """Whether the values are the price per room or plot, or a share of it that is set locally."""
    value, price = np.log(values.where(values > 0)), np.log(homes["price"])

    def scatters(ratio: pd.Series) -> np.ndarray:
        per_unit = [ratio - np.log(homes[name].where(homes[name] > 0)) for name in DIVISORS]
        # Against another home of the district: its median would be some home's very ratio.
        local = [ratio.groupby(homes[name]).diff() for name in DISTRICTS]
        return np.array([_scatter(logs) for logs in (*per_unit, *local)])

    # Where a developer prices by size alone, any measure of size passes for such a rate.
    without = np.minimum(scatters(price), scatters(price - np.log(homes["area"])))
    return bool((scatters(price - value) < np.minimum(ROUNDING, without / 4)).any())


def _scatter(logs: pd.Series) -> float:
    known = logs.dropna().to_numpy()
    return robust_std(known) if len(known) >= FEWEST_ROWS else np.inf


def _is_band(values: pd.Series, price: pd.Series) -> bool:
    """Whether, in order of price, the values come in a few unbroken runs."""
    known = price.notna().to_numpy()
    codes = pd.factorize(values[known])[0]
    if len(codes) < FEWEST_ROWS:
        return False
    changes = np.count_nonzero(np.diff(codes[np.argsort(price[known].to_numpy(), kind="stable")]))
    by_chance = len(codes) * (1 - np.square(np.bincount(codes) / len(codes)).sum())
    return bool(by_chance > 20 and changes < 0.1 * by_chance)
