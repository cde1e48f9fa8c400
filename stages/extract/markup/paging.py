"""The next page and the pages after it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stages.extract.hrefs import Site, absolute, with_parameter
from stages.extract.page import Page
from stages.parse.phrases import is_phrase, listed, more_button, says

Pager = dict[int, tuple[LexborNode, str]]  # a page's number -> its link and its address

_DIGITS = re.compile(r"\d+")
_NUMBERED = re.compile(r"(?:([^\W\d]+) )?\[?(\d{1,4})\]?")
_COUNTED = re.compile(r"([A-Za-z]+)[=/_-]?(\d+)(?:/|\.html?)?(?:#.*)?$")  # "page=2", "photo-2"
# A link's penalty as the next page, by what marks it; the lowest wins. The <link> in the head often
# forgets the search's filters, and "»" may lead to the last page.
_IN_PAGER, _HEAD_LINK, _NUMBER, _ELSEWHERE, _ARROW, _NEVER = 1, 2, 3, 4, 5, 99
_NAMING = ("class", "id", "alt", "aria-label", "data-test", "data-cy", "data-qa", "data-icon")
_LINKED_OPTIONS = "option[value*='/'], option[value*='?']"
_BUTTONS = "button, [role=button], a:not([href]), a[href^='#'], a[href^=javascript]"
_HIDDEN = frozenset(("hidden", "hide", "d-none", "is-hidden", "invisible"))
_NEAR = 4  # levels between a pager and its links


def add_paging(page: Page, tree: LexborHTMLParser, site: Site) -> None:
    """`tree` is the page without its cards, whose galleries have "next" links of their own."""
    pager, onward = _paging_links(tree, site)
    current = _current_page(pager, site) if pager else 0
    later = {number: url for number, (_, url) in sorted(pager.items()) if number > current}
    limit = _ELSEWHERE if len(pager) > 1 and not later else _NEVER  # on the last page, be strict
    choices = [(_NUMBER, later[current + 1])] if current + 1 in later else []
    for penalty, link in onward:
        url = absolute(link.attrs.get("href"), site.base) if penalty < limit else None
        if url and not site.is_here(url) and not _is_marked(link, "disabled"):
            choices.append((_ARROW if _skips(url, list(later.values())) else penalty, url))
    if choices:
        page.next_page = min(choices, key=lambda choice: (not site.owns(choice[1]), choice[0]))[1]
        page.page_links = list(later.values())
    elif page.listings and not pager:
        page.has_more = any(map(_loads_more, tree.css(_BUTTONS)))


def has_later_pages(tree: LexborHTMLParser, site: Site) -> bool:
    page = Page()
    add_paging(page, tree, site)
    return bool(page.page_links)


def _skips(url: str, later: list[str]) -> bool:
    """In some pagers "next" leads past all the numbers, to the next ten pages."""
    return bool(later) and url not in later and _DIGITS.sub("", url) == _DIGITS.sub("", later[0])


def _paging_links(tree: LexborHTMLParser, site: Site) -> tuple[Pager, list[tuple[int, LexborNode]]]:
    """The numbered pager, and each link that may mean "next", with its penalty."""
    numbered: dict[str, Pager] = {}
    onward = [(_HEAD_LINK if link.tag == "link" else 0, link) for link in tree.css("[rel~=next i]")]
    for link in tree.css("a[href]"):
        if (text := _paging_text(link.text())) is None:
            continue
        if (number := _page_number(text)) is None:
            onward.append((_penalty_as_next(link, text), link))
        elif url := absolute(link.attrs.get("href"), site.base):
            numbered.setdefault(_DIGITS.sub("", url), {})[number] = (link, url)
    for select in tree.tags("select"):
        for option, number, url in pages_in(select, site):
            numbered.setdefault(_DIGITS.sub("", url), {}).setdefault(number, (option, url))
    pagers = (links for pattern, links in numbered.items() if _is_pager(pattern, links))
    return max(pagers, key=lambda links: (len(links), max(links)), default={}), onward


def _loads_more(button: LexborNode) -> bool:
    """Whether a script brings more results. "Show more" alone may unfold a filter or a text."""
    text = " ".join(button.text().split()) or button.attrs.sget("aria-label")
    number = _page_number(text[:30])
    if not (number or more_button().match(text[:60])) or not _is_usable(button):
        return False
    if says(text, "results") or (" " in text and is_phrase(text, "next")):
        return True
    is_slider = any(says(_names_of(node), "slider") for node in list(_with_ancestors(button))[:3])
    if is_slider or not _in_pager(button):
        return False
    return not number or _follows_current(button, number)


def _follows_current(button: LexborNode, number: int) -> bool:
    nodes = (node for holder in list(_with_ancestors(button))[1:3] for node in holder.css("*")[:60])
    before = (node for node in nodes if _page_number(node.text(strip=True)[:30]) == number - 1)
    return any(_is_marked(node, "current") for node in before)


def _is_usable(button: LexborNode) -> bool:
    is_hidden = any(
        "hidden" in node.attributes
        or "display:none" in node.attrs.sget("style").replace(" ", "")
        or not _HIDDEN.isdisjoint(node.attrs.sget("class").split())
        for node in _with_ancestors(button)
    )
    return not (is_hidden or "disabled" in button.attributes or _is_marked(button, "disabled"))


def pages_in(select: LexborNode, site: Site) -> Iterator[tuple[LexborNode, int, str]]:
    """The pages in a drop-down list, whose values are links or go into the list's parameter."""
    name = select.attrs.sget("name")
    is_parameter = is_phrase(name[:60], "page_word") and not _is_posted(select)
    for option in select.css("option[value]" if is_parameter else _LINKED_OPTIONS):
        link = option.attrs.sget("value")
        link = with_parameter(site.url, name, link) if link.isdecimal() else link
        counted = _COUNTED.search(link[-40:])
        number = _page_number(option.text(strip=True)[:30])
        is_page = counted and number == int(counted[2]) and is_phrase(counted[1], "page_word")
        if number and is_page and (url := absolute(link, site.base)):
            yield option, number, url


def _is_posted(select: LexborNode) -> bool:
    return any(node.attrs.sget("method").lower() == "post" for node in _with_ancestors(select))


@lru_cache(maxsize=4096)
def _paging_text(written: str) -> str | None:
    """The link's text if it could be part of a pager. Cached, as pages repeat their menus."""
    text = " ".join(written.split())
    may_page = len(text) <= 2 or _page_number(text) or says(text, "next") or says(text, "forward")
    return text if may_page and len(text) <= 30 else None


@lru_cache(maxsize=4096)
def _page_number(text: str) -> int | None:
    match = _NUMBERED.fullmatch(text)
    return int(match[2]) if match and (not match[1] or is_phrase(match[1], "page_word")) else None


def _penalty_as_next(link: LexborNode, text: str) -> int:
    names = [
        name[:60]
        for name in (text, link.attrs.sget("aria-label"), link.attrs.sget("title"))
        if name
    ]
    if any(is_phrase(_DIGITS.sub("", name), "next") for name in names):
        return _IN_PAGER if _in_pager(link) else _ELSEWHERE
    if any(says(name, "next") and says(name, "page_word") for name in names):
        return _ELSEWHERE
    is_forward = says(text, "forward") or says(_markup_of(link), "forward")
    if not (is_forward or text in _arrows()):
        return _NEVER
    if not (_in_pager(link) or says(link.attrs.sget("href")[-200:], "page_word")):
        return _NEVER
    return _ELSEWHERE if is_forward else _ARROW + _arrows().index(text)


@lru_cache(maxsize=1)
def _arrows() -> list[str]:
    return listed("arrow")


def _markup_of(link: LexborNode) -> str:
    nodes = (link.parent, link, *link.css("i, svg, span, img")[:2])
    return " ".join(_names_of(node) for node in nodes if node)


def _names_of(node: LexborNode) -> str:
    names = (value for name, value in node.attributes.items() if name.startswith(_NAMING))
    return " ".join(name[:100] for name in names if name)


def _with_ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    for _ in range(_NEAR + 1):
        if node is None or not node.is_element_node or node.tag == "body":
            return
        yield node
        node = node.parent


def _in_pager(link: LexborNode) -> bool:
    names = (
        " ".join(filter(None, node.attributes.values()))[:200]
        for node in _with_ancestors(link.parent)
    )
    return says(_names_of(link), "pager") or any(says(name, "pager") for name in names)


def _is_marked(link: LexborNode, state: str) -> bool:
    for node in list(_with_ancestors(link))[:2]:
        attributes = node.attributes
        if attributes.get(f"aria-{state}", "false") != "false":
            return True
        if _names_state((attributes.get("class") or "")[:200], state):
            return True
    return False


@lru_cache(maxsize=1024)
def _names_state(classes: str, state: str) -> bool:
    """`is-active` and `page--active` do, but not `next-to-active` or `active:bold`."""
    names = (name for name in classes.split() if "-to-" not in name)
    return any(is_phrase(name.rpartition("-")[2].rpartition("_")[2], state) for name in names)


def _is_pager(pattern: str, links: Pager) -> bool:
    """Numbered links may also choose a number of bedrooms, a year, a photo or a page size."""
    if len(links) > 1 and not any(number + 1 in links for number in links) and min(links) > 3:
        return False
    link, url = next(iter(links.values()))
    if (counted := _COUNTED.search(url[-40:])) and is_phrase(counted[1], "photo"):
        return False
    return (
        says(pattern[-200:].partition("//")[2] or pattern[-200:], "page_word")
        or _in_pager(link)
        or (
            len(links) > 1 and url.rstrip("/")[-1:].isdecimal() and _shown_number(links) is not None
        )
    )


def _current_page(pager: Pager, site: Site) -> int:
    for number, (link, _) in pager.items():
        if _is_marked(link, "current") or "selected" in link.attributes:
            return number
    if (shown := _shown_number(pager)) is not None:
        return shown
    here = next((number for number, (_, url) in pager.items() if site.is_here(url)), None)
    gaps = (
        number + 1 for number in sorted(pager) if number + 1 not in pager and number + 2 in pager
    )
    return here or next(gaps, max(1, min(pager) - 1))


def _shown_number(pager: Pager) -> int | None:
    """The number that stands among the links without being one of them."""
    first = next(iter(pager.values()))[0]
    for node in _with_ancestors(first.parent):
        texts = node.text(separator="\n", strip=True).replace("|", "\n").split("\n")[:60]
        numbers = {number for text in texts if (number := _page_number(text.strip()[:60]))}
        unlinked = [n for n in numbers - pager.keys() if n + 1 in pager or n - 1 in pager]
        if unlinked:
            return max(unlinked)  # page 1 often has an address of another form
    return None
