"""What has been measured of one run."""

import math
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.results.recording import Recording

_CLOSING = "horizon", "cold_start", "compute_time", "query_count", "empty_queries"
TOTALS = "error", "scored_time", "mistaken_queries", *_CLOSING, "dropped_snapshots"


class Ledger:
    def __init__(self, recording: Recording | None = None, marks: Floats | None = None) -> None:
        self.recording, self.marks = recording, marks
        self.errors: list[float] = []
        self.scored_times: list[float] = []
        self.mistaken_queries = 0
        self.closing: tuple[Any, ...] = ()
        """The rest of the `TOTALS`, once the run is over."""
        self.by_mark: Any = 0.0
        """Two rows: the error and the scored time before each of the ``marks``."""

    def totals(self) -> tuple[Any, ...]:
        error, scored_time = math.fsum(self.errors), math.fsum(self.scored_times)
        return error, scored_time, self.mistaken_queries, *self.closing

    def mark(self, edges: Floats, terms: Floats) -> None:
        """Add to `by_mark` two rows of terms, each spread evenly between a pair of edges."""
        assert self.marks is not None
        totals = np.zeros((2, len(edges)))
        np.add.accumulate(terms, axis=1, out=totals[:, 1:])
        self.by_mark += np.array([np.interp(self.marks, edges, row) for row in totals])
