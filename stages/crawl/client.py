"""A polite visitor to one site: robots.txt, a pace, few retries, and no way off the site."""

import os
import re
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import requests
from protego import Protego
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from stages.crawl.transport import Document, Transport, refuse_private
from stages.parse.hosts import Host, site_of
from stages.spec.errors import SourceError
from stages.spec.settings import SiteSource

MAX_BYTES = 64_000_000
MAX_ROBOTS_BYTES = 1_000_000  # RFC 9309 asks for 500 KiB at least; the rest is ignored
MAX_REDIRECTS = 10
MAX_RETRY_AFTER = 120
MAX_HOURS = 6
BACK_OFF = (1, 2)  # seconds before each retry
RETRIED = {408, 429, 500, 502, 503, 504}
REDIRECTS = {301, 302, 303, 307, 308}
ROBOT_NAME = "FairAsk"


class OutOfBounds(SourceError):
    """A page that a polite crawler leaves alone."""


class Blocked(SourceError):
    """The site wants no more requests for now."""


class AskedToWait(Blocked):
    """For longer than a run will. It holds for every source on that host."""


class RateLimiter:
    """Spaces out the requests to one host, from however many threads and sources."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.last = self.not_before = -float("inf")

    def wait(self, gap: float) -> None:
        with self.lock:
            while (pause := max(self.last + gap, self.not_before) - time.monotonic()) > 0:
                time.sleep(pause)
            self.last = time.monotonic()

    def hold(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)


paces: defaultdict[Host, RateLimiter] = defaultdict(RateLimiter)


class Client:
    def __init__(self, source: SiteSource) -> None:
        self.source = source
        self.secrets = _expand(source.headers)
        self.site: Host | None = None  # where the source's URL ends up
        self.transport = Transport(source.timeout, source.concurrency)
        self.robots: dict[str, Protego] = {}
        self.crawl_delays: dict[Host, float] = {}
        self.deadline = time.monotonic() + MAX_HOURS * 3600

    def close(self) -> None:
        self.deadline = 0  # so that requests which still wait for their turn never start
        self.transport.close()

    def on_site(self, url: str) -> bool:
        return self.site in (None, site_of(url))

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Document:
        document = self.fetch(requests.Request("GET", url, dict(headers or {})))
        self.site = self.site or site_of(document.url)
        return document

    def fetch(self, request: requests.Request, anywhere: bool = False) -> Document:
        """Follow redirects, asking at each step whether the page may be visited."""
        for _ in range(MAX_REDIRECTS + 1):
            url = str(request.url)
            if not site_of(url)[0] or not (anywhere or self.on_site(url)):
                raise OutOfBounds(f"{url} is off the site")
            if not self._robots(url).can_fetch(url, ROBOT_NAME):
                raise OutOfBounds(f"robots.txt forbids {url}")
            document = self._persist(request, MAX_BYTES)
            if len(document.body) > MAX_BYTES:
                raise SourceError(f"{url} is larger than the limit of {MAX_BYTES // 10**6} MB")
            if not (target := _redirect_target(document)):
                return document
            request = requests.Request("GET", target, request.headers)
        raise SourceError(f"more than {MAX_REDIRECTS} redirects, ending at {request.url}")

    def _robots(self, url: str) -> Protego:
        address = urljoin(url, "/robots.txt")
        if address not in self.robots:
            rules = Protego.parse(self._robots_text(address))
            self.crawl_delays[site_of(url)] = rules.crawl_delay(ROBOT_NAME) or 0
            self.robots[address] = rules
        return self.robots[address]

    def _robots_text(self, address: str) -> str:
        for _ in range(MAX_REDIRECTS + 1):
            document = self._persist(requests.Request("GET", address), MAX_ROBOTS_BYTES)
            if document.status >= 500 or document.status == 429:
                raise SourceError(f"{address} answers {document.status}, which forbids crawling")
            if not site_of(address := _redirect_target(document))[0]:
                break
        return document.body.decode("utf-8-sig", "replace") if document.status < 300 else ""

    def _persist(self, request: requests.Request, max_bytes: int) -> Document:
        url = str(request.url)
        for pause in (*BACK_OFF, None):
            try:
                document = self._send(request, max_bytes)
            except (requests.RequestException, HTTPError, ValueError) as error:
                if pause is None or isinstance(error, requests.exceptions.SSLError | ValueError):
                    raise SourceError(f"{_cause(error)} at {url}") from None
            else:
                if pause is None or document.status not in RETRIED:
                    break
                pause = max(pause, _retry_after(document))
            paces[site_of(url)].hold(pause)
        return document

    def _send(self, request: requests.Request, max_bytes: int) -> Document:
        url, site = str(request.url), site_of(str(request.url))
        gap = max(self.source.delay, self.crawl_delays.get(site, 0))
        if time.monotonic() + gap > self.deadline:
            raise SourceError(f"at one page in {gap:g} s, reading it takes over {MAX_HOURS} hours")
        is_own = site == site_of(self.source.url)
        public_only = not self.on_site(url)
        if public_only or (self.transport.seen_public and not is_own and site != self.site):
            with suppress(OSError):  # a name that does not resolve fails below, in better words
                found = socket.getaddrinfo(site[0].strip("[]"), None)
                refuse_private(site[0], [address[0] for *_, address in found])
        downgraded = urlsplit(self.source.url).scheme == "https" != urlsplit(url).scheme
        headers = {**request.headers, **(self.secrets if is_own and not downgraded else {})}
        paces[site].wait(gap)
        request = requests.Request(request.method, url, headers, data=request.data)
        return self.transport.exchange(request, max_bytes, public_only)


def _expand(headers: Mapping[str, str]) -> dict[str, str]:
    def lookup(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise SourceError(f"its headers need the environment variable {match[1]}: set it")
        return os.environ[match[1]]

    expanded = {key: re.sub(r"\$\{(\w+)\}", lookup, text).strip() for key, text in headers.items()}
    for key, value in expanded.items():
        if not (value.isascii() and value.isprintable()):  # requests would quote the secret
            raise SourceError(f"its header {key} holds a line break or a sign outside ASCII")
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
    try:
        seconds = Retry().parse_retry_after(document.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        return 0
    if seconds > MAX_RETRY_AFTER:
        raise AskedToWait(f"the site asks for a wait of {seconds / 60:.0f} minutes or more")
    return -int(-seconds // 1)


def _cause(error: Exception) -> str:
    text = str(error)
    if isinstance(error, requests.exceptions.SSLError):
        return "the secure connection failed (is the certificate valid?)"
    if isinstance(error, requests.Timeout) or "timed out" in text:
        return "the request timed out"
    if isinstance(error, requests.ConnectionError):
        return "the host name is unknown" if "NameResolution" in text else "the connection failed"
    return (
        "the address is malformed" if isinstance(error, ValueError) else "the reply was cut short"
    )
