"""Values homes from Python, with the model that the pipeline last saved.

>>> model = load("pipeline.yaml")
>>> model.value(area="1,200 sqft", bedrooms=3)["estimate"]
>>> model.value_all(pd.read_csv("homes.csv"))
"""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from stages.files.listing_table import read_table
from stages.history.availability import listing_status
from stages.models.serialize import unpack
from stages.models.valuation.adjustment_grid import Selection
from stages.models.valuation.appraisal import appraise
from stages.models.valuation.impute import assumed_values
from stages.models.valuation.labels import plain_values
from stages.models.valuation.one_home import MarketHistory, Valuation, value_home
from stages.models.valuation.recognition import recognise
from stages.models.valuation.valuer import Valuer
from stages.models.valuation.warnings import joined, other_terms, unused_facts
from stages.models.valuation.yields import HOMES_AT_ONCE, rent_estimates, yields
from stages.normalize.listings import read_homes
from stages.parse.numbers import number_text
from stages.runner.staleness import SOURCE_DUE, reasons
from stages.spec.columns import KEY, STANDARD, out_of_the_way
from stages.spec.config import Config, load_config
from stages.spec.errors import (
    TYPO_SIMILARITY,
    FairAskError,
    SourceError,
    UsageError,
    likeliest,
    suggestion,
)
from stages.spec.health import Health
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile
from stages.spec.progress import progress

log = logging.getLogger(__name__)


def load(config: str | Path) -> "Model":
    """The model of a pipeline.yaml that has been run."""
    pipeline = load_config(config)
    try:
        saved = (pipeline.artifacts / "unscale" / "valuer.msgpack").read_bytes()
    except FileNotFoundError:
        raise FairAskError(f"There is no model yet. First: fairask run {config}") from None
    return Model(unpack(saved, Valuer), pipeline)


class Model:
    def __init__(self, valuer: Valuer, config: Config) -> None:
        self._valuer, self._config = valuer, config
        self.market = valuer.market  # country, currency, area_unit, deal
        self.warnings = _staleness(config)

    def value(self, /, **facts: object) -> dict[str, Any]:
        """One home's estimate, range, breakdown and comparables. Facts may be numbers or text."""
        return msgspec.json.decode(msgspec.json.encode(self.analyse(facts)))

    def analyse(
        self,
        facts: Mapping[str, object],
        comparables: Sequence[str] = (),
        max_age_months: float | None = None,
    ) -> Valuation:
        """`value` as an object. Comparables may be named by link or id, or limited in age."""
        home = self._typed(facts)
        warnings = [*self.warnings, *unused_facts(home, self._valuer.scaler)]
        url = home["url"].iloc[0]
        if pd.notna(url) and not self._valuer.listings["url"].eq(url).any():
            try:
                page = _home_on_page(url, self.market)
                # The page's own link is a listed one if the pasted link only adds tracking to it.
                home = home.combine_first(page).assign(url=page["url"].fillna(url))
            except SourceError as error:
                if not set(home.dropna(axis=1)) & set(self._valuer.scaler.columns):
                    raise SourceError(f"{error}. Describe the home, as in `area=120`.") from None
                warnings.append(f"{error}. Valued from the other facts.")
        self._described(home)
        selection = Selection(tuple(map(str, comparables)), max_age_months)
        valuation = value_home(self._valuer, home, self._history, selection)
        valuation.warnings = warnings
        if self._rent_valuer:
            price = pd.Series([valuation.price or valuation.estimate])
            home = home.assign(**valuation.assumed)  # so that the rent is of the same home
            rental = self._rents_and_yields(self._rent_valuer, home, price)
            valuation = msgspec.structs.replace(valuation, **plain_values(rental.iloc[0]))
        return valuation

    def value_all(self, homes: pd.DataFrame | str | Path) -> pd.DataFrame:
        """A table's or a file's rows, with estimate, low, high, line_estimate and flag added.

        Where the sources hold rents too, so are the rent with its range, and the yields.
        """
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

        starts, parts, assumed = range(0, len(raw), HOMES_AT_ONCE), [], []
        with progress("valuing homes", len(starts)) as advance:
            for start in starts:
                some = typed_homes.iloc[start : start + HOMES_AT_ONCE]
                appraisal = appraise(self._valuer, some, offered)
                parts.append(appraisal.values)
                assumed.append(assumed_values(appraisal.completions, self._valuer))
                advance()
        values = pd.concat(parts, ignore_index=True)
        values["flag"] = _with_problems(
            values["flag"], problems[~of_columns], self._valuer.scaler.columns
        )
        if self._rent_valuer:
            typed_homes = typed_homes.reset_index(drop=True)  # as `values` is
            price = typed_homes["price"].mask(other_terms(typed_homes, self.market).notna())
            price = price.fillna(values["estimate"])
            filled = typed_homes.combine_first(pd.concat(assumed).set_axis(typed_homes.index))
            values = values.join(self._rents_and_yields(self._rent_valuer, filled, price))
        kept = original.rename(columns=out_of_the_way(original, values))
        return pd.concat([kept, values.set_axis(original.index)], axis=1)

    def _typed(self, facts: Mapping[str, object]) -> pd.DataFrame:
        home, problems = read_homes(_as_text(pd.DataFrame([facts])), self.market)
        for _, column, text, reason in problems.itertuples(index=False):
            if reason == "unknown":
                fields = dict.fromkeys([*STANDARD, *self._valuer.scaler.columns])
                raise UsageError(f"'{column}' is not a known field. {suggestion(column, fields)}")
            if reason == "repeated":
                raise UsageError(f"{text} and {column} state the same fact. Give only one of them.")
            raise UsageError(f"{column}: '{text}' cannot be used: it is {reason}.")
        return home

    @cached_property
    def _rent_valuer(self) -> Valuer | None:
        saved = self._config.artifacts / "unscale" / "rent_valuer.msgpack"
        return unpack(saved.read_bytes(), Valuer) if saved.exists() else None

    def _rents_and_yields(
        self, rent_valuer: Valuer, homes: pd.DataFrame, price: pd.Series
    ) -> pd.DataFrame:
        """A home that is listed for sale takes the facts that were not given from its listing."""
        rows = recognise(homes, self._valuer.scaler.transform(homes), self._valuer)
        described = homes
        if (rows >= 0).any():
            described = pd.read_parquet(self._config.artifacts / "remove_outliers/listings.parquet")
            listed = self._valuer.listings[KEY].reindex(rows).merge(described, "left", KEY)
            homes = homes.combine_first(listed)
        rents = rent_estimates(rent_valuer, homes, set(described.dropna(axis=1, how="all")))
        fee = homes["monthly_fee"]
        return rents.join(yields(rents["rent_estimate"], price, fee, self._config.yields))

    @cached_property
    def _history(self) -> MarketHistory:
        folder = self._config.artifacts
        names = ("clean/spells", "clean/changes", "scrape/seen")
        spells, changes, seen = (pd.read_parquet(folder / f"{name}.parquet") for name in names)
        health = msgspec.json.decode((folder / "scrape/health.json").read_bytes(), type=Health)
        status = listing_status(self._valuer.listings, spells, seen, health.checked_on)
        return MarketHistory(status, changes)

    def _described(self, homes: pd.DataFrame) -> set[str]:
        """The columns that have values. The model must be able to use at least one."""
        given, used = set(homes.columns[homes.notna().any()]), self._valuer.scaler.columns
        if given.isdisjoint([*used, "id", "url"]):
            raise UsageError(f"Describe the home by any of: {', '.join(used[:12])}.")
        return given


def _home_on_page(url: str, market: MarketProfile) -> pd.DataFrame:
    """The home that a page is about, typed as `clean` would type it."""
    # Imported only now: they are slow to load, and most homes need no page read.
    from stages.crawl.fetcher import read_page
    from stages.extract.reader import PageReader

    unlisted = "That link is not among the listings, and"
    try:
        listings = read_page(url, PageReader(market.country)).listings
    except SourceError as error:
        raise SourceError(f"{unlisted} cannot be read: {str(error).rstrip('.')}") from None
    if len(listings) != 1:
        raise SourceError(f"{unlisted} its page shows {len(listings) or 'no'} homes")
    home, _ = read_homes(pd.DataFrame(listings, dtype="str"), market, SourceLayout(kind="site"))
    if home[["area", "rooms", "bedrooms"]].isna().all(axis=None):
        raise SourceError(f"{unlisted} its page gives neither the home's area nor its rooms")
    return home.assign(date=pd.NaT)  # it is on offer now, whenever it was first published


def _staleness(config: Config) -> list[str]:
    """A warning if the model is out of date. A source that is due to be read does not count."""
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
    """Cells as a file would give them, so that the files' parser reads them too."""

    def text(cell: object) -> str | None:
        if isinstance(cell, bool | np.bool_):
            return "yes" if cell else "no"
        return number_text(cell) if isinstance(cell, float) else str(cell).strip() or None

    if table.columns.has_duplicates:
        raise UsageError(f"Two columns are named '{table.columns[table.columns.duplicated()][0]}'.")
    return table.astype(object).map(text, na_action="ignore").astype("str").rename(columns=str)


def _tell_unused(problems: pd.DataFrame, wanted: set[str]) -> None:
    for _, column, kept, reason in problems.itertuples(index=False):
        if reason == "repeated":
            log.warning(f"The column '{column}' is not used: '{kept}' states the same fact.")
        elif meant := likeliest(column, wanted, TYPO_SIMILARITY):
            log.warning(f"The column '{column}' is not used. Did you mean '{meant}'?")


def _with_problems(flags: pd.Series, problems: pd.DataFrame, used: list[str]) -> pd.Series:
    """The flags, with a sentence added for each cell that the model needed and was unreadable."""
    blanked = problems[problems["column"].isin(used)]
    if blanked.empty:
        return flags
    notes = "Valued without its " + blanked["column"] + " (" + blanked["reason"] + ")."
    by_row = notes.groupby(blanked["row"]).agg(" ".join).reindex(flags.index).astype("str")
    return joined(flags, by_row)
