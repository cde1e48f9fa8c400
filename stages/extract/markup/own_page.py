"""Reads the main home of a page, should the page be about one home."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from stages.extract.data.matching import price_of
from stages.extract.data.path_learning import listings_of
from stages.extract.data.record_sets import RecordSet
from stages.extract.hrefs import path_and_query, references_in, section_of
from stages.extract.markup.candidates import HINTED, IN_PROSE, PLAIN, Candidate, resolve
from stages.extract.markup.card_lists import Ranking, cards_of
from stages.extract.markup.cards import Card
from stages.extract.markup.maps import point_of
from stages.extract.markup.outline import Element
from stages.extract.markup.page_index import PageIndex, names_of, with_ancestors
from stages.extract.markup.votes import title_in
from stages.extract.page import Listing, value_of
from stages.extract.values import MAX_DESCRIPTION, is_bare, value_in
from stages.parse.field_names import PARTS, PLACES, PRICES
from stages.parse.phrases import says
from stages.spec.columns import STANDARD

_NEAR = 15  # text nodes from the heading or the price, within which a badge is about this home
_PENALTY_PER_NODE = 1 / 40  # of distance from the heading or the price
_MOST_PENALTY_FOR_DISTANCE = 2.5
_SMALL_BOX = 40  # text nodes of an agent's box or a calculator
_UNIT_PARTS = {"price": "price_unit", "area": "area_unit", "lot_area": "lot_unit"}
_BADGES = ("status", "deal", "property_type", "on_request")


class MainHome:
    """What a page states outside its cards and menus, joined to the data about the same home."""

    def __init__(self, index: PageIndex, ranking: Ranking, record_sets: list[RecordSet]) -> None:
        self.index, self.country = index, index.country
        self.listed = _list_of_homes(index, cards_of(ranking.results))
        self.cards = {card.element for card in (*self.listed, *cards_of(ranking.others))}
        self.is_hidden = bytearray(len(index.nodes) + 1)  # for each text node
        for element in (*self.cards, *_unrelated_parts(index)):
            self.is_hidden[element.start : element.end] = b"\1" * element.length
        visible = [one for one in index.candidates if not self.is_hidden[one.at]]

        prices_at = [one.at for one in visible if one.field in PRICES and one.penalty <= IN_PROSE]
        first_price_at = prices_at[0] if prices_at else 0
        titles = (title for title in index.titles if not self.is_hidden[title.start])
        self.title = min(titles, key=lambda one: abs(one.start - first_price_at), default=None)
        self.title_at = self.title.start if self.title else first_price_at
        self.price_at = min(
            prices_at, key=lambda at: abs(at - self.title_at), default=self.title_at
        )
        self.is_headed = bool(self.title) and abs(self.price_at - self.title_at) <= _NEAR
        self.candidates = [self._weighed(one) for one in visible if self._is_about_home(one)]
        self.candidates.sort(key=lambda one: abs(one.at - self.title_at))
        self.chosen = resolve(self.candidates, self.country)
        self.shown = self._shown()

        self.addresses = [url for url in (index.site.url, index.page.canonical) if url]
        self.named: list[Listing] = []  # records that the page's address names
        self.likely: list[Listing] = []  # records that stand alone and agree with the page
        self.record_sets: list[RecordSet] = []  # that hold only such a record
        for record_set in sorted(record_sets, key=lambda one: "@type" not in one.records[0]):
            self._take_records(record_set)
        self.listing = self._combined()

    def _distance(self, candidate: Candidate) -> int:
        return min(abs(candidate.at - self.title_at), abs(candidate.at - self.price_at))

    def _weighed(self, candidate: Candidate) -> Candidate:
        """The price beside the heading needs no name, and what is far from both counts less."""
        distance = self._distance(candidate)
        is_headline = candidate.field in PRICES and candidate.penalty == PLAIN and distance <= 2
        if is_headline and self.is_headed:
            return replace(candidate, penalty=HINTED)
        for_distance = min(distance * _PENALTY_PER_NODE, _MOST_PENALTY_FOR_DISTANCE)
        return replace(candidate, penalty=candidate.penalty + for_distance)

    def _is_about_home(self, candidate: Candidate) -> bool:
        field, is_near = candidate.field, self._distance(candidate) <= _NEAR
        if field == "sold_price" and self.is_headed:  # further off, it is an earlier sale's
            return self._distance(candidate) <= 2
        if candidate.penalty < PLAIN or candidate.field in ("latitude", "longitude"):
            return True
        is_link = any(element.tag == "a" for element in candidate.element.lineage(3))
        if field in _BADGES:
            return is_near and not is_link
        if field in (*PLACES, "id", "date"):
            return is_near or (candidate.penalty < IN_PROSE and field in PLACES)
        return is_near or not is_link

    def _shown(self) -> Listing:
        kept = (*STANDARD, *PARTS, "locality")
        shown = {name: one.value for name, one in self.chosen.items() if name in kept}
        for name in shown.keys() & {"property_type", "description"}:
            shown[name] = value_in(name, shown[name], self.country) or shown[name][:MAX_DESCRIPTION]
        if "price" in shown and self.chosen["price"].field == "rent":
            shown.setdefault("deal", "rent")
        shown.pop("title", None)
        if title := self.title and title_in(self.title, self.index):
            shown["title"] = title[:300]
        point = point_of(self.index.page.tree, self.index.page.scripts)
        if point and "latitude" not in shown:
            shown["latitude"], shown["longitude"] = point
        return shown

    def _take_records(self, record_set: RecordSet) -> None:
        links = set(map(path_and_query, self.addresses))
        references = {part for url in self.addresses for part in references_in(url) if part[3:]}
        price = price_of(self.shown, self.country)
        records = listings_of(record_set, self.index.page)
        stands_alone = len(records) <= 3 and not record_set.is_similar
        is_linked_data = len(records) == 1 and "@context" in record_set.records[0]
        for record in records:
            has_link = "url" in record and path_and_query(record["url"]) in links
            own_price = price_of(record, self.country)
            agrees = own_price == price if own_price and price else is_linked_data
            if has_link or not references.isdisjoint((record.get("id"), record.get("slug"))):
                self.named.append(record)
            elif stands_alone and agrees:
                self.likely.append(record)
            else:
                continue
            self.record_sets += [record_set] * (len(records) == 1)

    def _combined(self) -> Listing:
        """Prefer the data: with this many prices on a page, the visible one may be another's."""
        records = [*self.named, *self.likely]
        home: Listing = {}
        for record in sorted(records, key=lambda one: "price" not in one):
            home = record | home
        for name, text in self.shown.items():
            if name not in home or self._is_better_on_page(name, text, home[name]):
                home[name] = text
                home.pop(_UNIT_PARTS.get(name, ""), None)
        if "address" in self.shown and home["address"] != self.shown["address"]:
            home.pop("locality", None)
        rooms, bedrooms, area, lot = (
            value_of(name, home.get(name), self.country)
            for name in ("rooms", "bedrooms", "area", "lot_area")
        )
        if rooms and rooms == bedrooms and "rooms" not in self.shown:  # schema.org's numberOfRooms
            del home["rooms"]
        is_named = any(one.field == "area" and one.penalty < PLAIN for one in self.candidates)
        if area and area == lot and not (is_named or any("area" in one for one in records)):
            del home["area"]  # it is the plot's, without its name
        return home | {"url": self.addresses[0]} if self.addresses else home

    def _is_better_on_page(self, name: str, shown: str, held: str) -> bool:
        """The page knows the units, the currency and the period."""
        if name == "price":
            seen, stored = value_of(name, shown, self.country), value_of(name, held, self.country)
            return not stored or seen is None or stored in (seen, 100 * seen)
        if name == "description":
            return len(shown) > 2 * len(held)
        has_no_unit = name in ("area", "lot_area", "parking", "floor") and is_bare(held)
        return has_no_unit or name in ("title", "status", "deal")


def _list_of_homes(index: PageIndex, cards: list[Card]) -> list[Card]:
    """The sections of a home's own page can look like cards, but are few and lead elsewhere."""
    cards = [card for card in cards if not (card.is_alone and card.element in index.around_title)]
    links = {card: index.link_of(card.element) for card in cards}
    sized = sum(index.has_size(card.element) for card in cards)
    targets = {url: prominence for url, prominence in map(links.__getitem__, cards) if url}
    in_one_section = max(Counter(map(section_of, targets)).values(), default=0)
    linked = max(in_one_section, sum(prominence >= 1 for prominence in targets.values()))
    prices = {index.price_of(card.element) for card in cards if not card.is_alone}
    is_row = len({card.element.parent for card in cards}) == 1 and len(prices) == sized > 1
    signs = (2 * sized > len(cards), 2 * linked > len(cards), len(cards) > 3 or is_row)
    return cards if sum(signs) > 1 else []


def _unrelated_parts(index: PageIndex) -> Iterator[Element]:
    """Menus, footers, forms, the agent's box with its own address, and others' prices."""
    for element in with_ancestors(node.element for node in index.nodes) - index.around_title:
        is_form = element.tag == "form" and 2 * element.length < index.root.end  # not the page
        if is_form and index.titles and index.titles[0].start < element.start:  # "Book for $900"
            is_form = len(index.prices_in(element)) != 1 or index.has_size(element)
        is_foreign = element.length < _SMALL_BOX and says(names_of(element), "foreign")
        if is_foreign and index.prices_in(element):  # a contact box may hold the only price
            is_foreign = says(names_of(element), "not_price")
        is_foreign = is_foreign and not index.has_size(element)
        is_menu = element.tag in ("nav", "footer")
        if is_form or is_foreign or is_menu or _has_other_prices(index, element):
            yield element


def _has_other_prices(index: PageIndex, element: Element) -> bool:
    """A price that links elsewhere, or a column of them, as in a home's history."""
    if element.tag == "table":
        cells = with_ancestors(price.element for price in index.prices_in(element))
        columns = Counter(cell.node.attrs.get("data-label") for cell in cells)
        return any(header and count > 1 for header, count in columns.items())
    return element.tag == "a" and element in index.links and bool(index.prices_in(element))
