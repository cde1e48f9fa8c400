"""Finds every quantity in a piece of text, and what the words around it say that it is."""

from itertools import pairwise

from stages.parse.figures import END, MARGIN, FigureReader, Quantity, is_number
from stages.parse.phrases import phrases
from stages.parse.vocabulary import Term, lexicon

_SECTIONS = (
    "area_unit", "area_rate", "currency", "magnitude", "period", "cue", "field", "layout", "phrase",
)  # fmt: skip

# A field's name beside a number -> that number's kind and role.
LABELS: dict[str, tuple[str, str | None]] = {
    "price": ("money", "price"),
    "sold_price": ("money", "sold"),
    "rent": ("money", "rent"),
    "monthly_fee": ("money", "fee"),
    "cost": ("money", "cost"),
    "old_price": ("money", "old"),
    "price_per_area": ("money", "per_area"),
    "area": ("area", "floor"),
    "lot_area": ("area", "plot"),
    "other_area": ("area", "other"),
    "rooms": ("rooms", None),
    "bedrooms": ("bedrooms", None),
    "bathrooms": ("bathrooms", None),
    "full_baths": ("bathrooms", None),
    "half_baths": ("half_baths", None),
    "parking": ("parking", None),
    "floor": ("floor", None),
    "storeys": ("storeys", None),
    "year_built": ("year", None),
}
_LONGEST = {"money": 30, "area": 30, "year": 4}  # characters
_LONGEST_COUNT = 3  # any other kind
# Without a currency or a unit, a smaller number is more likely a count of something.
_SMALLEST = {"money": 100, "area": 10, "year": 1000}
_LOWEST_FLOOR = -9
_COUNTS = ("rooms", "bedrooms", "bathrooms", "half_baths", "parking")
_LARGEST_FEE = 10_000  # a month, except in these currencies:
_SMALL_CURRENCIES = ("ARS", "CLP", "COP", "HUF", "IDR", "JPY", "KRW", "PYG", "UYU", "VND")
_REACH = 4  # terms between a label and its number


def scan(text: str, country: str | None = None, decimal: str | None = None) -> list[Quantity]:
    """The text's quantities in order. `decimal` is the mark that its column is known to use."""
    terms = [*MARGIN, *lexicon(_SECTIONS, country).terms(text), *MARGIN]
    found = FigureReader(terms, country, decimal).read_all()
    _label(found, terms)
    for earlier, later in pairwise(found):
        _relate_neighbours(earlier, later, terms)
    if spelled := [_spelled_out(term) for term in terms if "phrase" in term.means]:
        found = sorted(found + spelled, key=lambda quantity: quantity.start)
    return found


def _spelled_out(term: Term) -> Quantity:
    kind, value = term.means["phrase"].split()
    return Quantity(kind, float(value), term.start, term.end)


def _label(found: list[Quantity], terms: list[Term]) -> None:
    """Give each label to one number: "96 m² living 410 m² plot", "living 96 m² plot 410 m²"."""
    # For each quantity, the position of the term that could label it; 0 if there is none.
    ends = [0, *(quantity.last for quantity in found)]
    before = [
        _label_before(quantity, terms, end) for quantity, end in zip(found, ends, strict=False)
    ]
    after = [_label_after(quantity, terms) for quantity in found]
    _assign_shared_labels(found, terms, before, after)
    used = 0
    for quantity, leading, trailing in zip(found, before, after, strict=True):
        if leading == used:
            leading = 0
        # A bare number takes the word after it, as in "3 beds", unless a colon leads to it.
        is_count = quantity.kind == "number" and terms[leading + 1].text != ":"
        used = trailing if trailing and (is_count or not leading) else leading
        if not _is_layout(quantity, terms) and used:
            quantity.kind, role = _meaning(terms[used], quantity)
            # "Price 1 - 2 M" keeps the role "range". "Plot 400 - 500 m²" gets the role "plot".
            is_telling = role not in (None, "price", "sold", "rent", "floor")
            if quantity.role is None or (quantity.role == "range" and is_telling):
                quantity.role = role
        if quantity.role in (None, "price", "rent", "floor") and _is_lower_bound(quantity, terms):
            quantity.role = "from"


def _relate_neighbours(earlier: Quantity, later: Quantity, terms: list[Term]) -> None:
    """Give a quantity the meaning that the one just before it implies."""
    between = terms[earlier.last + 1 : later.first]
    if later.role or not 0 < len(between) < 3:
        return
    if later.kind == earlier.kind == "area" and [term.text for term in between] == ["("]:
        later.role = earlier.role  # "Plot 0.25 acres (1,012 m²)"
    elif (earlier.kind, later.kind) == ("number", "money") and between[0].means.get("cue") == "by":
        later.role = "cost"  # instalments: "120x de R$ 900"
    elif (earlier.kind, between[0].text, later.kind) == ("number", "/", "floor"):
        earlier.kind, later.kind = "floor", "storeys"  # "5/12 эт."


def _assign_shared_labels(
    found: list[Quantity], terms: list[Term], before: list[int], after: list[int]
) -> None:
    """Decide whose label it is when one stands between two numbers.

    It is the second number's ("living 96 m² plot 410 m²"), unless that has a label after it.
    Two cases go to the first number, if no label opens the run: a count ("3 bed 2 bath 1 study"),
    and a floor area before a somewhat larger area ("70 m² úteis 90 m²").
    """
    is_shared = [bool(after[n]) and after[n] == before[n + 1] for n in range(len(found) - 1)]
    is_headed: list[bool] = []  # whether the run begins with a label
    for n, leading in enumerate(before):
        is_headed.append(is_headed[-1] if n and is_shared[n - 1] else bool(leading))
    for n in reversed(range(len(found) - 1)):
        if is_shared[n] and not after[n + 1]:
            kind, role = _meaning(terms[after[n]], found[n])
            is_count = kind in _COUNTS and found[n].value < _SMALLEST["area"]
            is_net = role == "floor" and 1 < found[n + 1].value / (found[n].value or 1) < 2
            is_aside = terms[after[n] + 1].text in ("(", "-")
            if (is_headed[n] or not (is_count or is_net)) and not is_aside:
                after[n] = 0


def _meaning(term: Term, quantity: Quantity) -> tuple[str, str | None]:
    """What the term would make of the quantity. The kind is empty if it cannot be its label."""
    field = term.means.get("field", "")
    if quantity.kind == "area" and field == "parking":
        return "area", "other"
    if quantity.kind == "money" and field == "parking":
        return "money", "cost"
    kind, role = LABELS.get(field, ("", None))
    if quantity.kind == "number":
        is_short = len(quantity.digits.partition("e")[0]) <= _LONGEST.get(kind, _LONGEST_COUNT)
        is_sizable = quantity.value >= _SMALLEST.get(kind, _LOWEST_FLOOR)
        fits = is_short and is_sizable and role not in ("other", "old")
    else:
        fits = kind == quantity.kind
    return (kind, role) if fits else ("", None)


def _label_before(quantity: Quantity, terms: list[Term], taken: int) -> int:
    """The position of a label before the quantity and after the term at `taken`, or 0."""
    for at in range(quantity.first - 1, max(taken, quantity.first - 2 - _REACH), -1):
        term = terms[at]
        if _meaning(term, quantity)[0]:
            return at
        is_passable = term.means.get("cue") in ("link", "from", "per") or term.text in ":(-)="
        if quantity.kind == "area" and term.text in phrases("measuring"):  # "terreno com 336 m²"
            is_passable = not _label_after(quantity, terms)
        is_unit = not term.means.keys().isdisjoint(("period", "area_unit", "currency"))
        if term is END or not (is_passable or is_unit):
            break
        if "area_unit" in term.means and quantity.kind == "money":  # "Price per m²: 4,000 €"
            if terms[at - 1].means.get("cue") == "per":
                quantity.role, quantity.per = "per_area", term.means["area_unit"]
        elif "period" in term.means and quantity.kind == "money":
            quantity.period = quantity.period or term.means["period"]
    return 0


def _label_after(quantity: Quantity, terms: list[Term]) -> int:
    """The position of a label after the quantity, or 0."""
    at = quantity.last + 1
    is_linked = terms[at].means.get("cue") in ("link", "ordinal") or terms[at].text in ("-", "+")
    if is_linked and not _meaning(terms[at], quantity)[0]:
        is_dash_between_parts = terms[at].text == "-" and terms[at].start > quantity.end
        if is_dash_between_parts or (terms[at].text == "+" and quantity.kind == "money"):
            return 0
        at += 1
    kind, role = _meaning(terms[at], quantity)
    heads_next_value = terms[at + 1].text == ":" or role == "old"
    if quantity.kind == "number" and kind in ("money", "area"):
        return 0
    # "£300,000 fees apply" and "850 € charges comprises" are prices.
    is_large = quantity.value >= _LARGEST_FEE and quantity.unit not in _SMALL_CURRENCIES
    if role in ("fee", "cost") and (is_large or terms[at + 1].means.get("cue") == "included"):
        return 0
    return at if kind and not heads_next_value else 0


def _is_layout(quantity: Quantity, terms: list[Term]) -> bool:
    """Read `T3`, where the letter is written onto the count."""
    letter = terms[quantity.first - 1]
    is_glued = letter.end == quantity.start and len(quantity.digits) == 1
    if is_glued and quantity.kind == "number" and "layout" in letter.means:
        quantity.kind, quantity.start = letter.means["layout"], letter.start
        return True
    return False


def _is_lower_bound(quantity: Quantity, terms: list[Term]) -> bool:
    """As in "from €300,000", "3,000万円から", "5000+ sqft" and "$2,000+"."""
    if quantity.kind not in ("money", "area", "number"):
        return False
    before = terms[quantity.first - 1]
    if before.text == ":":
        before = terms[quantity.first - 2]
    sign, rest = terms[quantity.last + 1 : quantity.last + 3]
    if before.means.get("cue") == "from" or sign.means.get("cue") == "onwards":
        return True
    if sign.text != "+":
        return False
    if "area_unit" in rest.means:
        return True
    # "$2,000+ per month" is a lower bound, but "900+ bills" and "€900+€50" are sums.
    noun = terms[quantity.last + 3] if rest.means.get("cue") == "per" else rest
    adds_words = rest.text.isalpha() and noun.means.keys().isdisjoint(("period", "phrase"))
    is_on_digits = sign.start == quantity.end and is_number(terms[quantity.last])
    is_sum = adds_words or "currency" in rest.means
    return quantity.kind == "money" and is_on_digits and not is_sum
