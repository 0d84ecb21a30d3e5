"""The savings on later time of real logs, through the command. FULL_SIZE=1 runs the slow ones."""

import os
import shlex

import numpy as np
import pytest

slow = pytest.mark.skipif(not os.environ.get("FULL_SIZE"), reason="set FULL_SIZE=1")
ROOM = "--time time --label occupant_presence --split 2021-09-21"
SESSIONS = "--time start --end end --label state"
LOGS = {
    "office": "datatest2.txt --time date --label Occupancy --history {}/datatraining.txt",
    "kitchen": "Kitchen_SetpointHistory.csv --no-header --time 0 --label 1 --split 2017-04-24",
    "room1": f"robod-room1.csv {ROOM}",
    "room3": f"robod-room3.csv {ROOM}",
    "bikes": "SeoulBikeData.csv --time Date --time Hour --label 'Rented Bike Count' --at-least 500 "
    "--rows states --encoding cp1252 --split 2018-06-01",
    "seattle": "seattle-weather.csv --time date --label weather --rows states --split 2014-01-01",
    "workplace": f"workplace-chargers.csv --by charger {SESSIONS} --uncovered idle "
    "--split 2015-08-10",
    "home": f"home-chargers.csv --by charger {SESSIONS} --uncovered idle --split 2019-12-02",
    "servers": f"server-faults.csv --by server {SESSIONS} --uncovered up --split 2024-09-20",
}
SENSORS = "illuminance", "indoor_co2", "sound_pressure_level", "wifi_connected_devices"
WEATHER = (
    *("time-of-day", "Temperature(°C)", "Humidity(%)", "Wind speed (m/s)", "Visibility (10m)"),
    *("Dew point temperature(°C)", "Solar Radiation (MJ/m2)", "Rainfall(mm)", "Snowfall (cm)"),
)


class Word(str):
    """An argument that is not split at its spaces."""


@pytest.fixture
def plan(command, real_logs):
    def run(log, options, features=()):
        file, *reading = shlex.split(LOGS[log].format(real_logs))
        reading += [f"--feature={name}" for name in features]
        words = map(Word, [real_logs / file, *reading])
        return command("plan", *words, options, "--seed 1 --json --time-limit none").json

    return run


@pytest.mark.parametrize(
    ("log", "every", "target"),
    [
        ("office", "2h", 3),
        ("kitchen", "3h", 2.5),
        ("room1", "4h", 1.9),
        ("room3", "4h", 3.5),
        ("bikes", "4h", 1.2),
        pytest.param("workplace", "6h", 4.5, marks=slow),
        pytest.param("home", "6h", 2.0, marks=slow),
        pytest.param("servers", "2d", 1.7, marks=slow),
    ],
)
def test_the_calendar_reaches_its_target(plan, log, every, target):
    found = plan(log, f"--every {every} --schedule calendar")
    assert found["choice"] == "calendar"
    assert found["saving"] >= target


def test_nothing_is_claimed_for_seattles_weather(plan):
    found = plan("seattle", "--every 80h")
    assert (found["saving"], found["choice"]) == (None, "periodic")


@slow
@pytest.mark.parametrize(
    ("log", "every", "savings"),
    [
        ("workplace", "6h", (1.04, 1.25, 2.17, 2.21)),
        ("home", "6h", (0.92, 1.04, 1.29, 1.12)),
        ("servers", "2d", (0.46, 0.80, 1.55, 1.92)),
    ],
)
def test_the_other_sharing_rules(plan, tmp_path, log, every, savings):
    (tmp_path / "own.py").write_text(
        "import sim\ndef learning(history, every):\n    return sim.sharing.Neediest(every=every)"
    )
    rules = (
        "--share proportional",
        "--share optimal",
        "--share neediest",
        "--schedule own.py:learning",
    )
    found = [plan(log, f"--every {every} {rule}")["held_out"]["saving"] for rule in rules]
    ratios = np.divide(found, savings)
    assert 0.9 < ratios.min() <= ratios.max() < 1.3, found  # `Optimal` shrinks rates, and gains


@slow
@pytest.mark.parametrize(
    ("log", "every", "features", "target"),
    [("room1", "2h", SENSORS, 2.0), ("room3", "2h", SENSORS, 1.0), ("bikes", "4h", WEATHER, 1.2)],
)
def test_doubt_reaches_its_target(plan, log, every, features, target):
    held = plan(log, f"--every {every} --schedule doubt", features)["held_out"]
    assert held["saving"] >= target


def test_on_the_office_a_frozen_tree_needs_no_labels(plan):
    found = plan("office", "--every 2h", ["Light", "CO2", "Temperature", "Humidity"])
    assert (found["verdict"], found["saving"]) == ("no labels", None)
