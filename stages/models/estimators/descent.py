"""Batch gradient descent on J = Σ(error²) / 2m, for one feature or many.

The gradient is XᵀXθ/m − Xᵀy/m, so the rows are summed once and a step costs the same for a
million of them as for ten.
"""

import numpy as np
from msgspec import Struct

from stages.spec.errors import UsageError

# Distances from the least-squares fit, in deviations of the target.
STOPS_WITHIN = 1e-10
CONVERGED_WITHIN = 1e-3

STRIDE = 50  # steps between two looks at whether the descent has arrived
MOST_STEPS = 2**36


class Moments(Struct):
    """Sums over the rows. The last feature is the constant 1."""

    xx: np.ndarray
    xy: np.ndarray
    yy: float

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> "Moments":
        totals = np.ones(len(x)) @ x
        xx = np.block([[x.T @ x, totals[:, None]], [totals, len(x)]])
        return cls(xx, np.append(y @ x, y.sum()), float(y @ y))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.xx + other.xx, self.xy + other.xy, self.yy + other.yy)

    @property
    def rows(self) -> float:
        return self.xx[-1, -1]

    def cost(self, weights: np.ndarray) -> np.ndarray:
        """J at one set of weights, or at each row of them."""
        squares = ((weights @ self.xx - 2 * self.xy) * weights).sum(axis=-1) + self.yy
        return np.maximum(squares, 0) / (2 * self.rows)

    def gap(self, weights: np.ndarray, others: np.ndarray) -> float:
        """How far two fits' predictions lie apart, in deviations of the target."""
        apart = weights - others
        variation = self.yy - self.xy[-1] ** 2 / self.rows
        return float(np.sqrt(abs(apart @ self.xx @ apart) / max(variation, 1e-12)))


class Descent(Struct):
    weights: np.ndarray  # the intercept comes last
    best: np.ndarray  # where the descent was heading
    learning_rate: float
    steps: int
    converged: bool
    path_steps: np.ndarray  # counted from 0
    path: np.ndarray  # the weights after each of those steps


def descend(
    moments: Moments, learning_rate: float | None = None, steps: int | None = None, kept: int = 0
) -> Descent:
    """Start from zero and take exactly `steps` steps, or as many as convergence needs.

    The first `kept` steps are taken and recorded one by one. Later ones are taken in leaps that
    double the count: a step is a linear map, so its nth power takes n steps at once.
    """
    curvature, pull = moments.xx / moments.rows, moments.xy / moments.rows
    rate = _checked_rate(curvature, learning_rate)
    best = np.linalg.lstsq(curvature, pull, rcond=1e-11)[0]

    # θ ← θ − rate · (curvature @ θ − pull), as one matrix acting on (θ, 1).
    step = np.eye(len(pull) + 1)
    step[:-1] -= rate * np.column_stack([curvature, -pull])
    state = np.append(np.zeros(len(pull)), 1)

    limit, taken = steps or MOST_STEPS, 0
    path, counts = [], []
    leap, leap_size = step, 1
    while taken < limit:
        if taken < kept:
            stride = min(STRIDE, limit - taken)
            for count in range(taken + 1, taken + stride + 1):
                state = step @ state
                path.append(state)
                counts.append(count)
        else:
            while 2 * leap_size <= taken:
                leap, leap_size = leap @ leap, 2 * leap_size
            stride = min(leap_size, limit - taken)
            state = (leap if stride == leap_size else np.linalg.matrix_power(step, stride)) @ state
            path.append(state)
            counts.append(taken + stride)
        taken += stride
        if steps is None and moments.gap(state[:-1], best) < STOPS_WITHIN:
            break

    weights = state[:-1]
    converged = moments.gap(weights, best) < CONVERGED_WITHIN
    return Descent(
        weights, best, rate, taken, converged, np.array(counts) - 1, np.array(path)[:, :-1]
    )


def _checked_rate(curvature: np.ndarray, asked: float | None) -> float:
    """Descent diverges exactly when the rate reaches 2 over the largest curvature."""
    steepest = np.linalg.eigvalsh(curvature)[-1]
    safe = float(f"{0.5 / steepest:.1g}")
    if asked is not None and asked * steepest >= 2:
        raise UsageError(
            f"train.learning_rate: gradient descent diverges at {asked:g}. "
            f"A rate of {safe:g} works; or remove the setting, and a safe one is chosen."
        )
    return asked or safe
