"""From rows to a stream for each device, and an account of how they were read."""

import numpy as np
import pandas as pd

from sim.arrays import Array, Floats, Ints, find_missing
from sim.errors import InputError
from sim.streams.logs.calendar import with_calendar
from sim.streams.logs.devices import refuse_many_conflicts
from sim.streams.logs.holding import hold
from sim.streams.logs.labels_and_features import (
    refuse_unlabelled,
    segment_features,
    segment_labels,
)
from sim.streams.logs.log import Log, Summary
from sim.streams.logs.names import option
from sim.streams.logs.options import ReadOptions
from sim.streams.logs.rows import Rows
from sim.streams.logs.segments import Segments
from sim.streams.logs.values import MOST_CLASSES, is_measurement
from sim.units import format_duration


def assemble(rows: Rows, options: ReadOptions) -> list[Log]:
    """Return a stream for each of `Rows.names`. All span the whole file, and share a summary."""
    table, labels, per_second = rows.table, rows.labels, rows.per_second
    if not (rows.starts if rows.ends is None else rows.ends).any():
        what = "only one row" if len(table) == 1 else "the same time in every row"
        raise InputError(
            f"{table.source} has {what}, so it spans no time. A log needs at least two "
            f"different times; if the time of day has its own column, add it to {option('time')}."
        )
    holdings = hold(rows, options)
    conflicts = _conflicts(labels, rows.order, holdings.replaced)
    if options.by != "none":
        refuse_many_conflicts(table, conflicts)
    segments = holdings.segments
    calendar: dict[str, Floats] = {}
    if derived := [name for name in options.features if name not in table.columns]:
        segments, calendar = with_calendar(holdings, per_second, rows.times, derived)

    # The devices' segments, one device after another.
    holders = np.concatenate([each.rows[:-1] for each in segments])
    lengths = np.concatenate([np.diff(each.starts) for each in segments])
    y = segment_labels(labels, holders, options.uncovered)
    x, kinds, types = segment_features(table, options, holders, calendar)
    if (absent := find_missing(y)) is not None and absent.all():
        raise refuse_unlabelled(table, options)
    scored, weights = (y, lengths) if absent is None else (y[~absent], lengths[~absent])
    unscored = {} if absent is None else _unscored(segments, holders, lengths * absent, options)
    measured = is_measurement(labels) and y.dtype.kind != "O"
    shares, count = ({}, None) if measured else _shares(scored, weights)
    summary = Summary(
        source=table.source,
        rows=len(table),
        filtered_rows=rows.filtered,
        unsorted_rows=_unsorted(rows),
        duplicates=len(holdings.replaced),
        conflicts=conflicts,
        start=rows.origin.isoformat(" ") if rows.origin else None,
        span=float(segments[0].starts[-1] / per_second),
        time_reading=rows.times.reading,
        label=options.label + ("" if options.at_least is None else f" >= {options.at_least:.15g}"),
        labels=shares,
        label_count=count,
        label_range=[float(scored.min()), float(scored.max())] if measured else None,
        default_loss="absolute" if measured else "zero-one",
        features=kinds,
        max_gap=holdings.max_gap,
        holding=holdings.rule,
        unscored={why: float(time / per_second) for why, time in unscored.items() if time},
        notes=[*table.notes, *_fallen_silent(holdings.segments, per_second, options)],
        by=options.unit,
        streams=len(segments),
    )
    logs, stop, zero = [], 0, rows.times.zero
    for starts, _ in segments:
        own = slice(stop, stop := stop + len(starts) - 1)
        log = Log(
            starts[:-1] / per_second,
            None if x is None else x[own],
            y[own],
            summary.span,
            origin=rows.origin,
            feature_names=list(kinds) or None,
            feature_types=types,
        )
        log.summary, log.zero = summary, zero
        logs.append(log)
    for log, spacing in zip(logs, holdings.spacings, strict=False):
        log.regular_rows = spacing.sampled or spacing.steady
        if spacing.check_gap and not options.rows_hold:
            log.check_gap = spacing.check_gap / per_second
    return logs


def _unscored(
    devices: list[Segments], holders: Ints, lengths: Floats, options: ReadOptions
) -> dict[str, float]:
    """Sum the lengths, which are 0 for scored segments, by the reason that there is no label."""
    between, blank = lengths[holders < 0].sum(), lengths[holders >= 0].sum()
    if options.intervals:
        return {"uncovered": between, "missing label": blank}
    before = sum(each.starts[1] for each in devices if each.rows[0] < 0)
    return {
        "outage": between - before,
        "missing label": blank,
        "before a stream's first row": before,
    }


def _fallen_silent(devices: list[Segments], per_second: int, options: ReadOptions) -> list[str]:
    """Tell of devices whose last row holds far longer than any other row does."""
    if options.intervals or len(devices) < 2:
        return []
    held = [np.diff(each.starts) * (each.rows[:-1] >= 0) for each in devices]
    longest = max(each[:-1].max(initial=0) for each in held)
    if not (silent := [each[-1] for each in held if each[-1] > 2 * longest > 0]):
        return []
    return [
        f"the last row of {len(silent):,} of the streams is scored to the end, for up to "
        f"{format_duration(max(silent) / per_second)}; for retired ones, set {option('max_gap')}"
    ]


def _unsorted(rows: Rows) -> int:
    """Count the rows that are earlier than their device's row above."""
    starts, devices = rows.starts, rows.table.devices
    if len(rows.names) > 1:
        starts, devices = starts[np.argsort(devices, kind="stable")], np.sort(devices)
    return int(np.count_nonzero((starts[1:] < starts[:-1]) & (devices[1:] == devices[:-1])))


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
