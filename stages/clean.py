"""Turns raw text into one market of typed listings, and accounts for every row and value.

Only the impossible, repeats and other markets are rejected. What is merely implausible is left
to `remove_outliers`, which judges it against this market.
"""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd
from msgspec.structs import replace

from stages.checks.corrections import Corrections, read_corrections
from stages.dedupe.duplicates import find_repeats, with_link_codes
from stages.dedupe.linkage import link_homes
from stages.files.grid import Grid
from stages.history.timeline import Timeline, timeline, with_prices
from stages.normalize import market as markets
from stages.normalize.junk_rows import not_listings
from stages.normalize.listings import (
    extra_kinds,
    in_area_unit,
    type_source,
    without_working_columns,
)
from stages.normalize.sources import known_headers, type_sources
from stages.parse.meanings import HOMES
from stages.parse.vectorized import map_distinct
from stages.parse.vocabulary import match_key
from stages.spec.columns import KEY, LAPSED, PAGE_FIGURES, RESERVED
from stages.spec.errors import FairAskError
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import CleanSettings, Market
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)

FEWEST_RENTALS = 20  # homes with a rent; a rent model fitted to fewer would mislead

Rule = tuple[pd.Series, str | pd.Series]  # which rows are rejected, and why


class Rows(NamedTuple):
    """Every scraped row, typed and corrected, before the sales and the rents are told apart."""

    table: pd.DataFrame
    rejection: pd.Series  # why a row belongs to no market
    is_lapsed: pd.Series
    events: pd.DataFrame
    sources: dict[str, SourceLayout]
    corrections: Corrections


class Prepared(NamedTuple):
    """The listings of one deal."""

    listings: pd.DataFrame
    rejection: pd.Series  # for each scraped row, why it is not among them
    history: Timeline


def clean(
    listings: pd.DataFrame,
    sources: dict[str, SourceLayout],
    first_read: pd.DataFrame,
    events: pd.DataFrame,
    settings: CleanSettings,
    market: Market,
    corrections: Grid | None = None,
) -> Outputs:
    raw = listings.reset_index(drop=True)
    is_lapsed = raw.pop(LAPSED).notna() if LAPSED in raw else pd.Series(False, raw.index)
    if raw.empty:
        raise FairAskError("There are no listings to clean: the sources gave none.")
    extras = extra_kinds(raw, market.country)
    table, blanked, conventions, warnings = type_sources(raw, sources, market, extras)
    profile = markets.market_profile(_first_listings(table, first_read, sources, market), market)
    profile = replace(profile, extras=extras, headers=known_headers(sources))
    table = _with_page_figures(in_area_unit(table, profile.area_unit), raw, sources, profile)
    corrected = read_corrections(corrections, table, profile)
    table = with_link_codes(corrected.applied_to(table))

    rules = [(corrected.ignores(table), "ignored by a correction"), *not_listings(raw, table)]
    rejection = _with_rules(pd.Series(None, table.index, "str"), rules)
    rows = Rows(table, rejection, is_lapsed, events, sources, corrected)
    kept, rejection, history = _prepare(rows, profile, settings)
    _log_rejections(rejection)

    warnings += corrected.warnings()
    for warning in warnings:
        log.warning(warning)
    extras = {name: extras.get(name, "number") for name in kept if name not in RESERVED}
    profile = replace(profile, extras=extras, conventions=conventions)
    rentals, rent_profile = _rentals(rows, profile, settings)
    return {
        "listings.parquet": kept,
        "rejected.csv": _rejected(raw, rejection.dropna()),
        "blanked.csv": _blanked_in_kept_rows(blanked, raw, rejection),
        "market.json": replace(profile, warnings=warnings),
        "changes.parquet": history.changes,
        "spells.parquet": history.spells,
        "corrections.csv": corrected.log,
        "rent_listings.parquet": rentals.listings if rentals else kept[:0],
        "rent_changes.parquet": rentals.history.changes if rentals else history.changes[:0],
        "rent_market.json": rent_profile,
    }


def _first_listings(
    table: pd.DataFrame, first_read: pd.DataFrame, sources: dict[str, SourceLayout], market: Market
) -> pd.DataFrame:
    """The listings as first read. They set the currency and the deal, so no refresh can."""
    first = table[table["first_seen"].isna()]
    if len(first_read):
        from_sites = type_sources(first_read.reset_index(drop=True), sources, market, {}).listings
        first = pd.concat([first, from_sites], ignore_index=True)
    return first if len(first) else table


def _with_page_figures(
    table: pd.DataFrame, raw: pd.DataFrame, sources: dict[str, SourceLayout], market: MarketProfile
) -> pd.DataFrame:
    """Add the price and area from each listing's own page, typed as those of its card were."""
    names = {page: name for name, page in PAGE_FIGURES.items() if page in raw}
    stated = raw[list(names)].dropna(how="all").rename(columns=names)
    figures = []
    for source, rows in stated.groupby(raw["source"]):
        typed = type_source(rows, sources[str(source)], MarketProfile(country=market.country))
        own = in_area_unit(typed.listings, market.area_unit)
        is_foreign = own["currency"].notna() & (own["currency"] != market.currency)
        own["price"] = markets.in_rent_period(own, market.rent_period).mask(is_foreign)
        figures.append(own[list(PAGE_FIGURES)].rename(columns=PAGE_FIGURES))
    return table.join(pd.concat(figures)) if figures else table


def _prepare(rows: Rows, market: MarketProfile, settings: CleanSettings) -> Prepared:
    """Select the listings of one deal and currency, drop repeats, and link the rest into homes."""
    table = rows.table.assign(price=markets.in_rent_period(rows.table, market.rent_period))
    events = with_prices(rows.events, table, rows.sources, market)
    events = rows.corrections.applied_to_events(events, table)

    rejection = _with_rules(rows.rejection, _other_markets(table, market))
    may_be_repeat = rejection.isna() & ~rows.corrections.keeps_apart(table)
    rejection = rejection.fillna(find_repeats(table, may_be_repeat))
    rejection = _with_rules(rejection, _filters(table, settings))

    kept = table[rejection.isna()]
    homes = link_homes(kept, events, *rows.corrections.links(kept))
    kept = without_working_columns(pd.concat([kept, homes], axis=1))
    # Lapsed listings are dropped only now, because their events belong to their homes' history.
    history = timeline(kept, events)
    rejection = _with_rules(rejection, [(rows.is_lapsed, "not seen for a year")])
    kept = kept[~rows.is_lapsed[kept.index]]
    status = kept["status"].mask(_sold_since(kept), "sold")
    kept = kept.assign(status=status, currency=market.currency, deal=market.deal)
    kept = kept.astype({"currency": "str", "deal": "str"})
    return Prepared(kept.reset_index(drop=True), rejection, history)


def _rentals(
    rows: Rows, market: MarketProfile, settings: CleanSettings
) -> tuple[Prepared | None, MarketProfile]:
    """The monthly rents found in a market of sales, if there are enough to learn from."""
    rent_market = replace(market, deal="rent", rent_period="month")
    is_rent = rows.table["deal"] == "rent"
    if market.deal == "rent" or is_rent.sum() < FEWEST_RENTALS:
        return None, rent_market
    rows = rows._replace(table=rows.table[is_rent], rejection=rows.rejection[is_rent])
    any_price = replace(settings, price=CleanSettings().price)  # the bounds are for sale prices
    prepared = _prepare(rows, rent_market, any_price)
    rentals = prepared.listings
    usable = rentals[rentals["price"].notna() & rentals["caveat"].isna()]
    if usable["home_group"].nunique() < FEWEST_RENTALS:
        return None, rent_market
    log.info(f"{len(rentals):,} of the rents are kept in rent_listings.parquet, for yields")
    return prepared, rent_market


def _with_rules(rejection: pd.Series, rules: Iterable[Rule]) -> pd.Series:
    """Give each row that has no reason yet that of the first rule which rejects it."""
    for rejects, why in rules:
        rejection = rejection.mask(rejection.isna() & rejects, why)
    return rejection


def _other_markets(table: pd.DataFrame, market: MarketProfile) -> Iterator[Rule]:
    kind, deal, currency = table["_kind"], table["deal"], table["currency"]
    yield kind.notna() & ~kind.isin(HOMES), "not a home: " + kind
    yield deal.notna() & (deal != market.deal), "other deal: " + deal
    is_foreign = currency.notna() & (currency != market.currency) & table["price"].notna()
    yield is_foreign, "other currency: " + currency


def _filters(table: pd.DataFrame, settings: CleanSettings) -> Iterator[Rule]:
    for name in ("property_type", "city"):
        if setting := getattr(settings, name):
            listed = [setting] if isinstance(setting, str) else setting
            is_wanted = map_distinct(table[name], match_key).isin(list(map(match_key, listed)))
            if name == "property_type":  # "apartment" also asks for "Wohnung" and "Condo"
                is_wanted |= table["_kind"].isin([text.lower() for text in listed])
            yield ~is_wanted, f"filtered out: {name}"
    for name in ("price", "area"):
        bounds = getattr(settings, name)
        if bounds.min is not None:
            yield table[name] < bounds.min, f"filtered out: {name}"
        if bounds.max is not None:
            yield table[name] > bounds.max, f"filtered out: {name}"


def _sold_since(kept: pd.DataFrame) -> pd.Series:
    """Offers whose home another row shows to have been sold afterwards."""
    is_offer = (kept["price_kind"] == "asking") & kept["date"].notna()
    sales = kept.loc[(kept["price_kind"] == "sold") & is_offer.any(), ["home_id", "date"]]
    if sales.empty:
        return pd.Series(False, kept.index)
    last_sale = sales.groupby("home_id")["date"].max().reindex(kept["home_id"]).to_numpy()
    return is_offer & (kept["date"] <= last_sale)


def _log_rejections(rejection: pd.Series) -> None:
    counts = rejection.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    summary = "; ".join(f"{count:,} {why}" for why, count in counts.items())
    if rejection.notna().all():
        raise FairAskError(
            f"Every listing was set aside ({summary}). Check `market:` and the settings of `clean`."
        )
    if summary:
        log.info("set aside: %s", summary)


def _rejected(raw: pd.DataFrame, reason: pd.Series) -> pd.DataFrame:
    shown = raw.reindex(index=reason.index, columns=["id", "url", "title", "price", "area"])
    origin = raw.loc[reason.index, KEY]
    return pd.concat([origin, reason.rename("reason"), shown.astype("str")], axis=1)


def _blanked_in_kept_rows(
    blanked: pd.DataFrame, raw: pd.DataFrame, rejection: pd.Series
) -> pd.DataFrame:
    is_kept = rejection.isna().to_numpy()[blanked["row"].to_numpy(int)]
    ordered = blanked[is_kept].sort_values("row", kind="stable").reset_index(drop=True)
    origin = raw[KEY].take(ordered["row"].to_numpy(int))
    return origin.reset_index(drop=True).join(ordered[["column", "text", "reason"]].astype("str"))
