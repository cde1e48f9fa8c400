"""One source's raw columns, read one at a time, with a record of every value that is blanked."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from stages.normalize.amounts import AMBIGUOUS, read_amounts
from stages.parse.cells import is_missing, read_coordinate
from stages.parse.countries import country_defaults
from stages.parse.dates import day_order, read_date
from stages.parse.numbers import MARKED_FRACTION
from stages.parse.vectorized import (
    distinct,
    map_distinct,
    with_encoding_fixed,
    with_spaces_restored,
)

Fields = dict[str, pd.Series]  # typed columns by name
Conventions = dict[str, str | bool]  # column -> its decimal mark, or whether its day comes first

BLANKED = ["row", "column", "text", "reason"]
_LONGEST_PLACEHOLDER = 20  # characters; "not specified" has 13
_PLACEHOLDER_CANDIDATES = 200
_SLIPS = 0.02  # of a column's dates may be in the other order
_PLAIN_DEGREES = rf"-?\d{{1,3}}\.\d{{1,20}}|{MARKED_FRACTION}"  # which Arrow reads by itself


class RawColumns:
    def __init__(
        self, table: pd.DataFrame, country: str | None, usual: Conventions | None = None
    ) -> None:
        """`usual` holds the market's conventions, for what this source leaves open."""
        self.table = table
        self.country = country
        self.usual = usual or {}
        self.conventions: Conventions = {}
        self.blanked: list[pd.DataFrame] = []
        self.warnings: list[str] = []
        self.no_text = pd.Series(None, table.index, "str")
        self.no_number = pd.Series(np.nan, table.index)

    def __contains__(self, name: str) -> bool:
        """Whether the source has the column, with at least one value."""
        return name in self.table and bool(self.table[name].notna().any())

    def text(self, name: str) -> pd.Series:
        """The column, empty where it says "N/A" or the like."""
        if name not in self:
            return self.no_text
        texts = with_encoding_fixed(self.table[name]).str.replace("\xa0", " ")
        short = texts[texts.str.len() <= _LONGEST_PLACEHOLDER]
        # A placeholder such as "N/A" repeats, so only the commonest texts need be tested.
        commonest = short.value_counts().index[:_PLACEHOLDER_CANDIDATES]
        suspects = [*commonest, "", "-", "N/A", "nan", "null"]
        return texts.mask(texts.isin([text for text in suspects if is_missing(text)]))

    def meaning(self, name: str, read: Callable[[str, str | None], str | None]) -> pd.Series:
        """A column's words, by one of the readers in `parse.meanings`."""
        if name not in self:
            return self.no_text
        return map_distinct(self.text(name), lambda text: read(text, self.country))

    def amounts(self, name: str, field: str, scale: float = 1) -> pd.DataFrame:
        """The column read as one of the numeric fields. See `Amounts.table`."""
        texts = (
            with_spaces_restored(with_encoding_fixed(self.table[name]))
            if name in self
            else self.no_text
        )
        usual = self.usual.get(name)
        usual_decimal = usual if isinstance(usual, str) else None
        table, decimal, warnings = read_amounts(field, texts, self.country, usual_decimal, scale)
        if decimal:
            self.conventions[name] = decimal
        self.warnings += [f"{name} {warning}" for warning in warnings]
        self.blank(name, table["problem"].notna(), table["problem"])
        return table

    def within(self, name: str, values: pd.Series, low: float = 0, high: float = 1e15) -> pd.Series:
        impossible = (values < low) | (values > high)
        self.blank(name, impossible, "impossible")
        return values.mask(impossible)

    def positive(self, name: str, values: pd.Series) -> pd.Series:
        self.blank(name, values == 0, "zero")
        return self.within(name, values.replace(0, np.nan))

    def degrees(self, name: str, texts: pd.Series) -> pd.Series:
        is_plain = texts.str.fullmatch(_PLAIN_DEGREES)
        values = texts.where(is_plain).astype("float64[pyarrow]").astype("float64")
        values = values.fillna(map_distinct(texts[~is_plain], read_coordinate, "float64"))
        return self._noting_failures(name, values)

    def dates(self, name: str) -> pd.Series:
        # The time of day is of no use, and would make every text distinct.
        texts = self.text(name).str.replace(r"^(\d{4}-\d\d-\d\d)[T ].*", r"\1", regex=True)
        orders = {text: day_order(text) for text in distinct(texts)[0].to_pylist()}
        day_first = self._day_first(name, Counter(orders.values()))
        days = map_distinct(
            texts,
            lambda text: read_date(text, day_first is not False, self.country),
            "datetime64[s]",
        )
        days = self._noting_failures(name, days.astype("datetime64[us]"))
        if day_first is None:
            is_open = texts.isin([text for text, order in orders.items() if order == "either"])
            self.blank(name, is_open & days.notna(), AMBIGUOUS)
            return days.mask(is_open)
        return days

    def blank(self, name: str, where: pd.Series, reason: str | pd.Series) -> None:
        """Record why these rows lose their value. The caller removes it."""
        if name in self.table and where.any():
            why = reason if isinstance(reason, str) else reason[where]
            texts = self.table.loc[where, name].str.slice(0, 200)
            entry = {"row": texts.index, "column": name, "text": texts, "reason": why}
            self.blanked.append(pd.DataFrame(entry))

    def _noting_failures(self, name: str, values: pd.Series) -> pd.Series:
        if name in self:
            failed = self.table[name].where(values.isna())
            is_empty = map_distinct(failed, lambda text: is_missing(text[:100]), "boolean")
            self.blank(name, ~is_empty.fillna(True).astype(bool), "unreadable")
        return values

    def _day_first(self, name: str, votes: Counter[str | None]) -> bool | None:
        """None if nothing decides, or if the column holds both orders."""
        fewer, more = sorted([votes["day"], votes["month"]])
        if not more:
            usual = self.usual.get(name)
            return usual if isinstance(usual, bool) else country_defaults(self.country).day_first
        if fewer > _SLIPS * more:
            return None
        self.conventions[name] = votes["day"] > votes["month"]
        return votes["day"] > votes["month"]
