"""One home's valuation in words, for the terminal and for the comparative market analysis."""

from math import floor, log10

from msgspec.structs import replace

from stages.models.valuation.adjustment_grid import Comparable, Listing
from stages.models.valuation.breakdown import OTHER_LABEL
from stages.models.valuation.labels import Fact, in_words, prices_in_words
from stages.models.valuation.one_home import Part, Valuation
from stages.render.formats import ESTIMATE_DIGITS, Formats
from stages.render.wording import VERDICTS
from stages.spec.market_profile import MarketProfile

ASSUMPTIONS_SHOWN = 6
ID_LENGTH = 12  # characters; some feeds use a long hash as the reference
KM_PER_MILE = 1.609344


class Wording(Formats):
    def __init__(self, market: MarketProfile) -> None:
        super().__init__(market)
        self.market = market
        self.sold = "let" if market.deal == "rent" else "sold"

    def meaning(self, valuation: Valuation) -> str:
        when = f" as of {self.day(valuation.date)}" if valuation.date else ""
        return f"Estimated {prices_in_words(valuation.price_kind, self.market)}{when}"

    def range(self, valuation: Valuation) -> str:
        return f"{self.estimate(valuation.low)} to {self.estimate(valuation.high)}"

    def verdict(self, valuation: Valuation) -> str | None:
        if not (valuation.verdict and valuation.price):
            return None
        percent = 100 * abs(valuation.price / valuation.estimate - 1)
        gap = self.percent(percent, 1 if percent < 1 else 0)
        side = "under" if valuation.price < valuation.estimate else "over"
        price, verdict = self.money(valuation.price), VERDICTS[valuation.verdict]
        return f"{price} is {verdict}: {gap} {side} the estimate"

    def offer(self, valuation: Valuation) -> str | None:
        if (offer := valuation.offer) is None:
            return None
        days = _counted(offer.days_on_market, "day")
        usual = f" (usual here: {offer.usual_days:.0f})" if offer.usual_days else ""
        sentences = [f"Listed for {'at least ' * offer.days_at_least}{days}{usual}."]
        if offer.price_cuts:
            cuts, first = _counted(offer.price_cuts, "cut"), self.money(offer.first_price)
            sentences.append(f"{cuts} so far, from {first}.")
        else:
            sentences.append("No cut so far.")
        if offer.peers_cut_share and offer.peers_cut:
            share, cut = self.percent(100 * offer.peers_cut_share), 100 * offer.peers_cut
            sentences.append(
                f"Of the homes listed this long, {share} were cut, "
                f"by {self.percent(cut, 1)} on average."
            )
        return " ".join(sentences)

    def rent(self, valuation: Valuation) -> str | None:
        if valuation.gross_yield is None or valuation.net_yield is None:
            return None
        rent, low, high = map(
            self.estimate, (valuation.rent_estimate, valuation.rent_low, valuation.rent_high)
        )
        gross, net = (
            self.percent(100 * x, 1) for x in (valuation.gross_yield, valuation.net_yield)
        )
        basis = "price" if valuation.price else "estimate"
        sentence = (
            f"It would let for about {rent} a month ({low} to {high}): "
            f"a yield on its {basis} of {gross} gross and {net} net."
        )
        return f"{sentence} {self.localized(valuation.yield_flag or '')}".rstrip()

    def assumptions(self, valuation: Valuation) -> list[str]:
        if valuation.listing:
            return [
                "This home is among the listings. Its own price is left out, "
                "and facts that were not given are taken from its listing."
            ]
        lines = []
        if valuation.placed_by:
            lines.append(f"Placed by its {in_words(valuation.placed_by)}.")
        elif "latitude" not in valuation.home:
            lines.append("It could not be placed, so this is an average over the market.")
        facts = [self.fact(fact) for fact in valuation.assumed_facts]
        if facts:
            more = len(facts) - ASSUMPTIONS_SHOWN
            listed = ", ".join(facts[:ASSUMPTIONS_SHOWN]) + (
                f" and {more} more" if more > 0 else ""
            )
            lines.append(f"Assumed from similar homes: {listed}.")
        return [*lines, "Facts not given are averaged over similar homes, and widen the range."]

    def rounded_parts(self, valuation: Valuation) -> list[Part]:
        """To the estimate's own digits. The remainder takes the rounding, so that they add up."""
        decimals = _decimals(valuation.estimate)
        typical, *parts = (part for part in valuation.breakdown if part.part != OTHER_LABEL)
        # The typical home has one price, however dear the home beside it is.
        typical = replace(typical, amount=float(f"{typical.amount:.{ESTIMATE_DIGITS}g}"))
        parts = [typical, *(replace(part, amount=round(part.amount, decimals)) for part in parts)]
        remainder = round(valuation.estimate, decimals) - sum(part.amount for part in parts)
        is_rounding = all(part.part != OTHER_LABEL for part in valuation.breakdown)
        parts.append(Part("Rounding" if is_rounding else OTHER_LABEL, round(remainder, 9), None))
        return [part for part in parts if part.amount]

    def rounded_adjustments(self, home: Comparable) -> list[float]:
        """Each adjustment and then the adjusted price, to one digit more than an estimate has."""
        decimals = _decimals(home.adjusted_price) + 1
        amounts = [round(adjustment.amount, decimals) for adjustment in home.adjustments[:-1]]
        adjusted = round(home.adjusted_price, decimals)
        return [*amounts, round(adjusted - (home.price or 0) - sum(amounts), 9), adjusted]

    def name(self, home: Listing) -> str:
        number = home.id and f"No. {home.id[:ID_LENGTH]}{'…' * (len(home.id) > ID_LENGTH)}"
        return home.address or home.title or ", ".join(filter(None, [home.neighborhood, number]))

    def status(self, home: Listing) -> str:
        """Whether the home is sold, on offer or gone, with its date."""
        if home.price_kind == "sold":
            return f"{self.sold} {self.day(home.date)}" if home.date else self.sold
        state = self.sold if home.availability == "sold" else home.availability
        if home.gone_on:
            return f"{state}, left {self.day(home.gone_on)}"
        return f"{state}, priced {self.day(home.date)}" if home.date else state

    def distance(self, km: float | None) -> str | None:
        if km is None:
            return None
        length = km / KM_PER_MILE if self.distance_unit == "mi" else km
        return f"{self.fixed(length, 2 if length < 1 else 1)}\xa0{self.distance_unit}"

    def signed(self, amount: float) -> str:
        return f"{'+' if amount > 0 else ''}{self.money(amount)}"

    def value(self, fact: Fact) -> str:
        if fact.value is None:
            return ""
        if isinstance(fact.value, str):
            return self.day(fact.value) if fact.column == "date" else fact.value.replace("_", " ")
        if "year" in fact.column:
            return f"{fact.value:g}"
        return self.area(fact.value) if fact.unit else self.number(fact.value, 2)

    def fact(self, fact: Fact) -> str:
        return fact.phrase(self.value(fact))


def _decimals(estimate: float) -> int:
    """The argument of `round` that leaves the digits to which an estimate is given."""
    return ESTIMATE_DIGITS - 1 - floor(log10(estimate))


def _counted(count: float, noun: str) -> str:
    return f"{count:.0f} {noun}{'' if count == 1 else 's'}"
