"""The main home of a page that is about one home."""

import re
from dataclasses import dataclass

from stages.extract.card import complete
from stages.extract.cards import SIZES, Card, Survey, lineage
from stages.extract.claims import claim, is_bare, value_of
from stages.extract.joining import SHOWN, Batch
from stages.extract.links import place
from stages.extract.names import PLACES, PRICES
from stages.extract.outline import Box
from stages.extract.page import Find
from stages.extract.sections import names_of
from stages.extract.statements import PLAIN, WORDY, Statement, believe
from stages.extract.words import says, words_of

_NEAR = 15  # pieces from the heading or the price, within which a badge is about this home
_BADGES = ("status", "deal", "property_type", "on_request")
_MAP = re.compile(r"(?:[@=]|!3d)(-?\d{1,2}\.\d{3,})(?:,|%2C|!4d)(?:\+|%20)?(-?\d{1,3}\.\d{3,})")


@dataclass
class MainHome:
    shown: Find
    starts_at: int | None  # the piece of its price, if the page states a price and a size


def main_home(survey: Survey, other_cards: list[Card]) -> MainHome:
    """What the page states outside its cards and menus, the nearest to its heading first."""
    outline = survey.outline
    hidden = bytearray(len(outline.pieces) + 1)
    for box in (*(card.box for card in other_cards), *_furniture(survey)):
        hidden[box.start : box.end] = b"\1" * (box.end - box.start)
    statements = [s for s in survey.statements if not hidden[s.at]]
    prices = [s for s in statements if s.field in PRICES and s.doubt < WORDY]
    titles = [
        h for h in outline.headings if h.tag == "h1" and h.end > h.start and not hidden[h.start]
    ]
    first = prices[0].at if prices else 0
    title = min(titles, key=lambda heading: abs(heading.start - first), default=None)
    centre = title.start if title else first
    price_at = min((s.at for s in prices), key=lambda at: abs(at - centre), default=centre)

    def weighed(statement: Statement) -> Statement:
        distance = min(abs(statement.at - centre), abs(statement.at - price_at))
        return statement._replace(doubt=statement.doubt + min(distance / 40, 2.5))

    kept = [weighed(s) for s in statements if _is_about_home(survey, s, (centre, price_at))]
    claims = believe(sorted(kept, key=lambda s: abs(s.at - centre)), survey.country)
    claims.pop("title", None)
    if title:
        claims["title"] = (0, outline.text_in(title)[:300])
    _add_map(survey, claims)
    sizes = [s for s in kept if s.field in SIZES and abs(s.at - price_at) < 150]
    bedrooms = {
        s.text for s in sizes if s.field in ("rooms", "bedrooms") and abs(s.at - price_at) < 12
    }
    has_price = bool(prices) or "price" in claims
    is_stated = has_price and bool(sizes) and len(bedrooms) < 4  # more would be a search form
    return MainHome(
        Find(complete(claims, survey.country), "page text"), price_at if is_stated else None
    )


def _furniture(survey: Survey) -> list[Box]:
    """Menus, footers, forms, and the agent's box with the agency's own address."""
    boxes = {box for piece in survey.outline.pieces for box in lineage(piece.box)[:12]}
    titled = {box for h in survey.outline.headings if h.tag == "h1" for box in lineage(h)}
    most = len(survey.outline.pieces) / 2
    return [
        box
        for box in boxes - titled
        if box.end - box.start < most
        and (
            box.tag in ("nav", "footer")
            or (
                box.tag == "form" and not (survey.has_size(box) and len(survey.prices_in(box)) == 1)
            )
            or (
                box.end - box.start < 40
                and says(names_of(box), "foreign")
                and not survey.has_size(box)
                and (not survey.prices_in(box) or says(names_of(box), "not_price"))
            )
        )
    ]


def _is_about_home(survey: Survey, statement: Statement, landmarks: tuple[int, int]) -> bool:
    pieces = survey.outline.pieces
    is_near = any(abs(statement.at - at) <= _NEAR for at in landmarks)
    if statement.doubt < PLAIN or statement.at >= len(pieces):
        return True
    is_link = any(box.tag == "a" for box in lineage(pieces[statement.at].box)[:3])
    if statement.field in _BADGES:
        return is_near and not is_link
    if statement.field in (*PLACES, "id", "date"):
        return is_near or (statement.doubt < WORDY and statement.field in PLACES)
    return is_near or not is_link


def _add_map(survey: Survey, claims: dict[str, tuple[float, str]]) -> None:
    """Coordinates from the page's head, or from the one place that its maps point at."""
    tree = survey.root.node.parser
    for meta in tree.css("meta[property$=itude][content], meta[name$=itude][content]"):
        name = words_of(meta.attrs.get("property") or meta.attrs.sget("name"))[-1]
        claim(claims, name, WORDY, meta.attrs.sget("content"))
    in_footer = {node.mem_id for node in tree.css("footer a, footer iframe")}
    maps = tree.css("iframe[src*=map], iframe[data-src*=map], a[href*=maps], img[src*=staticmap]")
    addresses = (
        " ".join(filter(None, node.attributes.values()))
        for node in maps
        if node.mem_id not in in_footer
    )
    points = {point.groups() for address in addresses if (point := _MAP.search(address[:2000]))}
    if len(points) == 1:
        for name, degrees in zip(("latitude", "longitude"), points.pop(), strict=True):
            claim(claims, name, WORDY + 3, degrees)


def own_records(
    home: Find, batches: list[Batch], addresses: list[str], country: str | None
) -> tuple[list[Find], bool]:
    """The records of the page's own home, and whether one of them names the page's address."""
    places = {place(address) for address in addresses}
    references = {
        word
        for address in addresses
        for word in re.findall(r"\d{4,}|[\w-]{4,}", address.partition("//")[2].partition("/")[2])
    }
    references |= {number for word in list(references) for number in re.findall(r"\d{4,}", word)}
    price = value_of("price", home.values.get("price"), country)
    named, likely = [], []
    for batch in batches:
        for record in batch.finds:
            values = record.values
            if (
                ("url" in values and place(values["url"]) in places)
                or values.get("id") in references
                or record.slug in references
            ):
                named.append(record)
            elif len(batch.finds) <= 2 and not batch.is_aside:
                own_price = value_of("price", values.get("price"), country)
                is_described = record.origin == "JSON-LD" and len(batch.finds) == 1
                is_titled = "title" in values and values["title"] == home.values.get("title")
                if (
                    (own_price and own_price == price)
                    or (
                        not (own_price and price)
                        and (is_described or is_titled)
                        and len(batch.finds) == 1
                    )
                    or is_titled
                ):
                    likely.append(record)
    is_named = any(
        "price" in record.values and not record.values.keys().isdisjoint(SIZES) for record in named
    )
    return sorted(
        named + likely, key=lambda record: (record.origin != "JSON-LD", -len(record.values))
    ), is_named


def combine(shown: Find, records: list[Find], country: str | None) -> Find:
    """On so full a page the data is the safer witness, but the page knows the units."""
    home = Find({}, shown.origin)
    for record in records:
        home.fill_from(record)
    for name, text in shown.values.items():
        held = home.values.get(name)
        if (
            held is None
            or name == "title"
            or (name in SHOWN and _page_knows_better(name, text, held, country))
        ):
            home.take(name, text, shown.origin)
    bedrooms, rooms = (
        value_of(name, home.values.get(name), country) for name in ("bedrooms", "rooms")
    )
    if rooms and rooms == bedrooms and "rooms" not in shown.values:
        del home.values["rooms"]
    return home


def _page_knows_better(name: str, shown: str, held: str, country: str | None) -> bool:
    seen, stored = value_of(name, shown, country), value_of(name, held, country)
    if name == "price":
        return not stored or seen is None or stored in (seen, 100 * seen)
    return is_bare(held) and name in ("area", "lot_area", "floor", "parking")
