"""Values one home, or a file of them, with the model of the last run.

examples:
  fairask predict pipeline.yaml area="1,200 sqft" bedrooms=3 neighborhood="Old Town"
  fairask predict pipeline.yaml url=https://broker.example/home/17 --html home.html
  fairask predict pipeline.yaml --input homes.csv --output values.csv
"""

import argparse
import codecs
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from stages.commands.terminal import aligned, held_notes, plain, progress_bars, shortened
from stages.spec.config import load_config
from stages.spec.errors import UsageError
from stages.spec.user_files import matching_files

if TYPE_CHECKING:
    from stages.api import Model
    from stages.models.valuation.one_home import Valuation
    from stages.render.cma_wording import Wording

USUAL_CONFIG = "pipeline.yaml"
LONGEST_NAME = 40


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", default=USUAL_CONFIG, help=f"default: {USUAL_CONFIG}")
    parser.add_argument("facts", nargs="*", metavar="FIELD=VALUE", help="what you know of the home")
    parser.add_argument("--json", action="store_true", help="print the valuation as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a market analysis")
    parser.add_argument(
        "--comparable", action="append", default=[], metavar="LINK_OR_ID", help="may be repeated"
    )
    parser.add_argument("--max-age", type=float, metavar="MONTHS", help="of the comparables")
    parser.add_argument("--input", type=Path, metavar="FILE", help="value each row of this table")
    parser.add_argument("--output", type=Path, metavar="FILE", help="a CSV file for those values")


def execute(args: argparse.Namespace) -> int:
    if "=" in args.config and not Path(args.config).is_file():  # no configuration was named
        args.config, args.facts = USUAL_CONFIG, [args.config, *args.facts]
    facts = _facts(args.facts)
    _check_usage(args)
    _check_overwriting(args)
    # Imported only now, so that a mistake or --help is answered at once.
    from stages.api import load
    from stages.render.cma import cma_page
    from stages.render.cma_wording import Wording

    model = load(args.config)
    if args.input:
        _value_file(model, args.input, args.output)
        return 0

    valuation = model.analyse(facts, args.comparable, args.max_age)
    if args.html:
        args.html.write_text(cma_page(valuation, model.market), encoding="utf-8")
    if args.json:
        print(json.dumps(msgspec.to_builtins(valuation), indent=2))
    else:
        print(_as_text(valuation, Wording(model.market)))
    _warn(valuation.warnings)
    return 0


def _facts(pairs: list[str]) -> dict[str, str]:
    facts: dict[str, str] = {}
    for pair in pairs:
        field, equals, value = (part.strip() for part in pair.partition("="))
        if not (field and equals):
            raise UsageError(
                f"'{pair}' is not FIELD=VALUE. Quote a value with spaces: area=\"85 m2\"."
            )
        if field in facts:
            raise UsageError(f"{field} is given twice.")
        facts[field] = value
    return facts


def _check_usage(args: argparse.Namespace) -> None:
    if args.input and (args.facts or args.json or args.html):
        raise UsageError("--input values a file; FIELD=VALUE, --json and --html are for one home.")
    if args.input and (args.comparable or args.max_age is not None):
        raise UsageError("--input values a file; --comparable and --max-age are for one home.")
    if args.max_age is not None and not args.max_age > 0:
        raise UsageError("--max-age is a number of months above zero.")
    if args.output and not args.input:
        raise UsageError("--output needs --input. For one home, use --json or --html.")
    if not (args.input or args.facts):
        raise UsageError("Describe a home, as in `area=120 bedrooms=3`, or give --input FILE.")
    if args.output and args.output.suffix.lower() in (".xlsx", ".xls", ".ods", ".json", ".parquet"):
        raise UsageError(f"--output is written as CSV. Name it {args.output.stem}.csv.")


def _check_overwriting(args: argparse.Namespace) -> None:
    """What is written must not replace what the user gave to be read."""
    option, target = ("--output", args.output) if args.input else ("--html", args.html)
    if not (target and target.exists()):
        return
    config = load_config(args.config)
    patterns = [pattern for stage in config.stages for pattern in stage.watches]
    sources = [config.folder / name for p in patterns for name in matching_files(p, config.folder)]
    for path in filter(None, [args.input, Path(args.config), config.history, *sources]):
        if path.exists() and target.samefile(path):
            raise UsageError(
                f"{option} would overwrite {path.name}, which is read. Give it another name."
            )


def _value_file(model: "Model", source: Path, target: Path | None) -> None:
    from stages.runner.artifacts import write_csv

    with progress_bars(), held_notes():
        values = model.value_all(source)
    _warn(model.warnings)
    if target is None:
        write_csv(values, sys.stdout.buffer)
        return
    with target.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        write_csv(values, file)
    flagged = values["flag"].notna().sum()
    print(
        f"{len(values):,} homes valued in {target}"
        + (f"; {flagged:,} have a `flag`" if flagged else "")
    )


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"warning: {plain(warning)}", file=sys.stderr)


def _as_text(valuation: "Valuation", words: "Wording") -> str:
    parts = [
        (part.part, words.money(part.amount).rjust(12), part.facts or "")
        for part in words.rounded_parts(valuation)
    ]
    sections = [
        _headline(valuation, words),
        "How it adds up\n" + aligned(parts, "  "),
        _comparables(valuation, words),
        "\n".join(map(plain, words.assumptions(valuation))),
    ]
    return "\n\n".join(filter(None, sections))


def _headline(valuation: "Valuation", words: "Wording") -> str:
    lines = [f"80% range: {words.range(valuation)}"]
    if valuation.line_estimate is not None:
        lines.append(f"The straight line says {words.money(valuation.line_estimate)}")
    lines += filter(None, [words.verdict(valuation), words.offer(valuation), words.rent(valuation)])
    lines += [f"Take care: {plain(words.localized(flag))}" for flag in valuation.flags]
    return "\n  ".join(
        [f"{words.meaning(valuation)}: {words.estimate(valuation.estimate)}", *lines]
    )


def _comparables(valuation: "Valuation", words: "Wording") -> str:
    rows = [
        {
            "home": shortened(words.name(home), LONGEST_NAME),
            "status": words.status(home),
            "away": words.distance(home.distance_km),
            "area": home.area and words.area(home.area),
            "price": words.money(home.price),
            "adjusted": words.estimate(home.adjusted_price),
            "link": home.url,
        }
        for home in valuation.comparables
    ]
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    table = [headers, *([row[header] or "" for header in headers] for row in rows)]
    indicated = words.estimate(valuation.indicated_value)
    return (
        f"Comparable homes, adjusted toward this one, indicate {indicated}\n{aligned(table, '  ')}"
    )
