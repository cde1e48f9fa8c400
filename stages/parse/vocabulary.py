"""The word lists in words/, and how they are found in a text. words/en.toml explains the format."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from stages.parse.countries import customs
from stages.parse.numbers import NUMBER

# Where languages disagree about a word and the country does not decide, the earlier one wins.
_WIDEST = ("any", "en", "pt", "es", "de", "fr", "it", "nl", "pl")
_PLAIN = dict(zip("łøıßđæςºª’‘´`–—−‐〜٬٫", "loisdaσ°°''''----~,.", strict=True))
# Marks that take no room, such as those that set the direction of writing.
_PLAIN |= dict.fromkeys("\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2060\u2066\u2067\u2069", " ")
_UNSPACED = (
    "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # East Asian scripts: each character is a token
)
_TOKEN = re.compile(
    r"(?<=[mмd])2(?!\d|[.,]\d)|(?<=ft)2|(?<=\b[tf])\d(?!\d|[.,]\d)"  # "m2 350 000" is no 2 350 000
    rf"|{NUMBER}|[^\W\d_²¹³½{_UNSPACED}]+|[^\s._]"
)


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        lower = str(unicodedata.decimal(chr(code), chr(code).lower()[0]))
        parts = unicodedata.normalize("NFKD", _PLAIN.get(lower, lower))
        is_raised = unicodedata.category(lower) == "No"  # the ² of m², or a footnote's ¹
        is_one_letter = not is_raised and all(map(unicodedata.combining, parts[1:]))
        self[code] = parts[0].lower() if is_one_letter else lower
        return self[code]


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Lower case without accents. Every character keeps its place, so spans stay true."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(fold(text))


class Word(NamedTuple):
    text: str
    meaning: str
    weak: bool  # counts only as a whole label or cell, never within a sentence


class Term(NamedTuple):
    """A number, a known phrase, or any other word or sign."""

    text: str
    start: int
    end: int
    means: dict[str, str]  # section -> key, as in {"area_unit": "m2"}


@cache
def _languages() -> list[dict[str, Any]]:
    files = {path.stem: path for path in sorted(Path(__file__).with_name("words").glob("*.toml"))}
    names = dict.fromkeys([*_WIDEST, *files])
    return [tomllib.loads(files[name].read_text(encoding="utf-8")) for name in names]


@cache
def words(section: str, country: str | None = None) -> list[Word]:
    """A section's words in every language, those of the country first."""
    found = []
    for language in _languages():
        at_home = country in language["countries"].split()
        for meaning, listed in language.get(section, {}).items():
            is_local = meaning == customs(country).currency if section == "currency" else at_home
            for entry in map(str.strip, listed.split(",")):
                if is_local or "!" not in entry:
                    found.append((not is_local, Word(entry.rstrip("!?"), meaning, "?" in entry)))
    return [word for _, word in sorted(found, key=lambda pair: pair[0])]


def entries(section: str, key: str) -> list[str]:
    """One list's entries in every language, exactly as they are written."""
    lists = (language.get(section, {}).get(key) for language in _languages())
    return [entry.strip() for listed in lists if listed for entry in listed.split(",")]


def code_pages(country: str | None = None) -> list[str]:
    """The legacy encodings of a country's languages; of all, if none of them has one listed."""
    listed = [language for language in _languages() if "code_page" in language]
    local = [language for language in listed if country in language["countries"].split()]
    return list(dict.fromkeys(language["code_page"] for language in local or listed))


class Lexicon:
    """Finds the phrases of some sections in a text, the longest first."""

    def __init__(self, sections: tuple[str, ...], country: str | None) -> None:
        self.meanings: dict[str, dict[str, str]] = {}
        self.beginnings: set[str] = set()
        for section in sections:
            for word in words(section, country):
                if not word.weak:
                    parts = tokens(word.text)
                    self.meanings.setdefault(" ".join(parts), {}).setdefault(section, word.meaning)
                    self.beginnings.update(" ".join(parts[:n]) for n in range(1, len(parts)))

    def terms(self, text: str) -> list[Term]:
        matches = list(_TOKEN.finditer(fold(text)))
        found, first = [], 0
        while first < len(matches):
            longest = phrase = matches[first][0]
            last = probe = first
            while phrase in self.beginnings and probe + 1 < len(matches):
                probe += 1
                phrase = f"{phrase} {matches[probe][0]}"
                if phrase in self.meanings:
                    longest, last = phrase, probe
            means = self.meanings.get(longest, _NOTHING)
            found.append(Term(longest, matches[first].start(), matches[last].end(), means))
            first = last + 1
        return found


_NOTHING: dict[str, str] = {}


@cache
def lexicon(sections: tuple[str, ...], country: str | None = None) -> Lexicon:
    return Lexicon(sections, country)


def mentions(text: str, section: str, country: str | None = None) -> Iterator[tuple[str, Term]]:
    """Each phrase of a section that the text uses, with its meaning."""
    for term in lexicon((section,), country).terms(text):
        if term.means:
            yield term.means[section], term


def squeeze(text: str) -> str:
    """One key for a label's spellings: `Wohnfläche`, `wohnflaeche`, `WOHN_FLACHE`."""
    return _NOISE.sub("", fold(text))


_NOISE = re.compile(r"[\W_]+|(?<=[aou])e|(?<=s)s")


@cache
def _by_key(section: str, country: str | None) -> dict[str, Word]:
    return {squeeze(word.text) or word.text: word for word in reversed(words(section, country))}


def look_up(text: str, section: str, country: str | None = None) -> Word | None:
    """The word that the whole text is."""
    return _by_key(section, country).get(squeeze(text) or text.strip())
