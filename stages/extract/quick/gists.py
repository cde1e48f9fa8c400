"""The gist of a text or an attribute: all that decides how a card is read, without the value.

`$215,000` and `$98,500` have one gist. Working it out is slow, so it is remembered by the text's
skeleton, in which every digit and every word that the parser does not know looks the same.
"""

import re
from bisect import bisect
from collections.abc import Callable, Hashable
from html import unescape
from typing import Any

from stages.extract.markup.attributes import label_of, role_of
from stages.extract.markup.card import SHORT_ID, is_reference
from stages.extract.markup.maps import is_map_link
from stages.extract.places import is_mostly_names, looks_like_place, place_in_title, split_place
from stages.extract.texts import PROSE, read_text
from stages.extract.words import known_words, says, words_of
from stages.parse import meanings
from stages.parse.vocabulary import tokens

_LENGTHS = (12, 30, PROSE // 2)  # at which a text may be a title or a description
_LETTERS = re.compile(r"[^\W\d_]+")
_ONES = bytes.maketrans(b"23456789", b"11111111")


class Memo(dict[Any, Any]):
    """A cache that costs one dict lookup, which `lru_cache` is too slow for here."""

    def __init__(self, compute: Callable[[Any], Any], most: int = 20_000) -> None:
        self.compute, self.most = compute, most

    def __missing__(self, key: Any) -> Any:
        if len(self) >= self.most:
            self.clear()
        value = self[key] = self.compute(key)
        return value


def plain(part: str) -> str:
    """The text that a part of serialised HTML stands for."""
    return " ".join((unescape(part) if "&" in part else part).split())


def masked(text: str) -> bytes:
    return text.encode(errors="replace").translate(_ONES)


class Gists:
    def __init__(self, country: str | None) -> None:
        self.country = country
        self.of_text = Memo(self._of_text)
        self.of_attribute = Memo(self._memo_for)
        self._skeleton_of_word = Memo(self._skeleton)
        self._by_skeleton: dict[tuple[Hashable, ...], int] = {}
        self._numbers: dict[Hashable, int] = {}  # gists are compared often, so each gets a number

    def _of_text(self, part: str) -> Hashable:
        if len(part) > 2 * PROSE or len(text := plain(part)) > PROSE:
            return "prose"
        words = masked(text).split()
        skeleton = (bisect(_LENGTHS, len(text)), *map(self._skeleton_of_word.__getitem__, words))
        if skeleton not in self._by_skeleton:
            if len(self._by_skeleton) >= self.of_text.most:
                self._by_skeleton.clear()
            gist = (skeleton[0], _gist(text, self.country))
            self._by_skeleton[skeleton] = self._numbers.setdefault(gist, len(self._numbers))
        return self._by_skeleton[skeleton]

    def _skeleton(self, encoded: bytes) -> str:
        word = (encoded.replace(b"0", b"1") if b"1" in encoded else encoded).decode()
        parts = [part for part in (*tokens(word), *words_of(word)) if part.isalpha()]
        if (
            not known_words(self.country).isdisjoint(parts)
            or says(word, "street")
            or says(word, "not_place")
        ):
            return word
        return _LETTERS.sub(_shape, word)

    def _memo_for(self, name: str) -> Memo | None:
        """None for an attribute whose value decides nothing."""
        kind, label = role_of(name, self.country)
        if label and label.field == "url":
            return Memo(lambda value: "map" if is_map_link(value) else _is_filled(value))
        if name in ("content", "value") or (label and label.field in ("latitude", "longitude")):
            return Memo(_is_filled)
        if not kind:
            return None
        if label and label.field == "id":
            return Memo(lambda value: (is_reference(value), len(value) > SHORT_ID))
        if label or kind == "caption":
            return self.of_text
        return Memo(lambda value: label_of(name, value, self.country))


def _is_filled(value: str) -> bool:
    return bool(value.strip("0. ")) and not value.startswith(("#", "javascript"))


def _shape(letters: re.Match[str]) -> str:
    """Case and, up to four letters, length are all that is asked of an unknown word."""
    return "".join("X" if letter.isupper() else "x" for letter in letters[0][:4])


def _gist(text: str, country: str | None) -> Hashable:
    reading = read_text(text, country)
    figures = [
        (f.field, f.is_named, f.is_periodic, f.end - f.start == len(text)) for f in reading.figures
    ]
    badges = [name for name, _ in reading.badge]
    role = (reading.is_terse, reading.caption, reading.joins, reading.inline and reading.inline[0])
    digits = sum(map(str.isdecimal, text))
    if reading.is_terse:
        return *figures, *badges, role, reading.is_number and min(digits, 4)
    places = [tuple(split_place(line, country)) for line in (text, place_in_title(text, country))]
    is_place = looks_like_place(text, country), is_mostly_names(text)
    kinds = meanings.deal(text, country), meanings.type_in_title(text, country) if badges else None
    readers = (meanings.property_type, meanings.status) if len(text) <= _LENGTHS[1] else ()
    is_term = [bool(read(text, country)) for read in readers]
    return *figures, *badges, role, *places, is_place, kinds, *is_term, digits > 0
