import numpy as np
import pandas as pd
import pytest

from stages.models.valuation.accuracy import accuracy, accuracy_by


def test_measures_against_figures_worked_by_hand():
    price, estimate = pd.Series([100, 200, 400, None]), pd.Series([105, 230, 300, 50])
    found = accuracy(price, estimate, estimate - 10, estimate + 10)
    expected = {"rows": 3, "mdape": 15, "mape": 15, "within10": 100 / 3, "median_ratio": 1.05}
    expected |= {"cod": 100 * 0.4 / 3 / 1.05, "prd": 2.95 / 3 / (635 / 700), "coverage": 100 / 3}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    ratio, value = np.array([1.05, 1.15, 0.75]), np.log2((estimate / 1.05 + price)[:3] / 2)
    assert found["prb"] == pytest.approx(np.polyfit(value, ratio / 1.05 - 1, 1)[0])
    groups = accuracy_by(pd.Series(list("baac")), price, estimate)
    assert groups[["group", "rows"]].to_numpy().tolist() == [["a", 2], ["b", 1]]


def test_two_mistyped_prices_do_not_decide_the_means():
    chance = np.random.default_rng(0)
    estimate = chance.lognormal(12.5, 0.4, 500)
    price = estimate * chance.lognormal(0, 0.1, 500)
    clean = accuracy(price, estimate)
    price[:2] = 1, 420_000_000
    found = accuracy(price, estimate)
    assert (found["rows"], found["gross_errors"], clean["gross_errors"]) == (500, 2, 0)
    for name in ("mape", "r2", "cod", "prd", "mdape"):
        assert found[name] == pytest.approx(clean[name], rel=0.02)
    assert found["within20"] < clean["within20"]
