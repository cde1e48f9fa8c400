"""Failures that a user can mend. They are shown as a message, never as a traceback."""

from collections.abc import Iterable


class FairAskError(Exception):
    """The work cannot go on. The message names the place and the fix."""

    exit_status = 1


class UsageError(FairAskError):
    """The command line or the configuration is wrong."""

    exit_status = 2


class BusyError(FairAskError):
    """Another run holds the lock."""

    exit_status = 75


class SourceError(FairAskError):
    """One source could not be read. The others carry on."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the likeliest intended word, or else all of them."""
    from difflib import get_close_matches

    choices = list(known)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices)}."
