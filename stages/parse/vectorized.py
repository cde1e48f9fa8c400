"""Applies the parser to whole columns of text without calling it once a row."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stages.parse.vocabulary import fold, words

# What UTF-8 looks like when it has been read as Windows-1252.
_GARBLED = "[ÃÂÅÄÐ][\u0080-\u00bf\u0152-\u0192\u2013-\u2122]|â[€‚]"
_LOST_SPACE = r"&nbsp;|&#160;|\\(?:xa0|u00a0|u202f)|[?\x{fffd}]"

_EDGE = "[^a-zà-žα-ωа-я]"  # of a word, for Arrow's RE2, whose own \\b knows only ASCII


def arrow(texts: pd.Series) -> pa.Array:
    array = pa.array(texts, pa.large_string(), from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def distinct(texts: pd.Series) -> tuple[pa.Array, np.ndarray]:
    """The distinct texts, and each row's place among them: -1 for a missing one."""
    encoded = arrow(texts).dictionary_encode()
    return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()


def map_distinct(texts: pd.Series, read: Callable[[str], Any], dtype: Any = "str") -> pd.Series:
    values, places = distinct(texts)
    results = pd.array([*map(read, values.to_pylist()), None], dtype)
    return pd.Series(results.take(places), texts.index)


def first_stated(*choices: pd.Series) -> pd.Series:
    """For each row, the first of the choices that has a value."""
    result = choices[0]
    for choice in choices[1:]:
        if choice.notna().any():
            result = result.fillna(choice)
    return result


def by_shape(texts: pa.Array) -> Iterator[np.ndarray]:
    """The places of texts that differ only in digits, which the parser reads the same way.

    A number's first digit counts if it is 0, 1 or 2: `0.250` is not ambiguous, `m2` is a unit.
    """
    if not len(texts):
        return
    # A text's shape is its bytes with all the remaining digits turned into 9.
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts)]
    codes = np.frombuffer(data, np.uint8).copy()
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    follows_digit = np.roll(is_digit, 1)
    follows_digit[starts[starts < len(codes)]] = False
    codes[is_digit & (follows_digit | (codes > ord("2")))] = ord("9")
    buffers = [None, offsets, pa.py_buffer(codes)]
    shapes = pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)
    shape = shapes.dictionary_encode().indices.to_numpy()
    yield from np.split(np.argsort(shape, kind="stable"), np.cumsum(np.bincount(shape))[:-1])


def with_encoding_fixed(texts: pd.Series) -> pd.Series:
    """Undo a past misreading of the encoding, as in `SÃ£o Paulo` and `â‚¹45 Lac`."""
    garbled = texts.str.contains(_GARBLED)
    if not garbled.any():
        return texts
    from ftfy import fix_encoding

    return texts.mask(garbled, map_distinct(texts[garbled], fix_encoding))


def with_spaces_restored(texts: pd.Series) -> pd.Series:
    """Restore the no-break spaces of `250 000 €` that a scraper escaped or a code page lost."""
    if not texts.str.contains(_LOST_SPACE).any():
        return texts
    return texts.str.replace(_LOST_SPACE, " ", regex=True).str.strip()


def first_mention(texts: pd.Series, section: str, country: str | None) -> pd.Series:
    """The first phrase of a section of the word lists that each text uses, if any."""
    return _first_match(texts, f"(?:^|{_EDGE})(?P<phrase>{_any_of(section, country)})(?:$|{_EDGE})")


def first_count(texts: pd.Series, field: str, country: str | None) -> pd.Series:
    """The first count of rooms or bedrooms in each text: "3 bedroom house", "2-комн. квартира"."""
    number = r"\d\d?(?:[.,]5)?"
    # With a number just before it, as in "2-3 beds", "2 or 3 rooms" and "2+1", it is no one count.
    earlier = r"(?:\d ?(?:[-–/+&,]|\pL{1,3} ) ?)?"
    counted = f"{earlier}{number}[ -]?(?:{_any_of('field', country, field)})"
    phrases = _first_match(texts, rf"(?:^|[^\d.,])(?P<phrase>{counted})(?:$|{_EDGE})")

    def count(phrase: str) -> float | None:
        numbers = re.findall(number, phrase)
        return float(numbers[0].replace(",", ".")) if len(numbers) == 1 else None

    return map_distinct(phrases, count, "float64")


def _first_match(texts: pd.Series, pattern: str) -> pd.Series:
    values, places = distinct(texts)
    found = pc.extract_regex(pc.utf8_lower(values), pattern)
    phrases = pc.struct_field(found, 0).take(pa.array(places, mask=places < 0))
    return pd.Series(phrases, texts.index, "str")


@cache
def _any_of(section: str, country: str | None, meaning: str | None = None) -> str:
    """A pattern for a section's phrases, or for those with one meaning, the longest first."""
    listed = (word for word in words(section, country) if meaning in (None, word.meaning))
    phrases = {word.text.lower() for word in listed if not word.is_vague}
    spellings = sorted(phrases | set(map(fold, phrases)), key=lambda text: (-len(text), text))
    alternatives = [
        "[ _-]".join(map(re.escape, re.split("[ -]", text))).replace("’", "['’]")
        for text in spellings
    ]
    return "|".join(alternatives)
