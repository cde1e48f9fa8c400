"""One HTML page, parsed, with the steps that do not depend on how its cards were found."""

from functools import lru_cache

from selectolax.lexbor import LexborNode

from stages.extract.data.batches import Batch, batches_in_page
from stages.extract.documents import parse_html
from stages.extract.links import Site, base_of, stated_address
from stages.extract.markup.cards import Card, find_cards
from stages.extract.markup.obstacles import obstacle_in, says_no_results
from stages.extract.markup.outline import label_columns
from stages.extract.markup.paging import add_paging, pages_in
from stages.extract.markup.runs import wrap_runs
from stages.extract.markup.sections import split_cards
from stages.extract.markup.survey import Survey, opens_section
from stages.extract.markup.totals import stated_total
from stages.extract.page import Find, Page
from stages.extract.quick.gists import masked
from stages.extract.texts import read_text
from stages.extract.words import says
from stages.parse import meanings


class WebPage:
    def __init__(self, text: str, url: str, country: str | None) -> None:
        self.text, self.country = text, country
        self.tree = parse_html(text)
        self.canonical = stated_address(self.tree, url)
        address = url or self.canonical or ""
        self.site = Site(address, base_of(self.tree, address))
        label_columns(self.tree)

    def survey(self) -> tuple[Survey, list[Card], list[Card]]:
        """The whole page's outline, the cards of its results, and those of other homes."""
        survey = Survey(self.tree, self.site, self.country)
        if wrap_runs(survey):
            survey = Survey(self.tree, self.site, self.country)
        results, others = split_cards(survey, find_cards(survey))
        if (
            len(others) > 2
            and not results
            and (self._has_later_pages() or _are_the_subject(survey, others))
        ):
            return survey, others, []  # their heading, or their class, was misread
        if not (results or others) and survey.has_prose:
            closer = Survey(self.tree, self.site, self.country, reads_prose=True)
            if (found := split_cards(closer, find_cards(closer)))[0]:
                return closer, *found
        return survey, results, others

    def _has_later_pages(self) -> bool:
        add_paging(page := Page(), self.tree, self.site)
        return bool(page.page_links)

    def records(self) -> list[Batch]:
        return batches_in_page(self.tree, self.text, self.site, self.country)

    def lines_outside(self, cards: list[LexborNode]) -> list[str]:
        """Take the cards and scripts out of the page, and give the text that is left."""
        for card in cards:
            card.decompose(recursive=False)
        self.tree.strip_tags(["script", "style", "template"])
        for select in self.tree.tags("select"):
            if not any(pages_in(select, self.site)):
                select.decompose(recursive=False)
        return self._lines()

    def _lines(self) -> list[str]:
        root = self.tree.root
        texts = root.text(separator="\0", strip=True, skip_empty=True) if root else ""
        return list(filter(None, " ".join(texts.split()).split("\0")))

    def results(self, finds: list[Find], lines: list[str]) -> Page:
        self._add_deal(finds)
        page = Page.of(finds)
        add_paging(page, self.tree, self.site)
        if (total := stated_total(lines)) is not None:
            self.tree.strip_tags(["a"])  # a link counts the results of another search
            total = stated_total(self._lines())
        page.total = total if total is not None and total >= len(finds) else None
        page.has_more &= page.total != len(finds)
        if not finds:
            page.obstacle = obstacle_in(lines, self.text)
        return page

    def _add_deal(self, finds: list[Find]) -> None:
        """Under "Flats to rent" the cards need not say so again."""
        heading = self.tree.css_first("h1")
        if not (deal := heading and _deal_in(heading.text(separator=" ")[:300], self.country)):
            return
        for find in finds:
            price = masked(find.values.get("price", ""))
            if "deal" not in find.values and (
                deal == "rent" or not _is_periodic(price, self.country)
            ):
                find.take("deal", deal, "the page's heading")


def _are_the_subject(survey: Survey, cards: list[Card]) -> bool:
    """Whether no home stands above the cards, and they are counted or merely "recommended"."""
    title, end = next(iter(survey.titles), None), cards[0].box.start
    start, below_title = (title.start, title.end) if title else (0, 0)
    if any(start <= price.at < end for price in survey.prices):
        return False
    lines = [piece.text for piece in survey.outline.pieces[start:end] if piece.text]
    if (stated_total(lines) or 0) >= len(cards):
        return True
    is_sized = any(below_title <= size.at < end for size in survey.sizes)
    openings = [says(line, "featured") for line in lines if opens_section(line)]
    return bool(openings) and all(openings) and not (is_sized or says_no_results(lines))


_deal_in = lru_cache(maxsize=64)(meanings.deal)


@lru_cache(maxsize=1024)
def _is_periodic(price: bytes, country: str | None) -> bool:
    return any(figure.is_periodic for figure in read_text(price.decode(), country).figures)
