"""Failures that a user can fix. They are shown as a message, never as a traceback."""

from collections.abc import Iterable

from stages.spec.secrets import without_queries

# Thresholds on difflib's similarity ratio. The first is difflib's own default, and suits a word
# that is known to be wrong. The second is stricter, for a word that may be the user's own.
SUGGESTION_SIMILARITY = 0.6
TYPO_SIMILARITY = 0.8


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

    def __init__(self, message: str) -> None:
        super().__init__(without_queries(message))  # A query may hold a key.


def likeliest(
    word: str, known: Iterable[str], similarity: float = SUGGESTION_SIMILARITY
) -> str | None:
    """The known word that is most like `word`, if any is similar enough."""
    from difflib import get_close_matches

    matches = get_close_matches(word.lower(), list(known), cutoff=similarity)
    # difflib underrates swapped letters, which are the commonest typo: "dealy" is "delay".
    same_letters = [match for match in matches if sorted(match) == sorted(word.lower())]
    return next(iter(same_letters + matches), None)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the likeliest intended word, or else all of them."""
    choices = list(known)
    if meant := likeliest(word, choices):
        return f"Did you mean '{meant}'?"
    return f"Choose from: {', '.join(choices)}."
