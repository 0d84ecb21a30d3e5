"""Each kind of result is made again from its own recipe."""

import dataclasses
import datetime
import hashlib
import html
import shlex
import sys
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from river import compose, linear_model, preprocessing, tree
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sim
from sim.expressions import code_of
from sim.learners import HoldLast, River, Sklearn
from sim.schedules import Periodic, Poisson

LOG = "--time t --label y --rows states"
SCRIPT = """
import sim, helper
def scenario(gap=2.0, horizon=30):
    stream = sim.streams.Markov([0, 1], helper.dwell())
    schedule = sim.schedules.Poisson(1 / gap)
    return sim.Scenario(stream, sim.learners.HoldLast(), schedule, horizon=horizon)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.delitem(sys.modules, "helper", raising=False)
    rng = np.random.default_rng(1)
    labels = (rng.random(300) < 0.1).cumsum() % 2
    rows = [f"{60 * k},{y},{y + rng.normal():.2f},{k // 40 % 2}" for k, y in enumerate(labels)]
    Path("my log.csv").write_text("\n".join(["t,y,x,said", *rows]))
    rows = [f"{row},{name}" for row in rows for name in "ab"]
    Path("fleet.csv").write_text("\n".join(["t,y,x,said,unit", *rows]))
    Path("script.py").write_text(SCRIPT)
    Path("helper.py").write_text("def dwell():\n    return float(open('dwell' + '.txt').read())")
    Path("own.py").write_text("import sim\nit = sim.learners.Constant(0)\nkeys = '.env'")
    Path(".env").write_text("secret")
    Path("dwell.txt").write_text("5")


def sha256(name):
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("line", "inputs"),
    [
        (f"replay 'my log.csv' {LOG} --every 9min --schedule poisson", ["my log.csv"]),
        (f"replay 'my log.csv' {LOG} --every 9min --replicates 3", ["my log.csv"]),
        (f"replay 'my log.csv' {LOG} --every 9min --learner own.py:it", ["my log.csv", "own.py"]),
        (f"replay fleet.csv {LOG} --by unit --every 9min", ["fleet.csv"]),
        (f"plan 'my log.csv' {LOG} --target 30% --schedule periodic", ["my log.csv"]),
        (
            "audit 'my log.csv' --time t --label y --prediction said --design periodic",
            ["my log.csv"],
        ),
        ("fit 'my log.csv' --time t --label y --model steady", ["my log.csv"]),
        ("select 'my log.csv' --column x --family norm --no-plot", ["my log.csv"]),
        ("run blind-coins --replicates 5 --no-plot", []),
        ("verify lemma-b.3-query --workers 1", []),
    ],
)
def test_a_command_is_repeated_by_its_recipe(command, line, inputs):
    first = command(*map(Path, shlex.split(line)), "--json").json
    words = shlex.split(first["recipe"]["command"])
    assert words[0] == "sim"
    assert command(*map(Path, words[1:])).json == first
    assert first["recipe"]["inputs"] == [{"name": name, "sha256": sha256(name)} for name in inputs]
    assert first["recipe"]["versions"]["numpy"] == np.__version__


def test_a_scripts_recipe_has_its_parameters_and_all_that_it_read(command):
    first = command("run script.py --set gap=3 --no-plot --json").json
    recipe = first["recipe"]
    assert [each["name"] for each in recipe["inputs"]] == ["dwell.txt", "helper.py", "script.py"]
    assert recipe["settings"]["parameters"] == {"gap": "3", "horizon": "30"}
    assert command(recipe["command"].removeprefix("sim")).json["error"] == first["error"]

    swept = command("sweep script.py --set gap=1,4 --replicates 3 --no-plot --json").json
    stored = sim.load("plots/script-sweep/sweep.sim").recipe
    assert stored.command == swept["recipe"]["command"]
    again = command(stored.command.removeprefix("sim"), "--out elsewhere").json
    assert again["cells"] == swept["cells"]


def test_an_experiment_and_a_sheet_of_checks_say_what_they_chose(command):
    assert "--seed 1" in command("run blind-coins --replicates 5 --no-plot --json").out
    recipe = command("schedule --every 1d --end 2w --json").json["recipe"]
    sheet = Path("checks.csv").read_text()
    Path("checks.csv").unlink()
    assert "--start" in recipe["command"]
    assert command(*map(Path, shlex.split(recipe["command"])[1:])).code == 0
    assert Path("checks.csv").read_text() == sheet


def test_stored_results_and_reports_keep_the_recipe_of_the_command_that_made_them(command):
    line = f"{LOG} --every 9min --feature x --learner tree --retrain-every 20 --save --json"
    recipe = command("replay", Path("my log.csv"), line).json["recipe"]
    assert (recipe["settings"]["retrain_every"], recipe["settings"]["latency"]) == ("20", "0")
    assert (
        command("show", Path("plots/my log-replay.sim"), "--report --json").json["recipe"] == recipe
    )
    page = html.unescape(Path("plots/my log-replay.html").read_text("utf-8"))
    assert recipe["command"] in page
    assert "retrain_every=20" in page
    assert sha256("my log.csv") in page


def on_the_log(learner=None, **options):
    log = sim.read_stream("my log.csv", time="t", label="y", features="x", rows="states")
    return sim.Scenario(log, learner or HoldLast(), Poisson(1 / 600), unit="s", **options)


def on_a_chain(rate=1.0):
    return sim.Scenario(sim.streams.Markov([0, 1], 5), HoldLast(), Poisson(rate), horizon=30)


def after_a_split():
    past, later = sim.streams.split(on_the_log().stream)
    model = make_pipeline(StandardScaler(), DecisionTreeClassifier(max_depth=2))
    return sim.Scenario(later, Sklearn(model, history=past, retrain_every=5), Poisson(1 / 900))


def checks(**options):
    return sim.read_snapshots("my log.csv", time="t", label="y", **options)


def fleet():
    return sim.read_fleet("fleet.csv", by="unit", time="t", label="y")


RESULTS = {
    "run": lambda: on_the_log(cost=sim.costs.Fixed("1min"), latency=stats.expon(0, 9)).run(),
    "replicate": lambda: on_a_chain().run(replicate=4),
    "model": lambda: after_a_split().run(),
    "river": lambda: on_the_log(River(tree.HoeffdingTreeClassifier(5), retrain_every=2)).run(),
    "fleet": lambda: sim.Scenario(
        fleet(), HoldLast(), Poisson(1e-3), labeller=sim.Labeller(9)
    ).run(),
    "one of a fleet": lambda: sim.Scenario(
        fleet()["b"].as_states(), HoldLast(), Poisson(1e-3)
    ).run(),
    "rounds": lambda: sim.Scenario(
        sim.Stream.discrete(None, [0, 1, 0]), HoldLast(), Periodic(1)
    ).run(),
    "comparison": lambda: sim.compare(sim.each_schedule(on_a_chain(), 2)),
    "study": lambda: on_a_chain().replicate(4),
    "paired study": lambda: sim.compare({"slow": on_a_chain(0.5), "fast": on_a_chain()}, 4),
    "plan": lambda: sim.plan(on_a_chain(), "60%", schedule="periodic"),
    "audit": lambda: sim.audit(checks(prediction="said"), design="periodic"),
    "fit": lambda: sim.fit(checks(), "steady"),
    "plan on a fit": lambda: sim.fit(checks(), "steady").plan("30%", schedule="periodic"),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_made_in_python_is_repeated_by_its_stored_recipe(kind):
    result = RESULTS[kind]()
    recipe = sim.load(result.save("kept.sim")).recipe
    assert recipe == result.recipe
    assert recipe.complete, recipe.command
    exec(shlex.split(recipe.command)[2], names := {})
    assert str(names["result"]) == str(result)
    assert names["result"].table.equals(result.table)
    read = [name for name in ("fleet.csv", "my log.csv") if name in recipe.command]
    assert recipe.inputs == [{"name": name, "sha256": sha256(name)} for name in read]


def test_a_plan_that_ran_out_of_time_says_where_it_stopped(command):
    line = f"{LOG} --target 30% --time-limit 1ms --json"
    first = command("plan", Path("my log.csv"), line).json
    assert f"--steps {first['steps']}" in first["recipe"]["command"]
    assert command(*map(Path, shlex.split(first["recipe"]["command"])[1:])).json == first


def test_an_experiment_in_python_keeps_the_seed_that_it_drew():
    found = sim.experiments.against_bounds("", {"a": sim.experiments.Bounded(on_a_chain(), 30)}, 5)
    exec(shlex.split(found.recipe.command)[2], names := {})
    assert names["result"].table.equals(found.table)


def test_a_sweep_lists_its_whole_grid_and_the_logs_that_it_read():
    [read] = sim.sweep(lambda cost: on_the_log(cost=cost), {"cost": [0, 1]}, 2).recipe.inputs
    assert read["name"] == "my log.csv"
    sim.sweep(on_a_chain, {"rate": [0.5, 1, 2]}, 2, 7, store="kept")
    recipe = sim.load("kept/sweep.sim").recipe
    assert (recipe.settings["settings"], recipe.settings["seed"]) == ("{'rate': [0.5, 1, 2]}", "7")


def trained_river():
    model = tree.HoeffdingTreeClassifier()
    model.learn_one({"x": 1.0}, 1)
    return River(model)


@pytest.mark.parametrize(
    "make",
    [
        lambda: on_the_log(latency=lambda rng: 1.0),
        lambda: on_the_log(Sklearn(DecisionTreeClassifier().fit([[0], [1]], [0, 1]), window=9)),
        lambda: on_the_log(trained_river()),
        lambda: sim.Scenario(
            sim.Stream(np.arange(999), None, [0] * 999, 999), HoldLast(), Poisson(1)
        ),
    ],
)
def test_a_recipe_says_when_it_cannot_run_alone(make):
    assert not make().run().recipe.complete


def test_a_users_part_shows_no_more_than_it_chooses_to_and_cannot_fail_the_run():
    @dataclasses.dataclass
    class Remote:
        key: str = dataclasses.field(repr=False)

        def times(self, rng):
            yield 1.0

    class Odd(Remote):
        def get_params(self):
            return {}

    for schedule in Remote("secret"), Odd("secret"):
        run = dataclasses.replace(on_a_chain(), schedule=schedule).run()
        assert type(schedule).__name__ in run.recipe.command
        assert "secret" not in str(run.recipe)


def test_a_file_that_changed_after_it_was_read_gets_no_digest():
    run = on_the_log().run()
    Path("my log.csv").write_text("t,y")
    assert run.recipe.inputs == [{"name": "my log.csv", "sha256": None}]


def test_a_recipe_is_of_the_parts_as_they_were_when_it_ran():
    times, learner = [1, 2], HoldLast(initial=0)
    schedule = sim.schedules.At(times)
    times.append(3)
    learner.initial = 1
    run = sim.Scenario(on_a_chain().stream, learner, schedule, horizon=5).run()
    learner.initial = 0
    assert "HoldLast(initial=1), schedule=At([1, 2])" in run.recipe.command


@pytest.mark.parametrize(
    "text",
    [
        "Periodic('15min', phase='random')",
        "Budget(Backoff(1, 8), 5)",
        "Within(Poisson(0.5), 'Mon-Fri 09:00-17:00')",
        "Uniform(datetime.timedelta(seconds=60))",
        "HoldLast(initial='shut')",
        "AdaptiveSampler()",
        "UniformSampler(Thresholds(8), 0.5, restart=True)",
        "Sklearn(DecisionTreeClassifier(max_depth=3), window='7d', retrain_every=20)",
        "PerOperation('2ms')",
        "CostMatrix({(0, 1): 5})",
        "Markov(['a', 'b'], [1, 2], initial=[1, 0])",
    ],
)
def test_a_part_prints_as_the_call_that_made_it(text):
    rooms = sim.schedules, sim.learners, sim.streams, sim.costs, sim.losses, sim.concepts
    names = {name: getattr(room, name) for room in rooms for name in room.__all__}
    names |= {"datetime": datetime, "DecisionTreeClassifier": DecisionTreeClassifier}
    assert repr(eval(text, names)) == text


@pytest.mark.parametrize(
    "value",
    [
        {"a": (1,), 2: [float("inf"), None], (): {3}},
        [datetime.datetime(2025, 3, 1, tzinfo=ZoneInfo("Europe/Paris")), datetime.timedelta(1)],
        sim.Labeller("5min", 2, "Mon-Fri 09:00-17:00"),
        sim.sharing.Equal(2.0),
        Periodic(np.float64(2)),
        River(compose.Select("x") | preprocessing.StandardScaler() | linear_model.Perceptron(0.1)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_written_values_run(value):
    code = code_of(value)
    exec(code.program(), names := {})
    assert code.complete
    assert repr(names["result"]) == repr(value)
