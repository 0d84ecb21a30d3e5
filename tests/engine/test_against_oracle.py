"""The engine against brute force, on cases where nearly everything ties."""

import math
import random

import numpy as np
import pytest
import simpy

import sim
from sim.engine import adversary, bulk, forecast, predictor
from tests.engine.oracle import STEP, BruteForce, Case


class Tallying:
    """Its predictor depends on how the snapshots were batched and ordered, and on their losses."""

    def __init__(self, kind, every=None):
        self.kind, self.every, self.state = kind, every, 0

    def start(self, rng):
        return None

    def update(self, snapshots, now):
        for each in snapshots:
            self.state = (3 * self.state + each.x + 2 * each.y + (each.loss > 0) + 1) % 101
        state = self.state = (self.state + len(snapshots) + int(4 * now)) % 101
        if state % 5 == 0:
            return sim.Update() if state % 2 else None
        if self.kind == "timeline":
            starts = [now - 1, now + state % 3, now + 2.5 + state % 3]
            return sim.Update(sim.Timeline(starts, [state % 3, lambda x: x % 2, 1]))
        return sim.Update(lambda x: (x + state) % 3)


class Waiting:
    def __init__(self, waits):
        self.waits = waits

    def next_query(self, last, rng):
        return 0 if last is None else sim.After(self.waits[last.loss > 0])


class InChunks:
    def __init__(self, stream, size):
        self.stream, self.size = stream, size

    def chunks(self, rng):
        return self.stream.chunks(size=self.size)


@pytest.fixture(autouse=True)
def few_chunks_are_joined(monkeypatch):
    """So that chunks of 1 are joined in threes, and all small ones still end within the run."""
    monkeypatch.setattr(adversary, "GATHERED", 3)


def draw_case(seed, *, long=False, timed=False):
    """A long case has many queries, so that blocks get their turn. It is free unless ``timed``."""
    draw = random.Random(seed)
    in_rounds, horizon = draw.random() < 0.2, draw.randint(30, 60) if long else draw.randint(2, 12)

    def times(count):
        return sorted(draw.randint(0, 4 * horizon) / 4 for _ in range(count))

    def delay():
        values = [0, 0, 0.25, 0.5, 1, 2, 3.5]
        if long or draw.random() < 0.6:
            return draw.choice(values)
        return draw.choices(values, k=60)

    starts = list(range(horizon)) if in_rounds else [0, *times(draw.randint(0, 2 * horizon))]
    x = [draw.randrange(16) for _ in starts]
    gaps = draw.choice([0, 0.2])
    y = [None if draw.random() < gaps else int((v >= 9) != (draw.random() < 0.05)) for v in x]
    learners = [
        sim.learners.HoldLast(draw.choice([None, 1])),
        sim.learners.SOA(sim.concepts.Thresholds(16), restart=True),
    ]
    if timed or not long:
        learners += [
            Tallying(kind, every) for kind in ("rule", "timeline") for every in (None, 1.5)
        ]
    adaptive = not long and draw.random() < 0.3
    jobs = [(draw.choice([0.25, 1, 2]), draw.choice([0.25, 1, 3])) for _ in range(4)]
    jobs = jobs if not long and draw.random() < 0.3 else None
    # Which of two users' processes goes first at one instant is SimPy's affair.
    actions = ["pause", "resume", "look", *["query"] * (jobs is None)]
    return Case(
        starts,
        x,
        y,
        horizon,
        draw.choice(learners),
        queries=None
        if adaptive
        else times(draw.randint(100, 400) if long else draw.randint(0, 16)),
        waits=(draw.choice([0.25, 1]), draw.choice([0.25, 0.5])),
        budget=draw.choice([math.inf, math.inf, 150 if long else 4]),
        atoms={} if in_rounds else dict.fromkeys(times(draw.choice([0, 3])), (12, 1)),
        label_delay=0 if timed else delay(),
        cost=0 if long and not timed else delay(),
        latency=delay(),
        when_busy=draw.choice(["batch", "queue", "drop"]),
        loss=draw.choice(["zero-one", "absolute"]),
        in_rounds=in_rounds,
        actions={t: draw.choice(actions) for t in times(draw.choice([0, 4]))},
        jobs=jobs,
    )


def scenario_of(case, chunk_size, looks):
    def controller(env, view):
        for time, action in case.actions.items():
            yield env.timeout(time - env.now)
            looks.append((view.error, view.query_count))
            if action != "look":
                getattr(view, action)()

    def other_user(env, view):
        for idle, length in case.jobs or ():
            yield env.timeout(idle)
            with view.processor.request() as turn:
                yield turn
                yield env.timeout(length)

    if case.in_rounds:
        stream = sim.Stream.discrete(case.x, case.y)
    else:
        stream = sim.Stream(case.starts, case.x, case.y, case.horizon, atoms=case.atoms)
    schedule = Waiting(case.waits) if case.queries is None else sim.schedules.At(case.queries)
    return sim.Scenario(
        InChunks(stream, chunk_size),
        case.learner,
        schedule if case.budget == math.inf else sim.schedules.Budget(schedule, case.budget),
        label_delay=case.label_delay,
        cost=case.cost,
        latency=case.latency,
        when_busy=case.when_busy,
        loss=case.loss,
        processor=simpy.Resource if case.jobs else None,
        processes=[controller, other_user] if case.actions or case.jobs else [],
    )


def assert_agrees(case, chunk_size):
    """In a plain run, in one with every step an event, and in a study."""
    looks, want = [], BruteForce(case).play()
    scenario = scenario_of(case, chunk_size, looks)
    for stepwise in False, True:
        assert_run_agrees(scenario.run(0, stepwise=stepwise), want)
        assert looks == want.looks
        looks.clear()
    if case.loss == "zero-one":
        study = scenario.replicate(1, seed=0).columns
        assert (study["error"][0], study["query_count"][0]) == (want.error, len(want.queries))


def assert_run_agrees(run, want):
    assert (run.error, run.scored_time, run.cold_start) == (want.error, want.scored, want.cold)
    assert (run.compute_time, run.dropped_snapshots) == (want.computing, want.dropped)
    assert run.query_count == len(want.queries)
    assert run.mistaken_queries == sum(query.loss > 0 for query in want.queries)
    assert run.empty_queries == sum(query.y is None for query in want.queries)
    for name, values in run.recording.queries.items():
        np.testing.assert_equal(values.tolist(), [getattr(q, name) for q in want.queries])
    ticks = np.arange(len(want.curve)) * float(STEP)
    assert run.cumulative_error(ticks).tolist() == want.curve


@pytest.mark.parametrize("batch", range(10))
def test_short_cases_with_delays_busy_policies_and_user_processes(batch):
    for seed in range(150 * batch, 150 * (batch + 1)):
        try:
            assert_agrees(draw_case(seed), chunk_size=[1, 3, 1000][seed % 3])
        except AssertionError as error:
            error.add_note(f"seed {seed}: {draw_case(seed)}")
            raise


@pytest.mark.parametrize("seed", range(100))
def test_long_cases_on_the_fast_paths(seed):
    assert_agrees(draw_case(seed, long=True), chunk_size=[9, 1000][seed % 2])


@pytest.mark.parametrize("seed", range(30))
def test_long_cases_with_a_busy_learner_or_a_timer(seed):
    assert_agrees(draw_case(seed, long=True, timed=True), chunk_size=[9, 1000][seed % 2])


def test_the_ways_of_scoring_a_large_chunk_change_nothing(monkeypatch):
    monkeypatch.setattr(forecast, "MANY_ROWS", 2)
    monkeypatch.setattr(predictor, "BLOCK", 3)
    monkeypatch.setattr(bulk, "WORTH_ARRAYS", 2)
    for seed in range(240):
        case = draw_case(seed, long=seed < 40, timed=seed < 5)
        assert_agrees(case, chunk_size=1000)
