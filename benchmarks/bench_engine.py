"""The engine against the plain SimPy model, with default settings and equal results."""

import math
from collections.abc import Iterator

import sim
from benchmarks import plain_simpy
from benchmarks.timing import Row, best_of

WORKLOADS = [
    ("W1: 1M segments, 1k queries, halving", plain_simpy.w1, 100),
    ("W2: 10k segments, 1M queries, halving", plain_simpy.w2, 50),
    ("W3: 200k segments, 100k delayed deployments", plain_simpy.w3, 10),
]


def scenario(case: plain_simpy.Case) -> sim.Scenario:
    if case.kind == "halving":
        learner = sim.learners.Halving(sim.concepts.Thresholds(plain_simpy.DOMAIN))
    else:
        learner = sim.learners.HoldLast()
    stream = sim.Stream(case.starts, case.x, case.y, horizon=case.horizon)
    return sim.Scenario(stream, learner, sim.schedules.At(case.queries), latency=case.delay)


def against_plain(job: str, case: plain_simpy.Case, target: float) -> Row:
    """Both sides start from the same arrays, so ours includes checking and copying them."""
    theirs = best_of(lambda: plain_simpy.error_integral(*case))
    ours = best_of(lambda: scenario(case).run(seed=1).error, 9)
    built = scenario(case)
    alone = best_of(lambda: built.run(seed=1), 9)
    if not math.isclose(ours.result, theirs.result, rel_tol=1e-9):
        raise AssertionError(f"{job}: {ours.result} != {theirs.result}")
    note = f"{theirs.seconds / alone.seconds:.0f}x for `run()` alone"
    return Row(job, "plain SimPy", theirs.seconds, ours.seconds, target, note)


def measure() -> Iterator[Row]:
    for job, workload, target in WORKLOADS:
        yield against_plain(job, workload()[0], target)
