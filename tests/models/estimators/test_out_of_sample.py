import numpy as np
import pandas as pd
import pytest

from stages.models.features.text import Vocabulary
from stages.models.valuation.accuracy import accuracy
from stages.models.valuation.verdicts import verdicts
from tests.models.town import Run, town

LINEAR = {"model": "linear"}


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


def test_with_both_kinds_of_price_the_sale_price_is_estimated(tmp_path):
    homes = town(400).assign(status=["sold", "active"] * 200)
    homes.loc[1::2, "price"] = (homes["price"] * 1.2).astype(int)
    run = Run(tmp_path, homes)
    assert run.model["meaning"]["price_kind"] == "sold"
    assert run.model["meaning"]["asking_premium"] == pytest.approx(0.2, abs=0.03)
    new = run.load().value_all(town(200, seed=3))
    assert (new["estimate"] / new["price"]).median() == pytest.approx(1, abs=0.03)
