"""An interval is given only where the runs support one, and then it covers the true mean."""

import dataclasses
import math

import numpy as np
import pytest

import sim
from sim.learners import HoldLast
from sim.results.statistics import supported_estimate
from sim.schedules import At, Periodic

# One phase in 200 sees the blip, and is then wrong for a whole period.
BLIP = sim.Scenario(
    sim.Stream([0, 500, 500.5], None, [0, 1, 0], 1000), HoldLast(0), Periodic(100, "random")
)
BLIP_MEAN = 0.995 * 0.5 + 0.005 * 100


def late(latency):
    """The error is the latency."""
    return sim.Scenario(sim.Stream([0], None, [1], 1e4), HoldLast(), At([0]), latency=latency)


@pytest.mark.parametrize(("chance", "count"), [(0.05, 20), (0.2, 20), (0.03, 100)])
@pytest.mark.parametrize("sizes", [np.ones, np.random.default_rng(1).standard_exponential])
def test_the_intervals_that_are_given_cover(chance, count, sizes):
    errors = 0.5 + (np.random.default_rng(2).random((1000, count)) < chance) * sizes((1000, count))
    _, low, high = np.array(list(map(supported_estimate, errors))).T
    given = ~np.isnan(low)
    assert given.tolist() == ((errors > 0.5).sum(axis=1) >= 2).tolist()
    assert np.mean(((low <= 0.5 + chance) & (0.5 + chance <= high))[given]) >= 0.92


def test_equal_replicates_of_a_random_scenario_give_no_interval(tmp_path):
    study = BLIP.replicate(20, seed=0)
    assert set(study.errors) == {0.5}
    assert np.isnan([*study.interval, study.curve["high"][-1]]).all()
    assert "0.5 (no interval)" in str(study)
    assert "Run more replicates" in str(sim.load(study.save(tmp_path / "study.sim")))


def test_rounding_is_no_spread():
    assert math.isnan(supported_estimate(np.array([0.3, 0.1 + 0.2, 1.3 - 1] * 7)).low)


def test_a_precision_goes_on_until_it_has_met_the_rare_error():
    low, high = BLIP.replicate(seed=0, precision="25%").interval
    assert low < BLIP_MEAN < high < low + 0.6


def test_noise_does_not_hide_a_rare_error_from_a_precision():
    noisy = late(lambda rng: 1 + rng.random() / 100 + 100 * (rng.random() < 0.005))
    assert noisy.replicate(100, seed=0).errors.max() < 2
    with pytest.raises(sim.SimError, match="Ask for less precision"):
        noisy.replicate(1000, seed=0, precision="2%")


def test_a_precision_that_meets_no_second_value_says_so():
    with pytest.raises(sim.SimError, match="After 300 replicates, too few differ"):
        late(lambda rng: 1 + (rng.random() < 1e-9)).replicate(300, precision="2%")


@pytest.mark.parametrize("latency", [3, lambda rng: 3])
def test_a_scenario_with_no_randomness_is_exact_at_once(latency, tmp_path):
    study = late(latency).replicate(precision="0.01%")
    assert len(study) == 100
    assert sim.load(study.save(tmp_path / "study.sim")).interval == study.interval == (3, 3)
    paired = sim.compare({"late": late(latency), "prompt": late(0)}, None, precision="1%")
    assert paired.difference("prompt") == (-3, -3, -3)


def test_arms_that_have_not_yet_differed_are_not_called_equal():
    usual = late(lambda rng: rng.random())
    outage = dataclasses.replace(usual, label_delay=lambda rng: 999 * (rng.random() < 1e-3))
    paired = sim.compare({"usual": usual, "outage": outage}, 20, seed=1)
    np.testing.assert_equal(tuple(paired.difference("outage")), (0, math.nan, math.nan))
    assert "Run more replicates" in str(paired)


def test_a_seed_that_a_model_never_uses_is_no_randomness():
    from sklearn.dummy import DummyClassifier

    stream = sim.Stream([0, 3], [[0.0], [1.0]], [0, 1], 10)
    study = sim.Scenario(stream, sim.learners.Sklearn(DummyClassifier()), At([0])).replicate(20)
    assert study.interval == (study.mean, study.mean)
