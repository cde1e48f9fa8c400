"""The declaration of a stage, the same for the built-in ones and for a user's own."""

from pathlib import Path
from typing import Any

from msgspec import Struct

# What a stage body returns: a value for each declared file name. Its suffix sets the type:
# a DataFrame for .parquet and .csv, plain data for .json, text for .html and .txt, else bytes.
Outputs = dict[str, Any]

# Under this key, a stage that collects may return the time at which its outputs go out of date.
EXPIRES = "expires"

# The prefix of the artifacts that are about the rents in a market of sales.
RENT_PREFIX = "rent_"


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A part of pipeline.yaml."""


class Stage(Struct, frozen=True, kw_only=True):
    name: str
    function: str  # "module:function"
    inputs: dict[str, str] = {}  # parameter name -> "stage/file", or a file of the user's
    outputs: tuple[str, ...]  # the first table among them gives the stage's row count
    settings: dict[str, Any] = {}  # parameter name -> value
    collects: bool = False  # whether it gets a `RunContext`, with the clock and the history
    watches: tuple[str, ...] = ()  # globs of the user's files that it reads
    calls: tuple[str, ...] = ()  # functions of the user's that it calls
    # A second call, on the rents, which is skipped if there are none. It gets the same settings,
    # and its outputs are saved under RENT_PREFIX.
    rent_pass: "Stage | None" = None

    def all_inputs(self) -> list[str]:
        rent_inputs = self.rent_pass.inputs.values() if self.rent_pass else ()
        return [*self.inputs.values(), *rent_inputs]

    def all_outputs(self) -> list[str]:
        rent_outputs = self.rent_pass.outputs if self.rent_pass else ()
        return [*self.outputs, *(RENT_PREFIX + name for name in rent_outputs)]


class RunContext(Struct, frozen=True, kw_only=True):
    """What a collecting stage knows beyond its settings. None of it makes the stage stale."""

    now: float
    refresh: bool
    folder: Path  # of pipeline.yaml
    history: Path
    cache: Path  # a folder that the user may delete at any time
    fingerprint: str  # changes with the stage's code and settings
