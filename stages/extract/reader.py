"""One fetched document in, raw listings out."""

import logging
from collections.abc import Mapping
from threading import Lock

from selectolax.lexbor import LexborNode

from stages.extract import documents
from stages.extract.data.batches import Batch, batches_of
from stages.extract.data.envelope import markup_in, read_envelope
from stages.extract.data.joining import join
from stages.extract.data.records import groups_in
from stages.extract.links import Site
from stages.extract.markup.buildings import add_from_buildings
from stages.extract.markup.card import CardFind
from stages.extract.markup.detail import MainHome
from stages.extract.markup.obstacles import says_no_results
from stages.extract.markup.sections import without_adverts
from stages.extract.markup.subject import is_the_subject
from stages.extract.markup.webpage import WebPage
from stages.extract.overrides import CARD_MARK, Parser, Selectors, run_parser, soup_of
from stages.extract.page import Find, Listing, Page
from stages.extract.quick.layout import Layout, selector_for
from stages.extract.quick.stencils import CardReader

log = logging.getLogger(__name__)


class PageReader:
    """Reads the pages of one source, from any number of threads."""

    def __init__(
        self,
        country: str | None,
        selectors: Mapping[str, str] | None = None,
        parser: Parser | None = None,
    ) -> None:
        self.country = country
        self.selectors = Selectors(selectors or {})
        self.parser = parser
        self.is_told = bool(selectors or parser)
        self.has_warned = False
        self.layout: Layout | None = None
        self.card_reader = CardReader(country)
        self.lock = Lock()

    def read(self, body: bytes | str, url: str, content_type: str | None = None) -> Page:
        """`url` may be empty for a saved page, whose own canonical link is then used."""
        text = documents.decode(body, content_type)
        form = documents.format_of(text)
        if self.is_told and form != "JSON":
            return self._read_as_told(text, url, form)
        if self.is_told:
            self._warn_once(f"{_name(url)} is JSON, so `selectors` and `parser` are not used")
        return self._read_html(text, url) if form == "HTML" else self._read_data(text, url, form)

    def read_detail(self, body: bytes | str, url: str, content_type: str | None = None) -> Listing:
        """The main home of a page that is known to be about one."""
        text = documents.decode(body, content_type)
        if (form := documents.format_of(text)) != "HTML":
            return next(iter(self._read_data(text, url, form).listings), {})
        if self.selectors.fields:
            text = self.selectors.marked(soup_of(text), in_cards=False)
        page = self._survey(WebPage(text, url, self.country), is_detail=True)
        return page.listings[0] if page.kind == "detail" else {}

    def forget_template(self) -> None:
        """Make the next `read` study its page afresh."""
        self.layout = None

    def _warn_once(self, message: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            log.warning(message)

    def _read_data(self, text: str, url: str, form: str) -> Page:
        data = documents.parse_json(text) if form == "JSON" else documents.parse_xml(text)
        site = Site(url, url)
        groups = ((form, group) for group in groups_in(data, self.country))
        page = Page.of(join([], batches_of(groups, site, self.country), self.country))
        if isinstance(data, dict):
            if not page.listings and (markup := markup_in(data)):
                page = self._survey(WebPage(markup, url, self.country))
                page.obstacle = None
            read_envelope(page, data, site)
        return page

    def _read_as_told(self, text: str, url: str, form: str) -> Page:
        web = WebPage(text, url, self.country)  # first, since it enforces the limits
        soup = soup_of(text)
        next_page = self.selectors.find_next_page(soup, web.site.base)
        if self.parser:
            page = web.results(run_parser(self.parser, soup, web.site.base), web.lines_outside([]))
        elif form == "XML" and not self.selectors.card:
            if self.selectors.fields:
                self._warn_once(f"{_name(url)} is XML, whose fields' selectors need a `card`")
            page = self._read_data(text, url, form)
        else:
            page = self._read_html(self.selectors.marked(soup, in_cards=True), url)
        if self.selectors.next_page:
            page.next_page, page.page_links, page.has_more = next_page, [], False
        return page

    def _read_html(self, text: str, url: str) -> Page:
        web = WebPage(text, url, self.country)
        if self.selectors.card:
            nodes = web.tree.css(f"[{CARD_MARK}]")
            finds = self._listings(web, self._cards(web, nodes), web.records() if nodes else [])
            return web.results(finds, web.lines_outside(nodes))
        if (layout := self.layout) and (nodes := web.tree.css(layout.selector)):
            cards = self._cards(web, nodes)
            finds = self._listings(web, cards, web.records())
            lines = web.lines_outside(nodes)
            if layout.fits(cards, lines, self.country):
                return web.results(finds, lines)
            web = WebPage(text, url, self.country)
        return self._survey(web)

    def _survey(self, web: WebPage, *, is_detail: bool = False) -> Page:
        """Look at the whole page afresh, and remember its layout for the next."""
        survey, results, others = web.survey()
        records = web.records()
        home = MainHome(survey, results, others, records, web.canonical)
        self.selectors.apply(home.find, survey.root.node, web.site.base, keep_unmatched=True)

        nodes = [card.box.node for card in results]
        cards = self._cards(web, nodes)
        has_buildings = add_from_buildings(survey, results, cards)
        selector = None if has_buildings else selector_for(nodes, web.tree)
        finds = self._listings(web, cards, records)
        lines = web.lines_outside(nodes)
        page = web.results(finds, lines)

        is_empty = not results and says_no_results(lines)
        if is_the_subject(home, page, is_empty=is_empty) or (is_detail and home.is_described):
            return Page.of([home.find], "detail")
        if is_empty:
            return Page()
        if selector and not is_detail:
            self.layout = Layout.of(selector, cards, lines, self.country, self.layout)
        return page

    def _cards(self, web: WebPage, nodes: list[LexborNode]) -> list[CardFind]:
        with self.lock:
            return [self.card_reader.read(node, web.site) for node in nodes]

    def _listings(self, web: WebPage, cards: list[CardFind], records: list[Batch]) -> list[Find]:
        if not (self.selectors.card or self.selectors.fields):
            return join(without_adverts(cards), records, self.country)
        for card in cards:
            self.selectors.apply(card, card.node, web.site.base, keep_unmatched=False)
        finds = join(
            [card for card in cards if card.values], records, self.country, only_cards=True
        )
        for card in cards:  # again, since the page's data must not overrule the user
            self.selectors.apply(card, card.node, web.site.base, keep_unmatched=False)
        return finds


def _name(url: str) -> str:
    """Without its query, which may hold a key."""
    return url.partition("?")[0] or "A saved page"
