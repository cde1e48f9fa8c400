"""Crawls a site once, without a history or a pipeline."""

from stages.crawl.crawler import crawl
from stages.extract.reader import PageReader
from stages.spec.settings import SiteSource


def read(url, **options):
    source = SiteSource(url=url, **{"delay": 0, "details": False} | options)
    return crawl(source, PageReader("DE", source.selectors), {}, {})[0]
