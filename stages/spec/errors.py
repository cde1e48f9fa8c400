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


def likeliest(word: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word.lower(), list(known), 1, likeness)), None)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the likeliest intended word, or else all of them."""
    choices = list(known)
    if meant := likeliest(word, choices):
        return f"Did you mean '{meant}'?"
    return f"Choose from: {', '.join(choices)}."
