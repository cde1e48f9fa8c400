"""A market folder that is refreshed day after day, on a clock that the test sets."""

import subprocess
import sys
import time
from datetime import date

from stages.commands.cli import main
from tests.support import artifact, write_config

NOON = time.mktime((2027, 3, 1, 12, 0, 0, 0, 0, -1))
AT_TIME = """
import sys, time
time.time = lambda: float(sys.argv[1])
from stages.commands.cli import main
from stages.crawl import client
client.BACK_OFF = (0.01,)
import stages.scrape, stages.runner.execute
print("ready", flush=True)
main(sys.argv[2:])
"""


class Market:
    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self.capsys = folder, capsys
        self.day = 0
        monkeypatch.setattr(time, "time", self.now)

    def now(self):
        return NOON + 86_400 * self.day

    def configure(self, *sources, **sections):
        listed = [{"url": s, "delay": 0} if isinstance(s, str) else s for s in sources]
        self.config = write_config(
            self.folder, market={"country": "DE"}, sources=listed, **sections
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

    def kill_after(self, seconds):
        command = [sys.executable, "-c", AT_TIME, str(self.now()), "run", self.config, "--refresh"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            process.stdout.readline()
            time.sleep(seconds)
            process.kill()

    def changes(self):
        """(day, change, number at the end of the link) for every event."""
        table = artifact(self.folder, "report/changes.csv")
        days = [(date.fromisoformat(day) - date.fromtimestamp(NOON)).days for day in table["date"]]
        numbers = [int(url.rpartition("/")[2]) for url in table["url"]]
        return sorted(zip(days, table["change"], numbers, strict=True))

    def valuations(self):
        table = artifact(self.folder, "report/valuations.csv")
        return table.set_index(table["url"].str.rpartition("/")[2].astype(int))

    def warnings(self):
        return "\n".join(artifact(self.folder, "report/metrics.json")["warnings"])
