"""Links as pages write them, made absolute."""

import re
from functools import lru_cache
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

MAX_LINK = 4000

# Nearly every link is a plain path, and joining those by hand is ten times faster than urljoin.
_PLAIN_PATH = re.compile(r"/(?!/)(?!.*/\.)[^\s\\]*")
_WEB_ADDRESS = re.compile(r"https?://[^/?#\s]+", re.IGNORECASE)


def absolute(link: str | None, base: str) -> str | None:
    """The http(s) address that a link leads to, or None if it leads to no other page."""
    link = (link or "").strip()
    if not link or len(link) > MAX_LINK or (link[0] == "#" and link[1:2] not in ("/", "!")):
        return None
    if _PLAIN_PATH.fullmatch(link) and (origin := _WEB_ADDRESS.match(base)):
        return origin[0] + link
    try:
        address = urljoin(base, link)
    except ValueError:
        return None
    return address if _WEB_ADDRESS.match(address) else None


@lru_cache(maxsize=4096)
def place(address: str) -> tuple[str, str]:
    """Path and query: what two spellings of one link have in common."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return address, ""
    return parts.path.rstrip("/"), parts.query


def stated_address(tree: LexborHTMLParser, url: str) -> str | None:
    """The address that a page gives as its own."""
    if link := tree.css_first("link[rel=canonical][href]"):
        return absolute(link.attrs.get("href"), url)
    meta = tree.css_first("meta[property='og:url']")
    return absolute(meta.attrs.get("content"), url) if meta else None


def base_of(tree: LexborHTMLParser, url: str) -> str:
    """What the page's relative links start from."""
    base = tree.head.css_first("base[href]") if tree.head else None
    return (absolute(base.attrs.get("href"), url) if base else None) or url
