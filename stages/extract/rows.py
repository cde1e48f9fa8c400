"""Turns what the selectors gave into a page's listings."""

from collections import Counter
from collections.abc import Hashable
from itertools import zip_longest

from selectolax.lexbor import LexborNode

from stages.extract.data.record_sets import IDENTITY, SUBSTANCE
from stages.extract.hrefs import Site, path_and_query, section_of
from stages.extract.page import Listing, value_of
from stages.extract.selectors import lines_of
from stages.extract.text_runs import FEW_WORDS, read_figures
from stages.parse import meanings
from stages.parse.addresses import place_in_title, split_address
from stages.parse.cells import read_coordinate
from stages.parse.field_names import PLACES, PRICES, SIZES
from stages.parse.field_values import COORDINATE_PAIR
from stages.parse.phrases import is_phrase, says
from stages.parse.withheld import redact

_FEWEST_TO_COMPARE = 3  # listings, for what they have in common to be no accident


def finish(listing: Listing, country: str | None, *, is_feed: bool = False) -> Listing | None:
    """The listing under the columns that `clean` knows. None if its feed withholds it."""
    if "rent" in listing and listing.setdefault("price", listing["rent"]) == listing["rent"]:
        del listing["rent"]
        listing.setdefault("deal", "rent")
    elif "sold_price" in listing:
        listing.setdefault("price", listing["sold_price"])
        # In a web page's data, a "sale price" is as often what is asked, or an earlier sale's.
        if not is_feed and meanings.status(listing.get("status", ""), country) != "sold":
            del listing["sold_price"]
    if caveat := listing.pop("caveat", None):  # `clean` looks for such things in the wording
        listing["description"] = f"{caveat}. {listing.get('description', '')}".strip()
    _take_from_title(listing, country)
    _split_places(listing, country)
    _check_point(listing)
    listing.pop("slug", None)
    return redact(listing)


def _take_from_title(listing: Listing, country: str | None) -> None:
    """Fill in from the title what the listing's other fields do not state."""
    title = listing.get("title", "")
    if title and listing.keys().isdisjoint(PLACES) and (place := place_in_title(title, country)):
        listing["address"] = place
    if title and "price" in listing and SIZES.isdisjoint(listing):
        for figure in read_figures(title, country).figures:
            if figure.field and figure.field in SIZES:
                listing.setdefault(figure.field, title[figure.start : figure.end])


def _split_places(listing: Listing, country: str | None) -> None:
    if locality := listing.pop("locality", None):
        street = listing.get("address", "").rstrip(",")
        listing["address"] = f"{street}, {locality}" if street else locality
    for name in ("city", "neighborhood"):  # "8010 Graz", "Dahlem, Berlin"
        parts = split_address(listing[name], country) if name in listing else {}
        if "city" in parts and len(parts) > 1 and "address" not in parts:
            del listing[name]
            listing.update({**parts, **listing})
    if "address" in listing:
        for name, text in split_address(listing.pop("address"), country).items():
            if name == "address" or text not in (listing.get("city"), listing.get("neighborhood")):
                listing.setdefault(name, text)


def _check_point(listing: Listing) -> None:
    pair = COORDINATE_PAIR.search(listing.pop("coordinates", ""))
    if pair:
        listing["latitude"], listing["longitude"] = pair.groups()
    if "latitude" in listing or "longitude" in listing:
        latitude, longitude = (
            read_coordinate(listing.get(n, "")) for n in ("latitude", "longitude")
        )
        if not (latitude and longitude and abs(latitude) <= 90 and abs(longitude) <= 180):
            listing.pop("latitude", None)
            listing.pop("longitude", None)


def without_non_listings(
    rows: list[Listing], cards: list[LexborNode], site: Site, are_given: bool
) -> list[Listing]:
    """Without the spacers, adverts and filters that look like cards. The cards' rows come first."""
    sections = Counter(section_of(row.get("url", "")) for row in rows if not SIZES.isdisjoint(row))
    usual = [name for name, count in sections.items() if name and count > max(1, len(rows) / 2)]
    classes = Counter(card.attrs.get("class") for card in cards)
    kept = []
    for row, card in zip_longest(rows, cards):
        if card and usual and section_of(row.get("url", "")) not in usual:
            has_usual_class = 2 * classes[card.attrs.get("class")] > len(cards)
            if _is_advert(row, card, site) or (_is_control(row) and not has_usual_class):
                continue
        is_vouched_for = are_given and (card or not cards)  # by the user's `card` selector
        if row and (is_vouched_for or _is_listing(row)):
            kept.append(row)
    return kept


def _is_advert(row: Listing, card: LexborNode, site: Site) -> bool:
    """For a card that links to another kind of page than the rest."""
    if row.keys().isdisjoint((*SIZES, "property_type", "address", "id")):
        return True
    url = row.get("url", "")
    if url and not site.owns(url):
        labels = (is_phrase(line, "advert") for line in lines_of(card) if len(line) < FEW_WORDS)
        return says(card.attrs.sget("class"), "advert") or any(labels)
    return False


def _is_control(row: Listing) -> bool:
    """A filter, a pager or a search alert links to an address that names no home."""
    path, query = path_and_query(row.get("url", ""))
    return bool(query) and not any(sign in path for sign in "-0123456789") and "id=" not in query


def _is_listing(row: Listing) -> bool:
    """It has a price, or it is a home that has none, or no longer has."""
    if not row.keys().isdisjoint(PRICES):
        return bool(row.keys() - {*PRICES, "deal", "currency"})
    is_described = "status" in row or not SIZES.isdisjoint(row) or len(row.keys() & SUBSTANCE) > 1
    return is_described and not IDENTITY.isdisjoint(row)


def align(rows: list[Listing], country: str | None, *, is_feed: bool) -> list[Listing]:
    """Mend what only a comparison of the rows shows, and keep each listing once."""
    _drop_shared_link(rows)
    _drop_rare_parameters(rows)
    _complete_links(rows)
    listings = [listing for row in rows if (listing := finish(row, country, is_feed=is_feed))]
    _drop_shared_point(listings)
    _put_shared_place_in_city(listings)
    return _once_each(listings)


def _once_each(listings: list[Listing]) -> list[Listing]:
    """A page may repeat its list for phones, and a slider its first cards."""
    figures = [(one.get("price"), one.get("area"), one.get("floor")) for one in listings]
    half = len(figures) // 2
    # Two flats may have the same figures. But if the second half repeats the first, it is a copy.
    if len(set(figures)) >= _FEWEST_TO_COMPARE and figures[:half] == figures[half:]:
        listings, figures = listings[:half], figures[:half]
    sized = {one.get("url"): one.get("price") for one in listings if not SIZES.isdisjoint(one)}
    first: dict[Hashable, Listing] = {}
    for listing, own in zip(listings, figures, strict=True):
        if SIZES.isdisjoint(listing) and (price := sized.get(listing.get("url", ""))):
            is_same_price = value_of("price", price, None) == value_of("price", own[0], None)
            if is_same_price:
                continue  # a second row about the same home
        if "id" in listing or "url" in listing:
            key: Hashable = (own, listing.get("id"), listing.get("url"))
        else:
            key = tuple(sorted(listing.items()))
        kept = first.setdefault(key, listing)
        if kept is not listing:
            kept.update(listing | kept)
    return list(first.values())


def _drop_shared_link(rows: list[Listing]) -> None:
    """One link for all the homes is "Contact us" or the like."""
    if len({row.get("url") for row in rows}) == 1 and len({row.get("price") for row in rows}) > 1:
        for row in rows:
            row.pop("url", None)


def _drop_rare_parameters(rows: list[Listing]) -> None:
    """A promoted card adds `?featured=1` to a link that elsewhere stands without it."""
    links = [row["url"] for row in rows if "url" in row]
    plain = [link for link in links if "?" not in link]
    if 2 * len(plain) <= len(links) or len(plain) == len(links):
        return
    shapes = {(section_of(link), link.count("/")) for link in plain}
    paths = Counter(link.partition("?")[0] for link in set(links) if "?" in link)
    for row in rows:
        path = row.get("url", "").partition("?")[0]
        if paths[path] == 1 and (section_of(path), path.count("/")) in shapes:
            row["url"] = path


def _complete_links(rows: list[Listing]) -> None:
    """Give a record that has only an id or a slug a link of the kind that the cards have."""
    for part in ("id", "slug"):
        unlinked = [row for row in rows if part in row and "url" not in row]
        linked = (row for row in rows if unlinked and part in row and "url" in row)
        patterns = {row["url"].replace(row[part], "\0") for row in linked}
        if len(patterns) == 1 and "\0" in (pattern := patterns.pop()):
            for row in unlinked:
                row["url"] = pattern.replace("\0", row[part])


def _drop_shared_point(listings: list[Listing]) -> None:
    """One point for homes at several addresses is their agent's office."""
    points = {(listing.get("latitude"), listing.get("longitude")) for listing in listings}
    addresses = {listing.get("address") for listing in listings}
    if len(points) == 1 and len(addresses) == len(listings) >= _FEWEST_TO_COMPARE:
        for listing in listings:
            listing.pop("latitude", None)
            listing.pop("longitude", None)


def _put_shared_place_in_city(listings: list[Listing]) -> None:
    """Where all lines begin alike and go on otherwise, as "Kraków, Podgórze", the city is first."""
    placed = [listing for listing in listings if listing.keys() >= {"city", "neighborhood"}]
    districts, cities = ({one[name] for one in placed} for name in ("neighborhood", "city"))
    is_shared = len(placed) >= _FEWEST_TO_COMPARE and len(districts) == 1 < len(cities)
    if is_shared and not is_phrase(districts.pop(), "district"):  # every town has a "Centro"
        for one in placed:
            one["city"], one["neighborhood"] = one["neighborhood"], one["city"]
