"""From a table to a log: filter, sort, hold, and give an account of it."""

import numpy as np
import pandas as pd

from sim.arrays import Array, Floats, Ints, find_missing
from sim.errors import InputError
from sim.streams.logs.calendar import with_calendar
from sim.streams.logs.clock import Times
from sim.streams.logs.contents import (
    read_labels,
    refuse_unlabelled,
    segment_features,
    segment_labels,
)
from sim.streams.logs.dates import AmbiguousDatesError
from sim.streams.logs.log import Log, Summary
from sim.streams.logs.names import option
from sim.streams.logs.request import Request
from sim.streams.logs.segments import MEDIANS_HELD, from_intervals, from_points, steady_gap
from sim.streams.logs.table import Table, as_text, first, matches
from sim.streams.logs.times import read_times
from sim.streams.logs.values import MOST_CLASSES, is_measurement, rows_where
from sim.units import decimal, format_duration


def assemble(whole: Table, request: Request) -> Log:
    table = whole
    for name, wanted in request.where.items():
        table = table.keep(rows_where(table, name, wanted))
    times = _times(table, whole, request)
    try:
        origin = times.origin()
    except OverflowError:
        row = int(times.ticks.argmin()) % len(table)
        raise table.refuse(row, "the date is outside the years 1 to 9999. Correct it.") from None
    ticks, per_second = times.elapsed()
    starts, ends = ticks[: len(table)], ticks[len(table) :]
    if request.end and (ends < starts).any():
        raise table.refuse(first(ends < starts), "the interval ends before it starts. Correct it.")
    if not ticks.any():
        what = "only one row" if len(table) == 1 else "the same time in every row"
        raise InputError(
            f"{table.source} has {what}, so it spans no time. A log needs at least two "
            f"different times; if the time of day has its own column, add it to {option('time')}."
        )
    unsorted = int(np.count_nonzero(starts[1:] < starts[:-1]))
    order = np.argsort(starts, kind="stable") if unsorted else np.arange(len(table))
    starts = starts[order] if unsorted else starts
    replaced = np.flatnonzero(starts[1:] == starts[:-1])
    if request.end:
        ends = ends[order]
        segments, limit = from_intervals(starts, ends, order), None
        holding = _interval_rule(starts, ends, request)
        replaced = replaced[ends[replaced] <= ends[replaced + 1]]
    else:
        last = np.delete(np.arange(len(table)), replaced) if len(replaced) else slice(None)
        starts, rows = starts[last], order[last]
        limit, holding = _gap_rule(starts, per_second, request)
        segments = from_points(starts, rows, limit)
    calendar: dict[str, Floats] = {}
    if derived := [name for name in request.features if name not in table.columns]:
        segments, calendar = with_calendar(segments, per_second, times, derived)

    labels = read_labels(table, request)
    rows, lengths = segments.rows[:-1], np.diff(segments.starts)
    y = segment_labels(labels, rows, request.uncovered)
    calendar = {name: values[:-1] for name, values in calendar.items()}
    x, kinds = segment_features(table, request, rows, calendar)
    unscored = {}
    scored, weights = y, lengths
    if (absent := find_missing(y)) is not None:
        if absent.all():
            raise refuse_unlabelled(table, request)
        unscored["uncovered" if request.end else "outage"] = lengths[absent & (rows < 0)].sum()
        unscored["missing label"] = lengths[absent & (rows >= 0)].sum()
        scored, weights = y[~absent], lengths[~absent]
    measured = is_measurement(labels) and y.dtype.kind != "O"
    shares, count = ({}, None) if measured else _shares(scored, weights)
    conflicts = _conflicts(labels, order, replaced)
    if conflicts > len(table) / 10:
        table.notes.append(f"if the rows come from several devices, pick one by {option('where')}")
    summary = Summary(
        source=table.source,
        rows=len(table),
        filtered_rows=len(whole) - len(table),
        unsorted_rows=unsorted,
        duplicates=len(replaced),
        conflicts=conflicts,
        start=origin.isoformat(" ") if origin else None,
        span=float(segments.starts[-1] / per_second),
        time_reading=times.reading,
        label=request.label + ("" if request.at_least is None else f" >= {request.at_least:.15g}"),
        labels=shares,
        label_count=count,
        label_range=[float(scored.min()), float(scored.max())] if measured else None,
        default_loss="absolute" if measured else "zero-one",
        features=kinds,
        max_gap=None if limit is None else limit / per_second,
        holding=holding,
        unscored={why: float(time / per_second) for why, time in unscored.items() if time},
        notes=table.notes,
    )
    seconds = segments.starts[:-1] / per_second
    return Log(seconds, x, y, origin=origin, feature_names=list(kinds) or None, summary=summary)


def _times(table: Table, whole: Table, request: Request) -> Times:
    groups = [request.time, request.end] if request.end else [request.time]
    if len(request.end) == 1 and len(request.time) > 1:
        sample = as_text(table.columns[request.end[0]][:1])
        if matches(sample, r"\d\d?(?::.*)?").all():  # one date serves both times of day
            groups[1] = [*request.time[:-1], *request.end]
    try:
        return read_times(table, groups, request.time_format, request.day_first)
    except AmbiguousDatesError:
        if table is whole:
            raise
    # The rows that the filter left out may settle the order of day and month.
    day_first = read_times(whole, groups, None, None).reading == "day first"
    return read_times(table, groups, None, day_first)


def _gap_rule(starts: Floats, per_second: int, request: Request) -> tuple[float | None, str]:
    """Return the most ticks that a row holds for, and that rule in words."""
    if request.max_gap is None:
        return None, "each row holds until the next, as asked"
    if request.max_gap != "auto":
        limit = float(decimal(request.max_gap) * per_second)
        return limit, f"a row holds for at most {format_duration(request.max_gap)}, as asked"
    gap = steady_gap(starts)
    if gap is None:
        longest = format_duration(np.diff(starts).max() / per_second)
        return None, f"no steady rate, so each row holds until the next (at most {longest})"
    every, most = (format_duration(gaps * gap / per_second) for gaps in (1, MEDIANS_HELD))
    return MEDIANS_HELD * gap, f"a row comes every {every}, so one holds for at most {most}"


def _interval_rule(starts: Floats, ends: Floats, request: Request) -> str:
    rule = "each row holds until its end"
    if overlaps := np.count_nonzero(starts[1:] < np.maximum.accumulate(ends)[:-1]):
        rule += f"; the later start wins in overlaps ({overlaps:,})"
    if instants := np.count_nonzero(starts == ends):
        rule += f"; intervals of no length ({instants:,}) count for nothing"
    if request.uncovered is not None:
        rule += f"; time between intervals is {request.uncovered!r}"
    return rule


def _conflicts(labels: Array, order: Ints, replaced: Ints) -> int:
    old, new = labels[order[replaced]], labels[order[replaced + 1]]
    return int(np.count_nonzero((old != new) & ~(pd.isna(old) & pd.isna(new))))


def _shares(labels: Array, lengths: Floats) -> tuple[dict[str, float], int]:
    """Return the share of time of the most common labels, and how many labels there are."""
    runs = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
    codes, classes = pd.factorize(labels[runs])
    shares = np.bincount(codes, np.add.reduceat(lengths, runs)) / lengths.sum()
    common = np.argsort(-shares, kind="stable")[:MOST_CLASSES]
    names = [
        int(name) if isinstance(name, float) and name % 1 == 0 else name for name in classes[common]
    ]
    return dict(zip(map(str, names), shares[common].tolist(), strict=True)), len(classes)
