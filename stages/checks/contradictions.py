"""Finds the areas and prices that a listing's own page, title or description contradicts.

A figure in a text may be that of a room, a plot or a discount. So unless the text says that it is
the home's, it counts only if the price fits it better than it fits the listing's own figure.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from stages.checks.corrections import is_corrected
from stages.checks.outliers import PriceGaps
from stages.parse.countries import convert_area
from stages.parse.figures import Quantity
from stages.parse.meanings import HOMES, type_in_title
from stages.parse.scanner import scan
from stages.parse.vectorized import first_mention
from stages.spec.columns import PAGE_FIGURES
from stages.spec.market_profile import MarketProfile

# Figures that are more times apart contradict each other. Gross and net areas differ by less, and
# so do prices with and without a commission.
_TOLERANCE = {"area": 1.2, "price": 1.1}
_MOST_TIMES_OFF = 3  # a figure further off is more often that of a garage or a whole building
_UNUSUAL_PRICE = 1.5  # robust deviations; chosen on benchmarks/planted_errors.py
_UNIT_WORDS = {"area": "area_unit", "price": "currency"}  # sections of the word lists
_LONGEST_TEXT = 5000  # characters that are read
_MOST_READ = 20_000  # homes whose texts are read: those that look cheapest, and so may rank
_THOUSANDS_MARK = re.compile(r"[.,\s](?=\d{3}\b)")
_CLAUSE_END = re.compile(r"[,;:!|()]| [-–] ")


class Mention(NamedTuple):
    """An area or an amount in a text, in the market's units."""

    value: float
    is_own: bool  # whether the text says that it is the home's


def contradictions(homes: pd.DataFrame, gaps: PriceGaps, market: MarketProfile) -> pd.Series:
    """A reason, with both figures, for each home whose area or price is contradicted."""
    reasons: dict[int, str] = {}
    texts = homes[["description", "title"]].loc[gaps.gap.nsmallest(_MOST_READ).index]
    for name in ("area", "price"):
        listed = homes[name].mask(is_corrected(homes, name))
        on_page = homes.get(PAGE_FIGURES[name], listed)
        found = {
            "description": _by_text(listed, texts["description"], gaps, market),
            "title": _by_text(listed, texts["title"], gaps, market),
            "own page": on_page[np.abs(np.log(on_page / listed)) > np.log(_TOLERANCE[name])],
        }
        for place, figures in found.items():  # the later, stronger evidence is the one shown
            for row, figure in figures.items():
                reasons[row] = f"{name} is {listed[row]:,.0f}, but its {place} says {figure:,.0f}"
    return pd.Series(reasons, dtype="str")


def _by_text(
    listed: pd.Series, texts: pd.Series, gaps: PriceGaps, market: MarketProfile
) -> pd.Series:
    """The figure with which each text contradicts the listed area or price, if it has one."""
    name, is_title = str(listed.name), texts.name == "title"
    has_unit = first_mention(texts, _UNIT_WORDS[name], market.country).notna()
    rows = texts[has_unit].to_frame().assign(value=listed, gap=gaps.gap).dropna()
    unusual = _UNUSUAL_PRICE * gaps.noise
    found = {}
    for row, text, value, gap in rows.itertuples():
        # Scanning is slow, and needless if the text has the figure and the home is not cheap.
        if gap > -unusual and str(int(value)) in re.findall(r"\d+", _THOUSANDS_MARK.sub("", text)):
            continue
        mentions = list(_mentions(text[:_LONGEST_TEXT], name, is_title, market))
        for other, is_sure in _rivals(mentions, value, name):
            gap_then = gaps.after_change(gap, name, other / value)
            fits_better = abs(gap_then) < abs(gap) and abs(gap) > gaps.noise
            fits_much_better = abs(gap_then) < abs(gap) / 2 and abs(gap) > unusual
            if is_sure or fits_much_better or (is_title and fits_better):
                found[row] = other
                break
    return pd.Series(found, dtype=float)


def _rivals(mentions: list[Mention], listed: float, name: str) -> Iterator[tuple[float, bool]]:
    """The figures that may be the true one, and whether each is sure without the price's help."""
    others = [m for m in mentions if _times_apart(m.value, listed) > _TOLERANCE[name]]
    is_confirmed = len(others) < len(mentions)
    for value, is_own in others:
        if not is_confirmed:
            yield value, is_own and _times_apart(value, listed) < _MOST_TIMES_OFF
        elif name == "area" and value < listed and (is_own or value > listed / 2):
            # As in "total 423 m², built 244 m²". No single room is over half of a home.
            yield value, False


def _times_apart(one: float, other: float) -> float:
    return max(one / other, other / one)


def _mentions(text: str, name: str, is_title: bool, market: MarketProfile) -> Iterator[Mention]:
    """The areas or amounts, except those that the text labels as a plot's, a fee and the like."""
    own_roles = ("floor", "rent" if market.deal == "rent" else "price")
    for quantity in scan(text, market.country):
        value = _in_market_units(quantity, name, market)
        if value and quantity.role in own_roles:
            yield Mention(value, True)
        elif value and quantity.role is None:
            yield Mention(value, is_title and _describes_the_home(quantity, text, market.country))


def _in_market_units(quantity: Quantity, name: str, market: MarketProfile) -> float | None:
    value = abs(quantity.value)  # a dash before it is a bullet
    if name == "area" and quantity.kind == "area" and quantity.unit:
        return convert_area(value, quantity.unit, market.area_unit)
    is_same_currency = not market.currency or quantity.unit in (None, market.currency)
    is_same_period = quantity.period in (None, market.rent_period)
    if name == "price" and quantity.kind == "money" and is_same_currency and is_same_period:
        return value
    return None


def _describes_the_home(quantity: Quantity, title: str, country: str | None) -> bool:
    """True in "Flat, 80 m²" and "80 m² flat"; not in "Flat with 40 m² loft" or "Cut by €900"."""
    before = _CLAUSE_END.split(title[: quantity.start])[-1]
    after = _CLAUSE_END.split(title[quantity.end :])[0]
    words = [side for side in (before, after) if any(map(str.isalpha, side))]
    return not words or (len(words) == 1 and type_in_title(words[0], country) in HOMES)
