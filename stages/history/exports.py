"""Reads a file source that keeps a history."""

from pathlib import Path

from stages.extract.reader import PageReader
from stages.files.source_files import read_files
from stages.history.crawl_result import PARTIAL_FEED, CrawlResult, Row
from stages.spec.errors import SourceError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.settings import FileSource


def read_export(
    source: FileSource, reader: PageReader, folder: Path, recorded: SourceLayout
) -> tuple[CrawlResult, SourceLayout]:
    """A source's files as one reading of its stock, and the layout in which to read its past."""
    try:
        files = list(read_files(source, reader, folder))
    except (SourceError, UsageError) as error:  # tonight's export may be broken, like a site
        return CrawlResult(failure=str(error).rstrip(".")), recorded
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
