"""Joins what a page shows to what its data holds, so that a card gains its coordinates."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from stages.extract.claims import settle, value_of
from stages.extract.data.calibration import calibrate
from stages.extract.data.records import Group, is_home
from stages.extract.links import Site, absolute, place, references_in
from stages.extract.page import Find, Listing
from stages.extract.words import says
from stages.parse.meanings import type_in_title

# A visitor sees these with their units and their meaning, so the page outranks its data.
SHOWN = ("price", "area", "lot_area", "rooms", "bedrooms", "bathrooms", "parking", "floor")
_KEPT_FROM_CARD = frozenset((*SHOWN, "url", "status", "title", "monthly_fee"))
_NUMBER = re.compile(r"\d{4,}")


@dataclass(eq=False)
class Batch:
    """Records that come from one list, or from like places in the data."""

    finds: list[Find]
    path: tuple[str, ...]
    is_aside: bool
    homes: int = 0

    @property
    def is_of_homes(self) -> bool:
        return not self.is_aside and 2 * self.homes >= len(self.finds)

    @property
    def is_side(self) -> bool:
        """Pins on a map, or featured homes."""
        return says(" ".join(self.path[-3:])[:200], "side_part")

    @property
    def richness(self) -> float:
        return sum(len(find.values) for find in self.finds if "price" in find.values)


def batches_in(groups: Iterable[tuple[str, Group]], site: Site, country: str | None) -> list[Batch]:
    batches: dict[tuple[str, tuple[str, ...]], Batch] = {}
    for origin, group in groups:
        batch = batches.setdefault((origin, group.path), Batch([], group.path, group.is_aside))
        for claims in group.records:
            values = settle(claims, country)
            if link := absolute(values.pop("url", None), site.base):
                values["url"] = link
            batch.finds.append(Find(values, origin, slug=claims.get("slug", (0, ""))[1]))
            batch.homes += is_home(claims) or ("price" in values and _names_a_home(values, country))
    return list(batches.values())


def _names_a_home(values: Listing, country: str | None) -> bool:
    return bool(type_in_title(values.get("title", ""), country))


def join(
    cards: Sequence[Find], batches: list[Batch], country: str | None, *, only_cards: bool = False
) -> list[Find]:
    """The cards, filled from every batch, and the homes that only the results' own batch has."""
    batches = sorted(batches, key=lambda batch: (batch.is_side, -batch.richness))
    listings = list(cards)
    if not cards and (main := _main_batch(batches)):
        batches.remove(main)
        listings = _once_each(main.finds)
    may_extend = bool(cards) and not only_cards
    for batch in batches:
        pairs = list(_pairs(listings, batch.finds, country))
        if cards:
            calibrate(pairs, batch.finds, country)
        is_main = batch.is_of_homes and 2 * len(pairs) > len(cards)
        if is_main and may_extend and not batch.is_side and len(batch.finds) > len(cards):
            listings += _unshown(cards, pairs, batch, country)
            may_extend = False
        for listing, record in pairs:
            _merge(
                listing,
                record,
                is_first=is_main and listing.origin == "cards" and not listing.borrowed,
            )
    _mend_links(listings)
    return listings


def _main_batch(batches: list[Batch]) -> Batch | None:
    lists = (batch for batch in batches if batch.is_of_homes)
    return max(lists, key=lambda batch: batch.richness / (4 if batch.is_side else 1), default=None)


def _once_each(records: list[Find]) -> list[Find]:
    first: dict[tuple[str | None, ...], Find] = {}
    for record in records:
        names = ("id", "url", "price", "area", "floor")
        is_known = "id" in record.values or "url" in record.values
        key = tuple(map(record.values.get, names if is_known else record.values))
        first.setdefault(key, record).fill_from(record)
    return list(first.values())


def _unshown(
    cards: Sequence[Find], pairs: list[tuple[Find, Find]], batch: Batch, country: str | None
) -> list[Find]:
    """The results that the page has in its data but has not rendered yet."""
    joined = {find for pair in pairs for find in pair}
    references = {_reference(record) for _, record in pairs} | {""}
    # A card that could not be matched may be one of these, which would then count twice.
    prices = {_figures(card.values, country)[0] for card in cards if card not in joined}
    return [
        record
        for record in _once_each(batch.finds)
        if _reference(record) not in references and "price" in record.values
        if _figures(record.values, country)[0] not in prices
    ]


def _reference(record: Find) -> str:
    return record.values.get("id") or record.values.get("url") or record.slug


def _merge(listing: Find, record: Find, *, is_first: bool) -> None:
    """A home must read the same whether or not its card was rendered, so data has the last word
    on all that a card can only hint at."""
    listing.slug = listing.slug or record.slug
    if not listing.is_link_sure and "url" in record.values:
        listing.take("url", record.values["url"], record.origin)
        listing.is_link_sure = True
    for name, value in record.values.items():
        if name not in listing.values or (is_first and name not in _KEPT_FROM_CARD):
            listing.take(name, value, record.origin)


def _figures(values: Listing, country: str | None) -> tuple[float | None, float | None]:
    return value_of("price", values.get("price"), country), value_of(
        "area", values.get("area"), country
    )


def _keys(find: Find, country: str | None, *, is_record: bool) -> Iterator[tuple[str, Any]]:
    """What could identify a home in both places, the surest first."""
    values = find.values
    if url := values.get("url"):
        yield "url", place(url)
        yield "path", place(url)[0]
    yield from (("reference", name) for name in (values.get("id"), find.slug) if name)
    if url and not is_record:
        yield from (("reference", word) for word in references_in(url))
    price, area = _figures(values, country)
    if price and "title" in values:
        yield "title", (price, values["title"].casefold())
    if price and area:
        yield "figures", (price, round(area))
    if "title" in values:
        yield "name", values["title"].casefold()
    if price:
        yield "price", price
    if area:
        yield "size", (area, value_of("rooms", values.get("rooms"), country))


def _pairs(
    listings: list[Find], records: list[Find], country: str | None
) -> Iterator[tuple[Find, Find]]:
    index: dict[tuple[str, Any], Find | None] = {}
    for record in records:
        for key in set(_keys(record, country, is_record=True)):
            rival = index.get(key, record)
            is_repeat = rival is not None and rival.values.get("id", 0) == record.values.get(
                "id", 1
            )
            index[key] = rival if rival is record or is_repeat else None
    keys = [list(_keys(listing, country, is_record=False)) for listing in listings]
    uses = Counter(key for own in keys for key in set(own))
    for listing, own in zip(listings, keys, strict=True):
        for key in own:
            record = index.get(key)
            is_sure = key[0] in ("url", "reference")
            if record and (
                uses[key] == 1
                or key[0] == "url"
                and _figures(listing.values, country)[0] == _figures(record.values, country)[0]
            ):
                if is_sure or not _contradict(listing, record, country):
                    yield listing, record
                    break


def _contradict(listing: Find, record: Find, country: str | None) -> bool:
    one, other = listing.values, record.values
    if (
        listing.is_link_sure
        and "url" in one
        and "url" in other
        and place(one["url"])[0] != place(other["url"])[0]
    ):
        return not set(_NUMBER.findall(one["url"])) & set(_NUMBER.findall(other["url"]))
    rooms = [value_of("bedrooms", values.get("bedrooms"), country) for values in (one, other)]
    return None not in rooms and rooms[0] != rooms[1]


def _mend_links(listings: list[Find]) -> None:
    """Give a home that has only a slug or an id a link of the kind that the others have."""
    linked = [find for find in listings if "url" in find.values and find.is_link_sure]
    unlinked = [find for find in listings if "url" not in find.values or not find.is_link_sure]
    uses = Counter(find.values.get("url") for find in listings) if unlinked else Counter()
    for find in unlinked:
        if uses[find.values.get("url")] > 1:  # such as "Contact us"
            find.values.pop("url", None)
    for name in ("id", "slug") if unlinked else ():
        patterns = {
            find.values["url"].replace(part, "\0") for find in linked if (part := _part(find, name))
        }
        if len(patterns) == 1 and "\0" in (pattern := patterns.pop()):
            for find in unlinked:
                if part := _part(find, name):
                    find.take("url", pattern.replace("\0", part), "the other listings' links")


def _part(record: Find, name: str) -> str:
    return record.slug if name == "slug" else record.values.get("id", "")
