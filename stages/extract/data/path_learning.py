"""Chooses the record sets that a template reads, and the path of each field in them."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from stages.extract.data.json_paths import write_path
from stages.extract.data.matching import Pair, pairs_of, price_of
from stages.extract.data.record_sets import Column, RecordSet, is_home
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
    cards: list[Listing],
    record_sets: list[RecordSet],
    page: ParsedPage,
    given: RecordSet | None = None,
    may_add_homes: bool = True,
) -> DataSelectors:
    """The results' own record set, and the other sets that add a field to the listings.

    `given` is the record set that the user's `card` selector names.
    """
    country = page.country
    # Scripts of different shapes may hold records at one path, and a template reads them all.
    record_sets = [replace(one, records=records_at(one.path, page)) for one in record_sets]
    read = [(one, listings_of(one, page)) for one in record_sets if not one.is_similar]
    read.sort(key=lambda pair: -_score(*pair))
    of_homes = [(one, records) for one, records in read if _are_homes(records, country)]
    learned = DataSelectors()
    if given:
        read = [
            (given, listings_of(given, page)),
            *(one for one in read if one[0].path != given.path),
        ]
    if (given and not cards) or (
        may_add_homes
        and of_homes
        and (not cards or _are_teasers(cards, *of_homes[0], read, country))
    ):
        learned.main, listings = read[0] if given else of_homes[0]
        learned.replaces_cards = True
        _add_queries(learned, learned.main.chosen_columns(), learned.main)
    else:
        listings = [dict(card) for card in cards]
    for record_set, records in read:
        pairs = pairs_of(listings, records, country) if record_set is not learned.main else []
        if not pairs:
            continue
        columns = record_set.chosen_columns()
        if not learned.replaces_cards:
            columns = _calibrated(columns, pairs_of(cards, records, country), country)
        added = {name for listing, record in pairs for name in record if name not in listing}
        added &= {column.field for column in columns}
        could_be_main = may_add_homes and learned.main is None and _are_homes(records, country)
        if record_set is given or (
            could_be_main and not record_set.is_side and 2 * len(pairs) > len(cards)
        ):
            learned.main = record_set
            listings += [one for one in records if all(one is not paired for _, paired in pairs)]
        elif added - {"slug", "id", "currency"} and len(learned.card_data) < _MOST_CARD_DATA:
            learned.card_data.append(write_path(record_set.path))
            columns = [one for one in columns if one.field in (*added, *_MATCHING_FIELDS)]
        else:
            continue
        _add_queries(learned, columns, record_set)
        for listing, record in pairs:
            listing.update(record | listing)
    return learned


def _add_queries(learned: DataSelectors, columns: list[Column], record_set: RecordSet) -> None:
    start = "$" if record_set is learned.main else f"${len(learned.card_data)}"
    for column in columns:
        learned.queries[column.field].append(column.query(start))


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


def _are_teasers(
    cards: list[Listing],
    best: RecordSet,
    homes: list[Listing],
    read: list[tuple[RecordSet, list[Listing]]],
    country: str | None,
) -> bool:
    """A few cards that no record knows, beside data that holds many homes."""
    priced = sum(price_of(home, country) is not None for home in homes)
    if (
        len(cards) > _MOST_TEASERS
        or best.is_side
        or priced < max(3 * len(cards), _MOST_TEASERS + 2)
    ):
        return False
    return not any(pairs_of(cards, records, country) for _, records in read)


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
