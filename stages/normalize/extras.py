"""Tells whether one of the user's own columns holds numbers or text."""

from collections import Counter

import pandas as pd

from stages.parse.cells import is_missing, read_cell

_SAMPLE = 300  # cells
_FLOAT_DIGITS = 15
_NEARLY_ALL = 0.9  # of the cells must be figures, if some are words


def kind_of(texts: pd.Series, country: str | None) -> str:
    """Either "number", which includes yes and no, or "text"."""
    filled = texts.dropna()
    sample = filled.iloc[:: max(1, len(filled) // _SAMPLE)].value_counts()
    forms: Counter[str] = Counter()
    for text, count in sample.items():
        if not is_missing(text[:100]):
            forms[_form(text, country)] += count
    units = forms.keys() - {"answer", "word", "code", ""}
    if len(units) > 1 or forms["code"]:  # "350 m" and "1.2 km" are not on one scale
        return "text"
    # Beside yes and no, a third answer makes a category, however rare it is.
    figures = forms.total() - forms["word"] - forms["answer"]
    return "number" if not forms["word"] or figures > _NEARLY_ALL * forms.total() else "text"


def _form(text: str, country: str | None) -> str:
    """One of "code", "word" and "answer" (yes or no); or, for a number, its unit."""
    # A float would lose a leading zero, and any digits after the fifteenth.
    if len(text) > 1 and text.isdecimal() and (text[0] == "0" or len(text) > _FLOAT_DIGITS):
        return "code"
    number = read_cell("number", text, country).quantity
    if number is None:
        return "word"
    if not number.digits:
        return "answer"
    return number.unit or text[number.end :].strip(" .s+")  # "mins." is the unit "min"
