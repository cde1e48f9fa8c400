"""Refreshing day after day: what is remembered, what counts as a change, and what never does."""

import random
import shutil
import sqlite3
import threading
import time
from contextlib import closing

import pandas as pd
import pytest

from tests.broker import BLOCK_PAGE, card, html, make_home
from tests.support import artifact


@pytest.fixture
def running(market, broker):
    market.configure(broker.stock(25).url).run()
    return market


def dump(market):
    with closing(sqlite3.connect(market.folder / "history.sqlite")) as db:
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in ("listings", "events")]


def test_a_listings_life(running, broker):
    assert running.changes() == []
    first, second = broker.homes[:2]
    asked = first["price"]
    first["price"] -= 10_000
    broker.homes = [first, *broker.homes[2:], make_home(40)]
    running.next_day()
    broker.homes.append(second | {"price": second["price"] + 5000})
    running.next_day(days=3)

    assert running.changes() == [
        (1, "gone", 2), (1, "new", 40), (1, "price_cut", 1), (4, "back", 2), (4, "price_rise", 2),
    ]  # fmt: skip
    facts = ["days_on_market", "days_at_least", "price_cuts", "first_price"]
    assert list(running.valuations().loc[1, facts]) == [4, True, 1, asked]
    assert list(running.valuations().loc[40, facts[:3]]) == [3, False, 0]
    cut = artifact(running.folder, "report/changes.csv").set_index("change").loc["price_cut"]
    assert (cut["old_price"], cut["new_price"]) == (asked, asked - 10_000)


def test_nothing_new_retrains_nothing_and_records_nothing(running, broker):
    recorded, visits = dump(running), len(broker.visits)
    assert running.run().count("up to date") == 7
    assert len(broker.visits) == visits
    running.run("--refresh")
    assert len(broker.visits) > visits
    assert dump(running) == recorded
    for days in (1, 500):
        lines = running.next_day(days=days).splitlines()
        assert "due to be read again" in lines[0]
        assert all("up to date" in line for line in lines[1:6])
    assert dump(running)[1] == recorded[1]


def test_editing_a_file_does_not_crawl_a_fresh_site_again(market, broker):
    file = market.folder / "mine.csv"
    file.write_text("price,area\n300000,70\n410000,95\n")
    market.configure(broker.stock(12).url, {"file": "mine.csv"}).run("--until", "clean")
    visits = len(broker.visits)
    file.write_text("price,area\n290000,70\n")
    market.run("--until", "clean")
    assert len(broker.visits) == visits
    assert len(artifact(market.folder, "clean/listings.parquet")) == 13
    assert set(artifact(market.folder, "scrape/events.parquet")["kind"]) == {"found"}


def test_hosts_are_read_side_by_side(market, broker, other_broker):
    both_asked = threading.Barrier(2, timeout=20)

    def when_both_are_asked(_):
        both_asked.wait()
        return ""

    broker.routes["/robots.txt"] = other_broker.routes["/robots.txt"] = when_both_are_asked
    market.configure(broker.stock(5).url, other_broker.stock(5, first=9).url).run(
        "--until", "scrape"
    )
    assert not both_asked.broken


def test_an_export_can_keep_a_history(market):
    def export(homes):
        rows = [(h["ref"], f"https://a.example{h['link']}", h["price"], h["area"]) for h in homes]
        pd.DataFrame(rows, columns=["id", "url", "price", "area"]).to_csv(
            market.folder / "today.csv", index=False
        )

    homes = [make_home(number) for number in range(1, 13)]
    export(homes)
    market.configure({"file": "today.csv", "history": True}).run()
    export([*homes[2:], homes[0] | {"price": homes[0]["price"] - 9000}])
    market.next_day()
    assert market.changes() == [(1, "gone", 2), (1, "price_cut", 1)]
    (market.folder / "today.csv").write_text("")
    market.next_day(status=3)
    assert len(market.valuations()) == 12


def test_of_exports_named_by_their_day_the_newest_is_the_stock(market):
    rows = [f"https://a.example/{n},{300_000 + 1000 * n},{60 + n},{{days}}\n" for n in range(12)]

    def export(day, rows):
        text = "url,price,area,days on market\n" + "".join(rows).format(days=day)
        (market.folder / f"stock-2027-03-0{day}.csv").write_text(text)

    export(1, rows)
    market.configure({"file": "stock-*.csv", "history": True}).run("--until", "scrape")
    export(2, rows[1:])
    market.next_day()
    assert market.changes() == [(1, "gone", 0)]
    assert len(dump(market)[1]) == 12 + 1


FAILURES = {
    "down": ({"*": (503, {}, "")}, "503"),
    "blocked": ({"/kaufen": BLOCK_PAGE}, "blocked"),
    "empty": ({"/kaufen": html("<h1>Willkommen</h1>")}, "no listings were found"),
    "cut short": ({"/kaufen?page=2": (503, {}, "")}, "answers 503"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failing_source_keeps_its_listings_while_others_carry_on(
    market, broker, other_broker, failure
):
    market.configure(broker.stock(25).url, other_broker.stock(10, first=100).url).run()
    broker.routes, cause = FAILURES[failure]
    other_broker.homes.append(make_home(200))
    market.next_day("--quiet", days=2, status=3)
    assert cause in market.err and cause in market.warnings()
    assert "stale, 2 days old" in (market.folder / "artifacts/report/report.html").read_text(
        "utf-8"
    )
    assert market.changes() == [(2, "new", 200)]
    assert set(market.valuations()["presence"]) == {"listed"}
    broker.routes = {}
    market.run()  # tried again at once, without waiting for max_age
    assert cause not in market.warnings()


def test_a_first_run_with_nothing_fails_with_the_cause(market, broker):
    broker.routes["*"] = lambda _: time.sleep(0.5)
    market.configure({"url": broker.url, "delay": 0, "timeout": 0.1}).run(status=1)
    assert "timed out" in market.err


def test_a_first_read_that_is_cut_short_causes_no_flood_later(market, broker):
    broker.stock(25).routes["/kaufen?page=2"] = 503, {}, ""
    market.configure(broker.url).run(status=3)
    broker.routes = {}
    market.next_day()
    assert (len(market.valuations()), market.changes()) == (25, [])


def test_a_shrunken_source_is_believed_on_the_third_day(running, broker):
    del broker.homes[8:]
    running.next_day(status=3)
    assert "fell from 25 listings to 8" in running.warnings()
    running.run("--refresh", status=3)
    running.next_day(status=3)
    assert running.changes() == []
    running.next_day()
    assert running.changes() == [(3, "gone", number) for number in range(9, 26)]


def test_a_site_that_holds_back_results_makes_listings_unconfirmed(market, broker):
    broker.stock(30).claimed = 900
    broker.homes[-1]["price"] *= 0.7
    broker.homes[-1]["price"] = int(broker.homes[-1]["price"])
    market.configure(broker.url).run()
    assert "says 900 results and gave 30" in market.warnings()
    assert market.valuations().loc[30, "bargain_rank"] >= 1
    broker.homes.pop()
    market.next_day(days=15)
    assert market.changes() == []
    assert market.valuations().loc[30, "presence"] == "unconfirmed"
    assert pd.isna(market.valuations().loc[30, "bargain_rank"])


def test_a_listing_that_slips_between_pages_is_not_gone(market, broker):
    broker.stock(30).claimed = 30
    market.configure(broker.url).run()
    slipped = broker.homes.pop(10)
    market.next_day()
    broker.homes.append(slipped)
    market.next_day()
    assert market.changes() == []


def test_a_field_that_vanishes_is_a_warning_but_a_price_is_a_failure(running, broker):
    broker.card = lambda home: card(home | {"rooms": None})
    running.next_day()
    assert "rooms was on 100% of its listings and is now on none" in running.warnings()
    assert broker.origin.removeprefix("http://") in running.warnings()
    assert running.valuations()["rooms"].notna().all()
    broker.card = lambda home: card(home | {"price": None})
    running.next_day(status=3)
    assert running.valuations()["price"].notna().all()


def test_a_home_is_gone_only_when_no_broker_has_it(market, broker, other_broker):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1"))
    market.configure(broker.stock(12).url, other_broker.url).run()
    del broker.homes[0]
    market.next_day()
    assert market.changes() == []
    other_broker.homes.pop()
    market.next_day()
    assert market.changes() == [(2, "gone", 1)]


@pytest.mark.parametrize("address", ["Lindenweg 1", ""])
def test_a_cut_at_one_broker_does_not_split_a_home(market, broker, other_broker, address):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1", address=address))
    market.configure(broker.stock(12).url, other_broker.url).run()
    other_broker.homes[-1]["price"] -= 30_000
    market.next_day()
    del broker.homes[0]
    market.next_day()
    assert market.changes() == [(1, "price_cut", 1)]
    assert market.valuations().loc[1, "home_id"].nunique() == 1


def test_a_home_sold_at_one_broker_is_no_bargain_at_another(market, broker, other_broker):
    cheap = make_home(1, price=int(make_home(1)["price"] * 0.7))
    broker.stock(30, first=2).homes.append(cheap)
    other_broker.stock(8, first=100).homes.append(cheap | {"ref": "B1"})
    market.configure(broker.url, other_broker.url).run()
    assert market.valuations().loc[1, "bargain_rank"].count() == 1
    badge = "<span class='badge'>Verkauft</span></article>"
    broker.card = lambda home: (
        card(home).replace("</article>", badge) if home is cheap else card(home)
    )
    market.next_day()
    assert market.valuations().loc[1, "bargain_rank"].count() == 0


def test_a_relisting_is_one_home_with_a_cut(market, broker):
    flat = make_home(5, address="Ulmenstraße 5", area=60, price=240_000)
    broker.stock(15, first=10).homes.append(flat)
    market.configure(broker.url).run()
    flat |= {"ref": "R77", "link": "/expose/77", "price": 228_000}
    market.next_day(days=9)
    assert market.changes() == [(9, "price_cut", 77)]
    assert list(market.valuations().loc[77, ["first_price", "days_on_market"]]) == [240_000, 9]


@pytest.mark.parametrize("renamed", [["link"], ["link", "ref"]])
def test_renamed_listings_are_neither_gone_nor_new(running, broker, renamed):
    for home in broker.homes:
        home |= {
            name: {"link": "/neu" + home["link"], "ref": "N" + home["ref"]}[name]
            for name in renamed
        }
    running.next_day()
    assert (running.changes(), len(running.valuations())) == ([], 25)


def test_narrowing_the_search_invents_nothing_and_keeps_the_past(running, broker):
    del broker.homes[9:]
    running.configure(broker.url + "?zimmer=3").next_day(days=5)
    assert (running.changes(), len(running.valuations())) == ([], 9)
    assert set(running.valuations()["days_on_market"]) == {5}


def test_a_removed_source_leaves_the_model_but_not_the_record(market, broker, other_broker):
    both = broker.stock(12).url, other_broker.stock(10, first=100).url
    market.configure(*both).run()
    assert market.configure(*reversed(both)).run().count("up to date") == 7
    market.configure(both[1]).next_day()
    assert min(market.valuations().index) == 100
    shutil.rmtree(market.folder / "artifacts")
    market.configure({"url": both[0], "delay": 0.01}, both[1]).next_day()
    assert market.changes() == []
    assert set(market.valuations()["days_on_market"]) == {2}


def test_a_gone_listing_informs_the_model_for_a_year(running, broker):
    del broker.homes[0]
    running.next_day()
    assert running.valuations().loc[1, "presence"] == "gone"
    broker.homes.append(make_home(50))
    running.next_day(days=400)
    assert 1 not in running.valuations().index
    assert artifact(running.folder, "clean/rejected.csv")["reason"].tolist() == [
        "not seen for a year"
    ]
    assert running.changes() == [(1, "gone", 1), (401, "new", 50)]


def test_old_events_are_still_told_as_those_of_homes(market, broker, other_broker):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1"))
    market.configure(broker.stock(12).url, other_broker.url).run()
    del broker.homes[0]
    market.next_day()
    other_broker.homes[-1]["price"] -= 5000
    market.next_day(days=400)
    assert market.changes() == [(401, "price_cut", 1)]
    assert market.valuations().loc[1, "days_on_market"] == 401


def test_a_home_that_is_back_after_a_year_starts_afresh(running, broker):
    broker.homes[0]["price"] -= 5000
    running.next_day()
    home = broker.homes.pop(0)
    running.next_day()
    broker.homes.append(home | {"price": 999_000})
    running.next_day(days=400)
    assert running.changes() == [(1, "price_cut", 1), (2, "gone", 1), (402, "back", 1)]
    facts = ["days_on_market", "days_at_least", "price_cuts", "first_price"]
    assert list(running.valuations().loc[1, facts]) == [0, False, 0, 999_000]


def test_a_weekly_rents_past_is_told_by_the_month_like_the_rest(market):
    def export(weekly):
        rents = [f"£{900 + 10 * n} pcm" for n in range(11)] + [f"£{weekly} pw"]
        rows = [f"https://a.example/{n},{rent},{40 + n}\n" for n, rent in enumerate(rents)]
        (market.folder / "today.csv").write_text("url,price,area\n" + "".join(rows), "utf-8")

    export(300)
    market.configure({"file": "today.csv", "history": True}).run()
    export(240)
    market.next_day()
    [cut] = artifact(market.folder, "report/changes.csv").itertuples()
    assert (cut.old_price, cut.new_price) == pytest.approx((1300, 1040), rel=0.01)


def test_a_refresh_never_flips_the_market(running, broker):
    broker.homes += [make_home(number, price=900 + number) for number in range(100, 160)]
    broker.card = lambda home: card(home).replace(
        " €", " € / Monat" if home["price"] < 2000 else " €"
    )
    running.next_day()
    assert (len(running.valuations()), running.changes()) == (25, [])


def test_detail_pages_are_read_only_for_new_or_changed_listings(market, broker):
    def detail(request):
        [home] = [home for home in broker.homes if home["link"] == request.path]
        facts = f"<dt>Kaufpreis</dt><dd>{home['price']} €</dd><dt>Wohnfläche</dt><dd>{home['area']} m²</dd>"
        return html(
            f"<h1>Wohnung in {home['place']}</h1><dl>{facts}<dt>Baujahr</dt><dd>1975</dd></dl>"
        )

    broker.stock(8).routes = {f"/expose/{number}": detail for number in range(1, 10)}
    market.configure({"url": broker.url, "delay": 0, "details": True}).run()
    broker.homes[2]["price"] -= 1000
    broker.homes.append(make_home(9))
    broker.visits.clear()
    market.next_day()
    assert broker.paths() == ["/kaufen", "/expose/3", "/expose/9"]
    assert set(market.valuations()["year_built"]) == {1975}

    broker.homes[3]["price"] -= 1000
    broker.routes["/expose/4"] = 503, {}, ""
    broker.homes.append(make_home(10))
    broker.routes["/expose/10"] = detail
    market.next_day()
    assert "left for the next run" in market.warnings()
    assert set(market.valuations()["year_built"]) == {1975}


@pytest.mark.parametrize("details", [False, True])
def test_links_that_tell_of_the_visit_are_no_change(market, broker, details):
    broker.card = lambda home: card(home | {"link": f"{home['link']}?visit={market.day}"})
    market.configure({"url": broker.stock(8).url, "delay": 0, "details": details})
    market.run("--until", "scrape")
    events = dump(market)[1]
    broker.visits.clear()
    market.next_day("--until", "scrape")
    assert (dump(market)[1], broker.paths()) == (events, ["/kaufen"])


def test_a_page_that_repeats_the_first_hides_nothing(market, broker):
    market.configure(broker.stock(60).url).run()
    broker.routes["/kaufen?page=5"] = 302, {"Location": "/kaufen"}, ""
    market.next_day()
    assert "repeats earlier listings" in market.warnings()
    broker.routes = {}
    broker.homes.append(make_home(70))
    market.next_day()
    assert market.changes() == [(2, "new", 70)]


@pytest.mark.parametrize(("fault", "status"), [("no link to it", 0), ("a notice on it", 3)])
def test_a_lost_last_page_is_doubted_but_sales_are_not(market, broker, fault, status):
    market.configure(broker.stock(34).url).run()
    if fault == "no link to it":
        broker.routes["/kaufen?page=3"] = broker.page(3).partition("<nav>")[0] + "</body></html>"
    else:
        broker.routes["/kaufen?page=4"] = html("<p>Wartungsarbeiten</p>")
    market.next_day(status=status)
    broker.routes = {}
    market.next_day()
    del broker.homes[:4]
    market.next_day()
    assert market.changes() == [(3, "gone", number) for number in range(1, 5)]


def test_a_page_of_featured_homes_in_place_of_the_results_is_not_recorded(running, broker):
    broker.routes["/kaufen"] = html("".join(card(make_home(number)) for number in range(90, 96)))
    running.next_day(status=3)
    broker.routes = {}
    running.next_day()
    assert running.changes() == []


def test_changing_max_pages_makes_no_events(market, broker):
    broker.stock(60)
    for options in ({"max_pages": 2}, {}, {"max_pages": 2}):
        market.configure({"url": broker.url, "delay": 0, **options}).next_day()
    assert (len(market.valuations()), market.changes()) == (60, [])


@pytest.mark.parametrize("name", ["url", "address"])
def test_row_numbers_in_an_id_column_identify_nothing(market, name):
    def export(homes, price="price"):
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
    export(homes)
    market.configure({"file": "today.csv", "history": True}).run()
    export(homes[:2] + homes[3:])
    market.next_day()
    export([home | {"price": home["price"] // 1000} for home in homes], "price (thousands)")
    market.next_day(status=3)
    changes = artifact(market.folder, "report/changes.csv")
    assert changes[["change", "old_price"]].values.tolist() == [["gone", homes[2]["price"]]]


def test_units_under_one_link_are_told_apart(market, broker):
    units = [
        make_home(n, ref="", link="/projekt/77", area=area)
        for n, area in ((71, 95), (72, 120), (73, 50))
    ]
    broker.stock(8).homes += units[:2]
    market.configure(broker.url).run()
    broker.homes[8] = units[2]
    market.next_day()
    assert market.changes() == [(1, "gone", 77), (1, "new", 77)]


def test_a_cut_counts_once_across_brokers_and_across_a_hidden_price(market, broker, other_broker):
    other_broker.stock(8, first=100).homes.append(make_home(1, ref="B1"))
    market.configure(broker.stock(12).url, other_broker.url).run()
    asked = broker.homes[1]["price"]
    broker.homes[0]["price"] -= 8000
    broker.homes[1]["price"] = None
    market.next_day()
    other_broker.homes[-1]["price"] -= 8000
    broker.homes[1]["price"] = asked - 9000
    market.next_day()
    assert market.changes() == [(1, "price_cut", 1), (2, "price_cut", 2)]


def test_the_same_search_under_another_url_keeps_what_had_gone(running, broker):
    del broker.homes[0]
    running.next_day()
    running.configure(broker.url + "?sort=new").next_day()
    assert running.changes() == [(1, "gone", 1)]


def test_a_key_in_an_address_stays_out_of_the_report(market, broker):
    market.configure(broker.stock(12).url + "?key=s3cret").run()
    broker.routes["/kaufen?key=s3cret"] = 503, {}, ""
    market.next_day(status=3)
    assert "s3cret" not in (market.folder / "artifacts/report/report.html").read_text("utf-8")


def test_a_restored_history_is_noticed(running, broker):
    history = running.folder / "history.sqlite"
    del broker.homes[0]
    running.next_day()
    backup = history.rename(running.folder / "backup")
    running.run()
    assert running.changes() == []
    backup.replace(history)
    assert "history.sqlite" in running.run()
    assert running.changes() == [(1, "gone", 1)]


def test_a_deleted_historys_journal_does_not_reach_the_new_one(running):
    history, journal = (running.folder / f"history.sqlite{end}" for end in ("", "-journal"))
    with closing(sqlite3.connect(history)) as db:
        db.executescript("PRAGMA synchronous = OFF; BEGIN; DELETE FROM events;")
        unfinished = journal.read_bytes()
    history.unlink()
    journal.write_bytes(unfinished)
    running.next_day()
    assert list(map(len, dump(running))) == [25, 25]


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (newer, "Upgrade FairAsk"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: path.write_bytes(b"not a database" * 500), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096] + b"\x07" * 4096), "is damaged"),
    ],
)
def test_a_newer_or_damaged_history_is_refused_and_left_alone(running, harm, message):
    path = running.folder / "history.sqlite"
    harm(path)
    before = path.read_bytes()
    running.next_day(status=1)
    assert message in running.err
    assert path.read_bytes() == before


def test_thirty_days_of_a_changing_market(market, broker):
    """The truth is what a careful person would note, looking on each day that the site works."""
    chance = random.Random(6)
    trouble = {4: "down", 5: "down", 11: "blocked", 17: "empty", 23: "blocked"}
    market.configure(broker.stock(60).url).run()
    numbers, withdrawn = iter(range(100, 999)), []
    home_of = {number: number for number in range(999)}
    last_look = {home["address"]: dict(home) for home in broker.homes}
    ever, expected = dict(last_look), []

    def number(home):
        return int(home["link"].rpartition("/")[2])

    for day in range(1, 31):
        withdrawn += [broker.homes.pop(chance.randrange(len(broker.homes))) for _ in range(2)]
        broker.homes += [make_home(next(numbers)) for _ in range(2)]
        chance.choice(broker.homes)["price"] += chance.choice([-9000, -4000, 3000])
        if day % 6 == 0:
            broker.homes.append(withdrawn.pop(0))
        if day % 7 == 0:
            home, new = chance.choice(broker.homes), next(numbers)
            home_of[new] = home_of[number(home)]
            home |= {"ref": f"R{new}", "link": f"/expose/{new}", "price": home["price"] - 5000}
        if day == 18:  # the redesign that yesterday's empty page announced
            broker.per_page = 16
            broker.card = lambda home: f"<div class='x1'>{card(home)}</div>".replace(
                "article", "section"
            ).replace('class="', 'class="n-')
        chance.shuffle(broker.homes)
        broker.routes = FAILURES[trouble[day]][0] if day in trouble else {}

        market.day = day
        if day % 3 == 0:
            market.kill_after(chance.uniform(0, 0.6))
        market.run(*(["--until", "scrape"] if day % 10 else []), status=3 if day in trouble else 0)
        if day in trouble:
            continue
        look = {home["address"]: dict(home) for home in broker.homes}
        expected += [
            (day, "gone", home_of[number(h)]) for key, h in last_look.items() if key not in look
        ]
        for key, home in look.items():
            if key not in last_look:
                expected.append((day, "back" if key in ever else "new", home_of[number(home)]))
            if key in ever and home["price"] != ever[key]["price"]:
                change = "price_cut" if home["price"] < ever[key]["price"] else "price_rise"
                expected.append((day, change, home_of[number(home)]))
        last_look, ever = look, ever | look

    assert len(expected) > 120
    assert sorted((day, change, home_of[n]) for day, change, n in market.changes()) == sorted(
        expected
    )
