"""Rents and yields in valuations.csv, `predict` and the digest."""

import json
import shutil

import pandas as pd
import pytest

from stages.api import load
from stages.commands.cli import main
from tests.support import artifact
from tests.trends.simulated import PLACES


@pytest.fixture(scope="module")
def valuations(city):
    return artifact(city, "report/valuations.csv").set_index("id")


def test_rents_and_yields_are_the_true_ones(valuations, truth):
    homes = valuations.join(truth.set_index("id")["rent"], how="inner")
    assert (homes["rent_estimate"] / homes["rent"] - 1).abs().median() < 0.03
    assert homes["rent"].between(homes["rent_low"], homes["rent_high"]).mean() > 0.9
    gross = 12 * homes["rent_estimate"] / homes["price"]
    assert homes["gross_yield"].to_numpy() == pytest.approx(gross, abs=1e-4)
    early = homes[homes["days_at_least"].astype(bool)].groupby("neighborhood")["gross_yield"]
    expected = {place: true_yield for place, (_, true_yield) in PLACES.items()}
    assert early.median().to_dict() == pytest.approx(expected, abs=0.005)


def test_only_sound_homes_on_offer_are_ranked(valuations):
    ranked = valuations.dropna(subset="yield_rank")
    assert set(ranked["availability"]) == {"on offer"} and ranked["home_id"].is_unique
    assert set(ranked.nsmallest(10, "yield_rank")["neighborhood"]) == {"Mills"}
    assert valuations.loc[["TYPO", "SHARE", "HUGE", "SOLD"], "yield_rank"].isna().all()
    assert valuations.loc[["TYPO", "SHARE"], "gross_yield"].isna().all()
    assert "homes to let" in valuations.loc["HUGE", "yield_flag"]


def test_the_rent_model_knows_the_rents_first_prices(city):
    features = artifact(city, "scale/rent_features.parquet")
    cuts = artifact(city, "clean/rent_changes.parquet")["change"].eq("price_cut").sum()
    assert (features["first_log_price"] > features["log_price"]).sum() == cuts > 0


def test_predict_gives_the_reports_rent(city, valuations, capsys):
    listed = valuations.nsmallest(1, "yield_rank").iloc[0]
    model = load(city / "pipeline.yaml")
    one = model.value(id=listed.name)
    for name in ("rent_estimate", "rent_low", "gross_yield", "net_yield"):
        assert one[name] == pytest.approx(listed[name], rel=1e-3)

    homes = pd.DataFrame({"area": 80, "neighborhood": "Mills", "price": [100_000, None]}, [7, 0])
    priced, unpriced = model.value_all(homes).to_dict("records")
    assert priced["gross_yield"] == pytest.approx(12 * priced["rent_estimate"] / 100_000, abs=1e-4)
    assert unpriced["gross_yield"] == pytest.approx(0.063, abs=0.007)

    assert main(["predict", str(city / "pipeline.yaml"), "area=80"]) == 0
    assert "It would let for about" in capsys.readouterr().out


def test_the_digest_watches_yields(city):
    items = artifact(city, "report/news.json")["items"]
    assert items and not any(item["unstated"] for item in items)
    yields = [item["text"].partition("gross yield ")[2] for item in items]
    assert min(float(text.rstrip("%")) for text in yields if text) >= 5.5


def test_the_users_costs_change_net_yields_and_retrain_nothing(city, valuations, tmp_path, capsys):
    home = valuations.loc["FEE"]
    default = 12 * (0.75 * home["rent_estimate"] - 600) / 200_000
    assert home["net_yield"] == pytest.approx(default, abs=1e-4)

    config = shutil.copytree(city, tmp_path / "copy") / "pipeline.yaml"
    costs = {"vacancy": 0, "running_costs": 0.1, "purchase_costs": 0.08, "owner_pays_fee": False}
    config.write_text(json.dumps(json.loads(config.read_text()) | {"yields": costs}))
    assert main(["run", str(config), "--refresh"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines if "up to date" in line][-2:] == ["train", "unscale"]
    home = artifact(config.parent, "report/valuations.csv").set_index("id").loc["FEE"]
    assert home["net_yield"] == pytest.approx(0.9 * home["gross_yield"] / 1.08, abs=1e-4)

    config.write_text(json.dumps(json.loads(config.read_text()) | {"yields": {"vacancy": 5}}))
    assert main(["run", str(config)]) == 2
    assert "like 0.2 for 20%" in capsys.readouterr().err
