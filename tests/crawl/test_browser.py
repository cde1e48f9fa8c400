"""Pages that scripts build, in a real Chromium."""

import pytest

from stages.crawl import transport
from stages.crawl.browser import find_chromium, open_browser
from stages.crawl.client import Client
from stages.spec.settings import SiteSource
from tests.broker import card, html
from tests.crawling import read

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


@needs_browser
def test_a_failed_load_more_is_a_failure(broker):
    url = scripted(broker)
    broker.routes["/cards?page=2"] = 500, {}, ""
    assert "answers 500" in read(url, render=True).failure


@needs_browser
def test_a_script_that_never_ends_is_given_up(broker):
    assert "browser failed" in read(scripted(broker, "for (;;);"), render=True, timeout=3).failure


@needs_browser
def test_a_timer_before_each_scroll_load_is_waited_for(broker, monkeypatch):
    """The script also sends the source's key, as the page gave it."""
    monkeypatch.setenv("KEY", "k3y-0123456789")
    page = html("""<div id="app" style="padding-top: 2000px"></div><p id="mark">.</p><script>
    let page = 0, busy = false;
    async function load() {
      const reply = await fetch(`/cards?page=${++page}&key=k3y-0123456789`);
      app.insertAdjacentHTML("beforeend", await reply.text());
      busy = false;
    }
    onscroll = () => { if (!busy && page < 3) { busy = true; setTimeout(load, 1500); } };
    load();
    </script>""")
    broker.stock(30).routes["/kaufen?key=k3y-0123456789"] = page
    for home in broker.homes:
        home["link"] += "?key=k3y-0123456789"
    for n in range(3):
        cards = "".join(map(card, broker.homes[10 * n :][:10]))
        broker.routes[f"/cards?page={n + 1}&key=k3y-0123456789"] = cards
    reading = read(broker.url + "?key=${KEY}", render=True)
    assert (len(reading.rows), reading.failure, reading.partial) == (30, None, None)
    assert "k3y" not in repr(reading)


@needs_browser
def test_a_data_request_that_may_succeed_later_marks_the_page_incomplete(broker):
    broker.routes["/home"] = html("<h1>Wohnung</h1><script>fetch('/facts')</script>")
    client = Client(SiteSource(url=broker.url, delay=0))
    with open_browser(client) as browser:
        for status, cause in [(500, f"{broker.origin}/facts answers 500"), (401, None)]:
            broker.routes["/facts"] = status, {}, ""
            assert browser.open(client.get(f"{broker.origin}/home")).incomplete == cause
    client.close()
