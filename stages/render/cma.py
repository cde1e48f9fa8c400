"""The comparative market analysis (CMA): a page about one home, for an agent to hand over."""

from typing import NamedTuple

from stages.models.valuation.adjustment_grid import Comparable
from stages.models.valuation.labels import prices_in_words
from stages.models.valuation.one_home import Valuation
from stages.render.cma_wording import Wording
from stages.render.templating import render, web_link
from stages.spec.market_profile import MarketProfile

FACTS_SHOWN = 16  # as many as fit beside the breakdown


class Entry(NamedTuple):
    """A comparable on the page."""

    number: int
    home: Comparable
    ticked: bool
    group: str
    amounts: list[float]  # its adjustments and then its adjusted price, rounded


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
        located=[entry for entry in entries if entry.home.offset_km],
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
