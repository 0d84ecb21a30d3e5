"""Each replicate of a study is the run that it is alone."""

import dataclasses
import random

import numpy as np
import pytest

import sim
from sim.engine import adversary
from tests.engine.test_against_oracle import Tallying

KEPT = "scored_time", "horizon", "query_count", "mistaken_queries", "compute_time", "cold_start"


class Varied:
    """Its streams differ in length, in the types of their columns, and in missing labels."""

    def chunks(self, rng):
        count = int(rng.choice([1, 5, 30, 1500], p=[0.2, 0.3, 0.45, 0.05]))
        starts = np.append(0, np.sort(rng.integers(160, size=count - 1)) / 8)
        x = rng.integers(16, size=count)
        y = (x >= 9).astype([int, float][rng.integers(2)])
        if y.dtype == float:
            y[rng.random(count) < rng.choice([0, 0.3, 1])] = np.nan
        stream = sim.Stream(starts, x, y, 20 + rng.integers(2))
        return stream.chunks(
            size=rng.choice([3, 5000], p=[0.1 * (count < 99), 1 - 0.1 * (count < 99)])
        )


def draw_scenario(seed):
    draw, rng = random.Random(seed), np.random.default_rng(seed)
    x = rng.integers(16, size=20)
    y = [None if draw.random() < 0.2 * (seed % 2) else int(each >= 9) for each in x]
    starts = np.append(0, np.sort(rng.integers(40, size=19)) / 2)
    stream = draw.choice(
        [
            sim.Stream(starts, x, y, 20, atoms=draw.choice([{}, {3.0: (12, 1), 9.5: (0, 0)}])),
            sim.Stream.discrete(x, y),
            sim.streams.Markov([0, 1, 1], draw.choice([1, 0.16]), instances=[2, 9, 13]),
            Varied(),
        ]
    )
    thresholds = sim.concepts.Thresholds(16)
    learner = draw.choice(
        [
            sim.learners.HoldLast(),
            sim.learners.HoldLast(1),
            sim.learners.Halving(thresholds),
            sim.learners.RandomizedSOA(thresholds),
            sim.learners.SOA(sim.concepts.Table(thresholds.rows)),
            Tallying(draw.choice(["rule", "timeline"]), draw.choice([None, 1.5])),
        ]
    )
    kind = draw.choice(list(sim.schedules.KINDS))
    schedule = draw.choice(
        [
            *(sim.schedules.with_mean_gap(kind, gap) for gap in (0.1, 0.4, 1, 1, 9)),
            sim.schedules.At([0, 0, 0, 0, 0, 3, 3, 3.5, 9.5, 10, 11, 12, 19.5, 20]),
            sim.schedules.Backoff(0.5, 3),
        ]
    )
    return sim.Scenario(
        stream,
        learner,
        draw.choice([schedule, schedule, sim.schedules.Budget(schedule, 7)]),
        horizon=draw.choice([20, 17.5, None if isinstance(stream, Varied) else 20]),
        label_delay=draw.choice([0, 0, 1.5]),
        cost=draw.choice([0, 0, 0, 0.5]),
        latency=draw.choice([0, 0, 0.5, 4, lambda rng: 3 * rng.random()]),
        loss=draw.choice(["zero-one", "zero-one", "absolute", lambda y, guess: (y != guess) / 3]),
    )


def assert_study_is_its_runs(scenario, count):
    study = scenario.replicate(count, seed=5)
    runs = [scenario.run(5, replicate=k) for k in range(count)]
    scored = [run.loss == "zero-one" or run.cold_start < run.horizon for run in runs]
    for name in "error", *KEPT:
        alone = np.array([getattr(run, name) for run in runs])
        assert study.columns[name][scored].tolist() == alone[scored].tolist(), name
    assert np.isnan(study.errors[np.logical_not(scored)]).all()
    if any(scored):
        times, kept = study.curve["time"], [run for run in runs if scored[run.replicate]]
        for name, total in ("mean", "cumulative_error"), ("scored_time", "cumulative_scored_time"):
            want = np.mean([getattr(run, total)(times) for run in kept], axis=0)
            np.testing.assert_allclose(study.curve[name], want, atol=1e-11)


@pytest.mark.parametrize("seed", range(100))
def test_every_replicate_has_the_bits_of_its_own_run(seed, monkeypatch):
    monkeypatch.setattr(adversary, "GATHERED", [6, 8192][seed % 3 > 0])
    assert_study_is_its_runs(draw_scenario(seed), 12)


class HoldsByFunction:
    """Its blocks deploy labels, and its single updates the same as functions."""

    def start(self, rng):
        return None

    def update(self, snapshots, now):
        label = snapshots[-1].y
        return sim.Update(lambda x: np.full(len(x), label))

    def update_block(self, times, x, y):
        return y


def test_a_run_that_turns_to_functions_after_a_block():
    stream = sim.Stream(np.arange(12), None, np.arange(12) // 2 % 2, 12, atoms={10: (0, 1)})
    assert_study_is_its_runs(sim.Scenario(stream, HoldsByFunction(), sim.schedules.Periodic(1)), 5)


ALTERNATING = sim.Stream(np.arange(12), np.arange(12) % 3, np.arange(12) % 2, 12)
OUTSIDE = {}


class KeepsItsStateOutside:
    def __init__(self, as_function):
        self.as_function = as_function

    def start(self, rng):
        OUTSIDE["label"] = int(rng.integers(2))
        return (lambda x: np.full(len(x), OUTSIDE["label"])) if self.as_function else None

    def update(self, snapshots, now):
        return sim.Update(None if self.as_function else sim.Constant(OUTSIDE["label"]))


@pytest.mark.parametrize("as_function", [False, True])
def test_a_users_code_for_one_run_is_over_before_the_next_starts(as_function):
    stream = sim.Stream([0, 3], None, [0, 1], 12)
    scenario = sim.Scenario(stream, KeepsItsStateOutside(as_function), sim.schedules.Poisson(1))
    assert_study_is_its_runs(scenario, 30)


class Counting:
    """Its label depends on all the updates that this object has ever made."""

    def __init__(self):
        self.count = 0

    def start(self, rng):
        return None

    def bump(self):
        self.count += 1
        return self.count

    def update(self, snapshots, now):
        return sim.Update(sim.Constant(self.bump() // 3 % 2))


class CountingInAList(Counting):
    def __init__(self):
        self.seen = []

    def bump(self):
        self.seen.append(1)
        return len(self.seen)


class CountingInASlot(Counting):
    __slots__ = ("count",)


class CountingAsAList(Counting, list):
    def bump(self):
        self.append(1)
        return len(self)


class CountingThroughAClosure(Counting):
    def __init__(self):
        self.count = 0
        self.bump = lambda: Counting.bump(self)


class CountingWithItsOwnState(Counting):
    def __setstate__(self, state):
        self.count = 4


@pytest.mark.parametrize(
    "kind",
    [
        Counting,
        CountingInAList,
        CountingInASlot,
        CountingAsAList,
        CountingThroughAClosure,
        CountingWithItsOwnState,
    ],
)
def test_no_replicate_inherits_what_another_learnt(kind):
    learner = kind()
    assert_study_is_its_runs(sim.Scenario(ALTERNATING, learner, sim.schedules.Poisson(1)), 20)
    assert learner.bump() == 1


def test_a_failure_names_the_first_replicate_that_fails():
    stream = sim.streams.Markov([0, 1, 1], [9, 9, 0.3], instances=[1, 9, 99])
    learner = sim.learners.Halving(sim.concepts.Thresholds(16))
    scenario = sim.Scenario(stream, learner, sim.schedules.At([]), horizon=0.5)

    def fails(k):
        try:
            scenario.run(2, replicate=k)
        except sim.InputError:
            return True
        return False

    first = next(k for k in range(500) if fails(k))
    assert first > 1
    sweep = sim.sweep(
        lambda horizon: dataclasses.replace(scenario, horizon=horizon),
        {"horizon": [0.5]},
        replicates=500,
        seed=2,
    )
    assert f"(replicate {first})" in str(sweep)


def test_a_contradiction_is_blamed_on_its_own_time():
    stream = sim.Stream([0, 6], [3, 3], [0, 1], 12)
    learner = sim.learners.Halving(sim.concepts.Thresholds(16))
    with pytest.raises(sim.ContradictionError, match="at time 6 ") as caught:
        sim.Scenario(stream, learner, sim.schedules.Periodic(1), label_delay=0.5).run()
    assert caught.value.__notes__ == ["Raised by the learner Halving at simulated time 6.5."]


def test_one_runs_float_label_does_not_round_anothers_large_integers():
    class Abstains(sim.learners.HoldLast):
        def start(self, rng):
            return sim.Constant(np.nan) if rng.random() < 0.1 else None

    stream = sim.streams.Markov([2**60, 2**60 + 1], 1)
    scenario = sim.Scenario(stream, Abstains(), sim.schedules.Poisson(1), horizon=20)
    assert_study_is_its_runs(scenario, 60)


def test_a_copy_does_not_run_a_setter_again():
    class Minutes:
        def __get__(self, owner, kind=None):
            return self if owner is None else vars(owner)["every"]

        def __set__(self, owner, minutes):
            vars(owner)["every"] = 60 * minutes

    class Timed(sim.learners.HoldLast):
        every = Minutes()

    learner, stream = Timed(0), sim.Stream([0, 50], None, [0, 1], 300)
    learner.every = 1
    study = sim.Scenario(stream, learner, sim.schedules.Periodic(1)).replicate(20, seed=1)
    assert set(study.errors) == {10}


def test_a_comparisons_curve_leaves_out_the_replicates_that_its_mean_does():
    stream, learner = sim.streams.Markov([0.0, 5.0], 1), sim.learners.HoldLast()
    arms = {
        str(rate): sim.Scenario(
            stream, learner, sim.schedules.Poisson(rate), horizon=10, loss="absolute"
        )
        for rate in (2, 0.1)
    }
    often = sim.compare(arms, 300, seed=1)["2"]
    assert np.isnan(often.errors).any()
    assert often.curve["mean"][-1] == pytest.approx(often.mean)
