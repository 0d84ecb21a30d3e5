import numpy as np
import pandas as pd
import pytest
from river import drift, linear_model, naive_bayes
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

import sim
from sim.learners import River, Sklearn, adapt, named
from sim.schedules import At, Periodic

X = np.random.default_rng(0).normal(size=(105, 1))
SIGNS = sim.Stream(np.arange(105), X, X[:, 0] > 0, 105)
classifiers = pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(), naive_bayes.GaussianNB()], ids=["sklearn", "river"]
)


class ThirdMistake:
    total, drift_detected = 0, False

    def update(self, loss):
        self.total += loss
        self.drift_detected = self.total == 3


@classifiers
@pytest.mark.parametrize("when_busy", ["batch", "queue"])
def test_collecting_is_free(model, when_busy):
    learner = adapt(model, retrain_every=10)
    run = sim.Scenario(SIGNS, learner, Periodic(1), cost=4, when_busy=when_busy).run(1)
    assert run.compute_time == 40
    assert run.deployments["time"].tolist() == list(range(13, 105, 10))


@classifiers
def test_a_duration_refits_at_its_multiples_if_there_are_new_labels(model):
    learner = adapt(model, retrain_every="20s")
    run = sim.Scenario(SIGNS, learner, At([1, 2, 30, 85]), cost=4).run(1)
    assert (run.compute_time, run.deployments["time"].tolist()) == (12, [24, 44, 104])


@classifiers
@pytest.mark.parametrize(("every", "times"), [(1, [3, 6, 9]), (4, [4, 8]), ("5s", [5.5, 10.5])])
def test_a_detector_gets_each_loss_and_restarts_at_each_refit(model, every, times):
    history = sim.Stream.discrete([0, 1], [-1, -2])
    never_repeats = sim.Stream(np.arange(11), np.arange(11), np.arange(11), 11)
    learner = adapt(model, history, retrain_when=ThirdMistake(), retrain_every=every)
    run = sim.Scenario(never_repeats, learner, At(np.arange(11) + 0.5), cost=0.5).run(1)
    assert run.deployments["time"].tolist() == times
    assert run.compute_time == len(times) / 2


@pytest.mark.parametrize("name", ["tree", "hoeffding-tree"])
def test_an_untrained_model_also_learns_whenever_its_labels_double(name):
    learner = named(name, regression=False, retrain_when=drift.ADWIN())
    run = sim.Scenario(sim.Stream.discrete([0, 1] * 10, list("ab" * 10)), learner, Periodic(1)).run(
        1
    )
    assert run.deployments["time"].tolist() == [1, 2, 4, 8, 16]


@pytest.mark.parametrize("detector", [drift.ADWIN, "adwin", drift.binary.DDM()])
def test_an_unusable_detector_is_refused(detector):
    with pytest.raises(sim.InputError, match="retrain_when"):
        Sklearn(DummyRegressor(), retrain_when=detector)


@classifiers
def test_a_model_is_not_scored_on_the_row_that_it_has_just_learnt(model):
    def error(stream):
        return sim.Scenario(stream, adapt(model), Periodic(1)).run(1).error

    flips = np.random.default_rng(1).integers(2, size=105)
    log = sim.Stream(np.arange(105), X, flips, 105)
    log.regular_rows = True
    assert error(log) == error(sim.Stream.discrete(X, flips)) > 40


def test_a_watcher_sees_the_confidence_of_the_model_as_it_learns():
    seen, oracle, expected = [], linear_model.LogisticRegression(), []

    class Watcher:
        def watch(self, row, rng):
            seen.append(row.confidence)
            return row.time % 3 == 0

    sim.Scenario(sim.Stream.discrete(X, SIGNS.y), River(oracle), Watcher()).run(1)
    for at, ((value,), label) in enumerate(zip(X.tolist(), SIGNS.y.tolist(), strict=True)):
        expected.append(max(oracle.predict_proba_one({0: value}).values()))
        if at % 3 == 0:
            oracle.learn_one({0: value}, label)
    assert seen == expected


def test_confidence_is_the_top_class_probability():
    def first(learner):
        return learner.start(np.random.default_rng(0))

    batch, online = LogisticRegression().fit(X, SIGNS.y), linear_model.LogisticRegression()
    for (value,), label in zip(X.tolist(), SIGNS.y.tolist(), strict=True):
        online.learn_one({0: value}, label)
    for learner, logits in (
        (Sklearn(batch, frozen=True), batch.decision_function(X)),
        (River(online, frozen=True), X[:, 0] * online.weights[0] + online.intercept),
    ):
        assert first(learner).rule.confidence(X) == pytest.approx(1 / (1 + np.exp(-abs(logits))))
    for model in RidgeClassifier(), linear_model.LinearRegression():
        with pytest.raises(sim.InputError, match="no class probabilities"):
            first(adapt(model, SIGNS, frozen=True)).rule.confidence(X)


def test_on_seouls_bikes_no_retraining_beats_never(real_logs):
    table = pd.read_csv(real_logs / "SeoulBikeData.csv", encoding="latin1")
    x, y = table.iloc[:, 2:11].to_numpy(), (table["Rented Bike Count"] >= 500).tolist()
    june, hours = 4368, 4392
    past = sim.Stream(3600 * np.arange(336), x[june - 336 : june], y[june - 336 : june], "336h")

    def percent(idle_days=0, **options):
        """Error plus 2.4 hours for each refit. Unlabelled days in front shift the refits."""
        idle = 24 * idle_days
        starts, labels = 3600 * np.arange(idle + hours), [None] * idle + y[june:]
        stream = sim.Stream(starts, x[june - idle :], labels, 3600 * len(starts))
        model = DecisionTreeClassifier(max_depth=4, min_samples_leaf=5, random_state=0)
        learner = Sklearn(model, window=336, history=past, **options)
        stream.regular_rows = True
        run = sim.Scenario(stream, learner, At(starts + 1800)).run(1)
        return 100 * (run.error / 3600 + 2.4 * len(run.deployments)) / hours

    assert [
        percent(frozen=True),
        np.mean([percent(days, retrain_every="8d") for days in range(8)]),
        percent(retrain_every="1d", retrain_when=drift.ADWIN()),
        percent(retrain_every="1d", retrain_when=drift.binary.DDM()),
    ] == pytest.approx([15.62, 19.64, 23.75, 17.77], abs=0.005)
