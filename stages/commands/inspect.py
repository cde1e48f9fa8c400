"""Look into the artifacts: every stage at a glance, one stage closely, or one listing's path.

example:
  fairask inspect pipeline.yaml clean
  fairask inspect pipeline.yaml --listing https://broker.example/homes/17
"""

import argparse
import sys
from pathlib import Path

import msgspec
import pandas as pd

from stages.checks.source_figures import figure_text, percent
from stages.commands.terminal import aligned, plain
from stages.commands.trace import cell_text, load_table, trace
from stages.runner.artifacts import write_csv
from stages.runner.manifest import read_manifest
from stages.runner.pipeline import forecast
from stages.spec.builtin import BUILT_IN
from stages.spec.config import Config, load_config
from stages.spec.errors import FairAskError, UsageError, suggestion
from stages.spec.source_summary import SourceChecks
from stages.spec.stage import Stage

FIRST_ROWS = 3
MOST_REASONS = 15
WITH_REASONS = ("rejected.csv", "blanked.csv", "outliers.csv")
SOURCE_CHECKS = "remove_outliers/sources.json"
TABLES = (".parquet", ".csv")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("config", nargs="?", default="pipeline.yaml", help="default: pipeline.yaml")
    add("stage", nargs="?", help="a stage, or one of its files, as in clean/rejected.csv")
    add("--csv", action="store_true", help="print that table in full, as CSV")
    add("--listing", metavar="URL_OR_ID", help="also SOURCE:ROW, as in homes.csv:12")


def execute(args: argparse.Namespace) -> int:
    names_a_stage = args.config.partition("/")[0] in BUILT_IN and not Path(args.config).exists()
    if names_a_stage and not args.stage:  # as in `fairask inspect clean`
        args.config, args.stage = "pipeline.yaml", args.config
    config = load_config(args.config)
    if args.listing:
        print(trace(config, args.listing))
    elif args.stage:
        stage_name, _, file = args.stage.partition("/")
        paths = _paths(config, config.stage(stage_name), file)
        if args.csv:
            write_csv(load_table(_first_table(paths)), sys.stdout.buffer)
        else:
            print("\n\n".join(map(_describe, paths)))
    elif args.csv:
        raise UsageError("--csv needs a stage, as in: fairask inspect pipeline.yaml clean --csv")
    else:
        print(_overview(config))
    return 0


def _overview(config: Config) -> str:
    states, records = forecast(config), read_manifest(config.artifacts).stages
    rows = []
    for stage in config.stages:
        counts = records[stage.name].rows() if stage.name in records else ""
        files = [name for name in stage.outputs if (config.artifacts / stage.name / name).exists()]
        rows.append((stage.name, counts, states[stage.name], ", ".join(files)))
    parts = [str(config.artifacts), aligned(rows, "  ")]
    if (config.artifacts / SOURCE_CHECKS).exists():
        parts += ["", _sources(config.artifacts / SOURCE_CHECKS)]
    return "\n".join(parts)


def _sources(path: Path) -> str:
    """A column for each figure and a row for each source, so that an odd one stands out."""
    try:
        checks = msgspec.json.decode(path.read_bytes(), type=SourceChecks)
    except msgspec.DecodeError:
        raise FairAskError(f"{path} is damaged. A run makes it anew.") from None
    shares = pd.DataFrame([source.filled for source in checks.sources])
    columns = shares.columns[shares.any()]
    medians = "median price", "area", "price per area"
    rows = [("source", "listings", "suspect", *medians, *(f"has {name}" for name in columns))]
    for source in checks.sources:
        figures = source.median_price, source.median_area, source.median_price_per_area
        counts = f"{source.listings:,}", f"{source.suspect:,}"
        filled = (percent(source.filled[name]) for name in columns)
        rows.append((source.source, *counts, *map(figure_text, figures), *filled))
    warnings = [f"  warning: {plain(warning)}" for warning in checks.warnings]
    return "\n".join(["sources", aligned(rows, "  "), *warnings])


def _paths(config: Config, stage: Stage, file: str) -> list[Path]:
    if file and file not in stage.outputs:
        raise UsageError(f"{stage.name} writes no '{file}'. {suggestion(file, stage.outputs)}")
    return [config.artifacts / stage.name / name for name in ([file] if file else stage.outputs)]


def _first_table(paths: list[Path]) -> Path:
    for path in paths:
        if path.suffix in TABLES:
            return path
    raise UsageError(f"--csv: {paths[0].name} is not a table.")


def _describe(path: Path) -> str:
    if path.match(SOURCE_CHECKS) and path.exists():
        return f"{path}: {_sources(path)}"
    if path.suffix not in TABLES and path.exists():
        return f"{path}: {path.stat().st_size / 1000:,.0f} kB"
    table = load_table(path)
    parts = [f"{path}: {len(table):,} rows"]
    if len(table):
        parts.append(_columns(table))
    if len(table) and path.name in WITH_REASONS:
        reasons = table["column"] + ": " + table["reason"] if "column" in table else table["reason"]
        counts = reasons.value_counts().head(MOST_REASONS)
        parts += ["  reasons", aligned([(f"{n:,}", why) for why, n in counts.items()], "    ")]
    return "\n".join(parts)


def _columns(table: pd.DataFrame) -> str:
    """One line for each column, since a listing has more columns than fit across a terminal."""
    filled = table.notna().mean()
    row_headers = [f"row {n + 1}" for n in range(min(len(table), FIRST_ROWS))]
    rows = [("column", "type", "filled", *row_headers)]
    for name, column in table.loc[:, filled > 0].items():
        first = (cell_text(value, 24) for value in column[:FIRST_ROWS])
        rows.append((name, column.dtype.name.partition("[")[0], percent(filled[name]), *first))
    empty = plain(", ".join(filled.index[filled == 0]))
    return aligned(rows, "  ") + (f"\n  empty: {empty}" if empty else "")
