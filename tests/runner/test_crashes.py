"""Kills, a full disk and damaged files: nothing is lost, and the next run matches a clean one."""

import os
import random
import shutil
import subprocess
import sys
from functools import partial

import pytest

from tests.broker import make_home
from tests.support import fairask

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs fork or resource limits")

# Forks one warm process for each kill, so that the kills land in the stages and not in imports.
KILLER = """
import os, random, signal, sys, time
import stages.scrape, stages.clean, stages.train, stages.unscale, stages.report, stages.runner.execute
from stages.commands.cli import main
from stages.spec.builtin import BUILT_IN

config, seed = sys.argv[1], sys.argv[2]
chance = random.Random(seed)
for _ in range(25):
    forced = [word for name in BUILT_IN if chance.random() < 0.5 for word in ("--force", name)]
    if (child := os.fork()) == 0:
        os._exit(main(["run", config, "--quiet", *forced]))
    time.sleep(chance.expovariate(7))
    os.kill(child, signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)
"""


def results(market):
    names = [
        "clean/listings.parquet",
        "unscale/model.json",
        "report/valuations.csv",
        "report/changes.csv",
    ]
    return {name: (market.folder / "artifacts" / name).read_bytes() for name in names}


def clean_results(market):
    shutil.rmtree(market.folder / "artifacts")
    fairask("run", market.config)
    return results(market)


@pytest.fixture
def running(market, broker):
    fairask("run", market.with_a_quick_model().configure(broker.stock(40).url).config)
    return market


@posix_only
def test_a_hundred_kills(running, broker):
    for batch in range(4):
        broker.homes.append(make_home(100 + batch))
        subprocess.run([sys.executable, "-c", KILLER, running.config, str(batch)], check=True)
        report = (running.folder / "artifacts/report/report.html").read_text("utf-8")
        assert report.rstrip().endswith("</html>")
    assert "estimate" in fairask("predict", running.config, "area=80", "--json").stdout
    fairask("run", running.config, "--refresh")
    assert [change[1:] for change in running.changes()] == [("new", n) for n in range(100, 104)]
    assert results(running) == clean_results(running)


@posix_only
@pytest.mark.parametrize(
    ("room", "message"), [(200_000, "history.sqlite"), (2_000_000, "report.html")]
)
def test_a_full_disk(running, broker, room, message):
    import resource

    before = results(running)["report/valuations.csv"]
    broker.homes += [make_home(number) for number in range(100, 1000)]
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    assert message in fairask("run", running.config, "--refresh", status=1, preexec_fn=limit).stderr
    assert results(running)["report/valuations.csv"] == before
    fairask("run", running.config)
    assert [change[1:] for change in running.changes()] == [("new", n) for n in range(100, 1000)]


def test_damaged_artifacts_are_refused_clearly_and_then_made_anew(running):
    before, chance = results(running), random.Random(1)
    for path in (running.folder / "artifacts").rglob("*"):
        if path.is_file():
            path.write_bytes(chance.choice([b"", chance.randbytes(500), path.read_bytes()[:100]]))
    fairask("predict", running.config, "area=80", status=1)
    fairask("inspect", running.config, "clean", status=1)
    fairask("run", running.config)
    assert results(running) == before
