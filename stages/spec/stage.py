"""The declaration of a stage, the same for the built-in ones and for a user's own."""

from pathlib import Path
from typing import Any

from msgspec import Struct

# What a stage body returns: a value for each declared file name. Its suffix sets the type:
# a DataFrame for .parquet and .csv, plain data for .json, text for .html and .txt, else bytes.
Outputs = dict[str, Any]

# Under this key, a stage that collects may return the time at which its outputs go out of date.
EXPIRES = "expires"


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


class RunContext(Struct, frozen=True, kw_only=True):
    """What a collecting stage knows beyond its settings. None of it makes the stage stale."""

    now: float
    refresh: bool
    folder: Path  # of pipeline.yaml
    history: Path
    cache: Path  # a folder that the user may delete at any time
    fingerprint: str  # changes with the stage's code and settings
