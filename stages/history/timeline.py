"""Turns the events of listings into the changes of homes.

A relisting is not a new home, and a home is gone only when no broker has it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import groupby, product
from math import isnan, nan
from typing import NamedTuple

import pandas as pd

from stages.history.comparison import status_of
from stages.normalize.listings import read_prices
from stages.normalize.market import in_rent_period
from stages.parse.vectorized import map_distinct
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
PERIOD_TYPES = {
    "home_id": "str",
    "since": "datetime64[s]",
    "days_at_least": "boolean",
    **dict.fromkeys(["price_cuts", "first_price"], "float64"),
}
NO_EVENTS = pd.DataFrame(columns=list(EVENT_TYPES)).astype(EVENT_TYPES)
FRESH_START = timedelta(days=365)  # off the market, after which earlier offers no longer count
# A home has the first of these statuses that any of its listings has.
CHANGE_BY_STATUS = {"sold": "sold", "pending": "reserved", "active": "back_on_offer"}


class Event(NamedTuple):
    home_id: str
    day: str
    event: int
    at: str
    kind: str
    price: float
    status: str
    source: str
    source_row: int
    url: str


class Change(NamedTuple):
    event: Event  # the event that revealed the change
    change: str
    old_price: float
    new_price: float

    def scaled(self, factor: float) -> "Change":
        old_price, new_price = round(self.old_price * factor, 2), round(self.new_price * factor, 2)
        return self._replace(old_price=old_price, new_price=new_price)


@dataclass
class MarketPeriod:
    """A home's time on the market, across brokers and relistings."""

    since: date
    there_from_the_start: bool
    first_price: float = nan
    first_source: str = ""  # that gave the first price
    price_cuts: int = 0
    withdrawn_price: float = nan  # of the listing that was last withdrawn


@dataclass
class Home:
    period: MarketPeriod
    changes: list[Change] = field(default_factory=list)
    last_event_on: date | None = None
    status: str = "active"
    prices: dict[int, float] = field(default_factory=dict)  # of its present listings
    # Of all its listings, the last event and the last known price.
    last_events: dict[int, Event] = field(default_factory=dict)
    last_prices: dict[int, float] = field(default_factory=dict)
    # listing -> the arrival of another at the same broker, and its own price at that time
    successors: dict[int, tuple[Event, float]] = field(default_factory=dict)

    def follow(self, day: date, events: list[Event]) -> None:
        """Apply one run's events, and note what they meant for the home."""
        self._correct([event for event in events if event.kind == "reread"])
        if not (events := [event for event in events if event.kind != "reread"]):
            return
        is_known = self.last_event_on is not None
        if not self.prices and day - (self.last_event_on or day) > FRESH_START:
            self.period = MarketPeriod(day, there_from_the_start=False)
        self.last_event_on = day
        before, withdrawn_price = dict(self.prices), self.period.withdrawn_price
        badge_events = self._apply(events)
        arrivals = [e for e in events if e.kind in ("new", "back") and e.source_row in self.prices]
        withdrawals = [e for e in events if e.kind == "gone"]

        if before and not self.prices:
            self.changes.append(Change(withdrawals[-1], "gone", withdrawals[-1].price, nan))
        elif arrivals and not before and (is_known or not self.period.there_from_the_start):
            change = "back" if is_known else "new"
            self.changes.append(Change(arrivals[0], change, nan, arrivals[0].price))

        moves = [(e, before.get(e.source_row, nan)) for e in events if e.kind == "changed"]
        if arrivals and is_known and (withdrawals or not before):  # It was relisted.
            moves.append((arrivals[0], withdrawals[-1].price if withdrawals else withdrawn_price))
            badge_events.append(arrivals[0])
        moves += self._overlapping_relistings(before, arrivals, withdrawals)
        self._note_price_change(moves, before)

        if not before:
            self.status = self._shown_status()
        elif self.prices and badge_events and self._shown_status() != self.status:
            event, self.status = badge_events[-1], self._shown_status()
            price = self.prices.get(event.source_row, nan)
            self.changes.append(Change(event, CHANGE_BY_STATUS[self.status], nan, price))

    def _shown_status(self) -> str:
        statuses = {self.last_events[listing].status for listing in self.prices}
        return next((status for status in CHANGE_BY_STATUS if status in statuses), "active")

    def _correct(self, rereads: list[Event]) -> None:
        """Put true figures in place of misread ones. A missing price means "not known yet"."""
        factors = {}
        for event in rereads:
            listing = event.source_row
            if event.price > 0 and self.last_prices.get(listing, nan) > 0:
                factors[event.source] = event.price / self.last_prices[listing]
            if listing in self.prices:
                self.prices[listing] = event.price
            elif not self.prices:
                self.period.withdrawn_price = nan
                if isnan(event.price):
                    self.period.first_price = nan
            self._remember(event)
            self.status = self._shown_status()
        # The earlier prices from that source were misread by the same factor.
        for source, factor in factors.items():
            if self.period.first_source == source:
                self.period.first_price = round(self.period.first_price * factor, 2)
            self.changes = [
                change.scaled(factor) if change.event.source == source else change
                for change in self.changes
            ]
            for listing, (arrival, price) in self.successors.items():
                if arrival.source == source:
                    arrival = arrival._replace(price=round(arrival.price * factor, 2))
                    self.successors[listing] = arrival, round(price * factor, 2)

    def _apply(self, events: list[Event]) -> list[Event]:
        """Update the listings. Returns the events that changed a listing's status."""
        badge_events = []
        for event in events:
            listing = event.source_row
            if self.last_events.get(listing, event).status != event.status:
                badge_events.append(event)
            self._remember(event)
            if event.kind == "gone":
                self.prices.pop(listing, None)
                self.period.withdrawn_price = event.price
            elif listing not in self.prices or not isnan(event.price):
                self.prices[listing] = event.price  # "On request" keeps the last known price.
            if isnan(self.period.first_price):
                self.period.first_price, self.period.first_source = event.price, event.source
        return badge_events

    def _remember(self, event: Event) -> None:
        self.last_events[event.source_row] = event
        if not isnan(event.price):
            self.last_prices[event.source_row] = event.price

    def _note_price_change(
        self, moves: list[tuple[Event, float]], before: dict[int, float]
    ) -> None:
        """At most one, since two brokers who cut the price together make one cut."""
        for event, old_price in moves:
            others = [price for listing, price in before.items() if listing != event.source_row]
            follows_another_broker = event.kind == "changed" and event.price in others
            is_cut, is_rise = event.price < old_price, event.price > old_price
            # The price of a sold home may be what was paid.
            if (is_cut or is_rise) and not follows_another_broker and event.status != "sold":
                self.period.price_cuts += is_cut
                change = "price_cut" if is_cut else "price_rise"
                self.changes.append(Change(event, change, old_price, event.price))
                return

    def _overlapping_relistings(
        self, before: dict[int, float], arrivals: list[Event], withdrawals: list[Event]
    ) -> Iterator[tuple[Event, float]]:
        """A new listing beside the old one sets the price only once the old one goes."""
        for arrival, listing in product(arrivals, before.keys() & self.prices.keys()):
            if self.last_events[listing].source == arrival.source:
                self.successors[listing] = arrival, before[listing]
        for withdrawal in withdrawals:
            if withdrawal.source_row in self.successors:
                arrival, old_price = self.successors.pop(withdrawal.source_row)
                if arrival.source_row in self.prices:
                    yield arrival._replace(event=withdrawal.event, day=withdrawal.day), old_price


class Timeline(NamedTuple):
    changes: pd.DataFrame
    spells: pd.DataFrame  # each home's latest time on the market


def with_prices(
    events: pd.DataFrame,
    listings: pd.DataFrame,
    sources: dict[str, SourceLayout],
    terms: MarketProfile,
) -> pd.DataFrame:
    """The events, with their raw prices and statuses read as their listings' are."""
    events = events.merge(listings.loc[listings["first_seen"].notna(), [*KEY, "_period"]], on=KEY)
    prices = pd.Series(nan, events.index)
    for source, texts in events.groupby("source")["price"]:
        prices[texts.index] = read_prices(texts, sources[source], terms.country)
    events["price"] = in_rent_period(events.assign(price=prices), terms.rent_period)
    statuses = map_distinct(events["status"], lambda text: status_of(text, terms.country))
    return events.assign(status=statuses.fillna("active"))


def timeline(listings: pd.DataFrame, events: pd.DataFrame) -> Timeline:
    """`listings` lacks the rows that were set aside, so their events are left out."""
    tracked = listings.loc[listings["first_seen"].notna(), [*KEY, "home_id", "url"]]
    events = events.merge(tracked, on=KEY)
    events = events.assign(day=events["at"].str[:10], kind=_kinds_by_status(events))
    # By day first, since past exports may be recorded after another source's later events.
    events = events.sort_values(["home_id", "day", "event"])
    in_order = map(
        Event._make, zip(*(events[name].tolist() for name in Event._fields), strict=True)
    )

    homes: dict[str, Home] = {}
    for (home_id, at), grouped in groupby(in_order, lambda event: (event.home_id, event.at)):
        run, day = list(grouped), date.fromisoformat(at[:10])
        if home_id not in homes:
            homes[home_id] = Home(MarketPeriod(day, any(event.kind == "found" for event in run)))
        for step in _split_at_corrections(run):
            homes[home_id].follow(day, step)
    changes = [
        (e.day, e.url, change, old_price, new_price, e.source, e.source_row, e.event, e.home_id)
        for home in homes.values()
        for e, change, old_price, new_price in home.changes
    ]
    periods = [
        (home_id, period.since, period.there_from_the_start, period.price_cuts, period.first_price)
        for home_id, period in ((home_id, home.period) for home_id, home in homes.items())
    ]
    table = pd.DataFrame(changes, columns=list(CHANGE_TYPES)).astype(CHANGE_TYPES)
    return Timeline(
        table.sort_values(["date", "event"], kind="stable", ignore_index=True),
        pd.DataFrame(periods, columns=list(PERIOD_TYPES)).astype(PERIOD_TYPES),
    )


def _split_at_corrections(run: list[Event]) -> Iterator[list[Event]]:
    """A reread that was recorded after an event of the same listing must be applied after it.

    They have the same time if an export was read again, or the history was migrated.
    """
    step: list[Event] = []
    for event in run:
        if event.kind == "reread" and any(one.source_row == event.source_row for one in step):
            yield step
            step = []
        step.append(event)
    yield step


def _kinds_by_status(events: pd.DataFrame) -> pd.Series:
    """The kinds of the events, corrected where a listing's status tells more."""
    kind, status = events["kind"], events["status"]
    by_listing = events[kind.ne("reread")].groupby("source_row")[["kind", "status"]]
    before, after = (by_listing.shift(step).reindex(events.index) for step in (1, -1))
    # A listing that a feed keeps, but marks as withdrawn, is gone.
    is_change = kind.eq("changed")
    kind = kind.mask(is_change & before["status"].eq("withdrawn"), "back")
    kind = kind.mask(is_change & status.eq("withdrawn"), "gone")
    # A listing that went as sold and came back still sold never left: its status only changed.
    is_sold = status.eq("sold")
    seemed_gone = kind.eq("gone") & after["kind"].eq("back") & after["status"].eq("sold")
    seemed_back = kind.eq("back") & before["kind"].eq("gone") & before["status"].eq("sold")
    return kind.mask(is_sold & (seemed_gone | seemed_back), "changed")
