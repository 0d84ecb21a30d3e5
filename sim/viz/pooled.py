"""A fleet's running totals, summed once, so that reading one costs no pass over the streams."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats
from sim.results.fleet import FleetRun
from sim.viz.downsample import overlap


class Pooled:
    """Has the three ``cumulative`` methods of a run."""

    def __init__(self, fleet: FleetRun) -> None:
        recordings = [run.recording for run in fleet.runs.values()]
        starts, ends, loss = (
            np.concatenate([each.pieces[name] for each in recordings])
            for name in ("start", "end", "loss")
        )
        weights = np.column_stack((np.nan_to_num(loss), np.isfinite(loss)))
        self.edges, slopes = overlap(starts, ends, weights)
        self._loss = slopes[:-1, 0]
        areas = slopes[:-1] * np.diff(self.edges)[:, None]
        self._error, self._scored = (np.append(0.0, each.cumsum()) for each in areas.T)
        self.queries: Floats = np.sort(np.concatenate([r.queries["time"] for r in recordings]))

    def loss_at(self, time: float) -> float:
        return float(self._loss[self.edges[:-1].searchsorted(time, "right") - 1])

    def cumulative_error(self, time: ArrayLike) -> Any:
        return np.interp(np.asarray(time), self.edges, self._error)

    def cumulative_scored_time(self, time: ArrayLike) -> Any:
        return np.interp(np.asarray(time), self.edges, self._scored)

    def cumulative_queries(self, time: ArrayLike) -> Any:
        return self.queries.searchsorted(np.asarray(time), "right")
