"""Which record in a page's data is about which card."""

from collections import Counter
from collections.abc import Callable, Hashable

from stages.extract.hrefs import path_and_query, references_in
from stages.extract.page import Listing, value_of
from stages.parse.field_names import PRICES

Pair = tuple[Listing, Listing]  # a card and its record


def pairs_of(cards: list[Listing], records: list[Listing], country: str | None) -> list[Pair]:
    """Each card with the record that shares its surest key, if nothing else has that key."""
    pairs: list[Pair] = []
    unmatched = cards = list(filter(None, cards))  # not the placeholders for cards to come
    records = list(filter(None, records))
    for keys_of, is_sure in _KEYS:
        if not (unmatched and records):
            break
        index: dict[Hashable, Listing | None] = {}
        for record in records:
            for key in keys_of(record, country):
                first = index.setdefault(key, record)
                if first and first != record:
                    index[key] = None
        uses = Counter(key for card in cards for key in set(keys_of(card, country)))
        remaining = []
        for card in unmatched:
            found = (index.get(key) for key in keys_of(card, country) if uses[key] == 1)
            match = next(filter(None, found), None)
            if match and (is_sure or _are_compatible(card, match, country)):
                pairs.append((card, match))
            else:
                remaining.append(card)
        unmatched = remaining
    if unmatched and len(cards) == len(records):
        in_order = list(zip(cards, records, strict=True))
        aligned = {(id(card), id(record)) for card, record in in_order}
        if 2 * sum((id(card), id(record)) in aligned for card, record in pairs) > len(cards):
            return in_order  # most were matched in their order, so the rest are in order too
    return pairs


def unshown_records(
    cards: list[Listing], records: list[Listing], pairs: list[Pair], country: str | None
) -> list[Listing]:
    """The results that a page holds as data but has not rendered."""
    cards = list(filter(None, cards))
    if not cards:
        return records
    if len(records) <= len(cards):
        return []
    matched_cards = {id(card) for card, _ in pairs}
    matched = {_reference(record) or id(record) for _, record in pairs}
    # A card that could not be matched may be one of these records, which would then count twice.
    prices = {price_of(card, country) for card in cards if id(card) not in matched_cards} | {None}
    return [
        record
        for record in records
        if (_reference(record) or id(record)) not in matched
        and price_of(record, country) not in prices
    ]


def price_of(listing: Listing, country: str | None) -> float | None:
    text = next((listing[field] for field in PRICES if field in listing), None)
    return value_of("price", text, country)


def _reference(record: Listing) -> str | None:
    return record.get("id") or record.get("url") or record.get("slug")


def _are_compatible(card: Listing, record: Listing, country: str | None) -> bool:
    """Whether nothing speaks against a match that rests on figures alone."""
    link, other = card.get("url"), record.get("url")
    if link and other and path_and_query(link)[0] != path_and_query(other)[0]:
        return any(part.isdecimal() and part in other for part in references_in(link))
    bedrooms = {value_of("bedrooms", one.get("bedrooms"), country) for one in (card, record)}
    return len(bedrooms - {None}) < 2


def _link(listing: Listing, _country: str | None) -> list[Hashable]:
    return [path_and_query(listing["url"])] if "url" in listing else []


def _references(listing: Listing, _country: str | None) -> list[Hashable]:
    """Its own id and slug, and the parts of its link that could be one."""
    own: list[Hashable] = [listing[field] for field in ("id", "slug") if field in listing]
    parts = references_in(listing.get("url") or f"///{listing.get('slug', '')}")
    return own + [part for part in parts if any(map(str.isdecimal, part)) or "-" in part]


def _key_of(*fields: str) -> Callable[[Listing, str | None], list[Hashable]]:
    def keys_of(listing: Listing, country: str | None) -> list[Hashable]:
        key = tuple(_comparable(field, listing, country) for field in fields)
        return [key] if all(key) else []

    return keys_of


def _comparable(field: str, listing: Listing, country: str | None) -> Hashable:
    if field == "price":
        return price_of(listing, country)
    if field == "area":
        return round(value_of(field, listing.get(field), country) or 0)
    return listing.get(field, "").casefold()


# What could identify a home in both places, the surest first, and whether it is proof.
_KEYS = (
    (_link, True),
    (_references, True),
    (_key_of("price", "title"), False),
    (_key_of("price", "area"), False),
    (_key_of("title"), False),
    (_key_of("price"), False),
)
