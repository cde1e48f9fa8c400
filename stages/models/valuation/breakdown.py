"""An estimate as amounts that add up to it, and the facts behind each amount."""

import numpy as np
import pandas as pd

from stages.models.valuation.explainer import LOCATION
from stages.models.valuation.labels import COUNTS, Fact, is_area, real_values
from stages.models.valuation.valuer import Valuer
from stages.spec.market_profile import MarketProfile

OTHER_LABEL = "Similar homes and other details"
_LABELS = {
    "part_typical": "Typical home",
    "part_size": "Size",
    "part_rooms": "Rooms and parking",
    "part_location": "Location",
    "part_age": "Age",
    "part_features": "Type and features",
    "part_date": "Date",
    "part_asking": "Asking price, not sale price",  # `part_labels` words this for the market
    "part_other": OTHER_LABEL,
}
_PART_OF = {
    **dict.fromkeys(COUNTS, "part_rooms"),
    LOCATION: "part_location",
    "year_built": "part_age",
    "date": "part_date",
    "price_kind": "part_asking",
}
# The column that names the facts behind each of these parts.
FACTS_OF = {f"part_{name}": f"facts_{name}" for name in ("size", "rooms", "age", "features")}
FACTS_NAMED = 3  # as many as fit on a line
WHOLE_FROM = 20  # the decimals of a larger number say little
NOTICEABLE = 0.005  # a fact that moves a price by a smaller share is not worth naming


def part_labels(price_kind: str, market: MarketProfile) -> dict[str, str]:
    kinds = ["asking price", "sale price"]
    if market.deal == "rent":
        kinds = ["asking rent", "agreed rent"]
    other, usual = kinds if price_kind == "sold" else reversed(kinds)
    return _LABELS | {"part_asking": f"{other.capitalize()}, not {usual}"}


def breakdown(
    valuer: Valuer, features: pd.DataFrame, contributions: pd.DataFrame, estimate: np.ndarray
) -> pd.DataFrame:
    """For each home, the `part_*` amounts and the `facts_*` texts."""
    scaler, explainer = valuer.scaler, valuer.explainer
    typical = np.full(len(estimate), explainer.typical_price(scaler))
    columns = {part: [c for c in contributions if _part_of(c) == part] for part in _LABELS}
    sums = pd.DataFrame({part: contributions[c].sum(axis=1) for part, c in columns.items()})
    parts = explainer.in_money(sums, typical, estimate, scaler).round(scaler.decimals)
    parts["part_typical"] = typical
    parts["part_other"] = estimate - parts.sum(axis=1)

    # A remainder that is only rounding is no finding. It goes to the largest of the facts' parts.
    is_rounding = parts["part_other"].abs() < len(_LABELS) / 2 / 10**scaler.decimals
    largest = parts.drop(columns=["part_typical", "part_other"]).abs().idxmax(axis=1)
    rounding = parts["part_other"].where(is_rounding, 0)
    for part in largest.unique():
        parts[part] += rounding.where(largest == part, 0)
    parts["part_other"] -= rounding

    facts = {
        name: _leading_facts(valuer, features, contributions[columns[part]])
        for part, name in FACTS_OF.items()
    }
    return (parts.round(scaler.decimals) + 0.0).assign(**facts)  # adding zero turns -0 into 0


def _part_of(column: str) -> str:
    return "part_size" if is_area(column) else _PART_OF.get(column, "part_features")


def _leading_facts(valuer: Valuer, features: pd.DataFrame, added: pd.DataFrame) -> pd.Series:
    """For each home, the facts that add or take away most, as in "grade 9, view 2, waterfront"."""
    sizes = added.abs().to_numpy()
    # Each distinct value is put in words once. `numbers` points each cell to its phrase.
    phrases, numbers = [""], np.zeros(sizes.shape, np.int32)
    for position, column in enumerate(added):
        noticeable = sizes[:, position] >= NOTICEABLE
        values = real_values(features, column, valuer.scaler)[noticeable]
        if column in valuer.scaler.numbers:
            values = values.round(2).mask(values.abs() >= WHOLE_FROM, values.round())
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        numbers[noticeable, position] = len(phrases) + codes
        facts = (Fact.of(column, value, valuer.scaler, valuer.market) for value in distinct)
        phrases += [f", {fact.phrase()}" for fact in facts]

    leading = np.take_along_axis(numbers, np.argsort(-sizes, axis=1)[:, :FACTS_NAMED], axis=1)
    texts, words = pd.Series("", range(len(sizes)), "str"), pd.array(phrases, "str")
    for chosen in leading.T:
        texts += words.take(chosen)
    return texts.str.removeprefix(", ").where(texts != "")
