"""Works out the one currency, deal and area unit of a market from what its listings state."""

import pandas as pd

from stages.normalize.prices import PER_YEAR
from stages.parse.countries import M2_PER_UNIT, country_defaults, least_per_dollar
from stages.parse.meanings import share_a_sign
from stages.parse.vectorized import map_distinct
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import Market

_OTHER_DEAL = {"sale": "rent", "rent": "sale"}
_RENT_GAP = 10  # a sale and a rent differ by far more than this factor
_CURRENCY_GAP = 2  # prices whose medians are closer than this factor may be in one currency
# In US dollars per m². Both are well below the medians of the cheapest markets.
_LOWEST_SALE, _LOWEST_RENT = 20, 0.3
# Where these currencies are used, rents are higher, and a lower price is a sale's in thousands.
_HIGH_RENT_CURRENCIES = (
    "USD", "EUR", "GBP", "CHF", "CAD", "AUD", "NZD", "SGD", "HKD", "SEK", "NOK", "DKK",
    "JPY", "KRW",
)  # fmt: skip
_LOWEST_HIGH_RENT = 3.5
_MODEST_SALE = 100  # a multiplier is suggested only if it brings the prices up to this
# What prices are counted in, where that is not thousands, millions and billions.
_MULTIPLIERS = {
    **dict.fromkeys(("CNY", "JPY", "KRW", "TWD"), (10**4, 10**8)),
    **dict.fromkeys(("INR", "PKR", "BDT", "NPR"), (10**5, 10**7)),
}
_FEWEST_FOR_A_LEVEL = 5  # homes
_SQUARE_METRES = (25, 250)  # no market's typical home has so few square feet


def with_implied_terms(
    listings: pd.DataFrame, source: pd.Series, market: Market, source_deal: str | None = None
) -> pd.DataFrame:
    """Give a currency and a deal to the rows that state none, by those of their own source."""
    terms = listings[["price", "currency", "deal", "_deal_in_title"]]
    if source_deal:  # the user's setting yields to a title only if the price bears the title out
        relative = terms["price"] / terms["price"][terms["deal"].isna()].median()
        is_unlike = (relative > _RENT_GAP) | (relative < 1 / _RENT_GAP)
        unstated = terms["_deal_in_title"].where(is_unlike).fillna(source_deal)
        terms = terms.assign(deal=terms["deal"].fillna(unstated))
    parts = [
        (_currencies(rows, market), _deals(rows, market.deal)) for _, rows in terms.groupby(source)
    ]
    currency, deal = map(pd.concat, zip(*parts, strict=True))
    return listings.assign(currency=currency, deal=deal)


def _currencies(listings: pd.DataFrame, market: Market) -> pd.Series:
    """Bare prices are in the market's currency, unless most of their source's state another."""
    price = listings["price"]
    currency = listings["currency"]
    implied = market.currency or country_defaults(market.country).currency
    stated = commonest(currency)
    if stated and market.currency and share_a_sign(stated, market.currency) and not market.country:
        # Without a country, "$" was read as the best-known dollar.
        currency = currency.replace(stated, market.currency)
    elif stated:
        is_usual = currency.notna().sum() >= price.notna().sum() / 2
        is_alike = _gap(price[currency == stated], price[currency.isna()]) < _CURRENCY_GAP
        implied = stated if is_usual or (is_alike and not implied) else implied
    return currency.fillna(implied) if implied else currency


def _deals(listings: pd.DataFrame, expected: str | None) -> pd.Series:
    """Give unmarked rows the deal whose prices theirs resemble. A price can overrule a title."""
    price, stated, titled = listings["price"], listings["deal"], listings["_deal_in_title"]
    deal = stated.fillna(titled)
    if deal.isna().all() or stated.notna().all():
        return deal
    level = {kind: price[deal == kind].median() for kind in _OTHER_DEAL}
    unmarked = price[deal.isna()].median()
    if titled.notna().any() and stated.isna().any():
        # "Ideal for rent" at the price of a home is a sale.
        sale_level = level["sale"] if (deal == "sale").any() else unmarked
        if (deal == "rent").sum() < len(deal) / 2:
            deal = deal.mask(stated.isna() & (titled == "rent") & (price > sale_level / _RENT_GAP))
            level["rent"] = price[deal == "rent"].median()
    if pd.notna(level["sale"]) and level["sale"] > _RENT_GAP * level["rent"]:
        # The source has both deals, so the geometric mean of their levels divides them.
        is_rent = price < (level["sale"] * level["rent"]) ** 0.5
        return deal.mask(deal.isna() & price.notna(), is_rent.map({True: "rent", False: "sale"}))
    usual = commonest(deal)
    if usual is None:
        return deal
    gap = unmarked / level[usual] if usual == "rent" else level[usual] / unmarked
    if gap > _RENT_GAP:
        usual = _OTHER_DEAL[usual]
    elif expected and deal.notna().mean() < 0.5:
        usual = expected
    return deal.mask(deal.isna() & price.notna(), usual)


def _gap(some: pd.Series, others: pd.Series) -> float:
    """The factor between the two medians, as a number of 1 or more."""
    ratio = some.median() / others.median()
    return max(ratio, 1 / ratio)


def commonest(values: pd.Series) -> str | None:
    counts = values.value_counts().sort_index()
    return str(counts.idxmax()) if len(counts) else None


def market_profile(listings: pd.DataFrame, market: Market) -> MarketProfile:
    """The market's currency, deal and units: as set, or else as most of these listings have."""
    priced = listings[["price", "deal", "currency", "_period"]]
    priced = priced[priced["price"].notna()] if priced["price"].notna().any() else priced
    deal = market.deal or commonest(priced["deal"])
    if not market.deal and deal == "rent":
        # Sources that never name their deal, at prices far above the rents, are selling.
        is_dear = priced["price"] > _RENT_GAP * priced["price"][priced["deal"] == "rent"].median()
        deal = commonest(priced["deal"].mask(priced["deal"].isna() & is_dear, "sale"))
    ours = priced[priced["deal"].isna() | (priced["deal"] == deal)]
    units = listings["_area_unit"].replace({"sqyd": "sqft", "acre": "sqft"}).dropna()
    stated_unit = commonest(units.where(units == "sqft", "m2"))
    return MarketProfile(
        country=market.country,
        currency=market.currency or _usual_currency(ours),
        area_unit=market.area_unit or _local_area_unit(listings, market.country) or stated_unit,
        deal=deal,
        rent_period=commonest(ours["_period"]) if deal == "rent" else None,
    )


def _local_area_unit(listings: pd.DataFrame, country: str | None) -> str | None:
    """The country's unit, unless most areas are bare numbers that only square metres explain."""
    areas = listings["area"].dropna()
    bare = areas[listings["_area_unit"].isna()]
    are_most_bare = len(bare) >= max(_FEWEST_FOR_A_LEVEL, len(areas) / 2)
    if country and are_most_bare and _SQUARE_METRES[0] <= bare.median() <= _SQUARE_METRES[1]:
        return "m2"
    return country_defaults(country).area_unit


def _usual_currency(listings: pd.DataFrame) -> str | None:
    """None if most prices name no currency and are unlike those that do."""
    price, currency = listings["price"], listings["currency"]
    usual = commonest(currency)
    is_rare = (currency == usual).sum() < currency.isna().sum()
    is_unlike = _gap(price[currency == usual], price[currency.isna()]) >= _CURRENCY_GAP
    return None if is_rare and is_unlike else usual


def implausible_price_level(listings: pd.DataFrame, market: Market) -> str | None:
    """What to tell the user, if the prices are too low for any home in their currency."""
    # An unknown unit is taken as square feet, which gives the higher price per m².
    usual_unit = market.area_unit or country_defaults(market.country).area_unit or "sqft"
    m2 = map_distinct(listings["_area_unit"].fillna(usual_unit), M2_PER_UNIT.get, "float64")
    per_m2 = listings["price"] / (listings["area"] * m2)
    if currency := commonest(listings["currency"]):
        per_m2 = per_m2[listings["currency"] == currency]
    # Rents by the night or the week are lower still.
    if per_m2.count() < _FEWEST_FOR_A_LEVEL or listings["_period"].notna().any():
        return None
    is_sale = (listings["deal"] == "sale") | (listings["price_kind"] == "sold")
    has_rents = (listings["deal"] == "rent").any()
    are_sales = (market.deal == "sale" or is_sale.mean() > 0.5) and not has_rents
    level = per_m2.median() / least_per_dollar(currency)
    if are_sales:
        lowest: float = _LOWEST_SALE
    elif currency in _HIGH_RENT_CURRENCIES and not has_rents and market.deal != "rent":
        lowest = _LOWEST_HIGH_RENT
    else:
        lowest = _LOWEST_RENT
    if level >= lowest:
        return None
    return _low_price_advice(listings["price"].median(), level, currency)


def _low_price_advice(typical: float, level: float, currency: str | None) -> str:
    """Only the fixes that would give a possible `level`, which is in dollars per m²."""
    usual = _MULTIPLIERS.get(currency or "", (10**3, 10**6, 10**9))
    multiplier = next((one for one in usual if level * one >= _MODEST_SALE), usual[-1])
    written = f"{typical:,.6g} {currency or ''}".strip()
    advice = (
        f"the typical price is {written}, too little for a home of this size. If it stands for "
        f"{typical * multiplier:,.0f}, add `price_multiplier: {multiplier}` under this source."
    )
    if level >= _LOWEST_RENT:
        advice += " If the prices are rents, add `deal: rent`."
    if level * least_per_dollar(currency) >= _MODEST_SALE:
        advice += " If they are in another currency, set `market.currency`."
    return advice


def in_rent_period(listings: pd.DataFrame, period: str | None) -> pd.Series:
    """The prices, with weekly and yearly rents brought to the period that most are given for."""
    if not period:
        return listings["price"]
    times = map_distinct(listings["_period"], PER_YEAR.get, "float64").fillna(PER_YEAR[period])
    return listings["price"] * (times / PER_YEAR[period])
