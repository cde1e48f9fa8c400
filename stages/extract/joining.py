"""Joins what a page shows to what its data holds, so that a card gains its coordinates."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from stages.extract.claims import is_bare, settle, value_of
from stages.extract.links import Site, place
from stages.extract.page import Find, Listing
from stages.extract.records import RecordFinder, is_home
from stages.extract.words import says
from stages.parse.cells import read_cell

# A visitor sees these with their units and their meaning, so the page outranks its data.
SHOWN = ("price", "area", "lot_area", "rooms", "bedrooms", "bathrooms", "parking", "floor")
_KEPT_FROM_CARD = frozenset((*SHOWN, "url", "status", "title", "monthly_fee"))
_URL_WORD = re.compile(r"[\w-]{3,}")
_NUMBER = re.compile(r"\d{4,}")


@dataclass
class Batch:
    """Records that come from one list, or from like places in the data."""

    finds: list[Find]
    path: tuple[str, ...]
    is_aside: bool
    homes: int = 0

    @property
    def richness(self) -> float:
        return sum(len(find.values) for find in self.finds if "price" in find.values)


def batches_in(
    documents: Iterable[tuple[str, Any]], site: Site, country: str | None
) -> list[Batch]:
    batches: dict[tuple[str, tuple[str, ...]], Batch] = {}
    for origin, data in documents:
        for group in RecordFinder(country).search(data):
            batch = batches.setdefault((origin, group.path), Batch([], group.path, group.is_aside))
            for claims in group.records:
                values = settle(claims, country)
                if "url" in values:
                    values["url"] = site.record_link(values["url"]) or ""
                find = Find({name: text for name, text in values.items() if text}, origin)
                find.slug = claims["slug"][1] if "slug" in claims else ""
                batch.finds.append(find)
                batch.homes += is_home(claims) or (
                    "price" in values and _names_a_home(values, country)
                )
    return list(batches.values())


def _names_a_home(values: Listing, country: str | None) -> bool:
    from stages.parse.meanings import type_in_title

    return bool(type_in_title(values.get("title", ""), country))


def join(
    cards: list[Find], batches: list[Batch], country: str | None, *, add_unshown: bool
) -> list[Find]:
    """The cards, filled from every batch, and the homes that only the results' own batch has."""
    batches = sorted(batches, key=lambda batch: -batch.richness)
    lists = [b for b in batches if b.homes and 2 * b.homes >= len(b.finds) and not b.is_aside]
    listings = list(cards)
    if not cards and lists:
        main = max(
            lists, key=lambda b: b.richness / (4 if says(" ".join(b.path), "side_part") else 1)
        )
        batches.remove(main)
        listings = list(main.finds)
    is_extended = not (cards and add_unshown)
    for batch in batches:
        pairs = list(_pairs(listings, batch.finds, country))
        if cards:
            _calibrate(pairs, batch.finds, country)
        joined = {id(record) for _, record in pairs}
        is_main = 2 * len(pairs) > len(cards) and any(batch is other for other in lists)
        if (
            is_main
            and not is_extended
            and len(batch.finds) > len(cards)
            and not says(" ".join(batch.path), "side_part")
        ):
            is_extended = True
            unshown = [
                find for find in batch.finds if id(find) not in joined and "price" in find.values
            ]
            # A card that could not be matched may be one of these, which would then count twice.
            matched = {id(card) for card, _ in pairs}
            prices = {
                _figures(card.values, country)[0] for card in cards if id(card) not in matched
            }
            listings += [
                find for find in unshown if _figures(find.values, country)[0] not in prices
            ]
        for listing, record in pairs:
            _merge(
                listing,
                record,
                is_first=is_main and listing.origin == "cards" and not listing.borrowed,
            )
    _link_like_the_rest(listings)
    return listings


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
        tail = url.partition("//")[2].partition("/")[2]
        yield from (
            ("reference", word) for word in (*_URL_WORD.findall(tail), *_NUMBER.findall(tail))
        )
    price, area = _figures(values, country)
    if price and "title" in values:
        yield "title", (price, values["title"].casefold())
    if price and area:
        yield "figures", (price, round(area))
    if "title" in values:
        yield "name", values["title"].casefold()
    if price:
        yield "price", price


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


def _calibrate(pairs: list[tuple[Find, Find]], records: list[Find], country: str | None) -> None:
    """Homes seen both ways show what the data's keys really hold: that its "rooms" are bedrooms,
    its prices cents, its floors codes."""

    def compare(key: str, shown: str) -> list[tuple[float, float]]:
        both = (
            (
                value_of(key, record.values.get(key), country),
                value_of(shown, card.values.get(shown), country),
            )
            for card, record in pairs[:12]
        )
        return [(held, seen) for held, seen in both if held is not None and seen is not None]

    def mostly(compared: list[tuple[float, float]], factor: float = 1) -> bool:
        return 2 * sum(abs(held - seen * factor) <= 0.02 * held for held, seen in compared) > len(
            compared
        )

    def change(key: str, to: str | None, rewrite: Any = str) -> None:
        for record in records:
            if (text := record.values.pop(key, None)) and to:
                record.values.setdefault(to, rewrite(text))

    if not compare("rooms", "rooms") and mostly(compare("rooms", "bedrooms")):
        change("rooms", "bedrooms")
    if mostly(compare("price", "price"), 100):
        change("price", "price", lambda text: f"{text}e-2" if text.isdecimal() else text)
    for key in ("rooms", "bedrooms", "parking", "floor"):
        if (compared := compare(key, key)) and not mostly(compared):
            change(key, None)
    shown = next((card.values["area"] for card, _ in pairs if "area" in card.values), "")
    quantity = read_cell("area", shown, country).quantity
    if quantity and quantity.unit and mostly(compare("area", "area")):
        change("area", "area", lambda text: f"{text} {quantity.unit}" if is_bare(text) else text)


def _link_like_the_rest(listings: list[Find]) -> None:
    """Give a home that has only a slug or an id a link of the kind that the others have."""
    linked = [find for find in listings if "url" in find.values and find.is_link_sure]
    unlinked = [find for find in listings if "url" not in find.values or not find.is_link_sure]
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
