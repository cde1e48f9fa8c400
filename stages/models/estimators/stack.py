"""A Gaussian process, a second opinion from trees, and two referees.

The process is best at place and at smooth effects, the trees at thresholds and interactions.
The referees learn from their out-of-sample errors when to lean toward either, or toward the price
of a near twin. One is trees too and the other is smooth; their mean is better and steadier than
either. A last set of trees learns how large the error tends to be.
"""

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.estimators.gaussian_process import Process
from stages.models.estimators.gbm import Trees
from stages.models.estimators.leaning import Leaning
from stages.models.features.table import FOLDS, Estimates, names, representatives, sample, spread

FEWEST_HOMES = 20
FEWEST_FOR_TREES, MOST_FOR_TREES = 150, 80_000
FEW_HOMES = 1000  # so few that even market-wide parameters would remember each price

SECOND_SHARE = 0.25  # of the blend that the referees start from
OVERHEARD = "base|nearby"  # all that the second opinion may know of the process's evidence

SECOND_OPINION = {"objective": "huber", "metric": "l1"}
REFEREE = SECOND_OPINION | {"extra_trees": True, "feature_fraction": 0.5}
ERROR_SIZE = {
    "objective": "gamma",
    "extra_trees": True,
    "num_leaves": 8,
    "min_data_in_leaf": 40,
}


class Panel(Struct):
    second_opinion: Trees
    referee: Trees
    leaning: Leaning
    error_size: Trees

    @classmethod
    def fit(
        cls, features: pd.DataFrame, evidence: pd.DataFrame, folds: int
    ) -> tuple["Panel", Estimates]:
        rows = sample(representatives(features), MOST_FOR_TREES)
        price, fold = features["log_price"].to_numpy(), features["fold"].to_numpy() % folds
        base, process, deviation = evidence[["base", "process", "deviation"]].to_numpy().T
        usual_error = max(spread((price - process)[rows]), 0.01)

        def learn(x: np.ndarray, y: np.ndarray, settings: dict[str, object]) -> Trees:
            return Trees.fit(x[rows], y[rows], fold[rows], settings)

        facts = _facts(features, evidence)
        second = learn(facts, price - base, SECOND_OPINION | {"alpha": 1.5 * usual_error})
        start, case = _case(evidence, second.predict(facts, fold))
        everything = _with(facts, case)
        # So narrow a Huber loss seeks the median, which is often a twin's very price.
        referee = learn(everything, price - start, REFEREE | {"alpha": usual_error / 3})
        leaning = Leaning.fit(case.iloc[rows], (price - start)[rows], fold[rows])
        estimate = start + (referee.predict(everything, fold) + leaning.predict(case, fold)) / 2
        sizes = (np.abs(price - estimate) / deviation).clip(0.02, 4)
        error_size = learn(everything, sizes, ERROR_SIZE)
        found = Estimates(estimate, deviation * error_size.predict(everything, fold))
        return cls(second, referee, leaning, error_size), found

    def predict(self, features: pd.DataFrame, evidence: pd.DataFrame) -> Estimates:
        facts = _facts(features, evidence)
        start, case = _case(evidence, self.second_opinion.predict(facts))
        everything = _with(facts, case)
        estimate = start + (self.referee.predict(everything) + self.leaning.predict(case)) / 2
        size = evidence["deviation"].to_numpy() * self.error_size.predict(everything)
        return Estimates(estimate, size)


class Ensemble(Struct):
    process: Process
    panel: Panel | None  # none where there are too few homes for trees

    @classmethod
    def fit(cls, features: pd.DataFrame) -> tuple["Ensemble", Estimates]:
        """The model, and each row's estimate without the price of any listing of its home."""
        known = features.iloc[representatives(features)]
        process = Process.fit(known)
        if len(known) > FEW_HOMES:
            evidence = process.evidence(features, known)
        else:
            evidence = _evidence_by_fold(process, features, known)
        if len(known) < FEWEST_FOR_TREES:
            return cls(process, None), _alone(evidence)
        panel, found = Panel.fit(features, evidence, FOLDS)
        return cls(process, panel), found

    def refitted(self, features: pd.DataFrame) -> "Ensemble":
        """Learned again from other rows, quickly: with the same kernel, and two folds."""
        known = features.iloc[representatives(features)]
        process = Process.fit(known, kernel=self.process.kernel)
        if len(known) < FEWEST_FOR_TREES:
            return Ensemble(process, None)
        return Ensemble(process, Panel.fit(features, process.evidence(features, known), 2)[0])

    def predict(self, features: pd.DataFrame, known: pd.DataFrame) -> Estimates:
        evidence = self.process.evidence(features.assign(home=-1), known)
        return self.panel.predict(features, evidence) if self.panel else _alone(evidence)


def _evidence_by_fold(
    process: Process, features: pd.DataFrame, known: pd.DataFrame
) -> pd.DataFrame:
    """Each fold still draws on all the other homes, but by a kernel that was tuned without it."""
    parts = []
    for fold, rows in features.groupby("fold").indices.items():
        blind = process.taught_by(known["fold"].to_numpy() != fold, known)
        parts.append(blind.evidence(features.iloc[rows], known).set_axis(rows))
    return pd.concat(parts).sort_index()


def _alone(evidence: pd.DataFrame) -> Estimates:
    return Estimates(*evidence[["process", "deviation"]].to_numpy().T)


def _facts(features: pd.DataFrame, evidence: pd.DataFrame) -> np.ndarray:
    columns = [*names(features, "number"), *names(features, "category"), "years", "asking"]
    own = features.filter([*columns, "gap:area", "east", "north", "vagueness"])
    return np.hstack(
        [table.to_numpy(np.float32) for table in (own, evidence.filter(regex=OVERHEARD))]
    )


def _case(evidence: pd.DataFrame, second: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
    """The blend that the referees start from, and what they may consider besides the facts."""
    dissent = evidence["base"] + second - evidence["process"]
    case = evidence.drop(columns=evidence.filter(regex=OVERHEARD).columns)
    case = case.assign(dissent=dissent, moved=SECOND_SHARE * dissent)
    return (case["process"] + case["moved"]).to_numpy(), case


def _with(facts: np.ndarray, case: pd.DataFrame) -> np.ndarray:
    return np.hstack([facts, case.drop(columns="moved").to_numpy(np.float32)])
