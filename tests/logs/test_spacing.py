"""What the spacing of rows decides: outages, regular rows, and whether to ask about spot checks."""

import numpy as np
import pandas as pd
import pytest

import sim
from sim.learners import HoldLast
from sim.schedules import At, Budget, Periodic

MINUTES = 60.0 * np.arange(4000)


def read_rows(times, labels=None, **options):
    labels = np.asarray(times) // 7200 % 2 if labels is None else labels
    frame = pd.DataFrame({"time": times, "state": labels})
    return sim.read_stream(frame, time="time", label="state", **options)


@pytest.mark.parametrize("jitter", [0, 15])
@pytest.mark.parametrize("lost", [0, 0.12, 0.3, 0.5, 0.7, 0.9])
def test_an_outage_is_unscored_however_many_rows_are_lost(lost, jitter):
    rng = np.random.default_rng(0)
    times = MINUTES + 10**6 * (np.arange(4000) >= 2000) + rng.integers(-jitter, jitter + 1, 4000)
    log = read_rows(times[rng.random(4000) >= lost])
    assert log.summary.scored_time == pytest.approx(MINUTES[-1], rel=0.07)
    assert log.regular_rows or lost > 0.3


def test_a_short_log_has_outages_too():
    times = [*MINUTES[:12], *(MINUTES[:12] + 10**6)]
    assert read_rows(times).summary.scored_time == (11 + 5 + 11) * 60
    assert read_rows(times, max_gap="none").missing is None


def test_a_log_that_slows_down_has_no_outage():
    assert read_rows([*MINUTES, *(MINUTES[-1] + 600 * np.arange(1, 100))]).missing is None


def test_regular_rows_keep_a_segment_each():
    log = read_rows(MINUTES)
    assert (log.regular_rows, len(log)) == (True, 3999)


@pytest.mark.parametrize("spread", [0, 0.2, 2])
def test_a_log_of_changes_holds_and_never_asks(spread):
    times = np.random.default_rng(0).lognormal(8, spread, 200).cumsum().round()
    log = read_rows(times, np.arange(200) % 2)
    assert (log.missing, log.regular_rows, log.check_gap) == (None, spread == 0, None)


def test_intervals_never_ask():
    frame = pd.DataFrame({"from": MINUTES, "to": MINUTES + 60, "state": MINUTES // 7200 % 2})
    log = sim.read_stream(frame, time="from", end="to", label="state")
    assert (log.regular_rows, log.check_gap) == (False, None)


def spot_checks(kind):
    """Of a state that changes every 10 h, so that a 5% target needs a look each hour."""
    times = 600.0 * np.arange(1800)
    labels = times // 36000 % 2
    if kind == "blank between":
        return times, np.where(np.arange(1800) % 18, np.nan, labels)
    rows = slice(None, None, 18) if kind == "even" else np.random.default_rng(0).random(1800) < 0.06
    return times[rows], labels[rows]


@pytest.mark.parametrize("kind", ["even", "random", "blank between"])
def test_spot_checks_answer_no_question_finer_than_their_rows(kind):
    log = read_rows(*spot_checks(kind))
    with pytest.raises(sim.InputError, match=r"--rows states.*--rows checks"):
        sim.plan(sim.Scenario(log, HoldLast(), At([])), "5%", schedule="periodic", seed=1)
    with pytest.raises(sim.InputError, match="sees them all"):
        log.check_question(HoldLast(), Periodic("2h"))
    log.check_question(HoldLast(), Periodic("6h"))
    log.check_question(HoldLast(), Budget(Periodic("2h"), 10))
    log.check_question(sim.learners.Constant(0), Periodic("2h"))
    read_rows(*spot_checks(kind), rows="states").check_question(HoldLast(), Periodic("2h"))


def test_spot_checks_are_not_read_as_a_stream():
    with pytest.raises(sim.InputError, match="states between"):
        read_rows(MINUTES, rows="checks")


def test_many_outages_among_rows_at_random_times_are_unscored():
    times = np.random.default_rng(0).exponential(60, 4000).cumsum()
    log = read_rows(times + 10**6 * (np.arange(4000) // 50))
    assert log.summary.scored_time == pytest.approx(times[-1], rel=0.3)


def test_listed_times_that_see_every_check_are_refused_unless_rows_are_said_to_hold():
    times, labels = spot_checks("random")
    every_row = At(times - times[0])
    with pytest.raises(sim.InputError, match="sees them all"):
        sim.Scenario(read_rows(times, labels), HoldLast(), every_row)
    sim.Scenario(read_rows(times, labels), HoldLast(), Budget(every_row, 20))
    assert (
        sim.Scenario(read_rows(times, labels, max_gap="1d"), HoldLast(), every_row).run().error == 0
    )


@pytest.mark.parametrize("measured", [False, True])
def test_a_model_is_not_scored_on_the_uneven_row_that_it_has_just_learnt(measured):
    rng = np.random.default_rng(0)
    times, flips = rng.exponential(60, 150).cumsum(), rng.integers(0, 2, 150)
    labels = flips + measured * rng.normal(0, 0.01, 150)
    rows = pd.DataFrame({"time": times, "x": rng.random(150), "state": labels})
    log = sim.read_stream(rows, time="time", label="state", features="x")
    tree = sim.learners.named("tree", regression=measured, retrain_every=1, window=10)
    assert sim.Scenario(log, tree, At(log.starts)).run(1).error_rate == pytest.approx(0.5, abs=0.15)


def test_the_hour_does_not_cut_a_sample_into_rows_that_a_model_has_learnt():
    log = read_rows(1.7e9 + 86400 * np.arange(50), np.arange(50) // 4 % 2, features="time-of-day")
    assert (len(log), set(log.x[:, 0])) == (49, {22})
