import json
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from sim.results.export import write_csv

STORED = Path(__file__).parent / "format_1"


def scenario(latency=1):
    stream = sim.Stream(
        [0, 4, 8, 10],
        [[1.5, "a"], [2.5, "b"], [3.5, "a"], [None, "c"]],
        ["=up", 7, None, "1"],
        horizon=20,
        origin=datetime(2025, 3, 1, tzinfo=UTC),
        feature_names=["size", "kind"],
    )
    schedule = sim.schedules.At([0, 5, 9, 12])
    return sim.Scenario(stream, sim.learners.HoldLast(), schedule, cost=1, latency=latency)


MAKERS = {
    "run": lambda: scenario().run(1),
    "comparison": lambda: sim.compare({"a": scenario(), "b": scenario(2)}, seed=1),
    "study": lambda: scenario().replicate(3, seed=1),
    "paired": lambda: sim.compare({"a": scenario(), "b": scenario(2)}, 3, seed=1),
    "sweep": lambda: sim.sweep(scenario, {"latency": [1, -1, 2]}, 3, seed=1),
    "plan": lambda: sim.plan(scenario(), "60%", seed=1),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_results_load_whole_and_draw(kind, tmp_path):
    result = MAKERS[kind]()
    loaded = sim.load(result.save(tmp_path / "result.sim"))
    assert str(loaded) == str(result)
    np.testing.assert_equal(loaded.to_dict(), result.to_dict())
    pd.testing.assert_frame_equal(loaded.table, result.table)
    loaded.plot(tmp_path / "again.png")
    assert (tmp_path / "again.png").stat().st_size > 5000


@pytest.mark.parametrize("kind", MAKERS)
def test_files_of_format_1_still_open(kind):
    loaded = sim.load(STORED / f"{kind}.sim")
    if kind == "plan":
        assert loaded.baselines == {"the best constant (1)": 8 / 18}
    else:
        first = loaded.error if kind == "run" else loaded.table["error"].iloc[0]
        assert first == 9
    assert len(loaded.table) > 1
    assert str(loaded)


def test_every_table_of_a_run_survives(tmp_path):
    stream = sim.Stream.discrete([3, 1, 2], [True, False, True])
    noting = sim.Scenario(
        stream, sim.learners.SOA(sim.concepts.Thresholds(4)), sim.schedules.Periodic(1)
    )
    for run in scenario().run(1), noting.run(1):
        loaded = sim.load(run.save(tmp_path / "run.sim"))
        for table in "queries", "deployments", "work", "confusion", "wrong_intervals":
            pd.testing.assert_frame_equal(getattr(loaded, table), getattr(run, table))


def test_a_file_holds_json_and_parquet_with_its_versions(tmp_path):
    with zipfile.ZipFile(scenario().run(1).save(tmp_path / "run.sim")) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".parquet"}
        document = json.loads(archive.read("result.json"))
    assert document["format"] == 1
    assert document["versions"]["numpy"] == np.__version__


def test_foreign_and_newer_files_are_refused(tmp_path):
    (tmp_path / "text.sim").write_text("hello")
    with pytest.raises(sim.InputError, match="not a saved result"):
        sim.load(tmp_path / "text.sim")
    with zipfile.ZipFile(tmp_path / "new.sim", "w") as archive:
        archive.writestr("result.json", '{"format": 2}')
    with pytest.raises(sim.InputError, match="Upgrade"):
        sim.load(tmp_path / "new.sim")


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    write_csv(pd.DataFrame({"=a": ["=1+1", "@x", "plain"], "n": [-1, 2, 3]}), tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["'=a,n", "'=1+1,-1", "'@x,2", "plain,3"]


@pytest.mark.parametrize("kind", MAKERS)
def test_a_fresh_process_can_load(kind):
    code = f"import sim; print(sim.load({str(STORED / kind)!r} + '.sim'))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == str(sim.load(STORED / f"{kind}.sim")).strip()
