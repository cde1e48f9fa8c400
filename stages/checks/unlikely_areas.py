"""Finds the areas that are too large both for a home's other facts and for its price.

The thresholds were chosen on `benchmarks/planted_errors.py`.
"""

import numpy as np
import pandas as pd

from stages.checks.corrections import is_corrected
from stages.checks.outliers import PriceGaps
from stages.models.features.table import robust_std, sample
from stages.spec.columns import RESERVED

_LEAST_FACTOR = 1.5  # times the area that the other facts suggest
_JOINT_DEVIATIONS = 6  # the robust deviations of the large area and the low price, added up
_LEAST_NOISE = 0.02  # in logs; keeps a deviation meaningful where a fit is exact
_ROWS_PER_FACT = 10
_MOST_FITTED = 20_000  # rows, which are plenty for a few coefficients


def unlikely_areas(homes: pd.DataFrame, gaps: PriceGaps) -> pd.Series:
    """The reason for each such home."""
    area = homes["area"].mask(is_corrected(homes, "area")).dropna()
    # A thin market is judged by as many facts as it can fit.
    facts = _facts(homes, area.index).iloc[:, : len(area) // _ROWS_PER_FACT]
    if facts.empty:
        return pd.Series(dtype="str")
    excess = _residuals(np.log(area.to_numpy()), facts)
    largeness = excess / max(robust_std(excess), _LEAST_NOISE)
    cheapness = -gaps.gap[area.index] / max(gaps.noise, _LEAST_NOISE)
    is_large = excess > np.log(_LEAST_FACTOR)
    is_unlikely = is_large & (cheapness > 0) & (largeness + cheapness > _JOINT_DEVIATIONS)
    expected = area / np.exp(excess)
    reasons = {
        row: f"area is {listed:,.0f}, but its other facts suggest about {expected[row]:,.0f}, "
        "and its price is low for so large a home"
        for row, listed in area[is_unlikely].items()
    }
    return pd.Series(reasons, dtype="str")


def _facts(homes: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    """The numbers that most of these rows state, those that say most about the area first."""
    extras = [name for name in homes.select_dtypes("float") if name not in RESERVED]
    names = ["rooms", "bedrooms", "bathrooms", "parking", "monthly_fee", "year_built", *extras]
    facts = homes[names].loc[rows].replace({"monthly_fee": 0}, np.nan)  # 0 often means unknown
    return facts.loc[:, facts.notna().mean() > 0.5]


def _residuals(log_area: np.ndarray, facts: pd.DataFrame) -> np.ndarray:
    """The residuals of a linear regression on the facts' logs.

    A second fit leaves out the outliers of the first, which in a thin market hide themselves.
    """
    logs = np.arcsinh(facts.fillna(facts.median()))  # like the log, but defined at zero
    design = np.column_stack([logs, np.ones(len(facts))])
    fitted = sample(np.arange(len(facts)), _MOST_FITTED)
    for _ in range(2):
        residuals = log_area - design @ np.linalg.lstsq(design[fitted], log_area[fitted])[0]
        noise = max(robust_std(residuals[fitted]), _LEAST_NOISE)
        fitted = fitted[np.abs(residuals[fitted]) <= 3 * noise]
    return residuals
