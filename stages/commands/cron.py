"""Print the crontab line that keeps this market current. Add it with `crontab -e`.

example:
  fairask cron pipeline.yaml --at 06:30
"""

import argparse
import shlex
import sys
from datetime import datetime
from pathlib import Path

from stages.spec.config import load_config
from stages.spec.errors import UsageError
from stages.spec.user_files import INSTALL_ROOT


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", default="pipeline.yaml", help="default: pipeline.yaml")
    parser.add_argument("--at", default="06:17", metavar="HH:MM", help="each day; default: 06:17")


def execute(args: argparse.Namespace) -> int:
    load_config(args.config)
    try:
        time = datetime.strptime(args.at, "%H:%M")
    except ValueError:
        raise UsageError(f"--at: write '{args.at}' as hours and minutes, like 06:30.") from None
    config = str(Path(args.config).absolute())
    # From there `stages` is found, whether it was installed or is only checked out.
    command = f"cd {_quoted(str(INSTALL_ROOT))} && {_quoted(sys.executable)} -m stages.run"
    print(f"{time.minute} {time.hour} * * * {command} {_quoted(config)} --refresh --quiet")
    return 0


def _quoted(path: str) -> str:
    if "\n" in path:
        raise UsageError(f"cron cannot take the line break in {path!r}. Rename it.")
    # cron ends the command at a bare %. Outside the quotes, \% means % to cron and sh alike.
    return "\\%".join(map(shlex.quote, path.split("%")))
