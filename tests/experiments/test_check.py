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
