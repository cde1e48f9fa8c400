"""Runs every benchmark, or those named: python -m benchmarks [NAME ...] [--full]"""

import subprocess
import sys

NAMES = [
    "runner", "crawling", "extraction", "refresh", "simulation", "parsing", "matching",
    "planted_errors", "descent", "valuation", "explanations", "timelines", "report", "scale",
]  # fmt: skip

options = [word for word in sys.argv[1:] if word.startswith("-")]
for name in [word for word in sys.argv[1:] if word not in options] or NAMES:
    print(name, flush=True)
    # A process each, so that no benchmark's imports or memory weigh on the next.
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
