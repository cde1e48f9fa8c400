"""The slope of the prices' likelihood in each of the kernel's parameters."""

import numpy as np

from stages.models.ensemble.kernel import LEAST_NOISE, LINEAR, SMOOTH, Kernel, Term, invert
from stages.models.ensemble.traits import Traits

ODD = 2  # deviations from its neighbours beyond which a price counts for less


def gradient(
    kernel: Kernel, homes: Traits, target: np.ndarray, distrust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By the log scales, then the noise weights; and the noise to add to odd prices next time."""
    differences, noise = homes.differences(homes), kernel.noise(homes)
    terms = list(kernel.terms(homes, kernel.targets(homes), differences))
    total = sum((term.covariance for term in terms), kernel.linear(homes, homes, differences))
    precision = invert(total, noise + distrust)
    target, distrust = _tempered(precision, target, distrust)
    weights = precision @ target
    pull = np.outer(weights, weights) - precision  # twice the slope in each covariance

    by_noise = pull.diagonal() * (noise - LEAST_NOISE)
    by_numbers = by_noise @ homes.dense[:, : len(kernel.encoding.numbers)]
    by_scales = _by_scales(kernel, homes.dense, differences, terms, pull)
    return np.r_[by_scales.ravel(), by_noise.sum(), by_numbers], distrust


def _tempered(
    precision: np.ndarray, target: np.ndarray, distrust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Draw newly odd prices toward their neighbours', so that they do not steer this step."""
    error = precision @ target / precision.diagonal()
    variance = np.maximum(1 / precision.diagonal() - distrust, LEAST_NOISE)
    updated = np.maximum(error**2 - ODD**2 * variance, 0) / 2
    belief = np.sqrt((variance + distrust) / (variance + np.maximum(distrust, updated)))
    return target - error * (1 - belief), updated


def _by_scales(
    kernel: Kernel, x: np.ndarray, differences: np.ndarray, terms: list[Term], pull: np.ndarray
) -> np.ndarray:
    def by_column(by_coordinate: np.ndarray) -> np.ndarray:
        return np.bincount(kernel.encoding.column_of, by_coordinate, len(kernel.encoding.columns))

    layers = differences.reshape(len(differences), pull.size)
    slopes = np.zeros(kernel.scales.shape)
    dense = by_column(((pull @ x) * x).sum(axis=0))
    slopes[LINEAR] = [pull.sum(), *dense, *(pull.sum() - layers @ pull.ravel())]
    for term in terms:
        fall = pull * (term.decay if term.row == SMOOTH else term.decay / term.distance)
        np.fill_diagonal(fall, 0)
        amplitude = np.vdot(pull, term.covariance) / kernel.scales[term.row, 0] ** 2
        dense = by_column(((fall @ x) * x).sum(axis=0) - fall.sum(axis=0) @ (x * x))
        slopes[term.row] = [amplitude, *dense, *(layers @ fall.ravel() / -2)]
    return slopes * kernel.scales**2
