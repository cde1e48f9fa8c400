"""Tells which of today's rows are listings already on record."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from stages.extract.page import Listing, value_of

Key = Callable[[Listing], Hashable | None]
Test = Callable[[Listing, Listing], bool]

LASTING = ("title", "address", "area", "rooms", "bedrooms", "floor", "latitude", "longitude")
RENAMED = 0.8  # of all listings must be found again, before their figures alone are trusted


def match(rows: Sequence[Listing], known: Sequence[Listing], listed: int) -> dict[int, int]:
    """Map positions in `rows` to positions in `known`, whose first `listed` are still listed."""
    pairs: dict[int, int] = {}
    _pair(rows, known, lambda row: frozenset(row.items()), _always, pairs)
    if len(pairs) == len(rows):
        return pairs
    shared = _shared_links(rows) | _shared_links(known[:listed])  # as by the units of a block
    steady = steady_links(rows) | steady_links(known[:listed])
    # From the surest evidence to the weakest.
    evidence: list[tuple[Key, Test]] = [
        (lambda row: row.get("id") and (row["id"], row.get("url"), _lasting(row)), _always),
        (lambda row: _whereabouts(row) and (row.get("url"), _lasting(row)), _always),
        (lambda row: row.get("id"), _not_another_home),
        (lambda row: None if row.get("url") in shared else row.get("url"), _link_not_reused),
        (lambda row: "url" in row and (bare_link(row), _content(row)), _same_reference),
        (lambda row: None if row.get("url") in shared else steady.get(row.get("url")), _same_home),
        (lambda row: "url" not in row and _lasting(row), _same_reference),
    ]
    for key, compatible in evidence:
        _pair(rows, known, key, compatible, pairs)
    if len(pairs) < min(len(rows), listed) / 2:  # a redesign can rename every listing at once
        _pair(rows, known[:listed], _content, _always, pairs)
        by_figures = dict(pairs)
        _pair(rows, known[:listed], _figures, _same_size, by_figures)
        if len(by_figures) > RENAMED * max(len(rows), listed):  # chance pairs only a few
            return by_figures
    return pairs


def bare_link(row: Listing) -> str:
    return row.get("url", "").partition("?")[0]


def steady_links(rows: Sequence[Listing]) -> dict[str | None, str]:
    """Each link with only those parameters that tell it from the others.

    The rest tell of the visit: its time, its session, or the card's place on the page.
    """
    by_path: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
    for url in filter(None, (row.get("url") for row in rows)):
        path, _, query = url.partition("?")
        by_path[path][url] = set(query.split("&"))
    steady: dict[str | None, str] = {}
    for path, queries in by_path.items():
        common = set.intersection(*queries.values())
        steady |= {url: "&".join([path, *sorted(own - common)]) for url, own in queries.items()}
    return steady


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
    return not _differ(row, old, "id")


def _same_size(row: Listing, old: Listing) -> bool:
    """By the values that both state, since a redesign may spell them anew."""
    sizes = ((_number(row, name), _number(old, name)) for name in ("area", "rooms", "bedrooms"))
    return all(new == known or None in (new, known) for new, known in sizes)


def _same_home(row: Listing, old: Listing) -> bool:
    both_have_an_area = "area" in row and "area" in old
    return both_have_an_area and not _differ(row, old, "address") and _same_size(row, old)


def _link_not_reused(row: Listing, old: Listing) -> bool:
    return _same_reference(row, old) or _same_home(row, old)


def _not_another_home(row: Listing, old: Listing) -> bool:
    """An id can be a mere row number, which passes to another home when a row is deleted."""
    has_moved = _differ(row, old, "url") or _differ(row, old, "address")
    return not has_moved or _same_size(row, old)


def _differ(row: Listing, old: Listing, name: str) -> bool:
    return name in row and name in old and row[name] != old[name]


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


def _figures(row: Listing) -> Hashable | None:
    figures = _number(row, "price"), _number(row, "area")
    return figures if all(figures) else None


def _number(row: Listing, name: str) -> float | None:
    return value_of(name, row.get(name), None)
