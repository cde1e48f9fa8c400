"""Whole numbers that stand for values, so that a million rows are compared as arrays."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.parse.vectorized import distinct
from stages.parse.vocabulary import fold, words

Pairs = np.ndarray  # two rows of places in a table, a pair to a column


def codes(values: pd.Series, sort: bool = False) -> np.ndarray:
    """Equal for equal values; -1 for a missing one."""
    return pd.factorize(values, sort=sort)[0]


def combined(*keys: np.ndarray) -> np.ndarray:
    """Equal where all the keys are; -1 where any is."""
    result = keys[0].astype(np.int64)
    for key in keys[1:]:
        is_whole = (result >= 0) & (key >= 0)
        merged = result[is_whole] * (int(key.max(initial=0)) + 1) + key[is_whole]
        result = np.full(len(key), -1)
        result[is_whole] = pd.factorize(merged)[0]
    return result


def name_codes(texts: pd.Series) -> np.ndarray:
    """Equal for names that differ only in letter case, accents, spaces and punctuation."""
    values, places = distinct(texts)
    return _spread(pc.replace_substring(_simplified(values), " ", ""), places)


class Addresses(NamedTuple):
    any: np.ndarray
    numbered: np.ndarray  # -1 unless the address has a house number
    number: np.ndarray  # its first number alone
    has_unit: np.ndarray  # whether it names a flat within the building


def address_keys(texts: pd.Series) -> Addresses:
    values, places = distinct(texts)
    simple = _simplified(pc.replace_substring(values, "#", " unit "))
    parts = pc.split_pattern(simple, " ")
    vocabulary = parts.flatten().dictionary_encode()
    short = {fold(word.text): word.meaning for word in words("address")}
    spelled = pa.array(
        [short.get(word, word) for word in vocabulary.dictionary.to_pylist()], pa.string()
    )
    parts = pa.ListArray.from_arrays(parts.offsets, spelled.take(vocabulary.indices))
    spaced = pc.replace_substring(pc.binary_join(parts, " "), "unit unit", "unit")
    key = _spread(spaced, places)
    number = _spread(pc.struct_field(pc.extract_regex(spaced, r"(?P<number>\d+)"), 0), places)
    has_unit = pc.match_substring_regex(spaced, r"\d.*\bunit \w|\bunit \w+ .*\d")
    has_unit = np.append(has_unit.to_numpy(zero_copy_only=False), False)[places]
    return Addresses(key, np.where(number >= 0, key, -1), number, has_unit)


def _simplified(values: pa.Array) -> pa.Array:
    lower = pc.utf8_lower(values)
    if not pc.all(pc.string_is_ascii(lower), min_count=0).as_py():
        lower = pc.replace_substring_regex(pc.utf8_normalize(lower, "NFKD"), r"\pM", "")
    return pc.utf8_trim_whitespace(
        pc.replace_substring_regex(lower, r"[^\pL\pN ][^\pL\pN]*| [^\pL\pN]+", " ")
    )


def _spread(values: pa.Array, places: np.ndarray) -> np.ndarray:
    return np.append(values.dictionary_encode().indices.fill_null(-1).to_numpy(), -1)[places]


def same_key_pairs(key: np.ndarray) -> Pairs:
    """Each row that has a key, paired with the first row that has the same."""
    rows = np.flatnonzero(key >= 0)
    first = np.zeros(key.max(initial=0) + 1, np.int64)
    first[key[rows[::-1]]] = rows[::-1]
    pairs = np.stack([first[key[rows]], rows])
    return pairs[:, pairs[0] != pairs[1]]


def groups(count: int, pairs: list[Pairs]) -> np.ndarray:
    """A number for each row, shared by those that a chain of pairs connects."""
    joined = np.hstack(pairs)
    if not joined.size:
        return np.arange(count)
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(joined.shape[1], bool), tuple(joined)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1]
