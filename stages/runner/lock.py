"""A lock that allows one run at a time in a folder of artifacts."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from stages.spec.errors import BusyError, FairAskError


@contextmanager
def only_run(artifacts: Path) -> Iterator[None]:
    """Hold a lock that the operating system releases when this process dies.

    SQLite is used because it locks files on every platform and is already imported.
    """
    artifacts.mkdir(exist_ok=True)
    path = artifacts / ".lock"
    path.write_bytes(b"")  # an empty file is an empty database, whatever stood there before
    with closing(sqlite3.connect(path, timeout=0)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise BusyError(f"Another run is using {artifacts}. Wait for it to end.") from None
            raise FairAskError(f"{path} cannot be locked: {error}.") from None
        yield
