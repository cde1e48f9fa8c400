"""Runs one stage: loads its inputs, calls its body, and puts its outputs in place."""

import logging
import shutil
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
import pandas as pd
from msgspec.structs import replace
from pyarrow.parquet import read_metadata, read_schema

from stages.runner.artifacts import TABLES, load, load_corrections, load_users_table, save
from stages.runner.code_files import code_files
from stages.runner.manifest import Digests, Manifest, Record, digest_of, write_manifest
from stages.runner.staleness import code_digests, input_digests, output_digests, settings_digests
from stages.spec.builtin import BUILT_IN, CORRECTIONS
from stages.spec.columns import RESERVED
from stages.spec.config import Config
from stages.spec.errors import FairAskError, SourceError
from stages.spec.stage import EXPIRES, RENT_PREFIX, Outputs, RunContext, Stage
from stages.spec.user_files import load_function

log = logging.getLogger(__name__)


def execute(stage: Stage, config: Config, manifest: Manifest, forced: bool) -> None:
    start = time.perf_counter()
    record = manifest.stages[stage.name] = Record(
        settings=settings_digests(stage),
        code=_current_code_digests(stage, config, manifest),
        inputs=input_digests(stage, config, manifest),
        started=time.time(),
    )
    # The record is saved as unfinished first, so that a killed run is repeated.
    write_manifest(manifest, config.artifacts)

    inputs = {key: _load_input(stage, key, config) for key in stage.inputs}
    record.rows_in = _row_count(inputs.values())
    if stage.collects:
        inputs["context"] = RunContext(
            now=record.started,
            refresh=forced,
            folder=config.folder,
            history=config.history,
            cache=config.artifacts / ".cache",
            fingerprint=digest_of([record.settings, record.code]),
        )
    outputs = _call(stage, inputs, config.folder)
    record.expires = outputs.pop(EXPIRES, None)
    if stage.rent_pass:
        outputs |= _run_on_rents(replace(stage.rent_pass, settings=stage.settings), config)
    _publish(stage, outputs, config.artifacts)

    record.rows_out = _row_count(outputs[name] for name in stage.outputs)
    record.seconds = round(time.perf_counter() - start, 2)
    record.outputs = output_digests(stage, config, manifest)
    # If an input was edited meanwhile, nobody knows which version the stage saw.
    record.finished = record.inputs == input_digests(stage, config, manifest)
    write_manifest(manifest, config.artifacts)


def _run_on_rents(stage: Stage, config: Config) -> Outputs:
    """A failure here is only a warning, since the sales can be valued without the rents."""
    if not all((config.artifacts / name).exists() for name in stage.inputs.values()):
        return {}
    # A stage's first input is its table of listings, which is empty if there are no rents.
    rents = config.artifacts / next(iter(stage.inputs.values()))
    if not read_metadata(rents).num_rows:
        return {}
    inputs = {key: _load_input(stage, key, config) for key in stage.inputs}
    try:
        with _log_prefix("rents: "):
            outputs = _call(stage, inputs, config.folder)
    except FairAskError as error:
        log.warning("There are no rent estimates or yields. %s", error)
        return {}
    return {RENT_PREFIX + name: value for name, value in outputs.items()}


@contextmanager
def _log_prefix(prefix: str) -> Iterator[None]:
    make_record = logging.getLogRecordFactory()

    def make_prefixed_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        record.msg = f"{prefix}{record.msg}"
        return record

    logging.setLogRecordFactory(make_prefixed_record)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make_record)


def _current_code_digests(stage: Stage, config: Config, manifest: Manifest) -> Digests:
    last = manifest.stages.get(stage.name)
    has_same_settings = last and last.finished and last.settings == settings_digests(stage)
    if last and has_same_settings and last.code == code_digests(last.code, config, manifest):
        return last.code  # Unchanged files have unchanged imports, so they need not be parsed.
    return code_digests(code_files([stage.function, *stage.calls], config.folder), config, manifest)


def _load_input(stage: Stage, parameter: str, config: Config) -> Any:
    name = stage.inputs[parameter]
    path = config.root_of(name) / name
    is_artifact = path.is_relative_to(config.artifacts)
    if is_artifact and path.name.startswith(RENT_PREFIX) and not path.exists():
        return None
    try:
        if stage.name in BUILT_IN and parameter == CORRECTIONS:
            return load_corrections(path, config.market.country)
        value = load(path) if is_artifact or path.suffix not in TABLES else load_users_table(path)
    except (SourceError, ValueError) as error:
        raise FairAskError(f"{stage.name}: {name} cannot be read: {error}") from None
    if stage.name in BUILT_IN and path.suffix == ".json":
        return _as_declared(value, stage, parameter, config.folder)
    default = BUILT_IN.get(stage.name, stage).inputs.get(parameter, name)
    if default != name and default.endswith(".parquet"):
        # The user's own table replaces a built-in one, so it needs that one's standard columns.
        needed = set(read_schema(config.artifacts / default).names) & set(RESERVED)
        if missing := sorted(needed - set(getattr(value, "columns", ()))):
            raise FairAskError(f"{stage.name}: {name} must keep the columns {', '.join(missing)}.")
    return value


def _as_declared(data: Any, stage: Stage, parameter: str, folder: Path) -> Any:
    """Convert a JSON input to the type that the stage's function declares for it."""
    declared = get_type_hints(load_function(stage.function, folder))[parameter]
    try:
        return msgspec.convert(data, declared)
    except msgspec.ValidationError as error:
        name = stage.inputs[parameter]
        raise FairAskError(f"{stage.name}: {name} is not what this stage reads: {error}") from None


def _call(stage: Stage, inputs: dict[str, Any], folder: Path) -> Outputs:
    try:
        result = load_function(stage.function, folder)(**inputs, **stage.settings)
    except (FairAskError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        user_frames = [frame for frame in frames if Path(frame.filename).parent == folder]
        if stage.function.startswith("stages.") and not user_frames:
            raise
        place = "".join(f" at {Path(f.filename).name}, line {f.lineno}" for f in user_frames[-1:])
        raise FairAskError(
            f"{stage.name} failed{place}: {type(error).__name__}: {error}"
        ) from error

    only_output = stage.outputs[0] if len(stage.outputs) == 1 else None
    if only_output and not (isinstance(result, dict) and only_output in result):
        return {only_output: result}
    if not isinstance(result, dict) or result.keys() - {EXPIRES} != set(stage.outputs):
        raise FairAskError(f"{stage.function} must return a dict of: {', '.join(stage.outputs)}.")
    return result


def _publish(stage: Stage, outputs: Outputs, artifacts: Path) -> None:
    """Write every output to a temporary folder first, so that a failure keeps the old ones."""
    drafts, folder = artifacts / ".drafts", artifacts / stage.name
    drafts.mkdir(exist_ok=True)
    try:
        for name, value in outputs.items():
            try:
                save(value, drafts / name)
            except OSError as error:  # a failed write does not say which file it was
                raise OSError(error.errno, error.strerror, str(folder / name)) from error
            except (AttributeError, TypeError, ValueError) as error:
                kind = type(value).__name__
                raise FairAskError(
                    f"{stage.name}: the {kind} it returned cannot be saved as {name}: {error}"
                ) from error
        folder.mkdir(exist_ok=True)
        for name in outputs:
            (drafts / name).replace(folder / name)
        for name in stage.all_outputs():
            if name not in outputs:  # The market no longer has rents.
                (folder / name).unlink(missing_ok=True)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _row_count(values: Iterable[Any]) -> int | None:
    return next((len(value) for value in values if isinstance(value, pd.DataFrame)), None)
