from pathlib import Path

import pandas as pd
import pytest

import sim

OWN = """
import sim
hourly = sim.schedules.Periodic("1h")
def halved(history, every):
    return sim.schedules.Periodic(every / 2, phase=history.horizon % 60)
"""


def test_a_calendar_is_shown_beside_its_rivals_and_can_be_played_again(command, rooms):
    log = rooms(42) + " --split 50%"
    first = command("replay", log, "--schedule calendar --every 4h --save --csv --json").json
    rates = {name: arm["error_rate"] for name, arm in first["comparison"].items()}
    assert rates["hold-last"] < min(rates["periodic"], rates["the usual label for the time"]) / 2
    assert len(pd.read_csv("plots/rooms-replay-calendar.csv")) == 2 * 672
    again = command("replay", log, "--schedule plots/rooms-replay-calendar.sim --json").json
    assert again["error_rate"] == pytest.approx(first["error_rate"], rel=0.2)


@pytest.mark.parametrize("choice", ["--schedule poisson", "--share calendar", "--share neediest"])
def test_looks_keep_to_the_hours(command, rooms, choice):
    log = rooms(28, "abc") + " --split 14d --every 2h --hours 07:00-19:00 --save"
    assert command("replay", log, choice).code == 0
    run = sim.load("plots/rooms-replay.sim")["hold-last"]
    assert run.query_count == pytest.approx(3 * 14 * 6, rel=0.15)
    assert run.labelling.longest_wait == 0


def test_a_users_own_schedule(command, rooms):
    Path("own.py").write_text(OWN)
    log = rooms(20) + " --split 10d --json"
    assert command("replay", log, "--schedule own.py:hourly").json["query_count"] == 240
    assert command("replay", log, "--schedule own.py:halved --every 4h").json["query_count"] == 120


def test_a_budget_too_small_and_a_stream_without_a_history_are_told(command, rooms):
    frame = rooms.visits(28, "abc")
    log = rooms(frame=frame[(frame["room"] != "c") | (frame["time"] > "2025-01-22")])
    log += " --split 14d"
    said = command("replay", log, "--share neediest --every 60d").out
    assert "no history: 1, such as 'c'" in said
    assert "left 2 of the 3 streams without a single look" in said
    spent = command("replay", log, "--share equal --every 1h --budget 72").out
    assert "The budget ran out after 23." in spent
    assert "ran out" not in command("replay", log, "--share equal --every 1d --budget 72").out
    assert "too few" in command("replay", log, "--share optimal --every 1d --budget 2").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--schedule calendar --every 4h", "--split"),
        ("--schedule calender --every 4h", "Did you mean 'calendar'"),
        ("--share equal --every 4h", "--by"),
        ("--schedule calendar --split 50% --every 4h --phase 0", "periodic"),
    ],
)
def test_refusals(command, rooms, options, message):
    assert message in command("replay", rooms(20), options).err


def test_a_fleet_has_a_mean_age(command, rooms):
    said = command("replay", rooms(14, "ab"), "--every 4h --phase 0").out
    assert "mean age  2 h" in said
