"""Following a real server's result pages to their end, and fetching only what has changed."""

import json

import pytest

from stages.crawl import client, pager
from stages.crawl.browser import find_chromium
from tests.broker import (
    BLOCK_PAGE,
    card,
    html,
    make_home,
    page_number,
    records,
    with_etag,
)
from tests.crawling import read


@pytest.mark.parametrize("concurrency", [1, 4])
def test_every_page_is_read_once_and_in_order(broker, concurrency):
    reading = read(broker.stock(45).url, concurrency=concurrency)
    assert [row["url"] for row in reading.rows] == [broker.origin + h["link"] for h in broker.homes]
    assert (reading.failure, reading.partial) == (None, None)
    assert len(broker.paths()) == 5
    assert broker.visits[0].headers["User-Agent"].startswith("FairAsk/")


def test_selectors_and_a_page_with_no_charset(broker):
    broker.homes = [make_home(n, place="Görlitz", area=64) for n in range(12)]
    selectors = {
        "card": ".home",
        "title": "h2",
        "area": ".size",
        "price": ".price",
        "url": "a@href",
    }
    reading = read(broker.url, selectors=selectors | {"next_page": "a.next@href"})
    assert len(reading.rows) == 12
    assert reading.rows[11]["title"] == "Wohnung in Görlitz"
    assert reading.rows[11]["area"] == "64 m²"


def test_a_template_stops_at_the_first_page_with_nothing_new(broker):
    broker.stock(20)
    broker.routes = {f"/kaufen?page={n}": broker.page(2) for n in range(3, 9)}
    reading = read(broker.url + "?page={page}")
    assert len(reading.rows) == 20
    assert broker.paths()[-1] == "/kaufen?page=3"


@pytest.mark.parametrize("status", [200, 403])
def test_a_block_page_is_reported_and_not_retried(broker, status):
    broker.routes["/kaufen"] = status, {}, BLOCK_PAGE
    reading = read(broker.url)
    assert "blocked" in reading.failure
    assert (reading.rows, broker.paths()) == ([], ["/kaufen"])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((503, {}, ""), "answers 503"),
        ((404, {}, ""), "does not exist"),
        (html("<p>Bitte später</p>"), "more pages follow"),
        ((200, {"Content-Length": 9999, "Connection": "close"}, "<html>"), "cut short"),
    ],
)
def test_a_broken_middle_page_is_a_failure(broker, reply, cause):
    broker.stock(30).routes["/kaufen?page=2"] = reply
    reading = read(broker.url)
    assert cause in reading.failure
    assert len(broker.paths()) <= 4


def test_pages_and_total_time_are_limited(broker, monkeypatch):
    monkeypatch.setattr(pager, "MAX_PAGES", 3)
    assert "Set `max_pages:`" in read(broker.stock(50).url).failure
    chosen = read(broker.url, max_pages=4)
    assert (len(chosen.rows), chosen.failure, bool(chosen.partial)) == (40, None, True)
    assert read(broker.url, max_pages=5).partial is None
    broker.routes["/robots.txt"] = f"User-agent: *\nCrawl-delay: {client.MAX_HOURS * 3600}"
    assert "hours" in read(broker.url).failure


def test_tracking_parameters_are_dropped_from_links(broker):
    broker.homes = [make_home(n, link=f"/expose?id={n}&utm_source=x&searchId=77") for n in range(4)]
    assert read(broker.url).rows[3]["url"] == f"{broker.origin}/expose?id=3"


def test_unchanged_pages_are_not_sent_again(broker):
    cache = {}
    first = read(broker.stock(30).url, cache)
    broker.homes[15]["price"] = 111_000
    second = read(broker.url, cache)
    assert broker.statuses[-3:] == [304, 200, 304]
    assert [a != b for a, b in zip(first.rows, second.rows, strict=True)] == [
        n == 15 for n in range(30)
    ]


def test_an_empty_page_with_a_next_link_does_not_end_the_crawl(broker):
    homes = json.loads(records(broker.stock(6).homes))
    for number, value in enumerate([homes[:3], [], homes[3:]]):
        onward = {"@odata.nextLink": f"{broker.origin}/api/{number + 1}"} if number < 2 else {}
        broker.routes[f"/api/{number}"] = json.dumps({"value": value} | onward)
    result = read(f"{broker.origin}/api/0")
    assert (len(result.rows), result.is_complete()) == (6, True)


def test_a_pager_without_an_end_is_given_up(broker):
    def reply(request):
        number = page_number(request)
        cards = "".join(map(card, broker.homes)) if number == 1 else ""
        return html(f"<main>{cards}</main><a rel='next' href='?page={number + 1}'>Weiter</a>")

    broker.stock(5).routes["*"] = reply
    assert len(read(broker.url).rows) == 5
    assert len(broker.paths()) <= 1 + pager.MAX_PAGES_WITHOUT_NEWS


def test_a_reply_that_breaks_off_is_not_cached(broker):
    whole, cache = broker.stock(9).page(1), {}

    def reply(request):
        status, headers, body = with_etag(request, whole)
        return status, headers, body if broker.statuses[2:] else body[: len(body) // 2]

    broker.routes["/kaufen"] = reply
    assert "broke off" in read(broker.url, cache).partial
    assert len(read(broker.url, cache).rows) == 9


def test_a_304_updates_the_paging_headers(broker):
    def reply(request):
        number, total = page_number(request), len(broker.homes)
        headers = {"X-Total-Count": total}
        if 10 * number < total:
            headers["Link"] = f'</api?page={number + 1}>; rel="next"'
        return with_etag(request, records(broker.homes[10 * number - 10 :][:10]), **headers)

    broker.stock(20).routes["*"] = reply
    cache = {}
    read(f"{broker.origin}/api", cache)
    broker.stock(23)
    result = read(f"{broker.origin}/api", cache)
    assert broker.statuses[-3:] == [304, 304, 200]
    assert (len(result.rows), result.is_complete()) == (23, True)


@pytest.mark.skipif(not find_chromium(), reason="Chromium is not on the PATH")
@pytest.mark.parametrize("shown_meanwhile", [0, 1])
def test_a_result_page_whose_data_request_failed_is_no_complete_read(broker, shown_meanwhile):
    """The second page shows nothing, or the first page's listings until its own have loaded."""
    first = "<meta charset=utf-8>" + "".join(map(card, broker.stock(8).homes))
    broker.routes = {
        "/kaufen?page=1": html(first),
        "/kaufen?page=2": html(first * shown_meanwhile + "<script>fetch('/cards')</script>"),
        "/cards": (500, {}, ""),
        "/kaufen?page=3": (404, {}, ""),
    }
    reading = read(broker.url + "?page={page}", render=True)
    assert len(reading.rows) == 8
    assert "answers 500" in reading.partial
