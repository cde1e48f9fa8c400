import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.models.estimators.descent import Moments, descend
from tests.models.town import Run, town
from tests.support import SHARED, needs_shared

THREE = {"area": [50, 75, 100], "price": [100_000, 125_000, 150_000]}
KEEP_ALL = {"method": "none"}


def reference(folder, scaling="zscore", **train):
    table = pd.read_csv(SHARED / "reference" / "house_price_data.csv", dtype=str)
    settings = {"scale": {"method": scaling}, "train": {"model": "line", **train}}
    return Run(folder, table, remove_outliers=KEEP_ALL, **settings)


@needs_shared
def test_the_published_descent_is_reproduced(tmp_path):
    run = reference(tmp_path, learning_rate=0.001, steps=10_000)
    line, history = run.model["line"], run["train/cost_history.csv"]
    assert line["w"] == pytest.approx(0.8644087726498778, abs=1e-12)
    assert line["b"] == pytest.approx(0, abs=1e-12)
    assert history["step"].tolist() == list(range(10_000))
    costs = history["cost"][[0, 1000, 2000, 3000, 9000]].round(5).tolist()
    assert costs == [0.49427, 0.17602, 0.13212, 0.12607, 0.12510]
    prices = run.load().value_all(pd.DataFrame({"area": [1000, 1200, 2000]}))
    assert (
        prices["estimate"].tolist() == prices["line_estimate"].tolist() == [160.07, 179.87, 259.10]
    )


@needs_shared
@pytest.mark.parametrize("scaling", ["zscore", "minmax"])
def test_the_converged_line_is_the_published_one(tmp_path, scaling):
    line = reference(tmp_path, scaling).model["line"]
    assert (line["intercept"], line["slope"]) == pytest.approx((61.03602698, 0.09903116), rel=1e-7)


@needs_shared
def test_stopping_short_is_said_with_how_far(tmp_path, capsys):
    run = reference(tmp_path, "minmax", learning_rate=0.001, steps=10_000)
    assert round(run.model["line"]["slope"], 3) == 0.064
    said = capsys.readouterr().err
    assert "not converged" in said
    assert "0.064 and was heading for 0.099" in said


def test_three_homes_on_a_line(tmp_path):
    run = Run(tmp_path, THREE, scale={"method": "minmax"})
    line = run.model["line"]
    assert (line["intercept"], line["slope"]) == pytest.approx((50_000, 1000))
    answer = run.load().value(area=80)
    assert answer["estimate"] == pytest.approx(130_000)
    assert answer["low"] < 120_000 < 140_000 < answer["high"]  # three homes prove little


@pytest.mark.parametrize("scaling", ["zscore", "minmax"])
def test_the_linear_model_agrees_with_least_squares_in_real_units(tmp_path, scaling):
    homes = town(200)[["id", "price", "area", "bedrooms", "parking", "condition"]]
    run = Run(tmp_path, homes, scale={"method": scaling}, train={"model": "linear"})
    columns = list(homes.columns[2:])
    expected = np.linalg.lstsq(homes[columns].assign(one=1), homes["price"])[0]
    linear = run.model["linear"]
    found = [*(linear["slopes"][name] for name in columns), linear["intercept"]]
    assert found == pytest.approx(expected, rel=1e-6)


def test_a_rate_that_diverges_names_one_that_works(tmp_path, capsys):
    Run(tmp_path, THREE, status=2, train={"learning_rate": 10})
    said = capsys.readouterr().err
    assert "train.learning_rate" in said
    assert not (tmp_path / "artifacts" / "train" / "cost_history.csv").exists()
    rate = float(said.split("A rate of ")[1].split()[0])
    assert Run(tmp_path, THREE, train={"learning_rate": rate}).model["line"]["converged"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"area": [80, 80, 80], "price": [1e5, 2e5, 3e5]}, "same area"),
        ({"area": [80], "price": [1e5]}, "only one"),
    ],
)
def test_no_line_can_be_fitted(tmp_path, capsys, table, cause):
    Run(tmp_path, table, status=1)
    said = capsys.readouterr().err
    assert "No line can be fitted" in said
    assert cause in said


def test_the_line_can_be_drawn_against_another_column(tmp_path):
    homes = town(60)
    line = Run(tmp_path, homes, train={"model": "line", "column": "bedrooms"}).model["line"]
    assert line["slope"] == pytest.approx(np.polyfit(homes["bedrooms"], homes["price"], 1)[0])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 5), st.integers(1, 300), st.integers(0, 300), st.integers(0, 99))
def test_steps_and_leaps_equal_a_pass_over_the_rows_each_step(width, steps, kept, seed):
    chance = np.random.default_rng(seed)
    x, y = chance.normal(size=(30, width)), chance.normal(size=30)
    w, b = np.zeros(width), 0.0
    for _ in range(steps):
        error = x @ w + b - y
        w, b = w - 0.01 * error @ x / 30, b - 0.01 * error.mean()
    moments = Moments.of(x, y)
    found = descend(moments, 0.01, steps, kept)
    assert found.weights == pytest.approx([*w, b], abs=1e-12)
    assert found.path_steps[-1] == steps - 1
    assert moments.cost(found.weights) == pytest.approx(np.mean((x @ w + b - y) ** 2) / 2)


def test_a_column_that_repeats_another_does_not_stop_convergence():
    x = np.random.default_rng(0).normal(size=(50, 2))
    found = descend(Moments.of(np.column_stack([x, x.sum(axis=1)]), 3 * x[:, 0]))
    assert found.converged
    assert found.weights == pytest.approx([2, -1, 1, 0], abs=1e-8)


def test_each_fit_has_one_cost_history_that_ends_at_its_cost(tmp_path):
    run = Run(tmp_path, town(60), train={"model": "linear"})
    histories = run["train/cost_history.csv"].groupby("model")
    features = run["scale/features.parquet"]
    for name, model in {"line": run.fit.line, "linear": run.fit.linear}.items():
        history = histories.get_group(name)
        errors = model.terms.design(features).apply(model.descent.weights) - features["price"]
        assert history["step"].iloc[[0, -1]].tolist() == [0, model.descent.steps - 1]
        assert history["cost"].iloc[-1] == pytest.approx(np.mean(errors**2) / 2)
        assert history["cost"].diff().max() < 1e-12
