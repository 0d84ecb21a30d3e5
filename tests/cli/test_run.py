import contextlib
import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import sim
from sim import scripts
from sim.units import parse_duration

SCRIPT = '''"""Late by its latency, twice."""
import sim

def scenario(latency=1.0, every="10s", broken=False):
    stream = sim.Stream([0, 10], None, ["A", "B"], 20)
    drawn = lambda rng: latency / (not broken)
    schedule = sim.schedules.Periodic(every)
    return sim.Scenario(stream, sim.learners.HoldLast(), schedule, latency=drawn)

if __name__ == "__main__":
    sim.main(scenario)
'''


@pytest.fixture
def late(tmp_path):
    (tmp_path / "late.py").write_text(SCRIPT)


def test_python_and_sim_run_agree(command, late):
    options = "--set latency=3 --seed 1 --no-plot --json"
    by_python = subprocess.check_output([sys.executable, "late.py", *options.split()])
    assert json.loads(by_python) | {"recipe": ANY} == command("run late.py", options).json
    assert json.loads(by_python)["error"] == 6


def test_the_headline_shows_what_slow_selection_costs(command):
    arms = command("run camera-trap --set methods=auto,mde --seed 1 --animate --json").json["arms"]
    assert arms["auto"]["query_count"] == arms["mde"]["query_count"]
    assert arms["auto"]["compute_time"] < arms["mde"]["compute_time"] / 2
    assert arms["auto"]["error"] < arms["mde"]["error"] / 2
    with Image.open("plots/camera-trap.png") as still, Image.open("plots/camera-trap.gif") as film:
        assert still.width > 600
        assert film.n_frames > 20


@pytest.mark.parametrize("name", ["shared-processor", "uplink-outage"])
def test_other_processes_cost_error(command, name):
    assert name in command("list").out
    _, disturbed = (
        command("run", name, "--replicates 10 --seed 1 --no-plot --json").json["arms"].values()
    )
    assert disturbed["difference_low"] > 0


def test_a_saved_result_is_shown_again(command, late):
    first = command("run late.py --replicates 3 --save --no-plot")
    assert command("show plots/late.sim --plot --csv").out == first.out
    assert sorted(path.suffix for path in Path("plots").iterdir()) == [".csv", ".png", ".sim"]


def test_a_sweep_reports_a_failed_cell_and_keeps_the_rest(command, late):
    outcome = command("sweep late.py --set latency=1,2 --set broken=no,yes --replicates 2 --json")
    assert outcome.code == 1
    assert [cell.get("error") for cell in json.loads(outcome.out)["cells"]] == [2, None, 4, None]
    assert Path("plots/late-sweep.csv").exists()
    assert Path("plots/late-sweep.png").exists()


def test_a_picture_that_is_refused_does_not_stop_the_other_files(command, late):
    periods = ",".join(f"{number}s" for number in range(1, 10))
    grid = f"--set latency=1,2 --set every={periods} --set broken=no,off,0 --replicates 1"
    Path("late.py").write_text(
        SCRIPT.replace("broken=False", 'broken="no"').replace("not b", "'' != b")
    )
    outcome = command("sweep late.py --report", grid)
    assert "late-sweep.png was not written. 27 lines are too many" in outcome.err
    assert {path.suffix for path in Path("plots").iterdir()} == {"", ".csv", ".html"}


def test_what_a_child_process_prints_stays_out_of_the_json(late, tmp_path):
    noisy = "import subprocess, sys; subprocess.run([sys.executable, '-V'])\n"
    (tmp_path / "late.py").write_text(noisy + SCRIPT)
    arguments = [sys.executable, "-m", "sim", "run", "late.py", "--no-plot", "--json"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout)["error"] == 2
    assert done.stderr.startswith("Python 3")


def test_a_scripts_end_of_file_error_is_shown(command):
    Path("empty.py").write_text("import pickle\npickle.loads(b'')")
    assert "EOFError: Ran out of input\nIn empty.py, line 2" in command("run empty.py").err


def test_a_scenario_can_be_planned(command):
    outcome = command("plan uplink-outage --target 5%")
    assert "--arm: reliable uplink, with an outage" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run camera-trp", "Did you mean 'camera-trap'"),
        ("run late.py --set latncy=1", "Did you mean 'latency'"),
        ("run late.py --set every=5", "unit"),
        ("run late.py --set latency=soon", "latency is a number"),
        ("run late.py --set broken=true", "late.py, line 6"),
        ("run late.py --replicates 0", "replicates"),
        ("run late.py --replicates 1000000000", "limit"),
        ("show late.py", "not a saved result"),
        ("show absent.sim", "absent.sim"),
    ],
)
def test_bad_input_gets_a_message_and_no_traceback(command, late, arguments, message):
    outcome = command(arguments)
    assert outcome.code == 1
    assert message in outcome.err
    assert "Traceback" not in outcome.err


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("15min", 900), ("1.5 H", 5400), ("1h30m", 5400), ("2 Days", 172800), ("1e3ms", 1), ("0", 0)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["15", "-1s", "1M", "1,5h", "1h 30", "nan s", "", "1" * 99 + "s"])
def test_what_is_no_duration(text):
    with pytest.raises(sim.InputError):
        parse_duration(text)


@given(st.text("0123456789.eE+-,()[]'smhd inf\x00%\\", max_size=12) | st.text())
def test_no_text_crashes_a_parser(text):
    def function(count=1, rate=0.5, sizes=(1, 2), flag=True, anything=None):
        pass

    for name, kind in [
        ("count", int | float),
        ("sizes", tuple),
        ("flag", bool),
        ("anything", object),
    ]:
        with contextlib.suppress(sim.InputError):
            assert isinstance(scripts.parse_values(function, {name: text})[name], kind)
    with contextlib.suppress(sim.InputError):
        assert 0 <= parse_duration(text) < float("inf")
