"""Where one card lists several units, each is a listing, and the address above them is theirs."""

from collections import Counter
from itertools import takewhile

from stages.extract.markup.beliefs import believe, complete
from stages.extract.markup.card import SURE, CardFind, main_link
from stages.extract.markup.cards import Card
from stages.extract.markup.outline import Box
from stages.extract.markup.survey import Survey, lineage
from stages.extract.names import PLACES
from stages.extract.page import Find, Listing

_SHARED = (*PLACES, "latitude", "longitude", "year_built", "property_type")


def add_from_buildings(survey: Survey, cards: list[Card], finds: list[CardFind]) -> bool:
    """Fill each card's find from its building. True if there were any buildings."""
    holds = Counter(box for card in cards for box in lineage(card.box.parent))
    shared: dict[Box, Listing] = {}
    for card, find in zip(cards, finds, strict=True):
        for box in takewhile(lambda box: holds[box] < len(cards), lineage(card.box.parent)):
            if box not in shared:
                shared[box] = _above(card.box, box, survey)
            find.fill_from(Find(shared[box], find.origin))
    return any(shared.values())


def _above(first_unit: Box, building: Box, survey: Survey) -> Listing:
    statements = [s for s in survey.statements_in(building) if s.at < first_unit.start]
    values = complete(believe(statements, survey.country), survey.country)
    shared = {name: values[name] for name in _SHARED if name in values}
    links = [link for link in survey.links.get(building, []) if link[0].start < first_unit.start]
    url, weight = main_link(survey.outline, links, survey.site)
    return shared | {"url": url} if url and weight >= SURE else shared
