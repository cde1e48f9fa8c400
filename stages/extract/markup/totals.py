"""How many results a page says that the search has."""

import re
from functools import lru_cache

from stages.parse.numbers import read_number
from stages.parse.phrases import is_phrase, says, words_of

_DIGITS = re.compile(r"\d")
_COUNT = r"(\d{1,3}(?:[.,' ]\d{3})+|\d+)"
_SPAN_OF_TOTAL = re.compile(
    rf"(?<![\d.,])(\d+) ?(?:-|–|to|bis|à|a) ?(\d+) ([^\W\d]+) {_COUNT}(?![\d+])"
)
_COUNTED = re.compile(rf"(\D{{0,30}}){_COUNT} ?([^\d+.,][^+]{{0,90}})?")


def stated_total(lines: list[str]) -> int | None:
    """None unless all the counts agree, since a wrong total makes every read look incomplete."""
    places = [at for at, line in enumerate(lines) if _has_count(line)]
    totals = {_total_after_span(lines[at : at + 4]) for at in places} - {None}
    if not totals:
        # "<b>900</b> results" is two lines.
        texts = (" ".join(lines[at : at + 1 + lines[at][-1].isdecimal()]) for at in places)
        totals = set(map(_count_in, texts)) - {None}
    return int(totals.pop() or 0) if len(totals) == 1 else None


def _total_after_span(lines: list[str]) -> float | None:
    """As in "1 - 24 of 900"."""
    span = _SPAN_OF_TOTAL.search(" ".join(lines)[:120])
    if span and int(span[1]) <= int(span[2]) and is_phrase(span[3], "found"):
        return read_number(span[4])
    return None


@lru_cache(maxsize=4096)
def _has_count(line: str) -> bool:
    return len(line) < 120 and bool(_DIGITS.search(line))


@lru_cache(maxsize=4096)
def _count_in(line: str) -> float | None:
    match = _COUNTED.fullmatch(line)
    if match is None or not match[3]:
        return None
    lead, (noun, *rest) = match[1].strip(), words_of(match[3]) or [""]
    is_led = not lead or is_phrase(lead, "found")
    is_followed = not rest or any(is_phrase(" ".join(rest[:n]), "found") for n in (1, 2))
    counts_results = is_phrase(noun, "results") or is_phrase(noun, "result")
    is_plain = counts_results and not says(match[3], "page_word")
    return read_number(match[2]) if is_led and is_followed and is_plain else None
