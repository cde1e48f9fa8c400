"""Markets over time: the index and yields of two real cities, and the cost of a long history."""

import shutil
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import show, time_python
from stages.api import load
from stages.models.valuation.accuracy import accuracy
from tests.support import SHARED, artifact, write_config
from tests.trends import simulated


def main() -> None:
    for city in sorted(SHARED.glob("timelines/*/")):
        with tempfile.TemporaryDirectory() as scratch:
            _city(city, Path(scratch))
    short, long = (_cpu_seconds_of_history(weeks) for weeks in (10, 100))
    show("ten times the history", f"{long:.1f} s against {short:.1f} s: {long / short:.1f} times")


def _city(city: Path, scratch: Path) -> None:
    """The last month of rents is held out."""
    sales, (*rents, later) = sorted(city.glob("sale-*.csv")), sorted(city.glob("rent-*.csv"))
    both = _run(scratch / "both", "sale", sale=sales, rent=rents)
    alone = _run(scratch / "alone", "rent", rent=rents)

    index = artifact(both.parent, "report/market.csv")["index"].dropna()
    rise = f"{index.iloc[-1] - 100:.1f}%; plain regression {_regression_rise(sales):.1f}%"
    show(f"{city.name}: rise of the index", rise)

    known = pd.concat(map(pd.read_csv, rents))["id"]
    new = pd.read_csv(later).loc[lambda table: ~table["id"].isin(known)]
    rent = new.pop("price")
    for label, config, columns in (
        ("beside sales", both, ["rent_estimate", "rent_low", "rent_high"]),
        ("alone", alone, ["estimate", "low", "high"]),
    ):
        values = load(config).value_all(new)
        score = accuracy(rent, *(values[name] for name in columns))
        result = f"median error {score['mdape']:.1f}%, {score['coverage']:.0f}% in range"
        show(f"{city.name}: {len(new)} later rents, {label}", result)


def _run(folder: Path, market_deal: str, **files_by_deal: list[Path]) -> Path:
    folder.mkdir()
    for deal, files in files_by_deal.items():
        for months_ago, file in enumerate(reversed(files)):
            shutil.copy(file, folder / f"{deal}-{date.today() - timedelta(30 * months_ago)}.csv")
    sources = [{"file": f"{deal}-*.csv", "history": True, "deal": deal} for deal in files_by_deal]
    config = write_config(folder, market={"country": "PL", "deal": market_deal}, sources=sources)
    time_python("-m", "stages.run", config, "--quiet")
    return config


def _regression_rise(files: list[Path]) -> float:
    """Least squares of log price on log area, the decade built, a map square and the month."""
    stock = pd.concat(pd.read_csv(file).assign(month=month) for month, file in enumerate(files))
    labels = {
        "square": stock["latitude"].round(2).astype(str) + stock["longitude"].round(2).astype(str),
        "decade": stock["buildYear"].fillna(0) // 10,
        "month": stock["month"],
    }
    dummies = pd.get_dummies(pd.DataFrame(labels).astype(str), drop_first=True)
    design = dummies.assign(area=np.log(stock["squareMeters"]), intercept=1).astype(float)
    weights = pd.Series(np.linalg.lstsq(design, np.log(stock["price"]))[0], design.columns)
    return float(100 * np.expm1(weights[f"month_{len(files) - 1}"]))


def _cpu_seconds_of_history(weeks: int) -> float:
    """A first run on weekly exports of about 700 homes."""
    with tempfile.TemporaryDirectory() as scratch:
        market = simulated.homes(seed=0, per_day=10, days=7 * weeks)
        source = simulated.write_exports(Path(scratch), market, range(7, 7 * weeks + 1, 7))
        config = write_config(Path(scratch), sources=[source])
        return time_python("-m", "stages.run", config, "--quiet").cpu


if __name__ == "__main__":
    main()
