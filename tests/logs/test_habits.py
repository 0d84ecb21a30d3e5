"""The habits of loggers and spreadsheets: each gives the result of a clean file, or a refusal."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sim
from sim.streams import read_column

NAN = np.nan
HEADER, ROWS = "time,temp,state\n", ["0,20.5,on\n", "60,21.5,off\n", "180,19.5,on\n"]
BODY = "".join(ROWS)


def log_of(*labels, title="time"):
    return f"{title};state\n" + "".join(f"{t};{y}\n" for t, y in enumerate([*labels, labels[0]]))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (HEADER + ",-,\n" + BODY, "rows of units passed over: 1"),
        (HEADER + "s,°C,\n" + BODY, "rows of units passed over: 1"),
        (HEADER + "[s],[W/m2],[-]\n\n,Avg,Smp\n" + BODY, "rows of units passed over: 2"),
        (HEADER + ROWS[0] + HEADER + ROWS[1] + HEADER + ROWS[2], "repeated headers passed over: 2"),
        (
            HEADER + "# started\n" + ROWS[0] + "#restart, 1, 2, 3\n# 30,1,off\n" + BODY[10:],
            "comments passed over: 3",
        ),
        (HEADER + BODY + "\nTotal,61.5,\nAverage,20.5,\n", "totals and remarks passed over: 2"),
        (HEADER + BODY + ",61.5,Grand Total\n", "totals and remarks passed over: 1"),
        (HEADER + ROWS[0] + "Subtotal,20.5,\n" + BODY[10:], "totals and remarks passed over: 1"),
        (HEADER + BODY + "End of export\n", "totals and remarks passed over: 1"),
        (
            HEADER + BODY + "Exported on 3 March 2025\n(3 rows)\n",
            "totals and remarks passed over: 2",
        ),
        (HEADER + BODY.replace(".5", ".5 °C"), "the unit '°C'"),
        (HEADER + BODY.replace(".5", ".5kWh"), "the unit 'kWh'"),
    ],
)
def test_what_is_passed_over_is_counted(read, text, note):
    log = read(text, features="temp")
    assert (log.starts.tolist(), log.horizon, log.y.tolist()) == ([0, 60], 180, ["on", "off"])
    assert log.x.tolist() == [[20.5], [21.5]]
    assert note in str(log.summary)


def test_a_header_in_another_order_is_refused(read):
    with pytest.raises(sim.InputError, match="line 5"):
        read(HEADER + BODY + "time,state,temp\n240,on,1.5\n")


def test_rows_that_start_with_a_hash_stay(read):
    assert read("state,time\n#red,0\n#blue,1\n#red,2\n").y.tolist() == ["#red", "#blue"]
    assert read(HEADER + "// a, b, c, d\n" + BODY, comment="//").horizon == 180


def test_words_after_the_last_cell_are_not_cut_off_a_label(read):
    text = "0 idle\n1 idle\n2 door open\n3 door shut\n4 idle\n"
    with pytest.raises(sim.InputError, match="line 3"):
        read(text, time=0, label=1, header=False)


@pytest.mark.parametrize(
    ("title", "seconds"),
    [
        *[("t_ms", 0.001), ("Time (min)", 60), ("time [h]", 3600), ("elapsedDays", 86400)],
        *[("Time, µs", 1e-6), ("Begin - ss.msec", 1), ("time of day", 1), ("items", 1)],
        *[("hours since day 1", 3600), ("years", 365.25 * 86400), ("Time/s", 1)],
    ],
)
def test_the_unit_in_a_time_columns_name(read, title, seconds):
    text = log_of("a", title=title)
    assert read(text, time=title).horizon == read(text, time=0).horizon == seconds
    assert read(text, time=title, time_format="s").horizon == 1


@pytest.mark.parametrize(
    ("title", "times", "seconds"),
    [("t (mm:ss)", ("9:30", "10:10"), 40), ("hhmm", (130, 1010), 8 * 3600 + 2400)],
)
def test_the_pattern_in_a_time_columns_name(read, title, times, seconds):
    assert read("{},state\n{},a\n{},b\n".format(title, *times), time=title).horizon == seconds


def test_a_far_number_that_recurs_may_be_a_code(read):
    text = log_of(1.5, -200, 2.5, -200)
    with pytest.raises(sim.InputError, match=r"line 3: -200.*--missing"):
        read(text)
    assert read(text, missing=-200).summary.unscored == {"missing label": 2}
    assert read(text, missing="").y.min() == -200


def test_the_unit_in_a_row_of_units(read):
    assert read(HEADER + "min,°C,\n" + BODY).horizon == 180 * 60


@pytest.mark.parametrize(
    ("labels", "options", "values"),
    [
        (["1.5", "-999", "2.5", "-9999.0"], {}, [1.5, NAN, 2.5, NAN]),
        (["400", "65535", "2000"], {}, [400, NAN, 2000]),
        (["0", "-99", "1"], {}, [0, NAN, 1]),
        (["12,5", "999,9", "80"], {}, [12.5, NAN, 80]),
        (["21.5", "9.96921e36", "1e1"], {}, [21.5, NAN, 10]),
        (["5", "-999", "5"], {}, [5, NAN, 5]),
        (["0", "65535", "0"], {}, [0, 65535, 0]),
        (["5.5 ° C", "3 ° C"], {}, [5.5, 3]),
        (["700", "999", "800"], {}, [700, 999, 800]),
        (["1", "999", "2"], {"missing": ""}, [1, 999, 2]),
        (["1.5", "unavailable", "Unknown", "2"], {}, [1.5, NAN, NAN, 2]),
        (["on", "unavailable", "N/A", "off"], {}, ["on", None, None, "off"]),
        (["on", "unknown"], {"missing": ""}, ["on", "unknown"]),
        (["Available", "Unavailable"], {}, ["Available", "Unavailable"]),
        (["45%", "n/a", "50%"], {}, [45, NAN, 50]),
        (["$1,200.50", "$3"], {}, [1200.5, 3]),
        (["12,5 °C", "-999 °C", "-1,5 °C"], {}, [12.5, NAN, -1.5]),
        (["3G", "4G"], {}, ["3G", "4G"]),
        (["1 car", "2 cars"], {}, ["1 car", "2 cars"]),
    ],
)
def test_codes_and_units(read, labels, options, values):
    np.testing.assert_equal(read(log_of(*labels), **options).y.tolist(), values)


@pytest.mark.parametrize("time_format", [None, "%H:%M"])
def test_times_of_day_pass_midnight(read, time_format):
    log = read("time,state\n23:30,a\n00:10,b\n22:00,a\n01:00,b\n", time_format=time_format)
    assert [*log.starts / 60, log.horizon / 60] == [0, 40, 1350, 1530]
    text = "day,time,end,state\n2024-03-01,23:00,07:00,sleep\n2024-03-02,07:00,07:30,eat\n"
    for time in "time", ["day", "time"]:
        assert read(text, time=time, end="end").starts.tolist() == [0, 8 * 3600]


@pytest.mark.parametrize(
    ("title", "lengths"),
    [
        ("for_min", (2, 0.5)),
        ("for", (120, 30)),
        ("for", ("0:02:00", "0:00:30")),
        ("for", ("2min", "30s")),
    ],
)
def test_a_start_and_a_duration(read, title, lengths):
    text = "time,{},state\n2024-03-01 10:00,{},a\n2024-03-01 10:05,{},b\n".format(title, *lengths)
    log = read(text, duration=title, uncovered="idle")
    assert ([*log.starts, log.horizon], log.y.tolist()) == ([0, 120, 300, 330], ["a", "idle", "b"])


def test_a_duration_has_the_unit_of_numeric_times(read):
    log = read("time,for,state\n1.5,0.25,a\n2,1,b\n", duration="for", time_format="h")
    assert [*log.starts, log.horizon] == [0, 900, 1800, 5400]


@pytest.mark.parametrize(
    ("length", "message"), [(3, "for_min"), (-1, "for"), ("soon", "zero or more")]
)
def test_an_unclear_duration_is_refused(read, length, message):
    with pytest.raises(sim.InputError, match=message):
        read(f"time,for,state\n2024-03-01 10:00,{length},a\n2024-03-01 10:05,3,b\n", duration="for")


def test_a_blank_interval_hides_no_label_but_is_unscored_alone(read):
    log = read("time,end,state\n0,4,a\n1,9,\n3,6,b\n10,11,a\n", end="end", uncovered="idle")
    assert [log.y[log.rows_at(t)] for t in (2, 5, 7, 9.5)] == ["a", "b", None, "idle"]


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_labels_that_are_durations_are_seconds(unit):
    frame = pd.DataFrame({"t": range(3), "y": pd.to_timedelta([30, 90, 0], "s").as_unit(unit)})
    assert sim.read_stream(frame, time="t", label="y").y.tolist() == [30, 90]


def test_typed_numbers_ignore_the_decimal_mark(tmp_path):
    frame = pd.DataFrame({"t": range(3), "y": [1.125, 0.1, 3.625]})
    frame.to_excel(path := tmp_path / "log.xlsx")
    mixed = frame.assign(y=[1.125, "0,1", 3.625])
    for source in path, mixed, frame.astype({"y": "float32"}):
        assert sim.read_stream(source, time="t", label="y", decimal=",").y.tolist() == [1.125, 0.1]


def test_json_and_frames_of_other_libraries(read):
    rows = [{"time": f"2024-03-01T10:0{at}:00", "state": y} for at, y in enumerate("aba")]
    for text in (
        json.dumps(rows),
        json.dumps({"count": 3, "data": rows}),
        "\n".join(map(json.dumps, rows)),
    ):
        assert read(text, "log.json").y.tolist() == ["a", "b"]
    assert sim.read_stream(pa.Table.from_pylist(rows), time="time", label="state").horizon == 120
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame(rows).with_columns(
        pl.col("time").str.to_datetime(),
        kind=pl.col("state").cast(pl.Categorical),
        n=pl.Series([1, None, 2]),
    )
    log = sim.read_stream(frame, time="time", label="kind", features=["n", "state"])
    assert (log.horizon, log.y.tolist(), log.x[0].tolist()) == (120, ["a", "b"], [1, "a"])


@pytest.mark.parametrize(
    ("ending", "extra"),
    [("Total,21\n", []), ("Sum,21\nMax,6\n", []), ("Average,3.5\n", []), ("Max,7\n", [7])],
)
def test_totals_are_no_samples(tmp_path, ending, extra):
    rows = "".join(f"{name},{at}\n" for at, name in enumerate("abcdef", 1))
    (path := tmp_path / "samples.csv").write_text("who,wait\n" + rows + ending)
    assert read_column(path, "wait").tolist() == [1, 2, 3, 4, 5, 6, *extra]


def test_a_bad_first_sample_is_no_row_of_units(tmp_path):
    path, rest = tmp_path / "samples.csv", "b,1.5\nc,2.5\nd,3.5\n"
    path.write_text("who,wait\n,[min]\n" + rest)
    assert read_column(path, "wait").tolist() == [1.5, 2.5, 3.5]
    path.write_text("who,wait\na,NaN\n" + rest)
    np.testing.assert_equal(read_column(path, "wait"), [NAN, 1.5, 2.5, 3.5])
    path.write_text("who,wait\na,ERR\n" + rest)
    with pytest.raises(sim.InputError, match="line 2"):
        read_column(path, "wait")
