"""Replicates against a plain SimPy loop, and two workers against one."""

import dataclasses
import math
import time
from collections.abc import Iterator

import numpy as np
from joblib.externals.loky import get_reusable_executor

import sim
from benchmarks import bench_engine, plain_simpy
from benchmarks.timing import Row, in_turns, peak_megabytes


def against_plain(job: str, draw_case, scenario: sim.Scenario, count: int, target: float) -> Row:
    """The plain model draws each replicate's case from a generator of its own."""

    def plain() -> np.ndarray:
        cases = (draw_case(np.random.default_rng(seed)) for seed in range(count))
        return np.array([plain_simpy.error_integral(*case) for case in cases])

    theirs, ours = in_turns(plain, lambda: scenario.replicate(count, seed=1), repeats=5)
    noise = theirs.result.std() * math.sqrt(2 / count)
    if abs(ours.result.mean - theirs.result.mean()) > 4 * noise:
        raise AssertionError(f"{job}: {ours.result.mean} != {theirs.result.mean()}")
    return Row(
        f"{count:,} replicates of {job}", "plain SimPy", theirs.seconds, ours.seconds, target
    )


def poisson_times(rng: np.random.Generator, mean: float, horizon: float) -> np.ndarray:
    return np.sort(rng.uniform(0, horizon, rng.poisson(mean)))


def fixed_stream(segments: int, count: int, kind: str = "halving", *, users: bool = False) -> Row:
    case = plain_simpy.random_case(np.random.default_rng(4), segments, 0, kind, 0.0)
    changes = {"learner": bench_engine.UsersLearner(kind)} if users else {}
    schedule = sim.schedules.Poisson(segments / case.horizon)
    name = "a user's " * users + {"hold": "hold-last"}.get(kind, kind)
    return against_plain(
        f"{segments:,} segments and Poisson queries, {name}",
        lambda rng: case._replace(queries=poisson_times(rng, segments, case.horizon)),
        bench_engine.scenario(case, schedule=schedule, **changes),
        count,
        None if users else {20: 1, 200: 2, 2000: 4}[segments],
    )


def markov(segments: int, count: int) -> Row:
    def draw_case(rng: np.random.Generator) -> plain_simpy.Case:
        starts = np.append(0, poisson_times(rng, segments, segments))
        y = rng.integers(1, 3, len(starts)).cumsum() % 3
        queries = poisson_times(rng, segments, segments)
        return plain_simpy.Case(starts, y, y, segments, queries, "hold", 0.0)

    parts = sim.streams.Markov([0, 1, 2], 1), sim.learners.HoldLast(), sim.schedules.Poisson(1)
    job = f"a new Markov stream of {segments:,} segments and Poisson queries, hold-last"
    return against_plain(job, draw_case, sim.Scenario(*parts, horizon=segments), count, None)


def workers(job: str, count: int, repeats: int, target: float) -> Row:
    parts = sim.streams.Markov("abc", 1), sim.learners.HoldLast(), sim.schedules.Poisson(0.5)
    scenario = dataclasses.replace(sim.Scenario(*parts, horizon=2000), latency=0.1)

    def study(processes: int) -> list[float]:
        return scenario.replicate(count, seed=1, workers=processes).errors.tolist()

    get_reusable_executor().shutdown()  # so that ours pays for starting its workers
    one, two = in_turns(
        lambda: study(1), lambda: study(2), repeats=repeats, clock=time.perf_counter
    )
    if one.result != two.result:
        raise AssertionError("two workers changed the result")
    return Row(job, "one worker", one.seconds, two.seconds, target, "wall time")


def study_of(count: int) -> sim.Study:
    parts = sim.Stream([0, 3], None, [0, 1], 9), sim.learners.HoldLast(), sim.schedules.Poisson(1)
    return sim.Scenario(*parts, cost=0.5).replicate(count, seed=1)


def memory(few: int, many: int) -> Row:
    """Both studies have a process to themselves, and are long enough to load all that they use."""
    before, after = (
        peak_megabytes(f"import {__name__} as b; b.study_of({n})") for n in (few, many)
    )
    columns = sum(column.nbytes for column in study_of(1).columns.values()) * (many - few) / 1e6
    job = f"peak memory added by {many - few:,} more replicates"
    return Row(job, "their result columns", columns, after - before, 1, unit="MB")


def measure() -> Iterator[Row]:
    for segments, count in (20, 10_000), (200, 1_000), (2_000, 100):
        yield fixed_stream(segments, count)
    yield fixed_stream(20, 10_000, "hold")
    yield fixed_stream(20, 3_000, "hold", users=True)
    yield fixed_stream(20, 3_000, users=True)
    yield fixed_stream(200, 500, users=True)
    yield markov(20, 3_000)
    yield markov(200, 1_000)
    yield memory(50_000, 1_050_000)
    yield workers("a long study on two workers", 25_000, 1, 1.7)
    yield workers("a short study on two workers", 200, 15, 0.97)
