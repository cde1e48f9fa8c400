"""Decides whether a read can be believed, and which of its arrivals are new to the market."""

import re
from collections.abc import Iterable

from stages.extract.page import Listing
from stages.history.comparison import FEWEST_FOR_A_SHARE, NEARLY_ALL, Comparison
from stages.history.crawl_result import CrawlResult
from stages.history.store import HistoryStore, SourceState
from stages.parse.countries import country_defaults

# No market loses 40% of its homes between two reads, but a broken site or export often does.
MUCH_SMALLER = 0.6
DAYS_TO_BELIEVE_SMALLER = 3  # enough to outlast a weekend's outage
# A shuffled site hides about a third of its listings on each read, so five reads see 99%.
SETTLING_DAYS = 5
TIED_LISTINGS = 2  # a new listing has at least this many known ones after it
NONZERO_DIGIT = re.compile(r"[1-9]|[^\D0-9]")  # "on request" and "0" have none


def reason_to_ignore(
    result: CrawlResult, comparison: Comparison, store: HistoryStore, day: str
) -> str | None:
    """Why nothing of this read may be recorded."""
    if not result.rows:
        return result.failure or "it has no listings"
    listed = [listing.fields for listing in (*comparison.known.values(), *comparison.missing)]
    is_enough = min(len(listed), len(result.rows)) >= FEWEST_FOR_A_SHARE
    if is_enough and not _priced(result.rows) and _priced(listed) >= NEARLY_ALL * len(listed):
        return "its listings no longer show a price; the site may have been redesigned"
    currency = store.market.currency or country_defaults(store.market.country).currency
    if (switch := comparison.other_currency()) and switch[1] != currency:
        old, new = switch
        return f"its prices are in {new}, not {old}. If that is to stay, set `market.currency`"
    return None if result.failure else _much_smaller(result, comparison, store.state, day)


def _priced(listings: Iterable[Listing]) -> int:
    return sum(bool(NONZERO_DIGIT.search(listing.get("price", ""))) for listing in listings)


def _much_smaller(
    result: CrawlResult, comparison: Comparison, state: SourceState, day: str
) -> str | None:
    accounted_for = len(result.rows) + len(result.gone)
    is_smaller = accounted_for <= min(MUCH_SMALLER * state.stock, state.stock - FEWEST_FOR_A_SHARE)
    # An incomplete read makes nothing gone. It does harm only if it shows other listings, as a
    # front page in place of the results does.
    is_harmless = not result.is_complete() and len(comparison.known) > len(result.rows) / 2
    if not is_smaller or is_harmless:
        state.smaller_on = []
        return None
    state.smaller_on = sorted({*state.smaller_on, day})
    if len(state.smaller_on) >= DAYS_TO_BELIEVE_SMALLER:
        state.smaller_on, state.stock = [], len(result.rows)
        return None
    return (
        f"it fell from {state.stock:,} listings to {len(result.rows):,}, "
        f"which is believed once seen on {DAYS_TO_BELIEVE_SMALLER} days"
    )


def new_arrivals(result: CrawlResult, comparison: Comparison, state: SourceState) -> set[int]:
    """The positions of the arrivals that earlier reads would have seen, had they been there."""
    if state.has_baseline:
        return set(comparison.arrivals())
    if _is_settling(result, state):
        return set()
    # An arrival after the last known listing may have moved up from a page that is never read.
    # So may one just before it, since listings that tie in the sort order swap places.
    last_known = sorted(comparison.known)[-TIED_LISTINGS:]
    limit = min(state.reach, _leading_rows(result), *last_known)
    return {position for position in comparison.arrivals() if position < limit}


def _is_settling(result: CrawlResult, state: SourceState) -> bool:
    """Whether earlier reads may have skipped listings anywhere in the results."""
    return result.is_order_unstable and state.days_read < SETTLING_DAYS


def _leading_rows(result: CrawlResult) -> int:
    return len(result.rows) if result.rows_before_gap is None else result.rows_before_gap


def note_read(result: CrawlResult, state: SourceState, at: str) -> None:
    """Bring the state up to date after a read that was believed."""
    if not _is_settling(result, state):
        state.reach = max(state.reach, _leading_rows(result))
        state.has_baseline |= not (result.failure or result.partial)
    if result.failure:
        return
    state.days_read += (state.last_good or "")[:10] != at[:10]
    state.last_good = at
    if result.is_complete():
        state.stock, state.last_complete = len(result.rows), at


def warnings_about(result: CrawlResult, comparison: Comparison) -> list[str]:
    warnings = list(result.warnings)
    for name, share in comparison.vanished_fields().items():
        if share >= NEARLY_ALL:
            warnings.append(
                f"{name} was on {share:.0%} of its listings and is now on none; "
                "the old values are kept"
            )
    gap = result.partial
    if not gap and result.is_order_unstable and len(comparison.missing) > len(result.gone):
        gap = "its order changes from page to page"
    if not gap and result.still_offered:
        gap = f"its results lack listings that are still offered ({len(result.still_offered):,})"
    if result.failure:
        return warnings
    if gap and result.is_export:
        warnings.append(f"{gap}, so nothing counts as gone")
    elif gap:
        warnings.append(f"{gap}, so a listing counts as gone only if its own page says so")
    return warnings
