"""report/market.csv: the market week by week, or month by month."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stages.trends.price_index import price_index
from stages.trends.time_on_market import recent_median_days

COUNTS = ["on_offer", "new", "gone", "price_cuts", "back"]
COLUMNS = [
    "date", "on_offer", "new", "gone", "price_cuts", "median_price", "median_price_per_area",
    "index", "median_days_on_market", "index_low", "index_high", "back", "prices",
]  # fmt: skip
MAX_WEEKLY_SPAN = pd.Timedelta(weeks=26)  # a longer history gets a row for each month
MAX_WEEKLY_GAP = pd.Timedelta(days=10)  # between reads; rarer ones would leave weeks empty
BUSY_PERIOD = 10  # events; if a typical period has so many, one with none was not read
FEWEST_SALES_SHARE = 0.2  # of the dated rows; fewer sales are only a sample beside the listings
# A period gets an index only if this share of its homes is still among the listings.
LEAST_KNOWN_SHARE = 0.95


class Periods(NamedTuple):
    table: pd.DataFrame  # COLUMNS
    unit: str  # "week" or "month"
    basis: str  # whose prices: those "on offer" at a period's end, or "sold" or "listed" within it


def by_period(valuations: pd.DataFrame, spans: pd.DataFrame, stays: pd.DataFrame) -> Periods:
    """Counts come from the history. Prices come from it too, unless dated rows reach further."""
    reads = pd.concat([spans["start"], stays["until"]])  # the days that the history shows
    dated, basis = _dated_prices(valuations, has_history=reads.nunique() > 1)
    if len(reads) and (dated.empty or _length(dated["date"]) <= _length(reads)):
        dated, basis = dated[:0], "on offer"
    days = pd.concat([reads, dated["date"]]).drop_duplicates().sort_values()
    if days.empty:
        return Periods(pd.DataFrame(columns=COLUMNS), "month", basis)

    is_sparse = days.diff().median() > MAX_WEEKLY_GAP
    is_weekly = _length(days) <= MAX_WEEKLY_SPAN and not is_sparse
    periods = pd.period_range(days.iloc[0], days.iloc[-1], freq="W" if is_weekly else "M")
    starts = pd.DatetimeIndex(periods.start_time)
    offers = _on_offer_at_period_ends(spans, starts)
    if basis == "on offer":
        table = _price_figures(_with_home_facts(offers, valuations))
    else:
        table = _price_figures(dated.assign(period=_period_of(dated["date"], starts)))
    table = table.reindex(range(len(starts))).fillna({"prices": 0})
    if len(reads):
        last_days = periods.end_time.normalize()
        history = _history_figures(spans, stays, offers, starts, last_days)
        unread = _unread(history)
        table = table.drop(unread) if basis == "on offer" else table
        table = history.drop(unread).combine_first(table)
    table = table.reindex(range(len(starts))).assign(date=starts.strftime("%Y-%m-%d"))
    unit = "week" if is_weekly else "month"
    return Periods(_rounded(table.reindex(columns=COLUMNS)), unit, basis)


def _length(days: pd.Series) -> pd.Timedelta:
    return days.max() - days.min()


def _period_of(days: pd.Series, starts: pd.DatetimeIndex) -> np.ndarray:
    """Each day's period by its number. A missing day comes after the last period."""
    return np.where(days.isna(), len(starts), starts.searchsorted(days, side="right") - 1)


def _is_sound(valuations: pd.DataFrame) -> pd.Series:
    return valuations["verdict"].ne("suspect") & valuations["caveat"].isna()


def _dated_prices(valuations: pd.DataFrame, has_history: bool) -> tuple[pd.DataFrame, str]:
    """The sales that have a date or, with few sales and no history, the dated listings."""
    rows = valuations[_is_sound(valuations)].dropna(subset=["date", "price"])
    is_sale = rows["price_kind"] == "sold"
    basis = "sold" if has_history or is_sale.mean() >= FEWEST_SALES_SHARE else "listed"
    rows = rows[is_sale if basis == "sold" else ~is_sale & rows["first_seen"].isna()]
    if rows.empty:
        return rows, basis
    # Dates far from the rest are dropped: one mistyped year would add hundreds of empty periods.
    early, late = rows["date"].quantile(0.01, "higher"), rows["date"].quantile(0.99, "lower")
    slack = max(late - early, MAX_WEEKLY_SPAN)
    return rows[rows["date"].between(early - slack, late + slack)], basis


def _on_offer_at_period_ends(spans: pd.DataFrame, starts: pd.DatetimeIndex) -> pd.DataFrame:
    """`period`, `home_id` and `price` for each home that was on offer when a period ended."""
    first, after_last = _period_of(spans["start"], starts), _period_of(spans["end"], starts)
    rows = np.repeat(np.arange(len(spans)), after_last - first)
    period = first[rows] + pd.Series(rows).groupby(rows).cumcount().to_numpy()
    return spans[["home_id", "price"]].iloc[rows].reset_index(drop=True).assign(period=period)


def _with_home_facts(offers: pd.DataFrame, valuations: pd.DataFrame) -> pd.DataFrame:
    """The offers whose prices can be trusted, with `area` and `estimate_today`."""
    is_known = offers["home_id"].isin(valuations["home_id"])
    homes = valuations[_is_sound(valuations)].groupby("home_id")[["area", "estimate_today"]].last()
    offers = offers[offers["home_id"].isin(homes.index) | ~is_known].join(homes, on="home_id")
    # Listings are dropped a year after they go. Those that remain from such a period are the ones
    # that did not sell, and would give it too high a level.
    is_complete = is_known.groupby(offers["period"]).transform("mean") >= LEAST_KNOWN_SHARE
    offers.loc[~is_complete, ["area", "estimate_today"]] = np.nan
    return offers


def _price_figures(prices: pd.DataFrame) -> pd.DataFrame:
    prices = prices.dropna(subset="price").drop_duplicates(["period", "home_id"], keep="last")
    figures = {
        "median_price": prices["price"],
        "median_price_per_area": prices["price"] / prices["area"],
        "median_days_on_market": prices.get("days_on_market", np.nan),  # as the user's file states
    }
    by_period = pd.DataFrame(figures).groupby(prices["period"])
    return by_period.median().assign(prices=by_period.size()).join(price_index(prices))


def _history_figures(
    spans: pd.DataFrame,
    stays: pd.DataFrame,
    offers: pd.DataFrame,
    starts: pd.DatetimeIndex,
    last_days: pd.DatetimeIndex,
) -> pd.DataFrame:
    """The counts and the time on the market, from the period of the first read on."""

    def count(days: pd.Series) -> np.ndarray:
        return np.bincount(_period_of(days, starts), minlength=len(starts))

    arrivals = stays[~stays["days_at_least"]]  # nobody knows how long the others had been there
    table = pd.DataFrame(
        {
            "on_offer": np.bincount(offers["period"], minlength=len(starts)),
            "new": count(spans["start"][spans["change"] == "new"]),
            "back": count(spans["start"][spans["change"].isin(["back", "back_on_offer"])]),
            "gone": count(spans["end"][spans["left"]]),
            "price_cuts": count(spans["start"][spans["change"] == "price_cut"]),
            "median_days_on_market": [recent_median_days(arrivals, day) for day in last_days],
        }
    )
    return table[last_days >= spans["start"].min()]


def _unread(history: pd.DataFrame) -> pd.Index:
    """The periods in which nothing happened in a busy market: its sources were not read then."""
    events = history[["new", "gone", "price_cuts"]].sum(axis=1).iloc[1:-1]
    is_busy = events[events > 0].median() >= BUSY_PERIOD
    return events.index[(events == 0) & is_busy]


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    whole = [*COUNTS, "prices", "median_days_on_market"]
    decimals = dict.fromkeys(COLUMNS[1:], 2) | dict.fromkeys(whole, 0)
    return table.round(decimals).astype(dict.fromkeys(whole, "Int64"))
