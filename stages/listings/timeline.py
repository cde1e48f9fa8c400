"""Retells the history of listings as the history of homes: a relisting is no new home, and a
home is gone only when no broker has it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import isnan, nan
from typing import Any, NamedTuple

import pandas as pd

from stages.listings.typing import read_prices
from stages.spec.columns import KEY

CHANGE_TYPES = {
    "date": "datetime64[s]",
    **dict.fromkeys(["url", "change"], "str"),
    **dict.fromkeys(["old_price", "new_price"], "float64"),
    "source": "str",
    **dict.fromkeys(["source_row", "event"], "int64"),
    "home_id": "str",
}


class Change(NamedTuple):
    event: Any  # the row of `events` that shows it
    change: str
    old_price: float
    new_price: float


@dataclass
class Home:
    listed: dict[int, float] = field(default_factory=dict)  # listing -> its price
    withdrawn_price: float | None = None  # of the listing that was last withdrawn
    first_price: float = nan
    there_from_the_start: bool = False

    def follow(self, events: list[Any]) -> Iterator[Change]:
        """Apply one run's events, and say what they meant for the home."""
        before, old_price = dict(self.listed), self.withdrawn_price
        is_known = bool(before) or old_price is not None
        self._apply(events, is_known)
        arrivals = [e for e in events if e.kind in ("new", "back") and e.source_row in self.listed]
        withdrawals = [e for e in events if e.kind == "gone"]

        if before and not self.listed:
            yield Change(withdrawals[-1], "gone", withdrawals[-1].price, nan)
        elif arrivals and not before and (is_known or not self.there_from_the_start):
            yield Change(arrivals[0], "back" if is_known else "new", nan, arrivals[0].price)

        moves = [(e, before.get(e.source_row, nan)) for e in events if e.kind == "changed"]
        if arrivals and is_known and (withdrawals or not before):  # relisted
            moves.append((arrivals[0], withdrawals[-1].price if withdrawals else old_price or nan))
        for event, price in moves:
            others = [asked for listing, asked in before.items() if listing != event.source_row]
            follows_another_broker = event.kind == "changed" and event.price in others
            # The comparison is false when either price is missing.
            if abs(event.price - price) > 0 and not follows_another_broker:
                yield Change(
                    event, "price_cut" if event.price < price else "price_rise", price, event.price
                )
                break  # two brokers who cut together make one cut

    def _apply(self, events: list[Any], is_known: bool) -> None:
        for event in events:
            if event.kind == "gone":
                self.listed.pop(event.source_row, None)
                self.withdrawn_price = event.price
            elif event.source_row not in self.listed or not isnan(event.price):
                self.listed[event.source_row] = event.price  # "on request" keeps the last known
            if isnan(self.first_price):
                self.first_price = event.price
            self.there_from_the_start |= event.kind == "found" and not is_known


def with_prices(events: pd.DataFrame, sources: dict[str, Any], country: str | None) -> pd.DataFrame:
    prices = pd.Series(nan, events.index)
    for source, texts in events.groupby("source")["price"]:
        prices[texts.index] = read_prices(
            texts.reset_index(drop=True), sources[source], country
        ).array
    return events.assign(price=prices)


class Timeline(NamedTuple):
    changes: pd.DataFrame
    standing: pd.DataFrame  # lined up with the listings


def timeline(
    listings: pd.DataFrame, events: pd.DataFrame, seen: pd.DataFrame, today: str | None
) -> Timeline:
    facts = [*KEY, "home_id", "url", "status", "first_seen", "gone_on"]
    tracked = listings.loc[listings["first_seen"].notna(), facts].astype({"home_id": "str"})
    events = events.merge(tracked[[*KEY, "home_id", "url"]], on=KEY)  # none of those set aside

    homes: defaultdict[str, Home] = defaultdict(Home)
    rows = []
    in_order = events.assign(run=pd.factorize(events["at"])[0]).sort_values(["home_id", "event"])
    for (home_id, _), run in groupby(in_order.itertuples(), lambda e: (e.home_id, e.run)):
        rows += [
            (e.at[:10], e.url, change, old, new, e.source, e.source_row, e.event, home_id)
            for e, change, old, new in homes[home_id].follow(list(run))
        ]
    changes = pd.DataFrame(rows, columns=list(CHANGE_TYPES)).astype(CHANGE_TYPES)
    changes = changes.sort_values("event", kind="stable", ignore_index=True)
    standing = _standing(tracked, seen, homes, changes, today)
    return Timeline(changes, standing.reindex(listings.index))


def _standing(
    tracked: pd.DataFrame,
    seen: pd.DataFrame,
    homes: dict[str, Home],
    changes: pd.DataFrame,
    today: str | None,
) -> pd.DataFrame:
    rows = tracked.join(seen.set_index(KEY), on=KEY)
    home_ids = rows["home_id"]
    presence = pd.Series("listed", rows.index, "str").mask(
        rows["unconfirmed"].eq(True), "unconfirmed"
    )
    last_seen = pd.to_datetime(rows["last_seen"])
    until = rows["gone_on"].fillna(last_seen.mask(presence == "listed", pd.Timestamp(today)))
    days = until.groupby(home_ids).transform("max") - rows["first_seen"].groupby(
        home_ids
    ).transform("min")
    cuts = changes.loc[changes["change"] == "price_cut", "home_id"].value_counts()
    return pd.DataFrame(
        {
            "presence": presence.mask(rows["gone_on"].notna(), "gone"),
            "last_seen": last_seen,
            "days_on_market": days.dt.days.astype("float64").mask(rows["status"].eq("sold")),
            "days_at_least": pd.array([homes[i].there_from_the_start for i in home_ids], "boolean"),
            "price_cuts": cuts.reindex(home_ids, fill_value=0).to_numpy("float64"),
            "first_price": pd.array([homes[i].first_price for i in home_ids], "float64"),
        },
        index=rows.index,
    )
