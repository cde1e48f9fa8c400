"""Links as pages write them, made absolute."""

import re
from urllib.parse import unquote, urljoin

from selectolax.lexbor import LexborHTMLParser

MAX_LINK = 4000

# Nearly every link is a plain path or query, which is far quicker to join by hand.
_PLAIN_PATH = re.compile(r"/(?!/)(?!.*/\.)[^\s\\]*")
_WEB_ADDRESS = re.compile(r"https?://[^/?#\s]+", re.IGNORECASE)
_MEDIA = re.compile(r"\.(?:jpe?g|png|webp|gif|svg|avif|mp4|JPE?G)(?:$|\?)")
_WORD = re.compile(r"[\w-]{3,}")
_LONG_NUMBER = re.compile(r"\d{4,}")
_LISTING_NUMBER = re.compile(r"\d{6,}+(?<!000)")  # a round one is a filter's price
_NO_DIGITS = str.maketrans("", "", "0123456789")
_ROUTE = re.compile(r"#[/!].")  # a page of a single-page app
_QUOTED_LINK = re.compile(r"""(?:location(?:\.href)?\s*=|open\(|assign\()\s*['"]([^'"]+)""")


def absolute(link: str | None, base: str) -> str | None:
    """The http(s) address that a link leads to, or None if it leads to no other page."""
    link = (link or "").strip()
    if not link or len(link) > MAX_LINK or (link[0] == "#" and link[1:2] not in ("/", "!")):
        return None
    if _PLAIN_PATH.fullmatch(link) and (origin := _WEB_ADDRESS.match(base)):
        return origin[0] + link
    if link[0] == "?" and len(link) > 1 and link.isprintable() and _WEB_ADDRESS.match(base):
        return base.partition("#")[0].partition("?")[0] + link
    try:
        address = urljoin(base, link)
    except ValueError:
        return None
    return address if _WEB_ADDRESS.match(address) else None


class Site:
    """Resolves the links of the page at `url`, and tells whether they stay on its site."""

    def __init__(self, url: str, base: str) -> None:
        self.url, self.base = url, base
        self._here = url.partition("#")[0].rstrip("/")
        self._domain = _domain(base)
        self._listing_links: dict[str, str | None] = {}

    def owns(self, address: str) -> bool:
        return _domain(address) == self._domain

    def is_here(self, address: str) -> bool:
        return address.partition("#")[0].rstrip("/") == self._here and not _ROUTE.search(address)

    def any_link(self, href: str) -> str | None:
        return absolute(href, self.base)

    def page_link(self, href: str) -> str | None:
        """Where a link leads, past any click counter, unless to a photo."""
        address = absolute(href, self.base)
        if address and "=http" in address:
            inner = address[address.index("=http") + 1 :]
            target = inner if "://" in inner else unquote(inner.partition("&")[0])
            if self.owns(target) and _WEB_ADDRESS.match(target) and not self.is_here(target):
                address = target
        return None if address is None or _MEDIA.search(address[-80:]) else address

    def listing_link(self, href: str) -> str | None:
        """Like `page_link`, for a link in a card, which must also lead away from this page."""
        if href not in self._listing_links:
            address = self.page_link(href)
            self._listing_links[href] = None if address and self.is_here(address) else address
        return self._listing_links[href]


def _domain(address: str) -> str:
    origin = _WEB_ADDRESS.match(address)
    return ".".join(origin[0].lower().rpartition("/")[2].split(".")[-2:]) if origin else ""


def path_and_query(address: str) -> tuple[str, str]:
    """What two spellings of one link have in common."""
    origin = _WEB_ADDRESS.match(address)
    path, _, query = address[origin.end() if origin else 0 :].partition("#")[0].partition("?")
    return path.rstrip("/"), query


def link_in_script(script: str) -> str | None:
    """The address that an `onclick` handler opens."""
    link = _QUOTED_LINK.search(script)
    return link[1] if link else None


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


def with_parameter(address: str, name: str, value: str) -> str:
    path, _, query = address.partition("#")[0].partition("?")
    others = [pair for pair in query.split("&") if pair and pair.partition("=")[0] != name]
    return f"{path}?{'&'.join([*others, f'{name}={value}'])}"


def references_in(address: str) -> list[str]:
    """The parts of a link that could be a listing's id or slug."""
    tail = address.partition("//")[2].partition("/")[2]
    return [*_WORD.findall(tail), *_LONG_NUMBER.findall(tail)]


def pattern_of(address: str) -> tuple[str, int, str] | None:
    """For a link with a number that is long enough to be a listing's: what precedes it."""
    if not (number := _LISTING_NUMBER.search(address)):
        return None
    path, _, query = address[: number.start()].partition("?")
    return section_of(path), path.count("/"), query and path + query


def shape_of(address: str) -> tuple[str, int, int] | None:
    """What the links to a site's homes share: the section, the depth and their number's length."""
    path, query = path_and_query(address)
    numbers = _LONG_NUMBER.findall(f"{path}?{query}")
    return (section_of(address), path.count("/"), max(map(len, numbers))) if numbers else None


def section_of(address: str) -> str:
    """The host and first folder, which the links to a site's homes tend to share."""
    host_and_folder = address.partition("?")[0].split("/")[2:4]
    return "/".join(host_and_folder).translate(_NO_DIGITS)
