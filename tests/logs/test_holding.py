import dataclasses
import json
import pickle
from datetime import datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.errors import InputError
from sim.streams import read_stream


def read_rows(times, **options):
    frame = pd.DataFrame({"time": times, "state": range(len(times))})
    return read_stream(frame, time="time", label="state", **options)


def label_at(log, time):
    label = log.y[log.rows_at(time)]
    return None if label != label else label


@settings(max_examples=60)
@given(
    times=st.lists(st.integers(0, 20), min_size=2, max_size=12).filter(lambda t: len(set(t)) > 1),
    limit=st.none() | st.integers(1, 6),
)
def test_points_second_by_second(times, limit):
    log = read_rows(times, max_gap=limit)
    expected = []
    for now in range(min(times), max(times)):
        since, row = max((time, row) for row, time in enumerate(times) if time <= now)
        expected.append(row if limit is None or now - since < limit else None)
    assert [label_at(log, now) for now in range(int(log.horizon))] == expected
    assert sum(log.summary.unscored.values()) == expected.count(None)
    assert log.summary.duplicates == len(times) - len(set(times))


@settings(max_examples=100)
@given(
    spans=st.lists(st.tuples(st.integers(0, 20), st.integers(0, 12)), max_size=8),
    uncovered=st.sampled_from([None, "-1"]),
)
def test_intervals_second_by_second(spans, uncovered):
    rows = [(start, start + length, row) for row, (start, length) in enumerate([*spans, (5, 2)])]
    frame = pd.DataFrame(rows, columns=["from", "to", "state"])
    log = read_stream(frame, time="from", end="to", label="state", uncovered=uncovered)
    expected = []
    for now in range(frame["from"].min(), frame["to"].max()):
        active = [(start, row) for start, end, row in rows if start <= now < end]
        expected.append(max(active)[1] if active else uncovered and -1)
    assert [label_at(log, now) for now in range(int(log.horizon))] == expected
    assert log.summary.unscored.get("uncovered", 0) == expected.count(None)


def test_intervals_of_text_with_one_date_for_both_ends(read):
    text = "day,time,until,state\n13/03/2024,10:00,10:30,cook\n13/03/2024,11:00,11:15,eat\n"
    log = read(text, time=["day", "time"], end="until", uncovered="idle")
    assert (log.starts.tolist(), log.horizon) == ([0, 1800, 3600], 4500)
    assert log.y.tolist() == ["cook", "idle", "eat"]


def test_a_whole_end_beside_a_date_and_a_time(read):
    text = "day,time,until,state\n2024-03-01,23:00,2024-03-02 01:00,sleep\n"
    assert read(text, time=["day", "time"], end="until").horizon == 7200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"end": "until"}, "line 3.*ends before"),
        ({"end": "until", "max_gap": "1s"}, "--max-gap"),
        ({"uncovered": "idle"}, "--end"),
        ({"max_gap": "5"}, "--max-gap.*unit"),
        ({"max_gap": 0}, "positive"),
        ({"features": "weekday"}, "needs dates"),
        ({"where": "state=a"}, "map columns"),
    ],
)
def test_refusals(read, options, message):
    with pytest.raises(InputError, match=message):
        read("time,until,state\n0,1,a\n3,2,b\n", **options)


def test_an_outage_starts_on_its_decimal():
    assert read_rows([0, 0.1, 1], max_gap="200ms").starts.tolist() == [0, 0.1, 0.3]


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Asia/Kathmandu"])
@pytest.mark.parametrize("features", [["time-of-day", "weekday"], ["weekday"]])
def test_the_hour_and_weekday_move_on_while_a_row_holds(zone, features):
    times = pd.DatetimeIndex(["2024-03-29 22:10:30.5", "2024-03-30 01:00", "2024-04-02"], tz=zone)
    log = read_rows(times, features=features)
    for now in [*log.starts, *(log.starts[1:] - 0.25), *range(0, int(log.horizon), 1700)]:
        moment = times[0] + pd.Timedelta(seconds=now)
        truth = {"time-of-day": moment.hour, "weekday": moment.weekday()}
        assert log.x[log.rows_at(now)].tolist() == [truth[name] for name in features]
        assert label_at(log, now) == (moment >= times[1])


def test_the_hour_is_the_one_written_beside_an_offset():
    times = ["2022-03-27T00:30+01:00", "2022-03-27T03:00+02:00", "2022-03-27T04:30+02:00"]
    assert read_rows(times, features="time-of-day").x[:, 0].tolist() == [0, 1, 3, 4]


def test_a_column_named_weekday_is_used_as_it_is(read):
    text = "time,Weekday,state\n2024-03-01,Fri,a\n2024-03-04,Mon,b\n"
    assert read(text, features="weekday").x.tolist() == [["Fri"]]


def test_summary(read):
    start = datetime(2024, 3, 1)
    rows = [(0, "a"), (2, "x"), (1, ""), (2, "b"), (10, "b")]
    text = "time,state\n" + "".join(f"{start + timedelta(hours=h)},{y}\n" for h, y in rows)
    log = pickle.loads(pickle.dumps(read(text, max_gap="3h")))
    assert str(log.summary).splitlines() == [
        "Rows     5 from log.csv; 1 out of order; 1 replaced by a later row with the same time; "
        "1 of those with another label",
        "Span     10 h from 2024-03-01 00:00:00 (times read as: year first)",
        "Label    state: classes b (75.0%), a (25.0%)",
        "Holding  a row holds for at most 3 h, as asked",
        "Unscored outage 5 h (50.0%), missing label 60 min (10.0%)",
    ]
    fields = dataclasses.asdict(log.summary)
    assert json.loads(json.dumps(fields, allow_nan=False)) == fields
