"""A run's scored time, cut up by what people are held to: changes, wrong stretches and days."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sim.arrays import Array, Floats, is_none
from sim.errors import InputError
from sim.results.buffer import Columns
from sim.units import duration
from sim.wall_clock import DAY, WallClock

if TYPE_CHECKING:
    from sim.results.run import Run


def day_edges(origin: datetime | None, horizon: float) -> Floats:
    """Return 0, each midnight on the origin's wall clock, and the horizon."""
    clock = WallClock(origin)
    starts, _ = clock.cut([0.0], DAY, 0.0, horizon)
    firsts = np.unique((clock.wall(starts) + 1e-6) // DAY, return_index=True)[1]
    return np.append(starts[firsts], horizon)


def day_names(origin: datetime | None, count: int) -> Array:
    """Return dates such as ``2015-02-11``, or numbers from 1 if there is no origin."""
    if origin is None:
        return np.arange(1, count + 1)
    return np.array([str(origin.date() + timedelta(days)) for days in range(count)])


class Timeline:
    """The scored pieces from ``since`` on. A piece is wrong if it has any loss or, with a
    tolerance, if its prediction is further than that from the truth."""

    def __init__(self, run: Run, tolerance: float | None = None, since: float = 0.0) -> None:
        self._run, pieces = run, run.recording.pieces
        kept = np.isfinite(pieces["loss"]) & (pieces["end"] > since)
        self.start, self.end = np.maximum(pieces["start"][kept], since), pieces["end"][kept]
        self.truth, self.prediction = pieces["truth"][kept], pieces["prediction"][kept]
        self.length, self.loss = self.end - self.start, pieces["loss"][kept]
        self.predicted = ~is_none(self.prediction)
        self.right = self.truth == self.prediction
        if tolerance is not None:
            try:
                truth = self.truth[self.predicted].astype(float)
                off = abs(truth - self.prediction[self.predicted].astype(float))
            except (TypeError, ValueError):
                raise InputError("A tolerance is for labels that are numbers.") from None
            # In floats, 20.3 - 20.1 is a little over 0.2.
            self.right[self.predicted] = off <= duration(tolerance, "The tolerance") * (1 + 1e-9)
            self.loss = (~self.right).astype(float)
        self._follows = np.append(False, self.start[1:] == self.end[:-1])[: len(self.start)]

    @cached_property
    def episodes(self) -> Columns:
        """Each stay of the truth at one ``label``: ``start``, ``end``, whether it began with a
        ``change`` and was ever ``caught``, and the ``delay`` until then, or else its length."""
        goes_on = self._follows.copy()
        goes_on[1:] &= self.truth[1:] == self.truth[:-1]
        first = (~goes_on).nonzero()[0]
        start, end = self.start[first], np.maximum.reduceat(self.end, first)
        noticed = np.minimum.reduceat(np.where(self.right, self.start, np.inf), first)
        return {
            "start": start,
            "end": end,
            "label": self.truth[first],
            "change": self._follows[first],
            "caught": noticed < end,
            "delay": np.minimum(noticed, end) - start,
        }

    @cached_property
    def stretches(self) -> tuple[Floats, Floats]:
        """The starts and ends of the unbroken stretches of being wrong."""
        wrong = self.loss > 0
        goes_on = self._follows & np.roll(wrong, 1)
        first = (~goes_on[wrong]).nonzero()[0]
        return self.start[wrong][first], np.maximum.reduceat(self.end[wrong], first)

    @cached_property
    def days(self) -> Columns:
        """Each ``day`` with scored time: ``error``, ``scored_time``, ``error_rate``, and the
        whole length of the ``longest_wrong`` stretch that touches it."""
        run = self._run
        if run.unit != "s":
            raise InputError('Days need a clock in seconds. Give the Scenario unit="s".')
        edges = day_edges(run.origin, run.horizon)
        error, scored = (self._between(edges, rate) for rate in (self.loss, 1.0))
        start, end = self.stretches
        firsts, stops = end.searchsorted(edges[:-1], "right"), start.searchsorted(edges[1:])
        lengths = end - start
        longest = [lengths[a:b].max(initial=0.0) for a, b in zip(firsts, stops, strict=True)]
        kept = scored > 0
        return {
            "day": day_names(run.origin, len(kept))[kept],
            "error": error[kept],
            "scored_time": scored[kept],
            "error_rate": error[kept] / scored[kept],
            "longest_wrong": np.array(longest)[kept],
        }

    def _between(self, edges: Floats, rate: Floats | float) -> Floats:
        totals = np.append(0.0, (rate * self.length).cumsum())
        times = np.append(0.0, np.column_stack((self.start, self.end)))
        amounts: Floats = np.diff(np.interp(edges, times, totals.repeat(2)[:-1]))
        return amounts
