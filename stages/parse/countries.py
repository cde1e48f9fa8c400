"""Each country's currency, decimal mark, date order and area unit, and converting areas."""

from functools import cache
from typing import NamedTuple

KM_PER_DEGREE = 111.2  # of latitude, and of longitude at the equator
M2_PER_UNIT = {
    "m2": 1.0,
    "sqft": 0.09290304,
    "sqyd": 0.83612736,
    "acre": 4046.8564224,
    "hectare": 10_000.0,
    "tsubo": 400 / 121,
    "wa": 4.0,
    "guntha": 101.17141056,
    "marla": 25.29285264,
    "kanal": 505.8570528,
}
_SQUARE_FEET = {"US", "CA", "GB", "IN", "PK", "BD", "LK", "AE", "SG", "HK", "MY"}
# Units of a currency that a US dollar buys, rounded far down: enough to judge a price's scale.
_PER_DOLLAR = {
    0.02: "CLF",
    0.7: "USD EUR GBP CHF CAD AUD NZD SGD",
    3: "BRL PLN RON ILS AED SAR QAR MYR PEN TRY",
    5: "CNY SEK NOK DKK HKD ZAR MAD ARS EGP",
    20: "CZK MXN TWD THB UAH UYU",
    50: "INR RUB PHP BDT DOP",
    100: "JPY PKR LKR NPR KES ISK RSD DZD",
    300: "HUF KZT NGN AMD CRC CLP",
    1000: "KRW COP TZS UGX PYG",
    10_000: "IDR VND",
}


class CountryDefaults(NamedTuple):
    currency: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    area_unit: str | None = None


@cache
def country_defaults(country: str | None) -> CountryDefaults:
    if not country:
        return CountryDefaults()
    from babel import Locale, UnknownLocaleError, numbers

    currency = next(iter(numbers.get_territory_currencies(country)), None)
    area_unit = "sqft" if country in _SQUARE_FEET else "m2"
    try:
        locale = Locale.parse(f"und_{country}")
    except (UnknownLocaleError, ValueError):
        return CountryDefaults(currency, area_unit=area_unit)
    short_date = locale.date_formats["short"].pattern
    # A country that writes the year first has no custom for dates that end with it.
    day_first = None if short_date.startswith("y") else short_date.startswith("d")
    return CountryDefaults(currency, numbers.get_decimal_symbol(locale), day_first, area_unit)


def least_per_dollar(currency: str | None) -> float:
    """A lower bound on the exchange rate. The dearest currencies are worth about three dollars."""
    return next((rate for rate, codes in _PER_DOLLAR.items() if currency in codes.split()), 0.3)


def convert_area(value: float, unit: str | None, to: str | None) -> float:
    """An area in another unit. Where either unit is unknown, it stays a plain number."""
    if not unit or not to or unit == to:
        return value
    return value * M2_PER_UNIT[unit] / M2_PER_UNIT[to]
