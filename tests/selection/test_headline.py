"""The camera trap beside its rivals, and what decided its selections."""

import numpy as np
import pytest

import sim
from scenarios import camera_trap
from sim.learners.majority import Majority


@pytest.fixture(scope="module")
def comparison():
    return sim.compare(camera_trap.scenario(), seed=2)


def test_selection_beats_the_simple_rivals_and_computes_least(comparison):
    auto = comparison["auto"]
    assert min(comparison[arm].error for arm in ("hold-last", "majority", "mde")) > 1.5 * auto.error
    assert auto.compute_time < min(comparison[arm].compute_time for arm in ("abs3", "abs4"))


def test_a_comparison_says_what_decided(comparison):
    deployed = len(comparison["mde"].recording.deployments["time"])
    assert comparison.to_dict()["decided_by"]["mde"] == {"mde": deployed}
    assert "hold-last" not in comparison.decided_by
    assert f"abs4: {comparison.decided_by['abs4']['certificate']} of " in str(comparison)


def test_majority_names_each_cues_commonest_species_in_the_window():
    learner = Majority(window=5)
    seen = [(0, 1, "boar"), (6, 0, "fox"), (7, 0, "fox"), (8, 0, "deer"), (9, 2, "boar")]
    update = learner.update([sim.Snapshot(*each, 0.0) for each in seen], now=10)
    assert update.predictor(np.arange(3)).tolist() == ["fox", "fox", "boar"]
