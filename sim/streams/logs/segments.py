"""Which row holds when. Times are in ticks, and the row -1 stands for none."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints


class Segments(NamedTuple):
    """The last segment starts at the horizon and holds for no time."""

    starts: Floats
    rows: Ints


def from_points(times: Floats, rows: Ints, limit: Floats | float | None) -> Segments:
    """Hold each row until the next, but for no longer than the limit."""
    if limit is None or not len(before := np.flatnonzero(np.diff(times) > limit)):
        return Segments(times, rows)
    ends = times[before] + (limit[before] if isinstance(limit, np.ndarray) else limit)
    return Segments(np.insert(times, before + 1, ends), np.insert(rows, before + 1, -1))


def spanning(segments: Segments, span: float) -> Segments:
    """Extend segments to run from 0 to ``span``, with no row for the time that is added."""
    starts, rows = segments
    if starts[-1] < span:
        starts, rows = np.append(starts, span), np.append(rows, -1)
    return (
        Segments(np.append(0, starts), np.append(-1, rows)) if starts[0] else Segments(starts, rows)
    )


def from_intervals(starts: Floats, ends: Floats, rows: Ints) -> Segments:
    """Hold the interval that began last, of those that have not ended. Starts are sorted."""
    edges = np.sort(np.concatenate([starts, ends]), kind="stable")
    edges = edges[np.append(True, edges[1:] > edges[:-1])]
    latest = starts.searchsorted(edges, "right") - 1
    holder = np.where(ends[latest] > edges, latest, -1)
    # Where an interval ends inside an earlier one, the earlier one takes over again.
    resumed = np.flatnonzero((holder < 0) & (np.maximum.accumulate(ends)[latest] > edges))
    begun: list[int] = []
    seen = 0
    for at in resumed:
        begun.extend(range(seen, latest[at] + 1))
        seen = latest[at] + 1
        while ends[begun[-1]] <= edges[at]:
            begun.pop()
        holder[at] = begun[-1]
    changes = np.append(True, holder[1:] != holder[:-1])
    changes[-1] = True
    return Segments(edges[changes], np.where(holder < 0, -1, rows[holder])[changes])


def overlay(top: Segments, below: Segments) -> Segments:
    """Hold the rows of ``top``, and where it has none those of ``below``, which spans it."""
    edges = np.union1d(top.starts, below.starts)
    upper, lower = (
        each.rows[each.starts.searchsorted(edges, "right") - 1] for each in (top, below)
    )
    return Segments(edges, np.where(upper < 0, lower, upper))
