"""Print the crontab line that keeps this market current. Add it with `crontab -e`.

example:
  fairask cron pipeline.yaml --at 06:30
"""

import argparse
import os
import shlex
import sys
from datetime import datetime
from pathlib import Path

from stages.spec.config import Config, load_config
from stages.spec.errors import UsageError
from stages.spec.settings import SiteSource
from stages.spec.user_files import INSTALL_ROOT


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", default="pipeline.yaml", help="default: pipeline.yaml")
    parser.add_argument("--at", default="06:17", metavar="HH:MM", help="each day; default: 06:17")


def execute(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    try:
        time = datetime.strptime(args.at, "%H:%M")
    except ValueError:
        raise UsageError(f"--at: write '{args.at}' as hours and minutes, like 06:30.") from None
    config_path = _quoted(str(Path(args.config).absolute()))
    run = f"{_quoted(sys.executable)} -m stages.run {config_path} --refresh --quiet"
    if _needs_browser(config):
        run = f"PATH={_quoted(_path_with_browser())} {run}"
    # In that folder Python finds `stages`, whether it was installed or is only checked out.
    print(f"{time.minute} {time.hour} * * * cd {_quoted(str(INSTALL_ROOT))} && {run}")
    return 0


def _needs_browser(config: Config) -> bool:
    sources = [source for stage in config.stages for source in stage.settings.get("sources", [])]
    return any(isinstance(source, SiteSource) and source.render for source in sources)


def _path_with_browser() -> str:
    """Cron's PATH is only /usr/bin:/bin, which misses a Chromium from Snap or Homebrew."""
    from stages.crawl.browser import NO_BROWSER, find_chromium  # slow to import

    if not (program := find_chromium()):
        raise UsageError(f"{NO_BROWSER}. Install it, and run this again.")
    return os.pathsep.join([str(Path(program).absolute().parent), os.defpath])


def _quoted(path: str) -> str:
    if "\n" in path:
        raise UsageError(f"cron cannot take the line break in {path!r}. Rename it.")
    # cron ends the command at a bare %. Outside the quotes, \% means % to cron and sh alike.
    return "\\%".join(map(shlex.quote, path.split("%")))
