"""One HTTP exchange within hard limits of size, time and address."""

import ipaddress
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

from stages import __version__
from stages.crawl.demo.broker import DemoBroker
from stages.spec.errors import SourceError
from stages.spec.settings import DEMO_ORIGIN

USER_AGENT = f"FairAsk/{__version__} (home valuation for private use; obeys robots.txt)"
TIMEOUTS_PER_RESPONSE = 4  # `timeout` limits each read; a whole reply may take this many times it
CHUNK_BYTES = 65_536


class Document(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes
    incomplete: str | None = None  # why a rendered page may lack data that a retry could bring

    @property
    def content_type(self) -> str | None:
        return self.headers.get("Content-Type")


class ThreadState(threading.local):
    """State shared by `Transport` and its connection, which `requests` does not expose."""

    public_only = False  # whether this request must not reach a private address
    reached_public = False
    sockets: list[socket.socket]  # those to shut down when the deadline passes


this_thread = ThreadState()


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    return (getattr(ip, "ipv4_mapped", None) or ip).is_global


def refuse_private(host: str, addresses: list[str]) -> None:
    if not all(map(is_public, addresses)):
        raise SourceError(f"refused to follow it to the private address {host}")


class GuardedConnection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        """Check the address that was connected to, which defeats DNS rebinding."""
        sock = super()._new_conn()
        address = sock.getpeername()[0]
        if self.proxy is None:
            this_thread.reached_public = is_public(address)
            if this_thread.public_only and not this_thread.reached_public:
                sock.close()
                refuse_private(self.host, [address])
        return sock

    def getresponse(self) -> Any:
        this_thread.sockets.append(self.sock)
        return super().getresponse()


class GuardedPool(HTTPConnectionPool):
    ConnectionCls = GuardedConnection


class GuardedTLSPool(HTTPSConnectionPool):
    class ConnectionCls(GuardedConnection, HTTPSConnection):
        pass


POOLS = {"http": GuardedPool, "https": GuardedTLSPool}


class GuardedAdapter(HTTPAdapter):
    def init_poolmanager(self, *args: Any, **options: Any) -> None:
        super().init_poolmanager(*args, **options)
        self.poolmanager.pool_classes_by_scheme = POOLS

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        manager = super().proxy_manager_for(proxy, **options)
        if not proxy.lower().startswith("socks"):
            manager.pool_classes_by_scheme = POOLS
        return manager


class Transport(requests.Session):
    def __init__(self, timeout: float, connections: int) -> None:
        super().__init__()
        self.timeout = timeout
        self.seen_public = False  # from then on, private addresses are refused
        self.environments: dict[str, Any] = {}
        self.trust_env = False  # otherwise requests would send the passwords in .netrc
        self.headers["User-Agent"] = USER_AGENT
        for prefix in ("http://", "https://"):
            self.mount(prefix, GuardedAdapter(pool_maxsize=connections))
        self.mount(f"{DEMO_ORIGIN}/", DemoBroker())

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Leave redirects to the caller: requests would read their bodies without any limit."""

    def exchange(self, request: requests.Request, max_bytes: int, public_only: bool) -> Document:
        """Send one request. Reading stops just past `max_bytes`, counted after decompression."""
        this_thread.public_only = public_only or self.seen_public
        this_thread.reached_public = False
        options = self._environment(str(request.url))
        prepared = self.prepare_request(request)
        body = bytearray()
        with (
            _deadline(self.timeout * TIMEOUTS_PER_RESPONSE),
            self.send(prepared, timeout=self.timeout, **options) as response,
        ):
            for chunk in response.iter_content(CHUNK_BYTES):
                body += chunk
                if len(body) > max_bytes:
                    break
        self.seen_public |= this_thread.reached_public and not public_only
        return Document(str(request.url), response.status_code, response.headers, bytes(body))

    def _environment(self, url: str) -> dict[str, Any]:
        """The user's proxy and certificate settings. Cached, since the lookup is slow."""
        origin = "://".join(urlsplit(url)[:2])
        if origin not in self.environments:
            with requests.Session() as trusting:
                found = trusting.merge_environment_settings(url, {}, True, None, None)
            self.environments[origin] = found
        return self.environments[origin]


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """Shut down this thread's connection when time is up, whatever it is waiting for."""
    sockets = this_thread.sockets = []
    expired = threading.Event()

    def cut() -> None:
        expired.set()
        for sock in sockets:
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    except requests.RequestException:
        if not expired.is_set():
            raise
    finally:
        timer.cancel()
    if expired.is_set():
        raise SourceError(f"one response took over {seconds:g} s (raise `timeout:` to allow more)")
