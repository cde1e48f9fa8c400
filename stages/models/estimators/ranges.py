"""80% ranges, calibrated on errors that the model made on homes it had not seen (conformal)."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stages.models.features.table import FOLDS, Estimates

COVERAGE = 0.8
RANGE_IN_DEVIATIONS = 1.2816  # half of an 80% range, for a normal distribution

PRIOR_HALF_WIDTH = 0.25  # of log price; it counts as one home, so three on a line prove little
MARKET_RISK = 0.06  # the deviation of a market's unforeseen move in a year


class Ranges(Struct):
    multiplier: float  # turns a model's spread into half the width of the range
    tilt: float  # how errors grow or shrink toward the dear end, beyond what the spread says
    span: tuple[float, float]  # the estimates over which that was seen
    caution: float = 1  # how much wider ranges must be for homes newer than all the known ones

    @classmethod
    def fit(cls, found: Estimates, truth: np.ndarray) -> "Ranges":
        homes, sizes = len(truth), np.abs(found.log_price - truth) / found.spread
        low, high = np.quantile(found.log_price, [0.02, 0.98])
        level = found.log_price.clip(low, high)
        level -= level.mean()
        # Logs of errors near zero would drown the rest; the 5 keeps a few homes from tilting much.
        tilt = level @ np.log(sizes + 0.1 * np.median(sizes) + 1e-9) / (level @ level + 5)
        ranges = cls(1, float(tilt), (float(low), float(high)))

        widths = ranges.half_width(found)
        measured = _conformal((found.log_price - truth) / widths)
        prior = PRIOR_HALF_WIDTH / np.median(widths)
        ranges.multiplier = float(np.sqrt((homes * measured**2 + prior**2) / (homes + 1)))
        return ranges

    def tested(self, found: Estimates, truth: np.ndarray, years_ahead: np.ndarray) -> "Ranges":
        """Widened half-way to what a test on the newest homes needed: it saw only one period."""
        needed = max(_conformal((found.log_price - truth) / self.half_width(found, years_ahead)), 1)
        return replace(self, caution=needed ** (0.5 * len(truth) / (len(truth) + 50)))

    def half_width(
        self, found: Estimates, years_outside: np.ndarray | float = 0, doubt: np.ndarray | float = 0
    ) -> np.ndarray:
        """In log price. `doubt` is the variance that facts not given add."""
        own = self.multiplier * found.spread * np.exp(self.tilt * found.log_price.clip(*self.span))
        variance = MARKET_RISK**2 * years_outside * np.maximum(years_outside, 1) + doubt
        return np.sqrt(own**2 + RANGE_IN_DEVIATIONS**2 * variance)


def held_out_half_widths(found: Estimates, truth: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each row's range as the other folds calibrate it, so that coverage is measured, not set."""
    half_width = np.empty(len(truth))
    for number in range(FOLDS):
        others = np.flatnonzero((fold != number) & ~np.isnan(truth))
        ranges = Ranges.fit(found.of(others), truth[others])
        half_width[fold == number] = ranges.half_width(found.of(fold == number))
    return half_width


def _conformal(errors: np.ndarray) -> float:
    """The size that a further error stays under, with the chance that the range promises."""
    return float(np.quantile(np.abs(errors), min(1, COVERAGE * (len(errors) + 1) / len(errors))))
