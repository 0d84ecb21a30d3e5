import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from river.linear_model import LinearRegression
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier
from vega_datasets import local_data

import sim
from sim.errors import MissingExtraError
from sim.learners import NAMES, HoldLast, River, Sklearn, adapt, named
from sim.schedules import Periodic

SEATTLE = Path(__file__).parents[2] / "scenarios" / "seattle_weather.py"


def steps(seed, regression):
    x = np.random.default_rng(seed).uniform(size=200)
    return sim.Stream.discrete(x, 10 * x if regression else np.where(x > 0.5, "high", "low"))


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("name", [name for name in NAMES if name != "hold-last"])
def test_each_built_in_learns_from_the_features(name, regression):
    def error(name):
        learner = named(name, regression=regression, history=steps(0, regression))
        loss = "absolute" if regression else "zero-one"
        return sim.Scenario(steps(1, regression), learner, Periodic(10), loss=loss).run(1).error

    if name == "selecting" and regression:
        with pytest.raises(sim.InputError, match="predicts classes"):
            error(name)
    else:
        assert error(name) < error("hold-last") / 4


@pytest.mark.parametrize("window", [10_000, 500])
def test_the_default_refits_grow_no_faster_than_the_labels(window):
    def rows_fitted(labels):
        rng = np.random.default_rng(0)
        stream = sim.Stream.discrete(np.zeros(labels), rng.integers(2, size=labels))
        learner = named("tree", regression=False, window=window)
        run = sim.Scenario(stream, learner, Periodic(1), cost=sim.costs.PerOperation(2**-20)).run(1)
        assert run.cold_start == 1
        return run.compute_time * 2**20

    assert all(5 * labels < rows_fitted(labels) <= 11 * labels for labels in (300, 3000))


def test_after_a_quiet_stretch_the_default_learns_a_change_at_once():
    stream = sim.Stream.discrete([0, 1] * 500 + [2] * 50, [0, 1] * 500 + [2] * 50)
    learner = sim.learners.Sklearn(DecisionTreeClassifier(), retrain_every="auto")
    run = sim.Scenario(stream, learner, Periodic(1)).run(1)
    assert (run.error, len(run.deployments) < 15) == (3, True)


def test_hold_last_starts_from_the_historys_last_label():
    history = sim.Stream.discrete(None, ["a", "b", None])
    assert named("hold-last", regression=False, history=history).initial == "b"


@pytest.mark.parametrize(
    ("name", "message"), [("tre", "Did you mean 'tree'"), ("selecting", "from a history")]
)
def test_refusals(name, message):
    with pytest.raises(sim.InputError, match=message):
        named(name, regression=False)


@pytest.mark.parametrize(("name", "extra"), [("tree", "sklearn"), ("hoeffding-tree", "river")])
def test_a_missing_extra_is_named(monkeypatch, name, extra):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(MissingExtraError, match=rf"\[{extra}\]"):
        named(name, regression=False)


def test_adapt():
    history, learner = steps(0, True), HoldLast()
    assert adapt(learner) is learner
    with pytest.raises(sim.InputError, match="takes no history"):
        adapt(learner, history)
    assert isinstance(adapt(LinearRegression()), River)
    assert type(adapt(Ridge())) is Sklearn
    given = Sklearn(Ridge(), window=5)
    warm = adapt(given, history)
    assert (warm.history, warm.window, given.history) == (history, 5, None)
    with pytest.raises(sim.InputError, match="takes no frozen"):
        adapt(learner, frozen=True)


def test_with_light_no_bought_label_beats_a_frozen_pruned_tree(real_logs):
    history, stream = (
        sim.read_stream(real_logs / name, time="date", label="Occupancy", features=["Light"])
        for name in ("datatraining.txt", "datatest2.txt")
    )

    def error(learner):
        return sim.Scenario(stream, learner, Periodic("15min")).run(1).error

    frozen = sim.Scenario(stream, named("tree", regression=False, history=history, frozen=True))
    held = np.diff(stream.starts, append=stream.horizon)
    by_threshold = held[(stream.x[:, 0] > 365.125) != stream.y].sum()
    assert frozen.run(1).error == by_threshold == 4017
    assert error(HoldLast()) == 12129
    for name in NAMES:
        assert error(named(name, regression=False, history=history)) >= 4017
    assert error(Sklearn(DecisionTreeClassifier(), history=history, frozen=True)) > 12129


def test_seattle_weather():
    arms = runpy.run_path(str(SEATTLE))["scenario"]()
    days = {name: arm.run(1).error / 86400 for name, arm in arms.items()}
    weather = local_data.seattle_weather()["weather"].to_numpy()
    past, rest = weather[:366], weather[366:]
    held = np.append(past[-1], rest[::7].repeat(7))[: len(rest)]
    assert days["hold the last label"] == (held != rest).sum()
    assert days["retrained tree"] < days["frozen tree"]


def test_a_users_wrapper_of_a_model_is_not_scored_on_the_row_it_has_just_learnt():
    class Wrapper:
        def __init__(self):
            self.inner = named("tree", regression=False, retrain_every=1)

        def start(self, rng):
            return self.inner.start(rng)

        def update(self, snapshots, now):
            return self.inner.update(snapshots, now)

    y = np.random.default_rng(0).integers(2, size=60)
    rows = {"t": np.arange(60), "x": np.arange(60.0), "y": y}
    log = sim.read_stream(pd.DataFrame(rows), time="t", label="y", features=["x"], rows="states")
    run = sim.Scenario(log, Wrapper(), sim.schedules.Periodic(1)).run(1)
    assert (run.deployments.time - run.deployments.snapshot_time == 1).all()


def test_a_river_model_that_learns_in_place_keeps_its_promises():
    assert len(sim.check(named("hoeffding-tree", regression=False))) >= 4


def test_a_regressor_is_scored_by_absolute_loss_and_so_are_its_baselines():
    stream = sim.Stream(np.arange(40), np.arange(40) % 2, np.arange(40) % 2, 40)
    scenario = sim.Scenario(stream, named("linear", regression=True), sim.schedules.Periodic(1))
    arms = {"model": scenario, **sim.baselines(scenario)}
    assert {run.loss for run in sim.compare(arms, seed=1).values()} == {"absolute"}
    with pytest.raises(sim.InputError, match="different losses"):
        sim.compare(
            {"model": scenario, "held": sim.Scenario(stream, HoldLast(), scenario.schedule)}
        )
