"""The crontab line."""

import os
import shlex
import subprocess

import pytest

from stages.commands.cli import main
from tests.support import fairask, write_config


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


@pytest.mark.skipif(os.name == "nt", reason="cron's shell is /bin/sh")
def test_the_crontab_line_gives_the_path_to_chromium(tmp_path, monkeypatch, capsys):
    folder = tmp_path / "snap bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    config = write_config(tmp_path, sources=[{"url": "https://broker.example/", "render": True}])
    assert main(["cron", str(config)]) == 2
    assert "needs Chromium" in capsys.readouterr().err
    (folder / "chromium").touch(0o755)
    assert main(["cron", str(config)]) == 0
    words = shlex.split(capsys.readouterr().out)
    assert words[words.index("&&") + 1] == f"PATH={folder}:/bin:/usr/bin"
