"""The word lists in words/: what pages and programmers say, as opposed to what listings say."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from stages.parse.vocabulary import fold, tokens, words

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_PARSED = (
    "area_unit", "area_rate", "currency", "magnitude", "period", "cue", "field", "filler", "layout",
    "phrase", "type", "deal", "status", "on_request", "answer",
)  # fmt: skip
_LONGEST_PHRASE = 10  # words


@cache
def _files() -> list[dict[str, dict[str, str]]]:
    paths = sorted(Path(__file__).with_name("words").glob("*.toml"))
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]


def listed(key: str) -> list[str]:
    """A list's phrases in every language, as they are written."""
    lists = (file["page"][key] for file in _files() if key in file["page"])
    return [phrase.strip() for phrases in lists for phrase in phrases.split(",")]


def words_of(text: str) -> list[str]:
    return _WORD.findall(fold(_CAMEL_HUMP.sub(" ", text.replace("\xad", ""))))


@cache
def phrases(key: str) -> frozenset[str]:
    return frozenset(" ".join(words_of(p)) for p in listed(key) if not p.startswith("*"))


@cache
def _endings(key: str) -> tuple[str, ...]:
    return tuple(fold(phrase[1:]) for phrase in listed(key) if phrase.startswith("*"))


@cache
def more_button() -> re.Pattern[str]:
    return re.compile(rf"^\s*(?:{'|'.join(listed('more'))})[\s\d().…›»>+]*$", re.IGNORECASE)


@cache
def field_names(section: str) -> dict[str, str]:
    """Phrase -> field, from the [key] or [hint] table."""
    tables = (file[section] for file in _files() if section in file)
    return {
        " ".join(words_of(phrase)): field
        for table in tables
        for field, names in table.items()
        for phrase in names.split(",")
    }


@lru_cache(maxsize=8192)
def is_phrase(text: str, key: str) -> bool:
    """Whether the whole text, punctuation aside, is in the list."""
    return " ".join(words_of(text)) in phrases(key)


@lru_cache(maxsize=16384)
def says(text: str, key: str) -> bool:
    """Whether the text uses one of the list's phrases."""
    parts = words_of(text)
    if not _first_words(key).isdisjoint(parts) and not phrases(key).isdisjoint(runs_of(parts)):
        return True
    return bool(_endings(key)) and any(part.endswith(_endings(key)) for part in parts)


@cache
def _first_words(key: str) -> frozenset[str]:
    return frozenset(phrase.partition(" ")[0] for phrase in phrases(key))


def runs_of(words: list[str], longest: int = _LONGEST_PHRASE) -> list[str]:
    """Every run of neighbouring words: those that end last come first, the longest first."""
    return [
        " ".join(words[start:end])
        for end in range(len(words), 0, -1)
        for start in range(max(0, end - longest), end)
    ]


@cache
def known_words(country: str | None) -> frozenset[str]:
    """Every word that could change how a text in a card is read."""
    parsed = (word.text for section in _PARSED for word in words(section, country))
    own = (phrase for key in ("details", "not_price", "country", "in") for phrase in listed(key))
    return frozenset(tokens(" ".join((*parsed, *own, *field_names("key"), *field_names("hint")))))
