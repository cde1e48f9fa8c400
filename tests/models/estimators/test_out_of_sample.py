import numpy as np
import pandas as pd
import pytest

from stages.models.valuation.accuracy import accuracy
from stages.models.valuation.verdicts import verdicts
from stages.scale import scale
from stages.spec.settings import ScaleSettings, TrainSettings
from stages.train import train
from tests.models.town import Run, town


def test_the_claimed_error_and_coverage_hold_on_new_homes(trained):
    valued, new = trained.valued, trained.load().value_all(town(1500, seed=1))
    claimed = accuracy(valued["price"], valued["estimate"], valued["low"], valued["high"])
    found = accuracy(new["price"], new["estimate"], new["low"], new["high"])
    assert trained.model["model"]["name"] == "ensemble"
    assert found["mdape"] < 5.5  # the noise alone makes 4.7
    assert claimed["mdape"] == pytest.approx(found["mdape"], rel=0.12)
    assert 76 < found["coverage"] < 84
    assert trained.model["newest"]["mdape"] < 6.5


def test_the_range_widens_to_hold_for_a_few_facts(trained):
    homes = town(250, seed=2)
    homes["price"] *= np.exp(
        0.1 * (homes["date"].max() - homes["date"]).dt.days / 365
    )  # as of today
    widths = []
    for facts in (["area", "neighborhood", "condition"], ["area", "neighborhood"], ["bedrooms"]):
        values = trained.load().value_all(homes[facts])
        found = accuracy(homes["price"], values["estimate"], values["low"], values["high"])
        assert 72 < found["coverage"] < 88
        widths.append(found["width"])
    assert widths == sorted(widths)


def test_a_cut_price_does_not_move_its_own_estimate_and_ranks_as_a_bargain(trained, tmp_path):
    homes = town(1100)
    cut = homes["id"][::50]
    homes.loc[cut.index, "price"] = (homes["price"] * 0.75).astype(int)
    before, after = trained.valued.set_index("id"), Run(tmp_path, homes).valued.set_index("id")
    assert (after["estimate"] / before["estimate"] - 1)[cut].abs().max() < 0.03
    best = verdicts(after.assign(date=after["date"].max()), after)["bargain_rank"].nsmallest(
        len(cut)
    )
    assert best.index.isin(cut).mean() > 0.7


def test_no_listing_of_a_home_sees_another_of_the_same_home(tmp_path):
    homes = town(120).assign(address=[f"{number + 1} Elm St #2" for number in range(120)])
    homes["floor"] = 2
    relisted = homes.head(1).assign(id="again", date=homes["date"][0] + np.timedelta64(30, "D"))

    def estimates(factor):
        table = pd.concat([homes, relisted], ignore_index=True)
        table.loc[[0, 120], "price"] = int(factor * homes["price"][0])
        valued = Run(tmp_path, table).valued
        twins = valued[valued["address"] == "1 Elm St #2"]
        assert twins["home_id"].nunique() == 1
        assert not twins.filter(like="comparable_").isin(list(twins.index)).any(axis=None)
        return twins["estimate"].to_numpy()

    assert estimates(0.7) == pytest.approx(estimates(1), rel=0.015)


def test_with_both_kinds_of_price_the_sale_price_is_estimated(tmp_path):
    homes = town(400).assign(status=["sold", "active"] * 200)
    homes.loc[1::2, "price"] = (homes["price"] * 1.2).astype(int)
    run = Run(tmp_path, homes)
    assert run.model["meaning"]["price_kind"] == "sold"
    assert run.model["meaning"]["asking_premium"] == pytest.approx(0.2, abs=0.03)
    new = run.load().value_all(town(200, seed=3))
    assert (new["estimate"] / new["price"]).median() == pytest.approx(1, abs=0.03)


def test_listings_that_may_be_one_home_never_price_each_other(trained):
    """Copies of 100 homes join the town. Left out, they cannot make those homes' errors small."""
    listings = trained["remove_outliers/listings.parquet"].head(300)
    copies = listings.head(100).assign(home_id=lambda table: table["home_id"] + " copy")

    def error(copies):
        features, scaler = scale(
            pd.concat([listings, copies], ignore_index=True), ScaleSettings()
        ).values()
        estimates = train(features, scaler, TrainSettings())["estimates.parquet"]
        return (estimates["log_price"] - features["log_price"]).head(100).abs().median()

    assert error(copies) > 0.04  # the noise alone makes 0.047
    assert error(copies.assign(home_group=copies["home_id"])) < 0.02
