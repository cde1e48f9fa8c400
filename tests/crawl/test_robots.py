"""Which group of a robots.txt applies, and what it allows."""

import time

import pytest

from stages.spec.settings import SiteSource
from tests.crawling import read


@pytest.mark.parametrize(
    ("robots", "rows"),
    [
        ("User-agent: *\nDisallow: /", 0),
        ("\ufeffUser-agent: *\nAllow: /\nDisallow: /kaufen", 0),
        ("User-agent: *\nDisallow: /\n\nUser-agent: fairask\nAllow: /", 25),
        ("User-agent: *\nDisallow: /*?page=3$", 20),
        ("User-agent: Fair\nDisallow: /", 25),
        ("User-agent: FairAskBot\nDisallow: /", 25),
        ("User-agent: Fair\nAllow: /\n\nUser-agent: *\nDisallow: /", 0),
        ("User-agent: FairAsk/0.1.0\nDisallow: /", 0),
        ("User-agent: *\rDisallow: /\rUser-agent: Other\rUSER-AGENT: FairAsk/2 # us\rAllow: /", 25),
        ("User-agent: FairAsk\nDisallow: /x\n\nUser-agent: FairAsk/0.1.0\nDisallow: /*=3$", 20),
        ((403, {}, ""), 25),
        ((429, {}, ""), 0),
        ((503, {}, ""), 0),
    ],
)
def test_robots_txt(broker, robots, rows):
    broker.stock(25).routes["/robots.txt"] = robots
    reading = read(broker.url)
    assert len(reading.rows) == rows
    assert rows == 25 or "robots.txt" in (reading.failure or reading.partial)
    assert len(broker.paths()) == -(-rows // 10)


def test_the_longer_of_delay_and_crawl_delay_spaces_the_requests(broker):
    broker.stock(40).routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.2"
    start = time.monotonic()
    read(broker.url, delay=0.05, concurrency=4)
    assert broker.visits[-1].at - start >= 4 * 0.2
    assert SiteSource(url=broker.url).delay == 1
