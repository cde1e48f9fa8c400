"""The comparative market analysis (CMA): a page about one home, for an agent to hand over."""

from math import floor, log10
from typing import NamedTuple

from stages.models.valuation.grid import Comparable
from stages.models.valuation.labels import prices_in_words
from stages.models.valuation.one_home import Valuation
from stages.render.cma_wording import Wording
from stages.render.templating import render, web_link
from stages.spec.market_profile import MarketProfile

FACTS_SHOWN = 16  # as many as fit beside the breakdown
MAP_REACH = 130  # from the map's centre to its farthest home, in the units of its drawing
LEAST_REACH_KM = 0.1  # so that homes in one building do not make a map of a few metres


class Entry(NamedTuple):
    """A comparable on the page."""

    number: int
    home: Comparable
    ticked: bool
    group: str
    amounts: list[float]  # its adjustments and then its adjusted price, rounded


class SketchMap(NamedTuple):
    points: list[tuple[Entry, float, float]]  # each comparable with its x and y; the home is at 0
    ring: float  # the radius of a circle that shows the scale
    ring_label: str


def cma_page(valuation: Valuation, market: MarketProfile) -> str:
    words = Wording(market)
    homes = [*valuation.comparables, *valuation.other_comparables]
    chosen = len(valuation.comparables)
    entries = [
        Entry(number, home, number <= chosen, _group(home), words.rounded_adjustments(home))
        for number, home in enumerate(homes, 1)
    ]
    titles = {
        "sold": f"Homes {words.sold}",
        "competing": "Competing homes, on offer",
        "gone": "Homes no longer known to be on offer",
    }
    listing, given = valuation.listing, valuation.home
    name = (
        given.get("address")
        or given.get("title")
        or (listing and (listing.address or listing.title))
    )
    return render(
        "cma.html",
        market,
        valuation=valuation,
        words=words,
        facts_shown=FACTS_SHOWN,
        name=name or _description(valuation, words),
        link=web_link(given.get("url") or (listing and listing.url)),
        prices={kind: prices_in_words(kind, market) for kind in ("asking", "sold")},
        groups={title: [e for e in entries if e.group == key] for key, title in titles.items()},
        sketch=_sketch_map(entries, words),
    )


def _group(home: Comparable) -> str:
    if home.price_kind == "sold":
        return "sold"
    return "competing" if home.availability == "on offer" else "gone"


def _description(valuation: Valuation, words: Wording) -> str:
    """A name for a home that has neither an address nor a title."""
    given = {fact.column: fact.value for fact in valuation.facts} | valuation.home
    kind, area = str(given.get("property_type", "home")).capitalize(), given.get("area")
    size = f" of {words.area(area)}" if isinstance(area, float) else ""
    place = given.get("neighborhood") or given.get("city") or given.get("postal_code")
    return f"{kind}{size} in {place}" if place else f"{kind}{size}"


def _sketch_map(entries: list[Entry], words: Wording) -> SketchMap | None:
    located = [(entry, entry.home.offset_km) for entry in entries if entry.home.offset_km]
    if not located:
        return None
    reach_km = max(LEAST_REACH_KM, *(entry.home.distance_km or 0 for entry, _ in located))
    scale = MAP_REACH / reach_km
    reach = words.in_distance_unit(reach_km)
    power = 10 ** floor(log10(reach))
    ring = max(step * power for step in (1, 2, 5) if step * power <= reach)
    return SketchMap(
        # A drawing's y runs downward. The last drawn lies on top, so the best come last.
        points=[(entry, scale * east, -scale * north) for entry, (east, north) in located[::-1]],
        ring=MAP_REACH * ring / reach,
        ring_label=f"{words.number(ring, 2)}\xa0{words.distance_unit}",
    )
