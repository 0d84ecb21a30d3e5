"""Rows from several devices are refused, and columns that only look like devices are not."""

import numpy as np
import pandas as pd
import pytest

import sim

MINUTES = np.arange(600)


def fleet(count, timing="shared", kind="states"):
    """The column that tells the devices apart has a name that gives nothing away."""
    rng, parts = np.random.default_rng(count), []
    for device in range(count):
        times = 60 * MINUTES + (timing != "shared") * rng.uniform(0, 60)
        labels = np.cumsum(rng.random(600) < 0.03) % 2
        if kind == "changes":
            times, labels = rng.exponential(60, 600).cumsum(), MINUTES % 2
        elif kind == "measurements":
            labels = rng.normal(0, 0.1, 600).cumsum()
        parts.append(pd.DataFrame({"time": times, "which": f"d{device}", "state": labels}))
    return pd.concat(parts, ignore_index=True)


ORDERS = {
    "by device": lambda rows: rows,
    "by time": lambda rows: rows.sort_values("time"),
    "newest first": lambda rows: rows[::-1],
    "shuffled": lambda rows: rows.sample(frac=1, random_state=0),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("kind", ["states", "changes", "measurements"])
@pytest.mark.parametrize(
    ("count", "timing"), [(2, "shared"), (2, "own"), (20, "shared"), (20, "own")]
)
def test_several_devices_are_refused(count, timing, kind, order):
    rows = ORDERS[order](fleet(count, timing, kind))
    with pytest.raises(sim.InputError, match=r"'which'.*--where.*--by none"):
        sim.read_stream(rows, time="time", label="state")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "feather", "jsonl", "old-mac"])
def test_the_column_is_found_in_any_file_and_either_option_settles_it(tmp_path, suffix):
    rows, path = fleet(12).sort_values("time", ignore_index=True), tmp_path / f"log.{suffix}"
    rows["which"] = rows["which"].str[1:].astype(int)
    writers = {
        "csv": lambda: rows.assign(note="two\nlines").to_csv(path, index=False),
        "old-mac": lambda: rows.to_csv(path, index=False, lineterminator="\r"),
        "jsonl": lambda: rows.to_json(path, orient="records", lines=True),
    }
    writers.get(suffix, lambda: getattr(rows, f"to_{suffix}")(path))()
    options = {"time": "time", "label": "state"}
    with pytest.raises(sim.InputError, match="'which'"):
        sim.read_stream(path, **options)
    one = sim.read_stream(path, where={"which": 3}, **options)
    assert one.y.tolist() == rows.query("which == 3")["state"].tolist()[:-1]
    assert sim.read_stream(path, by="none", **options).summary.duplicates == 11 * 600


def test_overlapping_intervals_of_several_devices_are_refused():
    rows = fleet(3, "own").assign(end=lambda rows: rows["time"] + 50, state="busy")
    with pytest.raises(sim.InputError, match="'which'"):
        sim.read_stream(rows.sort_values("time"), time="time", end="end", label="state")


def test_devices_with_no_column_are_refused_by_their_clashes():
    rows = fleet(20, kind="measurements").drop(columns="which").sort_values("time")
    with pytest.raises(sim.InputError, match=r"different label.*--by none"):
        sim.read_stream(rows, time="time", label="state")


@pytest.mark.parametrize("kind", ["states", "changes", "measurements"])
@pytest.mark.parametrize("order", ["by time", "newest first", "shuffled", "holidays last"])
def test_other_columns_are_no_devices(kind, order):
    rows, rng = fleet(1, kind=kind), np.random.default_rng(0)
    code = rows["state"].round().astype(int)
    rows = rows.assign(
        holiday=MINUTES // 48 % 5 == 0,
        hour=MINUTES % 24,
        noise=rng.integers(0, 3, 600),
        count=rng.integers(0, 400, 600),
        twin=code,
        hint=np.where(rng.random(600) < 0.9, code, 7),
    )
    rows = ORDERS.get(order, lambda rows: rows.sort_values("holiday", kind="stable"))(rows)
    assert sim.read_stream(rows, time="time", label="state").summary.rows == 600


@pytest.mark.parametrize("name", ["home-chargers", "workplace-chargers", "server-faults"])
def test_real_fleets_are_refused(real_logs, name):
    rows = pd.read_csv(real_logs / f"{name}.csv")
    rows = rows.rename(columns={rows.columns[0]: "which"})
    with pytest.raises(sim.InputError, match="'which'"):
        sim.read_stream(rows, time="start", end="end", label="state")


def test_devices_are_named_before_their_unlike_labels_are_refused(read):
    rows = [f"{t},loft,20.{t}" for t in range(6)] + [
        f"{t}.5,door,{'on' * (t % 2) or 'off'}" for t in range(4)
    ]
    with pytest.raises(sim.InputError, match="'which'"):
        read("\n".join(["time,which,state", *rows]))


def unnamed(rows):
    with pytest.raises(sim.InputError, match=r"'which'.*--by which"):
        sim.read_stream(rows.sort_values("time"), time="time", label="state")


def test_devices_whose_labels_say_nothing_are_told_by_their_own_clocks():
    rows = fleet(5, "own")
    unnamed(rows.assign(state=np.random.default_rng(0).integers(0, 2, len(rows))))


def test_a_device_at_the_start_of_a_long_log_is_found_behind_many_columns():
    times = 60.0 * np.arange(250_000)
    long = pd.DataFrame({"time": times, "which": "a", "state": times // 3000 % 2})
    rows = pd.concat([long, long[:9000].assign(time=times[:9000] + 7, which="b")])
    unnamed(pd.DataFrame({f"c{at}": rows.index % 3 for at in range(10)}, rows.index).assign(**rows))


def test_thousands_of_devices_are_found():
    rng = np.random.default_rng(0)
    times = 3600 * np.arange(6)[:, None] + rng.uniform(0, 3600, 5000)
    labels = (rng.random((6, 5000)) < 0.2).cumsum(axis=0) % 2
    which = np.tile(np.arange(5000), 6)
    unnamed(pd.DataFrame({"time": times.ravel(), "which": which, "state": labels.ravel()}))


@pytest.mark.parametrize("name", ["Device ID", "deploymentID", "weather_station_name"])
def test_devices_recorded_one_after_another_are_told_by_name(name):
    rows = pd.DataFrame({"time": np.arange(30_000), "state": 1, name: np.arange(30_000) // 29_000})
    with pytest.raises(sim.InputError, match=name):
        sim.read_stream(rows, time="time", label="state")


def test_a_cycle_on_a_timer_is_no_fleet():
    lights = pd.DataFrame({"time": np.tile([40, 5, 25], 200).cumsum(), "state": MINUTES % 3})
    hours = np.add.outer(24 * np.arange(200), [7, 14, 23]).ravel()
    readings = pd.DataFrame({"time": 3600 * hours, "state": np.random.default_rng(0).random(600)})
    for rows in lights, readings:
        log = sim.read_stream(rows.assign(turn=MINUTES % 3), time="time", label="state")
        assert log.summary.rows == 600


def test_devices_may_be_numbered_with_fractions(read):
    rows = fleet(3, "own").sort_values("time")
    rows["which"] = 1.01 + rows["which"].str[1:].astype(int)
    unnamed(rows)
    with pytest.raises(sim.InputError, match="'which'"):
        read(rows.to_csv(index=False))


def test_a_file_that_is_sorted_by_a_measurement_is_no_fleet():
    rows = fleet(1).assign(volts=np.random.default_rng(0).choice([3.1, 3.2, 3.3], 600))
    log = sim.read_stream(rows.sort_values(["volts", "time"]), time="time", label="state")
    assert log.y.tolist() == rows["state"].tolist()[:-1]


def test_a_fleet_whose_streams_are_several_devices_each_is_refused():
    rows = fleet(4, "own").sort_values("time")
    rows["site"] = rows["which"].isin(["d0", "d1"])
    with pytest.raises(sim.InputError, match=r"one 'site'.*'which'"):
        sim.read_fleet(rows, by="site", time="time", label="state")
    assert len(sim.read_fleet(rows, by="which", time="time", label="state")) == 4


def test_a_column_called_sensor_may_hold_readings():
    rows = fleet(1).assign(sensor=np.random.default_rng(0).integers(400, 450, 600))
    assert sim.read_stream(rows, time="time", label="state").summary.rows == 600
    rows["sensor"] %= 2
    log = sim.read_stream(rows, time="time", label="state", features="sensor")
    assert log.x.ravel().tolist() == rows["sensor"].tolist()[:-1]


@pytest.mark.parametrize("kind", ["states", "changes", "measurements"])
def test_a_clock_that_restarts_is_refused_but_exports_out_of_order_are_sorted(kind):
    rows, options = fleet(2, "own", kind).drop(columns="which"), {"time": "time", "label": "state"}
    with pytest.raises(sim.InputError, match=r"row 601.*goes back.*--by none"):
        sim.read_stream(rows, **options)
    one = rows[:600]
    for joined in pd.concat([one[300:], one[:400]]), one.sort_values("state", kind="stable"):
        assert sim.read_stream(joined, **options).y.tolist() == one["state"].tolist()[:-1]
