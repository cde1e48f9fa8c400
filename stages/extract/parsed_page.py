"""One document, parsed: its HTML tree, its JSON, and what it says around the listings."""

from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborNode

from stages.extract.data.embedded import data_in, data_sources
from stages.extract.data.json_paths import Path
from stages.extract.documents import parse_html
from stages.extract.hrefs import Site, base_of, stated_address
from stages.extract.markup.outline import label_table_cells
from stages.extract.markup.paging import pages_in
from stages.extract.selectors import lines_of


class ParsedPage:
    """A JSON or XML document is given as `data`, with no HTML."""

    def __init__(self, html: str, url: str, country: str | None, data: Any = None) -> None:
        self.html, self.country, self.data = html, country, data
        self.tree = parse_html(html)
        self.canonical = stated_address(self.tree, url)
        address = url or self.canonical or ""
        self.site = Site(address, base_of(self.tree, address))
        self.scripts = self.tree.tags("script")
        for unseen in (*self.scripts, *self.tree.css("style, template, svg text, svg desc")):
            unseen.decompose(recursive=False)  # only detaches it, so a script can still be read
        label_table_cells(self.tree)
        self._parsed: dict[str, list[Any]] = {}

    @cached_property
    def _data_sources(self) -> list[tuple[bool, str]]:
        return list(data_sources(self.scripts, self.html))

    def json_roots(self, path: Path = ()) -> list[Any]:
        """The JSON values that `$` stands for. Scripts that cannot hold `path` are not parsed."""
        if self.data is not None:
            return [self.data]
        keys = [step.rstrip("*") for step in path if isinstance(step, str) and step.isascii()]
        roots = []
        for is_stream, source in self._data_sources:
            if all(key in source for key in keys):
                if source not in self._parsed:
                    self._parsed[source] = list(data_in(source, is_stream))
                roots += self._parsed[source]
        return roots

    def remove_cards(self, cards: list[LexborNode]) -> list[str]:
        """Take the cards and drop-down lists out of the tree, and give the text that is left."""
        for card in cards:
            card.decompose(recursive=False)
        for select in self.tree.tags("select"):
            if not any(pages_in(select, self.site)):
                select.decompose(recursive=False)
        return self.lines()

    def lines(self) -> list[str]:
        return lines_of(self.tree.root) if self.tree.root else []
