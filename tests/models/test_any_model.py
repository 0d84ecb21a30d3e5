import pandas as pd
import pytest
from river import linear_model
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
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
