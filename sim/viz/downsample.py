"""Cuts any number of intervals down to about one for each column of pixels."""

from __future__ import annotations

import numpy as np

from sim.arrays import Array, Floats, Ints
from sim.viz.time_axis import Window

COLUMNS = 1000
SAMPLES = 24
"""How many instants of a crowded column are looked at to find its mix of labels."""


class Columns:
    """A window on a step function: its own steps if they are few, or else equal columns."""

    def __init__(self, starts: Floats, window: Window) -> None:
        start, end = window
        self._first = int(starts.searchsorted(start, "right")) - 1
        stop = int(starts.searchsorted(end))
        self._rows = slice(self._first, stop)
        self._steps = np.concatenate(([start], starts[self._first + 1 : stop], [end]))
        self.exact = stop - self._first <= COLUMNS
        self.edges: Floats = self._steps if self.exact else np.linspace(start, end, COLUMNS + 1)

    def sample(self, values: Array) -> Array:
        """Return a row for each column, of the values at evenly spread instants in it."""
        if self.exact:
            return values[self._rows, None]
        # Offsets that never repeat, so that a periodic stream cannot hide between the instants.
        count = np.arange(COLUMNS * SAMPLES)
        places = (count + count * 0.6180339887 % 1).reshape(COLUMNS, SAMPLES) / len(count)
        times = self.edges[0] + places * (self.edges[-1] - self.edges[0])
        return values[self._rows][self._steps_at(times)]

    def mean(self, values: Array) -> Floats:
        """Return each column's exact mean over time."""
        inside = values[self._rows]
        if self.exact:
            return inside.astype(float)
        totals = np.append(0.0, (inside * np.diff(self._steps)).cumsum())
        widths = np.diff(self.edges)
        means: Floats = np.diff(np.interp(self.edges, self._steps, totals))
        return np.divide(means, widths, out=means, where=widths > 0)

    def extreme(self, values: Array, pick: np.ufunc = np.fmax) -> Array:
        """Return each column's largest value, however briefly it holds; or `numpy.fmin`."""
        inside = values[self._rows]
        last = np.maximum(self._steps.searchsorted(self.edges[1:]) - 1, 0)
        picked: Array = pick(pick.reduceat(inside, self._steps_at(self.edges[:-1])), inside[last])
        return picked

    def _steps_at(self, times: Floats) -> Ints:
        return self._steps[:-1].searchsorted(times, "right") - 1


def overlap(starts: Floats, ends: Floats, weights: Floats | None = None) -> tuple[Floats, Array]:
    """Return the step function from 0 that counts the intervals, or sums their weights."""
    rises = np.ones(len(starts), int) if weights is None else weights
    times = np.concatenate(([0.0], starts, ends))
    order = times.argsort(kind="stable")
    changes = np.concatenate((np.zeros((1, *rises.shape[1:]), rises.dtype), rises, -rises))
    times = times[order]
    holds = np.append(times[:-1] < times[1:], True)
    return times[holds], changes[order].cumsum(axis=0)[holds]


def stretches(edges: Array, mask: Array) -> tuple[Array, Array]:
    """Return the starts and ends of the longest runs of columns in which the mask holds."""
    turns = edges[np.diff(mask, prepend=False, append=False).nonzero()[0]]
    return turns[::2], turns[1::2]


def thinned(times: Floats, window: Window) -> Floats:
    """Return those of the sorted times that are in the window, at most one to a column."""
    inside = times[times.searchsorted(window[0]) : times.searchsorted(window[1])]
    if len(inside) <= COLUMNS:
        return inside
    firsts = inside.searchsorted(np.linspace(*window, COLUMNS, endpoint=False))
    return inside[np.unique(firsts[firsts < len(inside)])]
