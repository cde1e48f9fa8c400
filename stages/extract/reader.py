"""One fetched document in, raw listings out."""

from collections.abc import Mapping

from stages.extract import documents
from stages.extract.links import absolute, base_of, stated_address
from stages.extract.overrides import CARD_MARK, Parser, Selectors, run_parser, soup_of
from stages.extract.page import Find, Listing, Page, origins_of


class PageReader:
    def __init__(
        self,
        country: str | None,
        selectors: Mapping[str, str] | None = None,
        parser: Parser | None = None,
    ) -> None:
        self.country = country
        self.selectors = Selectors(selectors or {})
        self.parser = parser

    def read(self, body: bytes | str, url: str, content_type: str | None = None) -> Page:
        text = documents.decode(body, content_type)
        tree = documents.parse_html(text)
        base = base_of(tree, url or stated_address(tree, "") or "")
        soup = soup_of(text)
        link = tree.css_first("[rel~=next][href]")
        next_page = absolute(link.attrs.get("href"), base) if link else None
        if self.selectors.next_page:
            next_page = self.selectors.find_next_page(soup, base)
        finds = run_parser(self.parser, soup, base) if self.parser else []
        self.selectors.mark(soup, in_cards=True)
        for card in documents.parse_html(str(soup)).css(f"[{CARD_MARK}]"):
            finds.append(Find({}, "cards"))
            self.selectors.apply(finds[-1], card, base, keep_unmatched=False)
        listings = [find.values for find in finds]
        return Page(listings, "results" if finds else "none", next_page, origins=origins_of(finds))

    def read_detail(self, body: bytes | str, url: str, content_type: str | None = None) -> Listing:
        return next(iter(self.read(body, url, content_type).listings), {})
