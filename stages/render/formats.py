"""Money and areas, written as their market writes them."""

import re
from math import floor, log10

import pandas as pd
from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.numbers import format_currency, format_decimal

from stages.spec.market_profile import MarketProfile

UNIT_SIGNS = {"m2": "m²", "sqft": "sq ft"}
MISSING = "–"
MILE_COUNTRIES = ("US", "GB")  # where road signs give miles
ESTIMATE_DIGITS = 3  # more would claim a precision that no estimate has
WHOLE_AREA_FROM = 200  # in any unit; the decimal of so large an area says little
# A number with English marks or a unit of area. Quoted text is matched only to be skipped.
QUOTE_OR_NUMBER = re.compile(
    r"""`[^`]*`|“[^”]*”|"[^"]*"|(?<!\w)'[^']*'"""
    r"|(?<![^\s(])(?P<number>[-+]?(\d{1,3}(,\d{3})+(\.\d+)?|\d+\.\d+|\d+(?= (m²|sq ft))))"
    r"(?![.,]?\w)"
)


def market_locale(country: str | None) -> Locale:
    """A locale with the country's number format, in a script that suits English text."""
    likely = get_global("likely_subtags").get(f"und_{country}", "en_Latn")
    language, script = likely.split("_")[:2]
    for candidate in [language] if script == "Latn" else ["en", language]:
        try:
            locale = Locale(candidate, country)
        except UnknownLocaleError:
            continue
        if locale.character_order == "left-to-right":
            return locale
    return Locale("en")


class Formats:
    def __init__(self, market: MarketProfile) -> None:
        self.locale = market_locale(market.country)
        self.deal = market.deal
        self.currency: str | None = market.currency
        self.unit = UNIT_SIGNS.get(market.area_unit or "", "")
        self.distance_unit = "mi" if market.country in MILE_COUNTRIES else "km"

    def for_browser(self) -> dict[str, str | None]:
        return {
            "locale": str(self.locale).replace("_", "-"),
            "currency": self.currency,
            "deal": self.deal,
            "unit": self.unit,
            "distance_unit": self.distance_unit,
        }

    def number(self, value: float | None, decimals: int = 0) -> str:
        if value is None or pd.isna(value):
            return MISSING
        rounded = round(float(value), decimals) + 0  # so that no zero has a minus sign
        return format_decimal(rounded, locale=self.locale, decimal_quantization=False)

    def money(self, amount: float | None, digits: int | None = None) -> str:
        """In whole units unless it is small. An estimate is given to only a few `digits`."""
        if amount is None or pd.isna(amount):
            return MISSING
        magnitude = floor(log10(abs(amount))) + 1 if amount else 1
        decimals = digits - magnitude if digits else max(0, 3 - magnitude)
        if not self.currency:
            return self.number(amount, decimals)
        amount = round(float(amount), decimals) + 0
        cents = "" if amount.is_integer() else ".00"
        pattern = self.locale.currency_formats["standard"].pattern.replace(".00", cents)
        text = format_currency(amount, self.currency, pattern, self.locale, currency_digits=False)
        return text.replace("-", "−")

    def estimate(self, amount: float | None) -> str:
        return self.money(amount, digits=ESTIMATE_DIGITS)

    def area(self, area: float | None) -> str:
        text = self.number(area, 0 if area and area >= WHOLE_AREA_FROM else 1)
        return f"{text}\xa0{self.unit}" if self.unit and text != MISSING else text

    def percent(self, value: float | None, decimals: int = 0, signed: bool = False) -> str:
        if value is None or pd.isna(value):
            return MISSING
        sign = "+" if signed and round(value, decimals) > 0 else ""
        return f"{sign}{self.fixed(value, decimals)}%"

    def fixed(self, value: float | None, decimals: int) -> str:
        if value is None or pd.isna(value):
            return MISSING
        pattern = f"#,##0.{'0' * decimals}".rstrip(".")
        text = format_decimal(round(float(value), decimals) + 0, pattern, self.locale)
        return text.replace("-", "−")

    def localized(self, sentence: str) -> str:
        """Rewrite the numbers in a sentence from an earlier stage, which uses English marks."""

        def rewrite(match: re.Match[str]) -> str:
            if not match["number"]:
                return match[0]
            decimals = len(match[0].partition(".")[2])
            sign = "+" if match[0].startswith("+") else ""
            return sign + self.fixed(float(match[0].replace(",", "")), decimals)

        return QUOTE_OR_NUMBER.sub(rewrite, sentence)

    @staticmethod
    def day(day: object) -> str:
        if day is None or pd.isna(day):
            return MISSING
        moment = pd.Timestamp(str(day)[:10])
        return f"{moment.day} {moment.month_name()[:3]} {moment.year}"
