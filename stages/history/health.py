"""How far a reading can be believed. A false "gone" is worse than a late one."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from msgspec import Struct, field

from stages.extract.page import Listing
from stages.history.crawl_result import DEAD_END, REDIRECTED, CrawlResult
from stages.spec.layout import SourceLayout

SHRUNK_TO = 0.6  # a source down to this share of its listings is suddenly much smaller,
SHRUNK_BY = 5  # if it also lost at least this many,
SHRUNK_DAYS = 3  # until reads on this many days in a row have shown the same
MOVED_WITH = 0.8  # of its listings at another address: the search has moved, and is not broken
SLIGHT_SHORTFALL = 0.05  # of the count that a site claims; pages shift while they are read
LOST_AT_ONCE = 3  # listings from the very end, before a lost page is likelier than their sale
USUALLY_FILLED = 0.8
ENOUGH_ROWS = 5
AMOUNT = re.compile(r"[^\D0]")  # which "on request" and 0 are not


class State(Struct):
    """What the history keeps about a source's reads."""

    first_read: str | None = None  # when it first gave listings
    last_good: str | None = None
    stock: int = 0  # how many listings the last good read had
    pages: int = 0
    page_size: int = 0
    tail: list[str] = []  # the links on its last page
    is_partial: bool = False  # whether no read has reached its end yet
    quirks: list[str] = []  # that its good reads have shown
    shrunk: dict[str, int] = {}  # day -> listings, while a shrinkage awaits belief
    failure: str | None = None
    warnings: list[str] = []
    layout: SourceLayout = field(default_factory=SourceLayout)  # of an exported file


class Absence(Enum):
    """What it means that a reading lacks a listing."""

    NOTHING = auto()
    GONE_IF_AGAIN = auto()
    GONE = auto()


def vanished_fields(listed: Sequence[Listing], rows: Sequence[Listing]) -> dict[str, float]:
    """Fields that nearly every listing had and none has now, with the share that had them."""
    if min(len(listed), len(rows)) < ENOUGH_ROWS:
        return {}
    before, present = _filled(listed), _filled(rows)
    shares = {
        field: before[field] / len(listed) for field in sorted(before.keys() - present.keys())
    }
    return {field: share for field, share in shares.items() if share >= USUALLY_FILLED}


def _filled(listings: Sequence[Listing]) -> Counter[str]:
    counts = Counter(field for listing in listings for field in listing)
    counts["price"] = sum(bool(AMOUNT.search(listing.get("price", ""))) for listing in listings)
    return +counts


def judge(reading: CrawlResult, state: State, vanished: dict[str, float], at: str) -> Absence:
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
    state.failure = reading.failure or _shrinkage(reading, state, at[:10])
    if state.failure:
        return Absence.NOTHING

    claimed = reading.claimed or 0
    is_short = claimed - found > max(1, SLIGHT_SHORTFALL * claimed)
    in_doubt = found < claimed or bool(_signs_of_a_fault(reading, state))
    in_doubt |= found != claimed and _lost_its_last_page(reading, state)
    _remember(reading, state, at, is_short)
    if is_short:
        reading.partial = f"the site says {reading.claimed:,} results and gave {found:,}"
    if reading.partial:
        state.warnings.append(f"{reading.partial}, so nothing counts as gone")
        return Absence.NOTHING
    return Absence.GONE_IF_AGAIN if in_doubt else Absence.GONE


def sees_further(reading: CrawlResult, state: State) -> bool:
    """Whether what turns up may have been there all along, as on a first read."""
    return not state.last_good or (state.is_partial and reading.pages > state.pages)


def _lost_its_tail(reading: CrawlResult, state: State) -> bool:
    """When homes are sold, the last page's listings move up. When a pager breaks, they vanish."""
    links = {row.fields.get("url") for row in reading.rows}
    return reading.pages < state.pages and links.isdisjoint(state.tail)


def _lost_its_last_page(reading: CrawlResult, state: State) -> bool:
    ends_full = reading.on_last_page >= state.page_size
    lost = state.stock - len(reading.rows)
    return ends_full and lost >= LOST_AT_ONCE and _lost_its_tail(reading, state)


def _signs_of_a_fault(reading: CrawlResult, state: State) -> list[str]:
    """The quirks that are new for this site, and so may explain why it has fewer listings."""
    if len(reading.rows) == reading.claimed or len(reading.rows) >= state.stock:
        return []
    signs = reading.quirks - {*state.quirks, DEAD_END}
    if DEAD_END in reading.quirks and _lost_its_tail(reading, state):
        lost_pages = _lost_its_last_page(reading, state) and state.pages - reading.pages > 1
        if DEAD_END not in state.quirks or lost_pages:
            signs.add(DEAD_END)
    return sorted(signs)


def _remember(reading: CrawlResult, state: State, at: str, is_short: bool) -> None:
    state.last_good, state.shrunk = at, {}
    state.quirks = sorted(reading.quirks.union(state.quirks))
    state.is_partial = bool(reading.partial or is_short) and (state.is_partial or not state.stock)
    if reading.partial:  # it says nothing about where the stock ends
        state.pages = max(state.pages, reading.pages)
        return
    state.stock, state.pages, state.page_size = len(reading.rows), reading.pages, reading.page_size
    last_page = reading.rows[-reading.on_last_page :] if reading.pages > 1 else []
    state.tail = [row.fields["url"] for row in last_page if "url" in row.fields]


def _shrinkage(reading: CrawlResult, state: State, day: str) -> str | None:
    found = len(reading.rows)
    lost = state.stock - found
    signs = _signs_of_a_fault(reading, state) if lost > 1 else []
    if signs == [REDIRECTED] and found > MOVED_WITH * state.stock:
        signs = []
    if reading.partial or not (signs or (found <= SHRUNK_TO * state.stock and lost >= SHRUNK_BY)):
        return None
    agreeing = {d: count for d, count in state.shrunk.items() if abs(count - found) <= found / 5}
    state.shrunk = agreeing | {day: found}
    if len(state.shrunk) >= SHRUNK_DAYS:
        return None
    fall = f"it fell from {state.stock:,} listings to {found:,}"
    return f"{' and '.join([*signs, fall])}, which is believed once seen on {SHRUNK_DAYS} days"
