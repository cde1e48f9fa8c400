"""The default model: a Gaussian process, a second opinion from trees, and a referee.

The process is best at place and at smooth effects, the trees at thresholds and interactions.
The referee, also trees, learns from their out-of-sample errors when to lean toward either, or
toward the price of a near twin. A last set of trees learns how large the error tends to be.
"""

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.boosting import Trees
from stages.models.features import FOLDS, Estimates, names, representatives, sample, spread
from stages.models.kernel import Kernel
from stages.models.process import Process

FEWEST_HOMES = 20
FEWEST_FOR_TREES = 150
MOST_FOR_TREES = 80_000
FEW_HOMES = 1000  # so few that even market-wide parameters would remember each price
SECOND_OPINION = 0.3  # its share of the blend that the referee starts from
SHARED_EVIDENCE = "base|nearby"  # all that the second opinion hears from the process


class Ensemble(Struct):
    process: Process
    second_opinion: Trees | None = None
    referee: Trees | None = None
    error_size: Trees | None = None

    @classmethod
    def fit(
        cls, features: pd.DataFrame, kernel: Kernel | None = None, folds: int = FOLDS
    ) -> tuple["Ensemble", Estimates]:
        """The model, and each row's estimate without the price of any listing of its home."""
        rows = representatives(features)
        known = features.iloc[rows]
        model = cls(Process.fit(known, kernel=kernel))
        evidence = model._evidence_left_out(features, known, rows, retune=kernel is None)
        if len(known) < FEWEST_FOR_TREES:
            return model, model._combine(features, evidence)

        rows, fold = sample(rows, MOST_FOR_TREES), features["fold"].to_numpy()
        price = features["log_price"].to_numpy()[rows]
        typical_error = max(spread(price - evidence["process"].to_numpy()[rows]), 0.01)

        def learn(x: np.ndarray, y: np.ndarray, **settings: object) -> Trees:
            return Trees.fit(x[rows], y, fold[rows], folds, **settings)

        facts = _facts(features, evidence)
        target = price - evidence["base"].to_numpy()[rows]
        model.second_opinion = learn(
            facts,
            target,
            objective="huber",
            alpha=1.5 * typical_error,
            metric="l1",
            learning_rate=0.2,
        )
        start, case = model._case(facts, evidence, fold)
        model.referee = learn(
            case,
            price - start[rows],
            objective="huber",
            alpha=typical_error / 3,
            metric="l1",
            learning_rate=0.2,
            extra_trees=True,
            feature_fraction=0.5,
        )
        estimate = start + model.referee.predict(case, fold)

        deviation = evidence["deviation"].to_numpy()
        surprise = (np.abs(price - estimate[rows]) / deviation[rows]).clip(0.02, 4)
        model.error_size = learn(
            case,
            surprise,
            objective="gamma",
            learning_rate=0.15,
            num_leaves=8,
            min_data_in_leaf=40,
            extra_trees=True,
        )
        return model, Estimates(estimate, deviation * model.error_size.predict(case, fold))

    def refitted(self, features: pd.DataFrame) -> "Ensemble":
        return Ensemble.fit(features, self.process.kernel, folds=2)[0]

    def predict(self, features: pd.DataFrame, known: pd.DataFrame) -> Estimates:
        strangers = np.full(len(features), -1)
        return self._combine(
            features, self.process.evidence(features, known, strangers, strangers >= 0)
        )

    def _evidence_left_out(
        self, features: pd.DataFrame, known: pd.DataFrame, rows: np.ndarray, retune: bool
    ) -> pd.DataFrame:
        own = pd.Index(known["home"]).get_indexer(features["home"])
        is_known = np.isin(np.arange(len(features)), rows)
        if len(known) > FEW_HOMES or not retune:
            return self.process.evidence(features, known, own, is_known)
        parts = []
        for fold, some in features.groupby("fold").indices.items():
            process = Process.fit(known, learns=known["fold"].to_numpy() != fold)
            parts.append(
                process.evidence(features.iloc[some], known, own[some], is_known[some]).set_axis(
                    some
                )
            )
        return pd.concat(parts).sort_index()

    def _combine(self, features: pd.DataFrame, evidence: pd.DataFrame) -> Estimates:
        deviation = evidence["deviation"].to_numpy(float)
        if self.referee is None or self.error_size is None:
            return Estimates(evidence["process"].to_numpy(), deviation)
        start, case = self._case(_facts(features, evidence), evidence)
        return Estimates(
            start + self.referee.predict(case), deviation * self.error_size.predict(case)
        )

    def _case(
        self, facts: np.ndarray, evidence: pd.DataFrame, fold: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The blend that the referee starts from, and all that it may consider."""
        assert self.second_opinion is not None
        process = evidence["process"].to_numpy()
        dissent = evidence["base"].to_numpy() + self.second_opinion.predict(facts, fold) - process
        inside = evidence.drop(columns=evidence.filter(regex=SHARED_EVIDENCE).columns)
        case = np.hstack([facts, inside, dissent[:, None]], dtype=np.float32)
        return process + SECOND_OPINION * dissent, case


def _facts(features: pd.DataFrame, evidence: pd.DataFrame) -> np.ndarray:
    columns = [*names(features, "number"), *names(features, "category"), "years", "asking"]
    facts = features.filter([*columns, "gap:area", "east", "north", "vagueness"])
    return np.column_stack(
        [facts.to_numpy(np.float32), evidence.filter(regex=SHARED_EVIDENCE).to_numpy(np.float32)]
    )
