"""Crawling a real server: finding the pages, being polite, and staying within bounds."""

import gzip
import json
import sys
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from stages.crawl import client, transport
from stages.crawl import crawler as crawl
from stages.crawl.browser import find_chromium
from stages.extract.reader import PageReader
from stages.spec.settings import SiteSource
from tests.broker import BLOCK_PAGE, card, html, make_home, serve


def read(url, kept=None, detailed=None, **options):
    source = SiteSource(url=url, **{"delay": 0} | options)
    reader = PageReader("DE", source.selectors)
    reading, pages = crawl.crawl(source, reader, kept or {}, detailed or {})
    if kept is not None:
        kept.update(pages)
    return reading


def gaps(broker):
    return [later.at - earlier.at for earlier, later in pairwise(broker.visits)]


def with_next(broker, link):
    cards = "".join(map(card, broker.homes))
    return html(f"<main>{cards}</main><a rel='next' href='{link}'>Weiter</a>")


@pytest.mark.parametrize("concurrency", [1, 4])
def test_every_page_is_read_once_and_in_order(broker, concurrency):
    reading = read(broker.stock(45).url, concurrency=concurrency)
    assert [row.fields["url"] for row in reading.rows] == [
        broker.origin + h["link"] for h in broker.homes
    ]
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
    assert reading.rows[11].fields["title"] == "Wohnung in Görlitz"
    assert reading.rows[11].fields["area"] == "64 m²"


def test_a_template_stops_at_the_first_page_with_nothing_new(broker):
    broker.stock(20).routes = {f"/kaufen?page={n}": broker.page(2) for n in range(3, 9)}
    reading = read(broker.url + "?page={page}")
    assert len(reading.rows) == 20
    assert broker.paths()[-1] == "/kaufen?page=3"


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


@pytest.mark.parametrize(
    ("robots", "rows"),
    [
        ("User-agent: *\nDisallow: /", 0),
        ("\ufeffUser-agent: *\nAllow: /\nDisallow: /kaufen", 0),
        ("User-agent: *\nDisallow: /\n\nUser-agent: fairask\nAllow: /", 25),
        ("User-agent: *\nDisallow: /*?page=3$", 20),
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
    assert len(reading.rows) == 10
    assert len(broker.paths()) <= 4


def test_unchanged_pages_are_not_sent_again(broker):
    kept = {}
    first = read(broker.stock(30).url, kept)
    broker.homes[15]["price"] = 111_000
    second = read(broker.url, kept)
    assert broker.statuses[-3:] == [304, 200, 304]
    assert [a != b for a, b in zip(first.rows, second.rows, strict=True)] == [
        n == 15 for n in range(30)
    ]


def test_tracking_parameters_are_dropped_from_links(broker):
    broker.homes = [make_home(n, link=f"/expose?id={n}&utm_source=x&searchId=77") for n in range(4)]
    assert read(broker.url).rows[3].fields["url"] == f"{broker.origin}/expose?id=3"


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


def test_pages_and_total_time_are_limited(broker, monkeypatch):
    monkeypatch.setattr(crawl, "MAX_PAGES", 3)
    assert "Set `max_pages:`" in read(broker.stock(50).url).failure
    chosen = read(broker.url, max_pages=4)
    assert (len(chosen.rows), chosen.failure, bool(chosen.partial)) == (40, None, True)
    assert read(broker.url, max_pages=5).partial is None
    broker.routes["/robots.txt"] = f"User-agent: *\nCrawl-delay: {client.MAX_HOURS * 3600}"
    assert "hours" in read(broker.url).failure


needs_browser = pytest.mark.skipif(not find_chromium(), reason="Chromium is not on the PATH")

SHELL = html("""<div id="app"></div><noscript>Please enable JavaScript.</noscript>
<button id="more" hidden>Mehr laden</button><script src="/app.js"></script>""")
APP = """
let page = 0;
async function load() {
  const cards = await (await fetch(`/cards?page=${++page}`)).text();
  app.insertAdjacentHTML("beforeend", cards);
  more.hidden = page === 3;
}
more.onclick = load;
load();
"""


def scripted(broker, script=APP):
    broker.stock(12).routes = {
        "/kaufen": SHELL,
        "/app.js": (200, {"Content-Type": "text/javascript"}, script),
    }
    for page in range(3):
        broker.routes[f"/cards?page={page + 1}"] = "".join(map(card, broker.homes[4 * page :][:4]))
    return broker.url


def test_a_script_shell_suggests_rendering(broker):
    assert "render: true" in read(scripted(broker)).failure


@needs_browser
def test_rendering_loads_more_and_stays_on_the_site(broker, other_broker):
    stray = f"""fetch("{other_broker.url}").catch(() => {{}});
    new WebSocket("{other_broker.url.replace("http", "ws")}");
    document.body.append(Object.assign(document.createElement("iframe"), {{src: "{other_broker.url}"}}));"""
    reading = read(scripted(broker, APP + stray), render=True)
    assert (len(reading.rows), reading.failure) == (12, None)
    assert other_broker.visits == []
    assert {visit.headers["User-Agent"] for visit in broker.visits} == {transport.USER_AGENT}


WAYS_TO_MORE = {
    "a link, above another button": """
        more.outerHTML = '<a id=go href="javascript:void(0)">Mehr laden</a><button>Mehr anzeigen</button>';
        go.onclick = load; window.more = {};""",
    "a mark above a tall footer": """
        more.outerHTML = '<p id=mark>.</p><div style="height: 2000px"></div>'; window.more = {};
        app.style.paddingTop = "2000px";
        new IntersectionObserver(([seen]) => seen.isIntersecting && page < 3 && load()).observe(mark);""",
    "a cookie and a header": """
        more.onclick = async () => {
          const left = (await fetch("/left")).headers.get("X-Left");
          if (left && document.cookie.includes("token=abc")) load();
        };""",
}


@needs_browser
@pytest.mark.parametrize("way", WAYS_TO_MORE)
def test_rendering_finds_the_way_to_more(broker, way):
    url = scripted(broker, APP + WAYS_TO_MORE[way])
    broker.routes["/kaufen"] = 200, {"Set-Cookie": "token=abc"}, SHELL
    broker.routes["/cards?page=4"], broker.routes["/left"] = "", (200, {"X-Left": 1}, "")
    reading = read(url, render=True)
    assert (len(reading.rows), reading.failure, reading.partial) == (12, None, None)


def test_one_refused_detail_page_holds_up_no_other(broker):
    facts = (
        "<h1>Wohnung</h1><dl><dt>Kaufpreis</dt><dd>1.000 €</dd><dt>Baujahr</dt><dd>1975</dd></dl>"
    )
    broker.stock(6).routes = {home["link"]: html(facts) for home in broker.homes}
    broker.routes["/expose/2"] = 403, {}, ""
    assert sum(bool(row.card) for row in read(broker.url, details=True).rows) == 5


@needs_browser
def test_a_failed_load_more_is_a_failure(broker):
    url = scripted(broker)
    broker.routes["/cards?page=2"] = 500, {}, ""
    assert "answers 500" in read(url, render=True).failure


@needs_browser
def test_a_script_that_never_ends_is_given_up(broker):
    assert "browser failed" in read(scripted(broker, "for (;;);"), render=True, timeout=3).failure
