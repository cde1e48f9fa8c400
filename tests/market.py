"""A market folder that is refreshed day after day, on a clock that the test sets."""

import sqlite3
import time
from contextlib import closing
from datetime import date

from stages.commands.cli import main
from tests.support import artifact, write_config

NOON = time.mktime((2027, 3, 1, 12, 0, 0, 0, 0, -1))
SCRAPE = "--until", "scrape"


class Market:
    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self.capsys = folder, capsys
        self.day = 0
        self.sections = {}  # of every configuration
        monkeypatch.setattr(time, "time", self.now)

    def with_a_quick_model(self):
        """For tests in which the estimates are beside the point."""
        train = {"train": {"model": "line"}}
        stages = ["scrape", "clean", "remove_outliers", "scale", train, "unscale", "report"]
        self.sections["stages"] = stages
        return self

    def now(self):
        return NOON + 86_400 * self.day

    def configure(self, *sources, **sections):
        """A source given as text is a site, read without delay and without details."""
        quick = {"delay": 0, "details": False}
        listed = [{"url": s, **quick} if isinstance(s, str) else s for s in sources]
        self.config = write_config(
            self.folder, market={"country": "DE"}, sources=listed, **self.sections | sections
        )
        return self

    def run(self, *options, status=0):
        ended = main(["run", str(self.config), *options])
        self.out, self.err = self.capsys.readouterr()
        assert ended == status, self.out + self.err
        return self.out

    def next_day(self, *options, days=1, status=0):
        self.day += days
        return self.run(*options, status=status)

    def follow(self, *options, days=1, status=0):
        """Like `next_day`, but only as far as the events, which is several times quicker."""
        return self.next_day("--until", "clean", *options, days=days, status=status)

    def notes(self):
        """Every source's failure and warnings, as one text."""
        sources = artifact(self.folder, "scrape/health.json")["sources"].values()
        return " ".join(text for s in sources for text in (s["failure"], *s["warnings"]) if text)

    def events(self):
        """The kinds of the events in the history since the first read."""
        kinds = artifact(self.folder, "scrape/events.parquet")["kind"]
        return sorted(kinds[kinds != "found"])

    def dump(self):
        with closing(sqlite3.connect(self.folder / "history.sqlite")) as db:
            return [db.execute(f"SELECT * FROM {t}").fetchall() for t in ("listings", "events")]

    def changes(self):
        """(day, change, number at the end of the link) for every event."""
        table = artifact(self.folder, "clean/changes.parquet")
        days = [(day.date() - date.fromtimestamp(NOON)).days for day in table["date"]]
        numbers = [int(url.rpartition("/")[2]) for url in table["url"]]
        return sorted(zip(days, table["change"], numbers, strict=True))

    def valuations(self):
        return self._by_number("report/valuations.csv")

    def listings(self):
        return self._by_number("clean/listings.parquet")

    def _by_number(self, name):
        table = artifact(self.folder, name)
        return table.set_index(table["url"].str.rpartition("/")[2].astype(int))

    def warnings(self):
        return "\n".join(artifact(self.folder, "report/metrics.json")["warnings"])
