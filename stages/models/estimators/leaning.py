"""How far to lean from an estimate toward the prices that a home's near twins suggest.

Trees can only approximate a share of a gap, in many small steps. This takes shares: a softmax over
the suggestions, by how close and how believable each is.
"""

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.optimize import minimize

from stages.models.features.table import sample, spread

SUGGESTIONS, DISTANCES = "dissent|_price|_gap", "_distance|deviation|twins_scatter"
MOST_HOMES, MOST_STEPS = 10_000, 60
FIRMNESS = 15  # of the prior, which holds each weight near 0
RELUCTANCE = 3  # the log odds against a suggestion, before any evidence


class Leaning(Struct):
    centre: np.ndarray  # of the cues
    scale: np.ndarray
    weights: np.ndarray  # for each fold, cue and suggestion

    @classmethod
    def fit(cls, case: pd.DataFrame, errors: np.ndarray, fold: np.ndarray) -> "Leaning":
        rows = sample(np.arange(len(case)), MOST_HOMES)
        (gaps, cues), errors, fold = _gaps_and_cues(case.iloc[rows]), errors[rows], fold[rows]
        model = cls(cues.mean(axis=0), cues.std(axis=0) + 1e-3, np.zeros(0))
        cues, unit = model._standardised(cues), max(spread(errors), 0.01)
        others = (fold != k for k in np.unique(fold))
        model.weights = np.stack([_best(gaps[k] / unit, cues[k], errors[k] / unit) for k in others])
        return model

    def predict(self, case: pd.DataFrame, fold: np.ndarray | None = None) -> np.ndarray:
        """By the mean of the folds' weights; or, for rows of a fold, by those kept from it."""
        gaps, cues = _gaps_and_cues(case)
        cues = self._standardised(cues)
        scores = cues @ self.weights.mean(axis=0)
        for number, weights in enumerate([] if fold is None else self.weights):
            scores[fold == number] = cues[fold == number] @ weights
        return (_shares(scores) * gaps).sum(axis=1)

    def _standardised(self, cues: np.ndarray) -> np.ndarray:
        return np.insert((cues - self.centre) / self.scale, 0, 3, axis=1)  # 3: a looser constant


def _gaps_and_cues(case: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    gaps = case.filter(regex=SUGGESTIONS).to_numpy() - case[["moved"]].to_numpy()
    quarrels = case[["second_gap", "twin_price"]].to_numpy() - case[["twin_gap"]].to_numpy()
    sizes = np.abs(np.hstack([gaps, quarrels])) / case[["deviation"]].to_numpy()
    distances = case.filter(regex=DISTANCES)
    cues = np.log(sizes + 0.4), np.log(distances + 0.03), case[["heaviest_weight"]]
    return gaps, np.hstack(cues)


def _shares(scores: np.ndarray) -> np.ndarray:
    odds = np.exp((scores - RELUCTANCE).clip(max=20))
    return odds / (1 + odds.sum(axis=1, keepdims=True))


def _best(gaps: np.ndarray, cues: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The weights with the least sum of log(1 + |miss|), which no gross error can sway."""
    shape = cues.shape[1], gaps.shape[1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        shares = _shares(cues @ weights.reshape(shape))
        lean = (shares * gaps).sum(axis=1, keepdims=True)
        miss = lean - errors[:, None]
        size = np.sqrt(miss**2 + 0.05)  # rounded at 0, so that it has a slope there
        slope = cues.T @ (miss / size / (1 + size) * shares * (gaps - lean))
        prior = FIRMNESS * weights
        return np.log1p(size).sum() + prior @ weights / 2, slope.ravel() + prior

    start, options = np.zeros(np.prod(shape)), {"maxiter": MOST_STEPS}
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x.reshape(shape)
