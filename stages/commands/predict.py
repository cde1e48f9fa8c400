"""Values one home, or a file of them, with the model of the last run.

examples:
  fairask predict pipeline.yaml area="1,200 sqft" bedrooms=3 neighborhood="Old Town"
  fairask predict pipeline.yaml area=120 price=250000 --html home.html
  fairask predict pipeline.yaml --input homes.csv --output values.csv
"""

import argparse
import codecs
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stages.commands.terminal import aligned, held_notes, plain, progress_bars, shortened
from stages.spec.config import load_config
from stages.spec.errors import UsageError
from stages.spec.market_profile import MarketProfile
from stages.spec.user_files import matching_files

if TYPE_CHECKING:
    from stages.api import Model
    from stages.render.formats import Formats

USUAL_CONFIG = "pipeline.yaml"
ASSUMPTIONS_SHOWN = 6
LONGEST_NAME = 40


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", default=USUAL_CONFIG, help=f"default: {USUAL_CONFIG}")
    parser.add_argument("facts", nargs="*", metavar="FIELD=VALUE", help="what you know of the home")
    parser.add_argument("--json", action="store_true", help="print the valuation as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page to print")
    parser.add_argument("--input", type=Path, metavar="FILE", help="value each row of this table")
    parser.add_argument("--output", type=Path, metavar="FILE", help="a CSV file for those values")


def execute(args: argparse.Namespace) -> int:
    if "=" in args.config and not Path(args.config).is_file():  # no configuration was named
        args.config, args.facts = USUAL_CONFIG, [args.config, *args.facts]
    facts = _facts(args.facts)
    _check_usage(args)
    _check_overwriting(args)
    from stages.api import load  # only now, so that a mistake or --help is answered at once

    model = load(args.config)
    if args.input:
        _value_file(model, args.input, args.output)
        return 0

    valuation = model.value(**facts)
    if args.html:
        from stages.render.home_page import home_page

        args.html.write_text(home_page(valuation, model.market), encoding="utf-8")
    print(json.dumps(valuation, indent=2) if args.json else _as_text(valuation, model.market))
    _warn(valuation["warnings"])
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


def _as_text(valuation: dict[str, Any], market: MarketProfile) -> str:
    from stages.render.formats import Formats

    formats = Formats(market)
    parts = [
        (part["part"], formats.money(part["amount"]).rjust(12)) for part in valuation["breakdown"]
    ]
    sections = [
        _headline(valuation, market, formats),
        "How it adds up\n" + aligned(parts, "  "),
        _comparables(valuation["comparables"], formats),
        _assumptions(valuation),
    ]
    return "\n\n".join(filter(None, sections))


def _headline(valuation: dict[str, Any], market: MarketProfile, formats: "Formats") -> str:
    from stages.models.valuation.summary import prices_in_words
    from stages.render.wording import VERDICTS

    estimate, low, high = (formats.estimate(valuation[key]) for key in ("estimate", "low", "high"))
    when = f" as of {formats.day(valuation['date'])}" if valuation["date"] else ""
    lines = [
        f"Estimated {prices_in_words(valuation['price_kind'], market)}{when}: {estimate}",
        f"  80% range: {low} to {high}",
    ]
    if valuation["line_estimate"] is not None:
        lines.append(f"  The straight line says {formats.money(valuation['line_estimate'])}")
    if verdict := valuation["verdict"]:
        lines.append(f"  {formats.money(valuation['home']['price'])} is {VERDICTS[verdict]}")
    return "\n".join([*lines, *(f"  Take care: {plain(flag)}" for flag in valuation["flags"])])


def _comparables(homes: list[dict[str, Any]], formats: "Formats") -> str:
    rows = [
        {
            "home": _name(home),
            "date": home["date"] and formats.day(home["date"]),
            "area": home["area"] and formats.area(home["area"]),
            "price": formats.money(home["price"]),
            "adjusted": formats.estimate(home["adjusted_price"]),
            "link": home["url"],
        }
        for home in homes
    ]
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    table = [headers, *([row[header] or "" for header in headers] for row in rows)]
    return "Comparable homes, with their prices adjusted toward this one\n" + aligned(table, "  ")


def _name(home: dict[str, Any]) -> str:
    name = home["address"] or home["title"] or home["neighborhood"] or home["id"] or ""
    return shortened(name, LONGEST_NAME)


def _assumptions(valuation: dict[str, Any]) -> str:
    from stages.models.valuation.summary import in_words

    if valuation["listing"]:
        return (
            "This home is among the listings. Its own price is left out, "
            "and what you did not say is taken from its listing."
        )
    lines = []
    if valuation["placed_by"]:
        lines.append(f"Placed by its {in_words(valuation['placed_by'])}.")
    facts = [
        f"{k}={v:g}" if isinstance(v, float) else f"{k}={v}"
        for k, v in valuation["assumed"].items()
    ]
    if facts:
        more = len(facts) - ASSUMPTIONS_SHOWN
        listed = ", ".join(facts[:ASSUMPTIONS_SHOWN]) + (f" and {more} more" if more > 0 else "")
        lines += [f"Assumed from similar homes: {plain(listed)}.", "Give more to narrow the range."]
    return "\n".join(lines)
