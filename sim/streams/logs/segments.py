"""Which row holds when. Times are in ticks, and the row -1 stands for none."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints

STEADY_ROWS = 30
STEADY_SHARE = 0.9
STEADY_TOLERANCE = 0.1
MEDIANS_HELD = 5


class Segments(NamedTuple):
    """The last segment starts at the horizon and holds for no time."""

    starts: Floats
    rows: Ints


def steady_gap(times: Floats) -> float | None:
    """Return the median gap between sorted, different times, if they come at a steady rate."""
    if len(times) < STEADY_ROWS:
        return None
    gaps = np.diff(times)
    gaps.sort()  # quicker than np.median where most gaps are equal
    median = float(gaps[len(gaps) // 2] + gaps[(len(gaps) - 1) // 2]) / 2
    slack = STEADY_TOLERANCE * median
    near = gaps.searchsorted(median + slack, "right") - gaps.searchsorted(median - slack)
    return median if near / len(gaps) >= STEADY_SHARE else None


def from_points(times: Floats, rows: Ints, limit: float | None) -> Segments:
    """Hold each row until the next, but for no longer than the limit."""
    if limit is None or not len(before := np.flatnonzero(np.diff(times) > limit)):
        return Segments(times, rows)
    after = before + 1
    return Segments(np.insert(times, after, times[before] + limit), np.insert(rows, after, -1))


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
