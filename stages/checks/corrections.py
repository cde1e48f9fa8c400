"""Applies the user's corrections file, whose lines have a `listing`, a `field` and a `value`.

A line sets a column, ignores a listing, or says that two listings are one home or are not.
The scraped text is never changed, so deleting a line undoes it.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from stages.checks.lookup import find_listings
from stages.dedupe.duplicates import advertisement_groups, with_link_codes
from stages.dedupe.pairs import Pairs, connected_groups
from stages.files.grid import Grid
from stages.normalize.listings import in_area_unit, type_source
from stages.parse.cells import read_flag
from stages.parse.field_names import field_of_name, plain_name
from stages.parse.meanings import share_a_sign
from stages.spec.columns import KEY, STANDARD
from stages.spec.errors import UsageError, suggestion
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile

HEADERS = ("listing", "field", "value")
ACTIONS = ("ignore", "same_as", "not_same_as")
LOG_COLUMNS = [*HEADERS, *KEY, "was", "problem"]
_MOST_WARNINGS = 5
# Working columns that are read from a field, and so are corrected with it.
_READ_WITH = {"price": ["_period"], "property_type": ["_kind"]}


class _NotAppliedError(Exception):
    """Says why a line has no effect."""


@dataclass
class Corrections:
    """The effect of all the lines. A row is named by its position among all scraped rows."""

    values: dict[str, dict[int, object]] = field(default_factory=lambda: defaultdict(dict))
    ignored: dict[int, bool] = field(default_factory=dict)  # a later line may say "no"
    same: list[tuple[int, int]] = field(default_factory=list)
    not_same: list[tuple[int, int]] = field(default_factory=list)
    log: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=LOG_COLUMNS))

    def applied_to(self, table: pd.DataFrame) -> pd.DataFrame:
        corrected = {}
        for name, values in self.values.items():
            given = pd.Series(values, dtype=table[name].dtype)
            corrected[name] = table[name].mask(table.index.isin(given.index), given)
        fields = defaultdict(list)
        for name in sorted(name for name in self.values if not name.startswith("_")):
            for row in self.values[name]:
                fields[row].append(name)
        listed = pd.Series({row: ", ".join(names) for row, names in fields.items()}, dtype="str")
        return table.assign(**corrected, corrected=listed)

    def applied_to_events(self, events: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """Put each corrected price into its listing's events, so that none tells of the error."""
        rows = table.index.intersection(pd.Index(self.values.get("price", ())))
        if rows.empty or events.empty:
            return events
        corrected = table.loc[rows].set_index(KEY)["price"].rename("corrected")
        own = events.join(corrected, on=KEY, how="inner")
        listing = [own[name] for name in KEY]
        error = np.log(own["price"] / own["corrected"]).abs()
        worst = error.groupby(listing).transform("max")
        # A price that came before a much worse one was true, as in 400,000 and then 35,000.
        was_true = (error < worst / 2) & ~(error == worst).groupby(listing).cummax()
        prices = events["price"].copy()
        prices[own.index[~was_true]] = own["corrected"][~was_true]
        return events.assign(price=prices)

    def ignores(self, table: pd.DataFrame) -> pd.Series:
        return pd.Series(self.ignored, dtype=bool).reindex(table.index, fill_value=False)

    def keeps_apart(self, table: pd.DataFrame) -> np.ndarray:
        return table.index.isin(np.ravel(self.not_same))

    def links(self, table: pd.DataFrame) -> tuple[Pairs, Pairs]:
        """The positions in the table of the pairs that are one home, and of those that are not."""
        return _positions(self.same, table), _positions(self.not_same, table)

    def warnings(self) -> list[str]:
        failed = self.log[self.log["problem"].notna()]
        lines = [
            f"The correction '{line.listing},{line.field},{line.value}' was not applied: "
            f"{line.problem}"
            for line in failed[:_MOST_WARNINGS].itertuples()
        ]
        if len(failed) > _MOST_WARNINGS:
            more = len(failed) - _MOST_WARNINGS
            lines.append(f"{more:,} more corrections were not applied: see clean/corrections.csv.")
        return lines


def read_corrections(grid: Grid | None, table: pd.DataFrame, market: MarketProfile) -> Corrections:
    """Find each line's listings in the typed table. Of two lines for one field, the later wins."""
    corrections = Corrections()
    if grid is None:
        return corrections
    lines = _lines(grid)
    rows_by_name = find_listings(table, [*lines["listing"], *lines["value"]])
    log = []
    merges = []  # for each same_as line, its entry in the log and two rows that it joins
    for line in lines.to_dict("records"):
        try:
            rows = _named_rows(line["listing"], rows_by_name, table)
            column = _column(line["field"], table, market)
            if column == "ignore":
                corrections.ignored |= dict.fromkeys(rows, read_flag(line["value"]) is not False)
            elif column in ACTIONS:
                others = _named_rows(line["value"], rows_by_name, table)
                pairs = corrections.same if column == "same_as" else corrections.not_same
                pairs += [(a, b) for a, b in product(rows, others) if a != b]
            else:
                for name, value in _typed(column, line["value"], market).items():
                    corrections.values[name] |= dict.fromkeys(rows, value)
        except _NotAppliedError as error:
            log.append(line | {"problem": str(error)})
            continue
        for row in rows:
            was = table.at[row, column] if column not in ACTIONS else None
            origin = {name: table.at[row, name] for name in KEY}
            log.append(line | origin | {"field": column, "was": was})
        if column == "same_as":
            merges.append((log[-1], rows[0], others[0]))

    same, not_same = corrections.links(table)
    home = connected_groups(len(table), [same], not_same)
    for entry in (entry for entry, row, other in merges if home[row] != home[other]):
        entry["problem"] = "a not_same_as line keeps these listings apart. Delete either line."
    corrections.log = pd.DataFrame(log, columns=LOG_COLUMNS).astype({"source_row": "Int64"})
    return corrections


def is_corrected(homes: pd.DataFrame, name: str) -> np.ndarray:
    """Whether the user has set this column for each home, so that no check need doubt it."""
    fields = homes["corrected"].dropna()
    return homes.index.isin(fields.index[fields.str.contains(f"(?:^|, ){name}(?:,|$)")])


def _positions(pairs: list[tuple[int, int]], table: pd.DataFrame) -> Pairs:
    """Those pairs of which the table has both rows."""
    found = table.index.get_indexer(pd.Index(np.ravel(pairs))).reshape(-1, 2).T
    return found[:, (found >= 0).all(axis=0)]


def _lines(grid: Grid) -> pd.DataFrame:
    columns = {
        plain_name(header): pd.Series(cells, dtype="str").fillna("").str.strip()
        for header, cells in zip(grid.headers, grid.columns, strict=True)
    }
    if missing := [name for name in HEADERS if name not in columns and grid.headers]:
        raise UsageError(
            f"corrections: the file has no column '{missing[0]}'. "
            f"Its first line should be: {','.join(HEADERS)}"
        )
    lines = pd.DataFrame(columns, columns=HEADERS, dtype="str")
    # "250,000" without quotes would otherwise be read as 250.
    if grid.overlong_rows:
        raise UsageError(
            f"corrections: the line for '{lines['listing'][grid.overlong_rows[0]]}' has more "
            'cells than there are headers. Put a value with a comma in quotes, as in "250,000".'
        )
    # The report writes an apostrophe before a cell that a spreadsheet would take for a formula.
    lines = lines.replace(r"^'([=+@-])", r"\1", regex=True)
    return lines[(lines != "").any(axis=1)]


def _named_rows(name: str, rows_by_name: dict[str, list[int]], table: pd.DataFrame) -> list[int]:
    if name not in rows_by_name:
        raise _NotAppliedError(f"no listing has the link or reference '{name}'.")
    rows = rows_by_name[name]
    # Several exports may hold one advertisement, but two brokers may also share a reference.
    if len(rows) > 1 and len(set(advertisement_groups(with_link_codes(table.loc[rows])))) > 1:
        source, row = table.loc[rows[0], KEY]
        raise _NotAppliedError(
            f"'{name}' fits {len(rows)} different listings. Name one, as in {source}:{row}."
        )
    return rows


def _column(name: str, table: pd.DataFrame, market: MarketProfile) -> str:
    """The action or column that a field means. A header of the market's files will do."""
    known = [*ACTIONS, *(column for column in (*STANDARD, *market.extras) if column in table)]
    header, label = market.headers.get(plain_name(name)), field_of_name(name, market.country)
    for column in (name, plain_name(name), header and header.name, label and label.field):
        if column in known:
            return str(column)
    raise _NotAppliedError(f"'{name}' is not a field. {suggestion(name, known)}")


def _typed(column: str, text: str, market: MarketProfile) -> dict[str, object]:
    """Read a value as `clean` reads a cell, in the market's units. An empty one blanks a field."""
    cells = {column: text or None}
    if column in ("latitude", "longitude"):  # a coordinate is read only as one of a pair
        cells = {"latitude": "1", "longitude": "1"} | cells
    typed = type_source(pd.DataFrame([cells], dtype="str"), SourceLayout(), market)
    row = in_area_unit(typed.listings, market.area_unit).iloc[0]
    if text and pd.isna(row[column]):
        example = "dates as 2024-12-31" if column == "date" else "numbers as 1250.5"
        raise _NotAppliedError(f"'{text}' cannot be read as {column}. Write {example}.")
    currency = row["currency"] if column == "price" else None
    if market.currency and pd.notna(currency) and not share_a_sign(str(currency), market.currency):
        raise _NotAppliedError(f"the market's prices are in {market.currency}.")
    return {name: row[name] for name in (column, *_READ_WITH.get(column, ()))}
