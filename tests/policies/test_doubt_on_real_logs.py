"""Doubt against periodic looks, fitted on the earlier part of a real log and scored on the rest."""

from datetime import datetime

import numpy as np
import pytest

import sim
from sim import learners, schedules

ROOM = {
    "time": "time",
    "label": "occupant_presence",
    "features": ["illuminance", "indoor_co2", "sound_pressure_level", "wifi_connected_devices"],
}
WEATHER = [
    *("Temperature(°C)", "Humidity(%)", "Wind speed (m/s)", "Visibility (10m)"),
    *("Dew point temperature(°C)", "Solar Radiation (MJ/m2)", "Rainfall(mm)", "Snowfall (cm)"),
]
BIKES = {
    "time": ["Date", "Hour"],
    "label": "Rented Bike Count",
    "features": ["Hour", *WEATHER],
    "at_least": 500,
    "rows": "states",
}


def periodic_labels_for(error_rate, stream):
    """The fewest labels with which looks on row starts reach this error, over all phases."""
    rows, step = np.arange(len(stream)), stream.starts[1]
    assert (np.diff(stream.starts) == step).all()
    gaps = np.arange(1, 24 * 3600 / step, 0.25)

    def error(gap, phase):
        looks = np.append(0, np.arange(phase, len(rows), gap).astype(int))
        return (stream.y != stream.y[looks[looks.searchsorted(rows, "right") - 1]]).mean()

    for gap in gaps[::-1]:
        if np.mean([error(gap, gap * (k + 0.5) / 8) for k in range(8)]) <= error_rate:
            return len(rows) / gap
    raise AssertionError("no periodic schedule is that good")


@pytest.mark.parametrize(
    ("file", "reading", "when", "hours", "error_rate", "least_saving"),
    [
        ("robod-room1.csv", ROOM, datetime(2021, 9, 21), 2, 0.0386, 2.0),
        ("robod-room3.csv", ROOM, datetime(2021, 9, 21), 2, 0.0660, 1.0),
        ("SeoulBikeData.csv", BIKES, datetime(2018, 6, 1), 4, 0.0927, 1.2),
    ],
)
def test_savings(real_logs, file, reading, when, hours, error_rate, least_saving):
    history, later = sim.streams.split(sim.read_stream(real_logs / file, **reading), when)
    watchers = [schedules.Doubt(history, hours * 3600, seed=seed) for seed in range(5)]
    runs = [sim.Scenario(later, learners.HoldLast(later.y[0]), each).run() for each in watchers]
    error, labels = np.mean([(run.error_rate, run.query_count) for run in runs], axis=0)
    assert error == pytest.approx(error_rate, rel=0.1)
    assert labels == pytest.approx(later.horizon / 3600 / hours, rel=0.25)
    assert periodic_labels_for(error, later) / labels >= least_saving


def test_a_frozen_tree_beats_it_in_the_office(real_logs):
    features = ["Temperature", "Humidity", "Light", "CO2", "HumidityRatio"]
    files = real_logs / "datatest2.txt", real_logs / "datatraining.txt"
    later, history = sim.streams.read_with_history(
        *files, time="date", label="Occupancy", features=features
    )
    doubt = sim.Scenario(later, learners.HoldLast(later.y[0]), schedules.Doubt(history, "2h")).run()
    later, history = sim.streams.read_with_history(
        *files, time="date", label="Occupancy", features="Light"
    )
    frozen = sim.Scenario(
        later, learners.named("tree", regression=False, history=history, frozen=True)
    )
    assert frozen.run(1).error_rate < 0.01 < doubt.error_rate < 0.05
