"""Sweeps give the same bits everywhere, and lose no finished work."""

import json
import os
import runpy
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import sim
from sim.experiments.studies import runner

SCRIPT = """
import os
import sim

DWELL = 2

class Mine(sim.learners.HoldLast):
    ignored = {"x", "y", "z"}

def scenario(rate=1.0, fatal=None):
    def latency(rng):
        if fatal and str(os.getpid()) != os.environ["DRIVER"]:
            if fatal == "always" or not os.path.exists(fatal):
                fatal == "always" or open(fatal, "w").close()
                os._exit(1)
        return rng.random() / DWELL

    stream = sim.streams.Markov("ab", 2)
    return sim.Scenario(stream, Mine(), sim.schedules.Poisson(rate), horizon=20, latency=latency)
"""
GRID = {"rate": [0.5, 1, 2]}


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIVER", str(os.getpid()))
    (tmp_path / "mine.py").write_text(SCRIPT)
    return tmp_path / "mine.py"


@pytest.fixture
def scenario(script):
    return runpy.run_path(str(script))["scenario"]


@pytest.fixture
def eager_workers(monkeypatch):
    """Send even short jobs to workers, in small blocks."""
    for name, seconds in ("TRIAL", -1), ("WORTH_WORKERS", -1), ("BLOCK", 0.005):
        monkeypatch.setattr(runner, f"{name}_SECONDS", seconds)


@pytest.fixture
def runs(monkeypatch):
    """The replicates that this process simulates."""
    made, original = [], runner.run_block

    def counted(scenarios, block):
        made.extend(block.replicates)
        return original(scenarios, block)

    monkeypatch.setattr(runner, "run_block", counted)
    return made


def errors(sweep):
    return [cell.study.errors.tolist() for cell in sweep.cells if cell.study]


def one_by_one(scenario, count, rates=(0.5, 1, 2)):
    return [[scenario(rate).run(1, replicate=k).error for k in range(count)] for rate in rates]


def test_a_grid_and_a_list_give_one_tidy_frame(scenario):
    grid = sim.sweep(scenario, GRID, 5, seed=1)
    listed = sim.sweep(scenario, [{"rate": rate} for rate in GRID["rate"]], 5, seed=1)
    pd.testing.assert_frame_equal(grid.table, listed.table)
    assert grid.table["rate"].tolist() == GRID["rate"]
    assert grid.table["error"].tolist() == np.mean(one_by_one(scenario, 5), axis=1).tolist()


def test_two_workers_give_the_same_bits(scenario, eager_workers):
    assert errors(sim.sweep(scenario, GRID, 60, 1, workers=2)) == one_by_one(scenario, 60)


@pytest.mark.parametrize("workers", [1, 2])
def test_dask_gives_the_same_bits_by_client_or_address_and_outlives_a_worker(
    scenario, eager_workers, tmp_path, workers
):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=workers, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        want = one_by_one(scenario, 60)
        assert errors(sim.sweep(scenario, GRID, 60, 1, cluster=cluster.scheduler_address)) == want
        killing = GRID | {"fatal": str(tmp_path / "died")}
        assert errors(sim.sweep(scenario, killing, 60, 1, cluster=client)) == want
        assert (tmp_path / "died").exists()


def test_a_dead_worker_loses_nothing(scenario, eager_workers, tmp_path):
    settings = [{"rate": 0.5}, {"rate": 1, "fatal": str(tmp_path / "died")}, {"rate": 2}]
    result = sim.sweep(scenario, [*settings, {"fatal": "always"}], 20, 1, workers=2)
    assert (tmp_path / "died").exists()
    assert errors(result) == one_by_one(scenario, 20)
    assert [cell.settings for cell in result.failures] == [{"fatal": "always"}]


def test_failing_cells_are_reported_and_the_others_kept():
    def fragile(rate):
        def latency(rng):
            return 1 / (rate - 2) ** 2

        parts = sim.Stream([0], None, [1], 50), sim.learners.HoldLast(), sim.schedules.Poisson(rate)
        return sim.Scenario(*parts, latency=latency)

    result = sim.sweep(fragile, {"rate": [-1, 1, 2, 3]}, 4, seed=1)
    assert result.table["error"].notna().tolist() == [False, True, False, True]
    assert "Failed: rate=2: ZeroDivisionError" in str(result)
    assert "Failed: rate=-1" in str(result)


def test_resuming_runs_only_what_is_missing(scenario, runs, tmp_path):
    first = sim.sweep(scenario, {"rate": [0.5, 1]}, 6, store=tmp_path / "store")
    runs.clear()
    more = sim.sweep(scenario, GRID, 8, store=tmp_path / "store")
    assert sorted(runs) == sorted([6, 7, 6, 7, *range(8)])
    assert errors(more) == errors(sim.sweep(scenario, GRID, 8, first.seed))
    assert errors(sim.load(tmp_path / "store" / "sweep.sim")) == errors(more)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("DWELL = 2", "DWELL = 3"),
        ("random() /", "random() *"),
        ('"ab", 2', '"ab", 3'),
        ('"z"', '"w"'),
    ],
)
def test_a_changed_script_never_meets_old_results(script, scenario, runs, tmp_path, old, new):
    sim.sweep(scenario, GRID, 3, 1, store=tmp_path)
    script.write_text(SCRIPT.replace(old, new))
    sim.sweep(runpy.run_path(str(script))["scenario"], GRID, 3, 1, store=tmp_path)
    assert len(runs) == 18


def test_a_changed_log_never_meets_old_results(tmp_path):
    def from_log(every):
        log = sim.read_stream(tmp_path / "log.csv", time="t", label="y")
        return sim.Scenario(log, sim.learners.HoldLast(), sim.schedules.Periodic(every))

    for change, error in (3, 7), (4, 6):
        (tmp_path / "log.csv").write_text(f"t,y\n0,a\n{change},b\n10,b\n")
        assert errors(sim.sweep(from_log, {"every": [10]}, 1, 1, store=tmp_path)) == [[error]]


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGKILL")
def test_a_sweep_killed_in_the_middle_of_a_write_keeps_what_was_finished(script, tmp_path):
    dies_in_third_write = """
import os, signal, pyarrow.parquet as pq
write, calls = pq.write_table, []
def dying(table, file):
    write(table, file)
    calls.append(1)
    if len(calls) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
pq.write_table = dying
import sim.cli; sim.cli.main()
"""
    arguments = f"sweep {script} --set rate=0.5,1,2 --replicates 40 --seed 1 --no-plot --json"
    arguments = [*arguments.split(), "--workers", "1", "--out", str(tmp_path)]
    killed = subprocess.run([sys.executable, "-c", dies_in_third_write, *arguments], check=False)
    assert killed.returncode == -signal.SIGKILL
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/blocks/*/*.sim")}
    assert len(finished) == 2
    assert list(tmp_path.rglob(".writing-*"))

    resumed = json.loads(subprocess.check_output([sys.executable, "-m", "sim", *arguments]))
    want = np.mean(one_by_one(runpy.run_path(str(script))["scenario"], 40), axis=1).tolist()
    assert [cell["error"] for cell in resumed["cells"]] == want
    assert all(path.stat().st_mtime_ns == written for path, written in finished.items())
    stored = [sim.load(path) for path in tmp_path.glob("*/blocks/*/*.sim")]
    assert sum(len(block.columns["error"]) for block in stored) == 3 * 40
    assert not list(tmp_path.rglob(".writing-*"))


def test_a_damaged_store_is_named_or_run_again(scenario, tmp_path):
    first = sim.sweep(scenario, GRID, 3, 1, store=tmp_path)
    for path in tmp_path / "sweep.json", *tmp_path.glob("blocks/*/0-*.sim"):
        path.write_bytes(b"")
    with pytest.raises(sim.InputError, match=r"sweep\.json is damaged"):
        sim.sweep(scenario, GRID, 3, store=tmp_path)
    assert errors(sim.sweep(scenario, GRID, 3, 1, store=tmp_path)) == errors(first)


def late(latency):
    """The error is the latency."""
    stream = sim.Stream([0], None, [1], 10)
    return sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.At([0]), latency=latency)


def test_a_file_read_during_the_run_never_meets_old_results(tmp_path):
    file = tmp_path / "latency.txt"
    for value in 1, 2:
        file.write_text(str(value))
        result = sim.sweep(lambda: late(lambda rng: int(file.read_text())), [{}], 3, store=tmp_path)
        assert errors(result) == [[value] * 3]


@pytest.mark.parametrize("workers", [1, 2])
def test_cells_that_share_a_variable_each_get_their_own_value(eager_workers, workers):
    shared = {}

    def setting(delay):
        shared["delay"] = delay
        return late(lambda rng: shared["delay"] * (rng.random() < 0.3))

    result = sim.sweep(setting, {"delay": [1, 2, 3]}, 20, 1, workers=workers)
    assert [cell[0] for cell in errors(result)] == [0, 0, 0]  # so one rerun cannot show it
    assert list(map(set, errors(result))) == [{0, 1}, {0, 2}, {0, 3}]


def test_cells_that_share_a_file_do_too_or_are_refused(tmp_path):
    file = tmp_path / "latency.txt"

    def setting(delay):
        if delay:
            file.write_text(str(delay))
        return late(lambda rng: int(file.read_text()))

    assert errors(sim.sweep(setting, {"delay": [1, 2]}, 2)) == [[1, 1], [2, 2]]
    with pytest.raises(sim.InputError, match="delay=0 gives another result"):
        sim.sweep(setting, {"delay": [0, 3]}, 2)
