"""Types the user's own columns: numbers, yes or no, or text."""

import pandas as pd

from stages.parse.cells import is_missing, read_cell, read_yes_no

_SAMPLE = 200
_NEARLY_ALL = 0.9


def kind_of(texts: pd.Series, country: str | None) -> str:
    filled = texts.dropna()
    sample = filled.iloc[:: max(1, len(filled) // _SAMPLE)].value_counts()
    counts = {text: n for text, n in sample.items() if not is_missing(text[:100])}

    def is_number(text: str) -> bool:
        is_code = len(text) > 1 and text.isdecimal() and (text[0] == "0" or len(text) > 15)
        return not is_code and read_cell("number", text, country).quantity is not None

    enough = _NEARLY_ALL * sum(counts.values())
    if sum(n for text, n in counts.items() if is_number(text)) > enough:
        return "number"
    # A third answer ("partly") makes it a category, however rare it is.
    if counts and all(read_yes_no(text[:100]) is not None for text in counts):
        answers = (text for text in filled.unique() if not is_missing(text[:100]))
        return "yes_no" if all(read_yes_no(text[:100]) is not None for text in answers) else "text"
    return "text"
