import contextlib
import csv
import json
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import sim
from sim.arrays import objects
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


def held(y, x=None, **options):
    stream = sim.Stream([0, 3, 6], x, y, 9, **options)
    return sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(2)).run(1)


@pytest.mark.parametrize(
    "x",
    [
        np.arange(3).astype("datetime64[m]"),
        np.arange(3).astype("timedelta64[h]"),
        np.array(["a\0b", "猫", ""]),
        np.array([b"a\0b", b"\xff", b""]),
        np.array([["a", "b"], ["c", "a"], ["", "d"]]),
        np.zeros((3, 0)),
        np.arange(12.0).reshape(3, 2, 2),
        objects([2**70, 1.0, True]),
        objects([-np.inf, 'a,"b', (1, None)]),
    ],
    ids=lambda x: f"{x.dtype}{x.shape}",
)
def test_instances_come_back_as_they_were(x, tmp_path):
    loaded = sim.load(held([0, 1, 0], x).save(tmp_path / "run.sim"))
    assert repr(loaded.recording.queries["x"]) == repr(x[[0, 0, 1, 2, 2]])


def test_the_origin_keeps_its_zone(tmp_path):
    origin = datetime(2024, 3, 31, tzinfo=ZoneInfo("Europe/Paris"))
    loaded = sim.load(held([0, 1, 0], origin=origin).save(tmp_path / "run.sim"))
    assert (loaded.origin, loaded.origin.tzinfo) == (origin, origin.tzinfo)


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    run = scenario().run(1)
    whole = run.save(path := tmp_path / "run.sim").read_bytes()
    for place in range(0, len(whole), 23):
        for damaged in whole[:place], whole[:place] + b"\xf7" + whole[place + 1 :]:
            path.write_bytes(damaged)
            with contextlib.suppress(sim.InputError):
                assert sim.load(path).to_dict() == run.to_dict()


@pytest.mark.parametrize("document", ["[]", '{"format": "1"}', '{"format": 1, "result": 3}'])
def test_other_json_is_no_result(document, tmp_path):
    with zipfile.ZipFile(tmp_path / "other.sim", "w") as archive:
        archive.writestr("result.json", document)
    with pytest.raises(sim.InputError, match="not a saved result"):
        sim.load(tmp_path / "other.sim")


def test_what_could_not_be_loaded_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.results.storage.MAX_BYTES", 1000)
    with pytest.raises(sim.InputError, match="record=False"):
        scenario().run(1).save(tmp_path / "run.sim")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        ([1], [1.0], (1,)),
        ({"a": 1, "b": [2]}, {"b": [2], "a": 1}, {"a": 2}),
        ({0, 8}, {8, 0}, {1}),
        ((1, [2]), (1, [2]), "text"),
    ],
)
def test_labels_that_cannot_be_hashed_are_counted_by_equality(one, same, other, tmp_path):
    run = held(objects([one, other, same]))
    assert run.confusion.to_numpy().tolist() == [[6, 0], [1, 2]]
    assert str(one) in str(run.confusion)
    assert "share of time scored" in run.report(tmp_path / "run.html").read_text("utf-8")


def exported(table, folder, separator=","):
    write_csv(table, folder / "table.csv")
    with open(folder / "table.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    columns = {
        "=a": ["=1+1", " @x", None],
        "kind": pd.Categorical(["-x", "plain", "-x"]),
        "mixed": [Path("+p"), -1, True],
        "n": [-1, 2, 3],
        "gaps": objects([-0.1, None, 1 / 3]),
    }
    index = pd.MultiIndex.from_arrays([["=i"] * 3, [1, 2, 3]], names=["i", "j"])
    assert exported(pd.DataFrame(columns, index), tmp_path) == [
        ["i", "j", "'=a", "kind", "mixed", "n", "gaps"],
        ["'=i", "1", "'=1+1", "'-x", "'+p", "-1", "-0.1"],
        ["'=i", "2", "' @x", "plain", "-1", "2", ""],
        ["'=i", "3", "", "'-x", "True", "3", repr(1 / 3)],
    ]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_separator_uncovers_a_formula(separator, tmp_path):
    table = pd.DataFrame({"n": 1, "label": ["a;=1", "a\t=1", "a\n=1", "a,=1", 'a;"=1']})
    cells = [cell for row in exported(table, tmp_path, separator) for cell in row]
    assert len(cells) > 5
    assert not [cell for cell in cells if cell.startswith("=")]


@pytest.mark.parametrize("kind", MAKERS)
def test_every_table_reads_back_from_csv(kind, tmp_path):
    table = MAKERS[kind]().table
    assert not [cell for row in exported(table, tmp_path) for cell in row if cell.startswith("=")]
    numbers = table.select_dtypes("number")
    read = pd.read_csv(tmp_path / "table.csv")
    np.testing.assert_allclose(read[numbers.columns], numbers, rtol=1e-14)


@pytest.mark.parametrize("kind", MAKERS)
def test_a_fresh_process_can_load(kind):
    code = f"import sim; print(sim.load({str(STORED / kind)!r} + '.sim'))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == str(sim.load(STORED / f"{kind}.sim")).strip()
