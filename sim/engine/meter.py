"""The error integral, and the count of mistaken queries, for one run or for many at once."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Mask
from sim.engine.assessing import Assessor
from sim.engine.ledger import Ledger
from sim.engine.playlist import COLD
from sim.engine.timelines import Stacked, cut, joined, joined_masks, live_before
from sim.results.recording import expand_pieces, expand_queries
from sim.streams.stream import Stream


class Span(NamedTuple):
    """The segments and the playlist entries of one run on ``[begin, end)``, which is not empty."""

    ledger: Ledger
    begin: float
    end: float
    starts: Floats
    x: Array
    y: Array
    missing: Mask | None
    due: Sequence[float]
    entries: list[Any]


class Queries(NamedTuple):
    """One or more queries of a run, numbered from ``first``, and the entries that they may meet."""

    ledger: Ledger
    first: int
    times: Floats
    x: Array
    y: Array
    missing: Mask | None
    due: Sequence[float]
    entries: list[Any]
    causes: Sequence[int]


class Meter:
    """Measures at once, or lets small pieces of work wait until there are enough for arrays.

    A run's sums are over its own rows alone, so they have the same bits either way.
    """

    def __init__(self, assessor: Assessor) -> None:
        self.assessor = assessor
        self.waiting_spans: list[Span] = []
        self.waiting_queries: list[Queries] = []
        self._chunk: Stream | None = None
        self._kind: tuple[Any, ...] = ()

    def admit(self, chunk: Stream) -> None:
        """Make ready for a run on this chunk. Only rows of one type can wait together."""
        if chunk is not self._chunk:
            kind = chunk.column_types
            if kind != self._kind:
                self.settle()
            self._chunk, self._kind = chunk, kind

    def settle(self) -> None:
        if self.waiting_queries:
            self.judge(self.waiting_queries)
        if self.waiting_spans:
            self.score(self.waiting_spans)
        self.waiting_queries, self.waiting_spans = [], []

    def score(self, spans: Sequence[Span]) -> None:
        """Integrate the loss over each span."""
        ledgers, begins, ends, starts, xs, ys, masks, due, entries = zip(*spans, strict=True)
        pieces = cut(begins, ends, starts, due)
        rows, firsts, missing = pieces.rows, pieces.firsts, joined_masks(masks, ys)
        x, y = joined(xs)[rows], joined(ys)[rows]
        missing = None if missing is None else missing[rows]
        times = begins if pieces.which is None else pieces.starts
        loss, asked, prediction = self.assessor.assess(entries, pieces.which, times, x, y, missing)
        terms = pieces.lengths * loss, pieces.lengths
        if asked is not None:
            unscored = np.isnan(loss)
            terms[0][unscored] = terms[1][unscored] = 0.0

        sums = [np.add.reduceat(each, firsts).tolist() for each in terms]
        edges = [*firsts.tolist(), len(loss)]
        for span, error, scored_time, a, b in zip(spans, *sums, edges, edges[1:], strict=False):
            ledger = span.ledger
            ledger.errors.append(error)
            ledger.scored_times += self._exact(span) if span.missing is None else (scored_time,)
            if ledger.marks is not None:
                at = np.concatenate(((span.begin,), pieces.starts[a + 1 : b], (span.end,)))
                ledger.mark(at, np.array([terms[0][a:b], terms[1][a:b]]))
        if recording := ledgers[0].recording:  # which never waits, so the rows are all its own
            columns = begins[0], pieces.starts, y, missing, asked, prediction, loss
            recording.piece_buffer.add(*columns, expand=expand_pieces)

    def judge(self, blocks: Sequence[Queries]) -> None:
        """Find the loss of each query under the predictor that was live just before it."""
        ledgers, numbers, times, xs, ys, masks, due, entries, causes = zip(*blocks, strict=True)
        queries, missing = Stacked(times, joined(times)), joined_masks(masks, ys)
        which = live_before(queries, numbers, due, causes)
        x, y = joined(xs), joined(ys)
        loss = self.assessor.assess(entries, which, queries.times, x, y, missing).loss
        counts = np.add.reduceat(loss > 0, queries.sizes.cumsum() - queries.sizes, dtype=np.int64)
        for ledger, count in zip(ledgers, counts.tolist(), strict=True):
            ledger.mistaken_queries += count
        if recording := ledgers[0].recording:
            recording.query_buffer.add(times[0], x, y, missing, 1, loss, expand=expand_queries)

    def _exact(self, span: Span) -> tuple[float, ...]:
        """Return a labelled span's scored time as terms that cancel exactly across spans."""
        if span.entries[0] is not COLD or not math.isnan(self.assessor.cold_loss):
            return span.end, -span.begin
        return (span.end, -span.due[1]) if len(span.due) > 1 else ()
