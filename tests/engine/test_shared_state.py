"""A predictor that shares state with its learner gives the right error, or stops the run."""

import copy
import functools
import weakref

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
    lambda own: (lambda kept: lambda x: kept(tuple(x)))(functools.lru_cache(0)(own.look_up)),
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


class InAnArray(Table):
    def __init__(self, make):
        self.labels = np.zeros(20, int)
        self.labels.setflags(write=False)  # as pandas hands its values out
        super().__init__(make)

    def update(self, snapshots, now):
        for each in snapshots:
            self.labels[each.x] = each.y
        return super().update(snapshots, now)


class WithItsOwnCopy(Table):
    def __deepcopy__(self, memo):
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


def test_views_read_only_arrays_and_a_learners_own_way_of_copying():
    learners = InAnArray(lambda own: own.labels[:].take), WithItsOwnCopy(OWN[0])
    assert [error(each, latency=5) for each in learners] == [10, 10]


@pytest.mark.parametrize(
    "make",
    [
        lambda own: np.frompyfunc(lambda v: own.table.get(v, 0), 1, 1),
        lambda own: (lambda weak: lambda x: weak().look_up(x))(own.keep(weakref.ref(own))),
    ],
)
def test_what_leads_back_to_the_learner_and_cannot_be_copied_is_refused(make):
    class Keeping(Table):
        def keep(self, value):
            self.kept = value
            return value

    with pytest.raises(sim.BrokenPromiseError, match="Make it inside start"):
        error(Keeping(make))


class InPlace(Table):
    learns_in_place = True

    def update(self, snapshots, now):
        return super().update(snapshots, now)


@pytest.mark.parametrize("timing", [*TIMINGS, {"latency": lambda rng: 9 * rng.random()}])
def test_learning_in_place_changes_no_result(timing):
    runs = [
        sim.Scenario(STREAM, kind(OWN[1]), Periodic(3), **timing).run(1)
        for kind in (Table, InPlace)
    ]
    assert (runs[0].error, runs[0].retrains) == (runs[1].error, runs[1].retrains)
    assert runs[0].deployments.equals(runs[1].deployments)
