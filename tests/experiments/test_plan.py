"""Plans against closed forms. On a square wave with changes c apart, hold-last at a periodic gap
g <= c with random phase is wrong g / 2c of the time, and a latency adds its own length to each."""

import dataclasses

import numpy as np
import pytest

import sim
from sim.learners import HoldLast
from sim.schedules import At, Periodic

HOUR = 3600


def waves(changes=60, labels=(0, 1), **options):
    lengths = np.random.default_rng(0).uniform(0.5, 1.5, changes)
    edges = np.append(0, lengths.cumsum()) * (10 * HOUR / lengths.mean())
    stream = sim.Stream(edges[:-1], None, np.resize(labels, changes), edges[-1])
    return sim.Scenario(stream, HoldLast(), At([]), unit="s", **options)


def test_a_target_is_met_within_a_tenth_of_the_cheapest_rate():
    plan = sim.plan(waves(), "5%", seed=1)
    assert (plan.verdict, plan.choice) == ("sample", "periodic")
    assert 0.9 * HOUR <= plan.every <= HOUR
    assert plan.labels_per_day == pytest.approx(24 * HOUR / plan.every, rel=0.01)
    assert 0 < plan.miss_share < 0.5
    assert plan.study.seed != plan.seed


def test_prices_balance_at_the_square_root_rule_and_latency_is_priced():
    # A day costs 24 / g + 80 * 24 * (g / 2 + 0.25) / 10, which is least at g = 0.5 hours.
    scenario = waves(latency=HOUR / 4)
    plan = sim.plan(scenario, label_price=1, error_price=80, schedule="periodic", seed=1)
    assert plan.every == pytest.approx(HOUR / 2, rel=0.15)
    assert plan.cost_per_day == pytest.approx(48 + 48 + 48, rel=0.02)
    assert plan.error_rate - plan.error_rate_without_delays == pytest.approx(0.025, rel=0.02)


def test_a_target_below_the_latencys_floor_cannot_be_met():
    plan = sim.plan(waves(latency=HOUR), 0.05, schedule="periodic", seed=1)
    assert (plan.verdict, plan.every) == ("unreachable", None)
    assert plan.error_rate == pytest.approx(0.1, rel=0.04)
    assert "cannot be met" in str(plan)


@pytest.mark.parametrize("goal", [{"target": "20%"}, {"label_price": 100, "error_price": 0.1}])
def test_no_labels_can_be_best(goal):
    plan = sim.plan(waves(labels=[0] * 9 + [1]), **goal, schedule="periodic", seed=1)
    assert (plan.verdict, plan.every, plan.labels_per_day) == ("no labels", None, 0)
    assert str(plan).startswith("Buy no labels. Use the best constant (0)")


def test_error_need_not_fall_with_the_rate():
    # Below a gap of half an hour the queue of updates grows without end.
    scenario = waves(cost=HOUR / 2, when_busy="queue")
    plan = sim.plan(scenario, "8.5%", schedule="periodic", seed=1)
    assert 0.63 * HOUR <= plan.every <= 0.7 * HOUR
    assert plan.curve["error_rate"][plan.curve["every"].argmin()] > 0.2


def test_under_absolute_loss_all_options_are_scored_from_one_start():
    plan = sim.plan(waves(labels=(0.0, 4.0), loss="absolute"), 0.2, schedule="periodic", seed=1)
    assert 0.9 * HOUR <= plan.every <= 1.02 * HOUR
    assert (plan.study.columns["scored_from"] >= plan.study.columns["cold_start"]).all()
    assert plan.study.columns["scored_from"].max() < 6 * HOUR


@pytest.mark.parametrize(
    "goal", [{}, {"target": 5}, {"error_price": 1}, {"target": 0.1, "error_price": 1}]
)
def test_an_unclear_goal_is_refused(goal):
    with pytest.raises(sim.InputError, match="target"):
        sim.plan(waves(), **goal)


def test_independent_replays_of_a_real_log_meet_the_plans_target(real_logs):
    log = sim.read_stream(real_logs / "datatest2.txt", time="date", label="Occupancy")
    scenario = sim.Scenario(log, HoldLast(), At([]))
    every = sim.plan(scenario, "5%", schedule="periodic", seed=1).every

    def mean_rate(gap):
        replays = dataclasses.replace(scenario, schedule=Periodic(gap, "random"))
        return replays.replicate(500, seed=99).error_rate

    assert mean_rate(every) <= 0.05 < mean_rate(every * 1.1)


def test_a_rare_brief_event_is_not_given_up_on():
    stream = sim.Stream([0, 500, 501], None, [0, 1, 0], 1000)
    plan = sim.plan(sim.Scenario(stream, HoldLast(0), At([])), 0.0005, schedule="periodic", seed=1)
    assert 0.45 <= plan.every <= 0.5


class Collector(HoldLast):
    """Holds the last label, but only once it has seen 300."""

    seen = 0

    def update(self, snapshots, now):
        self.seen += len(snapshots)
        return super().update(snapshots if self.seen >= 300 else [], now)


def test_a_learner_that_first_collects_a_batch_is_not_given_up_on():
    # It is wrong for 300 gaps of the 40 h, and for half a gap at each of three changes.
    scenario = dataclasses.replace(waves(changes=4), learner=Collector())
    plan = sim.plan(scenario, "40%", schedule="periodic", shortest=150, seed=1)
    assert plan.every == pytest.approx(0.4 * 40 * HOUR / 300, rel=0.04)
