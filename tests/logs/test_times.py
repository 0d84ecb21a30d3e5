from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.errors import InputError
from sim.streams import read_stream


def log_of(*times):
    return "time;state\n" + "".join(f"{time};s{at}\n" for at, time in enumerate(times))


def clock(log):
    return [*log.starts.tolist(), log.horizon]


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y-%m-%d %H:%M:%S,%f",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d/%m/%Y %H.%M.%S",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %I:%M:%S %p",
        "%d-%b-%Y %H:%M:%S",
        "%d-%b-%y %H:%M",
        "%B %d, %Y, %H:%M",
        "%a, %d %b %Y %H:%M:%S",
        "%d/%b/%Y:%H:%M:%S",
        "%Y%m%dT%H%M%S",
        "%Y%m%d %H%M",
        "%Y%m%d%H%M%S",
        "%Y%m%d%H%M",
    ],
)
def test_patterns_are_read_with_and_without_being_named(read, pattern):
    times = [datetime(2024, 3, 1, 0, 5), datetime(2024, 3, 1, 12, 30), datetime(2024, 3, 13, 21)]
    text = log_of(*(time.strftime(pattern) for time in times))
    for log in (read(text), read(text, time_format=pattern)):
        assert log.origin == times[0]
        assert clock(log) == [(time - times[0]).total_seconds() for time in times]


@pytest.mark.parametrize(
    ("times", "options", "seconds"),
    [
        (["0", "0.8", "1"], {}, [0, 0.8, 1]),
        (["0,1", "0,4", "1"], {}, [0, 0.3, 0.9]),
        (["-1.1", "1e-1", "+2"], {}, [0, 1.2, 3.1]),
        (["1700000000", "1700000000.9", "1700000001.2"], {}, [0, 0.9, 1.2]),
        (["1700000000.000000001", "1700000000.900000002"], {}, [0, 0.900000001]),
        (["1700000000000", "1700000000900"], {}, [0, 0.9]),
        (["1700000000000000", "1700000000900000"], {}, [0, 0.9]),
        (["1700000000000000001", "1700000000900000001"], {}, [0, 0.9]),
        (["0", "900"], {"time_format": "ms"}, [0, 0.9]),
        (["0.1", "0.3"], {"time_format": "h"}, [0, 720]),
        (["45352.416667", "45352.5"], {"time_format": "excel"}, [0, 7200]),
        (["45352", "45353"], {"time_format": "s"}, [0, 1]),
        (["20240228", "20240301"], {}, [0, 2 * 86400]),
        (["2023", "2024"], {"time_format": "%Y"}, [0, 365 * 86400]),
        (["2024-01", "2024-02"], {}, [0, 31 * 86400]),
        (["9:59:59.1", "10:00", "25:00:00"], {}, [0, 0.9, 54000.9]),
        (["2024-03-01 23:00", "2024-03-01 24:00"], {}, [0, 3600]),
        (["13/03/2024", "13/03/2024 0:01", "13/03/2024 00:01:30"], {}, [0, 60, 90]),
        (["2024-03-01 00:00:00.000000001", "2024-03-01 00:00:01"], {}, [0, 0.999999999]),
        (["29.01.1945", "1.3.1945", "02.03.1945"], {}, [0, 31 * 86400, 32 * 86400]),
        (["01/02/2024", "02/02/2024"], {"day_first": True}, [0, 86400]),
        (["01/02/2024", "02/02/2024"], {"day_first": False}, [0, 31 * 86400]),
        (["01/01/2024 10:00", "01/01/2024 11:00"], {}, [0, 3600]),
        (["2022-03-27T01:00:00+01:00", "2022-03-27T03:00:00+02:00"], {}, [0, 3600]),
        (
            ["2022-03-27T01:00:00Z", "2022-03-26 22:00 -0330", "2022-03-27 2:00 UTC"],
            {},
            [0, 1800, 3600],
        ),
    ],
)
def test_clock(read, times, options, seconds):
    assert clock(read(log_of(*times), **options)) == seconds


@settings(max_examples=60)
@given(
    base=st.sampled_from([0, -5, 1_700_000_000]),
    places=st.integers(0, 6),
    steps=st.lists(st.integers(0, 30_000), min_size=2, max_size=6, unique=True).map(sorted),
    kind=st.sampled_from([str, float]),
)
def test_the_origin_is_subtracted_in_decimal(base, places, steps, kind):
    times = [base + Decimal(step).scaleb(-places) for step in steps]
    frame = pd.DataFrame({"time": list(map(kind, times)), "state": 1})
    log = read_stream(frame, time="time", label="state")
    assert clock(log) == [float(time - times[0]) for time in times]


def test_origins(read):
    assert read(log_of(5, 6)).origin is None
    assert read(log_of(1700000000, 1700000001)).origin == datetime.fromtimestamp(1700000000, UTC)
    text = log_of("2022-03-27T03:00:00+02:00", "2022-03-27T01:00:00+01:00")
    for time_format in (None, "%Y-%m-%dT%H:%M:%S%z"):
        assert read(text, time_format=time_format).origin.isoformat() == "2022-03-27T01:00:00+01:00"


@pytest.mark.parametrize(
    "hours", [[23, 1], [23.0, 1.0], ["23:00", "01:00"], [timedelta(hours=23), timedelta(hours=1)]]
)
@pytest.mark.parametrize("kind", [str, "datetime64[s]"])
def test_split_date_and_time(hours, kind):
    frame = pd.DataFrame({"day": ["2024-03-01", "2024-03-02"], "hour": hours, "state": 1})
    log = read_stream(frame.astype({"day": kind}), time=["day", "hour"], label="state")
    assert (log.origin, log.horizon) == (datetime(2024, 3, 1, 23), 7200)


def test_a_column_for_each_part_of_the_time(read):
    text = "y,m,d,h,state\n2013,3,1,0,a\n2013,3,2,5,b\n"
    assert read(text, time=["y", "m", "d", "h"]).horizon == 29 * 3600


def test_rows_left_out_still_settle_the_order_of_day_and_month(read):
    text = "time,room,state\n01/02/2024,A,x\n02/02/2024,A,y\n13/02/2024,B,x\n"
    assert read(text, where={"room": "A"}).horizon == 86400


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["01/02/2024", "02/02/2024"], {}, "line 2.*'01/02/2024'.*day_first.*--day-first"),
        (["24-03-13", "24-03-14"], {}, "year first or last"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], {}, "line 4.*'02/15/2024'"),
        (["13/02/2024", "14/02/2024"], {"day_first": False}, "line 2.*day_first"),
        (["2023-02-28", "2023-02-29"], {}, "line 3.*'2023-02-29'"),
        (["2024-03-01 10:00", "2024-03-01 25:00"], {}, "line 3"),
        (["2024-03-01 10:00", "2024-03-01 11:00+01:00"], {}, "line 3.*offset"),
        (["2024-03-01 10:00 CST", "2024-03-01 11:00 CST"], {}, "line 2.*--time-format"),
        (["2024-03-01", "now"], {"time_format": "%Y-%m-%d"}, "line 3.*'now'"),
        (["2024-03-01", "", "2024-03-03"], {}, "line 3.*''"),
        (["1", "", "3"], {}, "line 3.*''"),
        (["1", "nan", "3"], {}, "line 3.*'nan'"),
        (["1", "1e400", "3"], {}, "line 3.*'1e400'"),
        (["10:59", "10:01"], {}, "line 3.*no date"),
        (["45352.5", "45353"], {}, "--time-format excel"),
        (["1700000000000", "0"], {}, "line 3.*far smaller"),
        ([1700000000, 0, *range(1700000060, 1700000080)], {}, "line 3.*far smaller"),
        (["20240227", "20240228", "20240230", "20240301"], {}, "line 4"),
        (["1", "2"], {"time_format": "fortnights"}, "unit of numeric"),
        (["1", "2"], {"time_format": "%Q"}, "not valid"),
        (["2024-03-01", "0000-01-01"], {}, "line 3.*outside the years"),
        (["45352", "1700000000"], {"time_format": "excel"}, "line 3"),
        (["10:30", "09:10"], {"time_format": "%H:%M"}, "line 3.*no date"),
        (["Dec 31", "Jan 01"], {"time_format": "%b %d"}, "line 3.*no year"),
        (["2024 1 11 AM", "2024 1 1 PM"], {"time_format": "%Y %j %H %p"}, "line 3.*put %I"),
        ([*range(10), "0x10"], {}, "line 12"),
        (["1"], {}, "only one row"),
        (["2024-03-01", "2024-03-01"], {}, "same time in every row"),
    ],
)
def test_refusals(read, times, options, message):
    with pytest.raises(InputError, match=message):
        read(log_of(*times), **options)


def test_an_offset_in_the_middle_of_a_pattern_sets_the_hour(read):
    text = log_of("Jan 01 10:00:00 +0200 2024", "Jan 01 11:00:00 +0200 2024")
    log = read(text, time_format="%b %d %H:%M:%S %z %Y", features="time-of-day")
    assert (log.x.tolist(), log.origin.isoformat()) == ([[10]], "2024-01-01T10:00:00+02:00")


def test_durations_in_different_units():
    starts, ends = pd.to_timedelta([0, 1], "s").as_unit("ms"), pd.to_timedelta([1, 3], "s")
    frame = pd.DataFrame({"from": starts, "to": ends.as_unit("us"), "state": [0, 1]})
    assert clock(read_stream(frame, time="from", end="to", label="state")) == [0, 1, 3]
    frame = frame.assign(day="2024-03-01", to=ends + pd.to_timedelta([0, 5], "ns"))
    assert clock(read_stream(frame, time=["day", "to"], label="state")) == [0, 2.000000005]


def test_a_frame_with_no_time_in_a_row():
    frame = pd.DataFrame({"time": pd.to_datetime(["2024-03-01", None]), "state": 1})
    with pytest.raises(InputError, match="row 2"):
        read_stream(frame, time="time", label="state")


@pytest.mark.parametrize(
    "zones",
    [
        (" CEST", " CET"),
        (" CDT", " CST"),
        (" +0200 CEST", " +0100 CET"),
        ("+02:00[Europe/Paris]", "+01:00[Europe/Paris]"),
    ],
)
def test_a_zone_may_be_named(read, zones):
    log = read("time,state\n2024-10-27 02:30:00{},a\n2024-10-27 02:10:00{},b".format(*zones))
    assert log.horizon == 40 * 60


@pytest.mark.parametrize(
    ("title", "cells", "time_format", "span"),
    [
        ("Time(10ms)", (0, 35), "10ms", 0.35),
        ("t [0.1 s]", (0, 35), "0.1s", 3.5),
        ("Time (1/100 s)", (0, 35), "10 ms", 0.35),
        ("slot_15min", (1, 5), "15min", 3600),
        ("date", (240131, 240201), "%y%m%d", 86400),
        ("time", ("0845", "0900"), "%H%M", 900),
        ("time", ("08.45", "09.00"), "%H.%M", 900),
        ("day,clock", ("1,08:00", "2,09:00"), "%j %H:%M", 25 * 3600),
        ("day,hour", ("1,8", "2,9"), "%j %H", 25 * 3600),
        ("date,minute", ("2025-03-01,5", "2025-03-01,20"), "%Y-%m-%d %M", 900),
    ],
)
def test_numbers_that_are_not_what_they_seem_need_a_format(read, title, cells, time_format, span):
    text = "{},state\n{},a\n{},b".format(title, *cells)
    with pytest.raises(InputError, match="--time-format"):
        read(text, time=title.split(","))
    assert read(text, time=title.split(","), time_format=time_format).horizon == span


@pytest.mark.parametrize("year", [1970, 2052])
def test_a_stray_date_is_refused(read, year):
    rows = (f"{year if day == 7 else 2025}-03-{day:02},{day % 2}\n" for day in range(1, 20))
    text = "time,state\n" + "".join(rows)
    with pytest.raises(InputError, match=r"line 8.*years from"):
        read(text)
    assert read(text, max_gap=None).summary.rows == 19


@pytest.mark.parametrize("written", ["1,5 h", "1 1/2 h", "PT0.5H", "P1M"])
def test_durations_that_pandas_would_misread_are_refused(read, written):
    text = "time;took;state\n0;PT1H30M;a\n9000;1 day, 0:00:10;b\n"
    assert read(text, duration="took").starts.tolist() == [0, 5400, 9000]
    with pytest.raises(InputError, match=r"line 4.*must be a duration"):
        read(f"{text}99000;{written};a", duration="took")
