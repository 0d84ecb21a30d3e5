"""What it costs to start, against importing SimPy and NumPy alone."""

import subprocess
import sys
import time
from collections.abc import Iterator

from benchmarks.timing import Row, best_of

FIRST_RUN = (
    "import sim; sim.Scenario(sim.Stream([0], None, [0], 9), sim.learners.HoldLast(), "
    "sim.schedules.Periodic(1)).run()"
)


def seconds(*arguments: str) -> float:
    command = [sys.executable, *arguments]
    return best_of(lambda: subprocess.check_output(command), 9, time.perf_counter).seconds


def measure() -> Iterator[Row]:
    base = "import simpy, numpy"
    theirs = seconds("-c", base)
    for job, arguments, most in [
        ("`import sim`", ("-c", "import sim"), 1.5),
        ("`import sim` and a first run", ("-c", FIRST_RUN), None),
        ("`sim --help`", ("-m", "sim", "--help"), 3),
    ]:
        target = most and round(1 / most, 2)
        yield Row(job, f"`{base}`", theirs, seconds(*arguments), target, "wall time")
