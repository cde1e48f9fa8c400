"""Renders pages in Chromium. Its own network is off: every request goes through the `Client`."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import urljoin

import requests
from requests.cookies import get_cookie_header

from stages.crawl.client import MAX_BYTES, RETRIED, Client, OutOfBounds
from stages.crawl.transport import USER_AGENT, Document
from stages.parse.hosts import site_of
from stages.parse.phrases import more_button
from stages.spec.errors import SourceError

if TYPE_CHECKING:
    from playwright.sync_api import Page, Route

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
NO_BROWSER = "`render: true` needs Chromium or Chrome on the PATH"
NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]
STATIC_TYPES = {"script", "stylesheet"}
DATA_TYPES = {"xhr", "fetch"}
# The client sets these request headers itself.
CLIENT_HEADERS = {"accept-encoding", "content-length", "cookie", "host", "user-agent"}
# Scripts read reply headers such as X-Total-Pages. The others concern transfer or policy.
SCRIPT_HEADERS = ("x-", "link", "content-range")
QUIET_MS = 500  # a page that has not changed for this long is taken as built
MAX_TIMER_MS = 3000  # a script's timer up to this long is waited for, since it may load listings
MAX_WAITS = 20  # of QUIET_MS each, for a page that never stops changing
MAX_REQUESTS = 300  # for one view of a page, so that a script cannot flood the site
MAX_BUTTONS = 4  # how many "more" buttons are tried, from the bottom of the page up
CONTROLS = (
    ":is(button, [role=button], a:not([href]), a[href^='#'], a[href^='javascript' i])"
    ":not(:disabled)"
)
NEXT_BUTTONS = (
    "[aria-label*='next page' i], [class*=pagina i] :is([class*=next i], [aria-label*=next i])"
)
# Notes when the page's last short timer will have fired and had a moment to take effect.
TRACK_TIMERS = f"""{{
  const original = window.setTimeout;
  window.fairaskBusyUntil = 0;
  window.setTimeout = (callback, delay, ...rest) => {{
    if (delay >= {QUIET_MS} / 2 && delay <= {MAX_TIMER_MS}) {{
      const done = performance.now() + Number(delay) + {QUIET_MS} / 2;
      window.fairaskBusyUntil = Math.max(window.fairaskBusyUntil, done);
    }}
    return original(callback, delay, ...rest);
  }};
}}"""
# Scrolls the page and its scrolling panels to the end. It goes a screen at a time and starts a few
# screens back, because infinite scroll often waits for an element above the footer to come in view.
SCROLL_DOWN = """async () => {
  const MIN_PANEL_PX = 200, MIN_OVERFLOW_PX = 100, MAX_PANELS = 3;
  const SCREENS_BACK = 6, MAX_SCREENS = 100, STEP_MS = 40;
  const scrolls = (box) => box.clientHeight > MIN_PANEL_PX
    && box.scrollHeight > box.clientHeight + MIN_OVERFLOW_PX
    && /auto|scroll/.test(getComputedStyle(box).overflowY);
  const all = [...document.querySelectorAll("body, body *")];
  const panels = all.filter(scrolls).slice(0, MAX_PANELS);
  for (const box of [document.scrollingElement, ...panels]) {
    const [end, step] = [box.scrollHeight, box.clientHeight];
    const start = Math.max(box.scrollTop - SCREENS_BACK * step, end - MAX_SCREENS * step, -step);
    for (let top = start; step && top < end; top += step) {
      box.scrollTo({ top: top + step, behavior: "instant" });
      await new Promise((resolve) => setTimeout(resolve, STEP_MS));
    }
  }
  return true;
}"""


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


class Browser:
    def __init__(self, client: Client, tab: "Page") -> None:
        self.client, self.tab = client, tab
        self.timeout_ms = 1000 * client.source.timeout
        self.assets: dict[str, Document] = {}
        self.opening: Document | None = None  # the fetched page that the tab is about to ask for
        self.requests = 0
        self.failure: str | None = None  # why one of this view's data requests failed
        self.may_recover = False  # whether that request could succeed another time
        tab.context.add_init_script(TRACK_TIMERS)
        tab.context.route("**/*", self._serve)
        tab.context.route_web_socket("**/*", lambda _: None)

    def open(self, document: Document) -> Document:
        """The page once its scripts have built it."""
        self._start_view()
        # The page's scripts need the real keys. `_view` hides them again.
        url = self.client.reveal_keys(document.url, document.url)
        body = self.client.reveal_keys(document.body.decode("latin-1"), url).encode("latin-1")
        self.opening = document._replace(url=url, body=body)
        self._share_cookies(url)
        self.tab.goto(url, wait_until="commit", timeout=self.timeout_ms)
        return self._view()

    def ask_for_more(self) -> Iterator[Document]:
        """Scroll and press each "more" button in turn, since some load no listings."""
        controls = self.tab.locator(CONTROLS).filter(visible=True)
        buttons = controls.filter(has_text=more_button()).or_(
            controls.and_(self.tab.locator(NEXT_BUTTONS))
        )
        for tried in range(MAX_BUTTONS):
            self._start_view()
            self._evaluate(SCROLL_DOWN)
            left = buttons.count() - tried
            if left > 0:
                # A real click could land on a cookie banner that covers the button.
                buttons.nth(left - 1).dispatch_event("click", timeout=self.timeout_ms)
            view = self._view()
            if self.failure:
                raise SourceError(self.failure)
            yield view
            if left <= 1:
                return

    def _start_view(self) -> None:
        self.requests, self.failure, self.may_recover = 0, None, False

    def _share_cookies(self, url: str) -> None:
        """Give the tab the client's cookies, since scripts often send one back as a CSRF token."""
        from playwright.sync_api import Error

        sent = get_cookie_header(self.client.transport.cookies, requests.Request("GET", url)) or ""
        for name, _, value in (pair.partition("=") for pair in sent.split("; ") if pair):
            with suppress(Error):  # Chromium refuses some, and the page may not need them
                self.tab.context.add_cookies(
                    [{"name": name, "value": value, "url": urljoin(url, "/")}]
                )

    def _view(self) -> Document:
        html = self._settled_html().encode(errors="replace")
        headers = {"Content-Type": "text/html; charset=utf-8"}
        incomplete = self.failure if self.may_recover else None
        return self.client.hide_keys(Document(self.tab.url, 200, headers, html, incomplete))

    def _settled_html(self) -> str:
        """Wait until the page has stopped changing, and no timer is about to change it."""
        html, unchanged_ms = "", 0
        for _ in range(MAX_WAITS):
            before = html, self.requests
            self.tab.wait_for_timeout(QUIET_MS)
            html = self._evaluate(f"document.documentElement.outerHTML.slice(0, {MAX_BYTES})")
            unchanged_ms = unchanged_ms + QUIET_MS if (html, self.requests) == before else 0
            if unchanged_ms > MAX_TIMER_MS or (unchanged_ms and not self._has_timer()):
                break
        return html

    def _has_timer(self) -> bool:
        return self._evaluate("String(performance.now() < window.fairaskBusyUntil)") == "true"

    def _evaluate(self, script: str) -> str:
        """Unlike Playwright's `evaluate`, this times out if the page's scripts never yield."""
        return self.tab.wait_for_function(script, timeout=self.timeout_ms).json_value()

    def _serve(self, route: "Route") -> None:
        try:
            document = self._answer(route)
        except SourceError as error:
            document = None
            self._note_failure(route, error, may_recover=not isinstance(error, OutOfBounds))
        if document is None:
            route.abort("aborted")  # which leaves the page as it is, even for a navigation
            return
        if document.status >= 400:
            refusal = SourceError(f"{document.url} answers {document.status}")
            self._note_failure(route, refusal, may_recover=document.status in RETRIED)
        headers = {
            k: text for k, text in document.headers.items() if k.lower().startswith(SCRIPT_HEADERS)
        }
        route.fulfill(
            status=document.status,
            headers=headers,
            content_type=document.content_type,
            body=document.body,
        )

    def _answer(self, route: "Route") -> Document | None:
        asked, kind = route.request, route.request.resource_type
        if kind == "document" and self.opening:
            document, self.opening = self.opening, None
            return document
        if asked.url in self.assets:
            return self.assets[asked.url]
        if kind not in {"document", *STATIC_TYPES, *DATA_TYPES} or self.requests >= MAX_REQUESTS:
            return None
        self.requests += 1
        headers = {key: text for key, text in asked.headers.items() if key not in CLIENT_HEADERS}
        request = requests.Request(asked.method, asked.url, headers, data=asked.post_data_buffer)
        document = self.client.fetch(request, anywhere=kind != "document")
        if kind in STATIC_TYPES:
            self.assets[asked.url] = document
        return document

    def _note_failure(self, route: "Route", error: SourceError, may_recover: bool) -> None:
        """Only data requests to the site's own domain count: a failed tracker loses nothing."""
        domain = site_of(self.tab.url)[0].removeprefix("www.")
        host, _ = site_of(route.request.url)
        is_own_domain = f".{host}".endswith(f".{domain}")
        if route.request.resource_type in DATA_TYPES and is_own_domain and not self.may_recover:
            self.failure, self.may_recover = self.client.keys.hide(str(error)), may_recover


@contextmanager
def open_browser(client: Client) -> Iterator[Browser]:
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise SourceError("`render: true` needs Playwright: pip install playwright") from None
    if not (program := find_chromium()):
        raise SourceError(NO_BROWSER)
    try:
        with ExitStack() as stack:
            chromium = stack.enter_context(sync_playwright()).chromium
            browser = stack.enter_context(chromium.launch(executable_path=program, args=NO_NETWORK))
            yield Browser(client, browser.new_page(user_agent=USER_AGENT, service_workers="block"))
    except Error as error:
        cause = client.keys.hide(error.message.splitlines()[0])
        raise SourceError(f"the browser failed: {cause}") from None
