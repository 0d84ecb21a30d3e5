import numpy as np
import pandas as pd
import pytest

import sim
from sim import learners, schedules
from sim.schedules import doubt_fitting

ROWS, GAP = 4000, 20


def machine(seed, stay=60, signal=3.0):
    """Two labels, a feature that follows them, and a feature of noise."""
    rng = np.random.default_rng(seed)
    y = np.cumsum(rng.random(ROWS) < 1 / stay) % 2
    x = rng.normal(size=(ROWS, 2)) + np.outer(y, [signal, 0])
    return sim.Stream(np.arange(ROWS), x, y, ROWS)


def with_features(stream, x):
    return sim.Stream(stream.starts, x, stream.y, stream.horizon)


def play(stream, schedule, **options):
    return sim.Scenario(stream, learners.HoldLast(), schedule, **options).run(1)


def looks(stream, schedule, **options):
    return play(stream, schedule, **options).queries["time"].tolist()


@pytest.fixture(scope="module")
def doubt():
    return schedules.Doubt(machine(0), GAP)


def test_it_beats_periodic_looks_only_where_the_features_tell(doubt):
    later, blind = machine(1), machine(1, signal=0)
    periodic = play(later, schedules.Periodic(GAP)).error
    assert play(later, doubt).error < periodic / 2
    assert play(blind, schedules.Doubt(machine(0, signal=0), GAP)).error > 0.8 * periodic


def test_the_regression_is_that_of_scikit_learn():
    linear_model = pytest.importorskip("sklearn.linear_model")
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 4))
    outcomes = x @ [1, -2, 0, 0.5] + rng.logistic(size=3000) > 1
    theirs = linear_model.LogisticRegression(C=0.01, tol=1e-8).fit(x, outcomes)
    ours = doubt_fitting._logistic_regression(np.column_stack([np.ones(3000), x]), outcomes)
    assert ours == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-3)


def test_without_pacing_it_buys_its_budget_on_its_history(doubt, monkeypatch):
    monkeypatch.setattr(schedules.pacing.Pacing, "factor", lambda self, now: 1.0)
    assert play(machine(0), doubt).query_count == pytest.approx(ROWS / GAP, rel=0.03)


def test_pacing_holds_back_spending_on_a_busier_stream(doubt, monkeypatch):
    busy = machine(1, stay=5)
    paced = play(busy, doubt).query_count
    monkeypatch.setattr(schedules.pacing.Pacing, "factor", lambda self, now: 1.0)
    assert paced < 0.75 * play(busy, doubt).query_count


def test_later_rows_change_no_earlier_look(doubt):
    one, other = machine(1), machine(2)
    x, y = (np.concatenate([getattr(one, c)[:2000], getattr(other, c)[2000:]]) for c in "xy")
    ours, theirs = np.array(looks(one, doubt)), np.array(looks(sim.Stream.discrete(x, y), doubt))
    assert ours[ours < 2000].tolist() == theirs[theirs < 2000].tolist()
    assert ours.tolist() != theirs.tolist()


def test_it_waits_for_each_answer(doubt):
    times = looks(machine(1), doubt, label_delay=30)
    assert len(times) > 50
    assert np.diff(times).min() >= 30


def test_units_and_columns_that_tell_nothing_change_no_look(doubt):
    def dressed(stream):
        frame = pd.DataFrame(1000 * stream.x + 5, columns=["a", "b"])
        return with_features(stream, frame.assign(site="north", fixed=1.0, broken=np.nan))

    fitted = schedules.Doubt(dressed(machine(0)), GAP)
    assert looks(dressed(machine(1)), fitted) == looks(machine(1), doubt)


@pytest.mark.parametrize("hole", [np.nan, None, np.inf])
def test_a_missing_value_is_the_last_known_one(doubt, hole):
    later = machine(1)
    holed, filled = later.x.astype(object if hole is None else float), later.x.copy()
    holed[1::3, 0], filled[1::3, 0] = hole, filled[:-1:3, 0]
    assert looks(with_features(later, holed), doubt) == looks(with_features(later, filled), doubt)
    thresholds = {schedules.Doubt(with_features(later, x), GAP).threshold for x in (holed, filled)}
    assert max(thresholds) < 1.05 * min(thresholds)


@pytest.mark.parametrize("label", [None, "never seen"])
def test_a_label_that_it_cannot_judge_is_looked_at_steadily(doubt, label):
    later = sim.Stream(np.arange(500), machine(1).x[:500], [label] * 499 + [0], 500)
    times = looks(later, doubt)
    assert times[:2] == [0, pytest.approx(doubt.threshold / 0.12, abs=1.1)]
    assert len(times) < 3 * 500 / GAP


def test_one_feature_needs_no_table():
    history, later = (with_features(each, each.x[:, 0]) for each in (machine(0), machine(1)))
    periodic = play(later, schedules.Periodic(GAP))
    assert play(later, schedules.Doubt(history, GAP)).error < periodic.error / 2


def test_a_fleet_pools_its_history():
    history, later = (sim.Fleet({k: machine(k + first) for k in range(3)}) for first in (0, 3))
    run = play(later, schedules.Doubt(history, GAP))
    assert run.query_count == pytest.approx(3 * ROWS / GAP, rel=0.15)
    assert run.error < play(later, schedules.Periodic(GAP)).error / 2


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ("log.csv", "must be a sim.Stream"),
        (sim.Stream.discrete(None, [0, 1, 0]), "none that changes"),
        (sim.Stream.discrete(["a", "b", "c"], [0, 1, 0]), "numeric features"),
        (sim.Stream.discrete(range(50), [0] * 50), "a change in 0 of"),
        (sim.Stream.discrete(range(500), np.arange(500) / 7), "class labels"),
    ],
)
def test_a_history_that_teaches_nothing_is_refused(history, message):
    with pytest.raises(sim.InputError, match=message):
        schedules.Doubt(history, 2)


def test_other_features_are_refused(doubt):
    later = machine(1)
    with pytest.raises(sim.InputError, match="has 2 features"):
        play(with_features(later, later.x[:, :1]), doubt)
    named = with_features(later, pd.DataFrame(later.x, columns=["a", "b"]))
    swapped = with_features(later, pd.DataFrame(later.x, columns=["b", "a"]))
    with pytest.raises(sim.InputError, match="in the same order"):
        play(swapped, schedules.Doubt(named, GAP))
