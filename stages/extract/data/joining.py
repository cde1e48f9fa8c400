"""Joins what a page shows to what its data holds, so that a card gains its coordinates."""

from collections import Counter
from collections.abc import Iterable, Sequence

from stages.extract.data.batches import Batch
from stages.extract.data.calibration import calibrate
from stages.extract.data.matching import Pair, pairs_of
from stages.extract.names import COUNTS, SIZES
from stages.extract.page import Find

# A visitor sees these with their units and their meaning, so the page outranks its data. For the
# rest the data decides, so that a home reads the same whether or not its card was rendered.
_SHOWN = SIZES.union(COUNTS, ("price", "monthly_fee", "url", "status", "title"))
_MOST_TEASERS = 6
_FEWEST_PLACES = 3  # for what they have in common to be no accident


def join(
    cards: Sequence[Find], batches: list[Batch], country: str | None, *, only_cards: bool = False
) -> list[Find]:
    """The cards, filled from every batch, and the homes that only the results' own batch has."""
    batches = sorted(batches, key=lambda batch: (batch.is_side, -batch.richness))
    if not only_cards and _are_teasers(cards, batches, country):
        cards = []
    listings = _once_each(cards)
    _drop_shared_point(listings)
    _mend_places(listings)
    rendered, shown = set(listings), len(listings)
    if not cards and (main := _main_batch(batches)):
        batches.remove(main)
        listings = _once_each(main.finds)
    has_main = not cards
    for batch in batches:
        pairs = list(pairs_of(listings, batch.finds, country))
        if cards:
            calibrate([pair for pair in pairs if pair[0] in rendered], batch.finds, country)
        is_main = not has_main and batch.is_of_homes and 2 * len(pairs) > shown
        if is_main and not (only_cards or batch.is_side) and len(batch.finds) > shown:
            listings += _unshown(listings, pairs, batch, country)
        for listing, record in pairs:
            _merge(listing, record, is_main=is_main)
        has_main |= is_main
    _mend_links(listings)
    return listings


def _are_teasers(cards: Sequence[Find], batches: list[Batch], country: str | None) -> bool:
    """A few cards, unknown to data that holds many homes: the results are yet to be rendered."""
    main = _main_batch(batches) if len(cards) <= _MOST_TEASERS else None
    if main is None or main.is_side or main.homes < max(3 * len(cards), _MOST_TEASERS + 2):
        return False
    return not any(any(pairs_of(list(cards), batch.finds, country)) for batch in batches)


def _main_batch(batches: list[Batch]) -> Batch | None:
    lists = (batch for batch in batches if batch.is_of_homes)
    return max(lists, key=lambda batch: batch.richness / (4 if batch.is_side else 1), default=None)


def _once_each(finds: Iterable[Find]) -> list[Find]:
    """A page may repeat its list for phones, and a slider its first cards."""
    first: dict[tuple[str | None, ...], Find] = {}
    for find in finds:
        is_named = "id" in find.values or ("url" in find.values and find.is_link_sure)
        names = ("id", "url", "price", "area", "floor") if is_named else find.values
        if (kept := first.setdefault(tuple(map(find.values.get, names)), find)) is not find:
            kept.fill_from(find)
    return list(first.values())


def _unshown(cards: list[Find], pairs: list[Pair], batch: Batch, country: str | None) -> list[Find]:
    """The results that the page has in its data but has not rendered yet."""
    joined = {card for card, _ in pairs}
    known = {_reference(record) for _, record in pairs} | {""}
    # A card that could not be matched may be one of these, which would then count twice.
    prices = {card.number("price", country) for card in cards if card not in joined}
    return [
        record
        for record in _once_each(batch.finds)
        if _reference(record) not in known and "price" in record.values
        if record.number("price", country) not in prices
    ]


def _reference(record: Find) -> str:
    return record.values.get("id") or record.values.get("url") or record.slug


def _merge(listing: Find, record: Find, *, is_main: bool) -> None:
    listing.slug = listing.slug or record.slug
    if not listing.is_link_sure and "url" in record.values:
        listing.take("url", record.values["url"], record.origin)
        listing.is_link_sure = True
    for name, value in record.values.items():
        if name not in listing.values or (is_main and name not in _SHOWN):
            listing.take(name, value, record.origin)


def _drop_shared_point(cards: list[Find]) -> None:
    """One point for homes at several addresses is their agent's office."""
    points = {(card.values.get("latitude"), card.values.get("longitude")) for card in cards}
    if len(points) > 1 or (None, None) in points or len(cards) < _FEWEST_PLACES:
        return
    if len({card.values.get("address") for card in cards}) == len(cards):
        for card in cards:
            card.values.pop("latitude", None)
            card.values.pop("longitude", None)


def _mend_links(listings: list[Find]) -> None:
    """Give a home that has only an id or a slug a link of the kind that the others have."""
    unlinked = {find for find in listings if not (find.is_link_sure and "url" in find.values)}
    if not unlinked:
        return
    uses = Counter(find.values.get("url") for find in listings)
    for find in unlinked:
        if uses[find.values.get("url")] > 1:  # such as "Contact us"
            find.values.pop("url", None)
    for parts in ({f: f.values.get("id", "") for f in listings}, {f: f.slug for f in listings}):
        linked = (find for find in listings if parts[find] and find not in unlinked)
        patterns = {find.values["url"].replace(parts[find], "\0") for find in linked}
        if len(patterns) == 1 and "\0" in (pattern := patterns.pop()):
            for find in filter(parts.get, unlinked):
                find.take("url", pattern.replace("\0", parts[find]), "the other listings' links")


def _mend_places(cards: list[Find]) -> None:
    """Where all lines begin alike and go on otherwise, as "Kraków, Podgórze", the city is first."""
    placed = [card.values for card in cards if card.values.keys() >= {"city", "neighborhood"}]
    districts, cities = ({one[name] for one in placed} for name in ("neighborhood", "city"))
    if len(placed) >= _FEWEST_PLACES and len(districts) == 1 < len(cities):
        for one in placed:
            one["city"], one["neighborhood"] = one["neighborhood"], one["city"]
