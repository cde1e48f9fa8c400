"""Records each read of a source as changes to its listings."""

import hashlib
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable

import msgspec
from msgspec.structs import astuple, replace

from stages import __version__
from stages.extract.page import Listing, value_of
from stages.history import health
from stages.history.clock import Calendar, days_between
from stages.history.comparison import (
    Comparison,
    StoredListing,
    changed_fields,
    has_new_status,
    is_repriced,
)
from stages.history.crawl_result import CrawlResult
from stages.history.health import SourceState
from stages.history.identity import lookup_keys, match
from stages.parse.countries import customs
from stages.parse.hosts import site_of
from stages.parse.withheld import redact
from stages.spec.columns import PAGE_FIGURES
from stages.spec.settings import Market, SiteSource, Source

COLUMNS = ", ".join(StoredListing.__struct_fields__)
PLACEHOLDERS = ", ".join("?" for _ in StoredListing.__struct_fields__)
# An edited URL is the same search if it loses or gains no more than this share of the listings.
SAME_SEARCH = 0.25
DAILY_SALES = 0.05  # of the listings; more than even a busy market sells in a day


class HistoryStore:
    """One source's part of the history. Only `compare` may be called from another thread."""

    def __init__(
        self,
        db: sqlite3.Connection,
        calendar: Calendar,
        source: Source,
        market: Market,
        configured: Collection[str],
    ) -> None:
        self.db, self.calendar, self.name = db, calendar, source.name
        self.country = market.country
        self.currency = market.currency or customs(market.country).currency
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
            elif name not in configured:
                self.retired[number] = msgspec.json.decode(state, type=SourceState)
        self._load()

    def _load(self) -> None:
        self.listed: dict[int, StoredListing] = {}
        # Gone listings and those of retired sources are indexed, so that a read takes no longer
        # as the history grows.
        self.unlisted: dict[int, StoredListing] = {}
        self.index: defaultdict[Hashable, set[int]] = defaultdict(set)
        for source in (self.id, *self.retired):
            for row in self.db.execute(
                f"SELECT {COLUMNS} FROM listings WHERE source = ?", [source]
            ):
                listing = StoredListing(*row)
                listing.fields = msgspec.json.decode(row[2])
                listing.details = msgspec.json.decode(row[-2]) if row[-2] else None
                self._file(listing)

    def _file(self, listing: StoredListing) -> None:
        if listing.source == self.id and not listing.gone_on:
            self.unlisted.pop(listing.id, None)
            self.listed[listing.id] = listing
        else:
            self.listed.pop(listing.id, None)
            self.unlisted[listing.id] = listing
            for key in lookup_keys(listing.fields):
                self.index[key].add(listing.id)

    def listings(self) -> list[StoredListing]:
        every = self.listed | self.unlisted
        return [every[number] for number in sorted(every) if every[number].source == self.id]

    def compare(self, rows: list[Listing]) -> Comparison:
        listed = [self.listed[number] for number in sorted(self.listed)]
        former = self._formerly_listed()
        keys = {key for row in rows for key in lookup_keys(row)} if self.index else set()
        numbers = {number for key in keys for number in self.index.get(key, ())}
        numbers = (numbers & self.unlisted.keys()) - {listing.id for listing in former}
        candidates = listed + former + [self.unlisted[n] for n in sorted(numbers, reverse=True)]
        renamed = {place for place, listing in enumerate(candidates) if listing.name_outdated}
        fields = [listing.fields for listing in candidates]
        pairs = match(rows, fields, len(listed) + len(former), renamed)

        known = {position: candidates[place] for position, place in pairs.items()}
        found = {listing.id for listing in known.values()}
        lost = Counter(listing.source for listing in former if listing.id not in found)
        predecessors = {
            listing.source
            for listing in former
            if listing.id in found and lost[listing.source] <= SAME_SEARCH * len(found)
        }
        listed += [listing for listing in former if listing.source in predecessors]
        missing = [listing for listing in listed if listing.id not in found]
        return Comparison(rows, known, missing, self.country, predecessors)

    def _formerly_listed(self) -> list[StoredListing]:
        """In a source's first days, what the site's retired sources last had on offer."""
        if not self.retired or self.state.days_read >= health.SETTLING_DAYS:
            return []
        return [listing for listing in self.unlisted.values() if not listing.gone_on]

    def record(self, result: CrawlResult, at: str) -> None:
        """Commit a read, whole or not at all."""
        if self.retired:
            self._load()  # Another source may have taken over some of their listings.
        if self.state.reader != self.reader:
            self._redact()
        comparison = self.compare(result.rows)
        day = self.calendar.day(at)
        ignored = health.reason_to_ignore(result, comparison, self.state, self.currency, day)
        self.state.failure = ignored or result.failure
        self.state.warnings = []
        with self.db:
            if not ignored:
                self._take_over(comparison, result)
                self.state.warnings = health.warnings_about(result, comparison)
                self._end_page_only(comparison)
                self._record_rows(result, comparison, at)
                for listing in comparison.missing:
                    self._record_absence(listing, result, at)
                health.note_read(result, self.state, at)
                self.state.first_read = self.state.first_read or self.calendar.now
                self.state.reader = self.reader
            self.save_state()

    def _redact(self) -> None:
        """Remove what an earlier release stored, though the feed had marked it as private."""
        with self.db:
            for listing in self.listings():
                if (fields := redact(listing.fields) or {}) != listing.fields:
                    self._save(replace(listing, fields=fields))

    def save_state(self) -> None:
        """Also commits."""
        with self.db:
            query = "UPDATE sources SET state = ? WHERE id = ?"
            self.db.execute(query, (_json(self.state), self.id))

    def _take_over(self, comparison: Comparison, result: CrawlResult) -> None:
        """When a URL is edited, the new source carries on where the old one stopped."""
        known = comparison.known.values()
        stock = len(self.listed) + len(self._formerly_listed())
        if len(comparison.arrivals()) <= SAME_SEARCH * stock:
            earlier = {listing.source for listing in known} & self.retired.keys()
            self.state.has_baseline |= any(self.retired[one].has_baseline for one in earlier)
        if not comparison.predecessors:
            return
        # A listing that is still offered lies outside the new search. If the listings' pages
        # cannot tell, a few are taken to have been sold, and more to lie outside.
        missing = {listing.id for listing in comparison.missing if listing.source != self.id}
        outside = missing & result.still_offered.keys()
        undecided = missing - outside - result.gone.keys()
        last_good = max(self.retired[source].last_good or "" for source in comparison.predecessors)
        days = days_between(self.calendar.day(last_good or self.calendar.now), self.calendar.today)
        if len(undecided) > max(2, DAILY_SALES * (days + 1) * len(known)):
            outside |= undecided
        comparison.missing = [one for one in comparison.missing if one.id not in outside]
        for number in outside:
            result.still_offered.pop(number, None)
        for listing in list(self.unlisted.values()):
            if listing.source in comparison.predecessors and listing.id not in outside:
                listing.source = self.id
                self._save(listing)

    def _end_page_only(self, comparison: Comparison) -> None:
        """Once most of the listings that the results hid are back, they hide none any more."""
        hidden = [listing for listing in comparison.missing if listing.page_only]
        if sum(listing.page_only for listing in comparison.known.values()) > len(hidden):
            for listing in hidden:
                listing.page_only = False
                self._save(listing)

    def _record_rows(self, result: CrawlResult, comparison: Comparison, at: str) -> None:
        reread = comparison.changed_readings(has_new_reader=self.state.reader != self.reader)
        vanished = comparison.vanished_fields()
        new = health.new_arrivals(result, comparison, self.state)
        if reread & {"name", "price"}:
            self._mark_outdated(comparison, reread, at)
        for position, row in enumerate(result.rows):
            if old := comparison.known.get(position):
                kept = {name: old.fields[name] for name in vanished if name in old.fields}
                listing = self._seen_again(old, kept | row, reread, at)
                listing.page_only = listing.name_outdated = False
            else:
                listing = self._arrived(row, "new" if position in new else "found", at)
            if row.get("url") in result.details:
                self._add_details(listing, result.details[row["url"]])
            if listing != old:
                self._save(listing)

    def _mark_outdated(self, comparison: Comparison, reread: set[str], at: str) -> None:
        """A listing that this read lacks, or shows without a price, meets the new reading later."""
        rows = {old.id: comparison.rows[position] for position, old in comparison.known.items()}
        for listing in [*self.listed.values(), *self.unlisted.values()]:
            before = replace(listing)
            listing.name_outdated |= "name" in reread and listing.id not in rows
            if "price" in reread and not self._has_price(rows.get(listing.id, {})):
                listing.price_outdated = True
            if listing.price_outdated and not before.price_outdated:
                self._event(listing.id, at, "reread", listing.fields | {"price": ""})
            if listing != before:
                self._save(listing)

    def _has_price(self, fields: Listing) -> bool:
        return bool(value_of("price", fields.get("price"), self.country))

    def _arrived(self, fields: Listing, kind: str, at: str) -> StoredListing:
        [(number,)] = self.db.execute("SELECT coalesce(max(id), 0) + 1 FROM listings")
        self._event(number, at, kind, fields)
        return StoredListing(number, self.id, fields, first_seen=at, priced_on=at, last_seen=at)

    def _seen_again(
        self, old: StoredListing, fields: Listing, reread: set[str], at: str
    ) -> StoredListing:
        """Record the events between the old fields and the new, and return the new listing."""
        changes = {} if fields == old.fields else changed_fields(old.fields, fields)
        if "date" in reread and changes.keys() == {"date"}:  # The feed dates every listing anew.
            fields, changes = old.fields, {}
        listing = replace(old, source=self.id, fields=fields, gone_on=None, missed_at=None)
        if old.last_seen[:10] != at[:10]:
            listing.last_seen = at
        if not (changes or old.gone_on or old.price_outdated):
            return listing

        corrected = set()
        is_moved = is_repriced(old.fields, fields, self.country)
        if (old.price_outdated or (is_moved and "price" in reread)) and self._has_price(fields):
            corrected.add("price")
            listing.price_outdated = False
        elif is_moved:
            listing.priced_on = at
        if "status" in reread and has_new_status(old.fields, fields, self.country):
            corrected.add("status")
        if corrected:
            corrections = {name: changes.pop(name) for name in sorted(corrected & changes.keys())}
            true_fields = old.fields | {name: fields.get(name, "") for name in corrected}
            self._event(old.id, at, "reread", true_fields, corrections)
        if changes or old.gone_on:
            self._event(old.id, at, "back" if old.gone_on else "changed", fields, changes)
        if changes or corrected or old.gone_on:
            # Its own page is read again. Until then, that page's figures may be out of date.
            facts = (old.details or {}).items()
            listing.details = {k: text for k, text in facts if k not in PAGE_FIGURES.values()}
            listing.details_due = 1
        return listing

    def _add_details(self, listing: StoredListing, page: Listing | None) -> None:
        """Keep what the listing's own page adds to its card. This is no event."""
        if page is None:
            listing.details_due += 1
            return
        card = listing.fields
        details = {name: text for name, text in page.items() if name not in card}
        if len(page.get("description", "")) > len(card.get("description", "")):
            details["description"] = page["description"]  # Cards cut it short.
        for name, column in PAGE_FIGURES.items():
            on_card, on_page = (value_of(name, one.get(name), self.country) for one in (card, page))
            if on_card and on_page and on_card != on_page:
                details[column] = page[name]
        listing.details, listing.details_due = details or listing.details, 0

    def _record_absence(self, listing: StoredListing, result: CrawlResult, at: str) -> None:
        if listing.id in result.still_offered:
            fields = listing.fields | result.still_offered[listing.id]
            if listing.price_outdated:  # Only its card can bring it up to date.
                listing = replace(listing, last_seen=at, missed_at=None)
            else:
                listing = self._seen_again(listing, fields, set(), at)
            self._save(replace(listing, page_only=True))
            return
        # A listing that was offered outside the results before may be so again.
        is_absent = result.is_complete() and not listing.page_only
        day = self.calendar.day(at)
        was_absent_before = listing.missed_at and self.calendar.day(listing.missed_at) != day
        if listing.id in result.gone or (is_absent and (result.is_export or was_absent_before)):
            fields = listing.fields | result.gone.get(listing.id, {})
            unknown_price = {"price": ""} if listing.price_outdated else {}
            self._event(listing.id, at, "gone", fields | unknown_price)
            self._save(replace(listing, fields=fields, gone_on=listing.missed_at or at))
        elif is_absent and not listing.missed_at:
            self._save(replace(listing, missed_at=at))

    def _save(self, listing: StoredListing) -> None:
        values = [_json(one) if isinstance(one, dict) else one for one in astuple(listing)]
        self.db.execute(f"REPLACE INTO listings ({COLUMNS}) VALUES ({PLACEHOLDERS})", values)
        self._file(listing)

    def _event(
        self, listing: int, at: str, kind: str, fields: Listing, changes: object = None
    ) -> None:
        price, status = fields.get("price") or None, fields.get("status") or None
        values = listing, at, kind, price, _json(changes) if changes else None, status
        self.db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
