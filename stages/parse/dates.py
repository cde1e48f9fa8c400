"""Dates as exports write them: `2024-03-04`, `4.3.24`, `March-4-2025`, `20141013T000000`."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import PurePath

from stages.parse.numbers import without_marker
from stages.parse.vocabulary import fold, mentions, words

MAX_LENGTH = 100
_CLOCK = re.compile(r"(?:t|\b)\d\d?:\d\d[\d:.]*(?: ?[+-]\d\d:?\d\d)?|(?<=\d{8})t\d+z?")
_PARTS = re.compile(r"\d+|[^\W\d_]+")
_QUARTER = re.compile(r"[Qq][1-4]\b")
_MONTH_AND_YEAR = re.compile(r"[^\W\d_]{3}-\d\d")  # "Jan-24", Excel's format mmm-yy
_SPREADSHEET_DAYS = range(20_000, 60_000)  # 1954 to 2064, counted from its day zero

# The years that are read, and what makes them Gregorian. The ranges cannot be confused.
_CALENDARS = (
    (range(1801, 2200), 0),
    (range(100, 150), 1911),  # Minguo, in Taiwan
    (range(2500, 2650), -543),  # Buddhist, in Thailand
)


def read_date(text: str, day_first: bool = True, country: str | None = None) -> date | None:
    """`day_first` decides only what the text leaves open. A month alone means its first day."""
    numbers, month = _parts(text, country)
    try:
        if len(numbers) == 2 and _names_a_quarter(text, country):
            quarter, year = sorted(numbers, key=len)
            return date(_year(year), 3 * int(quarter) - 2, 1)
        if month and _MONTH_AND_YEAR.fullmatch(text):
            return date(_year(numbers[0]), month, 1)
        if month:
            return _with_named_month(numbers, month)
        if len(numbers) == 1:
            return _from_one_number(numbers[0])
        return _from_numbers(numbers, day_first)
    except (ValueError, OverflowError):
        return None


def read_month(text: str, country: str | None = None) -> int | None:
    """1 to 12, from a month's number or name."""
    numbers, month = _parts(text.removesuffix(".0"), country)
    if len(numbers) == 1 and not month and len(numbers[0]) <= 2:
        return int(numbers[0]) if 1 <= int(numbers[0]) <= 12 else None
    return None if numbers else month


def day_order(text: str) -> str | None:
    """Which a date in figures puts first: "day", "month", or "either" if it could be both."""
    numbers, month = _parts(text, None)
    if month or len(numbers) != 3 or max(map(len, numbers[:2])) > 2:
        return None
    first, second = int(numbers[0]), int(numbers[1])
    if first == second or min(first, second) > 12:
        return None
    if first > 12 or (second <= 12 and text.count(".") >= 2):  # nobody writes month.day.year
        return "day"
    return "month" if second > 12 else "either"


def _names_a_quarter(text: str, country: str | None) -> bool:
    periods = (period for period, _ in mentions(text, "period", country))
    return bool(_QUARTER.search(text)) or "quarter" in periods


@cache
def _month_stems(country: str | None) -> dict[str, int]:
    return {fold(word.text): int(word.meaning) for word in reversed(words("month", country))}


def _parts(text: str, country: str | None) -> tuple[list[str], int | None]:
    if len(text) > MAX_LENGTH:
        return [], None
    parts = _PARTS.findall(_CLOCK.sub("", fold(without_marker(text))))
    stems = _month_stems(country)
    months = [
        next((stems[part[:n]] for n in range(len(part), 2, -1) if part[:n] in stems), None)
        for part in parts
        if not part.isdecimal()
    ]
    # The last, since a weekday comes first and may look like a month: "mardi 4 juin".
    month = next(filter(None, reversed(months)), None)
    return [part for part in parts if part.isdecimal()], month


def _year(digits: str) -> int:
    if len(digits) == 2:  # as POSIX strptime reads %y
        return int(digits) + (2000 if int(digits) < 69 else 1900)
    for years, offset in _CALENDARS:
        if int(digits) in years:
            return int(digits) + offset
    raise ValueError(digits)


def _with_named_month(numbers: list[str], month: int) -> date | None:
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return date(_year(numbers[0]), month, 1)
    day, year = sorted(numbers, key=len)
    return date(_year(year), month, int(day))


def _from_one_number(digits: str) -> date | None:
    if len(digits) in (4, 6, 8):
        return date(_year(digits[:4]), int(digits[4:6] or 1), int(digits[6:] or 1))
    if len(digits) == 7:
        return date(_year(digits[:3]), int(digits[3:5]), int(digits[5:]))
    if len(digits) in (10, 13):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(digits[:10]), UTC).date()
    if int(digits) in _SPREADSHEET_DAYS:
        return date(1899, 12, 30) + timedelta(int(digits))
    return None


def _from_numbers(numbers: list[str], day_first: bool) -> date | None:
    if len(numbers) == 2:
        month, year = sorted(numbers, key=len)
        if len(month) == 5 or len(year) > 4:  # a spreadsheet's day number, with a time of day
            return _from_one_number(numbers[0])
        return date(_year(year), int(month), 1) if len(year) == 4 else None
    first, second, third = numbers
    if len(first) > 2:
        return date(_year(first), int(second), int(third))
    day, month_number = int(first), int(second)
    if month_number > 12 or (day <= 12 and not day_first):
        day, month_number = month_number, day
    return date(_year(third), month_number, day)


def date_in_name(source: str) -> date | None:
    """The day or month in a file's name, such as `export-2024-03-04.csv`."""
    stamp = re.search(r"20\d\d[-_]?[01]\d([-_]?[0-3]\d)?", PurePath(source).name)
    return read_date(re.sub(r"\D", "", stamp[0])) if stamp else None
