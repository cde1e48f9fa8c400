"""The site that a URL belongs to."""

from contextlib import suppress

from urllib3.util import parse_url

Host = tuple[str, int | None]


def site_of(url: str) -> Host:
    """The host and port, as the library that will connect reads them. http and https are one."""
    with suppress(ValueError):
        parts = parse_url(url)
        if parts.scheme in ("http", "https") and parts.host:
            usual_port = 443 if parts.scheme == "https" else 80
            return parts.host, None if parts.port == usual_port else parts.port
    return "", None
