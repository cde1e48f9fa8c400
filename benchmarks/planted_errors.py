"""How many planted errors reach the best buys, and how many sound rows and sources are accused.

Each real market is dealt out among brokers, one of which has only the dearest homes per area and
one only the cheapest. It is checked once as it is, and then valued with these errors planted:

    doubled area   the area is twice the true one
    plot as area   the plot's area is given as the floor area, in markets that state plots
    misread source every listing of one broker has its plot, or else square feet, as its area
    true cut       the price is 25% lower, which is no error and should be found as a bargain

A wrong area counts as exposed by the data if the listing's text states the true area, if its whole
source is misread, or if it exceeds the area of 99% of the homes with its rooms and bathrooms.
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markets import training_files
from benchmarks.timing import show
from stages.commands.cli import main as fairask
from stages.models.valuation.verdicts import verdicts
from tests.support import artifact, write_config

MOST_HOMES = 3000
SHARE = 0.01  # of the homes get each kind of error in a single row
TOP = 20
FIRST_SEED = 100  # the thresholds were chosen with other seeds
SQFT_PER_M2 = 10.764


def dealt_out(homes: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    homes = homes.sample(min(len(homes), MOST_HOMES), random_state=random, ignore_index=True)
    rank = (homes["price"] / homes["area"]).rank(pct=True)
    source = pd.Series(random.choice(["a", "b", "c"], len(homes), p=[0.5, 0.35, 0.15]))
    source = source.mask(rank > 0.95, "dear").mask(rank < 0.05, "cheap")
    return homes.assign(source=source, id="ref" + homes.index.astype(str))


def planted(homes: pd.DataFrame, random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The homes with errors, and for each its `error` and whether the data has it `exposed`."""
    kinds = ["doubled area", "plot as area", "true cut", "none"]
    error = pd.Series(random.choice(kinds, len(homes), p=[SHARE] * 3 + [1 - 3 * SHARE]))
    plot = homes.get("lot_area", pd.Series(np.nan, homes.index))
    error = error.mask((error == "plot as area") & ~(plot > homes["area"]), "none")
    error = error.mask(homes["source"] == "c", "misread source")
    area = homes["area"].mask(error == "doubled area", 2 * homes["area"])
    area = area.mask(error == "plot as area", plot)
    area = area.mask(error == "misread source", plot.fillna(SQFT_PER_M2 * homes["area"]))
    price = homes["price"].mask(error == "true cut", 0.75 * homes["price"])

    counts = [homes[name] for name in ("rooms", "bedrooms", "bathrooms") if name in homes]
    largest = homes["area"].groupby(counts).transform("quantile", 0.99)
    texts = homes.reindex(columns=["title", "description"]).astype("str").fillna("").sum(axis=1)
    in_text = [f"{true:.0f} m" in text for true, text in zip(homes["area"], texts, strict=True)]
    exposed = (error == "misread source") | (area > largest) | pd.Series(in_text)
    truth = pd.DataFrame({"error": error, "exposed": exposed}).set_axis(homes["id"])
    return homes.assign(area=area, price=price), truth


def run(homes: pd.DataFrame, until: str) -> tuple[pd.DataFrame, list[str]]:
    """The listings, with their ranks if they were valued, and the checks' warnings."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for broker, own in homes.groupby("source"):
            own.drop(columns="source").to_csv(folder / f"{broker}.csv", index=False)
        config = write_config(folder, market={"area_unit": "m2"}, sources=[{"file": "*.csv"}])
        if fairask(["run", str(config), "--until", until, "--quiet"]):
            raise RuntimeError("the run failed")
        listings = artifact(folder, "remove_outliers/listings.parquet")
        if until == "unscale":
            # These markets span years. Without their dates, all homes count as on offer.
            on_offer = listings.assign(date=listings["date"].where(listings["date"].isna()))
            ranks = verdicts(on_offer, artifact(folder, "unscale/estimates.parquet"))
            listings["bargain_rank"] = ranks["bargain_rank"]
        return listings, artifact(folder, "remove_outliers/sources.json")["warnings"]


def measure(homes: pd.DataFrame, seed: int) -> Counter[str]:
    random = np.random.default_rng(seed)
    homes = dealt_out(homes, random)
    sound, false_warnings = run(homes, until="remove_outliers")
    homes, truth = planted(homes, random)
    rows, warnings = run(homes, until="unscale")
    rows = rows.join(truth, on="id")
    is_cut, is_wrong = rows["error"] == "true cut", ~rows["error"].isin(["true cut", "none"])
    is_top = rows["bargain_rank"].le(TOP).fillna(False)
    found = sum(warning.startswith("c.csv is far off") for warning in warnings)
    counts = {
        "errors": is_wrong.sum(),
        "errors in the top": (is_wrong & is_top).sum(),
        "exposed errors in the top": (is_wrong & is_top & rows["exposed"]).sum(),
        "cuts": is_cut.sum(),
        "cuts found": (is_cut & rows["bargain_rank"].notna()).sum(),
        "cuts accused": (is_cut & rows["suspect"].notna()).sum(),
        "sound rows": len(sound),
        "sound rows accused": sound["suspect"].count(),
        "misread sources found": found,
        "false warnings": len(false_warnings) + len(warnings) - found,
    }
    return Counter({name: int(count) for name, count in counts.items()})


def report(name: str, counts: Counter[str]) -> None:
    show(name, "")
    top = f"{counts['errors in the top']}, {counts['exposed errors in the top']} of them exposed"
    show(f"  of {counts['errors']:,} wrong areas, in the top {TOP}", top)
    cuts = f"{counts['cuts found']}; accused {counts['cuts accused']}"
    show(f"  of {counts['cuts']} true cuts, ranked as bargains", cuts)
    accused = counts["sound rows accused"] / counts["sound rows"]
    show(f"  of {counts['sound rows']:,} sound rows, accused", f"{accused:.2%}")
    sources = f"{counts['misread sources found']}; {counts['false warnings']}"
    show("  misread sources found; sound sources or types accused", sources)


def main() -> None:
    files = training_files("planted errors")
    if not files:
        return
    totals: Counter[str] = Counter()
    for seed, file in enumerate(files, FIRST_SEED):
        homes = pd.read_csv(file, dtype={"postal_code": str})
        counts = measure(homes.rename(columns={"condo_fee": "monthly_fee"}), seed)
        report(file.parent.name, counts)
        totals += counts
    report("all markets", totals)


if __name__ == "__main__":
    main()
