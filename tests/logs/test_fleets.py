"""A fleet's streams are those that its devices give when each is read alone."""

import numpy as np
import pandas as pd
import pytest

import sim
from sim.streams import split

COLUMNS = {"time": "time", "label": "state"}


def fleet_of(rows, **options):
    frame = pd.DataFrame(rows, columns=["time", "which", "state", "end"][: len(rows[0])])
    return sim.read_fleet(frame, by="which", **COLUMNS, **options)


def shown(stream):
    labels = [None if label != label else label for label in stream.y.tolist()]
    return list(zip(stream.starts.tolist(), labels, strict=True))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("options", [{}, {"max_gap": "90s"}, {"end": "end", "uncovered": "idle"}])
def test_each_stream_is_what_its_own_rows_give(options, shuffled):
    rng, parts = np.random.default_rng(0), []
    for name, gap in ("slow", 600), ("quick", 60), ("changes", 1):
        times = np.arange(0, 86400, gap)
        if name == "changes":
            times = np.append(0, np.sort(rng.choice(times[1:], 50, replace=False)))
        times = np.append(times[(times < 20000) | (times > 50000)], 86400)
        labels = np.arange(len(times)) if name == "changes" else times // 7200
        rows = {"time": times + 1.7e9, "state": np.array(["a", "b"])[labels % 2], "which": name}
        parts.append(pd.DataFrame(rows).assign(end=lambda rows: rows.time + 45, x=times))
    rows = pd.concat(parts)
    rows = rows.sample(frac=1, random_state=0) if shuffled else rows
    options = COLUMNS | options | {"features": ["x", "time-of-day"]}
    fleet = sim.read_fleet(rows, by="which", **options)
    assert list(fleet) == ["changes", "quick", "slow"]
    assert bool(fleet.summary.unsorted_rows) == shuffled
    for name, stream in fleet.items():
        alone = sim.read_stream(rows, where={"which": name}, **options)
        assert shown(stream) == shown(alone)
        np.testing.assert_array_equal(stream.x, alone.x)
        for same in "horizon", "origin", "regular_rows", "check_gap", "feature_names":
            assert getattr(stream, same) == getattr(alone, same)


def test_streams_span_the_file_and_are_unscored_before_their_first_row():
    fleet = fleet_of([(0, "a", "on"), (3, "b", "off"), (4, "a", "off"), (10, "c", "on")])
    assert [shown(stream) for stream in fleet.values()] == [
        [(0, "on"), (4, "off")],
        [(0, None), (3, "off")],
        [(0, None)],
    ]
    assert fleet.summary.unscored == {"before a stream's first row": 13}
    assert fleet.summary.scored_time == 17


def test_a_sensor_that_dies_early_is_unscored_however_few_rows_it_wrote():
    rows = [(60 * minute, "a", minute // 9 % 2) for minute in range(100)] + [(0, "b", 1)]
    assert shown(fleet_of(rows)["b"]) == [(0, 1), (300, None)]


def test_a_device_whose_changes_stop_is_told_of():
    times = np.random.default_rng(0).exponential(60, (2, 200)).cumsum(axis=1).round().tolist()
    rows = [(t, "ab"[k], at % 2) for k in (0, 1) for at, t in enumerate(sorted(set(times[k])))]
    end = min(times[0][-1], times[1][-1])
    assert not fleet_of([row for row in rows if row[0] < end]).summary.notes
    [note] = fleet_of([row for row in rows if row[1] == "a" or row[0] < end / 2]).summary.notes
    assert "the last row of 1 of the streams is scored to the end" in note


def test_uncovered_time_includes_that_before_a_first_interval():
    rows = [(0, "a", "busy", 4), (2, "b", "busy", 3), (8, "a", "busy", 10)]
    assert shown(fleet_of(rows, end="end")["b"]) == [(0, None), (2, "busy"), (3, None)]
    idle = fleet_of(rows, end="end", uncovered="idle")
    assert shown(idle["b"]) == [(0, "idle"), (2, "busy"), (3, "idle")]
    history, later = split(idle, 2.5)
    assert (shown(history["b"]), shown(later["b"])) == (
        shown(idle["b"])[:2],
        [(0, "busy"), (0.5, "idle")],
    )
    assert later.summary is idle.summary


@pytest.mark.parametrize("step", ["h", "20min"])
@pytest.mark.parametrize("by_time", [False, True])
def test_each_device_has_its_own_repeated_hour(step, by_time):
    times = pd.date_range("2024-10-26", "2024-10-29", freq=step, tz="Europe/Berlin")
    rows = [(time.tz_localize(None), name, 1) for name in "abc" for time in times]
    if by_time:
        rows = [rows[at + len(times) * device] for at in range(len(times)) for device in range(3)]
    with pytest.raises(sim.InputError, match="--timezone"):
        fleet_of(rows)
    for stream in fleet_of(rows, timezone="Europe/Berlin").values():
        assert stream.starts.tolist() == (times - times[0]).total_seconds()[:-1].tolist()


def test_a_row_of_no_device_is_refused():
    with pytest.raises(sim.InputError, match=r"row 2.*blank"):
        fleet_of([(0, "a", 1), (1, None, 1), (2, "b", 0)])


def test_a_next_device_is_not_taken_for_the_next_day():
    with pytest.raises(sim.InputError, match="has no date"):
        fleet_of([(time, name, 1) for name in "ab" for time in ("08:00", "22:00")])
    night = fleet_of([(time, name, 1) for time in ("22:00", "02:00") for name in "ab"])
    assert night.horizon == 4 * 3600


def test_a_name_is_one_device_however_its_accents_are_stored():
    assert list(fleet_of([(0, "caf\u00e9", 1), (1, "cafe\u0301", 0)])) == ["caf\u00e9"]
