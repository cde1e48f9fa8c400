"""Files with `history: true`: the past is loaded once, and a late export is noticed."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pandas as pd
import pytest

from tests.broker import make_home
from tests.market import SCRAPE
from tests.support import artifact


def export(market, day, homes, series="stock"):
    name = f"{series}-{date(2027, 3, 1) + timedelta(day)}.csv" if day is not None else "stock.csv"
    rows = [f"https://a.example{home['link']},{home['price']},{home['area']}\n" for home in homes]
    (market.folder / name).write_text("url,price,area\n" + "".join(rows))


@pytest.fixture
def homes(market):
    market.configure({"file": "stock*.csv", "history": True})
    return [make_home(number) for number in range(1, 13)]


def test_each_dated_export_is_recorded_on_its_day_and_once(market, homes):
    export(market, -60, homes)
    homes[0]["price"] -= 5000
    export(market, -30, homes[:-1])
    export(market, 0, [*homes, make_home(20)])
    market.follow(days=0)
    past = [(-30, "gone", 12), (-30, "price_cut", 1), (0, "back", 12), (0, "new", 20)]
    assert market.changes() == past
    recorded = market.dump()
    market.follow("--refresh", days=20)
    assert (market.dump(), market.notes()) == (recorded, "")
    assert not artifact(market.folder, "scrape/seen.parquet")["unconfirmed"].any()


def test_a_history_keeps_its_earlier_reads(market, homes):
    export(market, 0, homes)
    market.run(*SCRAPE)
    export(market, -9, homes[5:])
    export(market, 1, homes[1:])
    export(market, 2, homes[2:])
    market.follow(days=2)
    assert market.changes() == [(1, "gone", 1), (2, "gone", 2)]
    assert "left out stock-2027-02-20.csv" in market.notes()


@pytest.mark.parametrize("kept", [0, 3])
def test_a_broken_export_among_the_past_is_left_out(market, homes, kept):
    for day, stock in ((-2, homes), (-1, homes[:kept]), (0, homes[1:])):
        export(market, day, stock)
    market.follow(days=0)
    assert market.changes() == [(0, "gone", 1)]
    assert "left out stock-2027-02-28.csv" in market.notes()


def test_an_export_dated_by_a_wrong_clock_shuts_out_no_other(market, homes):
    export(market, 0, homes)
    export(market, 401, homes)
    market.next_day(*SCRAPE)
    export(market, 2, homes[1:])
    market.follow()
    assert market.changes() == [(2, "gone", 1)]


@pytest.mark.parametrize("is_dated", [True, False])
def test_a_daily_export_that_stops_is_stale(market, homes, is_dated):
    for market.day in range(3):
        export(market, market.day if is_dated else None, homes)
        market.run(*SCRAPE)
    market.next_day(*SCRAPE)
    market.next_day(*SCRAPE, days=2, status=3)
    assert "no export has been written since 2027-03-03" in market.notes()
    export(market, market.day if is_dated else None, homes)
    market.run(*SCRAPE)


def test_an_archive_is_taken_as_it_stood_on_its_last_day(market, homes):
    export(market, -500, homes)
    export(market, -470, homes[1:])
    market.run()
    assert "its newest export is of 2025-11-16" in market.warnings()
    assert market.valuations()["presence"].value_counts().to_dict() == {"listed": 11, "gone": 1}
    assert set(market.valuations()["days_on_market"]) == {30}


def test_a_unit_that_only_a_newer_fairask_recognises_is_no_failure(market, homes):
    export(market, 0, homes)
    market.run(*SCRAPE)
    with closing(sqlite3.connect(market.folder / "history.sqlite")) as db, db:
        older = """'$.reader', 'older', '$.layout.units.price', json('{"scale": 1000}')"""
        db.execute(f"UPDATE sources SET state = json_set(state, {older})")
    export(market, 1, homes)
    market.follow()
    assert (market.changes(), market.listings()["price"][1]) == ([], homes[0]["price"])


def test_an_export_can_keep_a_history(market):
    def write(homes):
        rows = [(h["ref"], f"https://a.example{h['link']}", h["price"], h["area"]) for h in homes]
        pd.DataFrame(rows, columns=["id", "url", "price", "area"]).to_csv(
            market.folder / "today.csv", index=False
        )

    homes = [make_home(number) for number in range(1, 13)]
    write(homes)
    market.configure({"file": "today.csv", "history": True}).run(*SCRAPE)
    write([*homes[2:], homes[0] | {"price": homes[0]["price"] - 9000}])
    market.follow()
    assert market.changes() == [(1, "gone", 2), (1, "price_cut", 1)]
    (market.folder / "today.csv").write_text("")
    market.follow(status=3)
    assert len(market.listings()) == 12


def test_of_exports_named_by_their_day_the_newest_is_the_stock(market):
    rows = [f"https://a.example/{n},{300_000 + 1000 * n},{60 + n},{{days}}\n" for n in range(12)]

    def write(day, rows):
        text = "url,price,area,days on market\n" + "".join(rows).format(days=day)
        (market.folder / f"stock-2027-03-0{day}.csv").write_text(text)

    write(1, rows)
    market.configure({"file": "stock-*.csv", "history": True}).run("--until", "scrape")
    write(2, rows[1:])
    market.follow()
    assert market.changes() == [(1, "gone", 0)]
    assert len(market.dump()[1]) == 12 + 1


def test_a_branch_whose_export_is_late_keeps_its_homes(market):
    def write(name, first):
        rows = [f"R{n},{300_000 + 1000 * n},{60 + n}\n" for n in range(first, first + 12)]
        (market.folder / f"stock-{name}.csv").write_text("id,price,area\n" + "".join(rows))

    write("north-2027-03-01", 0)
    write("south-2027-03-01", 50)
    market.configure({"file": "stock-*.csv", "history": True}).run(*SCRAPE)
    write("north-2027-03-02", 1)
    market.next_day(*SCRAPE)
    assert market.events() == ["gone", "new"]


@pytest.mark.parametrize("name", ["url", "address"])
def test_row_numbers_in_an_id_column_identify_nothing(market, name):
    def write(homes, price="price"):
        rows = [
            (
                n,
                f"https://a.example{h['link']}" if name == "url" else h["address"],
                h["price"],
                h["area"],
            )
            for n, h in enumerate(homes)
        ]
        pd.DataFrame(rows, columns=["id", name, price, "area"]).to_csv(
            market.folder / "today.csv", index=False
        )

    homes = [make_home(number) for number in range(1, 31)]
    write(homes)
    market.configure({"file": "today.csv", "history": True}).run(*SCRAPE)
    write(homes[:2] + homes[3:])
    market.follow()
    write([home | {"price": home["price"] // 1000} for home in homes], "price (thousands)")
    market.follow(status=3)
    changes = artifact(market.folder, "clean/changes.parquet")
    assert changes[["change", "old_price"]].values.tolist() == [["gone", homes[2]["price"]]]
