"""Reads listings' own pages within a budget: is a missing one gone, and what else do they say?"""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from stages.crawl.client import AskedToWait, Blocked, OutOfBounds
from stages.crawl.fetcher import Fetcher, NotFound
from stages.extract.doubts import compare_with_own_pages
from stages.extract.page import Listing, value_of
from stages.history.comparison import Comparison, changed_fields, has_new_status, status_of
from stages.history.crawl_result import CrawlResult
from stages.history.store import StoredListing
from stages.parse.dates import read_date
from stages.spec.columns import PAGE_FIGURES
from stages.spec.errors import SourceError
from stages.spec.progress import progress

DEFAULT_BUDGET = 100  # requests a run, which take under two minutes at the default delay
MAX_FAILURES = 10  # in a row, after which the site is left alone for this run
MAX_REFUSALS = 3  # in a row; a single one may be a listing that is only for members
CONTROLS = 2  # listed homes whose page is tried, since one may have gone a moment ago
AREA_ROUNDING = 0.02  # cards round the area


class OwnPage(NamedTuple):
    facts: Listing
    is_removed: bool  # it is not found, or redirects to a page that is not about the listing


class OwnPages:
    def __init__(self, fetcher: Fetcher, result: CrawlResult) -> None:
        self.fetcher, self.result, self.source = fetcher, result, fetcher.client.source
        self.country = fetcher.reader.country
        details = self.source.details
        self.budget = DEFAULT_BUDGET if isinstance(details, bool) else details
        self.failures = 0  # in a row
        self.last_error = ""
        self.pages: dict[str, OwnPage | None] = {}  # those asked for in this run
        self.uses = Counter(map(self._address, result.rows))  # The units of a block share a page.
        fetcher.ahead.clear()

    def check_missing(self, comparison: Comparison) -> None:
        """Ask the page of each listing that the results lack whether it is still offered."""
        self.uses.update(self._address(listing.fields) for listing in comparison.missing)
        missing = [
            listing
            for listing in comparison.missing
            if self._has_own_page(listing.fields) and not listing.name_outdated
        ]
        if not missing or not (control := self._control(comparison)):
            return
        # First those that just left the results, then the others in turn.
        just_left = [listing for listing in missing if not listing.page_only]
        just_left.sort(key=lambda listing: listing.last_seen, reverse=True)
        others = sorted((one for one in missing if one.page_only), key=lambda one: one.last_seen)
        kept_for_details = min(len(self._wanting_details(comparison)), self.budget // 2)
        chosen = (just_left + others)[: self.budget - kept_for_details]

        has_cards_price = bool(self._agree(*control, "price"))
        cards = [listing.fields for listing in chosen]
        for listing, page in zip(chosen, self._read_all(cards, "missing listings"), strict=False):
            if page:
                self._note_answer(listing, page, has_cards_price)

    def _note_answer(self, listing: StoredListing, page: OwnPage, has_cards_price: bool) -> None:
        card, facts = listing.fields, page.facts
        changes = {}
        # A page without a badge says nothing, since many sites show badges only on cards.
        if "status" in facts and has_new_status(card, facts, self.country):
            changes["status"] = facts["status"]
        if self._says_gone(page):
            # If its card already said "sold", the page does not show that it left the results.
            if page.is_removed or changes:
                self.result.gone[listing.id] = changes
        elif self._is_same_home(card, facts):
            is_comparable = has_cards_price and PAGE_FIGURES["price"] not in (listing.details or ())
            if is_comparable and self._agree(card, facts, "price") is False:
                changes["price"] = facts["price"]
            self.result.still_offered[listing.id] = changes

    def _control(self, comparison: Comparison) -> tuple[Listing, Listing] | None:
        """The card and page of a home that is on offer, or None if its page also says "gone".

        Then the site answers alike for everything, and its pages are no evidence. The stored link
        is used, since it is of the same age as those of the missing listings.
        """
        cards = [
            comparison.rows[position] | {"url": old.fields.get("url", "")}
            for position, old in comparison.known.items()
        ]
        on_offer = (
            card
            for card in cards or comparison.rows
            if self._is_on_site(card) and status_of(card.get("status"), self.country) == "active"
        )
        for card in islice(on_offer, CONTROLS):
            if self.budget and (page := self._read(card)) and not self._says_gone(page):
                return card, page.facts
        return None

    def add_details(self, comparison: Comparison) -> None:
        """Read the pages of new and changed listings, then of those that are still unread."""
        cards = self._wanting_details(comparison)[: self.budget]
        pages = list(self._read_all(cards, "listings' pages"))
        # If every page says "sold" while its card does not, the word belongs to the site's layout.
        is_status_sound = not all(self._says_gone(page) for page in pages if page)
        compared = []
        for card, page in zip(cards, pages, strict=False):
            facts = dict(page.facts) if page and not page.is_removed else {}
            if not is_status_sound:
                facts.pop("status", None)
            if all(self._agree(card, facts, name) is False for name in PAGE_FIGURES):
                facts = {name: facts[name] for name in PAGE_FIGURES}  # It may show another home.
            self.result.details[card["url"]] = facts if page else None
            compared.append((card, facts))
        url = self.source.name.partition("#")[0]
        doubts = compare_with_own_pages(compared, url, self.country)
        self.result.warnings += [doubt.rstrip(".") for doubt in doubts]
        if None in self.result.details.values():
            problem = f"some listings' own pages were left for the next run: {self.last_error}"
            self.result.warnings.append(problem)

    def _wanting_details(self, comparison: Comparison) -> list[Listing]:
        """The cards whose page is to be read, the most urgent first."""
        if not self.source.details:
            return []
        no_change = {"date", *comparison.vanished_fields()}
        changed, unread = [], []
        for position, row in enumerate(comparison.rows):
            old = comparison.known.get(position)
            if not self._has_own_page(row):
                continue
            if old is None or old.gone_on or changed_fields(old.fields, row).keys() - no_change:
                changed.append(row)
            elif old.details_due:
                unread.append((row, old))
        # The sorts are stable, so ties keep the order of the results. Pages that have failed come
        # last, so that they hold up no others.
        changed.sort(key=self._listed_on, reverse=True)
        unread.sort(key=lambda one: (one[1].priced_on[:10], self._listed_on(one[0])), reverse=True)
        unread.sort(key=lambda one: one[1].details_due)
        return changed + [row for row, _ in unread]

    def _listed_on(self, card: Listing) -> date:
        return read_date(card.get("date", ""), country=self.country) or date.min

    def _address(self, card: Listing) -> str:
        """The part of its link that selects a page. Only scripts make use of a #fragment."""
        link = card.get("url", "")
        return link if self.source.render else link.partition("#")[0]

    def _is_on_site(self, card: Listing) -> bool:
        return bool(card.get("url")) and self.fetcher.client.on_site(card["url"])

    def _has_own_page(self, card: Listing) -> bool:
        return self.uses[self._address(card)] == 1 and self._is_on_site(card)

    def _read_all(self, cards: list[Listing], task: str) -> Iterator[OwnPage | None]:
        """Each card's page, or None if the request failed. Ends early if the site keeps failing."""
        lookahead = 2 * self.source.concurrency
        with progress(f"{task} on {urlsplit(self.source.url).hostname}", len(cards)) as advance:
            for index, card in enumerate(cards):
                if not self.budget:
                    return
                links = (one["url"] for one in cards[index : index + lookahead])
                self.fetcher.fetch_ahead(link for link in links if link not in self.pages)
                yield self._read(card)
                advance()

    def _read(self, card: Listing) -> OwnPage | None:
        link = card["url"]
        if link in self.pages:
            return self.pages[link]
        self.budget -= 1
        page: OwnPage | None
        try:
            facts, address = self.fetcher.own_page(link)
            is_removed = _leads_away(link, address) and not self._is_same_home(card, facts)
            page = OwnPage(facts, is_removed)
        except NotFound:
            page = OwnPage({}, is_removed=True)
        except OutOfBounds:
            page = OwnPage({}, is_removed=False)
        except SourceError as error:
            page = None
            self._note_failure(error)
        self.failures = 0 if page else self.failures
        self.pages[link] = page
        return page

    def _note_failure(self, error: SourceError) -> None:
        self.failures += 1
        self.last_error = str(error).rstrip(".")
        if isinstance(error, AskedToWait):
            self.result.wait_seconds = error.seconds
        most = MAX_REFUSALS if isinstance(error, Blocked) else MAX_FAILURES
        if self.result.wait_seconds or self.failures >= most:
            self.budget = 0

    def _says_gone(self, page: OwnPage) -> bool:
        status = status_of(page.facts.get("status"), self.country)
        return page.is_removed or status in ("sold", "withdrawn")

    def _is_same_home(self, card: Listing, page: Listing) -> bool:
        if any(name in card and card[name] == page.get(name) for name in ("id", "address")):
            return "price" in page or "area" in page
        return any(self._agree(card, page, name) for name in PAGE_FIGURES)

    def _agree(self, card: Listing, page: Listing, name: str) -> bool | None:
        """Whether both state the same price or area. None if either states none."""
        on_card, on_page = (value_of(name, one.get(name), self.country) for one in (card, page))
        tolerance = AREA_ROUNDING if name == "area" else 0
        return abs(on_card - on_page) <= tolerance * on_card if on_card and on_page else None


def _leads_away(link: str, address: str) -> bool:
    """Whether a redirect dropped the listing's name, unlike one to a longer link or a login."""
    asked, reached = urlsplit(link), urlsplit(address)
    name = asked.path.rstrip("/").rpartition("/")[2]
    words = set(re.findall(r"[^\W_]+", unquote(f"{name} {asked.query}")))
    return not words <= set(re.findall(r"[^\W_]+", unquote(f"{reached.path} {reached.query}")))
