"""Reads a card several times faster, once others like it have been read in full.

A card's HTML is cut into parts at each `<`, `>` and quote. Cards with the same markup, whose other
parts have the same gists, are read alike. So each value of a card that was read in full is traced
back to the parts that could have given it. When a second card bears that out, later cards are
filled in from their parts. Whatever cannot be traced, or is in dispute, is read in full.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from operator import getitem, itemgetter

from selectolax.lexbor import LexborNode

from stages.extract.links import Site
from stages.extract.markup.card import CardFind, read_card
from stages.extract.page import Listing
from stages.extract.quick.gists import Gists
from stages.extract.quick.rules import Rule, trace

_CUT = re.compile(r'([<>"])')
_NEXT_STATE = {
    ("text", "<"): "tag",
    ("tag", ">"): "text",
    ("tag", '"'): "value",
    ("value", '"'): "tag",
}
_MOST_PARTS = 3000
_MOST_FORMS = 8  # with one number of parts
_MOST_STENCILS = 2000


@dataclass
class Stencil:
    rules: dict[str, list[Rule]]  # for each field, all that have explained it so far
    is_link_sure: bool
    prices: int
    is_confirmed: bool = False
    is_refuted: bool = False

    def fill(self, parts: list[str], site: Site) -> Listing | None:
        values: Listing = {}
        for name, rules in self.rules.items():
            for rule in rules:
                value = rule(parts, site)
                if not value or values.setdefault(name, value) != value:
                    return None
        return values

    def check(self, card: CardFind, parts: list[str], site: Site) -> None:
        """Keep the rules that explain this card too."""
        for name, rules in self.rules.items():
            rules[:] = [rule for rule in rules if rule(parts, site) == card.values.get(name)]
        is_alike = (
            card.values.keys() == self.rules.keys() and card.is_link_sure == self.is_link_sure
        )
        self.is_refuted |= not (is_alike and all(self.rules.values()))
        self.is_confirmed = not self.is_refuted


class Form:
    """Which parts of a card's HTML are markup, which are texts, and which attributes."""

    def __init__(self, html: str, gists: Gists) -> None:
        cut = _CUT.split(html)
        parts, state = cut[::2], "text"
        self.texts: list[int] = []
        self.attributes: list[int] = []
        markup, memos = [], {}
        for at, mark in enumerate(cut[1::2], 1):
            state = _NEXT_STATE.get((state, mark), state)
            if state == "text":
                self.texts.append(at)
                memos[at] = gists.of_text
            elif state == "tag":
                markup.append(at)
            else:
                self.attributes.append(at)
                if (memo := gists.of_attribute[parts[at - 1].rpartition(" ")[2][:-1]]) is not None:
                    memos[at] = memo
        self.markup_of, self.deciding_of = itemgetter(*markup), itemgetter(0, *memos)
        self.markup, self.memos = self.markup_of(parts), [gists.of_text, *memos.values()]
        self.stencils: dict[Hashable, Stencil] = {}

    def gist_of(self, parts: list[str]) -> Hashable:
        return tuple(map(getitem, self.memos, self.deciding_of(parts)))


class CardReader:
    """Reads the cards of one source. Not for several threads at once."""

    def __init__(self, country: str | None) -> None:
        self.country = country
        self.gists = Gists(country)
        self.forms: dict[int, list[Form]] = {}
        self.made = 0

    def read(self, node: LexborNode, site: Site) -> CardFind:
        html = node.html or ""
        parts = html.replace("<", '"').replace(">", '"').split('"')
        form = self._form_of(html, parts)
        if form is None:
            return read_card(node, site, self.country)
        gist = form.gist_of(parts)
        stencil = form.stencils.get(gist)
        if stencil and stencil.is_confirmed and (values := stencil.fill(parts, site)):
            return CardFind(
                values, "cards", is_link_sure=stencil.is_link_sure, node=node, prices=stencil.prices
            )
        card = read_card(node, site, self.country)
        if stencil:
            stencil.check(card, parts, site)
        elif card.prices == 1 and self.made < _MOST_STENCILS:  # among prices, their amounts decide
            self.made += 1
            form.stencils[gist] = Stencil(
                trace(card.values, parts, form.texts, form.attributes, site, self.country),
                card.is_link_sure,
                card.prices,
            )
        return card

    def _form_of(self, html: str, parts: list[str]) -> Form | None:
        forms = self.forms.setdefault(len(parts), [])
        for form in forms:
            if form.markup_of(parts) == form.markup:
                return form
        if len(parts) > _MOST_PARTS or len(forms) == _MOST_FORMS or self.made >= _MOST_STENCILS:
            return None
        self.made += 1
        forms.append(Form(html, self.gists))
        return forms[-1]
