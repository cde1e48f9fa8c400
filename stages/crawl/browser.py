"""Shows the pages that scripts build, in a Chromium that reaches the network only through us."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import urljoin

import requests
from requests.cookies import get_cookie_header

from stages.crawl.client import MAX_BYTES, Client
from stages.crawl.transport import USER_AGENT, Document
from stages.extract.words import more_button
from stages.parse.hosts import site_of
from stages.spec.errors import SourceError

if TYPE_CHECKING:
    from playwright.sync_api import Page, Route

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]
STATIC, DATA = {"script", "stylesheet"}, {"xhr", "fetch"}
OWN_HEADERS = {"accept-encoding", "content-length", "cookie", "host", "user-agent"}
PASSED_ON = ("x-", "link", "content-range")
QUIET_MS = 500  # a page that has not changed for this long is taken as built
MAX_WAITS = 20
MAX_REQUESTS = 300  # for one view of a page
MOST_BUTTONS = 4  # that are tried for more results
CONTROLS = (
    ":is(button, [role=button], a:not([href]), a[href^='#'], a[href^='javascript' i])"
    ":not(:disabled)"
)
ONWARD = "[aria-label*='next page' i], [class*=pagina i] :is([class*=next i], [aria-label*=next i])"
# A screen at a time and from some way back, or a page would not see the mark above its footer.
SCROLL_DOWN = """async () => {
  const scrolls = (box) => box.scrollHeight > box.clientHeight + 100 && box.clientHeight > 200
    && /auto|scroll/.test(getComputedStyle(box).overflowY);
  const panels = [...document.querySelectorAll("body, body *")].filter(scrolls).slice(0, 3);
  for (const box of [document.scrollingElement, ...panels]) {
    const [end, step] = [box.scrollHeight, box.clientHeight];
    const start = Math.max(box.scrollTop - 6 * step, end - 100 * step, -step);
    for (let top = start; step && top < end; top += step) {
      box.scrollTo({ top: top + step, behavior: "instant" });
      await new Promise((resolve) => setTimeout(resolve, 40));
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
        self.opening: Document | None = None
        self.requests = 0
        self.failure: str | None = None
        tab.context.route("**/*", self._serve)
        tab.context.route_web_socket("**/*", lambda _: None)

    def open(self, document: Document) -> Document:
        """The page once its scripts have built it."""
        self.opening, self.requests, self.failure = document, 0, None
        self._share_cookies(document.url)
        self.tab.goto(document.url, wait_until="commit", timeout=self.timeout_ms)
        return self._view()

    def ask_for_more(self) -> Iterator[Document]:
        """The page after each way of asking in turn, since not every "more" is about homes."""
        controls = self.tab.locator(CONTROLS).filter(visible=True)
        buttons = controls.filter(has_text=more_button()).or_(
            controls.and_(self.tab.locator(ONWARD))
        )
        for tried in range(MOST_BUTTONS):
            self.requests, self.failure = 0, None
            self._evaluate(SCROLL_DOWN)
            if (left := buttons.count() - tried) > 0:
                # Not a real click, which a banner over the button would take.
                buttons.nth(left - 1).dispatch_event("click", timeout=self.timeout_ms)
            view = self._view()
            if self.failure:
                raise SourceError(self.failure)
            yield view
            if left <= 1:
                return

    def _share_cookies(self, url: str) -> None:
        """Many a script must repeat one of the page's cookies in a header of its requests."""
        from playwright.sync_api import Error

        sent = get_cookie_header(self.client.transport.cookies, requests.Request("GET", url)) or ""
        for name, _, value in (pair.partition("=") for pair in sent.split("; ") if pair):
            with suppress(Error):  # Chromium refuses some, and the page may not need them
                self.tab.context.add_cookies(
                    [{"name": name, "value": value, "url": urljoin(url, "/")}]
                )

    def _view(self) -> Document:
        html = self._settled().encode(errors="replace")
        return Document(self.tab.url, 200, {"Content-Type": "text/html; charset=utf-8"}, html)

    def _settled(self) -> str:
        html = ""
        for _ in range(MAX_WAITS):
            before = html, self.requests
            self.tab.wait_for_timeout(QUIET_MS)
            html = self._evaluate(f"document.documentElement.outerHTML.slice(0, {MAX_BYTES})")
            if (html, self.requests) == before:
                break
        return html

    def _evaluate(self, script: str) -> str:
        """Unlike `evaluate`, this gives up on a page whose scripts never yield."""
        return self.tab.wait_for_function(script, timeout=self.timeout_ms).json_value()

    def _serve(self, route: "Route") -> None:
        try:
            document = self._answer(route)
        except SourceError as error:
            document = None
            self._note_failure(route, str(error))
        if document is None:
            route.abort("aborted")  # which leaves the page as it is, even for a navigation
            return
        if document.status >= 400:
            self._note_failure(route, f"{document.url} answers {document.status}")
        # Scripts read the likes of X-Total-Pages. Other headers are about the transfer, or policy.
        headers = {
            k: text for k, text in document.headers.items() if k.lower().startswith(PASSED_ON)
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
        if kind not in {"document", *STATIC, *DATA} or self.requests >= MAX_REQUESTS:
            return None
        self.requests += 1
        headers = {key: text for key, text in asked.headers.items() if key not in OWN_HEADERS}
        request = requests.Request(asked.method, asked.url, headers, data=asked.post_data_buffer)
        document = self.client.fetch(request, anywhere=kind != "document")
        if kind in STATIC:
            self.assets[asked.url] = document
        return document

    def _note_failure(self, route: "Route", cause: str) -> None:
        """Listings come from the site's own domain; a tracker that fails is no loss."""
        domain = site_of(self.tab.url)[0].removeprefix("www.")
        if route.request.resource_type in DATA and site_of(route.request.url)[0].endswith(domain):
            self.failure = cause


@contextmanager
def open_browser(client: Client) -> Iterator[Browser]:
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise SourceError("`render: true` needs Playwright: pip install playwright") from None
    if not (program := find_chromium()):
        raise SourceError("`render: true` needs Chromium or Chrome on the PATH")
    try:
        with ExitStack() as stack:
            chromium = stack.enter_context(sync_playwright()).chromium
            browser = stack.enter_context(chromium.launch(executable_path=program, args=NO_NETWORK))
            yield Browser(client, browser.new_page(user_agent=USER_AGENT, service_workers="block"))
    except Error as error:
        raise SourceError(f"the browser failed: {error.message.splitlines()[0]}") from None
