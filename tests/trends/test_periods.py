"""market.csv and the report's charts, on simulated markets."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from tests.support import artifact
from tests.trends import simulated
from tests.trends.conftest import DAYS


def page(folder):
    return (folder / "artifacts/report/report.html").read_text(encoding="utf-8")


def test_each_month_has_the_homes_and_prices_of_its_own_export(city, truth):
    months = artifact(city, "report/market.csv").set_index("date")
    exports = [simulated.on_offer(truth, day).set_index("id") for day in DAYS]
    for day, before, export in zip(DAYS[1:], exports, exports[1:], strict=False):
        month = months.loc[f"{date.today() - timedelta(DAYS[-1] - day):%Y-%m-01}"]
        assert month["on_offer"] == len(export) + 4  # the traps, without the sold one
        assert month["new"] == len(export.index.difference(before.index))
        assert month["gone"] == len(before.index.difference(export.index))
        assert month["price_cuts"] == (export["price"].sub(before["price"]) < 0).sum()
        assert month["median_price"] == pytest.approx(export["price"].median(), rel=0.01)


def test_the_index_follows_the_market_and_not_the_mix_of_homes(city, truth):
    months = artifact(city, "report/market.csv")
    first, last = (simulated.on_offer(truth, day) for day in (DAYS[0], DAYS[-1]))
    levels = [np.log(export["price"] / truth["worth"]).mean() for export in (first, last)]
    assert months["index"].iloc[-1] == pytest.approx(100 * np.exp(levels[1] - levels[0]), abs=1.5)
    assert months["median_price"].iloc[-1] / months["median_price"].iloc[0] > 1.25
    assert months["median_days_on_market"].iloc[-1] == pytest.approx(simulated.MEDIAN_DAYS, abs=12)


def test_a_short_history_is_told_in_weeks_and_says_what_it_cannot_tell(tmp_path):
    source = simulated.write_exports(tmp_path, simulated.homes(3, 3, 14), [0, 7, 14])
    simulated.run(tmp_path, [source], "--quiet", model="line")
    weeks = artifact(tmp_path, "report/market.csv")
    assert list(pd.to_datetime(weeks["date"]).diff().dt.days[1:]) == [7, 7]
    assert weeks["median_days_on_market"].isna().all()
    assert "It is too early to tell the median" in page(tmp_path)
    assert "No clear change" in page(tmp_path)
    assert "gross_yield" not in artifact(tmp_path, "report/valuations.csv")
    assert not list(tmp_path.glob("artifacts/unscale/rent_*"))


def test_a_period_keeps_its_counts_but_no_index_once_its_listings_are_dropped(tmp_path):
    market, days = simulated.homes(4, 0.5, 720), range(0, 721, 120)
    source = simulated.write_exports(tmp_path, market, days)
    simulated.run(tmp_path, [source], "--quiet", model="line")
    months = artifact(tmp_path, "report/market.csv")
    first = simulated.on_offer(market, 0)
    assert months["on_offer"][0] == len(first)
    assert months["median_price"][0] == first["price"].median()
    assert np.isnan(months["index"][0]) and months["index"].iloc[-1] > 0
    assert months["on_offer"].count() == len(days)  # the months between exports are empty


def test_a_badge_ends_a_homes_time_on_offer(tmp_path):
    homes = simulated.on_offer(simulated.homes(6, 0.5, 14), 0).head(24).reset_index(drop=True)
    badges = [{0: "sold"}, {0: "sold", 1: "sold", 2: "reserved"}, {}]
    for week, badge in enumerate(badges):
        export = homes.assign(status=pd.Series(badge, dtype="str")).fillna({"status": "active"})
        day = date.today() - timedelta(weeks=2 - week)
        export[2 * (week == 2) :].to_csv(tmp_path / f"homes-{day}.csv", index=False)
    simulated.run(tmp_path, [{"file": "homes-*.csv", "history": True}], "--quiet", model="line")
    weeks = artifact(tmp_path, "report/market.csv")[["on_offer", "gone", "back"]]
    assert weeks.to_numpy().tolist() == [[23, 0, 0], [21, 2, 0], [22, 0, 1]]


def test_dated_sales_get_prices_and_an_index_but_no_counts(tmp_path):
    homes = simulated.homes(5, 0.6, 330)
    days = homes["arrives"] + 400
    sales = homes[["neighborhood", "area"]].assign(
        sold_price=(homes["worth"] * np.exp(homes["premium"] + 0.1 * days / 365)).round(),
        sold_date=(pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D")).dt.date,
    )
    sales.loc[0, "sold_date"] = date(2002, 5, 1)  # mistyped
    sales.to_csv(tmp_path / "sales.csv", index=False)
    simulated.run(tmp_path, [{"file": "sales.csv"}], "--quiet")
    months = artifact(tmp_path, "report/market.csv")
    assert len(months) == 24 and months["on_offer"].isna().all()
    slope = np.polyfit(np.arange(24) / 12, np.log(months["index"]), 1)[0]
    assert slope == pytest.approx(0.1, abs=0.015)
    assert "Later sales against their estimates" in page(tmp_path)
