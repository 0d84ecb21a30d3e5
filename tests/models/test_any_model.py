import pandas as pd
import pytest
from river import linear_model
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest, StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import (
    KNeighborsClassifier,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import NuSVC
from xgboost import XGBClassifier

import sim
from sim.learners import Sklearn


@pytest.mark.parametrize("labels", [("on", "off"), (3, 7), (0.5, "a")])
@pytest.mark.parametrize(
    "model",
    [
        XGBClassifier(n_estimators=3, n_jobs=1),
        StackingClassifier([("a", LogisticRegression())]),
        OneVsRestClassifier(SGDClassifier(class_weight="balanced")),
    ],
)
def test_any_labels_are_learnt(model, labels):
    stream = sim.Stream.discrete([-5, 5] * 15, list(labels) * 15)
    run = sim.Scenario(stream, Sklearn(model, retrain_every=20), sim.schedules.Periodic(1)).run(1)
    assert run.error == run.cold_start == 20


def test_columns_are_matched_past_a_passthrough_and_in_any_spelling():
    x = pd.DataFrame({"room temp": [-5, 5, -5, 5], "b": [5, -5, 5, -5]})
    y = [0, 1, 0, 1]
    model = make_pipeline("passthrough", LogisticRegression()).fit(x[["b", "room temp"]], y)
    stream = sim.Stream.discrete(x, y, feature_names=["Room_Temp", "b"])
    assert sim.Scenario(stream, Sklearn(model, frozen=True)).run(1).error == 0


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (Sklearn(make_pipeline(PCA(5), LogisticRegression())), "n_components"),
        (Sklearn(LogisticRegression(), window=1), "The labels are all of one class"),
    ],
)
def test_a_model_that_can_never_be_fitted_is_refused(learner, reason):
    stream = sim.Stream.discrete(range(8), [0, 1] * 4)
    with pytest.raises(sim.InputError, match=f"never be fitted: {reason}"):
        sim.Scenario(stream, learner, sim.schedules.Periodic(1)).run(1)


@pytest.mark.parametrize(
    ("model", "every"), [(LogisticRegression(), 2), (KNeighborsClassifier(), 3)]
)
def test_a_run_whose_labels_were_too_few_says_that_the_model_was_not_fitted(model, every):
    stream = sim.Stream.discrete(range(8), [0, 1] * 4)
    with pytest.warns(match="was never fitted"):
        run = sim.Scenario(stream, Sklearn(model), sim.schedules.Periodic(every)).run(1)
    assert run.error == 1 + 4


@pytest.mark.parametrize("labels", [("off", "on"), (3, 7)])
def test_a_model_that_was_trained_on_codes_is_refused(labels):
    online = linear_model.LogisticRegression()
    online.learn_one({0: 5}, 1)
    for model in XGBClassifier(n_estimators=1, n_jobs=1).fit([[-5], [5]], [0, 1]), online:
        learner = sim.learners.adapt(model, frozen=True)
        sim.Scenario(sim.Stream.discrete([-5, 5], [0, 1]), learner)
        with pytest.raises(sim.InputError, match="was trained on the classes"):
            sim.Scenario(sim.Stream.discrete([-5, 5], labels), learner)


@pytest.mark.parametrize("pair", [("Fire", "clear"), ("fier", "clear"), (1, 0)])
def test_a_mistaken_cost_key_is_refused_and_an_unmet_class_is_not(pair):
    labels = {"fire", "clear"}
    sim.losses.CostMatrix({("smoke", "flood"): 9}).check_labels(labels)
    sim.losses.CostMatrix({(2, 3): 9}).check_labels({0, 1})
    with pytest.raises(sim.InputError, match=str(pair[0])):
        sim.losses.CostMatrix({pair: 9}).check_labels(labels)


def test_a_frozen_model_that_was_trained_on_codes_is_refused_on_a_log_of_words():
    rows = pd.DataFrame({"time": range(40), "x": [-5, 5] * 20, "state": ["off", "on"] * 20})
    rows.loc[7, "state"] = None
    log = sim.read_stream(rows, time="time", label="state", features="x")
    model = LogisticRegression().fit(rows[["x"]], [0, 1] * 20)
    with pytest.raises(sim.InputError, match=r"trained on the classes \[0, 1\].*'off', 'on'"):
        sim.Scenario(log, Sklearn(model, frozen=True))


@pytest.mark.filterwarnings("ignore:One or more samples have no neighbors")
def test_a_row_with_no_neighbour_gets_the_commonest_label_or_the_mean():
    stream, schedule = sim.Stream.discrete([0, 10, 20, 30], [1, 1, 4, 1]), sim.schedules.Periodic(1)
    classifier = Sklearn(RadiusNeighborsClassifier(), retrain_every=3)
    assert sim.Scenario(stream, classifier, schedule).run(1).error == 3 + 0
    regressor = Sklearn(RadiusNeighborsRegressor(), retrain_every=3)
    assert sim.Scenario(stream, regressor, schedule, loss="absolute").run(1).error == 2 - 1


def test_nu_svc_gets_past_early_fits_that_have_no_solution():
    labels = [0, 0, 0, 1] + [1, 0] * 8
    stream = sim.Stream.discrete([5 * label + at / 50 for at, label in enumerate(labels)], labels)
    assert sim.Scenario(stream, Sklearn(NuSVC()), sim.schedules.Periodic(1)).run(1).error == 3


def test_a_model_that_was_trained_on_a_file_of_true_and_false_is_scored_on_it(tmp_path):
    rows = pd.DataFrame({"time": range(41), "x": [-5, 5] * 20 + [5]})
    rows.assign(state=(rows["x"] > 0) & (rows.index != 1)).to_csv(path := tmp_path / "log.csv")
    model = LogisticRegression().fit(rows[["x"]], pd.read_csv(path)["state"])
    log = sim.read_stream(path, time="time", label="state", features="x")
    assert sim.Scenario(log, Sklearn(model, frozen=True)).run(1).error == 1


@pytest.mark.parametrize(("codes", "right"), [([1, 2], []), (["01", "02"], ["zone"])])
def test_an_encoder_is_not_given_text_for_numbers_or_numbers_for_text(codes, right):
    rows = pd.DataFrame({"time": range(40), "zone": codes * 20, "state": ["off", "on"] * 20})
    steps = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    model = make_pipeline(make_column_transformer((steps, ["zone"])), LogisticRegression())
    learner = Sklearn(model.fit(rows[["zone"]], rows["state"]), frozen=True)

    def error(categorical):
        options = {"time": "time", "label": "state", "features": "zone", "categorical": categorical}
        return sim.Scenario(sim.read_stream(rows, **options), learner).run(1).error

    assert error(right) == 0
    with pytest.raises(sim.InputError, match=r"'zone'.*--categorical"):
        error([] if right else ["zone"])


@pytest.mark.parametrize("model", [KMeans(2), IsolationForest()])
def test_a_model_whose_answers_are_not_the_labels_is_refused(model):
    with pytest.raises(sim.InputError, match=r"clusters|outlier"):
        sim.Scenario(sim.Stream.discrete([1, 2], [0, 1]), Sklearn(model), sim.schedules.Periodic(1))
