"""Words for columns, for a home's facts and for kinds of price."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.features.scaler import Scaler
from stages.spec.market_profile import MarketProfile

Value: TypeAlias = float | str | None

AREA_UNITS = {"m2": "m²", "sqft": "sq ft"}
# The standard columns that count something, with the word for one of it.
COUNTS = {
    "bedrooms": "bedroom",
    "bathrooms": "bathroom",
    "parking": "parking place",
    "rooms": "room",
}
_NAMES = {
    "area": "floor area",
    "parking": "parking places",
    "price_kind": "kind of price",
    ":location": "location",
    ":other": "other differences",
}


class Fact(Struct):
    """One fact about a home, ready to be shown."""

    column: str
    label: str
    value: Value  # "yes" or "no" for a flag; None if it is not stated
    unit: str | None = None

    @classmethod
    def of(cls, column: str, value: Value, scaler: Scaler, market: MarketProfile) -> "Fact":
        if pd.isna(value):
            value = None
        elif is_flag(column, scaler) and value in (0, 1):
            value = "yes" if value else "no"
        return cls(column, in_words(column), value, unit_of(column, market))

    def phrase(self, written: str | None = None) -> str:
        """As in "3 bedrooms", "grade 9" or "no pool". `written` is the value, localised."""
        if self.value is None:
            return f"{self.label} not stated"
        if self.value == "yes":
            return self.label
        if self.value == "no":
            return f"{'not' if self.label.endswith('ed') else 'no'} {self.label}"
        written = written or self._written(self.value)
        if self.column in COUNTS:
            return f"{written} {COUNTS[self.column]}{'' if self.value == 1 else 's'}"
        return f"{self.label} {written}"

    def _written(self, value: float | str) -> str:
        if isinstance(value, str):
            return value.replace("_", " ")
        number = f"{value:.10g}"  # without separators, since markets write those differently
        return f"{number} {self.unit}" if self.unit else number


def in_words(column: str) -> str:
    words = column.removeprefix("has_").replace("_", " ").replace("neighborhood", "neighbourhood")
    return _NAMES.get(column, words)


def unit_of(column: str, market: MarketProfile) -> str | None:
    return AREA_UNITS.get(market.area_unit or "") if column in ("area", "lot_area") else None


def prices_in_words(price_kind: str, market: MarketProfile) -> str:
    if market.deal == "rent":
        return "agreed rent" if price_kind == "sold" else "asking rent"
    return "sale price" if price_kind == "sold" else "asking price"


def is_area(column: str) -> bool:
    return column == "area" or column.endswith("_area")


def is_flag(column: str, scaler: Scaler) -> bool:
    """Whether the column says yes or no with 1 and 0, as `pool` does."""
    number = scaler.numbers.get(column)
    if number is None or column in (*COUNTS, "floor"):
        return False
    return number.least in (0, 1) and number.most == 1


def real_values(features: pd.DataFrame, column: str, scaler: Scaler) -> pd.Series:
    """A column as the listings state it, recovered from the features."""
    if column in scaler.numbers:
        values = scaler.numbers[column].plain.real(features[f"plain:{column}"].to_numpy())
        return pd.Series(values.round(6) + 0.0, name=column)  # adding zero turns -0 into 0
    codes = features[f"category:{column}"].to_numpy()
    return pd.Series(pd.array(scaler.categories[column].levels, "str").take(codes, allow_fill=True))


def plain_values(row: pd.Series) -> dict[str, Any]:
    """A row of a table as values that JSON can hold."""

    def plain(cell: object) -> object:
        if pd.isna(cell):
            return None
        if isinstance(cell, pd.Timestamp):
            return f"{cell:%Y-%m-%d}"
        return cell.item() if isinstance(cell, np.generic) else cell

    return {str(name): plain(cell) for name, cell in row.items()}
