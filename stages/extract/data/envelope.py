"""What an API's reply or a feed says around its records: the next page, a total, its extent."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from stages.extract.data.json_paths import text_of
from stages.extract.documents import JsonObject
from stages.extract.hrefs import Site, absolute, path_and_query, with_parameter
from stages.extract.page import Page
from stages.extract.values import valid_unicode
from stages.parse.phrases import is_phrase, says

_LEVELS = 4
_MOST_KEYS = 30  # an object with more is a record
_MOST_PAGES = 50  # to name ahead


def read_envelope(page: Page, data: JsonObject, site: Site) -> None:
    facts = list(_facts_in(data))

    def stated(key: str) -> list[Any]:
        return [value for name, value in facts if is_phrase(name, key)]

    for name, value in facts:
        # A bare "count" is as often that of this reply alone.
        if is_phrase(name, "total_key") and (count := _whole(value)) is not None:
            if count >= len(page.listings) + (name == "count"):
                page.total = max(page.total or 0, count)
        elif isinstance(value, str) and is_phrase(f"{name} {value[:40]}", "partial_feed"):
            page.partial = True
    links = (_link(value, site) for value in stated("next_key"))
    page.next_page = next(filter(None, links), page.next_page)
    if page.next_page or not page.listings or False in stated("more_key"):
        return
    page.page_links = _later_pages(stated("page_key"), stated("pages_key"), site.url)
    page.next_page = next(iter(page.page_links), None)
    signs = (*stated("more_key"), *stated("cursor_key"), *stated("next_key"))
    is_signed = any(isinstance(sign, str | int) and sign for sign in signs)
    page.has_more = not page.next_page and (page.has_more or is_signed)


def markup_in(data: JsonObject) -> str:
    """Some replies to "load more" only wrap the cards' HTML."""
    texts = (value for _, value in _facts_in(data) if isinstance(value, str) and "</" in value)
    return valid_unicode(max(texts, key=len, default=""))


def _facts_in(data: JsonObject, depth: int = 0) -> Iterator[tuple[str, Any]]:
    for name, value in data.items():
        name = name[:60]
        if isinstance(value, list) and name.lower().strip("_") in ("link", "links"):
            value = {str(link.get("rel")): link for link in value[:20] if isinstance(link, dict)}
        if not isinstance(value, dict) or is_phrase(name, "next_key"):
            yield name, value
        elif depth < _LEVELS and len(value) < _MOST_KEYS and not says(name, "foreign"):
            yield from _facts_in(value, depth + 1)


def _whole(value: Any) -> int | None:
    return int(digits) if (digits := text_of(value)[:12]).isdecimal() else None


def _link(value: Any, site: Site) -> str | None:
    link = value.get("href") or value.get("url") if isinstance(value, dict) else value
    if isinstance(link, str) and link.startswith(("http", "/", "?")):  # not a cursor
        return absolute(valid_unicode(link), site.base)
    return None


def _later_pages(numbers: list[Any], counts: list[Any], url: str) -> list[str]:
    """From "page 2 of 9", by counting up the parameter that asked for this one."""
    number, count = (next(map(_whole, values), None) for values in (numbers, counts))
    if number is None or count is None or not url:
        return []
    asked = (name for name, value in parse_qsl(path_and_query(url)[1]) if value == str(number))
    name = next((name for name in asked if is_phrase(name[:60], "page_word")), "page")
    later = range(number + 1, count + (number > 0))  # some count from 0
    return [with_parameter(url, name, str(n)) for n in later[:_MOST_PAGES]]
