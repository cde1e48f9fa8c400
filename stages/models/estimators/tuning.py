"""Learns the kernel's parameters from the market: which features matter, and over what distance.

It maximises the posterior by Newton's method, summing the likelihood over small blocks of
neighbouring homes. One pass over pairs of blocks gets close. A few steps on all blocks together
then keep the result from depending on which came last.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from stages.models.estimators.kernel import Kernel
from stages.models.estimators.kernel_inputs import KernelEncoding
from stages.models.estimators.likelihood import derivatives
from stages.models.estimators.parallel import chunks
from stages.models.features.geography import block_coordinates, neighborhood_radius, split

BLOCK_SIZE = 400  # homes; a step costs the cube of this
MOST_BLOCKS = 30
FULL_STEPS = 3
LARGEST_STEP = 1  # in a log parameter, as Newton's method overshoots far from the optimum

PRIOR_NOISE = 0.25
# Prior standard deviations of the log parameters.
AMPLITUDE_STD = 1.0
NOISE_SLOPE_STD = 0.1
# That of a scale has three parts, so that related scales move together.
OWN_STD = 0.5
SAME_FEATURE_STD = 0.5  # shared with its feature's scales in the other terms
SAME_TERM_STD = 0.5  # shared with the other dense features' scales in its term


class TermPrior(NamedTuple):
    """The prior's centre for one term. A scale of 0 stays 0, which keeps a feature out of it."""

    amplitude: float
    dense: float
    area: float
    position: float
    pairwise: float


def tune(
    encoding: KernelEncoding, homes: pd.DataFrame, target: np.ndarray, most_blocks: int
) -> Kernel:
    prior_scales = _prior_scales(encoding, neighborhood_radius(homes))
    in_use = prior_scales[:, 0] > 0
    prior_precision = np.linalg.inv(_prior_covariance(encoding, in_use.sum()))
    offsets = np.zeros(len(prior_precision))  # of the log parameters, from the prior's centre

    def kernel() -> Kernel:
        of_scales, noise_weights = np.split(offsets.copy(), [prior_scales[in_use].size])
        scales = prior_scales.copy()
        scales[in_use] *= np.exp(of_scales).reshape(in_use.sum(), -1)
        noise_weights[0] += np.log(PRIOR_NOISE)
        return Kernel(encoding, scales.astype(np.float32), noise_weights.astype(np.float32))

    regions = split(block_coordinates(homes), BLOCK_SIZE)
    chosen = np.random.default_rng(0).permutation(len(regions))[:most_blocks]
    blocks = [(regions[k], encoding.encode(homes.iloc[regions[k]])) for k in chosen]
    outlier_variance = np.zeros(len(homes), np.float32)
    for batch in chunks(blocks, 2) + [blocks] * FULL_STEPS:
        gradient, curvature = np.zeros_like(offsets), np.zeros_like(prior_precision)
        for rows, inputs in batch:
            found = derivatives(kernel(), inputs, target[rows], outlier_variance[rows])
            gradient += found.gradient * len(blocks) / len(batch)
            curvature += found.curvature * len(blocks) / len(batch)
            outlier_variance[rows] = found.outlier_variance
        # For log parameters the gradient adds to the curvature. Without it, the steps overshoot.
        curvature += prior_precision + np.diag(np.abs(gradient))
        step = np.linalg.solve(curvature, gradient - prior_precision @ offsets)
        offsets += step.clip(-LARGEST_STEP, LARGEST_STEP)
    return kernel()


def _prior_scales(encoding: KernelEncoding, radius_km: float) -> np.ndarray:
    """The prior's centre, laid out like `Kernel.scales`."""
    # Dense features share a fixed variance, so that adding columns does not make homes unalike.
    share = 1 / np.sqrt(max(len(encoding.dense_features), 1))
    terms = [
        TermPrior(1.0, 0.25 * share, 0.25, 0, 0.2),
        TermPrior(0.9, share, 0.5, 0.1 / radius_km, 0.2),
        TermPrior(0.85 * encoding.has_position, 0, 0, 1 / radius_km, 0),
        TermPrior(0.55, share, 1.5, 3 / radius_km, 0.6),
    ]
    fields = [
        "amplitude",
        *("area" if name == "number:area" else "dense" for name in encoding.dense_features),
        *("position" if name == "position" else "pairwise" for name in encoding.pairwise_features),
    ]
    return np.array([[getattr(term, field) for field in fields] for term in terms])


def _prior_covariance(encoding: KernelEncoding, terms: int) -> np.ndarray:
    counts = [1, len(encoding.dense_features), len(encoding.pairwise_features)]
    is_scale, is_dense = np.repeat([0, 1, 1], counts), np.repeat([0, 1, 0], counts)
    within_term = np.diag(np.where(is_scale, OWN_STD, AMPLITUDE_STD) ** 2)
    within_term += SAME_TERM_STD**2 * np.outer(is_dense, is_dense)
    across_terms = SAME_FEATURE_STD**2 * np.diag(is_scale)
    scales = np.kron(np.eye(terms), within_term) + np.kron(np.ones((terms, terms)), across_terms)
    noise_slopes = NOISE_SLOPE_STD**2 * np.eye(len(encoding.numbers))
    return block_diag(scales, AMPLITUDE_STD**2, noise_slopes)
