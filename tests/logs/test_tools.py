"""Files as loggers, databases and data frames write them give the same stream as a clean one."""

import json

import numpy as np
import pandas as pd
import pytest

import sim

ROWS = [(60 * at, "on" if at // 7 % 2 else "off") for at in range(40)]
OBJECTS = [{"time": time, "state": state} for time, state in ROWS]


def lines(form, rows=ROWS):
    return "".join(form(time, state) + "\n" for time, state in rows)


FILES = {
    "joined.csv": "".join(
        "Logger export\ntime,state\ns,\n" + lines("{},{}".format, part)
        for part in (ROWS[:20], ROWS[20:])
    ),
    "remarks.csv": "time,state\n" + lines(lambda t, y: f"{t},{y}" + " # checked" * (t == 600)),
    "timedeltas.csv": "time,state\n" + lines(lambda t, y: f"{pd.Timedelta(seconds=t + 86000)},{y}"),
    "stopwatch.csv": "time,state\n" + lines(lambda t, y: f"120:{t // 60:02}:00,{y}"),
    "response.json": json.dumps({"errors": [], "links": [{"next": None}], "data": OBJECTS}),
    "nested.json": json.dumps([OBJECTS]),
}


@pytest.mark.parametrize("name", FILES)
def test_an_export_is_read_as_a_clean_file(read, name):
    log = read(FILES[name], name)
    assert list(zip(log.starts.tolist(), log.y.tolist(), strict=True)) == ROWS[:-1]


@pytest.mark.parametrize(("usual", "code"), [(0, -999), (359, 999), (-400, -999)])
def test_a_code_is_missing_beside_zeros_and_large_values(read, usual, code):
    log = read("time,state\n" + lines(lambda t, _: f"{t},{code if t == 600 else usual}"))
    assert log.summary.unscored == {"missing label": 60}


def test_99_among_small_measurements_is_asked_about(read):
    with pytest.raises(sim.InputError, match=r"99 in .*--missing"):
        read("time,state\n" + lines(lambda t, _: f"{t},{t / 1000 if t % 600 else 99.0}"))


def test_a_unit_of_two_words_is_set_aside(read):
    log = read("time,state\n" + lines(lambda t, _: f"{t},{t}.5 mm Hg"))
    np.testing.assert_array_equal(log.y, log.starts + 0.5)


def test_a_polars_frame_may_hold_lists():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(OBJECTS).with_columns(tags=polars.concat_list("state"))
    assert sim.read_stream(frame, time="time", label="state").horizon == ROWS[-1][0]
