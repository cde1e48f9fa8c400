"""What an API's reply or a feed says around its records: the next link, a total, its extent."""

from typing import Any

from stages.extract.links import Site, absolute
from stages.extract.page import Page
from stages.extract.values import text_of, valid
from stages.extract.words import is_phrase, says

_LEVELS = 4
_MOST_KEYS = 30  # an object with more is a record


def read_envelope(page: Page, data: dict[str, Any], site: Site, depth: int = 0) -> None:
    for name, value in data.items():
        name = name[:60]
        if isinstance(value, list) and name.lower().strip("_") in ("link", "links"):
            value = {str(link.get("rel")): link for link in value[:20] if isinstance(link, dict)}
        if is_phrase(name, "next_key"):
            page.next_page = page.next_page or _link(value, site)
        elif isinstance(value, dict):
            if depth < _LEVELS and len(value) < _MOST_KEYS and not says(name, "foreign"):
                read_envelope(page, value, site, depth + 1)
        elif is_phrase(name, "total_key") and (count := text_of(value)[:12]).isdecimal():
            # A bare "count" is as often that of this reply alone.
            if int(count) >= len(page.listings) + (name == "count"):
                page.total = max(page.total or 0, int(count))
        elif isinstance(value, str) and is_phrase(f"{name} {value[:40]}", "partial_feed"):
            page.partial = True


def _link(value: Any, site: Site) -> str | None:
    link = value.get("href") or value.get("url") if isinstance(value, dict) else value
    if isinstance(link, str) and link.startswith(("http", "/", "?")):  # not a cursor
        return absolute(valid(link), site.base)
    return None
