"""Plans against closed forms. On a square wave with changes c apart, hold-last at a periodic gap
g <= c with random phase is wrong g / 2c of the time, and a latency adds its own length to each."""

import dataclasses
import time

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
    scenario = waves(20, cost=HOUR / 2, when_busy="queue")
    plan = sim.plan(scenario, "8.5%", schedule="periodic", seed=1)
    assert 0.63 * HOUR <= plan.every <= 0.7 * HOUR
    assert dataclasses.replace(scenario, schedule=Periodic(HOUR / 3)).run().error_rate > 0.2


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


def test_a_round_gap_meets_the_target_and_the_steps_beside_it_are_shown():
    plan = sim.plan(waves(), "4.5%", schedule="periodic", seed=1)
    steps = {each.name: (each.every / 60, each.error_rate) for each in plan.alternatives}
    assert steps == {
        name: (minutes, pytest.approx(minutes / 1200, rel=0.05))
        for name, minutes in {"round gap": 45, "more labels": 30, "fewer labels": 60}.items()
    }
    assert plan.cost_per_day is None
    assert "cost" not in str(plan) + " ".join(plan.table)


@pytest.mark.parametrize(
    ("asked", "minutes"),
    [
        ({"metric": "recall:1", "target": "95%"}, 60),
        ({"metric": "delay", "target": "10min"}, 20),
        ({"metric": "delay within 30min", "target": "75%"}, 40),
        ({"metric": "longest-wrong within 30min", "target": "100%"}, 30),
        ({"metric": lambda run: run.error_rate, "target": 0.05}, 60),
        ({"tolerance": 1, "target": "5%"}, 60),
    ],
)
def test_a_target_on_another_measure(asked, minutes):
    loss = "absolute" if "tolerance" in asked else None
    scenario = dataclasses.replace(
        waves(30, (0, 1 + 3 * bool(loss)), loss=loss), learner=HoldLast(0)
    )
    plan = sim.plan(scenario, **asked, schedule="periodic", seed=1)
    assert 0.88 * minutes <= plan.every / 60 <= 1.04 * minutes


def test_a_plan_that_never_catches_a_class_says_so_first():
    rare = waves(labels=["ok"] * 19 + ["fault"])
    plan = sim.plan(rare, "10%", schedule="periodic", seed=1)
    assert plan.never_caught == ["fault"]
    assert 'never catches the label "fault"' in str(plan).splitlines()[0]
    with pytest.raises(sim.InputError, match="one of: fault, ok"):
        sim.plan(rare, "90%", metric="recall:Fault")


def test_equal_runs_do_not_pass_for_certainty():
    # At a gap g, one run in g meets the brief event and is then wrong for a whole gap, and all
    # others are wrong for just the event. So a few runs look like half the true mean of 2.
    stream = sim.Stream([0, 500, 501], None, [0, 1, 0], 1000)
    scenario = sim.Scenario(stream, HoldLast(0), At([]))
    late = sim.plan(
        scenario, 0.0015, metric=lambda run: run.error_rate + (not run.query_count), seed=1
    )
    assert late.every < 2


def test_a_fleet_is_priced_for_all_its_streams():
    one = waves(20)
    fleet = dataclasses.replace(one, stream=sim.Fleet(dict.fromkeys("abc", one.stream)))
    plan = sim.plan(fleet, label_price=1, error_price=80, schedule="periodic", seed=1)
    assert plan.every == pytest.approx(HOUR / 2, rel=0.2)
    assert plan.cost_per_day == pytest.approx(3 * 96, rel=0.03)


def drifting():
    """A measurement that wanders, with noise, and a model that is the mean of the last day."""
    from sklearn.dummy import DummyRegressor

    rng, hours = np.random.default_rng(0), np.arange(24 * 24)
    y = 0.02 * hours + rng.normal(size=len(hours))
    stream = sim.Stream(hours * HOUR, hours, y, len(hours) * HOUR)
    history = sim.Stream([0], [0], [0.0], HOUR)

    def scenario(gap=HOUR, retrain=HOUR):
        model = sim.learners.Sklearn(
            DummyRegressor(), window="1d", retrain_every=f"{retrain}s", history=history
        )
        return sim.Scenario(stream, model, Periodic(gap, "random"), loss="squared", unit="s")

    return scenario


def test_labels_and_retraining_are_chosen_together_as_by_a_grid():
    scenario, prices = drifting(), {"label_price": 1, "error_price": 1, "retrain_price": 20}

    def cost(gap, retrain):
        means = scenario(gap, retrain).replicate(6, seed=7).summary()
        return (means["query_count"] + 20 * means["retrains"] + means["error"] / HOUR) / 24

    plan = sim.plan(scenario(), **prices, schedule="periodic", seed=1)
    grid = [cost(g * HOUR, r * 24 * HOUR) for g in (2, 4, 6, 12) for r in (0.75, 1, 1.5, 2, 3, 5)]
    assert cost(plan.every, plan.retrain_every) <= 1.05 * min(grid)
    assert list(plan.costs) == ["labels", "retraining", "errors"]
    assert plan.costs["retraining"] == pytest.approx(20 * 86400 / plan.retrain_every, rel=0.13)
    assert plan.to_dict()["retrains_per_day"] == plan.costs["retraining"] / 20


def test_dear_retraining_is_never_done():
    plan = sim.plan(drifting()(), label_price=1, error_price=1, retrain_price=1e5, seed=1)
    assert plan.headline.startswith("Buy no labels and never retrain")
    assert plan.retrains_per_day == 0


class Slow(HoldLast):
    def start(self, rng):
        time.sleep(0.01)
        return super().start(rng)


@pytest.mark.parametrize("goal", [{"target": "5%"}, {"label_price": 1, "error_price": 80}])
def test_a_plan_that_the_time_limit_cut_short_can_be_repeated(goal):
    scenario = dataclasses.replace(waves(10), learner=Slow())
    cut = sim.plan(scenario, **goal, time_limit=0.4, seed=1)
    assert "time limit" in str(cut)
    assert str(sim.plan(scenario, **goal, steps=cut.steps, seed=1)) == str(cut)


@pytest.mark.parametrize("labels", [{}, {"labels": (0.0, 4.0), "loss": "absolute"}])
def test_a_plan_stopped_at_any_step_claims_only_what_was_confirmed(labels, tmp_path):
    verdicts = set()
    for steps in 0, 3, 9, 14, 20, 50:
        plan = sim.plan(waves(**labels), 0.05, schedule="periodic", steps=steps, seed=1)
        verdicts.add(plan.verdict)
        assert plan.verdict == "undecided" or plan.study.estimate("error_rate").high <= 0.05
        assert str(sim.load(plan.save(tmp_path / "plan.sim"))) == str(plan)
    assert verdicts == {"undecided", "sample"}


def test_an_answer_at_the_shortest_gap_says_so():
    plan = sim.plan(waves(), label_price=1, error_price=80, shortest="2h", seed=1)
    assert plan.every == 2 * HOUR
    assert "shortest allowed" in plan.left_open[0]


def test_an_option_that_deploys_late_cannot_win_on_a_quiet_end():
    scenario = dataclasses.replace(waves(8, (0.0, 4.0), loss="absolute"), learner=Collector())
    plan = sim.plan(scenario, 0.01, schedule="periodic", seed=1)
    assert plan.verdict == "sample"
    assert plan.study.columns["scored_time"].min() > 55 * HOUR


def test_a_priced_plan_never_costs_more_than_its_own_baseline():
    # With this seed, the search's few runs flatter a schedule.
    plan = sim.plan(waves(6), label_price=0.6, error_price=1, steps=6, seed=3)
    assert plan.cost_per_day == pytest.approx(24 * min(plan.baselines.values()))
