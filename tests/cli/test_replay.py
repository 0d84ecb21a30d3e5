import json
from pathlib import Path

import pytest
from PIL import Image

import sim


class Whole(str):
    """An argument with spaces in it."""


@pytest.fixture
def door(tmp_path):
    (tmp_path / "door.csv").write_text("t,state,light\n0,A,1\n10,B,9\n20,B,9\n")
    return "replay door.csv --time t --label state"


@pytest.mark.parametrize("number", range(7))
def test_reference_results_on_real_logs(command, real_logs, number):
    log = json.loads((real_logs / "reference.json").read_text())["logs"][number]
    read = [word for column in log["time"]["columns"] for word in ("--time", Whole(column))]
    read += [
        "--by none --max-gap none --loss zero-one" + " --no-header" * (not log["read"]["header"])
    ]
    for case in filter(None, (log, log.get("thresholded"))):
        label = ["--label", Whole(case["label"])]
        label += ["--at-least", case["at_least"]] if "at_least" in case else []
        for want in case["results"]:
            timing = f"--every {want['period_s']}s --latency {want['latency_s']}s --json"
            got = command("replay", real_logs / log["file"], *read, *label, timing).json
            assert (got["error"], got["scored_time"]) == (want["error_s"], want["scored_s"])
            assert (got["horizon"], got["query_count"]) == (want["horizon_s"], want["queries"])


def test_selecting_over_a_real_log_is_charged_and_animated(command, real_logs):
    got = command(
        "replay",
        real_logs / "datatest2.txt",
        "--time date --label Occupancy --feature Light --feature CO2 --history",
        real_logs / "datatraining.txt",
        "--learner selecting --window 1d --schedule poisson --every 15min --per-operation 1s",
        "--seed 1 --animate --json",
    ).json
    assert got["compute_time"] > 3600
    assert 0 < got["error"] < got["scored_time"] == 585060
    with Image.open("plots/datatest2-replay.gif") as film:
        assert film.n_frames > 20


def test_a_replay_is_shown_beside_its_baselines(command, door):
    outcome = command(door, "--every 10s --latency 7s")
    assert "HoldLast was wrong for 14 s of 20 s (70%)." in outcome.out
    assert "The labels buy nothing here: the best constant (A)" in outcome.out


def test_each_mean_age_has_a_unit_that_fits_it(command):
    Path("long.csv").write_text(f"t,y\n0,A\n{20 * 86400},A\n")
    rows = command("replay long.csv --time t --label y --every 1min").out.splitlines()
    ages = [row.split("  ")[-1].strip() for row in rows if row.startswith(("hold-", "the best"))]
    assert ages == ["30 s", "10 d"]


def test_a_study_of_a_log_gives_its_caveat_once(command, door):
    assert command(door, "--every 3s --replicates 5").out.count("The stream is fixed") == 1


def test_a_users_model_is_scored_alone_and_its_prints_stay_out_of_the_json(command, door):
    Path("mine.py").write_text(
        "import sim\nprint('loading')\nlearner = sim.learners.Constant('B')\n"
        "def double(truth, prediction): return 2.0 * (truth != prediction)\n"
    )
    got = command(door, "--every 5s --learner mine.py:learner --loss mine.py:double --json").json
    assert (got["error"], got["query_count"]) == (20, 4)
    assert got["comparison"]["hold-last"]["error"] == 0


def test_a_plan_for_a_log_names_the_gap(command):
    rows = "".join(f"{3600 * hour},{hour // 10 % 2}\n" for hour in range(301))
    Path("waves.csv").write_text("t,y\n" + rows)
    options = "--time t --label y --learner hold-last --schedule periodic --target 5% --seed 1"
    assert "--rows states" in command("plan waves.csv", options).err
    options += " --rows states"
    got = command("plan waves.csv", options, "--json --save").json
    assert 3240 <= got["every"] <= 3600
    assert sim.load("plots/waves-plan.sim").every == got["every"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--every 15", "unit"),
        ("", "--every"),
        ("--every 1ns", "Query less often"),
        ("--every 1s --latency -1s", "--latency"),
        ("--every 1s --schedule daily", "periodic, uniform, poisson"),
        ("--every 1s --learner hold-lst", "Did you mean 'hold-last'"),
        ("--every 1s --learner absent.py:model", "no file 'absent.py'"),
        ("--every 1s --learner mine.py", "file.py:object"),
        ("--every 1s --learner tree", "--feature"),
        ("--every 1s --feature lihgt", "light"),
        ("--every 1s --where state", "key=value"),
        ("--every 1s --loss absolute", "need numbers"),
        ("--every 1s --save --out door.csv", "door.csv"),
    ],
)
def test_bad_input_gets_a_message_and_no_traceback(command, door, options, message):
    outcome = command(door, options)
    assert outcome.code == 1
    assert message in outcome.err
    assert "Traceback" not in outcome.err


def write_log(name, labels, features, start=1_700_000_000):
    rows = (
        f"{start + 60 * k},{y},{x}\n" for k, (y, x) in enumerate(zip(labels, features, strict=True))
    )
    Path(name).write_text("t,y,x\n" + "".join(rows))


WARM = "replay live.csv --time t --label y --feature x --every 1d --history past.csv --json"


@pytest.mark.parametrize("learner", ["tree", "selecting --window 1h"])
@pytest.mark.parametrize(
    ("last_of_history", "last_of_log"),
    [((1, 1), ("fault", 1)), (("fault", 1), (1, 1)), (("", 1), (1, 1)), ((1, 1), (1, 1.5))],
)
def test_a_history_and_its_log_agree_on_labels(command, learner, last_of_history, last_of_log):
    rows = [(1, 1), (2, 9)] * 20
    write_log("past.csv", *zip(*rows, last_of_history, (1, 1), strict=True), start=1_600_000_000)
    write_log("live.csv", *zip(*rows, last_of_log, strict=True))
    got = command(WARM, "--learner", learner).json
    assert got["error"] == 0
    assert "the history is 42 rows from past.csv" in got["log"]["notes"]


def test_a_history_and_its_log_agree_on_features(command):
    write_log("past.csv", "aabb" * 10 + "ab", [1, "X", 2, "Y"] * 10 + ["X", "Y"])
    write_log("live.csv", "ab" * 10, [1, 2] * 10)
    got = command(WARM, "--learner tree").json
    assert got["error"] == 0
    assert "sees the future" in got["log"]["notes"][-1]


def test_a_history_that_spells_a_label_differently_is_refused(command):
    write_log("past.csv", ["ON", "off"] * 2, range(4))
    write_log("live.csv", ["on", "off"] * 2, range(4))
    assert "'ON' of past.csv is 'on' in live.csv" in command(WARM).err


@pytest.mark.parametrize(
    "model",
    [
        "from sklearn.dummy import DummyRegressor\nmodel = DummyRegressor()",
        "from river import dummy, stats\nmodel = dummy.StatisticRegressor(stats.Mean())",
    ],
)
def test_a_regressor_gets_absolute_loss_and_refuses_text(command, door, model):
    Path("mine.py").write_text(model)
    write_log("count.csv", [0, 3, 3, 3], range(4))
    options = "--every 60s --learner mine.py:model --json"
    got = command("replay count.csv --time t --label y", options).json
    assert got["error"] == 60 * (0 + 1.5 + 1)
    assert "no --feature" in got["log"]["notes"][0]
    assert "Use a classifier" in command(door, options).err


def test_a_dictionary_is_a_cost_matrix(command, door):
    Path("mine.py").write_text("costs = {('B', 'A'): 5}")
    assert command(door, "--every 15s --loss mine.py:costs --json").json["error"] == 25


def test_hold_last_on_every_row_asks_but_a_models_baseline_does_not(command):
    write_log("room.csv", [k // 10 % 2 for k in range(60)], range(60))
    replay = "replay room.csv --time t --label y --every 1min --json"
    assert "--rows states" in command(replay).err
    assert command(replay, "--rows states").json["error"] == 0
    assert "hold-last" in command(replay, "--learner tree --feature x").json["comparison"]


@pytest.fixture
def doors(tmp_path):
    """The back door has no row before the split at 10 s."""
    rows = "0,front,A,1 8,front,B,2 9,front,A,1 10,front,B,2 14,back,A,1 17,front,A,1 20,back,B,2"
    (tmp_path / "doors.csv").write_text("t,door,state,x\n" + rows.replace(" ", "\n"))
    return "replay doors.csv --time t --label state --rows states"


def test_several_devices_are_offered_a_stream_each(command, doors):
    Path("doors.csv").write_text(Path("doors.csv").read_text().replace("door", "room"))
    assert "--by room" in command(doors, "--every 5s").err
    got = command(doors, "--by room --every 5s --phase 0 --json --csv").json
    assert "back" in Path("plots/doors-replay-streams.csv").read_text()
    # The front is missed from 8 to 9 s and from 17 s on, and the back is first seen at 15 s.
    assert (got["error"], got["scored_time"], got["query_count"]) == (1 + 3 + 1, 20 + 6, 8)
    assert (got["error_rate"], got["streams"]["back"]["error"]) == (5 / 26, 1)


@pytest.mark.parametrize(("which", "error"), [("--by door", 2 + 5), ("--where door=front", 0)])
@pytest.mark.parametrize("learner", ["hold-last", "tree --feature x --retrain-every 1h"])
def test_hold_last_knows_the_label_at_the_split(command, doors, which, error, learner):
    got = command(doors, which, "--split 10s --every 9s --phase 9s --json --learner", learner).json
    assert got["comparison"]["hold-last"]["error"] == error
    assert any("no history: 1" in note for note in got["log"]["notes"]) == ("--by" in which)
    if "tree" in learner:  # which has learnt from the front's history, where x gives the label
        assert got.get("streams", {"front": got})["front"]["error"] == 0


@pytest.mark.parametrize(("workers", "waits"), [(1, 2 + 4), (2, 2 + 2)])
def test_a_fleet_queues_for_its_labellers(command, workers, waits):
    Path("two.csv").write_text("t,room,y\n0,a,A\n0,b,A\n60,a,B\n60,b,B\n")
    fleet = "replay two.csv --time t --label y --by room --every 60s --phase 0 --rows states --json"
    assert command(fleet, f"--label-time 2s --labellers {workers}").json["error"] == waits


@pytest.mark.parametrize(
    ("name", "options", "rate"),
    [
        ("workplace-chargers", "--by charger --uncovered idle --split 2015-08-10 --every 6h", 6.78),
        ("home-chargers", "--by charger --uncovered idle --split 2019-12-02 --every 6h", 12.48),
        ("server-faults", "--by server --uncovered up --split 2024-09-20 --every 2d", 0.371),
    ],
)
def test_periodic_looks_at_real_fleets(command, real_logs, name, options, rate):
    read = "--time start --end end --label state --seed 1 --json"
    got = command("replay", real_logs / f"{name}.csv", read, options).json
    assert 100 * got["error_rate"] == pytest.approx(rate, rel=0.1)
