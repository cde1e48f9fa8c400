import numpy as np
import pandas as pd
import pytest

from stages.models.features.text import Vocabulary
from tests.models.town import Run, town

LINEAR = {"model": "linear"}


def test_columns_that_give_the_price_away_are_left_out_whatever_their_names(tmp_path):
    homes, chance = town(300), np.random.default_rng(0)
    price = homes["price"]
    leaks = {
        "alpha": (price / homes["area"]).round(),
        "beta": (price * chance.normal(1, 0.05, 300)).round(),
        "gamma": (price * 0.004 + 150).round(),
        "delta": price.rank().astype(int),
        "epsilon": pd.qcut(price, 4, labels=list("ABCD")),
        "zeta": np.log(price).round(3),
        "eta": (homes["area"] / price * 1e6).round(1),
        "theta": (price / homes["bedrooms"]).round(),
        "iota": (price * (homes["neighborhood"].factorize()[0] + 1) / 200).round(),
        "kappa": ((price - 300_000).clip(0) * 0.05).round(),
        "slug": "flat-" + price.round(-4).astype(str) + "-" + homes["neighborhood"].str[:3],
        "estimated_value": chance.integers(1e5, 9e5, 300),
    }
    honest = {"upstairs": (homes["area"] * chance.uniform(0.4, 0.5, 300)).round(1)}
    honest |= {n: chance.integers(50, 250, 300) for n in ("energy_value", "estimated_age")}
    honest["block"] = "Block " + (100 + homes["neighborhood"].factorize()[0]).astype(str).astype(
        object
    )
    features = Run(tmp_path, homes.assign(**leaks, **honest), train=LINEAR).model["features"]
    assert set(features["left_out"]) == set(leaks)
    assert {*honest, "condition"} <= set(features["used"])


def test_amounts_of_money_are_not_words():
    texts = pd.Series(["Sunny loft, € 450.000 or 1,2 million", "Sunny villa 85 lakh 300k"] * 3)
    assert set(Vocabulary.fit(texts).words) == {"sunny", "loft", "or", "villa"}


def test_users_can_include_and_exclude_columns(tmp_path, capsys):
    homes = town(60).assign(tax_value=range(60))
    choice = {"include": ["tax_value"], "exclude": ["condition"]}
    model = Run(tmp_path, homes, scale=choice, train=LINEAR).model
    assert "tax_value" in model["features"]["used"]
    assert list(model["features"]["left_out"]) == ["condition"]
    Run(tmp_path, homes, status=2, scale={"exclude": ["conditon"]})
    assert "Did you mean 'condition'" in capsys.readouterr().err


@pytest.mark.parametrize("spelling", ["{:.0f}", "{:,.0f} up front"])
def test_a_deposit_of_one_to_three_rents_is_left_out_whatever_its_name(tmp_path, spelling):
    homes = town(40).assign(price=lambda table: (table["price"] / 250).round(-1))
    months = np.random.default_rng(0).integers(1, 4, 40)
    homes["omega"] = (homes["price"] * months).map(spelling.format).where(homes.index % 5 > 0)
    features = Run(tmp_path, homes, train=LINEAR).model["features"]
    assert features["left_out"] == {"omega": "it is a simple multiple of the price"}


def test_round_prices_or_a_price_set_by_size_make_no_column_a_multiple(tmp_path):
    homes = town(60).assign(ground_floor=lambda table: table["area"] / 2)
    for price in (homes["price"].round(-5), homes["area"] * 3000):
        features = Run(tmp_path, homes.assign(price=price), train=LINEAR).model["features"]
        assert features["left_out"] == {}


def test_sparse_labels_are_features_and_links_never_are(tmp_path):
    homes, chance = town(300), np.random.default_rng(0)
    states = pd.Series(["ruin", "dated", "tidy", "renovated", "as new"], range(1, 6))
    homes["upkeep"] = homes.pop("condition").map(states).where(chance.random(300) < 0.4)
    for number in range(25):
        labels = pd.Series(chance.choice(["oak", "tile", "stone"], 300))
        homes[f"detail_{number}"] = labels.where(chance.random(300) < 0.1)
    homes["photo"] = "https://img.example/" + homes["id"][:5] + ".jpg"
    homes["plan"] = "plans/" + homes["bedrooms"].astype(str) + ".png"
    run = Run(tmp_path, homes)
    assert {"photo", "plan"}.isdisjoint(run.model["features"]["used"])
    new = town(50, seed=1).drop(columns="condition")
    best, worst = (run.load().value_all(new.assign(upkeep=states[k])) for k in (5, 1))
    assert (best["estimate"] / worst["estimate"]).median() == pytest.approx(np.exp(0.32), rel=0.1)
