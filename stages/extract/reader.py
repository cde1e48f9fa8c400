"""One fetched document in, raw listings out."""

from collections.abc import Mapping
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stages.extract import documents
from stages.extract.card import read_card
from stages.extract.cards import Survey, find_cards
from stages.extract.detail import combine, main_home, own_records
from stages.extract.embedded import embedded_data
from stages.extract.joining import Batch, batches_in, join
from stages.extract.layout import MIN_CARDS, Layout, landmarks, lines_outside, selector_for
from stages.extract.links import Site, base_of, stated_address
from stages.extract.obstacles import obstacle_in, says_no_results
from stages.extract.outline import label_columns
from stages.extract.overrides import CARD_MARK, Parser, Selectors, run_parser, soup_of
from stages.extract.page import Find, Listing, Page, origins_of
from stages.extract.paging import add_data_paging, add_paging, stated_total
from stages.extract.sections import split_cards, without_adverts
from stages.parse import meanings

_MOST_SIMILAR = 12  # cards on a home's own page, when no heading says that they are other homes


@dataclass
class Html:
    text: str
    tree: LexborHTMLParser
    site: Site
    canonical: str | None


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
        self.layout: Layout | None = None

    def read(self, body: bytes | str, url: str, content_type: str | None = None) -> Page:
        text = documents.decode(body, content_type)
        form = documents.format_of(text)
        if self.parser or self.selectors.card or self.selectors.fields or self.selectors.next_page:
            if form != "JSON":
                return self._read_as_told(text, url)
        if form != "HTML":
            return self._read_data(text, form, Site(url, url))
        return self._read_html(text, url)

    def read_detail(self, body: bytes | str, url: str, content_type: str | None = None) -> Listing:
        """The main home of a page that is known to be about one."""
        text = documents.decode(body, content_type)
        if (form := documents.format_of(text)) != "HTML":
            return next(iter(self._read_data(text, form, Site(url, url)).listings), {})
        if self.selectors.fields:
            soup = soup_of(text)
            self.selectors.mark(soup, in_cards=False)
            text = str(soup)
        return next(iter(self._survey(_open(text, url), is_detail=True).listings), {})

    def _read_data(self, text: str, form: str, site: Site) -> Page:
        data = documents.parse_json(text) if form == "JSON" else documents.parse_xml(text)
        batches = batches_in([(form, data)], site, self.country)
        page = _page(join([], batches, self.country, add_unshown=True))
        add_data_paging(page, data, site)
        return page

    def _read_as_told(self, text: str, url: str) -> Page:
        html, soup = _open(text, url), soup_of(text)
        next_page = self.selectors.find_next_page(soup, html.site.base)
        if self.parser:
            finds = run_parser(self.parser, soup, html.site.base)
            page = self._finish(html, finds, lines_outside([], html.tree))
        else:
            self.selectors.mark(soup, in_cards=True)
            page = self._read_html(str(soup), url)
        if self.selectors.next_page:
            page.next_page, page.page_links = next_page, []
        return page

    def _read_html(self, text: str, url: str) -> Page:
        layout = self.layout
        if self.selectors.card or layout:
            html = _open(text, url)
            cards = html.tree.css(layout.selector if layout else f"[{CARD_MARK}]")
            finds = (
                self._join(html, self._read_cards(html, cards), self._batches(html))
                if cards
                else []
            )
            lines = lines_outside(cards, html.tree)
            if not layout or (
                len(cards) >= MIN_CARDS
                and layout.fits(lines, self.country)
                and all("price" in f.values or "area" in f.values for f in finds)
            ):
                return self._finish(html, finds, lines)
        return self._survey(_open(text, url))

    def _survey(self, html: Html, *, is_detail: bool = False) -> Page:
        if html.tree.body is None:
            return Page()
        survey = Survey(html.tree.body, html.site, self.country)
        results, others = split_cards(survey, find_cards(survey))
        batches = self._batches(html)
        linked = [card for card in results if not is_detail or card.box in survey.links]
        home = main_home(survey, linked + others)
        addresses = [address for address in (html.site.url, html.canonical) if address]
        records, is_named = own_records(home.shown, batches, addresses, self.country)
        own = combine(home.shown, records, self.country)
        self.selectors.apply(own, html.tree.body, html.site.base, keep_unmatched=True)
        nodes = [card.box.node for card in results]
        finds = self._join(html, self._read_cards(html, nodes), batches)
        selector = selector_for(nodes, html.tree) if len(nodes) >= MIN_CARDS else None
        lines = lines_outside(nodes, html.tree)
        page = self._finish(html, finds, lines)

        is_first = home.starts_at is not None and (
            not results or home.starts_at < results[0].box.start
        )
        is_list = bool(page.page_links or page.total is not None or len(results) > _MOST_SIMILAR)
        if results:
            is_home = (is_first and not is_list) or (
                is_named and not page.page_links and len(results) <= _MOST_SIMILAR
            )
        else:
            is_home = (
                is_named
                or (
                    ("price" in own.values and bool(records) and len(finds) < 2)
                    or (is_first and not (finds and is_list))
                )
                and not says_no_results(lines)
            )
        if is_home or (is_detail and page.obstacle != "blocked" and len(own.values) > 1):
            if address := html.site.url or html.canonical:
                own.take("url", address, "the page's address")
            return Page([own.values], "detail", origins=origins_of([own]))
        if is_detail or (not results and says_no_results(lines)):
            return Page(obstacle=page.obstacle)
        if selector:
            self.layout = Layout(selector, *landmarks(lines, self.country))
        return page

    def _batches(self, html: Html) -> list[Batch]:
        return batches_in(embedded_data(html.tree, html.text), html.site, self.country)

    def _read_cards(self, html: Html, cards: list[LexborNode]) -> list[Find]:
        finds = [read_card(card, html.site, self.country) for card in cards]
        return finds if self.selectors.card else without_adverts(finds)

    def _join(self, html: Html, cards: list[Find], batches: list[Batch]) -> list[Find]:
        is_told = bool(self.selectors.card or self.selectors.fields)
        finds = join(cards, batches, self.country, add_unshown=not is_told) if batches else cards
        if self.selectors.fields:
            for find in cards:
                self.selectors.apply(find, find.node, html.site.base, keep_unmatched=False)
        return [find for find in finds if find.values]

    def _finish(self, html: Html, finds: list[Find], lines: list[str]) -> Page:
        heading = html.tree.css_first("h1")
        if heading and (deal := meanings.deal(heading.text(separator=" "), self.country)):
            for find in finds:
                if "deal" not in find.values and (
                    deal == "rent" or "/" not in find.values.get("price", "")
                ):
                    find.take("deal", deal, "the page's heading")
        page = _page(finds)
        add_paging(page, html.tree, html.site)
        total = stated_total(lines)
        page.total = total if total is not None and total >= len(finds) else None
        if not finds:
            page.obstacle = obstacle_in(lines, html.text)
        return page


def _open(text: str, url: str) -> Html:
    tree = documents.parse_html(text)
    canonical = stated_address(tree, url)
    address = url or canonical or ""
    if tree.body:
        label_columns(tree.body)
    return Html(text, tree, Site(address, base_of(tree, address)), canonical)


def _page(finds: list[Find]) -> Page:
    listings = [find.values for find in finds]
    return Page(listings, "results" if finds else "none", origins=origins_of(finds))
