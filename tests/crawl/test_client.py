"""The HTTP client against a real server: waits, limits, and staying on the site."""

import gzip
import json
import sys
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from stages.crawl import transport
from tests.broker import card, html, serve
from tests.crawling import read


def gaps(broker):
    return [later.at - earlier.at for earlier, later in pairwise(broker.visits)]


def with_next(broker, link):
    cards = "".join(map(card, broker.homes))
    return html(f"<main>{cards}</main><a rel='next' href='{link}'>Weiter</a>")


def test_an_api_is_followed_and_its_key_goes_only_to_its_own_host(
    broker, other_broker, monkeypatch
):
    def reply(start, **more):
        rows = [
            {"ListingKey": f"K{n}", "ListPrice": 300_000 + n, "LivingArea": 90 + n}
            for n in range(start, start + 3)
        ]
        return 200, {"Content-Type": "application/json"}, json.dumps({"value": rows, **more})

    monkeypatch.setenv("TOKEN", "s3cret")
    headers = {"Authorization": "Bearer ${TOKEN}"}
    broker.routes = {
        "/api": reply(0, **{"@odata.nextLink": f"{broker.origin}/api?$skip=3"}),
        "/api?$skip=3": reply(3),
    }
    assert len(read(f"{broker.origin}/api", headers=headers).rows) == 6
    assert broker.visits[-1].headers["Authorization"] == "Bearer s3cret"

    broker.routes["/moved"] = 302, {"Location": other_broker.stock(15).url}, ""
    assert len(read(f"{broker.origin}/moved", headers=headers).rows) == 15
    assert not any("Authorization" in visit.headers for visit in other_broker.visits)

    monkeypatch.setenv("TOKEN", "s3cret\nX: y")
    assert "s3cret" not in read(f"{broker.origin}/api", headers=headers).failure
    monkeypatch.delenv("TOKEN")
    assert "TOKEN" in read(f"{broker.origin}/api", headers=headers).failure


@pytest.mark.parametrize("by_redirect", [False, True])
def test_a_page_cannot_lead_off_its_site(broker, other_broker, by_redirect):
    elsewhere = other_broker.stock(5).url
    broker.routes["/kaufen"] = with_next(broker.stock(10), "/on" if by_redirect else elsewhere)
    broker.routes["/on"] = 302, {"Location": elsewhere}, ""
    reading = read(broker.url)
    assert (len(reading.rows), reading.failure, other_broker.visits) == (10, None, [])


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")
def test_a_public_host_cannot_lead_to_a_private_one(broker, monkeypatch):
    monkeypatch.setattr(transport, "is_public", lambda address: address == "127.0.0.1")
    with serve("127.0.0.2") as private:
        broker.routes["/kaufen"] = 302, {"Location": private.stock(5).url}, ""
        assert "private address" in read(broker.url).failure
        broker.routes["/robots.txt"] = 302, {"Location": private.url}, ""
        assert "private address" in read(broker.url).failure
        assert private.visits == []


def test_a_name_that_turns_private_is_refused_on_connecting(broker, monkeypatch):
    monkeypatch.setattr(transport, "is_public", lambda _: not broker.visits)
    broker.stock(5).routes["/robots.txt"] = 404, {"Connection": "close"}, ""
    assert "private address" in read(broker.url).failure
    assert broker.paths() == []


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_for(broker, as_date):
    def once(_):
        del broker.routes["/kaufen"]
        return (
            429,
            {"Retry-After": formatdate(time.time() + 2, usegmt=True) if as_date else "1"},
            "",
        )

    broker.stock(5).routes["/kaufen"] = once
    assert len(read(broker.url).rows) == 5
    assert gaps(broker)[-1] >= 0.95


def test_a_long_retry_after_ends_the_visit(broker):
    broker.routes["/kaufen"] = 503, {"Retry-After": "7200"}, ""
    assert "120 minutes" in read(broker.url).failure
    assert len(broker.paths()) == 1


def drip(start):
    def route(request):
        request.wfile.write(start)
        for _ in range(200):
            request.wfile.write(b"x")
            time.sleep(0.05)

    return route


def endless(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    for _ in range(200):
        request.wfile.write(b"x" * 1_000_000)


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (drip(b"HTTP/1.1 200 OK\r\n\r\n"), "took over"),
        (drip(b"HTTP/1.1 200 OK\r\nX-Slow: "), "took over"),
        (lambda _: time.sleep(1), "timed out"),
        ((302, {"Location": "/kaufen"}, ""), "more than 10 redirects"),
        ((302, {"Location": "ftp://127.0.0.1/x"}, ""), "off the site"),
        ((302, {"Location": "http://[oops"}, ""), "malformed"),
    ],
)
def test_a_reply_that_never_arrives_is_given_up(broker, route, cause):
    broker.routes["/kaufen"] = route
    assert cause in read(broker.url, timeout=0.3).failure


@pytest.mark.parametrize("status", [None, 200, 302])
def test_size_is_limited_after_decompression(broker, status):
    headers = {"Content-Encoding": "gzip", "Location": "/"}
    broker.routes["/kaufen"] = (
        (status, headers, gzip.compress(bytes(10**8), 1)) if status else endless
    )
    assert "limit of 64 MB" in read(broker.url).failure


def test_a_long_retry_after_holds_for_later_runs_and_the_whole_host(market, broker):
    other_search = broker.stock(12).url + "?sort=price"
    market.configure(broker.url, other_search).run("--until", "scrape")
    broker.routes["*"] = 429, {"Retry-After": 2 * 86_400}, ""
    broker.routes["/robots.txt"] = ""
    market.next_day("--until", "scrape", status=3)
    broker.routes.clear()
    broker.visits.clear()
    market.next_day("--until", "scrape", "--refresh", status=3)
    assert broker.visits == [] and "asks for a wait until 2027-03-04" in market.err
    market.next_day("--until", "scrape", days=2)
    assert broker.paths()
