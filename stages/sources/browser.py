"""Shows the pages that scripts build, in a Chromium that reaches the network only through us."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import requests

from stages.extract.words import more_button
from stages.sources.client import MAX_BYTES, Client, site_of
from stages.sources.transport import USER_AGENT, Document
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
QUIET_MS = 500  # a page that has not changed for this long is taken as built
MAX_WAITS = 20
MAX_REQUESTS = 300  # for one view of a page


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

    def views(self, document: Document) -> Iterator[Document]:
        """The page once built, and again after each request for more, for as long as it grows."""
        self.opening, self.requests, self.failure = document, 0, None
        self.tab.goto(document.url, wait_until="commit", timeout=self.timeout_ms)
        html, shown = self._settled(), ""
        while html != shown:
            headers = {"Content-Type": "text/html; charset=utf-8"}
            yield Document(self.tab.url, 200, headers, html.encode(errors="replace"))
            self.requests, self.failure = 0, None
            self._ask_for_more()
            html, shown = self._settled(), html
            if self.failure:
                raise SourceError(self.failure)

    def _ask_for_more(self) -> None:
        self._evaluate("(scrollTo(0, document.documentElement.scrollHeight), true)")
        buttons = self.tab.locator("button:enabled, [role=button], a:not([href]), a[href^='#']")
        button = buttons.filter(has_text=more_button(), visible=True)
        if button.count():
            button.last.dispatch_event("click", timeout=self.timeout_ms)  # a banner may cover it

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
        route.fulfill(
            status=document.status, content_type=document.content_type, body=document.body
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
