"""The effects, the breakdown and the comparables all agree with the model's own estimates."""

import numpy as np
import pandas as pd
import pytest

from tests.models.town import Run, town

LINEAR = {"model": "linear"}


def effect(run, label):
    return next(one for one in run.model["pays"]["effects"] if one["label"].startswith(label))


def amounts(valuation):
    return pd.Series({part["part"]: part["amount"] for part in valuation["breakdown"]})


@pytest.fixture(scope="module")
def garages(tmp_path_factory):
    """Dear streets within each quarter have more parking, which misleads a regression on quarters."""
    homes = town(1100)
    dearness = np.sin(homes["longitude"] * 700)
    homes["parking"] = (homes["parking"] + (dearness > 0)).astype(int)
    homes["price"] = (homes["price"] * np.exp(0.15 * dearness + 0.05 * (dearness > 0))).round()
    homes["view"] = np.random.default_rng(1).choice(["street", "park"], len(homes), p=[0.8, 0.2])
    homes.loc[homes["view"] == "park", "price"] *= 1.2
    homes["pool"] = np.random.default_rng(2).integers(2, size=len(homes))
    return Run(tmp_path_factory.mktemp("garages"), homes)


def test_each_stated_effect_is_what_predict_shows(garages):
    model, homes = garages.load(), town(150, seed=5).assign(view="street", pool=0)
    homes = homes[homes["condition"] < 5].drop(columns="price")
    stated = [one for one in garages.model["pays"]["effects"] if one["clear"]]
    assert {one["column"] for one in stated} >= {"area", "parking", "condition", "view"}
    before = model.value_all(homes)["estimate"]
    for one in stated:
        values = {name: homes[name] + step for name, step in one["steps"].items()}
        values |= {one["column"]: one["replace"][1]} if one["replace"] else {}
        shown = np.log(model.value_all(homes.assign(**values))["estimate"] / before).mean()
        assert one["share"] == pytest.approx(np.expm1(shown), rel=0.2), one["label"]


def test_effects_are_near_the_truth_and_say_when_there_is_none(garages, trained):
    typical = trained.model["pays"]["typical_price"]
    for label, truth in (("One more parking", 0.051), ("Condition: 1 more", 0.083)):
        found = effect(trained, label)
        assert found["share"] == pytest.approx(truth, abs=0.012)
        assert found["amount"] == pytest.approx(found["share"] * typical)
        assert 0 < found["margin"] < found["amount"] / 2
    assert effect(garages, "View: park instead of street")["share"] == pytest.approx(0.2, abs=0.04)
    assert not effect(trained, "One more bedroom in the same floor area")["clear"]
    with_space = effect(trained, "One more bedroom, and the")
    assert with_space["share"] == pytest.approx(with_space["steps"]["area"] / 90, rel=0.2)


def test_few_homes_give_wider_margins(trained, tmp_path):
    few, many = (effect(run, "10 m² more") for run in (Run(tmp_path, town(25)), trained))
    assert few["margin"] > 4 * many["margin"]


def test_the_line_is_explained_by_its_slope_alone(tmp_path):
    run = Run(tmp_path, town(40), train={"model": "line"})
    (only,) = run.model["pays"]["effects"]
    assert only["amount"] == pytest.approx(10 * run.model["line"]["slope"], rel=0.02)
    assert amounts(run.load().value(area=150)).index[:2].tolist() == ["Typical home", "Size"]
    assert run.valued[["part_rooms", "part_features", "part_date"]].eq(0).all(axis=None)
    assert run.valued["part_location"].eq(0).all()


def test_places_and_the_trend(trained):
    pays, valued = trained.model["pays"], trained.valued
    assert [row["name"] for row in pays["places"]["rows"]][::4] == ["Harbour", "Sidings"]
    oldest = valued.loc[valued["date"].idxmin()]
    assert oldest["estimate"] / oldest["estimate_today"] == pytest.approx(0.82, abs=0.03)


def test_each_breakdown_adds_up_from_one_typical_home(trained):
    valued, pays = trained.valued, trained.model["pays"]
    total = valued[list(trained.model["parts"])].sum(axis=1)
    assert total.tolist() == pytest.approx(valued["estimate"])
    assert valued["part_typical"].unique().tolist() == [pays["typical_price"]]
    assert valued["part_location"][valued["neighborhood"] == "Harbour"].min() > 0
    typical = trained.load().value(**{f["column"]: f["value"] for f in pays["typical_home"]})
    assert set(amounts(typical).index) <= {
        "Typical home",
        "Location",
        trained.model["parts"]["part_other"],
    }
    assert typical["estimate"] == pytest.approx(pays["typical_price"], rel=0.1)


def test_the_remainder_does_not_take_back_what_a_fact_adds(garages):
    model, moves = garages.load(), []
    for _, home in town(6, seed=6).drop(columns="price").iterrows():
        one, two = (amounts(model.value(**{**home, "parking": n})) for n in (1, 2))
        moves.append(two.sub(one, fill_value=0))
    moved = pd.DataFrame(moves).mean()
    assert abs(moved["Similar homes and other details"]) < 0.3 * moved["Rooms and parking"]


def test_a_line_names_the_facts_behind_it(garages):
    answer = garages.load().value(area=90, parking=3, condition=1, view="park", pool=0)
    facts = {part["part"]: part["facts"] for part in answer["breakdown"]}
    assert set(facts["Type and features"].split(", ")) == {"view park", "condition 1"}
    assert facts["Rooms and parking"].startswith("3 parking places")
    valued = garages.valued
    assert valued["facts_features"][valued["view"] == "park"].str.contains("view park").all()


@pytest.mark.parametrize("facts", [{"bedrooms": 2, "neighborhood": "Harbour"}, {"bedrooms": 4}])
def test_stating_the_assumed_facts_changes_only_the_range(garages, facts):
    model = garages.load()
    first = model.value(**facts)
    second = model.value(**facts, **first["assumed"])
    assert first["assumed"]
    assert not second["assumed"]
    assert (second["estimate"], second["breakdown"]) == (first["estimate"], first["breakdown"])
    assert second["high"] < first["high"]


def test_comparables_are_near_recent_and_adjusted_with_reasons(trained):
    answer = trained.load().value(area=100, condition=5, latitude=52.315, longitude=4.92)
    for home in answer["comparables"]:
        assert home["date"] > "2024-06"
        assert home["distance_km"] < 1.5
        moves = {one["fact"]["column"]: one for one in home["adjustments"]}
        assert (
            home["price"] + sum(one["amount"] for one in moves.values()) == home["adjusted_price"]
        )
        assert np.sign(moves["area"]["amount"]) == np.sign(100 - home["area"])
        assert (moves["condition"]["amount"] > 0) == (moves["condition"]["fact"]["value"] < 5)
    adjusted = [home["adjusted_price"] for home in answer["comparables"]]
    assert answer["indicated_value"] == np.median(adjusted)
    assert answer["low"] < answer["indicated_value"] < answer["high"]


def test_the_comparables_err_little_more_than_the_estimate(garages):
    valued = garages.valued
    indicated = valued.filter(like="adjusted_").median(axis=1)
    errors = [(x / valued["price"] - 1).abs().median() for x in (indicated, valued["estimate"])]
    assert errors[0] < 1.2 * errors[1]
    # They are evidence of their own: each differs from the estimate by about its own price's noise.
    assert (valued["adjusted_1"] / valued["estimate"] - 1).abs().median() > 0.6 * errors[1]


def test_a_homes_own_price_does_not_move_its_adjusted_comparables(trained, tmp_path):
    homes = town(1100)
    cut = homes.index[::100]
    homes.loc[cut, "price"] = (0.8 * homes["price"]).astype(int)
    before, after = (
        run.valued.filter(like="adjusted_").loc[cut].median(axis=1)
        for run in (trained, Run(tmp_path, homes))
    )
    assert abs((after / before).median() - 1) < 0.01


def test_comparables_can_be_named_and_limited_in_age(trained):
    model, home = trained.load(), {"area": 90, "neighborhood": "Harbour"}
    named = model.analyse(home, comparables=["H0-7", "H0-3"])
    assert [one.id for one in named.comparables] == ["H0-7", "H0-3"]
    assert named.estimate == model.value(**home)["estimate"]
    recent = model.analyse(home, max_age_months=1)
    assert min(one.date for one in recent.comparables + recent.other_comparables) > "2024-11-28"


def test_the_asking_premium_comes_from_homes_that_show_both_prices(tmp_path):
    homes = town(300).rename(columns={"price": "sold_price"}).assign(status="sold")
    homes["list_price"] = (1.02 * homes["sold_price"]).round()
    unsold = homes.index[::3]  # they are left because they ask too much
    homes.loc[unsold, "list_price"] = (1.1 * homes["sold_price"]).round()
    homes.loc[unsold, ["sold_price", "status"]] = [None, "active"]
    meaning = Run(tmp_path, homes, train=LINEAR).model["meaning"]
    assert meaning["sentence"].endswith("Asking prices run 2.0% above them.")


def test_rents_are_never_called_prices(tmp_path):
    homes = town(60).assign(deal="rent", status=["rented", "active"] * 30)
    run = Run(tmp_path, homes.assign(price=homes["price"] // 300), train=LINEAR)
    words = [run.model["meaning"]["sentence"], *run.model["parts"].values()]
    assert "rent" in words[0]
    assert "price" not in " ".join(words).lower()


def test_listings_that_may_be_one_home_are_not_each_others_comparables(tmp_path):
    homes = town(60).assign(url=[f"https://broker.example/{n}" for n in range(60)])
    copy = homes.head(1).assign(id="copy", url="https://broker.example/copy")
    run = Run(tmp_path, pd.concat([homes, copy]), train=LINEAR)
    valued = run.valued
    assert valued["home_group"][0] == valued["home_group"][60]
    assert not valued.filter(like="comparable_").loc[[0, 60]].isin([0, 60]).any(axis=None)
    answer = run.load().value(url="https://broker.example/copy")
    others = answer["comparables"] + answer["other_comparables"]
    assert not {"copy", "H0-0"} & {home["id"] for home in others}


def test_a_home_with_no_place_is_not_put_in_the_one_building_that_has_its_area(tmp_path):
    homes = town(600)
    tower = homes[homes["neighborhood"] == "Sidings"].index[:45]
    homes.loc[tower, "price"] = (homes["price"] * 90 / homes["area"]).round(-2)
    homes.loc[tower, "area"] = 90
    model = Run(tmp_path, homes, train=LINEAR).load()
    exact, others = (model.value(area=area)["estimate"] for area in (90, 94))
    assert exact == pytest.approx(others * 90 / 94, rel=0.12)
