"""Records each reading of a source as changes to its listings."""

import sqlite3
from collections.abc import Collection

import msgspec
from msgspec import Struct

from stages.extract.page import Listing
from stages.history.crawl_result import CrawlResult, Row
from stages.history.health import ENOUGH_ROWS, Absence, State, judge, sees_further, vanished_fields
from stages.history.identity import bare_link, match
from stages.parse.hosts import site_of

SAME_SEARCH = 0.8  # the share of an old URL's listings that the new one must find
RESTAMPED = 0.8  # of the listings; a date that changes on so many at once is that of the feed
TICKING = {"days_on_market", "updated"}  # they change by themselves, and that is no event


class Known(Struct):
    id: int
    source: int
    fields: Listing
    card: str | None
    first_seen: str
    priced_on: str
    last_seen: str
    missed: bool
    gone_on: str | None


class HistoryStore:
    """One source's part of the history."""

    def __init__(self, db: sqlite3.Connection, name: str, configured: Collection[str]) -> None:
        self.db, self.name = db, name
        site = "{}:{}".format(*site_of(name)) if site_of(name)[0] else name
        with db:
            db.execute("INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, '{}')", (name, site))
        [(self.id, state)] = db.execute("SELECT id, state FROM sources WHERE name = ?", (name,))
        self.state = msgspec.json.decode(state, type=State)
        # When a search URL is edited, the listings that it still finds keep their past.
        same_site = db.execute("SELECT id, name FROM sources WHERE site = ?", (site,)).fetchall()
        self.retired = [number for number, other in same_site if other not in configured]

    def listings(self, source: int | None = None) -> list[Known]:
        query = "SELECT * FROM listings WHERE source = ? ORDER BY id"
        return [
            Known(number, owner, msgspec.json.decode(fields), *rest)
            for number, owner, fields, *rest in self.db.execute(query, (source or self.id,))
        ]

    def detailed(self) -> dict[str, Listing]:
        known = [each for source in (*self.retired, self.id) for each in self.listings(source)]
        return {listing.card: listing.fields for listing in known if listing.card}

    def record(self, reading: CrawlResult, at: str, keeps_details: bool = False) -> None:
        """Commit a reading, whole or not at all."""
        own = self.listings()
        listed = [listing for listing in own if not listing.gone_on]
        others = [listing for listing in own if listing.gone_on]
        others += [listing for source in self.retired for listing in self.listings(source)]
        known = listed + sorted(others, key=lambda listing: listing.last_seen, reverse=True)

        rows = [row.fields for row in reading.rows]
        vanished = vanished_fields([listing.fields for listing in listed], rows)
        arrival = "found" if sees_further(reading, self.state) else "new"
        absence = judge(reading, self.state, vanished, at)
        pairs = match(rows, [listing.fields for listing in known], len(listed))
        is_restamped = _is_restamped([(rows[new], known[old].fields) for new, old in pairs.items()])
        # Such a page may not be the result page at all.
        is_suspect = "price" in vanished or (self.state.shrunk and not reading.failure)

        with self.db:
            for position, row in enumerate([] if is_suspect else reading.rows):
                self.state.first_read = self.state.first_read or at
                if position in pairs:
                    old = known[pairs[position]]
                    # A card whose detail page is still to be read says nothing about the rest.
                    carried = old.fields if keeps_details and not row.card else vanished
                    kept = {key: text for key, text in old.fields.items() if key in carried}
                    fields = kept | row.fields
                    if is_restamped and _changes(old.fields, fields).keys() == {"date"}:
                        fields = old.fields
                    self._update(old, Row(fields, row.card), at)
                else:
                    self._insert(row, arrival, at)
            if absence is not Absence.NOTHING:
                for position in sorted(set(range(len(listed))) - set(pairs.values())):
                    self._miss(listed[position], absence, at)
            if not is_suspect:
                self._inherit([known[position] for position in pairs.values()], known)
            state = _json(self.state)
            self.db.execute("UPDATE sources SET state = ? WHERE id = ?", (state, self.id))

    def _inherit(self, matched: list[Known], known: list[Known]) -> None:
        """The same search under another URL also takes over the listings that had gone."""
        for source in self.retired:
            found = sum(listing.source == source for listing in matched)
            stock = sum(listing.source == source and not listing.gone_on for listing in known)
            if found > SAME_SEARCH * stock:
                query = "UPDATE listings SET source = ? WHERE source = ? AND gone_on IS NOT NULL"
                self.db.execute(query, (self.id, source))

    def _insert(self, row: Row, kind: str, at: str) -> None:
        values = self.id, _json(row.fields), row.card, at[:10], at[:10], at[:10]
        query = "INSERT INTO listings VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, NULL)"
        self._event(self.db.execute(query, values).lastrowid, at, kind, row.fields)

    def _update(self, old: Known, row: Row, at: str) -> None:
        day = at[:10]
        if (old.source, old.last_seen, old.missed, old.card) != (self.id, day, False, row.card):
            query = (
                "UPDATE listings SET source = ?, last_seen = ?, missed = 0, card = ? WHERE id = ?"
            )
            self.db.execute(query, (self.id, day, row.card, old.id))
        if row.fields == old.fields and not old.gone_on:
            return
        changes = _changes(old.fields, row.fields)
        priced_on = day if "price" in changes else old.priced_on
        query = "UPDATE listings SET fields = ?, priced_on = ?, gone_on = NULL WHERE id = ?"
        self.db.execute(query, (_json(row.fields), priced_on, old.id))
        idle = TICKING | {"url"} if bare_link(old.fields) == bare_link(row.fields) else TICKING
        if old.gone_on or changes.keys() - idle:
            self._event(old.id, at, "back" if old.gone_on else "changed", row.fields, changes)

    def _miss(self, old: Known, absence: Absence, at: str) -> None:
        gone_on = at[:10] if old.missed or absence is Absence.GONE else None
        self.db.execute(
            "UPDATE listings SET missed = 1, gone_on = ? WHERE id = ?", (gone_on, old.id)
        )
        if gone_on:
            self._event(old.id, at, "gone", old.fields)

    def _event(
        self, listing: int | None, at: str, kind: str, fields: Listing, changes: object = None
    ) -> None:
        values = listing, at, kind, fields.get("price"), _json(changes) if changes else None
        self.db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", values)


def _changes(old: Listing, new: Listing) -> dict[str, list[str | None]]:
    pairs = {field: [old.get(field), new.get(field)] for field in {**old, **new}}
    return {field: pair for field, pair in pairs.items() if pair[0] != pair[1]}


def _is_restamped(pairs: list[tuple[Listing, Listing]]) -> bool:
    redated = sum("date" in old and old["date"] != new.get("date") for new, old in pairs)
    return redated >= max(ENOUGH_ROWS, RESTAMPED * len(pairs))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
