"""Gives each run its day. The order of the runs is certain, but their clock may have been wrong."""

import sqlite3
from bisect import bisect
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise

# A leap of more than two months is likelier a wrong clock than a pause, so a series without one
# is preferred as the lead-up to a run, unless it is about LEAP_PENALTY runs shorter. The penalty
# is not counted in a series' length, or the runs after a real pause would lose to those before it.
LEAP_DAYS, LEAP_PENALTY = 62, 7


class Calendar:
    """Maps recorded times to days. The record keeps the clock's time, so nothing is ever lost."""

    def __init__(self, db: sqlite3.Connection, now: str) -> None:
        """Add the present run to the record. `now` is local time in ISO 8601."""
        with db:
            db.execute("INSERT OR IGNORE INTO runs (at) VALUES (?)", (now,))
        times = [at for (at,) in db.execute("SELECT at FROM runs ORDER BY id")]
        runs_by_day = [list(runs) for _, runs in groupby(times, _local_days(times).get)]
        shown = [runs[0][:10] for runs in runs_by_day]
        days = corrected_days(shown)

        self.corrections: dict[str, str] = {}
        for runs, shown_day, day in zip(runs_by_day, shown, days, strict=True):
            self.corrections |= {at: day for at in runs if at[:10] != day}
            # Format 1 dated its listings by the day alone.
            if day != shown_day and shown_day not in days:
                self.corrections[shown_day] = day
        self.now, self.today = now, self.day(now)

    def day(self, at: str) -> str:
        return self.corrections.get(at) or at[:10]


def _local_days(times: list[str]) -> dict[str, str]:
    """A date that goes back only because the time zone changed stays that of the run before."""
    days = {at: at[:10] for at in times}
    for before, at in pairwise(times):
        if days[at] < days[before] and datetime.fromisoformat(before) < datetime.fromisoformat(at):
            days[at] = days[before]
    return days


def corrected_days(shown: list[str]) -> list[str]:
    """Trust the longest series of days that never goes back, and fit the others between them."""
    trusted = _longest_series([date.fromisoformat(day).toordinal() for day in shown])
    days = list(shown)
    for position in sorted(set(range(len(shown))) - set(trusted)):
        next_trusted = trusted[min(bisect(trusted, position), len(trusted) - 1)]
        days[position] = shown[next_trusted]
        if position:  # Most schedules are daily, so the day after the run before is likeliest.
            days[position] = min(add_days(days[position - 1], 1), days[position])
    return days


def _longest_series(days: list[int]) -> list[int]:
    """The positions of a longest non-decreasing subsequence. A tie goes to the later day."""
    lengths: list[int] = []
    previous: list[int | None] = []
    for position, day in enumerate(days):
        best, before = (-LEAP_PENALTY, 0), None
        for earlier in reversed(range(position)):
            if earlier + 1 < best[0]:  # No series that ends so early can be longer.
                break
            penalty = LEAP_PENALTY if day - days[earlier] > LEAP_DAYS else 0
            score = lengths[earlier] - penalty, days[earlier]
            if days[earlier] <= day and score > best:
                best, before = score, earlier
        lengths.append(1 if before is None else lengths[before] + 1)
        previous.append(before)
    series = []
    last = max(reversed(range(len(days))), key=lengths.__getitem__, default=None)
    while last is not None:
        series.append(last)
        last = previous[last]
    return series[::-1]


def add_days(day: str, days: int) -> str:
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def days_between(earlier: str, later: str) -> int:
    return (date.fromisoformat(later) - date.fromisoformat(earlier)).days
