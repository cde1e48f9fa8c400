"""Which record is about which listing."""

from collections import Counter
from collections.abc import Hashable, Iterator

from stages.extract.links import place, references_in
from stages.extract.page import Find

Pair = tuple[Find, Find]  # a listing and its record

_SURE = ("url", "reference")


def pairs_of(listings: list[Find], records: list[Find], country: str | None) -> Iterator[Pair]:
    """Each listing with the record that shares its surest key, if nothing else has that key."""
    index: dict[tuple[str, Hashable], Find | None] = {}
    for record in records:
        for key in _keys(record, country, is_record=True):
            first = index.setdefault(key, record)
            if first and first is not record and not _is_repeat(first, record):
                index[key] = None
    keys = [list(_keys(listing, country, is_record=False)) for listing in listings]
    uses = Counter(key for own in keys for key in set(own))
    for listing, own in zip(listings, keys, strict=True):
        for key in own:
            match = index.get(key)
            if match and uses[key] == 1 and (key[0] in _SURE or _agree(listing, match, country)):
                yield listing, match
                break


def _is_repeat(one: Find, other: Find) -> bool:
    return "id" in one.values and one.values["id"] == other.values.get("id")


def _keys(find: Find, country: str | None, *, is_record: bool) -> Iterator[tuple[str, Hashable]]:
    """What could identify a home in both places, the surest first."""
    url, title = find.values.get("url"), find.values.get("title", "").casefold()
    if url:
        yield from (("url", place(url)), ("path", place(url)[0]))
    references = [
        find.values.get("id"),
        find.slug,
        *(references_in(url) if url and not is_record else ()),
    ]
    yield from (("reference", reference) for reference in references if reference)
    price, area = find.number("price", country), find.number("area", country)
    clues = {
        "price and title": (price, title),
        "price and area": (price, area and round(area)),
        "title": (title,),
        "price": (price,),
        "area and rooms": (area, find.number("rooms", country)),
    }
    yield from ((name, clue) for name, clue in clues.items() if all(clue))


def _agree(listing: Find, record: Find, country: str | None) -> bool:
    links = [find.values.get("url", "") for find in (listing, record)]
    if listing.is_link_sure and all(links) and place(links[0])[0] != place(links[1])[0]:
        return any(part.isdecimal() and part in links[1] for part in references_in(links[0]))
    return len({find.number("bedrooms", country) for find in (listing, record)} - {None}) < 2
