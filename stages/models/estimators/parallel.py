"""Spreads independent jobs over the cores, with results that do not depend on how many."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from stages.spec.progress import progress

Job = TypeVar("Job")
Result = TypeVar("Result")
Items = TypeVar("Items", list[Any], np.ndarray)

MOST_WORKERS = 8


def chunks(items: Items, size: int) -> list[Items]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def in_parallel(work: Callable[[Job], Result], jobs: Sequence[Job], task: str) -> list[Result]:
    """Threads are enough: numpy and LightGBM release the GIL while they compute."""
    results = []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_WORKERS))
    try:
        with progress(task, len(jobs)) as advance:
            for result in pool.map(work, jobs):
                results.append(result)
                advance()
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the whole queue
    return results
