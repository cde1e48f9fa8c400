"""Digits and their marks: `1.250`, `1,250.5`, `1’250’000`, `12,34,567`."""

import re

MAX_DIGITS = 30

# The 1 of "4+1 131 m²" ends the count of rooms, and is no thousand of the area.
_NOT_IN_A_LAYOUT = r"(?<!\b\d\+)(?<!\b\d \+ )"
NUMBER = (
    r"\d+(?:[.,]\d+)?[eE][+-]?0?\d{1,2}(?![\dA-Za-z])"  # from `number_text`, or from a spreadsheet
    r"|\d{1,3}(?:[.,]\d{3})?'\d{3}(?:[.,]\d{3})+(?!\d)"  # in Latin America, ' marks millions
    rf"|{_NOT_IN_A_LAYOUT}\d{{1,3}}(?:[ ']\d{{3}})+(?!\d)(?:[.,]\d+)?"
    r"|\d+(?:[.,]\d+)*"
    r"|(?<![^\s(])\.\d+"
)
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{2,3}(?=\1))*[.,]\d{3}")  # also India's 12,34,567
# What `number_text` writes for a fraction. The group is the number without the marker.
MARKED_FRACTION = r"(-?\d+\.\d+)e0"


def number_text(value: float) -> str:
    """Text for a value that a workbook, JSON or Parquet stored as a number.

    Raw listings are text, and `1.250` is 1250 in some countries. The exponent in `1.25e0` marks
    the point as a decimal point everywhere.
    """
    if isinstance(value, int) or value.is_integer():
        return str(int(value))
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"


def without_marker(text: str) -> str:
    """The text as people would write it: `1.25` for `1.25e0`."""
    return re.sub(f"^{MARKED_FRACTION}$", r"\1", text)


def is_ambiguous(digits: str) -> bool:
    """Whether the one mark could either group thousands or start the decimals."""
    return _TWO_WAYS.fullmatch(digits) is not None


def decimal_mark(digits: str) -> str | None:
    """The decimal mark that this spelling proves its writer to use, if it proves one."""
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0 or "e" in digits.lower() or is_ambiguous(digits):
        return None
    mark = digits[last]
    is_grouping = digits.count(mark) > 1 or ("'" in digits and len(digits) - last == 4)
    return other_mark(mark) if is_grouping else mark


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def read_number(digits: str, decimal: str | None = None) -> float | None:
    """The value of a match of NUMBER. An ambiguous mark groups thousands unless it is `decimal`."""
    if len(digits) > MAX_DIGITS:
        return None
    if digits.isdecimal() or "e" in digits.lower():
        return float(digits.replace(",", "."))
    mark = decimal_mark(digits) or decimal
    whole, _, fraction = digits.partition(mark) if mark else (digits, "", "")
    is_grouped = ("." in whole or "," in whole) and "'" not in whole
    if (is_grouped and not _GROUPED.fullmatch(whole)) or "." in fraction or "," in fraction:
        return None
    whole = whole.replace(".", "").replace(",", "").replace(" ", "").replace("'", "")
    return float(f"0{whole}.{fraction}")
