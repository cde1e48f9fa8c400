"""80% ranges, calibrated on errors that the model made on homes it had not seen."""

import numpy as np
from msgspec import Struct

COVERAGE = 0.8
RANGE_IN_DEVIATIONS = 1.2816  # half of an 80% range, for a normal distribution

PRIOR_HALF_WIDTH = 0.25  # of log price; it counts as one home, so three on a line prove little
MARKET_RISK = 0.06  # the deviation of a market's unforeseen move in a year


class Ranges(Struct):
    multiplier: float  # turns a model's spread into half the width of the range

    @classmethod
    def fit(cls, errors: np.ndarray, spreads: np.ndarray) -> "Ranges":
        """Split conformal prediction: the quantile that a new home's error stays under."""
        homes = len(errors)
        level = min(1, COVERAGE * (homes + 1) / homes)
        measured = np.quantile(np.abs(errors) / spreads, level)
        prior = PRIOR_HALF_WIDTH / np.median(spreads)
        return cls(float(np.sqrt((homes * measured**2 + prior**2) / (homes + 1))))

    def half_width(
        self, spreads: np.ndarray, years_outside: np.ndarray, doubt: np.ndarray | float = 0
    ) -> np.ndarray:
        """In log price. `doubt` is the variance that facts not given add."""
        variance = MARKET_RISK**2 * years_outside * np.maximum(years_outside, 1) + doubt
        return np.sqrt((self.multiplier * spreads) ** 2 + RANGE_IN_DEVIATIONS**2 * variance)
