"""The engine against plain SimPy and salabim, with default settings and equal results."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
import simpy

import sim
from benchmarks import plain_simpy, plain_variants
from benchmarks.plain_simpy import Case
from benchmarks.timing import Row, Timed, best_of, in_turns

WORKLOADS = [
    ("W1: 1M segments, 1k queries, halving", plain_simpy.w1, 150, 1),
    ("W2: 10k segments, 1M queries, halving", plain_simpy.w2, 150, 1.5),
    ("W3: 200k segments, 100k delayed deployments", plain_simpy.w3, 30, 2),
]


class UsersLearner:
    """The baseline's own model behind the learner protocol, with no fast path."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def start(self, rng):
        self.model = plain_simpy.LEARNERS[self.kind]()
        return None if self.kind == "hold" else self.model.freeze()

    def update(self, snapshots, now):
        _, x, y, _ = snapshots[0]
        if not self.model.update(x, y):
            return None
        return sim.Update(sim.Constant(y) if self.kind == "hold" else self.model.freeze())


class UsersSchedule:
    def __init__(self, queries: np.ndarray) -> None:
        self.queries = queries

    def times(self, rng):
        yield from self.queries.tolist()


def scenario(case: Case, **changes) -> sim.Scenario:
    if case.kind == "halving":
        learner = sim.learners.Halving(sim.concepts.Thresholds(plain_simpy.DOMAIN))
    else:
        learner = sim.learners.HoldLast()
    stream = sim.Stream(case.starts, case.x, case.y, horizon=case.horizon)
    built = sim.Scenario(stream, learner, sim.schedules.At(case.queries), latency=case.delay)
    return dataclasses.replace(built, **changes)


def side_by_side(job: str, name: str, theirs: Timed, ours: Timed, target: float, note="") -> Row:
    if not math.isclose(ours.result, theirs.result, rel_tol=1e-9):
        raise AssertionError(f"{job}: {ours.result} != {theirs.result} of {name}")
    return Row(job, name, theirs.seconds, ours.seconds, target, note)


def timed(case: Case, repeats: int = 9, **changes) -> Timed:
    """Both sides start from the same arrays, so ours includes checking and copying them."""
    return best_of(lambda: scenario(case, **changes).run(seed=1).error, repeats)


def workload(job: str, case: Case, target: float, users_target: float) -> Iterator[Row]:
    from benchmarks import salabim_model

    name, built = job[:2], scenario(case)
    plain, ours = best_of(lambda: plain_simpy.error_integral(*case)), timed(case)
    alone = best_of(lambda: built.run(seed=1), 9)
    note = f"{plain.seconds / alone.seconds:.0f}x for `run()` alone"
    yield side_by_side(job, "plain SimPy", plain, ours, target, note)
    salabim = best_of(lambda: salabim_model.error_integral(case), 1)
    yield side_by_side(name, "salabim", salabim, ours, 2)
    users = timed(case, 3, learner=UsersLearner(case.kind))
    yield side_by_side(f"{name} with a user's learner", "plain SimPy", plain, users, users_target)


def variations() -> Iterator[Row]:
    """W3's kind of work at other sizes, and with each thing that limits the fast paths."""
    rng = np.random.default_rng(11)
    for segments in 500, 30_000, 2_000_000:
        case = plain_simpy.random_case(rng, segments, segments // 3, "hold", 1.7)
        plain = best_of(
            lambda case=case: plain_simpy.error_integral(*case), 1 + 4 * (segments < 1e6)
        )
        yield side_by_side(
            f"hold-last, {segments:,} segments", "plain SimPy", plain, timed(case), 2
        )

    case = plain_simpy.random_case(rng, 100_000, 30_000, "hold", 1.7)
    plain = best_of(lambda: plain_simpy.error_integral(*case))

    def watcher(env, view):
        while True:
            yield env.timeout(case.horizon / 1000)
            readings.append(view.error)

    readings = []
    words = case._replace(y=np.array(["vacant", "occupied"])[case.y])
    wide = case._replace(x=rng.random((len(case.y), 50)))
    for job, ours in {
        "text labels": timed(words),
        "50 features": timed(wide),
        "a process that looks 1,000 times": timed(case, processes=[watcher]),
        "a drawn latency": timed(case, latency=lambda rng: 1.7),
    }.items():
        yield side_by_side(f"hold-last, 100,000 segments, {job}", "plain SimPy", plain, ours, 2)
    job = "hold-last, 100,000 segments, "
    busy = best_of(lambda: plain_variants.busy_error(case, 2.0))
    yield side_by_side(job + "a busy learner", "plain SimPy", busy, timed(case, cost=2.0), 1)
    adaptive = best_of(lambda: plain_variants.backoff_error(case, 1.5, 8.0))
    ours = timed(case, schedule=sim.schedules.Backoff(1.5, 8.0))
    yield side_by_side(job + "an adaptive schedule", "plain SimPy", adaptive, ours, 2)
    ours = timed(case, schedule=UsersSchedule(case.queries))
    yield side_by_side(job + "a user's schedule of single times", "plain SimPy", plain, ours, 1)


def on_one_clock(job: str, cases: list[Case], events: int) -> Row:
    """Both sides also play the unrelated events."""

    def play(start):
        def others():
            for _ in range(events):
                yield env.timeout(cases[0].horizon / events)

        env = simpy.Environment()
        started = [start(env, case) for case in cases]
        env.process(others())
        env.run()
        return started

    plain, ours = in_turns(
        lambda: sum(model.integral for model in play(plain_variants.held_labels)),
        lambda: sum(
            view.result().error for view in play(lambda env, c: scenario(c).attach(env, 1))
        ),
        repeats=3,
    )
    return side_by_side(job, "plain SimPy", plain, ours, 5)


def shared_clocks() -> Iterator[Row]:
    rng = np.random.default_rng(12)
    sensors = [plain_simpy.random_case(rng, 1000, 300, "hold", 1.7) for _ in range(1000)]
    yield on_one_clock("1,000 unrelated sensors of 1,000 segments on one clock", sensors, 0)
    case = plain_simpy.random_case(rng, 100_000, 30_000, "hold", 1.7)
    yield on_one_clock("100,000 segments beside 10,000 unrelated events", [case], 10_000)


def measure() -> Iterator[Row]:
    for job, cases, *targets in WORKLOADS:
        yield from workload(job, cases()[0], *targets)
    yield from shared_clocks()
    yield from variations()
