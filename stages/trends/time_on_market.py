"""How long homes stay on the market, by the Kaplan-Meier estimator.

An average over the homes that have left would be too short, since the slow ones are still there.
This estimator counts each home for as long as it has been watched.
"""

import numpy as np
import pandas as pd

from stages.trends.price_spans import last_seen

FEWEST_AT_RISK = 10  # the curve ends where one home would move it by more than a tenth
# A period's median looks back this far, since few homes leave the market in a single week.
RECENT = pd.Timedelta(days=90)


def stays(spans: pd.DataFrame, spells: pd.DataFrame, valuations: pd.DataFrame) -> pd.DataFrame:
    """For each home: `since`, `until`, whether it `left` then, and `days_at_least`.

    As in a listing's `days_on_market`, a relisting does not restart the count.
    """
    latest = spans.drop_duplicates("home_id", keep="last")
    until = latest["end"].where(latest["left"], last_seen(latest, valuations))
    homes = latest[["home_id", "left"]].assign(until=until)
    return homes.merge(spells[["home_id", "since", "days_at_least"]], on="home_id")


def survival(homes: pd.DataFrame) -> pd.Series:
    """The share of the homes that is still on the market, by days since each was first seen."""
    days = (homes["until"] - homes["since"]).dt.days.to_numpy()
    return kaplan_meier(np.zeros(len(homes)), days, homes["left"].to_numpy())


def recent_median_days(homes: pd.DataFrame, day: pd.Timestamp) -> float:
    """The median time on the market, from only what was observed in the RECENT days to `day`."""
    start = day - RECENT
    homes = homes[(homes["since"] <= day) & (homes["until"] > start)]
    entry = (start - homes["since"]).dt.days.clip(lower=0)
    days = (homes["until"].clip(upper=day) - homes["since"]).dt.days
    left = homes["left"] & (homes["until"] <= day)
    return median_days(kaplan_meier(entry.to_numpy(), days.to_numpy(), left.to_numpy()))


def kaplan_meier(entry: np.ndarray, days: np.ndarray, left: np.ndarray) -> pd.Series:
    """Each home was watched from the age `entry` to the age `days`, at which it `left` or not."""
    ages = np.unique(days[days > entry])
    # At risk at an age: the homes that entered before it, less those that ended before it.
    at_risk = np.searchsorted(np.sort(entry), ages) - np.searchsorted(np.sort(days), ages)
    exits = pd.Series(days[left]).value_counts().reindex(ages, fill_value=0).to_numpy()
    is_reliable = np.logical_and.accumulate(at_risk >= FEWEST_AT_RISK)
    remaining = np.cumprod(1 - exits[is_reliable] / at_risk[is_reliable])
    return pd.Series([1.0, *remaining], [0, *ages[is_reliable]])


def median_days(curve: pd.Series) -> float:
    """Where the curve falls to a half, or NaN if it does not.

    A home is found gone only at the next read, so the curve is interpolated between its steps.
    """
    if curve.iloc[-1] > 0.5:
        return np.nan
    curve = curve.drop_duplicates()
    after = int(np.argmax(curve <= 0.5))
    crossing = curve.iloc[[after, after - 1]]
    return round(float(np.interp(0.5, crossing, crossing.index)))
