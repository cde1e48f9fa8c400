"""One source's rows in history.sqlite: its state, its listings and their events."""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import astuple

from stages import __version__
from stages.extract.page import Listing
from stages.history.clock import Calendar
from stages.history.identity import lookup_keys
from stages.parse.hosts import site_of
from stages.spec.layout import SourceLayout
from stages.spec.secrets import source_name
from stages.spec.settings import Market, SiteSource, Source

Changes = dict[str, list[str | None]]  # field -> its old and new text


class SourceState(Struct):
    """How a source's reads have gone. Times are as the clock showed them."""

    first_read: str | None = None  # the run in which it first gave listings
    last_good: str | None = None
    last_complete: str | None = None
    days_read: int = 0  # on how many days it was read without failing
    stock: int = 0  # how many listings its last complete read had
    has_baseline: bool = False  # whether the whole stock has been seen, so that any arrival is new
    reach: int = 0  # until then, how many results from the top have been seen
    smaller_on: list[str] = []  # the days in a row on which it was much smaller
    reader: str | None = None  # a digest of the settings and the version that read it
    failure: str | None = None
    warnings: list[str] = []
    # Only for exports:
    layout: SourceLayout = field(default_factory=SourceLayout)
    export_days: list[str] = []
    file_versions: list[int] = []  # when its files were last written
    was_current: bool = False  # whether any run found it up to date, unlike an archive


class StoredListing(Struct):
    """A row of the table `listings`."""

    id: int
    source: int
    fields: Listing  # its card, as last seen
    first_seen: str
    priced_on: str
    last_seen: str
    gone_on: str | None = None
    missed_at: str | None = None  # the first complete read that lacked it
    page_only: bool = False  # the results lack it, but its own page still offers it
    name_outdated: bool = False  # it was last seen before the source changed all links
    price_outdated: bool = False  # its price is from before the source changed all prices
    details: Listing | None = None  # what its own page adds to its card
    details_due: int = 1  # 0 once that page is read; else 1, plus the failed attempts


COLUMNS = ", ".join(StoredListing.__struct_fields__)
PLACEHOLDERS = ", ".join("?" for _ in StoredListing.__struct_fields__)


class HistoryStore:
    """Holds the listings in memory too, so that other threads can look at them."""

    def __init__(
        self,
        db: sqlite3.Connection,
        calendar: Calendar,
        source: Source,
        market: Market,
        configured: Collection[str],
    ) -> None:
        self.db, self.calendar, self.name, self.market = db, calendar, source.name, market
        columns = None if isinstance(source, SiteSource) else source.columns
        reader = _json([__version__, source.selectors, source.parser, columns])
        self.reader = hashlib.sha256(reader.encode()).hexdigest()[:16]

        site = "{}:{}".format(*site_of(self.name)) if site_of(self.name)[0] else self.name
        with db:
            if isinstance(source, SiteSource):  # Format 1 named a site by its whole URL.
                rename = "UPDATE OR IGNORE sources SET name = :name WHERE name = :url"
                db.execute(rename, {"name": self.name, "url": source.url})
            db.execute("INSERT OR IGNORE INTO sources VALUES (NULL, ?, ?, '{}')", (self.name, site))
        # The site's sources that are no longer configured, as after an edit of the URL.
        self.retired: dict[int, SourceState] = {}
        query = "SELECT id, name, state FROM sources WHERE site = ? OR name = ?"
        for number, name, state in db.execute(query, (site, self.name)):
            if name == self.name:
                self.id, self.state = number, msgspec.json.decode(state, type=SourceState)
            elif source_name(name) not in configured:  # Its row may not be renamed yet.
                self.retired[number] = msgspec.json.decode(state, type=SourceState)
        self.load()

    def load(self) -> None:
        self.listed: dict[int, StoredListing] = {}
        self.unlisted: dict[int, StoredListing] = {}  # gone, or of a retired source
        self.index: defaultdict[Hashable, set[int]] = defaultdict(set)  # of the unlisted
        query = f"SELECT {COLUMNS} FROM listings WHERE source = ?"
        for source in (self.id, *self.retired):
            for number, owner, fields, *rest, details, due in self.db.execute(query, [source]):
                card, page = msgspec.json.decode(fields), msgspec.json.decode(details or "null")
                values: list[Any] = [number, owner, card, *rest, page, due]
                self._keep(StoredListing(*values))

    def listings(self) -> list[StoredListing]:
        every = self.listed | self.unlisted
        return [every[number] for number in sorted(every) if every[number].source == self.id]

    def unlisted_like(self, rows: Iterable[Listing]) -> list[StoredListing]:
        """Those that a row may be, newest first. The index keeps a long history quick."""
        keys = {key for row in rows for key in lookup_keys(row)} if self.index else set()
        numbers = {number for key in keys for number in self.index.get(key, ())}
        return [self.unlisted[n] for n in sorted(numbers, reverse=True) if n in self.unlisted]

    def add(self, fields: Listing, kind: str, at: str) -> StoredListing:
        [(number,)] = self.db.execute("SELECT coalesce(max(id), 0) + 1 FROM listings")
        listing = StoredListing(number, self.id, fields, first_seen=at, priced_on=at, last_seen=at)
        self.save(listing)
        self.add_event(number, at, kind, fields)
        return listing

    def save(self, listing: StoredListing) -> None:
        values = [_json(one) if isinstance(one, dict) else one for one in astuple(listing)]
        self.db.execute(f"REPLACE INTO listings ({COLUMNS}) VALUES ({PLACEHOLDERS})", values)
        self._keep(listing)

    def _keep(self, listing: StoredListing) -> None:
        if listing.source == self.id and not listing.gone_on:
            self.unlisted.pop(listing.id, None)
            self.listed[listing.id] = listing
        else:
            self.listed.pop(listing.id, None)
            self.unlisted[listing.id] = listing
            for key in lookup_keys(listing.fields):
                self.index[key].add(listing.id)

    def add_event(
        self, listing: int, at: str, kind: str, fields: Listing, changes: Changes | None = None
    ) -> None:
        price, status = fields.get("price") or None, fields.get("status") or None
        values = listing, at, kind, price, _json(changes) if changes else None, status
        self.db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)

    def commit(self) -> None:
        """Write the state, and with it all that was saved since the last commit."""
        self.db.execute("UPDATE sources SET state = ? WHERE id = ?", (_json(self.state), self.id))
        self.db.commit()


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
