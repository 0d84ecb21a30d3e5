"""Local times across a change of the clocks, against the instants that they were made from."""

import numpy as np
import pandas as pd
import pytest

import sim

CHANGES = [
    ("Europe/Berlin", "2024-10-26"),
    ("Europe/Berlin", "2024-03-30"),
    ("Europe/London", "2023-10-28"),
    ("America/Chicago", "2024-11-02"),
    ("America/Los_Angeles", "2024-03-09"),
    ("Australia/Adelaide", "2024-04-06"),
]


def local_rows(zone, day, every):
    instants = pd.date_range(day, periods=2 * 86400 // every, freq=f"{every}s", tz=zone)
    return pd.DataFrame({"time": instants.tz_localize(None), "state": instants.hour})


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("every", [60, 900, 3600])
@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_a_change_is_asked_about_and_then_undone(zone, day, every, direction):
    rows = local_rows(zone, day, every)[::direction]
    with pytest.raises(sim.InputError, match="--timezone"):
        sim.read_stream(rows, time="time", label="state")
    log = sim.read_stream(rows, time="time", label="state", timezone=zone, features="time-of-day")
    np.testing.assert_array_equal(log.starts, every * np.arange(len(rows) - 1))
    np.testing.assert_array_equal(log.x[:, 0], log.y)


@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_working_hours_follow_the_offsets_that_a_log_writes(zone, day):
    instants = pd.date_range(day, periods=96, freq="h", tz=zone)
    rows = pd.DataFrame({"time": [each.isoformat() for each in instants], "state": instants.hour})
    log = sim.read_stream(rows, time="time", label="state", rows="states")
    looks = sim.schedules.Within(sim.schedules.Periodic("1h"), "09:00-11:00")
    assert sim.Scenario(log, sim.learners.HoldLast(), looks).run().queries.y.tolist() == [9, 10] * 4


def test_offsets_of_several_places_keep_the_first():
    times = ["2024-05-01T10:00+02:00", "2024-05-01T05:00-04:00", "2024-05-01T13:00+02:00"]
    log = sim.read_stream(pd.DataFrame({"t": times, "y": list("aba")}), time="t", label="y")
    assert log.origin.tzname() == "UTC+02:00"


def test_a_clock_that_never_changes_is_not_asked_about():
    rows = local_rows("UTC", "2024-03-30", 900)
    assert sim.read_stream(rows, time="time", label="state").horizon == 191 * 900
    with pytest.raises(sim.InputError, match=r"row 105: .*skipped.*--timezone UTC"):
        sim.read_stream(rows, time="time", label="state", timezone="Europe/Berlin")


def test_an_interval_ends_after_it_starts(read):
    text = "time,end,state\n2024-10-27 02:40,2024-10-27 02:10,on\n"
    assert read(text, end="end", timezone="Europe/Berlin").horizon == 1800


def test_a_zone_gives_epoch_times_their_hour(read):
    log = read(
        "time,state\n1700000000,a\n1700000060,b\n", timezone="Asia/Tokyo", features="time-of-day"
    )
    assert (log.x.tolist(), log.origin.hour) == ([[7]], 7)


@pytest.mark.parametrize("zone", ["Berlin", "../x", "Europe"])
def test_an_unknown_zone_is_refused(read, zone):
    with pytest.raises(sim.InputError, match="Europe/Berlin"):
        read("time,state\n2024-01-01,a\n2024-01-02,b\n", timezone=zone)


@pytest.mark.parametrize(
    ("spelling", "pattern", "zones"),
    [
        ("2024-01-01 {}:00 {}", "%Y-%m-%d %H:%M %Z", ["America/New_York"] * 2),
        ("2024-01-01 {}:00 {}", "%Y-%m-%d %H:%M %Z", ["CET", "America/New_York"]),
        ("{1} 01-01-2024 {0}:00", "%z %d-%m-%Y %H:%M", ["+0200", "-0500"]),
    ],
)
def test_the_hour_is_the_one_written_beside_a_zone(read, spelling, pattern, zones):
    times = [spelling.format(*each) for each in [(13, zones[0]), (14, zones[1]), (15, zones[1])]]
    text = "time,state\n" + "".join(f"{time},{at}\n" for at, time in enumerate(times))
    log = read(text, time_format=pattern, features="time-of-day")
    assert [log.x[log.y == row][0, 0] for row in (0, 1)] == [13, 14]


def test_a_file_that_was_sorted_by_local_time():
    rows = local_rows("Europe/Berlin", "2024-10-26", 60).assign(state=range(2880))
    rows = rows.sort_values("time", kind="stable")
    with pytest.raises(sim.InputError, match="--timezone"):
        sim.read_stream(rows, time="time", label="state")
    log = sim.read_stream(rows, time="time", label="state", timezone="Europe/Berlin")
    np.testing.assert_array_equal(log.starts, 60 * log.y)
