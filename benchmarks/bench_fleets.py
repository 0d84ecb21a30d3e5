"""Fleets with one labeller against a plain SimPy model of them, and their growth."""

import math
from collections.abc import Iterator

import numpy as np
import simpy

import sim
from benchmarks import plain_simpy, plain_variants
from benchmarks.timing import Row, best_of, in_turns, peak_megabytes

SEGMENTS, LOOKS, LOAD = 500, 50, 0.7


class Listed:
    """Gives each stream its own query times."""

    def __init__(self, cases):
        self.times = [sim.schedules.At(case.queries) for case in cases]

    def schedules(self, names, rng):
        return self.times


def workload(streams: int) -> tuple[list[plain_simpy.Case], float]:
    """Return the streams, and the time for one label."""
    rng = np.random.default_rng(13)
    cases = [plain_simpy.random_case(rng, SEGMENTS, LOOKS, "hold", 0.0) for _ in range(streams)]
    return cases, LOAD * SEGMENTS / (LOOKS * streams)


def plain(cases, label_time: float) -> float:
    env = simpy.Environment()
    person = simpy.Resource(env)

    def label(model, truth):
        with person.request() as turn:
            yield turn
            yield env.timeout(label_time)
        model.show(model.truth, truth)

    def learner(model):
        for time in model.case.queries.tolist():
            yield env.timeout(time - env.now)
            env.process(label(model, model.truth))

    models = [plain_variants.Model(case, env) for case in cases]
    for model in models:
        env.process(model.adversary())
        env.process(learner(model))
    env.run()
    return math.fsum(model.integral for model in models)


def ours(cases, label_time: float) -> float:
    streams = {k: sim.Stream(c.starts, None, c.y, c.horizon) for k, c in enumerate(cases)}
    parts = sim.Fleet(streams), sim.learners.HoldLast(), Listed(cases)
    return sim.Scenario(*parts, labeller=sim.Labeller(label_time)).run(1).error


def measure() -> Iterator[Row]:
    few, many = workload(1000), workload(10_000)
    theirs, small = in_turns(lambda: plain(*few), lambda: ours(*few), repeats=3)
    if not math.isclose(theirs.result, small.result, rel_tol=1e-9):
        raise AssertionError(f"{small.result} != {theirs.result}")
    job = f"streams of {SEGMENTS} segments and {LOOKS} looks, one labeller"
    yield Row(f"1,000 {job}", "plain SimPy", theirs.seconds, small.seconds, 1)
    large = best_of(lambda: ours(*many), 1)
    yield Row(
        f"10,000 {job}", "plain SimPy", best_of(lambda: plain(*many), 1).seconds, large.seconds, 1
    )
    yield Row(f"10,000 {job}", "ten times our 1,000", 10 * small.seconds, large.seconds)
    base, *peaks = (
        peak_megabytes(f"import {__name__} as b; b.ours(*b.workload({n}))")
        for n in (1, 1000, 10_000)
    )
    added = [peak - base for peak in peaks]
    yield Row(
        "memory for 10,000 such streams", "ten times our 1,000", 10 * added[0], added[1], unit="MB"
    )
