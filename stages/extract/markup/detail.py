"""The main home of a page that is about one home, and whether a page is."""

import re
from collections.abc import Iterator

from stages.extract.claims import Claims, claim, is_bare
from stages.extract.data.batches import Batch
from stages.extract.links import place, references_in
from stages.extract.markup.beliefs import believe, complete
from stages.extract.markup.card import words_in
from stages.extract.markup.cards import Card
from stages.extract.markup.outline import Box
from stages.extract.markup.statements import PLAIN, WORDY, Statement
from stages.extract.markup.survey import Survey, around, lineage, names_of
from stages.extract.names import PLACES, PRICES, SIZES
from stages.extract.page import Find, Page, value_of
from stages.extract.words import says, words_of

_NEAR = 15  # pieces from the heading or the price, within which a badge is about this home
_MOST_SIMILAR = 12  # cards on a home's own page, when nothing else says that it is one
_BADGES = ("status", "deal", "property_type", "on_request")
_MAP = re.compile(r"(?:[@=]|!3d)(-?\d{1,2}\.\d{3,})(?:,|%2C|!4d)(?:\+|%20)?(-?\d{1,3}\.\d{3,})")
_EMBEDDED_MAP = re.compile(r"!2d(-?\d{1,3}\.\d{3,})!3d(-?\d{1,2}\.\d{3,})")
_SCRIPTED_MAP = re.compile(
    r"(?:LatLng|setView|[Mm]arker)\(\s*\[?\s*(-?\d\d?\.\d{3,})\s*,\s*(-?\d{1,3}\.\d{3,})"
)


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
        self.survey, self.country, self.results = survey, survey.country, results
        linked = [card.box for card in results if card.box in survey.links or len(results) > 2]
        hidden = bytearray(len(survey.outline.pieces) + 1)
        for box in (*linked, *(card.box for card in others), *_furniture(survey)):
            hidden[box.start : box.end] = b"\1" * (box.end - box.start)
        statements = [s for s in survey.statements if not hidden[s.at]]
        prices = [s.at for s in statements if s.field in PRICES and s.doubt <= WORDY]
        titles = (title for title in survey.titles if not hidden[title.start])
        first = prices[0] if prices else 0
        self.title = min(titles, key=lambda title: abs(title.start - first), default=None)
        self.title_at = self.title.start if self.title else first
        self.price_at = min(prices, key=lambda at: abs(at - self.title_at), default=self.title_at)
        self.statements = [self._weighed(s) for s in statements if self._is_about_home(s)]

        self.shown = self._shown()
        addresses = [address for address in (survey.site.url, canonical) if address]
        self.named = list(_named_by(addresses, batches))
        self.likely = [find for find in self._likely(batches) if find not in self.named]
        self.find = self._combined()
        self.is_described = "price" in self.find.values or not SIZES.isdisjoint(self.find.values)
        if addresses:
            self.find.take("url", addresses[0], "the page's address")

    def is_the_subject(self, page: Page, *, is_empty: bool) -> bool:
        """`page` is how the page reads as a list of results."""
        is_named = any(
            "price" in find.values and not SIZES.isdisjoint(find.values) for find in self.named
        )
        is_paged = bool(page.page_links) or page.total is not None
        is_linked = any(card.box in self.survey.links for card in self.results)
        if not self.results or (self.named and not is_linked and len(self.results) < 4):
            is_recorded = (
                "price" in self.find.values
                and bool(self.named or self.likely)
                and len(page.listings) < 2
            )
            is_stated = self._states_a_home() and not (page.listings and is_paged)
            return is_named or ((is_recorded or is_stated) and not is_empty)
        is_few = len(self.results) <= _MOST_SIMILAR
        if is_named and is_few and not page.page_links:
            return True
        # A search form states prices and sizes too, but describes nothing.
        before = self.results[0].box.start
        is_told = any(
            s.field == "description" and len(s.text) > 80 and s.at < before for s in self.statements
        )
        is_first = (
            self._states_a_home()
            and self.price_at < before
            and (is_told or bool(self.named) or self._is_repeated_by(self.results))
        )
        return is_first and not is_paged and (is_few or bool(self.named))

    def _is_repeated_by(self, cards: list[Card]) -> bool:
        """As by a bar that stays in view while the page scrolls."""
        price = self.shown.number("price", self.country)
        return all(self.survey.price_of(card.box) == price for card in cards)

    def _states_a_home(self) -> bool:
        sizes = [s for s in self.statements if s.field in SIZES and abs(s.at - self.price_at) < 150]
        near = [s for s in self.statements if abs(s.at - self.price_at) < 8]
        choices = max(
            len({s.text for s in near if s.field == name})
            for name in ("price", "rooms", "bedrooms")
        )
        is_told = (
            bool(self.title)
            and any(s.field in ("description", *PLACES) for s in self.statements)
            and "property_type" in self.shown.values
        )
        return "price" in self.shown.values and (bool(sizes) or is_told) and choices < 4

    def _weighed(self, statement: Statement) -> Statement:
        return statement._replace(doubt=statement.doubt + min(self._distance(statement) / 40, 2.5))

    def _distance(self, statement: Statement) -> int:
        return min(abs(statement.at - self.title_at), abs(statement.at - self.price_at))

    def _is_about_home(self, statement: Statement) -> bool:
        pieces, is_near = self.survey.outline.pieces, self._distance(statement) <= _NEAR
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
        _add_map(self.survey, claims)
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
    """Menus, footers, forms, and the agent's box with the agency's own address."""
    for box in around(piece.box for piece in survey.outline.pieces) - survey.titled:
        length = box.end - box.start
        is_form = box.tag == "form" and 2 * length < survey.root.end  # some pages are one big form
        is_foreign = length < 40 and says(names_of(box), "foreign") and not survey.has_size(box)
        if is_foreign and survey.prices_in(box):  # a contact box may hold the only price
            is_foreign = says(names_of(box), "not_price")
        if is_form or is_foreign or box.tag in ("nav", "footer"):
            yield box


def _add_map(survey: Survey, claims: Claims) -> None:
    """Coordinates from the page's head, or from the one place that its maps point at."""
    tree = survey.tree
    for meta in tree.css("meta[property$=itude][content], meta[name$=itude][content]"):
        name = words_of(f"{meta.attrs.sget('property')} {meta.attrs.sget('name')}")[-1]
        claim(claims, name, WORDY, meta.attrs.sget("content"))
    in_footer = {node.mem_id for node in tree.css("footer a, footer iframe")}
    maps = tree.css("iframe[src*=map], iframe[data-src*=map], a[href*=maps], img[src*=staticmap]")
    links = " ".join(
        value or ""
        for node in maps
        if node.mem_id not in in_footer
        for value in node.attributes.values()
    )
    points = {*_MAP.findall(links), *(point[::-1] for point in _EMBEDDED_MAP.findall(links))}
    points.update(
        point for script in tree.tags("script") for point in _SCRIPTED_MAP.findall(script.text())
    )
    if len(points) == 1:
        for name, degrees in zip(("latitude", "longitude"), points.pop(), strict=True):
            claim(claims, name, WORDY + 3, degrees)
