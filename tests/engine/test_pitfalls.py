"""Small inputs that trip other tools."""

import enum
import functools
import math

import numpy as np
import pytest

import sim
from sim.learners import HoldLast
from sim.schedules import At, Backoff, Budget, Periodic, Poisson, Uniform


def rows(*pairs):
    times, labels = zip(*pairs, strict=True)
    return sim.Stream(times, None, labels, horizon=times[-1])


@pytest.mark.parametrize(
    ("change", "horizon", "period", "queries"), [(0.8, 1, 0.1, 10), (0.9, 1.2, 0.3, 4)]
)
def test_decimal_periods_neither_drift_nor_miss(change, horizon, period, queries):
    run = sim.Scenario(rows((0, "A"), (change, "B"), (horizon, "B")), HoldLast(), Periodic(period))
    assert (run.run().query_count, run.run().error) == (queries, 0)


@pytest.mark.parametrize(("latency", "error"), [(0, 0), (3, 6)])
def test_a_query_at_a_change_sees_it(latency, error):
    stream = rows((0, "A"), (10, "B"), (20, "B"))
    assert sim.Scenario(stream, HoldLast(), Periodic(10), latency=latency).run().error == error


@pytest.mark.parametrize("stage", ["latency", "label_delay"])
def test_what_is_stale_never_overtakes(stage):
    stream = rows((0, "A"), (10, "B"), (30, "B"))
    run = sim.Scenario(stream, HoldLast(), At([0, 10]), **{stage: [15, 1]}).run()
    assert run.error == 11
    assert run.deployments["time"].tolist() == [11]


class Model:
    label = "A"

    def predict(self, x):
        return np.full(len(x), self.label)


class InPlace:
    def __init__(self, hand_over):
        self.model, self.hand_over = Model(), hand_over

    def start(self, rng):
        return self.hand_over(self.model)

    def update(self, snapshots, now):
        self.model.label = snapshots[-1].y
        return sim.Update(self.hand_over(self.model))


@pytest.mark.parametrize(
    "hand_over",
    [
        lambda model: model.predict,
        lambda model: lambda x: model.predict(x),
        lambda model: lambda x, own=model: own.predict(x),
        lambda model: sim.rowwise(lambda x: model.label),
        lambda model: functools.partial(Model.predict, model),
        lambda model: sim.Timeline([0], [model.predict]),
        lambda model: np.vectorize(lambda x: model.label),
        lambda model: functools.partial(lambda own, x: model.predict(x), None),
        lambda model: (lambda numpy: lambda x: numpy.array(model.predict(x)))(np),
    ],
)
def test_a_model_that_learns_in_place_stays_unchanged_until_the_latency_ends(hand_over):
    learner, stream = InPlace(hand_over), rows((0, "A"), (10, "B"), (30, "B"))
    run = sim.Scenario(stream, learner, At([12]), latency=3).run()
    assert run.wrong_intervals[["start", "end"]].to_numpy().tolist() == [[10, 15]]
    assert learner.model.label == "A"


def test_looking_changes_no_bit():
    def watcher(env, view):
        while True:
            yield env.timeout(view.rng.exponential(7))
            seen.append((env.now, view.error))

    seen = []
    parts = sim.streams.Markov("ABC", 3), HoldLast(), Poisson(1)
    plain = sim.Scenario(*parts, horizon=5000, latency=0.3)
    watched = sim.Scenario(*parts, horizon=5000, latency=0.3, processes=[watcher]).run(4)
    assert plain.run(4).error == plain.run(4, record=False).error == watched.error
    times, errors = zip(*seen, strict=True)
    assert errors == pytest.approx(watched.cumulative_error(times), rel=1e-12)


def test_time_is_counted_and_not_rows():
    stream = rows((0, "A"), (1, "B"), (2, "B"), (3, "B"), (4, "A"), (100, "A"))
    assert sim.Scenario(stream, sim.learners.Constant("A"), At([])).run().error_rate == 0.03


def test_a_segment_at_the_horizon_holds_for_no_time():
    run = sim.Scenario(rows((0, "A"), (10, "B")), HoldLast(), At([0, 10])).run()
    assert (run.horizon, run.error, run.query_count) == (10, 0, 1)


@pytest.mark.parametrize("budget", [0, 1, 5, 70])
@pytest.mark.parametrize(
    "schedule", [Uniform(1), Poisson(1), Periodic(1), At(range(100)), Backoff(0.5, 2)]
)
def test_a_budget_is_spent_exactly(schedule, budget):
    run = sim.Scenario(rows((0, "A"), (500, "A")), HoldLast(), Budget(schedule, budget)).run(1)
    assert run.query_count == budget


@pytest.mark.parametrize(("before", "time"), [(0.2, 0.9), (0.3, 0.9), (0.4, 1.7)])
def test_a_query_lands_on_an_atom_where_a_plain_timeout_would_miss(before, time):
    def wakes(env, view):
        yield env.timeout(before)
        yield env.timeout(math.nextafter(time, 9) - before)

    stream = sim.Stream([0], None, ["A"], 2, atoms={time: (0, "atom")})
    run = sim.Scenario(stream, HoldLast(), At([before, time]), processes=[wakes]).run()
    assert run.queries["y"].tolist() == ["A", "atom"]
    assert run.mistaken_queries == 1  # the cold start alone


def test_delays_that_add_up_to_a_round_do_not_spill_into_the_next():
    stream = sim.Stream.discrete(None, [0] + [1] * 9)
    run = sim.Scenario(stream, HoldLast(0), At([1]), label_delay=0.1, cost=1.1, latency=0.8).run()
    assert 1 + 0.1 + 1.1 + 0.8 >= 3
    assert run.error == 2


def test_a_subclass_with_its_own_update_does_not_inherit_the_fast_path():
    class Contrary(HoldLast):
        def update(self, snapshots, now):
            return sim.Update(sim.Constant(1 - snapshots[-1].y))

    assert sim.Scenario(rows((0, 1), (500, 1)), Contrary(), Periodic(1)).run().error == 500


def test_labels_of_mixed_kinds_keep_their_kind():
    stream = sim.Stream([0, 1, 2, 3], None, [1, "1", float("nan"), "nan"], 4)
    run = sim.Scenario(stream, sim.learners.Constant(1), At([])).run()
    assert (run.error, run.scored_time) == (2, 3)


def test_a_predictor_is_not_blamed_for_instances_that_it_never_meets():
    class OneAhead:
        def start(self, rng):
            return np.zeros(1).take

        def update(self, snapshots, now):
            return sim.Update(np.zeros(snapshots[0].x + 2).take)

    stream = sim.Stream.discrete(np.arange(30), np.zeros(30))
    assert sim.Scenario(stream, OneAhead(), Periodic(1)).run().error == 0


@pytest.mark.parametrize("name", ["looks_up", "takes", "gets"])
def test_functions_made_before_the_run_follow_the_runs_own_copy(name):
    class Tables:
        def __init__(self):
            self.array, self.table = np.zeros(1, int), {0: 0}
            self.looks_up, self.takes, self.gets = (
                lambda x: self.array[x],
                self.array.take,
                self.table.get,
            )

        def start(self, rng):
            return sim.rowwise(self.gets) if name == "gets" else getattr(self, name)

        def update(self, snapshots, now):
            self.array[0] = self.table[0] = snapshots[-1].y
            return sim.Update(self.start(None))

    learner = Tables()
    assert (
        sim.Scenario(rows((0, 0), (10, 1), (20, 0), (30, 0)), learner, At([12, 25])).run().error
        == 7
    )


class Door(enum.Enum):
    SHUT = 0
    OPEN = 1


@pytest.mark.parametrize(("usual", "rare"), [(Door.SHUT, Door.OPEN), ((0, 1), (1, 0))])
def test_labels_can_be_enums_or_tuples(usual, rare):
    loss = sim.losses.CostMatrix({(rare, usual): 2})
    scenario = sim.Scenario(rows((0, usual), (8, rare), (10, rare)), HoldLast(), At([0]), loss=loss)
    assert scenario.run().error == 4
    assert scenario.run().confusion.iloc[:, 0].to_dict() == {usual: 8, rare: 2}
    assert [arm.learner.label for arm in sim.baselines(scenario).values()] == [usual]
