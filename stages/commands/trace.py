"""Follows one listing from its raw text to its estimate, or to the stage where it left."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from stages.checks.corrections import ACTIONS
from stages.checks.lookup import find_listings
from stages.commands.terminal import aligned, plain, shortened
from stages.runner.artifacts import load
from stages.spec.columns import KEY
from stages.spec.config import Config
from stages.spec.errors import FairAskError, UsageError

MOST_MATCHES = 5


def load_table(path: Path) -> pd.DataFrame:
    try:
        return load(path)
    except (OSError, ValueError):
        raise FairAskError(f"{path} is missing or damaged. A run makes it anew.") from None


def cell_text(value: Any, width: int = 100) -> str:
    if pd.isna(value):
        return ""
    text = f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return shortened(text, width)


def trace(config: Config, name: str) -> str:
    raw = load_table(config.artifacts / "scrape/listings.parquet")
    rows = find_listings(raw, [name]).get(name)
    if not rows:
        example = ":".join(map(str, raw.loc[0, KEY]))
        raise UsageError(
            f"No listing has the link or id '{name}'. Try SOURCE:ROW, as in {example}."
        )
    traces = ["\n".join(_steps(config, raw.loc[row])) for row in rows[:MOST_MATCHES]]
    if len(rows) > MOST_MATCHES:
        traces.append(f"{len(rows) - MOST_MATCHES:,} more listings have this link or id.")
    return "\n\n".join(traces)


def _steps(config: Config, raw: pd.Series) -> Iterator[str]:
    """For each stage, the values that it added to the listing or changed."""
    yield plain(f"{raw['source']}, row {raw['source_row']}")
    known = raw[KEY]
    position, length = 0, -1  # of the listing in the last table with keys, and of that table
    for stage in config.stages:
        path = config.artifacts / stage.name / stage.outputs[0]
        if path.suffix not in (".parquet", ".csv") or not path.exists():
            continue
        table = load_table(path)
        if set(KEY) <= set(table):
            found = _own_rows(table, raw).index
            if found.empty:
                yield from _departure(config, stage.name, raw)
                return
            position, length = found[0], len(table)
        if len(table) == length:  # a table without keys has the same rows as the last with them
            row = table.iloc[position].dropna()
            if "row" not in row:  # comparables are row numbers, of no use without that column
                row = row[~row.index.str.match(r"(comparable|adjusted)_\d")]
            yield from _what_is_new(stage.name, row, known)
            known = row.combine_first(known)
        if stage.name == "clean":
            yield from _cleaning_notes(config, raw)
            yield from _linked_listings(table, position)


def _linked_listings(cleaned: pd.DataFrame, position: int) -> Iterator[str]:
    """The other listings of the home, under names that a correction can use."""
    own = cleaned.iloc[position]
    others = cleaned[cleaned["home_group"] == own["home_group"]].drop(position)
    for other in others[:MOST_MATCHES].itertuples():
        relation = "the same home as" if other.home_id == own["home_id"] else "perhaps the same as"
        link = cell_text(other.url) or cell_text(other.id)
        yield plain(f"  {relation} {other.source}:{other.source_row} {link}".rstrip())


def _own_rows(table: pd.DataFrame, raw: pd.Series) -> pd.DataFrame:
    return table[(table["source"] == raw["source"]) & (table["source_row"] == raw["source_row"])]


def _departure(config: Config, stage: str, raw: pd.Series) -> Iterator[str]:
    if stage != "clean":
        yield f"{stage}: set aside here."
        return
    rejected = _own_rows(load_table(config.artifacts / "clean/rejected.csv"), raw)
    yield plain(f"clean: set aside here. {'; '.join(rejected['reason'])}")
    yield from _cleaning_notes(config, raw)


def _cleaning_notes(config: Config, raw: pd.Series) -> Iterator[str]:
    folder = config.artifacts / "clean"
    for lost in _own_rows(load_table(folder / "blanked.csv"), raw).itertuples():
        yield plain(f"  {lost.column} was blanked: '{lost.text}' ({lost.reason})")
    for line in _own_rows(load_table(folder / "corrections.csv"), raw).itertuples():
        value, was = cell_text(line.value), cell_text(line.was).removesuffix(".0")
        if pd.notna(line.problem):
            yield plain(f"  correction: {line.field} {value} was not applied: {line.problem}")
        elif line.field in ACTIONS:
            yield plain(f"  correction: {line.field} {value}".rstrip())
        else:
            yield plain(f"  {line.field} was corrected from {was or 'blank'} to {value or 'blank'}")


def _what_is_new(stage: str, row: pd.Series, known: pd.Series) -> Iterator[str]:
    new = [
        (name, cell_text(value)) for name, value in row.items() if not _same(value, known.get(name))
    ]
    yield f"{stage}:" if new else f"{stage}: unchanged"
    if new:
        yield aligned(new, "  ")


def _same(value: Any, earlier: Any) -> bool:
    if isinstance(value, float) and isinstance(earlier, float):
        return abs(value - earlier) <= 0.005  # valuations.csv rounds to cents
    return cell_text(value) == cell_text(earlier)
