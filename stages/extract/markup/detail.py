"""The main home of a page that is about one home, and whether a page is."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from stages.extract.claims import claim, is_bare
from stages.extract.data.batches import Batch
from stages.extract.links import folder_of_slug, pattern_of, place, references_in, section_of
from stages.extract.markup.beliefs import believe, complete
from stages.extract.markup.card import words_in
from stages.extract.markup.cards import Card
from stages.extract.markup.maps import point_of
from stages.extract.markup.outline import Box
from stages.extract.markup.statements import DISOWNED, PLAIN, WORDY, Statement
from stages.extract.markup.survey import Survey, around, lineage, names_of
from stages.extract.markup.totals import stated_total
from stages.extract.names import PLACES, PRICES, SIZES
from stages.extract.page import Find, Page, value_of
from stages.extract.words import says

_NEAR = 15  # pieces from the heading or the price, within which a badge is about this home
_MOST_SIMILAR = 12  # cards on a home's own page, when nothing else says that it is one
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
        self.survey, self.country, self.results = survey, survey.country, results
        self.listed = results if _are_a_list(survey, results) else []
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
        is_few = len(self.listed) <= _MOST_SIMILAR
        if any(map(_is_whole, self.named)) and is_few and not (self.results and page.page_links):
            return True
        if self._is_one_of(page) and self._states_a_home() and not page.page_links:
            return True
        is_paged = bool(page.page_links) or self._is_counted(page)
        if not self.results:
            is_recorded = "price" in self.find.values and bool(self.named or self.likely)
            if len(page.listings) > 1:  # found in the page's data
                return self._states_a_home() and not is_paged
            return not is_empty and (is_recorded or self._states_a_home())
        if not self._states_a_home():
            return False
        # A search form states prices and sizes too, but it describes nothing.
        before = self.listed[0].box.start if self.listed else self.survey.root.end
        is_told = bool(self.named) or any(_tells(s) for s in self.statements if s.at < before)
        if not self.listed:
            return is_told and not page.page_links
        is_named = bool(self.named) or _is_reference(self.shown.values.get("id", ""))
        is_apart = self._stands_apart(page)
        is_told &= is_named or (is_few and not is_apart)
        is_told |= not is_apart and self._is_filed_with(page)
        return self.price_at < before and not is_paged and (is_told or self._is_repeated())

    def _is_counted(self, page: Page) -> bool:
        """A count below a headed home, of more homes than are shown, is its agent's stock."""
        if page.total is None:
            return False
        above = self.survey.outline.pieces[: self.price_at]
        is_headed = bool(self.title) and self.price_at - self.title_at <= _NEAR
        is_below = is_headed and stated_total([piece.text for piece in above if piece.text]) is None
        is_own = self.named or (self.survey.site.url and not self._stands_apart(page))
        return not (is_below and is_own) or page.total == len(page.listings)

    def _is_filed_with(self, page: Page) -> bool:
        """Whether the page's address is a slug in the same folder as those of the homes on it."""
        own = folder_of_slug(self.survey.site.url)
        return bool(own) and all(folder_of_slug(one.get("url", "")) == own for one in page.listings)

    def _is_one_of(self, page: Page) -> bool:
        """Whether the page's address is of the same make as the links to the homes on it."""
        own = pattern_of(self.survey.site.url)
        alike = sum(pattern_of(listing.get("url", "")) == own for listing in page.listings)
        return own is not None and 2 * alike > len(page.listings)

    def _stands_apart(self, page: Page) -> bool:
        """Whether the homes' links all have a number, or a section, that the page's lacks."""
        own, links = self.survey.site.url, [one.get("url", "") for one in page.listings]
        if not own or pattern_of(own) or not links or not all(links):
            return False
        sections = set(map(section_of, links))
        return all(map(pattern_of, links)) or (
            len(sections) == 1 < len(links) and section_of(own) not in sections
        )

    def _is_repeated(self) -> bool:
        """Whether the cards are this home again, as in a bar that stays in view."""
        price = self.shown.number("price", self.country)
        return all(self.survey.price_of(card.box) == price for card in self.listed)

    def _states_a_home(self) -> bool:
        """A price with a size, or with a type and a place, and not a range of choices."""
        values = self.shown.values
        near = [s for s in self.statements if abs(s.at - self.price_at) < 8]
        choices = Counter(field for field, _ in {(s.field, s.text) for s in near})
        is_sized = any(
            s.field in SIZES and abs(s.at - self.price_at) < 150 for s in self.statements
        )
        is_placed = (
            bool(self.title) and "property_type" in values and not values.keys().isdisjoint(PLACES)
        )
        is_form = any(choices[field] > 3 for field in ("price", "rooms", "bedrooms"))
        return "price" in values and (is_sized or is_placed) and not (is_form or self._spans(near))

    def _spans(self, near: list[Statement]) -> bool:
        """Whether both the price and the area run from low to far higher, as a filter's do."""

        def rises(field: str) -> bool:
            values = [value_of(field, s.text, self.country) for s in near if s.field == field]
            return any(low and high and high >= 3 * low for low, high in pairwise(values))

        return rises("price") and rises("area")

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


def _are_a_list(survey: Survey, cards: list[Card]) -> bool:
    """The sections of a home's own page can look like cards, but are few and lead nowhere."""
    sized = sum(survey.has_size(card.box) for card in cards)
    links = {url: weight for url, weight in (survey.link_of(card.box) for card in cards) if url}
    alike = max(Counter(map(section_of, links)).values(), default=0)
    linked = max(alike, sum(weight >= 1 for weight in links.values()))
    prices = {survey.price_of(card.box) for card in cards if not card.is_alone}
    is_row = len({card.box.parent for card in cards}) == 1 and len(prices) == sized > 1
    signs = (2 * sized > len(cards), 2 * linked > len(cards), len(cards) > 3 or is_row)
    return sum(signs) > 1


def _is_whole(record: Find) -> bool:
    return (
        "price" in record.values and not SIZES.isdisjoint(record.values) and len(record.values) > 4
    )


def _is_reference(text: str) -> bool:
    """Unlike the "any" of a search form."""
    return any(map(str.isdecimal, text))


def _tells(statement: Statement) -> bool:
    if statement.field == "id":
        return statement.doubt < PLAIN and _is_reference(statement.text)
    return statement.field == "description" and len(statement.text) > 80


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
