"""Turns the history into the tables that later stages read."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from stages.extract.page import Listing
from stages.history.clock import add_days, days_between
from stages.history.exports import days_until_stale
from stages.history.store import HistoryStore, StoredListing
from stages.spec.columns import EVENT_TYPES, HISTORY_DATES, LAPSED
from stages.spec.health import Health, SourceHealth

REMEMBERED_DAYS = 365  # a listing that is no longer seen informs the model for all four seasons
UNCONFIRMED_DAYS = 14  # unseen for longer than an outage lasts, a listing is no longer offered
# Of the changes to a listing, only those of its price or status are events of the market.
EVENTS = """
    SELECT events.id, listing, at, kind, price, status
    FROM events JOIN listings ON listings.id = listing
    WHERE source = ? AND (
        kind != 'changed'
        OR json_type(changes, '$.price') NOT NULL
        OR json_type(changes, '$.status') NOT NULL
    )
"""
SEEN_TYPES = {"source": "str", "source_row": "int64", "last_seen": "str", "unconfirmed": "bool"}


class LoadedHistory(NamedTuple):
    listings: list[pd.DataFrame]
    first_read: list[pd.DataFrame]  # the listings of the first run, which define the market
    events: pd.DataFrame
    seen: pd.DataFrame
    health: Health


def load_history(stores: list[HistoryStore]) -> LoadedHistory:
    events = _events(stores)
    # Counted from the newest event and not from today, so that time alone retrains nothing.
    horizon = add_days(events["at"].max()[:10], -REMEMBERED_DAYS) if len(events) else ""
    first_days = {s.name: s.calendar.day(s.state.first_read) for s in stores if s.state.first_read}
    first_day = min(first_days.values(), default="")

    listings, first_read, seen = [], [], []
    for store in stores:
        stored = store.listings()
        table = _table(stored, store)
        if first_days.get(store.name) == first_day:
            first_read.append(table[table["first_seen"] <= first_day])
        sightings = _sightings(stored, store)
        is_lapsed = sightings["last_seen"] < horizon
        if is_lapsed.any():
            table = table.assign(**{LAPSED: pd.Series("yes", table.index).where(is_lapsed)})
        listings.append(table)
        seen.append(sightings[~is_lapsed])
    seen_table = pd.concat(seen, ignore_index=True) if seen else _typed([], SEEN_TYPES)
    today = stores[0].calendar.today if stores else None
    health = Health(today, {store.name: _health(store) for store in stores})
    return LoadedHistory(listings, first_read, events, seen_table, health)


def _events(stores: list[HistoryStore]) -> pd.DataFrame:
    rows = [
        (event, listing, store.name, store.calendar.day(at) + at[10:], *rest)
        for store in stores
        for event, listing, at, *rest in store.db.execute(EVENTS, [store.id])
    ]
    return _typed(sorted(rows), EVENT_TYPES)


def _table(stored: list[StoredListing], store: HistoryStore) -> pd.DataFrame:
    facts = [_facts(listing) for listing in stored]
    columns = {name: [one.get(name) for one in facts] for name in sorted(set().union(*facts))}
    for name in HISTORY_DATES:
        times = (getattr(listing, name) for listing in stored)
        columns[name] = [at and store.calendar.day(at) for at in times]
    table = pd.DataFrame({name: pd.array(texts, "str") for name, texts in columns.items()})
    return table.assign(source=store.name, source_row=[listing.id for listing in stored])


def _facts(listing: StoredListing) -> Listing:
    """The card overrules the listing's own page, since only the card is read every day."""
    if not listing.details:
        return listing.fields
    facts = listing.details | listing.fields
    if "description" in listing.details:
        facts["description"] = listing.details["description"]
    return facts


def _sightings(stored: list[StoredListing], store: HistoryStore) -> pd.DataFrame:
    day, today = store.calendar.day, store.calendar.today
    # A monthly export confirms its listings only once a month.
    patience = max(UNCONFIRMED_DAYS, days_until_stale(store.state))
    # An archive of past exports is taken as it stood on its last day.
    is_archive = store.state.export_days and not store.state.was_current
    unconfirmed_by = "" if is_archive else add_days(today, -patience)
    rows = []
    for listing in stored:
        # Format 1 kept no trace of a run without events, so its day may be uncorrected.
        latest = day(listing.gone_on) if listing.gone_on else today
        last_seen = max(min(day(listing.last_seen), latest), day(listing.priced_on))
        is_unconfirmed = not listing.gone_on and last_seen <= unconfirmed_by
        rows.append((store.name, listing.id, last_seen, is_unconfirmed))
    return _typed(rows, SEEN_TYPES)


def _health(store: HistoryStore) -> SourceHealth:
    state, calendar = store.state, store.calendar
    last_good = calendar.day(state.last_good) if state.last_good else None
    age = days_between(last_good, calendar.today) if last_good else None
    return SourceHealth(last_good, age, state.failure, state.warnings)


def _typed(rows: Sequence[tuple[object, ...]], types: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(types)).astype(types)
