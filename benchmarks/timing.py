"""What every benchmark shares: a timer and a row of the results table."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Timed(NamedTuple):
    seconds: float
    result: Any


class Row(NamedTuple):
    """One job, done by an alternative and by snapshot-sim in the same run."""

    job: str
    alternative: str
    theirs: float
    ours: float
    target: float | None = None
    """The least ``theirs / ours`` that the project accepts."""
    note: str = ""
    unit: str = "s"


def best_of(job: Callable[[], Any], repeats: int = 3, clock=time.process_time) -> Timed:
    """Return the least time of several calls (CPU time by default), and the last result."""
    times = []
    for _ in range(repeats):
        began = clock()
        result = job()
        times.append(clock() - began)
    return Timed(min(times), result)
