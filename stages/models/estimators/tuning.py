"""Learns the kernel's scales from the market: which features matter, and how far prices carry.

It climbs the posterior by Newton's method, on small blocks of neighbouring homes: first two at a
time, then all together, so that the result does not hang on which came last.
"""

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from stages.models.estimators.kernel import LINEAR, PLACE, SMOOTH, TWIN, Kernel
from stages.models.estimators.kernel_inputs import Encoding
from stages.models.estimators.likelihood import slope
from stages.models.estimators.parallel import chunks
from stages.models.features.geography import layout, split, walk

BLOCK, MOST_BLOCKS, FULL_STEPS = 400, 30, 3
FIRST_NOISE = 0.3

# Prior standard deviations of the logs. That of a scale has three parts: its own, one that it
# shares with its feature's scales in other terms, and one with other features' in its term.
AMPLITUDE, NOISE_SLOPE = 2.0, 0.1
OWN, OF_FEATURE, OF_TERM = 0.55, 0.5, 0.5


def tune(encoding: Encoding, homes: pd.DataFrame, target: np.ndarray) -> Kernel:
    first = _first_guess(encoding, walk(homes))
    used = first[:, 0] > 0
    firmness = np.linalg.inv(_prior_covariance(encoding, used.sum()))
    moved = np.zeros(len(firmness))  # from the first guess, in logs

    def kernel() -> Kernel:
        scales, (of_scales, noise) = first.copy(), np.split(moved.copy(), [first[used].size])
        scales[used] *= np.exp(of_scales).reshape(used.sum(), -1)
        noise[0] += np.log(FIRST_NOISE)
        return Kernel(encoding, scales.astype(np.float32), noise.astype(np.float32))

    regions = split(layout(homes), BLOCK)
    order = np.random.default_rng(0).permutation(len(regions))[:MOST_BLOCKS]
    blocks = [(regions[k], encoding.traits(homes.iloc[regions[k]])) for k in order]
    distrust = np.zeros(len(homes), np.float32)
    for batch in chunks(blocks, 2) + [blocks] * FULL_STEPS:
        gradient, curvature = np.zeros_like(moved), np.zeros_like(firmness)
        for rows, traits in batch:
            found = slope(kernel(), traits, target[rows], distrust[rows])
            gradient += found.gradient * len(blocks) / len(batch)
            curvature += found.curvature * len(blocks) / len(batch)
            distrust[rows] = found.distrust
        # In logs the slope itself adds to the curvature. Without that, the steps overshoot.
        curvature += firmness + np.diag(np.abs(gradient))
        moved += np.linalg.solve(curvature, gradient - firmness @ moved).clip(-1, 1)
    return kernel()


def _first_guess(encoding: Encoding, neighbourhood: float) -> np.ndarray:
    """The prior's centre. A scale of 0 stays 0, which keeps a feature out of a term."""
    column = 1 / np.sqrt(max(len(encoding.columns), 1))
    guesses = {  # amplitude, any column, the area, the position, any other layer
        LINEAR: (0.5, 0.25 * column, 0.7 * column, 0, 0.2),
        SMOOTH: (0.6, column, 0.5, 0.1 / neighbourhood, 0.3),
        PLACE: (0.85 * encoding.located, 0, 0, 0.5 / neighbourhood, 0),
        TWIN: (0.35, column, 1.5, 3 / neighbourhood, 0.6),
    }
    kinds = [
        0,
        *(2 if name == "number:area" else 1 for name in encoding.columns),
        *(3 if name == "position" else 4 for name in encoding.layers),
    ]
    return np.array(list(guesses.values()))[:, kinds]


def _prior_covariance(encoding: Encoding, terms: int) -> np.ndarray:
    columns, layers = len(encoding.columns), len(encoding.layers)
    is_scale, is_column = np.repeat([[0, 1, 1], [0, 1, 0]], [1, columns, layers], axis=1)
    within = np.diag(np.where(is_scale, OWN, AMPLITUDE) ** 2)
    within += OF_TERM**2 * np.outer(is_column, is_column)
    across = OF_FEATURE**2 * np.diag(is_scale)
    scales = np.kron(np.eye(terms), within) + np.kron(np.ones((terms, terms)), across)
    return block_diag(scales, AMPLITUDE**2, NOISE_SLOPE**2 * np.eye(len(encoding.numbers)))
