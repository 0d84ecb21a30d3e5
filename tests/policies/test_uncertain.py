import numpy as np
import pytest

import sim
from sim import learners, schedules


class Told:
    """A learner whose predictor's confidence is the instance."""

    def start(self, rng):
        return self

    def update(self, snapshots, now):
        return None

    def __call__(self, x):
        return np.zeros(len(x), int)

    def confidence(self, x):
        return x


def rows_bought(confidences, share, **options):
    stream = sim.Stream.discrete(confidences, np.zeros(len(confidences), int))
    run = sim.Scenario(stream, Told(), schedules.Uncertain(share), **options).run()
    return run.queries["time"].astype(int).tolist()


def test_the_threshold_falls_after_a_look_and_rises_otherwise():
    # The thresholds are 1, 0.99, 0.9801, 0.9899, 0.98 and 0.9898.
    assert rows_bought([0.985] * 6, 1) == [0, 1, 3, 5]


def test_a_spent_budget_stops_looks_until_it_has_decayed():
    # Six looks count as 5.85, which takes 16 rows to decay to under 5.
    assert rows_bought([0.1] * 30, "5%") == [0, 1, 2, 3, 4, 5, 22]


def test_it_keeps_to_its_share_and_buys_the_least_sure_rows():
    confidences = np.random.default_rng(0).uniform(0.5, 1, 5000)
    rows = rows_bought(confidences, 0.2)
    assert len(rows) == pytest.approx(1000, rel=0.05)
    assert confidences[rows].mean() < confidences.mean() - 0.05
    assert rows_bought(confidences, 0.2, label_delay=50) == rows


def test_the_same_rows_as_scikit_activeml():
    managers = pytest.importorskip("skactiveml.stream.budgetmanager")
    confidences = np.random.default_rng(0).uniform(0.5, 1, 5000)
    for share in 0.01, 0.1, 0.5, 1.0:
        theirs = managers.VariableUncertaintyBudgetManager(budget=share)
        assert rows_bought(confidences, share) == theirs.query_by_utility(1 - confidences)


def test_it_teaches_a_model_from_nothing():
    bayes = pytest.importorskip("sklearn.naive_bayes")
    x = np.random.default_rng(0).normal(size=1000)
    learner = learners.Sklearn(bayes.GaussianNB())
    run = sim.Scenario(sim.Stream.discrete(x, x > 0), learner, schedules.Uncertain(0.1)).run(1)
    assert run.error_rate < 0.1
    assert abs(x[run.queries["time"].astype(int)]).mean() < 0.8 * abs(x).mean()


@pytest.mark.parametrize("share", [0, 10, -0.1, "ten", float("nan")])
def test_a_share_lies_between_0_and_1(share):
    with pytest.raises(sim.InputError, match="share of rows"):
        schedules.Uncertain(share)
