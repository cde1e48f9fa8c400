"""Turns the history into the tables that later stages read."""

from datetime import date, timedelta
from typing import NamedTuple

import pandas as pd

from stages.history.store import HistoryStore, Known
from stages.spec.columns import EVENT_TYPES, HISTORY_DATES, LAPSED

REMEMBERED_DAYS = 365  # how long a listing that is no longer seen still informs the model
UNCONFIRMED_DAYS = 14
EVENTS = """
    SELECT events.id, listing, :name, at, kind, price
    FROM events JOIN listings ON listings.id = listing
    WHERE source = :id AND (kind != 'changed' OR json_type(changes, '$.price') IS NOT NULL)
"""
SEEN_TYPES = {"source": "str", "source_row": "int64", "last_seen": "str", "unconfirmed": "bool"}


class LoadedHistory(NamedTuple):
    listings: list[pd.DataFrame]
    first_read: list[pd.DataFrame]
    events: pd.DataFrame
    seen: pd.DataFrame


def load_history(stores: list[HistoryStore], today: str) -> LoadedHistory:
    rows = [
        row for one in stores for row in one.db.execute(EVENTS, {"id": one.id, "name": one.name})
    ]
    events = pd.DataFrame(sorted(rows), columns=list(EVENT_TYPES)).astype(EVENT_TYPES)
    # Counted from the newest event and not from today, so that time alone retrains nothing.
    horizon = _days_before(max((at[:10] for at in events["at"]), default=today), REMEMBERED_DAYS)
    first_run = min(filter(None, (store.state.first_read for store in stores)), default=None)
    unconfirmed_by = _days_before(today, UNCONFIRMED_DAYS)

    listings, first_read, seen = [], [], []
    for store in stores:
        known = store.listings()
        table = _table(known, store.name)
        recent = [listing for listing in known if listing.last_seen >= horizon]
        lapsed = pd.array([None if one.last_seen >= horizon else "yes" for one in known], "str")
        listings.append(table.assign(**{LAPSED: lapsed}) if len(recent) < len(known) else table)
        if first_run and store.state.first_read == first_run:
            first_read.append(table[table["first_seen"] <= first_run[:10]])
        seen += [
            (
                store.name,
                one.id,
                one.last_seen,
                not one.gone_on and one.last_seen <= unconfirmed_by,
            )
            for one in recent
        ]
    seen_table = pd.DataFrame(seen, columns=list(SEEN_TYPES)).astype(SEEN_TYPES)
    return LoadedHistory(listings, first_read, events, seen_table)


def _table(known: list[Known], source: str) -> pd.DataFrame:
    names = sorted({name for listing in known for name in listing.fields})
    table = pd.DataFrame({n: pd.array([one.fields.get(n) for one in known], "str") for n in names})
    dates = {name: pd.array([getattr(one, name) for one in known], "str") for name in HISTORY_DATES}
    return table.assign(source=source, source_row=[listing.id for listing in known], **dates)


def _days_before(day: str, days: int) -> str:
    return (date.fromisoformat(day) - timedelta(days)).isoformat()
