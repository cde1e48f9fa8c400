"""Decides which columns may be features, and finds those that give the price away."""

import re

import numpy as np
import pandas as pd

from stages.models.features import sample, spread
from stages.spec.columns import JUDGEMENTS, PROVENANCE, STANDARD
from stages.spec.errors import UsageError, suggestion
from stages.spec.settings import ScaleSettings

NEVER = frozenset(("id", "url", "price", "currency", "deal", "status", *PROVENANCE, *JUDGEMENTS))

PRICE_WORDS = re.compile(
    r"pri[cx]e?|pre[cç]i?o|preis|prezzo|prijs|(?<![a-z])(cena|avm|ppsf|psf)(?![a-z])"
    r"|(?<![a-z])(value|valor|valeur|valore|waarde|wert)(?![a-z])|estimat|valuation|apprais"
    r"|[$€£]\s*(/|per)"
)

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
    if PRICE_WORDS.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()):
        return "its name says that it is a price or a valuation"
    homes = homes.loc[homes[name].notna()]
    values, price, area = homes[name], homes["price"], homes["area"]
    if len(values) < FEWEST_ROWS or values.nunique() < 2:
        return None
    if pd.api.types.is_numeric_dtype(values):
        if _follows_price(values, price, area):
            return "it follows the price so closely that it must come from it"
    elif values.str.match("https?://").mean() > 0.5:
        return "it holds links"
    elif values.nunique() > 0.95 * len(values) and not is_prose(values) and name != "street":
        return "nearly every listing has its own value"
    if _is_band(values, price) or _is_band(values, price / area):
        return "it sorts the listings into price bands"
    return None


def _follows_price(values: pd.Series, price: pd.Series, area: pd.Series) -> bool:
    """Whether the values are the price or the price per area in disguise."""
    logs = np.log(pd.DataFrame({"value": values.where(values > 0), "price": price, "area": area}))
    logs["rate"] = logs["price"] - logs["area"]
    # A measure of size follows the price too, so the bar is what the area alone achieves.
    bar = min(0.13, 0.6 * _scatter(logs["rate"]))
    if min(_scatter(logs[target] - logs["value"]) for target in ("price", "rate")) < bar:
        return logs["value"].nunique() > 0.1 * min(logs["value"].count(), 500)
    ranks = logs.assign(value=values).corr("spearman", min_periods=FEWEST_ROWS).abs()
    by_area = np.nan_to_num(ranks.loc["area", "price"])
    return any(
        1 - ranks.loc["value", to] < min(0.02, (1 - by_area) / 4) for to in ("price", "rate")
    )


def _scatter(logs: pd.Series) -> float:
    known = logs.dropna().to_numpy()
    return spread(known) if len(known) >= FEWEST_ROWS else np.inf


def _is_band(values: pd.Series, price: pd.Series) -> bool:
    """Whether, in order of price, the values come in a few unbroken runs."""
    known = price.notna().to_numpy()
    codes = pd.factorize(values[known])[0]
    if len(codes) < FEWEST_ROWS:
        return False
    changes = np.count_nonzero(np.diff(codes[np.argsort(price[known].to_numpy(), kind="stable")]))
    by_chance = len(codes) * (1 - np.square(np.bincount(codes) / len(codes)).sum())
    return bool(by_chance > 20 and changes < 0.1 * by_chance)
