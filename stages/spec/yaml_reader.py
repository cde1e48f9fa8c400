"""Reads a YAML file, checks its types, and explains any error in plain words."""

import re
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import msgspec
import yaml

from stages.spec.errors import UsageError, suggestion

T = TypeVar("T")

MAX_BYTES = 1_000_000  # far above any real configuration
TYPE_WORDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a set of `key: value` pairs",
    "null": "nothing",
}
# Advice for the commonest YAML errors, by a pattern in PyYAML's message.
FIXES = {
    "alias|double-quoted": "Put text with * or \\ in 'single quotes'.",
    "block end|mapping values": "Check that the line is indented like its neighbours.",
}


class Loader(yaml.SafeLoader):
    """YAML 1.2's scalars: `NO` stays Norway, `01234` a postcode, and `1e-3` is a number."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice; keep one", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for tag, pattern in {
    "null": r"~|null|",
    "bool": r"(?i:true|false)",
    "int": r"[-+]?(0|[1-9][0-9_]{0,30})",
    "float": r"[-+]?((0|[1-9][0-9_]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"), None)


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is over 1 MB, too large for a configuration.")
        return yaml.load(path.read_bytes(), Loader)
    except FileNotFoundError:
        raise UsageError(f"{path} does not exist. `fairask init` writes one.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        fixes = [fix for pattern, fix in FIXES.items() if re.search(pattern, str(error))]
        message = f"{path}, line {line}: {error.problem}."
        raise UsageError(" ".join([message, *fixes[:1]])) from None
    except (OSError, ValueError, yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{path} cannot be read as YAML in UTF-8: {error}") from None


def convert(data: Any, kind: type[T], where: str) -> T:
    """Check plain data against a type. `where` is its key in the configuration."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        path = path.rstrip("`")
        raise UsageError(f"{where}{path}: {_explain(problem, kind, path)}") from None


def _explain(problem: str, kind: type, path: str) -> str:
    if match := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        return f"'{match[1]}' is not a setting here. {_advice(match[1], kind, path)}"
    if match := re.fullmatch(r"Invalid enum value '(.*)'", problem):
        return f"'{match[1]}' is not a choice. {_advice(match[1], kind, path)}"
    if match := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"'{match[1]}' is missing."
    worded = re.sub(r"`([\w |]+)`", _type_words, problem)
    hint = " Put text that starts with # in 'quotes'." if "`str`, got `null`" in problem else ""
    return f"{worded[:1].lower()}{worded[1:]}.{hint}"


def _type_words(match: re.Match[str]) -> str:
    names = match[1].removesuffix(" | null").split(" | ")
    return " or ".join(TYPE_WORDS.get(name, name) for name in names)


def _advice(word: str, kind: type, path: str) -> str:
    """Offer the keys or the values that are allowed at a path such as `.price.min`."""
    from msgspec import inspect

    def members(info: Any) -> list[Any]:
        return list(getattr(info, "types", [info]))

    def fields(infos: list[Any]) -> list[Any]:
        return [field for info in infos for field in getattr(info, "fields", ())]

    infos = members(inspect.type_info(kind))
    for key in re.findall(r"\.(\w+)", path):
        infos = [info for f in fields(infos) if f.name == key for info in members(f.type)]
    values = [str(value) for info in infos for value in getattr(info, "values", ())]
    choices = values or [field.name for field in fields(infos)]
    return suggestion(word, choices) if choices else "There are none."
