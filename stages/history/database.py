"""The file history.sqlite: its format, its migrations, and opening it safely."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from stages.spec.errors import FairAskError

APPLICATION_ID = int.from_bytes(b"FAsk")

# Script n takes format n to format n + 1. A released script is never edited: add another.
MIGRATIONS = (
    """
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        site TEXT NOT NULL,
        state TEXT NOT NULL             -- JSON: how its reads have gone
    );
    CREATE TABLE listings (
        id INTEGER PRIMARY KEY,
        source INTEGER NOT NULL REFERENCES sources,
        fields TEXT NOT NULL,           -- JSON: its raw text as last seen
        card TEXT,                      -- digest of the card for which details were read
        first_seen TEXT NOT NULL,
        priced_on TEXT NOT NULL,
        last_seen TEXT NOT NULL,
        missed INTEGER NOT NULL,        -- whether the last healthy read lacked it
        gone_on TEXT
    );
    CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        listing INTEGER NOT NULL REFERENCES listings,
        at TEXT NOT NULL,               -- local time with its offset, the same for a whole run
        kind TEXT NOT NULL,             -- found (on a first read), new, changed, gone or back
        price TEXT,                     -- raw, after the event
        changes TEXT                    -- JSON: {field: [old, new]}
    );
    CREATE TABLE announced (channel TEXT PRIMARY KEY, last_event INTEGER NOT NULL);
    """,
    """
    -- Every run, in order. The days in `listings` are from now on times, as in `events.at`.
    CREATE TABLE runs (id INTEGER PRIMARY KEY, at TEXT NOT NULL UNIQUE);
    INSERT INTO runs (at) SELECT at FROM events GROUP BY at ORDER BY min(id);
    -- Of the runs without events, only those after the last event have a known place.
    INSERT INTO runs (at)
        SELECT DISTINCT json_extract(state, '$.last_good') AS last_good FROM sources
        WHERE last_good > (SELECT max(at) FROM events) ORDER BY last_good;

    -- store.StoredListing describes the columns.
    ALTER TABLE listings RENAME COLUMN card TO details;
    UPDATE listings SET details = json_remove(fields, '$.price', '$.status') WHERE details NOT NULL;
    ALTER TABLE listings ADD COLUMN details_due INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE listings ADD COLUMN missed_at TEXT;
    ALTER TABLE listings RENAME COLUMN missed TO page_only;
    UPDATE listings SET page_only = 0;
    ALTER TABLE listings ADD COLUMN name_outdated INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE listings ADD COLUMN price_outdated INTEGER NOT NULL DEFAULT 0;

    -- Raw, after the event. The new kind `reread` corrects a price or status and is never told.
    ALTER TABLE events ADD COLUMN status TEXT;
    -- Format 1 told of no badges, so those that listings already have must not be told now.
    INSERT INTO events
        SELECT NULL, listing, at, 'reread', price, NULL, json_extract(fields, '$.status') AS badge
        FROM events JOIN listings ON listings.id = listing
        WHERE events.id IN (SELECT max(id) FROM events GROUP BY listing)
            AND kind != 'gone' AND badge NOT NULL;

    UPDATE sources SET state = json_set(
        state,
        '$.has_baseline', json(
            CASE WHEN json_extract(state, '$.is_partial') THEN 'false' ELSE 'true' END
        ),
        '$.reach', (SELECT count(*) FROM listings WHERE source = sources.id AND gone_on IS NULL),
        '$.days_read', 5
    ) WHERE json_extract(state, '$.last_good') NOT NULL;
    """,
)


@contextmanager
def open_history(path: Path, verify: bool = False) -> Iterator[sqlite3.Connection]:
    """A connection on which `with connection:` is one transaction."""
    try:
        if not path.exists():
            _create(path)
        with closing(sqlite3.connect(path, timeout=30)) as db:
            version = _format_version(db, path)
            if verify and (problem := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(problem.splitlines()[-1])
            db.execute("PRAGMA secure_delete = ON")  # so that a replaced key leaves no trace
            _migrate(db, version)
            yield db
    except sqlite3.OperationalError as error:
        raise FairAskError(
            f"{path} cannot be used: {error}. Its record is unchanged. Check that the disk has "
            "room, that the folder can be written to, and that no other program has it open."
        ) from None
    except sqlite3.DatabaseError as error:
        raise FairAskError(
            f"{path} is damaged ({error}) and was left as it is. "
            "Restore it from a backup, or move it away to start a new history."
        ) from None


def newest_event(path: Path) -> str | None:
    """A text that changes with the record, so that the runner notices a restored backup."""
    if not path.exists():
        return None
    with open_history(path) as db:
        return str(db.execute("SELECT id, at FROM events ORDER BY id DESC").fetchone())


def _create(path: Path) -> None:
    """Write a draft and rename it, so that a killed run never leaves an empty history."""
    path = path.resolve()  # It may be a link to another disk.
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(b"")
    with closing(sqlite3.connect(draft)) as db:
        _migrate(db, 0)
    # SQLite would apply the unfinished journal of a deleted history to the new one.
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    draft.replace(path)


def _migrate(db: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number}"
        db.executescript(f"BEGIN IMMEDIATE; {script} {stamp}; COMMIT")


def _format_version(db: sqlite3.Connection, path: Path) -> int:
    [(owner,)] = db.execute("PRAGMA application_id")
    [(version,)] = db.execute("PRAGMA user_version")
    [(tables,)] = db.execute("SELECT count(*) FROM sqlite_master")
    if not tables:
        raise sqlite3.DatabaseError("it is empty")
    if owner != APPLICATION_ID:
        raise FairAskError(f"{path} is another program's database. Move it away.")
    if version > len(MIGRATIONS):
        raise FairAskError(
            f"{path} has format {version}, from a newer FairAsk; this one knows up to "
            f"{len(MIGRATIONS)}. It was left as it is. Upgrade FairAsk."
        )
    return version
