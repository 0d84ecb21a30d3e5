"""Intervals that are given as a start and a length."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from sim.arrays import Floats
from sim.streams.logs.raw_table import RawTable, distinct, first, is_text, matches
from sim.streams.logs.time_column import Times
from sim.streams.logs.time_units import PER_SECOND, SECONDS, refuse_multiple, unit_of_column
from sim.streams.logs.values import read_values

_MISREAD_BY_PANDAS = r"[-+\d.,e]*[1-9][\d.,]*|.*\d[, ]+\d.*|p.*\.\d+[wdhm].*|p[^t]*m.*"
"""It takes 90 for nanoseconds, "1,5 h" for 15 h, PT0.5H for 5 h, and P1M for a minute."""


def with_durations(times: Times, table: RawTable, name: str) -> Times:
    """Return the starts followed by the ends."""
    seconds = _seconds(times, table, name)
    if (bad := ~(seconds >= 0)).any():
        raise table.refuse(
            first(bad), f"{name!r} must be a duration of zero or more, such as 90, 0:01:30 or 5min."
        )
    # Ticks become microseconds or finer, counted from the first start if that makes them fit.
    per_second = math.lcm(times.per_second, 10**6)
    ticks, finer = times.ticks, times.stretch * per_second // times.per_second
    if not times.dated:
        ticks = ticks - ticks.min()
    if per_second > 10**9:
        ticks, per_second, finer = np.rint(ticks * (10**9 * finer / per_second)), 10**9, 1
    if (far := np.abs(ticks * float(finer)) + seconds * per_second >= 2**63).any():
        raise table.refuse(first(far), f"the interval is too long. Correct {name!r}.")
    starts = ticks.astype(np.int64) * finer
    ends = starts + np.rint(seconds * per_second).astype(np.int64)
    zone = np.tile(times.zone, 2) if isinstance(times.zone, np.ndarray) else times.zone
    return replace(
        times, ticks=np.append(starts, ends), per_second=per_second, stretch=1, zone=zone
    )


def _seconds(times: Times, table: RawTable, name: str) -> Floats:
    cells = table.columns[name]
    if pa.types.is_duration(cells.type):
        return read_values(table, name, role="number").astype(float)
    if is_text(cells) and not matches(cells[:1], r"[-+\d.,e]*").all():
        values, rows = distinct(cells)
        spelled = np.where(matches(values, _MISREAD_BY_PANDAS), "", values.to_pylist())
        return np.asarray(pd.to_timedelta(spelled, errors="coerce").total_seconds())[rows]
    refuse_multiple(table, name)
    numbers = read_values(table, name, [""], "number").astype(float)
    unit = unit_of_column(table, name) or times.unit
    if unit is None and not _plainly_seconds(numbers, times):
        raise table.refuse(
            0,
            f"the durations in {name!r} may be seconds or another unit. Put the unit in the "
            f"column's name, as in '{name}_s' or '{name}_min'.",
        )
    return np.asarray(numbers * SECONDS.get(unit or "s", 1) / PER_SECOND.get(unit or "s", 1))


def _plainly_seconds(numbers: Floats, times: Times) -> bool:
    """Whether most intervals end before the next starts as seconds, but not as minutes."""
    order = np.argsort(times.ticks, kind="stable")
    room = np.diff(times.ticks[order]) / times.per_second * times.stretch
    lengths = numbers[order][:-1]
    return bool(2 * np.sum(lengths > room + 1) < len(room) <= 2 * np.sum(60 * lengths > room + 60))
