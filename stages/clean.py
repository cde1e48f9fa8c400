"""Turns raw text into one market of typed listings, and accounts for every row and value.

Only the impossible, repeats and other markets are rejected. What is merely implausible is left
to `remove_outliers`, which judges it against this market.
"""

import logging
from collections.abc import Iterator

import msgspec
import pandas as pd
from msgspec.structs import replace

from stages.dedupe.duplicates import find_repeats
from stages.dedupe.linkage import home_ids
from stages.files.headers import plain_name
from stages.history.timeline import timeline, with_prices
from stages.normalize import market as markets
from stages.normalize.amounts import AMBIGUOUS
from stages.normalize.junk_rows import not_listings
from stages.normalize.listings import (
    Typed,
    extra_kinds,
    in_area_unit,
    type_source,
    without_working_columns,
)
from stages.parse.meanings import HOMES
from stages.parse.vectorized import map_distinct
from stages.parse.vocabulary import squeeze
from stages.spec.columns import HISTORY_DATES, KEY, LAPSED, RESERVED
from stages.spec.errors import FairAskError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import KnownHeader, MarketProfile
from stages.spec.settings import CleanSettings, Market
from stages.spec.stage import Outputs

log = logging.getLogger(__name__)

_MANY_FILES = 10
_MANY_BLANKED = 0.2  # of a source's prices or areas

Rule = tuple[pd.Series, str | pd.Series]  # which rows go, and why


def clean(
    listings: pd.DataFrame,
    sources: dict[str, SourceLayout],
    first_read: pd.DataFrame,
    events: pd.DataFrame,
    settings: CleanSettings,
    market: Market,
) -> Outputs:
    raw = listings.reset_index(drop=True)
    is_lapsed = raw.pop(LAPSED).notna() if LAPSED in raw else pd.Series(False, raw.index)
    if raw.empty:
        raise FairAskError("There are no listings to clean: the sources gave none.")
    extras = extra_kinds(raw, market.country)
    table, blanked, conventions, warnings = _type(raw, sources, market, extras)

    # Judged by the first day's listings, so that a refresh never turns the market into another.
    founding = table[table["first_seen"].isna()]
    if len(first_read):
        first = _type(first_read.reset_index(drop=True), sources, market, {}).listings
        founding = pd.concat([founding, first], ignore_index=True)
    terms = markets.settle(founding if len(founding) else table, market)
    table = in_area_unit(table, terms.area_unit)
    table["price"] = markets.in_rent_period(table, terms.rent_period)
    events = with_prices(events, table, sources, terms)

    reason = pd.Series(None, table.index, "str")
    for rejects, why in (*not_listings(raw, table), *_other_markets(table, terms)):
        reason = reason.mask(rejects & reason.isna(), why)
    reason = reason.fillna(find_repeats(table, reason.isna()))
    for rejects, why in _filters(table, settings):
        reason = reason.mask(rejects & reason.isna(), why)

    kept = table[reason.isna()].assign(currency=terms.currency, deal=terms.deal)
    kept = kept.astype({"currency": "str", "deal": "str"}).copy()  # or pandas warns of fragments
    kept["home_id"] = home_ids(kept, events)
    # Lapsed listings go only now, since their events are told as those of their homes.
    changes, spells = timeline(kept, events)
    reason = reason.mask(is_lapsed & reason.isna(), "not seen for a year")
    _tell_rejections(reason)
    kept = kept[~is_lapsed[kept.index]]
    kept["status"] = kept["status"].mask(_sold_since(kept), "sold")
    blanked = blanked[reason.isna().to_numpy()[blanked["row"].to_numpy(int)]]
    for warning in warnings:
        log.warning(warning)
    kept = without_working_columns(kept).reset_index(drop=True)
    extras = {name: extras.get(name, "number") for name in kept if name not in RESERVED}
    profile = replace(
        terms, warnings=warnings, extras=extras, headers=_headers(sources), conventions=conventions
    )
    return {
        "listings.parquet": kept,
        "rejected.csv": _rejected(raw, reason.dropna()),
        "blanked.csv": _traced(blanked, raw),
        "market.json": profile,
        "changes.parquet": changes,
        "spells.parquet": spells,
    }


def _type(
    raw: pd.DataFrame, sources: dict[str, SourceLayout], market: Market, extras: dict[str, str]
) -> Typed:
    """Each source is read by itself, since each has its own way to write numbers and dates."""
    tables, blanked, warnings = [], [], []
    conventions: dict[str, str | bool] = {}
    for _, rows in raw.groupby(_writers(raw["source"], sources), sort=True):
        name, *others = sorted(rows["source"].unique())
        layout = sources.get(name, SourceLayout())
        typed = type_source(rows, layout, MarketProfile(country=market.country, extras=extras))
        tables.append(markets.with_implied_terms(typed.listings, rows["source"], market))
        blanked.append(typed.blanked)
        conventions |= typed.conventions
        name += f" and {len(others):,} more" if others else ""
        doubts = *layout.notes, *typed.doubts, *_unread(typed, name)
        warnings += [f"{name}: {doubt}" for doubt in doubts]
    table = pd.concat(tables).sort_index()
    table[KEY] = raw[KEY]
    for name in HISTORY_DATES:
        table[name] = map_distinct(raw[name], str, "datetime64[us]")
    table["date"] = table["date"].fillna(table["priced_on"])
    return Typed(table, pd.concat(blanked, ignore_index=True), conventions, warnings)


def _writers(source: pd.Series, layouts: dict[str, SourceLayout]) -> pd.Series:
    """Many files with one layout are one program's, and are read together under one name."""
    alike: dict[bytes, list[str]] = {}
    for name, layout in sorted(layouts.items()):
        if layout.columns:
            alike.setdefault(msgspec.json.encode(layout, order="sorted"), []).append(name)
    first = {
        name: names[0] for names in alike.values() if len(names) > _MANY_FILES for name in names
    }
    return map_distinct(source, lambda name: first.get(name, name))


def _other_markets(table: pd.DataFrame, terms: MarketProfile) -> Iterator[Rule]:
    kind, deal, currency = table["_kind"], table["deal"], table["currency"]
    yield kind.notna() & ~kind.isin(HOMES), "not a home: " + kind
    yield deal.notna() & (deal != terms.deal), "other deal: " + deal
    is_foreign = currency.notna() & (currency != terms.currency) & table["price"].notna()
    yield is_foreign, "other currency: " + currency


def _filters(table: pd.DataFrame, settings: CleanSettings) -> Iterator[Rule]:
    for name in ("property_type", "city"):
        if setting := getattr(settings, name):
            listed = [setting] if isinstance(setting, str) else setting
            is_wanted = map_distinct(table[name], squeeze).isin(list(map(squeeze, listed)))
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
    last_sale = sales.groupby("home_id")["date"].max().reindex(kept["home_id"]).to_numpy()
    return is_offer & (kept["date"] <= last_sale)


def _tell_rejections(reason: pd.Series) -> None:
    counts = reason.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    summary = "; ".join(f"{count:,} {why}" for why, count in counts.items())
    if reason.notna().all():
        raise FairAskError(
            f"Every listing was set aside ({summary}). Check `market:` and the settings of `clean`."
        )
    if summary:
        log.info("set aside: %s", summary)


def _unread(typed: Typed, source: str) -> Iterator[str]:
    """Warnings of what was blanked for doubt. Many prices or areas in doubt stop the run."""
    for (column, reason), rows in typed.blanked.groupby(["column", "reason"]):
        is_grave = column in ("price", "area") and len(rows) > _MANY_BLANKED * len(typed.listings)
        example = rows["text"].iloc[0][:40]
        if reason == AMBIGUOUS:
            doubt = f"{column} '{example}' {AMBIGUOUS}"
            fix = "Set market.country, or write numbers as 1250 and dates as 2024-12-31."
            if is_grave:
                raise UsageError(f"{source}: {doubt}. {fix}")
            yield f"{doubt}, so {len(rows):,} such values were left blank. {fix}"
        elif reason == "unreadable" and is_grave:
            yield (
                f"{len(rows):,} values of {column} could not be read, such as '{example}'. "
                "They are listed in clean/blanked.csv."
            )


def _headers(sources: dict[str, SourceLayout]) -> dict[str, KnownHeader]:
    """What each header of the market's files stood for, so that `predict` accepts it too."""
    return {
        plain_name(header): KnownHeader(name, layout.units_of(name))
        for _, layout in sorted(sources.items())
        for name, header in {**layout.extras, **layout.columns}.items()
        if [*layout.columns.values()].count(header) < 2  # not a title that also gives the area
    }


def _rejected(raw: pd.DataFrame, reason: pd.Series) -> pd.DataFrame:
    shown = raw.reindex(index=reason.index, columns=["id", "url", "title", "price", "area"])
    origin = raw.loc[reason.index, KEY]
    return pd.concat([origin, reason.rename("reason"), shown.astype("str")], axis=1)


def _traced(blanked: pd.DataFrame, raw: pd.DataFrame) -> pd.DataFrame:
    ordered = blanked.sort_values("row", kind="stable").reset_index(drop=True)
    origin = raw[KEY].take(ordered["row"].to_numpy(int))
    return origin.reset_index(drop=True).join(ordered[["column", "text", "reason"]].astype("str"))
