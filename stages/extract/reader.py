"""One fetched document in, raw listings out. Start here."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from selectolax.lexbor import LexborNode

from stages.extract import documents, doubts, rows
from stages.extract.data.envelope import markup_in, read_envelope
from stages.extract.examples import parse_examples, selectors_for_example
from stages.extract.learning import learn_template
from stages.extract.markup.block_pages import obstacle_in, says_no_results
from stages.extract.markup.css_learning import BY_POSITION
from stages.extract.markup.facts import labelled_facts, main_photo
from stages.extract.markup.page_type import lead_of_one_home
from stages.extract.markup.paging import add_paging
from stages.extract.markup.totals import stated_total
from stages.extract.page import Listing, Page
from stages.extract.page_shape import PageShape, flags_named_in
from stages.extract.parsed_page import ParsedPage
from stages.extract.survey import Survey, survey_page
from stages.extract.template import Template
from stages.extract.text_runs import read_figures
from stages.extract.user_parser import Parser, run_parser
from stages.parse import meanings
from stages.parse.field_names import SIZES

log = logging.getLogger(__name__)

_FEWEST_TO_LEARN_FROM = 3  # listings; fewer do not show what the cards have in common
_HOME_FIELDS = {"price", "status", *SIZES}  # a card that states none of these is no listing


@dataclass(frozen=True)
class _Learned:
    template: Template
    shape: PageShape  # of the page that it was learned from
    problems: list[str]  # with the template itself, which hold for every page that it reads


class PageReader:
    """Reads the pages of one source, from any number of threads.

    `examples` are one home's true values. The first page that is read must show that home, and
    the selectors that they lead to then count among the user's own, `given`.
    """

    def __init__(
        self,
        country: str | None,
        selectors: Mapping[str, str] | None = None,
        parser: Parser | None = None,
        examples: Mapping[str, str] | None = None,
    ) -> None:
        self.country, self.parser = country, parser
        self.given = Template.of_user(selectors or {})
        self._examples = parse_examples(examples or {}, country)
        self._learned: _Learned | None = None
        self._has_warned = False

    def read(self, body: bytes | str, url: str, content_type: str | None = None) -> Page:
        """`url` may be empty for a saved page, whose own canonical link is then used."""
        text = documents.decode(body, content_type)
        form = documents.format_of(text)
        has_css_cards = any(query.css for query in self.given.queries.get("card", ()))
        if form == "JSON" or (form == "XML" and not (self.parser or has_css_cards)):
            return self._read_data(text, url, form)
        if self.parser:
            parsed = ParsedPage(text, url, self.country)
            listings = run_parser(self.parser, text, parsed.site.base)
            return self._with_surroundings(listings, parsed, parsed.remove_cards([]))
        return self._read_html(text, url)

    def read_detail(self, body: bytes | str, url: str, content_type: str | None = None) -> Listing:
        """The main home of a page that is known to be about one."""
        text = documents.decode(body, content_type)
        if (form := documents.format_of(text)) != "HTML":
            return next(iter(PageReader(self.country)._read_data(text, url, form).listings), {})
        survey = survey_page(ParsedPage(text, url, self.country), Template({}))
        listing = self._main_home(survey)
        is_marked = "status" in listing and "title" in listing  # a sold home may show no figures
        return listing if is_marked or not listing.keys().isdisjoint(("price", *SIZES)) else {}

    def forget_template(self) -> None:
        """Make the next `read` study its page afresh."""
        self._learned = None

    def _read_html(self, text: str, url: str) -> Page:
        if self._examples:
            self._follow_example(ParsedPage(text, url, self.country), text)
        if (learned := self._learned) and flags_named_in(text) <= learned.template.fields.keys():
            parsed = ParsedPage(text, url, self.country)
            page, shape = self._apply(learned.template, parsed, learned.template.cards(parsed))
            if page.listings and shape.fits(learned.shape):
                return _with_doubts(page, learned.problems, url)
        return self._study(ParsedPage(text, url, self.country))

    def _read_data(self, text: str, url: str, form: str) -> Page:
        """Each reply is studied anew, since a later one may bring a flag that withholds a home."""
        data = documents.parse_json(text) if form == "JSON" else documents.parse_xml(text)
        queries = [query for own in self.given.queries.values() for query in own]
        if self.parser or any(query.path is None for query in queries):
            self._warn_once(f"{_name(url)} is {form}, so CSS selectors and `parser` are not used")
        parsed = ParsedPage("", url, self.country, data)
        markup = markup_in(data) if isinstance(data, dict) else ""
        if self._examples and not markup:
            self._follow_example(parsed, text)
        given = self.given.for_data()
        template = learn_template(survey_page(parsed, given), given).template
        page = self._apply(template, parsed, [])[0]
        if markup and not page.listings:
            page = self._read_html(markup, url)
        page.obstacle = None
        if isinstance(data, dict):
            read_envelope(page, data, parsed.site)
        if "next_page" in given.selectors:
            page.next_page, page.page_links, page.has_more = given.next_page(parsed), [], False
        return _with_doubts(page, doubts.check_listings(page, self.country), url)

    def _study(self, parsed: ParsedPage) -> Page:
        """Learn a template from this page, unless it turns out to be one home's own."""
        survey, url = survey_page(parsed, self.given), parsed.site.url
        is_told = "card" in self.given.selectors
        # These need the whole page, from which `_apply` removes the cards.
        home = {} if is_told else self._main_home(survey)
        fitted = learn_template(survey, self.given)
        problems = [] if is_told else doubts.about_template(survey, fitted)
        cards = [card.node for card in survey.cards]
        page, shape = self._apply(fitted.template, survey.page, cards)

        says_empty = not cards and says_no_results(survey.page.lines())
        if home:
            lead = lead_of_one_home(survey.home, page, has_cards=bool(cards), says_empty=says_empty)
            if lead >= 0:
                problems = doubts.about_own_page(survey.home, self.given.given)
                own_page = Page([home], "detail", selectors=dict(self.given.selectors))
                return _with_doubts(own_page, doubts.about_page_type(lead, page) + problems, url)
            problems += doubts.about_page_type(lead, page)
        if says_empty and len(page.listings) < _FEWEST_TO_LEARN_FROM:
            return Page()
        if says_empty:  # often a placeholder that scripts would hide
            problems.append("The page says that nothing was found, but its data holds homes.")
        problems += doubts.check_listings(page, self.country)
        if len(page.listings) >= _FEWEST_TO_LEARN_FROM and BY_POSITION not in survey.card_selector:
            self._learned = _Learned(fitted.template, shape, problems)
        return _with_doubts(page, problems, url)

    def _apply(
        self, template: Template, parsed: ParsedPage, cards: list[LexborNode]
    ) -> tuple[Page, PageShape]:
        """Run a template. This takes the cards out of the parsed page."""
        raw = template.read(parsed, cards)
        kept = rows.without_non_listings(raw, cards, parsed.site, "card" in template.given)
        # A card selector such as `#content > div` also matches the pager, which must stay.
        homes = [card for card, row in zip(cards, raw, strict=False) if row.keys() & _HOME_FIELDS]
        lines = parsed.remove_cards(homes)
        shape = PageShape.of(template, parsed, cards, raw, lines)
        listings = rows.align(kept, self.country, is_feed=parsed.data is not None)
        page = self._with_surroundings(listings, parsed, lines)
        page.selectors = dict(template.selectors)
        return page, shape

    def _main_home(self, survey: Survey) -> Listing:
        found = survey.home.listing | labelled_facts(survey.home)
        if photo := main_photo(survey.home):
            found["photo"] = photo
        selected = self.given.read_card(survey.index.root.node, survey.page)
        selected.pop("url", None)  # a card's link, which on this page leads to another home
        # Selectors that were written for cards may match anything here, so they only fill gaps.
        listing = selected | found if "card" in self.given.selectors else found | selected
        return rows.finish(listing, self.country) or {}

    def _follow_example(self, parsed: ParsedPage, text: str) -> None:
        read = PageReader(self.country, self.given.selectors).read(text, parsed.site.url)
        survey = survey_page(parsed, self.given)
        found = selectors_for_example(survey, self.given, self._examples, read)
        self.given, self._examples = Template.of_user({**self.given.selectors, **found}), []

    def _with_surroundings(
        self, listings: list[Listing], parsed: ParsedPage, lines: list[str]
    ) -> Page:
        """Add what the page says around its cards: the deal, the next page and the count."""
        page = Page(listings, "results" if listings else "none")
        _add_deal_of_heading(listings, parsed)
        if "next_page" in self.given.selectors:
            page.next_page = self.given.next_page(parsed)
        else:
            add_paging(page, parsed.tree, parsed.site)
        if (total := stated_total(lines)) is not None:
            parsed.tree.strip_tags(["a"])  # a link counts the results of another search
            total = stated_total(parsed.lines())
        page.total = total if total is not None and total >= len(listings) else None
        page.has_more &= page.total != len(listings)
        if not listings:
            page.obstacle = obstacle_in(lines, parsed.html)
        return page

    def _warn_once(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning(message)


def _with_doubts(page: Page, problems: list[str], url: str) -> Page:
    page.doubts = page.doubts or [doubts.with_remedy(problem, url) for problem in problems]
    return page


def _add_deal_of_heading(listings: list[Listing], parsed: ParsedPage) -> None:
    """Under "Flats to rent" the cards need not say so again."""
    heading = parsed.tree.css_first("h1")
    deal = _deal_in(heading.text(separator=" ")[:300], parsed.country) if heading else None
    for listing in listings if deal else ():
        figures = read_figures(listing.get("price", ""), parsed.country).figures
        if deal and (deal == "rent" or not any(figure.is_periodic for figure in figures)):
            listing.setdefault("deal", deal)


_deal_in = lru_cache(maxsize=64)(meanings.deal)


def _name(url: str) -> str:
    """Without its query, which may hold a key."""
    return url.partition("?")[0] or "A saved page"
