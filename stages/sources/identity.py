"""Tells which of today's rows are listings already on record."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from stages.extract.page import Listing

Key = Callable[[Listing], Hashable | None]
Test = Callable[[Listing, Listing], bool]

LASTING = ("title", "address", "area", "rooms", "bedrooms", "floor", "latitude", "longitude")


def match(rows: Sequence[Listing], known: Sequence[Listing], listed: int) -> dict[int, int]:
    """Map positions in `rows` to positions in `known`, whose first `listed` are still listed."""
    shared = _shared_links(rows) | _shared_links(known[:listed])  # as by the units of a block
    # From the surest evidence to the weakest.
    evidence: list[tuple[Key, Test]] = [
        (lambda row: frozenset(row.items()), _always),
        (lambda row: row.get("id") and (row["id"], row.get("url"), _lasting(row)), _always),
        (lambda row: _whereabouts(row) and (row.get("url"), _lasting(row)), _always),
        (lambda row: row.get("id"), _not_another_home),
        (lambda row: None if row.get("url") in shared else row.get("url"), _same_reference),
        (lambda row: "url" in row and (bare_link(row), _content(row)), _same_reference),
        (lambda row: "url" not in row and _lasting(row), _same_reference),
    ]
    pairs: dict[int, int] = {}
    for key, compatible in evidence:
        _pair(rows, known, key, compatible, pairs)
    if len(pairs) < min(len(rows), listed) / 2:  # a redesign can rename every listing at once
        _pair(rows, known[:listed], _content, _always, pairs)
    return pairs


def bare_link(row: Listing) -> str:
    """Without its query, which on many sites tells of the visit: its time, or the card's place."""
    return row.get("url", "").partition("?")[0]


def _pair(
    rows: Sequence[Listing],
    known: Sequence[Listing],
    key: Key,
    compatible: Test,
    pairs: dict[int, int],
) -> None:
    if len(pairs) == len(rows):
        return
    taken = set(pairs.values())
    waiting = defaultdict(list)
    for position in reversed(range(len(known))):
        if position not in taken and (value := key(known[position])):
            waiting[value].append(position)
    for position, row in enumerate(rows):
        candidates = None if position in pairs else waiting.get(key(row))
        if candidates and compatible(row, known[candidates[-1]]):
            pairs[position] = candidates.pop()


def _same_reference(row: Listing, old: Listing) -> bool:
    return "id" not in row or "id" not in old or row["id"] == old["id"]


def _not_another_home(row: Listing, old: Listing) -> bool:
    """An id can be a mere row number, which passes to another home when a row is deleted."""
    differs = {name for name in ("url", *LASTING) if row.get(name) != old.get(name)}
    differs &= row.keys() & old.keys()
    return "area" not in differs or not differs & {"url", "address"}


def _always(row: Listing, old: Listing) -> bool:
    return True


def _shared_links(listings: Sequence[Listing]) -> set[str | None]:
    counts = Counter(listing.get("url") for listing in listings)
    return {link for link, count in counts.items() if count > 1}


def _whereabouts(row: Listing) -> str | None:
    return row.get("url") or row.get("address")


def _lasting(row: Listing) -> Hashable:
    return tuple(map(row.get, LASTING))


def _content(row: Listing) -> Hashable:
    return row.get("price"), _lasting(row)
