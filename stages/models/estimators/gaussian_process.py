"""A Gaussian process: a home's price as a weighted sum of the prices of homes like it.

It is solved in blocks of neighbouring homes, each with a halo of outsiders, so that time grows
in step with the market. A known home is left out of its own estimate exactly, by algebra.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace
from scipy.spatial import KDTree

from stages.models.estimators.gp_block import Block
from stages.models.estimators.hedonic import Hedonic
from stages.models.estimators.kernel import Kernel
from stages.models.estimators.kernel_inputs import Encoding
from stages.models.estimators.parallel import MOST_WORKERS, chunks, each
from stages.models.estimators.tuning import tune
from stages.models.features.geography import layout, split
from stages.models.features.table import spread

LARGE_MARKET = 5000
# Homes in a block, with its halo. A block costs its size squared, so large markets get small ones.
SMALLEST_BLOCK, LARGEST_BLOCK, BUDGET = 500, 2000, 1e10
CORE_SHARE = 0.54
HOMES_AT_ONCE, BLOCKS_AT_ONCE = 2000, 32
IN_UNITS = "lift|disbelieved|deviation|_gap|_scatter"


class Process(Struct):
    base: Hedonic  # the process models what this leaves over
    unit: float  # the spread of those residuals
    kernel: Kernel
    residuals: np.ndarray  # of each known home, in units
    distrust: np.ndarray  # the variance added to each known log price for being odd
    block_of: np.ndarray
    blocks: list[np.ndarray]

    @classmethod
    def fit(cls, known: pd.DataFrame, kernel: Kernel | None = None) -> "Process":
        base, unit, residuals = _detrended(known, known)
        kernel = kernel or tune(Encoding.fit(known), known, residuals)
        return cls(base, unit, kernel, residuals, _distrust(known), *_blocks(layout(known)))

    def taught_by(self, teaches: np.ndarray, known: pd.DataFrame) -> "Process":
        """On the same homes, but with market-wide parameters that have seen only some of them."""
        base, unit, residuals = _detrended(known, known[teaches])
        kernel = tune(self.kernel.encoding, known[teaches], residuals[teaches])
        return replace(self, base=base, unit=unit, kernel=kernel, residuals=residuals)

    def evidence(self, features: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
        """What `Block` tells of each row, without the known home that has the row's `home`."""
        own = pd.Index(known["home"]).get_indexer(features["home"])
        nearest = own.copy()
        if (own < 0).any():
            tree = KDTree(layout(known), balanced_tree=False)
            nearest[own < 0] = tree.query(layout(features)[own < 0])[1]

        def solve(batch: list[tuple[int, np.ndarray]]) -> pd.DataFrame:
            return pd.concat(self._in_blocks(batch, features, known, own))

        groups = list(pd.Series(own).groupby(self.block_of[nearest]).indices.items())
        size = int(np.clip(len(groups) // MOST_WORKERS, 1, BLOCKS_AT_ONCE))
        table = pd.concat(each(solve, chunks(groups, size), "comparing homes")).sort_index()
        table[table.filter(regex=IN_UNITS).columns] *= self.unit
        base = self.base.predict(features)
        estimate = base + table["lift"]
        prices = table.filter(like="_price").sub(estimate, axis=0)
        return table.assign(base=base, process=estimate, **prices)

    def _in_blocks(
        self,
        batch: list[tuple[int, np.ndarray]],
        features: pd.DataFrame,
        known: pd.DataFrame,
        own: np.ndarray,
    ) -> Iterator[pd.DataFrame]:
        """The evidence on each block's rows. Encoding is slow to start, so blocks share it."""
        needed = np.unique(np.concatenate([self.blocks[number] for number, _ in batch]))
        asked = np.sort(np.concatenate([rows for _, rows in batch]))
        # The very rows that a block is made of need no covariances of their own.
        is_member = (own[asked] >= 0) & (known.index[own[asked]] == features.index[asked])
        outsiders = asked[~is_member]
        theirs = self.kernel.encoding.traits(known.iloc[needed])
        ours = self.kernel.encoding.traits(features.iloc[outsiders])
        log_prices = known["log_price"].to_numpy()

        for number, rows in batch:
            members = self.blocks[number]
            prices = self.residuals[members], log_prices[members]
            traits = theirs.some(np.searchsorted(needed, members))
            block = Block(self.kernel, traits, *prices, self.distrust[members] / self.unit**2)
            position = pd.Index(members).get_indexer
            if len(inside := np.setdiff1d(rows, outsiders)):
                yield block.of_members(position(own[inside])).set_axis(inside)
            for some in chunks(np.setdiff1d(rows, inside), HOMES_AT_ONCE):
                traits = ours.some(np.searchsorted(outsiders, some))
                yield block.of_others(traits, position(own[some])).set_axis(some)


def _detrended(known: pd.DataFrame, teachers: pd.DataFrame) -> tuple[Hedonic, float, np.ndarray]:
    """A block cannot learn what is true of a whole large market; a small one needs no help."""
    if len(teachers) > LARGE_MARKET:
        base = Hedonic.fit(teachers, homes_per_level=40)
    else:
        base = Hedonic.fit(teachers.filter(["number:area", "asking", "years", "log_price"]))
    residuals = known["log_price"].to_numpy() - base.predict(known)
    unit = max(spread(residuals), 0.02)
    return base, unit, (residuals / unit).astype(np.float32)


def _distrust(known: pd.DataFrame) -> np.ndarray:
    """The variance to add to each price for being odd.

    The market as a whole is the judge. If its neighbours were, each of them would have a say in
    how much this price counts toward their own estimates.
    """
    errors = known["log_price"].to_numpy() - Hedonic.fit(known, homes_per_level=10).predict(known)
    beyond = errors**2 - 9 * max(spread(errors), 0.03) ** 2
    return np.maximum(beyond / 2, 0).astype(np.float32)


def _blocks(points: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each home's block, and each block's members: its own homes, then the nearest others."""
    size = int(np.clip(np.sqrt(BUDGET / len(points)), SMALLEST_BLOCK, LARGEST_BLOCK))
    cores = split(points, size if len(points) <= size else int(CORE_SHARE * size))
    tree = KDTree(points, balanced_tree=False)
    block_of, blocks = np.empty(len(points), np.int32), []
    for number, core in enumerate(cores):
        block_of[core] = number
        inside = points[core]
        around = np.setdiff1d(tree.query(inside.mean(axis=0), min(4 * size, len(points)))[1], core)
        beyond = points[around] - points[around].clip(inside.min(axis=0), inside.max(axis=0))
        halo = around[np.argsort(np.square(beyond).sum(axis=1), kind="stable")[: size - len(core)]]
        blocks.append(np.union1d(core, halo).astype(np.int32))
    return block_of, blocks
