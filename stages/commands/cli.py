"""FairAsk collects your market's listings, values every home, and tells you what changed.

example:
  fairask init https://broker.example/for-sale
  fairask run pipeline.yaml
"""

import argparse
import atexit
import errno
import gc
import importlib
import io
import os
import sys
from functools import partial

from stages import __version__
from stages.commands.terminal import plain_lines
from stages.spec.errors import FairAskError

# Only the chosen command is imported, so that none waits for another's libraries.
COMMANDS = {
    "init": "write a pipeline.yaml for your sites or files",
    "run": "run the stages that are out of date",
    "predict": "value one home, or a file of them",
    "extract": "show what one page yields",
    "inspect": "look into the stages' artifacts",
    "cron": "print the crontab line that keeps this market current",
}
MODULES = {"run": "run_pipeline"}  # the commands whose module has another name
DISK_ADVICE = {
    errno.ENOSPC: "Free some disk space and run again.",
    errno.EACCES: "Check its permissions, and close any program that has it open.",
    errno.EROFS: "Move the configuration to a folder that can be written to.",
}
INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    # A run makes many objects and few cycles, so collect garbage seldom, and not at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # cron's or Windows' encoding may lack a sign
    try:
        return _dispatch(sys.argv[1:] if argv is None else argv)
    except FairAskError as error:
        return _fail(str(error), error.exit_status)
    except BrokenPipeError:  # as in `fairask inspect | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}. {DISK_ADVICE.get(error.errno or 0, '')}")
    except MemoryError:
        return _fail("Out of memory. Narrow the market, or set `train: {model: linear}`.")
    except KeyboardInterrupt:
        return _fail("Interrupted. The last good results stand.", INTERRUPTED)


def _dispatch(argv: list[str]) -> int:
    name = _choose_command(argv[:1])
    command = importlib.import_module(f"stages.commands.{MODULES.get(name, name)}")
    parser = _parser(f"fairask {name}", command.__doc__)
    command.configure(parser)
    return command.execute(parser.parse_intermixed_args(argv[1:]))


def _choose_command(argv: list[str]) -> str:
    if argv and argv[0] in COMMANDS:
        return argv[0]
    parser = _parser("fairask", __doc__)
    parser.add_argument("--version", action="version", version=f"fairask {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser.parse_args(argv or ["--help"]).command


def _parser(program: str, description: str | None) -> argparse.ArgumentParser:
    formatter = partial(argparse.RawDescriptionHelpFormatter, width=100)
    return argparse.ArgumentParser(program, description=description, formatter_class=formatter)


def _fail(message: str, status: int = 1) -> int:
    print(f"error: {plain_lines(message).strip()}", file=sys.stderr)
    return status
