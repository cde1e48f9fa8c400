"""Why a page has no listings: it says so, it blocks robots, or scripts have yet to build it."""

from typing import Literal

from stages.parse.phrases import listed, says

_LITTLE_TEXT = 1500  # characters; a block page says little, and a full page may have a captcha
_NO_TEXT = 300


def says_no_results(lines: list[str]) -> bool:
    return any(len(line) < 160 and says(line, "no_results") for line in lines)


def obstacle_in(lines: list[str], source: str) -> Literal["blocked", "script_shell"] | None:
    """`lines` are the page's title and visible text."""
    if says_no_results(lines):
        return None
    length = sum(map(len, lines))
    markup = source.lower()
    if length < _LITTLE_TEXT:
        if any(says(line.lower(), "blocked") for line in lines):
            return "blocked"
        if length < _NO_TEXT and any(sign in markup for sign in listed("challenge")):
            return "blocked"
    if "<script" not in markup:
        return None
    is_waiting = any(len(line) < 200 and says(line.lower(), "needs_script") for line in lines)
    return "script_shell" if length < _NO_TEXT or is_waiting else None
