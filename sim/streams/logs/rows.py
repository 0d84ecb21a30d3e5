"""The rows of a log with their times and labels read, before anything is made of them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, Ints
from sim.streams.logs.clock_changes import in_zone, refuse_clock_change, with_offsets_zone
from sim.streams.logs.dates import AmbiguousDatesError, ends_past_midnight
from sim.streams.logs.devices import refuse_several_devices
from sim.streams.logs.durations import with_durations
from sim.streams.logs.labels_and_features import read_labels
from sim.streams.logs.misreadings import refuse_stray_date
from sim.streams.logs.names import option
from sim.streams.logs.options import ReadOptions
from sim.streams.logs.raw_table import RawTable, as_text, distinct, first, matches
from sim.streams.logs.sources import read_table
from sim.streams.logs.time_column import Times
from sim.streams.logs.times import read_times
from sim.streams.logs.values import composed, rows_where


@dataclass(frozen=True)
class Rows:
    """In the order of the file. Times are in ticks since the earliest."""

    table: RawTable
    """The cells, for the features and for messages that name a line."""
    times: Times
    origin: datetime | None
    per_second: int
    starts: Floats
    ends: Floats | None
    order: Ints
    """The rows by device and then by start; those with one start keep their order."""
    names: list[str]
    """The devices, in order. Without ``by`` there is one, and its name is empty."""
    labels: Array
    filtered: int
    """How many rows ``where`` left out."""


def read_rows(source: Any, options: ReadOptions) -> Rows:
    table = whole = read_table(source, options.wanted)
    for name, wanted in options.where.items():
        table = table.keep(rows_where(table, name, wanted))
    names = [""]
    if options.unit:
        names, table.devices = _devices(table, options.unit, options.missing)
    times = _times(table, whole, options)
    try:
        origin = times.origin()
    except OverflowError:
        row = int(times.ticks.argmin()) % len(table)
        raise table.refuse(row, "the date is outside the years 1 to 9999. Correct it.") from None
    ticks, per_second = times.elapsed()
    starts, ends = ticks[: len(table)], ticks[len(table) :] if options.intervals else None
    if ends is not None and (ends < starts).any():
        raise table.refuse(first(ends < starts), "the interval ends before it starts. Correct it.")
    if times.dated and options.max_gap == "auto" and options.rows != "checks":
        refuse_stray_date(table, ticks, per_second)
    order = _by_device_and_start(table, starts, options)
    if options.by != "none":
        refuse_several_devices(table, ticks, per_second, order, options)
    labels, filtered = read_labels(table, options), len(whole) - len(table)
    return Rows(table, times, origin, per_second, starts, ends, order, names, labels, filtered)


def _by_device_and_start(table: RawTable, starts: Floats, options: ReadOptions) -> Ints:
    in_order = (starts[1:] >= starts[:-1]).all()
    order = np.arange(len(table)) if in_order else np.argsort(starts, kind="stable")
    return order[np.argsort(table.devices[order], kind="stable")] if options.unit else order


def _devices(table: RawTable, column: str, missing: list[str]) -> tuple[list[str], Ints]:
    values, rows = distinct(as_text(table.columns[column]))
    written = composed(values)
    if (blank := np.isin(written, ["", *missing])[rows]).any():
        raise table.refuse(first(blank), f"the unit, in {option('by')}, is blank. Fill it in.")
    names, places = np.unique(written, return_inverse=True)
    return names.tolist(), places[rows]


def _times(table: RawTable, whole: RawTable, options: ReadOptions) -> Times:
    groups = [options.time, options.end] if options.end else [options.time]
    one_date = False
    if len(options.end) == 1 and len(options.time) > 1:
        sample = as_text(table.columns[options.end[0]][:1])
        if one_date := bool(matches(sample, r"\d\d?(?::.*)?").all()):  # it serves both times of day
            groups[1] = [*options.time[:-1], *options.end]
    try:
        times = read_times(table, groups, options.time_format, options.day_first)
    except AmbiguousDatesError:
        if table is whole:
            raise
        # The rows that the filter left out may settle the order of day and month.
        day_first = read_times(whole, groups, None, None).reading == "day first"
        times = read_times(table, groups, None, day_first)
    if one_date:
        times.ticks = ends_past_midnight(times.ticks, times.per_second)
    if options.timezone:
        times = in_zone(times, options.timezone, table)
    else:
        refuse_clock_change(times, table)
        times = with_offsets_zone(times)
    return with_durations(times, table, options.duration) if options.duration else times
