"""When a source's URL is edited, the new source carries on where the retired one stopped."""

from collections import Counter

from stages.history.clock import days_between
from stages.history.crawl_result import CrawlResult
from stages.history.store import HistoryStore, StoredListing

WIDER_SEARCH = 0.25  # if it gains more than this share of listings, they are not new to the market
TRANSITION_DAYS = 5  # of good reads, since the first few may be incomplete
DAILY_SALES = 0.05  # of the listings; more than even a busy market sells in a day


def formerly_listed(store: HistoryStore) -> list[StoredListing]:
    """In a source's first days, what the site's retired sources last had on offer."""
    if not store.retired or store.state.days_read >= TRANSITION_DAYS:
        return []
    return [listing for listing in store.unlisted.values() if not listing.gone_on]


def predecessors(former: list[StoredListing], found: set[int]) -> set[int]:
    """The retired sources of which a read found at least half of the listings."""
    lost = Counter(listing.source for listing in former if listing.id not in found)
    sources = {listing.source for listing in former if listing.id in found}
    return {source for source in sources if lost[source] <= len(found)}


def take_over(store: HistoryStore, known: list[StoredListing], result: CrawlResult) -> set[int]:
    """Inherit the past of the same search. Returns the listings that lie outside the new one."""
    former, found = formerly_listed(store), {listing.id for listing in known}
    if len(result.rows) - len(known) <= WIDER_SEARCH * (len(store.listed) + len(former)):
        earlier = {listing.source for listing in former if listing.id in found}
        store.state.has_baseline |= any(store.retired[one].has_baseline for one in earlier)
    if not (sources := predecessors(former, found)):
        return set()

    # A missing listing that is still offered lies outside the new search. If their own pages
    # cannot tell, a few are taken to have been sold, but many to lie outside.
    missing = {listing.id for listing in former if listing.source in sources} - found
    outside = missing & result.still_offered.keys()
    missed_before = {listing.id for listing in former if listing.missed_at}
    undecided = missing - outside - result.gone.keys() - missed_before
    calendar = store.calendar
    # Sales have gone unnoticed since the last complete read.
    states = [store.retired[source] for source in sources]
    since = max(state.last_complete or state.last_good or calendar.now for state in states)
    days = days_between(calendar.day(since), calendar.today) + 1
    if len(undecided) > max(2, DAILY_SALES * days * len(known)):
        outside |= undecided
    for listing in list(store.unlisted.values()):
        if listing.source in sources and listing.id not in outside:
            listing.source = store.id
            store.save(listing)
    return outside
