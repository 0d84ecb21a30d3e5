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
    read += ["--max-gap none --loss zero-one" + " --no-header" * (not log["read"]["header"])]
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
