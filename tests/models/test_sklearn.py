from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    Ridge,
    SGDClassifier,
    SGDRegressor,
)
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_info, threadpool_limits

import sim
from sim.learners import Sklearn
from sim.learners.models.encoding import MAX_CATEGORIES, Encoding
from sim.schedules import At, Periodic


def play(model, x, y, loss=None, **options):
    stream = sim.Stream.discrete(x, y)
    return sim.Scenario(stream, Sklearn(model, **options), Periodic(1), loss=loss).run(1)


@pytest.mark.parametrize(
    ("model", "window"),
    [
        (make_pipeline(StandardScaler(), Ridge()), 12),
        (DecisionTreeRegressor(random_state=0), 12),
        (make_pipeline(StandardScaler(), GaussianProcessRegressor()), 12),
        (SGDRegressor(random_state=0), 12),
        (SGDRegressor(random_state=0), None),
    ],
)
def test_error_equals_that_of_a_plain_loop(model, window):
    rng = np.random.default_rng(0)
    x, y, oracle, error = rng.normal(size=(40, 3)), rng.normal(size=40), clone(model), 0
    for k in range(5, 40, 5):
        if window:
            oracle.fit(x[:k][-window:], y[:k][-window:])
        else:
            oracle.partial_fit(x[k - 5 : k], y[k - 5 : k])
        error += ((oracle.predict(x[k : k + 5]) - y[k : k + 5]) ** 2).sum()
    run = play(model, x, y, "squared", window=window, retrain_every=5)
    assert (run.error, run.cold_start) == (pytest.approx(error, rel=1e-12), 5)


def test_an_incremental_model_learns_labels_that_appear_later():
    y = np.array([0, 0, 1, 0, 1, 2, 0, 1, 2, 3, 3, 2, 1, 0])
    x = np.eye(4)[y] * 5
    incremental, refitted = (play(MultinomialNB(), x, y, incremental=way) for way in (True, False))
    assert incremental.queries["mistaken"].to_numpy().nonzero()[0].tolist() == [0, 2, 5, 9]
    assert refitted.error == 4


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        SVC(),
        KNeighborsClassifier(5),
        LinearDiscriminantAnalysis(),
        make_pipeline(PCA(4), LogisticRegression()),
    ],
)
def test_the_commonest_label_stands_in_while_rows_are_too_few(model):
    y = np.array(["a", "b"] * 8)
    x = np.random.default_rng(0).normal(size=(16, 4)) + 50 * (y == "b")[:, None]
    run = play(model, x, y)
    assert run.pieces["prediction"][1] == "a"
    assert "one class" in run.deployments["note"][0]["stand_in"]
    assert run.error == run.cumulative_error(10)


@pytest.mark.parametrize("setting", [{"class_weight": "balanced"}, {"early_stopping": True}])
def test_a_model_whose_partial_fit_would_refuse_is_refitted(setting):
    run = play(SGDClassifier(**setting), [-5, 5] * 15, ["a", "b"] * 15)
    assert run.error == run.cumulative_error(20)


def test_a_gaussian_process_learns_its_history():
    history = sim.Stream.discrete([0.0, 1.0], [5.0, 7.0])
    run = play(GaussianProcessRegressor(), [1.0], [7.0], "absolute", history=history, frozen=True)
    assert run.error == pytest.approx(0, abs=1e-6)


def test_other_errors_of_a_model_come_through():
    with pytest.raises(ValueError, match="min_samples_leaf"):
        play(DecisionTreeClassifier(min_samples_leaf=-1), [1, 2], ["a", "b"])
    with pytest.raises(ValueError, match="infinity"):
        play(DecisionTreeClassifier(), [1, np.inf], ["a", "b"])
    with pytest.raises(ValueError, match="Negative values"):
        play(MultinomialNB(), [-1, 2], ["a", "b"])


@pytest.mark.parametrize("labels", [(20.5, 21.5), ("a", 1), (True, False)])
def test_any_labels_are_classes(labels):
    assert play(DecisionTreeClassifier(), [0, 1] * 5, list(labels) * 5).error == 2


def table(rows=60):
    rng = np.random.default_rng(0)
    colour = ["red"] * 5 + ["blue", "green", None, "red", "green"] * (rows // 5 - 1)
    size = np.where(np.arange(rows) % 4, rng.normal(size=rows), np.nan)
    frame = pd.DataFrame({"size": size, "colour": colour})
    return frame, (frame["colour"] == "green").to_numpy()


def by_column(text, numbers, **encoder):
    columns = make_column_transformer((OneHotEncoder(**encoder), text), (StandardScaler(), numbers))
    return make_pipeline(columns, LogisticRegression(C=100))


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        BernoulliNB(alpha=0.01),
        make_pipeline(StandardScaler(), LogisticRegression()),
        by_column(["colour"], ["size"]),
        by_column([1], make_column_selector(dtype_include="number")),
    ],
)
def test_categories_that_appear_late_and_missing_values(model):
    run = play(model, *table(), retrain_every=5)
    assert run.error == run.cumulative_error(20)


@pytest.mark.parametrize(
    ("model", "filled"),
    [
        (LinearRegression(), 4),
        (make_pipeline(SimpleImputer(strategy="median"), LinearRegression()), 2),
    ],
)
def test_a_gap_gets_the_mean_of_the_rows_learnt_unless_the_model_imputes(model, filled):
    history = sim.Stream.discrete([1.0, 2.0, 9.0], [1.0, 2.0, 9.0])
    run = play(model, [np.nan, 100.0], [0.0, 100.0], "absolute", history=history, frozen=True)
    assert run.error == pytest.approx(filled)


def test_a_model_that_takes_gaps_is_given_them():
    x, y = [1.0, 3.0, 2.0, np.nan] * 3, ["there", "there", "there", "gone"] * 3
    run = play(DecisionTreeClassifier(), x, y)
    assert run.error == run.cumulative_error(4)


def test_an_identifier_gets_a_bounded_number_of_columns():
    x = np.array([[f"id{i}", i] for i in range(500)], dtype=object)
    assert Encoding.blank(2).after(x).one_hot(x, fill=True).shape == (500, MAX_CATEGORIES + 1)


def test_a_fitted_model_stays_live_until_its_window_is_full():
    model = LogisticRegression().fit([[0], [10]], ["low", "high"])
    x, y = [0, 9, 2, 9, 1, 9], ["low", "high"] * 3
    with pytest.raises(sim.InputError, match="history"):
        play(model, x, y)
    run = play(model, x, y, window=4)
    assert (run.error, run.deployments["time"].tolist()) == (0, [4, 5])


def test_a_fitted_incremental_model_keeps_what_it_knew():
    model = MultinomialNB().fit(np.eye(3) * 9, ["a", "b", "c"])
    assert play(model, np.eye(3)[[0, 1, 0, 2]] * 9, ["a", "b", "a", "c"]).error == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frozen", [True, False])
def test_a_model_fitted_on_a_frame_gets_its_columns_by_name(frozen):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=["a", "b", "c"])
    y = x["c"] - 2 * x["a"]
    model = LinearRegression().fit(x[["c", "a"]], y)
    options = {"frozen": frozen, "retrain_every": 5, "window": 5}
    assert play(model, x, y, "absolute", **options).error == pytest.approx(0, abs=1e-12)
    unnamed = x[["c", "a"]].to_numpy()
    assert play(model, unnamed, y, "absolute", **options).error == pytest.approx(0, abs=1e-12)
    with pytest.raises(sim.InputError, match=r"\['c'\], which the stream lacks"):
        play(model, x[["a", "b"]], y, **options)


def test_a_fitted_pipeline_is_given_text_and_gaps_one_row_at_a_time():
    x, y = table()
    model = by_column(["colour"], ["size"], handle_unknown="ignore").fit(x.fillna({"size": 0}), y)
    run = play(model, x[:20], y[:20], frozen=True)
    assert (run.error, run.mistaken_queries) == (0, 0)


def test_refusals():
    with pytest.raises(sim.InputError, match="would never predict"):
        Sklearn(Ridge(), frozen=True)
    with pytest.raises(sim.InputError, match="BaseEstimator"):
        Sklearn(SimpleNamespace(fit=id, predict=id, get_params=dict))
    with pytest.raises(sim.InputError, match="partial_fit"):
        Sklearn(Ridge(), incremental=True)
    with pytest.raises(sim.InputError, match=r"is a regressor.*'a'"):
        play(Ridge(), [1], ["a"])
    fitted = Sklearn(Ridge().fit([[0, 1], [1, 0]], [0, 1]))
    with pytest.raises(sim.InputError, match="has 2 features, but the stream has 1"):
        sim.Scenario(sim.Stream.discrete([1], [1]), fitted, At([])).run()


def test_a_small_table_is_learnt_and_predicted_on_one_thread():
    threads = []

    class Watching(DecisionTreeClassifier):
        def fit(self, x, y):
            threads.extend(pool["num_threads"] for pool in threadpool_info())
            return super().fit(x, y)

        def predict(self, x):
            threads.extend(pool["num_threads"] for pool in threadpool_info())
            return super().predict(x)

    stream = sim.Stream.discrete([1, 9, 2], ["low", "high", "low"])
    with threadpool_limits(2):
        sim.Scenario(stream, Sklearn(Watching()), Periodic(1)).run(1)
        assert set(threads) == {1}
        assert {pool["num_threads"] for pool in threadpool_info()} == {2}
