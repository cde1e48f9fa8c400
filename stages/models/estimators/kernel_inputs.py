"""Homes as the Gaussian process's kernel takes them, and the distances between pairs of them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy import sparse

from stages.models.features.table import PLACES, POSITION, matrix, names, origin
from stages.models.features.text import Vocabulary

# Limits on the kernel's cost. Categories beyond them are left to the boosted trees.
MOST_ONE_HOT_LEVELS = 30  # a category with more levels is compared pair by pair instead
MOST_ONE_HOT_COLUMNS = 400
MOST_PAIRWISE_CATEGORIES = 10
# In standard deviations, or years. Farther out, single precision cannot tell neighbours apart.
LARGEST_VALUE = 20

# For counting the facts in which two listings differ, to find a relisted home.
DIFFERENT_NUMBER = 0.08  # standard deviations
DIFFERENT_POSITION_KM = 0.2
DECISIVE_FACTS = 3.5  # another area or another position counts as this many facts


class KernelInputs(NamedTuple):
    dense: np.ndarray  # the numbers, then the one-hot categories
    position: np.ndarray | None  # east, north and location error, in km
    codes: np.ndarray  # the categories that are compared pair by pair
    words: sparse.csr_array | None  # tf-idf vectors

    def take(self, rows: slice | np.ndarray) -> "KernelInputs":
        position = None if self.position is None else self.position[rows]
        words = None if self.words is None else self.words[rows]
        return KernelInputs(self.dense[rows], position, self.codes[rows], words)

    def pairwise_distances(self, others: "KernelInputs") -> np.ndarray:
        """A matrix of squared distances for each name in `KernelEncoding.pairwise_features`."""
        count = (self.position is not None) + self.codes.shape[1] + (self.words is not None)
        distances = np.empty((count, len(self.dense), len(others.dense)), np.float32)
        matrices = iter(distances)
        if self.position is not None and others.position is not None:
            east, north, error = self.position.T[:, :, None]
            other_east, other_north, other_error = others.position.T
            on_map = np.square(east - other_east, out=next(matrices))
            on_map += np.square(north - other_north)
            # Two homes that were both placed at their district's centre are not next door.
            on_map += np.square(error)
            on_map += np.square(other_error)
        for codes, other_codes in zip(self.codes.T, others.codes.T, strict=True):
            # Two missing values (-1) are no match.
            next(matrices)[:] = np.where(codes < 0, -2, codes)[:, None] != other_codes
        if self.words is not None:
            cosines = (others.words @ self.words.T.toarray(order="C")).T
            np.subtract(1, cosines, out=next(matrices))
        return distances


class KernelEncoding(Struct):
    """Which features the kernel uses, and in which form."""

    numbers: list[str]
    one_hot: dict[str, int]  # category -> its number of levels
    has_position: bool
    pairwise_categories: list[str]
    vocabulary: Vocabulary | None

    @classmethod
    def fit(cls, known: pd.DataFrame) -> "KernelEncoding":
        def varies(name: str) -> bool:
            return bool(known[name].min() < known[name].max())

        numbers = [*names(known, "number"), *names(known, "missing"), "years", "asking"]
        levels = {name: int(known[name].max()) + 1 for name in names(known, "category")}
        one_hot: dict[str, int] = {}
        places, others = [], []
        for name in sorted(filter(varies, levels), key=levels.__getitem__):
            room = min(MOST_ONE_HOT_LEVELS, MOST_ONE_HOT_COLUMNS - sum(one_hot.values()))
            if origin(name) in PLACES:
                places.append(name)
            elif levels[name] <= room:
                one_hot[name] = levels[name]
            else:
                others.append(name)
        return cls(
            numbers=list(filter(varies, numbers)),
            one_hot=one_hot,
            has_position="east" in known,
            pairwise_categories=[*sorted(places), *sorted(others)][:MOST_PAIRWISE_CATEGORIES],
            vocabulary=Vocabulary.fit(known["text"]) if "text" in known else None,
        )

    @property
    def dense_features(self) -> list[str]:
        return [*self.numbers, *self.one_hot]

    @property
    def pairwise_features(self) -> list[str]:
        position = ["position"] if self.has_position else []
        text = ["text"] if self.vocabulary else []
        return [*position, *self.pairwise_categories, *text]

    @property
    def feature_of_column(self) -> np.ndarray:
        """For each column of `KernelInputs.dense`, its position in `dense_features`."""
        widths = [1] * len(self.numbers) + list(self.one_hot.values())
        return np.repeat(np.arange(len(widths)), widths)

    def encode(self, features: pd.DataFrame) -> KernelInputs:
        columns = [matrix(features, self.numbers).clip(-LARGEST_VALUE, LARGEST_VALUE)]
        for name, levels in self.one_hot.items():
            is_level = features[name].to_numpy()[:, None] == np.arange(levels)
            columns.append(is_level * np.float32(np.sqrt(0.5)))  # so two levels lie 1 apart
        return KernelInputs(
            dense=np.hstack(columns),
            position=matrix(features, POSITION) if self.has_position else None,
            codes=features[self.pairwise_categories].to_numpy(np.int32),
            words=self.vocabulary.vectors(features["text"]) if self.vocabulary else None,
        )

    def mismatches(
        self, homes: KernelInputs, others: KernelInputs, candidates: np.ndarray
    ) -> np.ndarray:
        """Roughly how many facts differ between each home and the `others` that its row lists."""
        is_area = np.array(self.dense_features) == "number:area"
        weights = np.where(is_area, DECISIVE_FACTS, 1)[self.feature_of_column]
        counts = np.zeros(candidates.shape, np.float32)
        for count, rows in zip(counts.T, candidates.T, strict=True):
            differences = np.abs(homes.dense - others.dense[rows]) / DIFFERENT_NUMBER
            count += np.minimum(differences, 1) @ weights
            count += (homes.codes != others.codes[rows]).sum(axis=1)
            if homes.position is not None and others.position is not None:
                squared_km = np.square(homes.position - others.position[rows]).sum(axis=1)
                count += np.minimum(squared_km / DIFFERENT_POSITION_KM**2, DECISIVE_FACTS)
        return counts
