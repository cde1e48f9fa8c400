"""Which of the real markets in ../shared a benchmark runs on."""

import sys
from pathlib import Path

from benchmarks.timing import show
from tests.support import SHARED

MARKETS = SHARED / "markets"
QUICK_MARKETS = ["amsterdam", "sao_paulo"]  # small enough to take under a minute


def market_names() -> list[str]:
    """Two of the markets, or all with --full. None, with a note, if they are absent."""
    if not MARKETS.is_dir():
        show("skipped", "../shared holds the real markets")
        return []
    everything = sorted(path.parent.name for path in MARKETS.glob("*/train.csv"))
    return everything if "--full" in sys.argv else QUICK_MARKETS


def training_files(benchmark: str) -> list[Path]:
    """The CSV files named on the command line, or else every market's training file."""
    named = [Path(argument) for argument in sys.argv[1:] if argument.endswith(".csv")]
    files = named or sorted(MARKETS.glob("*/train.csv"))
    if not files:
        show(benchmark, "skipped: name a CSV of real homes under the standard headers")
    return files
