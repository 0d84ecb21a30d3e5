"""Reading a log, against pandas' default readers and ``to_datetime`` on the same columns."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from benchmarks.timing import Row, best_of
from sim.streams import read_stream

FEATURES = ["temperature", "co2"]
ISO, DAY_FIRST = "%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M:%S"


def write_log(path: Path, rows: int, pattern: str, labels: list) -> None:
    rng = np.random.default_rng(1)
    seconds = 1_700_000_000 + np.cumsum(rng.integers(29, 32, rows))
    stamps = pa.array(seconds.astype("datetime64[s]"))
    columns = {
        "time": stamps if pattern == ISO else pa.compute.strftime(stamps, pattern),
        "temperature": rng.normal(21, 2, rows).round(2),
        "co2": rng.integers(400, 2000, rows),
        "state": pa.array(labels).take(np.cumsum(rng.random(rows) < 0.01) % len(labels)),
    }
    table = pa.table(columns)
    if path.suffix == ".xlsx":
        table.to_pandas().to_excel(path, index=False)
    else:
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def with_pandas(path: Path, pattern: str) -> pd.DataFrame:
    frame = pd.read_excel(path) if path.suffix == ".xlsx" else pd.read_csv(path)
    frame["time"] = pd.to_datetime(frame["time"], format=pattern)
    return frame


def measure() -> Iterator[Row]:
    jobs = [
        ("csv", "ISO times", 5_000_000, ISO, [0, 1], 2),
        ("csv", "text labels", 1_000_000, ISO, ["empty", "meeting", "desk work"], 2),
        ("csv", "day-first times", 500_000, DAY_FIRST, [0, 1], 2),
        ("csv", "ISO times", 10_000, ISO, [0, 1], None),
        ("xlsx", "dates", 20_000, ISO, [0, 1], 2),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for kind, name, rows, pattern, labels, target in jobs:
            write_log(path := Path(folder, f"log.{kind}"), rows, pattern, labels)
            repeats = 2 if rows > 10_000 else 10
            theirs = best_of(partial(with_pandas, path, pattern), repeats)
            read = partial(read_stream, path, time="time", label="state", features=FEATURES)
            ours = best_of(read, repeats)
            frame, log = theirs.result, ours.result
            seconds = (frame["time"] - frame["time"][0]).dt.total_seconds()
            np.testing.assert_array_equal(np.append(log.starts, log.horizon), seconds)
            np.testing.assert_array_equal(log.y, frame["state"].to_numpy()[:-1])
            np.testing.assert_allclose(log.x, frame[FEATURES][:-1], rtol=1e-15)
            yield Row(
                f"Read a log of {rows:,} rows from .{kind}, {name}",
                "pandas, with `to_datetime`",
                theirs.seconds,
                ours.seconds,
                target,
                "pandas is told the time format, and makes no stream",
            )
