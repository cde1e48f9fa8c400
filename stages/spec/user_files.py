"""Finds the files and functions that a configuration names."""

import glob
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from stages.spec.errors import FairAskError, UsageError, suggestion

INSTALL_ROOT = Path(__file__).parents[2]


def matching_files(pattern: str, folder: Path) -> list[str]:
    """The files that a path or a glob names, spelled as the pattern spells them."""
    pattern = os.path.expanduser(pattern)
    if (folder / pattern).is_file():  # "homes [2026].csv" is a name, not a pattern
        return [pattern]
    found = glob.glob(pattern, root_dir=folder, recursive=True)
    return sorted(name for name in found if _is_user_file(folder / name))


def _is_user_file(path: Path) -> bool:
    """False for artifacts, and for the "~$name" file that Excel keeps beside an open workbook."""
    is_artifact = (
        path.parent.parent.name.startswith("artifacts") and (path.parents[1] / ".lock").exists()
    )
    return path.is_file() and not path.name.startswith("~$") and not is_artifact


def code_root(name: str, folder: Path) -> Path:
    """The folder that a module's name or path starts from: FairAsk's own, or the user's."""
    return INSTALL_ROOT if name.replace("/", ".").split(".")[0] == "stages" else folder


def module_file(module: str, folder: Path) -> str | None:
    """A module's path below its root. importlib is not used, since it imports parent packages."""
    stem = module.replace(".", "/")
    candidates = (f"{stem}/__init__.py", f"{stem}.py")
    return next((c for c in candidates if (code_root(module, folder) / c).is_file()), None)


def _import(name: str, folder: Path) -> ModuleType:
    if code_root(name, folder) is not folder:
        return importlib.import_module(name)
    # Python validates cached bytecode by size and whole seconds, so it would miss a quick edit.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise FairAskError(f"{name}.py cannot be loaded: {type(error).__name__}: {error}") from None


def load_function(function: str, folder: Path) -> Callable[..., Any]:
    module_name, _, name = function.partition(":")
    module = _import(module_name, folder)
    if not callable(getattr(module, name, None)):
        known = [key for key, value in vars(module).items() if callable(value)]
        raise UsageError(f"{module.__file__} has no function '{name}'. {suggestion(name, known)}")
    return getattr(module, name)
