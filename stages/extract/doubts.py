"""Checks of a reading against evidence. Each failed check is a sentence with its remedy."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median

from stages.extract.hrefs import path_and_query, shape_of
from stages.extract.learning import FittedTemplate
from stages.extract.markup.candidates import IN_PROSE, Candidate
from stages.extract.markup.card_lists import NARROW_MARGIN, cards_of
from stages.extract.markup.outline import TextNode
from stages.extract.markup.own_page import MainHome
from stages.extract.page import Listing, Page, read_quantity, value_of
from stages.extract.survey import Survey
from stages.parse.field_names import AREAS, SIZES

# Cards round their figures, so a small difference between two readings is no conflict.
_ROUNDING = 0.05
# One odd listing is the advertiser's slip, or has just changed. Two are a pattern.
_FEWEST_CONFLICTS = 2
_MANY = 0.2  # of a page's listings
# Homes on one page differ by less than this factor in price per area. A slipped digit makes 10.
_PRICE_PER_AREA_SPREAD = 7
_PRICE_TO_FEE = 3  # an amount that is so much smaller than the price is a fee or a deposit
_CHARGES = 0.25  # the share by which a rent with charges may exceed the rent without
_RIVAL_PENALTY = 0.5  # a candidate that is so little worse than the chosen one is its rival


def with_remedy(problem: str, url: str) -> str:
    page = shlex.quote(url) if url and "?" not in url else "URL"  # a query may hold a key
    command = f"fairask extract {page} --example price=PRICE --example area=AREA"
    return f"{problem} To mend it, give one home's true figures: {command}"


def about_template(survey: Survey, fitted: FittedTemplate) -> list[str]:
    """What speaks against the choice of cards and columns."""
    problems = [
        *_about_lists(survey),
        *_about_unread_links(survey),
        *_about_columns(survey, fitted),
    ]
    unread = sum(
        "area" not in votes
        and not {"rooms", "bedrooms"}.isdisjoint(votes)
        and _shows_an_area(survey.index.outline.nodes_in(card))
        for card, votes in zip(survey.cards, fitted.votes, strict=True)
    )
    if unread > len(survey.cards) / 2 and "area" not in fitted.template.selectors:
        problems.append(f"{unread} cards show an area, but it was not taken for the floor area.")
    return problems


def _shows_an_area(nodes: list[TextNode]) -> bool:
    return any(figure.field in AREAS for node in nodes for figure in node.run.figures)


def _about_lists(survey: Survey) -> Iterator[str]:
    results, others = survey.ranking.results, survey.ranking.others
    for other in results[1:] if survey.cards else ():
        is_alike = other.first.node.attrs.get("class") == results[0].first.node.attrs.get("class")
        if len(other.cards) > 1 and not (is_alike or other.stands_among(results[0])):
            yield f"A second list of {len(other.cards)} homes was read too, but may be adverts."
            return
    for other in others if results and survey.cards else ():
        is_rival = results[0].score - other.score < NARROW_MARGIN and not other.is_similar
        if is_rival and not any(map(other.repeats, results)):
            yield f"A second list of {len(other.cards)} homes was left out, but may be the results."
            return


def _about_unread_links(survey: Survey) -> Iterator[str]:
    """Links that look like the listings' own, but stand in no card."""
    index = survey.index
    cards = [*survey.cards, *(card.element for card in cards_of(survey.ranking.others))]
    own = {url for card in survey.cards if (url := index.link_of(card)[0])}
    shapes = {shape for shape, count in Counter(map(shape_of, own)).items() if shape and count > 1}
    in_cards = set(cards)
    read: set[tuple[str, str]] = set()
    unread: set[tuple[str, str]] = set()
    for link in index.outline.links:
        url = index.site.listing_link(link.text)
        if url and shape_of(url) in shapes:
            is_read = not in_cards.isdisjoint(link.element.lineage())
            (read if is_read else unread).add(path_and_query(url))
    missed = len(unread - read)
    if missed >= max(_FEWEST_CONFLICTS, _MANY * len(own)):
        yield f"The page links to {missed} more homes than the {len(own)} that were read."


def _about_columns(survey: Survey, fitted: FittedTemplate) -> Iterator[str]:
    """Compare each column with a second reading: that of each card taken alone."""
    country, enough = survey.index.country, max(_FEWEST_CONFLICTS, _MANY * len(survey.cards))
    for field in (field for field in ("price", "area") if field not in fitted.template.given):
        if (differing := fitted.disputed[field]) >= enough:
            yield f"In {differing} of {len(survey.cards)} cards the {field} has two readings."
            continue
        rivals = [
            (votes[field].text, rival.text)
            for card, votes in zip(survey.cards, fitted.votes, strict=True)
            if field in votes
            and (rival := _rival(votes[field], survey.index.candidates_in(card), country))
        ]
        if len(rivals) >= max(enough, len(survey.cards) / 2):
            chosen, other = rivals[0]
            yield f"The {field} was read as '{chosen}' and the like, but may be '{other}'."


def _rival(chosen: Candidate, candidates: list[Candidate], country: str | None) -> Candidate | None:
    """Another figure that is as likely to be the field, and is not the same in another unit."""
    field = "area" if chosen.field == "area" else "price"
    own = read_quantity(field, chosen.value, country)
    for candidate in candidates:
        is_as_likely = candidate.penalty <= chosen.penalty + _RIVAL_PENALTY
        if own and candidate.field == chosen.field and is_as_likely:
            other = read_quantity(field, candidate.value, country)
            is_comparable = other and (other.unit, other.period) == (own.unit, own.period)
            is_fee = other and field == "price" and other.value < own.value / _PRICE_TO_FEE
            if other and is_comparable and not is_fee and _differ(other.value, own.value):
                return candidate
    return None


def _differ(one: float, other: float) -> bool:
    return abs(one - other) > _ROUNDING * other


def about_page_type(lead: int, results: Page) -> list[str]:
    """`lead` is by how many points the page is one home's own."""
    if lead not in (-1, 0) or len(results.listings) < 2:
        return []
    taken, other = "one home's own page", f"a list of {len(results.listings)} homes"
    if lead < 0:
        taken, other = other, taken
    return [f"This was read as {taken}, but it may be {other}."]


def about_own_page(home: MainHome, given: Collection[str]) -> list[str]:
    """Compare what the page shows with its data, and with its other figures."""
    problems = []
    visible = [node for node in home.index.nodes if not home.is_hidden[node.index]]
    has_rooms = not home.listing.keys().isdisjoint(("rooms", "bedrooms"))  # so it is no plot
    if has_rooms and "area" not in (*home.listing, *given) and _shows_an_area(visible):
        problems.append("The page shows an area, but it was not taken for the floor area.")
    for field in (field for field in ("price", "area") if field not in given):
        taken, shown = (
            value_of(field, one.get(field), home.country) for one in (home.listing, home.shown)
        )
        chosen = home.chosen.get(field)
        is_confirmed = any(field in record for record in (*home.named, *home.likely))
        rival = chosen and not is_confirmed and _rival(chosen, home.candidates, home.country)
        if taken and shown and abs(shown - taken) > _CHARGES * taken and field == "price":
            problems.append(
                f"The page shows the price {shown:,.0f}, but its data says {taken:,.0f}."
            )
        elif chosen and rival:
            problems.append(
                f"The {field} was read as '{chosen.text}', but it may be '{rival.text}'."
            )
        elif chosen and not is_confirmed and chosen.penalty >= IN_PROSE + 1:
            problems.append(
                f"The {field} '{chosen.text}' was taken from a sentence, and may be another figure."
            )
    return problems


def check_listings(page: Page, country: str | None) -> list[str]:
    """Compare the listings with the stated count and with each other."""
    listings = page.listings
    return [
        *_about_count(page),
        *_about_missing_prices(listings),
        *_about_unlike_rows(listings),
        *_about_prices_per_area(listings, country),
    ]


def _about_count(page: Page) -> Iterator[str]:
    """A far larger count is that of a search of which this is the last page."""
    count, is_last = len(page.listings), not (page.next_page or page.has_more or page.partial)
    if page.total and is_last and count < page.total < 2 * count:
        yield f"The page says that there are {page.total} results, but {count} were read."


def _about_missing_prices(listings: list[Listing]) -> Iterator[str]:
    """A range or "on request" was understood, and a sold home needs no price."""
    count = sum(listing.keys().isdisjoint(("price", "status")) for listing in listings)
    if count >= max(_FEWEST_CONFLICTS, _MANY * len(listings)):
        yield f"{count} of {len(listings)} listings have no price that could be read."


def _about_unlike_rows(listings: list[Listing]) -> Iterator[str]:
    """A priced row that has far fewer fields than the rest is often an advert or a fragment."""
    priced = [listing for listing in listings if "price" in listing]
    usual = median(map(len, priced)) if priced else 0
    sparse = [one for one in priced if len(one) <= usual / 2 and SIZES.isdisjoint(one)]
    if sparse:
        yield f"The row with the price '{sparse[0]['price']}' is unlike the others."


def _about_prices_per_area(listings: list[Listing], country: str | None) -> Iterator[str]:
    rates = defaultdict(list)  # only prices of one currency and deal can be compared
    for listing in listings:
        price = read_quantity("price", listing.get("price", ""), country)
        if price and price.value and (area := value_of("area", listing.get("area"), country)):
            rates[price.unit, price.period, listing.get("deal")].append(price.value / area)
    odd = 0
    for alike in rates.values():
        usual = median(alike)
        odd += sum(max(rate / usual, usual / rate) > _PRICE_PER_AREA_SPREAD for rate in alike)
    if odd >= max(_FEWEST_CONFLICTS, _MANY / 2 * len(listings)):
        yield f"{odd} of {len(listings)} listings have a price per area far from the others'."


def compare_with_own_pages(
    pairs: Sequence[tuple[Listing, Listing]], url: str, country: str | None
) -> list[str]:
    """Doubts from pairs of a card and what the listing's own page says."""
    doubts = []
    for field in ("price", "area"):
        compared, conflicts = 0, []
        for card, own_page in pairs:
            on_card = value_of(field, card.get(field), country)
            on_page = value_of(field, own_page.get(field), country)
            if on_card and on_page:
                compared += 1
                if _differ(on_card, on_page):
                    conflicts.append((card[field], own_page[field]))
        if len(conflicts) >= max(_FEWEST_CONFLICTS, compared / 2):
            card_text, page_text = conflicts[0]
            problem = (
                f"For {len(conflicts)} of {compared} listings, the {field} in the results differs "
                f"from the one on the listing's own page, as in '{card_text}' and '{page_text}'."
            )
            doubts.append(with_remedy(problem, url))
    return doubts
