"""Which of the statements about a home to believe."""

from itertools import product

from stages.extract.claims import Claims, claim, settle
from stages.extract.markup.statements import HINTED, PLAIN, WORDY, Statement
from stages.extract.names import PLACES, PRICES
from stages.extract.page import Listing
from stages.extract.places import place_in_title, split_place
from stages.parse import meanings
from stages.parse.cells import read_cell

_DWARFS = 15  # times: what a price is to a fee, a deposit or a cut
_RIVALS = 20
# Where a bare monthly amount beside a price is, by custom, the association's fee. Elsewhere it
# is more often a mortgage payment, which would give the price away to the model.
_FEE_COUNTRIES = ("SE", "NO", "DK", "FI")


def believe(statements: list[Statement], country: str | None) -> Claims:
    """For each field the least doubted statement, and of equals the first."""
    claims: Claims = {}
    for statement in statements:
        if statement.field not in PRICES:
            claim(claims, statement.field, statement.doubt, statement.text)
    _join_address(claims, [s for s in statements if s.field == "address"], country)
    prices = [s for s in statements if s.field in PRICES]
    price = _the_price(prices, claims, country) if len(prices) > 1 else next(iter(prices), None)
    if price and (price.doubt < WORDY or "on_request" not in claims):
        claims[price.field] = (price.doubt, price.text)
    elif "on_request" in claims:
        claims["price"] = claims["on_request"]
    return claims


def complete(claims: Claims, country: str | None) -> Listing:
    """Settle the claims, letting the title speak where nothing else does."""
    if "title" in claims:
        title = claims["title"][1]
        if "deal" not in claims and (deal := meanings.deal(title, country)):
            claims["deal"] = (WORDY, deal)
        if claims.keys().isdisjoint(PLACES) and (place := place_in_title(title, country)):
            claims["address"] = (WORDY, place)
    return settle(claims, country)


def _the_price(prices: list[Statement], claims: Claims, country: str | None) -> Statement:
    """The least doubted, unless another is the same price after a cut, or dwarfs it."""
    best = min(prices, key=lambda price: price.doubt)
    if (amount := read_cell("price", best.text, country).quantity) is None:
        return best
    near = (price for price in prices[:_RIVALS] if price.doubt <= max(PLAIN, best.doubt))
    rivals = [
        (one, other) for one in near if (other := read_cell("price", one.text, country).quantity)
    ]
    for rival, other in rivals:
        is_beside = abs(rival.at - best.at) <= 2 and rival.doubt == best.doubt
        is_cut = amount.value / 2 < other.value < amount.value and other.period == amount.period
        is_named = best.field == "price" and best.doubt < HINTED
        dwarfs = other.value > _DWARFS * amount.value and not (other.period or is_named)
        if other.unit == amount.unit and ((is_beside and is_cut) or dwarfs):
            best, amount = rival, other
    for rival, other in rivals if country in _FEE_COUNTRIES and not amount.period else ():
        if other.period == "month":
            claim(claims, "monthly_fee", PLAIN, rival.text)
    return best


def _join_address(claims: Claims, lines: list[Statement], country: str | None) -> None:
    """The street and the town are often on two lines."""
    lines = sorted(lines, key=lambda line: line.doubt)
    for best, other in product(lines[:1], lines[1:8]):
        if abs(other.at - best.at) > 2 or other.text in best.text or best.text in other.text:
            continue
        for street, town in ((best.text, other.text), (other.text, best.text)):
            is_town = split_place(town, country).keys() & {"address", "postal_code"} != {"address"}
            if is_town and split_place(street, country).keys() == {"address"}:
                claims["address"] = (best.doubt, f"{street.rstrip(',')}, {town}")
                return
