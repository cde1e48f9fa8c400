"""When a host may next be asked: the gap between requests, and waits that outlast a run."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec

from stages.parse.hosts import Host


class RateLimiter:
    """Spaces out the requests to one host, from however many threads and sources."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.last_request = self.not_before = -float("inf")

    def wait(self, gap: float) -> None:
        with self.lock:
            while (pause := max(self.last_request + gap, self.not_before) - time.monotonic()) > 0:
                time.sleep(pause)
            self.last_request = time.monotonic()

    def hold(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)


rate_limiters: defaultdict[Host, RateLimiter] = defaultdict(RateLimiter)


class LongWaits:
    """The hosts whose Retry-After was too long to wait for, kept in the cache for later runs."""

    def __init__(self, cache: Path) -> None:
        self.file = cache / "retry_after.json"
        self.lock = threading.Lock()
        self.periods: dict[str, tuple[float, float]] = {}  # host -> start and end of its wait
        with suppress(OSError, ValueError):  # the cache may be deleted at any time
            self.periods = msgspec.json.decode(
                self.file.read_bytes(), type=dict[str, tuple[float, float]]
            )

    def add(self, host: Host, seconds: float) -> None:
        with self.lock:
            now = time.time()
            self.periods[str(host)] = now, now + seconds
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.write_bytes(msgspec.json.encode(self.periods))

    def failure(self, host: Host) -> str | None:
        """Why the host must not be asked now, if it must not."""
        start, end = self.periods.get(str(host), (0, 0))
        # The start is checked too, so that a wait recorded under a wrong clock does not bind.
        if start <= time.time() < end:
            until = time.strftime("%Y-%m-%d %H:%M", time.localtime(end))
            return f"the site asks for a wait until {until}"
        return None
