"""Tells which of today's rows are listings already on record."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from stages.extract.page import Listing

Key = Callable[[Listing], Hashable | None]

NAMES = ("id", "url")
LASTING = ("title", "address", "area", "rooms", "bedrooms", "floor", "latitude", "longitude")


def match(rows: Sequence[Listing], known: Sequence[Listing], listed: int) -> dict[int, int]:
    """Map positions in `rows` to positions in `known`, whose first `listed` are still listed."""
    pairs: dict[int, int] = {}
    # From the surest evidence to the weakest. The first tells apart units that share a name.
    keys: list[Key] = [
        _everything,
        lambda row: row.get("id") and (row["id"], row.get("url"), _lasting(row)),
        lambda row: row.get("id"),
        lambda row: row.get("url") and (row["url"], _lasting(row)),
        lambda row: row.get("url"),
        lambda row: row.get("url") and (row["url"].partition("?")[0], _content(row)),
        lambda row: None if row.keys() & NAMES else _lasting(row),
    ]
    for key in keys:
        _pair(rows, known, key, pairs, _same_reference)
    if len(pairs) < min(len(rows), listed) / 2:
        # A redesign can rename every listing at once.
        _pair(rows, known[:listed], _content, pairs, lambda *_: True)
    return pairs


def _pair(
    rows: Sequence[Listing],
    known: Sequence[Listing],
    key: Key,
    pairs: dict[int, int],
    compatible: Callable[[Listing, Listing], bool],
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


def _everything(row: Listing) -> Hashable:
    return frozenset(row.items())


def _lasting(row: Listing) -> Hashable:
    return tuple(map(row.get, LASTING))


def _content(row: Listing) -> Hashable:
    return row.get("price"), _lasting(row)
