"""Replicates against a plain SimPy loop, and two workers against one."""

import dataclasses
import math
import time
from collections.abc import Iterator

import numpy as np
from joblib.externals.loky import get_reusable_executor

import sim
from benchmarks import bench_engine, plain_simpy
from benchmarks.timing import Row, best_of


def replicates(segments: int, count: int, target: float) -> Row:
    case = plain_simpy.random_case(np.random.default_rng(4), segments, 0, "halving", 0.0)

    def plain() -> np.ndarray:
        errors = []
        for seed in range(count):
            rng = np.random.default_rng(seed)
            queries = np.sort(rng.uniform(0, case.horizon, rng.poisson(segments)))
            errors.append(plain_simpy.error_integral(*case._replace(queries=queries)))
        return np.array(errors)

    scenario = bench_engine.scenario(case, schedule=sim.schedules.Poisson(segments / case.horizon))
    theirs, ours = best_of(plain), best_of(lambda: scenario.replicate(count, seed=1))
    noise = theirs.result.std() * math.sqrt(2 / count)
    if abs(ours.result.mean - theirs.result.mean()) > 4 * noise:
        raise AssertionError(f"{ours.result.mean} != {theirs.result.mean()}")
    job = f"{count:,} replicates of {segments:,} segments and Poisson queries, halving"
    return Row(job, "plain SimPy", theirs.seconds, ours.seconds, target)


def workers(job: str, count: int, repeats: int, target: float) -> Row:
    parts = sim.streams.Markov("abc", 1), sim.learners.HoldLast(), sim.schedules.Poisson(0.5)
    scenario = dataclasses.replace(sim.Scenario(*parts, horizon=2000), latency=0.1)

    def study(processes: int) -> list[float]:
        return scenario.replicate(count, seed=1, workers=processes).errors.tolist()

    get_reusable_executor().shutdown()  # so that ours pays for starting its workers
    one = best_of(lambda: study(1), repeats, time.perf_counter)
    two = best_of(lambda: study(2), repeats, time.perf_counter)
    if one.result != two.result:
        raise AssertionError("two workers changed the result")
    return Row(job, "one worker", one.seconds, two.seconds, target, "wall time")


def measure() -> Iterator[Row]:
    yield replicates(20, 10_000, 2)
    yield replicates(200, 2_000, 2)
    yield replicates(2_000, 200, 2)
    yield workers("a long study on two workers", 15_000, 1, 1.7)
    yield workers("a short study on two workers", 200, 5, 0.97)
