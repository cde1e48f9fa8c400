"""Chooses the record sets that a template reads, and the path of each field in them."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from stages.extract.data.json_paths import write_path
from stages.extract.data.matching import Pair, pairs_of, price_of, unshown_records
from stages.extract.data.record_sets import Column, RecordSet, is_home, record_set_at
from stages.extract.hrefs import references_in
from stages.extract.page import Listing, read_quantity, value_of
from stages.extract.parsed_page import ParsedPage
from stages.extract.template import Template, records_at
from stages.parse import meanings
from stages.parse.field_names import PRICES

_MOST_TEASERS = 6  # cards that a page may show while its results are yet to be rendered
_SAMPLE = 200  # records by which a set is judged
_MATCHING_FIELDS = ("id", "url", "slug", "price", "area", "rooms", "title")
_MOST_CARD_DATA = 2  # record sets besides the main one
_SAME_FIGURE = 0.02  # the share by which a card may round what its record says


@dataclass
class DataSelectors:
    main: RecordSet | None = None  # the results, of which the cards may show only some
    replaces_cards: bool = False  # the cards are teasers, and no results
    card_data: list[str] = field(default_factory=list)
    queries: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def selectors_of(record_set: RecordSet) -> dict[str, str]:
    queries = defaultdict(list)
    for column in record_set.chosen_columns():
        queries[column.field].append(column.query())
    return {name: " or ".join(own) for name, own in queries.items()}


def listings_of(record_set: RecordSet, page: ParsedPage) -> list[Listing]:
    template = Template(selectors_of(record_set))
    return template.read_records(record_set.records[:_SAMPLE], page)


def learn_data_selectors(
    cards: list[Listing], record_sets: list[RecordSet], page: ParsedPage, given: Template
) -> DataSelectors:
    """The results' own record set, and the other sets that add a field to the listings."""
    country = page.country
    # Scripts of different shapes may hold records at one path, and a template reads them all.
    usable = (one for one in record_sets if not one.is_similar)
    record_sets = [replace(one, records=records_at(one.path, page)) for one in usable]
    record_sets = [_with_link_column(one, cards) for one in record_sets]
    records = {one: listings_of(one, page) for one in record_sets}
    record_sets.sort(key=lambda one: -_score(one, records[one]))
    learned = DataSelectors()
    if paths := given.record_paths("card"):
        learned.main = record_set_at(paths[0], records_at(paths[0], page), country)
        record_sets = [one for one in record_sets if one.path != paths[0]]
        records[learned.main] = listings_of(learned.main, page)
    elif "card" not in given.selectors:
        learned.main = _main_set(cards, {one: records[one] for one in record_sets}, country)

    listings = [dict(card) for card in cards]
    if main := learned.main:
        pairs = pairs_of(listings, records[main], country)
        learned.replaces_cards = not (pairs or paths)
        for column in _calibrated(main.chosen_columns(), pairs, country):
            learned.queries[column.field].append(column.query())
        listings = [] if learned.replaces_cards else listings
        listings += unshown_records(listings, records[main], pairs, country)
        _fill(pairs)
    named = given.record_paths("card_data")  # in the order that numbers them
    others = [record_set_at(path, records_at(path, page), country) for path in named]
    others = [_with_link_column(one, cards) for one in others]
    records |= {one: listings_of(one, page) for one in others}
    for record_set in others or [one for one in record_sets if one is not main]:
        pairs = pairs_of(listings, records[record_set], country)
        added = {name for listing, record in pairs for name in record if name not in listing}
        is_useful = bool(added - {"slug", "id", "currency"})
        if named or (is_useful and len(learned.card_data) < _MOST_CARD_DATA):
            learned.card_data.append(write_path(record_set.path))
            are_linked = all("url" in card and card["url"] == one.get("url") for card, one in pairs)
            needed = {*added, *(("url",) if are_linked else _MATCHING_FIELDS)}
            columns = [one for one in record_set.chosen_columns() if one.field in needed]
            for column in _calibrated(columns, pairs, country):
                learned.queries[column.field].append(column.query(f"${len(learned.card_data)}"))
            _fill(pairs)
    return learned


def _fill(pairs: list[Pair]) -> None:
    for listing, record in pairs:
        listing.update(record | listing)


def _main_set(
    cards: list[Listing], records: dict[RecordSet, list[Listing]], country: str | None
) -> RecordSet | None:
    """The set that holds results which the cards do not show. `records` has the best set first."""
    of_homes = [one for one, own in records.items() if _are_homes(own, country)]
    if not cards or not of_homes:
        return next(iter(of_homes), None)
    matched = {one: len(pairs_of(cards, own, country)) for one, own in records.items()}
    of_homes = [one for one in of_homes if not one.is_side and len(records[one]) > len(cards)]
    for record_set in of_homes:
        priced = sum(price_of(record, country) is not None for record in records[record_set])
        # A few cards that no record knows are teasers, and the results are yet to be rendered.
        are_teasers = len(cards) <= _MOST_TEASERS and not any(matched.values())
        are_teasers &= priced >= max(3 * len(cards), _MOST_TEASERS + 2)
        if are_teasers or 2 * matched[record_set] > len(cards):
            return record_set
    return None


def _with_link_column(record_set: RecordSet, cards: list[Listing]) -> RecordSet:
    """A column whose values are parts of the cards' links joins the two, whatever its name."""
    parts = {part for card in cards for part in references_in(card.get("url", ""))}
    found = defaultdict(set)
    for record in record_set.records[:_SAMPLE]:
        for key, value in record.items():
            if isinstance(value, str | int) and len(text := str(value)) > 3 and text in parts:
                found[key].add(text)
    key = max(found, key=lambda key: len(found[key]), default="")
    if 2 * len(found[key]) <= max(2, len(cards)):
        return record_set
    column = Column((key,), "slug", -1, len(record_set.records))
    return replace(record_set, columns=[column, *record_set.columns])


def _score(record_set: RecordSet, records: list[Listing]) -> float:
    """How many values its priced records hold. A map's pins count for a quarter."""
    values = sum(len(record) for record in records if not record.keys().isdisjoint(PRICES))
    share_read = len(records) / max(1, len(record_set.records))
    return values / (share_read or 1) / (4 if record_set.is_side else 1)


def _are_homes(records: list[Listing], country: str | None) -> bool:
    def is_one(record: Listing) -> bool:
        is_typed = "price" in record and meanings.type_in_title(record.get("title", ""), country)
        return is_home(set(record)) or bool(is_typed)

    filled = [record for record in records if len(record) > 1]
    return bool(filled) and 2 * sum(map(is_one, filled)) >= len(filled)


def _calibrated(columns: list[Column], pairs: list[Pair], country: str | None) -> list[Column]:
    """Homes that are both shown and held as data reveal what the data's keys really mean.

    Its "rooms" may be bedrooms, its prices cents, its floors codes and its bare areas square feet.
    """

    def agrees(held: str, shown: str, factor: float = 1) -> bool | None:
        """None if fewer than half of the pairs have both."""
        verdicts = []
        for card, record in pairs:
            in_record = value_of(held, record.get(held), country)
            on_card = value_of(shown, card.get(shown), country)
            if in_record is not None and on_card is not None:
                verdicts.append(abs(in_record - on_card * factor) <= _SAME_FIGURE * in_record)
        if 2 * len(verdicts) < max(1, len(pairs)):
            return None
        return 2 * sum(verdicts) > len(verdicts)

    shown_area = next((card["area"] for card, _ in pairs if "area" in card), "")
    area = read_quantity("area", shown_area, country)
    calibrated = []
    for column in columns:
        name = column.field
        if name == "rooms" and agrees(name, name) is None and agrees(name, "bedrooms"):
            column = replace(column, field="bedrooms")
        elif name == "price" and agrees(name, name, 100):
            column = replace(column, unit="cents")
        elif name == "area" and area and area.unit and agrees(name, name):
            column = replace(column, unit=column.unit or area.unit)
        elif name in ("rooms", "bedrooms", "parking", "floor") and agrees(name, name) is False:
            continue
        calibrated.append(column)
    return calibrated
