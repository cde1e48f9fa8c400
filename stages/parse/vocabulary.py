"""The word lists in words/, and how they are found in a text. words/en.toml explains the format."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stages.parse.countries import country_defaults
from stages.parse.numbers import NUMBER

# Where languages disagree about a word and the country does not decide, the earlier one wins.
_WIDEST = ("any", "en", "pt", "es", "de", "fr", "it", "nl", "pl")
# Letters and signs that Unicode's decomposition does not simplify.
_PLAIN = dict(zip("łøıßđæςºª’‘´`–—−‐〜٬٫", "loisdaσ°°''''----~,.", strict=True))
# Marks that take no room, such as those that set the direction of writing.
_PLAIN |= dict.fromkeys("\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2060\u2066\u2067\u2069", " ")
# In East Asian scripts each character is a token.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# A token is a number, a word or a sign. The digit of "m2" or "T3" is one by itself, so that
# "m2 350 000" does not hold 2 350 000.
_TOKEN = re.compile(
    r"(?<=[mмd])2(?!\d|[.,]\d)|(?<=ft)2|(?<=\b[tf])\d(?!\d|[.,]\d)"
    rf"|{NUMBER}|[^\W\d_²¹³½{_UNSPACED}]+|[^\s._]"
)


class _Folding(dict[int, str]):
    """A table for `str.translate` that works out each character on first use."""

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
    """The text's numbers, words and signs, folded."""
    return _TOKEN.findall(fold(text))


class Word(NamedTuple):
    text: str
    meaning: str
    is_vague: bool  # counts only as a whole label or cell, never within a sentence


class Term(NamedTuple):
    """A number, a known phrase, or any other word or sign."""

    text: str
    start: int
    end: int
    means: dict[str, str]  # section -> key, as in {"area_unit": "m2"}


class _Language(NamedTuple):
    countries: list[str]
    code_page: str | None
    sections: dict[str, dict[str, str]]  # section -> meaning -> words between commas


@cache
def _languages() -> list[_Language]:
    files = {path.stem: path for path in sorted(Path(__file__).with_name("words").glob("*.toml"))}
    languages = []
    for name in dict.fromkeys([*_WIDEST, *files]):
        sections = tomllib.loads(files[name].read_text(encoding="utf-8"))
        countries, code_page = sections.pop("countries").split(), sections.pop("code_page", None)
        languages.append(_Language(countries, code_page, sections))
    return languages


@cache
def words(section: str, country: str | None = None) -> list[Word]:
    """A section's words in every language, those of the country first."""
    local: list[Word] = []
    foreign: list[Word] = []
    for language in _languages():
        for meaning, listed in language.sections.get(section, {}).items():
            if section == "currency":  # these are all in one file, which has no countries
                is_local = meaning == country_defaults(country).currency
            else:
                is_local = country in language.countries
            for entry in map(str.strip, listed.split(",")):
                word = Word(entry.rstrip("!?"), meaning, is_vague="?" in entry)
                if is_local:
                    local.append(word)
                elif "!" not in entry:
                    foreign.append(word)
    return local + foreign


def entries(section: str, key: str) -> list[str]:
    """One list's entries in every language, exactly as they are written."""
    lists = (language.sections.get(section, {}).get(key) for language in _languages())
    return [entry.strip() for listed in lists if listed for entry in listed.split(",")]


def code_pages(country: str | None = None) -> list[str]:
    """The legacy encodings of a country's languages; of all, if none of them has one listed."""
    listed = [(one.code_page, one.countries) for one in _languages() if one.code_page]
    local = [entry for entry in listed if country in entry[1]]
    return list(dict.fromkeys(code_page for code_page, _ in local or listed))


class Lexicon:
    """Finds the phrases of some sections in a text, the longest first."""

    def __init__(self, sections: tuple[str, ...], country: str | None) -> None:
        self.meanings: dict[str, dict[str, str]] = {}  # phrase -> section -> meaning
        self.beginnings: set[str] = set()  # the first tokens of longer phrases
        for section in sections:
            for word in words(section, country):
                if not word.is_vague:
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


def match_key(text: str) -> str:
    """One key for a label's spellings: `Wohnfläche`, `wohnflaeche`, `WOHN_FLACHE`."""
    return _NOISE.sub("", fold(text))


_NOISE = re.compile(r"[\W_]+|(?<=[aou])e|(?<=s)s")  # punctuation; the ae, oe, ue and ss of German


@cache
def _by_key(section: str, country: str | None) -> dict[str, Word]:
    return {match_key(word.text) or word.text: word for word in reversed(words(section, country))}


def look_up(text: str, section: str, country: str | None = None) -> Word | None:
    """The word that the whole text is."""
    return _by_key(section, country).get(match_key(text) or text.strip())
