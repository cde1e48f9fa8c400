"""Values homes from Python, with the model that the pipeline last saved.

>>> model = load("pipeline.yaml")
>>> model.value(area="1,200 sqft", bedrooms=3)["estimate"]
>>> model.value_all(pd.read_csv("homes.csv"))
"""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stages.files.listing_table import read_table
from stages.models.features.leakage import NEVER
from stages.models.serialize import unpack
from stages.models.valuation.appraisal import appraise, explain
from stages.models.valuation.valuer import Valuer
from stages.models.valuation.warnings import joined, unknown_labels
from stages.normalize.listings import read_homes
from stages.parse.numbers import typed
from stages.runner.staleness import SOURCE_DUE, reasons
from stages.spec.columns import STANDARD, out_of_the_way
from stages.spec.config import Config, load_config
from stages.spec.errors import FairAskError, UsageError, likeliest, suggestion
from stages.spec.progress import progress

log = logging.getLogger(__name__)

HOMES_AT_ONCE = 10_000


def load(config: str | Path) -> "Model":
    """The model of a pipeline.yaml that has been run."""
    pipeline = load_config(config)
    try:
        saved = (pipeline.artifacts / "unscale" / "valuer.msgpack").read_bytes()
    except FileNotFoundError:
        raise FairAskError(f"There is no model yet. First: fairask run {config}") from None
    return Model(unpack(saved, Valuer), _staleness(pipeline))


class Model:
    def __init__(self, valuer: Valuer, warnings: list[str]) -> None:
        self._valuer = valuer
        self.market = valuer.market  # country, currency, area_unit, deal
        self.warnings = warnings

    def value(self, /, **facts: object) -> dict[str, Any]:
        """One home's estimate, range, breakdown and comparables. Facts may be numbers or text."""
        raw = _as_text(pd.DataFrame([facts]))
        home, problems = read_homes(raw, self.market)
        for _, column, text, reason in problems.itertuples(index=False):
            if reason == "unknown":
                fields = dict.fromkeys([*STANDARD, *self._valuer.scaler.columns])
                raise UsageError(f"'{column}' is not a known field. {suggestion(column, fields)}")
            if reason == "repeated":
                raise UsageError(f"{text} and {column} state the same fact. Give only one of them.")
            raise UsageError(f"{column}: '{text}' cannot be used: it is {reason}.")

        given, scaler = self._described(home), self._valuer.scaler
        notes = [
            f"{name} makes no difference: {scaler.left_out.get(name, 'the listings lack it')}."
            for name in sorted(given - NEVER - {"address", *scaler.columns})
        ]
        notes += unknown_labels(home, scaler)
        return explain(self._valuer, home, given) | {"warnings": [*self.warnings, *notes]}

    def value_all(self, homes: pd.DataFrame | str | Path) -> pd.DataFrame:
        """A table's or a file's rows, with estimate, low, high, line_estimate and flag added."""
        if isinstance(homes, pd.DataFrame):
            original, raw, layout = homes, _as_text(homes), None
        else:
            raw, layout, original = read_table(Path(homes), {}, False, self.market.country)
        if raw.empty:
            raise UsageError("The table has no homes to value.")
        typed_homes, problems = read_homes(raw, self.market, layout)
        offered = self._described(typed_homes)
        of_columns = problems["reason"].isin(["unknown", "repeated"])
        _tell_unused(problems[of_columns], set(self._valuer.scaler.columns) - offered)

        starts, parts = range(0, len(raw), HOMES_AT_ONCE), []
        with progress("valuing homes", len(starts)) as advance:
            for start in starts:
                some = typed_homes.iloc[start : start + HOMES_AT_ONCE]
                parts.append(appraise(self._valuer, some, offered).values)
                advance()
        values = pd.concat(parts, ignore_index=True)
        values["flag"] = _with_problems(
            values["flag"], problems[~of_columns], self._valuer.scaler.columns
        )
        kept = original.rename(columns=out_of_the_way(original, values))
        return pd.concat([kept, values.set_axis(original.index)], axis=1)

    def _described(self, homes: pd.DataFrame) -> set[str]:
        """The columns that have values. Some must be of use."""
        given, used = set(homes.columns[homes.notna().any()]), self._valuer.scaler.columns
        if given.isdisjoint([*used, "id", "url"]):
            raise UsageError(f"Describe the home by any of: {', '.join(used[:12])}.")
        return given


def _staleness(config: Config) -> list[str]:
    """Only what shapes the model counts, and not a source that is merely due for a visit."""
    names = [stage.name for stage in config.stages]
    upstream = names[: names.index("unscale") + 1] if "unscale" in names else names
    for stage, reason in reasons(config).items():
        if stage in upstream and reason != SOURCE_DUE:
            return [
                f"The model is older than the configuration or its data ({stage}: {reason}). "
                "Run the pipeline to bring it up to date."
            ]
    return []


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Cells as a file would give them, for the one parser. A number stays that number."""

    def text(cell: Any) -> str | None:
        if isinstance(cell, bool | np.bool_):
            return "yes" if cell else "no"
        return typed(cell) if isinstance(cell, float) else str(cell).strip() or None

    if table.columns.has_duplicates:
        raise UsageError(f"Two columns are named '{table.columns[table.columns.duplicated()][0]}'.")
    return table.astype(object).map(text, na_action="ignore").astype("str").rename(columns=str)


def _tell_unused(problems: pd.DataFrame, wanted: set[str]) -> None:
    for _, column, kept, reason in problems.itertuples(index=False):
        if reason == "repeated":
            log.warning(f"The column '{column}' is not used: '{kept}' states the same fact.")
        elif meant := likeliest(column, wanted, 0.8):
            log.warning(f"The column '{column}' is not used. Did you mean '{meant}'?")


def _with_problems(flags: pd.Series, problems: pd.DataFrame, used: list[str]) -> pd.Series:
    """A cell that could not be read is never passed over in silence."""
    blanked = problems[problems["column"].isin(used)]
    if blanked.empty:
        return flags
    notes = "Valued without its " + blanked["column"] + " (" + blanked["reason"] + ")."
    by_row = notes.groupby(blanked["row"]).agg(" ".join).reindex(flags.index).astype("str")
    return joined(flags, by_row)
