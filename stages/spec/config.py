"""Turns pipeline.yaml into checked stage declarations, before anything runs."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from stages.spec.builtin import BUILT_IN, CORRECTIONS
from stages.spec.columns import RESERVED, STANDARD
from stages.spec.errors import TYPO_SIMILARITY, UsageError, likeliest, suggestion
from stages.spec.settings import (
    DEMO_ORIGIN,
    FileSource,
    Market,
    OwnStage,
    SiteSource,
    Source,
    Watch,
    Yields,
)
from stages.spec.stage import Settings, Stage
from stages.spec.user_files import module_file
from stages.spec.yaml_reader import convert, read_yaml


class Sections(Settings, frozen=True, kw_only=True):
    sources: list[Any]
    market: Market | None = None
    stages: list[Any] | None = None
    watch: Watch | None = None
    yields: Yields | None = None
    notify: str | list[str] | None = None
    corrections: str | None = None


class Config(Struct, frozen=True, kw_only=True):
    folder: Path
    artifacts: Path
    history: Path
    market: Market
    stages: list[Stage]
    watch: Watch | None
    yields: Yields
    notify: list[str]

    def stage(self, name: str) -> Stage:
        by_name = {stage.name: stage for stage in self.stages}
        _require(name, list(by_name), "a stage")
        return by_name[name]

    def root_of(self, input_name: str) -> Path:
        """An input is an artifact if it starts with a stage's name, and else the user's file."""
        is_artifact = any(input_name.startswith(f"{stage.name}/") for stage in self.stages)
        return self.artifacts if is_artifact else self.folder


def load_config(path: str | Path) -> Config:
    path = Path(path).absolute()
    data = read_yaml(path)
    try:
        return _build(path, data)
    except UsageError as error:
        raise UsageError(f"{path.name}: {str(error).lstrip('.: ')}") from None


def _build(path: Path, data: Any) -> Config:
    sections = convert(data or {}, Sections, "")
    market = _market(sections.market or Market())
    sources = _sources(sections.sources)
    yields = sections.yields or Yields()
    shared = {"market": market, "sources": sources, "watch": sections.watch, "yields": yields}
    stages = [_stage(entry, shared, sources) for entry in sections.stages or BUILT_IN]
    if sections.corrections:
        stages = [_with_corrections(stage, sections.corrections, path.parent) for stage in stages]
    _check_wiring(stages, path.parent)
    suffix = _state_suffix(path)
    return Config(
        folder=path.parent,
        artifacts=path.with_name(f"artifacts{suffix}"),
        history=path.with_name(f"history{suffix}.sqlite"),
        market=market,
        stages=stages,
        watch=sections.watch,
        yields=yields,
        notify=[sections.notify] if isinstance(sections.notify, str) else sections.notify or [],
    )


def _state_suffix(path: Path) -> str:
    """What tells this configuration's artifacts and history from others in the same folder."""
    for sibling in (path.with_suffix(".yaml"), path.with_suffix(".yml")):
        if sibling.exists() and not sibling.samefile(path):
            raise UsageError(f"it would share its history with {sibling.name}. Rename one.")
    return "" if path.stem == "pipeline" else f"-{path.stem}"


def _require(word: str, known: list[str], what: str, where: str = "") -> None:
    if word not in known:
        raise UsageError(f"{where}'{word}' is not {what}. {suggestion(word, known)}")


def _market(market: Market) -> Market:
    country = market.country and market.country.upper()
    currency = market.currency and market.currency.upper()
    if country == "UK":  # what nearly everyone writes for GB
        country = "GB"
    if country is not None and not re.fullmatch("[A-Z]{2}", country):
        raise UsageError("market.country: write a two-letter code, such as BR, DE or US.")
    if currency is not None and not re.fullmatch("[A-Z]{3}", currency):
        raise UsageError("market.currency: write a three-letter code, such as BRL, EUR or USD.")
    return replace(market, country=country, currency=currency)


def _sources(entries: list[Any]) -> list[Source]:
    if not entries:
        raise UsageError("sources: list at least one `- url:`, `- file:` or `- demo:`.")
    sources: dict[str, Source] = {}
    for number, entry in enumerate(entries, 1):
        source = _source(entry, f"sources[{number}]")
        if sources.setdefault(source.name, source) is not source:
            raise UsageError(f"sources[{number}]: {source.name} is listed twice. Keep one.")
    return [sources[name] for name in sorted(sources)]  # Their order must change nothing.


def _source(entry: Any, where: str) -> Source:
    kinds = ["url", "file", "demo"]
    if not isinstance(entry, dict) or len(entry.keys() & kinds) > 1 or not entry:
        raise UsageError(f"{where}: start each source with one of `- url:`, `- file:`, `- demo:`.")
    if not entry.keys() & kinds:
        _require(str(next(iter(entry))), kinds, "a kind of source", f"{where}: ")
    if "demo" in entry:
        _require(str(entry.pop("demo")), ["ames"], "a demo", f"{where}.demo: ")
        entry = {"url": f"{DEMO_ORIGIN}/homes", "delay": 0, "details": False, **entry}
    source: Source
    if "file" in entry:
        source = convert(entry, FileSource, where)
        for column in source.columns:
            _require(column, list(STANDARD), "a standard column", f"{where}.columns: ")
    else:
        source = convert(entry, SiteSource, where)
        check_url(source.url, f"{where}.url")
    fields = ["card", "next_page", *STANDARD]
    for field in source.selectors.keys() - fields:  # the user's own column, or a typo
        if field in RESERVED or likeliest(field, fields, TYPO_SIMILARITY):
            _require(field, fields, "a field", f"{where}.selectors: ")
    return source


def check_url(url: str, where: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError(f"{where}: write a whole address, like https://broker.example/for-sale.")
    if "${" in parts.netloc:
        raise UsageError(f"{where}: write the host out. ${{NAME}} works in the path and the query.")
    if parts.username is not None:
        raise UsageError(f"{where}: a password here would reach the report. Use `headers:`.")


def _stage(entry: Any, shared: dict[str, object], sources: list[Source]) -> Stage:
    """`shared` holds the top-level sections, which any stage may declare among its settings."""
    if isinstance(entry, str):
        entry = {entry: None}
    if not isinstance(entry, dict) or len(entry) != 1:
        raise UsageError("stages: write each one as `- name` or `- name: {setting: value}`.")
    [(name, options)] = entry.items()
    where = f"stages.{name}"
    options = convert(options or {}, dict, where)
    if name not in BUILT_IN and options.keys() & {"function", "outputs"}:
        return _own_stage(str(name), convert(options, OwnStage, where))
    _require(str(name), list(BUILT_IN), "a stage", "stages: ")

    stage = BUILT_IN[name]
    inputs = convert(options.pop("inputs", {}), dict[str, str], f"{where}.inputs")
    for parameter in inputs:
        _require(parameter, list(stage.inputs), "one of its inputs", f"{where}.inputs: ")
    own = convert(options, type(stage.settings.get("settings", Settings())), where)
    given = {"settings": own, **shared}
    stage = replace(
        stage, inputs=stage.inputs | inputs, settings={key: given[key] for key in stage.settings}
    )
    if not stage.collects:
        return stage
    return replace(
        stage,
        watches=tuple(source.file for source in sources if isinstance(source, FileSource)),
        calls=tuple(source.parser for source in sources if source.parser),
    )


def _with_corrections(stage: Stage, file: str, folder: Path) -> Stage:
    """The file is an input of `clean` alone, so that editing it crawls no site again."""
    if stage.name != "clean":
        return stage
    if not (folder / file).is_file():
        raise UsageError(
            f"corrections: {file} does not exist. Create it with the header listing,field,value."
        )
    return replace(stage, inputs=stage.inputs | {CORRECTIONS: file})


def _own_stage(name: str, own: OwnStage) -> Stage:
    for word in (name, *own.outputs):
        if not re.fullmatch(r"\w[\w.-]*", word) or word == "manifest.json":
            raise UsageError(f"stages.{name}: '{word}' must be a plain name, with no folder.")
    return Stage(
        name=name,
        function=own.function,
        inputs=own.inputs,
        outputs=own.outputs,
        settings=own.settings,
    )


def _check_wiring(stages: list[Stage], folder: Path) -> None:
    names = [stage.name for stage in stages]
    written: list[str] = []
    for stage in stages:
        where = f"stages.{stage.name}"
        if names.count(stage.name) > 1:
            raise UsageError(f"{where}: it is listed twice. Keep one.")
        for function in (stage.function, *stage.calls):
            _check_function(function, folder, where)
        for artifact in stage.inputs.values():
            writer = artifact.partition("/")[0]
            is_stage = writer in names or writer in BUILT_IN
            if is_stage and writer not in names[: names.index(stage.name)]:
                raise UsageError(f"{where}: it reads {artifact}, so list `- {writer}` before it.")
            if writer in names or not (folder / artifact).is_file():
                _require(artifact, written, "a file or an artifact", f"{where}.inputs: ")
        written += [f"{stage.name}/{output}" for output in stage.all_outputs()]


def _check_function(function: str, folder: Path, where: str) -> None:
    module, _, name = function.partition(":")
    if not name.isidentifier():
        raise UsageError(f"{where}: write '{function}' as module:function, like mine:add_schools.")
    if function.startswith("stages."):
        return
    if not (file := module_file(module, folder)):
        raise UsageError(f"{where}: '{function}' needs {module}.py beside the configuration.")
    # The module is searched as text, because importing it may take seconds.
    code = (folder / file).read_text("utf-8", "replace")
    if not re.search(rf"\b{name}\b|import \*", code):
        meant = suggestion(name, re.findall(r"(?m)^def (\w+)", code))
        raise UsageError(f"{where}: {file} has no function '{name}'. {meant}")
