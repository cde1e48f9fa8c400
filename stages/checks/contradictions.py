"""Checks each listing against itself: its own page, its words, and its other facts.

Weak evidence, such as an unlabelled area that may be a room's, counts only if the price fits the
other figure much better. The thresholds were chosen on `benchmarks/planted_errors.py`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stages.checks.outliers import PriceGaps
from stages.models.features.table import robust_std, sample
from stages.normalize.listings import in_area_unit, type_source
from stages.normalize.market import in_rent_period
from stages.parse.countries import convert_area
from stages.parse.figures import Quantity
from stages.parse.scanner import scan
from stages.parse.vectorized import first_mention
from stages.spec.columns import PAGE_FIGURES, RESERVED
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile

# Two figures further apart than this, in logs, contradict each other. Gross and net areas differ
# by less, and so do prices with and without a commission.
_TOLERANCE = {"area": np.log(1.2), "price": np.log(1.1)}
_UNIT_WORDS = {"area": "area_unit", "price": "currency"}  # sections of the word lists
_LONGEST_TEXT = 5000  # characters that are read
# An area is unlikely if it exceeds what the other facts suggest by this factor and by this many
# deviations, and if those deviations and the price's add up to the last figure.
_ODD_AREA, _ODD_AREA_DEVIATIONS, _JOINT_DEVIATIONS = np.log(1.5), 1.5, 6
_LEAST_NOISE = 0.02  # in logs; keeps a deviation meaningful where a fit is exact
_ROWS_PER_COEFFICIENT = 10


def with_page_figures(
    table: pd.DataFrame, raw: pd.DataFrame, sources: dict[str, SourceLayout], market: MarketProfile
) -> pd.DataFrame:
    """Add the price and area from each listing's own page, typed as those of its card were."""
    names = {page: name for name, page in PAGE_FIGURES.items() if page in raw}
    stated = raw[list(names)].dropna(how="all").rename(columns=names)
    figures = []
    for source, rows in stated.groupby(raw["source"]):
        typed = type_source(rows, sources[str(source)], MarketProfile(country=market.country))
        own = in_area_unit(typed.listings, market.area_unit)
        is_foreign = own["currency"].notna() & (own["currency"] != market.currency)
        own["price"] = in_rent_period(own, market.rent_period).mask(is_foreign)
        figures.append(own[list(PAGE_FIGURES)].rename(columns=PAGE_FIGURES))
    return table.join(pd.concat(figures)) if figures else table


def contradictions(homes: pd.DataFrame, gaps: PriceGaps, market: MarketProfile) -> pd.Series:
    """A reason, with both figures, for each home whose area or price is contradicted."""
    reasons: dict[int, str] = {}
    for name in ("area", "price"):
        checked = homes[homes[name].notna() & ~_is_corrected(homes, name)]
        found = {
            "its description says": _by_text(checked, name, "description", gaps, market),
            "its title says": _by_text(checked, name, "title", gaps, market),
            "its own page says": _by_page(checked, name),
        }
        for evidence, figures in found.items():  # the later, stronger evidence is the one shown
            for row, figure in figures.items():
                reasons[row] = f"{name} is {homes[name][row]:,.0f}, but {evidence} {figure:,.0f}"
    return pd.Series(reasons, dtype="str")


def _by_page(homes: pd.DataFrame, name: str) -> dict[int, float]:
    on_page = homes.get(PAGE_FIGURES[name], homes[name])
    return dict(on_page[np.abs(np.log(on_page / homes[name])) > _TOLERANCE[name]])


def _by_text(
    homes: pd.DataFrame, name: str, column: str, gaps: PriceGaps, market: MarketProfile
) -> dict[int, float]:
    has_unit = first_mention(homes[column], _UNIT_WORDS[name], market.country).notna()
    rows = homes.loc[has_unit, [name, column]].join(gaps.gap.rename("gap"))
    found = {}
    for row, value, text, gap in rows.itertuples():
        # Scanning is slow, so it is skipped where the text has the figure and the price is usual.
        if abs(gap) < gaps.noise and f"{value:.0f}" in text.replace(",", "").replace(".", ""):
            continue
        stated = _stated(scan(text[:_LONGEST_TEXT], market.country), name, market)
        changes = [(np.log(figure / value), role) for figure, role in stated]
        for change, is_strong in _rival_figures(changes, name, is_title=column == "title"):
            if is_strong or _explains_price(change, gap, name, gaps):
                found[row] = value * np.exp(change)
                break
    return found


def _rival_figures(
    changes: list[tuple[float, str]], name: str, is_title: bool
) -> Iterator[tuple[float, bool]]:
    """The figures that may be the true one, in logs of the listing's, and whether each is sure."""
    changes = [(change, role) for change, role in changes if role != "other"]
    is_confirmed = any(abs(change) <= _TOLERANCE[name] for change, _ in changes)
    for change, role in changes:
        if abs(change) <= _TOLERANCE[name]:
            continue
        if not is_confirmed:
            # A figure over three times off is more often that of a garage or a whole building.
            yield change, (role == "own" or is_title) and abs(change) < np.log(3)
        elif name == "area" and (role == "own" or -np.log(2) < change < 0):
            # As in "total 423 m², built 244 m²". No single room is over half of a home.
            yield change, False


def _stated(
    quantities: list[Quantity], name: str, market: MarketProfile
) -> list[tuple[float, str]]:
    """Each area or amount, and whose it is said to be: the home's "own", "other" or "unsaid"."""
    own_roles = ("floor", "rent" if market.deal == "rent" else "price")
    stated = []
    for quantity in quantities:
        role = "own" if quantity.role in own_roles else "other" if quantity.role else "unsaid"
        value = abs(quantity.value)  # a dash before it is a bullet
        if name == "area" and quantity.kind == "area" and quantity.unit:
            stated.append((convert_area(value, quantity.unit, market.area_unit), role))
        elif name == "price" and quantity.kind == "money":
            is_same_currency = not market.currency or quantity.unit in (None, market.currency)
            if is_same_currency and quantity.period in (None, market.rent_period):
                stated.append((value, role))
    return [(value, role) for value, role in stated if value > 0]


def _explains_price(change: float, gap: float, name: str, gaps: PriceGaps) -> bool:
    """Whether an unusual price would be much more usual with the figure changed by this log."""
    gap_then = gap + change if name == "price" else gap - gaps.elasticity * change
    return abs(gap) > 1.5 * gaps.noise and abs(gap_then) < abs(gap) / 2


def unlikely_areas(homes: pd.DataFrame, gaps: PriceGaps) -> pd.Series:
    """A reason for each home that is too large both for its other facts and for its price."""
    homes = homes[homes["area"].notna() & ~_is_corrected(homes, "area")]
    if homes.empty:
        return pd.Series(dtype="str")
    cheapness = -gaps.gap[homes.index] / max(gaps.noise, _LEAST_NOISE)
    excess = _excess_area(homes)
    largeness = excess / max(robust_std(excess.to_numpy()), _LEAST_NOISE)
    is_odd = (excess > _ODD_AREA) & (largeness > _ODD_AREA_DEVIATIONS) & (cheapness > 0)
    is_odd &= largeness + cheapness > _JOINT_DEVIATIONS
    reasons = {
        row: f"area is {area:,.0f}, but its other facts suggest about "
        f"{area / np.exp(excess[row]):,.0f}, and its price is low for so large a home"
        for row, area in homes["area"][is_odd].items()
    }
    return pd.Series(reasons, dtype="str")


def _excess_area(homes: pd.DataFrame) -> pd.Series:
    """The residuals of a regression of log area on the rooms, the fee and the other numbers."""
    extras = [name for name in homes.select_dtypes("float") if name not in RESERVED]
    facts = homes[["rooms", "bedrooms", "bathrooms", "parking", "year_built", *extras]]
    facts = facts.assign(fee=homes["monthly_fee"].replace(0, np.nan))  # 0 often means unknown
    facts = facts.loc[:, facts.notna().mean() > 0.5]
    if facts.empty or len(homes) < _ROWS_PER_COEFFICIENT * (facts.shape[1] + 1):
        return pd.Series(0.0, homes.index)
    logs = np.arcsinh(facts.fillna(facts.median()))  # like the log, but defined at zero
    gaps = facts.isna().loc[:, facts.isna().any()]
    design = np.column_stack([logs, gaps, np.ones(len(homes))])
    log_area = np.log(homes["area"].to_numpy())
    fitted = sample(np.arange(len(homes)), 20_000)
    for _ in range(2):  # the second fit leaves out the rows that the first finds far off
        excess = log_area - design @ np.linalg.lstsq(design[fitted], log_area[fitted])[0]
        fitted = fitted[np.abs(excess[fitted]) <= 3 * max(robust_std(excess[fitted]), _LEAST_NOISE)]
    return pd.Series(excess, homes.index)


def _is_corrected(homes: pd.DataFrame, name: str) -> pd.Series:
    """A figure that the user has set is settled."""
    return homes["corrected"].str.contains(f"(?:^|, ){name}(?:,|$)")
