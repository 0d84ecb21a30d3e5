"""Fleets, labellers and watchers, on cases worked by hand."""

import dataclasses
import gc
from datetime import datetime

import numpy as np
import pytest
import simpy

import sim
from sim.learners import HoldLast
from sim.schedules import At, Budget, Periodic, Poisson

HOUR = 3600.0
STREAMS = {
    "hall": sim.Stream([0, 10], None, ["A", "B"], 30),
    "lab": sim.Stream([0, 5, 21], None, ["B", "A", None], 30),
    "shed": sim.Stream([0], None, ["A"], 12),
}
FLEET = sim.Fleet(STREAMS)


def test_a_fleet_that_shares_nothing_is_its_streams_run_alone(tmp_path):
    scenario = sim.Scenario(FLEET, HoldLast(), Periodic(4), cost=1)
    run = sim.load(scenario.run(1).save(tmp_path / "fleet.sim"))
    alone = {n: dataclasses.replace(scenario, stream=s).run(1) for n, s in STREAMS.items()}
    assert all(run.runs[name].pieces.equals(each.pieces) for name, each in alone.items())
    assert (run.error, run.scored_time, run.query_count) == (4 + 5 + 1, 63, 8 + 8 + 3)
    assert list(run.worst(2)) == ["lab", "hall"]
    assert run.cumulative_error(6) == 4
    assert run.queries.stream.tolist()[:4] == ["hall", "lab", "shed", "hall"]
    assert run.confusion.to_numpy().sum() == 63
    assert "on 3 streams was wrong for 10 of 63" in str(run)


def test_each_stream_has_its_own_chance_whatever_the_others():
    def errors(*names):
        fleet = sim.Fleet(dict.fromkeys(names, sim.streams.Markov("ab", 3)))
        return sim.Scenario(fleet, HoldLast(), Poisson(1), horizon=99).run(1).table.error

    assert errors("x", "y", "z").nunique() == 3
    assert errors("x", "y", "z")["y"] == errors("y")["y"]


def test_a_fleets_study_and_baselines_are_of_the_whole():
    scenario = sim.Scenario(FLEET, HoldLast(), Poisson(0.3))
    study = scenario.replicate(5, seed=2)
    assert study.errors.tolist() == [scenario.run(2, replicate=k).error for k in range(5)]
    assert study.curve["mean"][-1] == pytest.approx(study.mean)
    assert sim.compare(sim.baselines(scenario), seed=1)["the best constant (A)"].error == 25


class InTurn:
    coupled = True

    def schedules(self, names, rng):
        self.count = len(names)
        return [At([])] * self.count

    def ticks(self):
        return iter(range(0, 1000, 2))

    def choose(self, now):
        return int(now // 2 % self.count)


def test_a_rule_with_ticks_spends_one_budget():
    run = sim.Scenario(FLEET, HoldLast(), Budget(InTurn(), 7)).run(1)
    times = {name: each.queries.time.tolist() for name, each in run.runs.items()}
    assert times == {"hall": [0, 6, 12], "lab": [2, 8], "shed": [4, 10]}


def test_a_labeller_keeps_to_working_hours():
    friday = datetime(2025, 1, 17, 16)
    stream = sim.Stream([0], None, ["on"], 100 * HOUR, origin=friday)
    labeller = sim.Labeller("40min", hours="Mon-Fri 09:00-17:00")
    fleet = sim.Fleet({"first": stream, "second": stream})
    run = sim.Scenario(fleet, HoldLast(), At([0]), labeller=labeller).run()
    assert run.table.error.tolist() == [40 * 60, 65 * HOUR + 20 * 60]
    assert run.labelling.load == pytest.approx(80 / 60 / 17)


def test_each_worker_waits_for_the_opening():
    labeller = sim.Labeller("3h", workers=2, hours="09:00-17:00")
    fleet = sim.Fleet(dict.fromkeys(range(6), sim.Stream([0], None, ["on"], 100 * HOUR)))
    run = sim.Scenario(fleet, HoldLast(), At([0]), labeller=labeller).run()
    assert (run.table.error / HOUR).tolist() == [12, 12, 15, 15, 34, 34]


def test_the_mean_wait_is_that_of_the_m_d_1_queue():
    fleet = sim.Fleet(dict.fromkeys(range(10), sim.Stream([0], None, [0], 40_000)))
    run = sim.Scenario(fleet, HoldLast(), Poisson(0.05), labeller=sim.Labeller(1)).run(
        1, record=False
    )
    assert run.labelling.load == pytest.approx(0.5, rel=0.03)
    assert run.labelling.mean_wait == pytest.approx(0.5 / (2 * (1 - 0.5)), rel=0.08)


@pytest.mark.parametrize("seed", range(12))
def test_a_queue_booked_ahead_is_the_one_that_forms_step_by_step(seed):
    rng = np.random.default_rng(seed)
    pump = sim.streams.Markov([0, 1], dwell=[9 * HOUR, 3 * HOUR])
    short = sim.Stream([0, 7 * HOUR], None, [0, None], 30 * HOUR)
    ties = Periodic(HOUR)
    schedule = [ties, Poisson(4 / HOUR), Budget(Poisson(9 / HOUR), 150), Budget(ties, 0)][seed % 4]
    scenario = sim.Scenario(
        sim.Fleet({"a": pump, "b": short, "c": pump}),
        HoldLast(),
        schedule,
        horizon="3d",
        labeller=sim.Labeller(
            lambda rng: rng.exponential(400), 1 + seed % 3, "Mon-Tue 06:00-20:00"
        ),
        label_delay=lambda rng: rng.uniform(0, HOUR),
        cost=rng.choice([0.0, 900.0]),
        processor=simpy.Resource if seed % 5 == 0 else None,
    )
    booked, stepwise = scenario.run(seed), scenario.run(seed, stepwise=True)
    assert booked.labelling == stepwise.labelling
    assert booked.events.equals(stepwise.events)


def test_fixed_schedules_sleep_through_a_labellers_queue(monkeypatch):
    events, step = [], simpy.Environment.step
    monkeypatch.setattr(simpy.Environment, "step", lambda env: events.append(step(env)))
    run = sim.Scenario(FLEET, HoldLast(), Periodic(0.01), labeller=sim.Labeller(0.001)).run()
    assert run.query_count == 7200
    assert len(events) < 50


def test_a_large_fleet_is_searched_for_garbage_once_and_leaves_the_collector_as_it_was():
    class Failing(HoldLast):
        def finish(self):
            raise KeyError("at the end")

    def searches():
        return sum(generation["collections"] for generation in gc.get_stats())

    fleet, usual = sim.Fleet(dict.fromkeys(range(300), STREAMS["hall"])), gc.get_threshold()
    scenario = sim.Scenario(fleet, HoldLast(), Periodic(4))
    scenario.run()
    before = searches()
    scenario.run()
    assert searches() - before <= 3
    with pytest.raises(KeyError):
        dataclasses.replace(scenario, learner=Failing()).run()
    assert gc.get_threshold() == usual


def test_a_queue_that_grows_without_end_is_named():
    scenario = sim.Scenario(FLEET, HoldLast(), Periodic(2), labeller=sim.Labeller(2))
    for result in scenario.run(), sim.compare({"one": scenario}), scenario.replicate(2):
        assert "cannot keep up: the queries need 2.4 times" in str(result)
    arms = {"seldom": dataclasses.replace(scenario, schedule=Periodic(20)), "often": scenario}
    for result in sim.compare(arms), sim.compare(arms, 2):
        assert "often: The labeller cannot keep up" in str(result)
        assert "seldom, often" not in str(result)


def test_a_process_sees_the_whole_fleet_or_one_stream():
    def look(env, view):
        yield env.timeout(11)
        view["hall"].query()
        yield view["hall"].deployed
        seen.extend([view.error, view["lab"].error, view["hall"].predictor])

    seen = []
    sim.Scenario(FLEET, HoldLast(), At([0]), processes=[look]).run()
    assert seen == [7, 6, sim.Constant("B")]


class Sure:
    def __call__(self, x):
        return x > 0.5

    def confidence(self, x):
        return np.maximum(x, 1 - x)


class Deploys(HoldLast):
    def start(self, rng):
        return Sure()

    def update(self, snapshots, now):
        return None


class Unsure:
    def watch(self, row, rng):
        assert row.prediction == (row.x > 0.5)
        assert row.last is None or row.last.time <= row.time - 3
        return row.confidence < 0.6 and row.waiting < 2


@pytest.mark.parametrize("stepwise", [False, True])
def test_a_watcher_is_asked_at_each_row(stepwise):
    x, want = np.random.default_rng(0).random(300), []
    for time in range(300):
        if 0.4 < x[time] < 0.6 and sum(earlier + 3 > time for earlier in want) < 2:
            want.append(time)
    stream = sim.Stream(np.arange(300), x, np.where(x < 0.05, None, x > 0.45), 300)
    run = sim.Scenario(stream, Deploys(), Unsure(), label_delay=3).run(stepwise=stepwise)
    assert run.queries.time.tolist() == want


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: sim.Fleet({}), "dict of streams"),
        (lambda: sim.Fleet({"a": [1]}), "'a' must be a sim.Stream"),
        (lambda: sim.Labeller(1, workers=0), "workers"),
        (lambda: sim.Labeller(1, hours="sometimes"), "cannot be read"),
        (lambda: sim.Scenario(STREAMS["lab"], HoldLast(), InTurn()), "give a sim.Fleet"),
        (lambda: sim.Scenario(FLEET, HoldLast(), At([]), shared_learner=True), "at most 12"),
    ],
)
def test_refusals(action, message):
    with pytest.raises(sim.InputError, match=message):
        action()


def test_a_learner_is_told_the_date_of_time_zero():
    class Dated(HoldLast):
        def set_origin(self, origin):
            self.initial = origin.year

    stream = sim.Stream([0], None, [2025], 9, origin=datetime(2025, 1, 1))
    assert sim.Scenario(stream, Dated(), At([])).run().error == 0
