"""Histories that release 409a8d4 wrote open whole.

The files in format1/ hold six days of invented homes, on a loopback site and in an export. In
wrong_clock.sqlite, the clock was 400 days ahead on the fourth day and 400 behind on the fifth.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.broker import make_home
from tests.support import artifact

FOLDER = Path(__file__).parent / "format1"
# As that release told them: day, change, listing, old price, new price.
PAST = [
    (1, "price_cut", 1, 210_000, 200_000),
    (1, "new", 13, 0, 429_000),
    (1, "gone", 2, 274_000, 0),
    (1, "price_cut", 101, 292_000, 287_000),
    (2, "back", 2, 0, 274_000),
    (2, "new", 109, 0, 546_000),
    (2, "gone", 102, 234_000, 0),
    (3, "price_cut", 77, 306_000, 294_000),
    (4, "price_cut", 4, 355_000, 348_000),
    (5, "gone", 6, 201_000, 0),
]


def restore(name, market, broker):
    """Put the history, the site and the export as they were on the last day."""
    path = shutil.copy(FOLDER / f"{name}.sqlite", market.folder / "history.sqlite")
    with closing(sqlite3.connect(path)) as db, db:  # The site's port differs from run to run.
        [(site,)] = db.execute("SELECT site FROM sources WHERE name LIKE 'http%'")
        ports = {"old": site, "new": broker.origin.removeprefix("http://")}
        for table, column in (("sources", "name"), ("sources", "site"), ("listings", "fields")):
            db.execute(f"UPDATE {table} SET {column} = replace({column}, :old, :new)", ports)
    shutil.copy(FOLDER / "stock.csv", market.folder)
    broker.homes = [
        make_home(1, price=200_000),
        make_home(3, ref="R77", link="/expose/77", price=294_000),
        make_home(4, price=348_000),
        make_home(5, badge="Verkauft"),
        *map(make_home, (7, 8, 9, 10, 11, 12, 13, 2)),
    ]
    market.configure(broker.url, {"file": "stock.csv", "history": True})


@pytest.mark.parametrize("name", ["steady", "wrong_clock"])
def test_it_opens_whole_with_the_same_past(market, broker, name):
    restore(name, market, broker)
    market.follow(days=6)
    assert told(market) == PAST
    assert len(market.listings()) == 23


def test_other_sources_move_no_date(market, broker):
    """Neither sources that were last read long ago, nor an archive that is added now."""
    restore("steady", market, broker)
    with closing(sqlite3.connect(market.folder / "history.sqlite")) as db, db:
        for day in range(10, 20):
            state = json.dumps({"last_good": f"2027-02-{day}T12:00:00+00:00"})
            db.execute("INSERT INTO sources VALUES (NULL, ?1, ?1, ?2)", (f"{day}.csv", state))
    rows = [f"https://b.example/{200 + n},{700_000 + 9000 * n},{200 + n}\n" for n in range(9)]
    for month in range(1, 10):
        text = "url,price,area\n" + "".join(rows[month == 9 :])
        (market.folder / f"past-2026-0{month}-01.csv").write_text(text)
    exports = [{"file": name, "history": True} for name in ("stock.csv", "past-*.csv")]
    market.configure(broker.url, *exports).follow(days=6)
    assert market.changes()[0] == (-181, "gone", 200)
    assert told(market)[1:] == PAST


def set_status(market, number, status):
    with closing(sqlite3.connect(market.folder / "history.sqlite")) as db, db:
        db.execute(
            "UPDATE listings SET fields = json_set(fields, '$.status', ?) WHERE fields LIKE ?",
            (status, f'%/{number}"%'),
        )


def test_a_stored_status_neither_makes_nor_hides_an_event(market, broker):
    """That release also stored the badge of a listing's own page, which its card may lack."""
    restore("steady", market, broker)
    set_status(market, 1, "Reserviert")
    set_status(market, 4, "Verkauft")
    set_status(market, 101, "withdrawn")
    market.follow(days=6)
    assert told(market) == PAST


def test_pages_that_the_release_never_reached_are_not_new(market, broker):
    """It stopped at a page without prices."""
    restore("steady", market, broker)
    broker.homes = [make_home(14), *broker.homes, *map(make_home, range(20, 35))]
    market.follow(days=6)
    assert told(market) == [*PAST, (6, "new", 14, 0, broker.homes[0]["price"])]


def test_cuts_during_a_long_pause_before_the_upgrade_are_cuts(market, broker):
    restore("steady", market, broker)
    for home in broker.homes[:3] + broker.homes[4:7]:
        home["price"] -= 9000
    market.follow(days=120)
    assert told(market)[: len(PAST)] == PAST
    assert [change for _, change, *_ in told(market)[len(PAST) :]] == ["price_cut"] * 6


def test_a_second_search_on_the_site_is_not_taken_for_a_retired_one(market, broker):
    """Its row has its old name until its own turn comes."""
    restore("steady", market, broker)
    with closing(sqlite3.connect(market.folder / "history.sqlite")) as db, db:
        db.execute("UPDATE sources SET name = name || '?all' WHERE name LIKE 'http%'")
    broker.routes["/kaufen?few"] = broker.page(1, broker.homes[:8])
    market.configure(f"{broker.url}?few", f"{broker.url}?all").follow(days=6)
    assert told(market) == [change for change in PAST if change[2] < 100]
    assert market.events().count("new") == 2  # a home and a relisting, both in the past


def told(market):
    changes = artifact(market.folder, "clean/changes.parquet")
    rows = zip(
        changes["date"].dt.day - 1,
        changes["change"],
        changes["url"].str.rpartition("/")[2].astype(int),
        changes["old_price"].fillna(0),
        changes["new_price"].fillna(0),
        strict=True,
    )
    return list(rows)
