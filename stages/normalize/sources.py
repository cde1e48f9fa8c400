"""Types the rows of all sources as one table, each source by its own conventions."""

from collections.abc import Iterator

import msgspec
import pandas as pd

from stages.normalize.amounts import AMBIGUOUS
from stages.normalize.listings import TypedListings, type_source
from stages.normalize.locations import with_districts_recognised
from stages.normalize.market import implausible_price_level, with_implied_terms
from stages.parse.field_names import plain_name
from stages.parse.vectorized import map_distinct
from stages.spec.columns import HISTORY_DATES, KEY
from stages.spec.errors import UsageError
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import KnownHeader, MarketProfile
from stages.spec.settings import Market

_MANY_FILES = 10  # more files than this with one layout are taken for one program's exports
_MANY_BLANKED = 0.2  # share of a source's prices or areas that is too large to lose silently


def type_sources(
    raw: pd.DataFrame, sources: dict[str, SourceLayout], market: Market, extras: dict[str, str]
) -> TypedListings:
    """Each source is read by itself, since each has its own way to write numbers and dates."""
    tables, blanked, warnings = [], [], []
    conventions: dict[str, str | bool] = {}
    for _, rows in raw.groupby(_read_together(raw["source"], sources), sort=True):
        name, *others = sorted(rows["source"].unique())
        layout = sources.get(name, SourceLayout())
        typed = type_source(rows, layout, MarketProfile(country=market.country, extras=extras))
        tables.append(with_implied_terms(typed.listings, rows["source"], market, layout.deal))
        blanked.append(typed.blanked)
        conventions |= typed.conventions
        name += f" and {len(others):,} more" if others else ""
        notes = *layout.notes, *typed.warnings, *_blanking_warnings(typed, name)
        warnings += [f"{name}: {note}" for note in notes]
    table = with_districts_recognised(pd.concat(tables).sort_index())
    if "hide_estimate" in table:  # empty for the sources that have no such flag
        table["hide_estimate"] = table["hide_estimate"].eq(True)
    is_unscaled_file = all(
        layout.kind == "file" and layout.price_multiplier == 1 for layout in sources.values()
    )
    if is_unscaled_file and (problem := implausible_price_level(table, market)):
        raise UsageError(f"{raw['source'].iloc[0]}: {problem}")
    table[KEY] = raw[KEY]
    for name in HISTORY_DATES:
        table[name] = map_distinct(raw[name], str, "datetime64[us]")
    table["date"] = table["date"].fillna(table["priced_on"])
    return TypedListings(table, pd.concat(blanked, ignore_index=True), conventions, warnings)


def _read_together(source: pd.Series, layouts: dict[str, SourceLayout]) -> pd.Series:
    """Each row's source, with many files of one layout under the name of the first."""
    alike: dict[bytes, list[str]] = {}
    for name, layout in sorted(layouts.items()):
        if layout.columns:
            alike.setdefault(msgspec.json.encode(layout, order="sorted"), []).append(name)
    first = {
        name: names[0] for names in alike.values() if len(names) > _MANY_FILES for name in names
    }
    return map_distinct(source, lambda name: first.get(name, name))


def _blanking_warnings(typed: TypedListings, source: str) -> Iterator[str]:
    """Warn of ambiguous and unreadable values. Many ambiguous prices or areas stop the run."""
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


def known_headers(sources: dict[str, SourceLayout]) -> dict[str, KnownHeader]:
    """What each header of the market's files stood for, so that `predict` accepts it too."""
    return {
        plain_name(header): KnownHeader(name, layout.units_of(name))
        for _, layout in sorted(sources.items())
        for name, header in {**layout.extras, **layout.columns}.items()
        if [*layout.columns.values()].count(header) < 2  # not a title that also gives the area
    }
