"""What holds for both adapters."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from river import base, dummy, ensemble, forest, linear_model, preprocessing, tree
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sim
from sim.learners import River, Sklearn
from sim.schedules import At, Periodic


class Mean(base.Regressor):
    total = count = 0

    def learn_one(self, x, y):
        self.total, self.count = self.total + y, self.count + 1

    def predict_one(self, x):
        return self.total / self.count if self.count else None


def river_mean(**options):
    return River(Mean(), **options)


def sklearn_mean(**options):
    return Sklearn(DummyRegressor(), **options)


means = pytest.mark.parametrize("mean", [river_mean, sklearn_mean])
COUNTING = sim.Stream.discrete(None, np.arange(8.0))


def predictions(learner, stream=COUNTING, **settings):
    run = sim.Scenario(stream, learner, Periodic(1), loss="absolute", **settings).run(1)
    pieces = run.recording.pieces
    live = pieces["prediction"][pieces["start"].searchsorted(stream.starts, "right") - 1]
    return live.tolist()


@means
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [None, 0, 0.5, 1, 1.5, 2, 2.5, 3]),
        ({"retrain_every": 3}, [None, None, None, 1, 1, 1, 2.5, 2.5]),
        ({"window": 2}, [None, 0, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5]),
        ({"window": "2s"}, [None, 0, 0.5, 1, 2, 3, 4, 5]),
        ({"window": 2, "retrain_every": 3}, [None, None, None, 1.5, 1.5, 1.5, 4.5, 4.5]),
    ],
)
def test_the_rows_learnt_from(mean, options, expected):
    assert predictions(mean(**options)) == expected


@means
def test_a_history_is_learnt_whole_and_then_leaves_the_window(mean):
    history = sim.Stream.discrete(None, [30, None, 6, 12, 12])
    assert predictions(mean(history=history))[:2] == [15, 12]
    assert predictions(mean(history=history, window=3))[:4] == pytest.approx([15, 8, 13 / 3, 1])
    assert predictions(mean(history=history, window="1s"))[:3] == [15, 6, 0.5]


@means
def test_a_window_holds_the_labels_taken_last_not_those_that_arrive_last(mean):
    assert predictions(mean(window=1), label_delay=[3, 0, 9, 9, 9, 9, 9, 9])[2:] == [1] * 6


@means
def test_a_window_ends_at_the_newest_label_however_late_it_arrives(mean):
    assert predictions(mean(window="1s"), label_delay=2) == [None, None, 0, 0.5, 1.5, 2.5, 3.5, 4.5]


@means
def test_a_frozen_model_needs_no_schedule_and_learns_nothing(mean):
    learner = mean(history=sim.Stream.discrete(None, [10.0]), frozen=True)
    run = sim.Scenario(COUNTING, learner, loss="absolute").run(1)
    assert (run.query_count, run.error) == (0, 80 - 28)
    assert predictions(learner) == [10] * 8
    with pytest.raises(sim.InputError, match="give the Scenario a schedule"):
        sim.Scenario(COUNTING, mean())


@pytest.mark.parametrize(
    ("learner", "rows"),
    [
        (river_mean(retrain_every=3), 3 + 3),
        (river_mean(retrain_every=3, window=5), 3 + 5),
        (sklearn_mean(retrain_every=3), 3 + 6),
        (sklearn_mean(history=COUNTING, frozen=True), 0),
    ],
)
def test_operations_are_the_rows_learnt_from(learner, rows):
    cost = sim.costs.PerOperation(1 / 64)
    assert sim.Scenario(COUNTING, learner, Periodic(1), cost=cost).run(1).compute_time == rows / 64


@means
@pytest.mark.parametrize("stage", ["label_delay", "latency"])
@pytest.mark.parametrize("delay", [1, 2.5, 4])
def test_the_live_predictor_never_sees_a_label_early(mean, stage, delay):
    # The mean of the labels 0 to k is k / 2, so each prediction tells the newest label behind it.
    newest = [np.floor(now - delay) for now in range(8)]
    assert predictions(mean(), **{stage: delay}) == [k / 2 if k >= 0 else None for k in newest]


def noisy(rounds=60):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rounds, 3))
    return sim.Stream.discrete(x, (x[:, 0] + rng.normal(size=rounds) > 0).astype(int))


MAKERS = [
    lambda: River(tree.HoeffdingTreeClassifier()),
    lambda: River(linear_model.LogisticRegression()),
    lambda: River(forest.AMFClassifier(2)),
    lambda: Sklearn(SGDClassifier()),
    lambda: Sklearn(DecisionTreeClassifier()),
]


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("settings", [{"latency": 5}, {"cost": 0.5, "latency": 4}])
def test_a_model_learns_in_place_as_it_does_with_a_copy_for_each_deployment(make, settings):
    def losses(**changes):
        run = sim.Scenario(noisy(), make(), Periodic(2), **settings | changes).run(1)
        return run.pieces.to_dict("list")

    assert losses() == losses(latency=lambda rng: settings["latency"])


@pytest.mark.parametrize("make", MAKERS)
def test_neither_running_nor_recording_changes_anything(make):
    learner = make()
    before = pickle.dumps(learner.model)
    scenario = sim.Scenario(noisy(), learner, Periodic(3), latency=2)
    assert scenario.run(1).error == scenario.run(1, record=False).error
    assert pickle.dumps(learner.model) == before


@pytest.mark.parametrize(
    "learner",
    [River(dummy.NoChangeClassifier()), Sklearn(DecisionTreeClassifier(), window=1)],
)
def test_the_old_model_stays_live_until_the_latency_ends(learner):
    stream = sim.Stream([0, 10], None, ["A", "B"], horizon=30)
    assert sim.Scenario(stream, learner, At([0, 10]), latency=3).run().error == 6
    assert sim.Scenario(stream, learner, At([0, 10]), latency=[15, 1]).run().error == 11


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: River(forest.ARFClassifier(2, seed=seed)),
        lambda seed: River(ensemble.BaggingClassifier(tree.HoeffdingTreeClassifier(), 2, seed)),
        lambda seed: Sklearn(
            make_pipeline(StandardScaler(), ExtraTreesClassifier(1, random_state=seed)),
            retrain_every=15,
        ),
    ],
)
def test_an_unseeded_model_follows_the_runs_seed_and_a_seeded_one_its_own(make):
    def losses(own, seed):
        return sim.Scenario(noisy(), make(own), Periodic(1)).run(seed).queries["loss"].tolist()

    assert losses(None, 1) == losses(None, 1) != losses(None, 2)
    assert losses(7, 1) == losses(7, 2)


@pytest.mark.parametrize("make", MAKERS)
def test_a_history_is_matched_to_the_stream_by_feature_name(make):
    x, y = noisy().x, noisy().y

    def error(columns, names):
        history = sim.Stream.discrete(x[:, columns], y, feature_names=names)
        learner = sim.learners.adapt(make().model, history, frozen=True)
        return sim.Scenario(sim.Stream.discrete(x, y, feature_names="abc"), learner).run(1).error

    assert error([2, 0, 1], "cab") == error([0, 1, 2], "abc")
    with pytest.raises(sim.InputError, match=r"\['c'\], which the history lacks"):
        error([0, 1], "ab")
    narrow = sim.learners.adapt(make().model, sim.Stream.discrete(x[:, 0], y), frozen=True)
    with pytest.raises(sim.InputError, match="has 1 features, but the stream has 3"):
        sim.Scenario(noisy(), narrow).run()


@means
@pytest.mark.parametrize(
    "options",
    [{"window": 0}, {"window": 2.5}, {"window": "7"}, {"retrain_every": 0}, {"history": "a.csv"}],
)
def test_a_bad_option_is_named(mean, options):
    with pytest.raises(sim.InputError, match=next(iter(options))):
        mean(**options)


@pytest.mark.parametrize(
    ("adapter", "model", "message"),
    [
        (River, DecisionTreeClassifier(), "learn_one.*got DecisionTreeClassifier"),
        (Sklearn, tree.HoeffdingTreeClassifier(), "fit and predict; got HoeffdingTreeClassifier"),
        (Sklearn, make_pipeline(StandardScaler()), "fit and predict"),
        (River, tree.HoeffdingTreeClassifier, "Make one"),
        (Sklearn, DecisionTreeClassifier, "Make one"),
        (sim.learners.adapt, "tree", "got str"),
    ],
)
def test_the_wrong_kind_of_model_is_refused(adapter, model, message):
    with pytest.raises(sim.InputError, match=message):
        adapter(model)


@pytest.mark.parametrize("options", [{"window": 5}, {"retrain_every": "auto"}])
def test_a_river_model_that_does_not_learn_in_place_deploys_models_of_their_own(options):
    learner = River(linear_model.LogisticRegression(), **options)
    assert "a predictor never changes after it is deployed" in sim.check(learner)


def test_a_result_names_the_model():
    for learner, name in (
        (Sklearn(make_pipeline(StandardScaler(), SGDClassifier())), "SGDClassifier"),
        (River(preprocessing.StandardScaler() | linear_model.Perceptron()), "Perceptron"),
    ):
        assert str(sim.Scenario(noisy(), learner, Periodic(20)).run(1)).startswith(f"{name} was")


def test_neither_library_is_imported_with_the_package():
    code = "import sim, sys; print({'river', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
