"""Floors that fail when a part of the default model stops working."""

import numpy as np

from tests.models.town import Run, town


def median_error(run, homes):
    estimates = run.load().value_all(homes.drop(columns="price"))["estimate"].to_numpy()
    return np.median(np.abs(estimates / homes["price"].to_numpy() - 1))


def test_the_meta_model_finds_the_price_of_a_near_copy(tmp_path):
    """Three flats in each building, most of them at one price. Without the meta-model: 5%."""
    chance = np.random.default_rng(0)
    buildings = town(250).drop(columns="date")
    buildings["price"] *= chance.lognormal(0, 0.15, 250)
    flats = buildings.loc[buildings.index.repeat(3)].reset_index(drop=True)
    flats = flats.assign(id="F" + flats.index.astype(str), floor=np.tile([1, 4, 7], 250))
    has_own_price = chance.random(750) < 0.25
    factors = np.where(has_own_price, chance.lognormal(0, 0.2, 750), 1)
    flats["price"] = (flats["price"] * factors).round(-2)
    new = flats.sample(200, random_state=0)
    assert median_error(Run(tmp_path, flats.drop(new.index)), new) < 0.041


def test_thirty_homes_value_a_town_well_and_their_ranges_hold_on_average(tmp_path):
    new, errors, coverages = town(300, seed=9), [], []
    for seed in range(3):
        run = Run(tmp_path, town(30, seed))
        values = run.load().value_all(new)
        coverages.append(values["price"].between(values["low"], values["high"]).mean())
        errors.append((values["estimate"] / values["price"] - 1).abs().median())
    assert np.mean(errors) < 0.075
    assert np.mean(coverages) > 0.75


def test_a_rising_market_is_followed_past_its_newest_date(tmp_path):
    homes = town(500)
    years = (homes["date"] - homes["date"].min()).dt.days / 365
    homes["price"] = (homes["price"] * np.exp(0.1 * years)).round(-2)  # 20% a year in all
    later = homes[years > 1.6]
    values = Run(tmp_path, homes.drop(later.index)).load().value_all(later)
    assert abs((values["estimate"] / values["price"]).median() - 1) < 0.025


def test_gross_errors_that_are_kept_do_not_spoil_other_estimates(tmp_path):
    homes = town(120)
    homes.loc[:3, "price"] = [1000, 2000, 40_000_000, 90_000_000]
    run = Run(tmp_path, homes, remove_outliers={"method": "none"})
    assert median_error(run, town(300, seed=9)) < 0.07
