"""What is past a limit is refused before it takes memory or time."""

import json
import subprocess
import sys
import zipfile

import pytest

import sim

resource = pytest.importorskip("resource")

CLASSES = """
import sim

def scenario(points=4, patterns=4):
    sim.concepts.Intervals(points), sim.patterns.PatternClass.random(patterns, 1000)
"""
PRELUDE = """
import sim

def scenario(every=1.0, horizon=9, learner=sim.learners.HoldLast()):
    stream = sim.Stream([0], None, [0.5], horizon)
    schedule = sim.schedules.Periodic(every)
    return sim.Scenario(stream, learner, schedule, loss="absolute")

def refused(call):
    try:
        eval(call)
    except sim.InputError as error:
        return str(error)

run, held, never = scenario().run(), sim.learners.HoldLast(), sim.schedules.At([])
"""


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def python(folder, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, preexec_fn=capped, capture_output=True, text=True)


def refusal(folder, arguments):
    (folder / "year.csv").write_text("t,y\n2025-01-01,a\n2025-06-01,b\n2026-01-01,b\n")
    (folder / "classes.py").write_text(CLASSES)
    done = python(folder, "-m", "sim", *arguments.split())
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


HUNDRED = ",".join(f"{number}h" for number in range(1, 101))


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("replay year.csv --time t --label y --every 1ns", "Query less often"),
        ("run uplink-outage --precision 1e-300", "Ask for less precision"),
        ("plan year.csv --time t --label y --label-price 0 --error-price 1", "a price above 0"),
        ("run uplink-outage --replicates 1000000000", "fewer replicates"),
        ("run uplink-outage --set horizon=1e9w --set every=1e8w", "segments, and the limit"),
        ("run classes.py --set points=1000000", "fewer bins"),
        ("run classes.py --set patterns=1000000000", "fewer rounds"),
        ("sweep uplink-outage --set every=1ns,2ns --set horizon=365d", "Query less often"),
        ("sweep uplink-outage --set every=1h,2h --replicates 15000000", "fewer replicates"),
        ("sweep uplink-outage --set every={0} --set fails_at={0} --set down_for={0}", "100,000"),
    ],
)
def test_too_much_is_refused_at_once(tmp_path, arguments, advice):
    assert advice in refusal(tmp_path, arguments.format(HUNDRED))


def test_too_much_is_refused_at_once_in_python(tmp_path):
    calls = {
        "scenario('1ns', '365d').run()": "Query less often",
        "sim.Scenario(sim.streams.CoinCells(1e-9), held, never, horizon=1e6)": "Lengthen them",
        "sim.Scenario(sim.streams.SelfRevealing(), held, never, horizon=1e12)": "Lengthen them",
        "sim.streams.SelfRevealing(10**12)": "past the limit, 20,000",
        "sim.streams.TreeWalk(10**12, 1)": "past the limit, 1,000,000",
        "sim.concepts.Table.from_functions([abs], range(10**9))": "past the limit, 100,000,000",
        "sim.selection.instance('zipf', 10**9)": "past the limit, 2,000,000",
        "sim.selection.planted_table(10**9, 1)": "past the limit, 30,000",
        "scenario().replicate(10**12)": "fewer replicates",
        "sim.sweep(scenario, {'every': range(1, 10**12)})": "100,000 settings",
        "run.plot('a.png', dpi=9000)": "Lower its dpi or size",
        "run.plot('a.pdf', size=(900, 900))": "Lower its dpi or size",
        "run.animate('a.mp4', seconds=1e9)": "to 3,600",
        "run.animate('a.mp4', fps=1e6)": "to 120",
        "run.animate('a.gif', width=10**6)": "to 4,096",
        "sim.Comparison(dict.fromkeys(map(str, range(24)), run)).animate('a.mp4', width=4096)": (
            "Use fewer arms"
        ),
        "scenario(1, 9e6, sim.learners.Constant(0)).run().report('a.html')": "8,000,000",
    }
    done = python(tmp_path, "-c", f"{PRELUDE}\nfor call in {list(calls)}: print(refused(call))")
    assert done.stderr == ""
    for advice, message in zip(calls.values(), done.stdout.splitlines(), strict=True):
        assert advice in message
    assert not list(tmp_path.iterdir())


def test_many_deployments_in_one_segment_are_not_all_held(tmp_path):
    code = f"{PRELUDE}\nprint(scenario(1, 2e7).run(record=False).query_count)"
    assert python(tmp_path, "-c", code).stdout.strip() == "20000000"


@pytest.mark.parametrize("large", ["entry", "table"])
def test_a_stored_result_that_unpacks_to_too_much_is_refused(tmp_path, large):
    stream = sim.Stream([0], None, [0], 9)
    run = sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.At([1])).run()
    with (
        zipfile.ZipFile(run.save(tmp_path / "small.sim")) as small,
        zipfile.ZipFile(tmp_path / "large.sim", "w") as archive,
    ):
        document = json.loads(small.read("result.json"))
        queries = document["result"]["Run"]["recorded"]["Recording"]["queries"]
        if large == "table":
            queries["table"]["columns"]["x"] = ["<f8", [1, 2 * 10**9]]
        for name in small.namelist():
            archive.writestr(name, json.dumps(document) if "json" in name else small.read(name))
        if large == "entry":
            archive.getinfo("result.json").file_size = 10**10
    assert "limit for a stored result is 8 GB" in refusal(tmp_path, "show large.sim")
