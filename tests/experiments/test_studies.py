import dataclasses
import math

import numpy as np
import pytest

import sim
from sim.learners import HoldLast
from sim.results.statistics import estimate
from sim.schedules import At, Periodic, Poisson

# Wrong until the first query: the error is exponential with mean 1, which is as skewed as most.
COLD = sim.Scenario(sim.Stream([0], None, [1], 60), HoldLast(), sim.schedules.Budget(Poisson(1), 1))
MARKOV = sim.Scenario(sim.streams.Markov("ab", 2), HoldLast("a"), Poisson(1), horizon=50)


def test_any_replicate_can_be_rerun_alone():
    study = MARKOV.replicate(20, seed=3)
    assert study.errors.tolist() == [MARKOV.run(3, replicate=k).error for k in range(20)]
    assert len(set(study.errors)) == 20


def test_the_curve_and_quantiles_follow_the_closed_form():
    study = COLD.replicate(1000, seed=1)
    curve = study.curve
    assert curve["mean"] == pytest.approx(1 - np.exp(-curve["time"]), abs=0.08)
    assert (curve["low"][-1], curve["high"][-1]) == pytest.approx(study.interval)
    assert study.quantiles([0.5, 0.9]) == pytest.approx([math.log(2), math.log(10)], rel=0.12)


def test_intervals_cover_a_closed_form_mean():
    errors = COLD.replicate(30_000, seed=1).errors.reshape(1000, 30)
    covered = [low <= 1 <= high for _, low, high in map(estimate, errors)]
    assert 0.93 <= np.mean(covered) <= 0.97


def test_the_stopping_rule_covers_it_too():
    intervals = [COLD.replicate(seed=seed, precision="15%").interval for seed in range(400)]
    assert 0.92 <= np.mean([low <= 1 <= high for low, high in intervals]) <= 0.98


def test_a_precision_is_reached_or_refused():
    study = COLD.replicate(seed=2, precision=0.1)
    assert study.interval[1] - study.interval[0] <= 0.2
    assert 250 < len(study) < 600  # (1.96 / 0.1) ** 2 is 384
    assert study.errors.tolist() == COLD.replicate(len(study), seed=2).errors.tolist()
    with pytest.raises(sim.SimError, match="Ask for less precision"):
        COLD.replicate(seed=2, precision=1e-6)


def test_common_random_numbers_make_a_paired_difference_exact():
    paired = sim.compare({"prompt": COLD, "late": dataclasses.replace(COLD, latency=0.5)}, 50, 1)
    assert paired.difference("late") == pytest.approx((0.5, 0.5, 0.5))
    assert paired.table.loc["late", "difference"] == pytest.approx(0.5)
    assert "The stream is fixed" in str(paired)


def test_schedules_are_compared_at_equal_mean_rate():
    table = sim.compare(sim.each_schedule(COLD, every=2), 500, seed=1).table
    assert table["query_count"].tolist() == pytest.approx([30, 30 - 1 / 3, 30], abs=0.6)
    assert table["error"].tolist() == pytest.approx([1, 2, 2], abs=0.2)


def ramp(latency):
    """The truth is 0, then 10 from time 2. A late first predictor would dodge the bad stretch."""
    stream = sim.Stream([0, 2], None, [0.0, 10.0], 10)
    return sim.Scenario(stream, HoldLast(), At([0, 3]), latency=[latency, 5], loss="absolute")


def test_slowness_never_pays():
    assert ramp(6).run().error < ramp(0).run().error
    arms = {"prompt": ramp(0), "slow": ramp(6)}
    swept = sim.sweep(ramp, {"latency": [0, 6]}, 2)
    for table in sim.compare(arms).table, sim.compare(arms, 3).table, swept.table:
        assert table[["error", "scored_time"]].to_numpy().tolist() == [[20, 4], [20, 4]]


def test_an_arm_that_never_deploys_has_no_score_and_spoils_no_other():
    never = dataclasses.replace(ramp(0), schedule=At([]))
    errors = sim.compare({"prompt": ramp(0), "never": never}).table["error"]
    np.testing.assert_equal(errors.tolist(), [60, math.nan])


def test_stretches_show_where_in_a_log_the_error_is():
    stream = sim.Stream([0, 30, 35], None, [0, 1, 0], 100)
    study = sim.Scenario(stream, sim.learners.Constant(0), Periodic(9)).replicate(2, seed=1)
    assert study.stretch_rates.tolist() == pytest.approx([0, 0, 0, 0.5, 0, 0, 0, 0, 0, 0])


def test_a_failure_comes_out_as_the_users_own_error():
    with pytest.raises(ZeroDivisionError):
        dataclasses.replace(COLD, latency=lambda rng: 1 / 0).replicate(5)


@pytest.mark.parametrize(
    ("loss", "label"),
    [("zero-one", 9), ("absolute", 2), ("squared", 4.5), (sim.losses.CostMatrix({(1, 9): 9}), 1)],
)
def test_the_best_constant_suits_the_loss(loss, label):
    stream = sim.Stream([0, 3, 6], None, [1, 2, 9], 10)
    arms = sim.baselines(sim.Scenario(stream, HoldLast(), Periodic(1), loss=loss))
    assert [arm.learner.label for arm in arms.values()] == [label]


def test_a_replicate_without_a_score_is_left_out_of_every_arm_and_counted():
    def arm(rate):
        stream = sim.streams.Markov([0.0, 1.0], 10)
        return sim.Scenario(stream, HoldLast(), Poisson(rate), horizon=100, loss="absolute")

    paired = sim.compare({"often": arm(1), "seldom": arm(0.01)}, 40, seed=1)
    often, seldom = paired.values()
    never = int((seldom.columns["query_count"] == 0).sum())
    assert np.isnan(often.errors).sum() == never > 0
    assert paired.difference("seldom").mean == pytest.approx(seldom.mean - often.mean)
    assert f"{never} replicates are left out" in str(paired)
