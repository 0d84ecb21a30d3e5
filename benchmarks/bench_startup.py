"""What it costs to start, and whole commands against a plain SimPy program."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, Timed, best_of

FIRST_RUN = (
    "import sim; sim.Scenario(sim.Stream([0], None, [0], 9), sim.learners.HoldLast(), "
    "sim.schedules.Periodic(1)).run()"
)
SCRIPT = """
import sys
import numpy as np
from benchmarks import plain_simpy

def case(segments):
    return plain_simpy.random_case(np.random.default_rng(8), segments, segments // 7, "hold", 0.4)

def scenario(segments=1):
    import sim
    starts, x, y, horizon, queries, _, delay = case(segments)
    stream, schedule = sim.Stream(starts, x, y, horizon), sim.schedules.At(queries)
    return sim.Scenario(stream, sim.learners.HoldLast(), schedule, latency=delay)

if __name__ == "__main__":
    print(plain_simpy.error_integral(*case(int(sys.argv[1]))))
"""


def python(folder: str, repeats: int, *arguments: str) -> Timed:
    """An installed package has its bytecode, whether or not this shell lets Python write it."""
    settings = {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
    env = os.environ | settings | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, *arguments]
    return best_of(lambda: subprocess.check_output(command, env=env), repeats, time.perf_counter)


def starts(folder: str) -> Iterator[Row]:
    base = "import simpy, numpy"
    theirs = python(folder, 9, "-c", base).seconds
    for job, arguments, most in [
        ("`import sim`", ("-c", "import sim"), 1.5),
        ("`import sim` and a first run", ("-c", FIRST_RUN), None),
        ("`sim --help`", ("-m", "sim", "--help"), 3),
    ]:
        ours, target = python(folder, 9, *arguments).seconds, most and round(1 / most, 2)
        yield Row(job, f"`{base}`", theirs, ours, target, "wall time")


def commands(folder: str) -> Iterator[Row]:
    (script := Path(folder, "script.py")).write_text(SCRIPT)
    for segments in 2000, 200_000, 2_000_000:
        theirs = python(folder, 3, str(script), str(segments))
        options = f"--set segments={segments} --no-plot --json".split()
        ours = python(folder, 3, "-m", "sim", "run", str(script), *options)
        if not math.isclose(json.loads(ours.result)["error"], float(theirs.result), rel_tol=1e-9):
            raise AssertionError(f"{ours.result} != {theirs.result}")
        job, note = f"`sim run`, {segments:,} segments", "wall time of the whole process"
        yield Row(job, "a plain SimPy program", theirs.seconds, ours.seconds, None, note)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from starts(folder)
        yield from commands(folder)
