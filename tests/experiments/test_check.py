import random

import numpy as np
import pytest

import sim
from sim import learners, schedules


class Counting:
    """Predicts the last label seen with each instance."""

    def start(self, rng):
        self.labels, self.rng = np.zeros(2, int), rng

    def update(self, snapshots, now):
        for snapshot in snapshots:
            self.labels[snapshot.x] = snapshot.y
        return sim.Update(self.predictor())

    def predictor(self):
        return self.labels.copy().take


class Leaky(Counting):
    def predictor(self):
        return lambda x: self.labels[x]


class Unseeded(Counting):
    def predictor(self):
        return sim.Constant(random.randrange(2))


class Scalar(Counting):
    def predictor(self):
        return lambda x: 1


class Peeking(Counting):
    def predictor(self):
        return lambda x: x > x.mean()


class SkipsTooMuch(Counting):
    def informative(self, x, y):
        return np.zeros(len(x), bool)


class UnseededTimes:
    def times(self, rng):
        yield np.sort(np.random.default_rng().random(5))


class UnseededStream:
    def chunks(self, rng):
        yield sim.Stream([0, random.random()], None, [0, 1], 2)


class Gappy:
    def chunks(self, rng):
        yield from (sim.Stream([start], None, [0], start + 1) for start in (0, 2))


class Moved:
    def watch(self, row, rng):
        if row.waiting or row.last is None:
            return not row.waiting
        return row.x != row.last.x or rng.random() < 0.1


class UnseededWatcher:
    def watch(self, row, rng):
        return random.random() < 0.1


class CountsInItsClass:
    rows = 0

    def watch(self, row, rng):
        type(self).rows += 1
        return self.rows % 7 == 0


class AsksForTheTruth:
    def watch(self, row, rng):
        return row.y != row.prediction


class Staggered:
    def schedules(self, names, rng):
        return [schedules.Periodic(5, phase=rng.random()) for _ in names]


class LastIsUnseeded:
    def schedules(self, names, rng):
        return [*(schedules.Periodic(5) for _ in names[1:]), UnseededTimes()]


class ConfidentByBatch:
    def __call__(self, x):
        return x

    def confidence(self, x):
        return (1 + x) / (1 + x.max())


MARKOVS = sim.Fleet({name: sim.streams.Markov([0, 1], 1) for name in "ab"})
ROUNDS = sim.Stream.discrete([0, 1, 1, 0] * 10, [0, 1, 1, 0] * 5 + [1, 0, 0, 1] * 5)


@pytest.mark.parametrize(
    ("part", "promise"),
    [
        (Leaky(), "never changes after it is deployed"),
        (Unseeded(), "same seed"),
        (Scalar(), r"returned shape \(\)"),
        (Peeking(), "its own instance alone"),
        (SkipsTooMuch(), "fast paths"),
        (UnseededTimes(), "same seed"),
        (UnseededStream(), "same seed"),
        (UnseededWatcher(), "same seed"),
        (CountsInItsClass(), "same seed"),
        (AsksForTheTruth(), "no attribute 'y'"),
        (LastIsUnseeded(), "same seed"),
        (ConfidentByBatch(), "its confidence in a row"),
        (sim.Fleet({"sound": ROUNDS.until(2), "not": UnseededStream()}), "same seed"),
        (sim.Scenario(sim.Fleet({"a": ROUNDS}), Leaky(), Staggered()), "never changes"),
        (Gappy(), "starts at 2.0, not at 1.0"),
        (lambda x: np.zeros((len(x), 2)), "returned shape"),
    ],
)
def test_a_broken_promise_is_named(part, promise):
    with pytest.raises(sim.BrokenPromiseError, match=promise):
        sim.check(part)


@pytest.mark.parametrize(
    "part",
    [
        Counting(),
        learners.HoldLast(),
        learners.Constant(1),
        learners.SOA(sim.concepts.Thresholds(8)),
        learners.Halving(sim.concepts.Table([[0, 0], [0, 1]])),
        learners.RandomizedSOA(sim.concepts.Thresholds(8)),
        learners.Selecting([[0.9, 0.1], [0.2, 0.8]], window=10),
        schedules.Uniform(1),
        schedules.Periodic(1, "random"),
        schedules.At([1, 1, 2]),
        schedules.Budget(schedules.Backoff(1, 4), 9),
        Moved(),
        schedules.Uncertain(0.1),
        schedules.Budget(Moved(), 5),
        schedules.Doubt(ROUNDS, 4),
        Staggered(),
        MARKOVS,
        sim.Scenario(MARKOVS, learners.HoldLast(), Staggered(), horizon=50),
        sim.Scenario(sim.Fleet({1: ROUNDS, 2: ROUNDS}), Counting(), Moved(), shared_learner=True),
        sim.streams.Markov("abc", 1),
        sim.streams.DriftingRegimes(np.full((3, 2, 2), 0.25), 1, 10),
        sim.Timeline([0, 5], [0, lambda x: x]),
        sim.Scenario(
            sim.streams.Markov("ab", 1), learners.HoldLast(), schedules.Poisson(1), horizon=50
        ),
    ],
)
def test_sound_parts_pass(part):
    assert "the same seed gives the same result" in sim.check(part)
