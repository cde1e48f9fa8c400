"""A Gaussian process: a home's price as a weighted sum of the prices of homes like it.

It models what a regression, its prior mean, leaves over. It is solved in overlapping blocks of
neighbouring homes, so that time grows in step with the market.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace
from scipy.spatial import KDTree

from stages.models.estimators.estimator import positions_in
from stages.models.estimators.gp_block import Block
from stages.models.estimators.hedonic import Hedonic
from stages.models.estimators.kernel import Kernel
from stages.models.estimators.kernel_inputs import KernelEncoding
from stages.models.estimators.parallel import MOST_WORKERS, chunks, in_parallel
from stages.models.estimators.tuning import MOST_BLOCKS, tune
from stages.models.features.geography import block_coordinates, split
from stages.models.features.table import robust_std

# Above this many homes a block sees too little of the market to learn what holds everywhere, so
# the prior mean uses every feature.
LARGE_MARKET = 5000
LEAST_UNIT = 0.02  # in log price, for a market whose prices lie on a line

# The cost is about homes × block size², so larger markets get smaller blocks.
WORK_BUDGET = 1e10
SMALLEST_BLOCK, LARGEST_BLOCK = 500, 2000
CORE_SHARE = 0.54  # of a block's homes; the rest overlap with its neighbours
HOMES_AT_ONCE, BLOCKS_AT_ONCE = 2000, 32  # limits on memory
QUICK_TUNING_BLOCKS = 4

GROSS_ERROR_Z = 3  # deviations from the regression beyond which a price gets extra noise
LEAST_ERROR_STD = 0.03

Answer = TypeVar("Answer")


class GaussianProcess(Struct):
    prior_mean: Hedonic
    unit: float  # the spread of the residuals in log price; the kernel works in this unit
    kernel: Kernel
    outlier_variance: np.ndarray  # the extra noise in each known home's log price
    block_of: np.ndarray  # the block that values each known home
    blocks: list[np.ndarray]  # each block's members, as positions among the known homes

    @classmethod
    def fit(cls, known: pd.DataFrame, quick: bool = False) -> "GaussianProcess":
        tuning_blocks = QUICK_TUNING_BLOCKS if quick else MOST_BLOCKS
        parameters = _fit_parameters(KernelEncoding.fit(known), known, tuning_blocks)
        return cls(*parameters, _outlier_variance(known), *_blocks(known, quick))

    def tuned_on(self, homes: pd.DataFrame) -> "GaussianProcess":
        """On the same known homes, but with parameters that have seen only these."""
        prior_mean, unit, kernel = _fit_parameters(self.kernel.encoding, homes, MOST_BLOCKS)
        return replace(self, prior_mean=prior_mean, unit=unit, kernel=kernel)

    def updated(self, known: pd.DataFrame) -> "GaussianProcess":
        """On other known homes, with the same kernel."""
        parameters = _fit_prior_mean(known), self.unit, self.kernel
        return GaussianProcess(*parameters, _outlier_variance(known), *_blocks(known, quick=True))

    def outputs(
        self, features: pd.DataFrame, known: pd.DataFrame, is_known_row: np.ndarray
    ) -> pd.DataFrame:
        """`Block`'s outputs for each row. Marking the very rows of `known` saves computing them."""
        own = positions_in(known, features)
        nearest = own.copy()
        if (own < 0).any():
            tree = KDTree(block_coordinates(known), balanced_tree=False)
            nearest[own < 0] = tree.query(block_coordinates(features)[own < 0])[1]
        prior_mean = self.prior_mean.predict(features)

        def in_block(block: Block, members: pd.Index, rows: np.ndarray) -> pd.DataFrame:
            tables = []
            for some in chunks(rows[is_known_row[rows]], HOMES_AT_ONCE):
                found = block.predict_members(members.get_indexer(own[some]), prior_mean[some])
                tables.append(found.set_axis(some))
            for some in chunks(rows[~is_known_row[rows]], HOMES_AT_ONCE):
                inputs = self.kernel.encoding.encode(features.iloc[some])
                found = block.predict(inputs, members.get_indexer(own[some]), prior_mean[some])
                tables.append(found.set_axis(some))
            return pd.concat(tables)

        return pd.concat(self._by_block(known, nearest, in_block)).sort_index()

    def fitted(self, known: pd.DataFrame, homes: np.ndarray, without: np.ndarray) -> np.ndarray:
        """See `Estimator.fitted`."""

        def in_block(block: Block, members: pd.Index, rows: np.ndarray) -> pd.Series:
            positions = members.get_indexer(homes[rows]), members.get_indexer(without[rows])
            return pd.Series(block.fitted(*positions), rows)

        return pd.concat(self._by_block(known, homes, in_block)).sort_index().to_numpy()

    def _by_block(
        self,
        known: pd.DataFrame,
        homes: np.ndarray,
        answer: Callable[[Block, pd.Index, np.ndarray], Answer],
    ) -> list[Answer]:
        """Solve the block of each of these known homes once, and call `answer` on it.

        `answer` gets the block, its members, and the positions in `homes` that it serves.
        """

        def solve(batch: list[tuple[int, np.ndarray]]) -> list[Answer]:
            # Encoding is slow to start, so the blocks of a batch share it.
            needed = np.unique(np.concatenate([self.blocks[number] for number, _ in batch]))
            table = known.iloc[needed]
            inputs = self.kernel.encoding.encode(table)
            prices = table[["log_price"]].assign(
                residual=table["log_price"] - self.prior_mean.predict(table),
                outlier_variance=self.outlier_variance[needed],
            )
            answers = []
            for number, rows in batch:
                at = np.searchsorted(needed, self.blocks[number])
                block = Block(self.kernel, self.unit, inputs.take(at), prices.iloc[at])
                answers.append(answer(block, pd.Index(self.blocks[number]), rows))
            return answers

        rows_by_block = list(pd.Series(homes).groupby(self.block_of[homes]).indices.items())
        batch_size = int(np.clip(len(rows_by_block) // MOST_WORKERS, 1, BLOCKS_AT_ONCE))
        batches = in_parallel(solve, chunks(rows_by_block, batch_size), "comparing homes")
        return [found for answers in batches for found in answers]


def _fit_parameters(
    encoding: KernelEncoding, homes: pd.DataFrame, tuning_blocks: int
) -> tuple[Hedonic, float, Kernel]:
    prior_mean = _fit_prior_mean(homes)
    residuals = homes["log_price"].to_numpy() - prior_mean.predict(homes)
    unit = max(robust_std(residuals), LEAST_UNIT)
    target = (residuals / unit).astype(np.float32)
    return prior_mean, unit, tune(encoding, homes, target, tuning_blocks)


def _fit_prior_mean(homes: pd.DataFrame) -> Hedonic:
    if len(homes) > LARGE_MARKET:
        return Hedonic.fit(homes.drop(columns="cell", errors="ignore"), homes_per_level=40)
    return Hedonic.fit(homes.filter(["number:area", "asking", "years", "log_price"]))


def _outlier_variance(known: pd.DataFrame) -> np.ndarray:
    """The extra noise for each price that a regression on the whole market finds far off.

    Judging a price by its neighbours would leak: each neighbour's own price would then decide how
    much this one counts toward that neighbour's estimate.
    """
    errors = known["log_price"].to_numpy() - Hedonic.fit(known, homes_per_level=10).predict(known)
    limit = GROSS_ERROR_Z * max(robust_std(errors), LEAST_ERROR_STD)
    return np.maximum((errors**2 - limit**2) / 2, 0).astype(np.float32)


def _blocks(known: pd.DataFrame, quick: bool) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each home's block, and each block's members: its core, and the homes nearest to the core."""
    points = block_coordinates(known)
    affordable = 0 if quick else np.sqrt(WORK_BUDGET / len(points))
    size = int(np.clip(affordable, SMALLEST_BLOCK, LARGEST_BLOCK))
    cores = split(points, size if len(points) <= size else int(CORE_SHARE * size))
    tree = KDTree(points, balanced_tree=False)
    block_of, blocks = np.empty(len(points), np.int32), []
    for number, core in enumerate(cores):
        block_of[core] = number
        inside = points[core]
        around = np.setdiff1d(tree.query(inside.mean(axis=0), min(4 * size, len(points)))[1], core)
        beyond_box = points[around] - points[around].clip(inside.min(axis=0), inside.max(axis=0))
        nearest_first = around[np.argsort(np.square(beyond_box).sum(axis=1), kind="stable")]
        blocks.append(np.union1d(core, nearest_first[: size - len(core)]).astype(np.int32))
    return block_of, blocks
