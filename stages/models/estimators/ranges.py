"""80% ranges, calibrated on the model's out-of-sample errors (conformal prediction)."""

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from stages.models.features.table import FOLDS, Estimates

COVERAGE = 0.8
# A few errors may all be small by chance. So the range must also hold this share with 95%
# confidence (a tolerance interval), which widens it in markets of under about 170 homes.
LEAST_COVERAGE, CONFIDENCE_Z = 0.75, 1.645
RANGE_IN_DEVIATIONS = 1.2816  # half of an 80% range, for a normal distribution

PRIOR_HALF_WIDTH = 0.25  # in log price; it counts as one home, so three on a line prove little
MARKET_RISK = 0.06  # the standard deviation of a market's unforeseen move in a year
SLOPE_PENALTY = 5  # keeps a few homes from making the width depend much on the price
REPLAY_PRIOR_LISTINGS = 50  # a replay of this many listings has half the weight of a large one


class Ranges(Struct):
    multiplier: float  # turns a model's spread into half the width of the range
    slope: float  # of the log width in the log price, beyond what the spread says
    slope_limits: tuple[float, float]  # the log prices between which that slope was measured
    first_year: float = 0  # the oldest date in the data, as in the feature `years`
    widening: float = 1  # how much wider ranges are for homes newer than all the known ones

    @classmethod
    def fit(cls, estimates: Estimates, truth: np.ndarray, first_year: float = 0) -> "Ranges":
        """Rows whose `truth` is missing are passed over."""
        estimates, truth = estimates.of(~np.isnan(truth)), truth[~np.isnan(truth)]
        errors = np.abs(estimates.log_price - truth)
        low, high = np.quantile(estimates.log_price, [0.02, 0.98])
        level = estimates.log_price.clip(low, high)
        level -= level.mean()
        sizes = errors / estimates.spread
        # Without the offset, the logs of errors near zero would dominate the regression.
        log_sizes = np.log(sizes + 0.1 * np.median(sizes) + 1e-9)
        slope = level @ log_sizes / (level @ level + SLOPE_PENALTY)
        ranges = cls(1, float(slope), (float(low), float(high)), first_year)

        widths, homes = ranges.half_width(estimates), len(truth)
        measured, prior = _conformal(errors / widths), PRIOR_HALF_WIDTH / np.median(widths)
        ranges.multiplier = float(np.sqrt((homes * measured**2 + prior**2) / (homes + 1)))
        return ranges

    def widened(self, replayed_errors: np.ndarray) -> "Ranges":
        """For later homes, given the replay's errors in half widths before any such widening."""
        count = len(replayed_errors)
        if not count:
            return self
        needed = max(_conformal(replayed_errors), 1)
        return replace(self, widening=needed ** (0.5 * count / (count + REPLAY_PRIOR_LISTINGS)))

    def half_width(
        self,
        estimates: Estimates,
        years: pd.Series | np.ndarray | None = None,
        extra_variance: np.ndarray | float = 0,
    ) -> np.ndarray:
        """In log price. Give `years` for homes that are not in the data."""
        by_price = np.exp(self.slope * estimates.log_price.clip(*self.slope_limits))
        width = self.multiplier * estimates.spread * by_price
        years_outside = np.zeros(len(width))
        if years is not None:
            years = np.asarray(years)
            width = width * np.where(years >= 0, self.widening, 1)
            years_outside = np.abs(years - years.clip(self.first_year, 0))
        # A random walk for the first year; after that, an error in the trend dominates.
        market = MARKET_RISK**2 * years_outside * np.maximum(years_outside, 1)
        return np.sqrt(width**2 + RANGE_IN_DEVIATIONS**2 * (extra_variance + market))


def held_out_half_widths(estimates: Estimates, truth: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each row's range as the other folds calibrate it, so that coverage is measured, not set."""
    half_width = np.empty(len(truth))
    for number in range(FOLDS):
        ranges = Ranges.fit(estimates.of(fold != number), truth[fold != number])
        half_width[fold == number] = ranges.half_width(estimates.of(fold == number))
    return half_width


def _conformal(errors: np.ndarray) -> float:
    """The bound that a new absolute error stays under with a probability of COVERAGE or more."""
    count = len(errors)
    on_average = COVERAGE * (count + 1) / count
    standard_error = np.sqrt(LEAST_COVERAGE * (1 - LEAST_COVERAGE) / count)
    at_least = LEAST_COVERAGE + CONFIDENCE_Z * standard_error
    return float(np.quantile(np.abs(errors), min(max(on_average, at_least), 1)))
