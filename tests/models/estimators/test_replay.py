import numpy as np
import pandas as pd
import pytest

from stages.commands.cli import main
from tests.models.town import Run, town
from tests.support import artifact, write_config

ESTIMATES = ["estimate", "low", "high"]


def test_the_newer_half_is_valued_from_earlier_dates_and_its_ranges_hold(trained):
    replayed, listings = trained["train/replay.parquet"], trained.valued
    assert len(replayed) == pytest.approx(550, abs=5)
    assert (replayed["known_until"] < replayed["date"]).all()
    assert replayed["trained_on"].nunique() == 5
    assert replayed["price"].tolist() == listings["price"][replayed["row"]].tolist()
    assert replayed["date"].tolist() == listings["date"][replayed["row"]].tolist()
    assert (replayed["estimate"] / replayed["price"]).median() == pytest.approx(1, abs=0.015)
    assert 0.75 < replayed["price"].between(replayed["low"], replayed["high"]).mean() < 0.87


def test_later_prices_change_no_earlier_estimate(tmp_path):
    homes = town(320)
    before = Run(tmp_path, homes)["train/replay.parquet"]
    last_period = before[before["known_until"] == before["known_until"].max()]
    is_last = homes["date"] >= last_period["date"].min()
    homes.loc[is_last, "price"] = (homes["price"] * 1.3).astype(int)
    after = Run(tmp_path, homes)["train/replay.parquet"]
    # The typical price, which all prices are divided by, moves the trees' bins very slightly.
    pd.testing.assert_frame_equal(after[ESTIMATES], before[ESTIMATES], rtol=5e-3)


def test_a_price_that_was_cut_later_is_replayed_as_it_first_stood(tmp_path):
    homes = town(120).drop(columns="date")
    cut = homes.assign(price=np.where(homes.index % 2, homes["price"], homes["price"] * 9 // 10))
    days = pd.date_range(end="today", periods=3, freq="30D")

    def replay(folder, last):
        folder.mkdir()
        for day, export in zip(days, [homes[:50], homes[:90], last], strict=True):
            export.to_csv(folder / f"homes-{day:%Y-%m-%d}.csv", index=False)
        sources = [{"file": "homes-*.csv", "history": True}]
        config = write_config(folder, market={"area_unit": "m2"}, sources=sources)
        assert main(["run", str(config), "--until", "train"]) == 0
        return artifact(folder, "train/replay.parquet")

    without_cuts = replay(tmp_path / "a", homes)
    with_cuts = replay(tmp_path / "b", pd.concat([cut[:90], homes[90:]]))
    assert with_cuts["price"].tolist() == homes["price"][50:].tolist()
    pd.testing.assert_frame_equal(with_cuts, without_cuts, rtol=1e-3)


@pytest.mark.parametrize("homes", [town(30), town(60).drop(columns="date")], ids=["few", "undated"])
def test_there_is_no_replay_without_enough_later_listings(tmp_path, homes):
    run = Run(tmp_path, homes, train={"model": "line"})
    assert run["train/replay.parquet"].empty
    assert run.model["newest"] is None
