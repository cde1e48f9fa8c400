"""Crawls a site once, without a history or a pipeline."""

from stages.crawl.crawler import crawl
from stages.extract.reader import PageReader
from stages.history.comparison import Comparison
from stages.spec.settings import SiteSource


def read(url, cache=None, **options):
    """`cache` is a dict that carries the cached pages from one call to the next."""
    source = SiteSource(url=url, **{"delay": 0, "details": False} | options)
    reader = PageReader("DE", source.selectors)
    result, pages = crawl(source, reader, cache or {}, lambda rows: Comparison(rows, {}, [], "DE"))
    if cache is not None:
        cache.clear()
        cache.update(pages)
    return result
