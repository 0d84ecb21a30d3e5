"""A predictor that shares state with its learner gives the right error, or stops the run."""

import functools

import numpy as np
import pytest

import sim
from sim.schedules import At, Periodic

X = np.arange(200) % 20
STREAM = sim.Stream(np.arange(200), X, X % 2, 200)
GLOBAL = {}


class Table:
    """Looks instances up in `table`, through a predictor that may be made before the run."""

    def __init__(self, make, every_nth=1):
        self.table, self.every_nth, self.count = self.new_table(), every_nth, 0
        self.predictor = make(self)

    def new_table(self):
        return {}

    def start(self, rng):
        self.table.clear()
        return sim.Constant(0)

    def update(self, snapshots, now):
        self.table.update((each.x, each.y) for each in snapshots)
        self.count += 1
        return None if self.count % self.every_nth else sim.Update(self.predictor)

    def look_up(self, x):
        return [self.table.get(each, 0) for each in x]


class Copying(Table):
    def update(self, snapshots, now):
        table = self.table
        self.predictor = sim.Frozen(lambda x: [known.get(each, 0) for each in x])
        update, known = super().update(snapshots, now), dict(table)
        return update


OWN = [
    lambda own: lambda x: own.look_up(x),
    lambda own: own.look_up,
    lambda own: sim.rowwise(lambda v: own.table.get(v, 0)),
    lambda own: functools.partial(lambda d, x: [own.table.get(v, d) for v in x], 0),
    lambda own: lambda x, table=own.table: [table.get(v, 0) for v in x],
    lambda own: lambda x, *, table=own.table: [table.get(v, 0) for v in x],
    lambda own: (lambda inner: lambda x: inner(x))(np.vectorize(lambda v: own.table.get(v, 0))),
]
TIMINGS = [{}, {"latency": 5}, {"cost": 3}, {"label_delay": 4}]


def error(learner, schedule=None, **timing):
    return sim.Scenario(STREAM, learner, schedule or Periodic(1), **timing).run(1).error


@pytest.mark.parametrize("make", OWN)
@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("every_nth", [1, 30])
def test_the_learners_own_state_is_copied(make, timing, every_nth):
    learner = Table(make, every_nth)
    assert (
        error(learner, **timing) == error(Copying(make, every_nth), **timing) >= 10 * bool(timing)
    )
    assert not learner.table


def outside_learners(every_nth):
    class InAGlobal(Table):
        def update(self, snapshots, now):
            GLOBAL.update((each.x, each.y) for each in snapshots)
            return super().update(snapshots, now)

    class InTheClass(Table):
        shared = {}  # noqa: RUF012

        def update(self, snapshots, now):
            self.shared.update((each.x, each.y) for each in snapshots)
            return super().update(snapshots, now)

    class InAClosure(Table):
        def update(self, snapshots, now):
            enclosed.update((each.x, each.y) for each in snapshots)
            return super().update(snapshots, now)

    enclosed = {}
    GLOBAL.clear()
    yield InAGlobal(lambda _: lambda x: [GLOBAL.get(v, 0) for v in x], every_nth)
    yield InTheClass(lambda own: lambda x: [own.shared.get(v, 0) for v in x], every_nth)
    yield InAClosure(lambda _: lambda x: [enclosed.get(v, 0) for v in x], every_nth)


@pytest.mark.parametrize("timing", [{}, {"label_delay": 4}])
def test_outside_state_cannot_leak_into_the_past(timing):
    want = error(Copying(OWN[0]), Periodic(7), **timing)
    assert [error(each, Periodic(7), **timing) for each in outside_learners(1)] == [want] * 3


@pytest.mark.parametrize(
    ("every_nth", "schedule", "timing"),
    [
        (1, Periodic(1), {"latency": 5}),
        (1, Periodic(1), {"cost": 3}),
        (1, At([0, 1]), {"latency": 50}),
        (2, At([0, 2, 3]), {}),
    ],
)
def test_outside_state_that_changes_a_live_predictor_stops_the_run(every_nth, schedule, timing):
    for learner in outside_learners(every_nth):
        with pytest.raises(sim.BrokenPromiseError, match="must never change"):
            error(learner, schedule, **timing)


@pytest.mark.parametrize("base", [sim.learners.Constant, Periodic])
def test_a_users_subclass_of_a_built_in_part_is_copied(base):
    class Mine(base):
        def start(self, rng):
            return sim.Constant(getattr(self, "seen", 0))

        def update(self, snapshots, now):
            self.seen = 1

    learner = Mine(1)
    assert error(learner, At([3])) == 100
    assert not hasattr(learner, "seen")
