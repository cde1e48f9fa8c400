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
from stages.models.estimators.hedonic import USUAL_EFFECTS, Hedonic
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
HOMES_AT_ONCE, BLOCKS_AT_ONCE = 400, 32  # limits on memory
QUICK_TUNING_BLOCKS = 4

Answer = TypeVar("Answer")


class GaussianProcess(Struct):
    log_area_std: float  # see `Scaler`; the prior on the effect of area needs it
    prior_mean: Hedonic
    unit: float  # the spread of the residuals in log price; the kernel works in this unit
    kernel: Kernel
    block_of: np.ndarray  # the block that values each known home
    blocks: list[np.ndarray]  # each block's members, as positions among the known homes

    @classmethod
    def fit(cls, known: pd.DataFrame, log_area_std: float, quick: bool) -> "GaussianProcess":
        prior_mean = _fit_prior_mean(known, log_area_std)
        most_blocks = QUICK_TUNING_BLOCKS if quick else MOST_BLOCKS
        unit, kernel = _fit_kernel(KernelEncoding.fit(known), known, prior_mean, most_blocks)
        return cls(log_area_std, prior_mean, unit, kernel, *_blocks(known, quick))

    def tuned_on(self, homes: pd.DataFrame) -> "GaussianProcess":
        """On the same known homes, but with parameters that have seen only these."""
        prior_mean = _fit_prior_mean(homes, self.log_area_std)
        unit, kernel = _fit_kernel(self.kernel.encoding, homes, prior_mean, MOST_BLOCKS)
        return replace(self, prior_mean=prior_mean, unit=unit, kernel=kernel)

    def updated(self, known: pd.DataFrame) -> "GaussianProcess":
        """On other known homes, with the same kernel."""
        block_of, blocks = _blocks(known, quick=True)
        prior_mean = _fit_prior_mean(known, self.log_area_std)
        return replace(self, prior_mean=prior_mean, block_of=block_of, blocks=blocks)

    def outputs(
        self, features: pd.DataFrame, known: pd.DataFrame, is_known_row: np.ndarray
    ) -> pd.DataFrame:
        """`Block`'s outputs for each row, without the known homes of its `home` and its `group`.

        `is_known_row` marks the very rows of `known`, which saves computing their covariances.
        """
        own = positions_in(known, features)
        nearest = own.copy()
        if (own < 0).any():
            tree = KDTree(block_coordinates(known), balanced_tree=False)
            nearest[own < 0] = tree.query(block_coordinates(features)[own < 0])[1]
        prior_mean = self.prior_mean.predict(features)
        group, known_group = features["group"].to_numpy(), known["group"].to_numpy()

        def in_block(block: Block, members: pd.Index, rows: np.ndarray) -> pd.DataFrame:
            def left_out(some: np.ndarray) -> np.ndarray:
                is_own = own[some, None] == members.to_numpy()
                return is_own | (group[some, None] == known_group[members])

            tables = []
            for some in chunks(rows[is_known_row[rows]], HOMES_AT_ONCE):
                positions = members.get_indexer(own[some])
                found = block.predict_members(positions, left_out(some), prior_mean[some])
                tables.append(found.set_axis(some))
            for some in chunks(rows[~is_known_row[rows]], HOMES_AT_ONCE):
                inputs = self.kernel.encoding.encode(features.iloc[some])
                tables.append(
                    block.predict(inputs, left_out(some), prior_mean[some]).set_axis(some)
                )
            return pd.concat(tables)

        return pd.concat(self._by_block(known, nearest, in_block)).sort_index()

    def comparable_estimates(
        self, features: pd.DataFrame, known: pd.DataFrame, rows: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        """See `Estimator.comparable_estimates`."""
        own = positions_in(known, features)[rows]

        def in_block(block: Block, members: pd.Index, pairs: np.ndarray) -> pd.Series:
            theirs, ours = members.get_indexer(others[pairs]), members.get_indexer(own[pairs])
            errors, weights = block.errors_and_weights(theirs, ours)
            for new in chunks(np.flatnonzero(own[pairs] < 0), HOMES_AT_ONCE):
                inputs = self.kernel.encoding.encode(features.iloc[rows[pairs[new]]])
                weights[new] = block.weights_for(inputs, theirs[new])
            # The row's estimate holds this share of the comparable's error, so theirs must too.
            return pd.Series(block.log_prices[theirs] - (1 - weights) * errors, pairs)

        return pd.concat(self._by_block(known, others, in_block)).sort_index().to_numpy()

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
            log_prices = table["log_price"].to_numpy()
            residuals = log_prices - self.prior_mean.predict(table)
            answers = []
            for number, rows in batch:
                at = np.searchsorted(needed, self.blocks[number])
                block = Block(
                    self.kernel, self.unit, inputs.take(at), log_prices[at], residuals[at]
                )
                answers.append(answer(block, pd.Index(self.blocks[number]), rows))
            return answers

        rows_by_block = list(pd.Series(homes).groupby(self.block_of[homes]).indices.items())
        batch_size = int(np.clip(len(rows_by_block) // MOST_WORKERS, 1, BLOCKS_AT_ONCE))
        batches = in_parallel(solve, chunks(rows_by_block, batch_size), "comparing homes")
        return [found for answers in batches for found in answers]


def _fit_prior_mean(homes: pd.DataFrame, log_area_std: float) -> Hedonic:
    if len(homes) <= LARGE_MARKET:
        homes = homes.filter(["number:area", *USUAL_EFFECTS, "asking", "years", "log_price"])
    return Hedonic.fit(homes, log_area_std)


def _fit_kernel(
    encoding: KernelEncoding, homes: pd.DataFrame, prior_mean: Hedonic, most_blocks: int
) -> tuple[float, Kernel]:
    residuals = homes["log_price"].to_numpy() - prior_mean.predict(homes)
    unit = max(robust_std(residuals), LEAST_UNIT)
    return unit, tune(encoding, homes, (residuals / unit).astype(np.float32), most_blocks)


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
