"""Accuracy, honesty and training time on the real markets in ../shared.

Two of the smaller ones by default; --full takes them all, and times CatBoost too.
"""

import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from benchmarks.markets import MARKETS, market_names
from benchmarks.timing import compare, show, time_call, time_python
from stages import api
from stages.models.features.scaler import Scaler
from stages.models.valuation.accuracy import accuracy
from stages.models.valuation.verdicts import verdicts
from stages.spec.settings import TrainSettings
from stages.train import train
from tests.support import artifact, write_config

FOUR_FACTS = (["area"], ["bedrooms", "rooms"], ["bathrooms"], ["neighborhood", "postal_code"])


def run(folder: Path, homes: pd.DataFrame) -> pd.DataFrame:
    """The default pipeline's listings and estimates, by id."""
    homes.to_csv(folder / "homes.csv", index=False)
    config = write_config(folder, market={"area_unit": "m2"}, sources=[{"file": "homes.csv"}])
    time_python("-m", "stages.run", config, "--until", "unscale", "--quiet")
    listings = artifact(folder, "remove_outliers/listings.parquet")
    return listings.join(artifact(folder, "unscale/estimates.parquet")).set_index("id")


def scored(price: pd.Series, values: pd.DataFrame) -> str:
    found = accuracy(price.astype(float), values["estimate"], values["low"], values["high"])
    return "MdAPE {mdape:.2f}%, coverage {coverage:.1f}%, width {width:.0f}%".format_map(found)


def show_accuracy(folder: Path, valued: pd.DataFrame, test: pd.DataFrame) -> None:
    show("claimed, out of sample", scored(valued["price"], valued))
    if newest := artifact(folder, "unscale/model.json")["newest"]:
        show("claimed, on the newest rows", f"MdAPE {newest['mdape']:.2f}%")
    model, homes = api.load(folder / "pipeline.yaml"), test.drop(columns="price")
    show("test file", scored(test["price"], model.value_all(homes)))
    facts = [next((name for name in names if name in test), None) for names in FOUR_FACTS]
    few = homes[list(filter(None, facts))].head(1000)
    show(", ".join(few), scored(test["price"].head(1000), model.value_all(few)))


def show_bargains(folder: Path, homes: pd.DataFrame, before: pd.DataFrame) -> None:
    """Cut 2% of the prices by a quarter, and see who notices."""
    cut = homes.sample(frac=0.02, random_state=0)
    lowered = (0.75 * cut["price"].astype(float)).map("{:.0f}".format)
    after = run(folder, homes.assign(price=lowered.reindex(homes.index).fillna(homes["price"])))
    ids = after.index.intersection(cut["id"])
    moved = 100 * (after["estimate"] / before["estimate"] - 1)[ids]
    sizes = f"median {moved.abs().median():.1f}%, 95th percentile {moved.abs().quantile(0.95):.1f}%"
    show(
        f"{len(ids)} cut prices move their own estimates",
        f"{moved.mean():+.1f}% on average; {sizes}",
    )

    on_offer = after.assign(status="active", price_kind="asking", date=after["date"].max())
    ranks = verdicts(on_offer, after)["bargain_rank"]
    rankings = ranks, after["price"] / after["area"]
    ours, theirs = (order.nsmallest(2 * len(ids)).index.isin(ids).sum() for order in rankings)
    show(
        f"of those, among the first {2 * len(ids)}",
        f"{ours} by the ranking; {theirs} by price per area",
    )


def show_speed(folder: Path, homes: pd.DataFrame) -> None:
    features = artifact(folder, "scale/features.parquet")
    scaler = msgspec.convert(artifact(folder, "scale/scaler.json"), Scaler)
    ours = time_call(lambda: train(features, scaler, TrainSettings())).cpu
    x, y = peers_table(homes), np.log(homes["price"].astype(float))
    compare("training, CPU", ours, "tuned LightGBM", time_call(lambda: tuned_lightgbm(x, y)).cpu)
    if "--full" in sys.argv:
        compare("training, CPU", ours, "CatBoost", time_call(lambda: default_catboost(x, y)).cpu)


def peers_table(homes: pd.DataFrame) -> pd.DataFrame:
    x = homes.drop(columns=["id", "price", "title", "description", "amenities"], errors="ignore")
    columns = {}
    for name, values in x.items():
        numbers = pd.to_numeric(values.mask(values == ""), errors="coerce")
        if name == "date":
            columns[name] = (pd.to_datetime(values) - pd.Timestamp(0)).dt.days
        elif name != "postal_code" and numbers.count() == (values != "").sum():
            columns[name] = numbers
        else:
            columns[name] = values.astype("category")
    return pd.DataFrame(columns)


def tuned_lightgbm(x: pd.DataFrame, y: pd.Series) -> None:
    """The search that the markets' README describes."""
    import lightgbm

    common = {"learning_rate": 0.03, "colsample_bytree": 0.6, "subsample": 0.8, "subsample_freq": 1}
    common |= {"reg_lambda": 1, "cat_smooth": 10, "min_data_per_group": 10, "alpha": 0.2}
    held_out, trials = np.random.default_rng(0).random(len(y)) < 0.2, []
    for objective in ("l2", "huber"):
        for leaves, fewest in ((7, 5), (31, 10), (63, 20)):
            settings = {**common, "objective": objective, "metric": "l1", "verbosity": -1}
            settings |= {"num_leaves": leaves, "min_data_in_leaf": fewest, "num_threads": 1}
            learned = lightgbm.Dataset(x[~held_out], y[~held_out])
            checked = [learned.create_valid(x[held_out], y[held_out])]
            stop = [lightgbm.early_stopping(100, verbose=False)]
            trial = lightgbm.train(settings, learned, 3000, checked, callbacks=stop)
            trials.append((trial.best_score["valid_0"]["l1"], trial.best_iteration, settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])
    lightgbm.train(settings, lightgbm.Dataset(x, y), round(1.1 * rounds))


def default_catboost(x: pd.DataFrame, y: pd.Series) -> None:
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(x, y, cat_features=list(x.select_dtypes("category")))


def main() -> None:
    for name in market_names():
        homes, test = (
            pd.read_csv(MARKETS / name / file, dtype=str, keep_default_na=False)
            for file in ("train.csv", "test.csv")
        )
        print(name)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            valued = run(folder, homes)
            show_accuracy(folder, valued, test)
            predict = ("-m", "stages", "predict", folder / "pipeline.yaml", "area=90")
            show("one predict", f"{time_python(*predict, repeats=2).wall:.1f} s")
            show_speed(folder, homes)
            show_bargains(folder, homes, valued)


if __name__ == "__main__":
    main()
