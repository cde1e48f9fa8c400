"""A market followed for 60 days through random faults. Its recorded events must be the true ones.

--full plays 300 seeds instead of 30. A number plays that seed and prints its days.
"""

import contextlib
import io
import random
import re
import sys
import tempfile
import time
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import pandas as pd

from benchmarks.timing import show
from stages.commands.cli import main as fairask
from tests.broker import (
    BLOCK_PAGE,
    Broker,
    card,
    html,
    make_home,
    own_page,
    page_number,
    serve,
    with_etag,
)
from tests.support import write_config

Home = dict[str, Any]

DAYS, HOMES = 60, 50
NOON = time.mktime((2027, 3, 1, 12, 0, 0, 0, 0, -1))
GRACE = 3  # an event must be on record by this many healthy days, its own included
FAULT_RATE = 0.025  # for each fault and day, which leaves about half of the days healthy
# These last for one or two days.
FAULTS = (
    "down", "blocked", "page not found", "error notice", "page cut off", "shuffled", "ties",
    "only the newest", "pounds", "odd cards", "own pages down", "field vanishes", "clock ahead",
    "clock behind",
)  # fmt: skip
# These happen on one day.
UPHEAVALS = (
    "redesign", "URL edited", "prices read otherwise", "page of sold homes",
    "sale during the crawl",
)  # fmt: skip
# What the site answers for a home that has gone.
OWN_PAGES = ("not found", "redirect", "marked sold", "alike for all", "no links")


class Event(NamedTuple):
    day: int
    change: str
    home: int


class Outcome(NamedTuple):
    true: int
    invented: list[Event]
    lost: list[Event]
    late: list[Event]
    diary: list[str]


class Market:
    """The truth. A home changes again only once its last change has had time to be seen."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.last_number = HOMES
        self.homes = [self._home(number) for number in range(HOMES, 0, -1)]  # newest first
        self.gone: list[Home] = []
        self.events: list[Event] = []
        self.healthy_days: list[int] = []
        self.changed_on = dict.fromkeys(range(HOMES + 1), 0)

    def _home(self, number: int) -> Home:
        return make_home(number) | {"number": number, "listing": number}

    def is_settled(self, day: int) -> bool:
        return sum(healthy >= day for healthy in self.healthy_days) >= GRACE

    def free(self, homes: list[Home]) -> list[Home]:
        return [home for home in homes if self.is_settled(self.changed_on[home["number"]])]

    def note(self, day: int, change: str, home: Home) -> None:
        self.events.append(Event(day, change, home["number"]))
        self.changed_on[home["number"]] = day

    def remove(self, day: int, home: Home) -> None:
        self.homes.remove(home)
        self.gone.append(home)
        self.note(day, "gone", home)

    def move(self, day: int, may_reprice: bool, may_relist: bool) -> None:
        kinds = ["new", "gone", "badge", "back", "price_cut", "price_rise", "relisting"]
        weights = [5, 5, 3, 1, 4 * may_reprice, may_reprice, may_reprice and may_relist]
        for kind in self.chance.choices(kinds, weights, k=4):
            fit = self.free(self.gone if kind == "back" else self.homes)
            if kind not in ("gone", "badge"):
                fit = [home for home in fit if not home.get("badge")]
            if kind == "new" and self.is_settled(0):
                self.last_number += 1
                self.homes.insert(0, self._home(self.last_number))
                self.note(day, "new", self.homes[0])
            elif kind != "new" and fit:
                self._change(day, kind, self.chance.choice(fit))

    def _change(self, day: int, kind: str, home: Home) -> None:
        if kind == "gone":
            self.remove(day, home)
        elif kind == "back":
            self.gone.remove(home)
            self.homes.insert(0, home)
            self.note(day, "back", home)
        elif kind == "badge":
            badges = {"sold": "Verkauft", "reserved": "Reserviert", "back_on_offer": None}
            change = self.chance.choice([c for c in badges if badges[c] != home.get("badge")])
            home["badge"] = badges[change]
            self.note(day, change, home)
        else:
            home["price"] += 4000 if kind == "price_rise" else -5000
            home["listing"] += 1000 * (kind == "relisting")
            self.note(day, "price_rise" if kind == "price_rise" else "price_cut", home)


class Site:
    """Shows the market through the day's faults."""

    def __init__(self, broker: Broker, market: Market, chance: random.Random) -> None:
        self.broker, self.market = broker, market
        self.chance = random.Random(chance.random())  # its own, since requests vary in number
        self.own_pages = chance.choice(OWN_PAGES)
        self.shows_count = chance.random() < 0.4
        self.pager = chance.choice(["numbers", "next link", "{page}"])
        self.details = chance.random() < 0.3
        self.design = self.search = self.day = 0
        self.price_factor = 1.0
        self.faults: set[str] = set()
        self.bad_page = 2
        broker.routes = {"/robots.txt": "", "*": self.reply}
        broker.card = self.card

    def source(self) -> dict[str, Any]:
        url = f"{self.broker.url}?search={self.search}" + "&page={page}" * (self.pager == "{page}")
        return {"url": url, "delay": 0, "details": self.details}

    def link(self, home: Home) -> str:
        return f"/expose{self.design}/{home['listing']}"

    def card(self, home: Home) -> str:
        shown = home | {"link": self.link(home), "ref": f"R{self.design}-{home['listing']}"}
        shown["price"] = round(home["price"] * self.price_factor)
        if "pounds" in self.faults:
            shown["price"] = round(shown["price"] * 0.86)
        if "field vanishes" in self.faults:
            shown["rooms"] = None
        text = card(shown).replace("€", "£" if "pounds" in self.faults else "€")
        if home.get("badge") == "Verkauft" and home.get("hides_price"):
            text = re.sub(r"[\d.]+ [€£]</p>.*</span>", "Verkauft</p>", text)
        elif "odd cards" in self.faults and home["number"] % 17 == 0:
            text = re.sub(r"[\d.]+ [€£]", "Preis auf Anfrage", text).replace('"home"', '"ask"')
        if self.own_pages == "no links":
            text = re.sub(r"</?a\b[^>]*>", "", text)
        return text.replace('class="', f'class="v{self.design}-') if self.design else text

    def reply(self, request: Any) -> Any:
        if "down" in self.faults:
            return 503, {}, ""
        if "blocked" in self.faults:
            return BLOCK_PAGE
        if request.path.startswith("/kaufen"):
            return self.results(request, page_number(request))
        return self.own_page(request.path)

    def homes_in_order(self, number: int) -> list[Home]:
        """The results as they stand when page `number` is asked for."""
        if number == 2 and "sale during the crawl" in self.faults:
            for home in self.market.free(self.market.homes[:10])[:1]:
                self.market.remove(self.day, home)
        homes = list(self.market.homes)
        self.broker.claimed = len(homes) if self.shows_count else None
        if "only the newest" in self.faults:
            homes = homes[: len(homes) // 2]
        if "shuffled" in self.faults:
            self.chance.shuffle(homes)
        if "ties" in self.faults and number % 2:
            for edge in range(10, len(homes), 10):
                homes[edge - 1], homes[edge] = homes[edge], homes[edge - 1]
        return homes

    def results(self, request: Any, number: int) -> Any:
        body = self.broker.page(number, self.homes_in_order(number))
        if self.pager != "numbers":
            body = re.sub(r"<a href='\?page=\d+'>\d+</a>", "", body)
        status, headers, sent = with_etag(request, body)
        if number == self.bad_page:
            if "page not found" in self.faults:
                return 404, {}, ""
            if "error notice" in self.faults:
                return 200, headers, html("<p>Ein Fehler ist aufgetreten.</p>")
            if "page cut off" in self.faults:
                return 200, headers, body[: len(body) // 2]
        return status, headers, sent

    def own_page(self, path: str) -> Any:
        if "own pages down" in self.faults:
            return 500, {}, ""
        if self.own_pages == "alike for all" or path == "/":
            return html("<h1>Willkommen</h1><p>Wir finden Ihr Zuhause.</p>")
        for home in self.market.homes:
            if self.link(home) == path:
                return own_page(home)
        gone = [home for home in self.market.gone if self.link(home) == path]
        if self.own_pages == "marked sold" and gone:
            return own_page(gone[0] | {"badge": "Verkauft"})
        return (302, {"Location": "/"}, "") if self.own_pages == "redirect" else (404, {}, "")


def simulate(seed: int, days: int = DAYS) -> Outcome:
    chance = random.Random(seed)
    market = Market(chance)
    schedule = _schedule(chance, days)
    with (
        serve() as broker,
        tempfile.TemporaryDirectory() as scratch,
        patch("stages.crawl.client.BACK_OFF", ()),
    ):
        site, folder = Site(broker, market, chance), Path(scratch)
        diary = [f"{site.own_pages}, {site.pager}, count: {site.shows_count}"]
        for day, faults in enumerate(schedule):
            site.day, site.faults, site.bad_page = day, faults, chance.randint(2, 4)
            if day < days - GRACE:
                _upheavals(site, market, faults)
                # A price that moves while all prices are read otherwise cannot be recognised.
                # A relisting whose new listing is hidden is, as far as anyone can see, gone.
                may_reprice = not _is_near_rereading(schedule, day)
                market.move(day, may_reprice, may_relist=not faults)
            output = _run(folder, site, "clean" if day == days - 1 else "scrape")
            diary.append(f"day {day} {sorted(faults)}: {output}")
            if not faults:
                market.healthy_days.append(day)
        return _score(market, _recorded(folder), diary)


def _schedule(chance: random.Random, days: int) -> list[set[str]]:
    """Each day's faults. The last days have none, so that every event can still be seen."""
    schedule: list[set[str]] = [set() for _ in range(days)]
    for day in range(days - GRACE - 1):
        for fault in FAULTS + UPHEAVALS:
            has_just_ended = day and fault in schedule[day - 1]
            if chance.random() < FAULT_RATE and not has_just_ended:
                length = chance.randint(1, 2) if fault in FAULTS else 1
                for faults in schedule[day : day + length]:
                    faults.add(fault)
    # On the first day, nothing could show that these are faults.
    schedule[0] -= {"clock ahead", "clock behind", "pounds", "only the newest"}
    return schedule


def _is_near_rereading(schedule: list[set[str]], day: int) -> bool:
    """Whether prices are read otherwise on this day, with no healthy day before or after it."""
    start = end = day
    while start and schedule[start - 1]:
        start -= 1
    while schedule[end]:
        end += 1
    return any("prices read otherwise" in faults for faults in schedule[start : end + 1])


def _upheavals(site: Site, market: Market, faults: set[str]) -> None:
    site.design += "redesign" in faults
    site.search += "URL edited" in faults
    if "prices read otherwise" in faults:
        site.price_factor = 1.0357 if site.price_factor == 1 else 1.0  # with the agent's fee
    if "page of sold homes" in faults:
        for home in market.free(market.homes[20:30]):
            if not home.get("badge"):
                home |= {"badge": "Verkauft", "hides_price": site.own_pages != "no links"}
                market.note(site.day, "sold", home)


def _run(folder: Path, site: Site, last_stage: str) -> str:
    config = write_config(folder, market={"country": "DE"}, sources=[site.source()])
    error = 400 * (("clock ahead" in site.faults) - ("clock behind" in site.faults))
    output = io.StringIO()
    with (
        patch("time.time", return_value=NOON + (site.day + error) * 86_400),
        contextlib.redirect_stderr(output),
        contextlib.redirect_stdout(output),
    ):
        fairask(["run", str(config), "--refresh", "--until", last_stage])
    return " ".join(re.findall(r"(?:warning|error): \S+ (.*)", output.getvalue()))


def _recorded(folder: Path) -> list[Event]:
    changes = pd.read_parquet(folder / "artifacts/clean/changes.parquet")
    listings = pd.read_parquet(folder / "artifacts/scrape/listings.parquet")
    addresses = changes["source_row"].map(listings.set_index("source_row")["address"])
    return [
        Event((day.date() - date.fromtimestamp(NOON)).days, change, int(address.split()[-1]))
        for day, change, address in zip(changes["date"], changes["change"], addresses, strict=True)
    ]


def _score(market: Market, recorded: list[Event], diary: list[str]) -> Outcome:
    """Pair each true event with the first recorded one of its kind and home that is not earlier."""
    unpaired, lost, late = list(recorded), [], []
    for event in market.events:
        same = (one for one in unpaired if one[1:] == event[1:] and one.day >= event.day)
        if (found := next(same, None)) is None:
            lost.append(event)
            continue
        unpaired.remove(found)
        if sum(event.day <= day < found.day for day in market.healthy_days) >= GRACE:
            late.append(event)
    return Outcome(len(market.events), unpaired, lost, late, diary)


def main() -> None:
    chosen = [int(word) for word in sys.argv[1:] if word.isdecimal()]
    seeds = chosen or range(300 if "--full" in sys.argv else 30)
    totals: Counter[str] = Counter()
    for seed in seeds:
        outcome = simulate(seed)
        wrong = {name: getattr(outcome, name) for name in ("invented", "lost", "late")}
        totals.update({"true": outcome.true} | {name: len(one) for name, one in wrong.items()})
        if chosen:
            print(*outcome.diary, sep="\n")
        if any(wrong.values()):
            print(f"seed {seed}:", {name: [*map(tuple, one)] for name, one in wrong.items() if one})
    figures = ", ".join(f"{count:,} {name}" for name, count in totals.items())
    show(f"events of {len(seeds)} markets in {DAYS} days", figures)


if __name__ == "__main__":
    main()
