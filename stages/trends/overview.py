"""Gathers what the report says of the market over time."""

from typing import NamedTuple

import pandas as pd

from stages.trends.periods import Periods, by_period
from stages.trends.price_spans import price_spans
from stages.trends.time_on_market import median_days, stays, survival
from stages.trends.track_record import TrackRecord, track_record


class TimeOnMarket(NamedTuple):
    homes: int
    still_there: int
    days: list[int]
    remaining: list[float]  # the share that is still on the market after so many days
    median_days: float | None


class Trends(NamedTuple):
    periods: Periods
    arrivals: TimeOnMarket
    first_read: TimeOnMarket  # the homes that were already there, counted from that read
    track_record: TrackRecord | None


def market_trends(
    valuations: pd.DataFrame, changes: pd.DataFrame, spells: pd.DataFrame, replay: pd.DataFrame
) -> Trends:
    spans = price_spans(valuations, changes, spells)
    homes = stays(spans, spells, valuations)
    return Trends(
        periods=by_period(valuations, spans, homes),
        arrivals=_time_on_market(homes[~homes["days_at_least"]]),
        first_read=_time_on_market(homes[homes["days_at_least"]]),
        track_record=track_record(replay, valuations, spans, homes),
    )


def _time_on_market(homes: pd.DataFrame) -> TimeOnMarket:
    curve = survival(homes)
    median = median_days(curve)
    return TimeOnMarket(
        homes=len(homes),
        still_there=int((~homes["left"]).sum()),
        days=curve.index.tolist(),
        remaining=curve.round(4).tolist(),
        median_days=None if pd.isna(median) else median,
    )
