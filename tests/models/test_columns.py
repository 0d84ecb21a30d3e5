"""A model gets the columns, names and types that it would from the user's own frame."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from river import compose, forest, linear_model, naive_bayes, neighbors, preprocessing, tree
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from xgboost import XGBClassifier

import sim
from sim.learners import River, Sklearn

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "room temp": np.where(RNG.random(120) < 0.1, np.nan, RNG.normal(size=120)),
        "colour": pd.Categorical(
            RNG.choice(["red", "green", "blue"], 120), ["red", "green", "blue"]
        ),
        "floor": pd.Categorical(RNG.choice([7, 2, 4], 120)),
        "count": RNG.integers(3, size=120),
    }
)
Y = ((FRAME["colour"] == "green") ^ (FRAME["floor"] == 4) ^ (FRAME["count"] == 1)).to_numpy() * 1


def light():
    return LGBMClassifier(n_estimators=5, verbose=-1, min_child_samples=2, n_jobs=1)


def boost(**settings):
    return XGBClassifier(n_estimators=5, n_jobs=1, **settings)


def by_type(kind):
    picked = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include=kind)))
    return make_pipeline(picked, LogisticRegression())


def as_log(x, y, **options):
    rows = pd.concat([x.assign(y=y), x.assign(y=y)[-1:]]).assign(t=range(len(x) + 1))
    return sim.read_stream(rows, time="t", label="y", **{"features": [*x], "by": "none"} | options)


def predicted(learner, stream):
    pieces = sim.Scenario(stream, learner).run(1).recording.pieces
    return pieces["prediction"][pieces["start"].searchsorted(stream.starts, "right") - 1].tolist()


@pytest.mark.parametrize("read", [sim.Stream.discrete, as_log])
@pytest.mark.parametrize(
    "model",
    [
        light(),
        boost(enable_categorical=True),
        HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=2),
        HistGradientBoostingClassifier(max_iter=3, monotonic_cst={"count": 1}),
        by_type("category"),
        by_type("int64"),
        make_pipeline(FunctionTransformer(lambda x: x[["count"]] % 2), LogisticRegression()),
    ],
)
def test_predictions_equal_those_on_the_users_own_frame(model, read):
    own = clone(model).fit(FRAME[:80], Y[:80])
    past, stream = read(FRAME[:80], Y[:80]), read(FRAME[80:], Y[80:])
    expected = own.predict(FRAME[80:]).tolist()
    assert predicted(Sklearn(own, frozen=True), stream) == expected
    assert predicted(Sklearn(model, history=past, frozen=True), stream) == expected


@pytest.mark.parametrize("model", [light(), boost(enable_categorical=True)])
def test_a_booster_takes_text_trained_or_not(model):
    text, y = FRAME[["colour"]].astype(str), (FRAME["colour"] == "green").to_numpy() * 1
    stream = sim.Stream.discrete(text, y)
    trained = clone(model).fit(FRAME[["colour"]], y)
    assert (
        predicted(Sklearn(trained, frozen=True), stream)
        == trained.predict(FRAME[["colour"]]).tolist()
    )
    assert predicted(Sklearn(model, history=stream, frozen=True), stream) == y.tolist()


@pytest.mark.parametrize("model", [light(), boost()])
def test_a_booster_takes_an_array_if_it_was_trained_on_one_or_refuses_the_names(model):
    x, y = np.arange(40.0)[:, None] // 20, np.arange(40) // 20
    stream = sim.Stream.discrete(x, y, feature_names=["temp [°C]"])
    assert predicted(Sklearn(clone(model).fit(x, y), frozen=True), stream) == y.tolist()
    assert predicted(Sklearn(model, history=stream, frozen=True), stream) == y.tolist()


def test_a_historys_own_categories_are_kept():
    past = sim.Stream.discrete(pd.DataFrame({"c": pd.Categorical([*"abc", None])}), [1, 1, 1, 0])
    stream = sim.Stream.discrete(pd.DataFrame({"c": pd.Categorical(["b", None])}), [1, 0])
    model = make_pipeline(OneHotEncoder(), LogisticRegression(C=100))
    assert predicted(Sklearn(model, history=past, frozen=True), stream) == [1, 0]


def trained(model, rows, labels):
    model = model.clone()
    for row, label in zip(rows, labels, strict=True):
        model.learn_one(row, label)
    return model, [model.predict_one(row) for row in rows]


@pytest.mark.parametrize(
    "model",
    [
        preprocessing.StandardScaler() | linear_model.LogisticRegression(),
        compose.Select("Light") | linear_model.Perceptron(),
        naive_bayes.GaussianNB(),
        tree.HoeffdingTreeClassifier(),
        forest.ARFClassifier(2, seed=0),
        neighbors.KNNClassifier(),
        linear_model.SoftmaxRegression(),
    ],
    ids=str,
)
def test_a_trained_river_model_gets_the_names_that_it_knows(model):
    x = RNG.normal(size=(30, 1))
    model, expected = trained(
        model, [{"Light": v} for v in x[:, 0].tolist()], (x[:, 0] > 0).tolist()
    )

    def run(names):
        return predicted(
            River(model, frozen=True), sim.Stream.discrete(x, expected, feature_names=names)
        )

    assert run(["light"]) == expected
    for names in ["lux"], None:
        with pytest.raises(sim.InputError, match=r"\['Light'\], which the stream lacks"):
            run(names)


def test_river_gets_whole_numbers_as_the_frame_holds_them():
    x = FRAME[["floor", "count"]].assign(on=FRAME["count"] > 1)
    model = preprocessing.OneHotEncoder() | naive_bayes.BernoulliNB()
    model, expected = trained(model, x.to_dict("records"), (x["floor"] == 4).tolist())
    assert predicted(River(model, frozen=True), as_log(x, expected)) == expected
    assert len(set(expected)) == 2


def test_a_log_keeps_the_types_of_its_features(tmp_path):
    frame = pd.DataFrame(
        {
            "gear": pd.Categorical(["2", "1", "2"], ["2", "1", "0"]),
            "floor": pd.Categorical([7, 3, 3]),
            "word": ["a", "b", "a"],
            "count": [1, 2, 3],
            "size": pd.array([0.5, 1, 2], "float32"),
            "on": [True, False, True],
        }
    )
    rows, columns = frame.assign(t=range(3), y=0), {"time": "t", "label": "y", "features": [*frame]}
    log = sim.read_stream(rows, **columns)
    assert log.feature_types == tuple(frame.dtypes)
    assert log.x[0].tolist() == ["2", 7, "a", 1, 0.5, True]
    rows.to_csv(path := tmp_path / "log.csv", index=False)
    assert sim.read_stream(path, **columns).feature_types == (*pd.read_csv(path).dtypes[:-2],)
