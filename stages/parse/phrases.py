"""Finds the phrases of the [page] and [column] word lists in a text or a name."""

import re
from functools import cache, lru_cache

from stages.parse.vocabulary import entries, fold

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_SOFT_HYPHEN = "\xad"
_LONGEST_PHRASE = 10  # words; no list has a longer one


def listed(key: str) -> list[str]:
    """A list's phrases in every language, as they are written."""
    return entries("page", key) + entries("column", key)


def words_of(text: str) -> list[str]:
    """The words in lower case and without accents. camelCase and snake_case are split."""
    return _WORD.findall(fold(_CAMEL_HUMP.sub(" ", text.replace(_SOFT_HYPHEN, ""))))


def runs_of(words: list[str], longest: int = _LONGEST_PHRASE) -> list[str]:
    """Every run of neighbouring words: those that end last come first, the longest first."""
    return [
        " ".join(words[start:end])
        for end in range(len(words), 0, -1)
        for start in range(max(0, end - longest), end)
    ]


@cache
def phrases(key: str) -> frozenset[str]:
    """A list's whole-word phrases, spelled as `words_of` spells them."""
    return frozenset(" ".join(words_of(p)) for p in listed(key) if not p.startswith("*"))


@lru_cache(maxsize=8192)
def is_phrase(text: str, key: str) -> bool:
    """Whether the whole text, punctuation aside, is in the list."""
    return " ".join(words_of(text)) in phrases(key)


@lru_cache(maxsize=16384)
def says(text: str, key: str) -> bool:
    """Whether the text uses one of the list's phrases."""
    words = words_of(text)
    if not _first_words(key).isdisjoint(words) and not phrases(key).isdisjoint(runs_of(words)):
        return True
    word_parts = _word_parts(key)
    return word_parts is not None and word_parts.search(" ".join(words)) is not None


@cache
def _first_words(key: str) -> frozenset[str]:
    return frozenset(phrase.partition(" ")[0] for phrase in phrases(key))


@cache
def _word_parts(key: str) -> re.Pattern[str] | None:
    """Matches the list's `*ending` at the end of a word, and its `*part*` anywhere."""
    parts = [
        re.escape(fold(entry.strip("*"))) + ("" if entry.endswith("*") else r"\b")
        for entry in listed(key)
        if entry.startswith("*")
    ]
    return re.compile("|".join(parts)) if parts else None


@cache
def more_button() -> re.Pattern[str]:
    """Matches the whole text of a button that loads more results."""
    return re.compile(rf"^\s*(?:{'|'.join(listed('more'))})[\s\d().…›»>+]*$", re.IGNORECASE)
