"""Whether a page is about one home, with others beside it, or is a list of results.

No sign is sure. A search has prices and sizes in its filters and its introduction, and a home's
own page has lists, counts and pagers. So the signs are weighed against each other.
"""

import re
from collections import Counter

from stages.extract.links import pattern_of, place, section_of
from stages.extract.markup.detail import MainHome
from stages.extract.markup.statements import PLAIN, WORDY, Statement
from stages.extract.markup.totals import stated_total
from stages.extract.names import PLACES, PRICES, SIZES
from stages.extract.page import Find, Page, value_of
from stages.extract.words import says

_VALUE = re.compile(r"=[^&]*")
_MOST_SIMILAR = 12  # cards that a home's own page tends to show
_ENOUGH = 2  # more signs of one home than of many; above a list, it takes one more
_CHOSEN = ("price", "rooms", "bedrooms")  # in a search form
_BESIDE, _WITHIN_REACH = 8, 150  # pieces from the price


def is_the_subject(home: MainHome, page: Page, *, is_empty: bool) -> bool:
    """`page` is how the page reads as a list. `is_empty`: it says that nothing was found."""
    is_few = len(home.listed) <= _MOST_SIMILAR
    if any(map(_is_whole, home.named)) and is_few and not (home.listed and page.page_links):
        return True
    has_card = any("cards" in origins for origins in page.origins.values())
    if len(page.listings) <= 1 and not has_card:
        is_recorded = "price" in home.find.values and bool(home.named or home.likely)
        is_stated = _states_a_home(home) and _signs_of_one(home, page) >= _ENOUGH
        return not is_empty and (is_recorded or is_stated)
    needed = _ENOUGH + bool(home.listed)
    return _states_a_home(home) and _signs_of_one(home, page) - _signs_of_many(home, page) >= needed


def _signs_of_one(home: MainHome, page: Page) -> int:
    shown, own = home.shown.values, home.survey.site.url
    above = _above_the_list(home)
    price = home.shown.number("price", home.country)
    prices = [value_of("price", s.text, home.country) for s in above if s.field in PRICES]
    # The cards may be this home again, as in a bar that stays in view.
    is_repeated = price and {home.survey.price_of(card.box) for card in home.listed} == {price}
    has_reference = any(s.field == "id" and s.doubt < PLAIN and not s.text.isalpha() for s in above)
    is_described = any(s.field == "description" and len(s.text) > 80 for s in above)
    areas = [s.text for s in above if s.field == "area"]
    is_restated = prices.count(price) > 1 or areas.count(shown.get("area", "")) > 1
    is_confirmed = is_restated or bool(home.likely)
    is_one_building = "latitude" in shown or "year_built" in shown
    return (
        (3 if home.named or is_repeated else _likeness(own, _links(page)))
        + 2 * has_reference
        + min(2, len(SIZES.intersection(s.field for s in above)) - 1)
        + sum((is_described, is_confirmed, is_one_building, home.is_headed, bool(pattern_of(own))))
    )


def _signs_of_many(home: MainHome, page: Page) -> int:
    own, shown = home.survey.site.url, home.shown.values
    is_unnumbered = bool(own) and not pattern_of(own)
    is_search_or_front = is_unnumbered and (bool(place(own)[1]) or not place(own)[0])
    sections = set(map(section_of, _links(page)))
    is_filed_apart = is_unnumbered and len(sections) == 1 and not sections & {"", section_of(own)}
    has_digits = any(map(str.isdecimal, shown["price"]))
    is_from_price = has_digits and home.shown.number("price", home.country) is None
    is_titled_plural = says(shown.get("title", ""), "results")
    is_long, is_first = len(home.listed) > _MOST_SIMILAR, _list_start(home) <= home.price_at
    return (
        4 * bool(page.page_links)
        + 3 * _is_counted(home, page)
        + 2 * sum((is_long, is_first, is_titled_plural, is_from_price))
        + sum((is_search_or_front, is_filed_apart))
    )


def _likeness(own: str, links: list[str]) -> int:
    """How far the page's address is of the same make as the links to the homes on it."""
    if pattern_of(own) and 2 * [*map(pattern_of, links)].count(pattern_of(own)) > len(links):
        return 4
    paths, queries = zip(*map(place, (own, *links)), strict=True)
    folders, _, names = zip(*(path.rpartition("/") for path in paths), strict=True)
    if any(queries):  # as in "home.php?ref=17"
        names_asked = {_VALUE.sub("", query) for query in queries}
        return 2 * (len(set(paths)) == len(names_asked) == 1 < len(paths))
    if len(set(folders)) > 1:
        return 0
    return bool(folders[0]) + all(name.count("-") > 1 for name in names)


def _links(page: Page) -> list[str]:
    return [listing.get("url", "") for listing in page.listings]


def _above_the_list(home: MainHome) -> list[Statement]:
    """What is said below a list is about the town or the agent, unless the heading is too."""
    first = _list_start(home)
    end = home.survey.root.end if home.is_headed and first < home.title_at else first
    return [statement for statement in home.statements if statement.at < end]


def _list_start(home: MainHome) -> int:
    return home.listed[0].box.start if home.listed else home.survey.root.end


def _is_counted(home: MainHome, page: Page) -> bool:
    """A count below the home, of more homes than are shown, is its agent's stock."""
    if page.total is None:
        return False
    above = [piece.text for piece in home.survey.outline.pieces[: home.price_at] if piece.text]
    return page.total == len(page.listings) or stated_total(above) is not None


def _states_a_home(home: MainHome) -> bool:
    """A price with a size, or with a heading and more, and not a range of choices."""
    values = home.shown.values
    # Choices are worded alike, unlike a price with its old, converted and monthly amounts.
    beside = {s.at for s in home.statements if abs(s.at - home.price_at) < _BESIDE}
    near = (s for s in home.survey.statements if s.at in beside and s.doubt < WORDY)
    choices = Counter(key[:2] for key in {(s.field, s.doubt, s.text) for s in near})
    is_form = any(n > 3 and field in _CHOSEN for (field, _), n in choices.items())
    sizes = (s.at for s in home.statements if s.field in SIZES)
    is_sized = any(abs(at - home.price_at) < _WITHIN_REACH for at in sizes)
    is_typed = "property_type" in values or (home.is_headed and "description" in values)
    is_placed = bool(home.title) and is_typed and not values.keys().isdisjoint(PLACES)
    return "price" in values and (is_sized or is_placed) and not is_form


def _is_whole(record: Find) -> bool:
    values = record.values
    return "price" in values and not SIZES.isdisjoint(values) and len(values) > 4
