"""Whether a page is about one home, with others beside it, or is a list of results.

No sign is sure. A search has prices and sizes in its filters and its introduction, and a home's
own page has lists, counts and pagers. So the signs are weighed against each other.
"""

import re
from collections import Counter

from stages.extract.data.matching import price_of
from stages.extract.hrefs import path_and_query, pattern_of
from stages.extract.markup.candidates import IN_PROSE, PLAIN, Candidate
from stages.extract.markup.own_page import MainHome
from stages.extract.markup.totals import stated_total
from stages.extract.page import Listing, Page, value_of
from stages.parse.field_names import PLACES, PRICES, SIZES
from stages.parse.phrases import says

_MOST_SIMILAR = 12  # cards that a home's own page tends to show
_POINTS_NEEDED = 2  # for one home; above a list of homes, it takes one more
_BESIDE, _WITHIN_REACH = 8, 150  # text nodes from the price
_SURELY = 10  # a lead that leaves no doubt


def lead_of_one_home(home: MainHome, results: Page, *, has_cards: bool, says_empty: bool) -> int:
    """A score: 0 or more if the page is about one home, and negative if it is not."""
    is_few = len(home.listed) <= _MOST_SIMILAR
    if any(map(_is_whole, home.named)) and is_few and not (home.listed and results.page_links):
        return _SURELY
    if len(results.listings) <= 1 and not has_cards:
        is_recorded = "price" in home.listing and bool(home.named or home.likely)
        is_stated = _states_a_home(home) and _points_for_one(home, results) >= _POINTS_NEEDED
        return _SURELY if (is_recorded or is_stated) and not says_empty else -_SURELY
    if not _states_a_home(home):
        return -_SURELY
    needed = _POINTS_NEEDED + bool(home.listed)
    return _points_for_one(home, results) - _points_for_many(home, results) - needed


def _points_for_one(home: MainHome, results: Page) -> int:
    shown, own_url, above = home.shown, home.index.site.url, _above_the_list(home)
    price = price_of(shown, home.country)
    prices = [value_of("price", one.text, home.country) for one in above if one.field in PRICES]
    areas = [one.value for one in above if one.field == "area"]
    sizes = SIZES.intersection(one.field for one in above)
    references = [one.text for one in above if one.field == "id" and one.penalty < PLAIN]
    is_restated = prices.count(price) > 1 or areas.count(shown.get("area", "")) > 1
    points = {
        "its address": 3 if home.named else _likeness(own_url, _links(results)),
        "a number in its address": bool(pattern_of(own_url)),
        "a reference": 2 * any(not text.isalpha() for text in references),
        "several sizes": min(2, len(sizes) - 1),
        "a description": any(one.field == "description" and len(one.text) > 80 for one in above),
        "a figure given twice": is_restated or bool(home.likely),
        "one building": "latitude" in shown or "year_built" in shown,
        "a price by the heading": home.is_headed,
    }
    return sum(points.values())


def _points_for_many(home: MainHome, results: Page) -> int:
    own_url, price = home.index.site.url, home.shown["price"]
    path, query = path_and_query(own_url)
    is_unnumbered = bool(own_url) and not pattern_of(own_url)
    is_from_price = any(map(str.isdecimal, price)) and not price_of(home.shown, home.country)
    points = {
        "a pager": 4 * bool(results.page_links),
        "a count of results": 3 * _is_counted(home, results),
        "a long list": 2 * (len(home.listed) > _MOST_SIMILAR),
        "a list above the price": 2 * (_list_start(home) <= home.price_at),
        "a heading about homes": 2 * says(home.shown.get("title", ""), "results"),
        "a 'from' price": 2 * is_from_price,
        "a search's or front page's address": is_unnumbered and (bool(query) or not path),
    }
    return sum(points.values())


def _likeness(own_url: str, links: list[str]) -> int:
    """Points for how much the page's address looks like the links to the homes on it."""
    pattern = pattern_of(own_url)
    if pattern and 2 * [*map(pattern_of, links)].count(pattern) > len(links):
        return 4
    paths, queries = zip(*map(path_and_query, (own_url, *links)), strict=True)
    folders, _, names = zip(*(path.rpartition("/") for path in paths), strict=True)
    if any(queries):  # as in "home.php?ref=17"
        parameters = {re.sub(r"=[^&]*", "", query) for query in queries}
        return 2 * (len(set(paths)) == len(parameters) == 1 < len(paths))
    if len(set(folders)) > 1:
        return 0
    return bool(folders[0]) + all(name.count("-") > 1 for name in names)


def _links(results: Page) -> list[str]:
    return [listing.get("url", "") for listing in results.listings]


def _above_the_list(home: MainHome) -> list[Candidate]:
    """What is said below a list is about the town or the agent, unless the heading is too."""
    first = _list_start(home)
    end = home.index.root.end if home.is_headed and first < home.title_at else first
    return [candidate for candidate in home.candidates if candidate.at < end]


def _list_start(home: MainHome) -> int:
    return home.listed[0].element.start if home.listed else home.index.root.end


def _is_counted(home: MainHome, results: Page) -> bool:
    """A count below the home, of more homes than are shown, is its agent's stock."""
    if results.total is None:
        return False
    above = [node.text for node in home.index.nodes[: home.price_at] if node.text]
    return results.total == len(results.listings) or stated_total(above) is not None


def _states_a_home(home: MainHome) -> bool:
    """A price with a size, or with a heading and more, and not a search form's choices."""
    shown = home.shown
    # Choices are worded alike, unlike a price with its old, converted and monthly amounts.
    beside = {one.at for one in home.candidates if abs(one.at - home.price_at) < _BESIDE}
    near = (one for one in home.index.candidates if one.at in beside and one.penalty < IN_PROSE)
    choices = Counter(key[:2] for key in {(one.field, one.penalty, one.text) for one in near})
    is_form = any(n > 3 and key[0] in ("price", "rooms", "bedrooms") for key, n in choices.items())
    sizes_at = (one.at for one in home.candidates if one.field in SIZES)
    is_sized = any(abs(at - home.price_at) < _WITHIN_REACH for at in sizes_at)
    is_typed = "property_type" in shown or (home.is_headed and "description" in shown)
    is_placed = bool(home.title) and is_typed and not shown.keys().isdisjoint(PLACES)
    return "price" in shown and (is_sized or is_placed) and not is_form


def _is_whole(record: Listing) -> bool:
    return not record.keys().isdisjoint(PRICES) and not SIZES.isdisjoint(record) and len(record) > 4
