"""Learns the kernel's scales from the market: which features matter, and how far prices carry.

It climbs the posterior with Adam, one small block of neighbouring homes at each step.
"""

from itertools import cycle

import numpy as np
import pandas as pd

from stages.models.ensemble.kernel import LINEAR, PLACE, SMOOTH, TWIN, Kernel
from stages.models.ensemble.likelihood import gradient
from stages.models.ensemble.traits import Encoding
from stages.models.places import layout, split, walk

STEPS, RATE, BLOCK = 60, 0.2, 600

# Prior standard deviations of the logs.
AMPLITUDE, SCALE, NOISE_SLOPE = 2.0, 1.0, 0.1


def tune(encoding: Encoding, homes: pd.DataFrame, target: np.ndarray) -> Kernel:
    first = _first_guess(encoding, walk(homes))
    slopes = len(encoding.numbers)
    prior = np.r_[np.zeros(first.size), np.log(0.3), np.zeros(slopes)]
    doubt = np.full(first.shape, SCALE)
    doubt[:, 0] = AMPLITUDE
    doubt = np.r_[doubt.ravel(), AMPLITUDE, np.full(slopes, NOISE_SLOPE)]

    def kernel_at(logs: np.ndarray) -> Kernel:
        scales = first * np.exp(logs[: first.size]).reshape(first.shape)
        return Kernel(encoding, scales.astype(np.float32), logs[first.size :].astype(np.float32))

    regions = split(layout(homes), BLOCK)
    order = np.random.default_rng(0).permutation(len(regions))[: STEPS // 2]
    blocks = [(rows, encoding.traits(homes.iloc[rows])) for rows in (regions[k] for k in order)]
    evidence = sum(len(rows) for rows, _ in blocks)
    distrust = np.zeros(len(homes), np.float32)
    logs, momentum, power = prior.copy(), np.zeros(len(prior)), np.zeros(len(prior))
    for step, (rows, traits) in zip(range(1, STEPS + 1), cycle(blocks)):
        slope, distrust[rows] = gradient(kernel_at(logs), traits, target[rows], distrust[rows])
        slope = slope * evidence / len(rows) - (logs - prior) / doubt**2
        momentum += 0.2 * (slope - momentum)
        power += 0.03 * (slope**2 - power)
        direction = momentum / (1 - 0.8**step) / (np.sqrt(power / (1 - 0.97**step)) + 1e-6)
        logs += RATE * min(1, 2 * (1 - step / STEPS)) * np.minimum(doubt, 1) * direction
    return kernel_at(logs)


def _first_guess(encoding: Encoding, neighbourhood: float) -> np.ndarray:
    """The prior's centre. A scale of 0 stays 0, which keeps a feature out of a term."""
    column = 1 / np.sqrt(max(len(encoding.columns), 1))
    guesses = {  # amplitude, any column, the area, the position, any other layer
        LINEAR: (0.5, 0.4 * column, 0.4 * column, 0, 0.2),
        SMOOTH: (0.6, column, 0.5, 0.1 / neighbourhood, 0.3),
        PLACE: (0.5 * encoding.located, 0, 0, 0.5 / neighbourhood, 0),
        TWIN: (0.35, column, 1.5, 3 / neighbourhood, 0.6),
    }
    kinds = [
        0,
        *(2 if name == "number:area" else 1 for name in encoding.columns),
        *(3 if name == "position" else 4 for name in encoding.layers),
    ]
    return np.array(list(guesses.values()))[:, kinds]
