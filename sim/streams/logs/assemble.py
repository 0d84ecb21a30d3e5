"""From rows to a stream: sort them, let each hold for a time, and give an account of it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.arrays import Array, Floats, Ints, find_missing
from sim.errors import InputError
from sim.streams.logs.calendar import with_calendar
from sim.streams.logs.devices import refuse_many_conflicts
from sim.streams.logs.labels_and_features import (
    refuse_unlabelled,
    segment_features,
    segment_labels,
)
from sim.streams.logs.log import Log, Summary
from sim.streams.logs.names import option
from sim.streams.logs.options import ReadOptions
from sim.streams.logs.raw_table import as_text, is_empty
from sim.streams.logs.rows import Rows
from sim.streams.logs.segments import Segments, from_intervals, from_points, overlay
from sim.streams.logs.spacing import GAPS_HELD, Spacing, find_spacing, longest_holds
from sim.streams.logs.values import MOST_CLASSES, is_measurement
from sim.units import decimal, format_duration


class _Holding(NamedTuple):
    segments: Segments
    rule: str
    replaced: Ints
    """The places, in order of time, of the rows that the next row replaces."""
    max_gap: float | None = None
    regular: bool = False
    check_gap: float | None = None


def assemble(rows: Rows, options: ReadOptions) -> Log:
    table, labels, per_second = rows.table, rows.labels, rows.per_second
    if not (rows.starts if rows.ends is None else rows.ends).any():
        what = "only one row" if len(table) == 1 else "the same time in every row"
        raise InputError(
            f"{table.source} has {what}, so it spans no time. A log needs at least two "
            f"different times; if the time of day has its own column, add it to {option('time')}."
        )
    unsorted = int(np.count_nonzero(rows.starts[1:] < rows.starts[:-1]))
    order = rows.order
    starts = rows.starts[order] if unsorted else rows.starts
    if rows.ends is None:
        holding = _hold_points(rows, starts, order, options)
    else:
        holding = _hold_intervals(rows, starts, rows.ends[order], order, options)
    conflicts = _conflicts(labels, order, holding.replaced)
    if options.by is None:
        refuse_many_conflicts(table, conflicts)
    segments = holding.segments
    calendar: dict[str, Floats] = {}
    if derived := [name for name in options.features if name not in table.columns]:
        segments, calendar = with_calendar(segments, per_second, rows.times, derived)

    holders, lengths = segments.rows[:-1], np.diff(segments.starts)
    y = segment_labels(labels, holders, options.uncovered)
    calendar = {name: values[:-1] for name, values in calendar.items()}
    x, kinds, types = segment_features(table, options, holders, calendar)
    unscored = {}
    scored, weights = y, lengths
    if (absent := find_missing(y)) is not None:
        if absent.all():
            raise refuse_unlabelled(table, options)
        between = "uncovered" if options.intervals else "outage"
        unscored[between] = lengths[absent & (holders < 0)].sum()
        unscored["missing label"] = lengths[absent & (holders >= 0)].sum()
        scored, weights = y[~absent], lengths[~absent]
    measured = is_measurement(labels) and y.dtype.kind != "O"
    shares, count = ({}, None) if measured else _shares(scored, weights)
    summary = Summary(
        source=table.source,
        rows=len(table),
        filtered_rows=rows.filtered,
        unsorted_rows=unsorted,
        duplicates=len(holding.replaced),
        conflicts=conflicts,
        start=rows.origin.isoformat(" ") if rows.origin else None,
        span=float(segments.starts[-1] / per_second),
        time_reading=rows.times.reading,
        label=options.label + ("" if options.at_least is None else f" >= {options.at_least:.15g}"),
        labels=shares,
        label_count=count,
        label_range=[float(scored.min()), float(scored.max())] if measured else None,
        default_loss="absolute" if measured else "zero-one",
        features=kinds,
        max_gap=holding.max_gap,
        holding=holding.rule,
        unscored={why: float(time / per_second) for why, time in unscored.items() if time},
        notes=table.notes,
    )
    seconds = segments.starts[:-1] / per_second
    log = Log(seconds, x, y, origin=rows.origin, feature_names=list(kinds) or None, summary=summary)
    log.regular_rows, log.check_gap = holding.regular, holding.check_gap
    log.feature_types = types
    return log


def _hold_points(rows: Rows, starts: Floats, order: Ints, options: ReadOptions) -> _Holding:
    replaced = np.flatnonzero(starts[1:] == starts[:-1])
    if len(replaced):
        starts, order = np.delete(starts, replaced), np.delete(order, replaced)
    spacing = find_spacing(starts, rows.labels if starts is rows.starts else rows.labels[order])
    limit, max_gap, rule = _gap_rule(starts, spacing, rows.per_second, options)
    segments = from_points(starts, order, limit)
    regular = spacing.steady and spacing.sampled
    check_gap = spacing.check_gap if options.rows == "auto" else None
    return _Holding(
        segments, rule, replaced, max_gap, regular, check_gap and check_gap / rows.per_second
    )


def _gap_rule(
    starts: Floats, spacing: Spacing, per_second: int, options: ReadOptions
) -> tuple[Floats | float | None, float | None, str]:
    """Return the most ticks that each row holds for, the usual such limit in seconds, and why."""
    if options.max_gap is None:
        return None, None, "each row holds until the next, as asked"
    if options.max_gap != "auto":
        rule = f"a row holds for at most {format_duration(options.max_gap)}, as asked"
        return float(decimal(options.max_gap) * per_second), options.max_gap, rule
    if spacing.usual_gap is None:
        longest = format_duration(np.diff(starts).max() / per_second)
        return None, None, f"no steady rate, so each row holds until the next (at most {longest})"
    gap, most = (gaps * spacing.usual_gap / per_second for gaps in (1, GAPS_HELD))
    rate = "a row comes every" if spacing.steady else "99% of rows follow within"
    rule = f"{rate} {format_duration(gap)}, so one holds for at most {format_duration(most)}"
    return longest_holds(starts, spacing.usual_gap), most, rule


def _hold_intervals(
    rows: Rows, starts: Floats, ends: Floats, order: Ints, options: ReadOptions
) -> _Holding:
    replaced = np.flatnonzero((starts[1:] == starts[:-1]) & (ends[:-1] <= ends[1:]))
    segments = from_intervals(starts, ends, order)
    if find_missing(rows.labels) is not None:
        # A row whose label is blank, such as one of another tier, hides no row that has one.
        filled = ~is_empty(as_text(rows.table.columns[options.label]))[order]
        if filled.any():
            segments = overlay(
                from_intervals(starts[filled], ends[filled], order[filled]), segments
            )
    return _Holding(segments, _interval_rule(starts, ends, options), replaced)


def _interval_rule(starts: Floats, ends: Floats, options: ReadOptions) -> str:
    rule = "each row holds until its end"
    if overlaps := np.count_nonzero(starts[1:] < np.maximum.accumulate(ends)[:-1]):
        rule += f"; the later start wins in overlaps ({overlaps:,})"
    if instants := np.count_nonzero(starts == ends):
        rule += f"; intervals of no length ({instants:,}) count for nothing"
    if options.uncovered is not None:
        rule += f"; time between intervals is {options.uncovered!r}"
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
