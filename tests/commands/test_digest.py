"""What the digest shows, what it only counts, and what a `watch` lets through."""

import pandas as pd

from stages.commands.digest import digests
from stages.render.digest_items import watch_matches
from stages.spec.news import Item
from stages.spec.settings import Range, Watch
from tests.broker import make_home


def bargain(number, **facts):
    return make_home(number, place="Nordend", area=100, rooms=3, price=290_000) | facts


def test_quiet_prints_each_event_once_and_else_nothing(market, broker):
    assert market.configure(broker.stock(60).url).run("--quiet") + market.err == ""
    broker.homes[0]["price"] -= 20_000
    del broker.homes[1]
    broker.homes += [bargain(70), make_home(71, place="Nordend", area=80, rooms=3, price=320_000)]
    digest = market.next_day("--quiet")
    headings = [line for line in digest.splitlines() if line[:1].isalpha()]
    assert headings == [
        "New bargains (1)",
        "Price cuts (1)",
        "Gone (1)",
        "Also: New listings (1).",
        "The report lists every change.",
    ]
    assert "100\xa0m²: 290.000\xa0€; estimate" in digest
    assert [line.rpartition("/")[2] for line in digest.splitlines() if "http" in line] == [
        "70",
        "1",
        "2",
    ]
    assert market.run("--quiet") == market.next_day("--quiet") == market.err == ""


def test_a_watch_gets_every_matching_home_and_no_other(market, broker):
    watch = {"price": {"max": 350_000}, "area": {"min": 75}, "neighborhood": "SUDHAFEN"}
    market.configure(broker.stock(60).url, watch=watch).run()
    broker.homes += [bargain(70), make_home(71, place="Südhafen", area=80, rooms=3, price=256_000)]
    digest = market.next_day("--quiet")
    assert digest.startswith("New listings (1)")
    assert "within its range" in digest and "/71" in digest and "/70" not in digest


def test_a_watch_on_an_unstated_field_warns_and_shows_possible_matches(market, broker):
    watch = {"bedrooms": 2, "rooms": {"min": 2}, "neighborhood": ["Nordende", "Altstadt"]}
    market.configure(broker.stock(12).url, watch=watch).run()
    assert [line for line in market.err.splitlines() if "watch" in line] == [
        "  warning: watch: no listing states bedrooms, so every match is only a possible one.",
        "  warning: watch: no listing so far has the neighborhood 'Nordende'. It may be spelled 'Nordend'.",
    ]
    broker.homes += [bargain(70, place="Altstadt"), bargain(71, place="Altstadt", rooms=1)]
    digest = market.next_day("--quiet")
    assert "(possible match: bedrooms not stated)" in digest
    assert "/70" in digest and "/71" not in digest


def test_a_busy_day_shows_the_best_few_and_counts_the_rest():
    items = [Item(n, "price_cut", f"cut {n}", discount=n / 100) for n in range(30)]
    items[2].bargain = True
    others = ["new", "gone", "gone", "sold", "reserved", "back_on_offer", "price_rise"]
    items += [Item(30, change, change) for change in others]
    items.append(Item(31, "back_on_offer", "a find", bargain=True))
    longest, *_, shortest = digests(items, has_watch=False)
    assert longest.splitlines() == [
        "New bargains (1)", "- a find", "",
        "Price cuts (30)", "- cut 2", "- cut 29", "- cut 28", "- cut 27", "and 26 more", "",
        "Also: New listings (1), Back on offer (1), Reserved (1), Sold (1), Gone (2), Price rises (1).",
        "The report lists every change.",
    ]  # fmt: skip
    assert shortest.startswith("New bargains (1), New listings (1), Price cuts (30), ")


def test_ordinary_new_listings_alone_are_news_only_to_a_watch():
    items = [Item(1, "new", "maybe", unstated=["net_yield"]), Item(2, "new", "surely")]
    assert list(digests(items, has_watch=False)) == []
    assert next(digests(items, has_watch=True)) == (
        "New listings (2)\n- surely\n- maybe (possible match: net yield not stated)"
    )


def test_a_home_fails_a_watch_only_on_what_it_states():
    places = pd.array(["Old Town", "old-town", None, "Docks", "Old Town"], "str")
    homes = pd.DataFrame({"neighborhood": places, "gross_yield": [0.06, None, 0.07, None, 0.03]})
    watch = Watch(neighborhood="Old Town", gross_yield=Range(min=0.05))

    def matches(homes):
        return list(watch_matches(homes, watch).fillna("no"))

    assert matches(homes) == ["match", "possible", "possible", "no", "no"]
    assert matches(homes[["neighborhood"]]) == ["possible"] * 3 + ["no", "possible"]
    assert matches(homes[:0]) == []
