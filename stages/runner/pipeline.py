"""Walks the stages in order, running those that are out of date."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from stages.runner.manifest import Record, read_manifest, write_manifest
from stages.runner.staleness import reason_to_run, reasons
from stages.spec.config import Config
from stages.spec.progress import progress
from stages.spec.stage import Stage


class Outcome(NamedTuple):
    stage: str
    reason: str | None  # None if the stage was up to date
    record: Record


def run(config: Config, stages: list[Stage], forced: Collection[str]) -> Iterator[Outcome]:
    manifest = read_manifest(config.artifacts)
    known_files = dict(manifest.known_files)
    for stage in stages:
        reason = "asked for" if stage.name in forced else reason_to_run(stage, config, manifest)
        if reason:
            # Imported here, so that an up-to-date run does not load pandas.
            from stages.runner.execute import execute

            with progress(stage.name):
                execute(stage, config, manifest, stage.name in forced)
        yield Outcome(stage.name, reason, manifest.stages[stage.name])
    if manifest.known_files != known_files:
        write_manifest(manifest, config.artifacts)


def forecast(config: Config, forced: Collection[str] = ()) -> dict[str, str]:
    """What a run would do with each stage, and why."""
    stale = reasons(config) | dict.fromkeys(forced, "asked for")
    states: dict[str, str] = {}
    for stage in config.stages:
        writers = [name.partition("/")[0] for name in stage.inputs.values()]
        pending = [writer for writer in writers if states.get(writer, "up to date") != "up to date"]
        if stage.name in stale:
            states[stage.name] = f"would run ({stale[stage.name]})"
        elif pending:
            states[stage.name] = f"would run if {pending[0]} writes anything new"
        else:
            states[stage.name] = "up to date"
    return states
