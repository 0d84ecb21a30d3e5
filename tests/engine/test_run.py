"""What a run reports, on cases worked by hand."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import simpy

import sim
from sim.learners import HoldLast
from sim.results import buffer
from sim.schedules import At, Periodic, Poisson


@pytest.fixture
def run():
    """Truth is a on [0, 4), b on [4, 8), unknown on [8, 10) and c on [10, 20)."""
    stream = sim.Stream([0, 4, 8, 10], [1, 2, 3, 4], ["a", "b", None, "c"], 20)
    return sim.Scenario(stream, HoldLast(), At([0, 5, 9, 12, 19.5]), cost=1, latency=1).run(3)


def test_totals(run):
    assert (run.error, run.scored_time, run.error_rate) == (2 + 3 + 4, 18, 0.5)
    assert (run.cold_start, run.compute_time) == (2, 3.5)
    assert (run.query_count, run.mistaken_queries, run.empty_queries) == (5, 3, 1)
    assert run.mean_age == pytest.approx((5 * 4.5 + 1 * 2.5 + 4 * 7 + 6 * 5) / 16)
    assert str(run).startswith("HoldLast was wrong for 9 of 18 (50%).")


def test_curves(run):
    assert run.cumulative_error([-1, 1, 3, 6, 9, 13, 99]).tolist() == [0, 1, 2, 4, 5, 8, 9]
    assert run.cumulative_queries([0, 4.9, 5, 20]).tolist() == [1, 1, 2, 5]
    assert run.cumulative_scored_time(11) == 9


def test_tables(run):
    assert run.wrong_intervals.to_numpy().tolist() == [[0, 2, 2, 2], [4, 7, 3, 3], [10, 14, 4, 4]]
    assert run.deployments[["time", "sent", "snapshot_time"]].to_numpy().tolist() == [
        [2, 1, 0],
        [7, 6, 5],
        [14, 13, 12],
    ]
    assert run.queries["x"].tolist() == [1, 2, 3, 4, 4]
    assert run.queries["empty"].tolist() == [False, False, True, False, False]
    assert run.work["end"].tolist() == [1, 6, 13, 20]
    assert run.confusion.to_dict("index") == {
        "a": {"a": 2, "b": 0, "c": 0, "(no prediction)": 2},
        "b": {"a": 3, "b": 1, "c": 0, "(no prediction)": 0},
        "c": {"a": 0, "b": 4, "c": 6, "(no prediction)": 0},
    }


def test_tables_of_a_run_in_which_nothing_happens():
    run = sim.Scenario(sim.Stream([0], None, [1.5], 4), HoldLast(), At([]), loss="squared").run()
    assert (run.error, run.scored_time, run.cold_start) == (0, 0, 4)
    assert math.isnan(run.error_rate)
    assert math.isnan(run.mean_age)
    tables = run.queries, run.deployments, run.wrong_intervals, run.work, run.confusion
    assert all(table.empty for table in tables)
    assert "no time was scored" in str(run)


def test_features_get_their_names():
    x = pd.DataFrame({"co2": [400, 900], "time": [1, 2]})
    run = sim.Scenario(sim.Stream([0, 1], x, [0, 1], 2), HoldLast(), Periodic(1)).run()
    assert run.queries[["time", "co2", "x_time"]].to_numpy().tolist() == [[0, 400, 1], [1, 900, 2]]


@pytest.mark.parametrize(
    ("loss", "error"),
    [
        ("absolute", 3 * 2),
        ("squared", 9 * 2),
        (sim.losses.CostMatrix({(1, 4): 10}), 10 * 2),
        (sim.rowwise(lambda truth, guess: 5 if guess > truth else 0), 5 * 2),
    ],
)
def test_other_losses_leave_the_cold_start_unscored(loss, error):
    stream = sim.Stream([0, 3], None, np.array([4, 1], np.uint8), 10)
    run = sim.Scenario(stream, HoldLast(), At([1, 5]), loss=loss).run()
    assert (run.error, run.scored_time, run.cold_start) == (error, 9, 1)


def test_selection_is_charged_as_time_while_the_old_predictor_stays_live():
    candidates = [[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]]
    operations = sim.selection.select(candidates, [1] * 10, method="mde").operations
    learner = sim.learners.Selecting(candidates, window=10, method="mde", initial=0)
    stream = sim.Stream([0], None, [1], 19)
    run = sim.Scenario(stream, learner, Periodic(1), cost=sim.costs.PerOperation(0.25)).run()
    assert operations == 10 + 3 * 2
    assert (run.compute_time, run.error) == (4, 14)


def test_a_preempted_update_does_the_rest_of_its_work_later():
    def urgent(env, view):
        yield env.timeout(1)
        with view.processor.request(priority=-1) as turn:
            yield turn
            yield env.timeout(5)

    run = sim.Scenario(
        sim.Stream([0], None, [1], 20),
        HoldLast(),
        At([0]),
        cost=3,
        processor=simpy.PreemptiveResource,
        processes=[urgent],
    ).run()
    assert (run.error, run.compute_time) == (8, 3)
    assert run.work[["ready", "start", "end"]].to_numpy().tolist() == [[0, 0, 1], [1, 6, 8]]


def test_a_process_sees_the_live_predictor_and_not_the_one_on_its_way():
    def watcher(env, view):
        for _ in range(4):
            seen.append(view.predictor)
            yield env.timeout(1)

    seen, stream = [], sim.Stream([0, 1], None, ["a", "b"], 9)
    sim.Scenario(stream, HoldLast(), Periodic(1), latency=2, processes=[watcher]).run()
    assert seen == [None, None, sim.Constant("a"), sim.Constant("b")]


def test_measured_cost_is_declared_unrepeatable():
    cost = sim.costs.Measured()
    run = sim.Scenario(sim.Stream([0], None, [1], 9), HoldLast(), Periodic(1), cost=cost).run()
    assert run.compute_time > 0
    assert "not repeatable" in str(run)


def test_tables_are_the_same_when_they_spill_to_disk(monkeypatch):
    scenario = sim.Scenario(sim.streams.Markov("ab", 1), HoldLast(), Poisson(1), horizon=3000)
    kept = scenario.run(1)
    monkeypatch.setattr(buffer, "MEMORY_BYTES", 2000)
    for spilled in scenario.run(1), pickle.loads(pickle.dumps(scenario.run(1))):
        for table in "pieces", "queries", "deployments":
            pd.testing.assert_frame_equal(getattr(spilled, table), getattr(kept, table))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ten_million_generated_segments_fit_in_150_megabytes():
    code = """
import sim
parts = sim.streams.Markov(["dry", "wet"], 1), sim.learners.HoldLast(), sim.schedules.Poisson(0.1)
run = sim.Scenario(*parts, horizon=1e7).run(1)
print(run.error_rate, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    rate, kilobytes = subprocess.check_output([sys.executable, "-c", code]).split()
    assert float(rate) == pytest.approx(1 / 2.1, abs=0.002)
    assert int(kilobytes) * 1024 < 150e6
