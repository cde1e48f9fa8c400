"""Run the stages that are out of date.

example:
  fairask run pipeline.yaml --refresh

exit status: 0 done; 1 failed; 2 wrong usage or configuration; 3 done, but a source failed and
its last good listings were used; 75 another run holds the lock.
"""

import argparse
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from stages.commands.notify import announce, announce_failure
from stages.commands.terminal import aligned, held_notes, plain, progress_bars
from stages.runner.lock import only_run
from stages.runner.pipeline import Outcome, forecast, run
from stages.spec.config import Config, load_config
from stages.spec.errors import BusyError, FairAskError, UsageError

SOURCE_FAILED = 3


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("config", nargs="?", default="pipeline.yaml", help="default: pipeline.yaml")
    add("--refresh", action="store_true", help="fetch every site again now")
    add("--force", metavar="STAGE", action="append", default=[], help="run this stage regardless")
    add("--until", metavar="STAGE", help="stop after this stage")
    add("--dry-run", action="store_true", help="only say what would run, and why")
    add("--quiet", action="store_true", help="print only the digest and failures, for cron")


def execute(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    last = config.stage(args.until) if args.until else config.stages[-1]
    stages = config.stages[: config.stages.index(last) + 1]
    forced = {config.stage(name).name for name in args.force}
    if beyond := sorted(forced - {stage.name for stage in stages}):
        raise UsageError(f"--force {beyond[0]} comes after --until {last.name}. Drop one of them.")
    forced |= {stage.name for stage in stages if stage.collects and args.refresh}
    names = [stage.name for stage in stages]
    width = max(map(len, names))
    if args.dry_run:
        states = forecast(config, forced)
        print(aligned([(name, states[name]) for name in names]))
        return 0

    level = logging.ERROR if args.quiet else logging.INFO
    with (
        held_notes(level) as notes,
        _notifying_of_failure(config),
        only_run(config.artifacts),
        progress_bars(not args.quiet),
    ):
        for outcome in run(config, stages, forced):
            if not args.quiet:
                print(f"{outcome.stage:<{width}}  {_describe(outcome)}", flush=True)
            notes.show()
        if "report" in names:
            announce(config)
        if "report" in names and not args.quiet:
            _print_headline(config)
        return SOURCE_FAILED if "scrape" in names and _any_source_failed(config) else 0


@contextmanager
def _notifying_of_failure(config: Config) -> Iterator[None]:
    try:
        yield
    except (BusyError, BrokenPipeError):  # another run does the work, or the output was closed
        raise
    except Exception as error:
        # The text of an unexpected error could hold anything, so only its type is sent.
        is_explained = isinstance(error, FairAskError | OSError)
        announce_failure(config, str(error) if is_explained else type(error).__name__)
        raise


def _describe(outcome: Outcome) -> str:
    if outcome.reason is None:
        return "up to date"
    return f"{outcome.record.rows():<24} {outcome.record.seconds:5.1f} s  ({plain(outcome.reason)})"


def _print_headline(config: Config) -> None:
    metrics = json.loads((config.artifacts / "report/metrics.json").read_bytes())
    print("", *map(plain, metrics["headline"]), sep="\n")
    print(f"Report: {config.artifacts / 'report' / 'report.html'}")


def _any_source_failed(config: Config) -> bool:
    health = json.loads((config.artifacts / "scrape/health.json").read_bytes())
    return any(source["failure"] for source in health["sources"].values())
