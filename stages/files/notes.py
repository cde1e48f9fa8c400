"""What a file says outside its table: titles, sheets' names, and rows with a single cell."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stages.files.grid import Grid, text_column
from stages.parse import meanings
from stages.parse.field_names import PRICES, VAGUE, Label, field_of_name, fields_in
from stages.parse.vocabulary import look_up
from stages.spec.layout import HeaderUnits

_LONGEST_NOTE = 200  # characters
_MOST_WORDS_IN_A_HEADING = 4  # "Houses and flats sold"; a longer text is a notice
_MOST_NOTES = 5000  # beyond this, rows with one cell are the file's data
# As in "Prices in thousands of euros", "Sales 2024 (€000)", "EUR x 1,000" and "単位：万円".
_BEFORE_UNITS = re.compile(r"\b(?:in|en|em|w|v|i|в)\s|[(\[:：]|\s[x×]\s?(?=1)", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[)\];]|, | and | und | et | y | e ")


class _Section(NamedTuple):
    first_row: int
    deal: str | None = None
    property_type: str | None = None
    status: str | None = None


def single_cells(cells: list[pa.Array]) -> dict[int, str]:
    """The text of each row that has just one cell filled, by the row's number from 0."""
    if len(cells) < 3:  # in so narrow a table, such a row is a listing with a gap
        return {}
    is_filled = np.array([column.is_valid().to_numpy(zero_copy_only=False) for column in cells])
    rows = np.flatnonzero(is_filled.sum(axis=0, dtype=np.int16) == 1)
    if len(rows) > _MOST_NOTES:
        return {}
    columns = is_filled[:, rows].argmax(axis=0)
    return {
        int(row): cells[column][int(row)].as_py()[:_LONGEST_NOTE]
        for row, column in zip(rows, columns, strict=True)
    }


def section_columns(
    grid: Grid, cells: list[pa.Array], notes: dict[int, str], country: str | None
) -> dict[str, pa.Array]:
    """Columns for what headings such as "To let", "Plots" or "Sold" say of the rows below them."""
    headings = [
        (row, text)
        for row, text in sorted([*grid.sheets.items(), *notes.items()], key=lambda one: one[0])
        if len(text.split()) <= _MOST_WORDS_IN_A_HEADING and not any(map(str.isdecimal, text))
    ]
    title_deal = meanings.deal(" ".join(grid.titles)[:_LONGEST_NOTE], country)
    sections = [_Section(0, title_deal)]
    for row, text in headings:
        # "To let" lasts through the districts and types below it, but only to the sheet's end.
        earlier_deal = None if text == grid.sheets.get(row) else sections[-1].deal
        status = look_up(text, "status", country)
        sections.append(
            _Section(
                row,
                meanings.deal(text, country) or earlier_deal,
                text if look_up(text, "type", country) else None,
                text if status and status.meaning != "active" else None,
            )
        )
    starts, *stated = zip(*sections, strict=True)
    if not any(map(any, stated)):
        return {}
    count = len(cells[0])
    lengths = [max(0, min(end, count) - start) for start, end in pairwise([*starts, count])]
    filled = sum(column.is_valid().to_numpy(zero_copy_only=False).astype(int) for column in cells)
    # An empty row or a note must stay one.
    section = pa.array(np.repeat(np.arange(len(sections)), lengths), mask=filled < 2)
    headers = ("Deal (heading)", "Type (heading)", "Status (heading)")
    return {
        header: text_column(values).take(section)
        for header, values in zip(headers, stated, strict=True)
        if any(values)
    }


def units_in_notes(notes: list[str], country: str | None) -> dict[str, HeaderUnits]:
    """The units of "price" and "area", from a note such as "All prices in thousands of euros"."""
    found: dict[str, HeaderUnits] = {}
    for note in notes:
        is_about_prices = not fields_in(note, country).isdisjoint(PRICES)
        for phrase in _BEFORE_UNITS.split(note[:_LONGEST_NOTE])[1:]:
            money, size = (_as_units(field, phrase, country) for field in ("price", "area"))
            if size and size.unit and "lot_area" not in fields_in(note, country):
                found.setdefault("area", HeaderUnits(unit=size.unit))
            elif money and (money.scale > 1 or (money.unit and is_about_prices)):
                found.setdefault("price", HeaderUnits(unit=money.unit, scale=money.scale))
    return found


def _as_units(field: str, phrase: str, country: str | None) -> Label | None:
    """The label of a header of this field and phrase, if the phrase is nothing but units."""
    label = field_of_name(f"{field} {_CLAUSE_END.split(phrase)[0]}", country)
    return label if label and label.field == field and label.penalty < VAGUE else None
