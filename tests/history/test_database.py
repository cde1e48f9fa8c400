"""The file history.sqlite is never harmed."""

import sqlite3
from contextlib import closing

import pytest


def test_a_restored_history_is_noticed(running, broker):
    history = running.folder / "history.sqlite"
    del broker.homes[0]
    running.follow()
    backup = history.rename(running.folder / "backup")
    running.run("--until", "clean")
    assert running.changes() == []
    backup.replace(history)
    assert "history.sqlite" in running.run("--until", "clean")
    assert running.changes() == [(1, "gone", 1)]


def test_a_deleted_historys_journal_does_not_reach_the_new_one(running):
    history, journal = (running.folder / f"history.sqlite{end}" for end in ("", "-journal"))
    with closing(sqlite3.connect(history)) as db:
        db.executescript("PRAGMA synchronous = OFF; BEGIN; DELETE FROM events;")
        unfinished = journal.read_bytes()
    history.unlink()
    journal.write_bytes(unfinished)
    running.follow()
    assert list(map(len, running.dump())) == [25, 25]


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (newer, "Upgrade FairAsk"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: path.write_bytes(b"not a database" * 500), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096] + b"\x07" * 4096), "is damaged"),
    ],
)
def test_a_newer_or_damaged_history_is_refused_and_left_alone(running, harm, message):
    path = running.folder / "history.sqlite"
    harm(path)
    before = path.read_bytes()
    running.follow(status=1)
    assert message in running.err
    assert path.read_bytes() == before
