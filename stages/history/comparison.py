"""Compares a read with the record: what is known, what is missing, and what changed everywhere."""

from collections import Counter
from collections.abc import Callable, Hashable

from msgspec import Struct

from stages.extract.page import Listing, value_of
from stages.history.edited_urls import formerly_listed, predecessors
from stages.history.identity import bare_link, match, name_of
from stages.history.store import Changes, HistoryStore, StoredListing
from stages.parse import meanings
from stages.parse.cells import read_cell

# Markets move a few listings a day. A change to this share at once is a change of reading.
NEARLY_ALL = 0.8
# Right after new selectors or a new FairAsk, a smaller share is enough to suspect the reading.
MANY = 1 / 3
SHORT_PAUSE_DAYS = 14  # in a longer pause between reads, that many prices may really change
FEWEST_FOR_A_SHARE = 5  # listings; fewer may all change on one day by chance
SELF_CHANGING = {"days_on_market", "updated"}  # fields that change every day, which is no event
ONLY_AS_SHOWN = {"price", "sold_price", "status"}  # fields whose old value is never kept


class Comparison(Struct):
    rows: list[Listing]
    known: dict[int, StoredListing]  # by position in `rows`
    missing: list[StoredListing]  # listed until now, and not among the rows
    country: str | None

    def arrivals(self) -> list[int]:
        return [position for position in range(len(self.rows)) if position not in self.known]

    def _pairs(self) -> list[tuple[Listing, Listing]]:
        """The old and new fields of the listings that both the record and the read have."""
        return [(old.fields, self.rows[position]) for position, old in self.known.items()]

    def changed_readings(self, has_new_reader: bool, days_unread: int) -> set[str]:
        """Which of price, status, date and name changed on too many listings to be real."""
        pairs = self._pairs()
        priced = [(old, new) for old, new in pairs if "price" in old and "price" in new]
        counts = {
            "price": sum(is_repriced(old, new, self.country) for old, new in priced),
            "status": sum(has_new_status(old, new, self.country) for old, new in pairs),
            "date": sum("date" in old and old["date"] != new.get("date") for old, new in pairs),
            "name": sum(name_of(old) != name_of(new) for old, new in pairs),
        }
        share = MANY if has_new_reader and days_unread <= SHORT_PAUSE_DAYS else NEARLY_ALL
        return {
            aspect
            for aspect, count in counts.items()
            if count >= max(FEWEST_FOR_A_SHARE, share * len(priced if aspect == "price" else pairs))
        }

    def other_currency(self) -> tuple[str, str] | None:
        """The old and the new currency, if nearly every price is now in another."""
        priced = [(old, new) for old, new in self._pairs() if "price" in old and "price" in new]
        switches: Counter[tuple[str, str]] = Counter()
        for old, new in priced:
            if (old["price"], old.get("currency")) != (new["price"], new.get("currency")):
                before, now = _currency(old, self.country), _currency(new, self.country)
                if before and now and before != now:
                    switches[before, now] += 1
        return next((pair for pair, n in switches.items() if n >= NEARLY_ALL * len(priced)), None)

    def vanished_fields(self) -> dict[str, float]:
        """The fields that no row has any more, with the share of known listings that had them."""
        if len(self.known) < FEWEST_FOR_A_SHARE:
            return {}
        present = set().union(*self.rows)
        counts = Counter(
            name
            for old in self.known.values()
            for name in old.fields.keys() - present - ONLY_AS_SHOWN
            if name not in (old.details or ())
        )
        return {name: counts[name] / len(self.known) for name in sorted(counts)}


def compare(store: HistoryStore, rows: list[Listing]) -> Comparison:
    listed = [store.listed[number] for number in sorted(store.listed)]
    former = formerly_listed(store)
    others = [listing for listing in store.unlisted_like(rows) if listing.gone_on or not former]
    candidates = listed + former + others
    renamed = {place for place, listing in enumerate(candidates) if listing.name_outdated}
    fields = [listing.fields for listing in candidates]
    pairs = match(rows, fields, len(listed) + len(former), renamed)

    known = {position: candidates[place] for position, place in pairs.items()}
    found = {listing.id for listing in known.values()}
    same_search = predecessors(former, found)
    expected = listed + [listing for listing in former if listing.source in same_search]
    missing = [listing for listing in expected if listing.id not in found]
    return Comparison(rows, known, missing, store.market.country)


def changed_fields(old: Listing, new: Listing) -> Changes:
    """Each field's old and new text, leaving out what changes by itself."""
    if old == new:
        return {}
    ignored = SELF_CHANGING | ({"url"} if bare_link(old) == bare_link(new) else set())
    return {
        name: [old.get(name), new.get(name)]
        for name in {**old, **new}
        if name not in ignored and old.get(name) != new.get(name)
    }


def is_repriced(old: Listing, new: Listing, country: str | None) -> bool:
    """Whether the amount differs, and not only its spelling."""
    return _differs(old.get("price"), new.get("price"), lambda t: value_of("price", t, country))


def has_new_status(old: Listing, new: Listing, country: str | None) -> bool:
    return _differs(old.get("status"), new.get("status"), lambda text: status_of(text, country))


def status_of(text: str | None, country: str | None) -> str:
    """active, pending, sold or withdrawn. A listing without a known badge is active."""
    return meanings.status(text, country) or "active" if text else "active"


def _differs(old: str | None, new: str | None, meaning: Callable[[str | None], Hashable]) -> bool:
    return old != new and meaning(old) != meaning(new)


def _currency(listing: Listing, country: str | None) -> str | None:
    if "currency" in listing:
        return meanings.currency(listing["currency"], country)
    amount = read_cell("price", listing["price"], country).quantity
    return amount.unit if amount else None
