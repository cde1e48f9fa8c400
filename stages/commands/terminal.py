"""What the user sees while a command works: notes, warnings and, on a terminal, progress bars."""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from stages.spec.progress import watchers

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# Escape sequences and direction overrides would let a listing's text rewrite the screen.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
MAX_COLUMN_WIDTH = 40  # half of a standard terminal


def plain(text: object) -> str:
    """Text from a site or a file, made safe to print on one line."""
    return CONTROLS.sub(" ", str(text))


def plain_lines(text: object) -> str:
    return "\n".join(map(plain, str(text).split("\n")))


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def aligned(rows: Sequence[Sequence[object]], indent: str = "") -> str:
    """A table in columns. A cell wider than MAX_COLUMN_WIDTH shifts only its own row."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [min(MAX_COLUMN_WIDTH, max(map(len, column))) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


class Notes(logging.Handler):
    """Holds a stage's log messages, so that they can be shown under the stage's own line."""

    def __init__(self, level: int) -> None:
        super().__init__(level)
        self.held: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.held.append(record)

    def show(self) -> None:
        for record in self.held:
            message = plain_lines(record.getMessage())
            if record.levelno < logging.WARNING:
                print(f"  {message}", flush=True)
            else:
                print(f"  warning: {message}", file=sys.stderr, flush=True)
        self.held.clear()


@contextmanager
def held_notes(level: int = logging.INFO) -> Iterator[Notes]:
    logger, notes = logging.getLogger("stages"), Notes(level)
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        yield notes
    finally:
        notes.show()
        logger.removeHandler(notes)


@contextmanager
def progress_bars(wanted: bool = True) -> Iterator[None]:
    if not (wanted and sys.stderr.isatty()):
        yield
        return
    watchers.append(Bars().update)
    try:
        yield
    finally:
        watchers.pop()


class Bars:
    """A progress bar for each running task. The display closes when the last one ends."""

    def __init__(self) -> None:
        self.display: Progress | None = None
        self.tasks: dict[str, TaskID] = {}

    def update(self, task: str, done: int, total: int | None) -> None:
        self.display = self.display or _new_display()
        if task not in self.tasks:
            self.tasks[task] = self.display.add_task(plain(task), total=total, count="")
            self.display.start()
        count = f"{done:,}/{total:,}" if total else f"{done or ''}"
        self.display.update(self.tasks[task], completed=done, count=count)
        if done == total:
            self.display.remove_task(self.tasks.pop(task))
        if not self.tasks:
            self.display.stop()
            self.display = None


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    name, count = TextColumn("{task.description}", markup=False), "{task.fields[count]}"
    columns = name, BarColumn(), count, TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
