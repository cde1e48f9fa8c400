"""How far a reading can be believed. A false "gone" is worse than a late one."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from msgspec import Struct

from stages.extract.page import Listing
from stages.sources.reading import Reading

SHRUNK_TO = 0.6  # a source down to this share of its listings is suddenly much smaller,
SHRUNK_BY = 5  # if it also lost at least this many,
SHRUNK_DAYS = 3  # until reads on this many days in a row have shown the same
SLIGHT_SHORTFALL = 0.05  # of the count that a site claims; pages shift while they are read
USUALLY_FILLED = 0.8
ENOUGH_ROWS = 5


class State(Struct):
    """What the history keeps about a source's reads."""

    first_read: str | None = None  # when it first gave listings
    last_good: str | None = None
    stock: int = 0  # how many listings the last good read had
    pages: int = 0
    shrunk: dict[str, int] = {}  # day -> listings, while a shrinkage awaits belief
    failure: str | None = None
    warnings: list[str] = []
    layout: dict[str, object] = {}  # of an exported file


class Absence(Enum):
    """What it means that a reading lacks a listing."""

    NOTHING = auto()
    GONE_IF_AGAIN = auto()
    GONE = auto()


def vanished_fields(listed: Sequence[Listing], rows: Sequence[Listing]) -> dict[str, float]:
    """Fields that nearly every listing had and none has now, with the share that had them."""
    if min(len(listed), len(rows)) < ENOUGH_ROWS:
        return {}
    before = Counter(field for listing in listed for field in listing)
    present = {field for row in rows for field in row}
    shares = {field: before[field] / len(listed) for field in sorted(before.keys() - present)}
    return {field: share for field, share in shares.items() if share >= USUALLY_FILLED}


def judge(reading: Reading, state: State, vanished: dict[str, float], at: str) -> Absence:
    """Bring the source's state up to date, and say what may be concluded from an absence."""
    found = len(reading.rows)
    state.warnings = reading.warnings + [
        f"{field} was on {share:.0%} of its listings and is now on none; the old values are kept"
        for field, share in vanished.items()
        if field != "price"
    ]
    if "price" in vanished:
        reading.failure = "its listings no longer show a price; the site may have been redesigned"
    if not found:
        reading.failure = reading.failure or "it has no listings"
    state.failure = reading.failure or _shrinkage(found, state, at[:10])
    if state.failure:
        return Absence.NOTHING

    lost_pages = reading.ended_blank and reading.pages < state.pages
    lost_a_page = lost_pages and state.stock - found >= found / reading.pages / 2
    state.last_good, state.stock, state.pages, state.shrunk = at, found, reading.pages, {}
    shortfall = 1 - found / reading.claimed if reading.claimed else 0
    if shortfall > SLIGHT_SHORTFALL:
        reading.partial = f"the site says {reading.claimed:,} results and gave {found:,}"
    if reading.partial:
        state.warnings.append(f"{reading.partial}, so nothing counts as gone")
        return Absence.NOTHING
    return Absence.GONE_IF_AGAIN if shortfall > 0 or lost_a_page else Absence.GONE


def _shrinkage(found: int, state: State, day: str) -> str | None:
    if found > SHRUNK_TO * state.stock or state.stock - found < SHRUNK_BY:
        return None
    agreeing = {d: count for d, count in state.shrunk.items() if abs(count - found) <= found / 5}
    state.shrunk = agreeing | {day: found}
    if len(state.shrunk) >= SHRUNK_DAYS:
        return None
    return (
        f"it fell from {state.stock:,} listings to {found:,}, "
        f"which is believed once seen on {SHRUNK_DAYS} days"
    )
