"""Daily refreshes of 5,000 listings: requests, time, the history's size. --full plays a year."""

import random
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.timing import show, time_call, time_python
from stages.commands.cli import main as fairask
from tests.broker import Broker, make_home, serve
from tests.support import write_config

LISTINGS = 5000
DAYS = 365 if "--full" in sys.argv else 30
TURNOVER, CUTS = 50, 25  # a day
LATER = """
import sys, time
now = time.time() + {days} * 86_400
time.time = lambda: now
from stages.commands.cli import main
sys.exit(main())
"""


def main() -> None:
    with serve() as broker, tempfile.TemporaryDirectory() as scratch:
        broker.stock(LISTINGS).per_page = 25
        source = {"url": broker.url, "delay": 0, "details": False}  # so that nothing changes
        config = write_config(Path(scratch), market={"country": "DE"}, sources=[source])
        history = Path(scratch, "history.sqlite")

        first = time_python("-m", "stages.run", config).wall
        show("first run", f"{first:.1f} s; {_traffic(broker)}; {_size(history)}")
        for when, days in (("the same day", 0), ("the next day", 1)):
            same = time_python("-c", LATER.format(days=days), "run", config, "--refresh").wall
            result = f"{same:.1f} s, {same / first:.2f} of the first run; {_traffic(broker)}"
            show(f"unchanged refresh, {when}", result)
        year = time_call(lambda: _year(broker, config)).wall
        show(f"{DAYS} changing days, scrape only", f"{year:.0f} s; {_traffic(broker)}")
        last = time_python("-c", LATER.format(days=DAYS + 1), "run", config).wall
        show("whole run on the last day", f"{last:.1f} s; {_size(history)}")


def _year(broker: Broker, config: Path) -> None:
    chance, start = random.Random(0), time.time()
    for day in range(1, DAYS + 1):
        for number in range(TURNOVER):
            del broker.homes[chance.randrange(len(broker.homes))]
            broker.homes.insert(0, make_home(LISTINGS + day * TURNOVER + number))
        for home in chance.sample(broker.homes, CUTS):
            home["price"] -= 5000
        with patch("time.time", return_value=start + (day + 1) * 86_400):
            if fairask(["run", str(config), "--until", "scrape", "--quiet"]):
                raise RuntimeError(f"day {day} failed")


def _traffic(broker: Broker) -> str:
    statuses, broker.statuses, broker.visits = broker.statuses, [], []
    return f"{len(statuses):,} requests, {statuses.count(304):,} answered 'not modified'"


def _size(history: Path) -> str:
    return f"history {history.stat().st_size / 1e6:.1f} MB"


if __name__ == "__main__":
    main()
