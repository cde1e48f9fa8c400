"""Reads numbers with their currency, magnitude and unit: `R$ 1,2 mi`, `52 - 79 m²`, `$1,900/mo`."""

from dataclasses import dataclass

from stages.parse.countries import country_defaults
from stages.parse.numbers import decimal_mark, is_ambiguous, read_number
from stages.parse.phrases import is_phrase
from stages.parse.vocabulary import Term, lexicon

END = Term("", -1, -1, {})
MARGIN = [END] * 6  # pads a text's terms, so that looking back or ahead needs no bounds check

_MOST_MILLIONS = 20  # of dollars that a home costs; a larger number before "mil" is thousands
_WRITTEN_OUT = 100_000  # so large a number needs no "million" after it
_WIDEST_RANGE = 10  # the factor between a range's ends; numbers further apart are unrelated
_SMALLEST_AREA = 10  # in any unit; a smaller bare number is a count
# The digits that may follow 万 or 億 with no magnitude of their own, which is then 10,000 less.
_DIGITS_AFTER_MAGNITUDE = {1e4: (4, 5), 1e8: (3, 4, 5)}


@dataclass(slots=True)
class Quantity:
    kind: str  # money, area, rooms, bedrooms, bathrooms, parking, floor, year, or a bare number
    value: float  # of a range, the low end
    start: int
    end: int
    unit: str | None = None  # a currency's code, or a key of M2_PER_UNIT
    # Money: price, sold, rent, fee, cost, old, per_area. Area: floor, plot, other.
    # Any kind: from, range. None where the text does not say.
    role: str | None = None
    period: str | None = None  # day, week, month or year
    per: str | None = None  # the area unit of a price per area
    digits: str = ""  # the number as written
    digits_at: int = 0  # where that starts in the text
    scale: float = 1  # the magnitude and the sign
    decimal: str | None = None  # the mark that was read as decimal
    is_plain: bool = True  # whether those digits and the scale alone make the value
    first: int = 0  # the positions of its first and last terms
    last: int = 0


def is_number(term: Term) -> bool:
    return term.text[-1:].isdecimal() and not term.means


class FigureReader:
    """Each `_take_...` method extends a figure over the terms beside it that belong to it."""

    def __init__(self, terms: list[Term], country: str | None, decimal: str | None) -> None:
        self.terms = terms
        self.country = country
        self.decimal = decimal

    def read_all(self) -> list[Quantity]:
        found: list[Quantity] = []
        taken = 0  # the position of the last term that belongs to a figure
        for index, term in enumerate(self.terms):
            if index > taken and is_number(term) and (figure := self._figure(index, taken)):
                if found and self._is_range(found[-1], figure):
                    self._join_range(found[-1], figure)
                else:
                    if found:
                        self._share_unit(found, figure)
                    found.append(figure)
                taken = figure.last
        return found

    def _figure(self, index: int, taken: int) -> Quantity | None:
        number = self.terms[index]
        figure = Quantity("number", 0, 0, 0, digits=number.text, digits_at=number.start)
        figure.first = figure.last = index
        self._take_prefix(figure, taken)
        rest = self._take_half(figure) or self._take_magnitudes(figure)
        self._take_unit(figure)
        self._take_rate(figure)
        self._take_leading_unit(figure, taken)
        decimal = decimal_mark(number.text) or self._decimal_for(figure)
        value = read_number(number.text, decimal)
        if value is None:
            return None
        figure.value = scaled(value, figure.scale) + rest
        figure.decimal = decimal
        if "e" in number.text:  # before an exponent, any mark is decimal
            figure.decimal = "," if "," in number.text else "."
        figure.start, figure.end = self.terms[figure.first].start, self.terms[figure.last].end
        return figure

    def _take_prefix(self, figure: Quantity, taken: int) -> None:
        """Take a minus sign, and up to two currency terms before the number."""
        terms, at = self.terms, figure.first - 1
        stands_apart = terms[at - 1].end < terms[at].start or "currency" in terms[at - 1].means
        is_glued = terms[at].end == figure.digits_at
        if terms[at].text == "-" and is_glued and stands_apart and at - 1 > taken:
            figure.scale, figure.first, at = -1, at, at - 1
        while at > taken and "currency" in terms[at].means and figure.first - at < 3:
            if figure.unit and terms[at].end + 1 < terms[at + 1].start:
                break
            # In "USD $250,000" the code says which dollar it is.
            figure.kind, figure.unit, figure.first = "money", terms[at].means["currency"], at
            at -= 1

    def _take_half(self, figure: Quantity) -> float:
        """Returns 0.5 for `2½` and `2 1/2`."""
        following = [term.text for term in self.terms[figure.last + 1 : figure.last + 4]]
        for half in (["½"], ["1", "/", "2"]):
            if following[: len(half)] == half:
                figure.last += len(half)
                figure.is_plain = False
                return 0.5
        return 0

    def _take_leading_unit(self, figure: Quantity, taken: int) -> None:
        """As in "mq. 85" and "Sq Ft: 1,200", but not "per m² 4,000" or "sqft 3 beds"."""
        at = figure.first - 1
        if self.terms[at].text == ":":
            at -= 1
        unit = self.terms[at].means.get("area_unit")
        is_free = at > taken and self.terms[at - 1].means.get("cue") != "per"
        may_be_area = figure.kind == "number" and len(figure.digits) > 1
        if unit in ("m2", "sqft") and is_free and may_be_area:
            figure.kind, figure.unit, figure.first = "area", unit, at

    def _take_magnitudes(self, figure: Quantity) -> float:
        """Returns what follows the first magnitude in `1億2,000万` or `1 milhão e 200 mil`."""
        size = self._magnitude(figure.last + 1, figure)
        if not size:
            return 0
        figure.scale *= size
        figure.last += 1
        rest = 0.0
        while part := self._next_part(figure, size):
            number, size, figure.last = part
            rest += (read_number(number.text) or 0) * size
            figure.is_plain = False
        return rest

    def _next_part(self, figure: Quantity, size: float) -> tuple[Term, float, int] | None:
        """A number that continues the figure, its smaller magnitude, and where that ends."""
        at = figure.last + 1
        if self.terms[at].means.get("cue") == "and":
            at += 1
        number = self.terms[at]
        if not is_number(number):
            return None
        if 0 < (smaller := self._magnitude(at + 1, figure)) < size:
            return number, smaller, at + 1
        if len(number.text) in _DIGITS_AFTER_MAGNITUDE.get(size, ()) and figure.is_plain:
            return number, size / 1e4, at  # "3억 5,000", "8万5000円"
        if size >= 1e9 and len(number.text) <= 3 and self.terms[at + 1] is END:
            return number, size / 10 ** len(number.text), at  # "3 tỷ 2" is 3.2
        return None

    def _magnitude(self, at: int, figure: Quantity) -> float:
        """What the term at this position multiplies the figure by. 0 if it is no magnitude."""
        term = self.terms[at]
        if "magnitude" not in term.means:
            return 0
        is_letter = len(set(term.text)) == 1 and term.text.isascii()  # "k", "M", "MM"
        if is_letter and not self._letter_multiplies(at, figure):
            return 0
        number = read_number(figure.digits) or 0
        is_few = number < _MOST_MILLIONS and not self.terms[at + 1].means
        if not self.country and figure.unit in ("USD", "GBP", "AUD") and is_few:
            # "$1.2 mil" is English for a million, but "$850 mil" is Spanish for a thousand.
            term = lexicon(("magnitude",), "US").terms(term.text)[0]
        size = float(term.means.get("magnitude", 0))
        # "1.200.000 millones" is written out already, and the word only repeats it.
        return 0 if size >= 1e6 and number >= _WRITTEN_OUT else size

    def _letter_multiplies(self, at: int, figure: Quantity) -> bool:
        """A lone letter is as often a metre or a door: "400 m from the sea", "flat 4B"."""
        letter, following = self.terms[at : at + 2]
        if figure.unit or "currency" in following.means:
            return True
        if "field" in letter.means:  # in Japan, "1K" is one room with a kitchen
            return False
        if letter.text == "k" and "area_unit" in following.means:
            return True
        return self.terms[figure.first - 1] is END and following is END

    def _take_unit(self, figure: Quantity) -> None:
        """Take a currency or an area unit after the number."""
        at = figure.last + 1
        for filler in (",", "/", "-"):  # "349.000,- EUR", "85,00,000/-", "1,200-sq-ft"
            is_close = self.terms[at].start <= self.terms[at - 1].end + 1
            ends_in_dash = filler == "-" or self.terms[at + 1].text == "-"
            if self.terms[at].text == filler and is_close and ends_in_dash:
                at += 1
        if self.terms[at - 1].text == "-" and not self._is_unit(at):
            at = figure.last + 1
        if self.terms[at].text in ("de", "di") and "currency" in self.terms[at + 1].means:
            at += 1  # "2 millones de pesos"
        means = self.terms[at].means
        if "area_unit" in means and not figure.unit:
            figure.kind, figure.unit, figure.last = "area", means["area_unit"], at
        elif "currency" in means and not self._opens_next_amount(figure, at):
            figure.kind, figure.unit, figure.last = "money", means["currency"], at

    def _is_unit(self, at: int) -> bool:
        """Whether a unit after a dash is this figure's: so in "300,- €", not in "300 - € 450"."""
        is_glued = self.terms[at - 1].start <= self.terms[at - 2].end + 1
        closes = self.terms[at - 2].text == "," or not is_number(self.terms[at + 1])
        return is_glued and closes

    def _opens_next_amount(self, figure: Quantity, at: int) -> bool:
        """Whether the currency between two numbers is the second one's: "Elm St 300 $450,000"."""
        following, after = self.terms[at + 1], self.terms[at + 2].means
        if not is_number(following) or "area_unit" in after:
            return bool(figure.unit) and len(self.terms[at].text) < 3
        if figure.unit:
            return True
        is_longer = len(following.text) > len(figure.digits) or "magnitude" in after
        return is_longer and figure.scale == 1 and "currency" not in after

    def _take_rate(self, figure: Quantity) -> None:
        """Take what an amount is per: an area, a period, or both."""
        while figure.kind != "area":
            is_per = self.terms[figure.last + 1].means.get("cue") == "per"
            at = figure.last + (2 if is_per else 1)
            means = self.terms[at].means
            if "area_unit" in means and (is_per or figure.unit) and not figure.per:
                figure.role, figure.per = "per_area", means["area_unit"]
            elif "area_rate" in means and not figure.per:
                figure.role, figure.per = "per_area", means["area_rate"]
            elif "period" in means and not figure.period and (is_per or self._is_adverb(figure)):
                figure.period = means["period"]
            else:
                return
            figure.kind, figure.last = "money", at

    def _is_adverb(self, figure: Quantity) -> bool:
        """As in "£900 monthly", but not in "R$ 450.000 ano 2010"."""
        if len(figure.digits) > 1 and is_phrase(self.terms[figure.last + 1].text, "rent_period"):
            return True
        following = self.terms[figure.last + 2]
        is_year = is_number(following) and len(following.text) == 4
        return bool(figure.unit) and not is_year and following.text != ":"

    def _decimal_for(self, figure: Quantity) -> str | None:
        """Settle `1.250` where the caller has no better evidence, such as a whole column."""
        if not is_ambiguous(figure.digits):
            return None
        if figure.unit and figure.kind == "money" and figure.scale == 1:
            return None  # no price is written to a tenth of a cent
        if self.decimal:
            return self.decimal
        local = country_defaults(self.country).decimal
        mark, follows_one_digit = figure.digits[-4], figure.digits[1] in ".,"
        if figure.scale >= 1e6:  # "1.250 Mio." is more often 1.25 million than 1.25 billion
            return mark if follows_one_digit else local
        if figure.scale > 1 or figure.unit in ("acre", "hectare"):
            return local or "."
        return local if figure.kind == "area" and not follows_one_digit else None

    def _is_range(self, low: Quantity, high: Quantity) -> bool:
        between = self.terms[low.last + 1]
        if high.first != low.last + 2:
            return False
        if between.text == "/" and (low.kind, high.kind) == ("number", "area"):  # "85/110 m²"
            return _SMALLEST_AREA < low.value < high.value < 2 * low.value
        if between.means.get("cue") not in ("to", "by"):
            return False
        if between.means["cue"] == "by":  # "22 x 80 ft" is no one figure either
            is_length = low.kind == "number" and high.kind in ("number", "area")
            return is_length and max(low.value, high.value) >= _SMALLEST_AREA
        if low.kind != "number" and low.kind == high.kind:
            return low.role == high.role and low.period in (None, high.period)
        if "number" not in (low.kind, high.kind):
            return False
        # In "1.2 - 1.5 Cr", the magnitude of the second end is that of both.
        unscaled = high.value / high.scale if low.scale == 1 else high.value
        return any(low.value < end <= _WIDEST_RANGE * low.value for end in (unscaled, high.value))

    def _share_unit(self, found: list[Quantity], extra: Quantity) -> None:
        """Make 85 the floor area in "85 + 20 m²" (a terrace) and "85/50/12 m²" (its parts)."""
        for main in found[-2:] if extra.kind == "area" else ():
            signs = [term.text for term in self.terms[main.last + 1 : extra.first : 2]]
            is_whole = signs == ["+"] or (signs == ["/", "/"] and main.value > 2 * extra.value)
            if is_whole and main.kind == "number" and main.value >= _SMALLEST_AREA:
                main.kind, main.unit, extra.role = "area", extra.unit, "other"

    @staticmethod
    def _join_range(low: Quantity, high: Quantity) -> None:
        if low.scale == 1 and low.value * high.scale < high.value:
            low.value *= high.scale
        if low.kind == "number":
            low.kind, low.unit = high.kind, high.unit
        low.role, low.period = low.role or high.role or "range", high.period
        low.end, low.last, low.is_plain = high.end, high.last, False


def scaled(value: float, scale: float) -> float:
    """Rounded, so that 1.15 million is not 1149999.9999999998."""
    return value if scale == 1 else round(value * scale, 6)
