"""Records a file source that keeps a history: each dated export on its own day, oldest first."""

import re
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from stages.extract.reader import PageReader
from stages.files.source_files import LocalFile, read_files
from stages.history.crawl_result import PARTIAL_FEED, CrawlResult, Row
from stages.history.store import HistoryStore
from stages.parse.dates import date_in_name
from stages.spec.errors import SourceError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.settings import FileSource
from stages.spec.user_files import matching_files


def record_exports(
    source: FileSource, reader: PageReader, store: HistoryStore, folder: Path, at: str
) -> None:
    names = matching_files(source.file, folder) or [source.file]
    days = {name: date_in_name(name) or date.min for name in names}
    newest, recorded = max(days.values()), (store.state.last_good or "")[:10]
    is_first = not store.state.first_read
    for day in sorted(set(days.values())):
        if day != newest and (day == date.min or day.isoformat() <= recorded):
            continue
        in_order = sorted((name for name in names if days[name] <= day), key=days.__getitem__)
        stock = {re.sub(r"20\d\d[\d_-]*", "", name): name for name in in_order}.values()
        try:
            singles = [replace(source, file=name, history=False) for name in sorted(stock)]
            files = [file for one in singles for file in read_files(one, reader, folder)]
            reading, store.state.layout = _reading(files, store.state.layout)
        except (SourceError, UsageError) as error:
            reading = CrawlResult(failure=str(error).rstrip("."))
        if is_first and reading.rows:
            store.state.first_read = at
        store.record(reading, at if day == date.min else f"{max(str(day), recorded)}T00:00:00")


def _reading(files: list[LocalFile], recorded: SourceLayout) -> tuple[CrawlResult, SourceLayout]:
    for file in files:
        if column := _other_unit(file.layout, recorded if recorded.columns else files[0].layout):
            cause = f"{file.name} states {column} in another unit than before. Save it as before"
            return CrawlResult(failure=f"{cause}, or under a new name for a new history"), recorded
    rows = [
        Row({field: text for field, text in record.items() if isinstance(text, str)})
        for file in files
        for record in file.rows.to_dict("records")
    ]
    partial = any(file.layout.partial for file in files)
    reason = PARTIAL_FEED if partial else None
    return CrawlResult(rows, pages=1, partial=reason), files[-1].layout


def _other_unit(layout: SourceLayout, earlier: SourceLayout) -> str | None:
    columns = sorted(layout.columns.keys() & earlier.columns.keys())
    return next((c for c in columns if layout.units.get(c) != earlier.units.get(c)), None)
