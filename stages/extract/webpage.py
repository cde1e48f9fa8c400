"""One HTML page, parsed, with the steps that do not depend on how its cards were found."""

from selectolax.lexbor import LexborNode

from stages.extract.documents import parse_html
from stages.extract.embedded import embedded_data
from stages.extract.joining import Batch, batches_in
from stages.extract.links import Site, base_of, stated_address
from stages.extract.obstacles import obstacle_in
from stages.extract.outline import label_columns
from stages.extract.page import Find, Page
from stages.extract.paging import add_paging
from stages.extract.texts import read_text
from stages.extract.totals import stated_total
from stages.parse import meanings


class WebPage:
    def __init__(self, text: str, url: str, country: str | None) -> None:
        self.text, self.country = text, country
        self.tree = parse_html(text)
        self.canonical = stated_address(self.tree, url)
        address = url or self.canonical or ""
        self.site = Site(address, base_of(self.tree, address))
        label_columns(self.tree)

    def records(self) -> list[Batch]:
        return batches_in(embedded_data(self.tree, self.text), self.site, self.country)

    def lines_outside(self, cards: list[LexborNode]) -> list[str]:
        """Take the cards and scripts out of the page, and give the text that is left."""
        for card in cards:
            card.decompose(recursive=False)
        self.tree.strip_tags(["script", "style", "select", "template"])
        root = self.tree.root
        texts = root.text(separator="\0", strip=True, skip_empty=True) if root else ""
        return [" ".join(text.split()) for text in texts.split("\0") if text]

    def results(self, finds: list[Find], lines: list[str]) -> Page:
        self._add_deal(finds)
        page = Page.of(finds)
        add_paging(page, self.tree, self.site)
        total = stated_total(lines)
        page.total = total if total is not None and total >= len(finds) else None
        if not finds:
            page.obstacle = obstacle_in(lines, self.text)
        return page

    def _add_deal(self, finds: list[Find]) -> None:
        """Under "Flats to rent" the cards need not say so again."""
        heading = self.tree.css_first("h1")
        deal = heading and meanings.deal(heading.text(separator=" "), self.country)
        for find in finds if deal else ():
            figures = read_text(find.values.get("price", ""), self.country).figures
            is_periodic = any(figure.is_periodic for figure in figures)
            if deal and "deal" not in find.values and (deal == "rent" or not is_periodic):
                find.take("deal", deal, "the page's heading")
