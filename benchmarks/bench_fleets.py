"""Fleets with one labeller against a plain SimPy model of them, and their growth."""

import gc
import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import simpy

import sim
from benchmarks import plain_simpy, plain_variants
from benchmarks.timing import Row, best_of, in_new_process, in_turns

SEGMENTS, LOOKS, LOAD = 500, 50, 0.7
DAY = 86400.0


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


def chargers(streams: int, seed: int) -> sim.Fleet:
    """A week of devices that change 40 times."""
    rng, labels = np.random.default_rng(seed), np.arange(40) % 2
    changes = np.sort(rng.uniform(0, 7 * DAY, (streams, 40)))
    changes[:, 0] = 0
    return sim.Fleet({k: sim.Stream(row, None, labels, "7d") for k, row in enumerate(changes)})


def fixed_looks(streams: int):
    cases = workload(streams)
    return lambda: ours(*cases)


def calendar_looks(streams: int):
    fleet, rule = chargers(streams, 1), sim.sharing.Calendar(chargers(300, 2), "6h")
    person = sim.Labeller(LOAD * DAY / 4 / streams)
    return sim.Scenario(fleet, sim.learners.HoldLast(), rule, labeller=person).run


def seconds(make_job, streams: int) -> float:
    """Time a job, with the collection of any garbage that it leaves."""
    make_job(3)()
    job = make_job(streams)
    gc.collect()
    gc.freeze()  # the imports and the inputs are not the job's
    return best_of(lambda: (job(), gc.collect()), 1).seconds


def growth(job: str, make_job) -> Row:
    """Each run has a new process, or the small one would reuse memory that the large must get."""
    script = f"import {__name__} as b; print(b.seconds(b.{make_job.__name__}, {{}}))"
    rounds = [[in_new_process(script.format(n)) for n in (3, 1000, 10_000)] for _ in range(5)]
    (_, base), (few, few_peak), (many, many_peak) = np.median(rounds, axis=0)
    memory = (many_peak - base) / (few_peak - base)
    note = f"{many / few:.1f} times the time and {memory:.1f} times the memory; medians of five"
    return Row(f"10,000 {job}", "ten times our 1,000", 10 * few, many, note=note)


def measure() -> Iterator[Row]:
    job = f"streams of {SEGMENTS} segments and {LOOKS} looks, one labeller"
    for streams, repeats in {1000: 3, 10_000: 1}.items():
        cases = workload(streams)
        theirs, mine = in_turns(partial(plain, *cases), partial(ours, *cases), repeats=repeats)
        if not math.isclose(theirs.result, mine.result, rel_tol=1e-9):
            raise AssertionError(f"{mine.result} != {theirs.result}")
        yield Row(f"{streams:,} {job}", "plain SimPy", theirs.seconds, mine.seconds, 1)
    yield growth(job, fixed_looks)
    yield growth("streams of 40 segments on one calendar, one labeller", calendar_looks)
