import pandas as pd

from stages.commands.cli import main
from tests.cleaning import cleaned, reasons
from tests.models.town import town
from tests.support import artifact, write_config


def sales_and_rents(rents):
    weekly = town(rents, seed=1).assign(deal="rent")
    weekly["price"] = (weekly["price"] // 1000).astype(str) + " per week"
    return pd.concat([town(60).assign(deal="sale"), weekly, weekly[:1]]).to_csv(index=False)


def test_rents_among_sales_are_handed_on_monthly_and_without_repeats(tmp_path):
    result = cleaned(tmp_path, sales_and_rents(40), clean={"price": {"min": 10_000}})
    rentals = artifact(tmp_path, "clean/rent_listings.parquet")
    assert list(reasons(result).values()) == ["other deal: rent"] * 41
    assert list(rentals["price"]) == list(town(40, seed=1)["price"] // 1000 * (52 / 12))
    assert rentals["home_id"].is_unique and list(rentals) == list(result.homes)
    profile = artifact(tmp_path, "clean/rent_market.json")
    assert (profile["deal"], profile["rent_period"]) == ("rent", "month")


def test_a_few_rents_are_too_few_to_hand_on(tmp_path):
    cleaned(tmp_path, sales_and_rents(10))
    assert artifact(tmp_path, "clean/rent_listings.parquet").empty


def test_the_rents_are_valued_by_a_model_of_their_own(tmp_path):
    (tmp_path / "homes.csv").write_text(sales_and_rents(40))
    config = write_config(tmp_path, sources=[{"file": "homes.csv"}])
    assert main(["run", str(config), "--until", "unscale"]) == 0
    rents = artifact(tmp_path, "clean/rent_listings.parquet")["price"]
    estimates = artifact(tmp_path, "unscale/rent_estimates.parquet")["estimate"]
    assert (estimates / rents - 1).abs().median() < 0.15
