"""Homes as the Gaussian process sees them: coordinates, and differences between pairs."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy import sparse

from stages.models.features.table import PLACES, matrix, names, origin
from stages.models.features.text import Vocabulary

MOST_LEVELS = 30  # a category with more levels is compared pair by pair
MOST_DUMMIES, MOST_PAIRWISE = 400, 10  # any further categories are left to the trees
NOTICED, NEXT_DOOR = 0.08, 0.2  # deviations and km that count as one fact that differs
DECISIVE = 3.5  # facts that another area, or another spot, counts for
FARTHEST = 20  # deviations or years; single precision cannot tell neighbours apart much farther out


class Traits(NamedTuple):
    dense: np.ndarray
    position: np.ndarray | None  # east, north, vagueness
    codes: np.ndarray
    words: sparse.csr_array | None

    def some(self, rows: slice | np.ndarray) -> "Traits":
        position, words = (None if x is None else x[rows] for x in (self.position, self.words))
        return Traits(self.dense[rows], position, self.codes[rows], words)

    def differences(self, others: "Traits") -> np.ndarray:
        """Squared distances between each pair: on the map, in each large category, in wording."""
        count = (self.position is not None) + self.codes.shape[1] + (self.words is not None)
        stack = np.empty((count, len(self.dense), len(others.dense)), np.float32)
        layers = iter(stack)
        if self.position is not None and others.position is not None:
            ours, theirs, apart = self.position.T[:, :, None], others.position.T, next(layers)
            np.square(ours[0] - theirs[0], out=apart)
            apart += np.square(ours[1] - theirs[1])
            apart += np.square(ours[2])  # a vague position is near no other, not even its own copy
            apart += np.square(theirs[2])
        for codes, other_codes in zip(self.codes.T, others.codes.T, strict=True):
            next(layers)[:] = np.where(codes < 0, -2, codes)[:, None] != other_codes
        if self.words is not None:
            np.subtract(1, (others.words @ self.words.T.toarray(order="C")).T, out=next(layers))
        return stack


class Encoding(Struct):
    numbers: list[str]
    dummies: dict[str, int]  # category -> its number of levels
    located: bool
    pairwise: list[str]
    vocabulary: Vocabulary | None

    @classmethod
    def fit(cls, known: pd.DataFrame) -> "Encoding":
        numbers = [*names(known, "number"), *names(known, "gap"), "years", "asking"]
        varied = [n for n in names(known, "category") if known[n].min() < known[n].max()]
        levels = {name: int(known[name].max()) + 1 for name in varied}
        small = pd.Series({n: k for n, k in levels.items() if origin(n) not in PLACES}, dtype=int)
        small = small[small <= MOST_LEVELS].sort_values(kind="stable")
        dummies = small[small.cumsum() <= MOST_DUMMIES].to_dict()
        large = sorted(levels.keys() - dummies.keys(), key=lambda n: (origin(n) not in PLACES, n))
        return cls(
            numbers=[name for name in numbers if known[name].min() < known[name].max()],
            dummies=dummies,
            located="east" in known,
            pairwise=large[:MOST_PAIRWISE],
            vocabulary=Vocabulary.fit(known["text"]) if "text" in known else None,
        )

    @property
    def columns(self) -> list[str]:
        """What the dense coordinates come from. A category's levels share one entry."""
        return [*self.numbers, *self.dummies]

    @property
    def layers(self) -> list[str]:
        """What the pairwise differences come from."""
        return ["position"] * self.located + self.pairwise + ["text"] * bool(self.vocabulary)

    @property
    def column_of(self) -> np.ndarray:
        """For each dense coordinate, its entry in `columns`."""
        widths = [1] * len(self.numbers) + list(self.dummies.values())
        return np.repeat(np.arange(len(widths)), widths)

    def traits(self, features: pd.DataFrame) -> Traits:
        apart = np.float32(0.5**0.5)  # so that two levels lie 1 apart
        codes = features[list(self.dummies)].to_numpy().T[:, :, None]
        dummies = [
            apart * (c == np.arange(k)) for c, k in zip(codes, self.dummies.values(), strict=True)
        ]
        numbers = matrix(features, self.numbers).clip(-FARTHEST, FARTHEST)
        return Traits(
            dense=np.hstack([numbers, *dummies]),
            position=matrix(features, ["east", "north", "vagueness"]) if self.located else None,
            codes=features[self.pairwise].to_numpy(np.int32),
            words=self.vocabulary.vectors(features["text"]) if self.vocabulary else None,
        )

    def mismatches(self, homes: Traits, others: Traits, among: np.ndarray) -> np.ndarray:
        """Roughly how many facts differ between each home and the others in its row of `among`."""
        worth = np.where(np.array(self.columns) == "number:area", DECISIVE, 1)[self.column_of]
        count = np.zeros(among.shape, np.float32)
        for column, theirs in zip(count.T, among.T, strict=True):
            column += np.minimum(np.abs(homes.dense - others.dense[theirs]) / NOTICED, 1) @ worth
            column += (homes.codes != others.codes[theirs]).sum(axis=1)
            if homes.position is not None and others.position is not None:
                squares = np.square(homes.position - others.position[theirs]).sum(axis=1)
                column += np.minimum(squares / NEXT_DOOR**2, DECISIVE)
        return count
