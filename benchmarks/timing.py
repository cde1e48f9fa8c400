"""Stopwatches and result lines that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_gb: float = 0


def time_call(work: Callable[[], object], repeats: int = 1) -> Cost:
    """The best of some runs of a function in this process."""
    costs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        costs.append(Cost(time.perf_counter() - wall, time.process_time() - cpu))
    return min(costs)


def time_python(*args: object, repeats: int = 1, cwd: Path | None = None) -> Cost:
    """The best of some runs of `python ARGS`, each in a new process that must succeed."""
    command = [sys.executable, *map(str, args)]
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"failed: {' '.join(command)}")
        peak_gb = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_gb))
    return min(costs)


def show(what: str, result: str) -> None:
    print(f"  {what:<58} {result}", flush=True)


def compare(what: str, ours: float, peer: str, theirs: float) -> None:
    show(what, f"{ours:.3g} s; {peer} {theirs:.3g} s; {theirs / ours:.2f}x as fast")
