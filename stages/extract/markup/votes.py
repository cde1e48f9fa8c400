"""What each card seems to say when read alone. The selectors are fitted to these votes."""

import re
from collections import Counter
from dataclasses import replace

from stages.extract.markup.candidates import CONTRADICTED, IN_PROSE, PLAIN, Candidate, resolve
from stages.extract.markup.maps import points_in
from stages.extract.markup.outline import HEADINGS, AttributeValue, Element
from stages.extract.markup.page_index import PageIndex
from stages.extract.selectors import lines_of
from stages.extract.values import PLACE_FIELDS, text_of_lines
from stages.parse.phrases import is_phrase

Votes = dict[str, Candidate]  # field -> its likeliest value in one card

_OF_THE_BUILDING = (*PLACE_FIELDS, "latitude", "longitude", "year_built", "property_type")
_LETTERED_REFERENCE = re.compile(r"[A-Z]{1,5}-?\d+")
_NUMBER_AT_END = re.compile(r"(?<![A-Za-z\d])\d{4,}$")
_SHORTEST_TITLE = 12  # characters; a link with fewer says "More" or the like


def votes_of(index: PageIndex, cards: list[Element]) -> list[Votes]:
    """Where one building lists several units, the address above them is theirs too."""
    holds = Counter(element for card in cards for element in card.lineage()[1:])
    above_units: dict[Element, Votes] = {}
    votes = []
    for card in cards:
        own = _card_votes(index, card)
        for building in (one for one in card.lineage()[1:] if holds[one] < len(cards)):
            if building not in above_units:
                above_units[building] = _building_votes(index, building, card)
            own = above_units[building] | own
        votes.append(own)
    return votes


def _card_votes(index: PageIndex, card: Element) -> Votes:
    links = index.links.get(card, [])
    url = index.link_of(card)[0] or ""
    own_links = [link for link in links if index.site.listing_link(link.text) == url]
    candidates = [one for one in index.candidates_in(card) if one.field != "id" or _is_id(one, url)]
    candidates += [_link_candidate(link, url) for link in own_links]
    candidates += _titles(index, card, own_links)
    if (number := _NUMBER_AT_END.search(card.node.id or "")) and number[0] in url:
        candidates.append(Candidate(card.start, "id", IN_PROSE, number[0], card, None, "id"))
    for link in links:  # in the home's own link, a point may be the centre of the search
        points = points_in(link.text) if "map" in link.text and link not in own_links else ()
        for point in points:
            on_map = _link_candidate(link, ", ".join(point))
            candidates.append(replace(on_map, field="coordinates", penalty=CONTRADICTED))
    return resolve(candidates, index.country)


def _building_votes(index: PageIndex, building: Element, first_unit: Element) -> Votes:
    candidates = [one for one in index.candidates_in(building) if one.at < first_unit.start]
    votes = resolve(candidates, index.country)
    return {field: votes[field] for field in _OF_THE_BUILDING if field in votes}


def _link_candidate(link: AttributeValue, url: str) -> Candidate:
    penalty = 0 if link.attribute == "href" else 1
    return Candidate(link.element.start, "url", penalty, url, link.element, None, link.attribute)


def _is_id(candidate: Candidate, url: str) -> bool:
    """An attribute's short number is as often the card's position on the page."""
    text = candidate.text
    is_captioned = candidate.penalty < PLAIN and not text.isalpha()
    is_long = sum(map(str.isdecimal, text)) > 3 or _LETTERED_REFERENCE.fullmatch(text)
    return bool(is_captioned or is_long or (len(text) > 4 and text in url))


def _titles(index: PageIndex, card: Element, own_links: list[AttributeValue]) -> list[Candidate]:
    """The card's highest heading, or else the text of its link."""
    nodes = card.node.css(", ".join(HEADINGS))
    headings = [one for node in nodes if (one := index.outline.elements.get(node.mem_id))]
    titles = []
    for element in (*headings, *(link.element for link in own_links if link.element.length <= 2)):
        text = title_in(element, index)
        if element in headings and text:
            penalty = 1 + int(element.tag[1]) / 10
            titles.append(Candidate(element.start, "title", penalty, text, element))
        elif len(text) > _SHORTEST_TITLE and not is_phrase(text, "details"):
            titles.append(Candidate(element.start, "title", IN_PROSE, text, element))
    return titles


def title_in(element: Element, index: PageIndex) -> str:
    """Its text without the price, which a heading often holds too."""
    return text_of_lines("title", ["", *lines_of(element.node)], index.country).strip()
