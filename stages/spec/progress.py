"""Lets slow tasks report their progress. The terminal registers a watcher to draw the bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with a task's name, the steps done and the steps in all, if those are known.
Watcher = Callable[[str, int, int | None], None]

watchers: list[Watcher] = []


@contextmanager
def progress(task: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step of the task."""
    done = 0

    def announce(steps: int | None) -> None:
        for watcher in watchers:
            watcher(task, done, steps)

    def advance() -> None:
        nonlocal done
        done += 1
        announce(total)

    announce(total)
    try:
        yield advance
    finally:
        announce(done)
