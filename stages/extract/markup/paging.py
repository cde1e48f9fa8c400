"""The next page and the pages after it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stages.extract.links import Site, absolute
from stages.extract.page import Page
from stages.extract.words import is_phrase, listed, says

_DIGITS = re.compile(r"\d+")
_NUMBERED = re.compile(r"(?:([^\W\d]+) )?\[?(\d{1,4})\]?")
_TAGS = re.compile(r"<[^<>]*+>|&\w+;")
_NEAR = 4  # levels between a pager and its links


def add_paging(page: Page, tree: LexborHTMLParser, site: Site) -> None:
    """`tree` is the page without its cards, whose galleries have "next" links of their own."""
    numbered: dict[str, dict[int, tuple[LexborNode, str]]] = {}
    onward: list[tuple[float, str]] = []
    for link in tree.css("a[href], link[rel~=next]"):
        if not _may_page(link.html or ""):
            continue
        text = " ".join(link.text().split())[:60]
        attributes = link.attributes
        number, doubt = _page_number(text), _doubt_of_next(text, attributes, link)
        if number is None and doubt is None:
            continue
        url = absolute(attributes.get("href"), site.base)
        if url and number is not None:
            numbered.setdefault(_DIGITS.sub("", url), {})[number] = (link, url)
        elif (
            url and doubt is not None and not site.is_here(url) and not _is_marked(link, "disabled")
        ):
            onward.append((doubt, url))
    pagers = [links for pattern, links in numbered.items() if _is_pager(pattern, links)]
    pager = max(pagers, key=len, default={})
    current = _current_page(pager, site) if pager else 0
    later = {number: url for number, (_, url) in sorted(pager.items()) if number > current}
    if current + 1 in later:
        onward.append((2, later[current + 1]))
    onward = [
        (doubt, url) for doubt, url in onward if doubt < 3 or later or not pager or len(pager) == 1
    ]
    page.next_page = min(
        onward, key=lambda pair: (not site.owns(pair[1]), pair[0]), default=(0, None)
    )[1]
    page.page_links = list(later.values()) if page.next_page else []


@lru_cache(maxsize=4096)
def _may_page(link: str) -> bool:
    """Rules out at a glance the menus that every page repeats."""
    text = " ".join(_TAGS.sub(" ", link).split())[:60]
    is_worded = len(text) > 2 and not _page_number(text) and not any(map(str.isdecimal, text))
    return not is_worded or says(text, "next") or says(link[:600].partition(">")[0], "next")


@lru_cache(maxsize=4096)
def _page_number(text: str) -> int | None:
    match = _NUMBERED.fullmatch(text)
    return int(match[2]) if match and (not match[1] or is_phrase(match[1], "page_word")) else None


def _doubt_of_next(text: str, attributes: dict[str, str | None], link: LexborNode) -> float | None:
    """How sure it is that this link leads on. The number after the current page's ranks as 2."""
    if "next" in (attributes.get("rel") or "").lower().split():
        return 0 if link.tag == "a" else 1.5  # the head's link often forgets the search's filters
    if len(text) > 30:
        return None
    names = (text, attributes.get("aria-label"), attributes.get("title"))
    if any(name and is_phrase(_DIGITS.sub("", name[:40]), "next") for name in names):
        return 1 if _in_pager(link) else 3
    if text and text not in _arrows() and not says(text, "next"):
        return None
    is_named = any(
        says((name or "")[:60], "next") and says(name or "", "page_word") for name in names
    )
    if is_named or says(_markup_of(link), "forward"):
        return (
            3
            if is_named or _in_pager(link) or says(attributes.get("href") or "", "page_word")
            else None
        )
    is_arrow = text in _arrows() and (
        _in_pager(link) or says(attributes.get("href") or "", "page_word")
    )
    return 4 + _arrows().index(text) if is_arrow else None


@lru_cache(maxsize=1)
def _arrows() -> list[str]:
    return listed("arrow")


def _markup_of(link: LexborNode) -> str:
    nodes = (link.parent, link, *link.css("i, svg, span")[:2])
    return " ".join(node.attrs.sget("class")[:100] for node in nodes if node)


def _around(node: LexborNode | None) -> Iterator[LexborNode]:
    for _ in range(_NEAR + 1):
        if node is None or not node.is_element_node or node.tag == "body":
            return
        yield node
        node = node.parent


def _in_pager(link: LexborNode) -> bool:
    names = (
        " ".join(filter(None, node.attributes.values()))[:200] for node in _around(link.parent)
    )
    return says(link.attrs.sget("class")[:200], "pager") or any(
        says(name, "pager") for name in names
    )


def _is_marked(link: LexborNode, state: str) -> bool:
    for node in list(_around(link))[:2]:
        attributes = node.attributes
        if attributes.get(f"aria-{state}", "false") != "false":
            return True
        # "is-active" and "page--active" count, but not "next-to-active" or "active:bold".
        names = (attributes.get("class") or "")[:200].split()
        if any(
            is_phrase(name.rpartition("-")[2].rpartition("_")[2], state) and "-to-" not in name
            for name in names
        ):
            return True
    return False


def _is_pager(pattern: str, links: dict[int, tuple[LexborNode, str]]) -> bool:
    """Numbered links may also choose a number of bedrooms, a year, or the size of a page."""
    if len(links) > 1 and not any(number + 1 in links for number in links) and min(links) > 3:
        return False
    link, url = next(iter(links.values()))
    return (
        says(pattern[-200:].partition("//")[2] or pattern[-200:], "page_word")
        or _in_pager(link)
        or (
            len(links) > 1 and url.rstrip("/")[-1:].isdecimal() and _shown_number(links) is not None
        )
    )


def _current_page(pager: dict[int, tuple[LexborNode, str]], site: Site) -> int:
    for number, (link, _) in pager.items():
        if _is_marked(link, "current"):
            return number
    if (shown := _shown_number(pager)) is not None:
        return shown
    here = next((number for number, (_, url) in pager.items() if site.is_here(url)), None)
    gaps = (
        number + 1 for number in sorted(pager) if number + 1 not in pager and number + 2 in pager
    )
    return here or next(gaps, max(1, min(pager) - 1))


def _shown_number(pager: dict[int, tuple[LexborNode, str]]) -> int | None:
    """The number that stands among the links without being one of them."""
    first = next(iter(pager.values()))[0]
    for node in _around(first.parent):
        texts = node.text(separator="\n", strip=True).replace("|", "\n").split("\n")[:60]
        numbers = {number for text in texts if (number := _page_number(text.strip()[:60]))}
        unlinked = [n for n in numbers - pager.keys() if n + 1 in pager or n - 1 in pager]
        if unlinked:
            return max(unlinked)  # page 1 often has an address of another form
        if len(numbers) > max(1, len(pager) - 1) and node.tag != "li":
            return None
    return None


def add_data_paging(page: Page, data: Any, site: Site, depth: int = 0) -> None:
    """The links and counts around the records of an API's reply or a feed."""
    for name, value in data.items() if isinstance(data, dict) and depth < 4 else ():
        if name.lower() in ("links", "link", "_links") and isinstance(value, list):
            value = {str(link.get("rel")): link for link in value[:20] if isinstance(link, dict)}
        if is_phrase(name[:40], "next_key"):
            link = value.get("href") or value.get("url") if isinstance(value, dict) else value
            if isinstance(link, str) and link.startswith(("http", "/", "?")):
                page.next_page = page.next_page or absolute(link, site.base)
        elif isinstance(value, dict):
            if len(value) < 30 and not says(name[:60], "foreign"):
                add_data_paging(page, value, site, depth + 1)
        elif is_phrase(name[:40], "total_key") and str(value)[:12].isdecimal():
            if (total := int(str(value)[:12])) >= len(page.listings) and (
                name != "count" or total > len(page.listings)
            ):
                page.total = max(page.total or 0, total)
        elif isinstance(value, str) and is_phrase(f"{name[:40]} {value[:40]}", "partial_feed"):
            page.partial = True
