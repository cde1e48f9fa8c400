"""How well `clean` tells one home at two brokers from two homes in one block.

Half of a real market's homes go to each of two brokers. Twins of some are planted at the other
broker, told a little differently, and so are neighbours: other flats of the same size in the same
block. The real listings, with their own look-alikes, count as distinct homes.
"""

from collections.abc import Iterable
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.markets import training_files
from benchmarks.timing import show, time_call
from stages.clean import clean
from stages.history.timeline import NO_EVENTS
from stages.spec.columns import PROVENANCE, STANDARD
from stages.spec.layout import SourceLayout
from stages.spec.settings import CleanSettings, Market
from stages.spec.stage import Outputs

SHARE = 0.15  # of homes that get a twin; as many get a neighbour
DEGREES_PER_METRE = 1 / 111_200


def retold(homes: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """As another broker would: rounded areas, a shifted map pin, gaps, slips, another price."""

    def some(share: float) -> np.ndarray:
        return random.random(len(homes)) < share

    homes = homes.drop(columns=["title", "description"], errors="ignore")
    homes["area"] = (homes["area"] + some(0.5) * random.uniform(-0.4, 0.4, len(homes))).round(1)
    homes["price"] = homes["price"].mask(some(0.1), (homes["price"] * 1.02).round(-2))
    for name in homes.columns.intersection(["latitude", "longitude"]):
        shift = random.normal(0, np.where(some(0.3), 60, 8)) * DEGREES_PER_METRE
        homes[name] += shift * (homes[name] != 0)
    for name in homes.columns.intersection(
        ["floor", "year_built", "bathrooms", "postal_code", "lot_area", "monthly_fee"]
    ):
        homes[name] = homes[name].mask(some(0.2))
    for name in homes.columns.intersection(["neighborhood", "street"]):
        homes[name] = homes[name].mask(some(0.5), homes[name].str.upper())
    for name in homes.columns.drop([*STANDARD, "home", "source"], errors="ignore"):
        homes[name] = homes[name].mask(some(0.01), random.permutation(homes[name])).mask(some(0.2))
    return homes


def next_door(homes: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """The same plan on another floor or lot, at a price of its own."""
    prices = (homes["price"] * random.lognormal(0, 0.06, len(homes))).round(-3)
    neighbours = retold(homes, random).assign(price=prices, home=-1 - homes["home"])
    if "lot_area" in homes:
        neighbours["lot_area"] *= random.lognormal(0, 0.1, len(homes))
    if "floor" in homes:
        neighbours["floor"] += random.integers(1, 4, len(homes))
    return neighbours.assign(source=random.choice(["a", "b"], len(homes)))


def planted(homes: pd.DataFrame) -> pd.DataFrame:
    random = np.random.default_rng(0)
    homes = homes.assign(home=np.arange(len(homes)), source=random.choice(["a", "b"], len(homes)))
    twins = retold(homes.sample(frac=SHARE, random_state=1), random)
    twins["source"] = twins["source"].map({"a": "b", "b": "a"})
    neighbours = next_door(homes.sample(frac=SHARE, random_state=2), random)
    listings = pd.concat([homes, twins, neighbours], ignore_index=True)
    return listings.assign(id="ref" + listings.index.astype(str), source_row=listings.index + 1)


def cleaned(listings: pd.DataFrame, extras: Iterable[str]) -> Outputs:
    columns = list(dict.fromkeys([*STANDARD, *PROVENANCE, "street", *extras]))
    raw = listings.reindex(columns=columns).astype("str").assign(source_row=listings["source_row"])
    layouts = {name: SourceLayout() for name in listings["source"].unique()}
    return clean(raw, layouts, raw[:0], NO_EVENTS, CleanSettings(), Market(area_unit="m2"))


def home_ids(listings: pd.DataFrame, extras: Iterable[str] = ()) -> pd.DataFrame:
    kept = cleaned(listings, extras)["listings.parquet"]
    return kept[["source_row", "home_id", "home_group"]].merge(listings[["source_row", "home"]])


def pairs(table: pd.DataFrame, by: str) -> set[tuple[int, int]]:
    shared = table[table.duplicated(by, keep=False)]
    return {pair for _, rows in shared.groupby(by)["source_row"] for pair in combinations(rows, 2)}


def main() -> None:
    files = training_files("matching")
    if not files:
        return
    markets = [pd.read_csv(file, dtype={"postal_code": str}) for file in files]
    markets = [homes.rename(columns={"condo_fee": "monthly_fee"}) for homes in markets]
    for columns in ("all columns", "standard columns only"):
        totals, unplanted, grouped = np.zeros(3), 0, 0
        for file, homes in zip(files, markets, strict=True):
            table = home_ids(planted(homes), homes.columns if columns == "all columns" else ())
            found, true = pairs(table, "home_id"), pairs(table, "home")
            totals += (counts := (len(found & true), len(found), len(true)))
            grouped += len(pairs(table, "home_group") & true)
            real = set(table["source_row"][table["home"] >= 0])
            unplanted += sum(real.issuperset(pair) for pair in found - true)
            show(f"{file.parent.name}, {len(true):,} twins, {columns}", scores(*counts))
        show(f"all markets, {columns}", scores(*totals))
        show("twins that share at least a home_group", f"{grouped / totals[2]:.3f}")
        show("wrong pairs of two real listings", f"{unplanted} of {totals[1] - totals[0]:.0f}")
    for copies in (1, 10):  # of the last market, each copy in a town of its own
        towns = [homes.assign(longitude=homes["longitude"] + n) for n in range(copies)]
        listings = planted(pd.concat(towns, ignore_index=True))
        cost = time_call(partial(home_ids, listings))
        show(f"clean and match {len(listings):,} listings", f"{cost.cpu:.2f} s")


def scores(right: float, found: float, true: float) -> str:
    return f"precision {right / found:.4f}, recall {right / true:.3f}"


if __name__ == "__main__":
    main()
