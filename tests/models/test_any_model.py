import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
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


def test_a_model_that_was_never_fitted_is_refused_at_the_horizon():
    learner = Sklearn(make_pipeline(PCA(5), LogisticRegression()))
    learner.start(np.random.default_rng(0))
    learner.update([sim.Snapshot(t, t, t % 2, 0) for t in range(9)], 9)
    with pytest.raises(sim.InputError, match="never be fitted: n_components"):
        learner.finish()


@pytest.mark.parametrize("pair", [("Fire", "clear"), ("fier", "clear"), ("1", 0), ("yes", "no")])
def test_a_mistaken_cost_key_is_refused_and_an_unmet_class_is_not(pair):
    labels = {"fire", "clear", 0, 1}
    sim.losses.CostMatrix({("smoke", "clear"): 9, (2, 0): 9}).check_labels(labels)
    with pytest.raises(sim.InputError, match=pair[0]):
        sim.losses.CostMatrix({pair: 9}).check_labels(labels)
