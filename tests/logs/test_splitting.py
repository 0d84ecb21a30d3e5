from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

import sim
from sim.streams import label_at_split, split


@pytest.fixture
def log():
    """Hourly rows through the night on which Berlin's clocks go forward."""
    times = pd.date_range("2025-03-29", periods=73, freq="h", tz="Europe/Berlin")
    rows = pd.DataFrame({"t": times, "y": np.arange(73) // 5 % 2, "row": range(73)})
    return sim.read_stream(rows, time="t", label="y", features=["row"])


@pytest.mark.parametrize(
    "at",
    [
        "2025-03-31",
        "2025-03-30T22:00Z",
        "47h",
        47 * 3600,
        date(2025, 3, 31),
        datetime(2025, 3, 31),
        pd.Timestamp("2025-03-31"),
        np.datetime64("2025-03-31"),
    ],
)
def test_a_split_is_at_the_wall_time_of_the_log(log, at):
    history, later = split(log, at)
    assert (history.horizon, later.horizon) == (47 * 3600, 25 * 3600)
    assert (history.origin, str(later.origin)) == (log.origin, "2025-03-31 00:00:00+02:00")
    assert (history.x[-1, 0], later.x[0, 0], later.starts[0]) == (46, 47, 0)
    for part in history, later:
        assert (part.feature_names, part.regular_rows) == (("row",), True)
        assert (part.default_loss, part.check_gap) == ("zero-one", 3600)


def test_the_parts_errors_add_up_to_the_wholes():
    stream = sim.Stream([0, 3, 7.5, 9], None, ["a", None, "b", "a"], 12, atoms={8: (0, "c")})
    for at, label in (1, "a"), (5, "a"), (7.5, "b"), (8, "b"):
        parts = split(stream, at)
        never = sim.schedules.At([])
        runs = [sim.Scenario(part, sim.learners.Constant("a"), never).run() for part in parts]
        assert sum(run.error for run in runs) == 1.5
        assert sum(run.scored_time for run in runs) == 7.5
        assert (parts[1].atoms, label_at_split(*parts)) == ({8 - at: (0, "c")}, label)


def test_decimal_times_stay_exact():
    later = split(sim.Stream([0, 1000.1, 1000.3], None, [0, 1, 0], 1000.7), 1000)[1]
    assert (later.starts.tolist(), later.horizon) == ([0, 0.1, 0.3], 0.7)


@pytest.mark.parametrize(
    ("at", "says"),
    [("2024-01-01", "runs from 2025-03-29"), ("100%", "inside"), ("31/03/2025", "2025-03-01")],
)
def test_a_split_outside_the_log_or_unreadable_is_refused(log, at, says):
    with pytest.raises(sim.InputError, match=says):
        split(log, at)
