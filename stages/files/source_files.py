"""Reads the files that one source names: tables, feeds, and pages saved from a browser."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from stages.extract.documents import MAX_BYTES
from stages.extract.reader import PageReader
from stages.files.listing_table import read_table
from stages.spec.errors import SourceError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.settings import FileSource
from stages.spec.user_files import matching_files

PAGE_SUFFIXES = {".htm", ".html", ".xhtml", ".xml"}


class LocalFile(NamedTuple):
    name: str
    rows: pd.DataFrame
    layout: SourceLayout


def read_files(source: FileSource, reader: PageReader, folder: Path) -> Iterator[LocalFile]:
    if not (names := matching_files(source.file, folder)):
        raise UsageError(f"No file matches '{source.file}' in {folder}. Check its `file:` line.")
    for name in names:
        if Path(name).suffix.lower() in PAGE_SUFFIXES:
            yield _saved_page(name, folder / name, reader)
        else:
            table = read_table(
                folder / name,
                source.columns,
                country=reader.country,
                has_multiplier=source.price_multiplier != 1,
            )
            yield LocalFile(name, table.rows, table.layout)


def _saved_page(name: str, path: Path, reader: PageReader) -> LocalFile:
    try:
        with path.open("rb") as file:
            page = reader.read(file.read(MAX_BYTES + 1), "")
    except SourceError as error:
        raise SourceError(f"{name}: {error}") from None
    if not page.listings:
        raise SourceError(f"No listings were found in {name}. Look with `fairask extract`.")
    rows = pd.DataFrame(page.listings, dtype="str")
    return LocalFile(
        name, rows.assign(source_row=rows.index + 1), SourceLayout(partial=page.partial)
    )
