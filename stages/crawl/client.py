"""The HTTP client for one source: obeys robots.txt and rate limits, retries, stays on the site."""

import math
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import requests
from requests.structures import CaseInsensitiveDict
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from stages.crawl.rate_limit import rate_limiters
from stages.crawl.robots import Robots
from stages.crawl.transport import Document, Transport, refuse_private
from stages.parse.hosts import Host, site_of
from stages.spec.errors import SourceError
from stages.spec.secrets import UrlKeys, expand
from stages.spec.settings import SiteSource

MAX_BYTES = 64_000_000  # of one reply, which is held in memory
MAX_ROBOTS_BYTES = 1_000_000  # RFC 9309 asks for 500 KiB at least; the rest is ignored
MAX_REDIRECTS = 10  # RFC 9309 asks for five at least
MAX_WAIT_IN_RUN = 120  # seconds; a longer Retry-After ends this run's visit
MAX_RETRY_AFTER = 7 * 86_400  # so that one mistaken header cannot close a source for good
MAX_HOURS = 6  # for one source, so that a daily run ends well before the next starts
BACK_OFF = (1, 2)  # seconds before each retry
RETRIED = {408, 429, 500, 502, 503, 504}
REDIRECTS = {301, 302, 303, 307, 308}


class OutOfBounds(SourceError):
    """The page is on another site, or robots.txt forbids it."""


class Blocked(SourceError):
    """The site wants no more requests for now."""


class AskedToWait(Blocked):
    """The host's Retry-After is too long to wait for. It holds for every source on that host."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"the site asks for a wait of {seconds / 60:.0f} minutes")
        self.seconds = seconds


class Client:
    def __init__(self, source: SiteSource) -> None:
        self.source = source
        try:
            self.keys = UrlKeys(source.url)
            self.private_headers = _expand_headers(source.headers)
        except KeyError as error:
            raise SourceError(f"set the environment variable {error.args[0]}") from None
        self.start_url = self.keys.hide(source.url)
        self.hosts_with_keys = {site_of(source.url)}  # no other host may ask for a key
        self.site: Host | None = None  # where the source's URL ends up, after redirects
        self.transport = Transport(source.timeout, source.concurrency)
        self.robots: dict[str, Robots] = {}  # by the URL of the robots.txt
        self.crawl_delays: dict[Host, float] = {}
        self.deadline = time.monotonic() + MAX_HOURS * 3600

    def close(self) -> None:
        self.deadline = 0  # so that requests which still wait for their turn never start
        self.transport.close()

    def on_site(self, url: str) -> bool:
        return self.site in (None, site_of(url))

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Document:
        """Fetch a page of the site. API keys stay placeholders in `url`, the reply and errors."""
        request = requests.Request("GET", self.reveal_keys(url, url), dict(headers or {}))
        try:
            document = self.fetch(request)
        except SourceError as error:
            error.args = (self.keys.hide(str(error)),)
            raise
        self.site = self.site or site_of(document.url)
        return self.hide_keys(document)

    def reveal_keys(self, text: str, url: str) -> str:
        """Put the keys into a text that is meant for this URL, if its host has them already."""
        return self.keys.reveal(text) if site_of(url) in self.hosts_with_keys else text

    def hide_keys(self, document: Document) -> Document:
        if not self.keys.values:
            return document
        hide = self.keys.hide
        hidden = document._replace(
            url=hide(document.url),
            headers=CaseInsensitiveDict({k: hide(text) for k, text in document.headers.items()}),
            body=hide(document.body.decode("latin-1")).encode("latin-1"),  # keeps every other byte
        )
        if hidden != document:
            self.hosts_with_keys.add(site_of(document.url))
        return hidden

    def fetch(self, request: requests.Request, anywhere: bool = False) -> Document:
        """Follow redirects, checking that each page may be visited. Keys are left as they are."""
        for _ in range(MAX_REDIRECTS + 1):
            url = str(request.url)
            if not _is_http(url) or not (anywhere or self.on_site(url)):
                raise OutOfBounds(f"{url} is off the site")
            if not self._robots(url).allows(url):
                raise OutOfBounds(f"robots.txt forbids {url}")
            document = self._send_with_retries(request, MAX_BYTES)
            if len(document.body) > MAX_BYTES:
                raise SourceError(f"{url} is larger than the limit of {MAX_BYTES // 10**6} MB")
            if not (target := _redirect_target(document)):
                return document
            request = requests.Request("GET", target, request.headers)
        raise SourceError(f"more than {MAX_REDIRECTS} redirects, ending at {request.url}")

    def _robots(self, url: str) -> Robots:
        address = urljoin(url, "/robots.txt")
        if address not in self.robots:
            robots = Robots(self._robots_text(address))
            self.crawl_delays[site_of(url)] = robots.crawl_delay
            self.robots[address] = robots
        return self.robots[address]

    def _robots_text(self, address: str) -> str:
        for _ in range(MAX_REDIRECTS + 1):
            document = self._send_with_retries(requests.Request("GET", address), MAX_ROBOTS_BYTES)
            if document.status >= 500 or document.status == 429:
                raise SourceError(f"{address} answers {document.status}, which forbids crawling")
            address = _redirect_target(document)
            if not _is_http(address):
                break
        return document.body.decode("utf-8-sig", "replace") if document.status < 300 else ""

    def _send_with_retries(self, request: requests.Request, max_bytes: int) -> Document:
        url = str(request.url)
        for pause in (*BACK_OFF, None):  # None marks the last attempt
            try:
                document = self._send(request, max_bytes)
            except (requests.RequestException, HTTPError, ValueError) as error:
                if pause is None or isinstance(error, requests.exceptions.SSLError | ValueError):
                    raise SourceError(f"{_cause(error)} at {url}") from None
            else:
                if document.status not in RETRIED:
                    break
                retry_after = _retry_after(document)
                if retry_after > MAX_WAIT_IN_RUN:
                    raise AskedToWait(retry_after)
                pause = max(pause or 0, retry_after)
            rate_limiters[site_of(url)].hold(pause)
        return document

    def _send(self, request: requests.Request, max_bytes: int) -> Document:
        url = str(request.url)
        site = site_of(url)
        gap = max(self.source.delay, self.crawl_delays.get(site, 0))
        if time.monotonic() + gap > self.deadline:
            raise SourceError(f"at one page in {gap:g} s, reading it takes over {MAX_HOURS} hours")

        # A public site must not lead the crawler into the user's own network.
        is_configured_host = site == site_of(self.source.url)
        public_only = not self.on_site(url)
        is_new_host = not is_configured_host and site != self.site
        if public_only or (self.transport.seen_public and is_new_host):
            _refuse_private_name(site[0])

        headers = dict(request.headers)
        lost_tls = urlsplit(self.source.url).scheme == "https" and urlsplit(url).scheme != "https"
        if is_configured_host and not lost_tls:
            headers |= self.private_headers
        rate_limiters[site].wait(gap)
        request = requests.Request(request.method, url, headers, data=request.data)
        return self.transport.exchange(request, max_bytes, public_only)


def _is_http(url: str) -> bool:
    host, _ = site_of(url)
    return bool(host)


def _refuse_private_name(host: str) -> None:
    with suppress(OSError):  # an unknown host fails on connecting, with a clearer error
        found = socket.getaddrinfo(host.strip("[]"), None)
        refuse_private(host, [str(address[0]) for *_, address in found])


def _expand_headers(headers: Mapping[str, str]) -> dict[str, str]:
    expanded = {name: expand(text).strip() for name, text in headers.items()}
    for name, value in expanded.items():
        if not (value.isascii() and value.isprintable()):  # requests' error would quote the value
            raise SourceError(f"its header {name} holds a line break or a sign outside ASCII")
    return expanded


def _redirect_target(document: Document) -> str:
    if document.status not in REDIRECTS or "Location" not in document.headers:
        return ""
    # http.client reads headers as Latin-1, but servers write addresses in UTF-8.
    location = document.headers["Location"].encode("latin-1").decode(errors="replace")
    try:
        return urljoin(document.url, location)
    except ValueError:
        raise SourceError(f"{document.url} redirects to a malformed address") from None


def _retry_after(document: Document) -> int:
    """The seconds that the reply asks us to wait, or 0."""
    header = document.headers.get("Retry-After", "0")
    try:
        return math.ceil(Retry(retry_after_max=MAX_RETRY_AFTER).parse_retry_after(header))
    except (InvalidHeader, ValueError, OverflowError):
        return 0


def _cause(error: Exception) -> str:
    text = str(error)
    if isinstance(error, requests.exceptions.SSLError):
        return "the secure connection failed (is the certificate valid?)"
    if isinstance(error, requests.Timeout) or "timed out" in text:
        return "the request timed out"
    if isinstance(error, requests.ConnectionError):
        return "the host name is unknown" if "NameResolution" in text else "the connection failed"
    if isinstance(error, ValueError):
        return "the address is malformed"
    return "the reply was cut short"
