"""What every benchmark shares: a timer and a row of the results table."""

import subprocess
import sys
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


def in_turns(*jobs: Callable[[], Any], repeats: int, clock=time.process_time) -> list[Timed]:
    """`best_of` each job, taking turns so that a change in the machine's pace touches them all."""
    rounds = [[best_of(job, 1, clock) for job in jobs] for _ in range(repeats)]
    return [min(tries, key=lambda each: each.seconds) for tries in zip(*rounds, strict=True)]


def in_new_process(script: str) -> list[float]:
    """Return the numbers that a fresh Python prints, and then its peak memory in megabytes."""
    # A process inherits its parent's peak, so a small one stands in between.
    between = (
        "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    said = subprocess.check_output([sys.executable, "-c", between, sys.executable, "-c", script])
    *numbers, peak = map(float, said.split())
    return [*numbers, peak * (1 if sys.platform == "darwin" else 1024) / 1e6]


def peak_megabytes(script: str) -> float:
    """Return the peak memory of a fresh Python that runs the script, or of its largest child."""
    return in_new_process(script)[-1]
