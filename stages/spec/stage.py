"""The declaration of a stage, the same for the built-in ones and for a user's own."""

from typing import Any

from msgspec import Struct

# What a stage body returns: a value for each declared file name. Its suffix sets the type:
# a DataFrame for .parquet and .csv, plain data for .json, text for .html and .txt, else bytes.
Outputs = dict[str, Any]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A part of pipeline.yaml."""


class Stage(Struct, frozen=True, kw_only=True):
    name: str
    function: str  # "module:function"
    inputs: dict[str, str] = {}  # parameter name -> "stage/file"
    outputs: tuple[str, ...]  # the first table among them gives the stage's row count
    settings: dict[str, Any] = {}  # parameter name -> value
