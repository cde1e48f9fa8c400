"""What a refresh announces, to whom, and how often; and the crontab line that drives it."""

import json
import os
import subprocess

import pytest

from tests.broker import Handler, make_home
from tests.support import fairask, write_config


def bargain(number, **facts):
    return make_home(number, place="Nordend", area=100, rooms=3, price=290_000) | facts


def test_quiet_prints_each_event_once_and_else_nothing(market, broker):
    assert market.configure(broker.stock(60).url).run("--quiet") + market.err == ""
    broker.homes[0]["price"] -= 20_000
    del broker.homes[1]
    broker.homes += [bargain(70), make_home(71, place="Nordend", area=80, rooms=3, price=320_000)]
    digest = market.next_day("--quiet")
    headings = [line for line in digest.splitlines() if line[:1].isalpha()]
    assert headings == ["New bargains (1)", "Price cuts (1)", "Gone (1)"]
    assert "100\xa0m²: 290.000\xa0€; estimate" in digest
    assert [line.rpartition("/")[2] for line in digest.splitlines() if "http" in line] == [
        "70",
        "1",
        "2",
    ]
    assert market.run("--quiet") == market.next_day("--quiet") == market.err == ""


def test_a_watch_gets_every_matching_home_and_no_other(market, broker):
    watch = {"price": {"max": 350_000}, "area": {"min": 75}, "neighborhood": "SUDHAFEN"}
    market.configure(broker.stock(60).url, watch=watch).run()
    broker.homes += [bargain(70), make_home(71, place="Südhafen", area=80, rooms=3, price=256_000)]
    digest = market.next_day("--quiet")
    assert digest.startswith("New listings (1)")
    assert "within its range" in digest and "/71" in digest and "/70" not in digest


def test_a_watch_that_nothing_can_meet_is_a_warning(market, broker):
    watch = {"bedrooms": 2, "rooms": {"min": 2}, "neighborhood": ["Nordende", "Altstadt"]}
    market.configure(broker.stock(12).url, watch=watch).run()
    assert [line for line in market.err.splitlines() if "watch" in line] == [
        "  warning: watch: no listing states bedrooms, so none will match. They state price, area, rooms.",
        "  warning: watch: no listing so far has the neighborhood 'Nordende'. It may be spelled 'Nordend'.",
    ]


def test_a_failed_delivery_is_tried_again_and_then_never(market, broker, other_broker, monkeypatch):
    delivered, statuses = [], [500]

    def hook(request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        delivered.extend([body["message"]] * (statuses[0] == 200))
        return statuses[0], {}, ""

    monkeypatch.setattr(Handler, "do_POST", Handler.do_GET, raising=False)
    monkeypatch.setenv("HOOK", other_broker.origin.replace("http", "json") + "/s3cret")
    other_broker.routes["*"] = hook
    market.configure(broker.stock(20).url, notify="${HOOK}").run()
    assert other_broker.visits == []

    broker.homes[0]["price"] -= 20_000
    assert "Price cuts (1)" in market.next_day("--quiet")
    assert "notify[1]: the digest was not delivered" in market.err
    assert "s3cret" not in market.err
    statuses[0] = 200
    assert market.run("--quiet") == ""
    market.next_day()
    assert len(delivered) == 1 and "Price cuts (1)" in delivered[0]
    broker.routes["*"] = 503, {}, ""
    for _ in range(3):
        market.next_day(days=3, status=3)
    assert len(delivered) == 2 and "failing for 6 days" in delivered[1]
    assert not any(
        b"s3cret" in path.read_bytes() for path in market.folder.rglob("*") if path.is_file()
    )


@pytest.mark.skipif(os.name == "nt", reason="cron's shell is /bin/sh")
def test_the_crontab_line_works_in_crons_bare_environment(tmp_path, broker):
    folder = tmp_path / "Jo's 100% homes"
    folder.mkdir()
    write_config(
        folder, sources=[{"url": broker.stock(12).url, "delay": 0}], market={"country": "DE"}
    )
    *schedule, command = fairask("cron", "--at", "7:05", cwd=folder).stdout.split(" ", 5)
    assert schedule == ["5", "7", "*", "*", "*"]
    assert "%" not in command.replace("\\%", "")

    def cron(text):
        done = subprocess.run(["env", "-i", "/bin/sh", "-c", text], cwd="/", capture_output=True)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    assert cron(command) == (0, "", "")
    assert (folder / "artifacts/report/report.html").exists()
    broker.homes[0]["price"] -= 5000
    status, printed, _ = cron(command.replace("\\%", "%").replace(" --quiet", ""))
    assert status == 0 and "Price cuts (1)" in printed and "m²" in printed
    assert "\x1b" not in printed and "\r" not in printed
