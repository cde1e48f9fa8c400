"""Retells the history of listings as the history of homes: a relisting is no new home, and a
home is gone only when no broker has it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import groupby, product
from math import isnan, nan
from typing import Any, NamedTuple

import pandas as pd

from stages.normalize.listings import read_prices
from stages.normalize.market import in_rent_period
from stages.spec.columns import EVENT_TYPES, KEY
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile

CHANGE_TYPES = {
    "date": "datetime64[s]",
    **dict.fromkeys(["url", "change"], "str"),
    **dict.fromkeys(["old_price", "new_price"], "float64"),
    "source": "str",
    **dict.fromkeys(["source_row", "event"], "int64"),
    "home_id": "str",
}
SPELL_TYPES = {
    "home_id": "str",
    "since": "datetime64[s]",
    "days_at_least": "boolean",
    **dict.fromkeys(["price_cuts", "first_price"], "float64"),
}
NO_EVENTS = pd.DataFrame(columns=list(EVENT_TYPES)).astype(EVENT_TYPES)
FRESH_START = timedelta(days=365)  # off the market, after which a home's earlier offers are past


class Change(NamedTuple):
    event: Any  # the row of `events` that shows it
    change: str
    old_price: float
    new_price: float


@dataclass
class MarketPeriod:
    """A home's time on the market, across brokers and relistings."""

    since: date
    there_from_the_start: bool
    first_price: float = nan
    price_cuts: int = 0
    withdrawn_price: float = nan  # of the listing that was last withdrawn


@dataclass
class Home:
    spell: MarketPeriod
    last_event_on: date | None = None
    listed: dict[int, float] = field(default_factory=dict)  # listing -> its price
    sources: dict[int, str] = field(default_factory=dict)
    # listing -> the arrival of another at the same broker, and its own price at that time
    successors: dict[int, tuple[Any, float]] = field(default_factory=dict)

    def follow(self, day: date, events: list[Any]) -> Iterator[Change]:
        """Apply one run's events, and say what they meant for the home."""
        is_known = self.last_event_on is not None
        if not self.listed and day - (self.last_event_on or day) > FRESH_START:
            self.spell = MarketPeriod(day, there_from_the_start=False)
        before, old_price, self.last_event_on = dict(self.listed), self.spell.withdrawn_price, day
        self._apply(events)
        arrivals = [e for e in events if e.kind in ("new", "back") and e.source_row in self.listed]
        withdrawals = [e for e in events if e.kind == "gone"]

        if before and not self.listed:
            yield Change(withdrawals[-1], "gone", withdrawals[-1].price, nan)
        elif arrivals and not before and (is_known or not self.spell.there_from_the_start):
            yield Change(arrivals[0], "back" if is_known else "new", nan, arrivals[0].price)

        moves = [(e, before.get(e.source_row, nan)) for e in events if e.kind == "changed"]
        if arrivals and is_known and (withdrawals or not before):  # relisted
            moves.append((arrivals[0], withdrawals[-1].price if withdrawals else old_price))
        moves += self._overlapping_relistings(before, arrivals, withdrawals)
        for event, price in moves:
            others = [asked for listing, asked in before.items() if listing != event.source_row]
            follows_another_broker = event.kind == "changed" and event.price in others
            # The comparison is false when either price is missing.
            if abs(event.price - price) > 0 and not follows_another_broker:
                is_cut = event.price < price
                self.spell.price_cuts += is_cut
                yield Change(event, "price_cut" if is_cut else "price_rise", price, event.price)
                break  # two brokers who cut together make one cut

    def _overlapping_relistings(
        self, before: dict[int, float], arrivals: list[Any], withdrawals: list[Any]
    ) -> list[tuple[Any, float]]:
        """A new advertisement beside the old one sets the price only once the old one goes."""
        for arrival, listing in product(arrivals, before.keys() & self.listed.keys()):
            if self.sources[listing] == arrival.source:
                self.successors[listing] = arrival, before[listing]
        ended = [
            (e, *self.successors.pop(e.source_row))
            for e in withdrawals
            if e.source_row in self.successors
        ]
        return [
            (arrival._replace(event=withdrawal.event), price)
            for withdrawal, arrival, price in ended
            if arrival.source_row in self.listed
        ]

    def _apply(self, events: list[Any]) -> None:
        for event in events:
            self.sources[event.source_row] = event.source
            if event.kind == "gone":
                self.listed.pop(event.source_row, None)
                self.spell.withdrawn_price = event.price
            elif event.source_row not in self.listed or not isnan(event.price):
                self.listed[event.source_row] = event.price  # "on request" keeps the last known
            if isnan(self.spell.first_price):
                self.spell.first_price = event.price


class Timeline(NamedTuple):
    changes: pd.DataFrame
    spells: pd.DataFrame  # each home's latest


def with_prices(
    events: pd.DataFrame,
    listings: pd.DataFrame,
    sources: dict[str, SourceLayout],
    terms: MarketProfile,
) -> pd.DataFrame:
    """The events, with their raw prices read as their listings' are."""
    events = events.merge(listings.loc[listings["first_seen"].notna(), [*KEY, "_period"]], on=KEY)
    prices = pd.Series(nan, events.index)
    for source, texts in events.groupby("source")["price"]:
        prices[texts.index] = read_prices(texts, sources[source], terms.country)
    return events.assign(price=in_rent_period(events.assign(price=prices), terms.rent_period))


def timeline(listings: pd.DataFrame, events: pd.DataFrame) -> Timeline:
    tracked = listings.loc[listings["first_seen"].notna(), [*KEY, "home_id", "url"]]
    events = events.merge(tracked, on=KEY)  # none of those set aside

    homes: dict[str, Home] = {}
    changes = []
    in_order = events.sort_values(["home_id", "event"]).itertuples()
    for (home_id, at), grouped in groupby(in_order, lambda event: (event.home_id, event.at)):
        run, day = list(grouped), date.fromisoformat(at[:10])
        if home_id not in homes:
            homes[home_id] = Home(MarketPeriod(day, any(event.kind == "found" for event in run)))
        changes += [
            (day, e.url, change, old, new, e.source, e.source_row, e.event, home_id)
            for e, change, old, new in homes[home_id].follow(day, run)
        ]
    spells = [
        (home_id, s.since, s.there_from_the_start, s.price_cuts, s.first_price)
        for home_id, s in ((home_id, home.spell) for home_id, home in homes.items())
    ]
    told = _table(changes, CHANGE_TYPES).sort_values("event", kind="stable", ignore_index=True)
    return Timeline(told, _table(spells, SPELL_TYPES))


def _table(rows: list[Any], types: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(types)).astype(types)
