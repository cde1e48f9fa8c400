import numpy as np
import pandas as pd
import pytest

from stages.models.valuation.verdicts import verdicts
from tests.models.town import Run, town

LINE = {"model": "line"}


def test_bad_data_is_marked_with_its_cause_and_the_mansion_is_kept(tmp_path):
    homes = town(200)
    homes.loc[0, "price"] *= 10
    homes.loc[1, "price"] //= 200
    homes.loc[2, "price"] = 1
    homes.loc[3, "price"] = 99_999_999
    homes.loc[4, "area"] *= 12
    homes.loc[5, ["area", "price"]] = 700, 700 * 3000 * 2.5
    valued = Run(tmp_path, homes, train=LINE).valued.set_index("id")
    reasons = valued["outlier"].dropna()
    causes = ["a slip", "monthly rent", "placeholder", "placeholder", "wrong area"]
    assert sorted(reasons.index) == homes["id"][:5].tolist()
    for home, cause in zip(homes["id"], causes, strict=False):
        assert cause in reasons[home]
    # The rough check quotes no ratio, which could contradict the estimate shown beside it.
    assert not reasons.str.contains(r"\d").any()
    assert valued["estimate"].notna().all()
    assert set(verdicts(valued, valued)["verdict"][reasons.index]) == {"suspect"}


def test_zscore_uses_the_population_deviation_and_each_row_keeps_its_price(tmp_path):
    # Of eleven, one value can lie sqrt(10) = 3.16 population deviations out, but 3.02 sample ones.
    prices = [*range(200_000, 210_000, 1000), 5_000_000]
    table = {"id": list("abcdefghijk"), "area": [*range(80, 90), 80], "price": prices}
    run = Run(tmp_path, table, remove_outliers={"method": "zscore", "threshold": 3.1}, train=LINE)
    assert run["remove_outliers/outliers.csv"]["id"].tolist() == ["k"]
    assert run.valued.set_index("id")["price"][["a", "k"]].tolist() == [200_000, 5_000_000]
    assert run.model["line"]["slope"] == pytest.approx(1000)


def test_a_mansion_marked_by_its_zscore_is_not_called_suspect(tmp_path):
    homes = town(100)
    homes.loc[0, ["area", "price"]] = 600, 600 * 3000
    valued = Run(tmp_path, homes, remove_outliers={"method": "zscore"}, train=LINE).valued
    mansion = np.argmax(valued["area"])
    assert "above the mean" in valued["outlier"][mansion]
    assert verdicts(valued, valued)["verdict"][mansion] != "suspect"


def test_removing_everything_is_an_error(tmp_path, capsys):
    table = {"area": [50, 100], "price": [1e5, 2e5]}
    Run(tmp_path, table, status=1, remove_outliers={"method": "zscore", "threshold": 0.5})
    assert "remove_outliers.threshold" in capsys.readouterr().err


def test_a_few_homes_in_a_far_and_dear_city_are_not_mistakes(tmp_path):
    near, far = town(100).assign(city="Easton"), town(4, seed=1).assign(city="Weston")
    far = far.assign(latitude=far["latitude"] - 12, price=5 * far["price"], neighborhood="Quay")
    near.loc[0, "latitude"] -= 24
    valued = Run(tmp_path, pd.concat([near, far])).valued.set_index("id")
    assert valued["outlier"].isna().all()
    assert valued.index[valued["latitude"].isna()].tolist() == [near["id"][0]]
    assert (valued["estimate"] / valued["price"])[far["id"]].between(0.5, 2).all()
