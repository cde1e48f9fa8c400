"""10,000 steps of gradient descent on a million rows of 20 features."""

import numpy as np

from benchmarks.timing import compare, show, time_call
from stages.models.estimators.descent import Moments, descend

ROWS, FEATURES, STEPS, RATE = 1_000_000, 20, 10_000, 0.01
STEPS_TIMED = 30  # of the pass over the rows, whose steps all cost the same


def pass_each_step(x: np.ndarray, y: np.ndarray, steps: int) -> np.ndarray:
    w, b = np.zeros(x.shape[1]), 0.0
    for _ in range(steps):
        error = x @ w + b - y
        w, b = w - RATE * (error @ x) / len(y), b - RATE * error.mean()
    return np.append(w, b)


def main() -> None:
    from sklearn.linear_model import LinearRegression

    chance = np.random.default_rng(0)
    x = chance.normal(size=(ROWS, FEATURES))
    y = x @ chance.normal(size=FEATURES) + chance.normal(3, 1, ROWS)

    def descent(steps: int = STEPS) -> np.ndarray:
        moments = Moments.of(x, y)
        found = descend(moments, RATE, steps, kept=steps)
        moments.cost(found.path)
        return found.weights

    ours = time_call(descent, repeats=5).wall
    what = f"{STEPS:,} steps, {ROWS:,} x {FEATURES}, with the cost history"
    solved = time_call(lambda: LinearRegression().fit(x, y), repeats=3).wall
    compare(what, ours, "scikit-learn", solved)
    passes = time_call(lambda: pass_each_step(x, y, STEPS_TIMED), repeats=2).wall
    compare(what, ours, "a numpy pass each step (extrapolated)", passes * STEPS / STEPS_TIMED)

    exact = LinearRegression().fit(x, y)
    gaps = descent() - [*exact.coef_, exact.intercept_], descent(5) - pass_each_step(x, y, 5)
    show("largest difference from each", " and ".join(f"{abs(gap).max():.0e}" for gap in gaps))


if __name__ == "__main__":
    main()
