"""The actors on a user's own environment."""

import numpy as np
import pytest
import simpy

import sim
from sim.learners import HoldLast
from sim.schedules import At, Backoff, Budget, Periodic, Poisson

STREAM = sim.Stream([0, 10], None, ["A", "B"], horizon=30)
MARKOV = sim.Scenario(
    sim.streams.Markov("abc", 2), HoldLast(), Poisson(1), horizon=500, latency=0.3
)


class Counting(simpy.Environment):
    def __init__(self):
        super().__init__()
        self.instants = []

    def step(self):
        super().step()
        self.instants.append(self.now)


@pytest.mark.parametrize("start", [0, 0.1, 1.7e9])
def test_an_attached_run_is_the_run_alone_and_ends_by_itself(start):
    env = simpy.Environment(start)
    view = MARKOV.attach(env, 3)
    env.run()
    assert env.now == start + 500
    assert view.result().pieces.equals(MARKOV.run(3).pieces)


def test_work_and_its_deployment_are_events_and_with_stepwise_everything_is():
    scenario = sim.Scenario(STREAM, HoldLast(), At([1, 2]), label_delay=0.5, cost=3, latency=4)
    for stepwise, times in (False, {4.5, 7.5, 8.5, 11.5}), (True, {1, 1.5, 2, 2.5, 4.5, 8.5, 10}):
        scenario.attach(env := Counting(), stepwise=stepwise)
        env.run()
        assert times <= set(env.instants)


def test_others_events_do_not_wake_the_actors():
    def others(env):
        for _ in range(1000):
            yield env.timeout(0.4)

    MARKOV.attach(env := Counting(), 1)
    env.process(others(env))
    env.run()
    assert len(env.instants) < 1020


def test_a_process_waits_for_each_query_and_each_deployment():
    def note(member):
        while True:
            yield getattr(view, member)
            seen[member].append(env.now)

    env, seen = simpy.Environment(), {"queried": [], "deployed": []}
    view = MARKOV.attach(env, 3)
    for member in seen:
        env.process(note(member))
    env.run()
    alone = MARKOV.run(3)
    assert seen["queried"] == alone.queries.time.tolist()
    assert seen["deployed"] == alone.deployments.time.tolist()
    assert view.result().error == pytest.approx(alone.error, rel=1e-12)


def test_a_look_on_request_counts_to_the_budget():
    def alarm():
        for _ in range(3):
            yield env.timeout(6)
            view.query()

    env = simpy.Environment()
    view = sim.Scenario(STREAM, HoldLast(), Budget(At([0]), 3), latency=1).attach(env)
    env.process(alarm())
    env.run()
    assert (view.result().queries.time.tolist(), view.error) == ([0, 6, 12], 1 + 3)


@pytest.mark.parametrize(("policy", "error", "computing"), [("resume", 8, 3), ("abandon", 30, 1)])
def test_preempted_work_resumes_or_is_abandoned(policy, error, computing):
    def urgent():
        yield env.timeout(1)
        with cpu.request(priority=1) as turn:
            yield turn
            yield env.timeout(5)

    env, stream = simpy.Environment(), sim.Stream([0], None, [1], 30)
    cpu, scenario = simpy.PreemptiveResource(env), sim.Scenario(stream, HoldLast(), At([0]), cost=3)
    view = scenario.attach(env, processor=cpu, priority=2, when_preempted=policy)
    env.process(urgent())
    env.run()
    assert (view.result().error, view.result().compute_time) == (error, computing)


def test_refusals():
    env, scenario = simpy.Environment(), sim.Scenario(STREAM, HoldLast(), At([0]), cost=1)
    with pytest.raises(sim.InputError, match=r"another simpy\.Environment"):
        scenario.attach(env, processor=simpy.Resource(simpy.Environment()))
    with pytest.raises(sim.InputError, match="PriorityResource"):
        scenario.attach(env, processor=simpy.Resource(env), priority=1)
    with pytest.raises(sim.InputError, match=r"env\.run\(\) first"):
        scenario.attach(env).result()
    env.run()


def test_a_learners_error_comes_out_of_the_users_run_as_it_was():
    class Failing(HoldLast):
        def update(self, snapshots, now):
            raise FileNotFoundError(2, "gone", "model.bin")

    sim.Scenario(STREAM, Failing(), At([4])).attach(env := simpy.Environment())
    with pytest.raises(FileNotFoundError) as caught:
        env.run()
    assert caught.value.filename == "model.bin"
    assert caught.value.__notes__ == ["Raised by the learner Failing at simulated time 4."]


def test_running_the_environment_from_a_process_stops_at_the_horizon():
    def process(env, view):
        yield env.timeout(1)
        env.run(until=100)

    assert (
        sim.Scenario(STREAM, HoldLast(), Periodic(3), processes=[process]).run().query_count == 10
    )


def test_the_trace_has_all_three_actors_in_order():
    run = sim.Scenario(STREAM, HoldLast("A"), At([10, 14]), label_delay=1, cost=2, latency=1).run()
    assert run.events[["time", "actor", "event"]].to_numpy().tolist()[:10] == [
        [0, "adversary", "change"],
        [0, "predictor", "right"],
        [10, "adversary", "change"],
        [10, "learner", "query"],
        [10, "predictor", "wrong"],
        [11, "learner", "answer"],
        [11, "learner", "start work"],
        [13, "learner", "end work"],
        [13, "learner", "send"],
        [14, "predictor", "deploy"],
    ]
    at_once = sim.Scenario(STREAM, HoldLast("A"), At([10])).run().events
    assert at_once.event.tolist()[2:] == ["change", "query", "send", "deploy"]


def test_no_change_is_free_and_an_empty_update_is_not():
    class Idle(HoldLast):
        def update(self, snapshots, now):
            return self.initial

        def start(self, rng):
            return None

    costs = [sim.Scenario(STREAM, Idle(each), At([0, 5]), cost=2) for each in (None, sim.Update())]
    assert [scenario.run().compute_time for scenario in costs] == [0, 4]


def test_backoff_keeps_its_longest_wait_while_answers_travel():
    run = sim.Scenario(STREAM, HoldLast(), Backoff(1, 4), label_delay=10).run()
    assert run.queries.time.tolist()[:4] == [0, 4, 8, 11]
    assert np.diff(run.queries.time).max() == 4


def test_a_wait_can_count_from_an_earlier_time():
    class EveryFive:
        def next_query(self, last, rng):
            return 0.0 if last is None else sim.After(5, since=last.time)

    times = [
        sim.Scenario(STREAM, HoldLast(), EveryFive(), label_delay=delay).run().queries.time[:3]
        for delay in (2, 7)
    ]
    assert [each.tolist() for each in times] == [[0, 5, 10], [0, 7, 14]]


@pytest.mark.parametrize("stepwise", [False, True])
@pytest.mark.parametrize("start", [0, 6.4])
def test_a_process_can_look_and_then_wait_for_a_free_deployment(start, stepwise):
    def look():
        while True:
            view.query()
            yield view.deployed
            yield env.timeout(10)

    env = simpy.Environment(start)
    view = sim.Scenario(STREAM, HoldLast(), At([])).attach(env, stepwise=stepwise)
    env.process(look())
    env.run()
    assert (view.result().queries.time.tolist(), view.error) == ([0, 10, 20], 0)


@pytest.mark.parametrize("period", [0.1, 0.2, 0.3, 0.7])
def test_times_that_round_together_on_a_late_clock_keep_their_order(period):
    fleet = sim.Fleet({k: sim.streams.Markov("ab", 0.4) for k in range(3)})
    options = {"labeller": sim.Labeller(0.1), "shared_learner": True, "horizon": 9}
    scenario = sim.Scenario(fleet, HoldLast(), Backoff(period, 1), **options)
    view = scenario.attach(env := simpy.Environment(100), 1)
    env.run()
    assert view.result().queries.equals(scenario.run(1).queries)


@pytest.mark.parametrize("processes", [[], [lambda env, view: (yield env.timeout(1))]])
def test_ctrl_c_while_catching_up_at_the_horizon_is_not_lost(processes):
    class Interrupted(HoldLast):
        def update(self, snapshots, now):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sim.Scenario(STREAM, Interrupted(), At([4]), processes=processes).run()
