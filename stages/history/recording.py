"""Records a read of a source as events of its listings.

An event is found (there before the source could see it), new, changed, gone, back, or reread
(its price or status is now read differently, which is no change in the market).
"""

from msgspec.structs import replace

from stages.extract.page import Listing, value_of
from stages.history import plausibility
from stages.history.clock import days_between
from stages.history.comparison import (
    Comparison,
    changed_fields,
    compare,
    has_new_status,
    is_repriced,
)
from stages.history.crawl_result import CrawlResult
from stages.history.edited_urls import take_over
from stages.history.store import HistoryStore, StoredListing
from stages.parse.withheld import redact
from stages.spec.columns import PAGE_FIGURES


def record(store: HistoryStore, result: CrawlResult, at: str) -> None:
    """Commit a read, whole or not at all."""
    state = store.state
    if store.retired:
        store.load()  # Another source may have taken over some of their listings.
    if state.reader != store.reader:
        _remove_private_fields(store)
    comparison = compare(store, result.rows)
    ignored = plausibility.reason_to_ignore(result, comparison, store, store.calendar.day(at))
    state.failure, state.warnings = ignored or result.failure, []
    if not ignored:
        if state.first_read and state.reader != store.reader and not result.is_export:
            state.has_baseline = False  # The new reader may get further through the pages.
        outside = take_over(store, list(comparison.known.values()), result)
        comparison.missing = [one for one in comparison.missing if one.id not in outside]
        for number in outside:
            result.still_offered.pop(number, None)
        state.warnings = plausibility.warnings_about(result, comparison)
        _Recorder(store, result, comparison, at).run()
        plausibility.note_read(result, state, at)
        state.first_read, state.reader = state.first_read or store.calendar.now, store.reader
    store.commit()


def _remove_private_fields(store: HistoryStore) -> None:
    """An earlier release may have stored what a feed marks as not for display."""
    for listing in store.listings():
        if (fields := redact(listing.fields) or {}) != listing.fields:
            store.save(replace(listing, fields=fields))


class _Recorder:
    def __init__(
        self, store: HistoryStore, result: CrawlResult, comparison: Comparison, at: str
    ) -> None:
        self.store, self.result, self.comparison, self.at = store, result, comparison, at
        self.country = store.market.country
        state, day = store.state, store.calendar.day
        days_unread = days_between(day(state.last_good or at), day(at))
        self.reread = comparison.changed_readings(state.reader != store.reader, days_unread)
        # Format 1, which noted no reader, mixed up the badges of cards and of own pages.
        if state.first_read and not state.reader:
            self.reread.add("status")

    def run(self) -> None:
        known, missing = self.comparison.known, self.comparison.missing
        if self.reread & {"name", "price"}:
            self._mark_outdated()
        # Once most of the listings that the results hid are back, the rest are really missing.
        hidden = [listing for listing in missing if listing.page_only]
        if sum(listing.page_only for listing in known.values()) > len(hidden):
            for listing in hidden:
                listing.page_only = False
                self.store.save(listing)
        self._record_rows()
        for listing in missing:
            self._record_absence(listing)

    def _mark_outdated(self) -> None:
        """After a source-wide change of names or prices, mark the listings not yet updated."""
        rows = {old.id: self.result.rows[place] for place, old in self.comparison.known.items()}
        for listing in [*self.store.listed.values(), *self.store.unlisted.values()]:
            listing.name_outdated |= "name" in self.reread and listing.id not in rows
            lacks_new_price = "price" in self.reread and not self._price(rows.get(listing.id, {}))
            if lacks_new_price and not listing.price_outdated:
                listing.price_outdated = True
                self.store.add_event(listing.id, self.at, "reread", listing.fields | {"price": ""})
            self.store.save(listing)

    def _record_rows(self) -> None:
        vanished = self.comparison.vanished_fields()
        new = plausibility.new_arrivals(self.result, self.comparison, self.store.state)
        for position, row in enumerate(self.result.rows):
            if stored := self.comparison.known.get(position):
                kept = {name: stored.fields[name] for name in vanished if name in stored.fields}
                listing = self._seen_again(stored, kept | row)
                listing.page_only = listing.name_outdated = False
            else:
                stored = self.store.add(row, "new" if position in new else "found", self.at)
                listing = replace(stored)
            if row.get("url") in self.result.details:
                self._add_details(listing, self.result.details[row["url"]])
            if listing != stored:
                self.store.save(listing)

    def _seen_again(self, old: StoredListing, fields: Listing) -> StoredListing:
        """Record the events between the old fields and the new, and return the new listing."""
        changes = changed_fields(old.fields, fields)
        if "date" in self.reread and changes.keys() == {"date"}:  # The feed dates everything anew.
            fields, changes = old.fields, {}
        listing = replace(old, source=self.store.id, fields=fields, gone_on=None, missed_at=None)
        if old.last_seen[:10] != self.at[:10]:
            listing.last_seen = self.at
        if not (changes or old.gone_on or old.price_outdated):
            return listing

        corrected = []
        is_moved = is_repriced(old.fields, fields, self.country)
        if self._price(fields) and (old.price_outdated or (is_moved and "price" in self.reread)):
            corrected.append("price")
            listing.price_outdated = False
        elif is_moved:
            listing.priced_on = self.at
        if "status" in self.reread and has_new_status(old.fields, fields, self.country):
            corrected.append("status")
        if corrected:
            corrections = {name: changes.pop(name) for name in corrected if name in changes}
            true_fields = old.fields | {name: fields.get(name, "") for name in corrected}
            self.store.add_event(old.id, self.at, "reread", true_fields, corrections)
        if changes or old.gone_on:
            kind = "back" if old.gone_on else "changed"
            self.store.add_event(old.id, self.at, kind, fields, changes)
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

    def _record_absence(self, listing: StoredListing) -> None:
        result, day = self.result, self.store.calendar.day
        if listing.id in result.still_offered:
            if not listing.price_outdated:  # Otherwise only its card can bring it up to date.
                fields = listing.fields | result.still_offered[listing.id]
                listing = self._seen_again(listing, fields)
            self.store.save(replace(listing, last_seen=self.at, missed_at=None, page_only=True))
            return
        # A listing that was offered outside the results before may be so again.
        is_absent = result.is_complete() and not listing.page_only
        was_absent_before = listing.missed_at and day(listing.missed_at) != day(self.at)
        if listing.id in result.gone or (is_absent and (result.is_export or was_absent_before)):
            fields = listing.fields | result.gone.get(listing.id, {})
            unknown_price = {"price": ""} if listing.price_outdated else {}
            self.store.add_event(listing.id, self.at, "gone", fields | unknown_price)
            self.store.save(replace(listing, fields=fields, gone_on=listing.missed_at or self.at))
        elif is_absent and not listing.missed_at:
            self.store.save(replace(listing, missed_at=self.at))

    def _price(self, fields: Listing) -> float | None:
        return value_of("price", fields.get("price"), self.country)
