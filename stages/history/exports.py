"""Records a file source that keeps a history: each dated export on its own day, oldest first."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from stages.extract.reader import PageReader
from stages.files.source_files import LocalFile, read_files
from stages.history.clock import add_days, days_between
from stages.history.crawl_result import PARTIAL_FEED, CrawlResult
from stages.history.recording import record
from stages.history.store import HistoryStore, SourceState
from stages.parse.dates import date_in_name
from stages.spec.errors import SourceError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.settings import FileSource
from stages.spec.user_files import matching_files

DATE_IN_NAME = re.compile(r"20\d\d[\d_-]*")
RECENT_EXPORTS = 8  # that show the usual interval; a week of daily ones includes the weekend
STALE_DAYS_AT_FIRST = 7  # until a second export shows the interval
UNDATED = ""


def record_exports(
    source: FileSource, reader: PageReader, store: HistoryStore, folder: Path
) -> None:
    state, calendar = store.state, store.calendar
    names_by_day: defaultdict[str, list[str]] = defaultdict(list)
    # Where nothing matches, reading the pattern itself gives the usual message.
    for name in matching_files(source.file, folder) or [source.file]:
        names_by_day[str(date_in_name(name) or UNDATED)].append(name)
    # An export named under a wrong clock would shut out all that follow it. One day ahead may
    # only be another time zone.
    days = [day for day in sorted(names_by_day) if day <= add_days(calendar.today, 1)]
    days = days or sorted(names_by_day)

    state.failure, state.warnings = None, []
    last_read = calendar.day(state.last_good) if state.last_good else UNDATED
    last_export = state.export_days[-1] if state.export_days else UNDATED
    stock: dict[str, str] = {}  # the newest file of each series, such as each branch office's
    for day in days:
        stock |= {DATE_IN_NAME.sub("", name): name for name in names_by_day[day]}
        # The newest is read again, since it or its settings may have been corrected.
        is_newest = day == days[-1] and (day == UNDATED or day >= last_export)
        if day > last_read or is_newest:
            _record(sorted(stock.values()), day, source, reader, store, folder)

    state.warnings += _left_out(names_by_day, state)
    _check_age(state, calendar.today, is_series=len(state.export_days) > 1 or days == [UNDATED])
    store.commit()


def _record(
    names: list[str],
    day: str,
    source: FileSource,
    reader: PageReader,
    store: HistoryStore,
    folder: Path,
) -> None:
    state, calendar = store.state, store.calendar
    try:
        singles = [replace(source, file=name) for name in names]
        files = [file for one in singles for file in read_files(one, reader, folder)]
        # New settings or a new FairAsk may recognise the unit that the files always had.
        _check_units(files, state.layout if state.reader == store.reader else files[0].layout)
    except (SourceError, UsageError) as error:  # Tonight's export may be broken, like a site.
        record(store, CrawlResult(failure=str(error).rstrip(".")), calendar.now)
        return

    versions = [(folder / name).stat().st_mtime_ns for name in names]
    if day == UNDATED:
        is_new = versions != state.file_versions
        at = calendar.now if is_new or not state.last_good else state.last_good
    elif state.last_good and day <= calendar.day(state.last_good):
        at = state.last_good
    else:
        at = f"{day}T00:00:00"
    record(store, _as_result(files), at)
    if not state.failure:
        state.layout, state.file_versions = files[-1].layout, versions
        recorded = day or calendar.day(at)
        state.export_days = [*(one for one in state.export_days if one < recorded), recorded]
        store.commit()


def _as_result(files: list[LocalFile]) -> CrawlResult:
    rows = []
    for file in files:
        columns = {name: file.rows[name].tolist() for name in file.rows}
        for cells in zip(*columns.values(), strict=True):
            pairs = zip(columns, cells, strict=True)
            rows.append({name: text for name, text in pairs if isinstance(text, str)})
    is_partial = any(file.layout.partial for file in files)
    return CrawlResult(rows, partial=PARTIAL_FEED if is_partial else None, is_export=True)


def _check_units(files: list[LocalFile], earlier: SourceLayout) -> None:
    """The record keeps raw text, all of which is read in the units of one layout."""
    for file in files:
        for column in sorted(file.layout.columns.keys() & earlier.columns.keys()):
            if file.layout.units.get(column) != earlier.units.get(column):
                raise SourceError(
                    f"{file.name} states {column} in another unit than before. "
                    "Save it as before, or under a new name for a new history"
                )


def _left_out(names_by_day: dict[str, list[str]], state: SourceState) -> list[str]:
    if not state.export_days or not state.first_read:
        return []
    unrecorded = sorted(names_by_day.keys() - {UNDATED, *state.export_days})
    # Format 1 did not note which exports it had read.
    days = [day for day in unrecorded if not state.first_read[:10] <= day < state.export_days[0]]
    if not days or state.failure:
        return []
    more = f" and {len(days) - 1} more" if len(days) > 1 else ""
    return [
        f"left out {names_by_day[days[0]][0]}{more}: an export is recorded only if it is whole, "
        "newer than those on record, and not dated in the future. To load them all afresh, "
        "move them to another folder and change `file:`"
    ]


def days_until_stale(state: SourceState) -> int:
    """One late or skipped export is no failure, so twice the usual interval must pass."""
    recent = state.export_days[-RECENT_EXPORTS:]
    intervals = [days_between(earlier, later) for earlier, later in pairwise(recent)]
    return 2 * max(intervals) if intervals else STALE_DAYS_AT_FIRST


def _check_age(state: SourceState, today: str, is_series: bool) -> None:
    """A source fails if its exports stop. An archive, or one dated file, may simply be old."""
    if state.failure or not state.export_days:
        return
    newest = state.export_days[-1]
    if days_between(newest, today) <= days_until_stale(state):
        state.was_current |= is_series
    elif state.was_current:
        state.failure = f"no export has been written since {newest}"
    else:
        state.warnings.append(f"its newest export is of {newest}, so its listings may be stale")
