"""How long each row of one device holds."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Ints, Mask
from sim.streams.logs.options import ReadOptions
from sim.streams.logs.raw_table import as_text, is_empty
from sim.streams.logs.rows import Rows
from sim.streams.logs.segments import Segments, from_intervals, from_points, overlay, spanning
from sim.streams.logs.spacing import (
    FEWEST_UNEVEN_GAPS,
    GAPS_HELD,
    Spacing,
    find_spacing,
    longest_holds,
)
from sim.units import decimal, format_duration


class Holdings(NamedTuple):
    """Each list has an entry for each device."""

    segments: list[Segments]
    spacings: list[Spacing]
    """Empty for intervals."""
    rule: str
    max_gap: float | None
    replaced: Ints
    """The places in `Rows.order` of the rows that the next row replaces."""


def hold(rows: Rows, options: ReadOptions) -> Holdings:
    starts, devices = rows.starts[rows.order], rows.table.devices[rows.order]
    same_device = devices[1:] == devices[:-1]
    same_start = same_device & (starts[1:] == starts[:-1])
    if rows.ends is not None:
        return _hold_intervals(rows, starts, rows.ends[rows.order], devices, same_start, options)
    replaced, order = np.flatnonzero(same_start), rows.order
    if len(replaced):
        kept = np.append(~same_start, True)
        starts, order, devices = starts[kept], order[kept], devices[kept]
    parts = _parts(devices)
    spacings, span = _spacings(starts, rows.labels[order], parts), starts.max()
    segments = []
    for part, spacing in zip(parts, spacings, strict=True):
        times, held = starts[part], order[part]
        if times[-1] < span:  # a device's last row holds like any other
            times, held = np.append(times, span), np.append(held, -1)
        limit = _limit(times, spacing, rows.per_second, options)
        segments.append(spanning(from_points(times, held, limit), span))
    busiest = max(range(len(parts)), key=lambda at: parts[at].stop - parts[at].start)
    rule, max_gap = _gap_rule(starts[parts[busiest]], spacings[busiest], rows.per_second, options)
    if len(parts) > 1 and options.max_gap == "auto":
        rule = f"each stream by its own rate; in the one with most rows, {rule}"
    return Holdings(segments, spacings, rule, max_gap, replaced)


def _parts(devices: Ints) -> list[slice]:
    edges = [0, *(np.flatnonzero(devices[1:] != devices[:-1]) + 1).tolist(), len(devices)]
    return list(map(slice, edges, edges[1:]))


def _spacings(starts: Floats, labels: Array, parts: list[slice]) -> list[Spacing]:
    """A device with too few rows to show its own habits is taken to have those of all together."""
    few = [part.stop - part.start <= FEWEST_UNEVEN_GAPS for part in parts]
    common = Spacing()
    if any(few):
        firsts = np.array([part.start for part in parts[1:]], int)
        if len(gaps := np.delete(np.diff(starts), firsts - 1)):
            common = find_spacing(np.append(0, gaps.cumsum()), np.delete(labels, firsts))
    return [
        common if is_short else find_spacing(starts[part], labels[part])
        for part, is_short in zip(parts, few, strict=True)
    ]


def _limit(
    times: Floats, spacing: Spacing, per_second: int, options: ReadOptions
) -> Floats | float | None:
    """Return the most ticks that each row holds for."""
    if options.max_gap == "auto":
        return spacing.usual_gap and longest_holds(times, spacing.usual_gap)
    return options.max_gap and float(decimal(options.max_gap) * per_second)


def _gap_rule(
    times: Floats, spacing: Spacing, per_second: int, options: ReadOptions
) -> tuple[str, float | None]:
    """Return `_limit` in words, and its usual value in seconds."""
    if options.max_gap is None:
        return "each row holds until the next, as asked", None
    if options.max_gap != "auto":
        most = options.max_gap
        return f"a row holds for at most {format_duration(most)}, as asked", most
    if spacing.usual_gap is None:
        longest = format_duration(np.diff(times).max(initial=0) / per_second)
        return f"no steady rate, so each row holds until the next (at most {longest})", None
    gap, most = (gaps * spacing.usual_gap / per_second for gaps in (1, GAPS_HELD))
    rate = "a row comes every" if spacing.steady else "most rows follow within"
    return f"{rate} {format_duration(gap)}, so one holds for at most {format_duration(most)}", most


def _hold_intervals(
    rows: Rows, starts: Floats, ends: Floats, devices: Ints, same_start: Mask, options: ReadOptions
) -> Holdings:
    filled = ~is_empty(as_text(rows.table.columns[options.label]))[rows.order]
    segments, overlaps, span = [], 0, ends.max()
    for part in _parts(devices):
        own: tuple[Array, Array, Array] = starts[part], ends[part], rows.order[part]
        held = from_intervals(*own)
        # A row whose label is blank, such as one of another tier, hides no row that has one.
        if 0 < np.count_nonzero(filled[part]) < len(own[0]):
            held = overlay(from_intervals(*(each[filled[part]] for each in own)), held)
        segments.append(spanning(held, span))
        overlaps += int(np.count_nonzero(own[0][1:] < np.maximum.accumulate(own[1])[:-1]))
    rule = "each row holds until its end"
    if overlaps:
        rule += f"; the later start wins in overlaps ({overlaps:,})"
    if instants := np.count_nonzero(starts == ends):
        rule += f"; intervals of no length ({instants:,}) count for nothing"
    if options.uncovered is not None:
        rule += f"; time between intervals is {options.uncovered!r}"
    return Holdings(segments, [], rule, None, np.flatnonzero(same_start & (ends[:-1] <= ends[1:])))
