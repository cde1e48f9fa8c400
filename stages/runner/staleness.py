"""Whether a stage must run, and why."""

import time
from collections.abc import Iterable, Mapping

import msgspec

from stages.history.database import newest_event
from stages.runner.manifest import Digests, Manifest, digest_of, read_manifest
from stages.spec.config import Config
from stages.spec.stage import Settings, Stage
from stages.spec.user_files import code_root, matching_files

SOURCE_DUE = "a source is due to be read again"
MOST_NAMED = 2  # changed files or settings, so that a reason fits on one line


def settings_digests(stage: Stage) -> dict[str, str]:
    """A digest for each setting, defaults included. No value is kept, as it may be a secret."""
    values = {"function": stage.function, "inputs": stage.inputs, "outputs": stage.outputs}
    for name, value in stage.settings.items():
        if isinstance(value, Settings):
            prefix = "" if name == "settings" else f"{name}."
            values |= {prefix + key: item for key, item in msgspec.structs.asdict(value).items()}
        else:
            # A trailing space keeps a setting named "inputs" apart from the stage's own inputs.
            values[f"{name} " if name in values else name] = value
    return {name: digest_of(value) for name, value in values.items()}


def code_digests(files: Iterable[str], config: Config, manifest: Manifest) -> Digests:
    return {file: manifest.digest(code_root(file, config.folder), file) for file in files}


def input_digests(stage: Stage, config: Config, manifest: Manifest) -> Digests:
    roots = {name: config.root_of(name) for name in stage.all_inputs()}
    for pattern in stage.watches:
        roots |= dict.fromkeys(matching_files(pattern, config.folder), config.folder)
    return {name: manifest.digest(root, name) for name, root in roots.items()}


def output_digests(stage: Stage, config: Config, manifest: Manifest) -> Digests:
    folder = config.artifacts / stage.name
    digests = {name: manifest.digest(folder, name) for name in stage.all_outputs()}
    if stage.collects:
        digests[config.history.name] = newest_event(config.history)
    return digests


def reason_to_run(stage: Stage, config: Config, manifest: Manifest) -> str | None:
    record = manifest.stages.get(stage.name)
    if record is None:
        return "not run yet"
    if not record.finished:
        return "its last run did not finish"
    if names := _differences(record.settings, settings_digests(stage)):
        return f"settings changed: {names}"
    # If none of the recorded files changed, then neither did the set of files that they import.
    if names := _differences(record.code, code_digests(record.code, config, manifest)):
        return f"code changed: {names}"
    if names := _differences(record.inputs, input_digests(stage, config, manifest)):
        return f"input changed: {names}"
    if names := _differences(record.outputs, output_digests(stage, config, manifest)):
        return f"output changed or missing: {names}"
    # A last run that lies in the future had a wrong clock, so its expiry time means nothing.
    if record.expires is not None and not record.started <= time.time() < record.expires:
        return SOURCE_DUE
    return None


def reasons(config: Config) -> dict[str, str]:
    """Why each stage is out of date as things stand. Stages that are not are left out."""
    manifest = read_manifest(config.artifacts)
    found = {stage.name: reason_to_run(stage, config, manifest) for stage in config.stages}
    return {name: reason for name, reason in found.items() if reason}


def _differences(then: Mapping[str, str | None], now: Mapping[str, str | None]) -> str:
    names = [name for name in {**now, **then} if then.get(name) != now.get(name)]
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
