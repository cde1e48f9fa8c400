"""Listing texts as tf-idf vectors, in any language, without their amounts of money."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from scipy import sparse

from stages.models.features.table import sample
from stages.parse.vocabulary import look_up

MOST_WORDS, MOST_TEXTS = 3000, 10_000  # limits on time
FEWEST_TEXTS = 3  # a rarer word cannot show what it does to prices


def is_prose(values: pd.Series) -> bool:
    """Whether a column holds sentences or lists of words, and not a few repeated labels."""
    some = values.dropna().head(2000)
    has_several_words = some.str.count(r"[\s,;|]+").mean() >= 3
    return has_several_words and some.nunique() > 0.3 * len(some)


class Vocabulary(Struct):
    words: list[str]
    weights: np.ndarray  # the squared inverse document frequencies

    @classmethod
    def fit(cls, texts: pd.Series) -> "Vocabulary":
        texts = texts.iloc[sample(np.arange(len(texts)), MOST_TEXTS)]
        rows, words = _words(texts)
        uses = pd.DataFrame({"row": rows, "word": pd.Series(words, dtype="str")}).drop_duplicates()
        counts = uses.groupby("word").size().sort_values(ascending=False, kind="stable")
        counts = counts[(counts >= FEWEST_TEXTS) & (counts.index.str.len() > 1)].head(MOST_WORDS)
        # Digits are never words, but "million" or "lakh" would still give the price's size away.
        counts = counts.drop([word for word in counts.index if _is_of_money(word)])
        return cls(counts.index.tolist(), np.log(len(texts) / counts.to_numpy(np.float32)) ** 2)

    def vectors(self, texts: pd.Series) -> sparse.csr_array:
        """Rows of length 1, so that a product of two is the texts' cosine."""
        rows, words = _words(texts)
        columns = pc.index_in(words, pa.array(self.words, words.type)).fill_null(-1).to_numpy()
        cells = rows[columns >= 0], columns[columns >= 0]
        shape = len(texts), len(self.words)
        vectors = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape=shape)
        vectors.data = self.weights[vectors.indices]
        lengths = np.sqrt((vectors * vectors).sum(axis=1)) + np.float32(1e-9)
        vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
        return vectors


def _is_of_money(word: str) -> bool:
    return any(look_up(word, section) for section in ("magnitude", "currency"))


def _words(texts: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Every word, and the row that it is in."""
    lower = pc.utf8_lower(pa.array(texts.tolist(), pa.large_string()))
    lists = pc.utf8_split_whitespace(pc.replace_substring_regex(lower, r"[^\pL\pM ]+", " "))
    return pc.list_parent_indices(lists).to_numpy(), pc.list_flatten(lists)
