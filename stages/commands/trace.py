"""Follows one listing from its raw text to its estimate, or to the stage where it left."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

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
    by_row = raw["source"] + ":" + raw["source_row"].astype("str")
    by_link = raw["url"].str.rstrip("/") == name.rstrip("/")
    matches = raw[by_link | (raw["id"] == name) | (by_row == name)]
    if matches.empty:
        raise UsageError(
            f"No listing has the link or id '{name}'. Try SOURCE:ROW, as in {by_row[0]}."
        )
    paths = [_path(config, listing) for _, listing in matches.head(MOST_MATCHES).iterrows()]
    return "\n\n".join("\n".join(lines) for lines in paths)


def _path(config: Config, raw: pd.Series) -> Iterator[str]:
    def own_rows(artifact: str) -> pd.DataFrame:
        table = load_table(config.artifacts / artifact)
        return table[
            (table["source"] == raw["source"]) & (table["source_row"] == raw["source_row"])
        ]

    yield plain(f"{raw['source']}, row {raw['source_row']}")
    known = raw[KEY]
    position = rows = None
    for stage in config.stages:
        path = config.artifacts / stage.name / stage.outputs[0]
        if path.suffix not in (".parquet", ".csv") or not path.exists():
            continue
        table = load_table(path)
        if set(KEY) <= set(table):
            found = (table[KEY] == raw[KEY]).all(axis=1).to_numpy().nonzero()[0]
            if not len(found):
                reasons = own_rows("clean/rejected.csv")["reason"] if stage.name == "clean" else []
                yield plain(f"{stage.name}: set aside here. {'; '.join(reasons)}")
                return
            position, rows = found[0], len(table)
        if len(table) == rows:  # a table without the key lines up with the last that had it
            row = table.iloc[position].dropna()
            if "row" not in row:  # comparables mean something only beside those row numbers
                row = row[~row.index.str.match(r"(comparable|adjusted)_\d")]
            yield from _what_is_new(stage.name, row, known)
            known = row.combine_first(known)
        if stage.name == "clean":
            for lost in own_rows("clean/blanked.csv").itertuples():
                yield plain(f"  {lost.column} was blanked: '{lost.text}' ({lost.reason})")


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
