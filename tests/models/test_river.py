import copy

import numpy as np
import pytest
import river
from river import (
    compose,
    datasets,
    evaluate,
    feature_extraction,
    forest,
    linear_model,
    metrics,
    naive_bayes,
    optim,
    preprocessing,
    tree,
)
from river.base import Classifier

import sim
from sim.learners import River
from sim.learners.models.river.arrays import KNOWN_RELEASE, array_steps
from sim.schedules import At, Periodic


def scaled(model):
    return preprocessing.StandardScaler() | model


def as_stream(dataset):
    x, y = zip(*dataset, strict=True)
    return sim.Stream.discrete([list(row.values()) for row in x], y, feature_names=list(x[0]))


def play(model, x, y, names=None, **settings):
    stream = sim.Stream.discrete(x, y, feature_names=names)
    return sim.Scenario(stream, River(model), Periodic(1), **settings).run(1)


@pytest.mark.parametrize("delay", [1, 2, 25])
@pytest.mark.parametrize(
    "model", [scaled(linear_model.LogisticRegression()), linear_model.PAClassifier()], ids=str
)
def test_mistakes_equal_rivers_progressive_validation(model, delay):
    theirs = evaluate.progressive_val_score(
        datasets.Phishing(), model.clone(), metrics.Accuracy(), delay=delay
    )
    stream = as_stream(datasets.Phishing())
    run = sim.Scenario(stream, River(model), Periodic(1), label_delay=delay).run(1)
    assert theirs.cm.total_weight == run.scored_time == 1250
    assert run.error == theirs.cm.total_weight - theirs.cm.total_true_positives


@pytest.mark.parametrize("delay", [1, 10])
def test_absolute_error_equals_rivers_progressive_validation(delay):
    model, data = scaled(linear_model.LinearRegression()), datasets.TrumpApproval()
    theirs = evaluate.progressive_val_score(data, model.clone(), metrics.MAE(), delay=delay)
    ours = sim.Scenario(as_stream(data), River(model), Periodic(1), latency=delay, loss="absolute")
    assert ours.run(1).error_rate == pytest.approx(theirs.get(), rel=1e-12)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (tree.HoeffdingTreeClassifier(grace_period=5, delta=0.3), 4),
        (tree.HoeffdingTreeClassifier(grace_period=5, delta=0.3, leaf_prediction="mc"), 3),
        (tree.HoeffdingTreeRegressor(grace_period=15, delta=0.3), 4),
        (scaled(tree.HoeffdingTreeClassifier(leaf_prediction="nb")), 2),
        (forest.ARFClassifier(3, grace_period=5, delta=0.3, seed=0), 4),
        (scaled(linear_model.LogisticRegression()), 2),
        (linear_model.Perceptron(), 2),
        (naive_bayes.GaussianNB(), 4),
        (scaled(naive_bayes.GaussianNB()), 2),
        (linear_model.LinearRegression(loss=optim.losses.Poisson()), 4),
    ],
    ids=str,
)
def test_array_copies_predict_as_river_does(model, classes, seed):
    rng, model = np.random.default_rng(seed), model.clone()
    x = rng.normal(size=(120, 4)).round(seed)
    y = ((x[:, 0] > 0) + 2 * (x[:, 1] > 0)) % classes
    x[:, 3], x[rng.random(x.shape) < 0.2], x[0] = 5, np.nan, [np.nan, 1, 1, 5]
    rows = [{i: value for i, value in enumerate(row) if value == value} for row in x.tolist()]
    asked = np.vstack([x[:30], 300 * x[:10] if hasattr(model, "predict_proba_one") else x[:10]])
    compared = 0
    for row, label in zip(rows, y.tolist(), strict=True):
        model.learn_one(row, label)
        if (steps := array_steps(model, range(4))) is None:
            continue
        compared += 1
        ours = asked
        for step in steps:
            ours = step(ours)
        theirs = [
            model.predict_one({i: value for i, value in enumerate(each) if value == value})
            for each in asked.tolist()
        ]
        np.testing.assert_allclose(ours.astype(float), theirs, rtol=1e-12)
    assert compared > 100 or not river.__version__.startswith(KNOWN_RELEASE)


@pytest.mark.parametrize(
    "model",
    [
        tree.HoeffdingTreeRegressor(grace_period=10),
        tree.HoeffdingAdaptiveTreeRegressor(grace_period=10, seed=0),
        forest.ARFRegressor(2, grace_period=10, seed=0),
        forest.OXTRegressor(2, grace_period=10, seed=0),
    ],
    ids=str,
)
def test_copies_of_regression_trees_predict_as_the_originals_do(model):
    x = np.random.default_rng(0).normal(size=(150, 2))
    y, oracle, error = np.where(x[:, 0] > 0, 9.0, 1.0), model.clone(), 0
    for row, label in zip(x.tolist(), y.tolist(), strict=True):
        error += abs(oracle.predict_one(dict(enumerate(row))) - label)
        oracle.learn_one(dict(enumerate(row)), label)
    assert play(model, x, y, loss="absolute").error == pytest.approx(error, rel=1e-12)


@pytest.mark.parametrize("latency", [0, lambda rng: 0.0], ids=["in place", "copied"])
def test_a_model_that_keeps_addresses_predicts_as_in_rivers_loop(latency):
    x = np.random.default_rng(0).random((30, 2))
    model = feature_extraction.RandomTreesEmbedding(3, 3, seed=1) | logistic()
    oracle, mistakes = model.clone(), 0
    for row in map(dict, map(enumerate, x.tolist())):
        mistakes += oracle.predict_one(row) != (row[0] > 0.5)
        oracle.learn_one(row, row[0] > 0.5)
    assert play(model, x, x[:, 0] > 0.5, latency=latency).error == mistakes


def test_a_subclass_predicts_in_its_own_way():
    class Contrary(linear_model.LogisticRegression):
        def predict_one(self, x):
            return not super().predict_one(x)

    x, y = [1, -1] * 10, [1, 0] * 10
    assert play(Contrary(), x, y).error == 20 - play(linear_model.LogisticRegression(), x, y).error


@pytest.mark.parametrize(
    ("x", "names", "row"),
    [
        ([2.5], None, {0: 2.5}),
        (["red"], None, {0: "red"}),
        ([[1.0, np.nan, 3.0]], None, {0: 1.0, 2: 3.0}),
        ([[1.0, None, "red"]], ["a", "b", "c"], {"a": 1.0, "c": "red"}),
    ],
)
def test_the_form_of_a_row(x, names, row):
    learnt = []

    class Spy(Classifier):
        def learn_one(self, x, y):
            learnt.append((x, y))

        def predict_one(self, x):
            return "yes" if x == row else "no"

    assert play(Spy(), x * 3, ["yes"] * 3, names).error == 0
    assert learnt == [(row, "yes")] * 2


def test_none_is_wrong_under_zero_one_loss_and_unscored_under_others():
    model = naive_bayes.GaussianNB()
    assert play(model, [1, 2, 3], [7, 7, 7]).error == 1
    run = play(model, [1, 2, 3], [7, 7, 7], loss="absolute")
    assert (run.error, run.scored_time, run.cold_start) == (0, 2, 1)


def test_a_trained_model_is_the_first_predictor_and_keeps_its_training_under_a_window():
    model = forest.ARFClassifier(3)
    for _ in range(20):
        model.learn_one({0: 0.0}, "low")
        model.learn_one({0: 9.0}, "high")
    stream = sim.Stream.discrete([0.0, 9.0] * 3, ["low", "high"] * 3)
    assert sim.Scenario(stream, River(model), At([])).run(1).error == 0
    assert sim.Scenario(stream, River(model, window=1), Periodic(1)).run(1).error == 0


@pytest.mark.parametrize("labels", [("off", "on"), (-1, 1), (1, 2), (2, 1), (0.0, 1.0)])
def test_a_binary_classifier_takes_any_two_labels(labels):
    run = play(linear_model.LogisticRegression(), [-5, 5] * 10, labels * 10)
    assert run.cumulative_error(20) == run.cumulative_error(2)


def test_a_binary_classifier_refuses_a_third_label():
    with pytest.raises(sim.InputError, match=r"'c' is a third.*OneVsRest"):
        play(scaled(linear_model.LogisticRegression()), [1, 2, 3, 4], list("abcc"))


def logistic():
    return linear_model.LogisticRegression(optim.SGD(0.5))


@pytest.mark.parametrize(
    "model",
    [
        scaled(logistic()),
        tree.HoeffdingTreeClassifier(grace_period=20),
        compose.Select("colour") | preprocessing.OneHotEncoder() | logistic(),
        compose.FuncTransformer(lambda x: {"a": x["size"], "b": x["colour"] == "green"})
        | scaled(logistic()),
    ],
    ids=str,
)
def test_categories_that_appear_late_and_missing_values(model):
    rng = np.random.default_rng(0)
    colours = ["red"] * 10 + rng.choice(["red", "green", "blue", None], 190).tolist()
    x = [[np.nan if i % 4 == 0 else rng.normal(), colour] for i, colour in enumerate(colours)]
    run = play(model, x, [colour == "green" for colour in colours], ["size", "colour"])
    assert run.error - run.cumulative_error(100) <= 2  # ignoring the colour costs about 25


@pytest.mark.parametrize(
    "model",
    [scaled(logistic()), naive_bayes.GaussianNB(), tree.HoeffdingTreeClassifier(5)],
    ids=str,
)
def test_categories_are_scored_by_array_as_they_are_by_row(model, monkeypatch):
    rng = np.random.default_rng(0)
    colours = ["red"] * 5 + rng.choice(["red", "green", "blue", None], 75).tolist()
    x = [[np.nan if i % 4 == 1 else rng.normal(), colour] for i, colour in enumerate(colours)]
    y = [(colour == "green") ^ (size > 1) for size, colour in x]
    by_array = play(model, x, y).queries["loss"].tolist()
    monkeypatch.setattr("sim.learners.models.river.live.array_steps", lambda *_: None)
    assert by_array == play(model, x, y).queries["loss"].tolist()


def test_a_pipelines_own_imputer_is_given_the_gaps():
    model = preprocessing.StatImputer(("a", 10.0)) | linear_model.LinearRegression()
    x, y = [[1.0], [3.0], [np.nan], [np.nan]], [1.0, 3.0, 3.0, 3.0]
    oracle, error = copy.deepcopy(model), 0
    for value, label in zip([1.0, 3.0, None, None], y, strict=True):
        error += abs(oracle.predict_one({"a": value}) - label)
        oracle.learn_one({"a": value}, label)
    assert play(model, x, y, ["a"], loss="absolute").error == pytest.approx(error)


def test_a_models_own_error_comes_through_with_its_time():
    class Broken(Classifier):
        def learn_one(self, x, y):
            if y == "b":
                raise ValueError("boom")

        def predict_one(self, x):
            return None

    with pytest.raises(ValueError, match=r"(?s)boom.*Broken at simulated time 1"):
        play(Broken(), [1, 2, 3], list("abb"))
