"""Tells which of today's rows are listings already on record."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

from stages.extract.page import Listing, value_of

Key = Callable[[Listing], Hashable | None]
Test = Callable[[Listing, Listing], bool]

STABLE_FIELDS = ("title", "address", "area", "rooms", "bedrooms", "floor", "latitude", "longitude")
SIZES = ("area", "rooms", "bedrooms")
# Chance gives few new listings an old one's price and size. If this share has them, they are the
# old listings under new names.
RENAMED_SHARE = 0.6
LARGEST_PRICE_STEP = 0.2  # sellers rarely change a price by more at once


def match(
    rows: Sequence[Listing], known: Sequence[Listing], listed: int, renamed: Collection[int] = ()
) -> dict[int, int]:
    """Map positions in `rows` to positions in `known`, whose first `listed` are still listed.

    `renamed` are the positions in `known` of listings last seen before a redesign.
    """
    matcher = _Matcher(rows, known)
    everything = range(len(known))
    matcher.pair(everything, lambda row: frozenset(row.items()))
    if len(matcher.pairs) == len(rows):
        return matcher.pairs
    shared = _shared_links(rows) | _shared_links(known[:listed])
    stable = _stable_links(rows) | _stable_links(known[:listed])

    def own_link(row: Listing) -> str | None:
        return None if row.get("url") in shared else row.get("url")

    # From the surest evidence to the weakest.
    matcher.pair(everything, _reference_link_and_facts)
    matcher.pair(everything, _link_and_facts)
    matcher.pair(everything, lambda row: row.get("id"), _is_not_another_home)
    matcher.pair(everything, own_link, _is_link_not_reused)
    matcher.pair(everything, _bare_link_and_content, _has_same_reference)
    matcher.pair(everything, lambda row: stable.get(own_link(row)), _is_same_home)
    matcher.pair(everything, _facts_if_unlinked, _has_same_reference)
    matcher.pair(everything, _main_facts_if_unlinked, _has_no_other_facts)

    if len(matcher.pairs) < min(len(rows), listed) / 2:  # A redesign can rename every listing.
        matcher.pair(range(listed), _content)
        by_name = dict(matcher.pairs)
        matcher.pair_by_figures(range(listed))
        unpaired = min(len(rows), listed) - len(by_name)
        if len(matcher.pairs) - len(by_name) < RENAMED_SHARE * unpaired and unpaired > len(by_name):
            return by_name
        renamed = everything
    if renamed:
        # A gone listing does not come back in place of its own relisting.
        relisted = set(map(_facts, known[:listed]))
        renamed = [one for one in renamed if one < listed or _facts(known[one]) not in relisted]
        matcher.pair_by_figures(renamed)
        matcher.pair(renamed, lambda row: _number(row, "area"), _is_same_size_and_near_in_price)
    return matcher.pairs


class _Matcher:
    def __init__(self, rows: Sequence[Listing], known: Sequence[Listing]) -> None:
        self.rows, self.known = rows, known
        self.pairs: dict[int, int] = {}

    def pair(self, places: Iterable[int], key: Key, is_compatible: Test | None = None) -> None:
        """Pair each unpaired row with the first free listing in `places` that has its key."""
        if len(self.pairs) == len(self.rows):
            return
        waiting = defaultdict(list)
        for place in sorted(set(places) - set(self.pairs.values()), reverse=True):
            if value := key(self.known[place]):
                waiting[value].append(place)
        for position, row in enumerate(self.rows):
            free = None if position in self.pairs else waiting.get(key(row))
            if free and (not is_compatible or is_compatible(row, self.known[free[-1]])):
                self.pairs[position] = free.pop()

    def pair_by_figures(self, places: Collection[int]) -> None:
        self.pair(places, _address_and_area, _is_same_size)
        self.pair(places, _price_and_area, _is_same_size)


def lookup_keys(row: Listing) -> list[Hashable]:
    """A gone listing can match a row only if they share one of these keys."""
    facts = _main_facts_if_unlinked(row) or _facts(row)
    return [*filter(None, (row.get("id"), row.get("url"))), facts]


def name_of(row: Listing) -> Hashable:
    """What the source calls a listing."""
    return (row.get("id"), bare_link(row)) if "id" in row or "url" in row else _facts(row)


def bare_link(row: Listing) -> str:
    return row.get("url", "").partition("?")[0]


def _shared_links(listings: Iterable[Listing]) -> set[str | None]:
    """The links of more than one listing, such as those of the units in a new building."""
    counts = Counter(listing.get("url") for listing in listings)
    return {link for link, count in counts.items() if count > 1}


def _stable_links(rows: Sequence[Listing]) -> dict[str | None, str]:
    """Each link with only the parameters that tell it from others, so without a session's."""
    by_path: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
    for url in filter(None, (row.get("url") for row in rows)):
        path, _, query = url.partition("?")
        by_path[path][url] = set(query.split("&"))
    stable: dict[str | None, str] = {}
    for path, queries in by_path.items():
        common = set.intersection(*queries.values())
        stable |= {url: "&".join([path, *sorted(own - common)]) for url, own in queries.items()}
    return stable


# The keys by which rows are matched. A key is None for a row that lacks the fields for it.


def _facts(row: Listing) -> Hashable:
    return tuple(map(row.get, STABLE_FIELDS))


def _content(row: Listing) -> Hashable:
    return row.get("price"), _facts(row)


def _reference_link_and_facts(row: Listing) -> Hashable | None:
    return (row["id"], row.get("url"), _facts(row)) if "id" in row else None


def _link_and_facts(row: Listing) -> Hashable | None:
    return (row.get("url"), _facts(row)) if "url" in row or "address" in row else None


def _bare_link_and_content(row: Listing) -> Hashable | None:
    return (bare_link(row), _content(row)) if "url" in row else None


def _facts_if_unlinked(row: Listing) -> Hashable | None:
    return None if "url" in row else _facts(row)


def _main_facts_if_unlinked(row: Listing) -> Hashable | None:
    key = row.get("title"), row.get("address"), row.get("area")
    return key if "url" not in row and key.count(None) <= 1 else None


def _address_and_area(row: Listing) -> Hashable | None:
    """Only an address with a house number, since many homes share a district and an area."""
    key = row.get("address", ""), _number(row, "area")
    return key if all(key) and any(map(str.isdigit, key[0])) else None


def _price_and_area(row: Listing) -> Hashable | None:
    key = _number(row, "price"), _number(row, "area")
    return key if all(key) else None


# Tests of a row and a listing that have the same key.


def _has_same_reference(row: Listing, old: Listing) -> bool:
    return not _differ(row, old, "id")


def _has_no_other_facts(row: Listing, old: Listing) -> bool:
    """Either may lack facts that the other has, as when a field vanished for a day."""
    return not any(_differ(row, old, name) for name in ("id", *STABLE_FIELDS))


def _is_same_size(row: Listing, old: Listing) -> bool:
    """By the values that both state, since a redesign may spell them differently."""
    sizes = ((_number(row, name), _number(old, name)) for name in SIZES)
    return all(new == known or None in (new, known) for new, known in sizes)


def _is_same_size_and_near_in_price(row: Listing, old: Listing) -> bool:
    new, known = _number(row, "price"), _number(old, "price")
    is_near = bool(new and known and abs(new - known) <= LARGEST_PRICE_STEP * known)
    return is_near and _is_same_home(row, old)


def _is_same_home(row: Listing, old: Listing) -> bool:
    both_have_an_area = "area" in row and "area" in old
    return both_have_an_area and not _differ(row, old, "address") and _is_same_size(row, old)


def _is_link_not_reused(row: Listing, old: Listing) -> bool:
    return _has_same_reference(row, old) or _is_same_home(row, old)


def _is_not_another_home(row: Listing, old: Listing) -> bool:
    """An id can be a mere row number, which passes to another home when a row is deleted."""
    has_moved = _differ(row, old, "url") or _differ(row, old, "address")
    return not has_moved or _is_same_size(row, old)


def _differ(row: Listing, old: Listing, name: str) -> bool:
    return name in row and name in old and row[name] != old[name]


def _number(row: Listing, name: str) -> float | None:
    return value_of(name, row.get(name), None)
