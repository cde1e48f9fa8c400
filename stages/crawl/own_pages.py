"""Reads listings' own pages within a budget: is a missing one gone, and what else do they say?"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from stages.crawl.client import AskedToWait, Blocked, OutOfBounds
from stages.crawl.fetcher import Fetcher, NotFound
from stages.extract.doubts import compare_with_own_pages
from stages.extract.page import Listing, value_of
from stages.history.comparison import (
    Comparison,
    changed_fields,
    has_new_status,
    is_repriced,
    status_of,
)
from stages.history.crawl_result import CrawlResult
from stages.history.identity import shared_links
from stages.parse.dates import read_date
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
        fetcher.ahead.clear()

    def check_missing(self, comparison: Comparison) -> None:
        """Ask the page of each listing that the results lack whether it is still offered."""
        in_use = {row.get("url") for row in comparison.rows}
        unfit = in_use | shared_links(listing.fields for listing in comparison.missing)
        missing = [
            listing
            for listing in comparison.missing
            if self._has_link(listing.fields, unfit) and not listing.name_outdated
        ]
        if not missing or not (control := self._control(comparison)):
            return
        # First those that just left the results, then the others in turn.
        just_left = [listing for listing in missing if not listing.page_only]
        just_left.sort(key=lambda listing: listing.last_seen, reverse=True)
        others = sorted((one for one in missing if one.page_only), key=lambda one: one.last_seen)
        kept_for_details = min(len(self._wanting_details(comparison)), self.budget // 2)
        chosen = (just_left + others)[: self.budget - kept_for_details]

        cards = [listing.fields for listing in chosen]
        for listing, page in zip(chosen, self._read_all(cards, "missing listings"), strict=False):
            if not page:
                continue
            changes = self._new_status(listing.fields, page.facts)
            if self._says_gone(page):
                # If its card already said "sold", the page does not show that it left the results.
                if page.is_removed or changes:
                    self.result.gone[listing.id] = changes
            elif self._is_same_home(listing.fields, page.facts):
                is_comparable = self._is_same(*control, "price")
                has_price = value_of("price", page.facts.get("price"), self.country)
                is_moved = has_price and is_repriced(listing.fields, page.facts, self.country)
                if is_comparable and is_moved and "page_price" not in (listing.details or ()):
                    changes["price"] = page.facts["price"]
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
            if self._has_link(card, set())
            and status_of(card.get("status"), self.country) == "active"
        )
        for card in islice(on_offer, CONTROLS):
            if self.budget and (page := self._read(card)) and not self._says_gone(page):
                return card, page.facts
        return None

    def add_details(self, comparison: Comparison) -> None:
        """Read the pages of new and changed listings, then of those that are still unread."""
        cards = self._wanting_details(comparison)[: self.budget]
        compared = []
        for card, page in zip(cards, self._read_all(cards, "listings' pages"), strict=False):
            facts = page and ({} if page.is_removed else page.facts)
            self.result.details[card["url"]] = facts
            compared.append((card, facts or {}))
        url = self.source.name.partition("#")[0]
        doubts = compare_with_own_pages(compared, url, self.country)
        self.result.warnings += [doubt.rstrip(".") for doubt in doubts]
        if None in self.result.details.values():
            problem = f"some listings' own pages were left for the next run: {self.last_error}"
            self.result.warnings.append(problem)

    def _wanting_details(self, comparison: Comparison) -> list[Listing]:
        if not self.source.details:
            return []
        shared, vanished = shared_links(comparison.rows), comparison.vanished_fields()
        wanting = []
        for position, row in enumerate(comparison.rows):
            old = comparison.known.get(position)
            changes = changed_fields(old.fields, row).keys() - {"date", *vanished} if old else None
            if old is None or old.gone_on or changes:
                attempts, day = 0, ""
            elif old.details_due:
                attempts, day = old.details_due, old.priced_on[:10]
            else:
                continue
            if self._has_link(row, shared):
                listed_on = read_date(row["date"], country=self.country) if "date" in row else None
                wanting.append((-attempts, day, str(listed_on or ""), -position))
        # Pages that have failed come last, so that they hold up no others.
        return [comparison.rows[-order[-1]] for order in sorted(wanting, reverse=True)]

    def _has_link(self, listing: Listing, unfit: set[str | None]) -> bool:
        link = listing.get("url")
        return bool(link and link not in unfit and self.fetcher.client.on_site(link))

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
            page = OwnPage(
                facts, _leads_away(link, address) and not self._is_same_home(card, facts)
            )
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

    def _new_status(self, card: Listing, page: Listing) -> Listing:
        """A page without a badge says nothing, since many sites show badges only on cards."""
        is_new = "status" in page and has_new_status(card, page, self.country)
        return {"status": page["status"]} if is_new else {}

    def _is_same_home(self, card: Listing, page: Listing) -> bool:
        if any(name in card and card[name] == page.get(name) for name in ("id", "address")):
            return "price" in page or "area" in page
        return self._is_same(card, page, "area") or self._is_same(card, page, "price")

    def _is_same(self, card: Listing, page: Listing, name: str) -> bool:
        on_card, on_page = (value_of(name, one.get(name), self.country) for one in (card, page))
        tolerance = AREA_ROUNDING if name == "area" else 0
        return bool(on_card and on_page and abs(on_card - on_page) <= tolerance * on_card)


def _leads_away(link: str, address: str) -> bool:
    """Whether a redirect dropped the listing's name, unlike one to a longer link or a login."""
    asked, reached = urlsplit(link), urlsplit(address)
    name = asked.path.rstrip("/").rpartition("/")[2]
    words = set(re.findall(r"[^\W_]+", unquote(f"{name} {asked.query}")))
    return not words <= set(re.findall(r"[^\W_]+", unquote(f"{reached.path} {reached.query}")))
