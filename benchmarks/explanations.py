"""Whether the explanations agree with the estimates, on the real markets in ../shared.

Two of the smaller markets by default; --full takes them all.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markets import MARKETS, market_names
from benchmarks.timing import show, time_python
from stages import api
from tests.support import artifact, write_config

HOMES = 400
TOLERANCE = 0.2
FEW_FACTS = ["area", "bedrooms", "rooms", "bathrooms", "neighborhood", "postal_code"]


def before_and_after(homes: pd.DataFrame, effect: dict) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Up to HOMES homes to which the effect applies, as they are and with the fact changed."""
    column = effect["column"]
    if effect["replace"]:
        old, new = effect["replace"]
        before = homes[homes[column].isna() if old is None else homes[column].eq(old)].head(HOMES)
        return before, before.assign(**{column: new})
    before = homes[homes[column] + effect["steps"][column] <= homes[column].max()].head(HOMES)
    return before, before.assign(**{name: before[name] + x for name, x in effect["steps"].items()})


def show_effects(folder: Path, test: pd.DataFrame) -> None:
    """Each stated effect against what `predict` shows on homes that the model has not seen."""
    model = api.load(folder / "pipeline.yaml")
    homes = test.drop(columns=["id", "price"]).sample(frac=1, random_state=0)
    homes = homes.rename(columns={"condo_fee": "monthly_fee"})  # as the pipeline names it
    effects = artifact(folder, "unscale/model.json")["pays"]["effects"]
    afters = [before_and_after(homes, effect)[1] for effect in effects]
    values = model.value_all(pd.concat([homes, *afters], keys=range(-1, len(afters))))
    log_estimates = np.log(values["estimate"])

    agreeing = []
    for number, effect in enumerate(effects):
        moves = (log_estimates.loc[number] - log_estimates.loc[-1]).dropna()
        shown = np.expm1(moves.mean())
        stated = f"{effect['share']:+.1%}" if effect["clear"] else "no clear effect"
        result = f"{stated}; predict {shown:+.1%} ± {2 * moves.sem():.1%}"
        if effect["clear"]:
            agreeing.append(abs(effect["share"] - shown) <= TOLERANCE * abs(shown))
            result += "" if agreeing[-1] else "  (off by over a fifth)"
        show(effect["label"][:58], result)
    show("stated effects within a fifth", f"{sum(agreeing)} of {len(agreeing)}")


def show_comparables(folder: Path) -> None:
    listings = artifact(folder, "remove_outliers/listings.parquet")
    estimates = artifact(folder, "unscale/estimates.parquet")
    indicated = estimates.filter(like="adjusted_").median(axis=1)
    errors = [
        (x / listings["price"] - 1).abs().median() for x in (indicated, estimates["estimate"])
    ]
    show("error of the comparables' median, to the estimate's", f"{errors[0] / errors[1]:.2f}")
    other = (estimates["part_other"] / estimates["estimate"]).abs().median()
    show("share of an estimate that no fact explains, median", f"{other:.1%}")


def show_few_facts(folder: Path, test: pd.DataFrame) -> None:
    homes = test.head(HOMES)
    values = api.load(folder / "pipeline.yaml").value_all(homes.filter(FEW_FACTS))
    error = (values["estimate"] / homes["price"] - 1).abs().median()
    inside = homes["price"].between(values["low"], values["high"]).mean()
    show("from area, rooms and place alone", f"MdAPE {error:.1%}, {inside:.0%} inside the range")


def main() -> None:
    for name in market_names():
        print(name)
        test = pd.read_csv(MARKETS / name / "test.csv", keep_default_na=False, na_values="")
        with tempfile.TemporaryDirectory() as scratch:
            folder, sources = Path(scratch), [{"file": str(MARKETS / name / "train.csv")}]
            config = write_config(folder, market={"area_unit": "m2"}, sources=sources)
            time_python("-m", "stages.run", config, "--until", "unscale", "--quiet")
            show_effects(folder, test)
            show_comparables(folder)
            show_few_facts(folder, test)
            cost = time_python("-m", "stages", "predict", config, "area=90", repeats=2)
            show("predict, one home", f"{cost.wall:.1f} s ({cost.cpu:.1f} s of CPU)")


if __name__ == "__main__":
    main()
