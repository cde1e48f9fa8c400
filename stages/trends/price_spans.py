"""When each home was on offer, and at what price.

A listing holds only its latest price, and is dropped a year after it was last seen. The changes
hold every price of every home, so the past is rebuilt from them.
"""

import pandas as pd

from stages.history.availability import ON_OFFER

ARRIVALS = ["found", "new", "back", "back_on_offer"]  # "found": there at its source's first read
TAKEN = ["sold", "reserved"]
DEPARTURES = ["gone", *TAKEN]


def price_spans(
    valuations: pd.DataFrame, changes: pd.DataFrame, spells: pd.DataFrame
) -> pd.DataFrame:
    """A row for each time that a home was on offer at one price, in order within each home.

    The columns are `home_id`, `price`, `start`, `end` (empty while the span lasts), `change` (what
    began it) and `left` (whether the home left the market at its end).
    """
    found = spells[spells["days_at_least"]].rename(
        columns={"since": "date", "first_price": "new_price"}
    )
    events = pd.concat([found.assign(change="found"), changes], ignore_index=True)
    events = events[~events["home_id"].isin(_never_on_offer(valuations, changes))]
    events = events.sort_values("date", kind="stable")
    home = events.groupby("home_id").ngroup()

    is_arrival = events["change"].isin(ARRIVALS)
    is_departure = events["change"].isin(DEPARTURES)
    # A change of price leaves a home on offer, or reserved, as it was before.
    is_on_offer = is_arrival.astype(float).where(is_arrival | is_departure).groupby(home).ffill()
    spans = pd.DataFrame(
        {
            "home_id": events["home_id"],
            "price": events["new_price"].groupby(home).ffill(),
            "start": events["date"],
            "end": events["date"].groupby(home).shift(-1),
            "change": events["change"],
            "left": is_departure.groupby(home).shift(-1, fill_value=False),
        }
    )
    return _closed_if_not_on_offer(spans[is_on_offer == 1], valuations)


def last_seen(spans: pd.DataFrame, valuations: pd.DataFrame) -> pd.Series:
    """For each span, the last day on which a source showed its home."""
    days = valuations.groupby("home_id")["last_seen"].max().reindex(spans["home_id"])
    return days.set_axis(spans.index).where(lambda day: day > spans["start"], spans["start"])


def _never_on_offer(valuations: pd.DataFrame, changes: pd.DataFrame) -> pd.Index:
    """The homes that were already sold or reserved when they were first seen."""
    is_taken = valuations["availability"].isin(TAKEN) & valuations["first_seen"].notna()
    all_taken = is_taken.groupby(valuations["home_id"]).all()
    seen_taken = changes["home_id"][changes["change"].isin(TAKEN)]
    return all_taken.index[all_taken].difference(seen_taken)


def _closed_if_not_on_offer(spans: pd.DataFrame, valuations: pd.DataFrame) -> pd.DataFrame:
    """End the spans of homes that are not on offer today, as when their source has gone silent."""
    is_offered = valuations["availability"] == ON_OFFER
    is_stale = spans["end"].isna() & ~spans["home_id"].isin(valuations["home_id"][is_offered])
    day_after = last_seen(spans, valuations) + pd.Timedelta(days=1)
    return spans.assign(end=spans["end"].mask(is_stale, day_after)).reset_index(drop=True)
