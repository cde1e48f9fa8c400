"""80% ranges, calibrated on errors that the model made on homes it had not seen."""

import numpy as np
from msgspec import Struct

COVERAGE = 0.8
RANGE_IN_DEVIATIONS = 1.2816  # half of an 80% range, for a normal distribution

PRIOR_HALF_WIDTH = 0.25  # of log price; it counts as one home, so three on a line prove little
MARKET_RISK = 0.06  # the deviation of a market's unforeseen move in a year


class Ranges(Struct):
    multiplier: float  # turns a model's spread into half the width of the range
    caution: float = 1  # how much wider it had to be for homes newer than all that were known

    @classmethod
    def fit(cls, errors: np.ndarray, spreads: np.ndarray) -> "Ranges":
        homes, prior = len(errors), PRIOR_HALF_WIDTH / np.median(spreads)
        measured = _conformal(errors / spreads)
        return cls(float(np.sqrt((homes * measured**2 + prior**2) / (homes + 1))))

    def tested(self, errors: np.ndarray, spreads: np.ndarray, years_ahead: np.ndarray) -> "Ranges":
        """Widened half-way to what a test on the newest homes needed: it saw only one period."""
        needed = max(_conformal(errors / self.half_width(spreads, years_ahead)), 1)
        return Ranges(self.multiplier, float(needed ** (0.5 * len(errors) / (len(errors) + 50))))

    def half_width(
        self,
        spreads: np.ndarray,
        years_outside: np.ndarray | float = 0,
        doubt: np.ndarray | float = 0,
    ) -> np.ndarray:
        """In log price. `doubt` is the variance that facts not given add."""
        variance = MARKET_RISK**2 * years_outside * np.maximum(years_outside, 1) + doubt
        return np.sqrt((self.multiplier * spreads) ** 2 + RANGE_IN_DEVIATIONS**2 * variance)


def _conformal(errors: np.ndarray) -> float:
    """The size that a further error stays under, with the chance that the range promises."""
    return float(np.quantile(np.abs(errors), min(1, COVERAGE * (len(errors) + 1) / len(errors))))
