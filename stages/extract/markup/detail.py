"""The main home of a page, should it be about one home."""

from collections import Counter
from collections.abc import Iterator

from stages.extract.claims import claim, is_bare
from stages.extract.data.batches import Batch
from stages.extract.links import place, references_in, section_of
from stages.extract.markup.beliefs import believe, complete
from stages.extract.markup.card import SURE, words_in
from stages.extract.markup.cards import Card
from stages.extract.markup.maps import point_of
from stages.extract.markup.outline import Box
from stages.extract.markup.statements import DISOWNED, HINTED, PLAIN, WORDY, Statement
from stages.extract.markup.survey import Survey, around, lineage, names_of
from stages.extract.names import PLACES, PRICES, SIZES
from stages.extract.page import Find, value_of
from stages.extract.words import says

_NEAR = 15  # pieces from the heading or the price, within which a badge is about this home
_BADGES = ("status", "deal", "property_type", "on_request")


class MainHome:
    """What a page states outside its cards and menus, joined to the data about the same home."""

    def __init__(
        self,
        survey: Survey,
        results: list[Card],
        others: list[Card],
        batches: list[Batch],
        canonical: str | None,
    ) -> None:
        self.survey, self.country = survey, survey.country
        self.listed = _the_list(survey, results)
        hidden = bytearray(len(survey.outline.pieces) + 1)
        for box in (*(card.box for card in (*self.listed, *others)), *_furniture(survey)):
            hidden[box.start : box.end] = b"\1" * (box.end - box.start)
        statements = [s for s in survey.statements if not hidden[s.at]]
        prices = [s.at for s in statements if s.field in PRICES and s.doubt <= WORDY]
        titles = (title for title in survey.titles if not hidden[title.start])
        first = prices[0] if prices else 0
        self.title = min(titles, key=lambda title: abs(title.start - first), default=None)
        self.title_at = self.title.start if self.title else first
        self.price_at = min(prices, key=lambda at: abs(at - self.title_at), default=self.title_at)
        self.is_headed = bool(self.title) and abs(self.price_at - self.title_at) <= _NEAR
        self.statements = [self._weighed(s) for s in statements if self._is_about_home(s)]

        self.shown = self._shown()
        addresses = [address for address in (survey.site.url, canonical) if address]
        self.named = list(_named_by(addresses, batches))
        self.likely = [find for find in self._likely(batches) if find not in self.named]
        self.find = self._combined()
        self.is_described = "price" in self.find.values or not SIZES.isdisjoint(self.find.values)
        if addresses:
            self.find.take("url", addresses[0], "the page's address")

    def _weighed(self, statement: Statement) -> Statement:
        """The price beside the heading needs no name, and what is far from both counts less."""
        distance = self._distance(statement)
        is_headline = statement.field in PRICES and statement.doubt == PLAIN and distance <= 2
        doubt = HINTED if is_headline and self.is_headed else statement.doubt + distance / 40
        return statement._replace(doubt=min(doubt, statement.doubt + 2.5))

    def _distance(self, statement: Statement) -> int:
        return min(abs(statement.at - self.title_at), abs(statement.at - self.price_at))

    def _is_about_home(self, statement: Statement) -> bool:
        pieces, is_near = self.survey.outline.pieces, self._distance(statement) <= _NEAR
        if statement.field == "sold_price" and self.is_headed:  # or it is an earlier sale's
            return self._distance(statement) <= 2
        if statement.doubt < PLAIN or statement.at >= len(pieces):
            return True
        is_link = any(box.tag == "a" for box in lineage(pieces[statement.at].box, 3))
        if statement.field in _BADGES:
            return is_near and not is_link
        if statement.field in (*PLACES, "id", "date"):
            return is_near or (statement.doubt < WORDY and statement.field in PLACES)
        return is_near or not is_link

    def _shown(self) -> Find:
        nearest_first = sorted(self.statements, key=lambda s: abs(s.at - self.title_at))
        claims = believe(nearest_first, self.country)
        claims.pop("title", None)
        if title := self.title and words_in(self.title, self.survey.outline):
            claims["title"] = (0, title[:300])
        for name, degrees in zip(
            ("latitude", "longitude"), point_of(self.survey.tree) or (), strict=False
        ):
            claim(claims, name, DISOWNED, degrees)
        return Find(complete(claims, self.country), "page text")

    def _likely(self, batches: list[Batch]) -> Iterator[Find]:
        """Records that stand by themselves and agree with the page."""
        price = self.shown.number("price", self.country)
        title = self.shown.values.get("title")
        for batch in batches:
            for find in batch.finds if len(batch.finds) <= 2 and not batch.is_aside else ():
                own_price = find.number("price", self.country)
                is_only = find.origin == "JSON-LD" and len(batch.finds) == 1
                is_priced_alike = own_price == price if own_price and price else is_only
                if is_priced_alike or (title and find.values.get("title") == title):
                    yield find

    def _combined(self) -> Find:
        """On so full a page the data is the safer witness, but the page knows the units."""
        home, shown = Find({}, self.shown.origin), self.shown.values
        records = [*self.named, *self.likely]
        for find in sorted(
            records, key=lambda f: ("price" not in f.values, f.origin != "JSON-LD", -len(f.values))
        ):
            home.fill_from(find)
        for name, text in shown.items():
            if name not in home.values or self._page_knows_better(name, text, home.values[name]):
                home.take(name, text, self.shown.origin)
        bedrooms, rooms = (home.number(name, self.country) for name in ("bedrooms", "rooms"))
        if rooms and rooms == bedrooms and "rooms" not in shown:
            del home.values["rooms"]
        is_named = any(s.field == "area" and s.doubt < PLAIN for s in self.statements)
        is_held = any("area" in find.values for find in records)
        area, lot = (home.number(name, self.country) for name in ("area", "lot_area"))
        if area and area == lot and not (is_named or is_held):  # the plot's, without its name
            del home.values["area"]
        return home

    def _page_knows_better(self, name: str, shown: str, held: str) -> bool:
        if name == "price":
            seen, stored = value_of(name, shown, self.country), value_of(name, held, self.country)
            return not stored or seen is None or stored in (seen, 100 * seen)
        if name == "description":
            return len(shown) > 2 * len(held)
        return name in ("title", "status", "deal") or (
            name in ("area", "lot_area", "parking", "floor") and is_bare(held)
        )


def _the_list(survey: Survey, cards: list[Card]) -> list[Card]:
    """The sections of a home's own page can look like cards, but are few and lead elsewhere."""
    cards = [card for card in cards if not (card.is_alone and card.box in survey.titled)]
    links = {card: survey.link_of(card.box)[0] or "" for card in cards}
    sections = Counter(map(section_of, {links[card] for card in cards if not card.is_alone}))
    usual = {section for section, count in sections.items() if count > 1}
    is_filed = 2 * sum(map(sections.__getitem__, usual)) > len(cards)
    alike = [
        card
        for card in cards
        if not is_filed or section_of(links[card]) in usual or survey.link_of(card.box)[1] >= SURE
    ]
    return alike if _are_a_list(survey, alike) else []


def _are_a_list(survey: Survey, cards: list[Card]) -> bool:
    sized = sum(survey.has_size(card.box) for card in cards)
    links = {url: weight for url, weight in (survey.link_of(card.box) for card in cards) if url}
    alike = max(Counter(map(section_of, links)).values(), default=0)
    linked = max(alike, sum(weight >= 1 for weight in links.values()))
    prices = {survey.price_of(card.box) for card in cards if not card.is_alone}
    is_row = len({card.box.parent for card in cards}) == 1 and len(prices) == sized > 1
    signs = (2 * sized > len(cards), 2 * linked > len(cards), len(cards) > 3 or is_row)
    return sum(signs) > 1


def _named_by(addresses: list[str], batches: list[Batch]) -> Iterator[Find]:
    """Records whose link is the page's address, or whose reference is a part of it."""
    places = set(map(place, addresses))
    references = {word for address in addresses for word in references_in(address) if len(word) > 3}
    for find in (find for batch in batches for find in batch.finds):
        url = find.values.get("url")
        if (url and place(url) in places) or not references.isdisjoint(
            (find.values.get("id"), find.slug)
        ):
            yield find


def _furniture(survey: Survey) -> Iterator[Box]:
    """Menus, footers, forms, the agent's box with its own address, and others' prices."""
    for box in around(piece.box for piece in survey.outline.pieces) - survey.titled:
        length = box.end - box.start
        is_form = box.tag == "form" and 2 * length < survey.root.end  # some pages are one big form
        if is_form and survey.titles and survey.titles[0].start < box.start:  # "Book for $900"
            is_form = len(survey.prices_in(box)) != 1 or survey.has_size(box)
        is_foreign = length < 40 and says(names_of(box), "foreign") and not survey.has_size(box)
        if is_foreign and survey.prices_in(box):  # a contact box may hold the only price
            is_foreign = says(names_of(box), "not_price")
        if is_form or is_foreign or box.tag in ("nav", "footer") or _has_other_prices(survey, box):
            yield box


def _has_other_prices(survey: Survey, box: Box) -> bool:
    """A price that links elsewhere, or a column of them, as in a home's history."""
    if box.tag == "table":
        cells = (survey.outline.pieces[price.at].box for price in survey.prices_in(box))
        columns = Counter(cell.node.attrs.get("data-label") for cell in around(cells))
        return any(name and count > 1 for name, count in columns.items())
    return box.tag == "a" and box in survey.links and bool(survey.prices_in(box))
